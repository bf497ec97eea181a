"""Saving what a call has changed, before its reply is sent, and saying so if that fails."""

import asyncio
import functools
from collections.abc import Awaitable, Callable

from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase, phrase
from ...shared.tools import Tool
from ..errors import plain_message
from .readiness import unless_dying
from .step import Step

CHECKPOINT_SECONDS = 10
LEAST_SECONDS = 2
"""What each part gets, however long those before it took."""
ATTEMPTS = 2


async def save_checkpoint(step: Step, tool: Tool) -> None:
    session = step.session
    deadline = asyncio.get_running_loop().time() + CHECKPOINT_SECONDS - LEAST_SECONDS
    # Logins come first, so that a page that is slow to give its fields cannot cost them.
    parts = [
        (phrase("cookies and storage"), functools.partial(_save_storage, step, tool)),
        (phrase("form input and history"), session.capture),
    ]
    failures = [(what, cause) for what, save in parts if (cause := await _failure_of(save, deadline))]
    if failures:
        with ignoring("a failed ping marks the browser as dead", Error, TimeoutError):
            async with asyncio.timeout(1):
                await step.browser.ping()
    await unless_dying(step)
    for what, cause in failures:
        template = "Warning: the latest {what} could not be saved ({cause:200}), and a crash now would lose them."
        step.report.say(template + " Saving is tried again.", what=what, cause=cause)
    for context in session.contexts.by_name.values():
        for news in context.storage.take_news():
            step.report.add(news)
    session.save()


async def _failure_of(save: Callable[[], Awaitable[None]], deadline: float) -> Phrase | str | None:
    cause = None
    try:
        async with asyncio.timeout_at(max(deadline, asyncio.get_running_loop().time() + LEAST_SECONDS)):
            for _ in range(ATTEMPTS):
                try:
                    return await save()
                except Error as error:
                    cause = plain_message(error) or phrase("the browser refused")
    except TimeoutError:
        return phrase("the browser did not answer in time")
    return cause


async def _save_storage(step: Step, tool: Tool) -> None:
    session = step.session
    tab = None if tool.spec.read_only else step.focus.working_on
    if tab and step.report.page is None and not (tab.is_gone or tab.dialog or tab.navigating):
        await tab.view.read_storage()
    has_web_page = any(each.url.startswith("http") and each.view.lines for each in session.tabs.strip)
    await step.browser.watch_services(all_started=has_web_page)
    failures: list[Exception] = []
    for context in list(session.contexts.by_name.values()):
        try:
            await context.storage.flush()
        except (Error, TimeoutError) as error:
            failures.append(error)
    if failures:
        raise failures[0]
