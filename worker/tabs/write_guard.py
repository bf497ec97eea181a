"""Keeps a page from writing to its server while its state is being put back."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable
from typing import Any

from playwright.async_api import Error, Page, Request, Route

from ...shared.ignoring import ignoring
from ...shared.replies.masking import spellings
from ...shared.tasks import Tasks

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
MOST_NAMED = 3
SHORTEST_VALUE = 3
"""A shorter one is found in any request."""


@contextlib.asynccontextmanager
async def past_service_workers(page: Page) -> AsyncGenerator[None]:
    """A request that a service worker takes cannot be intercepted on its page."""
    session: Any = await page.context.new_cdp_session(page)
    try:
        await session.send("Network.enable", {"maxPostDataSize": 1})
        await session.send("Network.setBypassServiceWorker", {"bypass": True})
        yield
    finally:
        with ignoring("the page is gone", Error):
            await session.detach()


class WriteGuard:
    """At first it holds back every request that writes. Once relaxed, only one that carries a restored value."""

    def __init__(self, page: Page, tasks: Tasks, release_messages: Callable[[], Awaitable[int]]) -> None:
        self._page = page
        self._tasks = tasks
        self._release_messages = release_messages
        self._expiry: asyncio.Task[None] | None = None
        self._held_messages = 0
        self._undo: contextlib.AsyncExitStack | None = None
        self._strict_until = 0.0
        self._pins_page = False
        self._is_paused = False
        self._values: set[bytes] = set()
        self._held: dict[str, None] = {}

    @property
    def is_up(self) -> bool:
        return self._undo is not None

    @property
    def strict_seconds(self) -> float:
        return max(0.0, self._strict_until - time.monotonic())

    async def put_up(self, values: Iterable[str] = (), *, pins_page: bool) -> None:
        """`pins_page` also stops the page from going to another, as it may when a choice is made."""
        self._cancel_expiry()
        self._strict_until = math.inf
        self._pins_page = pins_page
        self._values |= {each.encode(errors="replace") for value in values for each in spellings(value)}
        if not self._undo:
            self._undo = undo = contextlib.AsyncExitStack()
            if self._page.context.service_workers:
                await undo.enter_async_context(past_service_workers(self._page))
            undo.push_async_callback(self._page.unroute, "**/*", self._judge)
            await self._page.route("**/*", self._judge)

    def relax(self, after: float, lasting: float) -> None:
        """`after` leaves the page's timers their time."""

        async def expire() -> None:
            await asyncio.sleep(after + lasting)
            self._expiry = None
            await self.lift()

        self._strict_until = time.monotonic() + after
        self._pins_page = False
        self._cancel_expiry()
        self._expiry = self._tasks.spawn(expire(), Error)

    @contextlib.contextmanager
    def paused(self) -> Generator[None]:
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = False

    def _cancel_expiry(self) -> None:
        if self._expiry:
            self._expiry.cancel()
            self._expiry = None

    async def lift(self) -> None:
        self._cancel_expiry()
        undo = self._undo
        self._undo = None
        self._strict_until = 0
        self._values = set()
        if undo:
            with ignoring("the page is gone", Error):
                await undo.aclose()
                self._held_messages += await self._release_messages()

    def take_held_messages(self) -> int:
        """Those for sockets, since the draft was put back."""
        held = self._held_messages
        self._held_messages = 0
        return held

    def take_held(self) -> list[str]:
        """Method and address of the first few."""
        held = list(self._held)
        self._held.clear()
        return held

    def _holds(self, request: Request) -> bool:
        if request.method in SAFE_METHODS:
            return self._pins_page and request.is_navigation_request() and request.frame == self._page.main_frame
        if self.strict_seconds:
            return True
        sent = request.url.encode(errors="replace") + (request.post_data_buffer or b"")
        return any(value in sent for value in self._values)

    async def _judge(self, route: Route) -> None:
        request = route.request
        with ignoring("the page has left", Error):
            if self._is_paused or not (self.is_up and self._holds(request)):
                await route.fallback()
                return
            if len(self._held) < MOST_NAMED:
                self._held[f"{request.method} {request.url.partition('?')[0]}"] = None
            await route.abort("aborted")
