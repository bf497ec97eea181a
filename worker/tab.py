"""One page, and what is going on in it: navigations, dialogs, file choosers and logs."""

import asyncio
import contextlib
import json
import time
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

from playwright.async_api import Dialog, Error, FileChooser, Page, Request, Response

from ..shared.tasks import Signal, Tasks
from ..shared.text import clip, masked, quote, well_formed
from ..shared.wire import Emulation, SavedTab
from .downloads import Downloads
from .emulation import emulate
from .jar import origin_of
from .logs import ConsoleLog, Exchange, NetworkLog
from .outline import Line
from .page import scripts
from .page.frames import Frames
from .view import Document, View

if TYPE_CHECKING:
    from .context import Context
    from .seat import Seat

REQUEST_TO_START = 0.5
"""A navigation that a page asks for may never start, as with a mailto: link."""
BLANK = "about:blank"


class Tab:
    _last_number = 1

    def __init__(self, page: Page, context: "Context") -> None:
        self.page = page
        self.context = context
        self.seat: Seat | None = None
        self.tasks = Tasks()
        self.frames = Frames(page, self.send, self.tasks)
        self.view = View(self.frames, context.jar, own_origin_only=bool(context.spec.bridge_token))
        self.console = ConsoleLog()
        self.network = NetworkLog()
        self.changed = Signal()

        self.dialog: Dialog | None = None
        self.chooser: FileChooser | None = None
        self.broken: str | None = None
        """Why the page must be replaced."""
        self.replacements = 0
        self.has_opener = False
        self.borrowed = False
        """It was a person's, in a browser that is not ours, and so is never closed."""
        self.emulation = Emulation()
        self.listeners: dict[str, Callable[..., None]] = {}
        """Those that its seat has put on the page."""
        self._number = 0
        self.target_id = ""
        self.document: Exchange | None = None
        """The request that brought the present page."""

        self.navigations: dict[str, float] = {}
        """Frames that are on their way to another document, and until when to believe it."""
        self.moves = 0
        self.loading: set[Request] = set()
        """Open requests for code, which page-side tracking cannot see."""
        self.expected_tabs: list[str] = []
        self.downloads = Downloads(saved_by_us=not context.attached)

        self.origin = ""
        self.said_farewell = False
        """Whether the page has told what it stored before it leaves."""
        self._asked_to_leave = False

        self.seen_lines: list[Line] | None = None
        self.seen_document: Document | None = None
        self.seen_address: tuple[str, str] = ("", "")
        self.seen_console = 1

        self._repeatable_url = BLANK
        self._coming: Exchange | None = None
        self._enabling: list[asyncio.Task[Any]] = []
        self._session = self.tasks.spawn(self._attach(), Error)
        page.on("crash", lambda _: self.break_down("crashed"))

    @property
    def number(self) -> int:
        """Each session's first page is 1. No other number is given twice, so one from another session is refused."""
        if not self._number:
            self.number = Tab._last_number + 1
        return self._number

    @number.setter
    def number(self, number: int) -> None:
        self._number, Tab._last_number = number, max(number, Tab._last_number)

    @property
    def url(self) -> str:
        failed = self.page.url.startswith("chrome-error:") and self.document
        return well_formed(failed.request.url if failed else self.page.url)

    @property
    def posted(self) -> bool:
        return self.document is not None and self.document.request.method != "GET"

    @property
    def is_gone(self) -> bool:
        return self.page.is_closed() or self.broken is not None

    @property
    def navigating(self) -> bool:
        return self.navigations.get(self.target_id, 0) > time.monotonic()

    def saved(self) -> SavedTab:
        url = self._repeatable_url if self.posted else self.url
        mask = self.seat.mask if self.seat else str
        if masked(url, [*(self.seat.passwords if self.seat else ()), *self.context.secrets]) != url:
            url = origin_of(url) or BLANK  # A form has put a password into it, which must not reach the registry.
        shown = clip(mask(self.url), 500)
        return SavedTab(
            url=url,
            shown_url=shown,
            title=mask(self.view.title),
            posted=self.posted,
            has_opener=self.has_opener,
            number=self.number,
            context=self.seat.context_name(self) if self.seat else "",
            emulation=self.emulation,
            target_id=self.target_id,
            borrowed=self.borrowed,
        )

    def notify(self) -> None:
        self.changed.notify()
        if self.seat:
            self.seat.changed.notify()

    def break_down(self, cause: str) -> None:
        self.broken = cause
        self.dialog = None
        self.notify()

    async def send(self, method: str, params: dict[str, Any] | None = None) -> dict[str, Any]:
        """A DevTools command on our own session, which stays usable while the page loops."""
        session = self._session.result() if self._session.done() else await asyncio.shield(self._session)
        return await session.send(method, params)

    async def _attach(self) -> Any:
        session: Any = await self.page.context.new_cdp_session(self.page)
        for event, listener in {
            "Page.frameRequestedNavigation": self._navigation_requested,
            "Page.frameStartedNavigating": self._navigation_started,
            "Page.frameNavigated": self._navigated,
            "Page.frameStoppedLoading": self._navigation_ended,
            "Page.frameDetached": self._navigation_ended,
            "Page.navigatedWithinDocument": self._moved_within,
            "Page.downloadWillBegin": self._download_begins,
            "Page.windowOpen": self._window_opens,
            "Page.javascriptDialogClosed": self._dialog_closed,
            "DOMStorage.domStorageItemAdded": self._item_stored,
            "DOMStorage.domStorageItemUpdated": self._item_stored,
            "DOMStorage.domStorageItemRemoved": self._item_stored,
            "DOMStorage.domStorageItemsCleared": self._item_stored,
        }.items():
            session.on(event, listener)
        # Not awaited: a popup may already be showing a dialog. Commands run in the order they are sent.
        self._enabling = [self.tasks.spawn(session.send(name), Error) for name in ("Page.enable", "DOMStorage.enable")]
        reader = {"source": scripts.reader(), "worldName": scripts.WORLD}
        self._enabling.append(self.tasks.spawn(session.send("Page.addScriptToEvaluateOnNewDocument", reader), Error))
        target = (await session.send("Target.getTargetInfo"))["targetInfo"]
        self.target_id, self.has_opener = target["targetId"], target["canAccessOpener"]
        self.frames.main.id = self.target_id
        self.context.devtools_id = target.get("browserContextId")
        return session

    @contextlib.contextmanager
    def listening(self, event: str) -> Generator[list[dict[str, Any]]]:
        """Collects the DevTools events of one name."""

        def heard(details: dict[str, Any]) -> None:
            events.append(details)
            self.changed.notify()

        events: list[dict[str, Any]] = []
        self._session.result().on(event, heard)
        try:
            yield events
        finally:
            self._session.result().remove_listener(event, heard)

    async def attached(self) -> None:
        await asyncio.shield(self._session)

    async def heard_from(self) -> None:
        """A navigation that starts before the renderer has answered goes unreported, with what its page stores."""
        await self.attached()
        await asyncio.wait(self._enabling)

    def _navigation_requested(self, event: dict[str, Any]) -> None:
        if event["disposition"] == "currentTab":
            self.navigations[event["frameId"]] = time.monotonic() + REQUEST_TO_START
            self._asked_to_leave |= event["frameId"] == self.target_id
        elif event["disposition"] != "download":
            self._window_opens(event)

    def _navigation_started(self, event: dict[str, Any]) -> None:
        if "samedocument" not in event["navigationType"].lower():
            self.navigations[event["frameId"]] = float("inf")
            self.changed.notify()

    def _navigation_ended(self, event: dict[str, Any]) -> None:
        self.navigations.pop(event["frameId"], None)
        self.moves += 1
        self.changed.notify()

    def _moved_within(self, event: dict[str, Any]) -> None:
        if self.navigations.get(event["frameId"]) != float("inf"):
            self._asked_to_leave &= event["frameId"] != self.target_id
            self._navigation_ended(event)
        if self.seat:
            self.seat.save_soon()

    def _navigated(self, event: dict[str, Any]) -> None:
        self.frames.document_replaced(event)
        frame = event["frame"]
        if "parentId" not in frame:
            left, self.origin = self.origin, origin_of(frame["url"])
            if self._asked_to_leave and not self.said_farewell and left not in ("", self.origin):
                self.context.jar.page_vanished(left)
            self._asked_to_leave, self.said_farewell = False, False
            self.downloads.page_replaced()
            self.document, self._coming, self.chooser = self._coming, None, None
            self.console.page_start = self.seen_console = self.console.next_number
            self.network.page_start = self.document.number if self.document else self.network.next_number
            self.navigations.clear()
            self.loading.clear()
            if self.seat:
                self.seat.save_soon()
        self._navigation_ended({"frameId": frame["id"]})

    def _download_begins(self, event: dict[str, Any]) -> None:
        self.downloads.announced()
        self._coming = None
        if self.seat and self.context.attached:
            self.seat.events.append(f"The browser is saving {quote(event['suggestedFilename'])} in its own folder.")
        self._navigation_ended(event)

    def _window_opens(self, event: dict[str, Any]) -> None:
        self.expected_tabs = [*self.expected_tabs[-50:], event["url"]]

    def _dialog_closed(self, _event: dict[str, Any]) -> None:
        self.dialog = None
        self.notify()

    def _item_stored(self, event: dict[str, Any]) -> None:
        area = event["storageId"]
        if area["isLocalStorage"]:
            origin = origin_of(area.get("securityOrigin") or area["storageKey"])
            value = json.dumps(event["newValue"]) if "newValue" in event else None
            items = {json.dumps(event["key"]): value} if "key" in event else {}
            self.context.jar.items_changed(origin, items, whole=not items)

    def saw_request(self, request: Request) -> None:
        exchange = self.network.add(request)
        if request.is_navigation_request() and request.frame == self.page.main_frame:
            self._coming = exchange
            if not self.posted:
                self._repeatable_url = self.url
        elif request.resource_type in ("script", "stylesheet"):
            self.loading.add(request)

    def saw_response(self, response: Response) -> None:
        if exchange := self.network.find(response.request):
            exchange.status = response.status
        self.downloads.saw_response(response)

    def request_ended(self, request: Request) -> None:
        if exchange := self.network.find(request):
            exchange.failure, exchange.ended = request.failure, True
        self.downloads.request_ended(request)
        if request in self.loading:
            self.loading.remove(request)
            self.changed.notify()

    def begin_action(self) -> None:
        """From here on, what the tab starts is the action's doing."""
        self.loading.clear()
        self.expected_tabs.clear()
        self.downloads.begin_action()
        self._asked_to_leave &= self.navigating
        self.said_farewell &= self.navigating
        self.navigations = {frame: until for frame, until in self.navigations.items() if frame == self.target_id}

    async def responds(self, seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                with contextlib.suppress(Error):  # A refusal is an answer too.
                    await self.send("Runtime.evaluate", {"expression": "0"})
                return True
        return False

    async def end_script(self) -> bool:
        """Frees a page that does not respond. If that fails, the tab is marked to be replaced."""
        self.tasks.spawn(self.send("Runtime.terminateExecution"), Error)
        # Twice, since a timer may start the same loop again.
        if await self.responds(1.5) and await self.responds(0.5):
            return True
        self.break_down("stopped responding")
        return False

    async def release(self) -> None:
        for event, listener in self.listeners.items():
            self.page.remove_listener(event, listener)
        if self.seat:
            with contextlib.suppress(Error):
                await self.seat.routes.leave(self.page)
                await emulate(self, Emulation())
        self.seat, self.listeners, self.seen_lines = None, {}, None

    async def close(self) -> None:
        with contextlib.suppress(Error, TimeoutError):
            async with asyncio.timeout(5):
                await self.page.close()
