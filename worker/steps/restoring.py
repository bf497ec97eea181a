"""Puts back what was entered into a page that has been reopened, and refuses an action if some of it is lost."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator
from typing import NoReturn
from urllib.parse import urlsplit

from playwright.async_api import Error

from ...shared.errors import Code
from ...shared.replies.records import Phrase, phrase
from ...shared.tasks import first_of
from ...shared.tools import Tool, browser, devtools
from ..addresses import origin_of
from ..checkpoints.losses import all_lost
from ..checkpoints.tabs import Page
from ..errors import StepError
from ..page.records import DocumentGone
from ..sessions.tab_checkpoint import TabCheckpoint, named_documents
from ..tabs.dialogs import describe
from ..tabs.tab import Tab
from ..tabs.write_guard import SHORTEST_VALUE
from .refilling import Perform, Refill
from .step import Step

GUARD_SECONDS = 60
"""How long the guard outlasts the page's timers, if no action ends it sooner."""
TIMER_LATENESS = 1.5
REQUEST_LATENESS = 0.3
"""With that, the seconds that a busy machine may take until the guard hears of a request."""
COPY_SECONDS = 5
"""For the timers of a form's answer that is shown again."""
_ALSO_INPUT = (browser.RunCode, browser.FileUpload, browser.Drop, devtools.UploadFile)
_SCRIPTS = (browser.Evaluate, browser.CallPath, devtools.EvaluateScript)
_SOCKET_HELD = phrase(
    "the fields have their values, but the page's messages about them were kept from its WebSocket, so its server "
    "may not have them until they are entered again"
)


async def _restore_page(step: Step, perform: Perform) -> None:
    """For the current tab, if it has been reopened, or has come to a page of its rebuilt history."""
    tab = step.focus.current
    if not tab or tab.is_gone or tab.dialog:
        return
    checkpoint = step.session.saver.checkpoint_of(tab)
    if checkpoint.has_waiting_pages:
        await checkpoint.capture()
    if checkpoint.is_due and checkpoint.visit and not (tab.navigating or step.session.reopener.is_loading(tab)):
        page = checkpoint.state.page(checkpoint.visit.key)
        is_loaded = not tab.has_failed_to_load
        _tell_if_not_there(step, tab, checkpoint.visit.url)
        if any(draft.entries or draft.scrolls for draft in page.values()) and is_loaded:
            with step.aside(tab) as inner:
                refilling = _refill(inner, tab, page, perform)
                checkpoint.add_losses(await first_of(refilling, _dismiss_dialogs(tab), _fail_on_crash(tab)))
        elif tab.write_guard.is_up:
            _relax_guard(step, tab, COPY_SECONDS)
        if not is_loaded:
            checkpoint.add_losses([loss for draft in page.values() for loss in all_lost(draft)])
        checkpoint.put_back(is_loaded=is_loaded)
        _tell_of_losses(step, checkpoint)
    _tell_of_held_requests(step, tab)


def _tell_if_not_there(step: Step, tab: Tab, saved_url: str) -> None:
    if tab.has_failed_to_load:
        status = tab.requests.status
        cause = f"its server answered with HTTP {status}" if status else "it could not be reached"
        step.session.events.add("load_failed", url=tab.url, cause=cause)
    elif origin_of(saved_url) and urlsplit(tab.url)[:3] != urlsplit(saved_url)[:3]:
        step.session.events.add("led_elsewhere", before=saved_url, url=tab.url)


async def _refill(step: Step, tab: Tab, page: Page, perform: Perform) -> list[Phrase]:
    typed = [entry.value or "" for draft in page.values() for entry in draft.entries if entry.kind != "checkbox"]
    values = [value for value in typed if len(value) >= SHORTEST_VALUE and value not in ("true", "false")]
    losses: list[Phrase] = []
    timers_in = 0.0
    await tab.write_guard.put_up(values, pins_page=True)
    try:
        await step.settler.settle(tab)
        for name, draft in page.items():
            document = named_documents(tab.view.documents()).get(name)
            if not document:
                losses += all_lost(draft)
                continue
            refill = Refill(step, tab, document, draft, perform)
            try:
                losses += await refill.run(values)
                if await document.reader.drafts.hold_messages(values) and draft.entries:
                    losses.append(_SOCKET_HELD)
            except DocumentGone:
                if tab.is_gone:
                    raise
                losses += all_lost(draft)
            timers_in = max(timers_in, refill.timers_in)
    finally:
        _relax_guard(step, tab, timers_in + (TIMER_LATENESS if timers_in else REQUEST_LATENESS))
    return losses


async def _dismiss_dialogs(tab: Tab) -> NoReturn:
    """The session has answered them once, when it entered the values."""
    while True:
        await tab.changed.until(lambda: tab.dialog)
        if dialog := tab.dialogs.take():
            await dialog.dismiss()


async def _fail_on_crash(tab: Tab) -> NoReturn:
    """A crashed page never answers a DevTools command of our own."""
    await tab.changed.until(lambda: tab.fault)
    raise Error("Target crashed")


def _relax_guard(step: Step, tab: Tab, seconds: float) -> None:
    # In a window, a person may go on with the page, and tells us nothing.
    tab.write_guard.relax(seconds, GUARD_SECONDS if step.browser.spec.headless else 0)


def _tell_if_still_loading(step: Step) -> None:
    tab = step.focus.current
    if tab and not tab.is_gone and step.session.reopener.is_loading(tab):
        checkpoint = step.session.saver.checkpoint_of(tab)
        if checkpoint.is_due and checkpoint.visit:
            step.session.events.withdraw("still_reopening")
            step.session.events.add("still_reopening", url=checkpoint.visit.url)


