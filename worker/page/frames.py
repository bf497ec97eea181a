"""A tab's frames as DevTools sees them, and the way to the reader of each."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from playwright.async_api import Error, Page
from playwright.async_api import Frame as PlaywrightFrame

from ...shared.ignoring import ignoring
from ...shared.tasks import Signal, Tasks
from ..addresses import origin_of
from .devtools import Json, Send
from .reader import Reader
from .records import DocumentGone

T = TypeVar("T")
FRAME_SECONDS = 2.0
"""A frame that is not the action's own gets this long to answer, so that an advert cannot hold a reply."""
ATTACH_SECONDS = 0.2


class Frame:
    def __init__(self, send: Send, tasks: Tasks, id: str = "") -> None:
        self._id = id
        self.url = ""
        self.send = send
        self._tasks = tasks
        self._reader: Reader | None = None
        self._connecting = asyncio.Lock()

    async def reader(self) -> Reader:
        """The same object for as long as the frame shows the same document."""
        async with self._connecting:
            if not self._reader or self._reader.is_gone:
                self._id = self._id or (await self.send("Target.getTargetInfo", {}))["targetInfo"]["targetId"]
                self._reader = await Reader.of_frame(self.send, self._id, self._tasks)
            return self._reader

    async def read(self, work: Callable[[Reader], Awaitable[T]]) -> T:
        """For work that may be done twice: not every frame's navigations are heard of."""
        try:
            return await work(await self.reader())
        except DocumentGone:
            return await work(await self.reader())

    def shows(self, reader: Reader) -> bool:
        """Whether it still has that reader's document, as far as has been heard."""
        return reader is self._reader and not reader.is_gone

    def is_at(self, url: str) -> None:
        self.url = url

    def navigated(self) -> None:
        self._reader = None


class Frames:
    def __init__(self, page: Page, send: Send, tasks: Tasks) -> None:
        self._page = page
        self._tasks = tasks
        self.main = Frame(send, tasks)
        self._children: dict[str, Frame] = {}
        self._sessions: dict[PlaywrightFrame, Send] = {}
        """Of the frames that are in another process than their parent."""
        self._unplaced = set(page.frames[1:])
        """Those that may have changed their process."""
        self._version = 1 if self._unplaced else 0
        """Grows whenever a frame comes, goes or navigates."""
        self._changed = Signal()
        self._awaited: set[str] = set()
        """Frames that are known to have no document yet, or have been waited for in vain."""
        self._listed_version = 0
        self._listing = asyncio.Lock()
        page.on("framenavigated", self._frame_changed)
        page.on("framedetached", self._frame_changed)

    @property
    def may_have_children(self) -> bool:
        return bool(self._children) or self._listed_version != self._version

    @property
    def top_origin(self) -> str:
        return origin_of(self._page.url)

    def _frame_changed(self, frame: PlaywrightFrame) -> None:
        if frame.parent_frame:
            self._unplaced.add(frame)
            self._version += 1
            self._changed.notify()

    def document_replaced(self, event: Json) -> None:
        """Takes the tab's own `Page.frameNavigated`, which is in order with its answers."""
        is_main = "parentId" not in event["frame"]
        if frame := self.main if is_main else self._children.get(event["frame"]["id"]):
            frame.navigated()
        if is_main:
            self._awaited.clear()
        # A page from the back/forward cache brings its frames along, without a word of them.
        if not is_main or event.get("type") == "BackForwardCacheRestore":
            self._version += 1

    async def children(self) -> dict[str, Frame]:
        """All frames below the main one that have a document, by id."""
        async with self._listing:
            if (version := self._version) != self._listed_version:
                await asyncio.gather(*map(self._place, list(self._unplaced)))
                sends = [self.main.send, *self._sessions.values()]
                trees = await asyncio.gather(*map(self._tree, sends))
                self._children = self._merged(dict(zip(sends, trees, strict=True)))
                self._listed_version = version if all(trees) else -1
            return self._children

    async def with_id(self, id: str) -> Frame | None:
        """A frame in another process is known to its parent some time before Playwright has attached to it."""
        with ignoring("the frame is shown as not answering", TimeoutError):
            async with asyncio.timeout(FRAME_SECONDS):
                while id not in await self.children() and id not in self._awaited:
                    await self._changed.until(lambda: self._listed_version not in (self._version, -1), ATTACH_SECONDS)
        if id not in self._children:
            self._awaited.add(id)
        return self._children.get(id)

    async def _place(self, frame: PlaywrightFrame) -> None:
        self._unplaced.discard(frame)
        if frame.is_detached():
            self._sessions.pop(frame, None)
        elif frame not in self._sessions:
            with ignoring("it is in its parent's process", Error):
                session: Any = await self._page.context.new_cdp_session(frame)
                self._sessions[frame] = session.send

    async def _tree(self, send: Send) -> Json | None:
        try:
            async with asyncio.timeout(FRAME_SECONDS):
                return (await send("Page.getFrameTree", {}))["frameTree"]
        except TimeoutError:
            return None
        except Error:  # The frame has moved into its parent's process, and may have moved out again.
            for frame in [frame for frame, own in self._sessions.items() if own is send]:
                del self._sessions[frame]
                self._unplaced.add(frame)
            return None

    def _merged(self, trees: dict[Send, Json | None]) -> dict[str, Frame]:
        """A frame that is still there stays the same object, and so keeps its reader."""
        children = {id: frame for id, frame in self._children.items() if trees.get(frame.send, True) is None}
        for send, tree in trees.items():
            nodes = [] if tree is None else tree.get("childFrames", []) if send is self.main.send else [tree]
            for node in nodes:
                nodes += node.get("childFrames", [])
                id, url = node["frame"]["id"], node["frame"]["url"]
                known = self._children.get(id)
                if url not in ("", ":"):  # A lazy frame has no address yet, and no document to ask.
                    children[id] = known if known and known.send is send else Frame(send, self._tasks, id)
                    children[id].is_at(url)
                elif node is not tree:
                    self._awaited.add(id)
        return children
