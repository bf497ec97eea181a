"""Commands for the bearer tokens of HTTP."""

import os

import click
import msgspec

from ...shared.errors import Code, FleetError
from .. import commands, link
from ..access.grants import Grants
from .options import current_home


@click.group()
def token() -> None:
    """Manage the bearer tokens for HTTP."""


@token.command("create")
@click.argument("name", required=False)
@click.option("--admin", is_flag=True, help="May do everything that a local client may.")
@click.option("--profile", "profiles", multiple=True, metavar="ALIAS", help="A profile that it may use. Repeatable.")
@click.option("--tool", "tools", multiple=True, metavar="NAME", help="Allow only these tools. Repeatable.")
@click.option("--extension", is_flag=True, help="May use the shared tabs of the paired Chrome.")
@click.option("--private-network", is_flag=True, help="Its pages may reach loopback and private addresses.")
@click.option("--no-scripts", is_flag=True, help="No script evaluation, request bodies, or other ways around masking.")
def create_token(name: str | None, **grants: object) -> None:
    """Print a new token, once. Without --admin it is an agent token."""
    if grants["admin"] and sum(map(bool, grants.values())) > 1:
        raise FleetError(Code.INVALID_ARGUMENT, "An admin token reaches everything. Leave out --admin to limit it.")
    name = name or f"token-{os.urandom(3).hex()}"
    command = commands.CreateToken(name, msgspec.convert(grants, Grants))
    click.echo(link.send(current_home(), command, start=True))


@token.command("list")
def list_tokens() -> None:
    """List tokens and what each may do."""
    for each in link.send(current_home(), commands.ListTokens(), start=True):
        click.echo(f"{each.name}  {each.created_at}  {_describe(each.grants)}")


def _describe(grants: Grants) -> str:
    if grants.admin:
        return "admin"
    profiles = ", ".join(grants.profiles) or "none"
    tools = ", ".join(grants.tools) or "default"
    switches = [name.replace("_", "-") for name, value in msgspec.structs.asdict(grants).items() if value is True]
    return "  ".join(["agent", f"profiles: {profiles}", f"tools: {tools}", *switches])


@token.command("revoke")
@click.argument("name")
def revoke_token(name: str) -> None:
    """Withdraw a token and end its sessions."""
    link.send(current_home(), commands.RevokeToken(name), start=True)
    click.echo(f"Revoked {name}.")
