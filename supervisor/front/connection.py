"""One client of the local socket. It can pass to the next supervisor without that client noticing."""

import asyncio
import os
import socket
from collections.abc import Callable

import msgspec

from ...shared.ignoring import ignoring
from ...shared.settings import MAX_REQUEST_BYTES
from ...shared.tasks import Signal

LONGEST_LINE = 2 * MAX_REQUEST_BYTES
"""Twice the limit, since the shim writes each request anew."""
MOST_HELD_BYTES = 4 * MAX_REQUEST_BYTES
FLUSH_SECONDS = 5
_HANDSHAKE = ("initialize", "notifications/initialized")
_SHIMS_REPLAY = "browserfleet-replayed-handshake"
"""The id under which a shim repeats its client's `initialize`. It drops the answer."""
_NEEDS_NO_HANDSHAKE = b"io.modelcontextprotocol/protocolVersion"


class Passed(msgspec.Struct):
    """A connection on its way to the next supervisor, which may be of another version."""

    descriptor: int
    answered: list[bytes]
    """Its hello and its handshake. They are served again, and their answers dropped."""
    unread: bytes


class _Params(msgspec.Struct, rename="camel"):
    request_id: str | int | None = None


class _Head(msgspec.Struct):
    id: str | int | None = None
    method: str = ""
    params: _Params | None = None
    error: object = None


_decode_head = msgspec.json.Decoder(_Head).decode


def _head(line: bytes) -> _Head:
    try:
        return _decode_head(line)
    except (msgspec.DecodeError, RecursionError):
        return _Head()


class Connection:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, changed: Signal, answered: list[bytes]
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._changed = changed
        self._answered = answered
        self._to_replay = list(answered)
        self._is_replaying = False
        """The next line that is written is an answer which the client has had."""
        self._open: set[str | int | None] = set()
        """The requests that have no answer yet. None stands for the hello."""
        self._held: list[bytes] = []
        self._is_holding = False
        self._read_ahead = b""

    @classmethod
    async def take_over(cls, passed: Passed, changed: Signal) -> "Connection":
        os.set_inheritable(passed.descriptor, False)
        reader = asyncio.StreamReader(LONGEST_LINE)
        reader.feed_data(passed.unread)
        loop = asyncio.get_running_loop()
        transport, protocol = await loop.connect_accepted_socket(
            lambda: asyncio.StreamReaderProtocol(reader), socket.socket(fileno=passed.descriptor)
        )
        return cls(reader, asyncio.StreamWriter(transport, protocol, reader, loop), changed, passed.answered)

    @property
    def is_busy(self) -> bool:
        return bool(self._open)

    def hold(self) -> None:
        """From now on, its new requests are kept for the next supervisor."""
        self._is_holding = True

    async def read_hello(self, must_wait: Callable[[bytes], bool]) -> bytes:
        """Never returns one that `must_wait` for the next supervisor."""
        self._is_replaying = bool(self._to_replay)
        line = self._to_replay.pop(0) if self._to_replay else await asyncio.wait_for(self._reader.readline(), 60)
        if not self._is_replaying:
            if self._is_holding and must_wait(line):
                self._held.append(line)
                await asyncio.Future[None]()
            self._answered = [line]
        self._open.add(None)
        return line

    async def left(self) -> None:
        """For a client that sends nothing after its hello."""
        with ignoring("it has left abruptly", OSError):
            await self._reader.read()

    def answer_hello(self, line: bytes) -> None:
        self._send(line)
        self._settle(None)

    async def peek(self) -> bytes:
        """What `readline` gives next. Empty if that has to do with a restart."""
        if self._to_replay or self._is_replaying:
            return b""
        self._read_ahead = self._read_ahead or await self._reader.readline()
        return b"" if self._is_holding or _head(self._read_ahead).id == _SHIMS_REPLAY else self._read_ahead

    def repeat_handshake(self) -> None:
        """For another server than the one that has answered it."""
        self._to_replay = self._answered[1:]

    async def readline(self) -> bytes:
        await self._changed.until(lambda: not self._is_replaying)
        if self._to_replay:
            line = self._to_replay.pop(0)
            self._is_replaying = _head(line).id is not None
            return line
        while line := self._read_ahead or await self._reader.readline():
            self._read_ahead = b""
            head = _head(line)
            is_request = bool(head.method) and head.id is not None
            if self._is_holding and (is_request or head.method in _HANDSHAKE):
                self._held.append(line)
                if sum(map(len, self._held)) > MOST_HELD_BYTES:
                    await asyncio.Future[None]()
                continue
            if head.method in _HANDSHAKE and _HANDSHAKE.index(head.method) == len(self._answered[1:]):
                self._answered.append(line)
            if head.id == _SHIMS_REPLAY:
                await self._put_off_handshake(line)
                return await self.readline()
            if is_request and not head.method.startswith("subscriptions/"):  # Those never end.
                self._open.add(head.id)
            elif head.method == "notifications/cancelled" and head.params and head.params.request_id is not None:
                self._held = [each for each in self._held if _head(each).id != head.params.request_id]
                self._settle(head.params.request_id)
            break
        return line

    async def _put_off_handshake(self, line: bytes) -> None:
        """The first release's shim repeats even one that was refused. The next line shows whether it is wanted."""
        self._writer.write(msgspec.json.encode({"jsonrpc": "2.0", "id": _SHIMS_REPLAY, "result": {}}) + b"\n")
        self._read_ahead = await self._reader.readline()
        if _NEEDS_NO_HANDSHAKE in self._read_ahead:
            del self._answered[1:]
        else:
            self._to_replay.append(line)

    def write(self, line: bytes) -> None:
        self._send(line)
        head = _head(line)
        if head.id is not None and not head.method:
            if head.error and self._answered[1:] and _head(self._answered[1]).id == head.id:
                del self._answered[1:]  # The client goes on without a handshake, and one would now lock it out.
            self._settle(head.id)

    def _send(self, line: bytes) -> None:
        if self._is_replaying:
            self._is_replaying = False
            self._changed.notify()
        else:
            self._writer.write(line)

    def _settle(self, request: str | int | None) -> None:
        self._open.discard(request)
        if self._is_holding:
            self._changed.notify()

    def is_closing(self) -> bool:
        return self._writer.is_closing()

    async def drain(self) -> None:
        await self._writer.drain()

    def duplicate(self) -> int:
        """A descriptor that keeps the connection open after `close`."""
        return os.dup(self._writer.get_extra_info("socket").fileno())

    def close(self, last_line: bytes = b"") -> None:
        if last_line and not self.is_closing():
            self._writer.write(last_line)
        self._writer.close()

    async def closed(self, seconds: float) -> bool:
        """Whether all that was written has been sent."""
        with ignoring("the client has left, or does not read", OSError, TimeoutError):
            await asyncio.wait_for(self._writer.wait_closed(), seconds)
            return True
        return False

    async def pass_on(self, serving: asyncio.Task[None]) -> Passed | None:
        """None if it is cut instead, so that its client learns that a request will get no answer."""
        descriptor = None if self.is_busy or self.is_closing() else self.duplicate()
        self.close()
        serving.cancel()
        await asyncio.wait([serving])
        is_flushed = await self.closed(FLUSH_SECONDS)
        if descriptor is None:
            return None
        if self.is_busy or not is_flushed:
            os.close(descriptor)
            return None
        return Passed(descriptor, self._answered, b"".join([*self._held, self._read_ahead, await self._reader.read()]))
