"""A session's tabs."""

import asyncio

from ...shared.errors import Code
from ...shared.replies.records import TabInfo, TabList, TabName
from ...shared.tools import browser
from ..errors import StepError
from ..steps.step import Step
from ..tabs.tab import Tab
from .handlers import handler
from .navigation import go_to


async def list_tabs(step: Step) -> None:
    strip = step.session.tabs.strip
    tabs = step.focus.reachable()
    titles = await asyncio.gather(*(tab.current_title() for tab in tabs))
    listed = [
        TabInfo(
            name=TabName(index, tab.number),
            title=title,
            url=tab.url,
            is_current=tab is strip.current,
            is_owned=tab in strip,
            context=step.session.contexts.name_of(tab),
        )
        for index, (tab, title) in enumerate(zip(tabs, titles, strict=True))
    ]
    step.report.add(TabList(listed))


def _at(step: Step, index: float) -> Tab:
    tabs = step.focus.reachable()
    if index not in range(len(tabs)):
        template = "There is no tab {index:g}: you have {tabs:#tab}. List them first."
        raise StepError(Code.NOT_FOUND, template, index=index, tabs=len(tabs))
    return tabs[int(index)]


async def select(step: Step, tab: Tab, to_front: bool) -> None:
    await step.session.tabs.own(tab)
    step.session.tabs.strip.select(tab)
    if to_front:
        await tab.page.bring_to_front()
    if not tab.dialog:
        step.session.tabs.seen(tab).forget_page()
        await step.settler.settle(step.focus.work_on(tab))


async def close_tab(step: Step, tab: Tab) -> None:
    if tab not in step.session.tabs.strip:
        raise StepError(Code.FORBIDDEN, "A person opened that tab. Select it first, to claim it.")
    if step.session.tabs.is_borrowed(tab):
        step.report.say("That tab is a person's, so it was given back, not closed.")
    step.focus.let_go()
    await step.session.tabs.close([tab])


@handler
async def tabs(step: Step, tool: browser.Tabs) -> None:
    if tool.action == "new":
        await step.session.tabs.open(tool.isolatedContext or "")
        if tool.url:
            await go_to(step, step.focus.tab(), tool.url)
    elif tool.action == "select":
        if tool.index is None:
            raise StepError(Code.INVALID_ARGUMENT, "Give the `index` of the tab to select.")
        await select(step, _at(step, tool.index), not step.browser.spec.headless)
    elif tool.action == "close":
        await close_tab(step, step.focus.tab() if tool.index is None else _at(step, tool.index))
    await list_tabs(step)


@handler
async def close(step: Step, tool: browser.Close) -> None:
    closing = list(step.session.tabs.strip)
    await step.session.tabs.close(closing)
    step.session.tabs.strip.start_over()
    step.report.say("Closed {tabs:#tab}.", tabs=len(closing))


@handler
async def resize(step: Step, tool: browser.Resize) -> None:
    width, height = round(tool.width), round(tool.height)
    async with step.acting_in(await step.focus.tab_or_new(), scrolls=True):
        await step.session.tabs.resize(width, height)
        step.report.say("The viewport is {width}x{height}.", width=width, height=height)
