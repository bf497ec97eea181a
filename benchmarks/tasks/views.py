"""What an agent has been shown, and finding an element in it."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from browserfleet.supervisor.client.reply import Reply

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_PEER_LINE = re.compile(
    rf"^(?P<indent> *)- '?(?P<role>\w+)(?: (?P<name>{_QUOTED}))?(?P<states>(?: \[[^\]\n]*\])*)'?(?:: (?P<text>.*))?",
    re.MULTILINE,
)
_TEXT_AFTER_REF = re.compile(rf"\[ref=\w+\]: ({_QUOTED}|.*)")
_ROW = re.compile(r"- row .*?\[ref=(\w+)\]: \| (.*) \|$", re.MULTILINE)
_NAMED_BY_CONTENT = {"button", "link", "tab", "option", "menuitem", "menuitemcheckbox", "gridcell", "columnheader"}
_REMOVED_LINE = re.compile(r"^x .*", re.MULTILINE)


@dataclass(frozen=True)
class Target:
    """An element, as a person would point it out. `role` may list several: "button|link"."""

    role: str | None
    name: str | re.Pattern[str] | None = None
    """Its name, its hint or its own text."""
    after: str | None = None
    """It is the first such element from the line with this text on."""
    skip: int = 0
    """So many such elements come before it."""
    otherwise: "Target | None" = None
    """What the agent takes for it, where a server does not show it as such."""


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
            return any(target.name.search(label.strip()) for label in self.labels)
        return target.name is None or target.name in map(str.strip, self.labels)


class View:
    """One reply, or one snapshot file."""

    def __init__(self, reply: Reply) -> None:
        self.removed = set(re.findall(r"\[ref=(\w+)\]", "\n".join(_REMOVED_LINE.findall(reply.text))))
        self.text = _REMOVED_LINE.sub("", reply.text)
        if "elements" in reply.data:
            elements = [*_our_elements(self.text, reply.data["elements"]), *_our_cells(self.text)]
        else:
            elements = _peer_elements(self.text)
        self._elements = sorted(elements, key=lambda element: element.position)

    def keep_links(self, refs: set[str]) -> None:
        """Forgets all but these links, which a later page has left out as its site's own."""
        self._elements = [each for each in self._elements if each.role == "link" and each.ref in refs]

    def refs(self, target: Target) -> list[str]:
        start = 0
        if target.after:
            line = re.search(rf"^[+~> ]*- .*{re.escape(target.after)}", self.text, re.MULTILINE)
            if not line:
                return []
            start = line.start()
        found = [each.ref for each in self._elements if each.position >= start and each.matches(target)]
        return found[target.skip :]


def _our_elements(text: str, described: list[dict[str, str]]) -> Iterator[Element]:
    """From what `Reply.ref` searches, since that alone cannot tell a button from a heading of the same name."""
    for each in {each["ref"]: each for each in described}.values():
        if (position := text.rfind(f"[ref={each['ref']}]")) >= 0:
            own_text = _TEXT_AFTER_REF.match(text, position)
            labels = (each["name"], each["hint"], _unquoted(own_text[1]) if own_text else "")
            yield Element(each["role"], labels, each["ref"], position)


def _our_cells(text: str) -> Iterator[Element]:
    """A row is one line, and a cell's ref is the row's with the cell's number."""
    for row in _ROW.finditer(text):
        for number, cell in enumerate(row[2].split(" | "), 1):
            label = cell.removeprefix("[changed]").strip()
            yield Element("cell", (label,), f"{row[1]}.{number}", row.end())


def _peer_elements(text: str) -> Iterator[Element]:
    """One with no ref is reached by that of the nearest line above it. A name that its content spells is left out."""
    lines = list(_PEER_LINE.finditer(text))
    refs_above: list[tuple[int, str]] = []
    for number, line in enumerate(lines):
        depth = len(line["indent"])
        refs_above = [each for each in refs_above if each[0] < depth]
        if ref := re.search(r"\[ref=(\w+)\]", line["states"]):
            refs_above.append((depth, ref[1]))
        labels = _peer_labels(line)
        if not any(labels) and line["role"] in _NAMED_BY_CONTENT:
            content = itertools.takewhile(lambda inner, depth=depth: len(inner["indent"]) > depth, lines[number + 1 :])
            labels = (" ".join(label for inner in content for label in _peer_labels(inner) if label),)
        if refs_above:
            yield Element(line["role"], labels, refs_above[-1][1], line.start())


def _peer_labels(line: re.Match[str]) -> tuple[str, ...]:
    return _unquoted((line["name"] or "").replace("''", "'")), _unquoted(line["text"] or "")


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
