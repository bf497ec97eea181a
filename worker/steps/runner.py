"""Runs one call: its turn, its deadline, its checkpoint and its result."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from playwright.async_api import Error

from ...shared.errors import Code, FleetError, file_error
from ...shared.replies.records import Failure, Phrase, StepResult, phrase
from ...shared.tools import Tool, browser
from ..errors import StepError, phrase_of
from .checkpointing import save_checkpoint
from .expecting import check_expectation
from .interruptions import TabLost, effect, explain_browser_error, stop_work
from .progress import Progress
from .readiness import get_ready
from .restoring import hand_to_script, on_restored_page
from .result import build_result
from .step import Step

Perform = Callable[[Step, Tool], Awaitable[None]]


async def run(step: Step, tool: Tool, progress: Progress, perform: Perform) -> StepResult:
    session = step.session
    takes_turn = not (tool.skips_queue and session.turn.locked())
    if takes_turn:
        await _await_turn(step)
    try:
        failure = None
        try:
            try:
                await _run_in_time(step, tool, progress, perform, takes_turn=takes_turn)
            except TabLost:
                step.focus.start_over()
                await _run_in_time(step, tool, progress, perform, takes_turn=takes_turn)
        except FleetError as error:
            progress.failed(error.code, has_result=step.report.has_result, has_tab=bool(step.focus.working_on))
            failure = Failure(error.code, _placed_in_batch(step, tool, phrase_of(error)))
        await save_checkpoint(step, tool)
        if step.is_for_viewer:
            return StepResult(failure=failure, next_ref=session.refs.next)
        result = build_result(step, failure)
        session.refs.forget_left_pages(lambda key: any(tab.view.holding(key) for tab in session.tabs.strip))
        session.refs.prune(lambda: (line for tab in session.tabs.strip for line in tab.view.lines))
        return result
    finally:
        progress.close()
        if takes_turn:
            session.turn.release()


async def _await_turn(step: Step) -> None:
    try:
        async with asyncio.timeout_at(step.deadline.at):
            await step.session.turn.acquire()
    except TimeoutError:
        cause = "This session's earlier calls used up the deadline, so this one did not run."
        raise FleetError(Code.TIMEOUT, f"{cause} Send it again, or use another `session`.") from None


async def _run_in_time(step: Step, tool: Tool, progress: Progress, perform: Perform, *, takes_turn: bool) -> None:
    step.report.follow(progress)
    step.tracer.start_over()
    progress.expect(type(tool))
    try:
        async with step.deadline.enforced():
            if takes_turn:
                await get_ready(step, tool)
            async with on_restored_page(step, tool, perform) if takes_turn else contextlib.nullcontext():
                await perform(step, tool)
            if step.is_for_script:
                await hand_to_script(step, perform)
            if step.expected:
                await check_expectation(step, step.expected)
    except TimeoutError:
        template = "The call did not finish within {seconds:.3g} s (its deadline, or --timeout-call). {cause}"
        template += "" if tool.spec.read_only else effect(step)
        cause = await stop_work(step.focus.working_on)
        raise StepError(Code.TIMEOUT, template, seconds=step.deadline.seconds, cause=cause) from None
    except asyncio.CancelledError:
        step.session.tasks.spawn(stop_work(step.focus.working_on))
        raise
    except OSError as error:
        raise file_error(error, "write a temporary file") from error
    except Error as error:
        await explain_browser_error(step, error)


def _placed_in_batch(step: Step, tool: Tool, message: Phrase) -> Phrase:
    position = step.report.position
    if not (position and isinstance(tool, browser.Batch)):
        return message
    not_run: list[str | Phrase] = [
        phrase("step {number} ({tool})", number=number, tool=later.tool)
        for number, later in enumerate(tool.steps, 1)
        if number > position.number
    ]
    template = "Step {number} ({tool}) failed; the steps before it were done. {message}"
    template += " Not run: {not_run}." if not_run else ""
    return phrase(template, number=position.number, tool=position.tool, message=message, not_run=not_run)
