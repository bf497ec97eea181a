"""The time that one call has."""

import time
from dataclasses import dataclass

WRAP_UP_SECONDS = 0.5
"""Waiting ends this long before the deadline, to leave time for the reply."""


@dataclass(frozen=True)
class Deadline:
    at: float
    seconds: float
    """How long it was from the start."""

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.monotonic() + seconds, seconds)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.at - time.monotonic() - WRAP_UP_SECONDS)
