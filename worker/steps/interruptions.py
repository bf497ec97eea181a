"""What cuts a handler short: a dialog, a tab that closes or crashes, a page that stops responding."""

import re
from collections.abc import Coroutine
from typing import Any

from playwright.async_api import Error

from ...shared.errors import Code, FleetError
from ...shared.replies.records import Phrase, phrase
from ...shared.tasks import first_of
from ..errors import StepError, is_crash, plain_message
from ..tabs.dialogs import describe
from ..tabs.tab import Tab
from .readiness import BLOCKED_BY_DIALOG, free_if_stuck, silence_allowed
from .step import Step

PROBE_DELAY = 0.2
"""For so long, the check of a target stands in for the question whether the page answers."""
UNKNOWN = "Its outcome is unknown: look at the page before you repeat it."
# The protocol has no place for the code of the extension's refusal.
_EXTENSION_REFUSAL = re.compile(r"(The extension does not relay|That site is not shared|Nothing is shared).*")


class TabLost(StepError):
    """The tab broke down before any input was sent, so the call may start over."""


def effect(step: Step) -> str:
    """Of a call that was cut short."""
    return UNKNOWN if step.report.progress.has_begun else "Nothing was done."


async def watched(step: Step, handling: Coroutine[Any, Any, None]) -> None:
    """Runs a handler until it ends or cannot go on."""
    try:
        await step.report.progress.before_handler()
    except BaseException:
        handling.close()
        raise
    try:
        await first_of(handling, _watch(step))
    except Error as error:
        await explain_browser_error(step, error)


async def explain_browser_error(step: Step, error: Error) -> None:
    tab = step.focus.working_on
    if tab and is_crash(error) and not tab.is_gone:
        tab.break_down("crashed")
    # Playwright fails a call just before it says that the page has crashed.
    if tab and await tab.changed.until(lambda: tab.is_gone, 0.1):
        _tab_went(step, tab)
    elif is_crash(error) and not step.report.progress.has_begun:
        raise TabLost(Code.TAB_GONE, "A tab crashed as it was opened. Nothing was done: try again.") from error
    elif refusal := _EXTENSION_REFUSAL.search(error.message):
        raise FleetError(Code.FORBIDDEN, f"{refusal[0].rstrip('.')}.") from error
    else:
        raise StepError(
            Code.BROWSER_ERROR, "{cause:500}. Take a snapshot and try again.", cause=plain_message(error)
        ) from error


async def _watch(step: Step) -> None:
    focus = step.focus
    tabs = step.session.tabs
    known = {tab.dialog for tab in tabs.strip}

    def with_new_dialogs() -> list[Tab]:
        return [tab for tab in tabs.strip if tab.dialog and tab.dialog not in known]

    def is_stopped() -> bool:
        return bool(focus.working_on and focus.working_on.is_gone) or bool(with_new_dialogs())

    if step.report.progress.awaits_target and not await tabs.changed.until(is_stopped, PROBE_DELAY):
        tab = focus.current
        if tab and not (step.report.progress.has_begun or tab.navigating):
            await free_if_stuck(step, tab)
    while True:
        await tabs.changed.until(is_stopped, 2)
        if not (tab := focus.working_on):
            known.update(each.dialog for each in tabs.strip)
        elif tab.is_gone:
            _tab_went(step, tab)
            return
        elif opened := with_new_dialogs():
            known.update(each.dialog for each in opened)
            if tab in opened and tab.dialog and (answer := focus.dialog_answers.get(tab.dialog.type)):
                await answer_dialog(step, tab, answer != "dismiss", None if answer == "accept" else answer)
            elif tab in opened or not await tab.responds(BLOCKED_BY_DIALOG):
                step.report.say("A dialog cut this call short.")
                step.report.show_no_page()
                return
        elif not (focus.is_patient or tab.navigating or tab.dialog):
            is_alive = await first_of(tab.responds(silence_allowed(step)), tabs.changed.until(is_stopped))
            if not is_alive and not tab.navigating:
                await step.browser.ping()
                raise StepError(Code.TIMEOUT, "{cause}" + effect(step), cause=await stop_work(tab))


def _tab_went(step: Step, tab: Tab) -> None:
    """It is no failure if the action itself closed the tab, which the events say."""
    step.report.show_no_page()
    if tab.ending and step.report.progress.has_begun:
        raise StepError(Code.OUTCOME_UNKNOWN, "The tab had to be closed during the call. " + effect(step))
    if tab.fault and not tab.ending:
        template = "The tab {fault} during the call; the next call reloads it. " + effect(step)
        if not step.report.progress.has_begun:
            raise TabLost(Code.TAB_GONE, template, fault=tab.fault)
        raise StepError(Code.OUTCOME_UNKNOWN, template, fault=tab.fault)
    if not step.report.has_acted:
        raise StepError(Code.TAB_GONE, "The tab was closed during the call. See {browser_tabs} for what is left.")


async def answer_dialog(step: Step, tab: Tab, accept: bool, text: str | None) -> None:
    dialog = tab.dialogs.take()
    assert dialog
    step.report.act("accepted_dialog" if accept else "dismissed_dialog", dialog=describe(dialog))
    if accept:
        await dialog.accept(dialog.default_value if text is None else text)
    else:
        await dialog.dismiss()
    if dialog.type == "beforeunload" and accept:
        moves = tab.navigation.moves
        await tab.changed.until(lambda: tab.navigating or tab.navigation.moves != moves, 1)
    elif dialog.type == "beforeunload":
        tab.navigation.abandon()


async def stop_work(tab: Tab | None) -> Phrase:
    """Frees the tab for the next call, and says what was in the way."""
    if not tab or tab.is_gone or tab.dialog:
        return phrase("")
    if tab.navigating:
        tab.stop_loading()
        return phrase("The server had not answered, so the navigation was stopped. ")
    if await tab.responds(0.3):
        return phrase("")
    if await tab.end_script():
        return phrase("A script kept the page from responding, and was ended. ")
    return phrase("The page stopped responding, so the next call reloads it. ")
