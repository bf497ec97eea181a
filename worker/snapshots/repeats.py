"""Leaving out the navigation, header, sidebars and footer that a page shares with earlier ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urljoin

from ...shared.replies.records import Note
from .lines import Line
from .outline import CONTROL, end_of, joined_row, note, row_around, shortened, size_of

LEAST_LINKS = 3
"""For lines to pass as navigation where no landmark says so."""
TEXT_PER_LINK = 40
LEAST_RUN_BYTES = 220
LEAST_BYTES = 300
"""Less than these is shorter than the notes that would stand for it."""
_LANDMARKS = {"navigation", "banner", "contentinfo", "complementary", "menubar"}
_ALWAYS_SHOWN = {
    "main", "alert", "alertdialog", "dialog", "status", "iframe", "textbox", "searchbox", "combobox", "spinbutton",
    "slider",
}  # fmt: skip


@dataclass(frozen=True)
class Visit:
    url: str
    lines: list[Line]


@dataclass
class Shortened:
    lines: list[Line] = field(default_factory=list[Line])
    origins: list[int] = field(default_factory=list[int])
    """For each of them, its index in the whole outline."""
    left_out: list[Line] = field(default_factory=list[Line])
    links: list[tuple[int, Line]] = field(default_factory=list[tuple[int, Line]])
    """Those that are left out, each after the key that it had on an earlier page."""


@dataclass(frozen=True)
class _Run:
    start: int
    end: int
    old_start: int
    in_landmark: bool


def _frame_lines(lines: Sequence[Line]) -> Iterator[tuple[int, bool]]:
    """The index of each line that may be part of a site's frame, and whether a landmark says that it is."""
    has_main = any(line.role == "main" for line in lines)
    content_end = landmark_end = skip_until = 0
    for index, line in enumerate(lines):
        if index < skip_until:
            continue
        if line.role in _ALWAYS_SHOWN:
            content_end = max(content_end, end_of(lines, index))
            skip_until = 0 if line.role == "main" else end_of(lines, index)
        elif index < landmark_end:
            yield index, True
        elif line.role in _LANDMARKS and (index >= content_end or line.role == "navigation"):
            landmark_end = end_of(lines, index)  # Its own line stays, to say what is left out.
        elif index >= content_end:
            is_data = line.role in ("table", "grid") and not has_main and _has_header(lines, index)
            if is_data:
                skip_until = end_of(lines, index)
            elif line.role == "link" or not (line.flags & CONTROL or "[level=1]" in line.states):
                yield index, False


def _has_header(lines: Sequence[Line], table: int) -> bool:
    return any(line.role == "columnheader" for line in lines[table : table + 10])


def _target(address: str, base: str) -> str:
    try:
        return address if address.startswith("#") else urljoin(base, address)
    except ValueError:
        return address


def _shapes(lines: Sequence[Line], url: str, indexes: Sequence[int], numbers: dict[object, int]) -> dict[int, int]:
    """A number for each line that has only such lines in it. Equal numbers stand for equal subtrees."""
    shapes: dict[int, int] = {}
    ends: dict[int, int] = {}
    for index in reversed(indexes):
        line = lines[index]
        children: list[int] = []
        end = index + 1
        while end in shapes and lines[end].depth > line.depth:
            children.append(shapes[end])
            end = ends[end]
        if end == len(lines) or lines[end].depth <= line.depth:
            text = _target(line.text, url) if line.role == "/url" else line.text
            shapes[index] = numbers.setdefault((line.role, line.name, line.states, text, *children), len(numbers))
            ends[index] = end
    return shapes


def _known_shapes(visit: Visit, was_shown: Callable[[Line], bool], numbers: dict[object, int]) -> dict[int, int]:
    known: list[int] = []
    is_known = False
    for index, _ in _frame_lines(visit.lines):
        line = visit.lines[index]
        is_known = was_shown(line) if line.takes_ref else is_known
        if is_known and not line.note:
            known.append(index)
    return _shapes(visit.lines, visit.url, known, numbers)


