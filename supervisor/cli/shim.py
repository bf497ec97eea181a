"""What an MCP client starts: relays its standard streams to the supervisor, and outlives that supervisor."""

import contextlib
import json
import os
import re
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, cast

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.settings import MAX_REQUEST_BYTES
from ...shared.text import well_formed
from .. import commands, link
from ..link import Client, Link
from ..tickets import META_KEY, MOST_SENDINGS, Ticket

Id = str | int
_TOO_LARGE = FleetError(Code.TOO_LARGE, "A request may be 16 MB at most. Put large data in a file, and give its path.")
_REPLAYED = "browserfleet-replayed-handshake"


class _Head(msgspec.Struct):
    id: Id | None = None
    method: str | None = None
    error: dict[str, Any] | None = None


_head = msgspec.json.Decoder(_Head).decode


@dataclass
class _Request:
    """One that has no answer yet."""

    method: str
    message: dict[str, Any]
    ticket: Ticket
    may_be_resent: bool
    sendings: int = 1

    def line(self) -> bytes:
        params: Any = self.message.get("params")
        if self.method != "tools/call" or not isinstance(params, dict):
            return _line(self.message)
        params = cast(dict[str, Any], params)
        meta: object = params.get("_meta") or {}
        if isinstance(meta, dict):  # The supervisor refuses any other.
            meta = {**cast(dict[str, Any], meta), META_KEY: msgspec.to_builtins(self.ticket)}
        return _line({**self.message, "params": {**params, "_meta": meta}})


def _line(message: object) -> bytes:
    # The SDK would refuse half a surrogate pair, which a client gets by cutting a string.
    return well_formed(json.dumps(message, ensure_ascii=False)).encode() + b"\n"


def _refusal_of(parsed: object) -> bytes:
    """Each request of a batch gets its own error, since a client waits for its id."""
    error = {"code": -32600, "message": "Send one JSON object on each line. MCP has had no batches since 2025-06-18."}
    members = cast(list[Any], parsed) if isinstance(parsed, list) else []
    numbers: list[object] = [each["id"] for each in members if isinstance(each, dict) and "id" in each]
    answers = [{"jsonrpc": "2.0", "id": number, "error": error} for number in numbers or [None]]
    return _line(answers if numbers else answers[0])


