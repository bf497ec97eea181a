"""A tab's own DevTools session, which stays usable while the page loops."""

import asyncio
import contextlib
from collections.abc import Callable, Generator, Mapping
from typing import Any

from playwright.async_api import Error, Page

from ...shared.tasks import Tasks
from ..page import scripts

Json = dict[str, Any]
Listener = Callable[[Json], None]


class DevToolsSession:
    def __init__(self, page: Page, tasks: Tasks, listeners: Mapping[str, Listener]) -> None:
        self._page = page
        self._tasks = tasks
        self.target_id = ""
        self.has_opener = False
        self.opener_id: str | None = None
        self.context_id: str | None = None
        self._enabling: list[asyncio.Task[Any]] = []
        self._session = tasks.spawn(self._attach(listeners), Error)

    async def _attach(self, listeners: Mapping[str, Listener]) -> Any:
        session: Any = await self._page.context.new_cdp_session(self._page)
        for event, listener in listeners.items():
            session.on(event, listener)
        reader = {"source": scripts.reader(), "worldName": scripts.WORLD}
        commands = {"Page.enable": None, "DOMStorage.enable": None, "Page.addScriptToEvaluateOnNewDocument": reader}
        # Not awaited: a popup may already be showing a dialog. Commands run in the order they are sent.
        self._enabling = [self._tasks.spawn(session.send(*command), Error) for command in commands.items()]
        target = (await session.send("Target.getTargetInfo"))["targetInfo"]
        self.target_id = target["targetId"]
        self.has_opener = target["canAccessOpener"]
        self.opener_id = target.get("openerId")
        self.context_id = target.get("browserContextId")
        return session

    async def attached(self) -> Any:
        if not self._session.done():
            await asyncio.wait([self._session])
        if self._session.cancelled():  # With its tab. That is no reason to cancel the caller.
            raise Error("Target page has been closed")
        return self._session.result()

    async def enabled(self) -> None:
        """A navigation that starts before the renderer has answered goes unreported, with what its page stores."""
        await self.attached()
        await asyncio.wait(self._enabling)

    async def send(self, method: str, params: Json | None = None) -> Json:
        return await (await self.attached()).send(method, params)

    def listen(self, event: str, listener: Listener) -> None:
        """For as long as the tab lives."""
        self._session.result().on(event, listener)

    @contextlib.contextmanager
    def listening(self, event: str, listener: Listener) -> Generator[None]:
        def hear(details: Json) -> None:  # Playwright marks a listener, which a built-in method does not allow.
            listener(details)

        self._session.result().on(event, hear)
        try:
            yield
        finally:
            self._session.result().remove_listener(event, hear)
