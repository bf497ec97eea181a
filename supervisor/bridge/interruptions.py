"""Shared tabs that Chrome has taken the debugger off, though they are still open."""

import time
from collections.abc import Collection

TOLD_SECONDS = 120
"""For so long after a tab is back, a reply that misses it says why."""
_CAUSE = (
    "Chrome took the debugger off a shared tab, as it does while another extension, such as a password manager, has a "
    "frame in the page. The tab is still open."
)


class Interruptions:
    def __init__(self) -> None:
        self.waiting: set[int] = set()
        self._last_return = float("-inf")

    def began(self, tab: int) -> None:
        self.waiting.add(tab)

    def ended(self, tab: int) -> None:
        if tab in self.waiting:
            self.waiting.remove(tab)
            self._last_return = time.monotonic()

    def keep_only(self, shared: Collection[int]) -> None:
        self.waiting.intersection_update(shared)

    def notices(self) -> list[str]:
        if self.waiting:
            return [f"{_CAUSE} It is listed again once that frame is gone. Ask the person to close it, or to reload."]
        is_recent = time.monotonic() - self._last_return < TOLD_SECONDS
        return [f"{_CAUSE} It is attached again: select it in the list of tabs."] if is_recent else []
