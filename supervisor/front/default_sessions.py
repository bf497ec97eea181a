"""Which session an HTTP client gets if it names none.

A token's `default` session goes to whoever asks, so a client that reconnects for each call finds its tab again. Only
while the last one to use it is visibly connected does the next get a session of its own.
"""

import contextlib
import secrets
from collections import Counter
from collections.abc import Generator

from ...shared.tasks import Signal

DEFAULT = "default"
LEAVING_SECONDS = 0.25
"""A client that reconnects may be back before its old connection is seen to have closed."""
MOST_REMEMBERED = 10_000


class DefaultSessions:
    """Clients are told apart by the protocol's session id, which revisions after 2025 lack."""

    def __init__(self) -> None:
        self._open_requests: Counter[str] = Counter()
        self._holders: dict[int, str] = {}
        """By token, the client that has used `default` last."""
        self._own: dict[str, str] = {}
        self._changed = Signal()

    @contextlib.contextmanager
    def connected(self, client: str) -> Generator[None]:
        """Around each request, which for a stream of notifications lasts as long as its client stays."""
        self._open_requests[client] += 1
        try:
            yield
        finally:
            self._open_requests[client] -= 1
            if not self._open_requests[client]:
                del self._open_requests[client]
            self._changed.notify()

    async def name_for(self, token: int, client: str) -> str:
        def is_settled() -> bool:
            holder = self._holders.get(token, client)
            return client in self._own or holder == client or holder not in self._open_requests

        if not await self._changed.until(is_settled, LEAVING_SECONDS):
            self._own.setdefault(client, f"client-{secrets.token_hex(4)}")
            if len(self._own) > MOST_REMEMBERED:
                del self._own[next(iter(self._own))]
        if client in self._own:
            return self._own[client]
        self._holders[token] = client
        return DEFAULT

    def left(self, token: int, client: str) -> str | None:
        """The session that was its own, if it had one."""
        if self._holders.get(token) == client:
            del self._holders[token]
            self._changed.notify()
        return self._own.pop(client, None)
