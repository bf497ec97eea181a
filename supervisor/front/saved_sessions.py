"""--save-session: keeping a session's exports up to date in its output folder."""

import asyncio
import logging
import time

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.tasks import Tasks
from ...shared.wire import SaveFile
from ..access.partial_files import own_file_id
from ..history.exporting import export
from ..history.reading import reading
from .request import Request

PAUSE_SECONDS = 0.2
PAUSE_PER_WORK = 10
"""A long session is written less often, since all of it is written each time."""
log = logging.getLogger(__name__)


class SavedSessions:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._due: dict[str, Request] = {}
        self._writing: asyncio.Task[None] | None = None
        self._tasks = Tasks()

    def note_call(self, request: Request) -> None:
        self._due[request.session.id] = request
        if not self._writing or self._writing.done():
            self._writing = self._tasks.spawn(self._write_due())

    async def _write_due(self) -> None:
        while self._due:
            request = self._due.pop(next(iter(self._due)))
            started = time.monotonic()
            await asyncio.to_thread(self._write, request)
            await asyncio.sleep(max(PAUSE_SECONDS, PAUSE_PER_WORK * (time.monotonic() - started)))

    def _write(self, request: Request) -> None:
        session = request.session
        script = "py" if request.caller.client.settings.codegen == "python" else "ts"
        for kind in ("html", "json", script):
            try:
                with reading(self._home.history) as history:
                    made = export(history, history.session(session.id), kind)
                name = request.files.to_write(f"session-{session.id[:8]}.{kind}")
                request.files.save(SaveFile(session=session.id, name=name, data=made.content, id=own_file_id()))
            except FleetError as error:
                if error.code is not Code.NOT_FOUND:  # It has done nothing yet.
                    log.warning("--save-session failed for %s: %s", session.label, error.message)

    async def close(self) -> None:
        await self._tasks.close()
        for request in self._due.values():
            await asyncio.to_thread(self._write, request)
