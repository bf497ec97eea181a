"""A script's downloads. The session saves each as always, and a copy goes where the script has asked for it."""

import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from playwright.async_api import Download, Error

from ...shared.errors import FleetError
from ...shared.ignoring import ignoring
from ...shared.tasks import Tasks
from ...shared.wire import DownloadFolder, Saved
from ..browser.context import Context
from ..sessions.contexts import Contexts
from ..tabs.tab import Tab
from .protocol import CommandError, Json, in_session

Place = Callable[[DownloadFolder, Saved | None, str], Awaitable[str | None]]
"""Copies a saved file under that name, and gives its path. With no file, it only checks the folder."""


@dataclass(frozen=True)
class _Wish:
    behavior: str
    folder: DownloadFolder | None
    listeners: frozenset[str]


class ScriptDownloads:
    """Chromium has one download folder for a context, so a script's own setting would take the session's away."""

    def __init__(self, contexts: Contexts, place: Place, emit: Callable[[Json], None], tasks: Tasks) -> None:
        self._contexts = contexts
        self._place = place
        self._emit = emit
        self._tasks = tasks
        self._wishes: dict[Context, _Wish] = {}
        self._running: dict[Download, tuple[str, _Wish]] = {}

    async def set_behavior(self, context: Context, params: Json, session: str) -> None:
        behavior = params["behavior"]
        folder = None
        if behavior in ("allow", "allowAndName"):
            folder = DownloadFolder(str(params["downloadPath"]), has_own_names=behavior == "allowAndName")
        # Playwright asks as it connects, and from another machine its folder is never ours.
        if folder and not folder.has_own_names:
            await self._place(folder, None, "")
        listeners = self._wishes[context].listeners - {session} if context in self._wishes else frozenset[str]()
        if params.get("eventsEnabled"):
            listeners |= {session}
        self._wishes[context] = _Wish(behavior, folder, listeners)

    def forget(self, context: Context) -> None:
        self._wishes.pop(context, None)

    async def cancel(self, guid: object) -> None:
        for download, (own, _) in list(self._running.items()):
            if own == guid:
                return await download.cancel()
        raise CommandError("No download item found for the given GUID")

    def started(self, tab: Tab, download: Download) -> None:
        if not (wish := self._wishes.get(self._contexts.of(tab))):
            return
        guid = str(uuid.uuid4())
        self._running[download] = (guid, wish)
        details = {"url": download.url, "suggestedFilename": download.suggested_filename}
        self._tell(wish, "Browser.downloadWillBegin", {"frameId": tab.devtools.target_id, "guid": guid, **details})
        if wish.behavior == "deny":
            self._tasks.spawn(download.cancel(), Error)

    def ended(self, download: Download, saved: Saved | None) -> None:
        if download in self._running:
            self._tasks.spawn(self._deliver(download, saved))

    async def _deliver(self, download: Download, saved: Saved | None) -> None:
        guid, wish = self._running.pop(download)
        size = saved.size if saved else 0
        progress: Json = {"guid": guid, "totalBytes": size, "receivedBytes": size}
        progress["state"] = "completed" if saved else "canceled"
        if saved and wish.folder:
            with ignoring("the file is with the session's own, and history says why it is nowhere else", FleetError):
                name = guid if wish.folder.has_own_names else download.suggested_filename
                progress["filePath"] = await self._place(wish.folder, saved, name)
        self._tell(wish, "Browser.downloadProgress", progress)

    def _tell(self, wish: _Wish, method: str, params: Json) -> None:
        for session in wish.listeners:
            self._emit(in_session({"method": method, "params": params}, session))
