"""What a reply shows of the page: its changes, or the page without what the session has seen of its site."""

import msgspec

from ...shared.replies.records import Changes, Note, PageSnapshot, ShownLine
from ..addresses import BLANK, origin_of
from ..sessions.refs import Refs
from ..sessions.seen import Before
from ..snapshots import changes, outline
from ..snapshots.changes import Change
from ..snapshots.condensing import condensed
from ..snapshots.lines import Line
from ..snapshots.news import only_news
from ..snapshots.repeats import Shortened, Visit, without_repeats
from ..snapshots.showing import shown_line, shown_lines, with_joined_rows
from ..tabs.tab import Tab

NEW_PAGE_BYTES = 16_000
CHANGES_BYTES = 8_000
RELOAD_BYTES = 2_000
SHORT_PAGE_LINES = 20
"""Such a page is shown as a snapshot has it, since there is little to save."""


class PageView:
    def __init__(self, tab: Tab, before: Before, refs: Refs) -> None:
        self._url = tab.url
        self._lines = tab.view.lines
        self._before = before
        self._refs = refs
        self._spares_lines = before.is_uncovered
        self._shown: list[ShownLine] = []
        self._changes = self._compare()

    @property
    def is_unchanged(self) -> bool:
        return self._changes == []

    def _compare(self) -> list[Change] | None:
        before = self._before
        if before.lines is None or not before.is_same_document:
            return None
        found = [] if before.lines is self._lines else changes.compare(before.lines, self._lines)
        if before.covered_by:
            found.insert(0, Change(" ", outline.note(0, Note("covered", role=before.covered_by.role))))
        elif before.is_uncovered:
            found.insert(0, Change(" ", outline.note(0, Note("uncovered"))))
        return found

    def within(self, budget: int) -> PageSnapshot | Changes:
        found = self._changes
        room = min(budget, CHANGES_BYTES)
        if not found:
            return self._page(budget, self._shortened())
        size = changes.size(found)
        # When most of the page is new, the page itself reads better than its changes.
        if size >= room and 2 * len(found) >= min(len(outline.join_rows(self._lines[:20_000])), 4_000):
            return self._page(budget, self._shortened())
        # An app that changes its address may have drawn its navigation anew.
        shortened = self._shortened() if self._url != self._before.url else None
        if shortened and len(shortened.lines) < size and sum(map(outline.size_of, shortened.lines)) < size:
            return self._page(budget, shortened)
        fitting = changes.fit(found, room)
        self._shown = [shown_line(change.line, self._refs.issue, marker=change.marker) for change in fitting]
        return Changes(condensed(only_news(self._shown, fitting, self._before.lines or [])))

    def whole(self) -> list[ShownLine]:
        """What `within` has shown, with the lines that it has spared the agent."""
        if not self._spares_lines:
            return self._shown
        return shown_lines(outline.fit(outline.fold_options(self._lines), NEW_PAGE_BYTES), self._refs.issue)

    def _is_reloaded(self) -> bool:
        old = self._before.lines
        if self._changes or not old or len(old) != len(self._lines):
            return False
        return all(earlier.content == line.content for earlier, line in zip(old, self._lines, strict=True))

    def _shortened(self) -> Shortened | None:
        origin = origin_of(self._url)
        earlier = [_folded(visit) for visit in self._before.visits if origin_of(visit.url) == origin]
        if not earlier or self._is_reloaded():
            return None
        page = _folded(Visit(self._url, self._lines))
        return without_repeats(earlier, page, lambda line: bool(self._refs.of_key(line.key)))

    def _page(self, budget: int, shortened: Shortened | None) -> PageSnapshot:
        is_reloaded = self._is_reloaded()
        budget = min(budget, RELOAD_BYTES if is_reloaded else NEW_PAGE_BYTES)
        if shortened:
            lines = self._fit_shortened(shortened, budget)
        else:
            lines = outline.fit(outline.fold_options(self._lines), budget, cuts_tables_first=True)
        self._spares_lines |= any(line.note and line.note.kind == "lines" for line in lines)
        refs = self._refs
        self._shown = with_joined_rows(shown_lines(lines, refs.issue), self._lines, refs.issue, refs.shown_as)
        for line in shortened.left_out if shortened else ():
            if line.takes_ref:  # It counts as shown, and so is left out of the next page too.
                refs.issue(line)
        shown = condensed(self._shown) if len(self._shown) > SHORT_PAGE_LINES else self._shown
        return PageSnapshot(
            lines=shown, is_unchanged=is_reloaded, if_empty="blank" if self._url == BLANK else "nothing"
        )

    def _fit_shortened(self, shortened: Shortened, budget: int) -> list[Line]:
        self._spares_lines = True
        present = {line.key for line in self._lines}
        for old_key, link in shortened.links:
            if old_key not in present:
                self._refs.hand_over(old_key, link)
        last = outline.note(0, Note("repeats"))
        lines = outline.fit(shortened.lines, budget - outline.size_of(last), cuts_tables_first=True)
        return [*(_with_whole_offset(line, shortened.origins) for line in lines), last]


def _folded(visit: Visit) -> Visit:
    return Visit(visit.url, outline.fold_options(visit.lines))


def _with_whole_offset(line: Line, origins: list[int]) -> Line:
    """`browser_snapshot` counts the lines that are left out here."""
    if not (line.note and line.note.kind == "lines"):
        return line
    return outline.note(line.depth, msgspec.structs.replace(line.note, offset=origins[line.note.offset]))
