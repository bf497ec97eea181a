"""A session's files. They cross to and from the supervisor, which alone knows the client's disk and its limits."""

import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable
from pathlib import Path, PurePath
from typing import Any

from ...shared.channel import Channel
from ...shared.errors import FleetError
from ...shared.wire import CheckUrl, ListFolder, ReadFile, Saved, SaveFile

CHUNK = 4 * 1024 * 1024
SECONDS = 60
COPY_SECONDS = 3_600
_Listing: Any = list[list[str]] | None
MOST_DOWNLOADS = 1_000
"""How many are remembered by name."""


def stamped(stem: str, suffix: str) -> str:
    return time.strftime(f"{stem}-%Y%m%d-%H%M%S.{suffix}")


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
        chunks = (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))
        return (await self._save(name, chunks, unique)).shown

    async def save_file(self, name: str, source: Path, *, unique: bool = False) -> str:
        return (await self._save_file(name, source, unique)).shown

    async def save_download(self, name: str, source: Path) -> str:
        saved = await self._save_file(name, source, True)
        self._downloads[name] = self._downloads[saved.shown] = saved.name
        for oldest in list(self._downloads)[: -2 * MOST_DOWNLOADS]:
            del self._downloads[oldest]
        return saved.shown

    @property
    def has_downloads(self) -> bool:
        return bool(self._downloads)

    def downloaded_as(self, name: str) -> str:
        """The session's latest download of that name, which may have been saved under another. Or else `name`."""
        return self._downloads.get(name, name)

    async def _save_file(self, name: str, source: Path, unique: bool) -> Saved:
        with source.open("rb") as file:
            return await self._save(name, iter(lambda: file.read(CHUNK), b""), unique)

    async def _save(self, name: str, chunks: Iterable[bytes], unique: bool) -> Saved:
        rest = iter(chunks)
        first = SaveFile(session=self._session, name=name, data=next(rest, b""), unique=unique)
        saved = await self._channel.ask(first, Saved, SECONDS)
        for chunk in rest:
            more = SaveFile(session=self._session, name=saved.name, data=chunk, append=True)
            await self._channel.ask(more, Saved, SECONDS)
        return saved

    def new_folder(self) -> Path:
        """Lasts as long as the session, or until it is given to `discard`."""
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
        return await self._channel.ask(ListFolder(self._session, path), _Listing, SECONDS)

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
                file.write(chunk)

    async def read(self, path: str, most: int = sys.maxsize) -> bytes:
        """Up to `most` bytes of it."""
        return b"".join([chunk async for chunk in self._chunks(path, most)])

    async def read_text(self, path: str) -> str:
        return (await self.read(path)).decode("utf-8-sig", "replace")

    async def _chunks(self, path: str, most: int = sys.maxsize) -> AsyncIterator[bytes]:
        offset = 0
        while offset < most:
            request = ReadFile(self._session, path, offset, min(CHUNK, most - offset))
            if not (chunk := await self._channel.ask(request, bytes, SECONDS)):
                return
            offset += len(chunk)
            yield chunk

    async def may_open(self, url: str) -> bool:
        try:
            return await self._channel.ask(CheckUrl(self._session, url), bool, SECONDS)
        except FleetError:
            return False

    def close(self) -> None:
        for folder in list(self._folders):
            self.discard(folder)
