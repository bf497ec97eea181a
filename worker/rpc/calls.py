"""The calls that this worker is running or has just finished. They outlive the supervisor that sent them."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from ...shared import wire
from ...shared.outcomes import Facts
from ...shared.recording import recorded_reply
from ...shared.replies.records import StepResult
from ...shared.tasks import Tasks

PASSED_ON_SECONDS = 3
"""A supervisor that is still heard from this long after it was sent a result has passed that on."""
UNCLAIMED_SECONDS = 120
"""How long a result is held for a new supervisor."""

Work = Callable[[Callable[[Facts], None]], Coroutine[Any, Any, StepResult]]
"""Runs a call, and reports its progress to the given function."""


@dataclass
class _Held:
    call: wire.Call
    task: asyncio.Task[StepResult] = field(init=False)
    facts: Facts = field(default_factory=Facts)
    waiters: int = 0
    drop_at: float = float("inf")

    @property
    def has_begun(self) -> bool:
        return self.facts.input != "not_sent"


class Calls:
    def __init__(self, tell: Callable[[wire.Message], None]) -> None:
        self._tell = tell
        self._held: dict[int, _Held] = {}
        self._tasks = Tasks()

    async def run(self, call: wire.Call, work: Work) -> StepResult:
        """A call that is here already is joined, and not run again."""
        if held := self._held.get(call.id):
            return await self._rejoin(held)
        # These would keep the session's turn while they wait for a client that may be gone. They can be sent anew.
        self._cancel(lambda each: each.call.session == call.session and not (each.waiters or each.has_begun))
        self._held[call.id] = held = _Held(call)
        held.task = self._tasks.spawn(work(lambda facts: self._progressed(held, facts)), Exception)
        held.task.add_done_callback(lambda _: self._ended(held))
        return await self._result(held)

    async def join(self, call: int) -> StepResult | None:
        held = self._held.get(call)
        return await self._rejoin(held) if held else None

    def note_leave(self, call: int) -> None:
        if held := self._held.get(call):
            held.facts = Facts(input="sent")

    def abandon(self, call: int) -> None:
        self._cancel(lambda each: each.call.id == call)

    def cancel(self, session: str | None = None) -> None:
        """Those of one session, or all."""
        self._cancel(lambda each: session in (None, each.call.session))

    def supervisor_heard(self) -> None:
        now = time.monotonic()
        for held in [each for each in self._held.values() if each.drop_at < now and not each.waiters]:
            del self._held[held.call.id]

    def supervisor_replaced(self) -> None:
        """The last one may have died before it passed a result on."""
        for held in self._held.values():
            if held.task.done():
                held.drop_at = time.monotonic() + UNCLAIMED_SECONDS

    def finished(self) -> list[wire.Finished]:
        """The replies that the journal may have missed."""
        return [notice for held in self._held.values() if (notice := _notice_of(held))]

    def _cancel(self, condition: Callable[[_Held], bool]) -> None:
        for held in list(filter(condition, self._held.values())):
            if held.task.cancel():
                del self._held[held.call.id]

    def _progressed(self, held: _Held, facts: Facts) -> None:
        held.facts = facts
        self._tell(wire.Progress(held.call.id, facts))

    async def _rejoin(self, held: _Held) -> StepResult:
        if held.has_begun or held.task.done():
            self._tell(wire.Progress(held.call.id, held.facts))
        return await self._result(held)

    async def _result(self, held: _Held) -> StepResult:
        held.waiters += 1
        try:
            return await asyncio.shield(held.task)
        finally:
            held.waiters -= 1
            is_wanted = held.call.may_be_resent or (held.call.has_key and held.has_begun)
            if held.task.done():
                held.drop_at = time.monotonic() + PASSED_ON_SECONDS
            elif not (is_wanted or held.waiters):
                self._cancel(lambda each: each is held)

    def _ended(self, held: _Held) -> None:
        if not held.waiters:
            held.drop_at = time.monotonic() + UNCLAIMED_SECONDS
            if notice := _notice_of(held):
                self._tell(notice)


def _notice_of(held: _Held) -> wire.Finished | None:
    task = held.task
    if not (held.call.has_key and task.done()) or task.cancelled() or task.exception():
        return None
    return wire.Finished(held.call.id, held.facts, recorded_reply(task.result(), held.facts, held.call.settings))
