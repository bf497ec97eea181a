"""Typing into inputs, textareas and rows of boxes for a code."""

import re

from ...shared.errors import Code
from ..addresses import origin_of
from ..errors import StepError
from ..page.fields import Entered, Field
from ..steps.step import Step
from ..steps.targets import Ready, Target
from .filling import Check, unless_left
from .keyboard import TYPING_GRACE, type_keys

_NUMBER = re.compile(r"-?\d*[.,]?\d+")


async def prepare_for_text(step: Step, target: Target, field: Field) -> Ready:
    if field.takes_text:  # Whether it is read-only shows only once it has the focus.
        return await step.checks.prepare(target, "enabled", grace=TYPING_GRACE)
    return await step.checks.prepare(target, "enabled", "editable", grace=TYPING_GRACE)


async def enter(step: Step, target: Target, text: str, *, slowly: bool) -> Entered:
    while True:
        async with step.checks.reading(target) as reader:
            entered = await reader.fields.enter_field(target.id, text, slowly=slowly)
        if entered.outcome != "read_only":
            return entered
        await step.checks.prepare(target, "editable", grace=TYPING_GRACE)


async def fill(step: Step, target: Target, field: Field, text: str, *, slowly: bool = False) -> Check:
    return await fill_prepared(step, target, await prepare_for_text(step, target, field), text, slowly=slowly)


async def prepare_if_plain(step: Step, target: Target) -> Ready | None:
    """A field that the outline shows as a text box needs no closer look, which spares a round trip."""
    line = next((each for each in target.document.lines if each.key == target.key), None)
    if not line or line.role not in ("textbox", "searchbox"):
        return None
    if any(state in line.states for state in ("[readonly]", "[virtual]", "[terminal]")):
        return None
    ready = await step.checks.prepare(target, "enabled", grace=TYPING_GRACE)
    return ready if ready.facts.tag in ("input", "textarea") else None


async def fill_prepared(step: Step, target: Target, ready: Ready, text: str, *, slowly: bool) -> Check:
    if ready.facts.secret:
        step.session.remember_password(text, target.tab)
    entered = await enter(step, target, text, slowly=slowly)
    keyboard = target.tab.page.keyboard
    fields = target.reader.fields
    is_code = 1 < len(text) <= entered.boxes
    step.report.act("typed", ready.element)
    if is_code:
        for index, character in enumerate(text):
            async with step.checks.reading(target):
                await fields.enter_code_box(target.id, index)
            await type_keys(target.tab, character)
    elif entered.outcome == "ready" and slowly:
        await type_keys(target.tab, text)
    elif entered.outcome == "ready" and text:
        await keyboard.insert_text(text)
        # Many date pickers and searches read their field only when a key comes up, as one does after a paste.
        await keyboard.up(text[-1] if text[-1].isascii() and text[-1].isalnum() else "v")
    elif entered.outcome == "ready":
        await keyboard.press("Delete")
    wanted = entered.before + text if slowly and not is_code else text

    async def check() -> None:
        held = await unless_left(fields.field_value(target.id))
        if held is not None and held != wanted:
            code = await unless_left(fields.code_value(target.id))
            if code != text:
                judge(step, target, ready, wanted, code or held, entered.before)

    return check


def judge(step: Step, target: Target, ready: Ready, wanted: str, held: str, before: str) -> None:
    """A field may format what it is given. One that is as it was has not taken it."""
    if held == wanted.replace("\r\n", "\n"):
        return
    holds = "{length:#character}" if ready.facts.secret else "{held:q2000}"
    values = {"named": target.named, "length": len(held), "held": "" if ready.facts.secret else held}
    if held == before and _letters(held) != _letters(wanted):
        template = "{named} did not keep the text, and holds " + holds + " as before. Try `slowly`, or another value."
        raise StepError(Code.NOT_ACTIONABLE, template, **values)
    if not _is_reformatted(wanted.strip(), held.strip()):
        step.tracer.field_holds_other()
    step.report.say("{named} holds " + holds + ", which is not what was typed.", **values)


def _is_reformatted(wanted: str, held: str) -> bool:
    """A field that cuts the end off, or drops a number's sign or point, has changed more than its look."""
    is_cut = held != wanted and wanted.startswith(held)
    is_other_number = held != wanted and held.isdecimal() and _NUMBER.fullmatch(wanted)
    return _letters(held) == _letters(wanted) and not (is_cut or is_other_number)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


async def fill_secret(step: Step, target: Target, field: Field, name: str, *, slowly: bool = False) -> None:
    ready = await prepare_for_text(step, target, field)
    origin = origin_of(target.document.url)
    value = await step.secret_for(name, origin)
    step.session.contexts.main.remember_secret(value)
    by_keys = (slowly or field.boxes > 1) and target.in_main_frame  # For a code that is spread over several boxes.
    is_concealed = bool(step.session.concealed())
    if is_concealed and len(value) > field.boxes:  # The page might show or send each beginning of it.
        by_keys = False
    async with step.checks.reading(target) as reader:
        is_whole = await reader.fields.enter_secret(target.id, "" if by_keys else value)
        if is_concealed and not is_whole:
            await reader.fields.enter_secret(target.id, "")
            template = "{named} did not keep all of the secret, and was emptied. Check that it is the right field."
            raise StepError(Code.NOT_ACTIONABLE, template, named=target.named)
    for key in value if by_keys else "":
        if target.tab.navigating or origin_of(target.tab.url) != origin:
            raise StepError(
                Code.NOT_ACTIONABLE, "The page was left during the typing. Look at it before you repeat this."
            )
        await target.tab.page.keyboard.type(key)
    step.report.act("typed_secret", ready.element, name=name)
    if not is_whole:
        step.report.say("The field did not keep all of it.")
