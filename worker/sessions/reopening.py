"""Bringing a session's tabs back after a crash."""

import asyncio
from weakref import WeakKeyDictionary

from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ...shared.tasks import Tasks, first_of
from ...shared.wire import SavedTab, SeatState
from ..addresses import BLANK
from ..tabs.tab import Tab
from .contexts import Contexts
from .events import Events
from .saving import Saver
from .tabs import SessionTabs

LOAD_SECONDS = 15
SETTLE_SECONDS = 3
MOST_RELOADS = 2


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

    def forgive(self, tab: Tab) -> None:
        """It is going to another page."""
        self._reloads.pop(tab, None)

    async def recover(self) -> None:
        """This waits for the session's own call, so a page that is fatal to the browser cannot loop."""
        if not self.is_done:
            await self._reopen_all(self._saver.saved)
            self.is_done = True
        for tab in self._tabs.strip:
            if tab.fault:
                await self._replace(tab, tab.fault)

    async def _reopen_all(self, state: SeatState) -> None:
        strip = self._tabs.strip
        await self._tabs.close(list(strip))  # What an interrupted attempt left.
        for name in state.contexts:
            await self._contexts.named(name, self._tabs)
        await self._contexts.set_offline(state.offline)
        to_load: dict[Tab, SavedTab] = {}
        for index, saved in enumerate(state.tabs):
            if tab := await self._contexts.main.pages.take_back(saved.target_id, borrowed=saved.borrowed):
                await self._tabs.own(tab)
                await self._tabs.emulate(tab, saved.emulation)
            elif saved.has_opener or saved.borrowed:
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
        await asyncio.gather(*(self._load(tab, saved) for tab, saved in to_load.items()))

    async def _replace(self, old: Tab, fault: str) -> None:
        saved = self._saver.saved_tab(old)
        tab = await self._tabs.new_tab(saved.context)
        self._tabs.strip.replace(old, tab)
        self._tasks.spawn(self._tabs.give_up([old]), Error)
        self._reloads[tab] = self._reloads.get(old, 0) + 1
        name = self._tabs.strip.name_of(tab)
        if self._reloads[tab] > MOST_RELOADS:
            self._events.add("tab_left_blank", tab=name, fault=fault, url=old.url)
        else:
            self._events.add("tab_reloaded", tab=name, fault=fault)
            await self._load(tab, saved)

    async def _load(self, tab: Tab, saved: SavedTab) -> None:
        await self._tabs.emulate(tab, saved.emulation)
        if saved.posted:
            self._events.add("form_not_resent", tab=self._tabs.strip.name_of(tab))
        if saved.url == BLANK:
            return
        if "file:" in saved.url:
            await self._contexts.of(tab).guard_files()
        with ignoring("the call goes on with the page as far as it has come", TimeoutError, Error):
            async with asyncio.timeout(LOAD_SECONDS):
                await first_of(_show(tab, saved.url), tab.changed.until(lambda: tab.is_gone or tab.dialog))


async def _show(tab: Tab, url: str) -> None:
    """Until the page has drawn itself, since the call that waits expects it as it was."""
    await tab.send("Page.navigate", {"url": url})
    await tab.changed.until(lambda: not tab.navigating)
    await tab.frames.main.read(lambda reader: reader.settle(SETTLE_SECONDS))
