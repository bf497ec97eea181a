"""What a session has typed into password fields, and keeping that out of its checkpoint."""

import functools
import html
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from urllib.parse import unquote_plus, urlsplit

from ...shared.replies.masking import spellings
from ...shared.replies.records import Secrets
from ...shared.text import SHORTEST_SECRET
from ..checkpoints import privacy

MOST_PASSWORDS = 20


@dataclass(frozen=True)
class Password:
    text: str
    is_word: bool
    """Its page showed it before it was typed."""
    typed_at: str


class Passwords:
    def __init__(self) -> None:
        self._typed: deque[Password] = deque(maxlen=MOST_PASSWORDS)
        self._draft = ""

    def note_draft(self, text: str) -> None:
        """A person types key by key, and each beginning of a password is none."""
        self._draft = text if len(text) >= SHORTEST_SECRET else ""

    def finish_draft(self) -> None:
        self.remember(self._draft, "", ())
        self._draft = ""

    def remember(self, text: str, url: str, page_texts: Iterable[str]) -> None:
        if len(text) >= SHORTEST_SECRET and all(text != password.text for password in self._typed):
            self._typed.append(Password(text, text in url or any(text in each for each in page_texts), url))

    def with_accounts(self, accounts: Iterable[str]) -> Secrets:
        return Secrets(
            accounts=list(accounts),
            passwords=[*(each.text for each in self._typed if not each.is_word), *filter(None, [self._draft])],
            words=[password.text for password in self._typed if password.is_word],
        )

    def address_to_save(self, url: str, accounts: Iterable[str]) -> str:
        """Whole, but for a parameter in which a form has put a secret: that must not reach the registry."""
        secrets = {
            *accounts,
            *filter(None, [self._draft]),
            *(password.text for password in self._typed if password.typed_at != url),
        }

        def without_secrets(parameters: str) -> str:
            values = [(each, unquote_plus(each.partition("=")[2])) for each in parameters.split("&")]
            return "&".join(each for each, value in values if not (value in secrets or privacy.has_card_number(value)))

        if not url.startswith("http"):
            return url
        parts = urlsplit(url)
        cleaned = parts._replace(query=without_secrets(parts.query), fragment=without_secrets(parts.fragment))
        return url if cleaned == parts else cleaned.geturl()


@functools.lru_cache(maxsize=64)
def _spellings_in_pages(secrets: tuple[str, ...]) -> frozenset[str]:
    escaped = [html.escape(secret, quote) for secret in secrets for quote in (False, True)]
    numeric = [
        each.replace("&#x27;", "&#39;").replace("&quot;", quote) for each in escaped for quote in ("&quot;", "&#34;")
    ]
    return frozenset([*escaped, *numeric, *(each for secret in secrets for each in spellings(secret))])


class Confidences:
    """All that a session's checkpoint must not hold."""

    def __init__(self, passwords: Passwords, accounts: Callable[[], Iterable[str]]) -> None:
        self._passwords = passwords
        self._accounts = accounts
        self._seen: deque[str] = deque(maxlen=MOST_PASSWORDS)

    def note_typed(self, values: Iterable[str]) -> None:
        """What password fields hold, which a person or a script may have put there."""
        for value in values:
            if len(value) >= SHORTEST_SECRET and value not in self._seen:
                self._seen.append(value)

    @property
    def seen(self) -> list[str]:
        words = self._passwords.with_accounts(()).words if self._seen else []
        return [value for value in self._seen if value not in words]

    @property
    def spellings(self) -> frozenset[str]:
        known = self._passwords.with_accounts(self._accounts())
        return _spellings_in_pages(tuple(filter(None, (*known.accounts, *known.passwords, *self.seen))))

    def are_in(self, text: str) -> bool:
        return privacy.is_confidential(text, self.spellings)

    def address_to_save(self, url: str) -> str:
        return self._passwords.address_to_save(url, self._accounts())
