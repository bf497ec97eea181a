"""chrome-devtools-mcp's numbered pages."""

from playwright.async_api import Error

from ....shared.errors import Code
from ....shared.tools import devtools as tools
from ...errors import StepError
from ...steps.step import Step
from ...tabs.tab import Tab
from .. import navigation, tabs
from ..handlers import handler


@handler
async def list_pages(step: Step, tool: tools.ListPages) -> None:
    await tabs.list_tabs(step)


@handler
async def select_page(step: Step, tool: tools.SelectPage) -> None:
    await tabs.select(step, step.focus.numbered(tool.pageId), tool.bringToFront)
    await tabs.list_tabs(step)


@handler
async def close_page(step: Step, tool: tools.ClosePage) -> None:
    tab = step.focus.numbered(tool.pageId)
    if list(step.session.tabs.strip) == [tab] and not step.session.tabs.is_borrowed(tab):
        step.report.say("Your last page stays open.")
    else:
        await tabs.close_tab(step, tab)
    await tabs.list_tabs(step)


@handler
async def new_page(step: Step, tool: tools.NewPage) -> None:
    before = step.session.tabs.strip.current
    await step.session.tabs.open(tool.isolatedContext or "")
    if tool.background and before and not step.browser.spec.headless:
        await before.page.bring_to_front()
    await navigation.go_to(step, step.focus.tab(), tool.url)
    await tabs.list_tabs(step)


async def _go(step: Step, tab: Tab, tool: tools.NavigatePage) -> None:
    if tool.type == "reload":
        await navigation.reload(step, tab, ignore_cache=tool.ignoreCache)
    elif tool.type != "url":
        await navigation.move_in_history(step, tab, -1 if tool.type == "back" else 1)
    elif tool.url:
        await navigation.go_to(step, tab, tool.url)
    else:
        raise StepError(Code.INVALID_ARGUMENT, "Give a `url`, or another `type`.")


@handler
async def navigate_page(step: Step, tool: tools.NavigatePage) -> None:
    tab = await step.focus.tab_or_new(even_if_lost=True)
    step.focus.answer_dialogs({"beforeunload": "accept" if tool.handleBeforeUnload == "accept" else "dismiss"})
    script = tool.initScript and await tab.send("Page.addScriptToEvaluateOnNewDocument", {"source": tool.initScript})
    try:
        await _go(step, tab, tool)
    finally:
        if script:
            tab.tasks.spawn(tab.send("Page.removeScriptToEvaluateOnNewDocument", script), Error)
    await tabs.list_tabs(step)
