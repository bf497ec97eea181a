"""From lines of an outline to the records that a reply shows."""

import functools
import json
import re
from collections.abc import Callable, Iterable

from ...shared.replies.layout import SPARE_CHARACTERS
from ...shared.replies.records import LONGEST_TEXT, Element, LineState, ShownLine
from .outline import Line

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


def as_element(line: Line, ref: str = "", record: str = "") -> Element:
    return Element(role=line.role, name=line.name, hint=hint_of(line), ref=ref, record=record)


def shown_line(line: Line, ref_for: RefFor, longest: int = LONGEST_TEXT, marker: str = "") -> ShownLine:
    text = line.text[: longest + SPARE_CHARACTERS]
    ref = ref_for(line) if line.takes_ref else ""
    beyond = len(line.text) - len(text)
    return ShownLine(line.depth, line.role, line.name, states_in(line.states), text, beyond, ref, marker, line.note)


def shown_lines(lines: Iterable[Line], ref_for: RefFor, longest: int = LONGEST_TEXT) -> list[ShownLine]:
    return [shown_line(line, ref_for, longest) for line in lines]
