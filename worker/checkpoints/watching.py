"""Hearing from the browser which origins its pages load, and when one of those writes to IndexedDB."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import BrowserContext, Error, Frame, Page, Request

from ...shared.ignoring import ignoring
from ...shared.tasks import Tasks
from ..addresses import origin_of
from .documents import Document, OfflinePages

ANSWER_SECONDS = 1
"""A page that is silent for longer may show a dialog, or loop."""


@dataclass
class _Watched:
    session: asyncio.Task[Any]
    tracking: dict[str, asyncio.Task[None]] = field(default_factory=dict[str, asyncio.Task[None]])


class PageWatch:
    """The browser reports writes by itself, also those of workers, so nothing is added to a page."""

    def __init__(
        self,
        context: BrowserContext,
        offline: OfflinePages,
        *,
        wants: Callable[[str], bool],
        loaded: Callable[[str], None],
        written: Callable[[str, str | None, str], None],
    ) -> None:
        """`written` gets origin, database and store. With no database, the list of them or a schema has changed."""
        self._context = context
        self._offline = offline
        self._wants = wants
        self._loaded = loaded
        self._written = written
        self._pages: dict[Page, _Watched] = {}
        self.context_id: str | None = None
        self.visited: set[str] = set()
        self._checks: set[asyncio.Task[None]] = set()
        self._tasks = Tasks()

    def start(self) -> None:
        self._context.on("page", self._page_opened)
        self._context.on("request", self._requested)
        for page in self._context.pages:
            self._page_opened(page)

    def _page_opened(self, page: Page) -> None:
        self._pages[page] = _Watched(self._tasks.spawn(self._attach(page), Error))
        page.on("close", self._page_closed)
        page.on("framenavigated", self._navigated)
        for frame in page.frames:
            self._navigated(frame)

    def _page_closed(self, page: Page) -> None:
        self._pages.pop(page, None)

    async def _attach(self, page: Page) -> Any:
        def hear(event: dict[str, str]) -> None:
            self._written(event["origin"], event.get("databaseName"), event.get("objectStoreName", ""))

        session: Any = await self._context.new_cdp_session(page)
        session.on("Storage.indexedDBListUpdated", hear)
        session.on("Storage.indexedDBContentUpdated", hear)
        if not self.context_id:
            self.context_id = (await session.send("Target.getTargetInfo"))["targetInfo"].get("browserContextId")
        return session

    def _requested(self, request: Request) -> None:
        if request.is_navigation_request():
            with ignoring("a popup's first request has no frame", Error):
                self._track(request.frame.page, origin_of(request.url))

    def _navigated(self, frame: Frame) -> None:
        origin = origin_of(frame.url)
        if not origin or frame.page in self._offline:
            return
        self.visited.add(origin)
        self._loaded(origin)
        tracking = self._track(frame.page, origin)
        if tracking and not any(_has_succeeded(each.tracking.get(origin)) for each in self._pages.values()):
            check = self._tasks.spawn(self._check(origin, tracking))
            self._checks.add(check)
            check.add_done_callback(self._checks.discard)

    def _track(self, page: Page, origin: str) -> asyncio.Task[None] | None:
        watched = self._pages.get(page)
        if not (watched and origin and self._wants(origin)) or page in self._offline:
            return None

        async def track() -> None:
            session = await asyncio.shield(watched.session)
            await session.send("Storage.trackIndexedDBForOrigin", {"origin": origin})

        if origin not in watched.tracking:
            watched.tracking[origin] = self._tasks.spawn(track(), Error)
        return watched.tracking[origin]

    def listeners(self, origin: str) -> int:
        return sum(origin in watched.tracking for watched in self._pages.values())

    def track_open_pages(self) -> None:
        """For when more origins are wanted."""
        for page in self._pages:
            for frame in page.frames:
                self._track(page, origin_of(frame.url))

    async def _check(self, origin: str, tracking: asyncio.Task[None]) -> None:
        """The document ran before we listened."""
        await asyncio.wait([tracking])
        for watched in list(self._pages.values()):
            with ignoring("this page has closed, and another can be asked", Error):
                session = await asyncio.shield(watched.session)
                used = (await session.send("Storage.getUsageAndQuota", {"origin": origin}))["usageBreakdown"]
                if not any(each["usage"] for each in used if each["storageType"] == "indexeddb"):
                    return
                break
        self._written(origin, None, "")

    @property
    def is_checking(self) -> bool:
        return bool(self._checks)

    async def checked(self) -> None:
        if self._checks:
            await asyncio.wait(self._checks)

    async def any_session(self) -> Any:
        if not self._pages:
            await self._context.wait_for_event("page")
        return await asyncio.shield(next(iter(self._pages.values())).session)

    async def document_of(self, origin: str) -> Document | None:
        """One that is open and answers, which spares loading one."""
        for page, watched in list(self._pages.items()):
            if origin_of(page.url) == origin and page not in self._offline:
                with ignoring("the page has left, or is stuck", Error, TimeoutError):
                    async with asyncio.timeout(ANSWER_SECONDS):
                        return await Document.of(await asyncio.shield(watched.session), origin)
                break
        return None

    async def close(self) -> None:
        await self._tasks.close()


def _has_succeeded(task: asyncio.Task[None] | None) -> bool:
    return bool(task and task.done() and not task.cancelled() and not task.exception())
