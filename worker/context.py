"""One browser context, and which session each of its pages belongs to."""

import contextlib
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec
from playwright.async_api import (
    BrowserContext,
    ConsoleMessage,
    Dialog,
    Error,
    Page,
    Request,
    Response,
    Route,
    WebError,
)

from ..shared import system
from ..shared.errors import FleetError
from ..shared.tasks import Signal, Tasks
from ..shared.wire import Changes, Checkpoint, LaunchSpec, SavedTab
from .jar import Jar
from .page import scripts
from .page.records import Announcement
from .tab import BLANK, Tab

if TYPE_CHECKING:
    from .seat import Seat

OPENING_SECONDS = 5


class Context:
    def __init__(
        self,
        context: BrowserContext,
        browser_session: Any,
        spec: LaunchSpec,
        checkpoint: Checkpoint,
        report: Callable[[Changes], None],
        is_intact: Callable[[], bool],
        *,
        shared: bool,
    ) -> None:
        self.playwright = context
        self._browser_session = browser_session
        self.shared = shared
        self.spec = spec
        self.attached = shared and bool(spec.cdp_endpoint)
        """It is someone else's, and so are its logins and the tabs that it had."""
        self.jar = Jar(context, checkpoint, report, self._background_page, is_intact, follows=not self.attached)
        self.secrets: deque[str] = deque(maxlen=100)
        """Those of accounts that have been typed here."""
        self.devtools_id: str | None = None
        """Known from its first tab."""
        self.seats: list[Seat] = []
        self.tabs: dict[Page, Tab] = {}
        self._unowned: list[Tab] = []
        self._opening = 0
        self._own_pages: set[Page] = set()
        self._opened = Signal()
        self._guards_files = False
        self._tasks = Tasks()

    async def start(self, stale_origins: list[str]) -> None:
        context = self.playwright
        await self.jar.restore(stale_origins)  # Before anything listens: a restore is not a change.
        for script in (scripts.probe(checkpoints=not self.attached, late=False), *self.spec.init_scripts):
            await context.add_init_script(script)
        if self.spec.blocked_resources:
            await context.route("**/*", self._skip_blocked_resource)
        context.set_default_timeout(0)  # The call's deadline is the only one.
        context.on("page", self._page_opened)
        context.on("dialog", self._dialog_opened)
        context.on("console", self._logged)
        context.on("weberror", self._threw)
        context.on("request", self._requested)
        context.on("response", self._answered)
        context.on("requestfinished", self._request_ended)
        context.on("requestfailed", self._request_ended)
        self._own_pages.clear()
        self._unowned = [self._tab(page) for page in context.pages]

    @property
    def unowned(self) -> list[Tab]:
        """Tabs that a person opened. A blank one is the browser's spare."""
        return [tab for tab in self._unowned if tab.url != BLANK]

    def claim(self, tab: Tab) -> None:
        self._unowned.remove(tab)
        tab.borrowed = self.attached

    async def find_again(self, saved: SavedTab) -> Tab | None:
        """A tab of an attached browser outlives its worker."""
        for tab in list(self._unowned) if self.attached else []:
            await tab.attached()
            if tab.target_id == saved.target_id and tab in self._unowned:
                self._unowned.remove(tab)
                tab.borrowed = saved.borrowed
                return tab
        return None

    async def new_tab(self) -> Tab:
        spare = next((tab for tab in self._unowned if tab.url == BLANK and not tab.is_gone), None)
        if spare and not self.attached:
            self.claim(tab := spare)
        else:
            tab = self._tab(await self._own_page(self.playwright.new_page()))
        await tab.heard_from()
        return tab

    async def close_tabs(self, tabs: list[Tab]) -> None:
        """A borrowed tab is given back instead."""
        for tab in tabs:
            if tab.borrowed and not tab.page.is_closed():
                await tab.release()
                self._unowned.append(tab)
        tabs = [tab for tab in tabs if not tab.borrowed]
        remain = [tab for tab in self.tabs.values() if tab not in tabs and (tab.seat or tab in self._unowned)]
        if (
            self.shared and tabs and not (remain or self.spec.bridge_token)
        ):  # A profile's browser exits with its last tab.
            self._unowned.append(self._tab(await self._own_page(self.playwright.new_page())))
        for tab in tabs:
            await tab.close()

    async def _background_page(self) -> Page:
        """Playwright opens a page in front, where it would take what a person is typing."""
        has_window = self.devtools_id and not (self.spec.headless or self.attached)
        return await self._own_page(self._open_behind() if has_window else self.playwright.new_page())

    async def _open_behind(self) -> Page:
        where = {} if self.shared else {"browserContextId": self.devtools_id}
        target = await self._browser_session.send("Target.createTarget", {"url": BLANK, "background": True, **where})

        def page() -> Page | None:
            return next((tab.page for tab in self.tabs.values() if tab.target_id == target["targetId"]), None)

        await self._opened.until(page, OPENING_SECONDS)
        return page() or await self.playwright.new_page()  # A person may have closed its window.

    async def _own_page(self, opening: Awaitable[Page]) -> Page:
        """A page that is not given to any session."""
        self._opening += 1
        try:
            page = await opening
            self._own_pages.add(page)
            return page
        finally:
            self._opening -= 1
            self._opened.notify()

    def _tab(self, page: Page) -> Tab:
        if page not in self.tabs:
            self.tabs[page] = Tab(page, self)
            page.on("close", self._page_closed)
        return self.tabs[page]

    def _page_opened(self, page: Page) -> None:
        self._tasks.spawn(self._find_owner(self._tab(page)), Error)

    async def _find_owner(self, tab: Tab) -> None:
        await tab.attached()  # Which tells whether it can reach its opener.
        self._opened.notify()
        opener = self.tabs.get(await tab.page.opener())  # pyright: ignore[reportArgumentType]
        if opener is None:
            await self._opened.until(lambda: not self._opening or tab.page in self._own_pages)
            if tab.page in self._own_pages:
                return
            # A middle-clicked link has no opener, so it goes to the tab that asked for one.
            asking = [other for other in self.tabs.values() if other.expected_tabs]
            opener = next((other for other in asking if tab.url in other.expected_tabs), None)
            opener = opener or next((other for other in asking if other.seat and other.seat.busy), None)
        seat = opener.seat if opener else None
        if seat := seat or (self.seats[0] if self.seats and not self.shared else None):
            tab.borrowed = bool(self.spec.bridge_token)  # The extension closes only what it has opened.
            await seat.receive_popup(tab)
        elif not tab.page.is_closed():
            self._unowned.append(tab)
        if opener and opener.expected_tabs:
            opener.expected_tabs.pop(0)
            opener.changed.notify()

    def _page_closed(self, page: Page) -> None:
        tab = self.tabs.pop(page)
        self._own_pages.discard(page)
        if tab in self._unowned:
            self._unowned.remove(tab)
        if tab.seat:
            tab.seat.tab_closed(tab)
        tab.notify()
        tab.tasks.cancel()

    def _dialog_opened(self, dialog: Dialog) -> None:
        if dialog.page and not dialog.page.is_closed():
            tab = self._tab(dialog.page)
            tab.dialog = dialog
            tab.notify()
        else:  # A popup that has no page yet would wait for ever.
            self._tasks.spawn(dialog.dismiss(), Error)

    def _announced(self, tab: Tab | None, news: Announcement) -> None:
        if news.cookies:
            self.jar.cookies_changed()
        if news.digest is not None:
            self.jar.page_left(news.leaving, news.digest)
        if tab and news.leaving:
            tab.said_farewell |= news.leaving == tab.origin

    def _logged(self, message: ConsoleMessage) -> None:
        tab = self.tabs.get(message.page) if message.page else None
        if message.text.startswith(scripts.ANNOUNCEMENT):
            self._announced(
                tab, msgspec.json.decode(message.text.removeprefix(scripts.ANNOUNCEMENT), type=Announcement)
            )
        elif tab:
            tab.console.add(message)

    def _threw(self, error: WebError) -> None:
        if error.page and (tab := self.tabs.get(error.page)):
            tab.console.add_error(error.error)

    def _sender(self, request: Request) -> Tab | None:
        with contextlib.suppress(Error):  # A service worker's request, or a popup's first, has no frame.
            return self.tabs.get(request.frame.page)
        return None

    def _requested(self, request: Request) -> None:
        if tab := self._sender(request):
            tab.saw_request(request)

    def _answered(self, response: Response) -> None:
        self.jar.saw_response(response)
        if tab := self._sender(response.request):
            tab.saw_response(response)

    def _request_ended(self, request: Request) -> None:
        if tab := self._sender(request):
            tab.request_ended(request)

    async def _skip_blocked_resource(self, route: Route) -> None:
        is_blocked = route.request.resource_type in self.spec.blocked_resources
        with contextlib.suppress(Error):
            await (route.abort("aborted") if is_blocked else route.fallback())

    async def guard_files(self) -> None:
        """A local page may link to or embed any other local file, so from now on each one is checked."""
        if not self._guards_files:
            self._guards_files = True
            await self.playwright.route(lambda url: url.startswith("file:"), self._check_file)

    async def _check_file(self, route: Route) -> None:
        tab = self._sender(route.request)
        seats = [tab.seat] if tab and tab.seat else [seat for seat in self.seats if seat.busy]
        allowed = [await seat.files.may_open(route.request.url) for seat in seats]
        with contextlib.suppress(Error):
            if not (allowed and all(allowed)):
                return await route.abort("accessdenied")
            if not self.spec.remote:
                return await route.fallback()
            try:
                copy = await seats[0].files.fetch(system.path_in_url(urlsplit(route.request.url).path))
            except (FleetError, OSError):
                return await route.abort("failed")
            await route.fulfill(path=copy)
            seats[0].files.discard(copy.parent)
        return None

    async def close(self) -> None:
        self.jar.close()
        self._tasks.cancel()
        with contextlib.suppress(Error):
            await self.playwright.close()
