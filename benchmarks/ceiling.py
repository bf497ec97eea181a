"""The supervisor's own ceiling, against stand-in workers that have no browser and answer at once.

uv run python benchmarks/ceiling.py
"""

import asyncio
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import msgspec
import psutil
import zmq.asyncio

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browserfleet.shared import system
from browserfleet.shared.home import Home
from browserfleet.shared.settings import SupervisorSettings
from browserfleet.supervisor.fleet.launcher import WorkerRecord
from figures import percentile, table
from harness.stand_in import StandInLauncher, StandInWorker

INSTANCES, CALLS = 1_000, 1_000


async def host_workers(folder):
    """All stand-ins, in one process. The last socket echoes, for the bare server."""
    system.raise_file_limit()
    launcher = StandInLauncher()
    workers = [StandInWorker(launcher, number, f"ipc://{folder}/{number}") for number in range(INSTANCES)]
    (echo := zmq.asyncio.Context.instance().socket(zmq.ROUTER)).bind(f"ipc://{folder}/echo")
    print(msgspec.json.encode([worker.record for worker in workers]).decode(), flush=True)
    while True:
        await echo.send_multipart(await echo.recv_multipart())


class Hosted(StandInWorker):
    """The supervisor's handle on a stand-in in the other process."""

    def __init__(self, launcher, record):
        self._launcher, self.record, self._ended = launcher, record, asyncio.Event()

    def kill(self):
        self._ended.set()


async def supervise(folder):
    from browserfleet.supervisor.daemon.server import Supervisor
    from browserfleet.supervisor.link import Client

    records, launcher = iter(msgspec.json.decode(input(), type=list[WorkerRecord])), StandInLauncher()
    launcher.start = lambda _: Hosted(launcher, next(records))
    settings = SupervisorSettings(max_instances=INSTANCES, max_sessions=INSTANCES, max_launches=50)
    supervisor = Supervisor(Home.at(f"{folder}/home"), settings, Client(), on_demand=False, launcher=launcher)
    print("listening", flush=True)
    await supervisor.run()


async def serve_bare(folder):
    """The SDK's low-level server on the same kind of stream, with one ZeroMQ round trip in its one tool."""
    import mcp_types as types
    from browserfleet.supervisor.front.protocol import _Lines
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

    async def call(_context, params):
        await socket.send(msgspec.msgpack.encode(params.arguments))
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=str(msgspec.msgpack.decode(await socket.recv())))]
        )

    (socket := zmq.asyncio.Context.instance().socket(zmq.DEALER)).connect(f"ipc://{folder}/echo")
    server, loop, reader = (
        Server("bare", on_call_tool=call, get_tool_input_schema=lambda _: None),
        asyncio.get_running_loop(),
        asyncio.StreamReader(),
    )
    server.middleware.clear()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
    lines = _Lines(
        reader,
        asyncio.StreamWriter(*await loop.connect_write_pipe(asyncio.streams.FlowControlMixin, sys.stdout), None, loop),
    )
    async with stdio_server(lines, lines) as streams:
        await server.run(*streams, server.create_initialization_options())


async def cpu_per_call(process, call):
    before = sum(process.cpu_times()[:2])
    for _ in range(CALLS):
        await call()
    return (sum(process.cpu_times()[:2]) - before) / CALLS * 1000


async def measure(folder, round_count, idle_seconds):
    from harness import Bed
    from harness.bed import COMMAND, megabytes
    from servers import Line

    def role(name):
        return [sys.executable, __file__, "--role", name, folder]

    bed, pipes = Bed(Path(folder)), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(role("host_workers"), **pipes) as workers,
        subprocess.Popen(role("supervise"), **pipes) as child,
    ):
        try:
            print(workers.stdout.readline(), end="", file=child.stdin, flush=True)
            child.stdout.readline()
            ours, bare = [
                await Line().open(command, folder, bed.environment) for command in ([COMMAND], role("serve_bare"))
            ]
            supervisor, sessions = psutil.Process(child.pid), itertools.cycle(map(str, range(INSTANCES)))
            for _ in range(INSTANCES):
                await ours.call("launch_browser", session=next(sessions))
            kinds = {
                "bare SDK and one ZeroMQ hop": (
                    psutil.Process(bare.process.pid),
                    lambda: bare.call("echo", session="0"),
                ),
                "a call that reads": (supervisor, lambda: ours.call("browser_snapshot", session=next(sessions))),
                "an action": (supervisor, lambda: ours.call("browser_click", ref="e1", session=next(sessions))),
            }
            rounds = [{name: await cpu_per_call(*kind) for name, kind in kinds.items()} for _ in range(round_count)]
            costs = {name: percentile([each[name] for each in rounds], 50) for name in kinds}
            rows = [[name, f"{cost:.2f}", f"{cost / next(iter(costs.values())):.2f}"] for name, cost in costs.items()]
            print(table(["with stand-in workers", "CPU ms per call", "ratio"], rows))
            supervisor.cpu_percent()
            time.sleep(idle_seconds)
            idle, running = (
                supervisor.cpu_percent(),
                sum(each["state"] == "running" for each in bed.status()["instances"]),
            )
            print(f"{running:,} instances, idle: {idle:.1f}% of a core, {megabytes([supervisor]):.0f} MB")
            for line in (ours, bare):
                line.process.kill()
                await line.process.wait()
        finally:
            child.kill()
            workers.kill()


@click.command()
@click.option("--rounds", default=15, type=click.IntRange(1))
@click.option("--idle-seconds", default=20, type=click.IntRange(1))
@click.option("--role", nargs=2, hidden=True, help="The function that a child process runs, and its folder.")
def main(rounds, idle_seconds, role):
    if role:
        name, folder = role
        asyncio.run(globals()[name](folder))
    else:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(measure(folder, rounds, idle_seconds))


if __name__ == "__main__":
    main()
