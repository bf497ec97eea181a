"""What one session's page costs another in the same browser. Exits with 1 if the neighbour is slowed or loses anything.

uv run python benchmarks/neighbours.py [FLOOD ...]
"""

import asyncio
import contextlib
import multiprocessing
import re
import socket
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import mcp_types as types

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from figures import percentile, table
from harness import Bed, Site
from harness.faults import victim
from starlette.responses import PlainTextResponse, Response
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocketDisconnect

MOST_SLOWDOWN = 5
MOST_DRIVER_GROWTH = 250
MEMORY_BUDGET = 2_000
QUIET_CLICKS = 40
LEAST_CLICKS = 40
ENDLESS_SECONDS = 4
HOG_SECONDS = 30

NEIGHBOUR = """<label>Note <input></label> <button onclick="out.value = ++window.clicks">Count</button> <output id=out></output>
<script>clicks = 0; console.log('kept line'); fetch('/slow?ms=0&text=kept+body').then(answer => answer.text())</script>"""
FLOODER = """<h1>Flood</h1><script>
const times = (count, work) => { for (let n = 0; n < count; n++) work(n) };
const inTurn = async (count, work) => { for (let n = 0; n < count; n++) await work(n) };
const pause = ms => new Promise(go => setTimeout(go, ms));
const get = async url => (await fetch(url)).arrayBuffer();
const endless = work => void setInterval(work);
</script>"""


class Flood(NamedTuple):
    script: str
    lasts: float = 0
    """Seconds for which it is watched after its script has returned."""
    ends_tab: bool = False


FLOODS = {
    "30,000 console lines": Flood("times(30_000, n => console.log('line', n))"),
    "55,000 console lines": Flood("times(55_000, n => console.log('line', n, {n}))"),
    "endless console": Flood("endless(() => times(100, n => console.log('line', n)))", ENDLESS_SECONDS),
    "huge console lines": Flood("times(10, () => console.log('x'.repeat(1e7)))"),
    "console of a worker": Flood(
        "new Promise(done => new Worker(URL.createObjectURL(new Blob(["
        "'for (let n = 0; n < 20000; n++) console.log(n); postMessage(0)']))).onmessage = () => done())"
    ),
    "uncaught errors": Flood("times(20_000, n => reportError(new Error('error ' + n)))"),
    "3,000 requests": Flood("Promise.all(Array.from({length: 6}, () => inTurn(500, n => get('/small?' + n))))"),
    "3,000 requests at once": Flood("Promise.allSettled(Array.from({length: 3000}, (_, n) => get('/small?' + n)))"),
    "100 MB POST": Flood(
        "fetch('/sink', {method: 'POST', body: 'x'.repeat(1e8)}).then(answer => answer.text())"
        ".then(size => { if (size != 1e8) throw new Error('The server got ' + size) })"
    ),
    "large responses": Flood("inTurn(5, n => get('/large?' + n))"),
    "WebSocket messages": Flood(
        "new Promise(done => { const socket = new WebSocket(`ws://${location.host}/echo`); let left = 10_000;"
        "socket.onopen = () => times(left, n => socket.send(n)); socket.onmessage = () => --left || done() })"
    ),
    "localStorage writes": Flood("times(50_000, n => localStorage.setItem(n % 5000, n))"),
    "sessionStorage writes": Flood("times(50_000, n => sessionStorage.setItem(n % 5000, n))"),
    "cookie writes": Flood("inTurn(1000, n => { document.cookie = 'n=' + n; return scheduler.yield() })"),
    "history entries": Flood("times(3000, n => history.pushState(n, '', '#' + n))"),
    "frames": Flood("times(200, () => document.body.append(document.createElement('iframe')))"),
    "popups": Flood("times(30, () => open('/small'))"),
    "dialogs": Flood("endless(() => alert('again'))", 1),
    "memory": Flood("held = [], endless(() => held.length < 200 && held.push(new Uint8Array(1e7).fill(1)))", HOG_SECONDS, True),
}  # fmt: skip


def serve(listener):
    """In a process of its own, so that its work does not delay the client that measures."""

    async def sink(request):
        return PlainTextResponse(str(sum([len(chunk) async for chunk in request.stream()])))

    async def echo(connection):
        await connection.accept()
        with contextlib.suppress(WebSocketDisconnect):
            while True:
                await connection.send_text(await connection.receive_text())

    site = Site(listener)
    site.app.routes.insert(0, WebSocketRoute("/echo", echo))
    site.route(sink, "sink")
    site.route(lambda _: PlainTextResponse("small"), "small")
    site.route(lambda _: Response(bytes(50_000_000)), "large")
    site.route(lambda _: Response(NEIGHBOUR, media_type="text/html"), "neighbour")
    site.route(lambda _: Response(FLOODER, media_type="text/html"), "flooder")
    multiprocessing.parent_process().join()


