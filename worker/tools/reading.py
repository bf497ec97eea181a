"""Looking at a page: snapshots, search, Markdown and waiting for text."""

import asyncio
import re
import sys
from collections.abc import Callable, Sequence

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.text import count, quote
from ...shared.tools import browser
from ...shared.tools.base import ElementTool
from .. import outline, targets
from ..outline import RECORD, Line
from ..patterns import compile_pattern
from ..reply import page_text
from ..step import Step
from ..tab import Tab
from ..targets import Target
from ..view import Document
from .handlers import handler

HEADROOM = 1_500
"""Bytes of a reply that are kept for the address and events."""
POLL_SECONDS = 0.05
_FRAME_PLACEHOLDER = re.compile("\ufdd3(\\d+)\ufdd3")


async def _scope(step: Step, tool: ElementTool) -> Target | None:
    if not (tool.ref or tool.element):
        return None
    target = await targets.find(step, tool.ref, tool.element)
    await target.prepare()
    return target


async def _with_boxes(tab: Tab, lines: list[Line]) -> list[Line]:
    boxes: dict[int, list[int]] = {}
    for document in tab.view.documents():
        keys = [line.key for line in lines if line.takes_ref and tab.view.holding(line.key) is document]
        found = await document.reader.boxes([key - document.base for key in keys])
        boxes.update(zip(keys, found, strict=True))
    return [
        msgspec.structs.replace(line, states=f"{line.states} [box={','.join(map(str, box))}]")
        if (box := boxes.get(line.key))
        else line
        for line in lines
    ]


@handler
async def snapshot(step: Step, tool: browser.Snapshot) -> None:
    tab = await step.tab_or_new()
    target = await _scope(step, tool)
    await (step.settle(tab) if tab.seen_lines is None else step.look(tab))
    lines, longest = tab.view.lines, outline.LONGEST_TEXT
    if target:
        index = tab.view.index_of(target.key)
        if index is None:
            async with target.explaining() as reader:
                ids = await reader.ids_within(target.id)
            inside = {target.document.base + each for each in ids}
            lines = [line for line in lines if abs(line.key) in inside]
            lines = outline.at_depth(lines, -min((line.depth for line in lines), default=0))
        else:
            lines = outline.subtree(lines, index)
        longest = step.reply_limit // 5
    if not (tool.filename or (target and lines and lines[0].role == "combobox")):
        lines = outline.fold_options(lines)
    if tool.depth is not None:
        lines = [line for line in lines if line.depth < max(tool.depth, 1)]
    if tool.interactive:
        lines = outline.only_interactive(lines)
    if tool.boxes:
        lines = await _with_boxes(tab, lines)
    if tool.filename:
        step.reply.page = None
        return await step.give(page_text(tab, step.seat, lines, sys.maxsize), tool.filename)
    if tool.offset and tool.offset >= len(lines):
        raise FleetError(
            Code.INVALID_ARGUMENT, f"This snapshot has only {count(len(lines), 'line')}. Use a lower offset."
        )
    shown = outline.fit(lines, max(step.reply_limit - HEADROOM, 500), tool.offset, longest)
    narrowed = target or tool.interactive or tool.depth is not None
    step.reply.snapshot = "Nothing matches." if narrowed and not shown else page_text(tab, step.seat, shown, longest)
    step.reply.page = tab
    if not narrowed or tab.seen_lines is None:
        tab.seen_lines, tab.seen_document = tab.view.lines, tab.view.main
    return None


def _excerpt(lines: Sequence[Line], index: int) -> list[int]:
    """A match with its ancestors, and with the whole of its record if that is small."""
    parents = outline.ancestors_of(lines, index)
    record = next((each for each in parents if lines[each].flags & RECORD), None)
    if record is not None and (end := outline.end_of(lines, record)) - record <= 20:
        return [*parents, *range(record, end)]
    return [*parents, *range(index, min(outline.end_of(lines, index), index + 5))]


