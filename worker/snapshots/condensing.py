"""Says the same in fewer lines, for the part of a page that a reply shows unasked."""

import itertools
from collections.abc import Sequence

from msgspec.structs import replace

from ...shared.replies.records import LineState, Note, ShownLine
from .outline import SHOWN_OPTIONS

NEARBY = 3
_WRAPPERS = {"generic", "paragraph", "listitem", "group", "caption"}
_NOTHING_IF_EMPTY = {"group", "toolbar", "contentinfo", "banner"}
"""Not a list or its item, which may be a place to drop something."""
_UNCHANGED_OR_NEW = ("", "+")
_DIVIDERS = {"|", "/", ",", "·", "•", "\u203a", "»"}
_SEPARATORS = ("|", ";")
_SELECTED = [LineState("selected")]


def with_properties_as_states(lines: Sequence[ShownLine]) -> list[ShownLine]:
    """A link's address and a field's placeholder move to their owner's line."""
    kept: list[ShownLine] = []
    for line in lines:
        owner = kept[-1] if kept and line.role.startswith("/") and not line.beyond else None
        if owner and owner.depth == line.depth - 1 and owner.marker == line.marker:
            kept[-1] = replace(owner, states=[*owner.states, LineState(line.role[1:], line.text, is_text=True)])
        else:
            kept.append(line)
    return kept


def _children(lines: Sequence[ShownLine], index: int) -> list[ShownLine]:
    """The first two at most."""
    children: list[ShownLine] = []
    for line in itertools.islice(lines, index + 1, None):
        if line.depth <= lines[index].depth or len(children) == 2:
            break
        if line.depth == lines[index].depth + 1:
            children.append(line)
    return children


def _says_nothing(lines: Sequence[ShownLine], index: int) -> bool:
    line = lines[index]
    if line.text or line.marker not in _UNCHANGED_OR_NEW or line.role not in _WRAPPERS | _NOTHING_IF_EMPTY:
        return False
    children = _children(lines, index)
    is_bare = not (line.name or line.states or line.is_control)
    if not children:
        # What is in it may have been cut.
        following = lines[index + 1].note if index + 1 < len(lines) else None
        is_cut = following is not None and following.kind != "repeats"
        return is_bare and line.role in _NOTHING_IF_EMPTY and not is_cut
    only = children[0]
    if len(children) > 1 or line.role not in _WRAPPERS or only.note or only.marker != line.marker:
        return False
    if line.role == "generic" and only.role == "button" and not (line.name or line.states):
        return True  # It hears the button's clicks.
    only_invites = all(state.name == "cursor" or state in only.states for state in line.states)
    return is_bare or (bool(line.name) and line.name == only.name and only.is_control and only_invites)


def _only_divides_links(lines: Sequence[ShownLine], index: int) -> bool:
    line = lines[index]
    if line.text not in _DIVIDERS or not line.is_plain or not 0 < index < len(lines) - 1:
        return False
    place = ("link", line.depth, line.marker)
    return all((each.role, each.depth, each.marker) == place for each in (lines[index - 1], lines[index + 1]))


def _without_echo(lines: Sequence[ShownLine], index: int) -> ShownLine:
    """A description is left out where the page shows it next to its control."""
    line = lines[index]
    description = next((state for state in line.states if state.name == "description"), None)
    if not description or line.marker == "~":
        return line
    if any(each.text == description.value and each.marker != "x" for each in lines[index + 1 : index + 1 + NEARBY]):
        return replace(line, states=[state for state in line.states if state is not description])
    return line


def condensed(lines: list[ShownLine]) -> list[ShownLine]:
    lines = _with_joined_dropdowns(with_properties_as_states(lines))
    # Twice, since a wrapper may be left with one line when an empty one has gone.
    return _without_gutter_repeats(_without_wrappers(_without_wrappers(lines)))


def _end_of(lines: Sequence[ShownLine], index: int) -> int:
    depth = lines[index].depth
    return next((each for each in range(index + 1, len(lines)) if lines[each].depth <= depth), len(lines))


def _with_joined_dropdowns(lines: Sequence[ShownLine]) -> list[ShownLine]:
    kept: list[ShownLine] = []
    index = 0
    while index < len(lines):
        line = lines[index]
        is_list = line.role in ("combobox", "listbox") and line.marker in _UNCHANGED_OR_NEW and not line.text
        end = _end_of(lines, index) if is_list else index + 1
        joined = _joined_dropdown(line, lines[index + 1 : end]) if end > index + 1 else None
        kept += joined or [line]
        index = end if joined else index + 1
    return kept


def _joined_dropdown(field: ShownLine, inside: Sequence[ShownLine]) -> list[ShownLine] | None:
    """The options of a `<select>` are chosen by name, and so need neither lines nor refs."""
    if any(line.marker != field.marker for line in inside if not line.note):
        return None
    first = inside[0]
    if len(inside) == 1 and first.role == "generic" and first.text and first.is_plain and field.role == "combobox":
        return [replace(field, text=first.text, beyond=first.beyond)]
    options = [line for line in inside if not line.note]
    notes = [line for line in inside if line.note]
    if not options or not all(_is_native_option(line) for line in options):
        return None
    separator = next((each for each in _SEPARATORS if not any(each in line.name for line in options)), None)
    if not separator:
        return None
    if len(options) > SHOWN_OPTIONS + 2 and not notes:
        kept = [line for number, line in enumerate(options) if number < SHOWN_OPTIONS or line.states]
        more = Note("options", len(options) - len(kept))
        notes = [ShownLine(first.depth, "", marker=field.marker, note=more)] if more.count else []
        options = kept
    names = LineState("options", f" {separator} ".join(line.name for line in options), is_text=True)
    chosen = f" {separator} ".join(line.name for line in options if line.states)
    return [replace(field, states=[*field.states, names], text=chosen), *notes]


def _is_native_option(line: ShownLine) -> bool:
    return line.role == "option" and bool(line.name) and not line.is_control and line.states in ([], _SELECTED)


def _without_gutter_repeats(lines: Sequence[ShownLine]) -> list[ShownLine]:
    """An editor may have the same control beside every line, such as one that folds it."""

    def kind(line: ShownLine) -> object:
        others = [state for state in line.states if state.name != "line"]
        is_in_gutter = line.role == "generic" and len(others) < len(line.states) and line.marker in _UNCHANGED_OR_NEW
        return (line.marker, line.name, line.text, others) if is_in_gutter else id(line)

    kept: list[ShownLine] = []
    for _, run in itertools.groupby(lines, kind):
        first, *rest = run
        more = ShownLine(first.depth, "", marker=first.marker, note=Note("beside", len(rest)))
        kept += [first, more] if len(rest) > 1 else [first, *rest]
    return kept


def _without_wrappers(lines: list[ShownLine]) -> list[ShownLine]:
    kept: list[ShownLine] = []
    dropped: list[int] = []  # The depths of the wrappers around a line that are left out.
    for index, line in enumerate(lines):
        while dropped and dropped[-1] >= line.depth:
            dropped.pop()
        if _says_nothing(lines, index) or _only_divides_links(lines, index):
            dropped.append(line.depth)
        else:
            kept.append(replace(_without_echo(lines, index), depth=line.depth - len(dropped)))
    return kept or lines
