"""One page. It passes the browser's events on to its parts."""

import asyncio
import json
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Dialog, Error, Page, Request, Response

from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase, phrase
from ...shared.tasks import Signal, Tasks
from ...shared.text import well_formed
from ..addresses import is_for_another_program, origin_of
from ..checkpoints.storage import StorageMirror
from ..page.frames import Frames
from .devtools import DevToolsSession, Json, Listener
from .dialogs import Dialogs
from .downloads import Downloads
from .emulation import Emulator
from .floods import REPORT, Floods
from .logs import ConsoleLog
from .navigation import MAIN, Navigation, Trigger
from .popups import Popups
from .requests import Requests
from .session_storage import SessionStorage
from .view import View
from .write_guard import WriteGuard

CLOSE_SECONDS = 5
MOST_REFUSALS = 250


@dataclass(frozen=True, kw_only=True)
class TabSettings:
    """What a tab needs of its context."""

    storage: StorageMirror
    is_ours: bool
    """Its state and its downloads are saved by us."""
    own_origin_only: bool
    pixel_ratio: float
    is_unwatched: bool
    """No person can answer the browser's own prompts."""


@dataclass(frozen=True, kw_only=True)
class Subscriber:
    changed: Callable[[], None] = lambda: None
    """It has closed, broken, or opened or closed a dialog."""
    moved: Callable[[], None] = lambda: None
    """Its address or its sessionStorage has changed."""
    browser_downloads: Callable[[str], None] = lambda _name: None
    """The browser's owner gets this file, not we."""


