"""MCP, through the SDK. A supervisor imports this through `sdk.py`, after it has begun to listen."""

import asyncio
import base64
import dataclasses
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, cast

import mcp_types as types
import msgspec
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ...shared import VERSION
from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.settings import END_SESSION, SCRIPT, STRUCTURED, ClientSettings
from ...shared.tools import CATALOGUE, SessionTool, served
from ..tickets import META_KEY, Ticket
from .caller import Caller, Result
from .dispatcher import Dispatcher
from .listing import SERVER_NAME, instructions_for, tools_for
from .resources import PROPERTY, USER_AGENT, read_resource

Context = ServerRequestContext[Any, Any]
PROGRESS_SECONDS = 1
FIRST_WITHOUT_HANDSHAKE = "2026-07-28"
RESOURCE_NOT_FOUND = -32002
"""Until that revision, which has INVALID_PARAMS for it."""


class EndSessionParams(types.RequestParams):
    session: str


def _is_modern(context: Context) -> bool:
    return context.protocol_version >= FIRST_WITHOUT_HANDSHAKE


def _is_served(name: str, settings: ClientSettings) -> bool:
    return CATALOGUE.get(name) in served(settings)


def _converted(result: Result, settings: ClientSettings) -> types.CallToolResult:
    has_text = result.code or not (result.images and settings.image_responses == "only")
    content: list[Any] = [types.TextContent(type="text", text=result.text)] if has_text else []
    for image in result.images:
        content.append(
            types.ImageContent(type="image", data=base64.b64encode(image.data).decode(), mime_type=image.mime_type)
        )
    # Some clients show structured content in place of the text, so a failure has none, or has its text in it.
    data = None if result.code else result.data
    if result.code and result.data and "outcome" in result.data:
        data = {"error": result.text, **result.data}
    extra = {} if data is None else {"structured_content": data}
    return types.CallToolResult(content=content, is_error=bool(result.code), **cast(Any, extra))


async def _report_progress(context: Context, name: str) -> None:
    with ignoring("the client has left", Exception):
        for seconds in itertools.count(PROGRESS_SECONDS, PROGRESS_SECONDS):
            await asyncio.sleep(PROGRESS_SECONDS)
            await context.session.report_progress(seconds, None, f"{name} has run for {seconds} s")


def make_server(
    dispatcher: Dispatcher,
    settings: ClientSettings,
    caller_of: Callable[[Context], Caller],
    default_session: Callable[[Context], Awaitable[str | None]] | None = None,
) -> Server[Any]:
    """`default_session` is asked when a call needs a session and names none. With None, the flags decide."""

    async def in_session(context: Context) -> Caller:
        name = default_session and await default_session(context)
        return caller_of(context).with_settings(session=name) if name else caller_of(context)

    async def list_tools(context: Context, _params: object) -> types.ListToolsResult:
        client = None if _is_modern(context) else context.session.client_params
        tools = tools_for(caller_of(context), client and client.client_info.name)
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools])

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        wants_progress = context.meta and context.meta.get("progress_token") is not None
        reporter = asyncio.create_task(_report_progress(context, params.name)) if wants_progress else None
        try:
            arguments = params.arguments or {}
            takes_session = issubclass(CATALOGUE.get(params.name, SessionTool), SessionTool)
            needs_session = takes_session and not arguments.get("session")
            caller = await in_session(context) if needs_session else caller_of(context)
            if context.meta and context.meta.get(STRUCTURED):
                caller = caller.with_settings(structured=True)
            if context.meta and isinstance(wishes := context.meta.get(SCRIPT), dict):
                try:
                    caller = caller.as_script(cast(dict[str, Any], wishes))
                except FleetError as error:
                    return _converted(Result(text=str(error), code=error.code), caller.client.settings)
            if caller.connection and context.meta and (ticket := context.meta.get(META_KEY)):
                caller = dataclasses.replace(caller, ticket=msgspec.convert(ticket, Ticket))
            result = await dispatcher.call(caller, params.name, arguments)
            if result.code is Code.UNKNOWN_TOOL and not _is_served(params.name, caller.client.settings):
                raise MCPError(types.INVALID_PARAMS, result.text)
            return _converted(result, caller.client.settings)
        finally:
            if reporter:
                reporter.cancel()

    async def list_resources(_context: Context, _params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[types.Resource(uri=USER_AGENT, name="User agent", mime_type="text/plain")]
        )

    async def list_templates(_context: Context, _params: object) -> types.ListResourceTemplatesResult:
        about = "A property of the current page, such as document.title"
        template = types.ResourceTemplate(uri_template=PROPERTY + "{path}", name="Page property", description=about)
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read(context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        try:
            text, kind = await read_resource(dispatcher, await in_session(context), params.uri)
        except FleetError as error:
            is_missing = error.code is Code.NOT_FOUND and not _is_modern(context)
            number = RESOURCE_NOT_FOUND if is_missing else types.INVALID_PARAMS
            raise MCPError(number, str(error), {"uri": params.uri}) from None
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, text=text, mime_type=kind)]
        )

    async def end_session(context: Context, params: EndSessionParams) -> types.EmptyResult:
        await dispatcher.end_session(caller_of(context), params.session)
        return types.EmptyResult()

    server: Server[Any] = Server(
        SERVER_NAME,
        version=VERSION,
        instructions=instructions_for(settings),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read,
        get_tool_input_schema=lambda _name: None,
    )
    server.middleware.clear()  # OpenTelemetry spans, which nothing here collects.
    server.add_request_handler(END_SESSION, EndSessionParams, end_session)
    return server


class _Lines:
    """A socket, in the shape of the files that the SDK's stdio transport takes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.has_ended = False

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with ignoring("the shim has left, or sent too long a line", OSError, ValueError):
            while line := await self._reader.readline():
                yield line
        self.has_ended = True

    async def write(self, text: str) -> None:
        if not self._writer.is_closing():
            self._writer.write(text.encode())

    async def flush(self) -> None:
        with ignoring("the shim has left", OSError):
            await self._writer.drain()


async def relay(
    dispatcher: Dispatcher, caller: Caller, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    lines = cast(Any, _Lines(reader, writer))
    caller = dataclasses.replace(caller, has_left=lambda: lines.has_ended)
    server = make_server(dispatcher, caller.client.settings, lambda _: caller)
    async with stdio_server(lines, lines) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
