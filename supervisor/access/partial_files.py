"""Files that arrive in pieces. One has a hidden name until it is whole, and a note in the home says where it lies."""

import contextlib
import itertools
import os
import re
import shutil
import time
from collections.abc import Callable, Collection, Generator
from pathlib import Path

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.home import Home, write_atomically
from ...shared.ignoring import ignoring

ABANDONED_SECONDS = 120
"""Twice what a worker waits for one piece to be written."""
MOST_RECEIPTS = 2_000
SUPERVISOR = "supervisor"
"""Stands for the worker in the id of a file that the supervisor writes by itself."""
_ID = re.compile(r"\w+-\w+")


class _Receipt(msgspec.Struct):
    """Written before a file gets its name, and true if that name then leads to this very file."""

    path: bytes
    inode: int
    size: int


def _notes(home: Home) -> Path:
    """Those that a copy of a home has name the original's partial files."""
    return home.run / f"partial-{home.identity()}"


def _receipts(home: Home) -> Path:
    return home.run / "saved"


class PartialFile:
    """Each method may be called again for the same piece, also by the next supervisor."""

    def __init__(self, home: Home, file_id: str) -> None:
        if not _ID.fullmatch(file_id):
            raise FleetError(Code.INVALID_ARGUMENT, "That is no id of a file.")
        self._name = f".browserfleet-{file_id}.part"
        self._note = _notes(home) / file_id
        self._receipt = _receipts(home) / file_id

    def write(self, wanted: Path, offset: int, data: bytes) -> None:
        partial = wanted.with_name(self._name)
        with self._discarded_on_failure():
            if not offset:
                write_atomically(self._note, os.fsencode(partial))
                wanted.parent.mkdir(parents=True, exist_ok=True)
                partial.touch()
            if not partial.exists() or partial.stat().st_size < offset:
                raise FleetError(Code.NOT_FOUND, f"{wanted.name} was deleted while it was written. Try again.")
            with partial.open("r+b") as file:
                file.seek(offset)
                file.write(data)

    def finish(self, wanted: Path, *, unique: bool) -> tuple[Path, int]:
        """Its path and size. Unless the name is to be `unique`, it replaces the file that is there."""
        partial = wanted.with_name(self._name)
        with self._discarded_on_failure():
            found = partial.stat()
            for number in itertools.count(1):
                path = wanted if number == 1 else wanted.with_stem(f"{wanted.stem}-{number}")
                if unique and os.path.lexists(path):
                    continue
                receipt = _Receipt(os.fsencode(path), found.st_ino, found.st_size)
                write_atomically(self._receipt, msgspec.json.encode(receipt))
                if (_claim if unique else _replace)(partial, path):
                    self.discard()
                    return path, found.st_size
        raise AssertionError

    def finished_as(self) -> tuple[Path, int] | None:
        with ignoring("it was never finished, or is gone again", OSError, msgspec.DecodeError):
            receipt = msgspec.json.decode(self._receipt.read_bytes(), type=_Receipt)
            path = Path(os.fsdecode(receipt.path))
            found = path.stat()
            if (found.st_ino, found.st_size) == (receipt.inode, receipt.size):
                return path, receipt.size
        return None

    def discard(self) -> None:
        with ignoring("there is no such file, or the next sweep tries again", OSError):
            if partial := self._noted_path():
                partial.unlink(missing_ok=True)
            self._note.unlink()

    def idle_seconds(self) -> float:
        with ignoring("the partial file is yet to be made, or has been deleted", OSError):
            return time.time() - (self._noted_path() or self._note).stat().st_mtime
        return time.time() - self._note.stat().st_mtime

    def _noted_path(self) -> Path | None:
        path = Path(os.fsdecode(self._note.read_bytes()))
        return path if path.name == self._name else None

    @contextlib.contextmanager
    def _discarded_on_failure(self) -> Generator[None]:
        try:
            yield
        except (OSError, FleetError):
            self.discard()
            raise


def _claim(partial: Path, path: Path) -> bool:
    try:
        os.link(partial, path)  # Unlike a rename, it fails if another has taken the name meanwhile.
    except FileExistsError:
        return False
    except OSError:  # The file system has no links.
        if os.path.lexists(path):
            return False
        partial.rename(path)
    return True


def _replace(partial: Path, path: Path) -> bool:
    with ignoring("there is no earlier file, or the file system has no modes", OSError):
        shutil.copymode(path, partial)
    partial.replace(path)
    return True


def has_partial_files(home: Home) -> bool:
    with contextlib.suppress(OSError):
        return bool(os.listdir(_notes(home)))
    return False


def sweep_partial_files(home: Home, workers: Collection[str], is_foreign: Callable[[str], bool], since: float) -> None:
    """Removes those that will never be finished. `workers` were all that ran at the time `since`."""
    for note in _notes(home).glob("[!.]*"):
        with ignoring("it was finished meanwhile, or is none of ours", OSError, FleetError):
            partial = PartialFile(home, note.name)
            worker = note.name.partition("-")[0]
            is_orphan = worker not in (*workers, f"{SUPERVISOR}{os.getpid()}") and note.stat().st_mtime < since
            if partial.idle_seconds() > ABANDONED_SECONDS or (is_orphan and not is_foreign(worker)):
                partial.discard()


def trim_receipts(home: Home) -> None:
    with ignoring("the next round tries again", OSError):
        for path in sorted(_receipts(home).iterdir(), key=lambda path: path.stat().st_mtime)[:-MOST_RECEIPTS]:
            path.unlink()


def own_file_id() -> str:
    return f"{SUPERVISOR}{os.getpid()}-{os.urandom(8).hex()}"


def own_partial_file(home: Home) -> PartialFile:
    return PartialFile(home, own_file_id())
