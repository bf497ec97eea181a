"""Replacing and reading the text of code editors and rich-text editors."""

from ..page.fields import Field, PasteWay
from ..steps.step import Step
from ..steps.targets import Target
from .filling import Check, field_behind, unless_left
from .keyboard import type_keys
from .text_fields import enter, judge, prepare_for_text


async def _select_all(step: Step, target: Target, field: Field) -> None:
    async with step.checks.reading(target) as reader:
        await reader.fields.focus_editor(target.id)
    if not field.is_part:  # Only the editor itself can select the lines that it has not drawn.
        await target.tab.page.keyboard.press("ControlOrMeta+a")


async def whole_text(step: Step, target: Target, field: Field) -> str | None:
    """With the lines that are not drawn. It leaves the caret at the end. None if the editor does not tell."""
    await _select_all(step, target, field)
    async with step.checks.reading(target) as reader:
        text = await reader.fields.copy(target.id)
    await target.tab.page.keyboard.press("ArrowRight")
    await target.tab.view.read_storage()  # Only now does its draft have the text.
    # With nothing to select, a code editor copies its one empty line.
    return "" if text == "\n" and field.key_sink else text


async def undrawn_text(step: Step, named: Target) -> str | None:
    """The whole text, if this is an editor that draws only the lines in view."""
    if not any(line.key == named.key and line.role == "textbox" for line in named.document.lines):
        return None  # A part of the page that has an editor in it is more than that editor.
    target, field = await field_behind(step, named)
    return await whole_text(step, target, field) if field.is_virtual else None


async def _held(step: Step, target: Target, field: Field, wanted: str) -> str | None:
    """None if that is unknown."""
    drawn = await unless_left(target.reader.fields.editor_text(target.id))
    if drawn is None:
        return None
    if drawn.text == wanted and not drawn.is_virtual:
        return wanted
    # What is drawn may lack lines, or have hints among them.
    copied = await whole_text(step, target, field)
    if not drawn.is_virtual:
        return wanted if copied == wanted else drawn.text
    return wanted if copied is None and wanted in (drawn.text, "") else copied


async def _replace(step: Step, target: Target, field: Field, text: str, way: PasteWay) -> None:
    keyboard = target.tab.page.keyboard
    await _select_all(step, target, field)
    # A single character would be taken for a key, and a bracket then be closed.
    given = text + "x" if len(text) == 1 else text
    is_taken = not text
    if text and (field.key_sink or "\n" in text):
        async with step.checks.reading(target) as reader:
            is_taken = await reader.fields.paste(target.id, given, way)
    if not is_taken:
        await keyboard.insert_text(given)
    if len(text) < 2:
        await keyboard.press("Backspace")


async def _add(step: Step, target: Target, field: Field, text: str, *, slowly: bool) -> Check:
    """At the caret. Nothing is selected to read it back, since that would close what the keys have opened."""
    ready = await prepare_for_text(step, target, field)
    keyboard = target.tab.page.keyboard
    entered = await enter(step, target, "", slowly=True)
    if entered.outcome == "focused" and not field.is_terminal:
        await keyboard.press("ControlOrMeta+a")
        await keyboard.press("ArrowRight")
    step.report.act("typed", ready.element)
    await (type_keys(target.tab, text) if slowly else keyboard.insert_text(text))

    async def check() -> None:
        drawn = await unless_left(target.reader.fields.editor_text(target.id))
        if drawn and not (field.key_sink or drawn.is_virtual):
            is_added = len(drawn.text) == len(entered.before + text) and text in drawn.text
            judge(step, target, ready, drawn.text if is_added else entered.before + text, drawn.text, entered.before)
        elif drawn and (text.strip() not in drawn.text or drawn.text == entered.before):
            step.report.say("{named} does not show the text as it was typed.", named=target.named)

    return check


async def fill(step: Step, target: Target, field: Field, text: str, *, slowly: bool = False) -> Check:
    text = text.replace("\r\n", "\n")
    if slowly or field.is_terminal:
        return await _add(step, target, field, text, slowly=slowly)
    ready = await prepare_for_text(step, target, field)
    before = (await enter(step, target, "", slowly=False)).before
    if field.is_virtual:
        before = await whole_text(step, target, field) or ""
    step.report.act("typed", ready.element)
    if field.key_sink or "\n" not in text:
        await _replace(step, target, field, text, "text")
    else:
        # Some rich-text editors keep empty lines only in markup, and others keep spaces only in plain text.
        for way in ("markup", "text", "edit"):
            await _replace(step, target, field, text, way)
            if await _held(step, target, field, text) in (text, None):
                break

    async def check() -> None:
        held = await _held(step, target, field, text)
        if held is None:
            step.report.say("{named} does not tell what it holds, so check what it shows.", named=target.named)
        else:
            judge(step, target, ready, text, held, before)

    return check
