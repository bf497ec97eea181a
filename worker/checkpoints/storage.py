"""One context's cookies, localStorage and IndexedDB: following their changes, and putting a checkpoint back."""

import asyncio
import json
import time
import zlib
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from playwright.async_api import BrowserContext, Error, Page, Response

from ...shared.databases import PREFIX
from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase
from ...shared.tasks import Tasks
from ...shared.wire import COOKIES, Changes, Checkpoint, Entries
from ..addresses import origin_of
from ..page.records import FrameStorage
from .cookies import CookieJar
from .directory import Held, Verdict
from .documents import OfflinePages
from .gate import Gate
from .indexed_db import Databases
from .restoring import Restorer
from .saved import Saved
from .watching import PageWatch

BETWEEN_CALLS = 0.25
REST_FACTOR = 4
"""Between calls, a page that keeps writing is left alone for this many times as long as the last reading took."""
READ_SECONDS = 8
COOKIE_SECONDS = 1
STUCK_SECONDS = 0.5
"""How long a call waits for databases that could not be read the last time."""


class Beginning(NamedTuple):
    gate: Gate
    verdict: Verdict | None = None
    """On the profile's directory, if the context has one."""


def origins_in(names: list[str]) -> list[str]:
    """Of the parts of a checkpoint, those that are localStorage."""
    return [name for name in names if name != COOKIES and not name.startswith(PREFIX)]


