"""A script's DevTools connection, between its WebSocket and the worker."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator

from ...shared import wire
from ...shared.errors import FleetError
from ...shared.tasks import Signal
from ..access.download_folders import place_download
from ..access.files import FileAccess
from ..sessions import Session
from ..tickets import new_call_id

MOST_UNREAD_BYTES = 256 * 2**20


class ScriptLine:
    def __init__(self, session: Session, files: FileAccess) -> None:
        self.number = new_call_id()
        self._session = session
        self._files = files
        self._unread: deque[bytes] = deque()
        self._unread_bytes = 0
        self._changed = Signal()
        self.ending: str | None = None
        """Why it is over."""

    def hear(self, notice: wire.CdpToSupervisor) -> None:
        if isinstance(notice, wire.CdpNavigation):
            self._session.log.note(f"The script opened {notice.shown_url}")
        elif isinstance(notice, wire.CdpClosed):
            self.end("The browser has closed the connection")
        elif isinstance(notice, wire.CdpMessages) and not self.ending:
            self._unread += notice.texts
            self._unread_bytes += sum(map(len, notice.texts))
            if self._unread_bytes > MOST_UNREAD_BYTES:
                self._unread.clear()
                self.end("The script has left too many messages unread")
            self._changed.notify()

    def end(self, cause: str) -> None:
        self.ending = self.ending or cause
        self._changed.notify()

    async def messages(self) -> AsyncIterator[bytes]:
        while self._unread or not self.ending:
            if self._unread:
                self._unread_bytes -= len(self._unread[0])
                yield self._unread.popleft()
            else:
                await self._changed.next()

    async def place(self, request: wire.PlaceDownload) -> str | None:
        try:
            return await asyncio.to_thread(place_download, self._files, request)
        except FleetError as error:
            if request.saved:
                self._session.log.note(f"The script got no copy of its download {request.saved}: {error.message}")
            raise
