"""Snapshots of a page."""

import msgspec

from ...shared.errors import Code
from ...shared.replies.records import (
    LONGEST_TEXT,
    PageSnapshot,
    Phrase,
    phrase,
)
from ...shared.tools import browser
from ...shared.tools.base import ElementTool
from ..addresses import BLANK
from ..errors import StepError
from ..snapshots import outline
from ..snapshots.lines import Line
from ..snapshots.matching import best_matches
from ..snapshots.showing import as_element, shown_lines
from ..steps.step import Step
from ..steps.targets import Target
from ..tabs.tab import Tab
from .handlers import handler

HEADROOM = 1_500
"""Bytes of a reply that are kept for the address and events."""
WHOLE = 2**40


async def scope_of(step: Step, tool: ElementTool) -> Target | None:
    if not (tool.ref or tool.element):
        return None
    ref = tool.ref
    if tool.element and not ref:
        # Some of a line's words stand for the whole line here, though for a click they would not.
        tab = step.focus.tab()
        await step.settler.look(tab)
        keys = best_matches(tab.view.lines, tool.element)
        if len(keys) == 1 and (index := tab.view.index_of(keys[0])) is not None:
            ref = step.session.refs.issue(tab.view.lines[index])
    target = await step.find(ref, tool.element)
    await step.checks.prepare(target)
    return target


def name_of_part(step: Step, tab: Tab, key: int) -> Phrase:
    """Of a table or list, with its ref."""
    index = tab.view.index_of(key)
    if index is None:
        return phrase("a list")
    line = tab.view.lines[index]
    return phrase("{element:ref}", element=as_element(line, step.session.refs.issue(line)))


async def with_boxes(tab: Tab, lines: list[Line]) -> list[Line]:
    boxes: dict[int, list[int]] = {}
    for document in tab.view.documents():
        keys = [line.key for line in lines if line.takes_ref and tab.view.holding(line.key) is document]
        found = await document.reader.content.boxes([key - document.base for key in keys])
        boxes.update(zip(keys, found, strict=True))
    return [
        msgspec.structs.replace(line, states=f"{line.states} [box={','.join(map(str, box))}]")
        if (box := boxes.get(line.key))
        else line
        for line in lines
    ]


@handler
async def snapshot(step: Step, tool: browser.Snapshot) -> None:
    tab = await step.focus.tab_or_new()
    target = await scope_of(step, tool)
    seen = step.session.tabs.seen(tab)
    tab.view.forget_readings()
    await (step.settler.settle(tab) if seen.lines is None else step.settler.look(tab))
    lines = await _lines_of(step, target) if target else tab.view.lines
    if not (tool.filename or (target and lines and lines[0].role == "combobox")):
        lines = outline.fold_options(lines)
    if tool.depth is not None:
        lines = [line for line in lines if line.depth <= tool.depth]
    if tool.interactive:
        lines = outline.only_interactive(lines)
    if tool.boxes:
        lines = await with_boxes(tab, lines)
    is_narrowed = bool(target) or tool.interactive or tool.depth is not None
    if_empty = "no_match" if is_narrowed else "blank" if tab.url == BLANK else "nothing"
    issue = step.session.refs.issue
    if tool.filename:
        step.report.show_no_page()
        await step.save(
            PageSnapshot(lines=shown_lines(lines, issue, WHOLE), longest=WHOLE, if_empty=if_empty), tool.filename
        )
        return
    if tool.offset and tool.offset >= len(lines):
        raise StepError(
            Code.INVALID_ARGUMENT, "This snapshot has only {lines:#line}. Use a lower offset.", lines=len(lines)
        )
    longest = step.reply_limit // 5 if target else LONGEST_TEXT
    fitting = outline.fit(lines, max(step.reply_limit - HEADROOM, 500), tool.offset, longest)
    step.report.show_snapshot(
        tab, PageSnapshot(lines=shown_lines(fitting, issue, longest), longest=longest, if_empty=if_empty)
    )
    if not is_narrowed or seen.lines is None:
        seen.note_page()


async def _lines_of(step: Step, target: Target) -> list[Line]:
    view = target.tab.view
    if (index := view.index_of(target.key)) is not None:
        return outline.subtree(view.lines, index)
    # A selector may find a wrapper, which has no line of its own.
    async with step.checks.reading(target) as reader:
        inside = {target.document.base + each for each in await reader.content.ids_within(target.id)}
    lines = [line for line in view.lines if abs(line.key) in inside]
    return outline.at_depth(lines, -min((line.depth for line in lines), default=0))
