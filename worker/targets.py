"""From what the caller named (a ref, a selector or a name) to an element that is safe to act on."""

import asyncio
import contextlib
import itertools
import re
import time
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass

from playwright.async_api import Error, Frame, Locator

from ..shared.errors import Code, FleetError
from ..shared.text import clip, quote
from .outline import CONTROL, RECORD, Line, ancestors_of, end_of, label_of, without_marks
from .page.frames import FRAME_SECONDS
from .page.reader import Reader, matches_of
from .page.records import DocumentGone, Need, Point, Prepared, Refusal, Refused
from .refs import as_ref
from .step import Step
from .tab import Tab
from .view import Document

MOST_CANDIDATES = 15
RETRY_SECONDS = 0.05
_FIELD_ROLES = {"textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider", "checkbox", "radio", "switch"}
_searches = itertools.count(1)


@dataclass(frozen=True)
class Target:
    step: Step
    tab: Tab
    document: Document
    key: int
    named: str
    """How the caller knows it."""

    @property
    def id(self) -> int:
        return self.key - self.document.base

    @property
    def in_main_frame(self) -> bool:
        return self.document.parent is None

    @property
    def reader(self) -> Reader:
        return self.document.reader

    async def prepare(self, *needs: Need, grace: int | None = None) -> Prepared:
        """Checks that the element is still what was shown and meets `needs`, then marks the start of an action.

        A point is in the tab's viewport, whichever frame the element is in.
        """
        give_up = time.monotonic() + min(self.step.settings.timeout_action / 1000, self.step.seconds_left)
        while True:
            try:
                prepared = await self.reader.prepare(self.id, needs, grace)
                if prepared.point and not self.in_main_frame:
                    # A page around the frame may not show the point, which only scrolling from inside can cure.
                    needs = (*needs, "scroll") if "scroll" not in needs else needs
                    prepared.point = await self._in_tab(prepared.point, needs)
                await self.step.arm(self.tab, but=self.document.frame, grace=grace)
                return prepared
            except Refusal as refusal:
                if refusal.why.problem != "blocked" or time.monotonic() > give_up:
                    raise await self.explain(refusal.why) from None
            except Error:
                if self.tab.is_gone:
                    raise
                raise await self.explain(Refused("gone")) from None
            await asyncio.sleep(RETRY_SECONDS)

    async def _in_tab(self, point: Point, needs: Sequence[Need]) -> Point:
        document = self.document
        if document.parent:  # Scrolling crosses processes late, and the browser routes input by what it last drew.
            await self.tab.frames.main.read(lambda reader: reader.painted())
        while parent := document.parent:
            point = await parent.reader.point_through(document.element_in_parent, point, needs)
            document = parent
        return point

    async def centre(self) -> Point | None:
        """In the tab's viewport, after scrolling to it, and whatever covers it. None if it is not there."""
        with contextlib.suppress(Refusal):
            point = await self.reader.centre_of(self.id)
            return point and await self._in_tab(point, ())
        return None

    @contextlib.asynccontextmanager
    async def explaining(self) -> AsyncGenerator[Reader]:
        """Turns the reader's refusals into errors for the caller."""
        try:
            yield self.reader
        except Refusal as refusal:
            raise await self.explain(refusal.why) from None

    async def explain(self, why: Refused) -> FleetError:
        if why.problem == "threw":
            return script_error(why)
        await _show_page(self.step, self.tab)
        if why.problem == "gone":
            return _stale(self.named, "it is no longer on the page")
        if why.problem == "changed":
            was, _, now = why.detail.partition("\n")
            index = self.tab.view.index_of(self.document.base + why.id)
            ref = "" if index is None else f" [ref={self.step.seat.refs.issue(self.tab.view.lines[index])}]"
            return _stale(self.named + was, f"that node now stands for {now}{ref}")
        advice = " Deal with that first, or wait for it with browser_wait_for." if why.problem == "blocked" else ""
        return FleetError(Code.NOT_ACTIONABLE, f"{self.named} {why.detail}, so nothing was done.{advice}")

    async def locator(self) -> Locator:
        """The same element, for what only Playwright can do."""
        async with self.explaining() as reader:
            selector = await reader.selector_for(self.id)
        if self.in_main_frame:
            return self.tab.page.locator(selector)
        locators = [frame.locator(selector) for frame in _child_frames(self.tab)]
        for locator, matches in zip(locators, await asyncio.gather(*map(_count, locators)), strict=True):
            if matches:
                return locator
        raise await self.explain(Refused("gone"))

    async def value(self) -> str | None:
        with contextlib.suppress(Error):  # The page may have left.
            return await self.reader.field_value(self.id)
        return None


def _child_frames(tab: Tab) -> list[Frame]:
    return [frame for frame in tab.page.frames[1:] if frame.url and tab.view.may_read(frame.url)]


async def _count(locator: Locator) -> int:
    with contextlib.suppress(Error, TimeoutError):  # Its frame is gone, or does not answer.
        async with asyncio.timeout(FRAME_SECONDS):
            return await locator.count()
    return 0


def script_error(why: Refused) -> FleetError:
    return FleetError(Code.SCRIPT_ERROR, f"The function threw {clip(why.detail, 2_000)}")


