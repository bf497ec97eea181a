"""The shared tabs, made to look like a browser to a worker's Playwright.

The extension has one debugger session per tab and none for the browser, so those of the protocol are played here.
"""

import asyncio
import itertools
import json
import re
from typing import Any

from websockets import ConnectionClosed
from websockets.asyncio.server import ServerConnection

from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.tasks import Tasks, first_of
from .server import Bridge

Json = dict[str, Any]
MOST_QUEUED = 50_000
RETRY_SECONDS = 0.5
_FOREIGN_FRAME = "chrome-extension://"
"""Is in Chrome's refusal to debug a tab in which another extension has a frame."""
_NOTHING_TO_DO = {
    "Browser.getWindowForTarget", "Browser.setDownloadBehavior", "DOMStorage.enable", "Page.setFontFamilies",
    "Target.setAutoAttach",
}  # fmt: skip


class Relay:
    """Serves one worker's connection."""

    def __init__(self, bridge: Bridge, worker: ServerConnection) -> None:
        self._bridge, self._worker = bridge, worker
        self._shared: dict[int, Json] = {}
        self._sessions: dict[int, dict[str, str | None]] = {}
        """Each tab's sessions with their parents. The first is Playwright's own."""
        self._numbers = itertools.count(1)
        self._outbox: asyncio.Queue[Json] = asyncio.Queue()
        self._attaching = asyncio.Lock()
        self._started = False
        self._tasks = Tasks()

    async def run(self) -> None:
        bridge = self._bridge
        bridge.on_notice = self._hear
        try:
            await first_of(
                self._read(), self._write(), self._attach_again(), bridge.changed.until(lambda: not bridge.connected)
            )
        finally:
            self._started = False
            await self._tasks.close()
            if bridge.on_notice == self._hear:
                await bridge.send({"method": "cdp.release"}, lambda _: None)

    async def _attach_again(self) -> None:
        """Nothing tells when the frame that is in the way has gone."""
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            if self._started and self._bridge.interruptions.waiting:
                await self._attach_all()

    async def _write(self) -> None:
        while self._outbox.qsize() < MOST_QUEUED:
            await self._worker.send(json.dumps(await self._outbox.get()))

    def _post(self, session: str | None, **message: object) -> None:
        self._outbox.put_nowait({**message, "sessionId": session} if session else message)

    async def _read(self) -> None:
        with ignoring("the worker has left", ConnectionClosed):
            async for text in self._worker:
                await self._take(json.loads(text))

    async def _take(self, command: Json) -> None:
        session, method = command.get("sessionId"), command["method"]
        tab = next((tab for tab, sessions in self._sessions.items() if session in sessions), None)

        def reply(answer: Json) -> None:
            if error := answer.get("error"):
                if tab and _FOREIGN_FRAME in error["message"] and session in self._sessions.get(tab, {}):
                    # Attached while that frame was loading. Chrome does not detach then, but refuses all commands,
                    # among them those that set the session up.
                    self._interrupt(tab)
                self._post(session, id=command["id"], error={"code": -32000, "message": error["message"]})
            else:
                self._post(session, id=command["id"], result=answer["result"] or {})

        async def play() -> None:
            try:
                reply({"result": await self._play(method, command.get("params", {}), session, tab)})
            except FleetError as error:
                reply({"error": {"message": error.message}})

        if tab and not (method in _NOTHING_TO_DO or method.startswith("Target.")):
            params = {"tab": tab, "method": method, "params": command.get("params", {})}
            await self._bridge.send({"method": "cdp.send", "params": params}, reply)
        else:
            self._tasks.spawn(play())

    async def _play(self, method: str, params: Json, session: str | None, tab: int | None) -> Json:
        match method:
            case "Browser.getVersion":
                agent = self._bridge.user_agent
                return {"product": "".join(re.findall(r"Chrome/[\d.]+", agent)[:1]), "userAgent": agent, "revision": ""}
            case "Target.setAutoAttach" if not session:
                self._started = True
                self._hear("tabs.changed", {"tabs": await self._bridge.request("tabs.list")})
                await self._attach_all()
            case "Target.getTargetInfo":
                return {"targetInfo": self._target(tab) if tab else {"type": "browser"}}
            case "Target.attachToBrowserTarget":
                return {"sessionId": f"browser-{next(self._numbers)}"}
            case "Target.attachToTarget":
                self._sessions[self._tab_of(params)][added := f"extra-{next(self._numbers)}"] = session
                return {"sessionId": added}
            case "Target.detachFromTarget":
                for sessions in self._sessions.values():
                    sessions.pop(params["sessionId"], None)
            case "Target.createTarget":
                opened = await self._bridge.request("tabs.open")
                self._shared[opened["tab"]] = opened
                await self._attach_all()
                return {"targetId": opened["targetId"]}
            case "Target.closeTarget":
                await self._bridge.request("tabs.close", {"tab": self._tab_of(params)})
            case _ if method not in _NOTHING_TO_DO:
                raise FleetError(
                    Code.FORBIDDEN, f"The extension does not relay {method}. Use a launched browser for this"
                )
            case _:
                pass
        return {}

    def _tab_of(self, params: Json) -> int:
        for tab in self._sessions:
            if self._shared[tab]["targetId"] == params["targetId"]:
                return tab
        raise FleetError(Code.TAB_GONE, "That tab is no longer shared")

    def _target(self, tab: int) -> Json:
        known = {key: self._shared.get(tab, {}).get(key, "") for key in ("targetId", "url", "title")}
        return {**known, "type": "page", "attached": True, "canAccessOpener": False, "browserContextId": "default"}

    async def _attach_all(self) -> None:
        async with self._attaching:
            for tab in self._shared.keys() - self._sessions.keys():
                with ignoring("the tab was withdrawn meanwhile, or another server drives it", FleetError):
                    await self._attach(tab)
                    if tab in self._shared:
                        self._bridge.interruptions.ended(tab)
                        self._sessions[tab] = {(session := f"tab-{next(self._numbers)}"): None}
                        details = {"sessionId": session, "targetInfo": self._target(tab), "waitingForDebugger": False}
                        self._post(None, method="Target.attachedToTarget", params=details)

    async def _attach(self, tab: int) -> None:
        try:
            await self._bridge.request("cdp.attach", {"tab": tab})
        except FleetError as error:
            if _FOREIGN_FRAME in error.message:
                self._bridge.interruptions.began(tab)
            raise

    def _detach(self, tab: int) -> None:
        for session, parent in self._sessions.pop(tab, {}).items():
            details = {"sessionId": session, "targetId": self._shared[tab]["targetId"]}
            self._post(parent, method="Target.detachedFromTarget", params=details)

    def _interrupt(self, tab: int) -> None:
        self._detach(tab)
        self._bridge.interruptions.began(tab)

    def _hear(self, method: str, params: Json) -> None:
        if method == "cdp.event":
            for session, parent in self._sessions.get(params["tab"], {}).items():
                if not parent or params["method"].startswith("Page."):
                    self._post(session, method=params["method"], params=params["params"])
        elif method == "cdp.detached" and params.get("stays_open") and params["tab"] in self._shared:
            self._interrupt(params["tab"])
        elif method == "cdp.detached":
            self._detach(params["tab"])
        elif method == "tabs.changed" and self._started:
            shared = {each["tab"]: each for each in params["tabs"]}
            for tab in self._sessions.keys() - shared.keys():
                self._detach(tab)
            self._shared = shared
            self._bridge.interruptions.keep_only(shared)
            self._tasks.spawn(self._attach_all())
