"""Who drives a session's tab: its agent, or one person at the dashboard."""

import time
from collections.abc import Callable

from ...shared.errors import Code, FleetError
from ...shared.tasks import Signal
from ...shared.viewing import LEASE_SECONDS, MOST_HELD_SECONDS
from ..history.records import TOOK_OVER

_HANDED_BACK = "A person drove your tab, and has handed it back."
_LEFT = "A person drove your tab, and left without handing it back."


class Handover:
    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self.reason: str | None = None
        """Why the agent has asked for a person."""
        self.asked_at = 0.0
        self.holder: str | None = None
        """The viewer who drives. One that gives no id is the empty string."""
        self._untold = ""
        self._until = 0.0
        self._returns = 0
        self._waiting = 0
        self._is_answered = False
        """A person has come for the request, and the agent has had no reply since."""
        self._changed = Signal()

    @property
    def held(self) -> bool:
        return self.holder is not None

    @property
    def has_request(self) -> bool:
        return self.reason is not None or self._is_answered

    def take(self, viewer: str, *, by_force: bool = False) -> None:
        if self.holder not in (None, viewer) and not by_force:
            raise FleetError(Code.CONFLICT, "Someone else is driving this session.")
        if self.holder != viewer:
            self._note(TOOK_OVER)
        self.holder = viewer
        self.renew()

    def renew(self) -> None:
        self._until = time.monotonic() + LEASE_SECONDS

    def give_back(self) -> None:
        """The person has done what was asked."""
        self._returns += 1
        self._is_answered |= self.reason is not None
        self.reason = None
        self._end_hold(_HANDED_BACK, "The person handed back")

    def leave(self) -> None:
        """A request stays open, since nobody has said that it is dealt with."""
        self._end_hold(_LEFT, "The person left without handing back")

    def _end_hold(self, notice: str, event: str) -> None:
        self.holder = None
        self._untold = notice
        self._note(event)
        self._changed.notify()

    def expire(self) -> None:
        if self.held and time.monotonic() > self._until:
            self.leave()

    def take_notices(self) -> list[str]:
        notice = self._untold
        self._untold = ""
        return [notice] if notice else []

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
        if self.reason is None:
            self.asked_at = time.time()
        self.reason = reason
        self._waiting += 1
        try:
            await self._changed.until(lambda: self._returns > returns, seconds)
            await self.agents_turn()
        finally:
            self._waiting -= 1
        if self._returns == returns:
            came = "A person took over, and left without handing back" if self._untold == _LEFT else ""
            problem = came or f"No person took over within {seconds:g} s"
            advice = "Your request stands: call again to wait, or tell your user to run `browserfleet dashboard`."
            raise FleetError(Code.TIMEOUT, f"{problem}. {advice}")
