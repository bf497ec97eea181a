"""What of a profile goes into an export: its logins and site data, and none of its accounts' secrets."""

import json
import mmap
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ...shared.ignoring import ignoring
from ...shared.replies.masking import spellings

# What Chromium notes of where one has been and what one has typed. Some of it is compressed, and so cannot be searched.
_TRACES = re.compile(
    r"(History|Favicons|Top Sites|Shortcuts|Visited Links|Network Action Predictor|(Account )?Web Data|Login Data.*"
    r"|Sessions.*|Session Storage|(Current|Last) (Session|Tabs)|Sync Data|shared_proto_db|Reporting and NEL|Crashpad"
    r"|Site Characteristics Database|Download Service|.*Cache)(-journal|-wal|-shm)?"
)


class Exported(NamedTuple):
    files: list[str]
    storage_state: dict[str, Any]
    withheld: list[str]
    """Where a site has kept a secret."""


def exported(directory: Path, storage_state: dict[str, Any], secrets: Collection[str]) -> Exported:
    hidden = {spelling for secret in secrets for spelling in spellings(secret)}
    state, withheld, stores = _without_secrets(storage_state, hidden)
    patterns = {each.encode(encoding, "replace") for each in hidden for encoding in ("utf-8", "utf-16-le", "latin-1")}
    names = [
        PurePosixPath(path.relative_to(directory).as_posix())
        for path in directory.rglob("*")
        if path.is_file() and not path.is_symlink()
    ]
    names = [name for name in names if not any(map(_TRACES.fullmatch, name.parts))]
    tainted = {_store_of(name) for name in names if _holds_any(directory / name, patterns)}
    tainted |= {_store_of(name) for name in names if any(part.startswith(stores) for part in name.parts)}
    files = [str(name) for name in names if _store_of(name) not in tainted]
    return Exported(files, state, [*withheld, *sorted(tainted)])


def _store_of(name: PurePosixPath) -> str:
    """A database is of use only whole: with its journal, or with the other files of its folder."""
    if name.parent.name.endswith("leveldb") or (name.suffix in (".log", ".ldb") and len(name.parts) > 2):
        return str(name.parent)
    return re.sub(r"-(journal|wal|shm)$", "", str(name))


def _holds_any(path: Path, patterns: Collection[bytes]) -> bool:
    if patterns:
        with (
            ignoring("the file is empty", ValueError),
            path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            return any(data.find(pattern) >= 0 for pattern in patterns)
    return False


def _without_secrets(state: dict[str, Any], hidden: set[str]) -> tuple[dict[str, Any], list[str], tuple[str, ...]]:
    """With what was taken out, and the directory's stores that have the same, encrypted or compressed."""
    withheld: list[str] = []
    stores: set[str] = set()

    def kept(items: list[dict[str, Any]], what: str, store: str) -> list[dict[str, Any]]:
        clean: list[dict[str, Any]] = []
        for item in items:
            texts = (json.dumps(item, ensure_ascii=False), str(item.get("value")))
            if any(secret in text for secret in hidden for text in texts):
                withheld.append(what.format(**item))
                stores.add(store)
            else:
                clean.append(item)
        return clean

    origins: list[dict[str, Any]] = []
    for origin in state.get("origins", []):
        place = origin["origin"].replace("{", "{{").replace("}", "}}")
        parts = {
            "localStorage": kept(origin.get("localStorage", []), f"a localStorage item of {place}", "Local Storage")
        }
        if "indexedDB" in origin:
            parts["indexedDB"] = kept(origin["indexedDB"], f"a database of {place}", "IndexedDB")
        origins.append({**origin, **parts})
    cookies = kept(state.get("cookies", []), "a cookie of {domain}", "Cookies")
    return {**state, "cookies": cookies, "origins": origins}, withheld, tuple(stores)
