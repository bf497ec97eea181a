"""From a line of an outline to the words that point it out, and back."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from msgspec.structs import replace

from ...shared.traces import Aim, FlowTarget
from ...shared.wildcards import fits, matches, plain, start_of
from .outline import CONTROL, end_of
from .surroundings import (
    CELL_ROLES,
    DIALOG_ROLES,
    FIELD_ROLES,
    RECORD_ROLES,
    TABLE_ROLES,
    TOGGLE_ROLES,
    Surroundings,
    any_hint_of,
    words_of,
)

MOST_LABELS = 8
_FILE_OR_ADDRESS = re.compile(r"[^\W\d][.@/][^\W\d]")
_MERE_BOXES = {"generic", "paragraph", "text"}
"""Which of these holds some words depends on the wrappers."""
_COLLECTIONS = {"table", "grid", "treegrid", "list", "tree", "code", "main", "region", "form", "group", "tabpanel"}
"""Their first words are data, and do not name them."""
_NAMED_BY_CONTENT = {"heading", *CELL_ROLES}
_LANDMARKS = {"main", "navigation", "banner", "contentinfo", "complementary", "search", "menu", "toolbar", "tablist"}


def matching(page: Surroundings, target: FlowTarget, among: list[int] | None = None) -> list[int]:
    """The lines that fit, whatever `nth` says."""
    candidates = _alike(page, target) if among is None else among
    if target.record and len(candidates) > MOST_LABELS:
        candidates = _near_label(page, target.record_labels[0][1], candidates)
    return [index for index in candidates if _stands_right(page, target, index)]


def _near_label(page: Surroundings, label: str, candidates: list[int]) -> list[int]:
    """This spares reading each row of a long table."""
    near: set[int] = set()
    for index in _with_words(page, label):
        records = page.records(index)
        start, end = (records[-1], end_of(page.lines, records[-1])) if records else (index, index + MOST_LABELS + 1)
        near.update(candidates[bisect_left(candidates, start) : bisect_left(candidates, end)])
    return sorted(near)


def _with_words(page: Surroundings, text: str) -> list[int]:
    lines = page.lines
    return [
        index
        for index in lines.mentioning(text)
        if words_of(lines[index]) and matches(text, lines[index].name or lines[index].text)
    ]


def _alike(page: Surroundings, target: FlowTarget) -> list[int]:
    """By what they are themselves."""
    lines = page.lines
    if target.role:
        candidates = lines.mentioning(target.name) if target.name else lines.with_roles([target.role])
        found = [index for index in candidates if lines[index].role == target.role and lines[index].takes_ref]
    else:
        found = _with_words(page, target.name or target.text)
    if target.name:
        wanted = plain(target.name)
        names = {name for name in {lines[index].name for index in found} if name and fits(wanted, plain(name))}
        found = [index for index in found if lines[index].name in names]
    elif target.role in FIELD_ROLES | TOGGLE_ROLES | {"button", "link"} and not target.column:
        found = [index for index in found if not lines[index].name]
    if target.text and target.role:
        found = [index for index in found if matches(target.text, page.first_words(index))]
    elif target.text:
        found = _holders(page, found)
    return found


def _holders(page: Surroundings, found: list[int]) -> list[int]:
    """The innermost elements that hold these lines."""
    lines = page.lines
    owners = sorted({index if lines[index].takes_ref else next(page.ancestors(index), -1) for index in found} - {-1})
    following = [*owners[1:], len(lines)]
    return [index for index, later in zip(owners, following, strict=False) if later >= end_of(lines, index)]


def _stands_right(page: Surroundings, target: FlowTarget, index: int) -> bool:
    frames = page.frame_names(index)
    if not (any(matches(target.frame, name) for name in frames) if target.frame else not frames):
        return False
    for role, name in target.within.items():
        around = (page.lines[each] for each in page.ancestors(index))
        if not any(line.role == role and (not name or matches(name, line.name)) for line in around):
            return False
    return (
        (not target.hint or matches(target.hint, any_hint_of(page.lines[index])))
        and (not target.record or _is_in_record(page, target, index))
        and (not target.column or matches(target.column, page.column(index)))
        and (not target.heading or matches(target.heading, page.heading(index)))
        and (not target.after or matches(target.after, page.words_before(index)))
        and (not target.before or matches(target.before, page.words_after(index)))
    )


def _is_in_record(page: Surroundings, target: FlowTarget, index: int) -> bool:
    """The first label is that of its own record. The others may be of records around that."""
    first, *others = target.record_labels
    records = page.records(index)
    if not records:
        return all(_stands_loose_before(page, index, text) for _, text in target.record_labels)
    if not _has_label(page, records[0], *first):
        return False
    return all(any(_has_label(page, record, *label) for record in records) for label in others)


def _has_label(page: Surroundings, record: int, column: str, text: str) -> bool:
    """A name in another column, such as that of a person's manager, is not this record's."""
    found = [each for each in page.labels(record) if matches(text, words_of(page.lines[each]))]
    if found and column and any(matches(column, header) for header in page.headers(record)):
        return any(matches(column, page.column(each)) for each in found)
    return bool(found)


def _stands_loose_before(page: Surroundings, index: int, text: str) -> bool:
    """A card with no others beside it is not known to be a record."""
    for each in range(index - 1, max(index - MOST_LABELS, 0) - 1, -1):
        line = page.lines[each]
        if line.role == page.lines[index].role or page.records(each):
            return False
        if matches(text, words_of(line)):
            return True
    return False


def describe(page: Surroundings, index: int, *, is_read: bool = False) -> Aim:
    """What `is_read` is wanted for its words, which will be others next time."""
    target = _bare(page, index, by_words=not is_read)
    alike = _alike(page, target)
    target = _told_apart(page, index, _anchored(page, index, target, is_read), alike)
    line = page.lines[index]
    aim = Aim(target=target, frames=page.frames(index))
    if is_read and line.role not in _COLLECTIONS | CELL_ROLES and not target.name:
        aim = replace(aim, words=start_of(words_of(line)))
    if not target.record:
        return aim
    own = page.records(index)[0]
    labels = _labels(page, own, index)
    taken = {text for _, text in labels if _labels_another(page, text, own)}
    needs_columns = target.column or target.record_labels[0][1] in taken
    return replace(
        aim,
        other_labels=[label for label in labels[1:] if label[1] not in taken and not target.nth],
        record_role=page.lines[own].role,
        headers=page.headers(own) if needs_columns else [],
    )


def _labels_another(page: Surroundings, text: str, record: int) -> bool:
    places = (each for each in page.lines.mentioning(text) if words_of(page.lines[each]) == text)
    return any(page.records(each)[:1] not in ([], [record]) for each in places)


def _bare(page: Surroundings, index: int, *, by_words: bool) -> FlowTarget:
    line = page.lines[index]
    if line.role in _NAMED_BY_CONTENT and not by_words:
        return FlowTarget(role=line.role)
    for record in page.records(index)[:1] if line.role == "button" and line.name else ():
        if page.lines[record].role in RECORD_ROLES and _names_its_record(page, index, record):
            # Many a list makes a button only of the item that would get the focus.
            return FlowTarget(text=start_of(line.name), within={page.lines[record].role: ""})
    if line.name:
        return FlowTarget(role=line.role, name=start_of(line.name))
    if not by_words or line.role in _COLLECTIONS or not page.first_words(index):
        return FlowTarget(role=line.role)
    if line.role in _MERE_BOXES and line.text:
        return FlowTarget(text=start_of(line.text))
    return FlowTarget(role=line.role, text=start_of(page.first_words(index)))


def _labels(page: Surroundings, record: int, index: int) -> list[tuple[str, str]]:
    """Without the words of the line at `index`."""
    own = range(index, end_of(page.lines, index))
    found = [each for each in page.labels(record) if each not in own][:MOST_LABELS]
    return [(page.column(each), start_of(words_of(page.lines[each]))) for each in found]


def _anchored(page: Surroundings, index: int, target: FlowTarget, is_read: bool) -> FlowTarget:
    """With what belongs to its meaning even if it has no twin today: one Delete button may be another row's later."""
    line = page.lines[index]
    target = replace(target, frame=next(iter(page.frame_names(index)), ""))
    for around in (page.lines[each] for each in page.ancestors(index)):
        if around.role in DIALOG_ROLES:
            target = replace(target, within={around.role: start_of(around.name), **target.within})
            break
    for record in page.records(index)[:1]:
        is_form_group = page.lines[record].role not in RECORD_ROLES and line.role in FIELD_ROLES | TOGGLE_ROLES
        if not (_names_its_record(page, index, record) or (is_form_group and line.name)):
            target = target.with_record(_labels(page, record, index)[:1])
    if line.role == "button" and not (target.record or target.within) and _is_in_lone_card(page, index):
        target = replace(target, heading=start_of(page.heading(index)))
    if target.name or target.text:
        return target
    if target.record:
        return replace(target, column=page.column(index))
    if line.role in FIELD_ROLES | TOGGLE_ROLES or (line.flags & CONTROL and not is_read):
        hint = any_hint_of(line)
        return replace(target, hint=hint) if hint else _with_neighbour(page, index, target, index)
    return target


