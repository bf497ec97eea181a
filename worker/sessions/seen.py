"""What a session was last shown of a tab, against which a reply tells what has changed."""

from dataclasses import dataclass, replace

from ...shared.settings import ConsoleLevel
from ..snapshots import covering
from ..snapshots.lines import Line
from ..snapshots.repeats import Visit
from ..tabs.logs import LEVELS, ConsoleEntry
from ..tabs.tab import Tab
from ..tabs.view import Document

MOST_LAYERS = 10
MOST_VISITS = 4
LONGEST_KEPT_VISIT = 3_000
"""In lines. A longer page is remembered only until the next."""


@dataclass(frozen=True)
class _Layer:
    """An outline as it was before an overlay put it out of reach."""

    lines: list[Line]
    hidden: set[int]
    overlay: int


@dataclass(frozen=True)
class Before:
    """What the page as it is now is to be compared with."""

    lines: list[Line] | None
    url: str = ""
    visits: tuple[Visit, ...] = ()
    """The pages that this tab has shown, the latest first."""
    is_same_document: bool = False
    covered_by: Line | None = None
    """An overlay that has just put the page out of reach. `lines` is then without what it hides."""
    is_uncovered: bool = False


class Seen:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self.lines: list[Line] | None = None
        self._document: Document | None = None
        self._url = ""
        self._visits: tuple[Visit, ...] = ()
        self._layers: list[_Layer] = []
        self._address = ("", "")
        self._next_console_entry = 1

    @property
    def is_same_document(self) -> bool:
        return self.lines is not None and self._document is self._tab.view.main

    def note_page(self) -> Before:
        before = self._follow(self._tab.view.lines)
        visits = self._visits
        if before.lines:
            visits = (Visit(self._url, before.lines), *visits)
        if not before.is_same_document or self._url != self._tab.url:
            self._visits = tuple(each for each in visits if len(each.lines) <= LONGEST_KEPT_VISIT)[: MOST_VISITS - 1]
        before = replace(before, visits=visits)
        self.lines = self._tab.view.lines
        self._document = self._tab.view.main
        self._url = self._tab.url
        return before

    def _follow(self, new: list[Line]) -> Before:
        old = self.lines
        if old is None or not self.is_same_document:
            old = self._layers[0].lines if self._layers and old is not None else old
            self._layers = []
            return Before(old, self._url)
        if old is new:
            return Before(old, self._url, is_same_document=True)
        present = {line.key for line in new} if self._layers else set[int]()
        is_uncovered = False
        while self._layers and self._is_uncovered(old, new, present):
            layer = self._layers.pop()
            old = covering.put_back(layer.lines, old)
            is_uncovered |= not layer.hidden.isdisjoint(present)
        overlay = covering.overlay_over(old, new, may_be_late=not self._layers)
        if not overlay:
            return Before(old, self._url, is_same_document=True, is_uncovered=is_uncovered)
        in_reach = covering.still_in_reach(old, new)
        self._layers.append(_Layer(old, {line.key for line in old} - {line.key for line in in_reach}, overlay.key))
        return Before(in_reach, self._url, is_same_document=True, covered_by=overlay)

    def _is_uncovered(self, old: list[Line], new: list[Line], present: set[int]) -> bool:
        if any(2 * len(layer.hidden & present) > len(layer.hidden) for layer in self._layers):
            return True
        if self._layers[-1].overlay in present:
            return False
        # The overlay is gone, unless another has put it out of reach in turn.
        return len(self._layers) >= MOST_LAYERS or not covering.overlay_over(old, new, may_be_late=False)

    def forget_page(self) -> None:
        self._visits = ()
        self.lines = None

    def note_address(self) -> bool:
        """Whether it is news."""
        address = (self._tab.url, self._tab.view.title)
        is_news = address != self._address or self._document is not self._tab.view.main
        self._address = address
        return is_news

    def take_console_messages(self, level: ConsoleLevel) -> list[ConsoleEntry]:
        console = self._tab.console
        entries = console.since(max(self._next_console_entry, console.page_start))
        self._next_console_entry = console.next_number
        levels = LEVELS[: LEVELS.index(level) + 1]
        return [entry for entry in entries if entry.level in levels and "favicon.ico" not in entry.location]
