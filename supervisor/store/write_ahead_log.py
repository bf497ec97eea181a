"""Folding the write-ahead log into the registry. That waits for the disk, so it has a thread and a connection."""

import contextlib
import sqlite3
import threading
from pathlib import Path

from ...shared.ignoring import ignoring


class LogFolder:
    DUE_BYTES = 4 * 2**20
    """SQLite cuts the file back to this size when it starts the log afresh."""

    def __init__(self, registry: Path) -> None:
        self._registry = registry.absolute()
        self._log = Path(f"{registry}-wal")
        self._thread: threading.Thread | None = None

    def fold_if_due(self) -> None:
        with ignoring("there is no log", OSError):
            if self._log.stat().st_size > self.DUE_BYTES and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._fold, name="write-ahead log")
                self._thread.start()

    def _fold(self) -> None:
        with (
            ignoring("the log keeps what the disk refuses", sqlite3.Error),
            contextlib.closing(sqlite3.connect(f"{self._registry.as_uri()}?mode=rw", uri=True)) as connection,
        ):
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        if self._thread:
            self._thread.join()
