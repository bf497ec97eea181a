"""The commands around the short ones: `tools`, `call`, `end`, `skill` and `completion`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from ...shared.errors import Code, FleetError, file_error
from ...shared.settings import ClientSettings
from ...shared.text import printable
from .. import commands, link
from ..shell.output import shown
from .options import chosen, current_home, quiet_client_options, this_client

if TYPE_CHECKING:
    from ..shell.tool_commands import ToolCommand

_SKILL = Path(__file__).parent.parent / "shell" / "SKILL.md"


def short_command(name: str) -> "ToolCommand | None":
    from ..shell.invocation import invocation_of
    from ..shell.tool_commands import find_command

    def run(**_: object) -> None:
        context = click.get_current_context()
        assert command
        tool = command.tool.spec.name
        try:
            call = invocation_of(command, context, this_client())
            result = link.call(current_home(), call.client, tool, call.arguments, context.obj, ends_with_client=True)
        except FleetError as error:
            result = commands.CallResult(text=str(error), failed=True, data=None)
        answer = shown(tool, result, is_json=context.params["as_json"])
        click.echo(answer.text, err=answer.is_error)
        sys.exit(answer.status)

    if command := find_command(name):
        command.callback = run
    return command


def usage_rows(groups: tuple[str, ...]) -> list[tuple[str, str]]:
    from ..shell.tool_commands import find_command, tools_by_command

    rows: list[tuple[str, str]] = []
    for name, tool in tools_by_command().items():
        if tool.spec.group in groups and (command := find_command(name)):
            words = [each.metavar or "" for each in command.params if isinstance(each, click.Argument)]
            rows.append((" ".join([name, *words]), command.short_help or ""))
    return rows


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print each with its tool's name and schema.")
def tools(as_json: bool) -> None:
    """List the short commands, one for each tool."""
    from ...shared.tools.schema import description, full_schema
    from ..shell.tool_commands import tools_by_command

    found = tools_by_command()
    if as_json:
        listing = [
            {"command": name, "name": tool.spec.name, "description": description(tool), "schema": full_schema(tool)}
            for name, tool in found.items()
        ]
        return click.echo(msgspec.json.format(msgspec.json.encode({"tools": listing})).decode())
    formatter = click.HelpFormatter(width=140)
    for group in dict.fromkeys(tool.spec.group for tool in found.values()):
        names = [tool.spec.name for tool in found.values() if tool.spec.group == group]
        rows = [(usage, f"{about} ({name})") for (usage, about), name in zip(usage_rows((group,)), names, strict=True)]
        with formatter.section(group):
            formatter.write_dl(rows, col_max=40)
    return click.echo(f"{formatter.getvalue()}\nSee `browserfleet COMMAND --help`. A tool's name is a command too.")


class _Call(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--help" in args and not ctx.resilient_parsing:
            from ...shared.tools import CATALOGUE

            if name := next((word for word in args if word in CATALOGUE), None):
                click.echo(_help_for(name))
                ctx.exit()
        return super().parse_args(ctx, args)


def _help_for(name: str) -> str:
    from ...shared.tools import CATALOGUE
    from ...shared.tools.arguments import signature
    from ...shared.tools.schema import description, full_schema

    schema = full_schema(CATALOGUE[name])
    rows = [
        (signature({**schema, "properties": {key: part}}), part.get("description", ""))
        for key, part in schema["properties"].items()
    ]
    formatter = click.HelpFormatter(max_width=120)
    formatter.write_usage(f"browserfleet call {name}", "[KEY=VALUE]...")
    formatter.write_paragraph()
    formatter.write_text(description(CATALOGUE[name]))
    if rows:
        with formatter.section("Keys (* is required; lists and objects are JSON)"):
            formatter.write_dl(rows, col_max=44)
    return formatter.getvalue().rstrip()


def _tool_names(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from ...shared.tools import CATALOGUE

    return [name for name in CATALOGUE if name.startswith(start)]


def _shell_client() -> link.Client:
    client = this_client()
    settings = msgspec.structs.replace(client.settings, session=client.settings.session or link.SHELL_SESSION)
    return msgspec.structs.replace(client, settings=settings)


@click.command(
    cls=_Call,
    params=[*quiet_client_options()],
    epilog="`browserfleet tools` lists the tools, and `call TOOL --help` their keys. It also takes the flags of "
    "`browserfleet --help`, such as --session NAME.",
)
@click.argument("tool_name", metavar="TOOL", shell_complete=_tool_names)
@click.argument("pairs", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--json", "as_json", is_flag=True, help="Print the typed result as JSON.")
def call(tool_name: str, pairs: tuple[str, ...], as_json: bool, **_: object) -> None:
    """Call one tool by its MCP name. Calls share the session "cli" unless they name another."""
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise FleetError(Code.INVALID_ARGUMENT, f"Write each argument as key=value, unlike {odd[0]!r}.")
    client = _shell_client()
    settings = client.settings
    with_episodes = msgspec.structs.replace(settings, caps=(*settings.caps, "episodes"))
    client = msgspec.structs.replace(client, settings=settings.for_program() if as_json else with_episodes)
    answer = link.call(current_home(), client, tool_name, dict(pair.split("=", 1) for pair in pairs))
    text = shown(tool_name, answer, is_json=True).text if as_json else printable(answer["text"])
    click.echo(text, err=answer["failed"] and not as_json)
    sys.exit(answer["failed"])


@click.command()
@click.argument("name", metavar="[SESSION]", required=False)
@click.option("--session", envvar="BROWSERFLEET_SESSION", metavar="NAME", help="The same. Default: cli.")
def end(name: str | None, **_: Any) -> None:
    """End a session: close its tabs, and forget its cookies. A profile's logins stay."""
    name = name or chosen(ClientSettings).session or link.SHELL_SESSION
    home = current_home()
    # A session outlives its supervisor.
    sessions = link.send(home, commands.Status(), start=True)["sessions"]
    link.send(home, commands.EndSession(name), start=True)
    was_open = any(each["name"] == name and not each["token"] for each in sessions)
    click.echo(printable(f"Ended the session {name}." if was_open else f"No session {name} was open."))


@click.command()
@click.option(
    "--install",
    "folder",
    is_flag=False,
    flag_value=".claude/skills",
    metavar="[FOLDER]",
    help="Write it to FOLDER/browserfleet/SKILL.md. Default: .claude/skills.",
)
def skill(folder: str | None) -> None:
    """Print a SKILL.md that teaches a coding agent the short commands."""
    text = _SKILL.read_text("utf-8")
    if folder is None:
        return click.echo(text, nl=False)
    path = Path(folder, "browserfleet", "SKILL.md").expanduser().absolute()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.read_bytes() != text.encode():
            click.echo(f"The one before is now {path.replace(path.with_suffix('.md.old'))}")
        path.write_bytes(text.encode())
    except OSError as error:
        raise file_error(error, f"write {path}") from error
    return click.echo(f"Wrote {path}")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a script for tab completion, as in: eval "$(browserfleet completion bash)"."""
    from click.shell_completion import get_completion_class

    kind = get_completion_class(shell)
    assert kind
    root = click.get_current_context().find_root().command
    click.echo(kind(root, {}, "browserfleet", "_BROWSERFLEET_COMPLETE").source())
