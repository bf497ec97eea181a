"""chrome-devtools-mcp's tools for acting on a page and looking at it, as calls of our own."""

from ....shared.errors import Code
from ....shared.replies.records import (
    Phrase,
)
from ....shared.text import quote
from ....shared.tools import browser
from ....shared.tools import devtools as tools
from ...errors import StepError
from ...page.records import Script
from ...snapshots.matching import shows
from ...steps.concealing import check_keys
from ...steps.step import Step
from .. import dialogs, dragging, forms, keyboard, mouse, reading, screenshots, scripts, uploads, waiting
from ..handlers import handler


async def _maybe_snapshot(step: Step, tool: tools.ActionTool) -> None:
    if tool.includeSnapshot:
        await reading.snapshot(step, browser.Snapshot())


@handler
async def click(step: Step, tool: tools.Click) -> None:
    await mouse.click(step, browser.Click(ref=tool.uid, doubleClick=tool.dblClick))
    await _maybe_snapshot(step, tool)


@handler
async def hover(step: Step, tool: tools.Hover) -> None:
    await mouse.hover(step, browser.Hover(ref=tool.uid))
    await _maybe_snapshot(step, tool)


@handler
async def drag(step: Step, tool: tools.Drag) -> None:
    await dragging.drag(step, browser.Drag(startRef=tool.from_uid, endRef=tool.to_uid))
    await _maybe_snapshot(step, tool)


@handler
async def fill(step: Step, tool: tools.Fill | tools.FillForm) -> None:
    elements = tool.elements if isinstance(tool, tools.FillForm) else [tool]
    fields = [browser.FormField(ref=each.uid, value=each.value) for each in elements]
    await forms.fill_form(step, browser.FillForm(fields=fields))
    await _maybe_snapshot(step, tool)


@handler
async def press_key(step: Step, tool: tools.PressKey) -> None:
    await keyboard.press_key(step, browser.PressKey(key=tool.key))
    await _maybe_snapshot(step, tool)


@handler
async def type_text(step: Step, tool: tools.TypeText) -> None:
    tab = step.focus.tab()
    if step.session.concealed():
        await check_keys(tab)
    await step.tracer.note_focus(tab)
    async with step.acting_in(tab, grace=keyboard.TYPING_GRACE):
        if await tab.frames.main.read(lambda reader: reader.fields.focus_is_secret()):
            step.session.remember_password(tool.text, tab)
        await keyboard.type_keys(tab, tool.text)
        step.report.act("typed_keys")
        if tool.submitKey:
            await keyboard.press(step, tab, tool.submitKey)


@handler
async def upload_file(step: Step, tool: tools.UploadFile) -> None:
    if not (paths := [*filter(None, [tool.filePath]), *(tool.filePaths or [])]):
        raise StepError(Code.INVALID_ARGUMENT, "Give `filePath` or `filePaths`.")
    tab = step.focus.tab()
    tab.dialogs.forget_chooser()
    await mouse.click(step, browser.Click(ref=tool.uid))
    if not tab.dialogs.chooser:
        raise StepError(
            Code.NOT_ACTIONABLE,
            "That element was clicked, but opened no file chooser. Give a file input or its button.",
        )
    step.session.events.withdraw("chooser_open")
    await uploads.file_upload(step, browser.FileUpload(paths=paths))
    await _maybe_snapshot(step, tool)


@handler
async def handle_dialog(step: Step, tool: tools.HandleDialog) -> None:
    await dialogs.handle_dialog(step, browser.HandleDialog(accept=tool.action == "accept", promptText=tool.promptText))


@handler
async def wait_for(step: Step, tool: tools.WaitFor) -> None:
    wanted: list[str | Phrase] = [*tool.text]
    seconds = tool.timeout / 1000 or step.deadline.seconds_left
    if not await waiting.wait_until(step, lambda lines: any(shows(lines, text) for text in tool.text), seconds):
        raise StepError(
            Code.TIMEOUT, "Waited in vain for {wanted:q}. Check the page, or give a longer `timeout`.", wanted=wanted
        )
    found: list[str | Phrase] = [text for text in tool.text if shows(step.focus.tab().view.lines, text)]
    step.report.say("Found {found:q}.", found=found)
    await reading.snapshot(step, browser.Snapshot())


@handler
async def take_snapshot(step: Step, tool: tools.TakeSnapshot) -> None:
    await reading.snapshot(step, browser.Snapshot(boxes=tool.verbose, offset=tool.offset, filename=tool.filePath))


@handler
async def take_screenshot(step: Step, tool: tools.TakeScreenshot) -> None:
    own = browser.Screenshot(
        type=tool.format, ref=tool.uid, fullPage=tool.fullPage, filename=tool.filePath, scale="device"
    )
    await screenshots.screenshot(step, own, tool.quality, is_inline=not tool.filePath)


@handler
async def evaluate_script(step: Step, tool: tools.EvaluateScript) -> None:
    if bool(tool.function) == bool(tool.sourcePath):
        raise StepError(Code.INVALID_ARGUMENT, "Give either `function` or `sourcePath`.")
    source = tool.function or await step.session.files.read_text(tool.sourcePath or "")
    if tool.format == "script":  # So that its declarations are global, and a function that it ends in is not called.
        source = f"() => (0, eval)({quote(source, len(source))})"
    step.focus.answer_dialogs(
        dict.fromkeys(("alert", "confirm", "prompt", "beforeunload"), tool.dialogAction or "accept")
    )
    elements = [await step.find(uid, None) for uid in tool.args or []]
    await scripts.run_script(
        step, Script(source), elements, scripts.into(step, tool.filePath), settle=tool.waitForStableDom
    )
