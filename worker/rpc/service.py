"""The worker's serve loop: answers the supervisor, and ends when its browser dies or its lease runs out."""

import asyncio
import functools
from collections.abc import Awaitable
from pathlib import Path

import msgspec
from playwright.async_api import Error, Playwright

from ...shared import system, wire
from ...shared.channel import Channel
from ...shared.errors import Code, FleetError
from ...shared.home import write_atomically
from ...shared.ignoring import ignoring
from ...shared.replies.records import StepResult
from ...shared.tasks import Tasks, first_of, logged
from ...shared.tools import CATALOGUE
from ..browser.browser import Browser
from ..cdp.connections import ScriptConnections
from ..sessions.session import BrowsingSession
from ..steps import runner
from ..steps.deadline import Deadline
from ..steps.progress import Progress
from ..steps.step import Step
from ..tools import perform
from . import driving, live_view
from .blame import Blame
from .calls import Calls, HeldCall
from .listening import listen, repair
from .session_table import SessionTable, report_stored

SWEEP_SECONDS = 5
PING_SECONDS = 0.7


class Service:
    def __init__(self, boot: wire.Boot, driver: Awaitable[Playwright]) -> None:
        self._boot = boot
        self._folder = Path(boot.folder)
        socket, self.endpoint = listen(boot)
        self._repair_folder = functools.partial(repair, boot, socket)
        self._channel: Channel[wire.ToWorker] = Channel(
            socket, boot.secret, wire.ToWorker, self._answer, self._hear, self._greet
        )
        self._tasks = Tasks()
        self._driver = driver
        self._browser: Browser | None = None
        self._sessions: SessionTable | None = None
        self._calls = Calls(self._channel.tell)
        self._scripts = ScriptConnections(self._channel, self._folder)
        self._ping: asyncio.Task[None] | None = None
        self._silent_seconds = 0
        self._closing = False
        self._finished = asyncio.Event()

    async def run(self) -> None:
        system.on_termination(lambda: self._tasks.spawn(self._leave("was told to end (SIGTERM)")))
        self._tasks.spawn(self._keep_lease())
        await self._finished.wait()
        self._channel.close()

    async def _answer(self, message: wire.ToWorker, timeout: float) -> object:
        self._silent_seconds = 0
        self._calls.supervisor_heard()
        self._repair_folder()
        match message:
            case wire.Ping():
                return wire.Health(browser_answers=await self._browser_answers())
            case wire.Launch():
                report = functools.partial(report_stored, self._channel, None, "")
                self._browser, launched = await Browser.launch(
                    await self._started_driver(), message, self._folder, report
                )
                self._sessions = SessionTable(self._browser, self._channel, self._folder, self._tasks)
                self._tasks.spawn(self._watch_browser(self._browser))
                self._tasks.spawn(self._sweep(self._browser, self._sessions))
                self._tasks.spawn(Blame(self._browser, self._sessions).watch_floods())
                return launched
            case wire.Shed():
                assert self._browser and self._sessions
                return await Blame(self._browser, self._sessions).shed(message.least_megabytes)
            case wire.Call():
                return await self._calls.run(message, functools.partial(self._call, timeout))
            case wire.Join():
                return await self._calls.join(message.call)
            case wire.EndSeat():
                return await self._end_session(message.session, is_replaced=message.is_replaced)
            case wire.Peek():
                session = self._open_sessions.get(message.session)
                if session and not message.is_kept:
                    session.person.hold(is_held=message.is_held)
                return await live_view.peek(session, message.tab, is_kept=message.is_kept)
            case wire.Glance():
                return await live_view.glance(self._browser, self._open_sessions) if self._browser else {}
            case wire.Hold():
                if session := self._open_sessions.get(message.session):
                    session.person.hold(is_held=message.is_held)
                return None
            case wire.Drive():
                return await driving.drive(self._open_sessions.get(message.session), message.gesture)
            case wire.Adopt():
                for session in self._open_sessions.values():  # A take-over ends with its supervisor.
                    session.person.hold(is_held=False)
                for name in self._sessions.names - set(message.sessions) if self._sessions else ():
                    self._tasks.spawn(self._end_session(name), Error)
                return None
            case wire.Close():
                clean = await self._close()
                # In case the supervisor does not live to end us.
                asyncio.get_running_loop().call_later(1, self._finished.set)
                return clean
            case wire.OpenCdp():
                assert self._browser
                return await self._scripts.open(message, self._browser, self._open_sessions.get(message.session))
            case wire.CatchUp():
                return await self._scripts.catch_up(message.connection)
            case wire.Abandon() | wire.CdpMessages() | wire.CdpClosed():
                return self._hear(message)

    @property
    def _open_sessions(self) -> dict[str, BrowsingSession]:
        return self._sessions.open if self._sessions else {}

    async def _started_driver(self) -> Playwright:
        try:
            return await self._driver
        except Exception as error:  # Playwright raises a bare one when its pipe closes.
            raise FleetError(Code.LAUNCH_FAILED, f"The Playwright driver died as it started: {error}.") from error

    def _hear(self, notice: wire.ToWorker) -> None:
        if isinstance(notice, wire.Abandon):
            self._calls.abandon(notice.call)
        elif isinstance(notice, wire.CdpMessages | wire.CdpClosed):
            self._scripts.hear(notice)

    async def _call(self, timeout: float, held: HeldCall) -> StepResult:
        call = held.call

        async def ask_leave() -> None:
            await self._channel.ask(wire.Begin(call.id), bool, timeout)
            held.note_leave()

        async def secret_for(name: str, origin: str) -> str:
            return await self._channel.ask(wire.GetSecret(name, origin), str, timeout)

        assert self._browser and self._sessions
        session = await self._sessions.for_call(call)
        if not call.is_for_viewer:
            session.note_call(call)
        session.person.hold(is_held=call.is_held)
        step = Step(self._browser, session, call, Deadline(timeout), secret_for)
        tool = msgspec.convert(call.arguments, CATALOGUE[call.tool])
        return await runner.run(step, tool, Progress(session, ask_leave, held.progressed), perform)

    async def _end_session(self, session: str, *, is_replaced: bool = False) -> None:
        self._calls.cancel(session)
        await self._scripts.end(session)
        if self._sessions:
            await self._sessions.end(session, is_replaced=is_replaced)

    def _greet(self) -> None:
        self._calls.supervisor_replaced()
        self._scripts.close_all()
        for notice in self._untold():
            self._channel.tell(notice)

    def _untold(self) -> list[wire.Message]:
        """What a supervisor may have missed. A reply comes after the checkpoint that goes with it."""
        return [*self._sessions.everything(), *self._calls.finished()] if self._sessions else []

    async def _browser_answers(self) -> bool:
        if not self._browser:
            return True
        if not self._ping or self._ping.done():
            self._ping = self._tasks.spawn(self._browser.ping(), Exception)
        done, _ = await asyncio.wait([self._ping], timeout=PING_SECONDS)
        return bool(done)

    async def _sweep(self, browser: Browser, sessions: SessionTable) -> None:
        """Catches what no event announces, such as a cookie from a WebSocket's handshake."""
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            with logged("A sweep"), ignoring("the browser is closing", Error):
                await browser.find_services()
                await sessions.save_storage()

    async def _watch_browser(self, browser: Browser) -> None:
        dead = await browser.death()
        if not self._closing:
            self._begin_closing()
            await self._end(wire.Ending(dead, visible=not browser.spec.headless))

    async def _keep_lease(self) -> None:
        # Counted in wake-ups, not by the clock, so that a machine's sleep does not use the lease up.
        while self._silent_seconds < self._boot.lease:
            await asyncio.sleep(1)
            is_in_reserve = not self._browser and self._boot.starter and self._boot.starter.find()
            self._silent_seconds = 0 if is_in_reserve else self._silent_seconds + 1
            self._repair_folder()
        await self._leave("had no supervisor")

    async def _leave(self, why: str) -> None:
        if not self._closing:
            await self._close()
            await self._end(wire.Ending("worker", why))

    async def _end(self, ending: wire.Ending) -> None:
        self._write_exit_checkpoint()
        self._channel.tell(ending)
        # ZeroMQ drops unread messages when their sender disconnects. And the driver has yet to log how the browser
        # ended, which tells a closed window from a crash. A supervisor that has heard ends us sooner.
        await asyncio.sleep(wire.LINGER_SECONDS)
        self._finished.set()

    def _write_exit_checkpoint(self) -> None:
        """For the next supervisor, in case none is listening now."""
        if self._sessions:
            with ignoring("the disk is full, or the home is gone", OSError):
                write_atomically(Path(self._boot.exit_checkpoint), msgspec.json.encode(self._untold()))

    def _begin_closing(self) -> None:
        self._closing = True
        if self._sessions:
            self._sessions.freeze()

    async def _close(self) -> bool:
        """Whether the browser exited in good order, so that its directory is up to date."""
        self._calls.cancel()
        is_clean = False
        if self._browser and self._sessions:
            closing = self._close_browser(self._browser, self._sessions)
            is_clean = await first_of(closing, asyncio.sleep(wire.CLOSE_SECONDS, False))
        self._begin_closing()
        return is_clean

    async def _close_browser(self, browser: Browser, table: SessionTable) -> bool:
        await table.save_storage()
        sessions = table.open.values()
        for session in sessions:
            session.save()
        self._begin_closing()
        if not browser.spec.kind.owns_browser:  # It lives on, and should not be left with our tabs.
            await asyncio.gather(*(session.close() for session in sessions), return_exceptions=True)
        return await browser.close()
