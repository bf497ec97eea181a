"""How far a snapshot, as an agent gets it, agrees with Chromium's own account of the page."""

import json
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from oracle import CONTROLS, Account, Control, Node, is_legible, why_unseen

ON_PURPOSE = {
    "aria-hidden": "A control under `aria-hidden` is shown if a person sees it. Chromium leaves it out.",
    "stand-in": "A hidden checkbox, radio button or file input is shown in the place of its visible label.",
    "clipped": "A control in a box with no area, such as a `height: 0` panel, is left out. Chromium lists it.",
    "off-screen": "So is one in a fixed box outside the viewport, such as a closed drawer.",
    "transparent": "So is one that is transparent and takes no clicks.",
    "select": "A native `<select>` is not marked `collapsed`, since an agent never opens it.",
    "unfilled": "A required field that is merely empty is not marked `invalid` before the browser marks it on screen.",
    "echo": "A description that only repeats the name is left out.",
    "letter case": "A name keeps the case of its source, whatever `text-transform` says.",
    "icon glyph": "Private-use characters, which icon fonts draw, are left out of names.",
    "inherited disabled": "A control is marked `disabled` under `aria-disabled` even if it cannot be focused, and inside a disabled custom element.",
    "tick": "A character that CSS draws inside an `<input>` is left out: a grey tick would read as a ticked box.",
    "inert": "Text that is inert, or lies behind a modal dialog, is left out, though it may be drawn.",
}
"""The differences that do not count against the snapshot. Each is counted, and reported."""
COMPARED = {"checked", "pressed", "selected", "expanded", "collapsed", "disabled", "readonly", "required", "invalid", "description"}  # fmt: skip
LONGEST_DESCRIPTION = 100
_STRING = r'"(?:[^"\\]|\\.)*"'
_STATE = rf"\[(\w+)(?:=({_STRING}|[^\]]*))?\]"
_LINE = re.compile(rf" *- (?P<role>[\w/-]+)(?: (?P<name>{_STRING}))?(?P<states>(?: \[(?:{_STRING}|[^\]])*\])*)(?::(?: (?P<text>.*))?)?")  # fmt: skip


@dataclass
class Line:
    role: str
    name: str
    states: dict[str, str]
    text: str
    box: tuple[int, ...]


@dataclass
class Agreement:
    pages: int = 0
    controls: int = 0
    characters: int = 0
    missing_characters: int = 0
    wrong: list[str] = field(default_factory=list)
    """One for each control that is missing, misread or made up."""
    missing_text: list[str] = field(default_factory=list)
    on_purpose: Counter = field(default_factory=Counter)

    @property
    def of_controls(self) -> float:
        return 1 - len(self.wrong) / self.controls

    @property
    def of_text(self) -> float:
        return 1 - self.missing_characters / self.characters

    def add(self, page: str, snapshot: str, account: Account) -> None:
        lines = parse(snapshot)
        self.pages += 1
        self._compare_controls(page, [line for line in lines if line.role in CONTROLS], account)
        self._compare_text(page, lines, account)

    def _compare_controls(self, page: str, lines: list[Line], account: Account) -> None:
        unmatched = []
        for control in account.controls:
            # Alike controls are told apart by where they are.
            alike = [line for line in lines if line.role == control.role and _differences(line, control) is not None]
            if line := min(alike, key=lambda line: not _is_at(line, control.node), default=None):
                lines.remove(line)
                self.on_purpose.update(_differences(line, control))
                self.controls += 1
            else:
                unmatched.append(control)
        for control in unmatched:
            twin = next((line for line in lines if _is_at(line, control.node)), None)
            if not twin and (reason := why_unseen(control.node, account.viewport)):
                self.on_purpose[reason] += 1
                continue
            self.controls += 1
            self.wrong.append(
                f"{page}: Chromium has {_show(control)}, and we have {_show(twin) if twin else 'nothing'}"
            )
            if twin:
                lines.remove(twin)
        for line in lines:
            if reason := _why_added(line, account):
                self.on_purpose[reason] += 1
            else:
                self.controls += 1
                self.wrong.append(f"{page}: we have {_show(line)}, and Chromium has nothing")

    def _compare_text(self, page: str, lines: list[Line], account: Account) -> None:
        """A text that is drawn three times has to be there three times."""
        shown = _letters("".join(line.name + line.text for line in lines if not line.role.startswith("/")))
        drawn = Counter()
        for node in filter(lambda node: is_legible(node, account.viewport), account.nodes):
            if node.pseudo and node.parent.tag == "input":
                self.on_purpose["tick"] += 1
            elif _is_inert(node, account):
                self.on_purpose["inert"] += 1
            else:
                drawn[_letters(node.text)] += 1
        for text, times in drawn.items():
            self.characters += len(text) * times
            if text and (missing := times - shown.count(text)) > 0:
                self.missing_characters += len(text) * missing
                self.missing_text.append(f"{page}: {text[:80]!r} is missing {missing} of {times} times")


