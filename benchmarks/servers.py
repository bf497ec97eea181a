"""Each server behind the same few steps, used as its own documentation says."""

import asyncio
import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
from harness import Bed, packages, peers
from harness.bed import COMMAND


class Line:
    """A bare MCP client over stdio, so that the client's own cost stays out of the figures."""

    async def open(self, command, folder, environment):
        self.process = await asyncio.create_subprocess_exec(
            *command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            limit=2**28,
        )
        self._ids = itertools.count()
        await self.request(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "benchmark", "version": "1"},
        )
        self._send(method="notifications/initialized")
        return self

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def request(self, method, **params):
        self._send(id=(number := next(self._ids)), method=method, params=params)
        while (message := json.loads(await self.process.stdout.readline())).get("id") != number or "method" in message:
            pass
        return message["result"]

    async def call(self, tool, **arguments):
        result = await self.request("tools/call", name=tool, arguments=arguments)
        text = "\n".join(part.get("text") or f"[{part['mimeType']}]" for part in result["content"])
        assert not result.get("isError"), f"{tool}: {text[:500]}"
        return text


class Server:
    """One client of one server. Every step returns the text that an agent would be shown."""

    REF = r"ref=(\w+)"

    def __init__(self, label, browser, *flags, fastest=False):
        self.label, self.browser, self.flags, self.fastest = label, browser, flags, fastest

    async def start(self):
        # Short, since socket paths lie under it. Its processes are known by running in it.
        self.folder = Path(tempfile.mkdtemp(prefix="peer-")).resolve()
        variables = {**os.environ, **packages.NO_TELEMETRY, "HOME": str(self.folder), "TMPDIR": str(self.folder)}
        variables |= {"AGENT_BROWSER_EXECUTABLE_PATH": self.browser, "AGENT_BROWSER_ARGS": "--no-sandbox"}
        self.line = await Line().open(self.command(), self.folder, variables)
        return self

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.cwd().startswith(str(self.folder)):
                    found.append(process)
        return found

    async def stop(self):
        self.line.process.stdin.close()
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        await self.line.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    async def ref(self, name, page):
        return re.search(self.REF, next(line for line in page.splitlines() if f'button "{name}"' in line))[1]


class PlaywrightMcp(Server):
    def command(self):
        quick = ["--timeout-settle", "0", "--snapshot-mode", "none"] * self.fastest
        return peers.playwright_mcp(self.browser, "--viewport-size", "1280x720", *quick, *self.flags)

    async def _see(self, reply):
        """By default an action saves a snapshot and links to it, and reading that file is the quickest way to see."""
        saved = re.search(r"\[Snapshot\]\((.*?)\)", reply)
        return (self.folder / saved[1]).read_text() if saved else await self.line.call("browser_snapshot")

    async def navigate(self, url):
        return await self._see(await self.line.call("browser_navigate", url=url))

    async def click(self, ref):
        return await self._see(await self.line.call("browser_click", target=ref))

    async def evaluate(self, expression):
        return await self.line.call("browser_evaluate", function=f"() => {expression}")

    async def screenshot(self):
        return await self.line.call("browser_take_screenshot")


class ChromeDevtoolsMcp(Server):
    REF = r"uid=(\w+)"

    def command(self):
        return peers.chrome_devtools_mcp(self.browser)

    async def navigate(self, url):
        await self.line.call("navigate_page", pageId=1, url=url)
        return await self.line.call("take_snapshot", pageId=1)

    async def click(self, ref):
        return await self.line.call("click", pageId=1, uid=ref, includeSnapshot=True)

    async def evaluate(self, expression):
        return await self.line.call("evaluate_script", pageId=1, function=f"() => {expression}", waitForStableDom=False)

    async def screenshot(self):
        return await self.line.call("take_screenshot", pageId=1)


class AgentBrowser(Server):
    def command(self):
        return peers.agent_browser()

    async def navigate(self, url):
        await self.line.call("agent_browser_open", url=url)
        return await self.line.call("agent_browser_snapshot", interactive=False)

    async def click(self, ref):
        await self.line.call("agent_browser_click", selector=f"@{ref}")
        return await self.line.call("agent_browser_snapshot", interactive=False)

    async def evaluate(self, expression):
        return await self.line.call("agent_browser_eval", script=expression)

    async def screenshot(self):
        return await self.line.call("agent_browser_screenshot")


class Browserfleet(PlaywrightMcp):
    """With no `browser`, it makes its own choice of build."""

    async def start(self, beside=None, **config):
        """`beside` is a client whose supervisor this one shares."""
        self.folder = Path(tempfile.mkdtemp(prefix="ours-")).resolve()
        self.bed, self._guest = beside.bed if beside else Bed(self.folder, **config), bool(beside)
        self.line = await Line().open(self.command(), self.folder, self.bed.environment)
        return self

    def command(self):
        return [COMMAND, *(["--executable-path", self.browser] if self.browser else []), *self.flags]

    def processes(self):
        """Shim and supervisor run in our folder."""
        return [*super().processes(), *([] if self._guest else self.bed.processes())]

    async def stop(self):
        self.line.process.stdin.close()
        await self.line.process.wait()
        try:
            if not self._guest:
                await self.bed.close()
        finally:
            shutil.rmtree(self.folder)

    async def _see(self, reply):
        return reply

    async def ref(self, name, page):
        button = f'button "{name}"'
        page = page if button in page else await self.line.call("browser_find", text=name)
        return await super().ref(name, page[page.index(button) :])  # A table's row is one line, with many refs.
