"""Comparing a page's words with those of a flow, in which some are left open."""

import functools
import re
import unicodedata

ANY = "\x00"
"""Stands for any text. No page can show it."""
LONGEST_WORDS = 200
_WORD_AFTER_ANY = re.compile(rf"{ANY}\s+([^\W\d_]{{3,}})")


@functools.lru_cache(maxsize=2**14)
def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).casefold().split())


def plain(text: str) -> str:
    """Case and spacing are a matter of style sheets and wrappers."""
    return _plain(text) if len(text) <= LONGEST_WORDS else _plain.__wrapped__(text)


def start_of(text: str) -> str:
    """Cut between words where it can be, so that a secret is whole when it is masked, or not there."""
    if len(text) <= LONGEST_WORDS:
        return text
    return (text[:LONGEST_WORDS].rpartition(" ")[0] or text[: LONGEST_WORDS // 2]) + ANY


def with_open_endings(pattern: str) -> str:
    """The word after a count changes with it: 1 row, 2 rows."""
    return _WORD_AFTER_ANY.sub(lambda found: f"{ANY} {found[1][: max(3, len(found[1]) - 2)]}{ANY}", pattern)


def fits(pattern: str, text: str) -> bool:
    """Both are `plain`."""
    first, *others = pattern.split(ANY)
    if not others:
        return pattern == text
    if not text.startswith(first):
        return False
    position = len(first)
    for piece in others[:-1]:
        found = text.find(piece, position)
        if found < 0:
            return False
        position = found + len(piece)
    return text[position:].endswith(others[-1])


def matches(pattern: str, text: str) -> bool:
    return pattern == text or fits(plain(pattern), plain(text))


def readable(pattern: str) -> str:
    return pattern.replace(ANY, "…")
