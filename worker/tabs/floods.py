"""What a tab sends faster than it can be passed on. `patches/floods.js` holds that back, and reports it in bulk."""

import base64
import json
import time
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple

import msgspec
from playwright.async_api import Error, Request

from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase, phrase
from ...shared.text import well_formed
from ..page import scripts
from .devtools import Json, Listener
from .logs import ConsoleLog, NetworkLog

REPORT = "Floods.report"
LOAD_LASTS = 4
"""Seconds. The driver reports a heavy load once a second, so a longer silence is its end."""


class _Line(msgspec.Struct, array_like=True):
    dropped_before: int
    kind: str
    text: str
    url: str
    line_number: int


class _Load(msgspec.Struct, rename="camel"):
    what: str
    seconds: float
    is_new_page: bool


class _Report(msgspec.Struct, rename="camel"):
    lines: list[_Line] = []
    events: list[tuple[str, Json]] = []
    """Of the tab's own DevTools session, without those that a later one has made void."""
    dropped_requests: int = 0
    had_responses: bool = False
    cut_messages: int = 0
    load: _Load | None = None


class Load(NamedTuple):
    """A flood that is heavy even after all that can be dropped."""

    what: str
    seconds: float
    """Of processor time, which browser and driver are reckoned to have spent on it."""
    began: float
    heard: float


class Floods:
    def __init__(
        self,
        console: ConsoleLog,
        network: NetworkLog,
        listeners: Mapping[str, Listener],
        send: Callable[[str, Json], Coroutine[Any, Any, Json]],
        cookies_may_differ: Callable[[], None],
    ) -> None:
        self._console = console
        self._network = network
        self._listeners = listeners
        self._send = send
        self._cookies_may_differ = cookies_may_differ
        self._cut_messages = 0
        self._load: Load | None = None

    @property
    def load(self) -> Load | None:
        return self._load if self._load and time.monotonic() - self._load.heard < LOAD_LASTS else None

    def forget_load(self) -> None:
        """Many pages or actions in a row are a busy agent, not a flood."""
        self._load = None

    async def start(self) -> None:
        await self._send("Floods.enable", {"announcement": scripts.ANNOUNCEMENT})

    def reported(self, event: Json) -> None:
        # As one text, since Playwright would walk through every value. msgspec would refuse half a surrogate pair.
        report = msgspec.convert(json.loads(event["json"]), _Report)
        for line in report.lines:
            self._console.skip(line.dropped_before)
            self._console.add_line(line.kind, well_formed(line.text), line.url, line.line_number)
        for method, details in report.events:
            if listener := self._listeners.get(method):
                listener(details)
        self._network.skip(report.dropped_requests)
        if report.had_responses:
            self._cookies_may_differ()
        self._cut_messages += report.cut_messages
        if report.load:
            if report.load.is_new_page:
                self.forget_load()
            now = time.monotonic()
            so_far = self.load or Load("", 0, now, now)
            self._load = Load(report.load.what, so_far.seconds + report.load.seconds, so_far.began, now)

    async def catch_up(self) -> None:
        """Brings the newest entries into the logs."""
        with ignoring("the tab is gone, or the patch does not fit and holds nothing back", Error):
            await self._send("Floods.catchUp", {})

    async def large_body(self, request: Request) -> bytes | None:
        """Of a request that came without one. None if it had one, which the browser no longer has."""
        with ignoring("the browser has dropped it", Error):
            answer = await self._send("Floods.requestBody", {"request": request._impl_obj._guid})  # pyright: ignore
            return base64.b64decode(answer["base64"])
        return None

    def take_losses(self) -> list[Phrase]:
        """What has been dropped since this was last asked."""
        counts = {
            "{count:#console line} dropped": self._console.take_overflow(),
            "{count:#request} left out of its log": self._network.take_overflow(),
            "{count:#huge console line} cut short": self._cut_messages,
        }
        self._cut_messages = 0
        return [phrase(template, count=count) for template, count in counts.items() if count]