def _is_in_lone_card(page: Surroundings, index: int) -> bool:
    """With no twin it is not known as a record. It has a minor heading just above, and is no form."""
    for line in reversed(page.lines[max(0, index - MOST_LABELS) : index]):
        if line.role == "heading":
            return not page.records(index) and not any(f"[level={level}]" in line.states for level in (1, 2))
        if line.role in FIELD_ROLES | TOGGLE_ROLES:
            break
    return False


def _names_its_record(page: Surroundings, index: int, record: int) -> bool:
    """As a title does, or a button that leads its row and is called after it, such as one for a file."""
    line = page.lines[index]
    label = page.labels(record)[0]
    if index <= label < end_of(page.lines, index) or words_of(page.lines[label]) == words_of(line) != "":
        return True
    if index > label or line.role != "button":
        return False
    offset = index - record
    leads = [
        page.lines[each + offset] for each in page.siblings(record, MOST_LABELS) if each + offset < len(page.lines)
    ]
    names = [each.name for each in leads if each.role == line.role]
    return len(set(names)) == len(names) and (len(names) > 2 or bool(_FILE_OR_ADDRESS.search(line.name)))


def _with_neighbour(page: Surroundings, index: int, target: FlowTarget, first_twin: int) -> FlowTarget:
    """The label of a checkbox follows it, and so does that of anything which has no words before it."""
    has_twins = first_twin != index or bool(target.name)
    leads = page.lines[index].role in TOGGLE_ROLES or (has_twins and page.leads_its_siblings(first_twin))
    if leads and (words := page.words_after(index)):
        return replace(target, before=start_of(words))
    return replace(target, after=start_of(page.words_before(index)))


