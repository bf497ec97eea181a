"""A session's running traces and videos, and what its last performance trace found."""

from typing import Protocol, TypeVar

from ...shared.errors import Code
from ..errors import StepError

T = TypeVar("T")


class Recording(Protocol):
    async def discard(self) -> None: ...


class Recordings:
    def __init__(self) -> None:
        self._running: dict[str, Recording] = {}
        self.insights: dict[str, dict[str, str]] = {}

    def check_not_running(self, what: str) -> None:
        if what in self._running:
            raise StepError(Code.CONFLICT, "Your {what} is already running. Stop it first.", what=what)

    def add(self, what: str, recording: Recording) -> None:
        self._running[what] = recording

    def take(self, what: str, kind: type[T]) -> T:
        if not isinstance(recording := self._running.pop(what, None), kind):
            raise StepError(
                Code.NOT_FOUND, "You have no {what} running; a restart ends one. Start it first.", what=what
            )
        return recording

    def keep_insights(self, insights: dict[str, dict[str, str]]) -> None:
        self.insights = insights

    async def discard_all(self) -> None:
        for recording in self._running.values():
            await recording.discard()
