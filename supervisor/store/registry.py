"""An SQLite file: opening it, migrating it, and writing to it when the disk may be full."""

import contextlib
import logging
import sqlite3
import time
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ...shared.errors import Code, FleetError, file_error
from ...shared.ignoring import ignoring
from .write_ahead_log import LogFolder

T = TypeVar("T")
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
# A full disk can also show as a failure to grow the write-ahead log or its index.
_FULL = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
RETRY_SECONDS = 1
"""After the disk has refused, only `catch_up` tries again sooner than this."""
BUSY_SECONDS = 5
MOST_WAITING = 10_000
MOST_LOG_PAGES = 64_000
"""A commit folds the write-ahead log itself only if the thread that does so has fallen this far behind."""
log = logging.getLogger(__name__)


class Registry:
    def __init__(self, path: Path, migrations: Sequence[Path] = MIGRATIONS, *, shrinks: bool = False) -> None:
        """One that `shrinks` can give the room of deleted rows back to the disk."""
        self._path = path
        self._unsaved: dict[Hashable, Callable[[], object]] = {}
        self._refused_at: float | None = None
        self._dropped = 0
        self._folder = LogFolder(path)
        try:
            path.touch(mode=0o600)  # SQLite gives its side files the same mode.
        except OSError as error:
            raise file_error(error, f"open {path}") from error
        with self._translated():
            self._db = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None)
            self._db.row_factory = sqlite3.Row
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version > len(migrations):
                self._db.close()
                problem = f"{path} is from a newer browserfleet (format {version}; this one knows {len(migrations)})"
                raise FleetError(Code.VERSION_MISMATCH, f"{problem}. Upgrade, or use another BROWSERFLEET_HOME.")
            if shrinks and not version:
                self._db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            # NORMAL survives the death of any process, and spares each reply a wait for the disk.
            for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
                self._db.execute(f"PRAGMA {pragma}")
            self._db.execute(f"PRAGMA wal_autocheckpoint = {MOST_LOG_PAGES}")
            self._db.execute(f"PRAGMA journal_size_limit = {LogFolder.DUE_BYTES}")
            for number, file in enumerate(migrations[version:], version + 1):
                self._db.executescript(f"BEGIN; {file.read_text('utf-8')}; PRAGMA user_version = {number}; COMMIT")

    @contextlib.contextmanager
    def _translated(self) -> Generator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            # Errors of Python's own, such as for text that is not UTF-8, have no name.
            if getattr(error, "sqlite_errorname", "") in _FULL:
                problem = f"The disk is full: cannot write to {self._path}. What was saved before is intact."
                raise FleetError(Code.DISK_FULL, f"{problem} Free some space and try again.") from error
            advice = "Check the file and its disk, or move it away to start afresh."
            raise FleetError(Code.STORAGE_ERROR, f"Cannot use {self._path}: {error}. {advice}") from error

    def execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        with self._translated():
            return self._db.execute(statement, values)

    def execute_many(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self._translated():
            self._db.executemany(statement, rows)

    def rows(self, row_type: type[T], statement: str, *values: object) -> list[T]:
        with self._translated():
            return [msgspec.convert(dict(row), row_type, strict=False) for row in self._db.execute(statement, values)]

    def insert(self, table: str, columns: Mapping[str, Any], conflict: str = "") -> int:
        """Here and below, the names of the table and its columns must be ours; only values may be a user's."""
        statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) {conflict}"
        return self.execute(statement, *columns.values()).lastrowid or 0

    def upsert(self, table: str, key: str, columns: Mapping[str, Any]) -> None:
        """SQLite before 3.35, as in RHEL 9, must be told the `key`."""
        assignments = ", ".join(f"{name} = excluded.{name}" for name in columns)
        self.insert(table, columns, f"ON CONFLICT ({key}) DO UPDATE SET {assignments}")

    def update(self, table: str, key: str, value: object, columns: Mapping[str, Any]) -> None:
        if columns:
            assignments = ", ".join(f"{name} = ?" for name in columns)
            self.execute(f"UPDATE {table} SET {assignments} WHERE {key} = ?", *columns.values(), value)

    @contextlib.contextmanager
    def transaction(self) -> Generator[None]:
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.execute("COMMIT")
        finally:
            self._db.rollback()
            self._folder.fold_if_due()

    def record(self, key: Hashable, write: Callable[[], object]) -> None:
        """Writes down something that has already happened. If the disk refuses, the write waits for `catch_up`.

        A later write with the same key takes the place of one that waits.
        """
        if key in self._unsaved or len(self._unsaved) < MOST_WAITING:
            self._unsaved[key] = write
        else:
            self._dropped += 1
        if self._refused_at is None or time.monotonic() - self._refused_at > RETRY_SECONDS:
            with ignoring("the write waits for the next catch-up", FleetError):
                self.catch_up()

    def is_waiting(self, key: Hashable) -> bool:
        return key in self._unsaved

    def catch_up(self) -> None:
        if not self._unsaved:
            return
        try:
            with self.transaction():
                for write in self._unsaved.values():
                    with ignoring("what a write belonged to has ended", sqlite3.IntegrityError):
                        write()
        except FleetError as error:
            if self._refused_at is None:
                log.warning("%s Until then, changes wait in memory.", error.message)
            self._refused_at = time.monotonic()
            if self._dropped:
                loss = f"{MOST_WAITING:,} changes wait in memory, and {self._dropped:,} later ones were dropped."
                raise FleetError(error.code, f"{error.message} {loss}") from error
            raise
        if self._refused_at is not None:
            log.warning("%s takes writes again. Changes that were dropped: %d.", self._path, self._dropped)
        self._refused_at = None
        self._dropped = 0
        self._unsaved.clear()

    def empty_log(self) -> None:
        """The write-ahead log still has what was deleted or overwritten. No reader is waited for."""
        self._folder.close()
        with ignoring("the log is overwritten in time", FleetError):
            self.execute("PRAGMA busy_timeout = 0")
            self.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        self.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def close(self) -> None:
        with ignoring("the disk refuses the last writes", FleetError):
            self.catch_up()
        self._folder.close()
        self._db.close()
