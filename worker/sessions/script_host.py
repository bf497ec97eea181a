"""The Node process that runs one session's `browser_run_code`. It stays, so that routes and listeners last."""

import asyncio
import json
import os
import re
from pathlib import Path

import playwright

from ...shared import system
from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ..errors import StepError

_DRIVER = Path(playwright.__file__).with_name("driver")
_COLOURS = re.compile(r"\x1b\[\d+m")


class ScriptHost:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    @classmethod
    async def start(cls) -> "ScriptHost":
        process = await asyncio.create_subprocess_exec(
            os.environ.get("PLAYWRIGHT_NODEJS_PATH") or _DRIVER / system.program_name("node"),
            Path(__file__).with_suffix(".js"),
            _DRIVER / "package",
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            limit=256 * 1024 * 1024,
        )
        return cls(process)

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    async def run(self, job: dict[str, object]) -> str:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps(job).encode() + b"\n")
        try:
            line = await self._process.stdout.readline()
        except BaseException:  # The only way to stop running code is to end its process.
            await self.close()
            raise
        reply = json.loads(line) if line else {"error": "The code ended its own process."}
        if "error" in reply:
            raise StepError(Code.SCRIPT_ERROR, "{error:2000}", error=_COLOURS.sub("", reply["error"]))
        return reply["value"]

    async def close(self) -> None:
        with ignoring("it has ended by itself", ProcessLookupError):
            self._process.kill()
        await self._process.wait()
