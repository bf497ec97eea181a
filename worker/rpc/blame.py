"""Finding the tab that costs the whole browser its memory or its speed, and ending that tab alone."""

import asyncio
import logging
import statistics
import time
from collections import deque
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil
from playwright.async_api import Error, Page

from ...shared.ignoring import ignoring
from ...shared.processes import ProcessId, kill_all, memory_of
from ...shared.replies.records import Phrase, phrase
from ...shared.tasks import logged
from ..browser.browser import Browser
from ..browser.context import Context
from ..tabs.floods import Load
from ..tabs.tab import Tab
from .session_table import SessionTable

FLOOD_SECONDS = 10
"""For how long a tab may hold up other sessions."""
LEAST_WORK = 8
"""In seconds of `Load`: some 5,000 requests. On a busy machine any page is slow, and a large one is not at fault."""
LEAST_SHARE = 0.25
"""Of one processor, on average."""
SLOW_PING = 0.006
"""Seconds. A click takes several such round trips, each of under 1 ms in a quiet browser."""
PINGS_PER_SECOND = 5
CRASH_SECONDS = 3
"""For how long a killed renderer's tabs are waited for. One that runs only a service worker has none."""
FURTHER_CRASH_SECONDS = 0.5
ANSWER_SECONDS = 1
log = logging.getLogger(__name__)


class _Renderer(NamedTuple):
    megabytes: float
    process: ProcessId


def is_to_blame(load: Load, slow_seconds: float) -> bool:
    return slow_seconds >= FLOOD_SECONDS and load.seconds >= max(LEAST_WORK, LEAST_SHARE * (load.heard - load.began))


class Blame:
    def __init__(self, browser: Browser, sessions: SessionTable) -> None:
        self._browser = browser
        self._sessions = sessions

    def _tabs(self) -> dict[Tab, Context]:
        """Those that sessions own."""
        return {tab: each.contexts.of(tab) for each in self._sessions.open.values() for tab in each.tabs.strip}

    async def watch_floods(self) -> None:
        """A flood that costs no other session anything may go on, since a page is to work as it does without us."""
        pings: deque[float] = deque(maxlen=FLOOD_SECONDS * PINGS_PER_SECOND)
        slow_since = time.monotonic()
        while True:
            await asyncio.sleep(1 / PINGS_PER_SECOND if pings else 1)
            with logged("The watch for floods"), ignoring("the browser is closing", Error):
                if not self._heaviest():
                    pings.clear()
                    continue
                began = time.monotonic()
                if not pings:
                    slow_since = began
                await self._browser.ping()
                pings.append(time.monotonic() - began)
                if statistics.fmean(pings) < SLOW_PING:
                    slow_since = time.monotonic()
                tab = self._heaviest()
                load = tab and tab.floods.load
                if tab and load and is_to_blame(load, time.monotonic() - max(slow_since, load.began)):
                    self._end(tab, phrase("its flood of {what} kept holding up other sessions", what=load.what))
                    pings.clear()

    def _heaviest(self) -> Tab | None:
        """Of the flooding tabs that have another session beside them."""
        if sum(bool(each.tabs.strip) for each in self._sessions.open.values()) < 2:
            return None
        ours = [tab for tab, context in self._tabs().items() if not context.pages.is_borrowed(tab)]
        costs = {tab: load.seconds for tab in ours if (load := tab.floods.load)}
        return max(costs, key=costs.__getitem__, default=None)

    def _end(self, tab: Tab, cause: Phrase) -> None:
        if context := self._tabs().get(tab):
            log.warning("Tab %d was ended: %s", tab.number, cause.template.format_map(cause.values))
            context.end_tab(tab, cause)

    async def shed(self, least_megabytes: float) -> bool:
        """Ends the largest renderer with its tabs, if it holds that much."""
        listed = await self._browser.find_services()
        renderers = await asyncio.to_thread(_measure, [each["id"] for each in listed if each["type"] == "renderer"])
        largest = max(renderers, key=lambda each: each.megabytes, default=None)
        if not largest or largest.megabytes < least_megabytes:
            return False
        template = "it held {megabytes:,.0f} MB, which put the browser over its memory budget (--memory-budget)"
        await self._kill(largest.process, phrase(template, megabytes=largest.megabytes))
        return True

    async def _kill(self, renderer: ProcessId, cause: Phrase) -> None:
        """Chromium does not say which tabs a process has, and a full one may not answer. They are those that crash."""
        by_page = {tab.page: tab for tab in await self._with_own_processes()}
        heard = asyncio.Event()

        def crashed(page: Page) -> None:
            heard.set()
            self._end(by_page[page], cause)  # At once, before a call reloads it.

        for page in by_page:
            page.on("crash", crashed)
        try:
            if process := renderer.find():
                kill_all([process])
            with ignoring("it had no tab", TimeoutError):
                await asyncio.wait_for(heard.wait(), CRASH_SECONDS)
            await asyncio.sleep(FURTHER_CRASH_SECONDS)
        finally:
            for page in by_page:
                page.remove_listener("crash", crashed)

    async def _with_own_processes(self) -> list[Tab]:
        """On a profile, sessions can share a process. Then none is known to be at fault, and all are reloaded."""
        tabs = self._tabs()
        shared = [tab for tab, context in tabs.items() if len(context.members) > 1]
        signs = dict(zip(shared, await asyncio.gather(*map(_signs_of_processes, shared)), strict=True))
        owners = {tab: tabs[tab].pages.owner_of(tab) for tab in shared}

        def may_share(tab: Tab) -> bool:
            return tab in signs and any(owners[each] is not owners[tab] and signs[each] & signs[tab] for each in shared)

        return [tab for tab in tabs if not may_share(tab)]


async def _signs_of_processes(tab: Tab) -> set[str]:
    """Two tabs with a sign in common may have a process in common."""
    hosts = [urlsplit(frame.url).hostname for frame in tab.page.frames]
    # Chromium puts a frame of another site into any process that has that site.
    signs = {host for host in hosts[1:] if host and host != hosts[0]}
    with ignoring("tabs in one stuck process are silent together", Error, TimeoutError):
        async with asyncio.timeout(ANSWER_SECONDS):
            return {*signs, (await tab.send("Runtime.getIsolateId"))["id"]}
    return {*signs, ""}


def _measure(pids: list[int]) -> list[_Renderer]:
    renderers: list[_Renderer] = []
    for pid in pids:
        with ignoring("it has ended", psutil.Error):
            process = psutil.Process(pid)
            renderers.append(_Renderer(memory_of(process) / 2**20, ProcessId.of(process)))
    return renderers
