"""What differs between two outlines of one page, with enough context to place it."""

import bisect
import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec

from ...shared.replies.records import Note
from .lines import Line, common_ends, searchable
from .outline import (
    CHANGED,
    CONTROL,
    RECORD,
    ancestors_of,
    end_of,
    fold_options,
    joined_row,
    label_of,
    note,
    row_around,
    short_label,
    shortened,
    size_of,
)

MOST_CHANGES = 2_000
SHOWN_ALIKE = 3
SHOWN_REMOVED = 8
SHOWN_LEFT = 30
"""Items of a list that has lost many."""
MOST_ITEM_LINES = 12
"""Of an item that is left. A longer one is shown by its first words."""
_ITEMS = {"option", "treeitem", "row", "listitem", "article", "tab", "link"}
_LANDMARKS = {"alert", "alertdialog", "dialog", "grid", "iframe", "list", "listbox", "menu", "status", "table"}


@dataclass(frozen=True)
class Change:
    marker: str
    line: Line


def _out_of_order(positions: Sequence[int]) -> set[int]:
    """The fewest values to take out so that the rest ascend."""
    tails: list[int] = []
    before: dict[int, int | None] = {}
    for position in positions:
        slot = bisect.bisect_left(tails, position)
        before[position] = tails[slot - 1] if slot else None
        tails[slot : slot + 1] = [position]
    moved = set(positions)
    link = tails[-1] if tails else None
    while link is not None:
        moved.remove(link)
        link = before[link]
    return moved


def _mark(old: Sequence[Line], new: Sequence[Line]) -> tuple[dict[int, str], dict[int, object], list[int]]:
    """Markers by index in `new`, what kind of change each is, and the indexes in `old` of what went."""
    start, end = common_ends(old, new)
    was = {old[index].key: index for index in range(start, len(old) - end)}
    markers: dict[int, str] = {}
    kinds: dict[int, object] = {}
    kept: dict[int, int] = {}
    for index in range(start, len(new) - end):
        line = new[index]
        if (earlier := was.pop(line.key, None)) is None:
            markers[index] = "+"
            continue
        kept[earlier] = index
        if (before := old[earlier]) is not line and before.content != line.content:
            markers[index] = "~"
            renamed = (before.name, line.name) if before.name != line.name else ()
            kinds[index] = (line.role, renamed, before.states, line.states, before.text, line.text)
    if list(kept) != sorted(kept):
        for earlier in _out_of_order(list(kept)):
            markers.setdefault(kept[earlier], ">")
    # Text that is set anew is a new node, but to a reader the same line.
    for earlier in [index for index in was.values() if old[index].role == "text"]:
        index = kept.get(earlier - 1, start - 1 if earlier == start else -2) + 1
        if markers.get(index) == "+" and new[index].role == "text":
            del was[old[earlier].key]
            markers[index] = "~"
            if new[index].text == old[earlier].text:
                del markers[index]
    return markers, kinds, sorted(was.values())


def _summary(lines: Sequence[Line], index: int) -> Line:
    line = lines[index]
    return line if line.name or line.text else msgspec.structs.replace(line, text=short_label(lines, index))


def _context(lines: Sequence[Line], index: int) -> list[int]:
    """The nearest ancestor that says where a line is."""
    for parent in ancestors_of(lines, index):
        is_field_group = lines[parent].role == "generic" and lines[parent].flags & RECORD and lines[index].name
        if is_field_group and label_of(lines, parent).partition(" | ")[0] == lines[index].name:
            return []  # The line's own name says as much.
        if lines[parent].flags & RECORD or lines[parent].name or lines[parent].role in _LANDMARKS:
            return [parent]
    return []


