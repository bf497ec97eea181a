"""Limits on what runs at once, and the queues in front of them."""

import asyncio
import math
import os
import time
from collections import deque
from collections.abc import Hashable

import psutil

from ...shared import system
from ...shared.errors import Code, FleetError
from ...shared.settings import SupervisorSettings

INSTANCE_BYTES = 600 * 2**20
SESSION_BYTES = 80 * 2**20


class Gate:
    """Lets `capacity` holders in. Each requester has a queue, served round-robin, so that none starves another."""

    def __init__(self, what: str, capacity: int, settings: SupervisorSettings) -> None:
        self.what = what
        self.capacity = capacity
        self._settings = settings
        self.holders: set[Hashable] = set()
        self._queues: dict[Hashable, deque[Hashable]] = {}
        self._tickets: dict[Hashable, list[asyncio.Future[None]]] = {}
        self.waiting_since: dict[Hashable, float] = {}
        self._departures: deque[float] = deque(maxlen=20)

    @property
    def waiting(self) -> int:
        return len(self._tickets)

    async def enter(self, holder: Hashable, requester: Hashable) -> None:
        """A holder stays inside until `leave`. All its calls share one place in the queue."""
        if holder in self.holders or (len(self.holders) < self.capacity and not self.waiting):
            return self.holders.add(holder)
        if holder not in self._tickets:
            if self.waiting >= self._settings.max_queue:
                raise self._busy()
            self._queues.setdefault(requester, deque()).append(holder)
            self.waiting_since[holder] = time.monotonic()
        ticket: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._tickets.setdefault(holder, []).append(ticket)
        try:
            # Not wait_for, which before Python 3.12 drops a cancellation that comes together with the result.
            async with asyncio.timeout(self._settings.queue_wait):
                return await ticket
        except TimeoutError:
            raise self._busy() from None
        finally:
            self._withdraw(holder, requester, ticket)

    def _withdraw(self, holder: Hashable, requester: Hashable, ticket: "asyncio.Future[None]") -> None:
        if ticket in (tickets := self._tickets.get(holder, [])):
            tickets.remove(ticket)
            if not tickets:
                del self._tickets[holder]
                del self.waiting_since[holder]
                self._queues[requester].remove(holder)
                if not self._queues[requester]:
                    del self._queues[requester]

    def leave(self, holder: Hashable) -> None:
        if holder in self.holders:
            self.holders.remove(holder)
            self._departures.append(time.monotonic())
        while self._queues and len(self.holders) < self.capacity:
            requester = next(iter(self._queues))
            queue = self._queues.pop(requester)
            admitted = queue.popleft()
            self.holders.add(admitted)
            if queue:
                self._queues[requester] = queue
            del self.waiting_since[admitted]
            for ticket in self._tickets.pop(admitted):
                if not ticket.done():
                    ticket.set_result(None)

    def _busy(self) -> FleetError:
        """The time is how long the present queue would take, at the pace of the latest departures."""
        pace = (time.monotonic() - self._departures[0]) / len(self._departures) if self._departures else 10
        seconds = min(math.ceil(pace * (self.waiting + 1)), 300)
        problem = (
            f"All {self.capacity} {self.what} are in use (--max-{self.what}), and {self.waiting} more are waiting."
        )
        return FleetError(Code.BUSY, f"{problem} Nothing was done. Retry in {seconds} s.")


class Admission:
    def __init__(self, settings: SupervisorSettings) -> None:
        # On a cluster it is Ray that knows what there is room for.
        machines = 1_000 if settings.ray_address else 1
        memory = int(min(psutil.virtual_memory().total, system.memory_limit())) * machines
        cores = (os.cpu_count() or 1) * machines
        self.instances = Gate("instances", settings.max_instances or max(2, memory // INSTANCE_BYTES), settings)
        self.sessions = Gate("sessions", settings.max_sessions or max(4, memory // SESSION_BYTES), settings)
        # Its queue needs no bound of its own: only admitted instances stand in it.
        self.launches = asyncio.Semaphore(settings.max_launches or max(2, cores))
