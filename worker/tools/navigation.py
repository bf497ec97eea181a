"""Going to pages."""

from ...shared.errors import Code, FleetError
from ...shared.tools import browser
from ..addresses import BLANK
from ..errors import StepError
from ..steps.prompts import takes_input
from ..steps.step import Step
from ..tabs.tab import Tab
from .handlers import handler

_PROXY_LOGIN = "The proxy refused the login. Check the proxy's user name and password."
_PROXY_ERRORS = {
    "net::ERR_PROXY_CONNECTION_FAILED": "The proxy cannot be reached. Check its address.",
    "net::ERR_SOCKS_CONNECTION_FAILED": "The SOCKS proxy refused the connection. Check its address.",
    "net::ERR_TUNNEL_CONNECTION_FAILED": "The proxy refused the connection. Check the address, and the proxy's login.",
    "net::ERR_PROXY_AUTH_UNSUPPORTED": _PROXY_LOGIN,
    "net::ERR_PROXY_AUTH_REQUESTED": _PROXY_LOGIN,
}


async def go_to(step: Step, tab: Tab, url: str) -> None:
    if url.removeprefix("view-source:").startswith("file:"):
        await step.session.contexts.of(tab).guard_files()
    await step.session.contexts.of(tab).storage.prepare(url)
    if tab.dialogs.prompt:
        await _close_prompt(tab)
    tab.begin_action()
    if "#" in url:  # Any other address brings a new document, which arms itself.
        await step.settler.arm(tab)
    step.session.reopener.forgive(tab)
    answer = await tab.send("Page.navigate", {"url": url})
    problem = answer.get("errorText")
    if answer.get("isDownload"):
        tab.downloads.announced()
        step.report.expect_no_change()
    elif problem == "net::ERR_ABORTED":
        step.report.say("The navigation brought no new page: the answer was empty, or the page went elsewhere.")
    elif problem:
        await tab.changed.until(lambda: not tab.navigating, 1)
        raise _failure(step, tab, url, problem)
    step.report.act("navigated")
    await step.settler.settle(tab)
    if tab.requests.status == 407:
        step.report.show_no_page()
        raise StepError(Code.PROXY_FAILED, _PROXY_LOGIN)


async def _close_prompt(tab: Tab) -> None:
    """The browser closes its prompts only when a tab leaves their site."""
    if not await takes_input(tab):
        moves = tab.navigation.moves
        await tab.send("Page.navigate", {"url": BLANK})
        await tab.changed.until(lambda: tab.navigation.moves != moves and not tab.navigating, 2)
    tab.dialogs.prompt_closed()


def _failure(step: Step, tab: Tab, url: str, problem: str) -> FleetError:
    if refusal := step.settler.policy_refusal(tab):
        return refusal
    status = tab.requests.status
    asks_for_login = status == 407 or (problem == "net::ERR_INVALID_AUTH_CREDENTIALS" and status != 401)
    proxy_advice = _PROXY_LOGIN if asks_for_login else _PROXY_ERRORS.get(problem)
    code = Code.PROXY_FAILED if proxy_advice else Code.NAVIGATION_FAILED
    template = (
        "Could not open {url:300}: {problem} (HTTP {status}). " if status else "Could not open {url:300}: {problem}. "
    )
    template += proxy_advice or "Check the address, and that its server is up."
    return StepError(code, template, url=url, problem=problem, status=status or 0)


async def move_in_history(step: Step, tab: Tab, distance: int) -> None:
    history = await tab.send("Page.getNavigationHistory")
    index = history["currentIndex"] + distance
    is_built = 0 <= index < len(history["entries"])
    if not is_built and step.session.saver.checkpoint_of(tab).has_unbuilt(distance):
        step.focus.let_go()
        step.report.act("navigated")
        successor = await step.session.reopener.go_beyond_history(tab, distance)
        step.focus.fix_on(successor)
        await step.settler.settle(successor)
        return
    if not is_built:
        direction = "earlier" if distance < 0 else "later"
        raise StepError(
            Code.NAVIGATION_FAILED, "This tab has no {direction} page. Use {browser_navigate}.", direction=direction
        )
    await _move(step, tab, "Page.navigateToHistoryEntry", {"entryId": history["entries"][index]["id"]})


async def reload(step: Step, tab: Tab, *, ignore_cache: bool) -> None:
    if tab.requests.was_posted:
        raise StepError(Code.CONFLICT, "Reloading would send this page's form again. Navigate to its address instead.")
    await _move(step, tab, "Page.reload", {"ignoreCache": ignore_cache})


async def _move(step: Step, tab: Tab, method: str, params: dict[str, object]) -> None:
    async with step.acting_in(tab):
        moves = tab.navigation.moves
        await tab.send(method, params)
        step.report.act("navigated")
        await tab.changed.until(lambda: tab.navigating or tab.navigation.moves != moves, 2)


@handler
async def navigate(step: Step, tool: browser.Navigate) -> None:
    await go_to(step, await step.focus.tab_or_new(even_if_lost=True), tool.url)


@handler
async def navigate_back(step: Step, tool: browser.NavigateBack) -> None:
    await move_in_history(step, step.focus.tab(), -1)


@handler
async def navigate_forward(step: Step, tool: browser.NavigateForward) -> None:
    await move_in_history(step, step.focus.tab(), 1)


@handler
async def reload_page(step: Step, tool: browser.Reload) -> None:
    await reload(step, step.focus.tab(), ignore_cache=tool.ignoreCache)
