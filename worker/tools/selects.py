"""Choosing in a native select or datalist."""

import difflib

from ...shared.errors import Code
from ...shared.replies.records import Phrase
from ..errors import StepError
from ..page.fields import Field, Option, Options
from ..page.records import Refused
from ..steps.step import Step
from ..steps.targets import Target
from .filling import Check, say_unknown, unless_left

MOST_LISTED_OPTIONS = 20


class NoSuchOption(StepError):
    def __init__(self, named: Phrase, wanted: str, labels: list[str], remark: Phrase | str = "") -> None:
        listed: list[str | Phrase] = [*labels]
        if len(labels) > MOST_LISTED_OPTIONS:
            close = [label for label in labels if wanted.casefold() in label.casefold()]
            close = close or difflib.get_close_matches(wanted[:200], labels[:2_000], 5)
            listed = [*list(dict.fromkeys([*close, *labels]))[:MOST_LISTED_OPTIONS]]
        template = "{named} has no option {wanted:q}. Its options include: {listed:q60}.{remark}"
        if not labels:
            template = "No options were found in {named}. Click it to see whether it offers {wanted:q}.{remark}"
        super().__init__(Code.NOT_FOUND, template, named=named, wanted=wanted, listed=listed, remark=remark)


def disabled_option(wanted: str) -> StepError:
    return StepError(Code.NOT_ACTIONABLE, "The option {wanted:q} is disabled. Choose another.", wanted=wanted)


def one_value_only(target: Target) -> StepError:
    return StepError(Code.INVALID_ARGUMENT, "{named} takes exactly one value.", named=target.named)


def not_held(target: Target, wanted: list[str], held: list[str]) -> StepError:
    template = "{named} did not keep {wanted:q}: it holds " + ("{held:q200}" if held else "nothing")
    template += ". Look at the page for the reason."
    return StepError(Code.NOT_ACTIONABLE, template, named=target.named, wanted=[*wanted] or [""], held=[*held[:50]])


def option_index(options: list[Option], wanted: str, named: Phrase) -> int:
    labels = [option.label for option in options]
    columns = [
        (wanted, labels),
        (wanted, [option.value for option in options]),
        (" ".join(wanted.casefold().split()), [label.casefold() for label in labels]),
    ]
    for text, column in columns:
        matches = [index for index, each in enumerate(column) if each == text]
        enabled = [index for index in matches if not options[index].disabled]
        if enabled:
            return enabled[0]
        if matches:
            raise disabled_option(wanted)
    raise NoSuchOption(named, wanted, [option.label or option.value for option in options])


async def options_of(step: Step, target: Target) -> Options:
    async with step.checks.reading(target) as reader:
        listed = await reader.fields.options(target.id)
    if not listed:
        raise await step.checks.explain(target, Refused("gone"))
    return listed


async def choose(step: Step, target: Target, field: Field, values: list[str]) -> Check:
    ready = await (step.checks.prepare(target) if field.concealed else step.checks.prepare(target, "enabled"))
    listed = await options_of(step, target)
    indexes = [option_index(listed.options, value, target.named) for value in values]
    if len(indexes) > 1 and not listed.multiple:
        raise one_value_only(target)
    chosen = [listed.options[index] for index in indexes]
    labels = [option.label for option in chosen]
    step.report.act("selected", ready.element, options=[*labels])
    if field.concealed:
        step.report.say("It is hidden, so what the page shows in its place may not follow.")
    async with step.checks.reading(target) as reader:
        await reader.fields.select(target.id, indexes)

    async def check() -> None:
        now = await unless_left(target.reader.fields.options(target.id))
        if not now:
            say_unknown(step, target)
            return
        held = [option for option in now.options if option.selected]
        if {option.value for option in held} != {option.value for option in chosen}:
            raise not_held(target, labels, [option.label for option in held])

    return check


async def suggested_value(step: Step, target: Target, values: list[str]) -> str:
    """The text that choosing in a field's datalist puts into it."""
    if len(values) != 1:
        raise one_value_only(target)
    options = (await options_of(step, target)).options
    return options[option_index(options, values[0], target.named)].value
