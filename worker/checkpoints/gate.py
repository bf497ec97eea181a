"""Holds back the request for a document until its origin's storage has been put back.

It intercepts in the browser as a whole, which also sees frames, redirects and a popup's first request. Unlike a route
of Playwright's, it leaves the cache on, and no other request comes to the worker.
"""

import asyncio
from collections.abc import Collection
from typing import Any, Protocol

from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ...shared.tasks import Tasks
from ..addresses import origin_of


class Waiting(Protocol):
    """A context that has origins to put back."""

    @property
    def pending(self) -> Collection[str]: ...

    def may_be(self, context_id: str | None) -> bool: ...

    async def prepare(self, url: str) -> None: ...


class Gate:
    def __init__(self, browser_session: Any) -> None:
        self._session = browser_session
        self._contexts: list[Waiting] = []
        self._origins: set[str] = set()
        self._held = 0
        self._lock = asyncio.Lock()
        self._tasks = Tasks()
        browser_session.on("Fetch.requestPaused", self._paused)

    async def guard(self, context: Waiting) -> None:
        """To be called again when it has more origins."""
        if context not in self._contexts:
            self._contexts.append(context)
        await self._update()

    def release(self, context: Waiting) -> None:
        if context in self._contexts:
            self._contexts.remove(context)
            self.narrow()

    def narrow(self) -> None:
        self._tasks.spawn(self._update(), Error)

    async def _update(self) -> None:
        async with self._lock:
            origins = {origin for context in self._contexts for origin in context.pending}
            # Disabling would let go of the requests that are held.
            if origins == self._origins or (self._held and not origins):
                return
            self._origins = origins
            if origins:
                patterns = [{"urlPattern": each, "resourceType": "Document"} for each in _patterns(origins)]
                await self._session.send("Fetch.enable", {"patterns": patterns})
            else:
                await self._session.send("Fetch.disable")

    def _paused(self, event: dict[str, Any]) -> None:
        self._held += 1
        self._tasks.spawn(self._let_through(event), Error)

    async def _let_through(self, event: dict[str, Any]) -> None:
        url = event["request"]["url"]
        try:
            contexts = [context for context in self._contexts if origin_of(url) in context.pending]
            if len(self._contexts) > 1 and contexts:
                context_id = await self._context_of(event["frameId"])
                contexts = [context for context in contexts if context.may_be(context_id)]
            await asyncio.gather(*(context.prepare(url) for context in contexts))
        finally:
            with ignoring("the navigation was given up", Error):
                await self._session.send("Fetch.continueRequest", {"requestId": event["requestId"]})
            self._held -= 1
            self.narrow()

    async def _context_of(self, frame_id: str) -> str | None:
        with ignoring("a frame in its parent's process is no target", Error):
            target = await self._session.send("Target.getTargetInfo", {"targetId": frame_id})
            return target["targetInfo"].get("browserContextId")
        return None


def _patterns(origins: set[str]) -> list[str]:
    """An address may have a user and a password."""
    return [f"{each}/*" for origin in origins for each in (origin, origin.replace("://", "://*@", 1))]