class StorageMirror:
    """Mirrors the supervisor's checkpoint, and reports each difference from it."""

    def __init__(
        self,
        context: BrowserContext,
        checkpoint: Checkpoint,
        report: Callable[[Changes], None],
        background_page: Callable[[], Awaitable[Page]],
        is_intact: Callable[[], bool],
        *,
        follows: bool,
    ) -> None:
        self._follows = follows
        self._report = report
        self._is_intact = is_intact
        self._cookies = CookieJar(context, checkpoint.entries.get(COOKIES, {}))
        entries = {part: dict(items) for part, items in checkpoint.entries.items() if part != COOKIES}
        self._saved = Saved(entries, self._flush_soon)
        self._offline = OfflinePages(context, background_page)
        self._databases = Databases(self._saved)
        self._watch = PageWatch(
            context, self._offline, wants=self._databases.follows, loaded=self._loaded, written=self._database_written
        )
        self._restorer = Restorer(self._saved, self._databases, self._offline, self._watch)
        self._verdict = Verdict.without_directory(origins_in([*entries]))
        self._read_whole: set[str] = set()
        self._claims: dict[str, int] = {}
        """By origin, the digest of what a page says that it has left in localStorage."""
        self._unread_origins: set[str] = set()
        self._stuck: set[str] = set()
        self._lock = asyncio.Lock()
        self._due = False
        self._last_reading = 0.0
        self._tasks = Tasks()

    # Putting back.

    async def restore(self, beginning: Beginning) -> None:
        """Cookies come back now, and each origin's storage when it is first visited."""
        if not self._follows:
            return
        has_directory = beginning.verdict is not None
        self._verdict = verdict = beginning.verdict or self._verdict
        await self._cookies.restore(verdict.cookies, has_directory=has_directory)
        self._databases.start(has_directory=has_directory)
        self._watch.start()
        due = {origin for origin, held in verdict.origins.items() if held in (Held.WRITTEN, Held.BEHIND)}
        due |= {
            origin
            for origin in self._databases.origins
            if verdict.origins.get(origin) is not Held.THEIRS or self._databases.are_replaced(origin)
        }
        await self._restorer.start(beginning.gate, due, has_service_workers=verdict.has_service_workers)

    async def prepare(self, url: str) -> None:
        """Puts its origin's storage back now, for a document that may come without a request to the network."""
        await self._restorer.prepare(url)

    async def replace(self, entries: Entries) -> None:
        """An origin keeps its IndexedDB unless `entries` has one for it."""
        async with self._lock:
            await self._cookies.replace(entries.get(COOKIES, {}))
            parts = {*origins_in([*self._saved.entries]), *entries} - {COOKIES}
            origins = {part.removeprefix(PREFIX) for part in parts}
            await self._restorer.add(origins, has_service_workers=self._verdict.has_service_workers)
            for part in parts:
                self._saved.update(part, entries.get(part, {}), whole=True)
            await asyncio.gather(*map(self.prepare, origins & self._watch.visited))
            self._watch.track_open_pages()

    def lost_in(self, origin: str) -> list[Phrase]:
        """What could not be put back, until `acknowledge_loss`."""
        return [*self._restorer.lost_in(origin), *self._databases.lost_in(origin)]

    def acknowledge_loss(self, origin: str) -> None:
        self._restorer.acknowledge_loss(origin)
        self._databases.acknowledge_loss(origin)

    def take_news(self) -> list[Phrase]:
        """What has turned out not to fit into the checkpoint."""
        return self._databases.take_news()

    def held_by_directory(self) -> dict[str, Held]:
        held: dict[str, Held] = {}
        for origin in {*self._verdict.origins, *origins_in([*self._saved.entries])}:
            before = self._verdict.origins.get(origin, Held.BEHIND)
            if origin in self._restorer.pending:
                held[origin] = Held.BEHIND if origin in self._saved.changed else before
            elif origin in self._saved.changed:
                held[origin] = Held.WRITTEN
            elif before in (Held.WRITTEN, Held.BEHIND):
                held[origin] = Held.SAME if origin in self._restorer.found_same else Held.WRITTEN
            else:
                held[origin] = Held.SAME if origin in self._read_whole else before
        return held

    # Hearing of changes.

    def _loaded(self, origin: str) -> None:
        self._restorer.loaded(origin)

    def _database_written(self, origin: str, database: str | None, store: str) -> None:
        self._databases.mark(origin, database, store)
        self._flush_soon()

    def cookies_changed(self) -> None:
        self._cookies.mark()
        self._flush_soon()

    def page_left(self, origin: str, digest: int) -> None:
        """The browser's events for its last writes may be lost with its process. Its word only leads to a reading."""
        if self._follows and origin_of(origin) and origin not in self._restorer.pending:
            self._claims[origin] = digest
            self._flush_soon()

    def page_vanished(self, origin: str) -> None:
        """It left without a word: Chromium drops what a page sends once the next has begun in another process."""
        if self._follows:
            self._unread_origins.add(origin)
            self.cookies_changed()

    def saw_response(self, response: Response) -> None:
        if self._follows:
            self._cookies.saw_response(response)
            self._flush_soon()

    def frame_stored(self, storage: FrameStorage) -> None:
        self.items_changed(storage.origin, storage.items(), storage.whole)

    def items_changed(self, origin: str, items: dict[str, str | None], whole: bool = False) -> None:
        if not (origin and self._follows):
            return
        if origin in self._restorer.pending:  # What it lacks has not been deleted.
            # Before a visit, only an init script in the page that restores it can have written.
            if not whole and origin in self._watch.visited:
                self._saved.update(origin, {key: value for key, value in items.items() if value is not None})
            return
        if whole:
            self._read_whole.add(origin)
        self._saved.update(origin, items, whole=whole)

    # Reading and reporting them.

    def _flush_soon(self) -> None:
        async def later() -> None:
            await asyncio.sleep(BETWEEN_CALLS)
            self._send()
            await asyncio.sleep(REST_FACTOR * self._last_reading if self._databases.unread else 0)
            self._due = False
            await self.flush()

        if self._follows and not self._due:
            self._due = True
            self._tasks.spawn(later(), Error, TimeoutError)

    @property
    def _has_unread(self) -> bool:
        marks = self._cookies.is_due or self._claims or self._unread_origins or self._databases.unread
        return bool(marks or self._watch.is_checking or self._restorer.is_late)

    async def flush(self) -> None:
        """Reports what has changed. The supervisor hears of it before any reply that is sent afterwards.

        Raises Error or TimeoutError if something could not be read. That stays marked, and is tried again.
        """
        try:
            if self._follows and (self._lock.locked() or self._has_unread):
                # A cancelled caller must not end the reading, nor a context that closes its caller.
                reading = self._tasks.spawn(self._read(), Error, TimeoutError)
                await asyncio.wait([reading])
                if not reading.cancelled():
                    reading.result()
        finally:
            self._send()

    async def save_cookies(self) -> None:
        """Without waiting for any page. If that fails, they stay marked."""
        with ignoring("the next flush reads them", Error, TimeoutError):
            async with asyncio.timeout(COOKIE_SECONDS), self._lock:
                await self._read_cookies()
            self._send()

    def _send(self) -> None:
        if self._is_intact() and (changes := self._saved.take_changes()):
            self._report(changes)

    async def _read(self) -> None:
        async with self._lock:
            failures: list[Exception] = []
            for read in (self._read_cookies, self._read_origins, self._read_databases):
                try:
                    async with asyncio.timeout(READ_SECONDS):
                        await read()
                except (Error, TimeoutError) as error:
                    failures.append(error)
                self._send()
        if failures:
            raise failures[0]

    async def _read_cookies(self) -> None:
        cookies = await self._cookies.read() if self._cookies.is_due else None
        if cookies is not None and self._is_intact():
            self._saved.pass_on(COOKIES, self._cookies.update(cookies))

    async def _read_origins(self) -> None:
        await self._restorer.caught_up()
        doubted = {origin for origin, digest in self._claims.items() if digest != _digest(self._saved.of(origin))}
        self._claims.clear()
        origins = (self._unread_origins | doubted) - self._restorer.pending
        self._unread_origins = set()
        try:
            if origins:
                async with self._offline.one() as page:
                    for origin in list(origins):
                        self.items_changed(origin, await (await page.visit(origin)).items(), whole=True)
                        origins.remove(origin)
        finally:
            self._unread_origins |= origins

    async def _read_databases(self) -> None:
        await self._watch.checked()
        began = time.monotonic()
        for origin in sorted(self._databases.unread, key=self._stuck.__contains__):
            if origin in self._restorer.pending:  # These are our own writes.
                del self._databases.unread[origin]
                continue
            try:
                async with asyncio.timeout(STUCK_SECONDS if origin in self._stuck else None):
                    await self._read_databases_of(origin)
            except BaseException:
                self._stuck.add(origin)
                self._databases.give_up(origin)
                raise
            self._stuck.discard(origin)
        self._last_reading = time.monotonic() - began

    async def _read_databases_of(self, origin: str) -> None:
        listeners = self._watch.listeners(origin)
        if document := await self._watch.document_of(origin):
            with ignoring("the page has left meanwhile", Error):
                await self._databases.read(document, listeners)
                return
        async with self._offline.one() as page:
            await self._databases.read(await page.visit(origin), listeners)

    def everything(self) -> Entries:
        return {part: dict(items) for part, items in {**self._saved.entries, COOKIES: self._cookies.entries()}.items()}

    async def close(self) -> None:
        self._follows = False
        await self._tasks.close()
        await self._restorer.close()
        await self._watch.close()


def _digest(items: Mapping[str, str]) -> int:
    """As `probe/storage.js` computes it."""
    digest = 0
    for key, value in items.items():
        digest ^= zlib.crc32(f"{json.loads(key)}\0{json.loads(value)}".encode("utf-16-le", "surrogatepass"))
    return digest
