"""Cookies, web storage and storage state files."""

import json
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Error

from ...shared import storage_state
from ...shared.errors import Code, FleetError
from ...shared.text import count, quote
from ...shared.tools import capabilities as tools
from ..context import Context
from ..files import stamped
from ..page.records import Refusal
from ..step import Step, plain_message
from .handlers import handler


def _context(step: Step) -> Context:
    return step.current.context if step.current else step.seat.context


def _plain(value: str | bool) -> str:
    return value if isinstance(value, str) else json.dumps(value)


async def _show_cookies(step: Step, name: str | None, domain: str | None, path: str | None) -> None:
    listed: list[Any] = await _context(step).playwright.cookies()
    found = [
        each
        for each in listed
        if name in (None, each["name"]) and (domain or "") in each["domain"] and each["path"].startswith(path or "")
    ]
    shown = ("domain", "path", *(("httpOnly", "secure", "sameSite") if name else ()))
    details = [", ".join(f"{key}: {_plain(each[key])}" for key in shown) for each in found]
    lines = [f"{each['name']}={each['value']} ({text})" for each, text in zip(found, details, strict=True)]
    step.reply.result = step.seat.mask("\n".join(lines)) or "No such cookies."


@handler
async def list_cookies(step: Step, tool: tools.ListCookies) -> None:
    await _show_cookies(step, None, tool.domain, tool.path)


@handler
async def get_cookie(step: Step, tool: tools.GetCookie) -> None:
    await _show_cookies(step, tool.name, None, None)


@handler
async def set_cookie(step: Step, tool: tools.SetCookie) -> None:
    if not (domain := tool.domain or (step.current and urlsplit(step.current.url).hostname)):
        raise FleetError(Code.INVALID_ARGUMENT, "No web page is open. Give the cookie's `domain`.")
    cookie: Any = {name: getattr(tool, name) for name in ("name", "value", "httpOnly", "secure", "sameSite")}
    cookie |= {"domain": domain, "path": tool.path or "/", "expires": -1 if tool.expires is None else tool.expires}
    try:
        await _context(step).playwright.add_cookies([cookie])
    except Error as error:
        raise FleetError(Code.INVALID_ARGUMENT, f"The browser refused the cookie: {plain_message(error)}.") from error
    _context(step).jar.cookies_changed()
    step.reply.say(f"Set the cookie {quote(tool.name)} for {domain}.")


@handler
async def delete_cookies(step: Step, tool: tools.DeleteCookie | tools.ClearCookies) -> None:
    context = _context(step)
    before = len(await context.playwright.cookies())
    if isinstance(tool, tools.ClearCookies):
        step.seat.check_alone(context, "Deleting all cookies")
        await context.playwright.clear_cookies()
    elif tool.name:
        await context.playwright.clear_cookies(name=tool.name, domain=tool.domain, path=tool.path)
    context.jar.cookies_changed()
    step.reply.say(f"Deleted {count(before - len(await context.playwright.cookies()), 'cookie')}.")


@handler
async def web_storage(step: Step, tool: tools.WebStorageTool) -> None:
    _, area, verb = tool.spec.name.split("_")
    tab = await step.tab_or_new()
    await step.arm(tab)
    reader = await tab.frames.main.reader()
    try:
        key, value = getattr(tool, "key", ""), getattr(tool, "value", "")
        items = await reader.use_storage("local" if area == "localstorage" else "session", verb, key, value)
    except Refusal as refusal:
        raise FleetError(Code.SCRIPT_ERROR, f"The page's storage refused: {refusal.why.detail}") from None
    if tool.spec.read_only:
        step.reply.result = step.seat.mask("\n".join(f"{key}={value}" for key, value in items)) or "No such items."
    else:
        step.reply.result, step.reply.announces_no_change = "Done.", False
        await step.settle(tab, lazy=True)


def _our_context(step: Step) -> Context:
    if (context := _context(step)).attached:
        raise FleetError(
            Code.FORBIDDEN, "An attached browser's logins are its owner's. Use a profile or a scratch session."
        )
    return context


@handler
async def save_state(step: Step, tool: tools.SaveStorageState) -> None:
    jar = _our_context(step).jar
    jar.cookies_changed()
    await jar.flush()
    name = tool.filename or stamped("storage-state", "json")
    step.reply.say(
        f"Saved to {await step.seat.files.save(name, storage_state.dump(jar.everything()), unique=not tool.filename)}"
    )


@handler
async def load_state(step: Step, tool: tools.LoadStorageState) -> None:
    context = _our_context(step)
    step.seat.check_alone(context, "Replacing all logins")
    await context.jar.replace(storage_state.parse(tool.filename, await step.seat.files.read(tool.filename)))
    step.reply.say("Cookies and localStorage were replaced. Reload a page for it to notice.")