def _tell_of_losses(step: Step, checkpoint: TabCheckpoint) -> None:
    if losses := checkpoint.state.losses:
        step.session.events.withdraw("state_lost")
        step.session.events.add("state_lost", losses=_listed(losses))


def _tell_of_held_requests(step: Step, tab: Tab) -> None:
    if held := tab.write_guard.take_held():
        step.session.events.add("writes_held", requests=[*held])


def _take_storage_losses(step: Step, tab: Tab) -> list[Phrase]:
    storage = step.session.contexts.of(tab).storage
    losses: list[Phrase] = []
    for origin in {origin_of(frame.url) for frame in tab.page.frames}:
        if lost := storage.lost_in(origin):
            losses += lost
            storage.acknowledge_loss(origin)
    return losses


def _listed(losses: list[Phrase]) -> Phrase:
    listing = phrase("")
    for loss in reversed(losses):
        listing = phrase("\n- {loss}{rest}", loss=loss, rest=listing)
    return listing


@contextlib.asynccontextmanager
async def on_restored_page(step: Step, tool: Tool, perform: Perform) -> AsyncGenerator[None]:
    """Around a handler, which may also bring the tab to a page that is yet to be put back."""
    await _restore_page(step, perform)
    tab = step.focus.current
    if not tab or tab.is_gone or tool.spec.read_only or not tool.spec.needs_page or isinstance(tool, browser.Batch):
        yield
    elif tool.spec.starts_afresh or isinstance(tool, browser.HistoryMove):
        await _leave(step, tab)
        yield
    elif tool.spec.sends_input or isinstance(tool, _ALSO_INPUT):
        await _allow_input(step, tab)
        yield
    elif isinstance(tool, _SCRIPTS):
        async with _running_script(step, tab):
            yield
    else:
        yield
    await _restore_page(step, perform)
    _tell_if_still_loading(step)


async def hand_to_script(step: Step, perform: Perform) -> None:
    """A script may act in any tab, and makes no call that would put its page back or end its guard."""
    contexts = step.session.contexts
    if not any(contexts.of(tab) is contexts.main for tab in step.session.tabs.strip):
        await step.session.tabs.open_for_script(contexts.main)  # Scripts count on one, as a new browser has.
    for tab in step.session.tabs.strip:
        if not step.session.person.has_script and (dialog := tab.dialogs.take()):  # No library gets past one.
            step.session.events.add("dialog_dismissed", dialog=describe(dialog))
            await dialog.dismiss()
        step.focus.fix_on(tab)
        await _restore_page(step, perform)
    for tab in step.session.tabs.strip:
        await asyncio.sleep(min(tab.write_guard.strict_seconds, COPY_SECONDS + TIMER_LATENESS))
        await tab.write_guard.lift()


async def _leave(step: Step, tab: Tab) -> None:
    checkpoint = step.session.saver.checkpoint_of(tab)
    await tab.write_guard.lift()
    tab.write_guard.take_held_messages()
    checkpoint.forget_losses()
    if checkpoint.is_due:
        step.session.reopener.forgive(tab)
        checkpoint.put_back(is_loaded=False)


async def _catch_up(step: Step, tab: Tab) -> TabCheckpoint:
    """Waits for the timers that putting the page back has started, and adds the losses that have shown since."""
    checkpoint = step.session.saver.checkpoint_of(tab)
    if checkpoint.is_due:
        problem = "Nothing was done, since the page is still being loaded anew, and what was entered is not back yet."
        raise StepError(Code.STATE_LOST, problem + " Use {browser_wait_for} first.")
    if seconds := tab.write_guard.strict_seconds:
        await asyncio.sleep(min(seconds, COPY_SECONDS + TIMER_LATENESS))
    _tell_of_held_requests(step, tab)
    if losses := _take_storage_losses(step, tab):
        checkpoint.add_losses(losses)
        _tell_of_losses(step, checkpoint)
    return checkpoint


async def _allow_input(step: Step, tab: Tab) -> None:
    """From here on the page may write again."""
    checkpoint = await _catch_up(step, tab)
    await tab.write_guard.lift()
    if tab.write_guard.take_held_messages():
        checkpoint.add_losses([_SOCKET_HELD])
    await _refuse_once(step, tab, phrase("Nothing was done"))


@contextlib.asynccontextmanager
async def _running_script(step: Step, tab: Tab) -> AsyncGenerator[None]:
    """Most scripts only look at the page. So one is not refused for a loss unless it writes, and it ends no guard."""
    checkpoint = await _catch_up(step, tab)
    guard = tab.write_guard
    if not checkpoint.has_untold_losses:
        with guard.paused():
            yield
        return
    await guard.put_up(pins_page=False)
    try:
        yield
    finally:
        _relax_guard(step, tab, 0)
    if held := guard.take_held():
        await guard.lift()
        await _refuse_once(step, tab, phrase("The script ran, but {requests:150} was stopped", requests=[*held]))


async def _refuse_once(step: Step, tab: Tab, effect: Phrase) -> None:
    if losses := step.session.saver.checkpoint_of(tab).losses_to_refuse_for():
        step.session.events.withdraw("state_lost")
        await step.checks.show_page(tab)
        template = "{effect}, since the page was loaded anew and is not as it was:{losses}\n"
        advice = "Enter what is missing, then go on."
        raise StepError(Code.STATE_LOST, template + advice, effect=effect, losses=_listed(losses))
