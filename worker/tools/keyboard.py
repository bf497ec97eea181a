"""Pressing keys."""

import asyncio
import itertools
import re
import unicodedata

from playwright.async_api import Error

from ...shared.errors import Code
from ...shared.replies.records import phrase
from ...shared.tools import browser
from ..errors import StepError, plain_message
from ..snapshots.showing import as_element
from ..steps.concealing import check_keys
from ..steps.step import Step
from ..tabs.tab import Tab
from .handlers import handler

TYPING_GRACE = 500
"""After typing, a timer this long (ms) is taken for a debounce, even if the page has already changed."""
_SCROLLING_KEYS = {"PageDown", "PageUp", "Home", "End", "Space", " ", "ArrowDown", "ArrowUp"}
_CHARACTER_KEY = re.compile(r"(Key[A-Z]|(Digit|Numpad)\d)$")
_MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
_OTHER_CHARACTER = re.compile(r"((?:(?:Alt|Control|Meta|Shift)\+)*)([^\x00-\x7f]+)")
"""Playwright knows only the keys of a US keyboard."""


async def _press_other_character(tab: Tab, character: str, modifiers: list[str]) -> None:
    event = {"key": character, "modifiers": sum(_MODIFIER_BITS[each] for each in set(modifiers))}
    text = character if set(modifiers) <= {"Shift"} else ""
    await tab.send("Input.dispatchKeyEvent", {"type": "keyDown" if text else "rawKeyDown", "text": text, **event})
    await tab.send("Input.dispatchKeyEvent", {"type": "keyUp", **event})


async def press_as_it_is(tab: Tab, key: str) -> None:
    other = _OTHER_CHARACTER.fullmatch(unicodedata.normalize("NFC", key))
    if other and len(other[2]) == 1:
        await _press_other_character(tab, other[2], other[1].split("+")[:-1])
    else:
        await tab.page.keyboard.press(key)


async def type_keys(tab: Tab, text: str) -> None:
    """Each character as a key of its own."""
    for is_ascii, run in itertools.groupby(text, str.isascii):
        if is_ascii:
            await tab.page.keyboard.type("".join(run))
            continue
        for character in run:
            await _press_other_character(tab, character, [])


def _may_paste(chord: str) -> bool:
    """Playwright holds down every key of a chord, in any order and of either side."""
    keys = {key.removesuffix("left").removesuffix("right") for key in chord.lower().split("+")}
    with_command = keys & {"control", "meta", "controlormeta"} and keys & {"v", "keyv"}
    return bool(with_command or ("shift" in keys and keys & {"insert", "numpad0"}))


async def press(step: Step, tab: Tab, key: str) -> None:
    if step.session.concealed():
        await check_keys(tab, key)
    if _may_paste(key) and step.has_own_clipboard:
        await _paste_own_copy(step, tab)
        return
    try:
        await asyncio.shield(tab.tasks.spawn(press_as_it_is(tab, key), Error))
    except Error as error:
        if tab.is_gone:
            raise
        for modifier in key.split("+")[:-1]:  # Playwright has pressed these, and will not release them.
            await asyncio.gather(tab.page.keyboard.up(modifier), return_exceptions=True)
        advice = "Use a name such as Enter, Escape, ArrowDown, a or ControlOrMeta+a; for text, use {browser_type}."
        raise StepError(Code.INVALID_ARGUMENT, "{cause:500}. " + advice, cause=plain_message(error)) from error


async def _paste_own_copy(step: Step, tab: Tab) -> None:
    if step.session.clipboard:
        await tab.page.keyboard.insert_text(step.session.clipboard)
    else:
        step.report.say("Your session's clipboard is empty.")


@handler
async def press_key(step: Step, tool: browser.PressKey) -> None:
    tab = step.focus.tab()
    focus_before = tab.view.focus
    grace = TYPING_GRACE if len(tool.key) == 1 else None
    if len(tool.key.removeprefix("Shift+")) == 1 or _CHARACTER_KEY.search(tool.key):
        await step.tracer.note_focus(tab)
    async with step.acting_in(tab, grace=grace, scrolls=tool.key in _SCROLLING_KEYS):
        step.report.act(
            "pressed",
            key=phrase("{key} {times} times", key=tool.key, times=tool.repeat) if tool.repeat > 1 else tool.key,
        )
        try:
            for _ in range(tool.repeat):
                await press(step, tab, tool.key)
        except StepError:
            step.report.retract_action()
            raise
    index = tab.view.index_of(tab.view.focus) if tab.view.focus != focus_before else None
    if index is not None:
        line = tab.view.lines[index]
        step.report.say("The focus is on {element:ref}.", element=as_element(line, step.session.refs.issue(line)))
