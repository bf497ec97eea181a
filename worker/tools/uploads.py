"""Answering a file chooser."""

from pathlib import Path

from playwright.async_api import FileChooser

from ...shared.errors import Code
from ...shared.tools import browser
from ..errors import StepError
from ..steps.step import Step
from .handlers import handler


async def _fetch(step: Step, chooser: FileChooser, paths: list[str]) -> list[Path]:
    files = step.session.files
    listings = [await files.list_folder(path) for path in paths]
    if await chooser.element.get_attribute("webkitdirectory") is not None:
        if len(paths) > 1 or not listings[0]:
            raise StepError(Code.INVALID_ARGUMENT, "This chooser takes one folder, with files in it.")
        return [await files.fetch_folder(paths[0], listings[0])]
    if any(listing is not None for listing in listings):
        raise StepError(Code.INVALID_ARGUMENT, "This chooser takes files, not a folder.")
    if len(paths) > 1 and not chooser.is_multiple():
        raise StepError(Code.INVALID_ARGUMENT, "This chooser takes one file only.")
    return [await files.fetch(path) for path in paths]


@handler
async def file_upload(step: Step, tool: browser.FileUpload) -> None:
    tab = step.focus.tab()
    if not (chooser := tab.dialogs.chooser):
        raise StepError(Code.NOT_FOUND, "No file chooser is open. Click the page's upload button first.")
    copies = await _fetch(step, chooser, tool.paths) if tool.paths else []
    tab.dialogs.forget_chooser()
    async with step.acting_in(tab):
        if copies:
            step.report.act("chose_files", files=[copy.name for copy in copies])
            await chooser.set_files(copies)
        else:
            step.report.act("cancelled_chooser")
            await chooser.element.dispatch_event("cancel")
