"""Typing, choosing and uploading."""

import asyncio
import re

from playwright.async_api import Error

from ...shared.errors import Code, FleetError
from ...shared.text import count, quote
from ...shared.tools import browser
from .. import targets
from ..jar import origin_of
from ..page.records import DocumentGone, Option, Refused
from ..step import Step, plain_message
from ..tab import Tab
from ..targets import Target
from .handlers import handler
from .mouse import click_on

TYPING_GRACE = 500
"""After typing, a timer this long (ms) is taken for a debounce, even if the page has already changed."""
_SCROLLING_KEYS = {"PageDown", "PageUp", "Home", "End", "Space", " ", "ArrowDown", "ArrowUp"}
_PASTE = re.compile(r"((Control|Meta|ControlOrMeta)\+(Shift\+)?(v|KeyV))|Shift\+Insert", re.IGNORECASE)


async def fill(target: Target, text: str, *, slowly: bool = False) -> None:
    step = target.step
    prepared = await target.prepare("enabled", "editable", grace=TYPING_GRACE)
    if prepared.tag == "select":
        return await choose(target, [text])
    if prepared.secret:
        step.seat.keep_secret(text)
    before = (await target.value() or "") if slowly else ""
    async with target.explaining() as reader:
        takes_keys = await reader.enter_field(target.id, text, slowly=slowly)
    keyboard = target.tab.page.keyboard
    if takes_keys:
        await (keyboard.type(text) if slowly else keyboard.insert_text(text) if text else keyboard.press("Delete"))
    step.reply.say(f"Typed into {prepared.description}.")
    if (held := await target.value()) is not None and held != before + text:
        content = count(len(held), "character") if prepared.secret else quote(held, 2_000)
        step.reply.say(f"The field holds {content}, which is not what was typed.")
    return None


async def fill_secret(target: Target, name: str, *, slowly: bool = False) -> None:
    step = target.step
    prepared = await target.prepare("enabled", "editable", grace=TYPING_GRACE)
    value = await step.secret_for(name, origin := origin_of(target.document.url))
    step.seat.context.secrets.append(value)
    by_keys = slowly and target.in_main_frame  # For a code that is spread over several boxes.
    try:
        async with target.explaining() as reader:
            whole = await reader.enter_secret(target.id, "" if by_keys else value)
    except DocumentGone:
        raise await target.explain(Refused("gone")) from None
    for key in value if by_keys else "":
        if target.tab.navigating or origin_of(target.tab.url) != origin:
            raise FleetError(
                Code.NOT_ACTIONABLE, "The page was left during the typing. Look at it before you repeat this."
            )
        await target.tab.page.keyboard.type(key)
    step.reply.say(
        f"Typed the secret {quote(name)} into {prepared.description}."
        + " The field did not keep all of it." * (not whole)
    )


def _text_or_secret(text: str | None, secret: str | None, name: str) -> None:
    if (text is None) == (not secret):
        raise FleetError(Code.INVALID_ARGUMENT, f"Give either `{name}` or `secret`.")


async def press(step: Step, tab: Tab, key: str) -> None:
    host = step.browser
    # A headless browser has one clipboard for all its contexts, so each session pastes its own last copy.
    if _PASTE.fullmatch(key) and host.spec.headless and host.sessions_served > 1:
        if step.seat.clipboard:
            await tab.page.keyboard.insert_text(step.seat.clipboard)
        else:
            step.reply.say("Your session's clipboard is empty.")
        return
    try:
        await asyncio.shield(tab.tasks.spawn(tab.page.keyboard.press(key), Error))
    except Error as error:
        if tab.is_gone:
            raise
        for modifier in key.split("+")[:-1]:  # Playwright has pressed these, and will not release them.
            await asyncio.gather(tab.page.keyboard.up(modifier), return_exceptions=True)
        advice = "Use a name such as Enter, Escape, ArrowDown, a or Control+a; for text, use browser_type."
        raise FleetError(Code.INVALID_ARGUMENT, f"{plain_message(error)}. {advice}") from error


@handler
async def type_text(step: Step, tool: browser.Type) -> None:
    _text_or_secret(tool.text, tool.secret, "text")
    target = await targets.find(step, tool.ref, tool.element, field=True)
    await (fill_secret if tool.secret else fill)(target, tool.secret or tool.text or "", slowly=tool.slowly)
    if tool.submit:
        await press(step, target.tab, "Enter")
    await step.settle(target.tab, acted_in=target.document.frame)


