"""The commands under `profile`."""

import contextlib
import json
import os
import shutil
from collections.abc import Generator
from pathlib import Path
from typing import Any

import click
import msgspec

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.text import printable
from .. import commands, link
from .options import current_home

FORMAT = 1
MOST_BYTES = 8 * 2**30
_MANIFEST, _DATA = "profile.json", "user-data/"


class _Archive(msgspec.Struct):
    format: int
    alias: str
    profile: dict[str, str | None]
    accounts: list[dict[str, str | None]]
    storage_state: dict[str, Any]


@contextlib.contextmanager
def new_directory(home: Home, alias: str) -> Generator[Path]:
    """For a profile that is about to be added. A failure leaves nothing."""
    if (target := home.user_data(alias)).exists():
        raise FleetError(Code.CONFLICT, f"{target} is in the way. Move it, or choose another alias.")
    try:
        yield target
    except BaseException as error:
        shutil.rmtree(target, ignore_errors=True)
        if isinstance(error, OSError):
            problem = f"Cannot copy its data: {str(error)[:300]}."
            raise FleetError(Code.STORAGE_ERROR, f"{problem} Check the disk, and close its browser.") from None
        raise


@click.group()
def profile() -> None:
    """List and clone profiles, and move them between homes."""


@profile.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_profiles(as_json: bool) -> None:
    """List profiles, with their accounts, state and proxy."""
    found = link.send(current_home(), commands.ListProfiles(), start=True)
    if as_json:
        return click.echo(json.dumps(msgspec.to_builtins(found), indent=1))
    rows = [("ALIAS", "ACCOUNTS", "STATE", "LAST USED", "PROXY")]
    for each in found:
        state = "leased" if each.is_leased else f"instance {each.instance_id}" if each.instance_id else "stopped"
        rows.append((each.alias, str(each.accounts), state, each.last_used or "never", each.proxy or ""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
    return click.echo(
        printable("\n".join(lines)) if found else "There is no profile. `browserfleet login ALIAS` makes one."
    )


@profile.command("clone")
@click.argument("source")
@click.argument("alias")
def clone_profile(source: str, alias: str) -> None:
    """Make the profile ALIAS, with the logins, proxy, policy and launch options of SOURCE, which may be running."""
    link.send(current_home(), commands.CloneProfile(source, alias), start=True)
    click.echo(printable(f"Made {alias} from {source}. The accounts and their secrets stay with {source}."))


@profile.command("export")
@click.argument("alias")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def export_profile(alias: str, file: Path) -> None:
    """Write a stopped profile, with its accounts, logins and user data, to a new zip file.

    Its accounts' secrets are left out, and so are its history and what was typed into forms.
    """
    import zipfile  # Too slow for the shim.

    described = link.send(current_home(), commands.DescribeProfile(alias), start=True)
    if described.files is None:
        raise FleetError(Code.VERSION_MISMATCH, link.OTHER_CODE)
    directory = Path(described.directory)
    manifest = _Archive(FORMAT, described.alias, described.profile, described.accounts, described.storage_state)
    try:
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as raw:
            try:
                with zipfile.ZipFile(raw, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                    archive.writestr(_MANIFEST, json.dumps(msgspec.to_builtins(manifest)))
                    for name in described.files:
                        archive.write(directory / name, _DATA + name)
            except BaseException:
                file.unlink()
                raise
    except OSError as error:
        raise file_error(error, f"write {file}") from error
    click.echo(f"Wrote {file}. Whoever has that file has the profile's logins.")
    if described.withheld:
        click.echo(printable(f"Left out, since a site has kept a secret there: {'; '.join(described.withheld)}."))


@profile.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--as", "alias", metavar="ALIAS", help="Default: the alias that it had.")
def import_profile(file: Path, alias: str | None) -> None:
    """Add the profile in a file of `profile export`."""
    import zipfile

    home = current_home()
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
                raise FleetError(Code.TOO_LARGE, f"{file} unpacks to over 8 GB. Export it again without its site data.")
            manifest = msgspec.json.decode(archive.read(_MANIFEST), type=_Archive)
            if manifest.format > FORMAT:
                raise FleetError(Code.VERSION_MISMATCH, f"{file} is from a newer browserfleet. Upgrade.")
            alias = alias or manifest.alias
            link.send(home, commands.CheckAlias(alias), start=True)
            with new_directory(home, alias) as target:
                for member in archive.infolist():
                    if member.filename.startswith(_DATA) and not member.is_dir():
                        member.filename = member.filename.removeprefix(_DATA)
                        archive.extract(member, target)  # Which keeps every name inside.
                link.send(
                    home, commands.ImportProfile(alias, manifest.profile, manifest.accounts, manifest.storage_state)
                )
    except (zipfile.BadZipFile, KeyError, msgspec.DecodeError) as error:
        raise FleetError(Code.INVALID_ARGUMENT, f"{file} is no exported profile: {error}. Export it again.") from None
    click.echo(f"Imported {alias}. Set its secrets, proxy password and executable again, if it had any.")
