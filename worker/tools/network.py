"""Routes, and going offline."""

import re

from ...shared.errors import Code
from ...shared.replies.records import (
    Listing,
    Phrase,
    phrase,
)
from ...shared.tools import capabilities as tools
from ...shared.wire import Route
from ..errors import StepError
from ..sessions.contexts import check_alone
from ..steps.step import Step
from .handlers import handler

MOST_ROUTES = 200


def checked_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or re.search(r"[\r\n\0]", value):
            raise StepError(
                Code.INVALID_ARGUMENT,
                "{header:q80} is no header. Write Name: value, on one line.",
                header=f"{name}: {value}",
            )
    return {name.lower(): value for name, value in headers.items()}


@handler
async def add_route(step: Step, tool: tools.AddRoute) -> None:
    if len(step.session.tabs.routes.all) >= MOST_ROUTES:
        raise StepError(
            Code.TOO_LARGE, "A session may have {most} routes. Remove some with browser_unroute.", most=MOST_ROUTES
        )
    pairs = [line.partition(":") for line in tool.headers or []]
    headers = {name.strip() if colon else f"{name} ": value.strip() for name, colon, value in pairs}
    answers = tool.status is not None or tool.body is not None
    if answers and tool.contentType:
        headers["content-type"] = tool.contentType
    rule = Route(
        pattern=tool.pattern,
        status=int(tool.status or 200) if answers else None,
        body=tool.body or "",
        headers=checked_headers(headers),
        removed_headers=(tool.removeHeaders or "").lower().replace(",", " ").split(),
    )
    await step.focus.tab_or_new()  # So that a bad pattern is refused now.
    await step.session.tabs.routes.add(rule)
    step.report.say("Added a route for {pattern}.", pattern=tool.pattern)


@handler
async def list_routes(step: Step, tool: tools.ListRoutes) -> None:
    def described(number: int, rule: Route) -> Phrase:
        answer = (
            phrase("status={status}, body={body:q60}", status=rule.status, body=rule.body)
            if rule.status
            else "passed on"
        )
        changes = [*(f"sets {name}" for name in rule.headers), *(f"removes {name}" for name in rule.removed_headers)]
        return phrase(
            "{number}. {pattern} ({effects})", number=number, pattern=rule.pattern, effects=[answer, *changes]
        )

    lines = [described(number, rule) for number, rule in enumerate(step.session.tabs.routes.all, 1)]
    step.report.give(Listing(lines or [phrase("No routes.")]))


@handler
async def remove_routes(step: Step, tool: tools.RemoveRoutes) -> None:
    step.report.say("Removed {routes:#route}.", routes=await step.session.tabs.routes.remove(tool.pattern))


@handler
async def set_network_state(step: Step, tool: tools.SetNetworkState) -> None:
    if offline := tool.state == "offline":
        check_alone(step.session.contexts.main, "Going offline")
    await step.session.contexts.set_offline(offline)
    step.report.say("The network is {state}.", state=tool.state)
