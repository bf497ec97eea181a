"""Looks into a server's browser over a debugging port of its own, so that the server has no part in it."""

import asyncio
import itertools
import json
import shlex
import time
from pathlib import Path
from typing import Any

import httpx2
import websockets
from harness.programs import free_port

ON_SCREEN = """[
  location.href,
  document.body?.innerText,
  ...[...document.querySelectorAll("input, textarea, select")]
    .filter((field) => field.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
    .map((field) => `${field.value} ${field.checked}`),
].join("\\n")"""


class PageError(Exception):
    """A script failed, as it may while the page loads."""


class Witness:
    def __init__(self, browser: str, folder: Path) -> None:
        self._port = free_port()
        self._ids = itertools.count()
        self.executable = folder / "chromium"
        """For the server to launch. It reaches no other host."""
        command = [browser, f"--remote-debugging-port={self._port}"]
        command += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
        self.executable.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        self.executable.chmod(0o755)

    async def attach(self, url: str) -> None:
        """To the tab that shows this address."""
        async with httpx2.AsyncClient(trust_env=False) as client:
            targets = (await client.get(f"http://127.0.0.1:{self._port}/json")).json()
        [tab] = [each for each in targets if each["url"] == url]
        self._socket = await websockets.connect(tab["webSocketDebuggerUrl"], max_size=None, proxy=None)

    async def close(self) -> None:
        await self._socket.close()

    async def evaluate(self, expression: str) -> Any:
        number = next(self._ids)
        params = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        await self._socket.send(json.dumps({"id": number, "method": "Runtime.evaluate", "params": params}))
        answer: dict[str, Any] = {}
        async with asyncio.timeout(30):
            while answer.get("id") != number:
                answer = json.loads(await self._socket.recv())
        if failure := answer.get("error") or answer["result"].get("exceptionDetails"):
            raise PageError(failure.get("exception", {}).get("description", failure))
        return answer["result"]["result"].get("value")

    async def screen(self) -> str:
        """The address, the text and the fields' values. White space is left out, since a blinking cursor may be one."""
        try:
            return "".join((await self.evaluate(ON_SCREEN)).split())
        except PageError:
            return ""

    async def screen_at_rest(self, seconds: float) -> str:
        """Once it has stayed the same for so long, or after ten seconds."""
        screen = await self.screen()
        started = changed = time.monotonic()
        while time.monotonic() < min(changed + seconds, started + 10):
            await asyncio.sleep(0.1)
            if (now := await self.screen()) != screen:
                screen = now
                changed = time.monotonic()
        return screen
