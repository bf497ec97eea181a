"""What runs on a cluster's node: the local launcher, for one worker. Nothing here knows of Ray."""

import asyncio
import os
from pathlib import Path

import msgspec

from ...shared import VERSION, wire
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.settings import LogLevel
from . import reaper
from .launcher import Activity, ExitCheckpoint, WorkerRecord
from .local import LocalLauncher

NODE_HOME = "BROWSERFLEET_NODE_HOME"


def _home(fleet: str) -> Home:
    """One for each supervisor's home, so that two fleets on one cluster never touch each other's processes."""
    home = Home.at(Path(os.environ.get(NODE_HOME, "~/.browserfleet-node"), fleet))
    home.create()
    return home


class Keeper:
    async def start(
        self, fleet: str, version: str, lease: float, name: str, listening: wire.Listening, log_level: LogLevel
    ) -> WorkerRecord:
        if version != VERSION:
            problem = f"The node {listening.host} has browserfleet {VERSION}, and the supervisor {version}."
            raise FleetError(Code.VERSION_MISMATCH, f"{problem} Install the same on every node.")
        self._home = _home(fleet)
        self._worker = LocalLauncher(self._home, lease, log_level).spawn(name, listening)
        await self._worker.listening()
        self._trimming = asyncio.create_task(self._trim_log())
        return self._worker.record

    async def _trim_log(self) -> None:
        while True:
            await asyncio.sleep(30)
            self._worker.trim_log()

    async def localise(self, spec: wire.LaunchSpec) -> wire.LaunchSpec:
        directory = spec.user_data_dir and str(self._home.user_data(Path(spec.user_data_dir).name))
        return await self._worker.localise(msgspec.structs.replace(spec, user_data_dir=directory, remote=True))

    async def launched(self, processes: wire.Processes) -> None:
        await self._worker.launched(processes)

    async def is_running(self) -> bool:
        """One that has yet to start counts."""
        return not hasattr(self, "_worker") or self._worker.is_alive()

    async def exited(self) -> str:
        return await self._worker.exited()

    async def browser_exit(self) -> int | None:
        return await self._worker.browser_exit()

    async def activity(self) -> Activity:
        return await self._worker.activity()

    async def megabytes(self) -> float:
        return await self._worker.megabytes()

    async def stderr_tail(self) -> str:
        return await self._worker.stderr_tail()

    async def destroy(self) -> ExitCheckpoint:
        return await self._worker.destroy() if hasattr(self, "_worker") else []


def survey(fleet: str) -> set[str]:
    """The names of this node's workers that have processes."""
    return set(reaper.by_worker(_home(fleet).tag))


def reap(fleet: str, orphans: set[str]) -> int:
    return asyncio.run(LocalLauncher(_home(fleet), 0).reap(lambda: survey(fleet) - orphans))
