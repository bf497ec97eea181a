"""Commands for signing a profile in: by hand, or with secrets that no model sees."""

import contextlib
import sys
import time
from typing import Any

import click
import msgspec

from ...shared.errors import Code, FleetError
from ...shared.settings import ClientSettings
from .. import link
from .options import chosen, current_home


def _client() -> link.Client:
    return link.Client.here(
        msgspec.structs.replace(chosen(ClientSettings), session="cli", tools="playwright", tool=(), structured=True)
    )


def _call(tool: str, /, **arguments: object) -> Any:
    return link.data_of(current_home(), _client(), tool, **arguments)


def _has_window(session: str) -> bool:
    """On macOS a browser goes on running after its last window is closed."""
    instances = _call("list_browser_instances", session=session)["instances"]
    if not (active := next((each for each in instances if each["is_active"]), None)):
        return False
    try:
        return bool(_call("browser_tabs", action="list", instance_id=active["id"], session=session)["tabs"])
    except FleetError:  # It is stopping or recovering, and the next look tells which.
        return True


@click.command()
@click.argument("alias")
@click.argument("url", default="about:blank")
def login(alias: str, url: str) -> None:
    """Open a window on a profile, which is created if need be, to sign in by hand. Close the window when done."""
    link.ensure_profile(current_home(), _client(), alias)
    session = f"login {alias}"
    launched = _call("launch_browser", profile_alias=alias, launch_options={"headless": False}, session=session)
    try:
        _call("browser_navigate", url=url, session=session)
        click.echo("Sign in, then close the window or press Ctrl+C.", err=True)
        while _has_window(session):
            time.sleep(0.5)
    except KeyboardInterrupt:
        pass
    finally:
        with contextlib.suppress(FleetError):  # It has stopped already, or agents are using it.
            _call("stop_browser_instance", instance_id=launched["instance_id"], session=session)
    click.echo(f"The logins of {alias} are saved.")


@click.group()
def secret() -> None:
    """Manage an account's secrets, without a model seeing them."""


@secret.command("set")
@click.argument("account_id", type=int)
@click.argument("names", nargs=-1, required=True)
@click.option("--origin", "origins", multiple=True, metavar="URL", help="Where they may be typed. Repeatable.")
def set_secrets(account_id: int, names: tuple[str, ...], origins: tuple[str, ...]) -> None:
    """Read each value from a prompt, or from a line of standard input. The name totp takes a TOTP seed."""
    if sys.stdin.isatty():
        values = [click.prompt(name, hide_input=True, err=True) for name in names]
    else:
        values = [
            line.removesuffix("\r")
            for line in click.open_file("-", encoding="utf-8-sig").read().rstrip("\r\n").split("\n")
        ]
    if len(values) != len(names) or not all(values):
        raise FleetError(Code.INVALID_ARGUMENT, f"Give one line for each of: {', '.join(names)}.")
    pairs = [{"name": name, "value": value} for name, value in zip(names, values, strict=True)]
    account = _call("update_account", id=account_id, secrets=pairs, origins=origins or None)
    click.echo(f"{account['username']} has {', '.join(account['secrets'])} for {', '.join(account['origins'])}.")


@secret.command("delete")
@click.argument("account_id", type=int)
@click.argument("name")
def delete_secret(account_id: int, name: str) -> None:
    """Delete one secret."""
    account = _call("update_account", id=account_id, secrets=[{"name": name, "value": ""}])
    click.echo(f"{account['username']} has {', '.join(account['secrets']) or 'no secrets'}.")
