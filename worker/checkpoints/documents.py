"""Reaching an origin's storage, which takes a document of that origin."""

import contextlib
import functools
import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Route

from ...shared.ignoring import ignoring
from ..page import linker

WORLD = "browserfleet storage"


@functools.cache
def _function() -> str:
    """Requests and answers go as JSON text, which carries half a surrogate pair."""
    module = linker.link(Path(linker.__file__).parent / "reader" / "origin_storage.js")
    return f"""async (origin, method, request) => {{
      if (self.origin !== origin) throw new Error("the document has another origin");
      return JSON.stringify(await (globalThis.originStorage ??= {module})[method](JSON.parse(request)));
    }}"""


class ScriptFailed(Error):
    """The browser answered, and refused."""


class Document:
    """The top document of a page, seen from a world that the page cannot change."""

    def __init__(self, session: Any, origin: str, world: int) -> None:
        self._session = session
        self.origin = origin
        self._world = world

    @classmethod
    async def of(cls, session: Any, origin: str) -> "Document":
        frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]
        if frame["securityOrigin"] != origin:
            raise ScriptFailed("the document has another origin")
        world = await session.send("Page.createIsolatedWorld", {"frameId": frame["id"], "worldName": WORLD})
        return cls(session, origin, world["executionContextId"])

    async def call(self, method: str, **request: object) -> Any:
        """A function of `reader/origin_storage.js`."""
        call = {
            "functionDeclaration": _function(),
            "executionContextId": self._world,
            "arguments": [{"value": value} for value in (self.origin, method, json.dumps(request))],
            "awaitPromise": True,
        }
        answer = await self._session.send("Runtime.callFunctionOn", call)
        if "exceptionDetails" in answer:
            raise ScriptFailed(answer["result"].get("description", "it threw"))
        return json.loads(answer["result"]["value"])

    async def items(self) -> dict[str, str | None]:
        return {json.dumps(key): json.dumps(value) for key, value in await self.call("readItems")}

    async def delete_databases(self) -> None:
        """A script would have to wait for every page to close its connections."""
        await self._session.send("Storage.clearDataForOrigin", {"origin": self.origin, "storageTypes": "indexeddb"})


class OfflinePage:
    """A page that takes on any origin without asking its server."""

    def __init__(self, page: Page, session: Any) -> None:
        self._page = page
        self.session = session

    async def visit(self, origin: str) -> Document:
        await self._page.goto(origin, wait_until="commit")
        return await Document.of(self.session, origin)


class OfflinePages:
    def __init__(self, context: BrowserContext, background_page: Callable[[], Awaitable[Page]]) -> None:
        self._context = context
        self._background_page = background_page
        self._open: set[Page] = set()

    def __contains__(self, page: Page) -> bool:
        return page in self._open

    @contextlib.asynccontextmanager
    async def one(self) -> AsyncGenerator[OfflinePage]:
        page = await self._background_page()
        self._open.add(page)
        page.on("crash", _close)  # Only that ends the DevTools commands that wait for it.
        try:
            session: Any = await self._context.new_cdp_session(page)
            await session.send("Network.enable")
            await session.send("Network.setBypassServiceWorker", {"bypass": True})
            await page.route("**/*", _answer)
            yield OfflinePage(page, session)
        finally:
            await _close(page)
            self._open.discard(page)


async def _close(page: Page) -> None:
    with ignoring("its browser is gone", Error):
        await page.close()


async def _answer(route: Route) -> None:
    with ignoring("the page has closed", Error):
        await route.fulfill(content_type="text/html", body="<link rel=icon href=data:,>")
