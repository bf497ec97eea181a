"""What stands around a line of an outline: its record, column, heading, frame and neighbours."""

import bisect
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import urlsplit

from .lines import Line, searchable
from .outline import CONTROL, RECORD, end_of
from .showing import states_in

FIELD_ROLES = {"textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider"}
"""Their text is their value."""
TOGGLE_ROLES = {"checkbox", "radio", "switch"}
CELL_ROLES = {"cell", "gridcell", "rowheader", "columnheader"}
DIALOG_ROLES = {"dialog", "alertdialog"}
RECORD_ROLES = {"row", "listitem", "option", "treeitem", "article"}
TABLE_ROLES = {"table", "grid", "treegrid"}
_NO_LABELS = {"button", "menuitem", "img", *FIELD_ROLES, *TOGGLE_ROLES}
"""What a record offers, or has been given, does not say which record it is."""
_NO_NEIGHBOURS = {*_NO_LABELS, "status", "alert", "log", "timer", "tooltip"}
MOST_RECORD_LINES = 200
MOST_NEIGHBOURS = 30


def has_letters(text: str) -> bool:
    return any(character.isalpha() for character in text)


def words_of(line: Line) -> str:
    """What it says, as opposed to what it holds."""
    if line.note or line.role.startswith("/"):
        return ""
    return line.name or ("" if line.role in FIELD_ROLES else line.text)


def any_hint_of(line: Line) -> str:
    states = states_in(line.states) if "hint" in line.states else ()
    return next((state.value for state in states if state.name == "hint"), "")


