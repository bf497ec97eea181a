"""Checks that browser and tab are alive before anything is done, so that no call is lost to an old fault."""

from playwright.async_api import Error

from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase, Values, phrase
from ...shared.replies.wording import EVENTS
from ...shared.tasks import first_of
from ...shared.tools import Tool
from ..errors import StepError
from ..tabs.dialogs import describe
from ..tabs.tab import Tab
from .prompts import clear_prompt
from .step import Step

STUCK_AFTER = 0.4
"""The share of a call's deadline for which a page may be silent. A large page on a busy machine needs seconds."""
BLOCKED_BY_DIALOG = 0.5


def silence_allowed(step: Step) -> float:
    return STUCK_AFTER * step.settings.timeout_call / 1000


def dialog_values(step: Step, tab: Tab) -> Values:
    assert tab.dialog
    strip = step.session.tabs.strip
    place = phrase("") if tab is strip.current else phrase(" in {tab}", tab=strip.name_of(tab))
    return {"dialog": describe(tab.dialog), "place": place}


def _blocked_by_dialog(step: Step, tab: Tab) -> StepError:
    dialog = Phrase(EVENTS["dialog_open"], dialog_values(step, tab))
    return StepError(Code.DIALOG_OPEN, "Nothing was done. {dialog}", dialog=dialog)


def _checks_target_first(step: Step, tab: Tab) -> bool:
    """That shows whether the page answers, and so saves a round trip. `interruptions.py` steps in if it does not."""
    checkpoint = step.session.saver.checkpoint_of(tab)
    has_work_before = tab.dialogs.prompt or checkpoint.is_due or checkpoint.has_waiting_pages or tab.write_guard.is_up
    return step.report.progress.awaits_target and not has_work_before


async def free_if_stuck(step: Step, tab: Tab) -> None:
    answered = await first_of(tab.responds(silence_allowed(step)), tab.changed.until(lambda: tab.is_gone or tab.dialog))
    if not answered and not tab.navigating:
        await step.browser.ping()  # A frozen browser is not the page's fault.
        if await tab.end_script():
            step.session.events.add("script_ended")


async def get_ready(step: Step, tool: Tool) -> None:
    session = step.session
    await session.reopener.recover()
    await step.focus.address(tool)
    tab = step.focus.current
    if not (tab and tool.spec.needs_page) or tab.navigating:
        await step.browser.ping()
        return
    blocker = tab if tab.dialog else next((other for other in session.tabs.strip if other.dialog), None)
    # Another tab's dialog blocks this one only if they share a process.
    if blocker and (blocker is tab or not await tab.responds(BLOCKED_BY_DIALOG)) and blocker.dialog:
        raise _blocked_by_dialog(step, blocker)
    if not _checks_target_first(step, tab):
        await free_if_stuck(step, tab)
    if tab.dialog:
        raise _blocked_by_dialog(step, tab)
    if tool.spec.sends_input and tab.dialogs.prompt and not tab.is_gone:
        await clear_prompt(tab)
    await unless_dying(step)
    await session.reopener.recover()
    await step.focus.address(tool)


async def unless_dying(step: Step) -> None:
    """Never returns if the browser has died, of which a lost tab may be the first sign."""
    while step.session.tabs.take_loss():
        with ignoring("a failed ping marks the browser as dead", Error):
            await step.browser.ping()
    await step.browser.unless_dying()
