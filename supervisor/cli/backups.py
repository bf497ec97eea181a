"""Commands for saving a whole home, and bringing it back."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...shared.errors import Code, FleetError
from ...shared.home import KEY_VARIABLE
from ...shared.text import count
from .options import current_home

if TYPE_CHECKING:
    from ..store.backups import Contents


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE even if it is no earlier backup.")
def backup(file: Path, force: bool) -> None:
    """Write the registry, key, settings and profiles to a zip file. The fleet may be running."""
    from ..store import backups

    home = current_home()
    file = file.expanduser().resolve()
    if not home.registry.exists():
        raise FleetError(Code.NOT_FOUND, f"{home.root} has no registry, so nothing to back up. Check --home.")
    if file.is_relative_to(home.root / backups.USER_DATA) or (file.exists() and not file.is_file()):
        raise FleetError(Code.INVALID_ARGUMENT, f"A backup cannot be written to {file}. Choose a plain file elsewhere.")
    if file.exists() and not backups.is_backup(file):
        if file.is_relative_to(home.root):
            raise FleetError(Code.CONFLICT, f"{file} is part of the home. Choose another name.")
        if file.stat().st_size and not force:
            raise FleetError(Code.CONFLICT, f"{file} exists, and is no backup. Choose another name, or add --force.")
    contents = backups.write_backup(home, file)
    click.echo(f"Wrote {file} ({file.stat().st_size / 2**20:.1f} MB): {_describe(contents)}")
    with_key = " and the key to its secrets" if home.key.exists() else ""
    click.echo(f"Whoever has that file has the home's logins{with_key}. It holds no logs and no output files.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Set aside what the home holds.")
def restore(file: Path, force: bool) -> None:
    """Make a file of `backup` the state of a home that is not running."""
    from ..daemon import restoring

    home = current_home()
    manifest, contents, set_aside = restoring.restore(home, file, force=force)
    click.echo(f"Restored {home.root} as of {manifest.created_at}: {_describe(contents)}")
    if set_aside:
        click.echo(f"What it held before is in {set_aside}.")


def _describe(contents: "Contents") -> str:
    counts = [
        count(contents.profiles, "profile"),
        count(contents.accounts, "account"),
        count(contents.secrets, "secret"),
        count(contents.tokens, "token"),
        count(contents.sessions, "named session"),
    ]
    lines = [f"{', '.join(counts)}."]
    if contents.needs_key:
        lines.append(f"The key to the secrets is not in the backup: they need the same {KEY_VARIABLE}.")
    if contents.outside:
        names = ", ".join(contents.outside)
        lines.append(f"Of the profiles that live outside the home, it has the logins but not the directories: {names}.")
    return "\n".join(lines)
