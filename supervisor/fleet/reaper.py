"""Finding the processes that a home's workers have started, even after their parents have died."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable

import psutil

from ...shared import system
from ...shared.ignoring import ignoring
from ...shared.processes import OWNER_FLAG, OWNER_VARIABLE, UNREADABLE, ProcessTree, kill_all

KILL_SECONDS = 10
WORKER_MODULE = "browserfleet.worker"


def by_worker(home_tag: str) -> dict[str, set[psutil.Process]]:
    """Our processes under the name of their worker.

    Chromium overwrites its environment and joins its arguments, and only its first process has our flag. Its
    other processes are found as descendants or, once orphaned, as members of the group that it leads.
    """
    found: dict[str, set[psutil.Process]] = defaultdict(set)
    for pid in psutil.pids():
        with ignoring("a process ended, or is another user's", *UNREADABLE):
            process = psutil.Process(pid)
            if name := _worker_of(process, home_tag):
                found[name].add(process)
    tree = ProcessTree()
    return defaultdict(set, {name: tree.with_descendants(marked) for name, marked in found.items()})


def _worker_of(process: psutil.Process, home_tag: str) -> str | None:
    with ignoring("its arguments may tell", SystemError):
        tag, _, name = process.environ().get(OWNER_VARIABLE, "").partition(":")
        if tag == home_tag:
            return name
    line = " ".join(process.cmdline())
    match = re.search(rf"(?:^| ){OWNER_FLAG}{home_tag}:(\w+)(?: |$)", line)
    # A search for our flag has it among its arguments too, but is neither a browser nor a worker.
    return match[1] if match and ("--remote-debugging-" in line or f" -m {WORKER_MODULE} " in line) else None


def orphans_in_group(leader: int, folder: str) -> set[psutil.Process]:
    """What a dead browser left. The group's number alone may have been reused, so each must also run in our folder."""
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        with ignoring("a process ended, or is another user's", *UNREADABLE):
            if system.process_group(pid) == leader:
                process = psutil.Process(pid)
                # A sandboxed process has changed its root, and so its working directory.
                if process.cwd().startswith((folder, "/proc/")):
                    found.add(process)
    return found


async def end(processes: Iterable[psutil.Process]) -> int:
    killed = kill_all(processes)
    with ignoring("a killed process lingers, and the next round finds it", TimeoutError):
        async with asyncio.timeout(KILL_SECONDS):
            for process in killed:
                await process.exited()
    return len(killed)
