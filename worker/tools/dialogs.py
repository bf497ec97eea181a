"""Answering alert, confirm, prompt and leave-page dialogs."""

from ...shared.errors import Code
from ...shared.tools import browser
from ..errors import StepError
from ..steps.interruptions import answer_dialog
from ..steps.step import Step
from .handlers import handler


@handler
async def handle_dialog(step: Step, tool: browser.HandleDialog) -> None:
    tabs = (step.focus.current, *step.session.tabs.strip)
    if not (tab := next((tab for tab in tabs if tab and tab.dialog), None)):
        raise StepError(Code.NOT_FOUND, "No dialog is open.")
    await answer_dialog(step, step.focus.work_on(tab), tool.accept, tool.promptText)
    if step.focus.current:
        await step.settler.settle(step.focus.tab())
