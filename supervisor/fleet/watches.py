"""What makes a sound instance give up its worker: idleness, disuse and memory. Each waits until it is time."""

import asyncio
import time
from typing import NamedTuple

from ...shared.tasks import sleep_aligned
from .. import metrics
from .calls import RunningCalls
from .incarnation import Incarnation
from .lifecycle import Event
from .seats import Seats

MEMORY_CHECK_SECONDS = 5
IDLE_CHECK_SECONDS = 60
LEAST_HOG_MEGABYTES = 150
"""An ordinary page's renderer has up to that."""
HOG_SHARE = 0.25
RELAPSE_SECONDS = 600
"""An instance that is over its budget again this soon after a recycle was not cured by it."""


class Verdict(NamedTuple):
    """What follows the drain, and what the sessions are told."""

    then: Event
    notice: str


async def idleness(instance_id: int, calls: RunningCalls, sleep_after: float) -> Verdict:
    limit = sleep_after or float("inf")
    while calls.idle_seconds < limit:
        await asyncio.sleep(min(limit - calls.idle_seconds, 3_600))
    return Verdict(Event.RESTED, f"Instance {instance_id} slept after {limit:g} idle seconds, and has been woken.")


async def disuse(seats: Seats, calls: RunningCalls, linger: float) -> Verdict:
    while seats or calls or time.monotonic() - seats.empty_since < linger:
        await asyncio.sleep(1)
    return Verdict(Event.RESTED, "The extension's tabs were let go.")


def least_to_blame(used: float, relapses: int) -> float:
    """How many MB make a renderer the cause. Where a recycle has not helped, any large one is."""
    return LEAST_HOG_MEGABYTES if relapses else max(LEAST_HOG_MEGABYTES, HOG_SHARE * used)


def seconds_between_recycles(relapses: int) -> float:
    """Restarting everyone again and again would cure nothing."""
    return min(30 * 2 ** min(relapses, 5), RELAPSE_SECONDS) if relapses else 0


class MemoryWatch:
    """Of one instance, through all its incarnations."""

    def __init__(self, instance_id: int, calls: RunningCalls, budget: float) -> None:
        self._instance_id = instance_id
        self._calls = calls
        self._budget = budget
        self._recycled = float("-inf")
        self._recycles = 0
        """In a row, each soon after the one before."""

    async def overrun(self, incarnation: Incarnation) -> Verdict:
        """Ends the tabs that put it over its budget. Returns once it is over, and no tab is to blame."""
        checked = 0.0
        while True:
            await sleep_aligned(MEMORY_CHECK_SECONDS)
            # Measuring is slow, so an idle instance is measured seldom. A fresh one is as small as it gets.
            is_used = not self._calls.idle_seconds or self._calls.last_used > checked
            due = is_used or time.monotonic() - checked > IDLE_CHECK_SECONDS
            if not (due and incarnation.has_answered and self._budget):
                continue
            checked = time.monotonic()
            used = await incarnation.worker.megabytes()
            if used <= self._budget:
                if checked - self._recycled > RELAPSE_SECONDS:
                    self._recycles = 0
            elif await incarnation.shed(least_to_blame(used, self._recycles)):
                checked = 0.0
            elif checked - self._recycled >= seconds_between_recycles(self._recycles):
                break
        self._recycles += 1
        self._recycled = time.monotonic()
        metrics.RESTARTS.labels("Over its memory budget").inc()
        notice = f"Instance {self._instance_id} used {used:.0f} MB, over its memory budget, and was recycled."
        return Verdict(Event.RECYCLED, notice)