class Surroundings:
    """Lines are known by their index."""

    def __init__(self, lines: Sequence[Line], frame_urls: Mapping[int, str]) -> None:
        """`frame_urls` is by the key of each line that holds a frame."""
        self.lines = searchable(lines)
        self._frame_urls = frame_urls
        self._parents: dict[int, int] = {}
        self._labels: dict[int, list[int]] = {}
        self._headers: dict[int, list[str]] = {}

    def _parent(self, index: int) -> int:
        """-1 at the top. Few lines are asked about, so none is worked out beforehand."""
        if index not in self._parents:
            self._parents[index] = self.lines.parent_of(index)
        return self._parents[index]

    def ancestors(self, index: int) -> Iterator[int]:
        """Nearest first."""
        while (index := self._parent(index)) >= 0:
            yield index

    def _nearest(self, index: int, roles: set[str]) -> int | None:
        return next((each for each in (index, *self.ancestors(index)) if self.lines[each].role in roles), None)

    def frames(self, index: int) -> list[tuple[str, str]]:
        """The name and address of each, from the outside in."""
        holders = [self.lines[each] for each in self.ancestors(index)] if self._frame_urls else []
        return [(line.name, self._frame_urls[line.key]) for line in reversed(holders) if line.key in self._frame_urls]

    def frame_names(self, index: int) -> list[str]:
        """Those that the innermost frame goes by, the best first."""
        for name, url in self.frames(index)[-1:]:
            return [each for each in (name, urlsplit(url).path, url) if each]
        return []

    def records(self, index: int) -> list[int]:
        """Those with a label that hold the line or are it, nearest first."""
        around = (index, *self.ancestors(index))
        if any(self.lines[each].role == "columnheader" for each in around):
            return []
        return [each for each in around if self._is_record(each) and self.labels(each)]

    def _is_record(self, index: int) -> bool:
        line = self.lines[index]
        return bool(line.flags & RECORD) and line.role not in CELL_ROLES

    def labels(self, record: int) -> list[int]:
        """The lines whose words may tell it from other records, the likeliest first."""
        if record not in self._labels:
            found = list(self._own_words(record))
            worded = [each for each in found if has_letters(words_of(self.lines[each]))]
            titles = [each for each in worded if self.lines[each].role in ("rowheader", "heading")]
            self._labels[record] = list(dict.fromkeys([*titles[:1], *worded[:1], *found]))
        return self._labels[record]

    def _own_words(self, record: int) -> Iterator[int]:
        """Not those of a record of its own kind within it, such as the reply to a comment."""
        lines = self.lines
        role = lines[record].role
        index = record
        while index < min(len(lines), record + MOST_RECORD_LINES):
            line = lines[index]
            if index > record and line.depth <= lines[record].depth:
                return
            if line.role in _NO_LABELS or (index > record and line.role == role and role in RECORD_ROLES):
                index = end_of(lines, index)
                continue
            if any(map(str.isalnum, words_of(line))):
                yield index
            index += 1

    def _cells(self, row: int) -> list[int]:
        inside = range(row + 1, end_of(self.lines, row))
        return [each for each in inside if self.lines[each].role in CELL_ROLES and self._nearest(each, {"row"}) == row]

    def headers(self, index: int) -> list[str]:
        """Of the table that holds the line."""
        table = self._nearest(index, TABLE_ROLES)
        if table is None:
            return []
        if table not in self._headers:
            start = range(table, min(table + MOST_RECORD_LINES, len(self.lines)))
            first = next((each for each in start if self.lines[each].role == "columnheader"), None)
            row = None if first is None or self._nearest(first, TABLE_ROLES) != table else self._nearest(first, {"row"})
            self._headers[table] = [] if row is None else [self._header(cell) for cell in self._cells(row)]
        return self._headers[table]

    def _header(self, cell: int) -> str:
        """Without the arrow or number that shows how the table is sorted."""
        words = self.first_words(cell).split()
        return " ".join(word for word in words if has_letters(word))

    def column(self, index: int) -> str:
        cell = self._nearest(index, CELL_ROLES)
        row = None if cell is None else self._nearest(cell, {"row"})
        if cell is None or row is None:
            return ""
        cells = self._cells(row)
        headers = self.headers(row)
        return headers[cells.index(cell)] if len(cells) == len(headers) and cell in cells else ""

    def first_words(self, index: int) -> str:
        line = self.lines[index]
        if words_of(line) or line.role in FIELD_ROLES:
            return words_of(line)
        if labels := self.labels(index):
            return words_of(self.lines[labels[0]])
        return ""

    def heading(self, index: int) -> str:
        """The last one before the line."""
        count = bisect.bisect_left(self._headings, index)
        return words_of(self.lines[self._headings[count - 1]]) if count else ""

    @functools.cached_property
    def _headings(self) -> list[int]:
        return self.lines.with_roles(["heading"])

    def words_before(self, index: int) -> str:
        return self._nearest_text(index, range(index - 1, -1, -1))

    def words_after(self, index: int) -> str:
        return self._nearest_text(index, range(end_of(self.lines, index), len(self.lines)))

    def _nearest_text(self, start: int, indexes: range) -> str:
        """Other controls, and their options, may stand between a label and its field."""
        takes_links = self.lines[start].role not in FIELD_ROLES
        for index in itertools.islice(filter(self._is_no_option, indexes), MOST_NEIGHBOURS):
            line = self.lines[index]
            is_text = (takes_links and line.role in ("link", "generic")) or not line.flags & CONTROL
            if is_text and has_letters(words_of(line)) and self._nearest(index, _NO_NEIGHBOURS) is None:
                return words_of(line)
        return ""

    def _is_no_option(self, index: int) -> bool:
        return self.lines[index].role != "option"

    def siblings(self, index: int, most: int) -> list[int]:
        """The first of them, itself included."""
        lines = self.lines
        found: list[int] = []
        sibling = self._parent(index) + 1
        while sibling < len(lines) and lines[sibling].depth == lines[index].depth and len(found) < most:
            found.append(sibling)
            sibling = end_of(lines, sibling)
        return found

    def leads_its_siblings(self, index: int) -> bool:
        return self._parent(index) == index - 1
