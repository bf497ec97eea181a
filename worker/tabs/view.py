"""The worker's copy of what a tab shows, kept frame by frame."""

import asyncio
import itertools
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec
from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ...shared.replies.masking import Masker
from ...shared.replies.records import Note, Secrets
from ..addresses import origin_of
from ..checkpoints.storage import StorageMirror
from ..page.drafts import Draft, DraftChanges
from ..page.frames import FRAME_SECONDS, Frame, Frames
from ..page.reader import Reader
from ..page.records import DocumentGone, Look, Observation, Refusal, Script, StoredInFrame
from ..snapshots.lines import Line, Lines
from ..snapshots.outline import at_depth, note
from .session_storage import SessionStorage

T = TypeVar("T")
log = logging.getLogger(__name__)
KEYS_PER_DOCUMENT = 2**53
"""More than the reader can count to. A key is made here and never sent to a page, so it may be of any size."""
MOST_SHOWN_FRAMES = 100
MOST_HIDDEN_FRAMES = 40
FRAMES_AT_ONCE = 25
FRAME_SETTLE_SECONDS = 1.0
_FRAME_ROLES = ("iframe", "embed")
_serials = itertools.count(1)


@dataclass(eq=False)
class Document:
    frame: Frame
    reader: Reader
    base: int = field(default_factory=lambda: next(_serials) * KEYS_PER_DOCUMENT)
    url: str = ""
    lines: Lines = field(default_factory=Lines)
    version: int = 0
    storage_version: int = 0
    draft_version: int | None = None
    """None if its draft is not kept."""
    draft: Draft = field(default_factory=Draft)
    searched_markup: int = 0
    is_due_afresh: bool = False
    parent: "Document | None" = None
    element_in_parent: int = 0
    frame_ids: dict[int, str | None] = field(default_factory=dict[int, str | None])
    """By the id of each element in its outline that may hold a frame."""
    inner: "dict[int, Document | Note]" = field(default_factory=dict)  # pyright: ignore[reportUnknownVariableType]
    """By the key of each line that holds a frame: its document, or why that is missing."""

    def look(self, settle: float | None, *, scrolled: bool = False, lazy: bool = False) -> Look:
        limit = None if settle is None else settle * 1000
        versions = (self.version, self.storage_version, self.draft_version)
        return Look(*versions, limit, scrolled, lazy, self.reader.has_late_probe, self.is_due_afresh)

    def absorb(self, seen: Observation) -> None:
        self.url = seen.url
        if not seen.outline:
            return
        self.is_due_afresh = False
        lines = Lines()
        for size, parts in itertools.groupby(seen.outline.parts, len):
            if size == 2:
                for start, count in parts:
                    lines.add_run(self.lines, start, start + count)
            else:
                lines.add(Line(id + self.base if id > 0 else id - self.base, *rest) for id, *rest in parts)
        self.lines, self.version = lines, seen.outline.version
        self.frame_ids = {element: self.frame_ids.get(element) for element in seen.outline.frames}
        obstacle = seen.outline.obstacle or "none"
        log.debug("Read %d elements for %d lines. Obstacle to reuse: %s", seen.outline.entered, len(lines), obstacle)

    def forget_readings(self) -> None:
        self.is_due_afresh = True

    def searched(self, markup: int) -> None:
        self.searched_markup = markup

    def storage_read(self, version: int) -> None:
        self.storage_version = version

    def draft_read(self, changes: DraftChanges) -> None:
        self.draft_version = changes.version
        self.draft = changes.draft or self.draft

    async def find_frame(self, element: int) -> None:
        with ignoring("the element has gone since the reading", Error, Refusal):
            self.frame_ids[element] = await self.reader.frame_in(element)

    def forget_frames(self) -> None:
        self.inner = {}

    def hold(self, element: int, content: "Document | Note") -> None:
        self.inner[self.base + element] = content

    def place_in(self, parent: "Document", element: int) -> None:
        self.parent = parent
        self.element_in_parent = element


def _masked(lines: Lines, secrets: tuple[str, ...]) -> Lines:
    mask = Masker(Secrets(accounts=list(secrets))).page_text
    whole = "\n".join(f"{line.name}\n{line.states}\n{line.text}" for line in lines)
    if mask(whole) == whole:
        return lines
    return Lines(
        msgspec.structs.replace(line, name=mask(line.name), states=mask(line.states), text=mask(line.text))
        for line in lines
    )


