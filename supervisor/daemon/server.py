"""The supervisor process: puts the parts together, answers the command line, and cleans up."""

import asyncio
import functools
import itertools
import logging
import os
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

import msgspec
import psutil

from ...shared import VERSION, system
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.processes import is_zombie
from ...shared.settings import HTTP_SETTINGS, SupervisorSettings, as_flags
from ...shared.tasks import Tasks, all_of, first_of, logged
from .. import commands
from ..access import authorship
from ..access.files import trim_folder
from ..access.grants import EVERYTHING
from ..access.partial_files import has_partial_files, sweep_partial_files, trim_receipts
from ..fleet.fleet import Fleet
from ..fleet.launcher import Launcher
from ..fleet.lifecycle import State
from ..fleet.local import LocalLauncher, is_foreign
from ..front.caller import Caller, check_flags
from ..front.connection import Connection
from ..front.dispatcher import Dispatcher
from ..front.greeting import greet
from ..front.local import LocalFront, Relay
from ..front.registry_commands import run_command
from ..front.sdk import load_protocol
from ..front.shell import call_for_shell, run_short_command
from ..front.status import describe_fleet
from ..installation import code_digest
from ..link import Client, Hello
from ..sessions import Session
from ..store import Store
from . import displaced
from .relocation import relocate
from .serving import HttpServing
from .succession import Succession, Successor
from .tenure import Standing, Tenure

TICK_SECONDS = 0.5
CLEAN_UP_SECONDS = 30
LAST_ANSWERS_SECONDS = 2
"""For the errors of the calls that a restart has cut."""
_LAUNCHING = (State.STARTING, State.RECOVERING)
_WAYS_TO_SET = "put it in config.toml and run `browserfleet restart`."
log = logging.getLogger(__name__)


