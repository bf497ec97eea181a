"""Clicking, hovering and dragging."""

import asyncio
import mimetypes
from collections.abc import Sequence

from playwright.async_api import Error, Page

from ...shared.errors import Code, FleetError
from ...shared.tools import browser
from .. import targets
from ..page.records import DroppedFile, Point, Refused
from ..step import Step
from ..targets import Target
from .handlers import handler

LARGEST_DROP = 50 * 2**20


async def _press(page: Page, point: Point, button: browser.Button, times: int, keys: Sequence[str]) -> None:
    try:
        for key in keys:
            await page.keyboard.down(key)
        await page.mouse.click(*point, button=button, click_count=times)
    finally:
        for key in keys:
            await page.keyboard.up(key)


async def click_on(
    target: Target, button: browser.Button = "left", times: int = 1, modifiers: Sequence[browser.Modifier] = ()
) -> None:
    step, tab = target.step, target.tab
    missed = ""
    for _ in range(3):
        prepared = await target.prepare("enabled", "point", "guard")
        assert prepared.point
        # Said first, since a dialog or a closing tab may end the call during the press.
        step.reply.say(f"{'Double-clicked' if times == 2 else 'Clicked'} {prepared.description}.")
        # Shielded: a dialog must not leave a modifier held down.
        await asyncio.shield(tab.tasks.spawn(_press(tab.page, prepared.point, button, times, modifiers), Error))
        seen = await step.settle(tab, acted_in=target.document.frame, scrolled=prepared.scrolled)
        if not (missed := next((each.missed for each in seen if each.missed), "")):
            return
        step.reply.facts.pop()
    raise await target.explain(Refused("blocked", missed))


@handler
async def click(step: Step, tool: browser.Click) -> None:
    target = await targets.find(step, tool.ref, tool.element)
    await click_on(target, tool.button, 2 if tool.doubleClick else 1, tool.modifiers or ())


async def _move_onto(target: Target) -> tuple[str, Point]:
    prepared = await target.prepare("point")
    assert prepared.point
    await target.tab.page.mouse.move(*prepared.point)
    return prepared.description, prepared.point


@handler
async def hover(step: Step, tool: browser.Hover) -> None:
    target = await targets.find(step, tool.ref, tool.element)
    description, _ = await _move_onto(target)
    step.reply.say(f"Hovered over {description}.")
    await step.settle(target.tab, acted_in=target.document.frame, scrolled=True)


@handler
async def drop(step: Step, tool: browser.Drop) -> None:
    if not (tool.paths or tool.data):
        raise FleetError(Code.INVALID_ARGUMENT, "Give `paths` or `data` to drop.")
    target = await targets.find(step, tool.ref, tool.element)
    copies = [await step.seat.files.fetch(path) for path in tool.paths or []]
    if sum(copy.stat().st_size for copy in copies) > LARGEST_DROP:
        raise FleetError(Code.TOO_LARGE, f"A drop may hold {LARGEST_DROP >> 20} MB. Use browser_file_upload instead.")
    files = [
        DroppedFile(copy.name, mimetypes.guess_type(copy.name)[0] or "application/octet-stream", copy.read_bytes())
        for copy in copies
    ]
    prepared = await target.prepare("point")
    async with target.explaining() as reader:
        await reader.drop(target.id, files, tool.data or {})
    step.reply.say(f"Dropped on {prepared.description}.")
    await step.settle(target.tab, acted_in=target.document.frame)


@handler
async def drag(step: Step, tool: browser.Drag) -> None:
    source = await targets.find(step, tool.startRef, tool.startElement)
    goal = await targets.find(step, tool.endRef, tool.endElement)
    onto = (await goal.prepare("point")).description
    dragged, (x, y) = await _move_onto(source)
    mouse = source.tab.page.mouse
    await mouse.down()
    try:
        # Libraries begin a drag only after some movement, and find the drop target only on a later one.
        await mouse.move(x + 6, y + 6, steps=2)
        if not (end := await goal.centre()):
            raise FleetError(Code.NOT_ACTIONABLE, f"{onto} disappeared during the drag. Take a snapshot.")
        await mouse.move(*end, steps=6)
        await mouse.move(*end)
    finally:
        # It is not awaited on the way out, since a dialog would hold it.
        release = source.tab.tasks.spawn(mouse.up(), Error)
    await asyncio.shield(release)
    step.reply.say(f"Dragged {dragged} onto {onto}.")
    await step.settle(source.tab, acted_in=goal.document.frame)
