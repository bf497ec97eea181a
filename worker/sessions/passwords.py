"""What a session has typed into password fields."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote_plus, urlsplit

from ...shared.replies.records import Secrets
from ...shared.text import SHORTEST_SECRET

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

    def remember(self, text: str, url: str, page_texts: Iterable[str]) -> None:
        if len(text) >= SHORTEST_SECRET and all(text != password.text for password in self._typed):
            self._typed.append(Password(text, text in url or any(text in each for each in page_texts), url))

    def with_accounts(self, accounts: Iterable[str]) -> Secrets:
        return Secrets(
            accounts=list(accounts),
            passwords=[password.text for password in self._typed if not password.is_word],
            words=[password.text for password in self._typed if password.is_word],
        )

    def address_to_save(self, url: str, accounts: Iterable[str]) -> str:
        """Whole, but for a parameter in which a form has put a secret: that must not reach the registry."""
        secrets = {*accounts, *(password.text for password in self._typed if password.typed_at != url)}

        def without_secrets(parameters: str) -> str:
            kept = [each for each in parameters.split("&") if unquote_plus(each.partition("=")[2]) not in secrets]
            return "&".join(kept)

        if not secrets or not url.startswith("http"):
            return url
        parts = urlsplit(url)
        cleaned = parts._replace(query=without_secrets(parts.query), fragment=without_secrets(parts.fragment))
        return url if cleaned == parts else cleaned.geturl()
