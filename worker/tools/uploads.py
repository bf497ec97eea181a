"""Answering a file chooser."""

from ...shared.errors import Code
from ...shared.tools import browser
from ..errors import StepError
from ..steps.step import Step
from .handlers import handler


@handler
async def file_upload(step: Step, tool: browser.FileUpload) -> None:
    tab = step.focus.tab()
    if not (chooser := tab.dialogs.chooser):
        raise StepError(Code.NOT_FOUND, "No file chooser is open. Click the page's upload button first.")
    paths = tool.paths or []
    if len(paths) > 1 and not chooser.is_multiple():
        raise StepError(Code.INVALID_ARGUMENT, "This chooser takes one file only.")
    copies = [await step.session.files.fetch(path) for path in paths]
    tab.dialogs.forget_chooser()
    async with step.acting_in(tab):
        if copies:
            step.report.act("chose_files", files=[copy.name for copy in copies])
            await chooser.set_files(copies)
        else:
            step.report.act("cancelled_chooser")
            await chooser.element.dispatch_event("cancel")
