"""A proxy on loopback that plays a shop itself. The shop's origin, which secrets are sealed with, needs no fixed port."""

import base64
import contextlib
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

ORIGIN = "http://shop.test"
PROXY_USER = "proxy-user"
PROXY_PASSWORD = "proxy-password"
PASSWORD = "correct horse"
TOTP_SEED = "JBSWY3DPEHPK3PXP" * 2
_PROXY_LOGIN = "Basic " + base64.b64encode(f"{PROXY_USER}:{PROXY_PASSWORD}".encode()).decode()
_FORM = "<input id=password type=password aria-label=Password><input id=code aria-label=Code>"


class _Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        address = urlsplit(self.path)
        if self.headers["Proxy-Authorization"] != _PROXY_LOGIN:
            self._answer(407, {"Proxy-Authenticate": 'Basic realm="proxy"'})
        elif address.path == "/login":
            user = parse_qs(address.query)["user"][0]
            self._answer(303, {"Location": "/me", "Set-Cookie": f"user={user}; HttpOnly"})
        else:
            user = self.headers.get("Cookie", "user=nobody").removeprefix("user=")
            self._answer(200, {"Content-Type": "text/html"}, f"<title>Shop</title><h1>User {user}</h1>{_FORM}")

    def _answer(self, status: int, headers: dict[str, str], body: str = "") -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body)), "Cache-Control": "no-store"}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def serving() -> Iterator[str]:
    """Gives the proxy's host and port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Shop) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
