"""Which tab a call works on, and what the watch over it has to know."""

import contextlib
from collections.abc import Generator

from ...shared.errors import Code
from ...shared.kinds import Kind
from ...shared.tools import DEVTOOLS, Tool, devtools
from ..errors import StepError
from ..sessions.session import BrowsingSession
from ..tabs.tab import Tab


class Focus:
    def __init__(self, session: BrowsingSession, *, sees_unowned: bool) -> None:
        self._session = session
        self._tabs = session.tabs
        self._context = session.contexts.main
        self._sees_unowned = sees_unowned
        self._addressed: Tab | None = None
        """The tab that the call names, in place of the current one."""
        self.working_on: Tab | None = None
        self.dialog_answers: dict[str, str] = {}
        """By kind of dialog: "accept", "dismiss" or a prompt's text, to be given without asking the caller."""
        self.is_patient = False

    @property
    def current(self) -> Tab | None:
        return self._addressed or self._tabs.strip.current

    def reachable(self) -> list[Tab]:
        """The session's own tabs, then those that a person opened."""
        return [*self._tabs.strip, *(self._context.pages.unowned if self._sees_unowned else [])]

    def numbered(self, number: float) -> Tab:
        for tab in self.reachable():
            if tab.number == number:
                return tab
        raise StepError(Code.NOT_FOUND, "You have no page {number:g}. See list_pages.", number=number)

    async def address(self, tool: Tool) -> None:
        """chrome-devtools-mcp always has a page, and its tools may name the one that they are for."""
        self._addressed = None
        if not self._context.kind.has_full_access and tool.spec.needs_page and not tool.spec.starts_afresh:
            await self._take_shared_tab()
        elif self._context.kind is Kind.ATTACHED and (tool.spec.needs_page or isinstance(tool, devtools.ListPages)):
            await self._take_open_tab(replaces_page=tool.spec.starts_afresh)
        if tool.spec.group == DEVTOOLS and not self._tabs.strip:
            await self.tab_or_new(even_if_lost=True)
        if isinstance(tool, devtools.PageTool) and tool.pageId is not None:
            self._addressed = self.numbered(tool.pageId)
            await self._tabs.own(self._addressed)

    def fix_on(self, tab: Tab) -> None:
        self._addressed = tab
        self.work_on(tab)

    async def _take_shared_tab(self) -> None:
        """In a person's Chrome, the page that is meant is the one that they shared, not a new blank one."""
        strip = self._tabs.strip
        shared = self._context.pages.unowned
        if strip or (strip.current_was_lost and not shared):
            return
        if len(shared) != 1 or strip.current_was_lost:
            advice = "Pick one with {browser_tabs}." if shared else "Share one in the extension's popup."
            problem = "You have no tab, and {shared:#shared tab} can be claimed. "
            raise StepError(Code.TAB_GONE, problem + advice, shared=len(shared))
        await self._tabs.own(shared[0])
        strip.select(shared[0])

    async def _take_open_tab(self, *, replaces_page: bool) -> None:
        """A session alone in an attached browser starts on its first tab, but never navigates one of several."""
        strip = self._tabs.strip
        unowned = self._context.pages.unowned if self._sees_unowned else []
        is_alone = len(self._context.members) == 1
        if unowned and is_alone and not (strip or strip.current_was_lost or (replaces_page and unowned[1:])):
            first = unowned[0]
            await self._tabs.own(first)
            strip.select(first)

    def tab(self) -> Tab:
        if self.current:
            return self.work_on(self.current)
        if self._tabs.strip.current_was_lost:
            advice = "Pick another with {browser_tabs}, or open one with {browser_navigate}."
            raise StepError(Code.TAB_GONE, "Your current tab is gone, so nothing was done. " + advice)
        raise StepError(Code.TAB_GONE, "You have no open tab. Open a page with {browser_navigate}.")

    async def tab_or_new(self, *, even_if_lost: bool = False) -> Tab:
        if not self.current and (even_if_lost or not self._tabs.strip.current_was_lost):
            self._tabs.strip.select(await self._tabs.new_tab())
        return self.tab()

    def work_on(self, tab: Tab) -> Tab:
        if tab is not self.working_on:
            tab.view.conceal(self._session.concealed)
            self.working_on = tab
            self._tabs.changed.notify()
        return tab

    def let_go(self) -> None:
        """Before the call itself closes its tab, which is then no interruption."""
        self.working_on = None

    def start_over(self) -> None:
        self.let_go()
        self.dialog_answers = {}

    def answer_dialogs(self, answers: dict[str, str]) -> None:
        self.dialog_answers = answers

    @contextlib.contextmanager
    def patiently(self) -> Generator[None]:
        """For the caller's own code, which may rightly keep the page busy until the deadline."""
        self.is_patient = True
        try:
            yield
        finally:
            self.is_patient = False