@handler
async def press_key(step: Step, tool: browser.PressKey) -> None:
    tab = step.tab()
    focus = tab.view.focus
    await step.arm(tab, grace=TYPING_GRACE if len(tool.key) == 1 else None)
    step.reply.say(f"Pressed {tool.key}.")
    try:
        await press(step, tab, tool.key)
    except FleetError:
        step.reply.facts.pop()
        raise
    await step.settle(tab, scrolled=tool.key in _SCROLLING_KEYS)
    if tab.view.focus != focus and (index := tab.view.index_of(tab.view.focus)) is not None:
        line = tab.view.lines[index]
        step.reply.say(f"The focus is on {line.head} [ref={step.seat.refs.issue(line)}].")


async def choose(target: Target, values: list[str]) -> None:
    prepared = await target.prepare("enabled")
    if prepared.tag != "select":
        raise FleetError(
            Code.NOT_ACTIONABLE, f"{prepared.description} is not a <select>. Click it, then click an option."
        )
    async with target.explaining() as reader:
        listed = await reader.options(target.id)
        indexes = [_option_index(listed.options, value, prepared.description) for value in values]
        if len(indexes) > 1 and not listed.multiple:
            raise FleetError(Code.INVALID_ARGUMENT, f"{prepared.description} takes one value only.")
        await reader.select(target.id, indexes)
    chosen = ", ".join(quote(listed.options[index].label) for index in indexes) or "nothing"
    target.step.reply.say(f"Selected {chosen} in {prepared.description}.")


def _option_index(options: list[Option], wanted: str, select: str) -> int:
    labels = [option.label for option in options]
    for column in (labels, [option.value for option in options]):
        if wanted in column:
            index = column.index(wanted)
            if options[index].disabled:
                raise FleetError(Code.NOT_ACTIONABLE, f"The option {quote(wanted)} is disabled. Choose another.")
            return index
    close = [label for label in labels if wanted.casefold() in label.casefold()]
    listing = ", ".join(quote(label, 60) for label in (close or labels)[:20])
    raise FleetError(Code.NOT_FOUND, f"{select} has no option {quote(wanted)}. Its options include: {listing}.")


@handler
async def select_option(step: Step, tool: browser.SelectOption) -> None:
    target = await targets.find(step, tool.ref, tool.element, field=True)
    await choose(target, tool.values)
    await step.settle(target.tab, acted_in=target.document.frame)


async def set_checked(target: Target, value: str) -> None:
    wanted = {"true": True, "false": False}.get(value.strip().lower())
    if wanted is None:
        raise FleetError(Code.INVALID_ARGUMENT, f"{target.named} takes true or false, not {quote(value)}.")
    await target.prepare()
    async with target.explaining() as reader:
        if await reader.is_checked(target.id) == wanted:
            return
        await click_on(target)
        try:
            checked = await reader.is_checked(target.id)
        except DocumentGone:
            checked = None
    if checked is None:
        target.step.reply.say(f"{target.named} then left the page, so its state is unknown.")
    elif checked != wanted:
        advice = "To clear a radio button, choose another."
        raise FleetError(Code.NOT_ACTIONABLE, f"Clicking {target.named} did not change it. {advice}")


@handler
async def fill_form(step: Step, tool: browser.FillForm) -> None:
    for field in tool.fields:
        _text_or_secret(field.value, field.secret, "value")
    for field in tool.fields:
        target = await targets.find(step, field.ref, field.element or field.name, field=True)
        if field.value is None:
            await fill_secret(target, field.secret or "")
        elif field.type in ("checkbox", "radio"):
            await set_checked(target, field.value)
        else:
            await fill(target, field.value)
        if field.type == "combobox":  # The next field's options may depend on this one.
            await step.settle(target.tab, acted_in=target.document.frame)
    await step.settle(step.tab())


@handler
async def file_upload(step: Step, tool: browser.FileUpload) -> None:
    tab = step.tab()
    if not (chooser := tab.chooser):
        raise FleetError(Code.NOT_FOUND, "No file chooser is open. Click the page's upload button first.")
    paths = tool.paths or []
    if len(paths) > 1 and not chooser.is_multiple():
        raise FleetError(Code.INVALID_ARGUMENT, "This chooser takes one file only.")
    copies = [await step.seat.files.fetch(path) for path in paths]
    tab.chooser = None
    await step.arm(tab)
    step.reply.say(
        f"Chose {', '.join(quote(copy.name) for copy in copies)}." if paths else "Cancelled the file chooser."
    )
    await (chooser.set_files(copies) if paths else chooser.element.dispatch_event("cancel"))
    await step.settle(tab)
