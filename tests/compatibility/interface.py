"""The tools and commands of whichever browserfleet is installed, as plain data."""

from collections.abc import Iterator
from typing import Any

import click
from browserfleet.shared.settings import ClientSettings, SupervisorSettings
from browserfleet.shared.tools import CATALOGUE
from browserfleet.shared.tools.schema import full_schema
from browserfleet.supervisor.cli.main import main
from msgspec.json import schema_components

Schema = dict[str, Any]
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum")


def tools() -> dict[str, Schema]:
    """Under every name, and with every spelling of each argument."""
    found = {}
    for name, tool in CATALOGUE.items():
        schema = _bare(full_schema(tool))
        found[name] = {**schema, "group": tool.spec.group, "spellings": tool.spec.spellings}
    return found


def settings() -> dict[str, Schema]:
    _, components = schema_components([ClientSettings, SupervisorSettings])
    return {name: _bare(part) for each in components.values() for name, part in each["properties"].items()}


def commands(command: click.Command = main, path: str = "browserfleet") -> dict[str, Schema]:
    """Each as an object whose properties are its flags, variables and numbered arguments."""
    properties, required = {}, []
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            names = [*parameter.opts, *parameter.secondary_opts, *filter(None, [parameter.envvar])]
            part: Schema = {"type": "switch" if parameter.is_flag else parameter.type.name}
        else:
            names = [f"argument {arguments.index(parameter) + 1}"]
            part = {"type": parameter.type.name}
        if isinstance(parameter.type, click.Choice):
            part["enum"] = list(parameter.type.choices)
        if parameter.multiple or parameter.nargs == -1:
            part = {"type": "array", "items": part}
        properties.update(dict.fromkeys(names, part))
        if parameter.required:
            required.append(names[0])
    found = {path: {"type": "object", "properties": properties, "required": required}}
    for name, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{path} {name}")
    return found


def _bare(schema: Schema) -> Schema:
    """Without its prose, and without the null that stands for an absent value."""
    if "anyOf" in schema:
        return _bare(next(each for each in schema["anyOf"] if each.get("type") != "null"))
    bare = {key: value for key, value in schema.items() if key not in ("description", "unlisted", "default")}
    if "items" in bare:
        bare["items"] = _bare(bare["items"])
    if "properties" in bare:
        bare["properties"] = {name: _bare(part) for name, part in bare["properties"].items()}
    return bare


def breaks(old: Schema, new: Schema | None, where: str) -> Iterator[str]:
    """The ways in which `new` refuses something that `old` accepted."""
    if new is None:
        yield f"{where} is gone"
        return
    for key in ("type", "group", "pattern", "additionalProperties"):
        if old.get(key) != new.get(key):
            yield f"{where} has another {key}"
    if "enum" in new and not ("enum" in old and set(old["enum"]) <= set(new["enum"])):
        yield f"{where} takes fewer values"
    for key in _LOWER_BOUNDS:
        if new.get(key, float("-inf")) > old.get(key, float("-inf")):
            yield f"{where} has a higher {key}"
    if new.get("maximum", float("inf")) < old.get("maximum", float("inf")):
        yield f"{where} has a lower maximum"
    for name in sorted(set(new.get("required", ())) - set(old.get("required", ()))):
        yield f"{where} requires {name}"
    for spelling, name in old.get("spellings", {}).items():
        if new.get("spellings", {}).get(spelling) != name:
            yield f"{where} does not read {spelling} as {name}"
    if "items" in old:
        yield from breaks(old["items"], new.get("items"), f"{where}[]")
    for name, part in old.get("properties", {}).items():
        yield from breaks(part, new.get("properties", {}).get(name), f"{where}.{name}")
