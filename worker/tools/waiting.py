"""Waiting until a page shows something, is somewhere, or has come to rest."""

import asyncio
import fnmatch
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ...shared.errors import Code
from ...shared.replies.records import Phrase, phrase
from ...shared.tools import browser
from ..errors import StepError
from ..page.records import DocumentGone, Refusal
from ..snapshots.lines import Line
from ..snapshots.matching import shows
from ..steps.step import Step
from ..steps.targets import Target
from ..tabs.tab import Tab
from .handlers import handler

POLL_SECONDS = 0.05
QUIET_SECONDS = 0.5
_NUMBER = re.compile(r"\d+")
Check = Callable[[], Awaitable[bool]]


@dataclass(frozen=True)
class _Goal:
    wording: Phrase
    is_met: Check


async def _poll(step: Step, is_met: Check, seconds: float) -> bool:
    tab = step.focus.tab()
    end = time.monotonic() + min(seconds, step.deadline.seconds_left)
    step.report.show_changes(tab)
    while True:
        started = time.monotonic()
        await step.settler.look(tab)
        if await is_met():
            return True
        now = time.monotonic()
        if now >= end:
            return False
        # A large page is read less often, to leave it time to run.
        await asyncio.sleep(min(max(POLL_SECONDS, 2 * (now - started)), end - now))


def _of_page(condition: Callable[[], bool]) -> Check:
    async def is_met() -> bool:
        return condition()

    return is_met


async def wait_until(step: Step, condition: Callable[[list[Line]], bool], seconds: float) -> bool:
    view = step.focus.tab().view
    return await _poll(step, _of_page(lambda: condition(view.lines)), seconds)


def _is_at(url: str, wanted: str) -> bool:
    # Only the star is special: addresses hold question marks and brackets of their own.
    return wanted in url or fnmatch.fnmatchcase(url, re.sub(r"([?\[])", r"[\1]", wanted))


def _in_state(step: Step, tool: browser.WaitFor) -> _Goal:
    state = tool.state or "visible"
    found: Target | None = None

    async def is_met() -> bool:
        nonlocal found
        try:
            # Once found it is kept, since its name may change with its state.
            found = found or await step.find(tool.ref, tool.element, field=state.endswith("checked"), waits=False)
            states = await found.reader.element_states(found.id)
        except (Refusal, DocumentGone):
            found = None
            states = ["hidden"]
        except StepError as error:
            if error.code != Code.NOT_FOUND and not (error.code == Code.STALE_REF and state == "hidden"):
                raise
            states = ["hidden"]
        return state in states

    return _Goal(phrase("{element:q} is {state}", element=tool.element or tool.ref or "", state=state), is_met)


def _quiet(step: Step, tab: Tab) -> _Goal:
    last: list[tuple[int, str]] = []
    since = time.monotonic()

    async def is_met() -> bool:
        nonlocal last, since
        # Without numbers, or a page with a clock would never be quiet.
        shown = [(line.key, _NUMBER.sub("", line.name + line.states + line.text)) for line in tab.view.lines]
        pending = await step.settler.still_pending(tab)
        step.report.show_changes(tab, pending)
        if pending or tab.navigating or shown != last:
            last = shown
            since = time.monotonic()
        return time.monotonic() - since >= QUIET_SECONDS

    return _Goal(phrase("the page is quiet"), is_met)


def _goals(step: Step, tool: browser.WaitFor) -> list[_Goal]:
    tab = step.focus.tab()
    goals: list[_Goal] = []
    if shown := tool.text:
        goals.append(_Goal(phrase("{text:q} is shown", text=shown), _of_page(lambda: shows(tab.view.lines, shown))))
    if gone := tool.textGone:
        goals.append(_Goal(phrase("{text:q} is gone", text=gone), _of_page(lambda: not shows(tab.view.lines, gone))))
    if url := tool.url:
        is_there = _of_page(lambda: not tab.navigating and _is_at(step.session.searchable(tab.url), url))
        goals.append(_Goal(phrase("the address matches {url:q}", url=url), is_there))
    if tool.ref or tool.element or tool.state:
        goals.append(_in_state(step, tool))
    if tool.quiet:
        goals.append(_quiet(step, tab))
    return goals


async def _await_goals(step: Step, tool: browser.WaitFor) -> None:
    goals = _goals(step, tool)
    unmet = goals

    async def are_met() -> bool:
        nonlocal unmet
        unmet = [goal for goal in goals if not await goal.is_met()]
        return not unmet

    if not await _poll(step, are_met, tool.time or step.deadline.seconds_left):
        step.report.expect_no_change()
        template = "Waited in vain until {goals}. Check the page, or give a longer `time`."
        raise StepError(Code.TIMEOUT, template, goals=[goal.wording for goal in unmet])
    if tool.url:  # A new document may not have drawn itself yet.
        await step.settler.settle(step.focus.tab())
    step.report.say("Waited until {goals}.", goals=[goal.wording for goal in goals])


@handler
async def wait_for(step: Step, tool: browser.WaitFor) -> None:
    if any((tool.text, tool.textGone, tool.url, tool.quiet, tool.ref, tool.element, tool.state)):
        await _await_goals(step, tool)
        return
    if tool.time is None:
        raise StepError(Code.INVALID_ARGUMENT, "Give `text`, `textGone`, an element, `url`, `quiet` or `time`.")
    tab = step.focus.tab() if step.focus.current else None
    await asyncio.sleep(tool.time)
    step.report.say("Waited {seconds:g} s.", seconds=tool.time)
    if tab:
        await step.settler.look(tab)
        step.report.show_changes(tab)
