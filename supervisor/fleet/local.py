"""Workers as processes of this machine."""

import asyncio
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import msgspec
import psutil

from ...shared import system, wire
from ...shared.errors import Code, FleetError, file_error
from ...shared.home import NO_REGISTRY, Home
from ...shared.ignoring import ignoring
from ...shared.processes import (
    OWNER_FLAG,
    OWNER_VARIABLE,
    UNREADABLE,
    ProcessId,
    describe_exit,
    memory_of,
    with_descendants,
)
from ...shared.settings import LogLevel
from ...shared.tasks import first_of
from ..browsers import resolve
from ..link import neutral_environment
from . import reaper
from .launcher import Activity, ExitCheckpoint, Placement, WorkerRecord
from .reaper import WORKER_MODULE
from .worker_log import WorkerLog

START_SECONDS = 120
FRESH_SECONDS = 5
"""For so long, the files of another supervisor's worker that does not run may still be needed."""
SAMPLE_SECONDS = 0.2
BUSY_SHARE = 0.15


def new_worker_name(identity: str) -> str:
    """It begins with its home's identity, since a deleted home and a new one at its path have the same tag."""
    return identity + secrets.token_hex(4)


def is_foreign(name: str, identity: str) -> bool:
    """Whether the worker belongs to another registry. The names of the first release are too short to say."""
    return len(name) == len(new_worker_name(identity)) and not name.startswith(identity)


def folder_of(home: Home, name: str) -> Path:
    return system.temporary_root() / f"bf-{home.tag}-{name}"


class LocalWorker:
    def __init__(self, home: Home, record: WorkerRecord, child: "subprocess.Popen[bytes] | None" = None) -> None:
        self.record = record
        self._home, self._child = home, child
        self._log = WorkerLog(home, record.name)
        self._exit_checkpoint = _exit_checkpoint_path(home, record.name)

    async def listening(self) -> None:
        if self._child and self._child.stdout and not self.record.endpoint:
            with ignoring("a worker that names no endpoint is reported as hung", TimeoutError):
                line = (
                    (await asyncio.wait_for(asyncio.to_thread(self._child.stdout.readline), START_SECONDS))
                    .decode()
                    .strip()
                )
                self.record.endpoint, _, self.record.server_key = line.partition("\t")
        if not self.record.endpoint:
            raise FleetError(
                Code.LAUNCH_FAILED,
                f"The worker {await first_of(self.exited(), asyncio.sleep(1, 'hung'))} as it started.",
            )

    async def localise(self, spec: wire.LaunchSpec) -> wire.LaunchSpec:
        return msgspec.structs.replace(spec, executable=resolve(spec.executable, os.environ.get("PATH", os.defpath)))

    async def launched(self, processes: wire.Processes) -> None:
        self.record.processes = processes

    def trim_log(self) -> None:
        self._log.trim()

    def is_alive(self) -> bool:
        return self.record.processes.worker.find() is not None

    async def exited(self) -> str:
        await self.record.processes.worker.exited()
        return describe_exit(self._child.poll() if self._child else None)

    async def browser_exit(self) -> int | None:
        return self._log.browser_exit()

    async def stderr_tail(self) -> str:
        return self._log.last_errors()

    def _main_processes(self) -> dict[str, psutil.Process]:
        known = msgspec.structs.asdict(self.record.processes)
        return {name: process for name, identity in known.items() if identity and (process := identity.find())}

    async def activity(self) -> Activity:
        processes = self._main_processes()
        states: dict[str, str] = {}
        for name, process in processes.items():
            with ignoring("a process ended while it was measured", psutil.Error):
                states[name] = process.status()
        suspended = [
            name for name, state in states.items() if state in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        ]
        if system.NAME == "linux":
            wants_to_run = not {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP}.isdisjoint(states.values())
        else:  # Elsewhere a process that waits is said to be running too.
            before = _cpu_seconds(processes.values())
            await asyncio.sleep(SAMPLE_SECONDS)
            wants_to_run = _cpu_seconds(processes.values()) - before > BUSY_SHARE * SAMPLE_SECONDS
        # The worker's own timers tick even while its browser hangs.
        seconds = _cpu_seconds(process for name, process in processes.items() if name != "worker")
        return Activity(seconds, wants_to_run, next(iter(suspended), None))

    async def megabytes(self) -> float:
        def measure() -> float:
            total = 0
            for process in with_descendants(self._main_processes().values()):
                with ignoring("a process ended while it was measured", psutil.Error):
                    total += memory_of(process)
            return total / 2**20

        return await asyncio.to_thread(measure)

    def _family(self) -> set[psutil.Process]:
        family = reaper.by_worker(self._home.tag)[self.record.name] | with_descendants(self._main_processes().values())
        if (browser := self.record.processes.browser) and browser.boot == system.boot_id():
            family |= reaper.orphans_in_group(browser.pid, self.record.folder)
        return family

    async def destroy(self) -> ExitCheckpoint:
        # Again until none is left, since a process may start another while we look.
        for _ in range(5):
            if not await reaper.end(await asyncio.to_thread(self._family)):
                break
        if self._child:
            self._child.poll()
            if self._child.stdout:
                self._child.stdout.close()
        await asyncio.to_thread(self._log.archive)
        notices: ExitCheckpoint = []
        with ignoring("the worker left no exit checkpoint", OSError, msgspec.DecodeError):
            notices = msgspec.json.decode(self._exit_checkpoint.read_bytes(), type=ExitCheckpoint)
        await asyncio.to_thread(_remove, self._exit_checkpoint, Path(self.record.folder))
        return notices


