"""`browserfleet import`."""

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

from ...shared.errors import Code, FleetError
from ...shared.text import count, printable, quote
from .. import commands, link
from .options import current_home, this_client

MOST_NAMED = 10


@click.command("import", options_metavar="")
@click.argument("kind", type=click.Choice(["accounts", "cookies", "botbrowser"]))
@click.argument("source", required=False, metavar="FILE | ALIAS FILE | [FOLDER]")
@click.argument("file", required=False, metavar="")
@click.option("--check", is_flag=True, help="For accounts: say what would change, and change nothing.")
@click.option("--skip", multiple=True, metavar="COLUMN", help="For accounts: a column to leave out. Repeatable.")
@click.option("--encoding", metavar="NAME", help="For accounts, if it is neither Unicode nor Windows-1252.")
def import_files(kind: str, source: str | None, file: str | None, **options: Any) -> None:
    """Add accounts from a CSV file, cookies to a profile, or all of botbrowser-mcp.

    \b
    import accounts FILE        A header names the columns, such as profile, username, password, origins, proxy.
    import cookies ALIAS FILE   A cookies.txt, or the JSON of a cookie extension.
    import botbrowser [FOLDER]  Its profiles, accounts and user-data directories.
    """
    if kind == "accounts" and source and not file:
        _import_accounts(Path(source), options["encoding"], options["skip"], only_checks=options["check"])
    elif any(options.values()):
        raise click.UsageError("--check, --skip and --encoding go with `import accounts FILE`.")
    elif kind == "cookies" and source and file:
        _import_cookies(source, Path(file))
    elif kind == "botbrowser" and not file:
        from .botbrowser import import_all

        sys.exit(not import_all(current_home(), source or "~/.botbrowser-mcp", click.echo))
    else:
        raise click.UsageError("Write `import accounts FILE`, `import cookies ALIAS FILE` or `import botbrowser`.")


def _import_accounts(path: Path, encoding: str | None, skipped: Sequence[str], *, only_checks: bool) -> None:
    from ..importing.accounts import read_accounts

    rows, notes = read_accounts(path, encoding, skipped)
    for note in notes:
        click.echo(printable(note), err=True)
    command = commands.ImportAccounts(rows, only_checks)
    if len(msgspec.json.encode(command)) > link.MOST_COMMAND_BYTES:
        raise FleetError(Code.TOO_LARGE, f"{path} holds too much for one import. Split it.")
    counts = link.send(current_home(), command, start=True)
    for kind in ("profile", "account"):
        parts = [f"{counts.get(f'{kind} {outcome}', 0):,} {outcome}" for outcome in ("added", "changed", "unchanged")]
        click.echo(f"{kind.capitalize()}s: {', '.join(parts)}.")
    if only_checks:
        click.echo("That was a check, and nothing was written.")


def _import_cookies(alias: str, path: Path) -> None:
    from ..importing.cookies import read_cookies

    found = read_cookies(path)
    fresh = [each for each in found if not each.has_expired]
    if not fresh:
        raise FleetError(Code.INVALID_ARGUMENT, f"Every cookie in {path} has expired. Sign in, and export them again.")
    refused = [fresh[index] for index in _add_in_browser(alias, [each.cookie for each in fresh])]
    expired = f" {len(found) - len(fresh):,} had expired." if len(found) > len(fresh) else ""
    click.echo(printable(f"{alias} has {count(len(fresh) - len(refused), 'cookie')} from {path}.{expired}"))
    if refused:
        listing = "; ".join(f"{quote(each.cookie['name'], 40)} at {each.place}" for each in refused[:MOST_NAMED])
        advice = "It takes no `;` or control character, no more than 4,096 bytes, and no domain such as .com."
        raise FleetError(Code.INVALID_ARGUMENT, f"The browser refused {len(refused):,}: {listing}. {advice}")


def _add_in_browser(alias: str, cookies: list[dict[str, Any]]) -> list[int]:
    """Only the browser knows which it takes, and what the profile's directory holds besides."""
    home, client = current_home(), this_client()
    own = {"session": f"import {os.getpid()}", "caps": ("storage",), "tools": "playwright", "tool": (), "record": "off"}
    client = msgspec.structs.replace(client, settings=msgspec.structs.replace(client.settings.for_program(), **own))
    if link.ensure_profile(home, client, alias):
        click.echo(printable(f"Created the profile {alias}."), err=True)
    is_running = any(
        (each["profile_alias"] or "").casefold() == alias.casefold()
        for each in link.send(home, commands.Status())["instances"]
    )
    try:
        options = None if is_running else {"headless": True}
        launched = link.data_of(home, client, "launch_browser", profile_alias=alias, launch_options=options)
        refused = link.data_of(home, client, "browser_cookie_add", cookies=cookies)["result"]
        if not launched["joined"]:
            with contextlib.suppress(FleetError):  # An agent has joined it meanwhile.
                link.data_of(home, client, "stop_browser_instance", instance_id=launched["instance_id"])
        return refused
    finally:
        link.send(home, commands.EndSession(str(own["session"])), start=True)
