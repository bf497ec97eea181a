"""What a session is doing, and how its last call ended. It is in memory, so it is known with no history too."""

import contextlib
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

from ..shared.text import clip

LONGEST_PROBLEM = 300


@dataclass(eq=False)
class _Call:
    tool: str
    started: float


class Activity:
    def __init__(self) -> None:
        self._running: list[_Call] = []
        self._last: dict[str, Any] | None = None

    @contextlib.contextmanager
    def running(self, tool: str) -> Generator[None]:
        self._running.append(call := _Call(tool, time.monotonic()))
        try:
            yield
        finally:
            self._running.remove(call)

    def ended(self, tool: str, outcome: str, problem: str) -> None:
        self._last = {"tool": tool, "outcome": outcome, "problem": clip(problem, LONGEST_PROBLEM), "time": time.time()}

    def as_json(self) -> dict[str, Any]:
        now = time.monotonic()
        running = [{"tool": call.tool, "seconds": round(now - call.started, 1)} for call in self._running[:5]]
        return {"running": running, "last_call": self._last}
