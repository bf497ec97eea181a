"""Knowing a row again after its file has been through a spreadsheet, or has got another column.

A spreadsheet rewrites numbers and dates, and leaves words alone. So a row goes by its cells that have letters.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

_PADDING = re.compile(r"(?<!\d)0+(?=\d)|[.,]0+$|(?<=[.,]\d)0+$")


def marks_of(cells: Iterable[str], salt: str) -> list[str]:
    """Digests, so that the progress file has no values."""
    texts = {cell.strip().casefold() for cell in cells} - {"", "true", "false"}
    words = {text for text in texts if any(map(str.isalpha, text))}
    telling = words or {_PADDING.sub("", text) for text in texts}
    return sorted(hashlib.sha256(f"{salt} {text}".encode(errors="replace")).hexdigest()[:10] for text in telling)


class EarlierRows:
    def __init__(self, rows: list[list[str]]) -> None:
        """Each is given by its marks."""
        uses = Counter(mark for marks in rows for mark in marks)
        self._by_rarest = defaultdict[str, set[frozenset[str]]](set)
        for marks in filter(None, rows):
            self._by_rarest[min(marks, key=uses.__getitem__)].add(frozenset(marks))

    def has_one_like(self, marks: list[str]) -> bool:
        return any(earlier.issubset(marks) for mark in marks for earlier in self._by_rarest.get(mark, ()))
