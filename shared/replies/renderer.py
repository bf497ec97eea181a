"""Turns single records into text. Each value is masked before it is cut or quoted, and is never read as a template."""

import functools
import json
import re
import string
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from ..text import clip, count
from . import wording
from .masking import Masker
from .records import (
    LONGEST_NAME,
    Action,
    Element,
    LineState,
    Note,
    Page,
    Phrase,
    Secrets,
    ShownLine,
    TabEvent,
    TabInfo,
    TabName,
    Value,
)

LONGEST_QUOTATION = 200
LONGEST_ELEMENT_NAME = 80
_OUR_HEADING = re.compile(
    r"^(?=#{2,3} (?:Result|Events|Page|Pages|Snapshot|Changes|Tabs|Latest page snapshot)\s*(?:$|\()|Note: |Error \[)",
    re.MULTILINE,
)
_CELL_SYNTAX = re.compile(r'["\\\[]|uid=|url=')
_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


@functools.cache
def _places(template: str) -> list[tuple[str, str, str]]:
    """Each run of our own words, with the name and format of the place after it."""
    return [(literal, name or "", style or "") for literal, name, style, _ in string.Formatter().parse(template)]


def quoted(text: str) -> str:
    """JSON leaves some line breaks as they are."""
    return _LINE_BREAK.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def as_block(text: str) -> str:
    """For text that keeps its own lines: one that would read as a heading of ours is escaped, as in Markdown."""
    return _OUR_HEADING.sub(r"\\", _LINE_BREAK.sub("\n", text))


class Renderer(ABC):
    WORDS: ClassVar[Mapping[str, str]]
    RESULT_HEADING: ClassVar[str]
    SNAPSHOT_HEADING: ClassVar[str]

    def __init__(self, secrets: Secrets) -> None:
        self.mask = Masker(secrets)

    @abstractmethod
    def ref(self, ref: str) -> str:
        """As it is written in a sentence."""

    @abstractmethod
    def tab_name(self, tab: TabName) -> str: ...

    @abstractmethod
    def tab_list(self, tabs: Sequence[TabInfo]) -> str: ...

    @abstractmethod
    def line(self, line: ShownLine, longest: int, has_children: bool = False) -> str: ...

    @abstractmethod
    def inline(self, line: ShownLine, longest: int) -> str:
        """As it is written inside a cell."""

    @abstractmethod
    def outline(self, lines: Sequence[ShownLine], longest: int, page: Page | None) -> list[str]:
        """The rows of a snapshot. With a page, it is that whole page's."""

    def script_value(self, text: str) -> str:
        return text

    def fill(self, template: str, values: Mapping[str, Value] | None = None) -> str:
        pieces: list[str] = []
        for literal, name, style in _places(template):
            pieces.append(literal)
            if values and name in values:
                pieces.append(self._value(values[name], style))
            elif name:
                pieces.append(self.WORDS[name])
        return "".join(pieces)

    def phrase(self, phrase: Phrase) -> str:
        return self.fill(phrase.template, phrase.values)

    def action(self, action: Action) -> str:
        target = {"target": action.target} if action.target else {}
        return self.fill(wording.ACTIONS[action.kind], {**action.values, **target})

    def event(self, event: TabEvent) -> str:
        return self.fill(wording.EVENTS[event.kind], event.values)

    def note(self, note: Note) -> str:
        # As elements, the page's words are masked as they are in its lines.
        ends = {"first": Element(role="", name=note.first), "last": Element(role="", name=note.last)}
        values = {"count": note.count, "offset": note.offset, "role": Element(role=note.role), **ends}
        return self.fill(wording.NOTES[note.kind], values)

    def cells(self, row: ShownLine, longest: int) -> str:
        """Every bar of the page's own follows a backslash, so a bar after a space is a border."""
        texts = (self._cell(cell, longest).replace("|", r"\|") for cell in row.cells)
        return "|" + "".join(f" {text} |" for text in texts)

    def _cell(self, lines: Sequence[ShownLine], longest: int) -> str:
        said = [line for line in lines if line.name or line.text or not line.is_plain]
        parts: list[str] = []
        for line in said:
            if not line.is_plain:
                parts.append(self.inline(line, longest))
                continue
            words = self.text_of(line, longest) or clip(self.mask.page_text(line.name), LONGEST_NAME)
            is_bare = len(said) == 1 and words == " ".join(words.split()) and not _CELL_SYNTAX.search(words)
            parts.append(words if is_bare and not words.startswith("…") else quoted(words))
        return " ".join(["[changed]", *parts] if lines[0].marker == "~" else parts)

    def cell_advice(self, lines: Sequence[ShownLine]) -> list[str]:
        """A last line for an outline in which some cell's ref is not written."""
        for row in lines:
            for number, (cell, *_) in enumerate(row.cells, 1):
                if row.ref and cell.ref and cell.is_plain and (cell.name or cell.text):
                    return [self.fill(wording.CELL_REFS, {"example": Phrase(self.ref(f"{row.ref}.{number}"))})]
        return []

    def _value(self, value: Value, style: str) -> str:
        match value:
            case str():
                return self._text(value, style)
            case int() | float():
                return count(int(value), style[1:]) if style.startswith("#") else format(value, style)
            case Element():
                return self._element(value, style)
            case TabName():
                return self.tab_name(value).capitalize() if style == "capital" else self.tab_name(value)
            case Phrase():
                return self.phrase(value)
            case list():
                return ", ".join(self._value(member, style) for member in value) or "nothing"

    def _text(self, text: str, style: str) -> str:
        text = self.mask.requested(text) if style == "path" else self.mask.field(text)
        if style.startswith("block"):
            return as_block(clip(text, int(style.removeprefix("block"))))
        if style.startswith("q"):
            return quoted(clip(text, int(style[1:] or LONGEST_QUOTATION)))
        return _LINE_BREAK.sub("\n    ", clip(text, int(style)) if style.isdigit() else text)

    def _element(self, element: Element, style: str) -> str:
        name = self.mask.page_text(element.name)[:LONGEST_ELEMENT_NAME]
        record = self.mask.page_text(element.record)[:LONGEST_ELEMENT_NAME]
        words = [self._text(element.role, "")] if element.role.startswith("<") else [element.role]
        if name:
            words.append(quoted(name))
        elif element.hint:
            words.append(f"[hint={quoted(self.mask.page_text(element.hint))}]")
        if "place" in style and record and record[:60] not in name:
            words.append(f"in {quoted(record)}")
        if "ref" in style and element.ref:
            words.append(self.ref(element.ref))
        return " ".join(filter(None, words))

    def head(self, line: ShownLine) -> str:
        return f"{line.role} {quoted(clip(self.mask.page_text(line.name), LONGEST_NAME))}" if line.name else line.role

    def text_of(self, line: ShownLine, longest: int) -> str:
        return clip(self.mask.page_text(line.text), longest, line.beyond)

    def state_value(self, state: LineState) -> str:
        value = self.mask.page_text(state.value)
        return quoted(value) if state.is_text else value
