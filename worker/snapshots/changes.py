"""What differs between two outlines of one page, with enough context to place it."""

import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from ...shared.replies.records import Note
from .outline import RECORD, Line, ancestors_of, end_of, fold_options, note, short_label, shortened, size_of

SHOWN_ALIKE = 3
SHOWN_REMOVED = 8
_LANDMARKS = {"alert", "alertdialog", "dialog", "form", "iframe", "list", "listbox", "menu", "status", "table"}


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


def _common_ends(old: Sequence[Line], new: Sequence[Line]) -> tuple[int, int]:
    most = min(len(old), len(new))
    start = next((index for index in range(most) if old[index] is not new[index] and old[index] != new[index]), most)
    rest = range(1, most - start + 1)
    return start, next((n for n in rest if old[-n] is not new[-n] and old[-n] != new[-n]), most - start + 1) - 1


def _mark(old: Sequence[Line], new: Sequence[Line]) -> tuple[dict[int, str], dict[int, object], list[int]]:
    """Markers by index in `new`, what kind of change each is, and the indexes in `old` of what went."""
    start, end = _common_ends(old, new)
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
        if lines[parent].flags & RECORD or lines[parent].name or lines[parent].role in _LANDMARKS:
            return [parent]
    return []


def compare(old: Sequence[Line], new: Sequence[Line], most: int = 2_000) -> list[Change]:
    """Stops after about `most` lines, which no reply has room for."""
    markers, kinds, removed = _mark(old, new)
    changes: list[Change] = []
    seen: Counter[object] = Counter()
    open_lines: list[int] = []
    moved_until = 0

    def show(marker: str, index: int, line: Line) -> None:
        while open_lines and index >= open_lines[-1]:
            open_lines.pop()
        changes.append(Change(marker, msgspec.structs.replace(line, depth=len(open_lines))))
        open_lines.append(end_of(new, index))

    shown: set[int] = set()
    for index in sorted(markers):
        marker = markers[index]
        if index in kinds:
            seen[kinds[index]] += 1
        if seen[kinds.get(index)] > SHOWN_ALIKE or (marker == ">" and index < moved_until) or len(changes) > most:
            continue
        if index - 1 not in shown or new[index].depth < new[index - 1].depth:
            for parent in _context(new, index):
                if parent not in shown:
                    if shown and parent < max(shown):  # It lies around what has been shown, not in it.
                        open_lines.clear()
                    show(" ", parent, _summary(new, parent) if new[parent].flags & RECORD else new[parent])
                    shown.add(parent)
        show(marker, index, _summary(new, index) if marker == ">" else new[index])
        shown.add(index)
        moved_until = end_of(new, index) if marker == ">" else moved_until
    if alike := sum(number - SHOWN_ALIKE for number in seen.values() if number > SHOWN_ALIKE):
        changes.append(Change("~", note(0, Note("alike", alike))))
    return _fold(changes) + _removals(old, removed)


def _fold(changes: list[Change]) -> list[Change]:
    markers = {change.line.key: change.marker for change in changes}
    return [Change(markers.get(line.key, "+"), line) for line in fold_options([change.line for change in changes])]


def _removals(old: Sequence[Line], removed: Sequence[int]) -> list[Change]:
    roots: list[int] = []
    until = 0
    for index in removed:
        if index >= until:
            roots.append(index)
            until = end_of(old, index)
    # Key 0 takes no ref: what is gone cannot be acted on.
    lines = [msgspec.structs.replace(_summary(old, index), key=0, depth=0) for index in roots[:SHOWN_REMOVED]]
    if len(roots) > SHOWN_REMOVED:
        lines.append(note(0, Note("removed", len(roots) - SHOWN_REMOVED)))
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
