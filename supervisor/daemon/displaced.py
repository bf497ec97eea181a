"""Supervisors whose home was deleted. They serve their clients to the end, and `stop` must still find them."""

import os

import msgspec
import psutil

from ...shared.home import Home, write_atomically
from ...shared.ignoring import ignoring
from ...shared.processes import ProcessId


def leave_note(home: Home) -> None:
    """Only in a home that someone else has made again."""
    note = home.run / f"displaced-{os.getpid()}"
    if home.address.exists() and not note.exists():
        with ignoring("the next tick tries again", OSError):
            write_atomically(note, msgspec.json.encode(ProcessId.of(psutil.Process())))


def end_all(home: Home) -> list[int]:
    """The pids of those that have been told to end."""
    told: list[int] = []
    for note in home.run.glob("displaced-*"):
        with ignoring("it has ended", OSError, msgspec.DecodeError, psutil.Error):
            identity = msgspec.json.decode(note.read_bytes(), type=ProcessId)
            note.unlink()
            if process := identity.find():
                process.terminate()
                told.append(process.pid)
    return told
