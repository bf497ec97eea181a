"""A person who has taken over a session's tabs."""

import contextlib
import time
from collections.abc import Generator
from weakref import WeakSet

from ...shared.tasks import Signal
from ...shared.viewing import LEASE_SECONDS
from ..tabs.tab import Tab


class Person:
    def __init__(self) -> None:
        self._until = 0.0
        self._changed = Signal()
        self._driven = WeakSet[Tab]()
        self._has_unsaved_input = False
        self._scripts = 0

    @property
    def holds(self) -> bool:
        """It lapses by itself, since the supervisor that said so may have died."""
        return time.monotonic() < self._until

    def hold(self, *, is_held: bool) -> None:
        self._until = time.monotonic() + LEASE_SECONDS if is_held else 0
        self._changed.notify()

    async def has_left(self, seconds: float) -> bool:
        give_up = time.monotonic() + seconds
        while self.holds and time.monotonic() < give_up:
            await self._changed.until(lambda: not self.holds, min(self._until, give_up) - time.monotonic())
        return not self.holds

    def drives(self, tab: Tab) -> None:
        self._driven.add(tab)
        self._has_unsaved_input = True

    def has_driven(self, tab: Tab) -> bool:
        return self.holds or tab in self._driven

    @contextlib.contextmanager
    def beside_script(self) -> Generator[None]:
        """As of a person's input, no call tells of that of a script."""
        self._scripts += 1
        try:
            yield
        finally:
            self._scripts -= 1

    @property
    def has_script(self) -> bool:
        return bool(self._scripts)

    def take_unsaved_input(self) -> bool:
        was_there = self._has_unsaved_input or bool(self._scripts)
        self._has_unsaved_input = False
        return was_there
