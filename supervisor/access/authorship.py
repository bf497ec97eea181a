"""Which files browserfleet has saved, and for which session. The notes are files, so they outlast a crash."""

import hashlib
import os
from pathlib import Path

import msgspec

from ...shared.home import Home, write_atomically
from ...shared.ignoring import ignoring

MOST_BYTES = 500_000
"""Of all notes, which is about 8,000 files."""


class Note(msgspec.Struct, array_like=True):
    session: str = ""
    stamp: tuple[int, int] | None = None
    """The file's size and time when we had written it."""


class Authorship:
    def __init__(self, home: Home, path: Path) -> None:
        self._path = path
        self._file = home.saved_files / hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:32]
        self._note = Note()
        with ignoring("we have not written that file", OSError, msgspec.DecodeError):
            self._note = msgspec.json.decode(self._file.read_bytes(), type=Note)

    @property
    def session(self) -> str:
        """The last that has set out to write it."""
        return self._note.session

    def is_as_we_left_it(self) -> bool:
        return self._note.stamp is not None and self._note.stamp == self._stamp()

    def claim(self, session: str) -> None:
        if session != self.session:
            self._write(Note(session, self._note.stamp))

    def written(self, session: str) -> None:
        self._write(Note(session, self._stamp()))

    def _stamp(self) -> tuple[int, int] | None:
        with ignoring("there is no such file", OSError):
            found = self._path.stat()
            return found.st_size, found.st_mtime_ns
        return None

    def _write(self, note: Note) -> None:
        with ignoring("without its note, the file is only not replaced later", OSError):
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            write_atomically(self._file, msgspec.json.encode(note))
