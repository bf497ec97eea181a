"""Writing `history.db`, and keeping it within its bounds. Only the supervisor does."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import psutil

from ...shared.errors import Code, FleetError
from ...shared.processes import ProcessId
from ..history.records import DEATH, EVENT, MIGRATIONS, Record
from .registry import Registry

STEPS_PER_DELETION = 100
"""Between deletions, the supervisor serves its sessions."""
MOST_STEPS_REVISED = 500
_WRITE_STEP = """INSERT INTO steps (session_id, number, call, started_at, outcome, record) VALUES (?, ?, ?, ?, ?, ?)
    ON CONFLICT (session_id, number) DO UPDATE SET outcome = excluded.outcome, record = excluded.record"""
log = logging.getLogger(__name__)


class History:
    """The file is made when there is first something to keep. If it cannot be opened, the fleet works without."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: Registry | None = None
        self.error: str | None = None
        self.bytes_written = 0
        """Since the last trim."""

    def _open(self) -> Registry | None:
        if not (self._database or self.error):
            try:
                database = Registry(self._path, MIGRATIONS, shrinks=True)
                with database.transaction():
                    _take_over(database)
                self._database = database
            except FleetError as error:
                self.error = error.message
                log.warning("No history is kept. %s", error.message)
        return self._database

    def _existing(self) -> Registry | None:
        return self._open() if self._database or self._path.exists() else None

    def resume(self, open_sessions: set[str]) -> None:
        """Those of a registry that was restored, or moved away, never got to end."""
        if database := self._existing():
            unended = {row[0] for row in database.execute("SELECT id FROM sessions WHERE ended_at IS NULL")}
            for session in unended - open_sessions:
                self.end_session(session)

    def last_number(self, session: str) -> int | None:
        """None if it has no history."""
        database = self._existing()
        return database and _last_number(database, session)

    def number_of(self, session: str, call: int) -> int | None:
        """Of a call that an earlier supervisor has begun."""
        statement = "SELECT number FROM steps WHERE session_id = ? AND number > ? AND call = ?"
        recent = (self.last_number(session) or 0) - MOST_STEPS_REVISED
        row = self._database and self._database.execute(statement, session, recent, call).fetchone()
        return row[0] if row else None

    def _write(self, key: object, statement: str, *values: object) -> None:
        if database := self._open():
            database.record(key, lambda: database.execute(statement, *values))

    def begin_session(self, session: str, label: str, owner: int) -> None:
        statement = "INSERT OR IGNORE INTO sessions (id, label, owner, started_at) VALUES (?, ?, ?, ?)"
        self._write(session, statement, session, label, owner, time.time())

    def note_browser(self, session: str, profile: str | None, executable: str) -> None:
        statement = "UPDATE sessions SET profile = coalesce(?, profile), executable = ? WHERE id = ?"
        self._write((session, "browser"), statement, profile, executable, session)

    def end_session(self, session: str) -> None:
        self._write((session, "end"), "UPDATE sessions SET ended_at = ? WHERE id = ?", time.time(), session)

    def write_step(
        self, session: str, number: int, call: int | None, started_at: float, outcome: str | None, record: bytes
    ) -> None:
        self.bytes_written += len(record)
        self._write((session, number), _WRITE_STEP, session, number, call, started_at, outcome, record.decode())

    def write_picture(self, session: str, number: int, jpeg: bytes, note: str) -> None:
        self.bytes_written += len(jpeg)
        statement = "INSERT OR REPLACE INTO pictures SELECT id, ?, ? FROM steps WHERE session_id = ? AND number = ?"
        self._write((session, number, "picture"), statement, note, jpeg or None, session, number)

    def revise(self, session: str, revised: Callable[[bytes], bytes]) -> None:
        """Of its latest steps. A picture goes with the text that it may have shown."""
        if not (database := self._database):
            return

        changed: list[int] = []

        def write() -> None:
            latest = "SELECT id, record FROM steps WHERE session_id = ? ORDER BY number DESC LIMIT ?"
            for step, record in database.execute(latest, session, MOST_STEPS_REVISED).fetchall():
                if (new := revised(record.encode()).decode()) != record:
                    database.execute("UPDATE steps SET record = ? WHERE id = ?", new, step)
                    database.execute("DELETE FROM pictures WHERE step = ?", step)
                    changed.append(step)

        database.record(write, write)
        if changed:
            database.empty_log()

    def catch_up(self) -> None:
        if self._database:
            self._database.catch_up()

    async def trim(self, seconds: float, most_bytes: int) -> None:
        self.bytes_written = 0
        if not (database := self._existing()):
            return
        oldest = "SELECT id FROM steps ORDER BY id LIMIT ?"
        limit = time.time() - seconds
        deleted = await _delete(database, f"started_at < ? AND id IN ({oldest})", limit, STEPS_PER_DELETION)
        while _used_bytes(database) > most_bytes:
            with database.transaction():
                count = database.execute(f"DELETE FROM steps WHERE id IN ({oldest})", STEPS_PER_DELETION // 10).rowcount
            if not count:
                break
            deleted += count
            await asyncio.sleep(0)
        if deleted:
            empty = "ended_at IS NOT NULL AND NOT EXISTS (SELECT 1 FROM steps WHERE session_id = sessions.id)"
            database.execute(f"DELETE FROM sessions WHERE {empty}")
            await _shrink(database)

    async def delete(self, session: str | None) -> None:
        """All of it, or one session's. One that is open goes on with its next step."""
        if self.error:
            raise FleetError(Code.STORAGE_ERROR, self.error)
        if database := self._existing():
            of_session = "SELECT id FROM steps WHERE session_id = coalesce(?, session_id) LIMIT ?"
            await _delete(database, f"id IN ({of_session})", session, STEPS_PER_DELETION)
            database.execute("DELETE FROM sessions WHERE id = coalesce(?, id) AND ended_at IS NOT NULL", session)
            await _shrink(database)
            database.empty_log()

    def close(self) -> None:
        if database := self._database:
            database.record("writer", lambda: database.execute("DELETE FROM writer"))
            database.close()
            self._database = None
        self.error = "The supervisor has ended."


def _last_number(database: Registry, session: str) -> int | None:
    return database.execute("SELECT max(number) FROM steps WHERE session_id = ?", session).fetchone()[0]


def _take_over(database: Registry) -> None:
    if database.execute("SELECT 1 FROM writer").fetchone():
        cut = "UPDATE steps SET outcome = ? WHERE session_id = ? AND number > ? AND outcome IS NULL"
        death = msgspec.json.encode(Record(reply=f"{DEATH}, and another has taken over.")).decode()
        for (session,) in database.execute("SELECT id FROM sessions WHERE ended_at IS NULL").fetchall():
            number = (_last_number(database, session) or 0) + 1
            database.execute(cut, Code.OUTCOME_UNKNOWN, session, number - MOST_STEPS_REVISED)
            database.execute(_WRITE_STEP, session, number, None, time.time(), EVENT, death)
    database.execute("DELETE FROM writer")
    process = ProcessId.of(psutil.Process())
    database.execute("INSERT INTO writer VALUES (?, ?, ?)", process.pid, process.started, process.boot)


def _used_bytes(database: Registry) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


async def _delete(database: Registry, condition: str, *values: object) -> int:
    deleted = 0
    while True:
        with database.transaction():
            count = database.execute(f"DELETE FROM steps WHERE {condition}", *values).rowcount
        if not count:
            return deleted
        deleted += count
        await asyncio.sleep(0)


async def _shrink(database: Registry) -> None:
    while database.execute("PRAGMA freelist_count").fetchone()[0]:
        database.execute("PRAGMA incremental_vacuum(200)").fetchall()
        await asyncio.sleep(0)
