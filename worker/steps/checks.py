"""Checking that an action can reach its target, and saying why not."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, Sequence

from playwright.async_api import Error, Locator

from ...shared.errors import Code
from ...shared.replies.records import Phrase, phrase
from ..errors import StepError
from ..page.reader import Reader
from ..page.records import DocumentGone, Need, Point, Refusal, Refused
from ..sessions.refs import Refs
from ..tabs.tab import Tab
from .deadline import Deadline
from .report import Report
from .settling import Settler
from .targets import Ready, Target, child_frames, count_matches
from .tracing import Tracer

RETRY_SECONDS = 0.05
_PASSING = {
    "covered": "is covered by {other}",
    "no_area": "has no area on the screen",
    "hidden": "is not visible",
    "disabled": "is disabled",
    "inert": "is inert",
    "read_only": "is read-only",
    "no_focus": "does not take the focus, which is on {other}",
    "unsteady": "changed under the pointer",
}
"""Reasons that waiting may cure."""
_LASTING = {
    "closed_select": "is an option of a closed select: use {browser_select_option} on the select",
    "filled": "is filled by controls of its own, such as {other}, one of which has to be named instead",
    "unheard": "did not receive the press",
    "no_field": "is not a field that takes text (if a click opens one there, click first)",
    "no_text": "takes no text: use {browser_click}",
    "no_number": "takes only a number",
    "bad_value": "takes a value such as {detail}",
    "no_input": "is no input field, and so takes no secret",
    "no_toggle": "is no checkbox, switch or radio button",
    "no_select": "is not a <select>",
    "no_drop": "does not accept a drop",
}


def stale(named: Phrase, why: Phrase) -> StepError:
    template = "Stale ref: {named}: {why}. Nothing was done to it. Use a ref from the page as it is now."
    return StepError(Code.STALE_REF, template, named=named, why=why)


def script_error(why: Refused) -> StepError:
    return StepError(Code.SCRIPT_ERROR, "The function threw {error:2000}", error=why.detail)


class Checks:
    def __init__(
        self, settler: Settler, refs: Refs, report: Report, tracer: Tracer, deadline: Deadline, patience: float
    ) -> None:
        self._tracer = tracer
        self._settler = settler
        self._refs = refs
        self._report = report
        self._deadline = deadline
        self._patience = patience

    @property
    def patience(self) -> float:
        """The seconds that an element is given to come, or to become usable."""
        return min(self._patience, self._deadline.seconds_left)

    async def prepare(self, target: Target, *needs: Need, grace: int | None = None) -> Ready:
        """Checks that the element is still what was shown and meets `needs`, then marks the start of an action."""
        give_up = time.monotonic() + self.patience
        while True:
            try:
                facts = await target.reader.prepare(target.id, needs, grace)
                self._tracer.prepared(facts)
                point = facts.point or (0, 0)
                if facts.point and not target.in_main_frame:
                    # A page around the frame may not show the point, which only scrolling from inside can cure.
                    needs = needs if "scroll" in needs else (*needs, "scroll")
                    point = await in_tab(target, point, needs)
                if not await self._report.progress.before_input():
                    continue
                await self._settler.arm(target.tab, but=target.document.frame, grace=grace)
            except Refusal as refusal:
                if refusal.why.reason not in _PASSING or time.monotonic() > give_up:
                    raise await self.explain(target, refusal.why) from None
            except Error:
                if target.tab.is_gone:
                    raise
                raise await self.explain(target, Refused("gone")) from None
            else:
                frame = "" if target.in_main_frame else target.document.url
                return Ready(facts.element.as_element(self._refs.of_key(target.key), frame), facts, point)
            await asyncio.sleep(RETRY_SECONDS)

    async def locator(self, target: Target) -> Locator:
        """The same element, for what only Playwright can do."""
        async with self.reading(target) as reader:
            selector = await reader.selector_for(target.id)
        if target.in_main_frame:
            return target.tab.page.locator(selector)
        locators = [frame.locator(selector) for frame in child_frames(target.tab)]
        for locator, matches in zip(locators, await asyncio.gather(*map(count_matches, locators)), strict=True):
            if matches:
                return locator
        raise await self.explain(target, Refused("gone"))

    @contextlib.asynccontextmanager
    async def reading(self, target: Target) -> AsyncGenerator[Reader]:
        """Turns the reader's refusals into errors for the caller."""
        try:
            yield target.reader
        except Refusal as refusal:
            raise await self.explain(target, refusal.why) from None
        except DocumentGone:
            if target.tab.is_gone:
                raise
            raise await self.explain(target, Refused("gone")) from None

    async def show_page(self, tab: Tab) -> None:
        """With a refusal, so that the caller can go on from the page as it is."""
        await self._settler.look(tab)
        self._report.show_changes(tab)
        self._report.expect_no_change()

    async def explain(self, target: Target, why: Refused) -> StepError:
        if why.reason == "threw":
            return script_error(why)
        await self.show_page(target.tab)
        if why.reason == "gone":
            return stale(target.named, phrase("it is no longer on the page"))
        if why.reason == "changed" and why.other:
            index = target.tab.view.index_of(target.document.base + why.id)
            ref = "" if index is None else self._refs.issue(target.tab.view.lines[index])
            named = phrase("{named} in {record:q80}", named=target.named, record=why.detail)
            now = phrase("that node now stands for {now:place ref}", now=why.other.as_element(ref))
            return stale(named if why.detail else target.named, now)
        other = why.other.as_element() if why.other else "nothing"
        cause = phrase((_PASSING | _LASTING)[why.reason], other=other, detail=why.detail)
        advice = " Deal with that first, or wait for it with {browser_wait_for}." if why.reason in _PASSING else ""
        return StepError(
            Code.NOT_ACTIONABLE, "{named} {cause}, so nothing was done." + advice, named=target.named, cause=cause
        )


async def in_tab(target: Target, point: Point, needs: Sequence[Need] = ()) -> Point:
    """From the viewport of the target's frame to the tab's."""
    document = target.document
    if document.parent:  # Scrolling crosses processes late, and the browser routes input by what it last drew.
        await target.tab.frames.main.read(lambda reader: reader.painted())
    while parent := document.parent:
        point = await parent.reader.point_through(document.element_in_parent, point, needs)
        document = parent
    return point
