"""A session's files. They cross to and from the supervisor, which alone knows the client's disk and its limits."""

import shutil
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable
from pathlib import Path, PurePath
from typing import Any

from ...shared.channel import Channel
from ...shared.errors import FleetError
from ...shared.wire import CheckUrl, ReadFile, Saved, SaveFile

CHUNK = 4 * 1024 * 1024
SECONDS = 60
COPY_SECONDS = 3_600


def stamped(stem: str, suffix: str) -> str:
    return time.strftime(f"{stem}-%Y%m%d-%H%M%S.{suffix}")


class Files:
    def __init__(self, channel: Channel[Any], session: str, scratch: Path) -> None:
        self._channel = channel
        self._session = session
        self._scratch = scratch
        self._folders: set[Path] = set()
        self._copies: deque[tuple[float, Path]] = deque()

    async def save(self, name: str, data: bytes, *, unique: bool = False) -> str:
        """Returns where the client finds the file."""
        return await self._save(name, (data[start : start + CHUNK] for start in range(0, len(data), CHUNK)), unique)

    async def save_file(self, name: str, source: Path, *, unique: bool = False) -> str:
        with source.open("rb") as file:
            return await self._save(name, iter(lambda: file.read(CHUNK), b""), unique)

    async def _save(self, name: str, chunks: Iterable[bytes], unique: bool) -> str:
        rest = iter(chunks)
        first = SaveFile(session=self._session, name=name, data=next(rest, b""), unique=unique)
        saved = await self._channel.ask(first, Saved, SECONDS)
        for chunk in rest:
            more = SaveFile(session=self._session, name=saved.name, data=chunk, append=True)
            await self._channel.ask(more, Saved, SECONDS)
        return saved.shown

    def new_folder(self) -> Path:
        """Lasts as long as the session, or until it is given to `discard`."""
        self._folders.add(folder := Path(tempfile.mkdtemp(dir=self._scratch)))
        return folder

    def discard(self, folder: Path) -> None:
        self._folders.discard(folder)
        shutil.rmtree(folder, ignore_errors=True)

    async def fetch(self, path: str) -> Path:
        """A local copy under the same name. It is kept for a while, since a page may read a chosen file later."""
        while self._copies and self._copies[0][0] < time.monotonic() - COPY_SECONDS:
            self.discard(self._copies.popleft()[1])
        copy = self.new_folder() / PurePath(path).name
        self._copies.append((time.monotonic(), copy.parent))
        with copy.open("wb") as file:
            async for chunk in self._chunks(path):
                file.write(chunk)
        return copy

    async def read(self, path: str) -> bytes:
        return b"".join([chunk async for chunk in self._chunks(path)])

    async def read_text(self, path: str) -> str:
        return (await self.read(path)).decode("utf-8-sig", "replace")

    async def _chunks(self, path: str) -> AsyncIterator[bytes]:
        offset = 0
        while chunk := await self._channel.ask(ReadFile(self._session, path, offset, CHUNK), bytes, SECONDS):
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