def _told_apart(page: Surroundings, index: int, target: FlowTarget, alike: list[int]) -> FlowTarget:
    twins = matching(page, target, alike)
    while len(twins) > 1:
        for narrower in _refinements(page, index, target, twins[0]):
            fewer = matching(page, narrower, twins)
            if index in fewer and len(fewer) < len(twins):
                target = narrower
                twins = fewer
                break
        else:
            return replace(target, nth=twins.index(index) + 1, of=len(twins)) if index in twins else target
    return target


def _refinements(page: Surroundings, index: int, target: FlowTarget, first_twin: int) -> Iterator[FlowTarget]:
    """From what is likeliest to last."""
    for line in (page.lines[each] for each in page.ancestors(index)):
        is_place = line.role in _LANDMARKS or (line.name and line.role not in RECORD_ROLES | CELL_ROLES)
        if is_place and line.role not in target.within and line.role != "iframe":
            yield replace(target, within={**target.within, line.role: start_of(line.name)})
    if page.lines[index].role in TABLE_ROLES and page.headers(index):
        yield replace(target, text=start_of(page.first_words(index)))
    yield replace(target, column=page.column(index))
    records = page.records(index)
    labels = target.record_labels or (_labels(page, records[0], index)[:1] if records else [])
    if labels:
        yield target.with_record(labels)
    elif records:  # It is all that its record says.
        labels = [("", start_of(page.first_words(records[0])))]
    if labels:
        outer = [label for record in records[1:] for label in _labels(page, record, index)[:1]]
        for label in [*outer, *_labels(page, records[0], index)]:
            yield target.with_record([*labels, label])
    yield replace(target, heading=start_of(page.heading(index)))
    yield replace(target, hint=any_hint_of(page.lines[index]))
    if not (target.after or target.before):
        yield _with_neighbour(page, index, target, first_twin)
