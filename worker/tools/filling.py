"""What all kinds of field share: finding the field that is meant, and reading it again once the page has settled."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ..page.fields import Field
from ..steps.step import Step
from ..steps.targets import Target
from ..tabs.view import Document

T = TypeVar("T")
Check = Callable[[], Awaitable[None]]
"""Reads a field that was filled. If it holds something else, this fails or says what."""


async def find_field(step: Step, ref: str | None, name: str | None) -> tuple[Target, Field]:
    return await field_behind(step, await step.find(ref, name, field=True))


async def field_behind(step: Step, named: Target) -> tuple[Target, Field]:
    named = _editor_in_frame(named) or named
    async with step.checks.reading(named) as reader:
        field = await reader.fields.inspect(named.id)
    step.tracer.field_is(field.kind)
    return named.beside(field.id), field


def _editor_in_frame(frame: Target) -> Target | None:
    inner = frame.document.inner.get(frame.key)
    if not isinstance(inner, Document):
        return None
    editors = [line.key for line in inner.lines if line.role == "textbox"]
    return Target(frame.tab, inner, editors[0], frame.named) if len(editors) == 1 else None


async def unless_left(reading: Awaitable[T | None]) -> T | None:
    with ignoring("the page has left", Error):
        return await reading
    return None


async def settle(step: Step, target: Target) -> None:
    await step.settler.settle(target.tab, acted_in=target.document.frame)


def say_unknown(step: Step, target: Target) -> None:
    step.report.say("{named} then left the page, so what it holds is unknown.", named=target.named)
