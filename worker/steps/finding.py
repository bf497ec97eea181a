"""From what the caller named (a ref, a selector or a name) to one element."""

import asyncio
import dataclasses
import itertools
import time

import msgspec
from playwright.async_api import Error

from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase, phrase
from ...shared.traces import TARGET_PREFIX, FlowTarget, in_words
from ..errors import StepError
from ..page.reader import matches_of
from ..page.records import DocumentGone
from ..sessions.refs import as_ref
from ..sessions.session import BrowsingSession
from ..snapshots.lines import Line
from ..snapshots.matching import best_matches, is_part_of_text
from ..snapshots.outline import RECORD, ancestors_of, label_of
from ..snapshots.showing import as_element
from ..snapshots.targeting import matching
from ..tabs.tab import Tab
from .checks import Checks, stale
from .concealing import check_selector
from .settling import Settler
from .targets import Target, child_frames, count_matches, surroundings_of

MOST_CANDIDATES = 15
POLL_SECONDS = 0.1
_SEVERAL = "{what} matches several elements, so nothing was done. Give a {ref_argument}:{listing}"
_searches = itertools.count(1)


def _flow_target(ref: str) -> FlowTarget:
    try:
        return msgspec.json.decode(ref.removeprefix(TARGET_PREFIX), type=FlowTarget)
    except msgspec.DecodeError as error:
        raise StepError(Code.INVALID_ARGUMENT, "That is no target of a flow: {cause}.", cause=str(error)) from None