def parse(snapshot: str) -> list[Line]:
    def unquoted(text):
        return json.loads(text) if re.fullmatch(_STRING, text) else text

    lines = []
    for row in filter(None, map(_LINE.fullmatch, snapshot.split("\n"))):
        states = {name: unquoted(value) for name, value in re.findall(_STATE, row["states"])}
        box = tuple(map(int, states.pop("box", "0,0,0,0").split(",")))
        lines.append(Line(row["role"], unquoted(row["name"] or ""), states, unquoted(row["text"] or ""), box))
    return lines


def _without_glyphs(text: str) -> str:
    return "".join(character for character in text if unicodedata.category(character) != "Co")


def _spaced(text: str) -> str:
    """Without our marks for struck and raised text, which the accessibility tree has no place for."""
    return " ".join(re.sub(r"~~|\+\+|[\^_]\(([^()]*)\)|[\u200b\u00ad]", r"\1", text).split())


def _letters(text: str) -> str:
    return _spaced(_without_glyphs(text)).casefold().replace(" ", "")


def _differences(line: Line, control: Control) -> list[str] | None:
    """Those that are on purpose, or None if there is any other."""
    reasons = []
    names = (*COMPARED, "min", "max") if control.role == "slider" else COMPARED
    ours = {name: "" if name == "invalid" else value for name, value in line.states.items() if name in names}
    ours |= {end: f"{float(ours[end]):g}" for end in ("min", "max") if end in ours}
    theirs = dict(control.states)
    if control.node.tag == "select" and theirs.pop("collapsed", None) is not None:
        reasons.append("select")
    if "required" in ours and "invalid" not in ours and "aria-invalid" not in control.node.attributes and "invalid" in theirs and not line.text:  # fmt: skip
        del theirs["invalid"]
        reasons.append("unfilled")
    if "disabled" in ours and "disabled" not in theirs and _is_disabled_from_outside(control.node):
        del ours["disabled"]
        reasons.append("inherited disabled")
    if "description" not in ours and _spaced(theirs.get("description", "-")) == _spaced(control.name):
        del theirs["description"]
        reasons.append("echo")
    descriptions = (_letters(each.pop("description", ""))[:LONGEST_DESCRIPTION] for each in (ours, theirs))
    if len(set(descriptions)) > 1 or ours != theirs:
        return None
    name, expected = _spaced(line.name), _spaced(control.name)
    if name != expected and expected != (expected := _spaced(_without_glyphs(expected))):
        reasons.append("icon glyph")
    if name != expected and name.casefold() == expected.casefold():
        return [*reasons, "letter case"]
    return reasons if name == expected else None


def _is_at(line: Line, node: Node) -> bool:
    return all(abs(ours - theirs) <= 1 for ours, theirs in zip(line.box, node.box or (0, 0, 0, 0), strict=True))


def _is_under(node: Node, attribute: str) -> bool:
    return any(outer.attributes.get(attribute) == "true" for outer in node.lineage())


def _is_inert(node: Node, account: Account) -> bool:
    lineage = list(node.lineage())
    if any("inert" in each.attributes for each in lineage):
        return True
    is_behind = [
        (modal and dialog.tag == "dialog") or _is_under(node, "aria-hidden")
        for dialog, modal in account.dialogs.items()
    ]
    return any(is_behind) and not any(dialog in lineage for dialog in account.dialogs)


def _is_disabled_from_outside(node: Node) -> bool:
    return _is_under(node, "aria-disabled") or any(
        "-" in each.tag and "disabled" in each.attributes for each in node.lineage()
    )


def _why_added(line: Line, account: Account) -> str:
    for node in account.nodes:
        if node.tag != "#text" and _is_at(line, node):
            if (any(line.box) or node.tag == line.role == "option") and _is_under(node, "aria-hidden"):
                return "aria-hidden"
            is_hidden = not node.box or node.style["visibility"] != "visible"
            if is_hidden and node.attributes.get("type") in (line.role, "file" if "type" in line.states else "-"):
                return "stand-in"
    return ""


def _show(control: Control | Line) -> str:
    states = "".join(f" [{name}={value[:60]!r}]" if value else f" [{name}]" for name, value in control.states.items() if name != "ref")  # fmt: skip
    return f"{control.role} {control.name[:100]!r}{states}"
