"""Which function runs which tool."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, get_type_hints

import msgspec

from ...shared.errors import Code
from ...shared.replies.records import BatchPosition
from ...shared.tools import CATALOGUE, Tool, browser
from ...shared.viewing import MOST_HELD_SECONDS
from ..errors import StepError
from ..steps.interruptions import watched
from ..steps.readiness import get_ready
from ..steps.restoring import on_restored_page
from ..steps.step import Step

T = TypeVar("T", bound=Tool)
Handler = Callable[[Step, T], Coroutine[Any, Any, None]]
F = TypeVar("F", bound=Handler[Any])
HANDLERS: dict[type[Tool], Handler[Any]] = {}


def handler(function: F) -> F:
    """Enters a function for the tools that its `tool` parameter is annotated with."""
    annotation = get_type_hints(function)["tool"]
    for tool in CATALOGUE.values():
        if issubclass(tool, annotation):
            HANDLERS[tool] = function
    return function


async def perform(step: Step, tool: Tool) -> None:
    if isinstance(tool, browser.Batch):
        await _perform_batch(step, tool)
    else:
        with step.tracer.following(tool):
            await watched(step, HANDLERS[type(tool)](step, tool))


async def _wait_for_person(step: Step) -> None:
    person = step.session.person
    if person.holds:
        with step.deadline.paused():
            has_left = await person.has_left(MOST_HELD_SECONDS - step.deadline.seconds_paused)
        if not has_left:
            raise StepError(Code.BUSY, "A person is driving your tab, so this step did not run. Retry in 60 s.")


async def _perform_batch(step: Step, batch: browser.Batch) -> None:
    """Each step is checked and watched as a call would be, so a dialog or a closed tab ends only that step."""
    for number, part in enumerate(batch.steps, 1):
        tool = msgspec.convert(part.arguments or {}, CATALOGUE[part.tool])
        step.report.begin_batch_step(BatchPosition(number, len(batch.steps), part.tool))
        step.focus.start_over()
        await _wait_for_person(step)
        await get_ready(step, tool)
        async with on_restored_page(step, tool, perform):
            await perform(step, tool)
        await step.session.capture()  # The next step may leave this page.
        if step.report.page is not step.session.tabs.strip.current:
            step.report.show_no_page()
    step.report.keep_output()
