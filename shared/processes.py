"""Processes named by pid and start time, so that a reused pid is never taken for one of ours."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Iterable

import psutil
from msgspec import Struct

from . import system
from .ignoring import ignoring

OWNER_FLAG = "--browserfleet-owner="
OWNER_VARIABLE = "BROWSERFLEET_OWNER"


class ProcessId(Struct, frozen=True, array_like=True):
    pid: int
    started: float
    boot: str = ""
    """Services get much the same pids and start times at every boot."""

    @classmethod
    def of(cls, process: psutil.Process) -> "ProcessId":
        # Setting the clock must not change who a process is. It moves only the boot time on Windows, elsewhere both.
        clock_origin = 0 if system.HAS_FIXED_START_TIMES else psutil.boot_time()
        return cls(process.pid, process.create_time() - clock_origin, system.boot_id())

    def find(self) -> psutil.Process | None:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            found = self.of(process)
            is_same = found.boot == self.boot and abs(found.started - self.started) < 0.5
            if is_same and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    async def exited(self) -> None:
        descriptor = system.exit_descriptor(self.pid)
        if descriptor is None:
            while self.find():
                await asyncio.sleep(0.1)
            return
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(descriptor, ended.set)
        try:
            if self.find():
                await ended.wait()
        finally:
            loop.remove_reader(descriptor)
            os.close(descriptor)


class Watched:
    """A process whose life is asked after at every call. Reading /proc each time would cost a millisecond."""

    def __init__(self, process: psutil.Process) -> None:
        self.id = ProcessId.of(process)
        self._descriptor = system.exit_descriptor(process.pid)

    def is_alive(self) -> bool:
        if self._descriptor is None:
            return self.id.find() is not None
        return not system.has_exited(self._descriptor)


def with_descendants(roots: Iterable[psutil.Process]) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for root in roots:
        if root not in found:
            with ignoring("the process has ended", psutil.Error):
                found.update([root, *root.children(recursive=True)])
    return found


def kill_all(processes: Iterable[psutil.Process]) -> list[ProcessId]:
    killed: list[ProcessId] = []
    for process in processes:
        with ignoring("the process has ended, or is not ours to kill", psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                identity = ProcessId.of(process)
                process.kill()
                killed.append(identity)
    return killed


def describe_exit(code: int | None) -> str:
    if code is None:
        return "ended"
    return f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