class Finder:
    def __init__(self, session: BrowsingSession, settler: Settler, checks: Checks) -> None:
        self._session = session
        self._refs = session.refs
        self._strip = session.tabs.strip
        self._settler = settler
        self._checks = checks

    async def find(self, tab: Tab, ref: str | None, name: str | None, *, prefers_fields: bool, waits: bool) -> Target:
        if ref and ref.startswith(TARGET_PREFIX):
            return await self._by_flow_target(tab, _flow_target(ref), self._checks.patience if waits else 0)
        if ref and ref.strip():
            own = as_ref(ref)
            return await (self._by_ref(tab, own) if own else self._by_selector(tab, ref))
        if name and name.strip():
            await self._settler.look(tab)
            keys = best_matches(tab.view.lines, name, prefers_fields=prefers_fields)
            return await self._narrowed(self._the_one(tab, keys, phrase("{name:q}", name=name)), name)
        raise StepError(
            Code.INVALID_ARGUMENT, "Give {ref_argument} (from a snapshot, or a selector) or `element` (its name)."
        )

    async def _narrowed(self, target: Target, name: str) -> Target:
        """A name that is only a part of a line's text stands for the element that holds that part."""
        view = target.tab.view
        index = view.index_of(target.key)
        if index is None or not is_part_of_text(view.lines, index, name):
            return target
        async with self._checks.reading(target) as reader:
            parts = await reader.content.parts_named(target.id, name)
        lines = [Line(target.document.base + part.id, 0, "generic", "", "", part.text, 0) for part in parts]
        if len(parts) > 1:
            listing = phrase("")
            for line in reversed(lines):
                element = as_element(line, self._refs.issue(line))
                listing = phrase("\n- {element:ref}: {text:80}{rest}", element=element, text=line.text, rest=listing)
            raise StepError(Code.AMBIGUOUS, _SEVERAL, what=phrase("{name:q}", name=name), listing=listing)
        if parts[0].other:
            template = (
                "{name:q} is no element of its own, and the middle of its line is {other:q80}, so nothing was done. "
            )
            element = as_element(lines[0], self._refs.issue(lines[0]))
            template += "If you mean the whole line, it is {element:ref}."
            raise StepError(Code.AMBIGUOUS, template, name=name, other=parts[0].other, element=element)
        if lines[0].key == target.key:
            return target
        return Target(target.tab, target.document, lines[0].key, phrase("{name:q}", name=name), "", target.key, name)

    async def _by_flow_target(self, tab: Tab, wanted: FlowTarget, seconds: float) -> Target:
        """A flow is quicker than the agent that it was recorded from, so the page may need time to catch up."""
        give_up = time.monotonic() + seconds
        while True:
            try:
                return await self._fitting(tab, wanted)
            except StepError as error:
                if error.code not in (Code.NOT_FOUND, Code.AMBIGUOUS) or time.monotonic() >= give_up:
                    raise
            await asyncio.sleep(POLL_SECONDS)

    async def _fitting(self, tab: Tab, wanted: FlowTarget) -> Target:
        if wanted.selector:
            return await self._by_selector(tab, wanted.selector)
        await self._settler.look(tab)
        keys = [tab.view.lines[index].key for index in matching(surroundings_of(tab), wanted)]
        what = phrase("The target {target:500}", target=in_words(wanted))
        if wanted.nth and keys and len(keys) != wanted.of:
            template = "{what} is one of {count} alike now, so nothing was done."
            raise StepError(Code.AMBIGUOUS, template, what=what, count=len(keys))
        target = self._the_one(tab, keys[wanted.nth - 1 : wanted.nth] if wanted.nth else keys, what)
        return await self._narrowed(target, wanted.part) if wanted.part else target

    async def _by_ref(self, tab: Tab, ref: str) -> Target:
        if not (line := self._refs.shown_as(ref)):
            await self._checks.show_page(tab)
            why = phrase("it is long gone, from before a restart, from another instance or session, or was never shown")
            raise stale(phrase("{ref:path}", ref=ref), why)
        named = phrase("{element:ref}", element=as_element(line, ref))
        if document := tab.view.holding(line.key):
            return Target(tab, document, line.key, named)
        for other in self._strip:
            if other.view.holding(line.key):
                template = "{named} is in {tab} ({title:q80}). Select that tab with {browser_tabs} first."
                title = other.view.title or other.url
                raise StepError(Code.STALE_REF, template, named=named, tab=self._strip.name_of(other), title=title)
        await self._checks.show_page(tab)
        raise stale(named, phrase("its page has been left"))

    async def _by_selector(self, tab: Tab, selector: str) -> Target:
        if self._session.concealed():
            check_selector(selector)
        await self._settler.look(tab)
        search = next(_searches)
        try:
            await tab.page.locator(selector).locator(matches_of(search)).count()
        except Error as error:
            template = "{selector:q} is neither a ref, such as e5, nor a valid selector. To go by name, use `element`."
            raise StepError(Code.INVALID_ARGUMENT, template, selector=selector) from error
        if len(tab.view.documents()) > 1:
            locators = [frame.locator(selector).locator(matches_of(search)) for frame in child_frames(tab)]
            await asyncio.gather(*map(count_matches, locators))
        keys: list[int] = []
        for document in tab.view.documents():
            with ignoring("a document that has been left has no matches", DocumentGone):
                keys += [document.base + each for each in await document.reader.take_matches(search)]
        target = self._the_one(tab, keys, phrase("The selector {selector:q}", selector=selector))
        return dataclasses.replace(target, selector=selector)

    def _the_one(self, tab: Tab, keys: list[int], what: Phrase) -> Target:
        lines = tab.view.lines
        document = tab.view.holding(keys[0]) if keys else None
        if not document:
            template = "{what} matches no element. Look for it with {find_or}{browser_snapshot}."
            raise StepError(Code.NOT_FOUND, template, what=what)
        indexes = [index for key in keys[:MOST_CANDIDATES] if (index := tab.view.index_of(key)) is not None]
        if len(keys) == 1:
            named = phrase("{element}", element=as_element(lines[indexes[0]])) if indexes else what
            return Target(tab, document, keys[0], named)
        listing = phrase("\n- … and more" if len(keys) > MOST_CANDIDATES else "")
        for index in reversed(indexes):
            listing = phrase("\n- {candidate}{rest}", candidate=self._candidate(lines, index), rest=listing)
        raise StepError(Code.AMBIGUOUS, _SEVERAL, what=what, listing=listing)

    def _candidate(self, lines: list[Line], index: int) -> Phrase:
        line = lines[index]
        record = next((each for each in ancestors_of(lines, index) if lines[each].flags & RECORD), None)
        template = "{element:ref}: {text:80}" if line.text and not line.name else "{element:ref}"
        if record is not None:
            template += " in {record:q80}"
        label = "" if record is None else label_of(lines, record)
        return phrase(template, element=as_element(line, self._refs.issue(line)), text=line.text, record=label)
