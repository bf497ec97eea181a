"""One call in progress: what its handler works with."""

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from playwright.async_api import Error

from ..shared.errors import Code, FleetError
from ..shared.settings import ClientSettings
from ..shared.text import clip, count, masked
from ..shared.tools import DEVTOOLS, Tool, devtools
from .browser import Browser
from .page.frames import Frame
from .page.records import Observation
from .reply import Reply
from .seat import Seat
from .tab import Tab

POPUP_SECONDS = 3.0
CODE_SECONDS = 3.0
CHOOSER_SECONDS = 2.0
WRAP_UP_SECONDS = 0.5
"""Settling ends this long before the deadline, to leave time for the reply."""
_API_NAME = re.compile(r"^\w+\.\w+: (Error: )?")


def plain_message(error: Error) -> str:
    """Playwright's message without its method name and call log."""
    return clip(_API_NAME.sub("", error.message.partition("\n")[0]).rstrip("."), 500)


@dataclass
class Step:
    browser: Browser
    seat: Seat
    settings: ClientSettings
    trusted: bool
    deadline: float
    reply_limit: int
    search_path: str
    secret_for: Callable[[str, str], Awaitable[str]]
    """An account's secret by its name, if it may be typed into that origin."""
    reply: Reply = field(default_factory=Reply)
    working_on: Tab | None = None
    addressed: Tab | None = None
    """The tab that the call names, in place of the current one."""
    dialog_answers: dict[str, str] = field(default_factory=dict[str, str])
    """By kind of dialog: "accept", "dismiss" or a prompt's text, to be given without asking the caller."""
    patient: bool = False
    """The handler runs the caller's own code, which may rightly keep the page busy until the deadline."""

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic() - WRAP_UP_SECONDS)

    @property
    def current(self) -> Tab | None:
        return self.addressed or self.seat.current

    def page_numbered(self, number: float) -> Tab:
        """One of the session's own tabs, or else one that a person opened."""
        for tab in self.reachable_tabs():
            if tab.number == number:
                return tab
        raise FleetError(Code.NOT_FOUND, f"You have no page {number:g}. See list_pages.")

    def reachable_tabs(self) -> list[Tab]:
        return [*self.seat.tabs, *(self.seat.context.unowned if self.trusted else [])]

    async def address(self, tool: Tool) -> None:
        """chrome-devtools-mcp always has a page, and its tools may name the one that they are for."""
        self.addressed = None
        if self.browser.spec.bridge_token and tool.spec.needs_page and not tool.spec.starts_afresh:
            await self._take_shared_tab()
        if tool.spec.group == DEVTOOLS and not self.seat.tabs:
            await self.tab_or_new(even_if_closed=True)
        if isinstance(tool, devtools.PageTool) and tool.pageId is not None:
            self.addressed = self.page_numbered(tool.pageId)
            await self.seat.claim(self.addressed)

    async def _take_shared_tab(self) -> None:
        """In a person's Chrome, the page that is meant is the one that they shared, not a new blank one."""
        seat = self.seat
        if seat.tabs or (seat.current_was_closed and not seat.context.unowned):
            return
        if len(seat.context.unowned) != 1 or seat.current_was_closed:
            advice = "Pick one with browser_tabs." if seat.context.unowned else "Share one in the extension's popup."
            raise FleetError(
                Code.TAB_GONE,
                f"You have no tab, and {count(len(seat.context.unowned), 'shared tab')} can be claimed. {advice}",
            )
        await seat.claim(tab := seat.context.unowned[0])
        seat.select(tab)

    def tab(self) -> Tab:
        if not (tab := self.current):
            if self.seat.current_was_closed:
                advice = "Pick another with browser_tabs, or open one with browser_navigate."
                raise FleetError(Code.TAB_GONE, f"Your current tab is gone, so nothing was done. {advice}")
            raise FleetError(Code.TAB_GONE, "You have no open tab. Open a page with browser_navigate.")
        return self.work_on(tab)

    def work_on(self, tab: Tab) -> Tab:
        if tab is not self.working_on:
            self.working_on = tab
            self.seat.changed.notify()
        return tab

    async def tab_or_new(self, *, even_if_closed: bool = False) -> Tab:
        if not self.current and (even_if_closed or not self.seat.current_was_closed):
            self.seat.select(await self.seat.new_tab())
        return self.tab()

    async def arm(self, tab: Tab, *, but: Frame | None = None, grace: int | None = None) -> None:
        """Marks the start of an action in each of the tab's frames."""
        tab.begin_action()
        await tab.view.arm(but=but, grace=grace)

    async def look(self, tab: Tab) -> list[Observation]:
        """Reads the page as it is now."""
        return await self._refresh(tab, None)

    async def settle(
        self,
        tab: Tab,
        *,
        acted_in: Frame | None = None,
        scrolled: bool = False,
        lazy: bool = False,
        seen: Sequence[Observation] = (),
    ) -> Sequence[Observation]:
        """Waits for what the action started, then reads the page and puts it in the reply.

        `seen` is a reading that came with the action itself.
        """
        limit = self.settings.timeout_settle / 1000
        end = time.monotonic() + limit
        code_end = time.monotonic() + CODE_SECONDS

        def left(until: float = float("inf")) -> float:
            return max(0.0, min(min(end, until) - time.monotonic(), self.seconds_left))

        for attempt in range(20):
            if tab.navigating:
                seen = ()
                await self._await_navigation(tab)
                end, code_end = time.monotonic() + limit, time.monotonic() + CODE_SECONDS
            if attempt or not seen:
                seen = await self._refresh(tab, left(), acted_in, scrolled, lazy)
            if any(each.download for each in seen):
                tab.downloads.asked_for()
            await tab.changed.until(lambda: tab.navigating or not tab.downloads.coming, left(tab.downloads.due))
            if tab.navigating:
                continue
            # A page that shows nothing yet is worth the whole limit.
            patience = left(code_end) if len(tab.view.lines) > 3 else left()
            if not (patience and (tab.loading or self._frames_coming(tab))):
                break
            await tab.changed.until(lambda: tab.navigating or not (tab.loading or self._frames_coming(tab)), patience)
        else:
            seen = await self._refresh(tab, 0)
        await tab.changed.until(lambda: not tab.expected_tabs, min(left(), POPUP_SECONDS))
        await tab.changed.until(lambda: not tab.downloads.running, left())
        if any(each.chooser for each in seen):
            await tab.changed.until(lambda: tab.chooser, min(left(), CHOOSER_SECONDS))
        self._report(tab, seen)
        return seen

    @staticmethod
    def _frames_coming(tab: Tab) -> bool:
        return float("inf") in tab.navigations.values()

    async def _await_navigation(self, tab: Tab) -> None:
        while tab.navigating:
            await tab.changed.until(lambda: not tab.navigating, 0.25)

    async def _refresh(
        self, tab: Tab, settle: float | None, acted_in: Frame | None = None, scrolled: bool = False, lazy: bool = False
    ) -> list[Observation]:
        attempts = 0
        while True:
            try:
                return await tab.view.refresh(settle, acted_in=acted_in, scrolled=scrolled, lazy=lazy)
            except Error:  # The document was replaced under us.
                attempts += 1
                if tab.is_gone or attempts > 20:
                    raise
                await self._await_navigation(tab)

    def refusal_of(self, tab: Tab) -> FleetError | None:
        """Why the gatekeeper kept the tab's page from loading, if it did."""
        keeper = self.browser.gatekeeper
        return keeper.failure(tab.url) if keeper and tab.page.url.startswith("chrome-error:") else None

    def _report(self, tab: Tab, seen: Sequence[Observation]) -> None:
        pending = list(dict.fromkeys(note for each in seen for note in each.pending))
        if tab.loading:
            pending.append(f"{count(len(tab.loading), 'script or style')} still loading")
        if tab.expected_tabs:
            pending.append("a new tab")
        if tab.downloads.running or tab.downloads.coming:
            pending.append("a download, which a later reply will report")
        self.reply.pending, self.reply.page = pending, tab
        if refusal := self.refusal_of(tab):
            self.reply.say(refusal.message)
        for each in seen:
            for message in each.invalid:
                self.reply.say(f"The browser's validation blocked the form. {message}")
            if each.copied is not None:
                self.seat.clipboard = each.copied

    async def give(self, result: str, filename: str | None) -> None:
        """Puts a result in the reply, or in the file that the caller named."""
        if filename:
            data = masked(result, self.seat.context.secrets).encode(errors="replace")
            self.reply.say(f"Saved to {await self.seat.files.save(filename, data)} ({len(data):,} bytes)")
        else:
            self.reply.result = result
