"""A result as JSON data, for programs. It is masked as the text is, and bounded by the same limit."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..text import byte_size, well_formed
from .capping import cap
from .layout import DIALECTS, entry_text, masked_text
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


def structured(result: StepResult, dialect: str, limit: int, notices: Sequence[str] = ()) -> Json:
    renderer = DIALECTS[dialect](result.secrets)
    mask, entries = renderer.mask, result.entries
    value, is_cut = _output(renderer, result.output, limit) if result.output else (None, False)
    said = [entry_text(renderer, entry, None, limit) for entry in entries if isinstance(entry, Phrase)]
    data: Json = {
        "url": result.page and mask.field(result.page.url),
        "title": result.page and mask.field(result.page.title),
        "result": value,
        "result_is_cut": is_cut,
        "notices": [*map(mask.field, notices), *said],
        "actions": [_action(renderer, entry) for entry in entries if isinstance(entry, Action)],
        "events": [{"kind": event.kind, "text": renderer.event(event)} for event in result.events],
        "pending": [renderer.phrase(note) for note in result.pending],
        "files": [mask.requested(path) for path in files_of(result)],
        "elements": [_element(renderer, element) for element in _elements(result) if element.ref],
    }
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


def _element(renderer: Renderer, element: Element) -> Json:
    texts = {"name": element.name, "hint": element.hint, "record": element.record}
    described = {"role": element.role, **{key: renderer.mask.page_text(text) for key, text in texts.items()}}
    return {**described, "ref": element.ref, "frame": renderer.mask.field(element.frame)}


def _action(renderer: Renderer, action: Action) -> Json:
    target = action.target and _element(renderer, action.target)
    return {"kind": action.kind, "target": target, "text": renderer.action(action)}


def _of_lines(lines: Sequence[ShownLine]) -> Iterator[Element]:
    for line in lines:
        hint = next((state.value for state in line.states if state.name == "hint"), "")
        yield Element(role=line.role, name=line.name, hint=hint, ref=line.ref)
        for cell in line.cells:
            yield from _of_lines(cell)


def _elements_in(record: Entry | Changes | Value | None) -> Iterator[Element]:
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


def _elements(result: StepResult) -> Iterator[Element]:
    """Those that the reply shows, in its order. Where it spares the agent a part of the page, in the page's order."""
    for record in (*result.entries, result.output):
        yield from _elements_in(record)
    of_page = list(_of_lines(result.whole_view))
    refs = {element.ref for element in of_page}
    yield from of_page
    yield from (element for element in _elements_in(result.view) if element.ref not in refs)
