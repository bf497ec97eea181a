"""The calls that one instance is serving."""

import contextlib
import time
from collections.abc import Callable, Generator


class RunningCalls:
    def __init__(self, on_empty: Callable[[], None]) -> None:
        self._on_empty = on_empty
        self._deadlines: list[float] = []
        self._wakers = 0
        self.last_used = time.monotonic()

    def __len__(self) -> int:
        return len(self._deadlines)

    @property
    def idle_seconds(self) -> float:
        return 0 if self._deadlines or self._wakers else time.monotonic() - self.last_used

    @property
    def seconds_left(self) -> float:
        """Until the last of their deadlines."""
        return max(self._deadlines) - time.monotonic() if self._deadlines else 0

    def touch(self) -> None:
        self.last_used = time.monotonic()

    @contextlib.contextmanager
    def kept_awake(self) -> Generator[None]:
        """For use that has no deadline. Unlike a call, it holds up no restart."""
        self._wakers += 1
        try:
            yield
        finally:
            self._wakers -= 1
            self.touch()

    @contextlib.contextmanager
    def running(self, seconds: float) -> Generator[None]:
        deadline = time.monotonic() + seconds
        self._deadlines.append(deadline)
        try:
            yield
        finally:
            self._deadlines.remove(deadline)
            self.touch()
            if not self._deadlines:
                self._on_empty()
