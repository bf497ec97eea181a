"""From lines of an outline to the records that a reply shows."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Sequence

import msgspec

from ...shared.replies.layout import SPARE_CHARACTERS
from ...shared.replies.records import LONGEST_TEXT, Element, LineState, ShownLine
from .condensing import with_properties_as_states
from .lines import Line
from .outline import CHANGED, CONTROL, end_of, fold_options, joined_row

RefFor = Callable[[Line], str]
_STATE = re.compile(r' \[(\w+)(?:=(?:("(?:[^"\\]|\\.)*")|([^\]]*)))?\]')


@functools.lru_cache(maxsize=1_000)
def states_in(written: str) -> list[LineState]:
    """The reader sends a line's states as one string, since it compares thousands of lines in each reading."""
    return [
        LineState(name, json.loads(text), is_text=True) if text else LineState(name, word)
        for name, text, word in _STATE.findall(written)
    ]


def hint_of(line: Line) -> str:
    """The words that tell what a control with no name is for, if there are any."""
    states = states_in(line.states) if "hint" in line.states else ()
    return next((state.value for state in states if state.name == "hint" and state.is_text), "")


def as_element(line: Line, ref: str = "") -> Element:
    return Element(role=line.role, name=line.name, hint=hint_of(line), ref=ref)


def shown_line(line: Line, ref_for: RefFor, longest: int = LONGEST_TEXT, marker: str = "") -> ShownLine:
    text = line.text[: longest + SPARE_CHARACTERS]
    ref = ref_for(line) if line.takes_ref else ""
    beyond = len(line.text) - len(text)
    cells = [
        with_properties_as_states([shown_line(each, ref_for, longest, _marker_of(cell)) for each in cell])
        for cell in line.cells
    ]
    states = states_in(line.states)
    is_control = bool(line.flags & CONTROL)
    return ShownLine(line.depth, line.role, line.name, states, text, beyond, ref, marker, line.note, is_control, cells)


def _marker_of(cell: Sequence[Line]) -> str:
    return "~" if cell[0].flags & CHANGED else ""


def shown_lines(lines: Iterable[Line], ref_for: RefFor, longest: int = LONGEST_TEXT) -> list[ShownLine]:
    return [shown_line(line, ref_for, longest) for line in lines]


def with_joined_rows(
    shown: list[ShownLine],
    page: Sequence[Line],
    ref_for: RefFor,
    line_of: Callable[[str], Line | None],
    longest: int = LONGEST_TEXT,
    *,
    completes: bool = False,
) -> list[ShownLine]:
    """Makes one line of each table row in a selection from `page`.

    A cell is known by its place, so a row of which only a part was selected stays as it is, unless `completes`.
    """
    if not any(line.role == "row" for line in shown):
        return shown
    rows = {line.key: index for index, line in enumerate(page) if line.role == "row"}
    result: list[ShownLine] = []
    position = 0
    while position < len(shown):
        line = shown[position]
        position += 1
        result.append(line)
        source = line_of(line.ref) if line.role == "row" and not (line.text or line.cells) else None
        index = rows.get(source.key) if source else None
        if index is None or line.states != states_in(page[index].states) or not (row := joined_row(page, index)):
            continue
        end = position
        while end < len(shown) and shown[end].depth > line.depth:
            end += 1
        whole = fold_options(page[index + 1 : end_of(page, index)])
        if completes or (len(whole) == end - position and all(map(_says_the_same, shown[position:end], whole))):
            result[-1] = shown_line(msgspec.structs.replace(row, depth=line.depth), ref_for, longest, line.marker)
            position = end
    return result


def _says_the_same(shown: ShownLine, line: Line) -> bool:
    is_same_text = line.text.startswith(shown.text) and len(line.text) == len(shown.text) + shown.beyond
    return is_same_text and (shown.role, shown.name, shown.states) == (line.role, line.name, states_in(line.states))
