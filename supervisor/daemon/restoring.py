"""Making a backup the state of a home. It holds the home's lock, as a supervisor does."""

import contextlib
import shutil
import sqlite3
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ..fleet import reaper
from ..store import Store, backups
from ..store.checkpoints import CheckpointOwner
from ..store.copying import copy_registry
from .tenure import Tenure

_STAGE = ".restoring"
# The registry goes first and comes last, so that it is never beside another home's key.
_STATE = (
    backups.REGISTRY,
    f"{backups.REGISTRY}-wal",
    f"{backups.REGISTRY}-shm",
    *backups.SMALL_FILES,
    backups.USER_DATA,
)


class Restored(NamedTuple):
    manifest: backups.Manifest
    contents: backups.Contents
    set_aside: Path | None
    """The folder that has what the home held before."""


def restore(home: Home, file: Path, *, force: bool) -> Restored:
    tenure = Tenure(home)
    if not tenure.acquire() or reaper.by_worker(home.tag):
        advice = "Run `browserfleet stop` first, or restore into another home with --home."
        raise FleetError(Code.CONFLICT, f"{home.root} is in use by a supervisor or its browsers. {advice}")
    stage = home.root / _STAGE
    try:
        if not force and _has_state(home):
            advice = "Restore into another home with --home, or add --force, which sets that aside."
            raise FleetError(Code.CONFLICT, f"{home.root} has profiles, tokens or sessions of its own. {advice}")
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir(mode=0o700)
        manifest = backups.unpack(file, stage)
        contents = _prepare(Home(stage), file)
        return Restored(manifest, contents, _swap(home, stage))
    except OSError as error:
        raise file_error(error, f"restore into {home.root}") from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        tenure.release()


def _has_state(home: Home) -> bool:
    """A home in which a client has merely started has none."""
    if any((home.root / backups.USER_DATA).glob("*")):
        return True
    if not home.registry.exists():
        return False
    with ignoring("a damaged registry may still be worth something", sqlite3.Error):
        found = backups.contents_of(home.registry, home.key)
        return bool(found.profiles or found.tokens or found.sessions)
    return True


def _prepare(stage: Home, file: Path) -> backups.Contents:
    """Checks and migrates the registry. The first supervisor disowns the workers that it names."""
    checked = stage.root / "checked.db"
    try:
        copy_registry(stage.registry, checked)
        checked.replace(stage.registry)
        store = Store(stage)
        with contextlib.closing(store.registry):
            store.registry.execute("DELETE FROM sessions WHERE connection IS NOT NULL")
            # A directory may have been copied while its browser wrote to it, or not at all.
            for profile in store.profiles.all():
                store.checkpoints.distrust_directory(CheckpointOwner(profile.alias))
            store.registry.catch_up()
    except FleetError as error:
        message = error.message.replace(str(stage.registry), f"the registry in {file}")
        raise FleetError(error.code, f"Nothing was changed: {message}") from None
    return backups.contents_of(stage.registry, stage.key)


def _swap(home: Home, stage: Path) -> Path | None:
    """Nothing is deleted, and a failure puts everything back."""
    earlier = [name for name in (*_STATE, *_of_earlier_tokens(home)) if _is_worth_keeping(home.root / name)]
    if not (stage / "config.toml").exists() and "config.toml" in earlier:
        earlier.remove("config.toml")
    aside = Path(tempfile.mkdtemp(prefix=time.strftime("replaced-%Y%m%d-%H%M%S-"), dir=home.root)) if earlier else None
    moves = [(home.root / name, aside / name) for name in earlier] if aside else []
    moves += [(stage / name, home.root / name) for name in reversed(_STATE) if (stage / name).exists()]
    with contextlib.ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(mode=0o700, exist_ok=True)
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()
    home.address.unlink(missing_ok=True)
    return aside


def _of_earlier_tokens(home: Home) -> list[str]:
    """These go by a token's number, which in the backup may be another token's, or be given out again."""
    paths = [*home.root.glob(f"{home.history.name}*"), *home.output.glob("token-*")]
    return [path.relative_to(home.root).as_posix() for path in paths]


def _is_worth_keeping(path: Path) -> bool:
    return path.is_dir() or (path.exists() and path.stat().st_size > 0)
