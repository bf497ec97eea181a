"""A page as a list of lines, and the ways to narrow it. Plain functions of plain data."""

import json
import re
from collections.abc import Iterable, Sequence

import msgspec

from ...shared.replies.records import LONGEST_NAME, LONGEST_TEXT, PLAIN_CELLS, WRAPPERS, Note
from ...shared.text import byte_size
from .lines import Line, Lines

CONTROL, RECORD = 1, 2
CHANGED = 1 << 16
"""Of a cell in a list of changes. The reader never sets it."""
LONGEST_LABEL = 80
SHORT_SCAN = 20
MOST_ROW_LINES = 400
MOST_CELL_LINES = 30
MOST_ROW_BYTES = 4_000
_CELL_ROLES = {*PLAIN_CELLS, "columnheader"}
_NEVER_IN_A_ROW = {"row", "table", "grid", "iframe", "embed", "dialog", "alertdialog", "main", "navigation", "menu"}
SHOWN_OPTIONS = 10
SHOWN_ROWS = 20
LEAST_LONG_TABLE = 50
_URGENT_ROLES = {"alert", "alertdialog", "dialog", "status"}
_MARKS = re.compile(r"~~|\+\+|[\^_]\(([^()]*)\)")
_NOTE_BYTES = 130
_CLIPPED_BYTES = len("… (1,000,000,000 more characters)") + 4
_CUT_BYTES = _NOTE_BYTES + 20
_REF_BYTES = len(" [ref=e1000000]")


def without_marks(text: str) -> str:
    """As the text would be typed: the reader writes `~~struck~~`, `++inserted++`, `^(raised)` and `_(lowered)`."""
    return _MARKS.sub(r"\1", text)


def note(depth: int, what: Note, key: int = 0) -> Line:
    return Line(key, depth, "", "", "", "", 0, what)


def _size_when_shown(text: str, longest: int) -> int:
    if not text:
        return 0
    return byte_size(json.dumps(text[:longest], ensure_ascii=False)) + (_CLIPPED_BYTES if len(text) > longest else 2)


def size_of(line: Line, longest: int = LONGEST_TEXT) -> int:
    """At least as many bytes as the line takes in a reply."""
    size = 2 * line.depth + len(f"- {line.role}:\n") + byte_size(line.states)
    if line.note:
        size += byte_size(line.note.first + line.note.last)
    if line.note or "[pixels]" in line.states or "[virtual]" in line.states:
        size += _NOTE_BYTES
    if line.takes_ref:
        size += _REF_BYTES
    for cell in line.cells:
        size += len(" | [changed]" if cell[0].flags & CHANGED else " | ")
        size += sum(_size_in_cell(each, longest) for each in cell)
    return size + _size_when_shown(line.name, LONGEST_NAME) + _size_when_shown(line.text, longest)


def _size_in_cell(line: Line, longest: int) -> int:
    bars = line.name.count("|") + line.text.count("|") + line.states.count("|")
    is_bare = not (line.name and line.text) if line.role in PLAIN_CELLS else not line.name and line.role in WRAPPERS
    if is_bare and not (line.states or line.flags & CONTROL):
        return bars + _size_when_shown(line.name, LONGEST_NAME) + _size_when_shown(line.text, longest)
    return bars + size_of(line, longest) - 2 * line.depth


def end_of(lines: Sequence[Line], index: int) -> int:
    """The index after the last descendant of a line."""
    depth, end = lines[index].depth, index + 1
    while end < len(lines) and lines[end].depth > depth:
        if end - index == SHORT_SCAN and isinstance(lines, Lines):
            return lines.end_of(index)
        end += 1
    return end


def ancestors_of(lines: Sequence[Line], index: int) -> list[int]:
    """Nearest first."""
    found: list[int] = []
    if isinstance(lines, Lines):
        while (index := lines.parent_of(index)) >= 0:
            found.append(index)
        return found
    depth = lines[index].depth
    while depth > 0 and index > 0:
        index -= 1
        if lines[index].depth < depth:
            found.append(index)
            depth = lines[index].depth
    return found


