"""Running the caller's own code."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import cast

from playwright.async_api import Error

from ...shared.errors import Code
from ...shared.replies.records import (
    ScriptValue,
)
from ...shared.tools import browser
from ..errors import StepError
from ..page.records import Refusal, Script
from ..steps.checks import script_error
from ..steps.step import Step
from ..steps.targets import Target
from ..tabs.tab import Tab
from .handlers import handler

Take = Callable[[str], Awaitable[None]]
"""Gets a script's value as JSON, before a dialog or a closing tab can cut the wait for the page short."""


_SCROLLING = re.compile(r"\bscroll((Top|Left)\s*[-+]?=(?!=)|(To|By|IntoView\w*)?\()")


async def run_script(step: Step, script: Script, elements: list[Target], take: Take, *, settle: bool = True) -> None:
    tab = await step.focus.tab_or_new()
    document = elements[0].document if elements else None
    frame = document.frame if document else tab.frames.main
    if any(each.document is not document for each in elements):
        raise StepError(Code.INVALID_ARGUMENT, "The elements are in different frames. Pass those of one frame.")
    for each in elements:
        await step.checks.prepare(each)
    await step.settler.arm(tab, but=frame)
    moves = tab.navigation.moves
    try:
        with step.focus.patiently():
            value, seen = await tab.view.evaluate(script, document, [each.id for each in elements])
    except Refusal as refusal:
        raise (await step.checks.explain(elements[0], refusal.why) if elements else script_error(refusal.why)) from None
    except Error:
        if tab.is_gone or not await tab.changed.until(lambda: tab.navigating or tab.navigation.moves != moves, 0.5):
            raise
        step.report.say("The page navigated before the function returned, so there is no result.")
        value, seen = None, ()
    if value is not None:
        await take(value)
    step.report.expect_no_change()
    if settle:
        # A page hears of scrolling only at its next frame, and so does the draft.
        may_scroll = _SCROLLING.search(script.source) is not None
        is_current = tab.navigation.moves == moves and not may_scroll
        await step.settler.settle(tab, acted_in=frame, scrolled=may_scroll, lazy=True, seen=seen if is_current else ())


def into(step: Step, filename: str | None) -> Take:
    return lambda value: step.give(ScriptValue(value), filename)


@handler
async def evaluate(step: Step, tool: browser.Evaluate) -> None:
    elements = [await step.find(tool.ref, tool.element)] if tool.ref or tool.element else []
    script = Script(tool.function, given=tool.args)
    if step.reply_limit > script.room:  # Each value takes a byte at least, so a result that lacks some shows as cut.
        script = Script(tool.function, given=tool.args, room=step.reply_limit)
    await run_script(step, script, elements, into(step, tool.filename))


async def run_in_node(step: Step, tab: Tab, job: dict[str, object]) -> str:
    if not step.browser.spec.kind.has_full_access:
        template = "This does not run in a person's own Chrome. Use {browser_evaluate}, or a launched browser."
        raise StepError(Code.FORBIDDEN, template)
    host = await step.session.script_host()
    try:
        with step.focus.patiently():
            return await host.run(
                {
                    "endpoint": await step.browser.endpoint(),
                    "targetId": tab.devtools.target_id,
                    "testIdAttribute": step.browser.spec.test_id_attribute,
                    **job,
                }
            )
    finally:
        step.session.contexts.of(tab).storage.cookies_changed()


@handler
async def run_code(step: Step, tool: browser.RunCode) -> None:
    code = await step.session.files.read_text(tool.filename) if tool.filename else tool.code
    if not code:
        raise StepError(Code.INVALID_ARGUMENT, "Give `code`: async (page) => …")
    step.report.expect_no_change()
    async with step.acting_in(await step.focus.tab_or_new()) as tab:
        step.report.give(ScriptValue(await run_in_node(step, tab, {"code": code})))


def _arguments(written: str | None) -> list[object]:
    try:
        parsed: object = json.loads(written or "[]")
    except ValueError:  # Plain text is the one argument.
        parsed = written
    return cast(list[object], parsed) if isinstance(parsed, list) else [parsed]


@handler
async def reach(step: Step, tool: browser.Get | browser.CallPath) -> None:
    async def take(value: str) -> None:
        outcome = json.loads(value)
        if error := outcome.get("error"):
            raise StepError(Code(error["code"]), "{message:2000}", message=error["message"])
        step.report.give(ScriptValue(json.dumps(outcome["result"], ensure_ascii=False)))

    given = _arguments(tool.args) if isinstance(tool, browser.CallPath) else None
    await run_script(step, Script(path=tool.path, given=given), [], take, settle=not tool.spec.read_only)
