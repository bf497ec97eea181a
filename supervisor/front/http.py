"""MCP over Streamable HTTP, and the files of remote clients. Every request needs a bearer token."""

import asyncio
import contextlib
import os
import re
import socket
from collections.abc import Generator
from pathlib import Path
from typing import cast

import msgspec
import uvicorn
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.settings import MAX_REQUEST_BYTES, SESSION_NAME, SupervisorSettings
from ...shared.tasks import Signal, Tasks
from ..access.files import safe_name
from ..access.grants import refusal
from ..access.partial_files import PartialFile, own_partial_file
from ..dashboard.routes import ANY_METHOD, Dashboard, static_routes
from ..link import Client
from ..store.tokens import Token
from .caller import Caller
from .default_sessions import DEFAULT, DefaultSessions
from .dispatcher import Dispatcher
from .history_routes import history_routes
from .protocol import Context, make_server
from .request import token_folder

MOST_UPLOAD_BYTES = 512 * 2**20
ARRIVAL_SECONDS = 0.1
"""For the request of a connection that was just accepted."""
_STATUS = {Code.FORBIDDEN: 403, Code.NOT_FOUND: 404, Code.TOO_LARGE: 413, Code.DISK_FULL: 507, Code.STORAGE_ERROR: 500}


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
        self._home = home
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
            self._serve, interface="asgi3", lifespan="off", log_config=None, access_log=False, ws="none"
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
            [Route("/healthz", self._health, methods=ANY_METHOD), *static_routes()],
            redirect_slashes=False,
            default=self._authenticate,
        )
        self._token_routes = Router(
            [
                Route("/mcp", self._mcp, methods=ANY_METHOD),
                Route("/mcp/", self._mcp, methods=ANY_METHOD),
                Route("/files/{name:path}", self._file, methods=ANY_METHOD),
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
        counts = scope["method"] in ("POST", "PUT")
        self._running += counts
        try:
            refused = await self._guard.validate_request(Request(scope, receive))
            await (refused or self._open_routes)(scope, receive, send)
        except FleetError as error:
            response = JSONResponse({"error": error.code, "message": error.message}, _STATUS.get(error.code, 400))
            await response(scope, receive, send)
        finally:
            self._running -= counts
            self._changed.notify()

    async def _authenticate(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Gets whatever no open route takes, so that a new route needs a token unless it is listed as open."""
        scheme, _, secret = Request(scope).headers.get("authorization", "").partition(" ")
        token = self._store.tokens.find(secret.strip()) if scheme.lower() == "bearer" else None
        if token:
            scope["token"] = token
            await self._token_routes(scope, receive, send)
            return
        advice = "Send `Authorization: Bearer TOKEN`, with one from `browserfleet token create`."
        response = JSONResponse({"error": Code.FORBIDDEN, "message": advice}, 401, {"WWW-Authenticate": "Bearer"})
        await response(scope, receive, send)

    async def _health(self, _request: Request) -> Response:
        self._store.registry.catch_up()
        return JSONResponse({"status": "ok"})

    async def _watch(self, request: Request) -> ASGIApp:
        if not _token_of(request).grants.admin:
            raise refusal("watch the fleet")
        # Starlette would redirect a path that ends in a slash, and not every client follows that with its token.
        request.scope["path"] = request.scope["path"].rstrip("/")
        return self._dashboard.router

    async def _mcp(self, request: Request) -> ASGIApp:
        token = _token_of(request)
        name = request.query_params.get("session") or DEFAULT
        if not re.search(SESSION_NAME, name):
            raise FleetError(Code.INVALID_ARGUMENT, "A session's name is up to 100 printable characters.")
        client = msgspec.structs.replace(
            self.client,
            settings=msgspec.structs.replace(self.client.settings, session=name),
            public_only=not (token.grants.admin or token.grants.private_network),
        )
        request.scope["caller"] = Caller(
            client=client,
            name=f"token {token.name}",
            owner=token.id,
            grants=token.grants,
            files_url=f"{request.base_url}files/",
        )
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
        token = _token_of(request)
        return await self._default_sessions.name_for(token.id, f"{token.id} {protocol_session}")

    async def _file(self, request: Request) -> Response:
        name: str = request.path_params["name"]
        if name != safe_name(name):
            raise FleetError(Code.INVALID_ARGUMENT, "Give a plain file name, with no folder and no special characters.")
        path = self._home.output / token_folder(_token_of(request).id) / name
        if request.method == "PUT":
            return JSONResponse(
                {"name": name, "bytes": await _receive_file(request, own_partial_file(self._home), path)}, 201
            )
        if request.method not in ("GET", "HEAD"):
            return Response(status_code=405, headers={"Allow": "GET, HEAD, PUT"})
        if not await asyncio.to_thread(path.is_file):
            raise FleetError(Code.NOT_FOUND, "This token has no file of that name.")
        # As an attachment: a download is some page's content, and must not run on our origin.
        return FileResponse(path, filename=name, headers={"X-Content-Type-Options": "nosniff"})


async def _no_such_route(_scope: Scope, _receive: Receive, _send: Send) -> None:
    raise FleetError(Code.NOT_FOUND, "MCP is at /mcp, and files are at /files/NAME.")


def _token_of(request: Request) -> Token:
    return request.scope["token"]


def _caller_of(context: Context) -> Caller:
    assert context.request
    return context.request.scope["caller"]


async def _receive_file(request: Request, partial: PartialFile, path: Path) -> int:
    too_large = FleetError(Code.TOO_LARGE, "An upload may be 512 MB at most.")
    if int(request.headers.get("content-length", 0)) > MOST_UPLOAD_BYTES:
        raise too_large
    offset = 0
    try:
        async for chunk in request.stream():
            if offset + len(chunk) > MOST_UPLOAD_BYTES:
                raise too_large
            await asyncio.to_thread(partial.write, path, offset, chunk)
            offset += len(chunk)
        _, size = await asyncio.to_thread(partial.finish, path, unique=False)
    except ClientDisconnect:
        raise FleetError(Code.INVALID_ARGUMENT, "The upload was cut short.") from None
    except OSError as error:
        raise file_error(error, "store the upload") from error
    finally:
        await asyncio.to_thread(partial.discard)
    return size
