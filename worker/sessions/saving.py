"""Telling the supervisor how to rebuild a session's tabs."""

from collections.abc import Callable

import msgspec

from ...shared.replies.masking import Masker
from ...shared.text import clip
from ...shared.wire import SavedTab, SeatState
from ..checkpoints.tabs import SavedTabState, SavedTabStates
from ..tabs.tab import Tab
from .contexts import Contexts
from .passwords import Confidences, Passwords
from .tab_checkpoint import TabCheckpoint
from .tabs import SessionTabs

LONGEST_SHOWN_URL = 500


class Saver:
    def __init__(
        self,
        tabs: SessionTabs,
        contexts: Contexts,
        passwords: Passwords,
        saved: SeatState,
        report: Callable[[SeatState], None],
        states: SavedTabStates,
    ) -> None:
        self._tabs = tabs
        self._contexts = contexts
        self._passwords = passwords
        self._report = report
        self.saved = saved
        self.states = states
        self.confidences = Confidences(passwords, lambda: contexts.main.account_secrets)
        self._checkpoints: dict[Tab, TabCheckpoint] = {}
        tabs.downloads.subscribe(self._save_downloads)

    def _save_downloads(self) -> None:
        """At once, also in the middle of a call."""
        self.saved = msgspec.structs.replace(self.saved, downloads=self._tabs.downloads.untold)
        self._report(self.saved)

    def checkpoint_of(self, tab: Tab) -> TabCheckpoint:
        return self._checkpoints.get(tab) or self.take_over(tab, SavedTabState({}))

    def take_over(self, tab: Tab, state: SavedTabState) -> TabCheckpoint:
        """The tab goes on from that state."""
        self._checkpoints[tab] = TabCheckpoint(tab, state, self.confidences)
        return self._checkpoints[tab]

    async def capture(self) -> None:
        for tab in self._tabs.strip:
            await self.checkpoint_of(tab).capture()

    def saved_tab(self, tab: Tab) -> SavedTab:
        """`shown_url` and `title` are for people, in `status` and the dashboard. Only `url` is opened again."""
        accounts = self._contexts.main.account_secrets
        mask = Masker(self._passwords.with_accounts(accounts))
        url = tab.requests.repeatable_url if tab.requests.was_posted else tab.url
        return SavedTab(
            url=self._passwords.address_to_save(url, accounts),
            shown_url=clip(mask.field(tab.url), LONGEST_SHOWN_URL),
            title=mask.field(tab.view.title),
            posted=tab.requests.was_posted,
            has_opener=tab.devtools.has_opener,
            number=tab.number,
            context=self._contexts.name_of(tab),
            emulation=tab.emulator.current,
            target_id=tab.devtools.target_id,
            borrowed=self._tabs.is_borrowed(tab),
        )

    def save(self) -> None:
        strip = self._tabs.strip
        self._checkpoints = {tab: self.checkpoint_of(tab) for tab in strip}
        for checkpoint in self._checkpoints.values():
            checkpoint.note()
        self.states.save({tab.number: checkpoint.state for tab, checkpoint in self._checkpoints.items()})
        state = SeatState(
            tabs=[self.saved_tab(tab) for tab in strip],
            current=strip.name_of(strip.current).index if strip.current else None,
            viewport=self._tabs.viewport,
            contexts=list(self._contexts.by_name)[1:],
            routes=list(self._tabs.routes.all),
            offline=self._contexts.is_offline,
            downloads=self._tabs.downloads.untold,
            clock=self._tabs.clock,
        )
        if state != self.saved:
            self.saved = state
            self._report(state)
