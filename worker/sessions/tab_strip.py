"""A session's tabs in their order, and which of them is the current one."""

from collections.abc import Iterator

from ...shared.replies.records import TabName
from ..tabs.tab import Tab


class TabStrip:
    def __init__(self) -> None:
        self._tabs: list[Tab] = []
        self.current: Tab | None = None
        self.current_was_lost = False
        """Then no other tab takes its place, since the agent would act in it unawares."""

    def __iter__(self) -> Iterator[Tab]:
        return iter(list(self._tabs))

    def __len__(self) -> int:
        return len(self._tabs)

    def __contains__(self, tab: object) -> bool:
        return tab in self._tabs

    def name_of(self, tab: Tab) -> TabName:
        """One that is not in the strip yet has the place that it will get."""
        return TabName(self._tabs.index(tab) if tab in self._tabs else len(self._tabs), tab.number)

    def add(self, tab: Tab) -> None:
        self._tabs.append(tab)

    def select(self, tab: Tab) -> None:
        self.current = tab
        self.current_was_lost = False

    def lose(self, tab: Tab) -> None:
        self._tabs.remove(tab)
        if tab is self.current:
            self.lose_current()

    def lose_current(self) -> None:
        self.current = None
        self.current_was_lost = True

    def remove(self, tabs: list[Tab]) -> None:
        """At the agent's wish, so a neighbour becomes the current one."""
        position = self._tabs.index(self.current) if self.current in self._tabs else 0
        self._tabs = [tab for tab in self._tabs if tab not in tabs]
        if self.current in tabs:
            self.current = self._tabs[min(position, len(self._tabs) - 1)] if self._tabs else None

    def start_over(self) -> None:
        self.current_was_lost = False

    def replace(self, old: Tab, new: Tab) -> None:
        """Either may have closed meanwhile, as all do when the browser dies."""
        if new not in self._tabs:
            return
        if old in self._tabs:
            self._tabs.remove(new)
            self._tabs[self._tabs.index(old)] = new
        new.renumber(old.number)
        if old is self.current:
            self.select(new)
