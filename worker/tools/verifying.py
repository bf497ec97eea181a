"""Checks that fail unless the page is as expected, and locators for tests."""

import ast
import json
import re

from ...shared.errors import Code
from ...shared.replies.records import (
    Phrase,
    Text,
    phrase,
)
from ...shared.tools import capabilities as tools
from ..errors import StepError
from ..page.fields import Field
from ..snapshots import outline
from ..snapshots.matching import shows
from ..snapshots.showing import hint_of
from ..steps.step import Step
from ..steps.targets import Target
from .dropdown_evidence import held_by
from .editors import whole_text
from .filling import find_field
from .handlers import handler


def _verdict(step: Step, holds: bool, claim: Phrase, instead: Phrase | str = "") -> None:
    if not holds:
        template = "It is not true that {claim}.{instead} Check the page with {browser_snapshot}."
        raise StepError(Code.NOT_FOUND, template, claim=claim, instead=instead)
    step.report.say("Verified that {claim}.", claim=claim)


@handler
async def verify_element(step: Step, tool: tools.VerifyElement) -> None:
    tab = step.focus.tab()
    await step.settler.look(tab)
    found = any(
        line.role == tool.role and tool.accessibleName.casefold() in (line.name or hint_of(line)).casefold()
        for line in tab.view.lines
    )
    _verdict(step, found, phrase("{role} {name:q} is shown", role=tool.role, name=tool.accessibleName))


@handler
async def verify_text(step: Step, tool: tools.VerifyText) -> None:
    tab = step.focus.tab()
    await step.settler.look(tab)
    _verdict(step, shows(tab.view.lines, tool.text), phrase("{text:q} is shown", text=tool.text))


@handler
async def verify_list(step: Step, tool: tools.VerifyList) -> None:
    target = await step.find(tool.ref, tool.element)
    await step.checks.prepare(target)
    await step.settler.look(target.tab)
    index = target.tab.view.index_of(target.key)
    lines = [] if index is None else outline.subtree(target.tab.view.lines, index)
    missing: list[str | Phrase] = [item for item in tool.items if not shows(lines, item)]
    _verdict(
        step,
        not missing,
        phrase("{named} shows all the items", named=target.named),
        phrase(" It lacks {missing:q}.", missing=missing),
    )


async def _held_values(step: Step, target: Target, field: Field) -> list[str]:
    """Each way to write what it holds."""
    async with step.checks.reading(target) as reader:
        held = await reader.fields.held_values(target.id)
        if field.kind == "dropdown" and (state := await reader.fields.dropdown_state(target.id)):
            return [*held_by(state), *filter(None, held)] or held
    if field.is_virtual and (text := await whole_text(step, target, field)) is not None:
        return [text]
    return held


@handler
async def verify_value(step: Step, tool: tools.VerifyValue) -> None:
    target, field = await find_field(step, tool.ref, tool.element)
    secret = (await step.checks.prepare(target)).facts.secret
    held = await _held_values(step, target, field)
    instead = phrase(" It holds {value:q2000}.", value=held[0]) if held and not secret else ""
    _verdict(step, tool.value in held, phrase("{named} holds that value", named=target.named), instead)


def as_javascript(node: ast.expr) -> str:
    """Playwright words a locator in the language of its client, and @playwright/mcp's users expect JavaScript."""

    def camel(name: str) -> str:
        return re.sub(r"_(\w)", lambda letter: letter[1].upper(), name).rstrip("_")

    match node:
        case ast.Constant(value=str(text)):
            return "'" + json.dumps(text, ensure_ascii=False)[1:-1].replace('\\"', '"').replace("'", "\\'") + "'"
        case ast.Name():
            return camel(node.id)
        case ast.Attribute():
            call = "()" if node.attr in ("first", "last", "content_frame") else ""
            return f"{as_javascript(node.value)}.{camel(node.attr)}{call}"
        case ast.Call(func=ast.Attribute(attr="compile"), args=[ast.Constant(value=str(pattern)), *flags]):
            return "/" + re.sub(r"(?<!\\)/", r"\\/", pattern) + ("/i" if flags else "/")
        case ast.Call():
            named = ", ".join(f"{camel(each.arg or '')}: {as_javascript(each.value)}" for each in node.keywords)
            arguments = [*map(as_javascript, node.args), *([f"{{ {named} }}"] if named else [])]
            return f"{as_javascript(node.func)}({', '.join(arguments)})"
        case _:
            return ast.unparse(node).lower()


@handler
async def generate_locator(step: Step, tool: tools.GenerateLocator) -> None:
    target = await step.find(tool.ref, tool.element)
    await step.checks.prepare(target)
    locator = await step.checks.locator(target)
    step.report.give(Text(as_javascript(ast.parse(str(await locator.normalize()), mode="eval").body), is_page=True))
