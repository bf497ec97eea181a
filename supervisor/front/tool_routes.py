"""Each tool as `POST /api/tools/NAME`, for programs that have no MCP library."""

import asyncio
import hashlib
import json
from dataclasses import replace
from typing import Any, cast

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ...shared.errors import HTTP_STATUS, Code, FleetError
from ...shared.settings import MAX_REQUEST_BYTES
from ...shared.tasks import first_of
from ...shared.tools import CATALOGUE, BrowserTool, served
from ...shared.tools.schema import description
from ..answers import as_json
from ..link import Client
from ..tickets import RESENT, TICKET_HEADER, Ticket
from .bodies import read_body
from .caller import Caller
from .dispatcher import Dispatcher
from .openapi import Picture, describe_api
from .remote import remote_caller, token_of

CLIENT_LEFT = 499


def tool_routes(dispatcher: Dispatcher, flags: Client) -> list[Route]:
    def caller_of(request: Request) -> Caller:
        return remote_caller(flags, token_of(request), request)

    def tools_of(request: Request) -> list[Any]:
        return [tool for tool in served(flags.settings.for_program()) if token_of(request).grants.allows_tool(tool)]

    async def call_tool(request: Request) -> Response:
        query = {name: value for name, value in request.query_params.items() if name != "session"}
        caller = replace(caller_of(request).as_script(query), ticket=_ticket_of(request))
        name: str = request.path_params["name"]
        try:
            arguments = await _arguments_in(request)
        except ClientDisconnect:
            return Response(status_code=CLIENT_LEFT)
        result = await first_of(dispatcher.call(caller, name, arguments), _client_leaves(request))
        if not result:
            return Response(status_code=CLIENT_LEFT)
        body = as_json(name, result.text, result.data, has_failed=bool(result.code))
        if result.code:
            return JSONResponse(body, HTTP_STATUS[result.code])
        if issubclass(CATALOGUE[name], BrowserTool):
            pictures = [Picture(each.mime_type, each.data) for each in result.images]
            body["images"] = msgspec.to_builtins(pictures)
        return JSONResponse(body)

    async def list_tools(request: Request) -> Response:
        listing = [{"name": tool.spec.name, "description": description(tool)} for tool in tools_of(request)]
        return JSONResponse({"tools": listing})

    async def openapi(request: Request) -> Response:
        return JSONResponse(describe_api(tools_of(request), str(request.base_url).rstrip("/")))

    async def end_session(request: Request) -> Response:
        await dispatcher.end_session(caller_of(request), request.path_params["name"])
        return Response(status_code=204)

    async def only_post(_request: Request) -> Response:
        failure = {"error": Code.INVALID_ARGUMENT, "message": "Call a tool with POST, and its arguments as JSON."}
        return JSONResponse(failure, 405, {"Allow": "POST"})

    return [
        Route("/api/tools", list_tools),
        Route("/api/tools/{name}", call_tool, methods=["POST"]),
        Route("/api/tools/{name}", only_post, methods=["GET", "PUT", "PATCH", "DELETE"]),
        Route("/api/openapi.json", openapi),
        Route("/api/sessions/{name:path}", end_session, methods=["DELETE"]),
    ]


def _ticket_of(request: Request) -> Ticket | None:
    """The id is derived, so that no token can name another's call."""
    if not (written := request.headers.get(TICKET_HEADER)):
        return None
    digest = hashlib.sha256(f"{token_of(request).id} {written.removesuffix(RESENT)}".encode()).digest()
    return Ticket(int.from_bytes(digest[:8]) >> 2, is_resent=written.endswith(RESENT))


async def _arguments_in(request: Request) -> dict[str, Any]:
    refusal = "A request may be 16 MB at most. Send large data with PUT /files/NAME."
    body = await read_body(request, MAX_REQUEST_BYTES, refusal)
    advice = 'Send the arguments as a JSON object, such as {"url": "example.com"}.'
    try:
        arguments: object = json.loads(body.strip() or b"{}")
    except (ValueError, RecursionError) as error:
        raise FleetError(Code.INVALID_ARGUMENT, f"The body is not JSON: {error}. {advice}") from None
    if not isinstance(arguments, dict):
        raise FleetError(Code.INVALID_ARGUMENT, advice)
    return cast(dict[str, Any], arguments)


async def _client_leaves(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        await asyncio.sleep(0)
