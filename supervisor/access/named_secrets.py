"""The secrets of --secrets and --secret: typing one's name types its value, and replies mask that."""

import io
from typing import Any

from ...shared.errors import Code, FleetError, file_error
from ...shared.text import SHORTEST_SECRET
from ...shared.tools import BrowserTool, browser, devtools
from ..link import Client


def named_secrets(client: Client) -> dict[str, str]:
    settings = client.settings
    found = _in_file(client, settings.secrets) if settings.secrets else {}
    return found | {name: value for name, _, value in (each.partition("=") for each in settings.secret)}


def to_mask(client: Client) -> list[str]:
    return [value for value in named_secrets(client).values() if len(value) >= SHORTEST_SECRET]


def _in_file(client: Client, written: str) -> dict[str, str]:
    from dotenv.parser import parse_stream  # Few supervisors need it.

    path = client.absolute(written)
    try:
        lines = list(parse_stream(io.StringIO(path.read_text("utf-8-sig"))))
    except OSError as error:
        raise file_error(error, f"read {path}, which --secrets names") from error
    except UnicodeError:
        raise FleetError(Code.INVALID_ARGUMENT, f"{path} is not UTF-8. Save it as UTF-8.") from None
    if bad := next((line for line in lines if line.error or (line.key and line.value is None)), None):
        raise FleetError(Code.INVALID_ARGUMENT, f"Line {bad.original.line} of {path} is not NAME=VALUE. Correct it.")
    return {line.key: line.value for line in lines if line.key and line.value}


def put_in_secrets(client: Client, tool: BrowserTool, arguments: dict[str, Any]) -> None:
    """Changes `arguments`, which are those of `tool`."""
    match tool:
        case browser.Type() | devtools.TypeText():
            places = [(arguments, "text")]
        case devtools.Fill():
            places = [(arguments, "value")]
        case browser.FillForm():
            places = [(field, "value") for field in arguments["fields"]]
        case devtools.FillForm():
            places = [(field, "value") for field in arguments["elements"]]
        case _:
            return
    secrets = named_secrets(client)
    for holder, key in places:
        if holder.get(key) in secrets:
            holder[key] = secrets[holder[key]]
