"""MCP, through the SDK. Importing that takes a second, so the supervisor does it after it has begun to listen."""

import asyncio
import base64
import dataclasses
import functools
import itertools
from collections.abc import AsyncIterator, Callable
from typing import Any, cast

import mcp_types as types
import msgspec
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ...shared import VERSION
from ...shared.errors import FleetError
from ...shared.ignoring import ignoring
from ...shared.settings import END_SESSION, STRUCTURED, ClientSettings
from ...shared.tools import Tool, listed
from ...shared.tools.schema import description, published_schema
from ..tickets import META_KEY, Ticket
from .caller import Caller, Result
from .dispatcher import Dispatcher
from .resources import PROPERTY, USER_AGENT, read_resource

Context = ServerRequestContext[Any, Any]
PROGRESS_SECONDS = 1
INSTRUCTIONS = (
    "Real browsers. Start with browser_navigate: it needs no set-up, and your tabs are private. Each action replies "
    "with what changed, with refs to act on, so a new snapshot is seldom needed. For logins that last, create a "
    "profile and call launch_browser. Subagents on one connection each pass their own `session` name. "
    "Give any action that must not happen twice, such as an order, a key of your choice in `once`."
)


class EndSessionParams(types.RequestParams):
    session: str


@functools.cache
def _declared(tool: type[Tool]) -> types.Tool:
    hints = {"annotations": types.ToolAnnotations(read_only_hint=True)} if tool.spec.read_only else {}
    return types.Tool(
        name=tool.spec.name, description=description(tool), input_schema=published_schema(tool), **cast(Any, hints)
    )


def _converted(result: Result) -> types.CallToolResult:
    content: list[Any] = [types.TextContent(type="text", text=result.text)]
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
    dispatcher: Dispatcher, settings: ClientSettings, caller_of: Callable[[Context], Caller]
) -> Server[Any]:
    async def list_tools(context: Context, _params: object) -> types.ListToolsResult:
        caller = caller_of(context)
        served = listed(caller.client.settings)
        return types.ListToolsResult(tools=[_declared(tool) for tool in served if caller.grants.allows_tool(tool)])

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        wants_progress = context.meta and context.meta.get("progress_token") is not None
        reporter = asyncio.create_task(_report_progress(context, params.name)) if wants_progress else None
        try:
            caller = caller_of(context)
            if context.meta and context.meta.get(STRUCTURED):
                caller = caller.with_settings(structured=True)
            if caller.connection and context.meta and (ticket := context.meta.get(META_KEY)):
                caller = dataclasses.replace(caller, ticket=msgspec.convert(ticket, Ticket))
            return _converted(await dispatcher.call(caller, params.name, params.arguments or {}))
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
            text, kind = await read_resource(dispatcher, caller_of(context), params.uri)
        except FleetError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, text=text, mime_type=kind)]
        )

    async def end_session(context: Context, params: EndSessionParams) -> types.EmptyResult:
        await dispatcher.end_session(caller_of(context), params.session)
        return types.EmptyResult()

    server: Server[Any] = Server(
        "browserfleet",
        version=VERSION,
        instructions=INSTRUCTIONS if settings.tools == "playwright" else None,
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