def _stale(named: str, why: str) -> FleetError:
    return FleetError(
        Code.STALE_REF, f"Stale ref: {named}: {why}. Nothing was done. Use a ref from the page as it is now."
    )


async def _show_page(step: Step, tab: Tab) -> None:
    await step.look(tab)
    step.reply.page, step.reply.announces_no_change = tab, False


async def find(step: Step, ref: str | None, element: str | None, *, field: bool = False) -> Target:
    """`field` prefers form fields when going by name."""
    tab = step.tab()
    if ref and ref.strip():
        own = as_ref(ref)
        return await (_by_ref(step, tab, own) if own else _by_selector(step, tab, ref))
    if element and element.strip():
        return await _by_name(step, tab, element, field)
    raise FleetError(Code.INVALID_ARGUMENT, "Give `ref` (from a snapshot, or a selector) or `element` (its name).")


async def _by_ref(step: Step, tab: Tab, ref: str) -> Target:
    line = step.seat.refs.shown_as(ref)
    if line:
        named = f"{line.head} [ref={ref}]"
        if document := tab.view.holding(line.key):
            return Target(step, tab, document, line.key, named)
        for other in step.seat.tabs:
            if other.view.holding(line.key):
                place = f"{step.seat.name(other)} ({quote(other.view.title or other.url, 80)})"
                raise FleetError(Code.STALE_REF, f"{named} is in {place}. Select that tab with browser_tabs first.")
        await _show_page(step, tab)
        raise _stale(named, "its page has been left")
    await _show_page(step, tab)
    raise _stale(ref, "it is from before a restart, from another instance or session, or was never shown")


async def _by_selector(step: Step, tab: Tab, selector: str) -> Target:
    await step.look(tab)
    search = next(_searches)
    try:
        await tab.page.locator(selector).locator(matches_of(search)).count()
    except Error as error:
        problem = f"{quote(selector)} is neither a ref, such as e5, nor a valid selector."
        raise FleetError(Code.INVALID_ARGUMENT, f"{problem} To go by name, use `element`.") from error
    if len(tab.view.documents()) > 1:
        await asyncio.gather(
            *(_count(each.locator(selector).locator(matches_of(search))) for each in _child_frames(tab))
        )
    keys: list[int] = []
    for document in tab.view.documents():
        with contextlib.suppress(DocumentGone):
            keys += [document.base + each for each in await document.reader.take_matches(search)]
    return _the_one(step, tab, keys, f"The selector {quote(selector)}")


async def _by_name(step: Step, tab: Tab, name: str, field: bool) -> Target:
    await step.look(tab)
    return _the_one(step, tab, best_matches(tab.view.lines, name, field), quote(name))


def best_matches(lines: Sequence[Line], wanted: str, field: bool = False) -> list[int]:
    """The keys of the elements that fit best: exactly before partly, and controls before the rest."""
    wanted = " ".join(wanted.casefold().split())
    bare = re.sub(r" (input|field|box|dropdown)$", "", wanted)
    ranked: dict[tuple[bool, bool, bool], list[int]] = {}
    for index, line in enumerate(lines):
        is_field = line.role in _FIELD_ROLES
        label = (line.name or ("" if is_field else line.text) or line.hint).casefold()
        if not label or line.key <= 0:
            continue
        plain = without_marks(label)
        spoken = (label, plain, f"{label} {line.role}", f'{line.role} "{label}"')
        exact = wanted in spoken or (is_field and bare == label.strip(":* "))
        if not (exact or wanted in label or wanted in plain):
            continue
        for owner in [index] if line.takes_ref else ancestors_of(lines, index)[:1]:
            ranked.setdefault((field and not is_field, not exact, not lines[owner].flags & CONTROL), []).append(owner)
    best = sorted(set(ranked[min(ranked)])) if ranked else []
    # A wrapper that takes its name from the one match inside it is no second candidate.
    return [
        lines[index].key
        for index, following in zip(best, [*best[1:], len(lines)], strict=False)
        if following >= end_of(lines, index)
    ]


def _the_one(step: Step, tab: Tab, keys: list[int], what: str) -> Target:
    lines = tab.view.lines
    document = tab.view.holding(keys[0]) if keys else None
    if not document:
        raise FleetError(
            Code.NOT_FOUND, f"{what} matches no element. Look for it with browser_find or browser_snapshot."
        )
    indexes = [index for key in keys[:MOST_CANDIDATES] if (index := tab.view.index_of(key)) is not None]
    if len(keys) == 1:
        return Target(step, tab, document, keys[0], lines[indexes[0]].head if indexes else what)

    def candidate(index: int) -> str:
        record = next((each for each in ancestors_of(lines, index) if lines[each].flags & RECORD), None)
        place = "" if record is None else f" in {quote(label_of(lines, record))}"
        text = f": {clip(lines[index].text, 80)}" if lines[index].text and not lines[index].name else ""
        return f"\n- {lines[index].head} [ref={step.seat.refs.issue(lines[index])}]{text}{place}"

    more = "\n- … and more" if len(keys) > MOST_CANDIDATES else ""
    listing = "".join(map(candidate, indexes)) + more
    raise FleetError(Code.AMBIGUOUS, f"{what} matches several elements, so nothing was done. Give a `ref`:{listing}")
