"""MCP resources: properties of the session's page, read with browser_get."""

import json
from typing import Any
from urllib.parse import unquote

from ...shared.errors import Code, FleetError
from ...shared.text import quote
from .caller import Caller
from .dispatcher import Dispatcher

USER_AGENT = "useragent://chrome"
PROPERTY = "property://page/"


async def read_resource(dispatcher: Dispatcher, caller: Caller, uri: str) -> tuple[str, str]:
    """Its text and its MIME type."""
    if uri.rstrip("/") == USER_AGENT:
        if (bridge := dispatcher.fleet.bridge) and bridge.connected and caller.grants.allows_extension:
            return bridge.user_agent, "text/plain"
        return (await _get(dispatcher, caller, "navigator.userAgent")), "text/plain"
    if not uri.startswith(PROPERTY):
        raise FleetError(Code.NOT_FOUND, f"There is no resource {quote(uri)}. Use {USER_AGENT} or {PROPERTY}PATH.")
    return json.dumps(
        await _get(dispatcher, caller, unquote(uri.removeprefix(PROPERTY))), ensure_ascii=False
    ), "application/json"


async def _get(dispatcher: Dispatcher, caller: Caller, path: str) -> Any:
    # Resources are the same under either vocabulary.
    result = await dispatcher.call(
        caller.with_settings(tools="playwright", structured=True), "browser_get", {"path": path}
    )
    if result.code or not result.data:
        raise FleetError.parse(result.text)
    if result.data["result_is_cut"]:
        raise FleetError(Code.TOO_LARGE, "The result is too large for a reply. Ask for less.")
    return result.data["result"]
