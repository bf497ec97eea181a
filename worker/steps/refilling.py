"""Putting one document's draft back, and checking what it holds afterwards."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Awaitable, Callable

from ...shared.errors import FleetError
from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase, phrase
from ...shared.tools import Tool, browser
from ..checkpoints.losses import holds, losses_of
from ..page.drafts import PUT_BY_READER, Draft, Entry, FieldState
from ..snapshots.lines import Line
from ..tabs.tab import Tab
from ..tabs.view import Document
from .step import Step

Perform = Callable[[Step, Tool], Awaitable[None]]
MOST_ROUNDS = 12
"""A choice may bring the next field, or that field's options."""
MOST_TRIES = 2
WIDGET_SECONDS = 5
MOST_SCROLLS = 5
"""A list may grow as it is scrolled."""


class Refill:
    def __init__(self, step: Step, tab: Tab, document: Document, draft: Draft, perform: Perform) -> None:
        self._step = step
        self._tab = tab
        self._document = document
        self._reader = document.reader.drafts
        self._draft = draft
        self._perform = perform
        self._give_up_at = time.monotonic() + step.deadline.seconds_left / 2
        """What is not back by then is lost, so that the call can still say so."""
        self._tries: Counter[int] = Counter()
        self._first: dict[int, FieldState] = {}
        """How each field was when it was first found."""
        self.timers_in = 0.0
        """Seconds until the last timer that this has started."""

    async def run(self, values: list[str]) -> list[Phrase]:
        """Gives what is not as it was."""
        entries = self._draft.entries
        await self._reader.begin(values)
        states = await self._compare() if entries else []
        # What the page had filled in goes last, since it may do so again.
        for source in ("agent", "page"):
            for _ in range(MOST_ROUNDS):
                due = [entry for entry, state in zip(entries, states, strict=True) if self._is_due(entry, state)]
                if not await self._fill([entry for entry in due if entry.source in ("agent", source)]):
                    break
                states = await self._compare()
        losses = losses_of(self._draft, self._first, states, self._tries)
        if focused := next((entry for entry in entries if entry.is_focused), None):
            await self._reader.focus(focused)
        return losses + await self._scroll()

    async def _compare(self) -> list[FieldState]:
        comparison = await self._reader.compare(self._draft.entries)
        self.timers_in = comparison.timers_in / 1000
        for entry, state in zip(self._draft.entries, comparison.fields, strict=True):
            if state.is_found:
                self._first.setdefault(entry.number, state)
        return comparison.fields

    def _is_due(self, entry: Entry, state: FieldState) -> bool:
        if entry.value is None or entry.kind == "file" or self._tries[entry.number] >= MOST_TRIES:
            return False
        # Where the page has a new value of its own, such as a token or the time, that stays.
        is_pages_own = entry.source == "page" and state.held != entry.initial
        return state.is_found and not is_pages_own and not holds(entry, state)

    async def _fill(self, entries: list[Entry]) -> bool:
        """Whether any was tried."""
        if time.monotonic() > self._give_up_at:
            return False
        plain = [entry for entry in entries if entry.kind in PUT_BY_READER]
        if plain:
            await self._step.settler.arm(self._tab, but=self._document.frame)
            if done := await self._reader.refill(plain):
                self._tries.update(done)
                await self._step.settler.settle(self._tab, acted_in=self._document.frame)
                return True
        widgets = [entry for entry in entries if entry.kind not in PUT_BY_READER]
        for entry in widgets:
            self._tries[entry.number] = MOST_TRIES
            await self._fill_widget(entry)
        return bool(widgets)

    async def _fill_widget(self, entry: Entry) -> None:
        element = await self._reader.element_of(entry)
        if element is None:
            return
        line = Line(self._document.base + element, 0, "generic", "", "", "", 0)
        values: list[str] = json.loads(entry.value or "") if entry.kind == "dropdown" else []
        value = values[0] if len(values) == 1 else entry.value
        tool = browser.FillForm(fields=[browser.FormField(ref=self._step.session.refs.issue(line), value=value)])
        self._step.report.progress.expect(type(tool))
        with ignoring("what it holds is compared afterwards", FleetError, TimeoutError):
            async with asyncio.timeout(min(WIDGET_SECONDS, self._give_up_at - time.monotonic())):
                await self._perform(self._step, tool)

    async def _scroll(self) -> list[Phrase]:
        shortfall = last = float("inf")
        for _ in range(MOST_SCROLLS if self._draft.scrolls else 0):
            await self._step.settler.arm(self._tab)
            shortfall = await self._reader.scroll_back(self._draft.scrolls)
            await self._step.settler.settle(self._tab, acted_in=self._document.frame, scrolled=True)
            if shortfall < 0.01 or shortfall >= last:
                break
            last = shortfall
        is_far = bool(self._draft.scrolls) and shortfall > 1
        return [phrase("the page no longer reaches the place that it was scrolled to")] if is_far else []
