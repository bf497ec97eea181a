"""Finding lines by their names and text."""

import re
from collections.abc import Sequence

from .lines import Line
from .outline import CONTROL, ancestors_of, end_of, without_marks
from .showing import hint_of

_FIELD_ROLES = {"textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider", "checkbox", "radio", "switch"}
_AS_TYPED = {
    "\u2018": "'",
    "\u2019": "'",
    "\u02bc": "'",
    "\u201c": '"',
    "\u201d": '"',
    "\u201e": '"',
    "\u2011": "-",
    "\u2026": "...",
}
_TYPOGRAPHIC = re.compile(f"[{''.join(_AS_TYPED)}]")


def folded(text: str) -> str:
    """Without case, and with the marks of a keyboard for those of a typesetter."""
    text = text.casefold()
    return text if text.isascii() else _TYPOGRAPHIC.sub(lambda found: _AS_TYPED[found[0]], text)


def best_matches(lines: Sequence[Line], wanted: str, *, prefers_fields: bool = False) -> list[int]:
    """The keys of the elements that fit best: exactly before partly, and controls before the rest."""
    wanted = " ".join(folded(wanted).split())
    bare = re.sub(r" (input|field|box|dropdown)$", "", wanted)
    ranked: dict[tuple[bool, bool, bool], list[int]] = {}
    for index, line in enumerate(lines):
        is_field = line.role in _FIELD_ROLES
        label = folded(line.name or ("" if is_field else line.text) or hint_of(line))
        if not label or line.key <= 0:
            continue
        plain = without_marks(label)
        spoken = (label, plain, f"{label} {line.role}", f'{line.role} "{label}"')
        exact = wanted in spoken or (is_field and bare == label.strip(":* "))
        if not (exact or wanted in label or wanted in plain):
            continue
        for owner in [index] if line.takes_ref else ancestors_of(lines, index)[:1]:
            rank = (prefers_fields and not is_field, not exact, not lines[owner].flags & CONTROL)
            ranked.setdefault(rank, []).append(owner)
    best = sorted(set(ranked[min(ranked)])) if ranked else []
    # A wrapper that takes its name from the one match inside it is no second candidate.
    return [
        lines[index].key
        for index, following in zip(best, [*best[1:], len(lines)], strict=False)
        if following >= end_of(lines, index)
    ]


def is_part_of_text(lines: Sequence[Line], index: int, wanted: str) -> bool:
    """Whether the name is some, but not all, of the words of an element that may hold several things to click."""
    line = lines[index]
    if line.flags & CONTROL and line.role != "generic":
        return False
    wanted = " ".join(folded(wanted).split())
    inside = lines[index + 1 : end_of(lines, index)]
    runs = [each.text for each in inside if each.role == "text" and each.depth == line.depth + 1]
    is_named_by_content = line.role in ("heading", "cell", "gridcell", "columnheader", "rowheader")
    texts = [folded(without_marks(text)) for text in (line.name if is_named_by_content else "", line.text, *runs)]
    if not inside and wanted in texts:
        return False
    return (is_named_by_content or wanted != folded(line.name)) and any(wanted in text for text in texts)


def shows(lines: Sequence[Line], text: str) -> bool:
    everything = " ".join(f"{line.name} {line.text}" for line in lines if line.key > 0)
    # Without spaces, so that text is found across the elements that it runs through.
    wanted = "".join(folded(text).split())
    shown = "".join(folded(everything).split())
    return wanted in shown or wanted in without_marks(shown)
