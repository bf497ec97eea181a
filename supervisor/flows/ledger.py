"""Which rows of a job have been begun, and how they ended. A line is on the disk before what it says counts."""

import contextlib
import hashlib
import os
import secrets
import threading
from collections import Counter
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any, BinaryIO

import filelock
import msgspec

from ...shared.errors import Code, FleetError, file_error

VERSION = 1


class _Head(msgspec.Struct):
    version: int
    job: str


class RowState(msgspec.Struct, kw_only=True, omit_defaults=True):
    row: str
    status: str
    """`begun`, or the status of its run."""
    home: str = ""
    """The identity of the registry that knows how far it has come."""
    has_sent: bool = False
    problem: str = ""
    extracted: dict[str, Any] = {}
    files: list[str] = []
    session: str = ""
    ended_at: float = 0
    marks: list[str] = []
    """By which it is known if a spreadsheet rewrites it."""

    @property
    def is_final(self) -> bool:
        return self.status in ("done", "unknown") or self.has_sent


class Ledger:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path = path
        self._file = file
        self._lock = threading.Lock()
        self.rows: dict[str, RowState] = {}
        file.seek(0)
        *lines, torn = file.read().split(b"\n")
        file.truncate(file.tell() - len(torn))
        try:
            head = msgspec.json.decode(lines[0], type=_Head) if lines else _Head(VERSION, secrets.token_hex(4))
            if head.version > VERSION:
                raise FleetError(Code.VERSION_MISMATCH, f"{path} is from a newer browserfleet. Upgrade to go on.")
            states = [msgspec.json.decode(line, type=RowState) for line in lines[1:] if line.strip()]
        except msgspec.DecodeError as error:
            advice = "Without it, every row would be sent again: put back a good copy, or delete it if you want that."
            raise FleetError(Code.STORAGE_ERROR, f"{path} is damaged ({error}). {advice}") from None
        self.job = head.job
        self.rows = {state.row: state for state in states}
        if not lines:
            self._append(head)

    def _append(self, line: object) -> None:
        try:
            self._file.write(msgspec.json.encode(line) + b"\n")
            self._file.flush()
            os.fsync(self._file.fileno())
        except OSError as error:
            raise file_error(error, f"write {self._path}") from error

    def write(self, state: RowState) -> None:
        with self._lock:
            self._append(state)
            self.rows[state.row] = state

    def ids_of(self, rows: Iterable[dict[str, str]]) -> list[str]:
        """By their values, so that the file may be sorted or added to between runs. Equal rows are counted."""
        seen = Counter[str]()
        ids: list[str] = []
        for values in rows:
            digest = hashlib.sha256(self.job.encode() + msgspec.json.encode(values, order="sorted")).hexdigest()[:16]
            seen[digest] += 1
            ids.append(digest if seen[digest] == 1 else f"{digest}-{seen[digest]}")
        return ids


@contextlib.contextmanager
def open_ledger(path: Path) -> Generator[Ledger]:
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(path.with_name(f".{path.name}.lock"), timeout=0))
            file = stack.enter_context(open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)))
        except filelock.Timeout:
            raise FleetError(Code.BUSY, f"Another replay is working on {path}. Wait for it, or end it.") from None
        except OSError as error:
            raise file_error(error, f"write {path}") from error
        yield Ledger(path, file)
