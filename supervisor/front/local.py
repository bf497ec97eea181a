"""The local socket, which shims and the command line connect to."""

import asyncio
import hmac
import logging
import os
import re
import secrets
import shutil
import socket
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

import msgspec
import psutil

from ...shared import VERSION, system
from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home, write_atomically
from ...shared.ignoring import ignoring
from ...shared.processes import start_time
from ...shared.settings import ClientSettings, as_flags
from ...shared.tasks import Signal, Tasks, first_of
from ..first_release import Flags
from ..link import GOODBYE, RESTART_ADVICE, Address, Answer, Hello
from .connection import LONGEST_LINE, Connection, Passed

Relay = Callable[[Connection], Awaitable[None]]
Respond = Callable[[Hello], Coroutine[Any, Any, tuple[object, Relay | None]]]
"""Gives the answer to a hello, and what to do with the connection afterwards."""
OLDEST_CLIENT = (0, 1)
log = logging.getLogger(__name__)
_ANY_VERSION = ("status", "stop", "restart")
_NEVER_HELD = ("status", "stop")


class PassedFront(msgspec.Struct):
    """The socket and its clients, on their way to the next supervisor."""

    descriptor: int
    address: Address
    connections: list[Passed]


class LocalFront:
    def __init__(self, home: Home, passed: PassedFront | None = None) -> None:
        self._home = home
        self._passed = passed.connections if passed else []
        if passed:
            os.set_inheritable(passed.descriptor, False)
            self._socket = socket.socket(fileno=passed.descriptor)
            self._publish(passed.address.socket, passed.address.secret)
        else:
            for folder in system.temporary_root().glob(f"{home.socket_prefix}*"):  # Of a supervisor that was killed.
                shutil.rmtree(folder, ignore_errors=True)
            self._listen(secrets.token_hex(16))
        self._server: asyncio.Server | None = None
        self._respond: Respond | None = None
        self._tasks = Tasks()
        self._changed = Signal()
        self._is_holding = False
        self.connections: dict[Connection, asyncio.Task[None]] = {}

    def _listen(self, secret: str) -> None:
        try:
            self._socket, place = system.listen_locally(self._home.socket, self._home.socket_prefix)
        except OSError as error:
            raise file_error(error, f"listen in {self._home.run}") from error
        self._publish(place, secret)

    def _publish(self, place: str | int, secret: str) -> None:
        self._address = Address(place, os.getpid(), secret, str(self._home.root), start_time(psutil.Process()))
        try:
            write_atomically(self._home.address, msgspec.json.encode(self._address))
        except OSError as error:
            raise file_error(error, f"listen in {self._home.run}") from error

    async def start(self, respond: Respond) -> None:
        self._respond = respond
        while self._passed:
            self._admit(await Connection.take_over(self._passed.pop(), self._changed))
        await self._accept()

    async def _accept(self) -> None:
        def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._admit(Connection(reader, writer, self._changed, []))

        self._server = await asyncio.start_server(connected, sock=self._socket, limit=LONGEST_LINE, backlog=512)

    def _admit(self, connection: Connection) -> None:
        async def serve() -> None:
            try:
                with ignoring("a local client left, or sent no hello", OSError, ValueError, TimeoutError):
                    await self._serve(connection)
            finally:
                del self.connections[connection]
                connection.close()
                self._changed.notify()

        if self._is_holding:
            connection.hold()
        self.connections[connection] = self._tasks.spawn(serve())

    async def _serve(self, connection: Connection) -> None:
        assert self._respond
        hello = _decode(await connection.read_hello(lambda line: _decode(line).command not in _NEVER_HELD))
        if not hmac.compare_digest(hello.secret.encode(), self._address.secret.encode()):
            return
        relay = None
        try:
            if hello.command not in _ANY_VERSION:
                _check_understood(hello)
            if hello.command == "shell" or hello.arguments.get("ends_with_client"):
                value, relay = await first_of(self._respond(hello), _until_gone(connection))
            else:
                value, relay = await self._respond(hello)
            answer = Answer(value=value)
        except FleetError as error:
            answer = Answer(error=(error.code, error.message))
        except Exception as error:  # With no answer, the client would take the supervisor for dead, and ask again.
            log.exception("The command %s failed", hello.command)
            problem = f"The supervisor failed with {type(error).__name__}: {error}. See {self._home.supervisor_log}."
            answer = Answer(error=(Code.INTERNAL, problem))
        connection.answer_hello(msgspec.json.encode(answer) + b"\n")
        if relay:
            await relay(connection)
        else:
            connection.close()
            await connection.closed(60)

    async def repair(self) -> None:
        """Listens anew if a cleaner of temporary files, or a person, has removed the socket or its address."""
        place = self._address.socket
        is_whole = self._home.address.exists() and (isinstance(place, int) or os.path.exists(place))
        if self._server and not is_whole:
            self._server.close()
            self._remove_own_folder()
            self._listen(self._address.secret)
            await self._accept()

    async def finish_requests(self, seconds: float) -> None:
        """Holds new requests, and waits for those that run."""
        self._is_holding = True
        for connection in self.connections:
            connection.hold()
        await self._changed.until(lambda: not any(each.is_busy for each in self.connections), seconds)

    async def pass_on(self) -> PassedFront:
        """Whoever connects from now on waits in the socket's queue."""
        assert self._server
        descriptor = os.dup(self._socket.fileno())
        self._server.close()
        await asyncio.sleep(0.05)  # A connection that was just accepted takes a few turns of the loop to arrive.
        passing: list[Coroutine[Any, Any, Passed | None]] = [
            connection.pass_on(serving) for connection, serving in self.connections.items()
        ]
        return PassedFront(descriptor, self._address, [each for each in await asyncio.gather(*passing) if each])

    def stop_listening(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
        self._remove_own_folder()
        # At the path of a home that was deleted, there may be another supervisor's.
        with ignoring("the address is gone", OSError, msgspec.DecodeError):
            if msgspec.json.decode(self._home.address.read_bytes(), type=Address) == self._address:
                system.despite_readers(self._home.address.unlink)
                self._home.socket.unlink(missing_ok=True)

    def _remove_own_folder(self) -> None:
        folder = Path(str(self._address.socket)).parent
        if folder.name.startswith(self._home.socket_prefix):
            shutil.rmtree(folder, ignore_errors=True)

    async def close(self) -> None:
        """Tells each client that this end is on purpose, and ends what still serves one."""
        for connection in list(self.connections):
            connection.close(GOODBYE)
            await connection.closed(1)
        await self._tasks.close()


async def _until_gone(connection: Connection) -> tuple[None, None]:
    """As after Ctrl-C. The session's next command would otherwise wait behind this one."""
    await connection.left()
    return None, None


def _decode(line: bytes) -> Hello:
    return msgspec.json.decode(line, type=Hello)


def _check_understood(hello: Hello) -> None:
    """A client of another version is served, unless that would ignore one of its flags."""
    versions = f"This is browserfleet {hello.version}, and the running supervisor is {VERSION}"
    if tuple(map(int, re.findall(r"\d+", hello.version))) < OLDEST_CLIENT:
        advice = "Upgrade this client, or use another BROWSERFLEET_HOME: `browserfleet stop` would end its browsers."
        raise FleetError(Code.VERSION_MISMATCH, f"{versions}. {advice}")
    if unknown := msgspec.json.decode(hello.client, type=Flags).settings.keys() - ClientSettings.__struct_fields__:
        raise FleetError(
            Code.VERSION_MISMATCH, f"{versions}, which does not know {as_flags(unknown)}. {RESTART_ADVICE}"
        )
