"""Dragging one element to another, as a hand does."""

import asyncio
import math

from playwright.async_api import Error

from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.replies.records import ActionKind, Element, Phrase, phrase
from ...shared.tools import browser
from ..errors import StepError
from ..page.records import DocumentGone, DragAim, DropPosition, Landing, Point, Refusal
from ..steps.checks import in_tab
from ..steps.step import Step
from ..steps.targets import Target
from .handlers import handler

START_PIXELS = 12
"""Libraries begin a drag only after some movement."""
DWELL_MS = 70
"""Some look for the drop target on a timer of their own."""
DWELLS = 3
"""Together they outlast the animation during which a list is deaf."""
PAUSE_SECONDS = 0.6
MOST_AIMS = 6
_KINDS: dict[DropPosition, ActionKind] = {"on": "dragged", "before": "dragged_before", "after": "dragged_after"}


@handler
async def drag(step: Step, tool: browser.Drag) -> None:
    source = await step.find(tool.startRef, tool.startElement)
    goal = await step.find(tool.endRef, tool.endElement)
    mouse = source.tab.page.mouse
    async with step.acting_on(goal, "point") as onto:
        dragged = await step.checks.prepare(source, "point")
        for reader in {source.reader, goal.reader}:
            ids = [each.id if each.reader is reader else None for each in (source, goal)]
            await reader.begin_drag(ids[0], ids[1], tool.position)
        x, y = dragged.point
        await mouse.move(x, y)
        await mouse.down()
        try:
            await source.reader.settle(PAUSE_SECONDS)  # A list may ask for a long press.
            await mouse.move(x + START_PIXELS, y, steps=3)
            await source.reader.painted()
            await _carry(goal, onto.element, tool.position)
        finally:
            # It is not awaited on the way out, since a dialog would hold it.
            release = source.tab.tasks.spawn(mouse.up(), Error)
        step.report.act(_KINDS[tool.position], dragged.element, onto=onto.element)
        await asyncio.shield(release)
    landing = Landing("gone")
    with ignoring("the drop has led to another page", DocumentGone):
        landing = await source.reader.end_drag()
    if tool.position != "on" and landing.outcome != "gone" and landing.side != tool.position:
        step.report.retract_action()
        template = "{item} was dragged, but did not land {position} {goal}. {where}"
        values = {"item": dragged.element, "position": tool.position, "goal": onto.element}
        raise StepError(Code.NOT_ACTIONABLE, template, **values, where=_where(landing))
    step.report.add(_where(landing))


async def _carry(goal: Target, named: Element, position: DropPosition) -> None:
    """Straight to the goal, since a list on the way would take the item. The goal may then make room, and move."""
    mouse = goal.tab.page.mouse
    held: Point | None = None
    for _ in range(MOST_AIMS):
        aim = await _aim(goal, named, position)
        if held and (aim.is_placed or (not aim.gap and math.dist(aim.point, held) < 2)):
            return
        if aim.gap:  # A list swaps two items only as the pointer passes from one to the other.
            await mouse.move(*aim.gap)
            await goal.reader.painted(DWELL_MS)
        held = aim.point
        for dwell in range(DWELLS):
            await mouse.move(held[0] + dwell % 2, held[1])
            await goal.reader.painted(DWELL_MS)
            if (await _aim(goal, named, position)).is_placed:
                break
        await goal.reader.settle(PAUSE_SECONDS)


async def _aim(goal: Target, named: Element, position: DropPosition) -> DragAim:
    try:
        aim = await goal.reader.aim_drag(position)
        return DragAim(await in_tab(goal, aim.point), aim.is_placed, aim.gap and await in_tab(goal, aim.gap))
    except Refusal:
        raise StepError(
            Code.NOT_ACTIONABLE, "{goal} disappeared during the drag. Take a snapshot.", goal=named
        ) from None


def _where(landing: Landing) -> Phrase:
    if landing.outcome == "gone":
        return phrase("It is no longer shown.")
    if landing.outcome == "unmoved":
        return phrase("It is where it was.")
    template = "A copy is" if landing.outcome == "copied" else "It is now"
    if landing.total > 1:
        template += " item {position} of {total}"
    elif not landing.list:
        return phrase("It has moved.")
    if landing.list:
        template += " in {list:q}"
    if landing.previous:
        template += ", after {previous:q40}"
    if landing.next:
        template += ", before {next:q40}"
    return phrase(
        template + ".",
        position=landing.position,
        total=landing.total,
        list=landing.list,
        previous=landing.previous,
        next=landing.next,
    )
