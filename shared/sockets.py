"""ZeroMQ sockets on the event loop. `zmq.asyncio` would cost more than all else that a supervisor does for a call."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any, cast

import zmq

from . import system

MOST_SOCKETS = 16_384
MOST_AT_ONCE = 100
MOST_BYTES_AT_ONCE = 32 * 2**10
"""Then the loop turns, so that one peer's large messages keep no other waiting."""
_READABLE, _WRITABLE, _NO_WAIT, _MORE = map(int, (zmq.POLLIN, zmq.POLLOUT, zmq.DONTWAIT, zmq.SNDMORE))


def open_socket(kind: int) -> "zmq.Socket[bytes]":
    context = cast(Any, zmq.Context).instance()
    # Counts only before the first one. ZeroMQ's default is 1,023, and it refuses more than the system can watch.
    context.max_sockets = min(MOST_SOCKETS, context.get(zmq.SOCKET_LIMIT))
    socket = context.socket(kind)
    socket.linger = 0
    socket.immediate = 1
    # A ROUTER drops what passes its high-water mark, and no checkpoint change may be dropped.
    # Deadlines and the lease bound the queues instead.
    socket.hwm = 0
    return socket


class Pump:
    """A socket's descriptor signals only that its state may have changed, and any use of the socket clears that."""

    def __init__(self, socket: "zmq.Socket[bytes]", receive: Callable[[list[bytes]], None]) -> None:
        self._socket, self._receive = socket, receive
        self._unsent: deque[list[bytes]] = deque()
        """Until there is a connection."""
        self._loop = asyncio.get_running_loop()
        self._selector, self._descriptor = system.selector_of(self._loop), socket.fileno()
        self._selector.add_reader(self._descriptor, self._work)
        self._loop.call_soon(self._work)

    def _events(self) -> int:
        return 0 if self._socket.closed else cast(int, self._socket.get(zmq.EVENTS))

    def send(self, frames: list[bytes]) -> None:
        self._unsent.append(frames)
        self._flush()
        if self._events() & (_READABLE | (_WRITABLE if self._unsent else 0)):
            self._loop.call_soon(self._work)

    def _flush(self) -> None:
        try:
            while self._unsent:
                *route, data = self._unsent[0]
                for frame in route:
                    self._socket.send(frame, _NO_WAIT | _MORE)
                self._socket.send(data, _NO_WAIT)
                self._unsent.popleft()
        except zmq.Again:
            pass

    def _work(self) -> None:
        received = 0
        for _ in range(MOST_AT_ONCE):
            if received > MOST_BYTES_AT_ONCE:
                break
            events = self._events()
            if self._unsent and events & _WRITABLE:
                self._flush()
            elif events & _READABLE:
                frames = self._socket.recv_multipart(_NO_WAIT)
                received += len(frames[-1])
                self._receive(frames)
            else:
                return
        self._loop.call_soon(self._work)

    def close(self) -> None:
        if not self._socket.closed:
            self._selector.remove_reader(self._descriptor)
            self._socket.close()
