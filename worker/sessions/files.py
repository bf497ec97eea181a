"""A session's files. They cross to and from the supervisor, which alone knows the client's disk and its limits."""

import asyncio
import io
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator
from pathlib import Path, PurePath
from typing import Any, BinaryIO, TypeVar

from ...shared import system
from ...shared.channel import Channel, PeerGone
from ...shared.errors import Code, FleetError
from ...shared.processes import OWNER_VARIABLE
from ...shared.wire import CheckUrl, FindSaved, ListFolder, Message, ReadFile, Saved, SaveFile

T = TypeVar("T")
CHUNK = 1024 * 1024
"""Small enough that the supervisor's loop, which decodes each piece, keeps no other session waiting."""
SECONDS = 60
PATIENCE_SECONDS = 3_600
RETRY_SECONDS = 0.25
COPY_SECONDS = 3_600
_Listing: Any = list[list[str]] | None
_MaybeSaved: Any = Saved | None
MOST_DOWNLOADS = 1_000
"""How many are remembered by name."""


def stamped(stem: str, suffix: str) -> str:
    return time.strftime(f"{stem}-%Y%m%d-%H%M%S.{suffix}")


def new_file_id() -> str:
    worker = os.environ[OWNER_VARIABLE].partition(":")[2]
    return f"{worker}-{secrets.token_hex(8)}"


class Files:
    def __init__(self, channel: Channel[Any], session: str, scratch: Path) -> None:
        self._channel = channel
        self._session = session
        self._scratch = scratch
        self._folders: set[Path] = set()
        self._copies: deque[tuple[float, Path]] = deque()
        self._downloads: dict[str, str] = {}
        """By the name that a page gave one, and by how its reply showed it: what the supervisor calls it."""

    async def save(self, name: str, data: bytes, *, unique: bool = False) -> str:
        """Returns where the client finds the file."""
        return (await self._save(new_file_id(), name, io.BytesIO(data), unique)).shown

    async def save_file(self, name: str, source: Path, *, unique: bool = False) -> str:
        return (await self._save_file(new_file_id(), name, source, unique)).shown

    async def save_download(self, file_id: str, name: str, source: Path) -> Saved:
        saved = await self._save_file(file_id, name, source, True)
        self._remember_download(name, saved)
        return saved

    async def find_download(self, file_id: str, name: str) -> Saved | None:
        """One that an earlier worker began."""
        saved: Saved | None = await self._ask(FindSaved(self._session, file_id), _MaybeSaved)
        if saved:
            self._remember_download(name, saved)
        return saved

    def _remember_download(self, name: str, saved: Saved) -> None:
        self._downloads[name] = self._downloads[saved.shown] = saved.name
        for oldest in list(self._downloads)[: -2 * MOST_DOWNLOADS]:
            del self._downloads[oldest]

    @property
    def has_downloads(self) -> bool:
        return bool(self._downloads)

    def downloaded_as(self, name: str) -> str:
        """The session's latest download of that name, which may have been saved under another. Or else `name`."""
        return self._downloads.get(name, name)

    async def _ask(self, question: Message, answer_type: type[T]) -> T:
        """Each of these questions is safe to ask again. A new supervisor can answer once the client has called it."""
        give_up = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < give_up:
            try:
                return await self._channel.ask(question, answer_type, SECONDS)
            except (PeerGone, TimeoutError):
                pass
            except FleetError as error:
                if error.code is not Code.UNAVAILABLE:
                    raise
            await asyncio.sleep(RETRY_SECONDS)
            # A piece is large, so the waiting is done with a small question.
            if isinstance(question, SaveFile):
                await self._ask(FindSaved(self._session, new_file_id()), _MaybeSaved)
        raise FleetError(Code.UNAVAILABLE, "No supervisor could reach the client's files for an hour.")

    async def _save_file(self, file_id: str, name: str, source: Path, unique: bool) -> Saved:
        with source.open("rb") as file:
            return await self._save(file_id, name, file, unique)

    async def _save(self, file_id: str, name: str, source: BinaryIO, unique: bool) -> Saved:
        try:
            return await self._send(file_id, name, source, unique)
        except FleetError as error:
            if error.code is not Code.NOT_FOUND:
                raise
        return await self._send(file_id, name, source, unique)  # The pieces so far were swept while we waited.

    async def _send(self, file_id: str, name: str, source: BinaryIO, unique: bool) -> Saved:
        size = source.seek(0, os.SEEK_END)
        offset = source.seek(0)
        while True:
            data = await asyncio.to_thread(source.read, CHUNK) if size > CHUNK else source.read()
            is_last = offset + CHUNK >= size
            piece = SaveFile(
                session=self._session, id=file_id, name=name, data=data, offset=offset, is_last=is_last, unique=unique
            )
            saved: Saved | None = await self._ask(piece, _MaybeSaved)
            if saved:
                return saved
            offset += len(data)

    def new_folder(self) -> Path:
        """Lasts as long as the session, or until it is given to `discard`."""
        system.make_private_folder(self._scratch)  # A cleaner of temporary files may have removed it.
        self._folders.add(folder := Path(tempfile.mkdtemp(dir=self._scratch)))
        return folder

    def discard(self, folder: Path) -> None:
        self._folders.discard(folder)
        shutil.rmtree(folder, ignore_errors=True)

    async def fetch(self, path: str) -> Path:
        """A local copy under the same name. It is kept for a while, since a page may read a chosen file later."""
        copy = self._place_for_copy(path)
        await self._copy(path, copy)
        return copy

    async def list_folder(self, path: str) -> list[list[str]] | None:
        """The files under it, each by the parts of its path. None if it is no folder."""
        return await self._ask(ListFolder(self._session, path), _Listing)

    async def fetch_folder(self, path: str, files: list[list[str]]) -> Path:
        folder = self._place_for_copy(path)
        for parts in files:
            copy = folder.joinpath(*parts)
            copy.parent.mkdir(parents=True, exist_ok=True)
            await self._copy("/".join([path, *parts]), copy)
        return folder

    def _place_for_copy(self, path: str) -> Path:
        while self._copies and self._copies[0][0] < time.monotonic() - COPY_SECONDS:
            self.discard(self._copies.popleft()[1])
        copy = self.new_folder() / PurePath(path).name
        self._copies.append((time.monotonic(), copy.parent))
        return copy

    async def _copy(self, path: str, copy: Path) -> None:
        with copy.open("wb") as file:
            async for chunk in self._chunks(path):
                await asyncio.to_thread(file.write, chunk)

    async def read(self, path: str, most: int = sys.maxsize) -> bytes:
        """Up to `most` bytes of it."""
        return b"".join([chunk async for chunk in self._chunks(path, most)])

    async def read_text(self, path: str) -> str:
        return (await self.read(path)).decode("utf-8-sig", "replace")

    async def _chunks(self, path: str, most: int = sys.maxsize) -> AsyncIterator[bytes]:
        offset = 0
        while offset < most:
            request = ReadFile(self._session, path, offset, min(CHUNK, most - offset))
            if not (chunk := await self._ask(request, bytes)):
                return
            offset += len(chunk)
            yield chunk

    async def check_url(self, url: str) -> None:
        await self._channel.ask(CheckUrl(self._session, url), bool, SECONDS)

    async def may_open(self, url: str) -> bool:
        try:
            await self.check_url(url)
        except FleetError:
            return False
        return True

    def close(self) -> None:
        for folder in list(self._folders):
            self.discard(folder)
