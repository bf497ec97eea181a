"""What an agent has been shown, and finding an element in it."""

import json
import re
from dataclasses import dataclass

from browserfleet.supervisor.client.reply import Reply

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_PEER_LINE = re.compile(rf"^ *- '?(\w+)(?: ({_QUOTED}))?[^:\n]*?\[ref=(\w+)\]", re.MULTILINE)
_TEXT_AFTER_REF = re.compile(r"\[ref=\w+\](?: \[[^\]]*\])*'?: (.*)")
_REMOVED_LINE = re.compile(r"^x .*", re.MULTILINE)


@dataclass(frozen=True)
class Target:
    """An element, as a person would point it out. `role` may list several: "button|link"."""

    role: str | None
    name: str | re.Pattern[str] | None = None
    """Its name, its hint or its own text."""
    after: str | None = None
    """It is the first such element from the line with this text on."""


@dataclass(frozen=True)
class Element:
    role: str
    labels: tuple[str, ...]
    ref: str
    position: int

    def matches(self, target: Target) -> bool:
        if target.role and self.role not in target.role.split("|"):
            return False
        if isinstance(target.name, re.Pattern):
            return any(target.name.search(label) for label in self.labels)
        return target.name is None or target.name in self.labels


class View:
    """One reply, or one snapshot file."""

    def __init__(self, reply: Reply) -> None:
        self.removed = set(re.findall(r"\[ref=(\w+)\]", "\n".join(_REMOVED_LINE.findall(reply.text))))
        self.text = _REMOVED_LINE.sub("", reply.text)
        if "elements" in reply.data:
            # What `Reply.ref` searches. It cannot tell a button from a heading of the same name.
            found = [(each["role"], [each["name"], each["hint"]], each["ref"]) for each in reply.data["elements"]]
        else:
            lines = _PEER_LINE.findall(self.text)
            found = [(role, [name and _unquoted(name.replace("''", "'"))], ref) for role, name, ref in lines]
        self._elements: list[Element] = []
        for role, labels, ref in found:
            if (position := self.text.rfind(f"[ref={ref}]")) >= 0:
                if own_text := _TEXT_AFTER_REF.match(self.text, position):
                    labels.append(_unquoted(own_text[1]))
                self._elements.append(Element(role, tuple(label.strip() for label in labels if label), ref, position))

    def refs(self, target: Target) -> list[str]:
        start = 0
        if target.after:
            line = re.search(rf"^[+~> ]*- .*{re.escape(target.after)}", self.text, re.MULTILINE)
            if not line:
                return []
            start = line.start()
        return [each.ref for each in self._elements if each.position >= start and each.matches(target)]


def _unquoted(text: str) -> str:
    try:
        return json.loads(text) if text.startswith('"') else text
    except ValueError:
        return text


def has_text(text: str, wanted: str) -> bool:
    """However either is quoted or spaced."""

    def bare(words: str) -> str:
        return re.sub(r"""\\n|[\s"'\\]""", "", words)

    return bare(wanted) in bare(text)
