"""Finding the processes that a home's workers have started, even after their parents have died."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable

import psutil

from ...shared import system
from ...shared.ignoring import ignoring
from ...shared.processes import OWNER_FLAG, OWNER_VARIABLE, kill_all

KILL_SECONDS = 10


def by_worker(home_tag: str) -> dict[str, set[psutil.Process]]:
    """Our processes under the name of their worker.

    Chromium overwrites its environment and joins its arguments, and only its first process has our flag. Its
    other processes are found as descendants or, once orphaned, as members of the group that it leads.
    """
    marker = re.compile(rf"(?:^| ){OWNER_FLAG}{home_tag}:(\w+)(?: |$)")
    found: dict[str, set[psutil.Process]] = defaultdict(set)
    children: dict[int, list[psutil.Process]] = defaultdict(list)
    for pid in psutil.pids():
        with ignoring("a process ended, or is another user's", psutil.Error, OSError):
            process = psutil.Process(pid)
            children[process.ppid()].append(process)
            tag, _, name = process.environ().get(OWNER_VARIABLE, "").partition(":")
            if tag == home_tag:
                found[name].add(process)
            # A search for our flag has it among its arguments too, but is no browser.
            elif (match := marker.search(line := " ".join(process.cmdline()))) and "--remote-debugging-" in line:
                found[match[1]].add(process)
    for family in found.values():
        unvisited = list(family)
        while unvisited:
            unvisited += (fresh := [child for child in children[unvisited.pop().pid] if child not in family])
            family.update(fresh)
    return found


def orphans_in_group(leader: int, folder: str) -> set[psutil.Process]:
    """What a dead browser left. The group's number alone may have been reused, so each must also run in our folder."""
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        with ignoring("a process ended, or is another user's", psutil.Error, OSError):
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
