"""Hiding secrets in the fields of a result."""

import functools
import json
import re
from collections.abc import Iterable
from urllib import parse

from ..text import SHORTEST_SECRET
from .records import Secrets

MASK = "••••••••"
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s:@]{0,200}:[^/\s@]{1,200}(?=@)")


def without_logins(text: str) -> str:
    return _LOGIN_IN_URL.sub(MASK, text) if "@" in text else text


def spellings(secret: str) -> set[str]:
    """Also as it stands in an address, a form's body or JSON."""
    in_json = [json.dumps(secret, ensure_ascii=escaped)[1:-1] for escaped in (False, True)]
    in_form = parse.quote_plus(secret, "*", errors="replace").replace("~", "%7E")
    in_urls = [parse.quote(secret, "!'()*", errors="replace"), parse.quote_plus(secret, errors="replace")]
    return {secret, *in_json, in_form, *in_urls}


def _masked(text: str, hidden: Iterable[str]) -> str:
    """Secrets may overlap, so all are found before any is replaced."""
    spans: list[tuple[int, int]] = []
    for secret in hidden:
        start = text.find(secret)
        while start >= 0:
            spans.append((start, start + len(secret)))
            start = text.find(secret, start + 1)
    if not spans:
        return text
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _as_shown(secret: str) -> set[str]:
    """As a page's text and a Markdown table have it. Another case counts only where that can be no ordinary word."""
    squeezed = " ".join(secret.split())
    forms = {secret, *([squeezed, squeezed.replace("|", "\\|")] if len(squeezed) >= SHORTEST_SECRET else [])}
    cases = (str.lower, str.upper) if len(squeezed) >= 2 * SHORTEST_SECRET and not secret.isalpha() else ()
    return {*forms, *(case(form) for form in forms for case in cases)}


def _all_spellings(secrets: list[str]) -> set[str]:
    return {spelling for secret in secrets if secret for spelling in spellings(secret)}


class Masker:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    @functools.cached_property
    def _of_accounts(self) -> set[str]:
        return _all_spellings([shown for secret in self._secrets.accounts for shown in _as_shown(secret)])

    @functools.cached_property
    def _in_pages(self) -> set[str]:
        return self._of_accounts | _all_spellings(self._secrets.passwords)

    @functools.cached_property
    def _all(self) -> set[str]:
        return self._in_pages | _all_spellings(self._secrets.words)

    def field(self, text: str) -> str:
        """An address, a title, a line of a log, and whatever else no other method is for."""
        return _masked(without_logins(text), self._all)

    def page_text(self, text: str) -> str:
        return _masked(text, self._in_pages)

    def requested(self, text: str) -> str:
        """What a script returned, or a file's path. The caller knows the passwords that it has typed."""
        return _masked(text, self._of_accounts)
