"""Typing and choosing."""

from ...shared.errors import Code
from ...shared.replies.records import Element, Phrase
from ...shared.tools import browser
from ..addresses import origin_of
from ..errors import StepError
from ..page.fields import Option
from ..page.records import DocumentGone
from ..steps.step import Step
from ..steps.targets import Ready, Target
from .handlers import handler
from .keyboard import TYPING_GRACE, press
from .mouse import click_on

MOST_LISTED_OPTIONS = 20


async def _fill(step: Step, target: Target, ready: Ready, text: str, *, slowly: bool = False) -> None:
    if ready.facts.tag == "select":
        await _choose(step, target, ready, [text])
        return
    if ready.facts.secret:
        step.session.remember_password(text, target.tab)
    before = (await target.value() or "") if slowly else ""
    async with step.checks.reading(target) as reader:
        takes_keys = await reader.fields.enter_field(target.id, text, slowly=slowly)
    keyboard = target.tab.page.keyboard
    if takes_keys and slowly:
        await keyboard.type(text)
    elif takes_keys and text:
        await keyboard.insert_text(text)
    elif takes_keys:
        await keyboard.press("Delete")
    step.report.act("typed", ready.element)
    held = await target.value()
    if held is None or held == before + text:
        return
    if ready.facts.secret:
        step.report.say("The field holds {length:#character}, which is not what was typed.", length=len(held))
    else:
        step.report.say("The field holds {held:q2000}, which is not what was typed.", held=held)


async def _fill_secret(step: Step, target: Target, ready: Ready, name: str, *, slowly: bool = False) -> None:
    origin = origin_of(target.document.url)
    value = await step.secret_for(name, origin)
    step.session.contexts.main.remember_secret(value)
    by_keys = slowly and target.in_main_frame  # For a code that is spread over several boxes.
    async with step.checks.reading(target) as reader:
        is_whole = await reader.fields.enter_secret(target.id, "" if by_keys else value)
    for key in value if by_keys else "":
        if target.tab.navigating or origin_of(target.tab.url) != origin:
            raise StepError(
                Code.NOT_ACTIONABLE, "The page was left during the typing. Look at it before you repeat this."
            )
        await target.tab.page.keyboard.type(key)
    step.report.act("typed_secret", ready.element, name=name)
    if not is_whole:
        step.report.say("The field did not keep all of it.")


def _check_text_or_secret(text: str | None, secret: str | None, name: str) -> None:
    if (text is None) == (not secret):
        raise StepError(Code.INVALID_ARGUMENT, "Give either `{name}` or `secret`.", name=name)


@handler
async def type_text(step: Step, tool: browser.Type) -> None:
    _check_text_or_secret(tool.text, tool.secret, "text")
    target = await step.find(tool.ref, tool.element, field=True)
    async with step.acting_on(target, "enabled", "editable", grace=TYPING_GRACE) as ready:
        if tool.secret:
            await _fill_secret(step, target, ready, tool.secret, slowly=tool.slowly)
        else:
            await _fill(step, target, ready, tool.text or "", slowly=tool.slowly)
        if tool.submit:
            await press(step, target.tab, "Enter")


async def _choose(step: Step, target: Target, ready: Ready, values: list[str]) -> None:
    select = ready.element
    if ready.facts.tag != "select":
        raise StepError(
            Code.NOT_ACTIONABLE, "{select} is not a <select>. Click it, then click an option.", select=select
        )
    async with step.checks.reading(target) as reader:
        listed = await reader.fields.options(target.id)
        indexes = [_option_index(listed.options, value, select) for value in values]
        if len(indexes) > 1 and not listed.multiple:
            raise StepError(Code.INVALID_ARGUMENT, "{select} takes one value only.", select=select)
    step.report.act("selected", select, options=[listed.options[index].label for index in indexes])
    await target.reader.fields.select(target.id, indexes)


def _option_index(options: list[Option], wanted: str, select: Element) -> int:
    labels = [option.label for option in options]
    for column in (labels, [option.value for option in options]):
        if wanted in column:
            index = column.index(wanted)
            if options[index].disabled:
                raise StepError(
                    Code.NOT_ACTIONABLE, "The option {wanted:q} is disabled. Choose another.", wanted=wanted
                )
            return index
    close = [label for label in labels if wanted.casefold() in label.casefold()]
    listed: list[str | Phrase] = [*(close or labels)[:MOST_LISTED_OPTIONS]]
    template = "{select} has no option {wanted:q}. Its options include: {listed:q60}."
    raise StepError(Code.NOT_FOUND, template, select=select, wanted=wanted, listed=listed)


@handler
async def select_option(step: Step, tool: browser.SelectOption) -> None:
    target = await step.find(tool.ref, tool.element, field=True)
    async with step.acting_on(target, "enabled") as ready:
        await _choose(step, target, ready, tool.values)


async def _set_checked(step: Step, target: Target, value: str) -> None:
    wanted = {"true": True, "false": False}.get(value.strip().lower())
    if wanted is None:
        raise StepError(
            Code.INVALID_ARGUMENT, "{named} takes true or false, not {value:q}.", named=target.named, value=value
        )
    await step.checks.prepare(target)
    async with step.checks.reading(target) as reader:
        if await reader.fields.is_checked(target.id) == wanted:
            return
    await click_on(step, target)
    async with step.checks.reading(target) as reader:
        try:
            checked = await reader.fields.is_checked(target.id)
        except DocumentGone:
            checked = None
    if checked is None:
        step.report.say("{named} then left the page, so its state is unknown.", named=target.named)
    elif checked != wanted:
        template = "Clicking {named} did not change it. To clear a radio button, choose another."
        raise StepError(Code.NOT_ACTIONABLE, template, named=target.named)


@handler
async def fill_form(step: Step, tool: browser.FillForm) -> None:
    for field in tool.fields:
        _check_text_or_secret(field.value, field.secret, "value")
    for field in tool.fields:
        target = await step.find(field.ref, field.element or field.name, field=True)
        if field.value is not None and field.type in ("checkbox", "radio"):
            await _set_checked(step, target, field.value)
            continue
        ready = await step.checks.prepare(target, "enabled", "editable", grace=TYPING_GRACE)
        if field.value is None:
            await _fill_secret(step, target, ready, field.secret or "")
        else:
            await _fill(step, target, ready, field.value)
        if field.type == "combobox":  # The next field's options may depend on this one.
            await step.settler.settle(target.tab, acted_in=target.document.frame)
    await step.settler.settle(step.focus.tab())
