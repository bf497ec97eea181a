"""A small shop to practise on, which the guides use. Any user name signs in, with the password `open sesame`.

python examples/shop.py [PORT]
"""

import html
import http.cookies
import http.server
import secrets
import sys
import urllib.parse

PASSWORD = "open sesame"
SIGN_IN = """<h1>Sign in</h1>{problem}<form method=post action=/sign-in>
<label>User name <input name=user required></label> <label>Password <input name=password type=password></label>
<button>Sign in</button></form>"""
NEW_ORDER = """<h1>New order</h1><form method=post action=/orders>
<label>Customer <input name=customer required></label> <label>Item <input name=item required></label>
<button>Place order</button></form>"""

users: dict[str, str] = {}
orders: list[tuple[str, str]] = [("Novak", "Kettle"), ("Okafor", "Lamp")]


def list_of_orders(user: str) -> str:
    rows = "".join(
        f"<tr><td>{number}<td>{html.escape(customer)}<td>{html.escape(item)}"
        for number, (customer, item) in enumerate(orders, 1001)
    )
    table = f"<table><tr><th>Order<th>Customer<th>Item{rows}</table>"
    return f"<h1>Signed in as {html.escape(user)}</h1><a href=/new>New order</a>{table}"


class Shop(http.server.BaseHTTPRequestHandler):
    @property
    def user(self) -> str | None:
        visit = http.cookies.SimpleCookie(self.headers.get("Cookie", "")).get("visit")
        return users.get(visit.value) if visit else None

    def do_GET(self) -> None:
        if not self.user:
            self.answer(SIGN_IN.format(problem=""))
        else:
            self.answer(NEW_ORDER if self.path == "/new" else list_of_orders(self.user))

    def do_POST(self) -> None:
        form = dict(urllib.parse.parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/orders" and self.user:
            orders.append((form.get("customer", ""), form.get("item", "")))
            self.answer(f"<h1>Thank you</h1><p>Receipt: {1000 + len(orders)}</p>")
        elif form.get("password") == PASSWORD:
            visit = secrets.token_hex(8)
            users[visit] = form.get("user", "")
            self.answer("", 303, {"Location": "/", "Set-Cookie": f"visit={visit}; HttpOnly"})
        else:
            self.answer(SIGN_IN.format(problem="<p role=alert>That password is wrong.</p>"))

    def answer(self, body: str, status: int = 200, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Shop</title>{body}".encode())

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    server = http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Shop)
    print(f"The shop is at http://localhost:{server.server_port}", flush=True)
    server.serve_forever()
