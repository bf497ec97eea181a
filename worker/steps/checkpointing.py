"""Saving what a call has changed, before its reply is sent."""

import asyncio

from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ...shared.tools import Tool
from .readiness import unless_dying
from .step import Step

CHECKPOINT_SECONDS = 10


async def save_checkpoint(step: Step, tool: Tool) -> None:
    session = step.session
    tab = None if tool.spec.read_only else step.focus.working_on
    with ignoring("the sweep between calls saves what is missed here", Error, TimeoutError):
        async with asyncio.timeout(CHECKPOINT_SECONDS):
            if tab and step.report.page is None and not (tab.is_gone or tab.dialog or tab.navigating):
                await tab.view.read_storage()
            await session.capture()
            has_web_page = any(each.url.startswith("http") and each.view.lines for each in session.tabs.strip)
            await step.browser.watch_services(all_started=has_web_page)
            for context in list(session.contexts.by_name.values()):
                await context.storage.flush()
    await unless_dying(step)
    session.save()
