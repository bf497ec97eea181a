"""An agent on each server. It knows only what it was shown, and pays for each call and each file that it reads."""

import contextlib
import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from browserfleet.shared.settings import STRUCTURED
from browserfleet.supervisor.client.reply import Reply
from servers import PlaywrightMcp

from .views import Target, View, has_text


class Refused(Exception):
    """The server answered with an error, or never showed the element."""


@dataclass
class Account:
    """Of one step."""

    bytes: int = 0
    seconds: float = 0
    unread_bytes: int = 0
    """In snapshot files that a reply pointed to, and that the agent could do without."""
    stale_refs: int = 0
    views: list[View] = field(default_factory=list[View])
    """From the step's last action on."""

    @property
    def text(self) -> str:
        return "\n".join(view.text for view in self.views)


class Agent:
    is_peer: bool
    STALE: str

    def __init__(self, server: PlaywrightMcp, origin: str, verbose: bool) -> None:
        self.server = server
        self.origin = origin
        self.account = Account()
        self._verbose = verbose
        self._memory: list[View] = []

    async def call(self, tool: str, **arguments: Any) -> str:
        meta = {} if self.is_peer else {"_meta": {STRUCTURED: True}}
        started = time.perf_counter()
        result = await self.server.line.request("tools/call", name=tool, arguments=arguments, **meta)
        seconds = time.perf_counter() - started
        text = "\n".join(part.get("text", "") for part in result["content"])
        self.account.seconds += seconds
        self._pay(f"{tool} {str(arguments)[:300]} ({seconds * 1000:.0f} ms)", text)
        if result.get("isError"):
            raise Refused(text)
        self._take_in(tool, Reply(text, result.get("structuredContent") or {}))
        return text

    async def act(self, tool: str, **arguments: Any) -> str:
        """Each `Target` among the arguments becomes a ref. If one is stale, the agent looks again, once."""
        try:
            return await self._act(tool, arguments)
        except Refused as error:
            if not re.search(self.STALE, str(error)):
                raise
        self.account.stale_refs += 1
        self._memory.clear()
        return await self._act(tool, arguments)

    async def _act(self, tool: str, arguments: dict[str, Any]) -> str:
        resolved = await self._resolved(arguments)
        self.account.views.clear()
        return await self.call(tool, **resolved)

    async def _resolved(self, value: Any) -> Any:
        if isinstance(value, Target):
            return await self.ref(value)
        if isinstance(value, list):
            return [await self._resolved(each) for each in value]
        if isinstance(value, dict):
            return {key: await self._resolved(each) for key, each in value.items()}
        return value

    async def ref(self, target: Target) -> str:
        """From memory, or else by the cheapest look that shows it, or by waiting for it."""
        if not self.recall(target):
            self.read_file()
        if not self.recall(target) and isinstance(target.name, str) and not target.after:
            await self.call("browser_find", text=target.name)
        if not self.recall(target):
            await self.call("browser_snapshot")
        if not self.recall(target) and isinstance(target.name, str):
            with contextlib.suppress(Refused):
                await self.call("browser_wait_for", text=target.name, time=3)
                self.read_file()
        if ref := self.recall(target):
            return ref
        raise Refused(f"No reply shows {target}.")

    def recall(self, target: Target) -> str | None:
        removed: set[str] = set()
        for view in reversed(self._memory):
            for ref in view.refs(target):
                if ref not in removed:
                    return ref
            removed |= view.removed
        return self.recall(target.otherwise) if target.otherwise else None

    def missing(self, texts: list[str]) -> list[str]:
        """Those that it has not been shown since the last action."""
        return [text for text in texts if not has_text(self.account.text, text)]

    def read_file(self) -> bool:
        """The snapshot that the last reply pointed to, if there is one."""
        return False

    async def see_result(self) -> None:
        """What it takes to see the page after an action."""

    def _pay(self, heading: str, text: str) -> None:
        self.account.bytes += len(text.encode())
        if self._verbose:
            print(f"> {heading}\n{text}", flush=True)

    def _remember(self, reply: Reply, is_whole_page: bool) -> None:
        if is_whole_page:
            self._memory.clear()
        self._memory.append(view := View(reply))
        self.account.views.append(view)

    def _take_in(self, tool: str, reply: Reply) -> None:
        raise NotImplementedError


class OurAgent(Agent):
    is_peer = False
    STALE = r"^Error \[stale_ref\]"
    KEPT = "Its links to pages keep their refs"

    def _take_in(self, tool: str, reply: Reply) -> None:
        is_new_page = tool != "browser_snapshot" and "\n### Snapshot" in reply.text
        earlier = list(self._memory) if is_new_page and self.KEPT in reply.text else []
        self._remember(reply, is_whole_page=is_new_page)
        for view in earlier:
            view.keep_links({each["ref"] for each in reply.data["elements"]})
        self._memory[:0] = earlier


class PeerAgent(Agent):
    is_peer = True
    STALE = r"Ref \w+ not found"
    _file: Path | None = None
    _url = ""

    def _take_in(self, tool: str, reply: Reply) -> None:
        if (url := re.search(r"^- Page URL: ([^#\n]*)", reply.text, re.MULTILINE)) and url[1] != self._url:
            self._url = url[1]
            self._memory.clear()
        if link := re.search(r"\[Snapshot\]\((.*?)\)", reply.text):
            self._file = self.server.folder / link[1]
            self.account.unread_bytes += self._file.stat().st_size
        elif tool != "browser_find":
            self._file = None
        # The code repeats the arguments, and tells nothing of the page.
        self._remember(Reply(re.sub(r"(?s)### Ran Playwright code\n```js.*?\n```", "", reply.text)), False)

    def read_file(self) -> bool:
        if not self._file:
            return False
        text = self._file.read_text()
        self.account.unread_bytes -= self._file.stat().st_size
        self._pay(f"reads {self._file.name}", text)
        self._file = None
        self._remember(Reply(text), is_whole_page=True)
        return True

    async def see_result(self) -> None:
        if not self.read_file():
            await self.call("browser_snapshot")
