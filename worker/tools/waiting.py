"""Waiting until a page shows something."""

import asyncio
from collections.abc import Callable

from ...shared.errors import Code
from ...shared.replies.records import phrase
from ...shared.tools import browser
from ..errors import StepError
from ..snapshots.matching import shows
from ..snapshots.outline import Line
from ..steps.step import Step
from .handlers import handler

POLL_SECONDS = 0.05


async def wait_until(step: Step, condition: Callable[[list[Line]], bool], seconds: float) -> bool:
    tab = step.focus.tab()
    loop = asyncio.get_running_loop()
    end = loop.time() + min(seconds, step.deadline.seconds_left)
    step.report.show_changes(tab)
    while True:
        started = loop.time()
        await step.settler.look(tab)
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
            goal for text, goal in ((tool.text, "{shown:q} is shown"), (tool.textGone, "{gone:q} is gone")) if text
        ]
        goal = phrase(" and ".join(goals), shown=tool.text or "", gone=tool.textGone or "")
        if not await wait_until(step, holds, tool.time or step.deadline.seconds_left):
            step.report.expect_no_change()
            raise StepError(
                Code.TIMEOUT, "Waited in vain until {goal}. Check the page, or give a longer `time`.", goal=goal
            )
        step.report.say("{goal}.", goal=goal)
    elif tool.time is not None:
        tab = step.focus.tab() if step.focus.current else None
        await asyncio.sleep(tool.time)
        step.report.say("Waited {seconds:g} s.", seconds=tool.time)
        if tab:
            await step.settler.look(tab)
            step.report.show_changes(tab)
    else:
        raise StepError(Code.INVALID_ARGUMENT, "Give `text`, `textGone` or `time`.")
