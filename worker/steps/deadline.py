"""The time that one call has."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, Generator

WRAP_UP_SECONDS = 0.5
"""Waiting ends this long before the deadline, to leave time for the reply."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        """How long it was from the start."""
        self.at = time.monotonic() + seconds
        self.seconds_paused = 0.0
        self._timeout: asyncio.Timeout | None = None

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.at - time.monotonic() - WRAP_UP_SECONDS)

    @contextlib.asynccontextmanager
    async def enforced(self) -> AsyncGenerator[None]:
        async with asyncio.timeout_at(self.at) as self._timeout:
            yield

    @contextlib.contextmanager
    def paused(self) -> Generator[None]:
        """Within `enforced`."""
        assert self._timeout
        began = time.monotonic()
        self._timeout.reschedule(None)
        try:
            yield
        finally:
            pause = time.monotonic() - began
            self.seconds_paused += pause
            self.at += pause
            self._timeout.reschedule(self.at)
