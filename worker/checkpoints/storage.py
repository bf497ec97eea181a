"""One context's cookies and localStorage: following their changes, and putting a checkpoint back."""

import asyncio
import contextlib
import json
import zlib
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Response, Route

from ...shared.ignoring import ignoring
from ...shared.tasks import Tasks
from ...shared.wire import COOKIES, Changes, Checkpoint, Entries, cookie_identity
from ..addresses import origin_of
from ..page.records import FrameStorage

COOKIES_PER_ROUND_TRIP = 25
"""Reading this many cookies costs as much as asking one response for its headers."""
BETWEEN_CALLS = 0.25
Cookie = dict[str, Any]
_FILL = """items => {
  localStorage.clear();
  for (const [key, value] of items) localStorage.setItem(JSON.parse(key), JSON.parse(value));
}"""
_READ = "() => JSON.stringify(Array.from(Object.keys(localStorage), key => [key, localStorage.getItem(key)]))"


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
        self._context = context
        self._report = report
        self._background_page = background_page
        self._is_intact = is_intact
        cookies = [json.loads(value) for value in checkpoint.entries.get(COOKIES, {}).values()]
        self._cookies: dict[tuple[str, ...], Cookie] = {cookie_identity(cookie): cookie for cookie in cookies}
        self._items = {origin: dict(items) for origin, items in checkpoint.entries.items() if origin != COOKIES}
        self._changes: Changes = {}
        self._cookies_unread = False
        self._claims: dict[str, int] = {}
        """By origin, the digest of what a page says that it has left in localStorage."""
        self._unread_origins: set[str] = set()
        self._responses: list[Response] = []
        self._lock = asyncio.Lock()
        self._due = False
        self._tasks = Tasks()

    async def restore(self, stale_origins: list[str]) -> None:
        cookies: list[Any] = list(self._cookies.values())
        if COOKIES in stale_origins:
            await self._context.clear_cookies()
        else:  # The browser's directory is up to date, but it never holds cookies without an expiry.
            cookies = [cookie for cookie in cookies if cookie.get("expires", -1) == -1]
        await self._put(cookies, {origin: self._items.get(origin, {}) for origin in stale_origins if origin != COOKIES})

    async def replace(self, entries: Entries) -> None:
        items = {origin: entries.get(origin, {}) for origin in {*self._items, *entries} - {COOKIES}}
        await self._context.clear_cookies()
        await self._put([json.loads(cookie) for cookie in entries.get(COOKIES, {}).values()], items)
        for origin, stored in items.items():
            self.items_changed(origin, {**stored}, whole=True)

    async def _put(self, cookies: list[Any], items: Entries) -> None:
        try:
            if cookies:
                await self._context.add_cookies(cookies)
        except Error:  # One cookie that Chromium no longer accepts must not cost the others.
            await self._context.cookies()  # Raises if it was the browser that failed.
            for cookie in cookies:
                with ignoring("Chromium no longer accepts this cookie", Error):
                    await self._context.add_cookies([cookie])
        if items:
            async with self._offline_page() as page:
                for origin, stored in items.items():
                    await page.goto(origin)
                    await page.evaluate(_FILL, [list(item) for item in stored.items()])
        self._cookies_unread = True

    @contextlib.asynccontextmanager
    async def _offline_page(self) -> AsyncGenerator[Page]:
        """A page that takes on any origin without asking its server."""

        async def answer(route: Route) -> None:
            await route.fulfill(content_type="text/html", body="<link rel=icon href=data:,>")

        page = await self._background_page()
        try:
            session: Any = await self._context.new_cdp_session(page)
            await session.send("Network.enable")
            await session.send("Network.setBypassServiceWorker", {"bypass": True})
            await page.route("**/*", answer)
            yield page
        finally:
            await page.close()

    def cookies_changed(self) -> None:
        self._cookies_unread = True
        self._flush_soon()

    def page_left(self, origin: str, digest: int) -> None:
        """The browser's events for its last writes may be lost with its process. Its word only leads to a reading."""
        if self._follows and origin_of(origin):
            self._claims[origin] = digest
            self._flush_soon()

    def page_vanished(self, origin: str) -> None:
        """It left without a word: Chromium drops what a page sends once the next has begun in another process."""
        if self._follows:
            self._unread_origins.add(origin)
            self.cookies_changed()

    def _differences(self, origin: str, items: dict[str, str | None], whole: bool) -> dict[str, str | None]:
        known = self._items.get(origin, {})
        return {
            key: value
            for key, value in ({**dict.fromkeys(known), **items} if whole else items).items()
            if known.get(key) != value
        }

    def saw_response(self, response: Response) -> None:
        if len(self._cookies) <= COOKIES_PER_ROUND_TRIP * (len(self._responses) + 1):
            self._cookies_unread = True
        else:
            self._responses.append(response)
        self._flush_soon()

    def frame_stored(self, storage: FrameStorage) -> None:
        self.items_changed(storage.origin, storage.items(), storage.whole)

    def items_changed(self, origin: str, items: dict[str, str | None], whole: bool = False) -> None:
        if origin and self._follows and (changes := self._differences(origin, items, whole)):
            self._changes.setdefault(origin, {}).update(changes)
            known = self._items.setdefault(origin, {})
            for key, value in changes.items():
                if value is None:
                    del known[key]
                else:
                    known[key] = value
            self._flush_soon()

    def _flush_soon(self) -> None:
        async def later() -> None:
            await asyncio.sleep(BETWEEN_CALLS)
            self._due = False
            await self.flush()

        if self._follows and not self._due:
            self._due = True
            self._tasks.spawn(later(), Error)

    async def flush(self) -> None:
        """Reports what has changed. The supervisor hears of it before any reply that is sent afterwards."""
        if self._follows and (self._lock.locked() or self._cookies_unread or self._responses or self._claims):
            # A cancelled caller must not lose the marks that the read has taken.
            await asyncio.shield(self._tasks.spawn(self._read(), Error))
        self._send()

    def _send(self) -> None:
        if self._changes and self._is_intact():
            changes, self._changes = self._changes, {}
            self._report(changes)

    async def _read(self) -> None:
        async with self._lock:
            unread = self._cookies_unread
            responses = self._responses
            origins = self._unread_origins | {
                origin for origin, digest in self._claims.items() if digest != _digest(self._items.get(origin, {}))
            }
            self._cookies_unread = False
            self._responses = []
            self._unread_origins = set()
            self._claims.clear()
            if unread or await _may_set_cookies(responses):
                await self._read_cookies()
            if origins:
                async with self._offline_page() as page:
                    for origin in origins:
                        await page.goto(origin)
                        pairs = json.loads(await page.evaluate(_READ))
                        self.items_changed(origin, {json.dumps(key): json.dumps(value) for key, value in pairs}, True)

    async def _read_cookies(self) -> None:
        listed: list[Any] = await self._context.cookies()
        if not self._is_intact():
            return
        cookies = {cookie_identity(cookie): cookie for cookie in listed}
        for identity in self._cookies.keys() | cookies.keys():
            if (cookie := cookies.get(identity)) != self._cookies.get(identity):
                self._changes.setdefault(COOKIES, {})[json.dumps(identity)] = cookie and json.dumps(cookie)  # pyright: ignore[reportArgumentType]
        self._cookies = cookies

    def everything(self) -> Entries:
        cookies = {json.dumps(identity): json.dumps(cookie) for identity, cookie in self._cookies.items()}
        return {origin: dict(items) for origin, items in {**self._items, COOKIES: cookies}.items()}

    async def close(self) -> None:
        await self._tasks.close()


def _digest(items: dict[str, str]) -> int:
    """As `probe/storage.js` computes it."""
    digest = 0
    for key, value in items.items():
        digest ^= zlib.crc32(f"{json.loads(key)}\0{json.loads(value)}".encode("utf-16-le", "surrogatepass"))
    return digest


async def _may_set_cookies(responses: list[Response]) -> bool:
    try:
        async with asyncio.timeout(0.2):
            all_headers = await asyncio.gather(*(response.all_headers() for response in responses))
    except (Error, TimeoutError):
        return True
    return any("set-cookie" in headers or "clear-site-data" in headers for headers in all_headers)