@handler
async def find(step: Step, tool: browser.Find) -> None:
    if bool(tool.text) == bool(tool.regex):
        raise FleetError(Code.INVALID_ARGUMENT, "Give either `text` or `regex`.")
    wanted = " ".join((tool.text or "").casefold().split())
    matches: Callable[[str], bool] = (
        compile_pattern(tool.regex) if tool.regex else lambda text: wanted in text.casefold()
    )
    tab = step.tab()
    await step.look(tab)
    lines = tab.view.lines
    found = [
        index
        for index, line in enumerate(lines)
        if matches(f'{line.role} "{line.name}"{line.states}: {line.text}')
        or matches(outline.without_marks(f"{line.name} {line.text}"))
        or (tool.regex and any(matches(part) for part in (line.name, line.text) if part))
    ]
    if not found:
        return step.reply.say(f"Nothing on the page matches {quote(tool.text or tool.regex or '')}.")
    shown = found[: int(tool.maxResults)]
    more = f"; showing the first {len(shown)}" if len(shown) < len(found) else ""
    step.reply.say(f"{len(found):,} {'match' if len(found) == 1 else 'matches'}{more}.")
    excerpt = [lines[each] for each in sorted({each for index in shown for each in _excerpt(lines, index)})]
    return await step.give(outline.render(excerpt, step.seat.refs.issue), tool.filename)


async def _markdown(document: Document, element: int | None = None) -> str:
    pieces = _FRAME_PLACEHOLDER.split(await document.reader.markdown(element))
    for index in range(1, len(pieces), 2):
        inner = document.inner.get(document.base + int(pieces[index]))
        pieces[index] = await _markdown(inner) if isinstance(inner, Document) else ""
    return "".join(pieces)


@handler
async def read(step: Step, tool: browser.Read) -> None:
    tab = step.tab()
    target = await _scope(step, tool)
    await step.look(tab)
    if target:
        async with target.explaining():
            text = await _markdown(target.document, target.id)
    else:
        text = await _markdown(tab.view.documents()[0])
    page = text[tool.offset :]
    if not tool.filename:
        page = page.encode()[: max(step.reply_limit - HEADROOM, 500)].decode(errors="ignore")
        if (end := tool.offset + len(page)) < len(text):
            page += f"\n[Cut: {len(text) - end:,} more characters. Go on with offset={end}.]"
    await step.give(page or "There is no text here.", tool.filename)


def shows(lines: Sequence[Line], text: str) -> bool:
    everything = " ".join(f"{line.name} {line.text}" for line in lines if line.key > 0)
    # Without spaces, so that text is found across the elements that it runs through.
    wanted, shown = "".join(text.casefold().split()), "".join(everything.casefold().split())
    return wanted in shown or wanted in outline.without_marks(shown)


async def wait_until(step: Step, condition: Callable[[list[Line]], bool], seconds: float) -> bool:
    tab, loop = step.tab(), asyncio.get_running_loop()
    end = loop.time() + min(seconds, step.seconds_left)
    step.reply.page = tab
    while True:
        started = loop.time()
        await step.look(tab)
        if condition(tab.view.lines):
            return True
        if loop.time() >= end:
            return False
        # A large page is read less often, to leave it time to run.
        await asyncio.sleep(min(max(POLL_SECONDS, 2 * (loop.time() - started)), end - loop.time()))


@handler
async def wait_for(step: Step, tool: browser.WaitFor) -> None:
    def holds(lines: list[Line]) -> bool:
        return (not tool.text or shows(lines, tool.text)) and not (tool.textGone and shows(lines, tool.textGone))

    if tool.text or tool.textGone:
        goals = [
            f"{quote(text)} {goal}" for text, goal in ((tool.text, "is shown"), (tool.textGone, "is gone")) if text
        ]
        if not await wait_until(step, holds, tool.time or step.seconds_left):
            step.reply.announces_no_change = False
            raise FleetError(
                Code.TIMEOUT, f"Waited in vain until {' and '.join(goals)}. Check the page, or give a longer `time`."
            )
        step.reply.say(f"{' and '.join(goals)}.")
    elif tool.time is not None:
        tab = step.tab() if step.current else None
        await asyncio.sleep(tool.time)
        step.reply.say(f"Waited {tool.time:g} s.")
        if tab:
            await step.look(tab)
            step.reply.page = tab
    else:
        raise FleetError(Code.INVALID_ARGUMENT, "Give `text`, `textGone` or `time`.")
