"""What an MCP client starts: relays its standard streams to the supervisor, and outlives that supervisor."""

import contextlib
import json
import os
import re
import sys
import threading
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.settings import MAX_REQUEST_BYTES
from ...shared.text import well_formed
from .. import commands, link
from ..link import Client, Link

Id = str | int
_TOO_LARGE = FleetError(Code.TOO_LARGE, "A request may be 16 MB at most. Put large data in a file, and give its path.")
_REPLAYED = "browserfleet-replayed-handshake"


class _Head(msgspec.Struct):
    id: Id | None = None
    method: str | None = None


_head = msgspec.json.Decoder(_Head).decode


class Shim:
    def __init__(self, home: Home, client: Client, output: BinaryIO) -> None:
        self._home, self._output = home, output
        connection = f"{os.getpid()}-{os.urandom(8).hex()}"
        self._hello = link.hello_for(commands.OpenRelay(connection), client)
        self._handshake: dict[str, bytes] = {}
        self._open: dict[Id, str] = {}
        """The method of each request that has no answer yet."""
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
            self._answered.wait_for(lambda: set(self._open.values()) <= {"tools/call"}, 2)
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
        message = cast(dict[str, Any], parsed) if isinstance(parsed, dict) else {}
        # The SDK would refuse half a surrogate pair, which a client gets by cutting a string.
        line = well_formed(json.dumps(parsed, ensure_ascii=False)).encode() + b"\n"
        method, number = str(message.get("method", "")), message.get("id")
        is_request = bool(method) and isinstance(number, Id)
        with self._linking:
            try:
                current = self._linked() if is_request else self._link
            except FleetError as error:
                print(f"browserfleet: {error}", file=sys.stderr)
                return self._fail(number, method, error)
            self._remember(method, message, is_request)
        if current:
            with contextlib.suppress(OSError):  # The relay thread fails what is open.
                current.connection.sendall(line)
        return None

    def _remember(self, method: str, message: dict[str, Any], is_request: bool) -> None:
        if is_request:
            self._open[message["id"]] = method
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
                    for method, line in self._handshake.items():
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
                        self._open.pop(head.id, None)
                        self._answered.notify()
        current.close()
        if self._leaving:
            return
        with self._linking:
            self._link = None
            lost, self._open = self._open, {}
            for number, method in lost.items():
                self._fail(number, method, link.LOST)
            if line != link.GOODBYE:  # At once, since workers wait only so long for a new supervisor.
                with contextlib.suppress(FleetError):
                    self._linked()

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
