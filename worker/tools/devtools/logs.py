"""chrome-devtools-mcp's paged console and network logs."""

import asyncio
import json
import math
from collections.abc import Sequence

from playwright.async_api import Error, JSHandle

from ....shared.errors import Code
from ....shared.ignoring import ignoring
from ....shared.replies.records import Listing, Phrase, phrase
from ....shared.tools import devtools as tools
from ...errors import StepError
from ...steps.step import Step
from ...tabs.logs import ConsoleEntry, Exchange
from .. import logs
from ..handlers import handler


def _give_page(step: Step, title: str, lines: Sequence[Phrase], dropped: int, tool: tools.PagedTool) -> None:
    size = tool.pageSize or len(lines) or 1
    index = tool.pageIdx if tool.pageSize else 0
    pages = max(1, math.ceil(len(lines) / size))
    if index >= pages:
        raise StepError(Code.INVALID_ARGUMENT, "The last pageIdx is {last}. Use a lower one.", last=pages - 1)
    shown = lines[index * size : (index + 1) * size]
    place = "Showing {first}-{last} of {total} (Page {page} of {pages})." if lines else "None."
    first = index * size + 1
    head = [
        phrase("## {title}", title=title),
        phrase(place, first=first, last=first + len(shown) - 1, total=len(lines), page=index + 1, pages=pages),
    ]
    if dropped:
        head.append(phrase("Older entries that are no longer kept: {dropped:,}", dropped=dropped))
    if index + 1 < pages:
        head.append(phrase("Next page: {index}", index=index + 1))
    if index > 0:
        head.append(phrase("Previous page: {index}", index=index - 1))
    step.report.give(Listing([*head, *shown]))


def _kind(entry: ConsoleEntry) -> str:
    return "warn" if entry.kind == "warning" else entry.kind


def _described(template: str, entry: ConsoleEntry, *, with_place: bool) -> Phrase:
    if with_place and entry.location:
        template += "\n  at {location}"
    arguments = len(entry.arguments)
    return phrase(
        template, number=entry.number, kind=_kind(entry), text=entry.text, arguments=arguments, location=entry.location
    )


@handler
async def list_console_messages(step: Step, tool: tools.ListConsoleMessages) -> None:
    if tool.serviceWorkerId:
        raise StepError(
            Code.INVALID_ARGUMENT, "The console of a service worker is not kept. Leave serviceWorkerId out."
        )
    log = (await logs.caught_up(step)).console
    start = 1 if tool.includePreservedMessages else log.page_start
    lines = [
        _described("msgid={number} [{kind}] {text:2000} ({arguments} args)", each, with_place=tool.includeStackTraces)
        for each in log.since(start)
        if not tool.types or _kind(each) in tool.types
    ]
    _give_page(step, "Console messages", lines, log.dropped(start), tool)


async def _as_json(argument: JSHandle) -> str:
    with ignoring("its page has been left, or it is no data", Error, ValueError, RecursionError):
        return json.dumps(await argument.json_value(), ensure_ascii=False, default=str)
    return str(argument)


@handler
async def get_console_message(step: Step, tool: tools.GetConsoleMessage) -> None:
    entry = step.focus.tab().console.numbered(tool.msgid)
    lines = [_described("ID: {number}\nMessage: {kind}> {text:2000}", entry, with_place=True)]
    if values := await asyncio.gather(*map(_as_json, entry.arguments)):
        lines.append(phrase("### Arguments"))
        lines += [
            phrase("Arg #{number}: {value:5000}", number=number, value=value) for number, value in enumerate(values)
        ]
    step.report.give(Listing(lines))


def _outcome(exchange: Exchange) -> str | int:
    return exchange.status or exchange.failure or "pending"


@handler
async def list_network_requests(step: Step, tool: tools.ListNetworkRequests) -> None:
    log = (await logs.caught_up(step)).requests.log
    template = "reqid={number} {method} {url:500} [{outcome}]"
    start = 1 if tool.includePreservedRequests else log.page_start
    lines = [
        phrase(template, number=each.number, method=each.request.method, url=each.request.url, outcome=_outcome(each))
        for each in log.since(start)
        if not tool.resourceTypes or each.request.resource_type in tool.resourceTypes
    ]
    _give_page(step, "Network requests", lines, log.dropped(start), tool)


@handler
async def get_network_request(step: Step, tool: tools.GetNetworkRequest) -> None:
    log = (await logs.caught_up(step)).requests.log
    exchange = log.numbered(log.next_number - 1 if tool.reqid is None else tool.reqid)
    files = {"request-body": tool.requestFilePath, "response-body": tool.responseFilePath}
    for part, path in files.items():
        if path:
            await logs.save_part(step, exchange, part, path)
    head = phrase("## Request {url}\nStatus: {outcome}", url=exchange.request.url, outcome=_outcome(exchange))
    step.report.give(
        Listing([head, *await logs.described(step, exchange, [part for part in logs.PARTS if not files.get(part)])])
    )
