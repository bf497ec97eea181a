"""The pages of one context, and who has each."""

from collections.abc import Awaitable
from typing import Any, Protocol

from playwright.async_api import BrowserContext, Error, Page

from ...shared.kinds import Kind
from ...shared.tasks import Signal, Tasks, first_of
from ..addresses import BLANK
from ..tabs.tab import Tab, TabSettings

OPENING_SECONDS = 5


class TabOwner(Protocol):
    @property
    def is_busy(self) -> bool: ...

    async def receive_popup(self, tab: Tab) -> None: ...

    def tab_closed(self, tab: Tab) -> None: ...


class Pages:
    def __init__(self, context: BrowserContext, kind: Kind, settings: TabSettings) -> None:
        self._context = context
        self._kind = kind
        self._settings = settings
        self._tabs: dict[Page, Tab] = {}
        self._owners: dict[Tab, TabOwner] = {}
        self._default_owner: TabOwner | None = None
        self._unowned: list[Tab] = []
        self._borrowed: set[Tab] = set()
        self._opening = 0
        self._opened_by_us: set[Page] = set()
        self._opened = Signal()
        self._tasks = Tasks()

    def start(self) -> None:
        self._opened_by_us.clear()
        self._unowned = [self.tab_of(page) for page in self._context.pages]
        self._context.on("page", self._page_opened)

    @property
    def all(self) -> list[Tab]:
        return list(self._tabs.values())

    @property
    def unowned(self) -> list[Tab]:
        """Tabs that a person opened. A blank one is the browser's spare."""
        return [tab for tab in self._unowned if tab.url != BLANK]

    def find(self, page: Page | None) -> Tab | None:
        return self._tabs.get(page) if page else None

    def tab_of(self, page: Page) -> Tab:
        if page not in self._tabs:
            self._tabs[page] = Tab(page, self._settings)
            page.on("close", self._page_closed)
        return self._tabs[page]

    def owner_of(self, tab: Tab | None) -> TabOwner | None:
        return self._owners.get(tab) if tab else None

    def is_borrowed(self, tab: Tab) -> bool:
        """It was a person's, in a browser that is not ours, and so is never closed."""
        return tab in self._borrowed

    def reserve_for(self, owner: TabOwner) -> None:
        """In a context of one session, every page that appears is that session's."""
        self._default_owner = owner

    def assign(self, tab: Tab, owner: TabOwner) -> None:
        if tab in self._unowned:
            self._unowned.remove(tab)
            if not self._kind.owns_browser:
                self._borrowed.add(tab)
        self._owners[tab] = owner

    async def take_back(self, target_id: str, *, borrowed: bool) -> Tab | None:
        """A tab of an attached browser outlives its worker."""
        for tab in [] if self._kind.owns_browser else list(self._unowned):
            await tab.devtools.attached()
            if tab.devtools.target_id == target_id and tab in self._unowned:
                self._unowned.remove(tab)
                if borrowed:
                    self._borrowed.add(tab)
                return tab
        return None

    async def new_tab(self) -> Tab:
        tab = next((tab for tab in self._unowned if tab.url == BLANK and not tab.is_gone), None)
        if tab and self._kind.owns_browser:
            self._unowned.remove(tab)
        else:
            tab = self.tab_of(await self._open(self._context.new_page()))
        await first_of(tab.devtools.enabled(), tab.changed.until(lambda: tab.is_gone))
        if tab.fault:
            await self.give_up([tab])
            raise Error("Page crashed")
        return tab

    async def give_up(self, tabs: list[Tab]) -> None:
        """Closes them, but gives a borrowed one back."""
        closing = [tab for tab in tabs if tab not in self._borrowed]
        for tab in tabs:
            self._owners.pop(tab, None)
            if tab in self._borrowed:
                self._unowned.append(tab)
        if closing:
            await self.outlive(closing)
        for tab in closing:
            await tab.close()

    async def outlive(self, closing: list[Tab]) -> None:
        """A browser with one context for all exits with its last tab."""
        others = self._unowned or self._owners.keys() - closing
        if self._kind.shares_context and self._kind.has_full_access and not others:
            self._unowned.append(self.tab_of(await self._open(self._context.new_page())))

    async def background_page(self, browser_session: Any, *, has_window: bool) -> Page:
        """Playwright opens a page in front, where it would take what a person is typing."""
        context_id = next((tab.devtools.context_id for tab in self.all if tab.devtools.context_id), None)
        if not (has_window and context_id):
            return await self._open(self._context.new_page())
        place = {} if self._kind.shares_context else {"browserContextId": context_id}
        return await self._open(self._open_behind(browser_session, place))

    async def _open_behind(self, browser_session: Any, place: dict[str, str]) -> Page:
        target = await browser_session.send("Target.createTarget", {"url": BLANK, "background": True, **place})

        def page() -> Page | None:
            return next((tab.page for tab in self.all if tab.devtools.target_id == target["targetId"]), None)

        await self._opened.until(page, OPENING_SECONDS)
        return page() or await self._context.new_page()  # A person may have closed its window.

    async def _open(self, opening: Awaitable[Page]) -> Page:
        """A page that is not taken for a popup."""
        self._opening += 1
        try:
            page = await opening
            self._opened_by_us.add(page)
            return page
        finally:
            self._opening -= 1
            self._opened.notify()

    def _page_opened(self, page: Page) -> None:
        self._tasks.spawn(self._find_owner(self.tab_of(page)), Error)

    async def _find_owner(self, tab: Tab) -> None:
        await tab.devtools.attached()  # Which tells whether it can reach its opener.
        self._opened.notify()
        opener = self.find(await tab.page.opener())
        if opener is None:
            await self._opened.until(lambda: not self._opening or tab.page in self._opened_by_us)
            if tab.page in self._opened_by_us:
                return
            opener = self._who_asked_for(tab)
        if opener:
            tab.opened_by(opener)
        if owner := self.owner_of(opener) or self._default_owner:
            if not self._kind.has_full_access:  # The extension closes only what it has opened.
                self._borrowed.add(tab)
            await owner.receive_popup(tab)
        elif not tab.page.is_closed():
            self._unowned.append(tab)
        if opener:
            opener.popups.one_appeared()
            opener.changed.notify()

    def _who_asked_for(self, tab: Tab) -> Tab | None:
        """A middle-clicked link has no opener."""
        asking = [other for other in self.all if other.popups.are_expected]
        busy = [other for other in asking if other in self._owners and self._owners[other].is_busy]
        return next((other for other in asking if other.popups.expects(tab.url)), busy[0] if busy else None)

    def _page_closed(self, page: Page) -> None:
        tab = self._tabs.pop(page)
        self._opened_by_us.discard(page)
        self._borrowed.discard(tab)
        if tab in self._unowned:
            self._unowned.remove(tab)
        if owner := self._owners.pop(tab, None):
            owner.tab_closed(tab)
        tab.closed()

    async def close(self) -> None:
        await self._tasks.close()