class LocalLauncher:
    def __init__(self, home: Home, lease: float, log_level: LogLevel = "warning") -> None:
        self._log_level: LogLevel = log_level
        self._home, self._lease = home, lease
        self._spare: LocalWorker | None = None
        self._identity = home.identity()

    def new_name(self) -> str:
        return new_worker_name(self._identity)

    def is_foreign(self, name: str) -> bool:
        return self._identity != NO_REGISTRY and is_foreign(name, self._identity)

    def prepare_spare(self) -> None:
        """Starts a worker ahead of need, so that a launch or a recovery need not wait for it to load."""
        with ignoring("a launch starts its own worker, and reports the failure", FleetError):
            self._spare = self._spare or self.spawn(self.new_name(), is_spare=True)

    def start(self, placement: Placement) -> LocalWorker:
        spare, self._spare = self._spare, None
        return spare if spare and spare.is_alive() else self.spawn(self.new_name())

    def spawn(self, name: str, listening: wire.Listening | None = None, *, is_spare: bool = False) -> LocalWorker:
        home, secret = self._home, secrets.token_hex(16)
        folder, owner = folder_of(home, name), f"{home.tag}:{name}"
        environment = {
            **{name: value for name, value in neutral_environment().items() if not name.startswith("RAY_")},
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder)),
            OWNER_VARIABLE: owner,
            "DEBUG": "pw:browser",  # The browser's standard error and exit code.
            "DEBUG_COLORS": "0",
            "NODE_COMPILE_CACHE": str(home.root / "cache"),
        }
        boot = wire.Boot(
            secret=secret,
            folder=str(folder),
            lease=self._lease,
            exit_checkpoint=str(_exit_checkpoint_path(home, name)),
            listening=listening,
            log_level=self._log_level,
            protocol=wire.PROTOCOL,
            starter=ProcessId.of(psutil.Process()) if is_spare else None,
        )
        command = [sys.executable, "-P", "-m", WORKER_MODULE, OWNER_FLAG + owner]
        try:
            home.create()  # It may have been deleted, and has the worker's log.
            folder.mkdir(mode=0o700)
            with WorkerLog(home, name).path.open("ab") as errors:
                child = system.spawn_detached(
                    command, env=environment, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
                )
            assert child.stdin
            with child.stdin:
                child.stdin.write(msgspec.json.encode(boot) + b"\n")
        except OSError as error:
            _remove(folder)
            raise file_error(error, "start a worker") from error
        processes = wire.Processes(worker=ProcessId.of(psutil.Process(child.pid)))
        return LocalWorker(home, WorkerRecord(name=name, secret=secret, folder=str(folder), processes=processes), child)

    def find(self, record: WorkerRecord) -> LocalWorker:
        return LocalWorker(self._home, record)

    async def reap(self, wanted: Callable[[], Collection[str]], *, thorough: bool = True) -> int:
        home = self._home
        families = await asyncio.to_thread(reaper.by_worker, home.tag)
        files = [
            *system.temporary_root().glob(f"bf-{home.tag}-*"),
            *home.run.glob("will-*"),
        ]
        logs = WorkerLog.unarchived(home)
        # Asked after the search, so that a worker which started meanwhile is not taken for an orphan.
        names = {*wanted(), *([self._spare.record.name] if self._spare else [])}
        names |= self._left_to_others(families, files)
        ended = await reaper.end(process for name in families.keys() - names for process in families[name])
        await asyncio.to_thread(_remove, *(path for path in files if _worker_of(path) not in names))
        for worker_log in logs:
            if worker_log.name in names:
                worker_log.trim()
            else:
                worker_log.archive()
        return ended

    def _left_to_others(self, families: dict[str, set[psutil.Process]], files: list[Path]) -> set[str]:
        """A worker of another registry is ended by its own supervisor, or by its lease. What it leaves is reaped."""
        running = {name for name, family in families.items() if any(map(_is_worker, family))}
        fresh = {_worker_of(path) for path in files if _is_fresh(path)}
        return set(filter(self.is_foreign, running | fresh))

    async def dismiss_spare(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            await spare.destroy()


def _cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with ignoring("a process ended while it was measured", psutil.Error):
            total += sum(process.cpu_times()[:2])
    return total


def _exit_checkpoint_path(home: Home, name: str) -> Path:
    return home.run / f"will-{name}.json"


def _worker_of(path: Path) -> str:
    return path.stem.rpartition("-")[2]


def _is_worker(process: psutil.Process) -> bool:
    with ignoring("the process has ended", *UNREADABLE):
        return WORKER_MODULE in process.cmdline()
    return False


def _is_fresh(path: Path) -> bool:
    with ignoring("the file is gone", OSError):
        return time.time() - path.stat().st_mtime < FRESH_SECONDS
    return False


def _remove(*paths: Path) -> None:
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)
        with ignoring("the path was a folder, or is gone", OSError):
            path.unlink()
