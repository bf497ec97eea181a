"""Typing into the segments of a date or time field, which take only key presses."""

import re

from ...shared.errors import Code
from ..errors import StepError
from ..page.fields import Field, Segment
from ..steps.step import Step
from ..steps.targets import Target
from .filling import Check, say_unknown, unless_left
from .keyboard import TYPING_GRACE, type_keys

_PART = re.compile(r"\d+|[^\W\d_]+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CEILINGS: dict[float, float] = {11: 12, 28: 31, 29: 31, 30: 31}
"""The last hour and the last day depend on other segments."""

Parts = dict[int, str]
"""What to type, by the index of its segment, in the order of typing."""


def _holds(segment: Segment, part: str) -> bool:
    if part.isdecimal():
        return int(part) == (int(segment.text) if segment.text.isdecimal() else segment.now)
    if not part:
        return segment.now is None and not segment.text.isdecimal()
    return segment.text.casefold().startswith(part.casefold()) if part.isalpha() else segment.text == part


def _date_order(segments: list[Segment]) -> list[int] | None:
    """Where the year, the month and the day are. Their ranges tell that in any language."""
    ranges = [(1000, float("inf")), (12, 13), (28, 31)]
    found = [[at for at, each in enumerate(segments) if low <= (each.most or 0) <= high] for low, high in ranges]
    return [indexes[0] for indexes in found] if len(segments) == len(ranges) and all(found) else None


def _share_out(target: Target, field: Field, segments: list[Segment], text: str) -> Parts:
    is_group = field.kind == "segments"
    words: list[str] = _PART.findall(text)
    if not text:
        return dict.fromkeys(range(len(segments) if is_group else 1), "")
    if _ISO_DATE.fullmatch(text) and (order := _date_order(segments)):
        parts = dict(zip(order, words, strict=True))
    elif not is_group and (len(words) < 2 or len(segments) == 1):
        parts = {0: text}
    elif len(words) == len(segments) or (not is_group and len(words) < len(segments)):
        parts = dict(enumerate(words))
    else:
        template = "{named} takes one part for each of {shown:q}, in that order, so nothing was done."
        raise StepError(Code.INVALID_ARGUMENT, template, named=target.named, shown=[each.text for each in segments])
    for index, part in parts.items():  # Its last digits would spill into the next segment.
        most = segments[index].most
        if part.isdecimal() and most is not None and float(part) > _CEILINGS.get(most, most):
            template = "{named} takes at most {most:.12g} where it shows {shown:q}, not {part:q}, so nothing was done."
            values = {"most": most, "shown": segments[index].text, "part": part}
            raise StepError(Code.INVALID_ARGUMENT, template, named=target.named, **values)
    return parts


async def _enter(target: Target, index: int, part: str) -> None:
    fields = target.reader.fields
    await fields.enter_segment(target.id, index, afresh=True)
    if part:
        await type_keys(target.tab, part)
        return
    for _ in (await fields.segments(target.id))[index].text:  # Backspace may take one digit, or all of them.
        if _holds((await fields.segments(target.id))[index], ""):
            break
        await target.tab.page.keyboard.press("Backspace")


def _missed(segments: list[Segment], parts: Parts) -> list[int]:
    return [index for index, part in parts.items() if index >= len(segments) or not _holds(segments[index], part)]


async def fill(step: Step, target: Target, field: Field, text: str, *, slowly: bool = False) -> Check:
    ready = await step.checks.prepare(target, "enabled", grace=TYPING_GRACE)
    fields = target.reader.fields
    text = text.strip()
    parts = {0: text}
    async with step.checks.reading(target):
        if slowly:
            await fields.enter_segment(target.id, 0, afresh=False)
            await type_keys(target.tab, text)
        else:
            parts = _share_out(target, field, await fields.segments(target.id), text)
            for index, part in parts.items():
                await _enter(target, index, part)
            if len(parts) > 1:  # A day may have been held back by a month that has since changed.
                for index in _missed(await fields.segments(target.id), parts):
                    await _enter(target, index, parts[index])
    step.report.act("typed", ready.element)

    async def check() -> None:
        segments = await unless_left(fields.segments(target.id))
        if not segments:
            say_unknown(step, target)
        elif _missed(segments, parts) and slowly:  # The keys may have gone on into the next segments.
            step.report.say("The segments from there on show {shown:q}.", shown=[each.text for each in segments])
        elif _missed(segments, parts):
            shown = [each.text for each in segments[: len(parts)]]
            template = "{named} shows {shown:q}, not {text:q}."
            raise StepError(Code.NOT_ACTIONABLE, template, named=target.named, shown=[*shown], text=text)

    return check
