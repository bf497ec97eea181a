"""The browser's own prompts. One that lies over a page keeps all input from it, and DevTools says nothing of it."""

import asyncio
from collections.abc import Iterable

from playwright.async_api import Error

from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase, phrase
from ...shared.replies.wording import EVENTS
from ..errors import StepError
from ..page.frames import FRAME_SECONDS
from ..page.records import Asked
from ..sessions.events import Events
from ..tabs.tab import Tab
from .report import Report

SECONDS_TO_OPEN = 0.3
_TEST_KEY = {"type": "keyUp", "key": "F24"}
"""`reader/guard.js` swallows it."""
_ADVICE = " It keeps all input from the page. {browser_navigate} closes it, and may be given the same address."
_PROMPTS = {
    "window": "prompt to open {detail:100} in another program",
    "passkey": "prompt for a passkey",
    "screen": "prompt to share the screen",
    "payment": "payment sheet",
}
_PICKER = (
    "The page called {detail}(), whose picker cannot be answered, so the page was told that it was cancelled."
    " Look for a file input, a download, or a place that takes dropped files."
)


async def takes_input(tab: Tab) -> bool:
    """The key goes to whichever frame has the focus."""
    await tab.send("Input.dispatchKeyEvent", _TEST_KEY)
    with ignoring("a page that cannot be asked is not known to be blocked", Error, TimeoutError):
        async with asyncio.timeout(FRAME_SECONDS):
            return any(await asyncio.gather(*(each.reader.take_test_key() for each in tab.view.documents())))
    return True


def _prompt_values(tab: Tab) -> dict[str, Phrase]:
    return {"what": tab.dialogs.prompt or phrase("prompt"), "advice": phrase(_ADVICE)}


async def clear_prompt(tab: Tab) -> bool:
    """Whether there was one, and it has gone. Raises if one stays."""
    if await takes_input(tab):
        return False
    await tab.send("Page.stopLoading")  # This ends a prompt for a password, with its request.
    await asyncio.sleep(SECONDS_TO_OPEN)
    if await takes_input(tab):
        return True
    tab.dialogs.prompt_may_open(tab.dialogs.prompt or phrase("prompt"))
    prompt = Phrase(EVENTS["prompt_open"], {**_prompt_values(tab)})
    raise StepError(Code.DIALOG_OPEN, "Nothing was done. {prompt}", prompt=prompt)


async def report_prompts(tab: Tab, asked: Iterable[Asked], report: Report, events: Events) -> None:
    for each in dict.fromkeys(asked):
        if each.kind == "program":
            events.add("prompt_dismissed", url=each.detail)
        elif each.kind == "picker":
            report.say(_PICKER, detail=each.detail)
        elif each.kind == "print":
            report.say("The page asked to be printed, which no tool can answer.")
        elif each.kind == "passkey" and tab.hides_passkey_prompts:
            report.say("The page asked for a passkey, which this browser does not have.")
        else:
            tab.dialogs.prompt_may_open(phrase(_PROMPTS[each.kind], detail=each.detail))
    if tab.dialogs.take_new_prompt():
        await asyncio.sleep(SECONDS_TO_OPEN)
        if not await takes_input(tab):
            events.add("prompt_open", **_prompt_values(tab))
