"""Says the same in fewer lines, for the part of a page that a reply shows unasked."""

import itertools
from collections.abc import Sequence

from msgspec.structs import replace

from ...shared.replies.records import LineState, ShownLine

NEARBY = 3
_WRAPPERS = {"generic", "paragraph", "listitem", "group"}
_NOTHING_IF_EMPTY = {"group", "toolbar", "contentinfo", "banner"}
"""Not a list or its item, which may be a place to drop something."""
_UNCHANGED_OR_NEW = ("", "+")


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
        is_cut = index + 1 < len(lines) and lines[index + 1].note is not None
        return is_bare and line.role in _NOTHING_IF_EMPTY and not is_cut
    only = children[0]
    if len(children) > 1 or line.role not in _WRAPPERS or only.note or only.marker != line.marker:
        return False
    only_invites = all(state.name == "cursor" for state in line.states)
    return is_bare or (bool(line.name) and line.name == only.name and only.is_control and only_invites)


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
    # Twice, since a wrapper may be left with one line when an empty one has gone.
    return _without_wrappers(_without_wrappers(with_properties_as_states(lines)))


def _without_wrappers(lines: list[ShownLine]) -> list[ShownLine]:
    kept: list[ShownLine] = []
    dropped: list[int] = []  # The depths of the wrappers around a line that are left out.
    for index, line in enumerate(lines):
        while dropped and dropped[-1] >= line.depth:
            dropped.pop()
        if _says_nothing(lines, index):
            dropped.append(line.depth)
        else:
            kept.append(replace(_without_echo(lines, index), depth=line.depth - len(dropped)))
    return kept or lines
