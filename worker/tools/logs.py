"""A tab's console and network logs."""

import mimetypes
import re
from collections.abc import Sequence

from playwright.async_api import Error, Response

from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.replies.layout import render_file
from ...shared.replies.records import Listing, Phrase, SavedFile, Text, phrase
from ...shared.tools import browser
from ..errors import StepError
from ..steps.patterns import compile_pattern
from ..steps.step import Step
from ..tabs.logs import LEVELS, ConsoleEntry, Exchange
from ..tabs.tab import Tab
from .handlers import handler

PARTS = ("request-headers", "request-body", "response-headers", "response-body")
NOT_AVAILABLE = b"(not available)"
_TEXT_TYPE = re.compile(r"^text/|json|xml$|javascript|urlencoded")
_BINARY_TYPES = ("image/", "audio/", "video/", "font/", "application/pdf")


def _console_line(entry: ConsoleEntry) -> Phrase:
    template = "[{kind}] {text:2000} @ {location:200}" if entry.location else "[{kind}] {text:2000}"
    return phrase(template, kind=entry.kind.upper(), text=entry.text, location=entry.location)


def _request_line(exchange: Exchange) -> Phrase:
    request = exchange.request
    has_failed = exchange.failure and not exchange.status
    outcome = f"[FAILED] {exchange.failure}" if has_failed else f"[{exchange.status or 'pending'}]"
    template = "{number}. [{method}] {url:500} => {outcome}"
    return phrase(
        template,
        number=exchange.number,
        method=request.method,
        url=request.url,
        outcome=phrase("{text:path}", text=outcome),
    )


async def caught_up(step: Step) -> Tab:
    """The tab, with all that a flood has held back in its logs."""
    tab = step.focus.tab()
    await tab.floods.catch_up()
    return tab


@handler
async def console_messages(step: Step, tool: browser.ConsoleMessages) -> None:
    log = (await caught_up(step)).console
    start = 1 if tool.all else log.page_start
    levels = LEVELS[: LEVELS.index(tool.level or step.settings.console_level or "info") + 1]
    lines = [_console_line(entry) for entry in log.since(start) if entry.level in levels]
    await step.give(Listing(lines or [phrase("No messages.")], log.dropped(start)), tool.filename)


@handler
async def network_requests(step: Step, tool: browser.NetworkRequests) -> None:
    log = (await caught_up(step)).requests.log
    start = 1 if tool.all else log.page_start
    entries = log.since(start)
    if tool.filter:
        matches = compile_pattern(tool.filter)
        entries = [entry for entry in entries if matches(step.session.searchable(entry.request.url))]
    lines = [_request_line(entry) for entry in entries if tool.includeStatic or not entry.is_routine]
    if len(lines) < len(entries):
        step.report.say(
            "{left_out:,} static requests are left out: see includeStatic.", left_out=len(entries) - len(lines)
        )
    await step.give(Listing(lines or [phrase("No requests.")], log.dropped(start)), tool.filename)


async def _request_body(tab: Tab, exchange: Exchange) -> bytes:
    request = exchange.request
    if request.post_data_buffer or request.method in ("GET", "HEAD"):
        return request.post_data_buffer or b""
    if body := await tab.floods.large_body(request):
        return body
    headers = await request.all_headers() if exchange.status else request.headers
    had_one = headers["content-length"] != "0" if "content-length" in headers else "content-type" in headers
    return NOT_AVAILABLE if had_one else b""


async def _part_of(step: Step, exchange: Exchange, part: str) -> bytes:
    request = exchange.request
    with ignoring("the browser drops bodies when their page is left", Error):
        if part == "request-body":
            return await _request_body(step.focus.tab(), exchange)
        response = await request.response() if exchange.status and part != "request-headers" else None
        message = request if part == "request-headers" else response
        if part.endswith("headers") and message:
            headers = await message.all_headers() if exchange.status else request.headers
            return "\n".join(f"{name}: {value}" for name, value in headers.items()).encode(errors="replace")
        if isinstance(message, Response) and exchange.ended:
            body = await message.body()
            # Chromium gives an empty body for one that the page has taken as a Blob.
            if body or message.headers.get("content-length", "0") == "0":
                return body
    return NOT_AVAILABLE


def _is_text(data: bytes, media_type: str) -> bool:
    if b"\0" in data:
        return False
    if _TEXT_TYPE.search(media_type):
        return True
    if media_type.startswith(_BINARY_TYPES):
        return False
    try:
        return not re.search(r"[\x01-\x08\x0e-\x1a]", data.decode())
    except UnicodeDecodeError:
        return False


async def _media_type(exchange: Exchange, part: str) -> str:
    if part.endswith("headers"):
        return "text/plain"
    message = exchange.request if part == "request-body" else exchange.status and await exchange.request.response()
    return message.headers.get("content-type", "").partition(";")[0].strip().lower() if message else ""


async def _shown(step: Step, exchange: Exchange, part: str) -> str:
    """The part's text. One that is no text is saved."""
    data, media_type = await _part_of(step, exchange, part), await _media_type(exchange, part)
    if not data or data is NOT_AVAILABLE or _is_text(data, media_type):
        return data.decode(errors="replace")
    name = f"{part}-{exchange.number}{mimetypes.guess_extension(media_type) or '.bin'}"
    await _save(step, part, data, name, unique=True)
    return f"({len(data):,} bytes that are not text, and were saved to a file)"


async def _save(step: Step, part: str, data: bytes, filename: str, *, unique: bool = False) -> None:
    if b"\0" not in data:
        data = render_file(Text(data.decode(errors="surrogateescape")), step.settings.tools, step.session.secrets, None)
    what = phrase("Saved the {part} to", part=part.replace("-", " "))
    step.report.add(SavedFile(what, await step.session.files.save(filename, data, unique=unique), len(data)))


async def save_part(step: Step, exchange: Exchange, part: str, filename: str) -> None:
    if (data := await _part_of(step, exchange, part)) is NOT_AVAILABLE:
        template = "The browser does not have the {part}, so nothing was saved. Have the page ask for it again."
        raise StepError(Code.NOT_FOUND, template, part=part.replace("-", " "))
    await _save(step, part, data, filename)


async def described(step: Step, exchange: Exchange, parts: Sequence[str]) -> list[Phrase]:
    texts = {part.replace("-", " ").title(): await _shown(step, exchange, part) for part in parts}
    return [phrase("### {title}\n{text:block10000}", title=title, text=text) for title, text in texts.items() if text]


@handler
async def network_request(step: Step, tool: browser.NetworkRequest) -> None:
    exchange = step.focus.tab().requests.log.numbered(tool.index)
    if tool.part and tool.filename:
        await save_part(step, exchange, tool.part, tool.filename)
    elif tool.part:
        step.report.give(Text(await _shown(step, exchange, tool.part)))
    else:
        await step.give(Listing([_request_line(exchange), *await described(step, exchange, PARTS)]), tool.filename)
