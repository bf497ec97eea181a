"""Start-up, memory and throughput. Each server runs alone, since PSS divides shared pages among all who map them."""

import asyncio
import contextlib
import copy
import re
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from harness import Bed, connect, peers
from harness.bed import megabytes
from servers import Browserfleet, PlaywrightMcp
from steps import button_page

AGENTS = 20
SETTLE_SECONDS = 3
"""Before memory is read."""


class Fleets:
    def __init__(self, servers, site, results, rounds):
        self.servers, self.results, self.rounds, self.url = servers, results, rounds, site.page(button_page())

    async def first_page(self, measure, server, getting_ready):
        started = time.perf_counter()
        await getting_ready
        reply = await server.navigate(self.url)
        self.results.add(measure, server.label, (time.perf_counter() - started) * 1000, "Nothing yet" in reply)

    async def starts(self):
        for _ in range(max(1, self.rounds // 5)):
            for server in self.servers:
                await self.first_page("first page", server, self.listed(server))
                await asyncio.sleep(SETTLE_SECONDS)
                self.results.add("memory, one agent", server.label, megabytes(server.processes()))
                if isinstance(server, Browserfleet):
                    second = copy.copy(server)
                    await self.first_page("first page, second client", second, second.start(beside=server))
                    await second.stop()
                await server.stop()
                if isinstance(server, Browserfleet):
                    await self.one_more_instance(server)

    async def listed(self, server):
        started = time.perf_counter()
        tools = (await (await server.start()).line.request("tools/list"))["tools"]
        self.results.add("initialize and tools/list", server.label, (time.perf_counter() - started) * 1000, bool(tools))

    async def one_more_instance(self, server):
        with tempfile.TemporaryDirectory() as folder:
            served = copy.copy(server)
            served.bed = Bed(Path(folder))
            await served.bed.serve()
            client = await copy.copy(server).start(beside=served)
            await client.navigate(self.url)
            await asyncio.sleep(SETTLE_SECONDS)
            await self.first_page("first page, one more instance", client, client.line.call("launch_browser"))
            await client.stop()
            await served.bed.close()

    async def crowds(self):
        for server in self.servers:
            clients = []
            async with contextlib.AsyncExitStack() as stack:
                for _ in range(AGENTS):
                    client, shares = copy.copy(server), clients and isinstance(server, Browserfleet)
                    await (client.start(beside=clients[0][0]) if shares else client.start())
                    stack.push_async_callback(client.stop)
                    clients.append((client, await client.ref("Add", await client.navigate(self.url))))
                await asyncio.sleep(SETTLE_SECONDS)
                used = megabytes(process for client, _ in clients for process in client.processes())
                self.results.add("memory, 20 agents", server.label, used)
                await self.throughput(server.label, clients)

    async def throughput(self, label, clients):
        async def work(client, ref):
            number = 0
            while time.perf_counter() < end:
                right = f"Result {(number := number + 1)}." in await client.click(ref)
                if start < time.perf_counter() < end:
                    done.append(right)

        done, start = [], time.perf_counter() + 3
        end = start + self.rounds / 2
        await asyncio.gather(*(work(*each) for each in clients))
        self.results.add("steps per second, 20 sessions", label, len(done) / (end - start), all(done))

    async def over_http(self):
        for server in self.servers:
            if isinstance(server, PlaywrightMcp):
                with tempfile.TemporaryDirectory() as folder:
                    serve = self.our_http if isinstance(server, Browserfleet) else self.their_http
                    self.results.add("memory, 20 agents over HTTP", server.label, await serve(server, Path(folder)))

    async def memory_with(self, agents, processes):
        for agent in agents:
            await agent.go(self.url)
        await asyncio.sleep(SETTLE_SECONDS)
        used = megabytes(processes())
        for agent in agents:
            await agent.leave()
        return used

    async def our_http(self, server, folder):
        bed = Bed(folder)
        url, token = await bed.serve(*server.command()[1:]), await bed.cli("token", "create", "--private-network")
        agents = [await bed.remote_agent(f"{url}?session={number}", token) for number in range(AGENTS)]
        used = await self.memory_with(agents, lambda: [psutil.Process(bed.status()["pid"]), *bed.processes()])
        await bed.close()
        return used

    async def their_http(self, server, folder):
        """With --isolated, its clients get a context each in one browser."""
        command = peers.playwright_mcp(server.browser, "--host", "127.0.0.1", "--port", "0")
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as child:
            url, process = re.search(r"http://\S+", child.stderr.readline())[0], psutil.Process(child.pid)
            try:
                agents = [await connect(f"{url}/mcp", mode="legacy") for _ in range(AGENTS)]
                return await self.memory_with(agents, lambda: [process, *process.children(recursive=True)])
            finally:
                child.terminate()