class Tab:
    _last_number = 1

    def __init__(self, page: Page, settings: TabSettings) -> None:
        self.page = page
        self._settings = settings
        self.changed = Signal()
        self.tasks = Tasks()
        self.devtools = DevToolsSession(page, self.tasks, self._listeners())
        self.hides_passkey_prompts = settings.is_unwatched
        self.send = self.devtools.send
        self.frames = Frames(page, self.send, self.tasks)
        self.session_storage = SessionStorage()
        saved = self.session_storage if self.is_saved else None
        self.view = View(self.frames, settings.storage, saved, own_origin_only=settings.own_origin_only)
        self.write_guard = WriteGuard(page, self.tasks, self.view.release_messages)
        self.navigation = Navigation()
        self.requests = Requests()
        self.console = ConsoleLog()
        self.floods = Floods(
            self.console, self.requests.log, self._listeners(), self.send, settings.storage.cookies_changed
        )
        self.tasks.spawn(self.floods.start(), Error)
        self.dialogs = Dialogs()
        self.popups = Popups()
        self.downloads = Downloads(saved_by_us=settings.is_ours)
        self.emulator = Emulator(page, self.send, settings.pixel_ratio)
        self.fault: str | None = None
        """Why the page must be replaced."""
        self.ending: Phrase | None = None
        """Why it was ended for the sake of other sessions."""
        self.input_turn = asyncio.Lock()
        """Keeps a person's input in order."""
        self._opener: Callable[[], Tab | None] = lambda: None
        self._number = 0
        self._subscriber = Subscriber()
        if self.hides_passkey_prompts:
            self.tasks.spawn(self.send("WebAuthn.enable", {"enableUI": False}), Error)
        page.on("crash", lambda _: self.break_down("crashed"))

    @property
    def number(self) -> int:
        """Each session's first page is 1. No other number is given twice, so one from another session is refused."""
        if not self._number:
            self.renumber(Tab._last_number + 1)
        return self._number

    def renumber(self, number: int) -> None:
        self._number = number
        Tab._last_number = max(number, Tab._last_number)

    @property
    def opener(self) -> "Tab | None":
        return self._opener()

    def opened_by(self, opener: "Tab") -> None:
        self._opener = weakref.ref(opener)

    @property
    def url(self) -> str:
        failed = self.page.url.startswith("chrome-error:") and self.requests.document
        return well_formed(failed.request.url if failed else self.page.url)

    @property
    def is_saved(self) -> bool:
        """Nothing is kept of a page in someone else's browser."""
        return self._settings.is_ours

    @property
    def has_failed_to_load(self) -> bool:
        is_refused = (self.requests.status or 0) >= 500 and not self.requests.was_posted
        return is_refused or self.page.url.startswith("chrome-error:")

    @property
    def is_gone(self) -> bool:
        return self.page.is_closed() or self.fault is not None or self.ending is not None

    @property
    def dialog(self) -> Dialog | None:
        return self.dialogs.open

    @property
    def navigating(self) -> bool:
        return self.navigation.is_under_way

    def subscribe(self, subscriber: Subscriber) -> None:
        """In place of the one before."""
        self._subscriber = subscriber

    def _notify(self) -> None:
        self.changed.notify()
        self._subscriber.changed()

    # The events of its own DevTools session.

    def _listeners(self) -> dict[str, Listener]:
        return {
            REPORT: lambda event: self.floods.reported(event),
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
        }

    def _advance(self, frame_id: str, trigger: Trigger) -> None:
        self.navigation.advance(MAIN if frame_id == self.devtools.target_id else frame_id, trigger)
        self.changed.notify()

    def _navigation_requested(self, event: Json) -> None:
        if event["disposition"] == "currentTab":
            self._advance(event["frameId"], Trigger.REQUEST)
        elif event["disposition"] != "download":
            self._window_opens(event)

    def _navigation_started(self, event: Json) -> None:
        if "samedocument" not in event["navigationType"].lower():
            self._advance(event["frameId"], Trigger.START)
        if event["frameId"] == self.devtools.target_id:
            self.navigation.started_as(event["navigationType"])
        self._note_program(event["url"])

    def _note_program(self, url: str) -> None:
        if is_for_another_program(url):
            self.dialogs.prompt_may_open(phrase("prompt to open {url:100} in another program", url=url))

    def _navigation_ended(self, event: Json) -> None:
        self._advance(event["frameId"], Trigger.END)

    def _moved_within(self, event: Json) -> None:
        self._advance(event["frameId"], Trigger.MOVE_WITHIN)
        self._subscriber.moved()

    def _navigated(self, event: Json) -> None:
        self.frames.document_replaced(event)
        frame = event["frame"]
        if "parentId" in frame:
            self._advance(frame["id"], Trigger.END)
            return
        if unheard := self.navigation.committed(frame["url"]):
            self._settings.storage.page_vanished(unheard)
        self.downloads.page_replaced()
        self.requests.page_replaced()
        self.dialogs.forget_chooser()
        self.console.start_page(self.console.next_number)
        self._subscriber.moved()
        self.changed.notify()

    def _download_begins(self, event: Json) -> None:
        self.downloads.announced()
        self.requests.became_download()
        if not self._settings.is_ours:
            self._subscriber.browser_downloads(event["suggestedFilename"])
        self._navigation_ended(event)

    def _window_opens(self, event: Json) -> None:
        if not is_for_another_program(event["url"]):
            self.popups.asked_for(event["url"])

    def _dialog_closed(self, _event: Json) -> None:
        self.dialogs.take()
        self._notify()

    def _item_stored(self, event: Json) -> None:
        area = event["storageId"]
        origin = origin_of(area.get("securityOrigin") or area["storageKey"])
        if area["isLocalStorage"]:
            value = json.dumps(event["newValue"]) if "newValue" in event else None
            items: dict[str, Any] = {json.dumps(event["key"]): value} if "key" in event else {}
            self._settings.storage.items_changed(origin, items, whole=not items)
        elif origin and self.is_saved:
            # The key of a frame from another site also names the tab's site.
            top = self.frames.top_origin if "^" in area.get("storageKey", "") else origin
            changed = {event["key"]: event.get("newValue")} if "key" in event else {}
            self.session_storage.changed((top, origin), changed, whole=not changed)
            self._subscriber.moved()

    # The events that its context hears.

    def dialog_opened(self, dialog: Dialog) -> None:
        self.dialogs.opened(dialog)
        self._notify()

    def saw_request(self, request: Request) -> None:
        if request.is_navigation_request() and request.frame == self.page.main_frame:
            self.requests.document_requested(request, self.url)
            self._note_program(request.url)
        else:
            self.requests.started(request)

    def saw_response(self, response: Response) -> None:
        self.requests.answered(response)
        self.downloads.saw_response(response)

    def request_ended(self, request: Request) -> None:
        self.downloads.request_ended(request)
        self.requests.ended(request)
        self.changed.notify()

    def closed(self) -> None:
        self._notify()
        self.tasks.cancel()

    # What a step does with it.

    def begin_action(self) -> None:
        """From here on, what the tab starts is the action's doing."""
        self.requests.begin_action()
        self.popups.expect_none()
        self.downloads.begin_action()
        self.navigation.begin_action()

    def stop_loading(self) -> None:
        self.tasks.spawn(self.send("Page.stopLoading"), Error)
        self.navigation.abandon()

    def break_down(self, fault: str) -> None:
        self.fault = fault
        self.dialogs.take()
        self._notify()

    def end(self, cause: Phrase) -> None:
        self.ending = cause
        self._notify()

    async def send_to_page(self, method: str, params: Json | None = None) -> Json:
        """For a command that the browser refuses in the moment between two documents."""
        for _ in range(MOST_REFUSALS):
            try:
                return await self.send(method, params)
            except Error as error:
                if "Not attached to an active page" not in error.message:
                    raise
            await asyncio.sleep(0.02)
        return await self.send(method, params)

    async def responds(self, seconds: float) -> bool:
        try:
            async with asyncio.timeout(seconds):
                with ignoring("a refusal is an answer too", Error):
                    await self.send("Runtime.evaluate", {"expression": "0"})
        except TimeoutError:
            return False
        return True

    async def end_script(self) -> bool:
        """Frees a page that does not respond. If that fails, the tab is marked to be replaced."""
        self.tasks.spawn(self.send("Runtime.terminateExecution"), Error)
        # Twice, since a timer may start the same loop again.
        if await self.responds(1.5) and await self.responds(0.5):
            return True
        self.break_down("stopped responding")
        return False

    async def current_title(self) -> str:
        """The browser knows it even while the page loops or shows a dialog."""
        with ignoring("the last reading has a title too", Error, TimeoutError):
            async with asyncio.timeout(1):
                return (await self.send("Target.getTargetInfo"))["targetInfo"]["title"]
        return self.view.title

    async def close(self) -> None:
        with ignoring("the page is gone, or will go with its browser", Error, TimeoutError):
            async with asyncio.timeout(CLOSE_SECONDS):
                await self.page.close()
