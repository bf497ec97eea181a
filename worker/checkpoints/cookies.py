"""One context's cookies: putting them back, and finding what has changed."""

import asyncio
import json
from typing import Any

from playwright.async_api import BrowserContext, Error, Response

from ...shared.ignoring import ignoring
from ...shared.storage_state import cookie_key
from .directory import CookieSource

COOKIES_PER_ROUND_TRIP = 25
"""Reading this many cookies costs as much as asking one response for its headers."""
Cookies = dict[str, Any]


class CookieJar:
    def __init__(self, context: BrowserContext, saved: dict[str, str]) -> None:
        self._context = context
        self._known = _decoded(saved)
        self._unread = False
        self._responses: list[Response] = []

    @property
    def is_due(self) -> bool:
        return self._unread or bool(self._responses)

    def mark(self) -> None:
        self._unread = True

    def saw_response(self, response: Response) -> None:
        if self._unread or len(self._known) <= COOKIES_PER_ROUND_TRIP * (len(self._responses) + 1):
            self._unread = True
        else:
            self._responses.append(response)

    async def restore(self, source: CookieSource, *, has_directory: bool) -> None:
        saved = {cookie_key(cookie): cookie for cookie in self._known.values()}
        found = await self._list() if has_directory else {}
        if source == "checkpoint":
            if found.keys() - saved.keys():
                await self._context.clear_cookies()
                found = {}
            missing = [cookie for key, cookie in saved.items() if found.get(key) != cookie]
        elif source == "directory":  # It holds cookies without an expiry only after a crash.
            missing = [cookie for key, cookie in saved.items() if key not in found and _expiry(cookie) == -1]
        else:  # Of two, the one that lasts longer is most likely the newer.
            missing = [each for key, each in saved.items() if key not in found or _expiry(each) >= _expiry(found[key])]
        await self._put(missing)

    async def replace(self, saved: dict[str, str]) -> None:
        await self._context.clear_cookies()
        await self._put(list(_decoded(saved).values()))

    async def _put(self, cookies: list[Any]) -> None:
        await add_all(self._context, cookies)
        self._unread = True

    async def _list(self) -> Cookies:
        listed: list[Any] = await self._context.cookies()
        return {cookie_key(cookie): cookie for cookie in listed}

    async def read(self) -> Cookies | None:
        """None if nothing can have changed. A failure leaves them due."""
        unread = self._unread
        responses = self._responses
        self._unread = False
        self._responses = []
        try:
            return await self._list() if unread or await _may_set_cookies(responses) else None
        except BaseException:
            self._unread = True
            raise

    def update(self, cookies: Cookies) -> dict[str, str | None]:
        """Gives what has changed."""
        changed = [key for key in self._known.keys() | cookies.keys() if cookies.get(key) != self._known.get(key)]
        self._known = cookies
        return {key: json.dumps(cookies[key]) if key in cookies else None for key in changed}

    def entries(self) -> dict[str, str]:
        return {key: json.dumps(cookie) for key, cookie in self._known.items()}


async def add_all(context: BrowserContext, cookies: list[Any]) -> None:
    """One that Chromium does not accept must not cost the others."""
    try:
        if cookies:
            await context.add_cookies(cookies)
    except Error:
        await context.cookies()  # Raises if it was the browser that failed.
        for cookie in cookies:
            with ignoring("Chromium does not accept this cookie", Error):
                await context.add_cookies([cookie])


def _expiry(cookie: dict[str, Any]) -> float:
    return cookie.get("expires", -1)


def _decoded(saved: dict[str, str]) -> Cookies:
    return {key: json.loads(value) for key, value in saved.items()}


async def _may_set_cookies(responses: list[Response]) -> bool:
    try:
        async with asyncio.timeout(0.2):
            all_headers = await asyncio.gather(*(response.all_headers() for response in responses))
    except (Error, TimeoutError):
        return True
    return any("set-cookie" in headers or "clear-site-data" in headers for headers in all_headers)
