"""The supervisor process: puts the parts together, answers the command line, and cleans up."""

import asyncio
import functools
import gc
import itertools
import logging
import os
import time
from collections.abc import Callable
from typing import Any

import msgspec
import psutil

from ...shared import VERSION, system
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.settings import SupervisorSettings
from ...shared.tasks import Tasks, logged
from .. import commands
from ..access.files import trim_folder
from ..access.grants import EVERYTHING
from ..fleet.fleet import Fleet
from ..fleet.launcher import Launcher
from ..fleet.local import LocalLauncher
from ..front.caller import Caller
from ..front.dispatcher import Dispatcher
from ..front.local import LocalFront, Relay
from ..front.registry_commands import run_command
from ..front.status import describe_fleet
from ..link import Client, Hello
from ..sessions import Session
from ..store import Store

TICK_SECONDS = 0.5
CLEAN_UP_SECONDS = 30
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
    ) -> None:
        self._home = home
        self._settings = settings
        self._client = client
        self._on_demand = on_demand
        self._store = Store(home)
        self._launcher = launcher or _launcher_for(home, settings)
        self._fleet = Fleet(home, self._store, self._launcher, settings)
        self._dispatcher = Dispatcher(home, self._store, self._fleet)
        self._local = LocalFront(home)
        self._shims: set[str] = set()
        self._url: str | None = None
        self._http_error: str | None = None
        self._bridge_error: str | None = None
        self._tasks = Tasks()
        self._leaving = asyncio.Event()
        self._for_good = False

    async def run(self, announce: Callable[[str], object] = log.warning) -> None:
        system.raise_file_limit()
        system.on_termination(self._leaving.set)
        self._fleet.resume()
        for session in self._fleet.sessions:
            if session.row.connection and not _shim_is_alive(session.row.connection):
                self._fleet.end_session(session)
        self._tasks.spawn(self._housekeeping())
        self._tasks.spawn(self._clean_up())
        if self._home.pairings.exists():
            try:
                await self._serve_bridge(only_if_paired=True)
            except FleetError as error:
                announce(str(error))
        await self._local.start(self._respond)
        if self._settings.port is not None:
            try:
                announce(f"Serving MCP at {self._serve_http(self._settings, self._client)}")
            except FleetError as error:
                self._http_error = error.message
                announce(str(error))
        await self._leaving.wait()
        self._local.stop_listening()
        await self._fleet.close(for_good=self._for_good)
        if self._fleet.bridge:
            await self._fleet.bridge.close()
        await self._local.close()
        await self._tasks.close()
        self._store.registry.close()

    async def _respond(self, hello: Hello) -> tuple[object, Relay | None]:
        self._store.vault.offer(hello.key)
        command = commands.decode(hello.command, hello.arguments)
        value: object = None
        match command:
            case commands.OpenRelay():
                if not self._fleet and not self._shims and self._on_demand:
                    self._launcher.prepare_spare()
                caller = Caller(client=_client_of(hello), connection=command.connection)
                return None, functools.partial(self._relay, caller)
            case commands.CallTool():
                result = await self._dispatcher.call(Caller(client=_client_of(hello)), command.tool, command.arguments)
                value = commands.CallResult(text=result.text, failed=bool(result.code), data=result.data)
            case commands.Status():
                value = self._status()
            case commands.Stop():
                self._for_good = True
                self._leaving.set()
                value = commands.Stopping(os.getpid(), len(self._fleet))
            case commands.ServeHttp():
                value = self._serve_http(command, _client_of(hello))
            case commands.PairExtension():
                value = await self._serve_bridge(port=command.port)
            case commands.DashboardLink():
                value = self._dashboard_link()
            case _:
                value = run_command(self._home, self._store, self._fleet, command)
        return value, None

    async def _relay(self, caller: Caller, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        assert caller.connection
        self._shims.add(caller.connection)
        try:
            await _protocol().relay(self._dispatcher, caller, reader, writer)
        finally:
            self._shims.discard(caller.connection)
            if not self._leaving.is_set():
                self._fleet.end_sessions(lambda session: session.row.connection == caller.connection)

    def _serve_http(self, settings: SupervisorSettings, client: Client) -> str:
        if self._url:
            raise FleetError(
                Code.CONFLICT, f"The supervisor already serves {self._url}. Run `browserfleet stop` to change that."
            )
        _protocol()
        from ..front.http import HttpFront

        front = HttpFront(self._home, self._dispatcher, settings, client)
        self._url = front.url
        self._http_error = None
        self._tasks.spawn(front.run())
        return front.url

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
        url = self._url or self._serve_http(self._settings, self._client)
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
                self._store.registry.catch_up()
                if self._fleet.bridge and self._fleet.bridge.connected:
                    self._fleet.paired_chrome()
            if self._local.connections or self._fleet or self._url or not self._on_demand:
                last_needed = time.monotonic()
            elif time.monotonic() - last_needed > self._settings.supervisor_linger:
                self._leaving.set()

    async def _clean_up(self) -> None:
        for turn in itertools.count():
            with logged("Reaping"):
                await self._fleet.reap(thorough=not turn)
            with logged("Trimming the output folder"):
                await asyncio.to_thread(trim_folder, self._home.output, self._settings.output_limit * 2**20)
            await asyncio.sleep(CLEAN_UP_SECONDS)
            await self._launcher.dismiss_spare()

    def _status(self) -> dict[str, Any]:
        bridge = self._fleet.bridge
        return {
            "pid": os.getpid(),
            "version": VERSION,
            "url": self._url,
            "http_error": self._http_error,
            "bridge": bridge and {"port": bridge.port, "connected": bridge.connected},
            "bridge_error": self._bridge_error,
            "clients": len(self._shims),
            **describe_fleet(self._fleet, self._store),
        }


@functools.cache
def _protocol() -> Any:
    gc.disable()  # The import makes a million objects that all stay.
    from ..front import protocol

    gc.freeze()
    gc.enable()
    return protocol


def _launcher_for(home: Home, settings: SupervisorSettings) -> Launcher:
    if not settings.ray_address:
        return LocalLauncher(home, settings.worker_lease, settings.log_level)
    from ..fleet.cluster import RayLauncher

    return RayLauncher(home, settings)


def _client_of(hello: Hello) -> Client:
    return msgspec.json.decode(hello.client, type=Client)


def _shim_is_alive(connection: str) -> bool:
    with ignoring("the shim has exited", psutil.Error, ValueError):
        return psutil.Process(int(connection.partition("-")[0])).status() != psutil.STATUS_ZOMBIE
    return False
