"""The lock that Chromium leaves in a user-data directory when it is killed."""

import os
import shutil
import socket
from pathlib import Path

import psutil

from ...shared.errors import Code, FleetError, file_error
from ...shared.ignoring import ignoring
from ...shared.processes import is_zombie


def release_stale_lock(directory: Path) -> None:
    """Chromium itself gives up on a lock from another host name, which a container gets at every start."""
    lock = directory / "SingletonLock"
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        host, _, pid = (os.readlink(lock) if lock.is_symlink() else "").rpartition("-")
        if host == socket.gethostname() and (holder := _holder(pid, lock.lstat().st_mtime)):
            advice = "Close that program, or use another profile."
            raise FleetError(Code.CONFLICT, f"{directory} is locked by the running process {pid} ({holder}). {advice}")
        for name in ("SingletonLock", "SingletonSocket", "SingletonCookie"):
            _remove(directory / name)
    except OSError as error:
        raise file_error(error, f"use {directory}") from error


def _remove(link: Path) -> None:
    """An archive, or a copy that follows links, makes a file or a folder of it."""
    if link.is_dir() and not link.is_symlink():
        shutil.rmtree(link)
    else:
        link.unlink(missing_ok=True)


def _holder(pid: str, locked_at: float) -> str | None:
    with ignoring("no living process holds it", psutil.NoSuchProcess, ValueError):
        process = psutil.Process(int(pid))
        # A process that is younger than the lock has only inherited the number.
        if not is_zombie(process) and process.create_time() < locked_at + 2:
            return process.name()
    return None