def _runs(
    new: Sequence[Line], frame: dict[int, bool], shapes: dict[int, int], old_shapes: dict[int, int]
) -> list[_Run]:
    """Lines of `new` that stood in the same order on an earlier page."""
    places: dict[int, list[int]] = {}
    for index in sorted(old_shapes, reverse=True):
        places.setdefault(old_shapes[index], []).append(index)
    runs: list[_Run] = []
    used: set[int] = set()
    until = 0
    for index in sorted(shapes):
        if index < until:
            continue
        end = end_of(new, index)
        last = runs[-1] if runs and runs[-1].end == index and runs[-1].in_landmark == frame[index] else None
        following = last.old_start + index - last.start if last else -1
        free = places.get(shapes[index], [])
        while free and free[-1] in used:
            free.pop()
        if last and following not in used and old_shapes.get(following) == shapes[index]:
            runs[-1] = replace(last, end=end)
        elif free and new[index].key > 0:
            following = free[-1]
            runs.append(_Run(index, end, following, frame[index]))
        else:
            continue
        used.update(range(following, following + end - index))
        until = end
    return runs


def _size(lines: Sequence[Line], run: _Run) -> int:
    return sum(size_of(line) for line in lines[run.start : run.end])


def _is_worth_it(lines: Sequence[Line], run: _Run, in_rows: set[int]) -> bool:
    inside = lines[run.start : run.end]
    if run.start in in_rows or _size(lines, run) < LEAST_RUN_BYTES or not _labels(inside):
        return False
    links = sum(line.role == "link" for line in inside)
    prose = sum(len(line.name + line.text) for line in inside if line.role not in ("link", "/url"))
    return run.in_landmark or (links >= LEAST_LINKS and prose <= links * TEXT_PER_LINK)


def _labels(lines: Sequence[Line]) -> list[str]:
    return [line.name or line.text for line in lines if line.key > 0 and (line.name or line.text)]


def _inside_rows(lines: Sequence[Line], runs: Sequence[_Run]) -> set[int]:
    """Those starts of runs that lie inside a row that is one line, whose cells have to keep their places."""
    starts: set[int] = set()
    for run in runs:
        row = row_around(lines, run.start)
        if row is not None and row != run.start and joined_row(lines, row):
            starts.add(run.start)
    return starts


def _stand_in(inside: Sequence[Line]) -> Line:
    labels = _labels(inside)
    return note(
        min(line.depth for line in inside), Note("repeated", first=shortened(labels[0]), last=shortened(labels[-1]))
    )


def _leads_to_a_page(lines: Sequence[Line], index: int) -> bool:
    """Any other control may act on the record that its page shows, which is now another."""
    address = lines[index + 1] if lines[index].role == "link" and index + 1 < len(lines) else None
    return address is not None and address.role == "/url" and (address.text[:1] != "#" or "/" in address.text)


def without_repeats(earlier: Sequence[Visit], page: Visit, was_shown: Callable[[Line], bool]) -> Shortened | None:
    """None if too little is repeated. Only what `was_shown` is left out. The latest of `earlier` comes first."""
    numbers: dict[object, int] = {}
    old: list[Line] = []
    old_shapes: dict[int, int] = {}
    for visit in earlier:
        old_shapes |= {len(old) + index: shape for index, shape in _known_shapes(visit, was_shown, numbers).items()}
        old += [*visit.lines, note(0, Note("rest"))]  # No run goes on from one page into the next.
    if not old_shapes:
        return None
    new = page.lines
    frame = dict(_frame_lines(new))
    runs = _runs(new, frame, _shapes(new, page.url, list(frame), numbers), old_shapes)
    in_rows = _inside_rows(new, runs)
    runs = [run for run in runs if _is_worth_it(new, run, in_rows)]
    if sum(_size(new, run) for run in runs) < LEAST_BYTES:
        return None
    result = Shortened()
    position = 0
    for run in runs:
        result.lines += [*new[position : run.start], _stand_in(new[run.start : run.end])]
        result.origins += range(position, run.start + 1)
        result.left_out += new[run.start : run.end]
        for index in range(run.start, run.end):
            if _leads_to_a_page(new, index):
                result.links.append((old[run.old_start + index - run.start].key, new[index]))
        position = run.end
    result.lines += new[position:]
    result.origins += range(position, len(new))
    return result
