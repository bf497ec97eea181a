"""Answers a client's handshake and `tools/list` while the SDK is still being imported, and gets its browser started.

The SDK is then given the handshake again, as after a restart. Whatever is in the least unusual waits for it.
"""

from typing import Any, Literal

import msgspec

from ...shared import VERSION
from ...shared.errors import FleetError
from ...shared.ignoring import ignoring
from ...shared.tools import BrowserTool
from .caller import Caller
from .connection import Connection
from .dispatcher import Dispatcher
from .listing import SERVER_NAME, instructions_for, tools_for

_CAPABILITIES = {"resources": {"listChanged": False, "subscribe": False}, "tools": {"listChanged": False}}


class _ClientInfo(msgspec.Struct):
    name: str
    version: str


class _Offer(msgspec.Struct, rename="camel"):
    protocol_version: Literal["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
    capabilities: dict[str, dict[str, Any]]
    client_info: _ClientInfo


class _Call(msgspec.Struct):
    name: str
    arguments: dict[str, Any] = {}


class _Message(msgspec.Struct, tag_field="method"):
    jsonrpc: Literal["2.0"]


class _Initialize(_Message, tag="initialize"):
    id: int | str
    params: _Offer


class _Initialized(_Message, tag="notifications/initialized", forbid_unknown_fields=True):
    params: dict[str, Any] | None = None


class _ListTools(_Message, tag="tools/list"):
    id: int | str
    params: dict[str, Any] | None = None


class _CallTool(_Message, tag="tools/call"):
    params: _Call


def _parsed(line: bytes) -> object:
    with ignoring("the SDK says what is wrong with it", msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(line, type=_Initialize | _Initialized | _ListTools | _CallTool)
    return None


async def greet(dispatcher: Dispatcher, caller: Caller, connection: Connection) -> None:
    """Returns at the first line that is for the SDK."""

    async def answer(request: int | str, result: dict[str, Any]) -> None:
        await connection.readline()
        connection.write(msgspec.json.encode({"jsonrpc": "2.0", "id": request, "result": result}) + b"\n")

    message = _parsed(await connection.peek())
    if isinstance(message, _Initialize):
        offer = message.params
        await answer(message.id, _acceptance(caller, offer))
        if isinstance(message := _parsed(await connection.peek()), _Initialized):
            await connection.readline()
            while isinstance(message := _parsed(await connection.peek()), _ListTools) and not message.params:
                await answer(message.id, {"tools": tools_for(caller, offer.client_info.name)})
        connection.repeat_handshake()
    if isinstance(message, _CallTool):
        with ignoring("the call itself is refused for that", FleetError):
            _start_browser(dispatcher, caller, message.params)


def _acceptance(caller: Caller, offer: _Offer) -> dict[str, Any]:
    result = {
        "protocolVersion": offer.protocol_version,
        "capabilities": _CAPABILITIES,
        "serverInfo": {"name": SERVER_NAME, "version": VERSION},
    }
    instructions = instructions_for(caller.client.settings)
    return {**result, "instructions": instructions} if instructions else result


def _start_browser(dispatcher: Dispatcher, caller: Caller, call: _Call) -> None:
    """Only if the call is sure to need a new scratch browser, which it then finds."""
    tool = caller.admit(call.name, call.arguments)
    if dispatcher.fleet or caller.client.settings.names_a_place or not isinstance(tool, BrowserTool):
        return
    if tool.spec.starts_afresh and not (tool.instance_id or tool.once):
        dispatcher.fleet.scratch(dispatcher.request(caller, call.name, tool.session).session, caller.client)
