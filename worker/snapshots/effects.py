"""What a step has brought to a page or taken from it, in words that can be looked for on another day."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ...shared.traces import Effect, Shown
from ...shared.wildcards import ANY, LONGEST_WORDS, fits, plain, start_of, with_open_endings
from .lines import Line, Lines, common_ends
from .outline import CONTROL
from .showing import states_in
from .surroundings import DIALOG_ROLES, FIELD_ROLES, RECORD_ROLES, Surroundings, has_letters, words_of

MOST_OF_A_KIND = 6
MOST_LINES_WEIGHED = 300
MOST_LINES_JOINED = 5
MOST_SEARCHES = 20
_DIGITS = re.compile(r"\d+")
_STATES = ("checked", "pressed", "selected", "expanded", "collapsed", "sort")
_PASSING_ROLES = {"tooltip", "progressbar", "timer", "marquee", "img"}
_CHANGING_PARTS = {"row", "option", "treeitem", "code", *FIELD_ROLES}


def _pieces(lines: Iterable[Line]) -> Iterable[str]:
    for line in lines:
        if line.name:
            yield line.name
        if line.text and line.role not in FIELD_ROLES and not line.role.startswith("/"):
            yield line.text


def _outside(span: range, lines: Lines, words: set[str]) -> set[str]:
    """Those of the words that stand outside the span."""
    if len(words) > MOST_SEARCHES:
        return words.intersection(_pieces([*lines[: span.start], *lines[span.stop :]]))
    return {
        word for word in words if word in _pieces(lines[index] for index in lines.mentioning(word) if index not in span)
    }


def _kind_of(page: Surroundings, index: int) -> Shown | None:
    line = page.lines[index]
    around = [line, *(page.lines[each] for each in page.ancestors(index))]
    roles = {each.role for each in around}
    text = start_of(line.text if line.role in ("alert", "status") and line.text else words_of(line))
    if roles & _PASSING_ROLES or line.role == "iframe" or not has_letters(text):
        return None
    if line.role in DIALOG_ROLES:
        return Shown("dialog", text)
    if not line.flags & CONTROL and roles & {"alert", "status"}:
        return Shown("alert" if "alert" in roles else "status", text)
    if any(each.role in _CHANGING_PARTS for each in around[1:]) or line.role in _CHANGING_PARTS - FIELD_ROLES:
        return Shown("record", text)
    if roles & RECORD_ROLES and _has_twin_record(page, index):
        return Shown("record", text)
    if line.role == "heading":
        return Shown("heading", text)
    return Shown("control" if line.flags & CONTROL else "text", text)


def _has_twin_record(page: Surroundings, index: int) -> bool:
    """A list of one item is how many a site shows a message."""
    record = next(each for each in (index, *page.ancestors(index)) if page.lines[each].role in RECORD_ROLES)
    if not page.leads_its_siblings(record):
        return True
    line = page.lines[record]
    following = next((each for each in page.lines[record + 1 : record + 200] if each.depth <= line.depth), None)
    return bool(following and following.depth == line.depth and following.role == line.role)


def _invalid_fields(lines: Iterable[Line]) -> set[str]:
    return {line.name for line in lines if "[invalid" in line.states}


def effect_between(before: Sequence[Line], page: Surroundings) -> Effect:
    after = page.lines
    start, end = common_ends(before, after)
    old = before[start : len(before) - end]
    new = after[start : len(after) - end]
    if [line.content for line in old] == [line.content for line in new]:
        return Effect()
    old_words = set(_pieces(old))
    new_words = set(_pieces(new))
    elsewhere = _outside(range(start, len(after) - end), after, old_words ^ new_words)
    came = new_words - old_words - elsewhere
    fresh = [index for index, line in enumerate(new, start) if line.name in came or line.text in came]
    shown = _shown(page, fresh, old)
    went = old_words - new_words - elsewhere
    gone = [each for each in _pieces(old[:MOST_LINES_WEIGHED]) if each in went and has_letters(each)]
    has_complaint = any(each.kind == "alert" for each in shown) or bool(_invalid_fields(new) - _invalid_fields(old))
    return Effect(
        has_changed=True, shown=shown, gone=[*map(start_of, gone[:MOST_OF_A_KIND])], has_complaint=has_complaint
    )


def _shown(page: Surroundings, fresh: list[int], old: Sequence[Line]) -> list[Shown]:
    """A count or a clock that has only gone on brings no new words."""
    if not fresh:
        return []
    counted = {_DIGITS.sub("0", piece) for piece in _pieces(old[:MOST_LINES_WEIGHED])}
    urgent = [index for index in fresh[MOST_LINES_WEIGHED:] if page.lines[index].role in ("alert", "status", "dialog")]
    taken = Counter[str]()
    shown: list[Shown] = []
    for index in [*fresh[:MOST_LINES_WEIGHED], *urgent]:
        found = _kind_of(page, index)
        if found and taken[found.kind] < MOST_OF_A_KIND and _DIGITS.sub("0", found.text) not in counted:
            taken[found.kind] += 1
            shown.append(found)
    return shown


def state_of(line: Line) -> str:
    states = [state for state in states_in(line.states) if state.name in _STATES]
    words = [f"{state.name}={state.value}" if state.value else state.name for state in states]
    return " ".join(words) or "none"


def has_words(lines: Sequence[Line], pattern: str, *, exactly: bool = False) -> bool:
    """Whole lines must fit, or "Not saved" would pass for "Saved". Wrappers may have cut one line into several."""
    wanted = plain(pattern if exactly else with_open_endings(pattern))
    first = wanted.partition(ANY)[0]
    pieces = [plain(piece) for piece in _pieces(lines)]
    for index, piece in enumerate(pieces):
        if fits(wanted, piece):
            return True
        if first and not exactly and (first.startswith(piece) or piece.startswith(first)):
            joined = ("".join(pieces[index : index + count]) for count in range(2, MOST_LINES_JOINED + 1))
            if any(fits(wanted, each) for each in joined):
                return True
    return False


def namesakes(page: Surroundings, values: Sequence[str]) -> list[str]:
    """The page's fixed words that hold one of these values. What is in a table or among options is its data."""
    wanted = [value.casefold() for value in values if 0 < len(value) <= LONGEST_WORDS]
    found: list[str] = []
    for index in sorted({index for value in wanted for index in page.lines.mentioning(value)}):
        line = page.lines[index]
        if line.name and (line.flags & CONTROL or line.role == "heading") and line.role != "option":
            name = line.name.casefold()
            if any(value in name for value in wanted) and not _is_data(page, index):
                found.append(line.name)
                if len(found) == 4 * MOST_OF_A_KIND:
                    break
    return found


def _is_data(page: Surroundings, index: int) -> bool:
    roles = {page.lines[each].role for each in page.ancestors(index)}
    return bool(roles & {"row", "article", "listitem"}) and not roles & {"navigation", "banner", "contentinfo", "menu"}
