"""Typing and choosing. Each goes by what the field is, and reads it again once the page has settled."""

import contextlib
from collections.abc import Generator

import msgspec

from ...shared.errors import Code
from ...shared.tools import browser
from ..errors import StepError
from ..page.fields import Field
from ..steps.step import Step
from ..steps.targets import Target
from ..steps.tracing import Given
from . import dropdowns, editors, segments, selects, sliders, text_fields
from .filling import Check, field_behind, find_field, say_unknown, settle, unless_left
from .handlers import handler
from .keyboard import TYPING_GRACE, press
from .mouse import say_slipped, try_click


def _check_text_or_secret(text: str | None, secret: str | None, name: str) -> None:
    if (text is None) == (not secret):
        raise StepError(Code.INVALID_ARGUMENT, "Give either `{name}` or `secret`.", name=name)


async def _check_last_action(step: Step, check: Check) -> None:
    try:
        await check()
    except StepError:
        step.report.retract_action()
        raise


async def _type(step: Step, target: Target, field: Field, text: str, *, slowly: bool = False) -> Check:
    if field.kind == "slider":
        return await sliders.fill(step, target, text)
    if field.kind in ("segment", "segments"):
        return await segments.fill(step, target, field, text, slowly=slowly)
    if field.kind == "editor":
        return await editors.fill(step, target, field, text, slowly=slowly)
    if field.kind in ("select", "dropdown") and not field.takes_text:
        return await _choose(step, target, field, [text])
    return await text_fields.fill(step, target, field, text, slowly=slowly)


@handler
async def type_text(step: Step, tool: browser.Type) -> None:
    _check_text_or_secret(tool.text, tool.secret, "text")
    target = await step.find(tool.ref, tool.element, field=True)
    text = tool.text or ""
    if not tool.secret and (ready := await text_fields.prepare_if_plain(step, target)):
        check = await text_fields.fill_prepared(step, target, ready, text, slowly=tool.slowly)
        await _finish_typing(step, target, check, submit=tool.submit)
        return
    target, field = await field_behind(step, target)
    if tool.secret:
        await text_fields.fill_secret(step, target, field, tool.secret, slowly=tool.slowly)
        if tool.submit:
            await press(step, target.tab, "Enter")
        await settle(step, target)
        return
    check = await _type(step, target, field, text, slowly=tool.slowly)
    if tool.submit and (field.kind == "editor" or not field.takes_text):  # A widget may take its value late.
        await settle(step, target)
        await step.settler.arm(target.tab, grace=TYPING_GRACE)
    await _finish_typing(step, target, check, submit=tool.submit)
    if not tool.submit:
        await _say_if_only_searched(step, target, field)


async def _finish_typing(step: Step, target: Target, check: Check, *, submit: bool) -> None:
    if submit:  # Enter may empty the field, so it is read before that.
        await _check_last_action(step, check)
        await press(step, target.tab, "Enter")
    await settle(step, target)
    if not submit:
        await _check_last_action(step, check)


async def _say_if_only_searched(step: Step, target: Target, field: Field) -> None:
    if field.kind == "dropdown" and field.takes_text:
        state = await unless_left(target.reader.fields.dropdown_state(target.id))
        if state and state.open:
            step.report.say(
                "Its popup is open, so the text may not count yet. "
                "Choose there, as {browser_select_option} does, or leave the field."
            )


async def _choose(step: Step, target: Target, field: Field, values: list[str]) -> Check:
    if field.kind == "select":
        return await selects.choose(step, target, field, values)
    if field.kind == "datalist":
        return await text_fields.fill(step, target, field, await selects.suggested_value(step, target, values))
    if field.kind == "dropdown":
        return await dropdowns.choose(step, target, values)
    template = "{named} is no dropdown or listbox. Click it, then click an option."
    raise StepError(Code.NOT_ACTIONABLE, template, named=target.named)


@handler
async def select_option(step: Step, tool: browser.SelectOption) -> None:
    target, field = await find_field(step, tool.ref, tool.element)
    check = await _choose(step, target, field, tool.values)
    await settle(step, target)
    await _check_last_action(step, check)


