"""A supervisor's hold on its home, which a person may delete or move while it runs."""

import os
from enum import Enum, auto

import filelock

from ...shared.errors import file_error
from ...shared.home import Home
from ...shared.ignoring import ignoring


class Standing(Enum):
    HELD = auto()
    UNLOCKED = auto()
    """The lock's file is gone, and the registry is still there."""
    MOVED = auto()
    """The lock is still ours, but the registry is no longer at its path."""
    DELETED = auto()


class Tenure:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock: filelock.BaseFileLock | None = None
        self._descriptor = -1
        """Of the lock's file, wherever that goes."""

    def acquire(self, seconds: float = 0) -> bool:
        """False if another holds the lock, which the system frees when its holder dies."""
        self._home.create()
        lock = filelock.FileLock(self._home.lock, mode=0o600)
        try:
            lock.acquire(timeout=seconds, poll_interval=0.002)
            descriptor = os.open(self._home.lock, os.O_RDONLY)
        except filelock.Timeout:
            return False
        except OSError as error:
            raise file_error(error, f"lock {self._home.lock}") from error
        if self._lock:
            os.close(self._descriptor)
        self._lock = lock
        self._descriptor = descriptor
        return True

    def release(self) -> None:
        if self._lock:
            os.close(self._descriptor)
            self._lock.release()
            self._lock = None

    def standing(self, identity: str) -> Standing:
        """`identity` is what the home had when its registry was opened."""
        held = os.fstat(self._descriptor)
        if self._home.identity() != identity:
            return Standing.MOVED if held.st_nlink else Standing.DELETED
        with ignoring("the lock's file is gone", FileNotFoundError):
            if os.path.samestat(held, self._home.lock.stat()):
                return Standing.HELD
        return Standing.UNLOCKED
