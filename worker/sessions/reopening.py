"""Bringing a session's tabs back after a crash. `steps/restoring.py` then puts their drafts back."""

import asyncio
from weakref import WeakKeyDictionary

from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ...shared.replies.records import phrase
from ...shared.tasks import Tasks, first_of
from ...shared.wire import SavedTab, SeatState
from ..addresses import BLANK
from ..checkpoints.tabs import History, SavedTabState, Visit
from ..tabs.tab import Tab
from .contexts import TEMPORARY, Contexts
from .events import Events
from .rebuilding import Rebuild
from .saving import Saver
from .tabs import SessionTabs

LOAD_SECONDS = 15
SETTLE_SECONDS = 3
MOST_RELOADS = 2
_ANSWER_LOST = phrase(
    "the tab showed the answer to a form, which was not sent again, and of which no copy could be kept, so it shows "
    "the page before"
)


class Reopener:
    def __init__(self, tabs: SessionTabs, contexts: Contexts, events: Events, saver: Saver, tasks: Tasks) -> None:
        self._tabs = tabs
        self._contexts = contexts
        self._events = events
        self._saver = saver
        self._tasks = tasks
        self.is_done = False
        """Until then the saved state is the truth, and not the tabs that are open."""
        self._reloads: WeakKeyDictionary[Tab, int] = WeakKeyDictionary()
        self._loading: dict[Tab, asyncio.Task[None]] = {}

    def is_loading(self, tab: Tab) -> bool:
        """A page that is slow to come goes on loading after the call that began it."""
        return tab in self._loading

    def forgive(self, tab: Tab) -> None:
        """It is going to another page."""
        self._reloads.pop(tab, None)
        if loading := self._loading.pop(tab, None):
            loading.cancel()

    async def recover(self) -> None:
        """This waits for the session's own call, so a page that is fatal to the browser cannot loop."""
        await self._tabs.downloads.report_earlier()
        if not self.is_done:
            await self._reopen_all(self._saver.saved)
            self.is_done = True
        for tab in self._tabs.strip:
            if tab.fault:
                await self._reload(tab, tab.fault)

    async def go_beyond_history(self, old: Tab, distance: int) -> Tab:
        """To a page that is saved, but was too far away to be rebuilt. A new tab takes the old one's place."""
        tab, state = await self._replace(old)
        state.set_history(History(state.history.visits, state.history.current + distance))
        await self._load(tab, self._saver.saved_tab(old), state)
        return tab

    async def _reopen_all(self, state: SeatState) -> None:
        strip = self._tabs.strip
        await self._tabs.close(list(strip))  # What an interrupted attempt left.
        for name in state.contexts:
            if not name.startswith(TEMPORARY):
                await self._contexts.named(name, self._tabs)
        await self._contexts.set_offline(state.offline)
        to_load: dict[Tab, SavedTab] = {}
        for index, saved in enumerate(state.tabs):
            if tab := await self._contexts.main.pages.take_back(saved.target_id, borrowed=saved.borrowed):
                await self._tabs.own(tab)
                await self._tabs.emulate(tab, saved.emulation)
            elif saved.has_opener or saved.borrowed or saved.context.startswith(TEMPORARY):
                self._events.add("tab_lost" if saved.borrowed else "popup_lost", url=saved.shown_url)
                if index == state.current:
                    strip.lose_current()
                continue
            else:
                tab = await self._tabs.new_tab(saved.context)
                to_load[tab] = saved
            tab.renumber(saved.number)
            if index == state.current:
                strip.select(tab)
        states = {tab: _with_history(self._saver.states.of(saved.number), saved) for tab, saved in to_load.items()}
        await asyncio.gather(*(self._load(tab, saved, states[tab]) for tab, saved in to_load.items()))

    async def _replace(self, old: Tab) -> tuple[Tab, SavedTabState]:
        checkpoint = self._saver.checkpoint_of(old)
        checkpoint.note()
        tab = await self._tabs.new_tab(self._contexts.name_of(old))
        self._tabs.strip.replace(old, tab)
        self._tasks.spawn(self._tabs.give_up([old]), Error)
        return tab, checkpoint.state

    async def _reload(self, old: Tab, fault: str) -> None:
        saved = self._saver.saved_tab(old)
        tab, state = await self._replace(old)
        self._reloads[tab] = self._reloads.get(old, 0) + 1
        name = self._tabs.strip.name_of(tab)
        if self._reloads[tab] > MOST_RELOADS:
            self._events.add("tab_left_blank", tab=name, fault=fault, url=old.url)
        else:
            self._events.add("tab_reloaded", tab=name, fault=fault)
            await self._load(tab, saved, _with_history(state, saved))

    async def _load(self, tab: Tab, saved: SavedTab, state: SavedTabState) -> None:
        is_answer_lost = _step_back_to_restorable(state)
        checkpoint = self._saver.take_over(tab, state)
        context = self._contexts.of(tab)
        if is_answer_lost:
            checkpoint.add_losses([_ANSWER_LOST])
        if checkpoint.visit and not tab.is_saved:
            checkpoint.add_losses([phrase("what is entered into a browser that we did not start is not saved")])
        if checkpoint.visit and checkpoint.visit.is_posted:
            self._events.add("form_not_resent", tab=self._tabs.strip.name_of(tab))

        async def load() -> None:
            try:
                await self._tabs.emulate(tab, saved.emulation)
                await Rebuild(tab, checkpoint, context).run()
            finally:
                self._loading.pop(tab, None)

        loading = self._loading[tab] = tab.tasks.spawn(load(), Error)
        with ignoring("the call goes on with the page as far as it has come", TimeoutError, Error):
            async with asyncio.timeout(LOAD_SECONDS):
                await first_of(_show(tab, loading), tab.changed.until(lambda: tab.is_gone or tab.dialog))


def _with_history(state: SavedTabState, saved: SavedTab) -> SavedTabState:
    """Only an address is known of a tab in someone else's browser, or of one that an older release has saved."""
    if not state.history.visits and (saved.url != BLANK or saved.posted):
        visits = [Visit(1, saved.url), *([Visit(2, saved.url, is_posted=True)] if saved.posted else [])]
        state.set_history(History(visits, len(visits) - 1))
    return state


def _step_back_to_restorable(state: SavedTabState) -> bool:
    """Whether the current page was the answer to a form, with no copy."""
    history = state.history
    visits = history.visits[: history.current + 1]
    while visits and visits[-1].is_posted and not state.has_answer(visits[-1].key):
        visits.pop()
    if not history.visits or len(visits) > history.current:
        return False
    state.set_history(History(visits, max(0, len(visits) - 1)))
    return True


async def _show(tab: Tab, loading: asyncio.Task[None]) -> None:
    """Until the page has drawn itself, since the call that waits expects it as it was."""
    await asyncio.wait([loading])
    await tab.changed.until(lambda: not tab.navigating)
    await tab.frames.main.read(lambda reader: reader.settle(SETTLE_SECONDS))
