"""The WebSocket server that the extension connects to."""

import asyncio
import hmac
import itertools
import json
import logging
import os
import secrets
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any, Self

import msgspec
from websockets import ConnectionClosed, Request, Response
from websockets.asyncio.server import Server, ServerConnection, serve

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.settings import BRIDGE_PORT, RECONNECT_SECONDS
from ...shared.tasks import Signal, Tasks
from .interruptions import Interruptions
from .pairing import pair

HANDSHAKE_SECONDS = 5
KEEP_AWAKE_SECONDS = 15
"""Chrome suspends the extension after 30 s with no message."""
MOST_BYTES = 128 * 2**20
Guest = Callable[[ServerConnection], Awaitable[None]]

# Every refused connection would be logged with a traceback.
_quiet = logging.Logger("websockets", logging.CRITICAL)


class _Greeting(msgspec.Struct):
    nonce: str = ""
    proof: str = ""
    userAgent: str = ""


class Bridge:
    """`async with Bridge(port) as bridge`, or `connect()` and `close()`. Failures raise `FleetError`."""

    def __init__(
        self, port: int = BRIDGE_PORT, *, name: str | None = None, home: str | os.PathLike[str] | None = None
    ) -> None:
        self.port, self.user_agent = port, ""
        self.changed = Signal()
        self.on_notice: Callable[[str, dict[str, Any]], object] = lambda _method, _params: None
        self.guests: dict[str, Guest] = {}
        """Programs other than the extension that may connect, by their bearer token."""
        self.interruptions = Interruptions()
        self._name, self._home, self._secret = name, Home.at(home), ""
        self._server: Server | None = None
        self._extension: ServerConnection | None = None
        self._ids = itertools.count(1)
        self._waiting: dict[int, Callable[[dict[str, Any]], object]] = {}

    @property
    def connected(self) -> bool:
        return self._extension is not None

    async def listen(self) -> None:
        """Pairs with the extension in the home's folder, and returns without waiting for it."""
        if self._server:
            return
        try:
            self._server = await serve(
                self._serve, "127.0.0.1", self.port, process_request=self._admit, max_size=MOST_BYTES, compression=None,
                ping_interval=5, ping_timeout=10, close_timeout=1, logger=_quiet, start_serving=False,
            )  # fmt: skip
            self.port = next(iter(self._server.sockets)).getsockname()[1]
            self._secret = pair(self._home, self._name or f"program {self.port}", self.port).secret
            await self._server.start_serving()
        except OSError as error:
            problem = f"The bridge cannot listen on 127.0.0.1:{self.port}: {os.strerror(error.errno or 0)}."
            raise FleetError(
                Code.CONFLICT, f"{problem} Choose another port (bridge_port in config.toml, for the supervisor)."
            ) from error

    async def connect(self, timeout: float | None = 60) -> None:
        """Listens, and waits for the extension."""
        await self.listen()
        if not await self.changed.until(lambda: self.connected, timeout):
            advice = f"Start Chrome; `browserfleet extension` says how to load {self._home.extension} into it."
            raise FleetError(Code.UNAVAILABLE, f"The extension is not connected. {advice}")

    async def call_tool(self, name: str, params: object = None, *, tab: int | None = None, timeout: float = 30) -> Any:
        """Calls the page's function at the path `name`. A list is its arguments; anything else is its one argument."""
        return await self.request(f"mcp:tool.{name}", params, tab=tab, timeout=timeout)

    async def call_resource(
        self, name: str, params: object = None, *, tab: int | None = None, timeout: float = 30
    ) -> Any:
        """Reads the page's property at the path `name`."""
        return await self.request(f"mcp:resource.{name}", params, tab=tab, timeout=timeout)

    async def request(self, method: str, params: object = None, *, tab: int | None = None, timeout: float = 30) -> Any:
        await self.connect(RECONNECT_SECONDS)
        answered: asyncio.Future[dict[str, Any]] = asyncio.get_running_loop().create_future()
        number = await self.send({"method": method, "params": params, "tab": tab}, answered.set_result)
        try:
            answer = await asyncio.wait_for(answered, timeout)
        except TimeoutError:
            advice = "It may be busy, or show a dialog. Look at it before you repeat this."
            raise FleetError(Code.TIMEOUT, f"The page did not answer within {timeout:g} s. {advice}") from None
        finally:
            self._waiting.pop(number, None)
        if error := answer.get("error"):
            raise FleetError(
                Code(error["code"]) if error["code"] in list(Code) else Code.BROWSER_ERROR, error["message"]
            )
        return answer["result"]

    async def send(self, request: dict[str, Any], on_answer: Callable[[dict[str, Any]], object]) -> int:
        """`on_answer` is called in order with the notices, as the DevTools protocol needs."""
        text = json.dumps({"id": (number := next(self._ids)), **request}, allow_nan=False)
        self._waiting[number] = on_answer
        if self._extension:
            with ignoring("the end of the connection fails the call", ConnectionClosed):
                await self._extension.send(text)
        else:
            self._fail_open_calls()
        return number

    async def close(self) -> None:
        if server := self._server:
            self._server = None
            server.close()
            await server.wait_closed()

    async def __aenter__(self) -> Self:
        await self.listen()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _guest(self, request: Request | None) -> Guest | None:
        given = "".join(request.headers.get_all("Authorization")).encode(errors="replace") if request else b""
        return next(
            (each for token, each in self.guests.items() if hmac.compare_digest(given, f"Bearer {token}".encode())),
            None,
        )

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        if self._guest(request) or "".join(request.headers.get_all("Origin")).startswith("chrome-extension://"):
            return None
        return connection.respond(HTTPStatus.FORBIDDEN, "This port is for browserfleet's extension.\n")

    def _proof(self, role: str, theirs: str, ours: str) -> str:
        # With the port in it, a program on another port cannot pass our proofs along.
        return hmac.new(self._secret.encode(), f"{role} {self.port} {theirs} {ours}".encode(), "sha256").hexdigest()

    async def _shake_hands(self, connection: ServerConnection) -> _Greeting | None:
        with ignoring("the peer did not shake hands", msgspec.DecodeError, TimeoutError):
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                theirs, ours = msgspec.json.decode(await connection.recv(), type=_Greeting).nonce, secrets.token_hex(16)
                await connection.send(json.dumps({"nonce": ours, "proof": self._proof("server", theirs, ours)}))
                greeting = msgspec.json.decode(await connection.recv(), type=_Greeting)
                if hmac.compare_digest(greeting.proof.encode(), self._proof("extension", theirs, ours).encode()):
                    return greeting
        return None

    async def _serve(self, connection: ServerConnection) -> None:
        with ignoring("the peer has left", ConnectionClosed):
            if guest := self._guest(connection.request):
                await guest(connection)
            elif not (greeting := await self._shake_hands(connection)):
                await connection.close(1008, "not paired")
            elif self._extension:
                await connection.close(1013, "busy with another browser")
            else:
                await self._attend(connection, greeting)

    async def _attend(self, connection: ServerConnection, greeting: _Greeting) -> None:
        self._extension = connection
        self.user_agent = greeting.userAgent
        tasks = Tasks()
        tasks.spawn(_keep_awake(connection), ConnectionClosed)
        self.changed.notify()
        try:
            async for text in connection:
                message = json.loads(text)
                if "id" not in message:
                    self.on_notice(message["method"], message["params"])
                elif on_answer := self._waiting.pop(message["id"], None):
                    with ignoring("the caller has just given up", asyncio.InvalidStateError):
                        on_answer(message)
        finally:
            self._extension = None
            self._fail_open_calls()
            self.changed.notify()
            await tasks.close()

    def _fail_open_calls(self) -> None:
        waiting, self._waiting = self._waiting, {}
        advice = "Look at the page before you repeat it."
        error = {"code": Code.OUTCOME_UNKNOWN, "message": f"The extension went away during this call. {advice}"}
        for on_answer in waiting.values():
            with ignoring("the caller has just given up", asyncio.InvalidStateError):
                on_answer({"error": error})


async def _keep_awake(extension: ServerConnection) -> None:
    while True:
        await extension.send('{"method": "welcome"}')
        await asyncio.sleep(KEEP_AWAKE_SECONDS)
