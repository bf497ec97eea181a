"""A dialog, menu or list of options may put the rest of its page out of reach, and so out of the outline."""

from collections.abc import Sequence

from .lines import Line, searchable
from .outline import at_depth, end_of

MOST_STRAYS = 5
"""Lines that come with an overlay but are not in it, such as a backdrop that closes it."""
_DIALOGS = {"dialog", "alertdialog"}
_OVERLAYS = {*_DIALOGS, "menu", "listbox"}
_ITEMS = {"row", "listitem", "option", "treeitem", "article"}


def _outside(lines: Sequence[Line], keys: set[int]) -> list[Line]:
    kept: list[Line] = []
    index = 0
    while index < len(lines):
        if lines[index].key in keys:
            index = end_of(lines, index)
        else:
            kept.append(lines[index])
            index += 1
    return kept


def _is_filtered(old: Sequence[Line], present: set[int]) -> bool:
    """Whether a list that is still there has lost items, as when typing filters a table and suggests words."""
    parent: dict[int, Line] = {}
    for line in old:
        parent[line.depth + 1] = line
        holder = parent.get(line.depth)
        if (
            line.role in _ITEMS
            and line.key not in present
            and holder
            and holder.key in present
            and holder.role != "main"
        ):
            return True
    return False


def overlay_over(old: Sequence[Line], new: Sequence[Line], *, may_be_late: bool) -> Line | None:
    """The overlay in `new` that has taken the place of most of `old`.

    With `may_be_late`, it may be a dialog that `old` has too: some hide the page once they have faded in.
    """
    overlays = [new[index] for index in searchable(new).with_roles(_OVERLAYS)]
    if not overlays:
        return None
    known = {line.key for line in old}
    fresh = [line for line in overlays if line.key not in known]
    tops = fresh or [line for line in overlays if line.role in _DIALOGS and may_be_late]
    if not tops:
        return None
    keys = {line.key for line in tops}
    if sum(line.key not in known for line in _outside(new, keys)) > MOST_STRAYS:
        return None
    present = {line.key for line in new}
    # The controls in an editor's gutter come and go with the focus.
    before = [line for line in _outside(old, keys) if line.role != "generic" or "[line=" not in line.states]
    lost = [line for line in before if line.key not in present]
    if len(lost) <= (0 if fresh else MOST_STRAYS) or _is_filtered(before, present):
        return None
    share = 0.5 if tops[0].role in _DIALOGS else 0.8
    return tops[0] if len(lost) >= share * len(before) or any(line.role == "main" for line in lost) else None


def still_in_reach(old: Sequence[Line], new: Sequence[Line]) -> list[Line]:
    present = {line.key for line in new}
    return [line for line in old if line.key in present]


def put_back(covered: Sequence[Line], top: Sequence[Line]) -> list[Line]:
    """What the session knows of a page: `covered` as it was last seen, and what has been seen over it."""
    latest = {line.key: line for line in top}
    lines = [
        at_depth([later], line.depth - later.depth)[0] if (later := latest.pop(line.key, None)) else line
        for line in covered
    ]
    path: list[int] = []
    for line in top:
        while path and path[-1] >= line.depth:
            path.pop()
        if line.key in latest:
            lines += at_depth([line], len(path) - line.depth)
            path.append(line.depth)
    return lines
