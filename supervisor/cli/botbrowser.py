"""Bringing over the store of botbrowser-mcp, which is only read."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.proxies import proxy_settings
from ...shared.text import count, quote
from .. import commands, link
from ..store.profiles import alias_like, is_alias
from .profiles import new_directory

Row = dict[str, Any]
_PROFILE_COLUMNS = ("executable_path", "fingerprint_path", "description", "proxy_bypass", "created_at", "last_used")
_ACCOUNT_COLUMNS = ("username", "platform", "identifier", "metadata", "created_at")


def _tables(database: Path) -> tuple[list[Row], list[Row]]:
    """Read from a copy: SQLite makes side files even to read, and would fold a log into the original."""
    if not database.is_file():
        raise FleetError(Code.NOT_FOUND, f"There is no {database}. Give the folder that holds botbrowser.db.")
    with tempfile.TemporaryDirectory() as folder:
        try:
            for file in database.parent.iterdir():
                if file.name.startswith(database.name) and file.is_file():
                    shutil.copyfile(file, Path(folder, file.name))
            with contextlib.closing(sqlite3.connect(Path(folder, database.name))) as copy:
                copy.row_factory = sqlite3.Row
                profiles, accounts = (
                    copy.execute(f"SELECT * FROM {name}") for name in ("browser_profiles", "accounts")
                )
                return [dict(row) for row in profiles], [dict(row) for row in accounts]
        except OSError as error:
            raise file_error(error, f"read {database}") from error
        except sqlite3.DatabaseError as error:
            raise FleetError(
                Code.STORAGE_ERROR, f"{database} is no botbrowser store: {error}. Check the path."
            ) from None


def _filled(row: Row, columns: tuple[str, ...]) -> dict[str, str]:
    return {name: str(row[name]) for name in columns if row.get(name) not in (None, "")}


def _copy_data(row: Row, source: Path, target: Path) -> dict[str, str]:
    """The storage state file is copied too, since a profile writes to its own at every stop."""
    directory = Path(row.get("user_data_dir") or source / "user-data" / row["alias"]).expanduser()
    if directory.is_dir():
        shutil.copytree(directory, target, symlinks=True, ignore=shutil.ignore_patterns("Singleton*"))
    if not (written := row.get("storage_state_path")):
        return {}
    target.mkdir(parents=True, exist_ok=True)
    if (state := Path(written).expanduser()).is_file():
        shutil.copyfile(state, target / "storage-state.json")
    return {"storage_state_path": "storage-state.json"}


def _import(home: Home, source: Path, row: Row, accounts: list[Row], alias: str, origin: str) -> None:
    fields = {**_filled(row, _PROFILE_COLUMNS), "imported_from": origin}
    if row.get("proxy_server"):
        proxy = proxy_settings(row["proxy_server"], row.get("proxy_username"), row.get("proxy_password"))
        fields |= {f"proxy_{key}": value for key, value in proxy.items()}
    with new_directory(home, alias) as target:
        fields |= {key: str(target / name) for key, name in _copy_data(row, source, target).items()}
        rows = [_filled(account, _ACCOUNT_COLUMNS) for account in accounts]
        link.send(home, commands.AddProfile(alias, fields, rows), start=True)


def import_all(home: Home, written: str, say: Callable[[str], object]) -> bool:
    """Whether every profile is here afterwards. One that fails leaves nothing, and does not stop the others."""
    path = Path(written).expanduser().resolve()
    database = path if path.is_file() else path / "botbrowser.db"
    profiles, accounts = _tables(database)
    known = link.send(home, commands.ListProfileSources(), start=True)
    complete = True
    for row in profiles:
        name = row["alias"] = str(row["alias"])
        origin, own = f"{database}#{name}", [each for each in accounts if each["profile_alias"] == name]
        if origin in known.values():
            say(f"{quote(name)}: imported before")
            continue
        is_free = is_alias(name) and name.casefold() not in map(str.casefold, known)
        alias = name if is_free else alias_like(name)
        try:
            _import(home, database.parent, row, own, alias, origin)
        except FleetError as error:
            say(f"{quote(name)}: not imported. {error.message}")
            complete = False
            continue
        known[alias] = origin
        renamed = "" if is_free else f" as {quote(alias)}, since its alias is taken or cannot name a folder,"
        say(f"{quote(name)}: imported{renamed} with {count(len(own), 'account')}")
        if (program := row.get("executable_path")) and not os.path.exists(program):
            say(f"  Its browser, {program}, is missing. Change it with update_browser_profile.")
    return complete
