"""The worker's serve loop: answers the supervisor, and ends when its browser dies or its lease runs out."""

import asyncio
import contextlib
import functools
import time
from collections.abc import Awaitable
from pathlib import Path

import msgspec
from playwright.async_api import Error, Playwright

from ..shared import system, wire
from ..shared.channel import Channel
from ..shared.errors import Code, FleetError
from ..shared.home import write_atomically
from ..shared.tasks import Tasks, first_of, logged
from ..shared.tools import CATALOGUE
from . import runner, watching
from .browser import Browser
from .context import Context
from .files import Files
from .listening import listen
from .seat import Seat
from .step import Step, plain_message
from .vocabulary import VOCABULARIES

SWEEP_SECONDS = 5
PING_SECONDS = 0.7
SECRET_SECONDS = 20


class Service:
    def __init__(self, boot: wire.Boot, driver: Awaitable[Playwright]) -> None:
        self._boot = boot
        self._folder = Path(boot.folder)
        socket, self.endpoint = listen(boot)
        self._channel: Channel[wire.ToWorker] = Channel(
            socket, boot.secret, wire.ToWorker, self._answer, greet=self._tell_everything
        )
        self._tasks = Tasks()
        self._driver = driver
        self._browser: Browser | None = None
        self._seats: dict[str, asyncio.Task[Seat]] = {}
        self._calls: dict[asyncio.Task[object], str] = {}
        self._probe: asyncio.Task[None] | None = None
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
        match message:
            case wire.Ping():
                return wire.Health(browser_answers=await self._browser_answers())
            case wire.Launch():
                report = functools.partial(self._report_stored, None, "")
                self._browser, launched = await Browser.launch(await self._driver, message, self._folder, report)
                self._tasks.spawn(self._watch_browser(self._browser))
                self._tasks.spawn(self._sweep(self._browser))
                return launched
            case wire.Call():
                return await self._call(message, timeout)
            case wire.EndSeat():
                return await self._end_seat(message.session)
            case wire.Peek():
                return await watching.peek(self._open_seats().get(message.session))
            case wire.Drive():
                return await watching.drive(self._open_seats().get(message.session), message.gesture)
            case wire.Adopt():
                for session in self._seats.keys() - set(message.sessions):
                    self._tasks.spawn(self._end_seat(session), Error)
                return None
            case wire.Close():
                clean = await self._close()
                # In case the supervisor does not live to end us.
                asyncio.get_running_loop().call_later(1, self._finished.set)
                return clean

    async def _call(self, call: wire.Call, timeout: float) -> wire.Outcome:
        task = asyncio.current_task()
        assert self._browser and task
        self._calls[task] = call.session
        try:
            seat = await self._seat(self._browser, call)
            seat.refs.next = max(seat.refs.next, call.next_ref)
            seat.vocabulary, seat.max_tabs = VOCABULARIES[call.settings.tools], call.max_tabs
            limit = call.settings.max_reply - call.reserved
            step = Step(
                self._browser,
                seat,
                call.settings,
                call.trusted,
                time.monotonic() + timeout,
                limit,
                call.search_path,
                self._secret,
            )
            tool = msgspec.convert(call.arguments, CATALOGUE[call.tool])
            return await runner.run(step, tool, lambda: self._channel.ask(wire.Begin(call.id), bool, timeout))
        finally:
            del self._calls[task]

    async def _secret(self, name: str, origin: str) -> str:
        return await self._channel.ask(wire.GetSecret(name, origin), str, SECRET_SECONDS)

    async def _seat(self, browser: Browser, call: wire.Call) -> Seat:
        async def open_seat(opening: wire.Opening) -> Seat:
            async def open_context(name: str) -> Context:
                report = functools.partial(self._report_stored, call.session, name)
                return await browser.private_context(opening.checkpoints.pop(name, wire.Checkpoint()), report)

            browser.sessions_served += 1
            context, files = browser.shared or await open_context(""), Files(self._channel, call.session, self._folder)
            return Seat(context, files, opening.state, functools.partial(self._report_seat, call.session), open_context)

        if call.session not in self._seats:
            assert call.opening
            self._seats[call.session] = self._tasks.spawn(open_seat(call.opening), Error)
        try:
            return await asyncio.shield(self._seats[call.session])
        except Error as error:
            self._seats.pop(call.session, None)
            await browser.unless_dying()
            raise FleetError(Code.LAUNCH_FAILED, f"Could not open a context: {plain_message(error)}.") from error

    def _open_seats(self) -> dict[str, Seat]:
        done = {session: task for session, task in self._seats.items() if task.done() and not task.exception()}
        return {session: task.result() for session, task in done.items()}

    async def _end_seat(self, session: str) -> None:
        for task, caller in self._calls.items():
            if caller == session:
                task.cancel()
        if opening := self._seats.pop(session, None):
            with contextlib.suppress(Error):
                await (await opening).close()

    def _report_stored(self, session: str | None, context: str, changes: wire.Changes) -> None:
        self._channel.tell(wire.Stored(session, changes, context=context))

    def _report_seat(self, session: str, state: wire.SeatState) -> None:
        if self._browser and self._browser.is_intact() and not self._closing:
            self._channel.tell(wire.Seated(session, state))

    def _tell_everything(self) -> None:
        for notice in self._everything():
            self._channel.tell(notice)

    def _everything(self) -> list[wire.Stored | wire.Seated]:
        """All that a supervisor may have missed."""
        notices: list[wire.Stored | wire.Seated] = [
            wire.Seated(name, seat.saved) for name, seat in self._open_seats().items()
        ]
        for session, name, context in self._contexts():
            entries: wire.Changes = {origin: {**items} for origin, items in context.jar.everything().items()}
            notices.append(wire.Stored(session, entries, whole=True, context=name))
        return notices

    def _contexts(self) -> list[tuple[str | None, str, Context]]:
        """Each with the session and the name that its checkpoint is kept under."""
        shared = self._browser and self._browser.shared
        seats = self._open_seats().items()
        own = [
            (session, *named) for session, seat in seats for named in seat.contexts.items() if named[1] is not shared
        ]
        return [(None, "", shared), *own] if shared and not shared.attached else [*own]

    async def _browser_answers(self) -> bool:
        if not self._browser:
            return True
        if not self._probe or self._probe.done():
            self._probe = self._tasks.spawn(self._browser.ping(), Exception)
        done, _ = await asyncio.wait([self._probe], timeout=PING_SECONDS)
        return bool(done)

    async def _save_all(self) -> None:
        for _, _, context in self._contexts():
            with contextlib.suppress(Error):
                # The main frame's storage is journalled; other frames may live in other processes.
                idle = [tab for tab in context.tabs.values() if not (tab.dialog or (tab.seat and tab.seat.busy))]
                await asyncio.gather(*(tab.view.read_storage() for tab in idle if len(tab.page.frames) > 1))
                context.jar.cookies_changed()
                await context.jar.flush()

    async def _sweep(self, browser: Browser) -> None:
        """Catches what no event announces, such as a cookie from a WebSocket's handshake."""
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            with logged("A sweep"), contextlib.suppress(Error):
                await browser.find_services()
                await self._save_all()

    async def _watch_browser(self, browser: Browser) -> None:
        dead = await browser.death()
        if not self._closing:
            self._closing = True
            await self._end(wire.Ending(dead, visible=not browser.spec.headless))

    async def _keep_lease(self) -> None:
        # Counted in wake-ups, not by the clock, so that a machine's sleep does not use the lease up.
        while self._silent_seconds < self._boot.lease:
            await asyncio.sleep(1)
            self._silent_seconds += 1
        await self._leave("had no supervisor")

    async def _leave(self, why: str) -> None:
        if not self._closing:
            await self._close()
            await self._end(wire.Ending("worker", why))

    async def _end(self, ending: wire.Ending) -> None:
        self._write_will()
        self._channel.tell(ending)
        # ZeroMQ drops unread messages when their sender disconnects. And the driver has yet to log how the browser
        # ended, which tells a closed window from a crash. A supervisor that has heard ends us sooner.
        await asyncio.sleep(wire.LINGER_SECONDS)
        self._finished.set()

    def _write_will(self) -> None:
        """For the next supervisor, in case none is listening now."""
        if self._browser:
            with contextlib.suppress(OSError):
                write_atomically(Path(self._boot.exit_checkpoint), msgspec.json.encode(self._everything()))

    async def _close(self) -> bool:
        """Whether the browser exited in good order, so that its directory is up to date."""

        async def close(browser: Browser) -> bool:
            await self._save_all()
            seats = self._open_seats().values()
            for seat in seats:
                seat.save()
            intact, self._closing = browser.is_intact(), True
            if browser.spec.cdp_endpoint:  # It lives on, and should not be left with our tabs.
                await asyncio.gather(*(seat.close() for seat in seats), return_exceptions=True)
            await browser.close()
            return intact

        for task in self._calls:
            task.cancel()
        clean = bool(self._browser and await first_of(close(self._browser), asyncio.sleep(wire.CLOSE_SECONDS, False)))
        self._closing = True
        return clean
