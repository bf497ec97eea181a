"""Processes named by pid and start time, so that a reused pid is never taken for one of ours."""

import asyncio
import contextlib
import os
import signal
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, cast

import psutil
from msgspec import Struct

from . import system
from .ignoring import ignoring

OWNER_FLAG = "--browserfleet-owner="
OWNER_VARIABLE = "BROWSERFLEET_OWNER"
UNREADABLE = (psutil.Error, OSError, SystemError)
"""The last comes from psutil on macOS, for the arguments or variables of some processes."""


def start_time(process: psutil.Process) -> float:
    """As the kernel has it. Outside Windows, psutil's public figure moves when the clock is corrected, as on waking."""
    return process.create_time() if system.NAME == "win32" else cast(Any, process)._proc.create_time(monotonic=True)


def is_zombie(process: psutil.Process) -> bool:
    """Windows has none, and would list every process to answer."""
    return system.NAME != "win32" and process.status() == psutil.STATUS_ZOMBIE


def memory_of(process: psutil.Process) -> int:
    """In bytes, with shared pages counted once. macOS tells that only to root, so there each process counts them."""
    if system.NAME == "darwin":
        return process.memory_info().rss
    return getattr(process.memory_full_info(), "pss" if system.NAME == "linux" else "uss")


class ProcessId(Struct, frozen=True, array_like=True):
    pid: int
    started: float
    boot: str = ""
    """Services get much the same pids and start times at every boot."""

    @classmethod
    def of(cls, process: psutil.Process) -> "ProcessId":
        return cls(process.pid, start_time(process), system.boot_id())

    def find(self) -> psutil.Process | None:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            found = self.of(process)
            is_same = found.boot == self.boot and abs(found.started - self.started) < 0.5
            if is_same and not is_zombie(process):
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


class ProcessTree:
    """Who has started whom, read once. Asking each process for its parent would list them all again on Windows."""

    def __init__(self) -> None:
        self._claimed: dict[int, list[int]] = defaultdict(list)
        for pid, parent in cast(Any, psutil)._ppid_map().items():
            self._claimed[parent].append(pid)

    def children(self, parent: psutil.Process) -> list[psutil.Process]:
        """An orphan on Windows keeps its parent's number, which a later process may get. A child is never older."""
        found: list[psutil.Process] = []
        for pid in self._claimed[parent.pid]:
            with ignoring("the process has ended, or is another user's", psutil.Error):
                if start_time(child := psutil.Process(pid)) >= start_time(parent):
                    found.append(child)
        return found

    def with_descendants(self, roots: Iterable[psutil.Process]) -> set[psutil.Process]:
        found = set(roots)
        unvisited = list(found)
        while unvisited:
            fresh = set(self.children(unvisited.pop())) - found
            found |= fresh
            unvisited += fresh
        return found


def with_descendants(roots: Iterable[psutil.Process]) -> set[psutil.Process]:
    return ProcessTree().with_descendants(roots)


def own_descendants() -> set[psutil.Process]:
    return with_descendants([psutil.Process()]) - {psutil.Process()}


def kill_all(processes: Iterable[psutil.Process]) -> list[ProcessId]:
    killed: list[ProcessId] = []
    for process in processes:
        with ignoring("the process has ended, or is not ours to kill", psutil.Error):
            if not is_zombie(process):
                identity = ProcessId.of(process)
                process.kill()
                killed.append(identity)
    return killed


def describe_exit(code: int | None) -> str:
    if code is None:
        return "ended"
    return f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
