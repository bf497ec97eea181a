"""The refs that one session has been shown."""

import re
from collections.abc import Callable, Iterable

from ..snapshots.lines import Line

_REF = re.compile(r"\[?(?:ref=|@)?((?:f\d+)?e\d{1,15}(?:\.\d{1,4})?)\]?")
MOST_REFS = 20_000
KEPT_OF_LEFT_PAGES = 1_000
"""Such a ref can only be refused. It is kept so that the refusal names its element, and a repeated menu is known."""


def as_ref(text: str) -> str | None:
    """The ref in `text`, or None if it is a selector."""
    if uid := re.fullmatch(r"(?:uid=)?1_(\d{1,15}(?:\.\d{1,4})?)", text.strip()):
        return f"e{uid[1]}"
    match = _REF.fullmatch(text.strip())
    return match[1] if match else None


class Refs:
    """Numbers come from the supervisor, which keeps them unique across a session's instances and incarnations."""

    def __init__(self) -> None:
        self.next = 1
        self._by_key: dict[int, str] = {}
        self._lines: dict[str, Line] = {}
        self._cells: dict[str, list[Line]] = {}
        """By a row's ref, as it was last shown in one line."""
        self._prune_at = 0
        self._sweep_at = 0

    def issue(self, line: Line) -> str:
        if not (ref := self._by_key.get(line.key)):
            ref = self._by_key[line.key] = f"e{self.next}"
            self.next += 1
        self._lines[ref] = line
        if line.cells:
            self._cells[ref] = [cell[0] for cell in line.cells]
        return ref

    def hand_over(self, old_key: int, line: Line) -> None:
        """The ref of a link on the page before now stands for the same link on this one."""
        if line.key not in self._by_key and (ref := self._by_key.pop(old_key, None)):
            self._by_key[line.key] = ref
            self._lines[ref] = line

    def continue_from(self, number: int) -> None:
        self.next = max(self.next, number)

    def of_key(self, key: int) -> str:
        """Empty if it has never been shown."""
        return self._by_key.get(key, "")

    def shown_as(self, ref: str) -> Line | None:
        """`e5.2` is the second cell of the row `e5`."""
        row, _, number = ref.partition(".")
        if not number:
            return self._lines.get(ref)
        cells = self._cells.get(row, [])
        return cells[int(number) - 1] if 0 < int(number) <= len(cells) and cells[int(number) - 1].takes_ref else None

    def forget_left_pages(self, is_on_open_page: Callable[[int], bool]) -> None:
        """All but the newest of their refs, each time that so many more have been issued."""
        if self.next >= self._sweep_at:
            left = [key for key in self._by_key if not is_on_open_page(key)]
            self._forget(left[:-KEPT_OF_LEFT_PAGES])
            self._sweep_at = self.next + KEPT_OF_LEFT_PAGES

    def prune(self, live_lines: Callable[[], Iterable[Line]]) -> None:
        """Forgets nodes that are gone, once there are many."""
        if len(self._lines) > max(self._prune_at, MOST_REFS):
            live = {line.key for line in live_lines()}
            self._forget([key for key in self._by_key if key not in live])
            self._prune_at = 2 * len(self._lines)

    def _forget(self, keys: list[int]) -> None:
        for key in keys:
            ref = self._by_key.pop(key)
            del self._lines[ref]
            self._cells.pop(ref, None)
