"""The mouse, by coordinates."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from playwright.async_api import Error, Mouse

from ...shared.replies.records import (
    ActionKind,
    Value,
)
from ...shared.tools import capabilities as tools
from ..steps.step import Step
from .handlers import handler


async def _with_mouse(
    step: Step, kind: ActionKind, move: Callable[[Mouse], Coroutine[Any, Any, None]], **values: Value
) -> None:
    async with step.acting_in(step.focus.tab(), scrolls=True) as tab:
        step.report.act(kind, **values)
        # Shielded: a dialog must not leave a button held down.
        await asyncio.shield(tab.tasks.spawn(move(tab.page.mouse), Error))


@handler
async def move(step: Step, tool: tools.MouseMove) -> None:
    await _with_mouse(step, "moved_mouse", lambda mouse: mouse.move(tool.x, tool.y), x=tool.x, y=tool.y)


@handler
async def click(step: Step, tool: tools.MouseClick) -> None:
    async def press(mouse: Mouse) -> None:
        await mouse.click(tool.x, tool.y, button=tool.button, click_count=int(tool.clickCount), delay=tool.delay)

    await _with_mouse(step, "clicked_point", press, x=tool.x, y=tool.y)


@handler
async def drag(step: Step, tool: tools.MouseDrag) -> None:
    async def pull(mouse: Mouse) -> None:
        await mouse.move(tool.startX, tool.startY)
        await mouse.down()
        await mouse.move(tool.endX, tool.endY, steps=6)
        await mouse.up()

    await _with_mouse(step, "dragged_mouse", pull, x=tool.endX, y=tool.endY)


@handler
async def down(step: Step, tool: tools.MouseDown) -> None:
    await _with_mouse(step, "held_button", lambda mouse: mouse.down(button=tool.button), button=tool.button)


@handler
async def up(step: Step, tool: tools.MouseUp) -> None:
    await _with_mouse(step, "released_button", lambda mouse: mouse.up(button=tool.button), button=tool.button)


@handler
async def wheel(step: Step, tool: tools.MouseWheel) -> None:
    await _with_mouse(step, "turned_wheel", lambda mouse: mouse.wheel(tool.deltaX, tool.deltaY))
