"""What a tool answered."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from ...shared.errors import Code, FleetError

_RESULT_HEADING = re.compile("^### Result\n", re.MULTILINE)
_STRING = r'"(?:[^"\\]|\\.)*"'
_STATES = rf'(?: \[(?!ref=)(?:{_STRING}|[^\]"])*\])*'
_ELEMENT = rf"[\w/-]+(?: (?P<name>{_STRING}))?(?P<states>{_STATES})(?: \[ref=(?P<ref>\w+)\])?"
_LINE = re.compile(
    rf'^[^":\n]*?(?P<element>[\w-]+(?: {_STRING})?{_STATES} \[ref=(?P<ref>\w+)\])(?P<rest>.*)', re.MULTILINE
)
_PART = re.compile(rf"{_STRING}|{_ELEMENT}")
_HINT = re.compile(rf"{_STATES} \[hint=({_STRING})\]")


class UnknownOutcome(FleetError):
    """An action was cut short. `outcome` has what is known of its `input` and its writing `requests`."""

    def __init__(self, code: Code, message: str, outcome: dict[str, Any]) -> None:
        super().__init__(code, message)
        self.outcome = outcome


class Box(NamedTuple):
    """In CSS pixels of the viewport."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, kw_only=True)
class Element:
    ref: str
    role: str
    name: str
    hint: str = ""
    text: str = ""
    """Its own text, or a field's value."""
    states: dict[str, str] = field(default_factory=dict[str, str])
    box: Box | None = None
    """From `browser_snapshot(boxes=True)`."""


@dataclass(frozen=True, kw_only=True)
class Tab:
    index: int
    url: str
    title: str
    current: bool


@dataclass(frozen=True)
class Reply:
    text: str
    data: dict[str, Any] = field(default_factory=dict[str, Any])
    """A management tool's answer, or a browser tool's typed result."""
    images: list[bytes] = field(default_factory=list[bytes])

    def __str__(self) -> str:
        return self.text

    def __contains__(self, text: str) -> bool:
        return text in self.text

    @property
    def url(self) -> str | None:
        return self.data.get("url")

    @property
    def title(self) -> str | None:
        return self.data.get("title")

    @property
    def status(self) -> int | None:
        """The HTTP status of the page."""
        return self.data.get("status")

    @property
    def notices(self) -> list[str]:
        return self.data.get("notices", [])

    @property
    def files(self) -> list[str]:
        """What was saved: paths, or over HTTP, URLs."""
        return self.data.get("files", [])

    @property
    def tabs(self) -> list[Tab]:
        return msgspec.convert(self.data.get("tabs", []), list[Tab])

    @property
    def elements(self) -> list[Element]:
        """Those that the reply shows. For the whole page, take those of `browser_snapshot`."""
        return msgspec.convert(self.data.get("elements", []), list[Element])

    @property
    def rows(self) -> list[Any]:
        """Of `browser_read` with the `format` json or csv."""
        if "rows" in self.data:
            return self.data["rows"]
        if self.data.get("result_is_cut"):
            raise FleetError(Code.TOO_LARGE, "The table is too large for a reply. Save it with `filename`.")
        raise FleetError(Code.NOT_FOUND, 'This reply has no rows. Call browser_read(format="json").')

    @property
    def value(self) -> Any:
        """What `browser_evaluate` or `browser_run_code` returned."""
        if self.data.get("result") is not None and not self.data.get("result_is_cut"):
            return self.data["result"]
        if not (heading := _RESULT_HEADING.search(self.text)):
            raise FleetError(Code.NOT_FOUND, "This reply has no result.")
        result = self.text[heading.end() :]
        try:
            return None if result.startswith("undefined") else json.JSONDecoder().raw_decode(result)[0]
        except ValueError:
            raise FleetError(Code.TOO_LARGE, "The result is too large for a reply. Ask for less.") from None

    def ref(self, name: str) -> str:
        """The ref of the first element in this reply that has this name, or else this hint."""
        if ref := self._ref_in_data(name) if "elements" in self.data else self._ref_in_text(name):
            return ref
        raise FleetError(Code.NOT_FOUND, f"This reply shows no element named {name!r}.")

    def _ref_in_data(self, name: str) -> str | None:
        refs = (each["ref"] for key in ("name", "hint") for each in self.data["elements"] if each[key] == name)
        return next(refs, None)

    def _ref_in_text(self, name: str) -> str | None:
        """For a reply that was made from text alone. A page's own words come after a quotation mark or a colon."""
        found = list(_elements_in_text(self.text))
        written = json.dumps(name, ensure_ascii=False)
        return next((each.ref for key in ("name", "hint") for each in found if getattr(each, key) == written), None)


class _Written(NamedTuple):
    """An element in a reply's text, with its name and hint in quotation marks."""

    ref: str
    name: str
    hint: str = ""


def _elements_in_text(text: str) -> Iterator[_Written]:
    for line in _LINE.finditer(text):
        yield from _elements_in_part(line["element"])
        if line["element"].startswith("row ") and line["rest"].startswith(": | "):
            for number, cell in enumerate(line["rest"].removeprefix(": |").split(" |")[:-1], 1):
                content = cell.replace(r"\|", "|").removeprefix(" [changed]").strip()
                if re.fullmatch(_STRING, content):
                    yield _Written(f"{line['ref']}.{number}", content)
                elif '"' in content or "[" in content:
                    yield from _elements_in_part(content)
                elif content:
                    yield _Written(f"{line['ref']}.{number}", f'"{content}"')


def _elements_in_part(text: str) -> Iterator[_Written]:
    for found in _PART.finditer(text):
        if found["ref"]:
            hint = _HINT.match(found["states"])
            yield _Written(found["ref"], found["name"] or "", hint[1] if hint else "")
