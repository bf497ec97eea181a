"""Checks that fail unless the page is as expected, and locators for tests."""

import ast
import json
import re

from ...shared.errors import Code, FleetError
from ...shared.text import quote
from ...shared.tools import capabilities as tools
from .. import outline, targets
from ..step import Step
from .handlers import handler
from .reading import shows


def _verdict(step: Step, holds: bool, claim: str, instead: str = "") -> None:
    if not holds:
        raise FleetError(Code.NOT_FOUND, f"It is not true that {claim}.{instead} Check the page with browser_snapshot.")
    step.reply.say(f"Verified that {claim}.")


@handler
async def verify_element(step: Step, tool: tools.VerifyElement) -> None:
    await step.look(tab := step.tab())
    found = any(
        line.role == tool.role and tool.accessibleName.casefold() in (line.name or line.hint).casefold()
        for line in tab.view.lines
    )
    _verdict(step, found, f"{tool.role} {quote(tool.accessibleName)} is shown")


@handler
async def verify_text(step: Step, tool: tools.VerifyText) -> None:
    await step.look(tab := step.tab())
    _verdict(step, shows(tab.view.lines, tool.text), f"{quote(tool.text)} is shown")


@handler
async def verify_list(step: Step, tool: tools.VerifyList) -> None:
    target = await targets.find(step, tool.ref, tool.element)
    await target.prepare()
    await step.look(target.tab)
    index = target.tab.view.index_of(target.key)
    lines = [] if index is None else outline.subtree(target.tab.view.lines, index)
    missing = [quote(item) for item in tool.items if not shows(lines, item)]
    _verdict(step, not missing, f"{target.named} shows all the items", f" It lacks {', '.join(missing)}.")


@handler
async def verify_value(step: Step, tool: tools.VerifyValue) -> None:
    target = await targets.find(step, tool.ref, tool.element, field=True)
    secret = (await target.prepare()).secret
    async with target.explaining() as reader:
        held = await reader.held_values(target.id)
    instead = f" It holds {quote(held[0])}." if held and not secret else ""
    _verdict(step, tool.value in held, f"{target.named} holds that value", instead)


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
            return f"{as_javascript(node.value)}.{camel(node.attr)}" + "()" * (
                node.attr in ("first", "last", "content_frame")
            )
        case ast.Call(func=ast.Attribute(attr="compile"), args=[ast.Constant(value=str(pattern)), *flags]):
            return "/" + re.sub(r"(?<!\\)/", r"\\/", pattern) + "/" + "i" * bool(flags)
        case ast.Call():
            named = ", ".join(f"{camel(each.arg or '')}: {as_javascript(each.value)}" for each in node.keywords)
            arguments = [*map(as_javascript, node.args), *[f"{{ {named} }}"] * bool(named)]
            return f"{as_javascript(node.func)}({', '.join(arguments)})"
        case _:
            return ast.unparse(node).lower()


@handler
async def generate_locator(step: Step, tool: tools.GenerateLocator) -> None:
    target = await targets.find(step, tool.ref, tool.element)
    await target.prepare()
    locator = await target.locator()
    step.reply.result = as_javascript(ast.parse(str(await locator.normalize()), mode="eval").body)
