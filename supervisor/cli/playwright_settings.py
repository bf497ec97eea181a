"""@playwright/mcp's configuration file and variables, as our settings. What we cannot honour is refused by name."""

import configparser
import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

from ...shared.errors import Code, FleetError, file_error
from ...shared.settings import ClientSettings
from .spellings import NOT_SUPPORTED

PREFIX = "PLAYWRIGHT_MCP_"
_BY_VARIABLE = {
    **{name.upper(): name for name in (*ClientSettings.__struct_fields__, "port", "host", "allowed_hosts")},
    "CDP_HEADERS": "cdp_header",
    "SECRETS_FILE": "secrets",
}
_NOT_SETTINGS = ("CONFIG", "EXTENSION_TOKEN")
"""The first is an option's variable. The second opens the other extension, and ours is paired by a file."""
_BY_KEY = {
    "allowUnrestrictedFileAccess": "allow_unrestricted_file_access",
    "browser.browserName": "browser",
    "browser.cdpEndpoint": "cdp_endpoint",
    "browser.contextOptions.storageState": "storage_state",
    "browser.initScript": "init_script",
    "browser.isolated": "isolated",
    "browser.launchOptions.channel": "browser",
    "browser.launchOptions.chromiumSandbox": "sandbox",
    "browser.launchOptions.executablePath": "executable_path",
    "browser.launchOptions.headless": "headless",
    "browser.userDataDir": "user_data_dir",
    "capabilities": "caps",
    "codegen": "codegen",
    "console.level": "console_level",
    "extension": "extension",
    "imageResponses": "image_responses",
    "network.allowedOrigins": "allowed_origins",
    "network.blockedOrigins": "blocked_origins",
    "outputDir": "output_dir",
    "saveSession": "save_session",
    "server.allowedHosts": "allowed_hosts",
    "server.host": "host",
    "server.port": "port",
    "snapshot.mode": "snapshot_mode",
    "testIdAttribute": "test_id_attribute",
    "timeouts.action": "timeout_action",
    "timeouts.navigation": "timeout_navigation",
    "timeouts.settle": "timeout_settle",
}
_PAIRS = {"browser.cdpHeaders": ("cdp_header", ": "), "secrets": ("secret", "=")}
_OPTIONS = ("browser.launchOptions.", "browser.contextOptions.")
_SECTIONS = {key[: match.start()] for key in (*_BY_KEY, *_OPTIONS) for match in re.finditer(r"\.", key)}
_PATHS = ("storage_state", "init_script", "user_data_dir", "output_dir")
_ALREADY_SO = {
    "background": "false", "filepaths": "absolute", "ignoreroots": "true", "mobile": "false", "notabgroup": "true",
    "savetrace": "false", "sharedbrowsercontext": "false", "snapshot.boxes": "false",
    "tabgroup": "false", "webmcp": "false",
}  # fmt: skip


def _check_already_so(name: str, value: object, where: str) -> None:
    text = str(value).lower()
    if _ALREADY_SO.get(name.replace("_", "").lower()) != {"1": "true", "0": "false"}.get(text, text):
        raise FleetError(Code.INVALID_ARGUMENT, f"{where} cannot be honoured. Remove it. {NOT_SUPPORTED}")


def from_variables(environment: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for variable, value in environment.items():
        name = variable.removeprefix(PREFIX)
        if name == variable or name in _NOT_SETTINGS or not value.strip():
            continue
        if name in _BY_VARIABLE:
            values[_BY_VARIABLE[name]] = value.strip()
        else:
            _check_already_so(name, value.strip(), f"The variable {variable}")
    return values


def from_file(written: str) -> dict[str, Any]:
    path = Path(written).expanduser().absolute()
    values: dict[str, Any] = {}
    options: dict[str, Any] = {}
    for key, value in _leaves(_parsed(path)):
        if key in _BY_KEY:
            if value != [] and not (key == "browser.browserName" and value == "chromium"):  # That is any of ours.
                values[_BY_KEY[key]] = value
        elif key in _PAIRS and isinstance(value, dict):
            name, separator = _PAIRS[key]
            values[name] = [f"{left}{separator}{right}" for left, right in cast(dict[str, Any], value).items()]
        elif key.startswith(_OPTIONS):
            options[key.rpartition(".")[2]] = value
        elif key != "$schema":
            _check_already_so(key, value, f"`{key}` in {path}")
    for name in values.keys() & _PATHS:
        values[name] = _beside(path, values[name])
    return values | ({"launch_options": json.dumps(options)} if options else {})


def _beside(file: Path, written: Any) -> Any:
    if isinstance(written, list):
        return [_beside(file, each) for each in cast(list[Any], written)]
    return str(file.parent / Path(written).expanduser()) if isinstance(written, str) else written


def _leaves(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if prefix + name in _SECTIONS and isinstance(value, dict):
            yield from _leaves(cast(dict[str, Any], value), f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value


def _parsed(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        if path.suffix.lower() == ".ini":
            return _from_ini(data.decode("utf-8-sig"))
        parsed = json.loads(data)
    except OSError as error:
        raise file_error(error, f"read {path}, which --config names") from error
    except (ValueError, TypeError, configparser.Error) as error:
        problem = f"{path} is no valid {'INI' if path.suffix.lower() == '.ini' else 'JSON'} file: {error}."
        raise FleetError(Code.INVALID_ARGUMENT, f"{problem} Correct it, and save it as UTF-8.") from None
    if not isinstance(parsed, dict):
        raise FleetError(Code.INVALID_ARGUMENT, f"{path} must hold one JSON object, in braces.")
    return cast(dict[str, Any], parsed)


def _from_ini(text: str) -> dict[str, Any]:
    """Keys are dotted paths, under a section or under none."""
    parser = configparser.ConfigParser(interpolation=None, delimiters=("=",))
    parser.optionxform = lambda optionstr: optionstr
    parser.read_string(f"[.]\n{text}")
    tree: dict[str, Any] = {}
    for section in parser.sections():
        for key, value in parser.items(section):
            *parents, name = f"{section}.{key}".lstrip(".").split(".")
            branch = tree
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[name] = value if parents[:1] == ["secrets"] else _ini_value(name, value)
    return tree


def _ini_value(name: str, text: str) -> Any:
    if name in ("args", "permissions", "initScript", "allowedOrigins", "blockedOrigins"):
        return [each.strip() for each in text.split(",") if each.strip()]
    if name == "viewport" and (size := re.fullmatch(r"(\d+)x(\d+)", text)):
        return {"width": int(size[1]), "height": int(size[2])}
    with contextlib.suppress(ValueError):
        return json.loads(text)
    return text