class View:
    def __init__(
        self, frames: Frames, storage: StorageMirror, session_storage: SessionStorage | None, *, own_origin_only: bool
    ) -> None:
        """With no `session_storage`, nothing of the tab is saved."""
        self._session_storage = session_storage
        self._own_origin_only = own_origin_only
        self._frames = frames
        self._storage = storage
        self._documents: dict[Frame, Document] = {}
        self._shown: list[Document] = []
        self._turns = asyncio.Semaphore(FRAMES_AT_ONCE)
        self._concealed: Callable[[], tuple[str, ...]] = tuple
        self.lines = Lines()
        self.hides_secret = False
        self.title = ""
        self.focus = 0

    @property
    def main(self) -> Document | None:
        """As of the last reading."""
        return self._shown[0] if self._shown else None

    def documents(self) -> list[Document]:
        """Those that the last reading showed, the main one first."""
        return self._shown

    def current_documents(self) -> list[Document]:
        """Those that have been read, and not left since."""
        main = self._documents.get(self._frames.main)
        if not (main and main.frame.shows(main.reader)):
            return []
        return [each for each in self._shown if each.frame.shows(each.reader)] if main is self.main else [main]

    def forget_readings(self) -> None:
        """The next reading reuses nothing, and so also sees what no page can, such as an extension's style sheet."""
        for document in self._documents.values():
            document.forget_readings()

    def holding(self, key: int) -> Document | None:
        base = key - key % KEYS_PER_DOCUMENT
        return next((document for document in self._documents.values() if document.base == base), None)

    def index_of(self, key: int) -> int | None:
        return self.lines.index_of(key)

    def may_read(self, url: str) -> bool:
        return not self._own_origin_only or origin_of(url) in ("", origin_of(self.main.url if self.main else ""))

    def conceal(self, secrets: Callable[[], tuple[str, ...]]) -> None:
        """From the next reading on, the lines themselves are masked, so that no search or cut finds a part of one."""
        self._concealed = secrets

    def _show(self, lines: Lines) -> None:
        secrets = self._concealed()
        self.lines = _masked(lines, secrets) if secrets else lines
        self.hides_secret = bool(secrets) and self.lines != lines

    def _document(self, frame: Frame, reader: Reader) -> Document:
        if frame not in self._documents or self._documents[frame].reader is not reader:
            self._documents[frame] = Document(frame, reader, draft_version=0 if self._session_storage else None)
        return self._documents[frame]

    async def _child_frames(self) -> list[Frame]:
        """Those that are shown, and some that are not: a hidden frame may do a page's signing in."""
        if not self._frames.may_have_children:
            return []
        shown = {document.frame for document in self._shown}
        frames = [frame for frame in (await self._frames.children()).values() if self.may_read(frame.url)]
        hidden = [frame for frame in frames if frame not in shown and origin_of(frame.url)]
        return [frame for frame in frames if frame in shown] + hidden[:MOST_HIDDEN_FRAMES]

    async def _try(
        self, frame: Frame, work: Callable[[Reader], Awaitable[T]], seconds: float = FRAME_SECONDS
    ) -> T | None:
        """None if the frame is gone, or does not answer."""
        with ignoring("the frame is gone, or does not answer", Error, TimeoutError):
            async with self._turns, asyncio.timeout(seconds):
                return await frame.read(work)
        return None

    async def arm(self, *, but: Frame | None, grace: int | None) -> None:
        """Marks the start of an action in each frame."""
        frames = [frame for frame in (self._frames.main, *await self._child_frames()) if frame is not but]
        await asyncio.gather(*(self._try(frame, lambda reader: reader.arm(grace)) for frame in frames))

    async def refresh(
        self, settle: float | None = None, *, acted_in: Frame | None = None, scrolled: bool = False, lazy: bool = False
    ) -> list[Observation]:
        """Reads every frame that is shown, after waiting up to `settle` seconds for what the last action started."""
        main = self._frames.main
        if settle is not None and self._frames.may_have_children:
            await self._settle_frames(acted_in or main, settle)
        document = self._document(main, await main.reader())
        seen = await self._observe(document, document.look(settle, scrolled=scrolled, lazy=lazy))
        self._shown = [document]
        seen += await self._observe_frames(document, settle)
        living = {main, *(await self._frames.children()).values()} if len(self._documents) > 1 else {main}
        self._documents = {frame: document for frame, document in self._documents.items() if frame in living}
        self._show(self._compose(document))
        return seen

    async def _settle_frames(self, first: Frame, limit: float) -> None:
        async def settle(frame: Frame, seconds: float) -> None:
            await self._try(frame, lambda reader: reader.settle(seconds), seconds + FRAME_SECONDS)

        # The action's own frame goes first: the others may only start once it has sent them a message.
        await settle(first, limit)
        await asyncio.gather(
            *(settle(frame, min(limit, FRAME_SETTLE_SECONDS)) for frame in await self._child_frames() if frame != first)
        )

    async def _observe(self, document: Document, look: Look) -> list[Observation]:
        seen = await document.reader.observe(look)
        self._absorb(document, seen)
        if not await self._ask_browser(document, seen):
            return [seen]
        again = await document.reader.observe(document.look(None))
        self._absorb(document, again)
        return [seen, again]

    async def _ask_browser(self, document: Document, seen: Observation) -> bool:
        """For what no script can read. Whether the reader has learnt something by it."""
        learnt = False
        try:
            if seen.markup != document.searched_markup:
                learnt = await document.reader.find_closed_roots()
            if seen.custom_controls:
                learnt |= await document.reader.describe_custom_controls()
        except DocumentGone:
            raise
        except Error as error:  # An extension that has not been reloaded since an upgrade does not relay these.
            log.warning("Closed shadow roots and custom controls may be missing: %s", error.message)
        document.searched(seen.markup)
        return learnt

    def _absorb(self, document: Document, seen: Observation) -> None:
        document.absorb(seen)
        self._note_stored(document, seen)
        if document.frame is self._frames.main:
            self.title = seen.title
            self.focus = document.base + seen.focus

    async def _observe_frames(self, parent: Document, settle: float | None) -> list[Observation]:
        parent.forget_frames()
        answers = await asyncio.gather(*(self._observe_frame(parent, each, settle) for each in parent.frame_ids))
        return [seen for answer in answers for seen in answer]

    async def _observe_frame(self, parent: Document, element: int, settle: float | None) -> list[Observation]:
        async def observe(reader: Reader) -> tuple[Document, list[Observation]]:
            assert frame
            document = self._document(frame, reader)
            # The others have had their time to settle.
            limit = settle and (0 if document.version else min(settle, FRAME_SETTLE_SECONDS))
            return document, await self._observe(document, document.look(limit))

        if list(parent.frame_ids).index(element) >= MOST_SHOWN_FRAMES or len(self._shown) > MOST_SHOWN_FRAMES:
            parent.hold(element, Note("frames", MOST_SHOWN_FRAMES))
            return []
        frames = await self._frames.children()
        if parent.frame_ids[element] not in frames:
            await parent.find_frame(element)
        if not (frame_id := parent.frame_ids[element]):
            return []  # An embedded picture, say.
        frame = frames.get(frame_id) if self._own_origin_only else await self._frames.with_id(frame_id)
        seconds = FRAME_SECONDS + FRAME_SETTLE_SECONDS
        answer = await self._try(frame, observe, seconds) if frame and self.may_read(frame.url) else None
        if not answer:
            parent.hold(element, Note("frame_private" if self._own_origin_only else "frame_silent"))
            return []
        document, seen = answer
        parent.hold(element, document)
        document.place_in(parent, element)
        self._shown.append(document)
        return seen + await self._observe_frames(document, settle)

    def _compose(self, document: Document) -> Lines:
        if not document.inner:
            return document.lines
        own = document.lines
        lines = Lines()
        start = 0
        for index in own.with_roles(_FRAME_ROLES):
            holder = own[index]
            inner = document.inner.get(holder.key)
            lines.add_run(own, start, index + 1)
            start = index + 1
            if isinstance(inner, Document):
                lines.add(at_depth(self._compose(inner), holder.depth + 1))
            elif inner:
                lines.add([note(holder.depth + 1, inner, -holder.key)])
        lines.add_run(own, start, len(own))
        return lines

    async def evaluate(
        self, script: Script, within: Document | None, elements: list[int]
    ) -> tuple[str, list[Observation]]:
        """A script's result and, if it started nothing, the page as it left it."""
        reader = within.reader if within else await self._frames.main.reader()
        main = self.main
        if main and main.reader is reader and not self._frames.may_have_children and not main.frame_ids:
            script = msgspec.structs.replace(script, observe=main.look(None, lazy=True))
        result, seen = await reader.evaluate(script, elements)
        # The script may have run in a document that has since taken the place of the one we know.
        if not (main and seen and reader is await self._frames.main.reader()):
            return result, []
        self._absorb(main, seen)
        self._show(main.lines)
        return result, [] if main.frame_ids else [seen]

    async def read_storage(self) -> None:
        """For the checkpoint, when the page is not being looked at."""

        async def read(frame: Frame) -> None:
            async def stored(reader: Reader) -> None:
                document = self._document(frame, reader)
                self._note_stored(document, await reader.stored(document.look(None)))

            await self._try(frame, stored, 0.5)

        await asyncio.gather(*map(read, [self._frames.main, *await self._child_frames()]))

    async def release_messages(self) -> int:
        """Lets each frame use its sockets again, after its draft was put back. How many messages were held since."""
        frames = [document.frame for document in self.current_documents()]
        held = await asyncio.gather(
            *(self._try(each, lambda reader: reader.drafts.hold_messages(None)) for each in frames)
        )
        return sum(count or 0 for count in held)

    def _note_stored(self, document: Document, stored: StoredInFrame) -> None:
        if changes := stored.draft:
            document.draft_read(changes)
            if self._session_storage and changes.session and origin_of(changes.origin):
                top = changes.origin if document.frame is self._frames.main else self._frames.top_origin
                self._session_storage.changed((top, changes.origin), dict(json.loads(changes.session)), whole=True)
        if stored.cookies:
            self._storage.cookies_changed()
        if stored.storage and origin_of(stored.storage.origin):
            self._storage.frame_stored(stored.storage)
            document.storage_read(stored.storage.version)
