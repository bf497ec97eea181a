"""The refs that one session has been shown."""

import re
from collections.abc import Callable, Iterable

from ..snapshots.outline import Line

_REF = re.compile(r"\[?(?:ref=|@)?((?:f\d+)?e\d{1,15})\]?")


def as_ref(text: str) -> str | None:
    """The ref in `text`, or None if it is a selector."""
    if uid := re.fullmatch(r"(?:uid=)?1_(\d{1,15})", text.strip()):
        return f"e{uid[1]}"
    match = _REF.fullmatch(text.strip())
    return match[1] if match else None


class Refs:
    """Numbers come from the supervisor, which keeps them unique across a session's instances and incarnations."""

    def __init__(self) -> None:
        self.next = 1
        self._by_key: dict[int, str] = {}
        self._lines: dict[str, Line] = {}
        self._prune_at = 0

    def issue(self, line: Line) -> str:
        if not (ref := self._by_key.get(line.key)):
            ref = self._by_key[line.key] = f"e{self.next}"
            self.next += 1
        self._lines[ref] = line
        return ref

    def continue_from(self, number: int) -> None:
        self.next = max(self.next, number)

    def of_key(self, key: int) -> str:
        """Empty if it has never been shown."""
        return self._by_key.get(key, "")

    def shown_as(self, ref: str) -> Line | None:
        return self._lines.get(ref)

    def prune(self, live_lines: Callable[[], Iterable[Line]]) -> None:
        """Forgets nodes that are gone, once there are many."""
        if len(self._lines) > max(self._prune_at, 20_000):
            live = {line.key for line in live_lines()}
            self._by_key = {key: ref for key, ref in self._by_key.items() if key in live}
            self._lines = {ref: self._lines[ref] for ref in self._by_key.values()}
            self._prune_at = 2 * len(self._lines)
