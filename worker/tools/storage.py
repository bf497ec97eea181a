"""Cookies, web storage and storage state files."""

import json
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Error

from ...shared import databases, storage_state
from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.replies.records import (
    Listing,
    SavedFile,
    ScriptValue,
    Text,
    phrase,
)
from ...shared.tools import capabilities as tools
from ...shared.wire import COOKIES
from ..browser.context import Context
from ..checkpoints.cookies import add_all
from ..errors import StepError, plain_message
from ..page.records import Refusal
from ..sessions.contexts import check_alone
from ..sessions.files import stamped
from ..steps.step import Step
from .handlers import handler


def _context(step: Step) -> Context:
    return step.session.contexts.of(step.focus.current) if step.focus.current else step.session.contexts.main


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
    lines = [
        phrase("{name}={value} ({details})", name=each["name"], value=each["value"], details=text)
        for each, text in zip(found, details, strict=True)
    ]
    step.report.give(Listing(lines or [phrase("No such cookies.")]))


@handler
async def list_cookies(step: Step, tool: tools.ListCookies) -> None:
    await _show_cookies(step, None, tool.domain, tool.path)


@handler
async def get_cookie(step: Step, tool: tools.GetCookie) -> None:
    await _show_cookies(step, tool.name, None, None)


@handler
async def set_cookie(step: Step, tool: tools.SetCookie) -> None:
    if not (domain := tool.domain or (step.focus.current and urlsplit(step.focus.current.url).hostname)):
        raise StepError(Code.INVALID_ARGUMENT, "No web page is open. Give the cookie's `domain`.")
    cookie: Any = {name: getattr(tool, name) for name in ("name", "value", "httpOnly", "secure", "sameSite")}
    cookie |= {"domain": domain, "path": tool.path or "/", "expires": -1 if tool.expires is None else tool.expires}
    try:
        await _context(step).playwright.add_cookies([cookie])
    except Error as error:
        raise StepError(
            Code.INVALID_ARGUMENT, "The browser refused the cookie: {cause}.", cause=plain_message(error)
        ) from error
    _context(step).storage.cookies_changed()
    step.report.say("Set the cookie {name:q} for {domain}.", name=tool.name, domain=domain)


@handler
async def add_cookies(step: Step, tool: tools.AddCookies) -> None:
    context = _context(step)
    wanted = storage_state.parse("`cookies`", json.dumps({"cookies": tool.cookies}).encode())[COOKIES]
    await add_all(context.playwright, [json.loads(each) for each in wanted.values()])
    context.storage.cookies_changed()
    listed: list[Any] = await context.playwright.cookies()
    held = {(each["name"], each["domain"], each["path"], each["value"]) for each in listed}
    given = [(each["name"], each["domain"], each.get("path", "/"), each["value"]) for each in tool.cookies]
    step.report.give(ScriptValue(json.dumps([index for index, each in enumerate(given) if each not in held])))


@handler
async def delete_cookies(step: Step, tool: tools.DeleteCookie | tools.ClearCookies) -> None:
    context = _context(step)
    before = len(await context.playwright.cookies())
    if isinstance(tool, tools.ClearCookies):
        check_alone(context, "Deleting all cookies")
        await context.playwright.clear_cookies()
    elif tool.name:
        await context.playwright.clear_cookies(name=tool.name, domain=tool.domain, path=tool.path)
    context.storage.cookies_changed()
    step.report.say("Deleted {cookies:#cookie}.", cookies=before - len(await context.playwright.cookies()))


@handler
async def web_storage(step: Step, tool: tools.WebStorageTool) -> None:
    _, area, verb = tool.spec.name.split("_")
    tab = await step.focus.tab_or_new()
    await step.settler.arm(tab)
    reader = await tab.frames.main.reader()
    try:
        key, value = getattr(tool, "key", ""), getattr(tool, "value", "")
        items = await reader.use_storage("local" if area == "localstorage" else "session", verb, key, value)
    except Refusal as refusal:
        raise StepError(Code.SCRIPT_ERROR, "The page's storage refused: {cause}", cause=refusal.why.detail) from None
    if tool.spec.read_only:
        lines = [phrase("{key}={value}", key=key, value=value) for key, value in items]
        step.report.give(Listing(lines or [phrase("No such items.")]))
    else:
        step.report.give(Text("Done."))
        step.report.expect_no_change()
        await step.settler.settle(tab, lazy=True)


def _our_context(step: Step) -> Context:
    context = _context(step)
    if not context.kind.owns_browser:
        raise StepError(
            Code.FORBIDDEN, "An attached browser's logins are its owner's. Use a profile or a scratch session."
        )
    return context


@handler
async def save_state(step: Step, tool: tools.SaveStorageState) -> None:
    storage = _our_context(step).storage
    storage.cookies_changed()
    await storage.flush()
    name = tool.filename or stamped("storage-state", "json")
    replacing = b""
    if tool.filename:
        with ignoring("there is no such file yet", FleetError):
            replacing = await step.session.files.read(name, storage_state.MOST_BYTES)
    data = storage_state.dump(storage.everything(), replacing)
    path = await step.session.files.save(name, data, unique=not tool.filename)
    step.report.add(SavedFile(phrase("Saved to"), path))


@handler
async def load_state(step: Step, tool: tools.LoadStorageState) -> None:
    context = _our_context(step)
    check_alone(context, "Replacing all logins")
    entries = storage_state.parse(tool.filename, await step.session.files.read(tool.filename))
    await context.storage.replace(entries)
    step.report.say("Cookies and localStorage were replaced. Reload a page for it to notice.")
    if origins := sum(part.startswith(databases.PREFIX) for part in entries):
        step.report.say("So was the IndexedDB of {origins:#origin}.", origins=origins)
