"""A SOCKS proxy on loopback that holds a browser to its policy.

Every connection passes it, so it also sees redirects, WebSockets and a popup's first request, which routes miss.
"""

import asyncio
import contextlib
import ipaddress
import os
import socket
from typing import Any
from urllib.parse import urlsplit

from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio import Proxy

from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.policy import Policy, is_private
from ...shared.tasks import first_of
from .upstream import Upstream

CONNECT_SECONDS = 30
MOST_REMEMBERED = 200
WINSOCK_ERRORS = 10_000
"""From here on, `os.strerror` has no words for a number."""
FLAGS = [
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]
"""Or WebRTC would go around any proxy. Chrome takes the second, and the headless shell the first."""
Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class PolicyProxy:
    def __init__(self, policy: Policy, upstream: Upstream) -> None:
        self._policy, self._upstream = policy, upstream
        self._failures: dict[tuple[str, int], FleetError] = {}

    async def start(self) -> str:
        """The address to give the browser."""
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=512)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def failure(self, url: str) -> FleetError | None:
        """Why the last connection for this address failed. The browser only learns that it did."""
        parts = urlsplit(url)
        return self._failures.get(
            (parts.hostname or "", parts.port or (443 if parts.scheme in ("https", "wss") else 80))
        )

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with (
            contextlib.closing(writer),
            ignoring("one end has hung up", OSError, EOFError, ValueError, asyncio.CancelledError),
        ):
            host, port = await asyncio.wait_for(_requested_place(reader, writer), CONNECT_SECONDS)
            self._failures.pop((host, port), None)
            try:
                answers, requests = await self._connect(host, port)
            except FleetError as error:
                self._failures = dict([*self._failures.items(), ((host, port), error)][-MOST_REMEMBERED:])
                writer.write(b"\5\2\0\1" + bytes(6))
                return
            with contextlib.closing(requests):
                writer.write(b"\5\0\0\1" + bytes(6))
                await first_of(_pump(reader, requests), _pump(answers, writer))

    async def _connect(self, host: str, port: int) -> Stream:
        def refusal(why: str) -> FleetError:
            return FleetError(Code.FORBIDDEN, f"The policy blocks {host}:{port}: {why}. Ask the operator to allow it.")

        if objection := self._policy.objection(host, port):
            raise refusal(objection)
        upstream = self._upstream.for_place(host, port)
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                addresses = await _resolve(host, locally=not upstream)
                if self._policy.public_only and any(map(is_private, addresses)):
                    raise refusal("this token may not reach loopback or private addresses")
                return await (_through(upstream, host, port) if upstream else _directly(addresses, port))
        except (OSError, ProxyError) as error:
            cause = describe_failure(error)
            if upstream:
                raise FleetError(
                    Code.PROXY_FAILED, f"The proxy did not connect: {cause}. Check its address and login."
                ) from None
            raise FleetError(
                Code.NAVIGATION_FAILED, f"Cannot connect to {host}:{port}: {cause}. Check the address."
            ) from None


def describe_failure(error: OSError | ProxyError) -> str:
    """A resolver's numbers are its own, and on macOS they coincide with those of `errno`."""
    if isinstance(error, socket.gaierror):
        return error.strerror or "the name is not known"
    number = getattr(error, "errno", None) or 0
    return os.strerror(number) if 0 < number < WINSOCK_ERRORS else str(error) or "timed out"


async def _requested_place(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    """Chromium always sends the host as text, even an address."""
    await reader.readexactly((await reader.readexactly(2))[1])
    writer.write(b"\5\0")
    *head, length = await reader.readexactly(5)
    if head != [5, 1, 0, 3]:
        raise ValueError("not a request to connect to a name")
    return (await reader.readexactly(length)).decode("ascii"), int.from_bytes(await reader.readexactly(2))


async def _resolve(host: str, *, locally: bool) -> list[str]:
    """The addresses that are checked are the ones connected to, so a name cannot change its answer in between."""
    with ignoring("it is a name, not an address", ValueError):
        return [str(ipaddress.ip_address(host))]
    if f".{host.rstrip('.')}".endswith(".localhost"):
        return ["127.0.0.1", "::1"]
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM) if locally else []
    return [str(each[4][0]) for each in found]


async def _directly(addresses: list[str], port: int) -> Stream:
    for address in addresses[:-1]:
        with ignoring("the next address may answer", OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), 3)
    return await asyncio.open_connection(addresses[-1], port)


async def _through(upstream: dict[str, str], host: str, port: int) -> Stream:
    server = urlsplit(upstream["server"])
    kind, default_port = ProxyType[server.scheme.upper()], 80 if server.scheme == "http" else 1080
    proxy: Any = Proxy(
        kind,
        server.hostname or "",
        server.port or default_port,
        upstream.get("username"),
        upstream.get("password"),
        True,
    )
    return await asyncio.open_connection(sock=await proxy.connect(host, port))


async def _pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    while data := await source.read(2**16):
        sink.write(data)
        await sink.drain()
