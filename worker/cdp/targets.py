"""Which of the browser's targets a script sees, and the sessions that it has with them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

from ...shared.ignoring import ignoring
from ..browser.context import Context
from ..sessions.session import BrowsingSession
from ..tabs.tab import Tab
from .protocol import ROOT, CommandError, Json
from .tunnel import Received, Tunnel

_TOP_LEVEL = ("page", "tab")
_OF_A_WHOLE_CONTEXT = ("service_worker", "shared_worker")
OpenTunnel = Callable[[Callable[[Received], None]], Awaitable[Tunnel]]


@dataclass(frozen=True)
class Attachment:
    parent: str | None
    target: str = ""
    is_browser: bool = False
    context_id: str | None = None


class TabTargets:
    """A page has a second target, of the type `tab`, which Puppeteer goes by. Only attaching tells whose that is."""

    def __init__(self, open_tunnel: OpenTunnel) -> None:
        self._open_tunnel = open_tunnel
        self._tunnel: Tunnel | None = None
        self._pages: dict[str, str] = {}
        self._found: dict[str, str] = {}
        self._lock = asyncio.Lock()

    def page_of(self, tab_target: str) -> str | None:
        return self._pages.get(tab_target)

    def forget(self, tab_target: str) -> None:
        self._pages.pop(tab_target, None)

    async def learn(self) -> None:
        async with self._lock:
            tunnel = self._tunnel = self._tunnel or await self._open_tunnel(self._receive)
            listed = await tunnel.request("Target.getTargets", {"filter": [{"type": "tab"}]})
            unknown = {each["targetId"] for each in listed["targetInfos"]} - self._pages.keys()
            await asyncio.gather(*(self._look_into(tunnel, each) for each in unknown))

    async def _look_into(self, tunnel: Tunnel, target: str) -> None:
        with ignoring("the tab has closed", CommandError, TimeoutError):
            session = (await tunnel.request("Target.attachToTarget", {"targetId": target, "flatten": True}))[
                "sessionId"
            ]
            async with asyncio.timeout(5):
                wish = {"autoAttach": True, "waitForDebuggerOnStart": False, "flatten": True}
                await tunnel.request("Target.setAutoAttach", wish, session)
            tunnel.tell("Target.detachFromTarget", {"sessionId": session})
            if page := self._found.pop(session, None):
                self._pages[target] = page

    def _receive(self, received: Received) -> None:
        for message, _ in received:
            is_attached = message.get("method") == "Target.attachedToTarget" and "sessionId" in message
            if is_attached and not message["params"]["targetInfo"].get("subtype"):
                self._found[message["sessionId"]] = message["params"]["targetInfo"]["targetId"]

    def close(self) -> None:
        if self._tunnel:
            self._tunnel.close()


class Targets:
    """A new page belongs to nobody at first. Its events are withheld, and are passed on if the session gets it."""

    def __init__(self, session: BrowsingSession, tab_targets: TabTargets, main_id: str | None) -> None:
        self._session = session
        self._tab_targets = tab_targets
        self._contexts: dict[str | None, Context] = {main_id: session.contexts.main}
        self.sessions = {ROOT: Attachment(None, is_browser=True)}
        self._announced: set[str] = set()
        self._withheld: dict[str, list[Json]] = {}

    def add_context(self, context_id: str, context: Context) -> None:
        self._contexts[context_id] = context

    def remove_context(self, context_id: str) -> None:
        del self._contexts[context_id]

    def contexts(self) -> dict[str | None, Context]:
        of_tabs = {tab.devtools.context_id: self._session.contexts.of(tab) for tab in self._session.tabs.strip}
        return of_tabs | self._contexts

    def tab(self, target: str) -> Tab | None:
        page = self._tab_targets.page_of(target) or target
        return next((tab for tab in self._session.tabs.strip if tab.devtools.target_id == page), None)

    def tab_of_session(self, session: str | None) -> Tab | None:
        """Also for that of a frame or a worker."""
        while attachment := None if session is None else self.sessions.get(session):
            if tab := self.tab(attachment.target):
                return tab
            session = attachment.parent
        return None

    def is_known(self, target: object) -> bool:
        if not (target and isinstance(target, str)):
            return False
        is_attached = any(each.target == target for each in self.sessions.values())
        return target in self._announced or is_attached or self.tab(target) is not None

    def sees(self, info: Json) -> bool:
        if info["type"] == "browser" or self.is_known(info["targetId"]):
            return True
        context = self.contexts().get(info.get("browserContextId", ""))
        if not context:
            return False
        if info["type"] in _TOP_LEVEL:
            return self.is_known(info.get("openerId"))
        has_own_parent = self.is_known(info.get("parentId")) or self.is_known(info.get("parentFrameId"))
        return has_own_parent or not context.kind.shares_context

    def admits(self, event: Json, tunnel: Tunnel) -> bool:
        """Whether an event of the Target domain goes on to the script now."""
        method, params, parent = event["method"], event["params"], event.get("sessionId", ROOT)
        match method:
            case "Target.attachedToTarget":
                return self._attached(event, tunnel)
            case "Target.targetCreated":
                info = params["targetInfo"]
                if is_seen := self.sees(info):
                    self._announced.add(info["targetId"])
                elif info["type"] in _TOP_LEVEL:
                    self._withheld.setdefault(info["targetId"], []).append(event)
                return is_seen
            case "Target.targetInfoChanged":
                info = params["targetInfo"]
                for withheld in self._withheld.get(info["targetId"], ()):
                    withheld["params"]["targetInfo"] = info
                return info["targetId"] not in self._withheld and self.is_known(info["targetId"])
            case "Target.detachedFromTarget":
                self._drop_withheld(params.get("targetId", ""), params["sessionId"])
                return params["sessionId"] in self.sessions and parent in self.sessions
            case "Target.targetDestroyed":
                self._withheld.pop(params["targetId"], None)
                self._tab_targets.forget(params["targetId"])
                was_announced = params["targetId"] in self._announced
                self._announced.discard(params["targetId"])
                return was_announced
            case _:
                return self.is_known(params.get("targetId"))

    def _attached(self, event: Json, tunnel: Tunnel) -> bool:
        params, parent = event["params"], event.get("sessionId", ROOT)
        info = params["targetInfo"]
        is_part = not self.sessions[parent].is_browser and info["type"] not in _OF_A_WHOLE_CONTEXT
        if is_part or self.sees(info):
            self._note_attachment(event)
            return True
        # At once, so that no script can keep another session's page waiting.
        if params["waitingForDebugger"]:
            tunnel.tell("Runtime.runIfWaitingForDebugger", {}, params["sessionId"])
        if info["type"] in _TOP_LEVEL:
            params["waitingForDebugger"] = False
            self._withheld.setdefault(info["targetId"], []).append(event)
        else:
            tunnel.tell("Target.detachFromTarget", {"sessionId": params["sessionId"]}, parent)
        return False

    def _note_attachment(self, event: Json) -> None:
        info = event["params"]["targetInfo"]
        self.sessions[event["params"]["sessionId"]] = Attachment(
            event.get("sessionId", ROOT), info["targetId"], info["type"] == "browser", info.get("browserContextId")
        )

    def _drop_withheld(self, target: str, session: str) -> None:
        rest = [each for each in self._withheld.pop(target, ()) if each["params"].get("sessionId") != session]
        if rest:
            self._withheld[target] = rest

    def detach(self, session: str) -> Iterator[str]:
        """Gives it and the sessions under it, of whose end Chromium says nothing."""
        del self.sessions[session]
        yield session
        for child in [name for name, each in self.sessions.items() if each.parent == session]:
            yield from self.detach(child)

    @property
    def withholds_unknown_tab(self) -> bool:
        infos = (events[0]["params"]["targetInfo"] for events in self._withheld.values())
        return any(info["type"] == "tab" and not self._tab_targets.page_of(info["targetId"]) for info in infos)

    def release(self) -> Iterator[Json]:
        """The withheld events of the pages that have become the session's."""
        for target in [each for each in self._withheld if self.tab(each)]:
            for event in self._withheld.pop(target):
                if event.get("sessionId", ROOT) not in self.sessions:
                    continue
                if event["method"] == "Target.attachedToTarget":
                    self._note_attachment(event)
                else:
                    self._announced.add(target)
                yield event
