"""chrome-devtools-mcp's tools for acting on a page and looking at it, as calls of our own."""

from ...shared.errors import Code, FleetError
from ...shared.text import quote
from ...shared.tools import browser
from ...shared.tools import devtools as tools
from .. import targets
from ..page.records import Script
from ..seat import CHOOSER_OPEN
from ..step import Step
from . import dialogs, forms, mouse, reading, screenshots, scripts
from .handlers import handler

_TOGGLES = ("checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio")


async def _maybe_snapshot(step: Step, tool: tools.Action) -> None:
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
    await mouse.drag(step, browser.Drag(startRef=tool.from_uid, endRef=tool.to_uid))
    await _maybe_snapshot(step, tool)


@handler
async def fill(step: Step, tool: tools.Fill | tools.FillForm) -> None:
    fields: list[browser.FormField] = []
    for each in tool.elements if isinstance(tool, tools.FillForm) else [tool]:
        target = await targets.find(step, each.uid, None)
        role = next((line.role for line in target.tab.view.lines if line.key == target.key), "")
        kind = "checkbox" if role in _TOGGLES else "combobox" if role == "combobox" else "textbox"
        fields.append(browser.FormField(name=each.uid, ref=each.uid, type=kind, value=each.value))
    await forms.fill_form(step, browser.FillForm(fields=fields))
    await _maybe_snapshot(step, tool)


@handler
async def press_key(step: Step, tool: tools.PressKey) -> None:
    await forms.press_key(step, browser.PressKey(key=tool.key))
    await _maybe_snapshot(step, tool)


@handler
async def type_text(step: Step, tool: tools.TypeText) -> None:
    tab = step.tab()
    await step.arm(tab, grace=forms.TYPING_GRACE)
    if await tab.frames.main.read(lambda reader: reader.focus_is_secret()):
        step.seat.keep_secret(tool.text)
    await tab.page.keyboard.type(tool.text)
    step.reply.say("Typed the text.")
    if tool.submitKey:
        await forms.press(step, tab, tool.submitKey)
    await step.settle(tab)


@handler
async def upload_file(step: Step, tool: tools.UploadFile) -> None:
    if not (paths := [*filter(None, [tool.filePath]), *(tool.filePaths or [])]):
        raise FleetError(Code.INVALID_ARGUMENT, "Give `filePath` or `filePaths`.")
    tab = step.tab()
    tab.chooser = None
    await mouse.click(step, browser.Click(ref=tool.uid))
    if not tab.chooser:
        raise FleetError(
            Code.NOT_ACTIONABLE,
            "That element was clicked, but opened no file chooser. Give a file input or its button.",
        )
    if CHOOSER_OPEN in step.seat.events:
        step.seat.events.remove(CHOOSER_OPEN)
    await forms.file_upload(step, browser.FileUpload(paths=paths))
    await _maybe_snapshot(step, tool)


@handler
async def handle_dialog(step: Step, tool: tools.HandleDialog) -> None:
    await dialogs.handle_dialog(step, browser.HandleDialog(accept=tool.action == "accept", promptText=tool.promptText))


@handler
async def wait_for(step: Step, tool: tools.WaitFor) -> None:
    wanted, seconds = " or ".join(map(quote, tool.text)), tool.timeout / 1000 or step.seconds_left
    if not await reading.wait_until(step, lambda lines: any(reading.shows(lines, text) for text in tool.text), seconds):
        raise FleetError(Code.TIMEOUT, f"Waited in vain for {wanted}. Check the page, or give a longer `timeout`.")
    step.reply.say(f"Found {wanted}.")
    await reading.snapshot(step, browser.Snapshot())


@handler
async def take_snapshot(step: Step, tool: tools.TakeSnapshot) -> None:
    await reading.snapshot(step, browser.Snapshot(boxes=tool.verbose, offset=tool.offset, filename=tool.filePath))


@handler
async def take_screenshot(step: Step, tool: tools.TakeScreenshot) -> None:
    own = browser.Screenshot(
        type=tool.format, ref=tool.uid, fullPage=tool.fullPage, filename=tool.filePath, scale="device"
    )
    await screenshots.screenshot(step, own, tool.quality)
    if tool.filePath:
        step.reply.images.pop()


@handler
async def evaluate_script(step: Step, tool: tools.EvaluateScript) -> None:
    if bool(tool.function) == bool(tool.sourcePath):
        raise FleetError(Code.INVALID_ARGUMENT, "Give either `function` or `sourcePath`.")
    source = tool.function or await step.seat.files.read_text(tool.sourcePath or "")
    if tool.format == "script":  # So that its declarations are global, and a function that it ends in is not called.
        source = f"() => (0, eval)({quote(source, len(source))})"
    step.dialog_answers = dict.fromkeys(("alert", "confirm", "prompt", "beforeunload"), tool.dialogAction or "accept")
    elements = [await targets.find(step, uid, None) for uid in tool.args or []]
    await scripts.run_script(step, Script(source), elements, tool.filePath, settle=tool.waitForStableDom)
    if step.reply.result is not None:
        step.reply.result = f"The script returned:\n```json\n{step.reply.result}\n```"
