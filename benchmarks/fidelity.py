"""The snapshot against Chromium's accessibility tree and visible text, on pages that we did not write.

uv run python benchmarks/fidelity.py ["Ant Design" ...] [--every 4] [--details]
"""

import asyncio
import contextlib
import os
import re
import socket
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import click
import mcp_types as types

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from agreement import ON_PURPOSE, Agreement
from browserfleet.supervisor.browsers import find_browser
from figures import table
from harness import Bed, Site
from libraries import LIBRARIES
from oracle import ask_chromium
from servers import PlaywrightMcp
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

CONTROLS_TARGET = 0.995
TEXT_TARGET = 0.999
SIZE_TARGET = 0.8
REST_SECONDS = 0.5
MOST_READINGS = 6


@dataclass
class Result:
    agreement: Agreement = field(default_factory=Agreement)
    our_bytes: int = 0
    their_bytes: int = 0

    def misses(self) -> list[str]:
        met = {
            "controls": self.agreement.of_controls >= CONTROLS_TARGET,
            "text": self.agreement.of_text >= TEXT_TARGET,
            "size": self.our_bytes <= SIZE_TARGET * self.their_bytes,
        }
        return [name for name, holds in met.items() if not holds]


async def read_at_rest(agent, port, url):
    """Our whole snapshot, and Chromium's account from between two that are the same."""

    async def snapshot():
        reply = await agent.snapshot(boxes=True, filename="snapshot.yml")
        return Path(re.search(r"Saved to (.*) \(", reply.text)[1]).read_text("utf-8")

    await agent.go(url)
    for _ in range(MOST_READINGS):
        await asyncio.sleep(REST_SECONDS)
        before = await snapshot()
        account = await ask_chromium(port, url.rpartition("/")[0])
        if before == await snapshot():
            break
    return before, account


async def peer_size(peer, url):
    await peer.line.call("browser_navigate", url="about:blank")
    await peer.line.call("browser_navigate", url=url)
    await asyncio.sleep(2 * REST_SECONDS)
    snapshot = re.search(r"```yaml\n(.*)\n```", await peer.line.call("browser_snapshot"), re.DOTALL)
    # It numbers its documents, which a first page would not have in its refs.
    return len(re.sub(r"\[ref=f\d+", "[ref=", snapshot[1] if snapshot else "").encode())


async def measure_library(connection, port, peer, pages, every):
    result, site = Result(), Site()
    site.app.routes.insert(0, Mount("/", StaticFiles(directory=pages.folder, html=True, follow_symlink=True)))
    for path in pages.paths[::every]:
        url = site / path.lstrip("/")
        # A session of its own, so that its refs start at 1, as the peer's do.
        (snapshot, account), size = await asyncio.gather(
            read_at_rest(connection.named("page"), port, url), peer_size(peer, url)
        )
        ending = types.Request[dict, str](method="browserfleet/endSession", params={"session": "page"})
        await connection.client.session.send_request(ending, types.EmptyResult)
        result.agreement.add(path, snapshot, account)
        result.our_bytes += len(re.sub(r" \[box=[-\d,]+\]", "", snapshot).encode())
        result.their_bytes += size
    site.close()
    return result


async def measure(names, every):
    browser, built = find_browser(os.environ["PATH"]), {name: LIBRARIES[name]() for name in names}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    async with contextlib.AsyncExitStack() as stack:
        bed = await stack.enter_async_context(Bed(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        connection = await bed.agent("--executable-path", browser, f"--chrome-arg=--remote-debugging-port={port}")
        peer = await PlaywrightMcp("@playwright/mcp", browser, fastest=True).start()
        stack.push_async_callback(peer.stop)
        return {name: await measure_library(connection, port, peer, pages, every) for name, pages in built.items()}


def report(results):
    rows = [
        [
            name,
            result.agreement.pages,
            f"{result.agreement.controls:,}",
            f"{result.agreement.of_controls:.2%}",
            f"{result.agreement.of_text:.2%}",
            f"{result.our_bytes / result.their_bytes:.2f}",
            ", ".join(result.misses()),
        ]
        for name, result in results.items()
    ]
    excused = [
        [sum(result.agreement.on_purpose[key] for result in results.values()), reason]
        for key, reason in ON_PURPOSE.items()
    ]
    head = [
        "library",
        "pages",
        "controls",
        "same role, name and states",
        "visible text",
        "size, to @playwright/mcp",
        "missed",
    ]
    return f"{table(head, rows)}\n{table(['times', 'difference on purpose'], excused)}"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(LIBRARIES)))
@click.option("--every", default=1, help="Take only every n-th page of each library.")
@click.option("--details", is_flag=True, help="List each difference.")
def main(names, every, details):
    results = asyncio.run(measure(names or list(LIBRARIES), every))
    for name, result in results.items():
        for difference in (result.agreement.wrong + result.agreement.missing_text) if details else ():
            print(f"{name}, {difference}")
    print(report(results))
    sys.exit(any(result.misses() for result in results.values()))


if __name__ == "__main__":
    main()
