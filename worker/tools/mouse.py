"""Clicking, hovering and dropping."""

import asyncio
import mimetypes
from collections.abc import Sequence

from playwright.async_api import Error, Page

from ...shared.errors import Code
from ...shared.tools import browser
from ..errors import StepError
from ..page.records import DroppedFile, Point, Refused
from ..steps.prompts import clear_prompt
from ..steps.step import PressMissed, Step
from ..steps.targets import Ready, Target
from .handlers import handler

LARGEST_DROP = 50 * 2**20
MOST_PRESSES = 3
_SLIPPED = (
    "Pressed on {target}, but it moved before the release and got no click. If the result is missing, click again."
)


async def _press(page: Page, point: Point, button: browser.Button, times: int, keys: Sequence[str]) -> None:
    try:
        for key in keys:
            await page.keyboard.down(key)
        await page.mouse.click(*point, button=button, click_count=times)
    finally:
        for key in keys:
            await page.keyboard.up(key)


def say_slipped(step: Step, target: Target) -> None:
    step.report.say(_SLIPPED, target=target.named)


async def try_click(
    step: Step,
    target: Target,
    button: browser.Button = "left",
    times: int = 1,
    modifiers: Sequence[browser.Modifier] = (),
) -> bool:
    """False if the target got the press and moved before the release. No action is reported then."""
    tab = target.tab
    attempt = 0
    while True:
        attempt += 1
        try:
            async with step.acting_on(target, "enabled", "point", "guard") as ready:
                if ready.facts.point is None:
                    await _activate(step, target, ready, is_plain=button == "left" and times == 1 and not modifiers)
                    return True
                step.report.act("double_clicked" if times == 2 else "clicked", ready.element)
                # Shielded: a dialog must not leave a modifier held down.
                await asyncio.shield(tab.tasks.spawn(_press(tab.page, ready.point, button, times, modifiers), Error))
            if ready.facts.cover:
                step.report.say(
                    "The click went to {cover}, which its widget draws over it.", cover=ready.facts.cover.as_element()
                )
            return True
        except PressMissed as missed:
            step.report.retract_action(swallowed=missed.why.reason != "slipped")
            if missed.why.reason == "slipped":
                return False
            if missed.why.reason == "unheard" and not await clear_prompt(tab):
                raise await step.checks.explain(target, missed.why) from None
            if attempt == MOST_PRESSES:
                raise await step.checks.explain(target, missed.why) from None


async def _activate(step: Step, target: Target, ready: Ready, *, is_plain: bool) -> None:
    if not is_plain:
        raise await step.checks.explain(target, Refused("no_area"))
    step.report.act("clicked", ready.element)
    step.report.say("No pointer can reach it, so it was activated as a screen reader does.")
    async with step.checks.reading(target) as reader:
        await reader.activate(target.id)


@handler
async def click(step: Step, tool: browser.Click) -> None:
    target = await step.find(tool.ref, tool.element)
    if not await try_click(step, target, tool.button, 2 if tool.doubleClick else 1, tool.modifiers or ()):
        say_slipped(step, target)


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
