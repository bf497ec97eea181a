"""The scripts that are connected to this worker."""

import asyncio
import functools
from pathlib import Path
from typing import Any

from ...shared import wire
from ...shared.channel import Channel
from ...shared.errors import Code, FleetError
from ...shared.tasks import Tasks
from ..browser.browser import Browser
from ..sessions.session import BrowsingSession
from .connection import ScriptConnection


class ScriptConnections:
    def __init__(self, channel: Channel[Any], folder: Path) -> None:
        self._channel = channel
        self._folder = folder
        self._open: dict[int, tuple[str, ScriptConnection, asyncio.Task[None]]] = {}
        self._tasks = Tasks()

    async def open(self, request: wire.OpenCdp, browser: Browser, session: BrowsingSession | None) -> None:
        if not session:
            raise FleetError(Code.UNAVAILABLE, "The session has ended.")
        connection = ScriptConnection(request, browser, session, self._channel)
        await connection.open(self._folder)
        running = self._tasks.spawn(connection.run())
        self._open[request.connection] = (request.session, connection, running)
        running.add_done_callback(functools.partial(self._forget, request.connection))

    def _forget(self, number: int, _task: object) -> None:
        del self._open[number]

    def hear(self, notice: wire.CdpMessages | wire.CdpClosed) -> None:
        if notice.connection not in self._open:
            return
        _, connection, _ = self._open[notice.connection]
        if isinstance(notice, wire.CdpClosed):
            connection.close()
        else:
            for text in notice.texts:
                connection.take(text)

    async def catch_up(self, number: int) -> None:
        if number in self._open:
            await self._open[number][1].catch_up()

    def close_all(self) -> None:
        for _, connection, _ in self._open.values():
            connection.close()

    async def end(self, session: str) -> None:
        """Nothing needs to be put back in a session that ends."""
        if running := [task for name, _, task in self._open.values() if name == session and task.cancel()]:
            await asyncio.wait(running)
