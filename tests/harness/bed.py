"""A home of its own, with the processes that run in it."""

import asyncio
import contextlib
import inspect
import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import httpx2
import mcp
import psutil
from browserfleet.shared import system
from browserfleet.shared.home import Home
from browserfleet.shared.processes import memory_of
from browserfleet.supervisor import link
from mcp.client.streamable_http import streamable_http_client

from .agent import connect

COMMAND = str(Path(sys.executable).with_name("browserfleet"))
_PROGRAM = [sys.executable, *link.CLI_ARGUMENTS] if sys.platform == "win32" else [COMMAND]


async def eventually(condition, seconds=60):
    """The first true value of `condition`."""
    give_up = time.monotonic() + seconds
    while True:
        value = condition()
        if value := (await value if inspect.isawaitable(value) else value):
            return value
        assert time.monotonic() < give_up, f"Still false: {inspect.getsource(condition).strip()}"
        await asyncio.sleep(0.05)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(process) if isinstance(process, int) else process
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Bed:
    def __init__(self, folder, home=None, prefix=(), python=None, **config):
        self._command = [*prefix, *([python, *link.CLI_ARGUMENTS] if python else _PROGRAM)]
        self.home, self.cwd = Home.at(home or folder / "home"), folder.resolve() / "project"
        self.home.create()
        self.cwd.mkdir(exist_ok=True)
        self.environment = {
            **link.neutral_environment(),
            "BROWSERFLEET_HOME": str(self.home.root),
            "BROWSERFLEET_HEADLESS": "1",
        }
        self.configure(**config)
        self._agents, self._http_clients, self._servers = [], [], []

    def configure(self, **config):
        self.home.config.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in config.items()))

    async def agent(self, *flags, env=None, cwd=None, **options):
        """A new MCP client over stdio, with a shim of its own."""
        variables = {**self.environment, **(env or {})}
        server = mcp.StdioServerParameters(
            command=self._command[0], args=[*self._command[1:], *map(str, flags)], env=variables, cwd=cwd or self.cwd
        )
        self._agents.append(agent := await connect(server, **options))
        return agent

    def http(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http_clients.append(client := httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False))
        return client

    async def remote_agent(self, url, token, **options):
        self._agents.append(
            agent := await connect(streamable_http_client(url, http_client=self.http(token)), **options)
        )
        return agent

    def start(self, *arguments, env=None, **streams):
        variables = {**self.environment, **(env or {})}
        return subprocess.Popen(
            [*self._command, *map(str, arguments)], env=variables, cwd=self.cwd, encoding="utf-8", **streams
        )

    async def serve(self, *flags):
        """The address of its HTTP front."""
        self._servers.append(server := self.start("serve", "--port", 0, *flags, stderr=subprocess.PIPE))
        return re.search(r"http://\S+/mcp", await asyncio.to_thread(server.stderr.readline))[0]

    async def cli(self, *arguments, env=None, status=0):
        """What a command printed, on both streams."""
        process = self.start(
            *arguments, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        output, _ = await asyncio.to_thread(process.communicate)
        assert process.returncode == status, output
        return output.strip()

    def status(self):
        try:
            return link.ask(self.home, "status")
        except link.NotRunning:
            return {"pid": None, "instances": [], "sessions": []}

    def query(self, statement, *values):
        with contextlib.closing(sqlite3.connect(self.home.registry)) as registry:
            return registry.execute(statement, values).fetchall()

    def processes(self):
        """Workers and all that they started, found by their working directory and not as the reaper finds them."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if f"bf-{self.home.tag}-" in process.cwd():
                    found.append(process)
        return found

    def readings(self):
        """With `log_level="debug"`: the elements that each has read, its lines, and what kept it from reusing any."""
        logs = "".join(log.read_text("utf-8") for log in self.home.logs.glob("worker-*.log"))
        found = re.findall(r"Read (\d+) elements for (\d+) lines. Obstacle to reuse: (.*)", logs)
        return [(int(elements), int(lines), obstacle) for elements, lines, obstacle in found]

    def temporary_folders(self):
        return list(system.temporary_root().glob(f"bf*-{self.home.tag}-*"))

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.close()

    async def close(self):
        await asyncio.gather(*(agent.leave() for agent in self._agents))
        await asyncio.gather(*(client.aclose() for client in self._http_clients))
        await self.cli("stop")
        for server in self._servers:
            await asyncio.to_thread(server.communicate)
            assert server.returncode == 0
        left = self.processes()
        for process in left:
            process.kill()
        assert not left and not self.temporary_folders()
        logs = (self.home.supervisor_log, self.home.supervisor_errors)
        log = "".join(each.read_text("utf-8", "replace") for each in logs if os.path.exists(each))
        assert "Traceback" not in log, log


def megabytes(processes):
    total = 0
    for process in set(processes):
        with contextlib.suppress(psutil.Error):
            total += memory_of(process) / 2**20
    return total
