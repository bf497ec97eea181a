"""The home's `config.toml`."""

import re
import tomllib
from typing import Any, TypeVar, cast

import msgspec

from ..shared.errors import Code, FleetError, file_error
from ..shared.home import Home
from ..shared.settings import ClientSettings, SupervisorSettings
from ..shared.text import quote

Settings = TypeVar("Settings", ClientSettings, SupervisorSettings)
_COMMA_SEPARATED = ("allowed_hosts", "block_resources", "caps", "grant_permissions", "tool")
_OTHER_NAMES_OF_CAPS = {"tracing": "devtools"}
_KNOWN = {*ClientSettings.__struct_fields__, *SupervisorSettings.__struct_fields__}


def read_config(home: Home) -> dict[str, Any]:
    """Its values by setting. A key may be written as its flag is, with hyphens."""
    try:
        written = tomllib.loads(home.config.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise file_error(error, f"read {home.config}") from error
    except UnicodeError:
        raise FleetError(Code.INVALID_ARGUMENT, f"{home.config} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        advice = "Text needs straight quotes, and a Windows path single ones."
        raise FleetError(Code.INVALID_ARGUMENT, f"{home.config} is not valid TOML: {error}. {advice}") from None
    values: dict[str, Any] = {}
    for key, value in written.items():
        name = key.replace("-", "_").lower()
        if name not in _KNOWN:
            problem = f"{home.config} has the unknown key {quote(key)}"
            raise FleetError(Code.INVALID_ARGUMENT, f"{problem}. The keys are: {', '.join(sorted(_KNOWN))}.")
        if name in values:
            raise FleetError(Code.INVALID_ARGUMENT, f"{home.config} sets {name} twice. Keep one.")
        values[name] = value
    return values


def settings_from(kind: type[Settings], values: dict[str, Any], source: str) -> Settings:
    given = {name: value for name in kind.__struct_fields__ if (value := values.get(name)) is not None}
    for field in msgspec.structs.fields(kind):
        if field.default == () and isinstance(given.get(field.name), str):
            given[field.name] = [given[field.name]]
        if field.name.endswith("_origins") and isinstance(items := given.get(field.name), list):
            given[field.name] = ";".join(map(str, cast(list[Any], items)))
        if field.name in _COMMA_SEPARATED and isinstance(items := given.get(field.name), list | tuple):
            given[field.name] = ",".join(map(str, cast(list[Any], items))).replace(",", " ").split()
    if isinstance(caps := given.get("caps"), list):  # What @playwright/mcp calls core is always served.
        named = [each for each in cast(list[str], caps) if each.partition("-")[0] != "core"]
        given["caps"] = [_OTHER_NAMES_OF_CAPS.get(each, each) for each in named]
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        problem = re.sub(r"Expected `str` matching regex .* - at", "It is not written as it should be - at", str(error))
        problem = problem.replace("`$.", "`")
        if name := next((name for name in given if f"`{name}" in problem.partition(" - at ")[2]), None):
            about = msgspec.json.schema(kind)["$defs"][kind.__name__]["properties"][name]["description"]
            problem += f" ({about.rstrip('.')})"
        raise FleetError(
            Code.INVALID_ARGUMENT, f"Bad setting in {source}: {problem}. See `browserfleet --help`."
        ) from None
