"""The local socket, which shims and the command line connect to."""

import asyncio
import hmac
import os
import secrets
import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path

import msgspec

from ...shared import VERSION, system
from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home, write_atomically
from ...shared.ignoring import ignoring
from ...shared.settings import MAX_REQUEST_BYTES
from ...shared.tasks import Tasks
from ..link import GOODBYE, Address, Answer, Hello

Relay = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]
Respond = Callable[[Hello], Awaitable[tuple[object, Relay | None]]]
"""Gives the answer to a hello, and what to do with the connection afterwards."""
_ANY_VERSION = ("status", "stop")


class LocalFront:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._remove_socket()  # That of a supervisor which was killed.
        try:
            self._socket, place = system.listen_locally(home.run / "socket", f"bfs-{home.tag}-")
            self._address = Address(place, os.getpid(), secrets.token_hex(16))
            write_atomically(home.address, msgspec.json.encode(self._address))
        except OSError as error:
            raise file_error(error, f"listen in {home.run}") from error
        self._server: asyncio.Server | None = None
        self._tasks = Tasks()
        self.connections: set[asyncio.StreamWriter] = set()

    async def start(self, respond: Respond) -> None:
        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self.connections.add(writer)
            try:
                with ignoring("a local client left, or sent no hello", OSError, ValueError, TimeoutError):
                    await self._serve(respond, reader, writer)
            finally:
                self.connections.discard(writer)
                writer.close()

        def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._tasks.spawn(serve(reader, writer))

        # Twice the limit, since the shim writes each request anew.
        self._server = await asyncio.start_server(
            connected, sock=self._socket, limit=2 * MAX_REQUEST_BYTES, backlog=512
        )

    async def _serve(self, respond: Respond, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        hello = msgspec.json.decode(await asyncio.wait_for(reader.readline(), 60), type=Hello)
        if not hmac.compare_digest(hello.secret.encode(), self._address.secret.encode()):
            return
        relay = None
        try:
            if hello.version != VERSION and hello.command not in _ANY_VERSION:
                raise FleetError(
                    Code.VERSION_MISMATCH,
                    f"This is browserfleet {hello.version}, but the running supervisor is {VERSION}. Its browsers "
                    "were left alone. Run `browserfleet stop` when they are idle, or use another BROWSERFLEET_HOME.",
                )
            value, relay = await respond(hello)
            answer = Answer(value=value)
        except FleetError as error:
            answer = Answer(error=(error.code, error.message))
        writer.write(msgspec.json.encode(answer) + b"\n")
        await (relay(reader, writer) if relay else writer.drain())

    def stop_listening(self) -> None:
        if self._server:
            self._server.close()
        self._remove_socket()

    def _remove_socket(self) -> None:
        for path in (self._home.address, self._home.run / "socket"):
            path.unlink(missing_ok=True)
        for folder in system.temporary_root().glob(f"bfs-{self._home.tag}-*"):
            shutil.rmtree(Path(folder), ignore_errors=True)

    async def close(self) -> None:
        """Tells each client that this end is on purpose, and ends what still serves one."""
        for writer in list(self.connections):
            writer.write(GOODBYE)
            writer.close()
            with ignoring("the client has left, or does not read", OSError, TimeoutError):
                await asyncio.wait_for(writer.wait_closed(), 1)
        await self._tasks.close()
