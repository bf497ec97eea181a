"""The socket on which a worker waits for its supervisor."""

import os
from pathlib import Path
from typing import Any, cast

import zmq

from ...shared import system, wire
from ...shared.ignoring import ignoring
from ...shared.sockets import open_socket


class _OneKey:
    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def callback(self, _domain: str, key: bytes) -> bool:
        return key == self._key


def listen(boot: wire.Boot) -> tuple["zmq.Socket[bytes]", str]:
    """The socket, and a line with its endpoint and, if it has one, its public key."""
    socket = open_socket(zmq.ROUTER)
    public = b""
    if boot.listening:
        from zmq.asyncio import Context
        from zmq.auth.asyncio import AsyncioAuthenticator  # A local worker has no need of it.

        authenticator = AsyncioAuthenticator(Context(shadow=cast(Any, socket).context))
        authenticator.configure_curve_callback(credentials_provider=_OneKey(boot.listening.client_key))
        authenticator.start()
        public, socket.curve_secretkey = zmq.curve_keypair()
        socket.curve_server = True
    socket.bind(f"tcp://{boot.listening.host}:*" if boot.listening else system.worker_endpoint(Path(boot.folder)))
    return socket, f"{socket.getsockopt_string(zmq.LAST_ENDPOINT)}\t{public.decode()}"


def repair(boot: wire.Boot, socket: "zmq.Socket[bytes]") -> None:
    """Puts back what a cleaner of temporary files removes: the folder, which the browser uses too, and our socket.

    A supervisor that is connected stays so, but the next one needs the socket's file.
    """
    folder = Path(boot.folder)
    endpoint = socket.getsockopt_string(zmq.LAST_ENDPOINT)
    is_file = endpoint.startswith("ipc://")
    if os.path.exists(endpoint.removeprefix("ipc://") if is_file else folder):
        return
    with ignoring("the next check tries again", OSError, zmq.ZMQError):
        system.make_private_folder(folder)
        os.chdir(folder)
        if is_file:
            socket.bind(endpoint)