def label_of(lines: Sequence[Line], index: int) -> str:
    """The first words inside a line, by which a reader knows a row."""
    pieces = [line.name or line.text for line in lines[index : min(end_of(lines, index), index + 12)] if line.key > 0]
    return " | ".join(list(dict.fromkeys(filter(None, pieces)))[:2])


def shortened(text: str) -> str:
    """Cut between words where it can be, so that a secret is whole when it is masked, or not there."""
    if len(text) <= LONGEST_LABEL:
        return text
    return f"{text[:LONGEST_LABEL].rpartition(' ')[0] or text[:LONGEST_LABEL]}…"


def short_label(lines: Sequence[Line], index: int) -> str:
    return shortened(label_of(lines, index))


def at_depth(lines: Iterable[Line], shift: int) -> list[Line]:
    return [msgspec.structs.replace(line, depth=line.depth + shift) for line in lines]


def subtree(lines: Sequence[Line], index: int) -> list[Line]:
    return at_depth(lines[index : end_of(lines, index)], -lines[index].depth)


def only_interactive(lines: Sequence[Line]) -> list[Line]:
    """Controls and headings. A record that holds controls stays as one line, since it tells them apart."""
    kept: list[Line] = []
    parents: list[int] = []
    for index, line in enumerate(lines):
        while parents and parents[-1] >= line.depth:
            parents.pop()
        groups = line.flags & RECORD and any(each.flags & CONTROL for each in lines[index + 1 : end_of(lines, index)])
        if line.flags & CONTROL or line.role in ("heading", "iframe", *_URGENT_ROLES) or groups:
            text = line.text or (short_label(lines, index) if groups and not line.name else "")
            kept.append(msgspec.structs.replace(line, depth=len(parents), text=text))
            parents.append(line.depth)
    return kept


def fold_options(lines: Sequence[Line]) -> list[Line]:
    """Shortens long option lists to their start and what is selected. The root of a scoped snapshot stays whole."""
    folded: list[Line] = []
    position = 0
    for index in [index for index, line in enumerate(lines) if line.role == "combobox"]:
        options = lines[index + 1 : end_of(lines, index)]
        if index >= position and len(options) > SHOWN_OPTIONS + 2:
            selected = [n for n, each in enumerate(options) if "[selected]" in each.states]
            groups = [group for n in selected for group in ancestors_of(options, n)]
            kept = [options[n] for n in sorted({*range(SHOWN_OPTIONS), *selected, *groups})]
            folded_away = sum(each.role != "group" for each in options) - sum(each.role != "group" for each in kept)
            folded += [*lines[position : index + 1], *kept, note(lines[index].depth + 1, Note("options", folded_away))]
            position = index + 1 + len(options)
    return [*folded, *lines[position:]]


def row_around(lines: Sequence[Line], index: int) -> int | None:
    """The index of the nearest row that holds a line, or is that line."""
    depth = lines[index].depth + 1
    for each in range(index, max(index - MOST_ROW_LINES, -1), -1):
        if lines[each].depth < depth:
            if lines[each].role == "row":
                return each
            depth = lines[each].depth
            if not depth:
                break
    return None