async def _set_checked(step: Step, target: Target, value: str) -> Check:
    wanted = {"true": True, "1": True, "false": False, "0": False, "": False}.get(value.strip().lower())
    if wanted is None:
        raise StepError(
            Code.INVALID_ARGUMENT, "{named} takes true or false, not {value:q}.", named=target.named, value=value
        )
    await step.checks.prepare(target)
    async with step.checks.reading(target) as reader:
        checked = await reader.fields.is_checked(target.id)
    if checked != wanted:
        has_landed = await try_click(step, target)
        checked = await unless_left(reader.fields.is_checked(target.id))
        if not has_landed and checked is not None and checked != wanted:  # The press closed another field's popup.
            if not await try_click(step, target):
                say_slipped(step, target)
            checked = await unless_left(reader.fields.is_checked(target.id))
    if checked is not None and checked != wanted:
        template = "Clicking {named} did not change it." + (
            "" if wanted else " To clear a radio button, choose another."
        )
        raise StepError(Code.NOT_ACTIONABLE, template, named=target.named)

    async def check() -> None:
        checked = await unless_left(reader.fields.is_checked(target.id))
        if checked is None:
            say_unknown(step, target)
        elif checked != wanted:
            raise selects.not_held(target, [value], [str(checked).lower()])

    return check


def _as_values(value: str) -> list[str]:
    """Several options are given as a JSON list."""
    with contextlib.suppress(msgspec.DecodeError):
        return msgspec.json.decode(value, type=list[str])
    return [value]


async def _fill(step: Step, target: Target, field: Field, value: str) -> Check:
    if field.kind == "toggle":
        return await _set_checked(step, target, value)
    if field.kind not in ("select", "datalist", "dropdown"):
        return await _type(step, target, field, value)
    try:
        return await _choose(step, target, field, _as_values(value))
    except selects.NoSuchOption as missing:
        if not field.takes_text:
            raise
        if field.kind == "datalist":
            return await text_fields.fill(step, target, field, value)
        return await dropdowns.type_freely(step, target, value, missing)


@contextlib.contextmanager
def _placed_in_form(number: int) -> Generator[None]:
    """A field's failure may say that nothing was done, which holds only for that field."""
    try:
        yield
    except StepError as error:
        if number == 1:
            raise
        template = "Field {number} failed, after those before it were filled. Of that field: {message}"
        raise StepError(error.code, template, number=number, message=error.phrase) from error


@handler
async def fill_form(step: Step, tool: browser.FillForm) -> None:
    for given in tool.fields:
        _check_text_or_secret(given.value, given.secret, "value")
    checks: dict[int, Check] = {}
    given_as: dict[int, Given] = {}
    thumbs: dict[int, tuple[Target, str]] = {}
    for number, given in enumerate(tool.fields, 1):
        with _placed_in_form(number):
            target, field = await find_field(step, given.ref, given.element or given.name)
            if given.value is None:
                await text_fields.fill_secret(step, target, field, given.secret or "")
                step.tracer.field_filled()
                continue
            checks[target.key] = await _fill(step, target, field, given.value)
        given_as[target.key] = step.tracer.field_filled()
        # The next field's options may depend on this one.
        if field.kind in ("select", "slider") and given is not tool.fields[-1]:
            await settle(step, target)
        if field.kind == "slider":
            thumbs[target.key] = (target, given.value)
    for target, value in [*thumbs.values()][:-1]:  # It may have been held back by a thumb that has since moved on.
        await sliders.try_again(step, target, value)
    await step.settler.settle(step.focus.tab())
    await _check_all(step, {given_as[key]: check for key, check in checks.items()})


async def _check_all(step: Step, checks: dict[Given, Check]) -> None:
    """A later field may have changed an earlier one."""
    failures: list[StepError] = []
    for given, check in checks.items():
        try:
            await check()
        except StepError as failure:
            step.tracer.field_lost(given)
            failures.append(failure)
    for failure in failures[1:]:
        step.report.add(failure.phrase)
    if failures:
        raise failures[0]
