"""Replacing and reading the text of code editors and rich-text editors."""

from ..page.fields import Field
from ..steps.step import Step
from ..steps.targets import Target
from .filling import Check, settle, unless_left
from .keyboard import type_keys
from .text_fields import enter, judge, prepare_for_text


async def _select_all(step: Step, target: Target, field: Field) -> None:
    await enter(step, target, "", slowly=False)
    if not field.is_part:  # Only the editor itself can select the lines that it has not drawn.
        await target.tab.page.keyboard.press("ControlOrMeta+a")


async def whole_text(step: Step, target: Target, field: Field) -> str | None:
    """With the lines that are not drawn. It leaves the caret at the end. None if the editor does not tell."""
    await _select_all(step, target, field)
    async with step.checks.reading(target) as reader:
        text = await reader.fields.copy(target.id)
    await target.tab.page.keyboard.press("ArrowRight")
    return text


async def _replace(step: Step, target: Target, field: Field, text: str, *, markup: bool) -> None:
    keyboard = target.tab.page.keyboard
    await _select_all(step, target, field)
    if not text:
        await keyboard.press("Backspace")
        return
    if field.key_sink or "\n" in text:
        async with step.checks.reading(target) as reader:
            if await reader.fields.paste(target.id, text, markup=markup):
                return
    await keyboard.insert_text(text)


async def fill(step: Step, target: Target, field: Field, text: str, *, slowly: bool = False) -> Check:
    text = text.replace("\r\n", "\n")
    ready = await prepare_for_text(step, target, field)
    fields = target.reader.fields
    before = (await enter(step, target, "", slowly=slowly)).before
    if slowly and field.key_sink:
        before = await whole_text(step, target, field) or ""
    step.report.act("typed", ready.element)
    if slowly:
        await type_keys(target.tab, text)
    else:
        await _replace(step, target, field, text, markup=not field.key_sink)
    wanted = before + text if slowly else text

    async def check() -> None:
        drawn = await unless_left(fields.field_value(target.id))
        if drawn is None or drawn == wanted:
            return
        held = await whole_text(step, target, field)
        await settle(step, target)
        if held is None and field.key_sink:
            step.report.say("It does not tell what it holds, so check what it shows.")
        elif held != wanted:
            judge(step, target, ready, wanted, drawn if held is None else held, before)

    return check
