"""The lines to show for the matches of a search."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from .lines import Line
from .outline import RECORD, ancestors_of, end_of

SMALL_RECORD = 20
MOST_ANCESTORS = 6
NEIGHBOUR_LINES = 3
NEIGHBOUR_CHARACTERS = 200
AROUND_MATCH = 150
MOST_PASSAGES = 5
Locate = Callable[[str, int], tuple[int, int] | None]
"""The start and end of the first match in a text, from a position on."""


def _neighbours(lines: Sequence[Line], index: int) -> list[int]:
    """The siblings on either side, which hold a label's value or a value's label."""
    depth, end = lines[index].depth, end_of(lines, index)
    found: list[int] = []
    start = index - 1
    while start >= max(index - NEIGHBOUR_LINES, 0) and lines[start].depth > depth:
        start -= 1
    if start >= 0 and lines[start].depth == depth and lines[start].key > 0:
        found += range(start, index)
    while end < len(lines) and lines[end].depth == depth and len(found) < SMALL_RECORD:
        found += range(end, min(end_of(lines, end), end + NEIGHBOUR_LINES))
        if lines[end].role != "definition":  # A term may have several.
            break
        end = end_of(lines, end)
        if end < len(lines) and lines[end].role != "definition":
            break
    return found


def context_of(lines: Sequence[Line], index: int) -> list[int]:
    """A match with its nearest ancestors, and with the whole of its record if that is small, or else its neighbours."""
    parents = ancestors_of(lines, index)
    shown = [*parents[:MOST_ANCESTORS], *range(index, min(end_of(lines, index), index + 5))]
    record = next((each for each in parents if lines[each].flags & RECORD), None)
    if record is not None and (end := end_of(lines, record)) - record <= SMALL_RECORD:
        return [*shown, *range(record, end)]
    if lines[index].flags & RECORD:
        return shown
    # What is alone in its wrapper has the wrapper's neighbours.
    for each in [index, *parents[:2]]:
        if beside := _neighbours(lines, each):
            return [*shown, *beside]
    return shown


def passages(text: str, locate: Locate, longest: int) -> str:
    """A text that is too long to show is cut down to what lies around its matches."""
    if len(text) <= longest:
        return text
    pieces: list[str] = []
    position = 0
    while len(pieces) < MOST_PASSAGES and position < len(text) and (span := locate(text, position)):
        start = max(span[0] - AROUND_MATCH, position)
        end = min(span[1], span[0] + AROUND_MATCH) + AROUND_MATCH
        if pieces and sum(map(len, pieces)) + end - start + 30 > longest:
            break
        pieces.append(("…" if start > position else "") + text[start:end])
        position = end
    if not pieces:
        return text
    if position < len(text):
        pieces.append("… (it matches again)" if locate(text, position) else "…")
    return "".join(pieces)


def compacted(lines: Sequence[Line], indexes: Iterable[int]) -> list[Line]:
    """Each is indented only by those of its ancestors that are among them."""
    result: list[Line] = []
    ends: list[int] = []
    for index in sorted(indexes):
        while ends and ends[-1] <= index:
            ends.pop()
        result.append(msgspec.structs.replace(lines[index], depth=len(ends)))
        ends.append(end_of(lines, index))
    return result
