"""Flags, made from the declarations in `shared/settings.py`."""

import copy
import functools
import os
from collections.abc import Mapping
from typing import Any, cast

import click
import msgspec
import msgspec.inspect as types
from click.core import ParameterSource

from ...shared.home import Home
from ...shared.settings import HTTP_SETTINGS, ClientSettings, SupervisorSettings
from ..config import Settings, read_config, settings_from
from ..link import Client
from . import playwright_settings
from .spellings import SPELLINGS

_METAVARS: dict[type, str] = {types.IntType: "N", types.FloatType: "N"}


class _Line(click.types.StringParamType):
    """A variable holds one value on each line, since a value may have spaces."""

    envvar_list_splitter = "\n"


def _plain(node: types.Type) -> types.Type:
    match node:
        case types.Metadata():
            return _plain(node.type)
        case types.UnionType():
            return _plain(next(member for member in node.types if not isinstance(member, types.NoneType)))
        case _:
            return node


def options_of(kind: type[Settings]) -> list[click.Option]:
    declared = types.type_info(kind)
    assert isinstance(declared, types.StructType)
    options: list[click.Option] = []
    for field in declared.fields:
        assert isinstance(field.type, types.Metadata)
        flag, plain = field.name.replace("_", "-"), _plain(field.type)
        description = cast(Any, field.type).extra_json_schema
        item = _plain(plain.item_type) if isinstance(plain, types.VarTupleType) else plain
        default = f" One of: {', '.join(map(str, item.values))}." if isinstance(item, types.LiteralType) else ""
        default += f" Default: {field.default}." if field.default else ""
        common: dict[str, Any] = {
            "envvar": f"BROWSERFLEET_{field.name.upper()}",
            "help": description["description"] + default,
        }
        others = SPELLINGS.get(field.name, [])
        if isinstance(plain, types.BoolType):
            options.append(click.Option([field.name, f"--{flag}/--no-{flag}", *others], default=None, **common))
        elif isinstance(plain, types.VarTupleType):
            kind_of_item = click.Path() if field.name in ("allow_path", "init_script") else str
            if field.name in ("cdp_header", "secret"):
                kind_of_item = _Line()
            options.append(click.Option([field.name, f"--{flag}", *others], multiple=True, type=kind_of_item, **common))
        else:
            options.append(
                click.Option([field.name, f"--{flag}", *others], metavar=_METAVARS.get(type(plain), "TEXT"), **common)
            )
    return options


def current_home() -> Home:
    return Home.at(click.get_current_context().find_root().params["home"])


CONFIG_OPTION = click.Option(
    ["config_file", "--config"],
    envvar=f"{playwright_settings.PREFIX}CONFIG",
    metavar="FILE",
    help="A configuration file of @playwright/mcp.",
)
_WHICH_PROGRAM = ("browser", "executable_path")


def _from_click(source: ParameterSource) -> dict[str, Any]:
    """Before or after the subcommand."""
    context = click.get_current_context()
    levels = (context.find_root(), context)
    return {
        name: value
        for level in levels
        for name, value in level.params.items()
        if level.get_parameter_source(name) is source
    }


def given_for_playwright_mcp() -> dict[str, Any]:
    """By its file and its variables."""
    file = (_from_click(ParameterSource.ENVIRONMENT) | _from_click(ParameterSource.COMMANDLINE)).get("config_file")
    return (playwright_settings.from_file(file) if file else {}) | playwright_settings.from_variables(os.environ)


def given_as_flags() -> dict[str, Any]:
    return _from_click(ParameterSource.COMMANDLINE)


def chosen(kind: type[Settings]) -> Settings:
    """A flag wins over a variable, that over the file of --config, and that over `config.toml`."""
    variables = given_for_playwright_mcp() | _from_click(ParameterSource.ENVIRONMENT)
    return layered(kind, current_home(), variables, given_as_flags())


def layered(kind: type[Settings], home: Home, variables: dict[str, Any], flags: dict[str, Any]) -> Settings:
    values = read_config(home)
    settings_from(kind, values, str(home.config))
    values |= variables | flags
    if values.get("cdp_endpoint") or str(values.get("extension")).lower() in ("true", "1"):
        values = {name: value for name, value in values.items() if name in flags or name not in _WHICH_PROGRAM}
    return settings_from(kind, values, "a flag, a variable or the file of --config")


@functools.cache
def quiet_client_options() -> list[click.Option]:
    """For a command whose help they would bury."""
    options = [*options_of(ClientSettings), copy.copy(CONFIG_OPTION)]
    for option in options:
        option.hidden = True
    return options


def variables_in(environment: Mapping[str, str]) -> dict[str, Any]:
    """A client's settings, as Click would read them in that environment."""
    found: dict[str, Any] = {}
    for option in quiet_client_options():
        if value := environment.get(str(option.envvar)):
            found[option.name] = option.type.split_envvar_value(value) if option.multiple else option.type(value)
    return found


def this_client() -> Client:
    return msgspec.structs.replace(Client.here(chosen(ClientSettings)), fleet_settings=_fleet_variables())


def _fleet_variables() -> dict[str, Any]:
    """The settings of the whole fleet that this client's variables give. Where HTTP listens is no concern of its."""
    names = set(SupervisorSettings.__struct_fields__) - {*HTTP_SETTINGS}
    given = {name: value for name in names if (value := os.environ.get(f"BROWSERFLEET_{name.upper()}"))}
    settings = settings_from(SupervisorSettings, given, "a BROWSERFLEET_* variable")
    return {name: getattr(settings, name) for name in given}
