"""Running the caller's own code."""

import json
from typing import cast

from playwright.async_api import Error

from ...shared.errors import Code, FleetError
from ...shared.text import clip
from ...shared.tools import browser
from .. import targets
from ..page.records import Refusal, Script
from ..script_host import ScriptHost
from ..step import Step
from ..tab import Tab
from ..targets import Target
from .handlers import handler


async def run_script(
    step: Step, script: Script, elements: list[Target], filename: str | None, *, settle: bool = True
) -> None:
    tab = await step.tab_or_new()
    document = elements[0].document if elements else None
    frame = document.frame if document else tab.frames.main
    if any(each.document is not document for each in elements):
        raise FleetError(Code.INVALID_ARGUMENT, "The elements are in different frames. Pass those of one frame.")
    for each in elements:
        await each.prepare()
    await step.arm(tab, but=frame)
    step.patient, moves, seen = True, tab.moves, ()
    try:
        result, seen = await tab.view.evaluate(script, document, [each.id for each in elements])
        await step.give(result, filename)
    except Refusal as refusal:
        raise (await elements[0].explain(refusal.why) if elements else targets.script_error(refusal.why)) from None
    except Error:
        if tab.is_gone or not await tab.changed.until(lambda: tab.navigating or tab.moves != moves, 0.5):
            raise
        step.reply.say("The page navigated before the function returned, so there is no result.")
    step.patient = step.reply.announces_no_change = False
    if settle:
        await step.settle(tab, acted_in=frame, lazy=True, seen=seen if tab.moves == moves else ())


@handler
async def evaluate(step: Step, tool: browser.Evaluate) -> None:
    elements = [await targets.find(step, tool.ref, tool.element)] if tool.ref or tool.element else []
    await run_script(step, Script(tool.function), elements, tool.filename)


async def run_in_node(step: Step, tab: Tab, job: dict[str, object]) -> str:
    seat = step.seat
    if step.browser.spec.bridge_token:
        raise FleetError(
            Code.FORBIDDEN, "This does not run in a person's own Chrome. Use browser_evaluate, or a launched browser."
        )
    if not (seat.script_host and seat.script_host.alive):
        seat.script_host = await ScriptHost.start()
    step.patient = True
    try:
        return await seat.script_host.run({"endpoint": await step.browser.endpoint(), "targetId": tab.target_id, **job})
    finally:
        step.patient = False
        tab.context.jar.cookies_changed()


@handler
async def run_code(step: Step, tool: browser.RunCode) -> None:
    seat = step.seat
    code = await seat.files.read_text(tool.filename) if tool.filename else tool.code
    if not code:
        raise FleetError(Code.INVALID_ARGUMENT, "Give `code`: async (page) => …")
    tab = await step.tab_or_new()
    await step.arm(tab)
    step.reply.result = await run_in_node(step, tab, {"code": code})
    step.reply.announces_no_change = False
    await step.settle(tab)


@handler
async def reach(step: Step, tool: browser.Get | browser.CallPath) -> None:
    given: list[object] | None = None
    if isinstance(tool, browser.CallPath):
        try:
            parsed: object = json.loads(tool.args or "[]")
        except ValueError:  # Plain text is the one argument.
            parsed = tool.args
        given = cast(list[object], parsed) if isinstance(parsed, list) else [parsed]
    await run_script(step, Script(path=tool.path, given=given), [], None, settle=not tool.spec.read_only)
    if step.reply.result:
        outcome, step.reply.result = json.loads(step.reply.result), None
        if error := outcome.get("error"):
            raise FleetError(Code(error["code"]), clip(error["message"], 2_000))
        step.reply.result = json.dumps(outcome["result"], ensure_ascii=False)
