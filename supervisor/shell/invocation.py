"""From a short command as it was typed to a tool call."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import click
import msgspec
from click.core import ParameterSource

from ...shared.home import Home
from ...shared.settings import Capability, ClientSettings, SupervisorSettings
from ..cli import playwright_settings
from ..cli.options import layered, variables_in
from ..commands import Shell
from ..link import CLIENT_VARIABLES, SHELL_SESSION, Client
from .tool_commands import ToolCommand, find_command


@dataclass(frozen=True)
class Invocation:
    tool: str
    arguments: dict[str, Any]
    client: Client
    is_json: bool


def invocation_of(command: ToolCommand, context: click.Context, client: Client) -> Invocation:
    """Files are named, found and saved as by any other program of the shell."""
    spec, settings = command.tool.spec, client.settings
    arguments = command.arguments(context)
    named: list[str] = []

    def absolute(written: str) -> str:
        named.append(str(client.absolute(written)))
        return named[-1]

    for name, use in {"filename": "write", **spec.paths}.items():
        value: str | list[str] | None = arguments.get(name)
        if value and use != "url":
            arguments[name] = absolute(value) if isinstance(value, str) else [absolute(each) for each in value]
        elif isinstance(value, str) and value and "://" not in value and os.path.isfile(page := client.absolute(value)):
            named.append(str(page.parent))
            arguments[name] = page.as_uri()
    is_json = context.params["as_json"]
    caps = () if spec.group in ("browser", "management", *settings.caps) else (cast(Capability, spec.group),)
    settings = msgspec.structs.replace(
        settings.for_program() if is_json else settings,
        session=settings.session or SHELL_SESSION,
        tools="playwright",
        caps=(*settings.caps, *caps),
        output_dir=settings.output_dir or (None if spec.group == "management" else client.cwd),
        allow_path=(*settings.allow_path, *named),
    )
    return Invocation(spec.name, arguments, msgspec.structs.replace(client, settings=settings), is_json)


def _needs_whole_command_line(variables: Mapping[str, str]) -> bool:
    of_fleet = {f"BROWSERFLEET_{name.upper()}" for name in SupervisorSettings.__struct_fields__}
    return any(name.startswith(playwright_settings.PREFIX) or name in of_fleet for name in variables)


def read_in_supervisor(home: Home, asked: Shell) -> Invocation | None:
    """None leaves it to the command's own process, which also words every mistake."""
    command = find_command(asked.words[0])
    if not command or _needs_whole_command_line(asked.variables):
        return None
    try:
        context = command.make_context(asked.words[0], asked.words[1:], help_option_names=[])
        is_given = ParameterSource.COMMANDLINE
        flags = {
            name: value for name, value in context.params.items() if context.get_parameter_source(name) is is_given
        }
        if "config_file" in flags or any(word.startswith("~") for word in asked.words):
            return None
        client = Client(
            settings=layered(ClientSettings, home, variables_in(asked.variables), flags),
            cwd=asked.cwd,
            search_path=asked.variables.get("PATH", os.defpath),
            environment={name: asked.variables[name] for name in CLIENT_VARIABLES if name in asked.variables},
        )
        return invocation_of(command, context, client)
    except click.ClickException:
        return None