class _Comparison:
    """Turns the marks on single lines into the lines to show."""

    def __init__(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        self._old = old
        self._new = searchable(new)
        self._markers, self._kinds, removed = _mark(old, new)
        self._removed = _roots(old, removed)
        self._moved = {index for index, marker in self._markers.items() if marker == ">"}
        self._rows: dict[int, Line] = {}
        self._summarized: set[int] = set()
        self._whole: set[int] = set()
        self._lists: list[tuple[int, int, Note]] = []
        """For each list that has lost many: the index that it ends before, that of its parent, and its note."""

    @functools.cached_property
    def _index_in_new(self) -> dict[int, int]:
        return self._new.indexes()

    def changes(self, most: int) -> list[Change]:
        self._pair_redrawn()
        self._pair_renamed()
        self._show_what_is_left()
        self._show_new_order()
        self._join_rows(most)
        return _fold(self._in_order(most)) + _removals(self._old, self._removed)

    def _pair_redrawn(self) -> None:
        """A single element that is drawn anew is one changed line: it has a new ref."""
        old, new = self._old, self._new
        if not 0 < len(self._removed) <= SHOWN_REMOVED:
            return
        leaves = [index for index in self._removed if end_of(old, index) == index + 1 and not old[index].flags & RECORD]
        for index in leaves:
            for added, marker in self._markers.items():
                is_twin = marker == "+" and new[added].content == old[index].content
                if is_twin and end_of(new, added) == added + 1 and _parent_key(new, added) == _parent_key(old, index):
                    self._markers[added] = "~"
                    self._removed.remove(index)
                    break

    def _pair_renamed(self) -> None:
        """So is a control that has another name, between the same lines. An item of a list would be another item."""
        old, new = self._old, self._new
        if len(self._removed) > SHOWN_REMOVED:
            return
        for index in list(self._removed):
            line = old[index]
            if not index or not line.flags & CONTROL or line.role in _ITEMS or end_of(old, index) > index + 1:
                continue
            added = self._index_in_new.get(old[index - 1].key, -2) + 1
            if self._markers.get(added) != "+" or (new[added].role, new[added].depth) != (line.role, line.depth):
                continue
            if [each.key for each in old[index + 1 : index + 2]] == [each.key for each in new[added + 1 : added + 2]]:
                self._markers[added] = "~"
                self._removed.remove(index)

    def _show_new_order(self) -> None:
        """That an item has moved says little without its neighbours: the one before it, or after a sort, all."""
        lists: dict[tuple[int, str], list[int]] = {}
        for index, parent in _parents(self._new, _roots(self._new, sorted(self._moved))).items():
            if self._new[index].flags & RECORD:
                lists.setdefault((-1 if parent is None else parent, self._new[index].role), []).append(index)
        for (parent, role), moved in lists.items():
            items = [index for index in _children(self._new, parent) if _is_item(self._new, index, role)]
            if len(moved) > 1:
                for index in items[:SHOWN_LEFT]:
                    self._show_unchanged(index)
            elif moved[0] in items:
                place = items.index(moved[0])
                for neighbour in items[place - 1 : place] if place else items[1:2]:
                    if neighbour not in self._markers:
                        self._markers[neighbour] = " "
                        self._summarized.add(neighbour)

    def _show_what_is_left(self) -> None:
        """Of a list that has lost many items, as by a filter."""
        groups: dict[tuple[int | None, str], list[int]] = {}
        for index, parent in _parents(self._old, self._removed if len(self._removed) > 1 else []).items():
            groups.setdefault((parent, self._old[index].role), []).append(index)
        explained: set[int] = set()
        for (old_parent, role), gone in groups.items():
            are_records = all(self._old[index].flags & RECORD for index in gone)
            if len(gone) < (2 if are_records else SHOWN_REMOVED + 1):
                continue
            parent = -1 if old_parent is None else self._index_in_new[self._old[old_parent].key]
            if parent >= 0 and row_around(self._new, parent) is not None:
                continue
            left = [index for index in _children(self._new, parent) if _is_item(self._new, index, role)]
            kept = [index for index in left if self._markers.get(index) != "+"]
            if (len(gone) <= SHOWN_REMOVED and 2 * len(gone) < len(kept)) or (len(gone) <= SHOWN_ALIKE and not kept):
                continue
            explained.update(gone)
            for index in kept[:SHOWN_LEFT]:
                self._show_unchanged(index)
            unshown = len(kept[SHOWN_LEFT:])
            what = Note("thinned_long" if unshown else "thinned" if left else "emptied", len(gone), unshown, role)
            self._lists.append((end_of(self._new, left[-1]) if left else parent + 1, parent, what))
        self._removed = [index for index in self._removed if index not in explained]

    def _show_unchanged(self, index: int) -> None:
        end = end_of(self._new, index)
        if end - index > MOST_ITEM_LINES and not joined_row(self._new, index):
            self._summarized.add(index)
            end = index + 1
        else:
            self._whole.add(index)
        for each in range(index, end):
            if self._markers.setdefault(each, " ") == ">" and each > index:
                self._markers[each] = " "
            self._kinds.pop(each, None)  # A list that is shown is not collapsed.

    def _join_rows(self, most: int) -> None:
        """A mark inside a table row becomes a mark on the row, and on the cell in its line."""
        if not self._new.has_role("row"):
            return
        shrunk: dict[int, set[int]] = {}  # By a row's index, the keys of its lines that have lost a child.
        lost_from: dict[int, int] = {}
        for index, parent in _parents(self._old, self._removed).items():
            if parent is not None and row_around(self._old, parent) is not None:
                key = self._old[parent].key
                if (row := row_around(self._new, self._index_in_new[key])) is not None:
                    shrunk.setdefault(row, set()).add(key)
                    lost_from[index] = row
        until = 0
        alike: Counter[object] = Counter()
        for index in sorted({*self._markers, *shrunk}):
            if index < until or (start := row_around(self._new, index)) is None:
                continue
            if len(self._rows) > most:
                break
            end = end_of(self._new, start)
            marked = self._marked_in(start, end)
            kind = None if start in shrunk else self._kind_of_row(start, marked)
            if alike[kind] < SHOWN_ALIKE:  # Any more are only counted.
                if not (row := joined_row(self._new, start)):
                    continue
                changed = shrunk.get(start, set()) | {self._new[each].key for each in marked}
                self._rows[start] = row if self._markers.get(start) == "+" else _flagged(row, changed)
            for each in range(start + 1, end):
                self._markers.pop(each, None)
            if self._markers.get(start) != "+" and (marked or start in shrunk):
                self._markers[start] = "~"
            self._kinds[start] = kind
            alike[kind] += kind is not None
            until = end
        self._removed = [index for index in self._removed if lost_from.get(index) not in self._rows]

    def _marked_in(self, start: int, end: int) -> list[int]:
        unchanged = " >" if start in self._moved else " "  # What is in a row moves with it.
        return [index for index in range(start + 1, end) if self._markers.get(index, " ") not in unchanged]

    def _kind_of_row(self, start: int, marked: Sequence[int]) -> object:
        """Equal for rows that have changed in the same way. None for one that is never collapsed."""
        own = self._markers.get(start)
        kinds = tuple(self._kinds.get(index) for index in ([start, *marked] if own else marked))
        return kinds if kinds and all(kinds) else None

    def _is_in_short(self, index: int) -> bool:
        marker = self._markers[index]
        return (marker == ">" and index not in self._whole) or (marker == " " and index in self._summarized)

    def _in_order(self, most: int) -> list[Change]:
        new = self._new
        changes: list[Change] = []
        seen: Counter[object] = Counter()
        open_lines: list[int] = []
        end_of_open: dict[int, int] = {}
        shown: set[int] = set()
        lists = sorted(self._lists, key=lambda each: (-each[0], each[1]))
        moved_until = 0

        def show(marker: str, index: int, *, in_short: bool) -> None:
            while open_lines and index >= end_of_open[open_lines[-1]]:
                open_lines.pop()
            line = _summary(new, index) if in_short else self._rows.get(index, new[index])
            changes.append(Change(marker, msgspec.structs.replace(line, depth=len(open_lines))))
            open_lines.append(index)
            end_of_open[index] = end_of(new, index)
            shown.add(index)

        def show_context(parent: int) -> None:
            if parent not in shown:
                if shown and parent < max(shown):  # It lies around what has been shown, not in it.
                    open_lines.clear()
                show(" ", parent, in_short=bool(new[parent].flags & RECORD))

        def end_lists(before: int) -> None:
            while lists and lists[-1][0] <= before:
                _, parent, what = lists.pop()
                if parent >= 0 and not any(parent < index < end_of(new, parent) for index in open_lines):
                    show_context(parent)
                depth = sum(index <= parent < end_of_open[index] for index in open_lines)
                changes.append(Change("x", note(depth, what)))

        last = -1
        for index in sorted(self._markers):
            end_lists(index)
            marker, kind = self._markers[index], self._kinds.get(index)
            if kind:
                seen[kind] += 1
            if seen[kind] > SHOWN_ALIKE or (marker == ">" and index < moved_until) or len(changes) > most:
                continue
            follows = last >= 0 and (end_of_open[last] if last in self._rows else last + 1) == index
            if not follows or new[index].depth < new[last].depth:
                for parent in _context(new, index):
                    show_context(parent)
            show(marker, index, in_short=self._is_in_short(index))
            last = index
            moved_until = end_of(new, index) if marker == ">" else moved_until
        end_lists(len(new))
        if alike := sum(number - SHOWN_ALIKE for number in seen.values() if number > SHOWN_ALIKE):
            changes.append(Change("~", note(0, Note("alike", alike))))
        return changes


def compare(old: Sequence[Line], new: Sequence[Line]) -> list[Change]:
    """Stops after about `MOST_CHANGES` lines, which no reply has room for."""
    return _Comparison(old, new).changes(MOST_CHANGES)


def _flagged(row: Line, changed: set[int]) -> Line:
    """With a flag on each cell that holds one of these keys."""
    cells = [
        (msgspec.structs.replace(cell[0], flags=cell[0].flags | CHANGED), *cell[1:])
        if any(line.key in changed for line in cell)
        else cell
        for cell in row.cells
    ]
    return msgspec.structs.replace(row, cells=tuple(cells))


def _roots(lines: Sequence[Line], indexes: Sequence[int]) -> list[int]:
    roots: list[int] = []
    until = 0
    for index in indexes:
        if index >= until:
            roots.append(index)
            until = end_of(lines, index)
    return roots


def _parents(lines: Sequence[Line], indexes: Sequence[int]) -> dict[int, int | None]:
    """Of lines that are given in order, in one pass."""
    parents: dict[int, int | None] = {}
    path = list(reversed(ancestors_of(lines, indexes[0]))) if indexes else []
    wanted = set(indexes)
    for index in range(indexes[0], indexes[-1] + 1) if indexes else ():
        while path and lines[path[-1]].depth >= lines[index].depth:
            path.pop()
        if index in wanted:
            parents[index] = path[-1] if path else None
        path.append(index)
    return parents


def _parent_key(lines: Sequence[Line], index: int) -> int | None:
    return next((lines[parent].key for parent in ancestors_of(lines, index)), None)


def _children(lines: Sequence[Line], parent: int) -> Iterator[int]:
    """With -1, the outermost lines."""
    index = parent + 1
    end = end_of(lines, parent) if parent >= 0 else len(lines)
    while index < end:
        yield index
        index = end_of(lines, index)


def _is_item(lines: Sequence[Line], index: int, role: str) -> bool:
    is_header = role == "row" and any(line.role == "columnheader" for line in lines[index : end_of(lines, index)])
    return lines[index].role == role and not is_header


def _fold(changes: list[Change]) -> list[Change]:
    markers = {id(change.line): change.marker for change in changes}
    folded = fold_options([change.line for change in changes])
    return [Change(markers.get(id(line), "+"), line) for line in folded]


def _removals(old: Sequence[Line], roots: Sequence[int]) -> list[Change]:
    # Key 0 takes no ref: what is gone cannot be acted on.
    named = roots if len(roots) <= SHOWN_REMOVED else roots[:SHOWN_ALIKE]
    lines = [msgspec.structs.replace(_summary(old, index), key=0, depth=0) for index in named]
    if len(roots) > len(named):
        lines.append(note(0, Note("removed", len(roots) - len(named))))
    return [Change("x", msgspec.structs.replace(line, text=shortened(line.text))) for line in lines]


def size(changes: Sequence[Change]) -> int:
    return sum(size_of(change.line) + 2 for change in changes)


def fit(changes: Sequence[Change], budget: int) -> list[Change]:
    """The first of them, and a note if that is not all."""
    cut = Change(" ", note(0, Note("changes")))
    budget -= size([cut])
    for index, change in enumerate(changes):
        budget -= size([change])
        if budget < 0 and index:
            return [*changes[:index], cut]
    return list(changes)
