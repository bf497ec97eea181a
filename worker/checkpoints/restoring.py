"""Putting an origin's storage back when it is first visited, so that a recovery does not grow with their number."""

import asyncio
import json
import logging
from collections.abc import Iterable
from typing import Any

from playwright.async_api import Error

from ...shared.replies.records import Phrase, phrase
from ...shared.tasks import Tasks
from ..addresses import origin_of
from .documents import OfflinePage, OfflinePages
from .gate import Gate
from .indexed_db import Databases
from .saved import Saved
from .watching import PageWatch

RESTORE_SECONDS = 30
ATTEMPTS = 2
AT_ONCE = 4
LISTING_SECONDS = 30
log = logging.getLogger(__name__)


class Restorer:
    def __init__(self, saved: Saved, databases: Databases, offline: OfflinePages, watch: PageWatch) -> None:
        self._saved = saved
        self._databases = databases
        self._offline = offline
        self._watch = watch
        self._gate: Gate | None = None
        self.pending: set[str] = set()
        """What the browser has of these is not to be believed yet."""
        self.found_same: set[str] = set()
        self._restoring: dict[str, asyncio.Task[None]] = {}
        self._late: set[str] = set()
        self._losses: dict[str, Phrase] = {}
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._tasks = Tasks()

    async def start(self, gate: Gate, origins: Iterable[str], *, has_service_workers: bool) -> None:
        self._gate = gate
        await self.add(origins, has_service_workers=has_service_workers)

    async def add(self, origins: Iterable[str], *, has_service_workers: bool) -> None:
        assert self._gate
        self.pending.update(origins)
        self.found_same -= self.pending
        await self._gate.guard(self)
        if has_service_workers and self.pending:
            self._tasks.spawn(self._restore_served(), Error, TimeoutError)

    def may_be(self, context_id: str | None) -> bool:
        own = self._watch.context_id
        return not (context_id and own) or context_id == own

    async def prepare(self, url: str) -> None:
        try:
            origin = origin_of(url)
        except ValueError:
            return
        if origin in self.pending:
            await asyncio.wait([self._begin(origin)])

    def loaded(self, origin: str) -> None:
        """A document that no request brought, such as a route's, has passed the gate."""
        if origin in self.pending:
            self._late.add(origin)
            self._begin(origin)

    async def caught_up(self) -> None:
        if late := [task for origin, task in self._restoring.items() if origin in self._late]:
            await asyncio.wait(late)

    @property
    def is_late(self) -> bool:
        return not self._late.isdisjoint(self._restoring)

    def lost_in(self, origin: str) -> list[Phrase]:
        return [self._losses[origin]] if origin in self._losses else []

    def acknowledge_loss(self, origin: str) -> None:
        self._losses.pop(origin, None)

    def _begin(self, origin: str) -> asyncio.Task[None]:
        if origin not in self._restoring:
            self._restoring[origin] = self._tasks.spawn(self._restore(origin))
        return self._restoring[origin]

    async def _restore(self, origin: str) -> None:
        """After a failure the origin stays pending, so that its checkpoint is kept."""
        try:
            for _ in range(ATTEMPTS):
                try:
                    async with self._turns, asyncio.timeout(RESTORE_SECONDS), self._offline.one() as page:
                        await self._write(page, origin)
                except (Error, TimeoutError) as error:
                    log.info("An origin's storage was not put back: %s", type(error).__name__)
                    self._losses[origin] = phrase("the browser did not take its saved storage")
                else:
                    self.pending.discard(origin)
                    break
        finally:
            del self._restoring[origin]
            self._late.discard(origin)
            if self._gate:
                self._gate.narrow()

    async def _write(self, page: OfflinePage, origin: str) -> None:
        document = await page.visit(origin)
        items = [(json.loads(key), json.loads(value)) for key, value in self._saved.of(origin).items()]
        differed = await document.call("writeItems", items=items, keepOthers=origin in self._late)
        is_first = origin in self._late or origin not in self._watch.visited
        had_databases = await self._databases.restore(document, is_first=is_first)
        self._losses.pop(origin, None)
        if not differed:
            self.found_same.add(origin)
        if origin in self._late:
            self._saved.update(origin, await document.items(), whole=True)
            if differed or had_databases:
                self._losses[origin] = phrase("its saved storage came only after the page had loaded, so reload it")

    async def _restore_served(self) -> None:
        """A service worker answers without a request, so its origin cannot wait for the gate."""
        scopes: asyncio.Future[list[str]] = asyncio.get_running_loop().create_future()

        def listed(event: dict[str, Any]) -> None:
            if event["registrations"] and not scopes.done():
                scopes.set_result([each["scopeURL"] for each in event["registrations"]])

        async with asyncio.timeout(LISTING_SECONDS):
            session = await self._watch.any_session()
            session.on("ServiceWorker.workerRegistrationUpdated", listed)
            await session.send("ServiceWorker.enable")
            try:
                await scopes
            finally:
                await session.send("ServiceWorker.disable")
        for scope in scopes.result():
            await self.prepare(scope)

    async def close(self) -> None:
        if self._gate:
            self._gate.release(self)
        await self._tasks.close()
