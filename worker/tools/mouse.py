"""Clicking, hovering and dragging."""

import asyncio
import mimetypes
from collections.abc import Sequence

from playwright.async_api import Error, Page

from ...shared.errors import Code
from ...shared.tools import browser
from ..errors import StepError
from ..page.records import DroppedFile, Point
from ..steps.step import PressMissed, Step
from ..steps.targets import Target
from .handlers import handler

LARGEST_DROP = 50 * 2**20
MOST_PRESSES = 3


async def _press(page: Page, point: Point, button: browser.Button, times: int, keys: Sequence[str]) -> None:
    try:
        for key in keys:
            await page.keyboard.down(key)
        await page.mouse.click(*point, button=button, click_count=times)
    finally:
        for key in keys:
            await page.keyboard.up(key)


async def click_on(
    step: Step,
    target: Target,
    button: browser.Button = "left",
    times: int = 1,
    modifiers: Sequence[browser.Modifier] = (),
) -> None:
    tab = target.tab
    for attempt in range(1, MOST_PRESSES + 1):
        try:
            async with step.acting_on(target, "enabled", "point", "guard") as ready:
                step.report.act("double_clicked" if times == 2 else "clicked", ready.element)
                # Shielded: a dialog must not leave a modifier held down.
                await asyncio.shield(tab.tasks.spawn(_press(tab.page, ready.point, button, times, modifiers), Error))
            return
        except PressMissed as missed:
            step.report.retract_action()
            if attempt == MOST_PRESSES:
                raise await step.checks.explain(target, missed.why) from None


@handler
async def click(step: Step, tool: browser.Click) -> None:
    target = await step.find(tool.ref, tool.element)
    await click_on(step, target, tool.button, 2 if tool.doubleClick else 1, tool.modifiers or ())


@handler
async def hover(step: Step, tool: browser.Hover) -> None:
    target = await step.find(tool.ref, tool.element)
    async with step.acting_on(target, "point", scrolls=True) as ready:
        step.report.act("hovered", ready.element)
        await target.tab.page.mouse.move(*ready.point)


@handler
async def drop(step: Step, tool: browser.Drop) -> None:
    if not (tool.paths or tool.data):
        raise StepError(Code.INVALID_ARGUMENT, "Give `paths` or `data` to drop.")
    target = await step.find(tool.ref, tool.element)
    copies = [await step.session.files.fetch(path) for path in tool.paths or []]
    if sum(copy.stat().st_size for copy in copies) > LARGEST_DROP:
        raise StepError(
            Code.TOO_LARGE, "A drop may hold {most} MB. Use {browser_file_upload} instead.", most=LARGEST_DROP >> 20
        )
    files = [
        DroppedFile(copy.name, mimetypes.guess_type(copy.name)[0] or "application/octet-stream", copy.read_bytes())
        for copy in copies
    ]
    async with step.acting_on(target, "point") as ready:
        async with step.checks.reading(target) as reader:
            await reader.drop(target.id, files, tool.data or {})
        step.report.act("dropped", ready.element)


@handler
async def drag(step: Step, tool: browser.Drag) -> None:
    source = await step.find(tool.startRef, tool.startElement)
    goal = await step.find(tool.endRef, tool.endElement)
    mouse = source.tab.page.mouse
    async with step.acting_on(goal, "point") as onto:
        dragged = await step.checks.prepare(source, "point")
        x, y = dragged.point
        await mouse.move(x, y)
        await mouse.down()
        try:
            # Libraries begin a drag only after some movement, and find the drop target only on a later one.
            await mouse.move(x + 6, y + 6, steps=2)
            if not (end := await step.checks.centre(goal)):
                raise StepError(
                    Code.NOT_ACTIONABLE, "{goal} disappeared during the drag. Take a snapshot.", goal=onto.element
                )
            await mouse.move(*end, steps=6)
            await mouse.move(*end)
        finally:
            # It is not awaited on the way out, since a dialog would hold it.
            release = source.tab.tasks.spawn(mouse.up(), Error)
        step.report.act("dragged", dragged.element, onto=onto.element)
        await asyncio.shield(release)