def joined_row(lines: Sequence[Line], index: int) -> Line | None:
    """A table row with its cells in its own line. None for another line, and for a row that lays out a page."""
    row = lines[index]
    if row.role != "row" or row.text or "[box=" in row.states:
        return None
    end = end_of(lines, index)
    if end - index > MOST_ROW_LINES:
        return None
    inside = fold_options(lines[index + 1 : end])
    cells: list[tuple[Line, ...]] = []
    position = 0
    while position < len(inside):
        cell = tuple(inside[position : end_of(inside, position)])
        if cell[0].role == "generic" and any(line.role in _CELL_ROLES for line in cell):
            if cell[0].name or cell[0].states or cell[0].flags & CONTROL:
                return None
            position += 1  # A grid may wrap its pinned cells, and those that scroll.
            continue
        if len(cell) > MOST_CELL_LINES or any(line.role in _NEVER_IN_A_ROW for line in cell):
            return None
        cells.append(cell)
        position += len(cell)
    if not any(cell[0].role in _CELL_ROLES for cell in cells):
        return None
    joined = msgspec.structs.replace(row, cells=tuple(cells))
    return joined if size_of(joined) - 2 * row.depth <= MOST_ROW_BYTES else None


def join_rows(lines: Sequence[Line]) -> list[Line]:
    joined: list[Line] = []
    index = 0
    while index < len(lines):
        row = joined_row(lines, index)
        joined.append(row or lines[index])
        index = end_of(lines, index) if row else index + 1
    return joined


def _far_rows(lines: Sequence[Line]) -> set[int]:
    """The indexes in each long table, but for its first rows and its last. One with no header may lay out a page."""
    far: set[int] = set()
    index = 0
    while index < len(lines):
        starts: list[int] = []
        depth = lines[index].depth
        while index < len(lines) and lines[index].role == "row" and lines[index].depth == depth:
            starts.append(index)
            index = end_of(lines, index)
        if len(starts) >= LEAST_LONG_TABLE and any(
            line.role == "columnheader" for line in lines[starts[0] : starts[1]]
        ):
            far.update(range(starts[SHOWN_ROWS + 1], starts[-1]))
        index = starts[-1] + 1 if starts else index + 1
    return far


def fit(
    lines: Sequence[Line],
    budget: int,
    offset: int | None = None,
    longest: int = LONGEST_TEXT,
    *,
    cuts_tables_first: bool = False,
) -> list[Line]:
    """What fits in `budget` bytes, with a note for each cut.

    With an offset this is a plain page of lines. Without, alerts and dialogs come first, then the main content.
    A table row is taken whole, and counts as the one line that a reply makes of it.
    """
    chosen: set[int] = set()
    passed_over: set[int] = set()

    def take(indexes: Iterable[int], allowance: int) -> int:
        spent = 2 * _CUT_BYTES
        for index in indexes:
            if index not in chosen and index not in passed_over:
                row = joined_row(lines, index)
                if row and size_of(row, longest) > budget // 2:
                    row = None
                size = size_of(row or lines[index], longest)
                if spent + size > allowance and chosen:
                    break
                spent += size
                chosen.update(range(index, end_of(lines, index) if row else index + 1))
        return spent

    def with_ancestors(index: int) -> list[int]:
        return [*reversed(ancestors_of(lines, index)), *range(index, end_of(lines, index))]

    take(range(offset or 0, len(lines)), budget)
    if len(chosen) < len(lines) and offset is None:
        chosen.clear()
        landmarks = [index for index, line in enumerate(lines) if line.role in _URGENT_ROLES or line.role == "main"]
        left = budget
        for index in [index for index in landmarks if lines[index].role != "main"][-10:]:
            if left > budget // 2 and (lines[index].text or end_of(lines, index) > index + 1):
                left -= take(with_ancestors(index), budget // 4)
        if cuts_tables_first:
            passed_over.update(_far_rows(lines))
        for index in [index for index in landmarks if lines[index].role == "main"][:1]:
            left -= take(with_ancestors(index), left * 4 // 5)
        take(range(len(lines)), left)
    return _with_cut_notes(lines, chosen)


def _with_cut_notes(lines: Sequence[Line], chosen: set[int]) -> list[Line]:
    shown: list[Line] = []
    position = 0
    for index in [*sorted(chosen), len(lines)]:
        if index > position:
            shown.append(note(min(lines[position].depth, 6), Note("lines", index - position, position)))
        shown += lines[index : index + 1]
        position = index + 1
    return shown
