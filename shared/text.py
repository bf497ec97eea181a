"""Making text from pages safe and short enough to show."""

import json
import re
import time

SHORTEST_SECRET = 4
"""Masking a shorter one would hit ordinary words."""
_CONTROL = re.compile(r"(?!\r\n)[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """A page's text must not drive a terminal. Control characters are spelt out, in a way that keeps JSON valid."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def well_formed(text: str) -> str:
    """Replaces half a surrogate pair, which no UTF-8 reply can carry."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def clip(text: str, length: int, beyond: int = 0) -> str:
    """`beyond` is how many characters have been left off already."""
    more = max(0, len(text) - length) + beyond
    return f"{text[:length]}… ({more:,} more characters)" if more else text


def quote(text: str, length: int = 200) -> str:
    return json.dumps(clip(text, length), ensure_ascii=False)


def utc_time(seconds: float | None = None) -> str:
    """In ISO 8601, as the registry's own defaults are. With no `seconds`, it is now."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def byte_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
