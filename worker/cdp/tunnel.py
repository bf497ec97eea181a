"""A DevTools connection to the whole browser, through `patches/tunnels.js`."""

import asyncio
import hmac
import itertools
import json
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from ...shared import system
from .protocol import ROOT, CommandError, Json, in_session

OPEN_SECONDS = 10
Received = list[tuple[Json, bytes]]
"""Messages, each with its text, which can be passed on as it is."""


class Tunnel(asyncio.Protocol):
    """Our own commands have ids that are text, and so never clash with those of a script."""

    def __init__(self, secret: bytes, receive: Callable[[Received], None], lost: Callable[[], None]) -> None:
        self._secret = secret
        self._receive = receive
        self._lost = lost
        self._transport: asyncio.Transport | None = None
        self._pieces: list[bytes] = []
        self._ids = itertools.count()
        self._waiting: dict[str, asyncio.Future[Json]] = {}
        self._greeted = asyncio.Event()

    @classmethod
    async def open(
        cls, browser_session: Any, folder: Path, receive: Callable[[Received], None], lost: Callable[[], None]
    ) -> "Tunnel":
        """The socket listens only until the driver has connected, and proved itself with a secret."""
        secret = secrets.token_hex(16)
        tunnel = cls(secret.encode(), receive, lost)
        loop = asyncio.get_running_loop()
        listener, address = system.listen_locally(folder / f"t{secrets.token_hex(3)}", f"{folder.name}-")
        try:
            listener.setblocking(False)
            async with asyncio.timeout(OPEN_SECONDS):
                await browser_session.send("Tunnels.open", {"address": address, "secret": secret})
                await loop.connect_accepted_socket(lambda: tunnel, (await loop.sock_accept(listener))[0])
                await tunnel._greeted.wait()
        except BaseException:
            tunnel.close()
            raise
        finally:
            listener.close()
            if isinstance(address, str):
                Path(address).unlink(missing_ok=True)
        return tunnel

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._pieces.append(data)
        if b"\n" not in data:
            return None
        *lines, rest = b"".join(self._pieces).split(b"\n")
        self._pieces = [rest]
        if not self._greeted.is_set():
            if not hmac.compare_digest(lines.pop(0), self._secret):
                return self.close()
            self._greeted.set()
        received: Received = []
        for line in lines:
            message = json.loads(line)
            if not isinstance(message.get("id"), str):
                received.append((message, line))
            elif (answer := self._waiting.get(message["id"])) and not answer.done():
                answer.set_result(message)
        return self._receive(received)

    def connection_lost(self, exc: Exception | None) -> None:
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(CommandError("The browser has closed"))
        self._lost()

    def send(self, command: Json) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(json.dumps(command, allow_nan=False).encode() + b"\n")

    def tell(self, method: str, params: Json, session: str = ROOT) -> None:
        """For a command whose answer is of no interest."""
        self.send(in_session({"id": "", "method": method, "params": params}, session))

    async def request(self, method: str, params: Json, session: str = ROOT) -> Json:
        number = str(next(self._ids))
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            self.send(in_session({"id": number, "method": method, "params": params}, session))
            message: Json = await answer
        finally:
            del self._waiting[number]
        if error := message.get("error"):
            raise CommandError(error["message"], error["code"])
        return message["result"]

    def close(self) -> None:
        if self._transport:
            self._transport.close()
