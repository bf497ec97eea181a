"""The HTTP server, with MCP on it. Every route needs a token, but for those that are listed as open."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Generator
from typing import cast

import uvicorn
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from ...shared.errors import HTTP_STATUS, Code, FleetError
from ...shared.home import Home
from ...shared.settings import MAX_REQUEST_BYTES, SupervisorSettings
from ...shared.tasks import Signal, Tasks
from ...shared.tools import management
from ..access.grants import refusal
from ..dashboard.routes import ANY_METHOD, Dashboard, static_routes
from ..link import Client
from .caller import Caller
from .cdp import MOST_MESSAGE_BYTES, serve_script
from .default_sessions import DefaultSessions
from .dispatcher import Dispatcher
from .file_routes import file_routes
from .history_routes import history_routes
from .protocol import Context, make_server
from .remote import Unauthenticated, bearer_of, remote_caller, script_caller, token_of
from .tool_routes import tool_routes

ARRIVAL_SECONDS = 0.1
"""For the request of a connection that was just accepted."""
SILENT_SCRIPT_SECONDS = 600
"""A script may stand at a breakpoint, and answers no ping meanwhile."""


class _Uvicorn(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Generator[None]:
        yield  # The supervisor handles them.


class HttpFront:
    def __init__(
        self,
        home: Home,
        dispatcher: Dispatcher,
        settings: SupervisorSettings,
        client: Client,
        descriptor: int | None = None,
    ) -> None:
        """`client` has the flags that hold for every remote caller. `descriptor` is the last supervisor's socket."""
        self._dispatcher = dispatcher
        self._store = dispatcher.store
        self._default_sessions = DefaultSessions()
        self.settings = settings
        self.client = client
        self._running = 0
        """Requests that change something, and so must not be cut."""
        self._changed = Signal()
        self._tasks = Tasks()
        config = uvicorn.Config(
            self._serve,
            interface="asgi3",
            lifespan="off",
            log_config=None,
            access_log=False,
            ws="websockets-sansio",
            ws_max_size=MOST_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            ws_ping_timeout=SILENT_SCRIPT_SECONDS,
        )
        self._server = _Uvicorn(config)
        self._dashboard = Dashboard(home, dispatcher.fleet, dispatcher.store, self._tasks)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            if descriptor is None:
                self._socket = socket.create_server((settings.host, settings.port or 0), family=family, backlog=1024)
            else:
                self._socket = socket.socket(fileno=descriptor)
                self._socket.set_inheritable(False)
        except OSError as error:
            problem = f"Cannot listen on {host}:{settings.port}: {str(error.strerror).partition(' (')[0]}."
            raise FleetError(
                Code.CONFLICT, f"{problem} Choose another --port; stdio clients are served anyway."
            ) from error
        # Inherited by each connection. Without it, a reply's second packet waits 40 ms for an acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{host}:{self._socket.getsockname()[1]}/mcp"
        own_host = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
        self.local_address = f"http://{own_host}:{self._socket.getsockname()[1]}/"
        names = ["localhost", "127.0.0.1", "[::1]", host, *settings.allowed_hosts]
        hosts = [*names, *(f"{name}:*" for name in names)]
        own = [*settings.allowed_hosts, *(f"{name}:{self._socket.getsockname()[1]}" for name in names)]
        origins = [f"{scheme}://{name}" for name in own for scheme in ("http", "https")]
        self._guard = TransportSecurityMiddleware(
            TransportSecuritySettings(
                enable_dns_rebinding_protection="*" not in names, allowed_hosts=hosts, allowed_origins=origins
            )
        )
        self._sessions = StreamableHTTPSessionManager(
            make_server(dispatcher, client.settings, _caller_of, self._default_session),
            max_request_body_size=MAX_REQUEST_BYTES,
            session_idle_timeout=settings.session_idle,
        )
        self._open_routes = Router(
            [Route("/healthz", self._health, methods=ANY_METHOD), WebSocketRoute("/cdp", self._cdp), *static_routes()],
            redirect_slashes=False,
            default=self._authenticate,
        )
        self._token_routes = Router(
            [
                Route("/mcp", self._mcp, methods=ANY_METHOD),
                Route("/mcp/", self._mcp, methods=ANY_METHOD),
                *file_routes(home),
                *tool_routes(dispatcher, client),
                *history_routes(home),
                Route("/api/{rest:path}", self._watch, methods=ANY_METHOD),
                Route("/metrics{rest:path}", self._watch, methods=ANY_METHOD),
            ],
            redirect_slashes=False,
            default=_no_such_route,
        )

    async def run(self) -> None:
        with self._socket:
            async with self._sessions.run():
                try:
                    await self._server.serve([self._socket])
                finally:  # On Windows, closing the socket first would fail the loop's pending accept.
                    for listener in self._server.servers if self._server.started else ():
                        listener.close()
                    self._tasks.cancel()

    def duplicate(self) -> int:
        """A descriptor that keeps the port open, so that whoever connects during a restart waits in its queue."""
        return os.dup(self._socket.fileno())

    async def finish_requests(self, seconds: float) -> None:
        """Takes no further request, and waits for those that run."""
        while not self._server.started:
            await asyncio.sleep(0.01)
        for listener in self._server.servers:
            listener.close()
        await asyncio.sleep(ARRIVAL_SECONDS)
        for connection in list(self._server.server_state.connections):
            connection.shutdown()
        await self._changed.until(lambda: not self._running, seconds)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        counts = scope.get("method") in ("POST", "PUT")
        self._running += counts
        try:
            refused = await self._guard.validate_request(cast(Request, HTTPConnection(scope)))
            await (refused or self._open_routes)(scope, receive, send)
        except FleetError as error:
            await _failure(error)(scope, receive, send)
        finally:
            self._running -= counts
            self._changed.notify()

    async def _authenticate(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Gets whatever no open route takes, so that a new route needs a token unless it is listed as open."""
        if not (token := self._store.tokens.find(bearer_of(HTTPConnection(scope)))):
            raise Unauthenticated("Send `Authorization: Bearer TOKEN`, with one from `browserfleet token create`.")
        scope["token"] = token
        await self._token_routes(scope, receive, send)

    async def _health(self, _request: Request) -> Response:
        self._store.registry.catch_up()
        return JSONResponse({"status": "ok"})

    async def _watch(self, request: Request) -> ASGIApp:
        if not token_of(request).grants.admin:
            raise refusal("watch the fleet")
        # Starlette would redirect a path that ends in a slash, and not every client follows that with its token.
        request.scope["path"] = request.scope["path"].rstrip("/")
        return self._dashboard.router

    async def _mcp(self, request: Request) -> ASGIApp:
        token = token_of(request)
        request.scope["caller"] = remote_caller(self.client, token, request)
        # With this, the SDK keeps one token out of another's protocol session.
        request.scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=str(token.id), scopes=[]))
        if not (protocol_session := request.headers.get(MCP_SESSION_ID_HEADER)):
            return self._sessions.handle_request

        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            client_id = f"{token.id} {protocol_session}"
            with self._default_sessions.connected(client_id):
                await self._sessions.handle_request(scope, receive, send)
            if request.method == "DELETE" and (own := self._default_sessions.left(token.id, client_id)):
                await self._dispatcher.end_session(scope["caller"], own)

        return answer

    async def _default_session(self, context: Context) -> str | None:
        request = cast(Request, context.request)
        protocol_session = request.headers.get(MCP_SESSION_ID_HEADER)
        if not protocol_session or request.query_params.get("session"):
            return None
        token = token_of(request)
        return await self._default_sessions.name_for(token.id, f"{token.id} {protocol_session}")

    async def _cdp(self, socket: WebSocket) -> None:
        caller = script_caller(self.client, self._store, socket)
        await serve_script(self._dispatcher.request(caller, management.GetCdpUrl.spec.name), socket)


async def _no_such_route(_scope: Scope, _receive: Receive, _send: Send) -> None:
    places = "MCP is at /mcp, tools at /api/tools/NAME, files at /files/NAME, and the WebSocket for CDP at /cdp."
    raise FleetError(Code.NOT_FOUND, places)


def _failure(error: FleetError) -> Response:
    body = {"error": error.code, "message": error.message}
    if isinstance(error, Unauthenticated):
        return JSONResponse(body, 401, {"WWW-Authenticate": "Bearer"})
    return JSONResponse(body, HTTP_STATUS[error.code])


def _caller_of(context: Context) -> Caller:
    assert context.request
    return context.request.scope["caller"]