class Supervisor:
    """Must be made while holding the home's lock."""

    def __init__(
        self,
        home: Home,
        settings: SupervisorSettings,
        client: Client,
        *,
        on_demand: bool,
        launcher: Launcher | None = None,
        tenure: Tenure | None = None,
        succession: Succession | None = None,
    ) -> None:
        self._home = home
        self._settings = settings
        self._client = client
        self._on_demand = on_demand
        self._tenure = tenure
        check_flags(client)
        self._store = Store(home)
        self._identity = home.identity()
        relocate(home, self._store)
        self._launcher = launcher or _launcher_for(home, settings)
        self._fleet = Fleet(home, self._store, self._launcher, settings)
        self._dispatcher = Dispatcher(home, self._store, self._fleet, lambda: self._http.address_for_scripts())
        self._tasks = Tasks()
        self._http: HttpServing = HttpServing(home, self._dispatcher, settings, client, self._tasks)
        self._local = LocalFront(home, succession and succession.local)
        self._shims: set[str] = set()
        self._protocol: asyncio.Task[ModuleType] | None = None
        self._passed_http = succession and succession.http
        self._bridge_error: str | None = None
        self._leaving = asyncio.Event()
        self._for_good = False
        self._is_closing = False
        self._is_displaced = False
        """Its home was deleted."""
        self._restart: commands.Restart | None = None
        self._restart_asked = asyncio.Event()
        self._cut_calls = succession.cut_calls if succession else 0
        self._code = self._tasks.spawn(asyncio.to_thread(code_digest))

    @property
    def _keeps_spare(self) -> bool:
        """A worker in reserve takes about 100 MB, which is little to a fleet and much to one agent."""
        return not (self._on_demand or self._is_closing)

    async def run(self, announce: Callable[[str], object] = log.warning) -> Successor | None:
        """Until it is stopped, or restarted: then the caller starts the successor."""
        system.raise_file_limit()
        system.on_termination(self._leaving.set)
        self._fleet.resume()
        for session in self._fleet.sessions:
            if session.row.connection and not _shim_is_alive(session.row.connection):
                self._fleet.end_session(session)
        self._tasks.spawn(self._housekeeping())
        self._tasks.spawn(self._clean_up())
        self._tasks.spawn(self._trim_history())
        if self._home.pairings.exists():
            try:
                await self._serve_bridge(only_if_paired=True)
            except FleetError as error:
                announce(str(error))
        try:
            if url := self._http.start(self._passed_http):
                announce(f"Serving MCP at {url}")
        except FleetError as error:
            announce(str(error))
        await self._local.start(self._respond)
        if self._tenure:
            self._tasks.spawn(self._watch_home(self._tenure))
        await first_of(self._leaving.wait(), self._restart_asked.wait())
        successor = await self._close()
        await self._tasks.close()
        await self._dispatcher.close()
        self._store.history.close()
        self._store.registry.close()
        return successor

    async def _close(self) -> Successor | None:
        restart = None if self._leaving.is_set() else self._restart
        http = self._http.pass_on() if restart and system.PASSES_DESCRIPTORS else None
        cut_calls = 0
        if restart:
            cut_calls = await first_of(self._finish_requests(restart.wait), self._leaving.wait())
        passes_on = restart and system.PASSES_DESCRIPTORS and not self._leaving.is_set()
        self._is_closing = True
        if not passes_on:
            self._local.stop_listening()
        await self._fleet.close(for_good=self._for_good)
        await self._sweep_partial_files()
        if self._fleet.bridge:
            await self._fleet.bridge.close()
        if restart and passes_on:
            await first_of(self._finish_requests(LAST_ANSWERS_SECONDS), self._leaving.wait())
            if not self._leaving.is_set():
                return Successor(restart.installation, Succession(await self._local.pass_on(), http, cut_calls))
            self._local.stop_listening()
        await self._local.close()
        return None

    async def _finish_requests(self, seconds: float) -> int:
        fronts = [self._local, *([self._http.front] if self._http.front else [])]
        await all_of(*(front.finish_requests(seconds) for front in fronts))
        return sum(session.tool_calls for session in self._fleet.sessions)

    async def _watch_home(self, tenure: Tenure) -> None:
        before = Standing.HELD
        while not self._is_closing:
            with logged("Watching the home"), ignoring("the next tick tries again", FleetError, OSError):
                standing = Standing.DELETED if self._is_displaced else tenure.standing(self._identity)
                if standing is before:  # Seen twice, since deleting a home takes a while.
                    await self._act_on(standing, tenure)
                before = standing
            await asyncio.sleep(TICK_SECONDS)

    async def _act_on(self, standing: Standing, tenure: Tenure) -> None:
        match standing:
            case Standing.HELD:
                await self._local.repair()
            case Standing.UNLOCKED:
                if not tenure.acquire():
                    log.warning("The lock was deleted, and another supervisor has taken the home and its workers")
                    system.exit_at_once(0)
            case Standing.MOVED:
                log.warning("The home has moved. The next supervisor there brings the instances back")
                self._leaving.set()
            case Standing.DELETED:
                self._is_displaced = self._for_good = True
                self._local.stop_listening()
                displaced.leave_note(self._home)
                if not self._local.connections:
                    self._leaving.set()

    async def _respond(self, hello: Hello) -> tuple[object, Relay | None]:
        self._store.vault.offer(hello.key)
        command = commands.decode(hello.command, hello.arguments)
        value: object = None
        match command:
            case commands.OpenRelay():
                if not self._fleet and not self._shims and self._on_demand:
                    self._launcher.prepare_spare()
                name = f"MCP client, pid {command.connection.partition('-')[0]}"
                caller = Caller(client=self._client_of(hello), name=name, connection=command.connection)
                return True, functools.partial(self._relay, caller)
            case commands.CallTool():
                client = self._client_of(hello)
                value = await call_for_shell(self._dispatcher, client, command.tool, command.arguments, command.ticket)
            case commands.Shell():
                value = await run_short_command(self._home, self._dispatcher, command)
            case commands.EndSession():
                await self._dispatcher.end_session(Caller(client=self._client), command.name)
            case commands.DeleteHistory():
                await self._store.history.delete(command.session_id)
            case commands.Status():
                value = await self._status()
            case commands.Stop():
                self._for_good = True
                self._leaving.set()
                return commands.Stopping(os.getpid(), len(self._fleet)), _keep_open
            case commands.Restart():
                if self._restart or self._leaving.is_set():
                    raise FleetError(Code.BUSY, "The supervisor is restarting or stopping already. Try again.")
                self._restart = command
                self._restart_asked.set()
                return None, _keep_open
            case commands.ServeHttp():
                value = self._serve_as_asked(command, self._client_of(hello))
            case commands.PairExtension():
                value = await self._serve_bridge(port=command.port)
            case commands.DashboardLink():
                value = self._dashboard_link()
            case _:
                value = run_command(self._home, self._store, self._fleet, command)
        return value, None

    def _client_of(self, hello: Hello) -> Client:
        client = msgspec.json.decode(hello.client, type=Client)
        check_flags(client)
        if unmet := [name for name, value in client.fleet_settings.items() if getattr(self._settings, name) != value]:
            variables = ", ".join(f"BROWSERFLEET_{name.upper()}" for name in sorted(unmet))
            problem = f"{variables} is for the whole fleet, and the supervisor takes no such setting from a client."
            raise FleetError(Code.CONFLICT, f"{problem} Unset it, or {_WAYS_TO_SET}")
        return client

    def _serve_as_asked(self, asked: SupervisorSettings, client: Client) -> str:
        usual = SupervisorSettings()
        names = set(SupervisorSettings.__struct_fields__) - {*HTTP_SETTINGS}
        unmet = [
            name for name in names if getattr(asked, name) not in (getattr(usual, name), getattr(self._settings, name))
        ]
        if not unmet:
            return self._http.serve(asked, client)
        if self._on_demand and not (self._shims or self._fleet or self._http.url):  # As after `token create`.
            self._leaving.set()
            return ""
        problem = f"A supervisor is already at work (pid {os.getpid()}), without this {as_flags(unmet)}."
        raise FleetError(Code.CONFLICT, f"{problem} Run `browserfleet stop` first, or {_WAYS_TO_SET}")

    async def _relay(self, caller: Caller, connection: Connection) -> None:
        assert caller.connection
        self._shims.add(caller.connection)
        try:
            if not self._protocol:
                self._protocol = self._tasks.spawn(asyncio.to_thread(load_protocol))
            if not self._protocol.done():
                await greet(self._dispatcher, caller, connection)
            protocol = await asyncio.shield(self._protocol)
            await protocol.relay(self._dispatcher, caller, connection, connection)
        finally:
            self._shims.discard(caller.connection)
            if not (self._leaving.is_set() or self._is_closing):
                self._fleet.end_sessions(lambda session: session.row.connection == caller.connection)

    async def _serve_bridge(self, port: int | None = None, *, only_if_paired: bool = False) -> int | None:
        from ..bridge import Bridge, cdp, pairing  # Most supervisors never need WebSockets.

        if only_if_paired and all(each.name != pairing.SUPERVISOR for each in pairing.pairings(self._home)):
            return None
        if bridge := self._fleet.bridge:
            pairing.pair(self._home, pairing.SUPERVISOR, bridge.port)
            return bridge.port
        bridge = Bridge(
            self._settings.bridge_port if port is None else port, name=pairing.SUPERVISOR, home=self._home.root
        )
        try:
            await bridge.listen()
        except FleetError as error:
            self._bridge_error = error.message
            raise
        self._bridge_error = None
        self._fleet.serve_bridge(bridge, lambda worker: cdp.Relay(bridge, worker).run())
        return bridge.port

    def _dashboard_link(self) -> str:
        url = self._http.turn_on()
        with ignoring("there was no earlier link", FleetError):
            run_command(self._home, self._store, self._fleet, commands.RevokeToken("dashboard"))
        return f"{url.removesuffix('/mcp')}/dashboard#token={self._store.tokens.create('dashboard', EVERYTHING)}"

    def _has_expired(self, session: Session) -> bool:
        idle = 0 if session.calls else time.monotonic() - session.last_used
        connection = session.row.connection
        if connection:  # Its shim has not come back since the last supervisor.
            return connection not in self._shims and idle > self._settings.worker_lease
        return idle > self._settings.session_idle

    async def _housekeeping(self) -> None:
        last_needed = time.monotonic()
        while True:
            await asyncio.sleep(max(TICK_SECONDS, len(self._fleet) / 300))  # Each tick visits them all.
            with logged("Housekeeping"), ignoring("the next tick tries again", FleetError):
                self._fleet.end_sessions(self._has_expired)
                for session in self._fleet.sessions:
                    session.handover.expire()
                    self._fleet.release_if_idle(session)
                self._fleet.stop_unused()
                if self._keeps_spare and not any(each.state in _LAUNCHING for each in self._fleet):
                    self._launcher.prepare_spare()
                self._store.registry.catch_up()
                if self._fleet.bridge and self._fleet.bridge.connected:
                    self._fleet.paired_chrome()
                await self._sweep_partial_files()
            if self._local.connections or self._fleet or self._http.url or not self._on_demand:
                last_needed = time.monotonic()
            elif time.monotonic() - last_needed > self._settings.supervisor_linger:
                self._leaving.set()

    async def _sweep_partial_files(self) -> None:
        if has_partial_files(self._home):
            workers = {each.incarnation.worker.record.name for each in self._fleet if each.incarnation}
            is_others = functools.partial(is_foreign, identity=self._identity)
            await asyncio.to_thread(sweep_partial_files, self._home, workers, is_others, time.time())

    async def _clean_up(self) -> None:
        for turn in itertools.count():
            with logged("Reaping"):
                await self._fleet.reap(thorough=not turn)
            with logged("Trimming the output folder"):
                await asyncio.to_thread(trim_folder, self._home.output, self._settings.output_limit * 2**20)
                await asyncio.to_thread(trim_receipts, self._home)
                await asyncio.to_thread(trim_folder, self._home.saved_files, authorship.MOST_BYTES)
            await asyncio.sleep(CLEAN_UP_SECONDS)
            if not self._keeps_spare:
                await self._launcher.dismiss_spare()

    async def _trim_history(self) -> None:
        """Sooner than usual when much has been written, so that the limit is never passed by far."""
        history = self._store.history
        most_bytes = self._settings.history_limit * 2**20
        due = 0.0
        while True:
            with logged("Trimming history"), ignoring("the next tick tries again", FleetError):
                if time.monotonic() > due or history.bytes_written > most_bytes / 20:
                    due = time.monotonic() + min(CLEAN_UP_SECONDS, self._settings.history_days * 86_400)
                    await history.trim(self._settings.history_days * 86_400, most_bytes * 9 // 10)
                    self._store.flow_runs.trim()
                history.catch_up()
            await asyncio.sleep(TICK_SECONDS)

    async def _status(self) -> dict[str, Any]:
        bridge = self._fleet.bridge
        return {
            "pid": os.getpid(),
            "version": VERSION,
            "code": await asyncio.shield(self._code),
            "calls_cut_by_restart": self._cut_calls,
            "takes_tickets": True,
            "ray_address": self._settings.ray_address,
            "url": self._http.url,
            "http_error": self._http.error,
            "bridge": bridge and {"port": bridge.port, "connected": bridge.connected},
            "bridge_error": self._bridge_error,
            "history_error": self._store.history.error,
            "clients": len(self._shims),
            **describe_fleet(self._fleet, self._store),
        }


async def _keep_open(connection: Connection) -> None:
    """Until this process ends or is replaced, which is how the client learns of that in any PID namespace."""
    if system.PASSES_DESCRIPTORS:
        connection.duplicate()
    connection.close()


def _launcher_for(home: Home, settings: SupervisorSettings) -> Launcher:
    if not settings.ray_address:
        return LocalLauncher(home, settings.worker_lease, settings.log_level)
    from ..fleet.cluster import RayLauncher

    return RayLauncher(home, settings)


def _shim_is_alive(connection: str) -> bool:
    with ignoring("the shim has exited", psutil.Error, ValueError):
        return not is_zombie(psutil.Process(int(connection.partition("-")[0])))
    return False
