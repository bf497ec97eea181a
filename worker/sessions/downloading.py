"""Saving a session's downloads where its client finds them, and telling it how each has ended, whatever dies."""

import contextlib
from collections.abc import Callable, Generator
from typing import Protocol

from playwright.async_api import Download, Error

from ...shared.errors import FleetError, file_error
from ...shared.ignoring import ignoring
from ...shared.replies.records import TabEvent
from ...shared.wire import MOST_UNTOLD, Saved, UntoldDownload
from ..tabs.tab import Tab
from .events import Events
from .files import Files, new_file_id

LOST = "the browser was restarted before it was saved, and nothing of it was kept. Start it again."


class Watcher(Protocol):
    def started(self, tab: Tab, download: Download) -> None: ...

    def ended(self, download: Download, saved: Saved | None) -> None: ...


class SessionDownloads:
    def __init__(self, files: Files, events: Events, earlier: list[UntoldDownload]) -> None:
        self._files = files
        self._events = events
        self._earlier = list(earlier)
        """Those of an earlier worker, until their end has been looked up."""
        self.untold = list(earlier)
        self._told: list[str] = []
        self._on_change: Callable[[], None] = lambda: None
        self._watchers: list[Watcher] = []

    @contextlib.contextmanager
    def watched_by(self, watcher: Watcher) -> Generator[None]:
        self._watchers.append(watcher)
        try:
            yield
        finally:
            self._watchers.remove(watcher)

    def subscribe(self, on_change: Callable[[], None]) -> None:
        """It is called whenever `untold` has changed."""
        self._on_change = on_change

    def take_told(self) -> list[str]:
        """The ids of those whose report has just been taken for a reply."""
        told = self._told
        self._told = []
        return told

    async def report_earlier(self) -> None:
        while self._earlier:
            untold = self._earlier[0]
            saved = await self._files.find_download(untold.id, untold.name)
            self._report(self._earlier.pop(0), saved or LOST)

    async def save(self, tab: Tab, download: Download) -> None:
        untold = UntoldDownload(new_file_id(), download.suggested_filename)
        if len(self.untold) < MOST_UNTOLD:
            self.untold = [*self.untold, untold]
            self._on_change()
        for watcher in self._watchers:
            watcher.started(tab, download)
        try:
            end = await self._saved(untold, download)
            self._report(untold, end)
            for watcher in self._watchers:
                watcher.ended(download, end if isinstance(end, Saved) else None)
        finally:
            tab.downloads.ended(download)
            tab.changed.notify()
        with ignoring("the download failed, or its browser is gone", Error):
            await download.delete()

    async def _saved(self, untold: UntoldDownload, download: Download) -> Saved | str:
        """Or else why it was not."""
        try:
            return await self._files.save_download(untold.id, untold.name, await download.path())
        except FileNotFoundError:
            return "its temporary file was deleted. Start it again."
        except OSError as error:
            return file_error(error, "read its temporary file").message
        except (Error, FleetError) as error:
            # Chromium calls every download that does not complete "canceled".
            return "its server refused or broke off." if error.message.endswith("canceled") else error.message

    def _report(self, untold: UntoldDownload, end: Saved | str) -> None:
        def forget() -> None:
            self.untold = [each for each in self.untold if each != untold]
            self._told.append(untold.id)
            self._on_change()

        if isinstance(end, Saved):
            event = TabEvent("downloaded", {"name": untold.name, "path": end.shown, "size": end.size})
        else:
            event = TabEvent("download_failed", {"name": untold.name, "cause": end})
        if untold in self.untold:
            self._events.add_promised(event, forget)
        else:
            self._events.add(event.kind, **event.values)
