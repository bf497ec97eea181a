"""The time of one step. All servers run at once, and take each step in turn."""

import asyncio
import itertools
import sys
import time
from pathlib import Path

from harness.bed import megabytes
from servers import Browserfleet
from starlette.responses import HTMLResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

DOCS = Path("/usr/share/doc/python3.11/html")
REAL_PAGES = {
    "tutorial/introduction.html": "3. An Informal Introduction to Python",
    "library/functions.html": "Built-in Functions",
}
WARM_UP = 2
PAUSE = 0.05
"""Between steps, so that what one server does after its reply does not slow the next."""


def button_page(handler="show()"):
    return f"""<title>Small</title><h1>Counter</h1><nav><a href=/a>Home</a> <a href=/b>Help</a></nav>
      <label>Name <input></label><button onclick="{handler}">Add</button><p id=out>Nothing yet</p>
      <script>let n = 0; function show(number = ++n) {{ out.textContent = `Result ${{number}}.` }}</script>"""


def table_page(rows):
    cells = "".join(
        f"<tr><td>{n}<td><a href=/item/{n}>Item {n}</a><td>new<td><button onclick=pay(this)>Pay {n}</button>"
        for n in range(rows)
    )
    return f"<table>{cells}</table><script>let n = 0; const pay = button => button.closest('tr').cells[2].textContent = `Result ${{++n}}.`</script>"


def many_cookies(request):
    response = HTMLResponse("<h1>Set</h1>")
    for number in range(150):
        response.set_cookie(f"c{number}", "x" * 20, max_age=86_400)
    return response


class Steps:
    def __init__(self, servers, site, results, rounds):
        self.servers, self.site, self.results, self.rounds = servers, site, results, rounds

    async def interleaved(self, measure, step, servers=None, rounds=None):
        """`step(server, number)` gives the reply, and the text that a right one has."""
        servers = servers or self.servers
        for number in range(1, WARM_UP + (rounds or self.rounds) + 1):
            for server in servers[number % len(servers) :] + servers[: number % len(servers)]:
                await asyncio.sleep(PAUSE)
                started = time.perf_counter()
                reply, expected = await step(server, number)
                elapsed = (time.perf_counter() - started) * 1000
                if number > WARM_UP:
                    self.results.add(measure, server.label, elapsed, expected in reply, len(reply.encode()))
        print(
            f"{measure}: {'; '.join(self.results.cell(measure, server.label) for server in servers)}", file=sys.stderr
        )

    async def clicks(self, measure, body, name="Add", servers=None, rounds=None):
        url = self.site.page(body)
        refs = {server: await server.ref(name, await server.navigate(url)) for server in servers or self.servers}

        async def step(server, number):
            return await server.click(refs[server]), f"Result {number}."

        await self.interleaved(measure, step, servers, rounds)

    async def run(self):
        few, ours = max(3, self.rounds // 3), [server for server in self.servers if isinstance(server, Browserfleet)]
        await self.clicks("click, small page", button_page())
        await self.interleaved(
            "evaluate", lambda server, number: _expecting(server.evaluate(f"{number} * 1001"), f"{number * 1001}")
        )
        await self.interleaved(
            "screenshot", lambda server, _: _expecting(server.screenshot(), "[image/png]"), rounds=few
        )
        await self.clicks(
            "click, 300 ms fetch",
            button_page("const m = ++n; fetch('/slow?ms=300&' + m).then(() => show(m))"),
            rounds=few,
        )
        await self.clicks("click, 250 ms timer", button_page("setTimeout(show, 250, ++n)"), rounds=few)
        await self.clicks("click, 500 rows", table_page(500), "Pay 250", rounds=few)
        for server in ours:
            await self.long_tables(server, few)
        small = self.site.page(button_page())
        await self.interleaved(
            "navigate, small page",
            lambda server, number: _expecting(server.navigate(f"{small}?{number}"), "Nothing yet"),
        )
        await self.real_pages(few)
        await self.with_cookies()

    async def long_tables(self, server, rounds):
        """Alone, since a page that is drawn after a click would slow the other."""
        for rows in (5_000, 50_000):
            await self.clicks(f"click, {rows:,} rows", table_page(rows), f"Pay {rows // 2}", [server], rounds)
            self.results.add(f"memory, {rows:,} rows", server.label, megabytes(server.processes()))
            await server.navigate("about:blank")

    async def real_pages(self, rounds):
        self.site.app.routes.insert(0, Mount("/docs", StaticFiles(directory=DOCS, follow_symlink=True)))
        for path, heading in REAL_PAGES.items():

            def step(server, number, path=path, heading=heading):
                return _expecting(server.navigate(self.site / f"docs/{path}?{number}"), f'heading "{heading}')

            await self.interleaved(f"navigate, {path}", step, rounds=rounds)

    async def with_cookies(self):
        """Each click makes a request, whose answer might have set a cookie."""
        for server in self.servers:
            if isinstance(server, Browserfleet):
                await server.line.call("create_browser_profile", alias="cookies")
                await server.line.call("launch_browser", profile_alias="cookies")
        url = self.site.route(many_cookies)
        for server, host in itertools.product(self.servers, range(10)):
            await server.navigate(url.replace("127.0.0.1", f"site{host}.localhost"))
        await self.clicks("click, 1,500 cookies", button_page("fetch('/me').then(answer => answer.text()); show()"))


async def _expecting(reply, expected):
    return await reply, expected
