"""Who drives a session's tab: its agent, or a person at the dashboard."""

import time

from ...shared.errors import Code, FleetError
from ...shared.tasks import Signal

LEASE_SECONDS = 120
"""A person whose dashboard has been silent for this long is taken to have left."""
MOST_HELD_SECONDS = 900


class Handover:
    def __init__(self) -> None:
        self.reason: str | None = None
        """Why the agent has asked for a person."""
        self.untold = False
        """A person has driven since the agent's last reply."""
        self._until = 0.0
        self._returns = 0
        self._waiting = 0
        self._is_answered = False
        """A person has come for the request, and the agent has had no reply since."""
        self._changed = Signal()

    @property
    def held(self) -> bool:
        return self._until > 0

    @property
    def has_request(self) -> bool:
        return self.reason is not None or self._is_answered

    def take(self) -> None:
        self._until = time.monotonic() + LEASE_SECONDS
        self.untold = True

    def give_back(self) -> None:
        if self.held:
            self._returns += 1
            self._is_answered |= self.reason is not None
            self.reason = None
        self._until = 0
        self._changed.notify()

    def expire(self) -> None:
        if self.held and time.monotonic() > self._until:
            self.give_back()

    async def agents_turn(self) -> None:
        if not await self._changed.until(lambda: not self.held, MOST_HELD_SECONDS):
            raise FleetError(Code.BUSY, "A person is driving your tab. Nothing was done. Retry in 60 s.")

    def agent_goes_on(self, *, acts: bool) -> None:
        """An agent that acts no longer waits for anyone. One that only looks may."""
        self._is_answered = False
        if acts and not self._waiting:
            self.reason = None

    async def ask(self, reason: str, seconds: float) -> None:
        """Returns when a person has taken over and handed back. The request outlives this, which clients cut short."""
        if self._is_answered:
            return
        returns = self._returns
        self.reason = reason
        self._waiting += 1
        try:
            if not await self._changed.until(lambda: self._returns > returns, seconds) and not self.held:
                advice = "Your request stands: call again to wait, or tell your user to run `browserfleet dashboard`."
                raise FleetError(Code.TIMEOUT, f"No person took over within {seconds:g} s. {advice}")
            await self.agents_turn()
        finally:
            self._waiting -= 1
