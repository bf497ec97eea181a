"""A whole home as one zip file."""

import contextlib
import os
import re
import shutil
import sqlite3
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import msgspec

from ...shared import VERSION, system
from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.text import quote, utc_time
from .copying import copy_registry

FORMAT = 1
MANIFEST = "browserfleet-backup.json"
REGISTRY = "registry.db"
USER_DATA = "user-data"
SMALL_FILES = ("config.toml", "secrets.key", "journal.key", "extension/pairings.json")
MOST_MANIFEST_BYTES = 2**20
# Not all that is named a cache: a site keeps its own data in `CacheStorage`, and its service worker in `ScriptCache`.
# Chromium's own saved tabs have what was typed, secrets too.
_DISPOSABLE = re.compile(
    r"(Code |GPU|Dawn\w*|\w*Shader)?Cache|Crashpad|BrowserMetrics|Singleton\w+|DevToolsActivePort"
    r"|Sessions\w*|Session Storage"
)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, RuntimeError, ValueError)


class Contents(msgspec.Struct, kw_only=True):
    profiles: int
    accounts: int
    secrets: int
    tokens: int
    sessions: int
    """Those with a name."""
    outside: list[str]
    """The profiles whose directories are not in the home."""
    needs_key: bool
    """Something is sealed, and there is no key file."""


class Manifest(msgspec.Struct, kw_only=True):
    format: int
    version: str = ""
    created_at: str = ""
    files: int = 0


def contents_of(registry: Path, key: Path) -> Contents:
    with contextlib.closing(sqlite3.connect(registry)) as database:

        def counted(rows: str) -> int:
            return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]

        outside = database.execute("SELECT alias FROM browser_profiles WHERE user_data_dir IS NOT NULL")
        return Contents(
            profiles=counted("browser_profiles"),
            accounts=counted("accounts"),
            secrets=counted("secrets"),
            tokens=counted("tokens"),
            sessions=counted("sessions WHERE name IS NOT NULL AND connection IS NULL"),
            outside=[alias for (alias,) in outside],
            needs_key=bool(counted("vault")) and not key.exists(),
        )


def is_backup(file: Path) -> bool:
    with ignoring("it is some other file", OSError, *_DAMAGE), zipfile.ZipFile(file) as archive:
        return MANIFEST in archive.namelist()
    return False


def write_backup(home: Home, file: Path) -> Contents:
    """The file appears only once it is whole and on the disk."""
    try:
        _remove_abandoned(file)
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=f"{_prefix(file)}{os.getpid()}-") as folder:
            registry = Path(folder, REGISTRY)
            draft = Path(folder, "draft")
            copy_registry(home.registry, registry)
            draft.touch(mode=0o600)
            with draft.open("wb") as raw:
                with zipfile.ZipFile(
                    raw, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
                ) as archive:
                    _fill(archive, home, registry)
                raw.flush()
                os.fsync(raw.fileno())
            contents = contents_of(registry, home.key)
            draft.replace(file)
    except OSError as error:
        is_source = error.filename and Path(error.filename).is_relative_to(home.root)
        raise file_error(error, f"back up {error.filename}" if is_source else f"write {file}") from error
    return contents


def _prefix(file: Path) -> str:
    return f".{file.name[:50]}.browserfleet-"


def _remove_abandoned(file: Path) -> None:
    """What an earlier backup to this file left when it was killed."""
    import psutil

    for path in file.parent.iterdir():
        pid = path.name.removeprefix(_prefix(file)).partition("-")[0]
        if path.name.startswith(_prefix(file)) and pid.isdigit() and not psutil.pid_exists(int(pid)):
            shutil.rmtree(path, ignore_errors=True)


def _fill(archive: zipfile.ZipFile, home: Home, registry: Path) -> None:
    archive.write(registry, REGISTRY)
    for path in (*(home.root / name for name in SMALL_FILES), *_profile_files(home.root / USER_DATA)):
        with ignoring("the home has none, or a browser has just deleted it", FileNotFoundError):
            archive.write(path, path.relative_to(home.root).as_posix())
    created_at = utc_time()
    manifest = Manifest(format=FORMAT, version=VERSION, created_at=created_at, files=len(archive.infolist()))
    archive.writestr(MANIFEST, msgspec.json.encode(manifest))


def _profile_files(user_data: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for directory in filter(Path.is_dir, sorted(user_data.glob("*"))):
        for parent, folders, names in os.walk(directory, onerror=fail):
            folders[:] = [name for name in folders if not _DISPOSABLE.fullmatch(name)]
            for path in (Path(parent, name) for name in names if not _DISPOSABLE.fullmatch(name)):
                if path.is_file() and not path.is_symlink() and not system.is_lock_file(path):
                    yield path


def unpack(file: Path, target: Path) -> Manifest:
    """Into an empty folder. Each member's checksum is verified as it is read."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = _manifest_of(file, archive)
            members = [each for each in archive.infolist() if each.filename != MANIFEST and not each.is_dir()]
            for member in members:
                _check_member(file, member)
            if len(members) != manifest.files or not archive.getinfo(REGISTRY).file_size:
                raise ValueError("files are missing from it, or were added")
            if sum(each.file_size for each in members) > shutil.disk_usage(target).free:
                raise FleetError(
                    Code.DISK_FULL, f"{file} does not fit on the disk of {target.parent}. Free some space."
                )
            for member in members:
                path = target.joinpath(*PurePosixPath(member.filename).parts)
                for folder in reversed(path.relative_to(target).parents):
                    (target / folder).mkdir(mode=0o700, exist_ok=True)
                path.touch(mode=0o600, exist_ok=False)
                with archive.open(member) as source, path.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
    except _DAMAGE as error:
        problem = f"{file} is damaged, or no backup: {str(error)[:200]}."
        raise FleetError(Code.INVALID_ARGUMENT, f"{problem} Nothing was changed. Use another backup.") from None
    except OSError as error:
        raise file_error(error, f"unpack {file}") from error
    return manifest


def _manifest_of(file: Path, archive: zipfile.ZipFile) -> Manifest:
    if MANIFEST not in archive.namelist():
        advice = "For a file of `profile export`, use `profile import`."
        raise FleetError(Code.INVALID_ARGUMENT, f"{file} is no file of `browserfleet backup`. {advice}")
    with archive.open(MANIFEST) as source:
        manifest = msgspec.json.decode(source.read(MOST_MANIFEST_BYTES), type=Manifest)
    if manifest.format > FORMAT:
        raise FleetError(Code.VERSION_MISMATCH, f"{file} is from a newer browserfleet. Upgrade, and try again.")
    return manifest


def _check_member(file: Path, member: zipfile.ZipInfo) -> None:
    name = member.filename
    parts = name.split("/")
    is_inside = all(map(system.is_plain_name, parts))
    is_known = name in (REGISTRY, *SMALL_FILES) or (parts[0] == USER_DATA and len(parts) > 2)
    if not (is_inside and is_known) or stat.S_ISLNK(member.external_attr >> 16):
        problem = f"{file} holds {quote(name, 100)}, which has no place in a home."
        raise FleetError(Code.INVALID_ARGUMENT, f"{problem} Nothing was changed. Use another backup.")
