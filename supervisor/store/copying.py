"""Copying a registry while its supervisor, of any version, may be writing to it."""

import contextlib
import sqlite3
from pathlib import Path

from ...shared.errors import Code, FleetError


def copy_registry(source: Path, target: Path) -> None:
    """The copy is of one moment, and is a single owner-only file."""
    target.touch(mode=0o600)
    try:
        with (
            contextlib.closing(sqlite3.connect(f"{source.as_uri()}?mode=rw", uri=True)) as original,
            contextlib.closing(sqlite3.connect(target)) as copy,
        ):
            original.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_FULL":
            problem = f"The disk is full: cannot copy {source} to {target.parent}."
            raise FleetError(Code.DISK_FULL, f"{problem} Free some space and try again.") from error
        verdict = str(error)
    if verdict != "ok":
        raise FleetError(Code.STORAGE_ERROR, f"Cannot copy {source}: {verdict}. Check the file and its disk.")
