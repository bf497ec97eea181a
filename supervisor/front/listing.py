"""What an MCP client is told of the server and its tools, as plain data."""

import functools
from typing import Any

from ...shared.settings import ClientSettings
from ...shared.tools import Tool, listed
from ...shared.tools.schema import description, published_schema, with_nullable
from .caller import Caller

SERVER_NAME = "browserfleet"
_INSTRUCTIONS = (
    "Real browsers. Start with browser_navigate: it needs no set-up, and your tabs are private. Each action replies "
    "with what changed, with refs to act on, so a new snapshot is seldom needed. For logins that last, create a "
    "profile and call launch_browser. Subagents on one connection each pass their own `session` name. "
    "Give any action that must not happen twice, such as an order, a key of your choice in `once`."
)


def instructions_for(settings: ClientSettings) -> str | None:
    return _INSTRUCTIONS if settings.tools == "playwright" else None


def tools_for(caller: Caller, name_in_handshake: str | None) -> list[dict[str, Any]]:
    # smolagents goes by the default name of the Python SDK. Other clients are spared the bytes that it needs.
    marks_optional = name_in_handshake == "mcp"
    offered = listed(caller.client.settings)
    return [_declared(tool, marks_optional) for tool in offered if caller.grants.allows_tool(tool)]


@functools.cache
def _declared(tool: type[Tool], marks_optional: bool) -> dict[str, Any]:
    schema = published_schema(tool)
    declared: dict[str, Any] = {
        "name": tool.spec.name,
        "description": description(tool),
        "inputSchema": with_nullable(schema) if marks_optional else schema,
    }
    # Only the hints that differ from the protocol's defaults.
    if tool.spec.runs_unasked:
        declared["annotations"] = {"readOnlyHint": True}
    elif tool.spec.harmless:
        declared["annotations"] = {"destructiveHint": False}
    return declared
