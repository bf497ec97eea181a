"""The calls that this worker is running or has just finished. They outlive the supervisor that sent them."""

import asyncio
import time
from collections.abc import Callable, Coroutine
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
PRUNE_SECONDS = 0.5

Tell = Callable[[wire.Message], None]
Work = Callable[["HeldCall"], Coroutine[Any, Any, StepResult]]


class HeldCall:
    def __init__(self, call: wire.Call, work: Work, tasks: Tasks, tell: Tell) -> None:
        self.call = call
        self._tell = tell
        self._facts = Facts()
        self._waiters = 0
        self._is_cancelled = False
        self._drop_at = float("inf")
        self._task = tasks.spawn(work(self), Exception)
        self._task.add_done_callback(lambda _: self._ended())

    @property
    def _has_begun(self) -> bool:
        return self._facts.input != "not_sent"

    @property
    def is_stranded(self) -> bool:
        """It has done nothing yet, and waits for a client that may be gone."""
        return not (self._waiters or self._has_begun)

    @property
    def is_finished(self) -> bool:
        return self._task.done()

    @property
    def is_over(self) -> bool:
        return self._is_cancelled or self._task.cancelled()

    @property
    def has_expired(self) -> bool:
        return self._drop_at < time.monotonic() and not self._waiters

    def note_leave(self) -> None:
        """The supervisor that granted it needs no word of that."""
        self._facts = Facts(input="sent")

    def progressed(self, facts: Facts) -> None:
        self._facts = facts
        self._tell(wire.Progress(self.call.id, facts))

    def cancel(self) -> None:
        self._is_cancelled |= self._task.cancel()

    def hold_if_finished(self) -> None:
        if self._task.done():
            self._drop_at = time.monotonic() + UNCLAIMED_SECONDS

    async def rejoin(self) -> StepResult:
        if self._has_begun or self._task.done():
            self.progressed(self._facts)
        return await self.result()

    async def result(self) -> StepResult:
        self._waiters += 1
        try:
            return await asyncio.shield(self._task)
        finally:
            self._waiters -= 1
            is_wanted = self.call.may_be_resent or (self.call.has_key and self._has_begun)
            if not (is_wanted or self._waiters):
                self.cancel()

    def passed_on(self) -> None:
        self._drop_at = time.monotonic() + PASSED_ON_SECONDS

    def notice(self) -> wire.Finished | None:
        """For the journal, if this is an action with a key, and has its result."""
        task = self._task
        if not (self.call.has_key and task.done()) or task.cancelled() or task.exception():
            return None
        return wire.Finished(self.call.id, self._facts, recorded_reply(task.result(), self._facts, self.call.settings))

    def _ended(self) -> None:
        self.hold_if_finished()
        if not self._waiters and (notice := self.notice()):
            self._tell(notice)


class Calls:
    def __init__(self, tell: Tell) -> None:
        self._tell = tell
        self._held: dict[int, HeldCall] = {}
        self._unfinished: set[HeldCall] = set()
        self._pruned_at = 0.0
        self._tasks = Tasks()

    async def run(self, call: wire.Call, work: Work) -> StepResult:
        """A call that is here already is joined, and not run again."""
        if (result := await self.join(call.id)) is not None:
            return result
        self._unfinished = {other for other in self._unfinished if not other.is_finished}
        for other in self._unfinished:
            if other.call.session == call.session and other.is_stranded:
                other.cancel()  # It would keep the session's turn. If it is sent again, it runs anew.
        self._held[call.id] = held = HeldCall(call, work, self._tasks, self._tell)
        self._unfinished.add(held)
        result = await held.result()
        held.passed_on()
        return result

    async def join(self, call: int) -> StepResult | None:
        held = self._held.get(call)
        if not held or held.is_over:
            return None
        result = await held.rejoin()
        held.passed_on()
        return result

    def abandon(self, call: int) -> None:
        if held := self._held.get(call):
            held.cancel()

    def cancel(self, session: str | None = None) -> None:
        """Those of one session, or all."""
        for held in self._held.values():
            if session in (None, held.call.session):
                held.cancel()

    def supervisor_heard(self) -> None:
        if time.monotonic() - self._pruned_at > PRUNE_SECONDS:  # A busy worker holds hundreds.
            self._pruned_at = time.monotonic()
            self._held = {call: held for call, held in self._held.items() if not (held.is_over or held.has_expired)}

    def supervisor_replaced(self) -> None:
        """The last one may have died before it passed a result on."""
        for held in self._held.values():
            held.hold_if_finished()

    def finished(self) -> list[wire.Finished]:
        """The replies that the journal may have missed."""
        return [notice for held in self._held.values() if (notice := held.notice())]