class Neighbour:
    def __init__(self, agent):
        self.agent = agent
        self.clicks = 0

    async def open(self, origin):
        page = await self.agent.go(f"{origin}/neighbour")
        self.button = re.search(r'button "Count" \[ref=(\w+)', page.text)[1]
        await self.agent.type(element="Note", text="half a thought")

    async def click(self):
        began = time.perf_counter()
        await self.agent.click(ref=self.button)
        self.clicks += 1
        return (time.perf_counter() - began) * 1000

    async def losses(self):
        requests = await self.agent.network_requests()
        listed = re.search(r"(\d+)\. \[GET\] \S+kept", requests.text)
        request = listed and (await self.agent.network_request(index=int(listed[1]))).text
        kept = {
            "typed text": await self.agent.js("document.querySelector('input').value") == "half a thought",
            "clicks": await self.agent.js("clicks") == self.clicks,
            "console": "kept line" in await self.agent.console_messages(),
            "network log": request and "kept body" in request and "(not available)" not in request,
            "its browser": (await self.agent.instance())["restarts"] == 0,
        }
        return [what for what, is_kept in kept.items() if not is_kept]


async def run_flood(flooder, flood):
    """What went wrong for the flooding page, if anything did."""
    failed, reply = await flooder.attempt("browser_evaluate", function=f"async () => {{ await ({flood.script}) }}")
    give_up = time.monotonic() + flood.lasts
    while time.monotonic() < give_up:
        await asyncio.sleep(0.5)
        if flood.ends_tab and "not reopened" in reply.text + (await flooder.tabs(action="list")).text:
            return None
    if flood.ends_tab:
        return "its tab was not ended"
    return reply.text[:100] if failed else None


async def measure(connection, neighbour, origin, name):
    flooder = connection.named("flooder")
    await flooder.go(f"{origin}/flooder")
    await asyncio.sleep(0.5)
    quiet = [await neighbour.click() for _ in range(QUIET_CLICKS)]
    driver = await victim(neighbour.agent, "driver")
    sizes = [driver.memory_info().rss / 2**20]

    async def watch_driver():
        while True:
            await asyncio.sleep(0.05)
            sizes.append(driver.memory_info().rss / 2**20)

    watching = asyncio.create_task(watch_driver())
    flooding = asyncio.create_task(run_flood(flooder, FLOODS[name]))
    loud = []
    while not flooding.done() or len(loud) < LEAST_CLICKS:
        loud.append(await neighbour.click())
    watching.cancel()
    slowdown = percentile(loud, 95) / percentile(quiet, 95)
    misses = [f"lost {what}" for what in await neighbour.losses()]
    if slowdown > MOST_SLOWDOWN:
        misses.append("slowed")
    if max(sizes) - sizes[0] > MOST_DRIVER_GROWTH:
        misses.append("the driver grew")
    if problem := flooding.result():
        misses.append(f"flooding page: {problem}")
    ending = types.Request[dict, str](method="browserfleet/endSession", params={"session": "flooder"})
    await connection.client.session.send_request(ending, types.EmptyResult)
    times = [f"{value:.0f}" for value in (percentile(quiet, 95), percentile(loud, 95), max(loud))]
    return [name, len(loud), *times, f"{slowdown:.1f}", f"{max(sizes):.0f}", ", ".join(misses) or "ok"]


async def main(names):
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    multiprocessing.get_context("spawn").Process(target=serve, args=[listener], daemon=True).start()
    head = ["flood", "clicks", "quiet p95, ms", "p95, ms", "slowest, ms", "times quiet", "driver, MB", "verdict"]
    print(table(head, []), end="")
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        async with Bed(Path(folder), memory_budget=MEMORY_BUDGET) as bed:
            connection = await bed.agent()
            neighbour = Neighbour(connection.named("neighbour"))
            await neighbour.open(origin)
            for name in names:
                row = await measure(connection, neighbour, origin, name)
                print(table(head, [row]).splitlines()[-1], flush=True)
                verdicts.append(row[-1])
    return all(verdict == "ok" for verdict in verdicts)


if __name__ == "__main__":
    chosen = [name for name in FLOODS if any(word in name for word in sys.argv[1:] or [""])]
    if not chosen:
        sys.exit(f"No such flood. There are: {'; '.join(FLOODS)}")
    sys.exit(0 if asyncio.run(main(chosen)) else 1)
