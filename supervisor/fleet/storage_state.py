"""A profile's storage state file, in Playwright's format."""

import hashlib
import logging
from pathlib import Path

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import write_atomically
from ...shared.storage_state import MOST_BYTES, dump, parse
from ...shared.wire import Entries
from ..store import Store
from ..store.checkpoints import CheckpointOwner
from ..store.profiles import Profile

log = logging.getLogger(__name__)


def _content(path: Path) -> bytes:
    """Empty if there is nothing to load yet."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise file_error(error, f"read the storage state file {path}") from error
    if len(data) > MOST_BYTES:
        raise FleetError(Code.TOO_LARGE, f"The storage state file {path} is over 256 MB. Name another file.")
    return data.strip() and data


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read(path: Path) -> Entries:
    data = _content(path)
    return parse(str(path), data) if data else {}


def load_if_changed(store: Store, profile: Profile) -> None:
    """Otherwise our own checkpoint is the newer."""
    if not profile.storage_state_path:
        return
    path = Path(profile.storage_state_path)
    if (data := _content(path)) and _digest(data) != profile.storage_state_digest:
        entries = parse(str(path), data)
        store.registry.catch_up()
        with store.registry.transaction():
            store.checkpoints.replace(CheckpointOwner(profile.alias), entries)
            store.profiles.update(profile.alias, {"storage_state_digest": _digest(data)})


def write(store: Store, alias: str, path: Path) -> str | None:
    """Returns why the file was not written, if it was not."""
    try:
        profile = store.profiles.get(alias)
        if profile.storage_state_path != str(path):
            return None
        if (present := _content(path)) and _digest(present) != profile.storage_state_digest:
            return f"{path} was changed by someone else, so it was not overwritten. The next launch loads it."
        data = dump(store.checkpoints.load(CheckpointOwner(alias)).entries, present)
        try:
            write_atomically(path, data)
        except OSError as error:
            raise file_error(error, f"write {path}") from error
        store.profiles.update(alias, {"storage_state_digest": _digest(data)})
    except FleetError as error:
        log.warning("%s", error)
        return error.message
    return None