class Shim:
    def __init__(self, home: Home, client: Client, output: BinaryIO) -> None:
        self._home, self._output = home, output
        connection = f"{os.getpid()}-{os.urandom(8).hex()}"
        self._hello = link.hello_for(commands.OpenRelay(connection), client)
        self._handshake: dict[str, bytes] = {}
        self._open: dict[Id, _Request] = {}
        self._link: Link | None = None
        self._linking = threading.RLock()
        self._writing = threading.Lock()
        self._answered = threading.Condition()
        self._leaving = False

    def run(self, requests: BinaryIO) -> None:
        with contextlib.suppress(FleetError):  # The first request gets the error.
            self._linked()
        for line in self._within_limit(requests):
            self._forward(line)
        with self._answered:  # For a script that pipes requests in. A call may take long, and is given up.
            self._answered.wait_for(lambda: all(each.method == "tools/call" for each in [*self._open.values()]), 2)
        self._leaving = True
        if self._link:
            self._link.close()

    def _within_limit(self, requests: BinaryIO) -> Iterator[bytes]:
        while line := requests.readline(MAX_REQUEST_BYTES + 1):
            if len(line) <= MAX_REQUEST_BYTES:
                yield line
                continue
            ends = [line[:200], line[-200:]]
            while not ends[1].endswith(b"\n") and (more := requests.readline(1 << 20)):
                ends[1] = (ends[1] + more)[-200:]
            self._fail(_id_at_either_end(*ends), "tools/call" if b'"tools/call"' in b"".join(ends) else "", _TOO_LARGE)

    def _forward(self, line: bytes) -> None:
        if not line.strip():
            return None
        try:
            parsed = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            return self._write({"id": None, "error": {"code": -32700, "message": "That line is not JSON."}})
        if not isinstance(parsed, dict):
            return self._write(_refusal_of(parsed))
        message = cast(dict[str, Any], parsed)
        method, number = str(message.get("method", "")), message.get("id")
        is_request = bool(method) and isinstance(number, Id)
        with self._linking:
            try:
                current = self._linked() if is_request else self._link
            except FleetError as error:
                print(f"browserfleet: {error}", file=sys.stderr)
                return self._fail(number, method, error)
            self._remember(method, message, is_request)
            if current and is_request:
                # A supervisor that keeps no journal leaves the next one unable to tell what it had begun.
                request = _Request(method, message, Ticket(), may_be_resent=bool(current.answer))
                self._open[message["id"]] = request
                line = request.line()
            else:
                line = _line(message)
        if current:
            with contextlib.suppress(OSError):  # The relay thread sees to what is open.
                current.connection.sendall(line)
        return None

    def _remember(self, method: str, message: dict[str, Any], is_request: bool) -> None:
        if method in ("initialize", "notifications/initialized"):
            self._handshake[method] = (
                json.dumps({**message, "id": _REPLAYED} if is_request else message).encode() + b"\n"
            )
        elif method == "notifications/cancelled":
            with contextlib.suppress(KeyError, TypeError):
                del self._open[message["params"]["requestId"]]

    def _linked(self) -> Link:
        with self._linking:
            while not self._link:
                fresh = link.connect_or_start(self._home, self._hello)
                with contextlib.suppress(OSError):
                    is_greeted = all(request.method != "initialize" for request in self._open.values())
                    for method, line in self._handshake.items() if is_greeted else ():
                        fresh.connection.sendall(line)
                        if method == "initialize":
                            fresh.lines.readline()
                    self._link = fresh
                    threading.Thread(target=self._relay, args=(fresh,), daemon=True).start()
            return self._link

    def _relay(self, current: Link) -> None:
        line = b""
        with contextlib.suppress(OSError):
            while (line := current.lines.readline()).endswith(b"\n") and line != link.GOODBYE:
                head = _head(line)
                self._write(line)
                if head.id is not None and head.method is None:
                    with self._answered:
                        request = self._open.pop(head.id, None)
                        if request and request.method == "initialize" and head.error is not None:
                            self._handshake.clear()  # The next supervisor might accept it, and then refuse the rest.
                        self._answered.notify()
        current.close()
        if self._leaving:
            return
        with self._linking:
            self._link = None
            fresh = None
            if line != link.GOODBYE:  # At once, since workers wait only so long for a new supervisor.
                with contextlib.suppress(FleetError):
                    fresh = self._linked()
            for number, request in list(self._open.items()):
                if fresh and fresh.answer and request.may_be_resent and request.sendings < MOST_SENDINGS:
                    request.sendings += 1
                    request.ticket = request.ticket.again()
                    with contextlib.suppress(OSError):
                        fresh.connection.sendall(request.line())
                else:
                    del self._open[number]
                    self._fail(number, request.method, link.LOST)

    def _fail(self, number: object, method: str, error: FleetError) -> None:
        if method == "tools/call" and number is not None:
            result = {"content": [{"type": "text", "text": str(error)}], "isError": True, "resultType": "complete"}
            self._write({"id": number, "result": result})
        else:
            self._write({"id": number, "error": {"code": -32603, "message": str(error)}})

    def _write(self, message: bytes | dict[str, Any]) -> None:
        line = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        with self._writing:
            self._output.write(line)
            self._output.flush()


def _id_at_either_end(start: bytes, end: bytes) -> Id | None:
    """The id of a request that is too large to parse. Clients write it before the parameters, or after."""
    pattern = rb'"id"\s*:\s*(-?\d+|"[^"\\]*")'
    match = re.search(pattern, start.partition(b'"params"')[0]) or re.search(pattern + rb"[^{}]*}\s*$", end)
    return json.loads(match[1]) if match else None
