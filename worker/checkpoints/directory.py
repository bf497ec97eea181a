"""How far a profile's directory is believed.

The checkpoint is the truth, since a browser may have been killed before it wrote, and files get damaged. The directory
counts only where it shows that another browser has used it since ours. A ledger in the directory tells which it is.
"""

import secrets
import zlib
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from ...shared.home import write_atomically
from ...shared.ignoring import ignoring

LEDGER = "browserfleet-storage.json"
# Places in the header of an SQLite file. Chromium leaves the application id alone, and a file made anew has none.
_SQLITE = b"SQLite format 3\0"
_CHANGE_COUNTER = slice(24, 28)
_APPLICATION_ID = slice(68, 72)

CookieSource = Literal["checkpoint", "directory", "both"]


class Held(StrEnum):
    """What the directory has of an origin's localStorage."""

    SAME = "same"
    """A browser found it there as in the checkpoint."""
    WRITTEN = "written"
    """Our browser was to write it, and nobody has looked since."""
    THEIRS = "theirs"
    """Another browser may have changed it, and ours has not been there since."""
    BEHIND = "behind"
    """It has yet to be put back."""


class Ledger(msgspec.Struct, kw_only=True):
    closed: bool = False
    """It was written after our browser had ended."""
    cookie_mark: str = ""
    cookie_changes: int = 0
    cookies_are_behind: bool = False
    """Our browser was given the checkpoint's, and may have been killed before it wrote them."""
    opening: int = 0
    """LevelDB's number for the last time that localStorage was opened."""
    files: dict[str, int] = {}
    """The checksums of localStorage's data."""
    origins: dict[str, Held] = {}


class Verdict(NamedTuple):
    cookies: CookieSource
    origins: dict[str, Held]
    has_service_workers: bool = False

    @classmethod
    def without_directory(cls, origins: Collection[str]) -> "Verdict":
        return cls("checkpoint", dict.fromkeys(origins, Held.BEHIND))


class Directory:
    def __init__(self, root: Path) -> None:
        self._ledger = root / LEDGER
        self._profile = root / "Default"

    def open(self, origins: Collection[str], stale: Collection[str], *, cookies_are_stale: bool) -> Verdict:
        """Before the browser starts. `stale` origins have changed in the checkpoint since the last orderly end."""
        before = self._read_ledger()
        opening, files = self._local_storage()
        held = {origin: _judge(before, origin, opening, files) for origin in {*origins, *(before or Ledger()).origins}}
        held |= dict.fromkeys(stale, Held.BEHIND)
        cookies = "checkpoint" if cookies_are_stale else self._judge_cookies(before)
        try:
            self._write_ledger(
                Ledger(cookies_are_behind=cookies == "checkpoint", opening=opening, files=files, origins=held)
            )
        except (
            OSError
        ):  # The old one would pass our own browser's writes off as a person's. An empty one needs no room.
            with ignoring("the browser cannot write there either", OSError):
                self._ledger.write_bytes(b"")
        return Verdict(cookies, held, (self._profile / "Service Worker").exists())

    def close(self, origins: dict[str, Held]) -> None:
        """After the browser has ended. Raises OSError if the disk refuses."""
        opening, files = self._local_storage()
        mark = secrets.token_bytes(4)
        header = self._cookie_header()
        if header:
            with self._cookie_file().open("r+b") as file:
                file.seek(_APPLICATION_ID.start)
                file.write(mark)
        ledger = Ledger(
            closed=True,
            cookie_mark=mark.hex(),
            cookie_changes=int.from_bytes(header[_CHANGE_COUNTER]),
            opening=opening,
            files=files,
            origins=origins,
        )
        self._write_ledger(ledger)

    def _read_ledger(self) -> Ledger | None:
        try:
            return msgspec.json.decode(self._ledger.read_bytes(), type=Ledger)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, msgspec.DecodeError):
            return Ledger()

    def _write_ledger(self, ledger: Ledger) -> None:
        write_atomically(self._ledger, msgspec.json.encode(ledger))

    def _cookie_file(self) -> Path:
        moved = self._profile / "Network" / "Cookies"
        return moved if moved.exists() else self._profile / "Cookies"

    def _cookie_header(self) -> bytes:
        with ignoring("there are no cookies to be had", OSError), self._cookie_file().open("rb") as file:
            header = file.read(100)
            return header if header.startswith(_SQLITE) and len(header) == 100 else b""
        return b""

    def _judge_cookies(self, before: Ledger | None) -> CookieSource:
        if before and before.cookies_are_behind:
            return "checkpoint"
        header = self._cookie_header()
        if not (before and before.closed and header[_APPLICATION_ID].hex() == before.cookie_mark):
            return "both"  # What it has may be a person's, but what it lacks is no logout.
        return "directory" if int.from_bytes(header[_CHANGE_COUNTER]) > before.cookie_changes else "checkpoint"

    def _local_storage(self) -> tuple[int, dict[str, int]]:
        """Zero, if there is no database that could be opened."""
        folder = self._profile / "Local Storage" / "leveldb"
        with ignoring("it is missing or damaged", OSError, ValueError):
            manifest = (folder / "CURRENT").read_text("ascii").strip()
            data = [path for path in folder.iterdir() if path.suffix in (".log", ".ldb")]
            files = {path.name: zlib.crc32(path.read_bytes()) for path in [folder / manifest, *data]}
            return int(manifest.removeprefix("MANIFEST-")), files
        return 0, {}


def _judge(before: Ledger | None, origin: str, opening: int, files: dict[str, int]) -> Held:
    if not opening:
        return Held.BEHIND
    if before is None:  # A version that kept no ledger left every origin there.
        return Held.THEIRS
    held = before.origins.get(origin, Held.BEHIND)
    if files == before.files:
        return held
    # Each opening takes a higher number, and tables never change.
    tables = [name for name in files.keys() & before.files.keys() if name.endswith(".ldb")]
    was_used = 0 < before.opening < opening and all(files[name] == before.files[name] for name in tables)
    if was_used and held is not Held.BEHIND and (before.closed or held is Held.THEIRS):
        return Held.THEIRS
    return Held.BEHIND
