"""A result as JSON data, for programs. It is masked as the text is, and bounded by the same limit."""

import contextlib
import csv
import io
import json
from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict

from ..text import byte_size, well_formed
from ..wire import ALSO_AT
from .capping import cap
from .layout import DIALECTS, SPARE_CHARACTERS, entry_text, masked_text
from .records import (
    Action,
    Changes,
    Element,
    Entry,
    Excerpt,
    Output,
    PageSnapshot,
    Phrase,
    SavedFile,
    ScriptValue,
    ShownLine,
    StepResult,
    TabList,
    Text,
    Value,
)
from .renderer import Renderer

Json = dict[str, Any]


class ElementData(TypedDict):
    role: str
    name: str
    hint: str
    record: str
    ref: str
    frame: str
    text: NotRequired[str]
    states: NotRequired[dict[str, str]]
    box: NotRequired[list[int]]


class ActionData(TypedDict):
    kind: str
    target: ElementData | None
    text: str


class EventData(TypedDict):
    kind: str
    text: str


class TabData(TypedDict):
    index: int
    url: str
    title: str
    current: bool


class StepData(TypedDict):
    url: str | None
    title: str | None
    status: int | None
    result: Any
    result_is_cut: bool
    notices: list[str]
    actions: list[ActionData]
    events: list[EventData]
    pending: list[str]
    files: list[str]
    elements: list[ElementData]
    tabs: NotRequired[list[TabData]]
    rows: NotRequired[list[Any]]
    target_id: NotRequired[str]


def structured(result: StepResult, dialect: str, limit: int, notices: Sequence[str] = ()) -> Json:
    renderer = DIALECTS[dialect](result.secrets)
    mask, entries = renderer.mask, result.entries
    value, is_cut = _output(renderer, result.output, limit) if result.output else (None, False)
    if isinstance(result.view, PageSnapshot) and result.view.is_observation:
        value = entry_text(renderer, result.view, None, limit)
        is_cut = any(line.note and line.note.kind == "lines" for line in result.view.lines)
    said = [entry_text(renderer, entry, None, limit) for entry in entries if isinstance(entry, Phrase)]
    data: StepData = {
        "url": result.page and mask.field(result.page.url),
        "title": result.page and mask.field(result.page.title),
        "status": result.page and result.page.status,
        "result": value,
        "result_is_cut": is_cut,
        "notices": [*map(mask.field, notices), *said],
        "actions": [_action(renderer, entry) for entry in entries if isinstance(entry, Action)],
        "events": [{"kind": event.kind, "text": renderer.event(event)} for event in result.events],
        "pending": [renderer.phrase(note) for note in result.pending],
        "files": [mask.requested(path).rpartition(ALSO_AT)[2] for path in files_of(result)],
        "elements": [_element(renderer, element) for element in _elements(result) if element.ref],
    }
    if isinstance(result.view, PageSnapshot) and result.view.target_id:
        data["target_id"] = result.view.target_id
    if isinstance(result.output, Text) and result.output.format in ("csv", "json") and not is_cut:
        with contextlib.suppress(ValueError, csv.Error):  # It was read from an offset.
            data["rows"] = _rows(str(value), result.output.format)
    for tabs in (entry.tabs for entry in entries if isinstance(entry, TabList)):
        data["tabs"] = [
            {
                "index": tab.name.index,
                "url": mask.field(tab.url),
                "title": mask.field(tab.title),
                "current": tab.is_current,
            }
            for tab in tabs
        ]
    return json.loads(well_formed(json.dumps(data, ensure_ascii=False)))


def files_of(result: StepResult) -> list[str]:
    saved = [entry.path for entry in result.entries if isinstance(entry, SavedFile)]
    return saved + [str(event.values["path"]) for event in result.events if event.kind == "downloaded"]


def _output(renderer: Renderer, output: Output, limit: int) -> tuple[object, bool]:
    """Its value, and whether that is only the start of its text."""
    if not isinstance(output, ScriptValue | Text):
        return entry_text(renderer, output, None, limit), False
    text = masked_text(renderer, output)
    if output.size or byte_size(text) > limit:
        return cap(text, limit, output.size), True
    if isinstance(output, Text):
        return text, output.remaining > 0
    with contextlib.suppress(ValueError):  # A secret that is a number leaves no JSON when it is masked.
        return None if text == "undefined" else json.loads(text), False
    return text, False


def _rows(text: str, format: str) -> list[Any]:
    """Of CSV, each is a list, and a header is the first."""
    return json.loads(text) if format == "json" else list(csv.reader(io.StringIO(text, newline="")))


def _element(renderer: Renderer, element: Element | ShownLine) -> ElementData:
    mask = renderer.mask.page_text
    data = ElementData(role=element.role, name=mask(element.name), hint="", record="", ref=element.ref, frame="")
    if isinstance(element, Element):
        data.update(hint=mask(element.hint), record=mask(element.record), frame=renderer.mask.field(element.frame))
        return data
    states = {state.name: mask(state.value) if state.is_text else state.value for state in element.states}
    data["hint"] = states.pop("hint", "")
    if box := states.pop("box", ""):
        data["box"] = [int(each) for each in box.split(",")]
    if states:
        data["states"] = states
    if element.text:
        text = mask(element.text)
        data["text"] = f"{text[:-SPARE_CHARACTERS]}…" if element.beyond else text
    return data


def _action(renderer: Renderer, action: Action) -> ActionData:
    target = action.target and _element(renderer, action.target)
    return {"kind": action.kind, "target": target, "text": renderer.action(action)}


def _of_lines(lines: Sequence[ShownLine]) -> Iterator[ShownLine]:
    for line in lines:
        yield line
        for cell in line.cells:
            yield from _of_lines(cell)


def _elements_in(record: Entry | Changes | Value | None) -> Iterator[Element | ShownLine]:
    match record:
        case PageSnapshot() | Changes() | Excerpt():
            yield from _of_lines(record.lines)
        case Element():
            yield record
        case Phrase():
            for value in record.values.values():
                yield from _elements_in(value)
        case _:
            pass


def _elements(result: StepResult) -> Iterator[Element | ShownLine]:
    """Those that the reply shows, in its order. Where it spares the agent a part of the page, in the page's order."""
    for record in (*result.entries, result.output):
        yield from _elements_in(record)
    of_page = list(_of_lines(result.whole_view))
    refs = {element.ref for element in of_page}
    yield from of_page
    yield from (element for element in _elements_in(result.view) if element.ref not in refs)
