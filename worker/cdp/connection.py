"""One script's connection: its commands on their way to the browser, and the browser's messages on their way back."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import msgspec
from playwright.async_api import Error

from ...shared import wire
from ...shared.channel import Channel, PeerGone
from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.replies.layout import DIALECTS
from ...shared.replies.masking import Masker
from ...shared.tasks import Signal, Tasks, first_of
from ...shared.text import clip
from ..browser.browser import Browser
from ..errors import phrase_of, plain_message
from ..sessions.session import BrowsingSession
from ..tabs.tab import Tab
from . import rules
from .commands import Command, Commands, Parts
from .downloads import ScriptDownloads
from .protocol import INVALID_PARAMS, INVALID_REQUEST, NO_SUCH_SESSION, ROOT, CommandError, Json, in_session
from .targets import TabTargets, Targets
from .tunnel import Received, Tunnel

MOST_UNANSWERED = 500
COPY_SECONDS = 600
_Path: Any = str | None


class _Message(msgspec.Struct):
    id: int
    method: str
    params: Json | None = None
    sessionId: str | None = None


class ScriptConnection:
    def __init__(
        self, request: wire.OpenCdp, browser: Browser, session: BrowsingSession, channel: Channel[Any]
    ) -> None:
        self._request = request
        self._browser = browser
        self._session = session
        self._channel = channel
        self._tasks = Tasks()
        self._unanswered: dict[str, set[int]] = {}
        self._answered = Signal()
        self._outbox: deque[bytes] = deque()
        self._holds = 0
        """While a login is being saved, the script hears nothing, so that what it has seen survives a crash."""
        self._resized: set[Tab] = set()
        self._ended = asyncio.Event()

    async def open(self, folder: Path) -> None:
        def open_tunnel(receive: Callable[[Received], None]) -> Any:
            return Tunnel.open(self._browser.devtools, folder, receive, self._ended.set)

        session = self._session
        try:
            main_id = await self._browser.context_id(session.contexts.main)
            self._tab_targets = TabTargets(open_tunnel)
            self._targets = Targets(session, self._tab_targets, main_id)
            self._tunnel: Tunnel = await open_tunnel(self._receive)
        except (Error, OSError, TimeoutError) as error:
            problem = f"The browser gave no DevTools connection ({type(error).__name__}: {error})."
            raise FleetError(Code.UNAVAILABLE, f"{problem} Try again, or see the worker's log.") from error
        self._downloads = ScriptDownloads(session.contexts, self._place, self._emit, self._tasks)
        parts = Parts(
            browser=self._browser,
            session=session,
            tunnel=self._tunnel,
            targets=self._targets,
            tab_targets=self._tab_targets,
            downloads=self._downloads,
            main_id=main_id,
            is_trusted=self._request.trusted,
            release_withheld=self._release_withheld,
            note_navigation=self._note_navigation,
        )
        self._commands = Commands(parts)

    async def run(self) -> None:
        """Until either end leaves."""
        try:
            with self._session.tabs.downloads.watched_by(self._downloads), self._session.person.beside_script():
                await first_of(self._ended.wait(), self._follow_tabs())
        finally:
            self._tunnel.close()
            self._tab_targets.close()
            await self._tasks.close()
            self._channel.tell(wire.CdpClosed(self._request.connection))
        with ignoring("the browser is gone", Error, TimeoutError):
            await self._browser.ping()  # By its answer, the browser has let go of the script's settings.
            await self._commands.undo(self._resized)
            await self._session.save_now()

    def close(self) -> None:
        self._ended.set()

    async def _follow_tabs(self) -> None:
        while True:
            self._tasks.spawn(self._release_withheld(), CommandError, Error, TimeoutError)
            await self._session.tabs.changed.next()

    async def _release_withheld(self) -> None:
        if self._targets.withholds_unknown_tab:
            await self._tab_targets.learn()
        for event in self._targets.release():
            self._emit(event)

    def _note_navigation(self, url: str) -> None:
        shown = Masker(self._session.secrets).field(url).partition("?")[0].partition("#")[0]
        self._channel.tell(wire.CdpNavigation(self._request.connection, clip(shown, 300)))

    async def _place(self, folder: wire.DownloadFolder, saved: wire.Saved | None, name: str) -> str | None:
        try:
            question = wire.PlaceDownload(self._request.connection, folder, saved and saved.name, name)
            return await self._channel.ask(question, _Path, COPY_SECONDS)
        except (PeerGone, TimeoutError):
            raise FleetError(Code.UNAVAILABLE, "The supervisor did not answer.") from None

    # From the script.

    async def catch_up(self) -> None:
        await self._answered.until(lambda: sum(map(len, self._unanswered.values())) < MOST_UNANSWERED)

    def take(self, text: bytes) -> None:
        try:
            # Unlike msgspec's, this parser takes half a surrogate pair.
            message = msgspec.convert(json.loads(text, parse_constant=_refuse_constant), _Message)
        except (ValueError, RecursionError):
            error = CommandError("A message is a JSON object with an integer id and a method", INVALID_REQUEST)
            return self._emit({"error": error.as_json})
        number = message.id
        session = message.sessionId or ROOT
        command = Command(message.method, message.params or {}, session)
        if session not in self._targets.sessions:
            error = CommandError("Session with given id not found.", NO_SUCH_SESSION)
            return self._emit(in_session({"id": number, "error": error.as_json}, session))
        self._unanswered.setdefault(session, set()).add(number)
        is_held = self._session.person.holds and rules.is_input(command.method)
        if is_held or command.method in self._commands.handlers or command.method == "Browser.close":
            self._tasks.spawn(self._handle(number, command))
        else:
            self._pass_on(number, command)
        return None

    async def _handle(self, number: int, command: Command) -> None:
        try:
            if rules.is_input(command.method):
                await self._session.person.has_left(float("inf"))
            if command.method == "Browser.close":
                return await self._close_own_browser(number, command)
            handler = self._commands.handlers.get(command.method)
            outcome = await handler(command) if handler else command
            if isinstance(outcome, dict):
                self._answer(number, command, {"result": outcome})
            else:
                self._pass_on(number, outcome, is_checked=command.method.startswith(("Target.", "Browser.")))
        except CommandError as error:
            self._refuse(number, command, error)
        except FleetError as error:
            problem = DIALECTS["playwright"](self._session.secrets).phrase(phrase_of(error))
            self._refuse(number, command, CommandError(problem))
        except (Error, OSError) as error:
            self._refuse(
                number, command, CommandError(plain_message(error) if isinstance(error, Error) else str(error))
            )
        except (KeyError, TypeError, AttributeError, ValueError):
            self._refuse(number, command, CommandError("Invalid parameters", INVALID_PARAMS))
        return None

    async def _close_own_browser(self, number: int, command: Command) -> None:
        """To the script, its session's tabs are the browser. The logins stay."""
        await self._session.tabs.close_for_script(list(self._session.tabs.strip))
        self._answer(number, command, {"result": {}})
        self.close()

    def _pass_on(self, number: int, command: Command, *, is_checked: bool = False) -> None:
        method = command.method
        if not (attachment := self._targets.sessions.get(command.session)):
            return None
        if not (is_checked or rules.is_allowed(method, on_browser=attachment.is_browser)):
            problem = f"browserfleet does not pass on {clip(method, 80)}, which could reach other sessions"
            return self._refuse(number, command, CommandError(problem))
        url = command.params.get("url") if method.startswith(("Fetch.", "Network.continue", "Network.load")) else None
        if url is not None and not rules.is_harmless_address(str(url)):
            return self._refuse(number, command, CommandError("A request goes to http and https addresses only"))
        if method.endswith("DeviceMetricsOverride") and (tab := self._targets.tab_of_session(command.session)):
            self._resized.add(tab)
            self._resized &= {*self._session.tabs.strip}
        try:
            self._tunnel.send(in_session({"id": number, "method": method, "params": command.params}, command.session))
        except ValueError:
            self._refuse(number, command, CommandError("Invalid parameters: a number is too large", INVALID_PARAMS))
        return None

    def _refuse(self, number: int, command: Command, error: CommandError) -> None:
        self._answer(number, command, {"error": error.as_json})

    def _answer(self, number: int, command: Command, outcome: Json) -> None:
        self._settle(command.session, number)
        self._emit(in_session({"id": number, **outcome}, command.session))

    def _settle(self, session: str, number: int) -> None:
        self._unanswered.get(session, set()).discard(number)
        self._answered.notify()

    # To the script.

    def _receive(self, received: Received) -> None:
        for message, text in received:
            session = message.get("sessionId", ROOT)
            if session not in self._targets.sessions:
                continue
            if "id" in message:
                self._settle(session, message["id"])
            elif not self._admits(message, session):
                continue
            self._outbox.append(text)
        self._flush()

    def _admits(self, event: Json, session: str) -> bool:
        method = event["method"]
        if method == "Network.responseReceivedExtraInfo" and _sets_cookies(event["params"]):
            if tab := self._targets.tab_of_session(session):
                self._holds += 1
                self._tasks.spawn(self._save_cookies(tab))
        elif method.startswith("Target."):
            if not self._targets.admits(event, self._tunnel):
                return False
            if method == "Target.detachedFromTarget":
                for each in self._targets.detach(event["params"]["sessionId"]):
                    self._unanswered.pop(each, None)
                self._answered.notify()
        return True

    async def _save_cookies(self, tab: Tab) -> None:
        try:
            storage = self._session.contexts.of(tab).storage
            storage.cookies_changed()
            await storage.save_cookies()
        finally:
            self._holds -= 1
            self._flush()

    def _emit(self, message: Json) -> None:
        self._outbox.append(json.dumps(message).encode())
        self._flush()

    def _flush(self) -> None:
        if self._outbox and not self._holds:
            self._channel.tell(wire.CdpMessages(self._request.connection, list(self._outbox)))
            self._outbox.clear()


def _refuse_constant(_name: str) -> None:
    raise ValueError


def _sets_cookies(params: Json) -> bool:
    return any(name.lower() == "set-cookie" for name in cast(Json, params.get("headers", {})))
