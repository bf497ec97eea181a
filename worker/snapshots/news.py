"""Takes out of a list of changes what the session has already been told of the same lines."""

import difflib
from collections.abc import Sequence

from msgspec.structs import replace

from ...shared.replies.records import LineState, ShownLine
from .changes import Change
from .lines import Line, searchable
from .showing import states_in

LEAST_LINES = 8
MOST_LINES = 500
_LONG_STATES = ("description", "virtual")


def only_news(shown: Sequence[ShownLine], changes: Sequence[Change], old: Sequence[Line]) -> list[ShownLine]:
    changed = {change.line.key for change in changes if change.marker == "~"}
    earlier = {line.key: line for line in searchable(old).with_keys(changed)} if changed else {}
    return [_news(line, change.line, earlier.get(change.line.key)) for line, change in zip(shown, changes, strict=True)]


def _news(shown: ShownLine, line: Line, before: Line | None) -> ShownLine:
    if shown.marker == "x" and (shown.name or shown.text):
        return replace(shown, states=[state for state in shown.states if state.name not in _LONG_STATES])
    if shown.marker != "~" or not before:
        return shown
    known = [state for state in states_in(before.states) if state.name == "description"]
    states = [state for state in shown.states if state not in known]
    is_code = line.role == "textbox" and "[virtual]" in line.states and not shown.beyond
    if is_code and (excerpt := _changed_lines(before.text, line.text)):
        states = [state for state in states if state.name not in ("virtual", "line")]
        return replace(shown, states=[*states, LineState("excerpt")], text=excerpt)
    return replace(shown, states=states)


def _changed_lines(before: str, after: str) -> str:
    """With `…` for each run of lines that stays, and the neighbours of lines that went. Empty if it saves little."""
    old, new = before.split("\n"), after.split("\n")
    if len(new) < LEAST_LINES or len(old) + len(new) > MOST_LINES:
        return ""
    changed: set[int] = set()
    for kind, _, _, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "delete":
            changed.update((start - 1, start))
        elif kind != "equal":
            changed.update(range(start, end))
    if not changed or 2 * len(changed) > len(new):
        return ""
    kept = [index for index in range(len(new)) if index in changed or index == 0 or index - 1 in changed]
    return "\n".join(new[index] if index in changed else "…" for index in kept)
