"""A round trip over a session's CDP address, beside a direct one; and a step from the shell, beside agent-browser's.

uv run python benchmarks/doors.py [cdp] [shell]
"""

import asyncio
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from browserfleet.supervisor.browsers import find_browser
from figures import table
from harness import Bed, Site, packages, peers
from harness.bed import COMMAND
from harness.programs import debuggable_browser
from playwright.async_api import async_playwright

COUNTER = (
    '<button onclick="out.textContent = `Pressed ${++presses}`">Go</button><p id=out></p><script>presses = 0</script>'
)
ROUNDS = 12
"""The two sides take turns. The first two rounds are a warm-up."""
IN_NODE = """
import { chromium } from "playwright";
import puppeteer from "puppeteer-core";
const [url, rounds, ...addresses] = process.argv.slice(2);
const clients = {
  "Playwright for Node": async (address) => (await chromium.connectOverCDP(address)).contexts()[0].newPage(),
  Puppeteer: async (address) => (await puppeteer.connect({ browserWSEndpoint: address })).newPage(),
};
const steps = { evaluate: [50, (page) => page.evaluate("1 + 1")], click: [5, (page) => page.click("button")], screenshot: [2, (page) => page.screenshot()] };
const [name, open] = Object.entries(clients)[process.env.CLIENT];
const pages = [];
for (const address of addresses) await (pages[pages.length] = await open(address)).goto(url);
for (const [step, [count, run]] of Object.entries(steps)) {
  const times = pages.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [side, page] of pages.entries()) {
      for (let number = 0; number < count; number++) {
        const started = performance.now();
        await run(page);
        if (round > 1) times[side].push(performance.now() - started);
      }
    }
  }
  console.log(JSON.stringify([`${name}, ${step}`, ...times]));
}
process.exit();
"""


def row(title: str, theirs: list[float], ours: list[float]) -> list[str]:
    before, after = statistics.median(theirs), statistics.median(ours)
    return [title, f"{before:.2f}", f"{after:.2f}", f"{after / before:.2f}"]


async def in_turns(sides: list, count: int) -> list[list[float]]:
    times = [[] for _ in sides]
    for turn in range(ROUNDS):
        for side, run in enumerate(sides):
            for _ in range(count):
                started = time.perf_counter()
                await run()
                if turn > 1:
                    times[side].append((time.perf_counter() - started) * 1000)
    return times


async def measure_cdp(bed: Bed, page: str, folder: Path) -> None:
    rows = []
    async with debuggable_browser(folder / "direct", "about:blank", prefer_shell=True) as (_, port):
        direct = (await bed.http(None).get(f"{port}/json/version")).json()["webSocketDebuggerUrl"]
        addresses = [direct, await bed.cli("cdp-url")]
        async with async_playwright() as driver:
            browsers = [await driver.chromium.connect_over_cdp(each) for each in addresses]
            pages = [await browser.contexts[0].new_page() for browser in browsers]
            for each in pages:
                await each.goto(page)
            times = await in_turns([lambda each=each: each.evaluate("1 + 1") for each in pages], 50)
            rows.append(row("Playwright for Python, evaluate", *times))
        script = packages.from_npm("playwright@1.66.1", "puppeteer-core@26.3.0").with_name("round_trips.mjs")
        script.write_text(IN_NODE)
        for client in "01":
            command = [packages.NODE, script, page, str(ROUNDS), *addresses]
            printed = await asyncio.to_thread(subprocess.check_output, command, env={**os.environ, "CLIENT": client})
            rows += [row(*json.loads(line)) for line in printed.splitlines()]
    print(table(["median, ms", "direct", "browserfleet", "ratio"], rows))


async def measure_shell(bed: Bed, page: str, folder: Path) -> None:
    browser = find_browser(os.environ["PATH"], prefer_shell=False)
    variables = {**bed.environment, **packages.NO_TELEMETRY, "HOME": str(folder), "TMPDIR": str(folder)}
    variables |= {"AGENT_BROWSER_EXECUTABLE_PATH": browser, "AGENT_BROWSER_ARGS": "--no-sandbox"}
    variables["BROWSERFLEET_EXECUTABLE_PATH"] = browser
    peer = peers.agent_browser()[0]

    def run(*command: str) -> str:
        return subprocess.check_output(command, env=variables, cwd=bed.cwd, text=True)

    def ref_in(reply: str) -> str:
        return re.search(r'"Go" \[ref=(\w+)\]', reply)[1]

    try:
        run(peer, "open", page)
        their_ref, our_ref = ref_in(run(peer, "snapshot")), ref_in(run(COMMAND, "open", page))

        async def their_step() -> None:
            run(peer, "click", f"@{their_ref}")
            assert "Pressed" in run(peer, "snapshot")

        async def our_step() -> None:
            assert "Pressed" in run(COMMAND, "click", our_ref)

        async def bare_python() -> None:
            run(sys.executable, "-c", "")

        theirs, ours, floor = await in_turns([their_step, our_step, bare_python], 5)
    finally:
        run(peer, "close")
    rows = [row("click, and see the result", theirs, ours), row("of that, Python's own start", theirs, floor)]
    print(table(["median, ms", "agent-browser", "browserfleet", "ratio"], rows))


async def main() -> None:
    measures = {"cdp": measure_cdp, "shell": measure_shell}
    for name in sys.argv[1:] or measures:
        with tempfile.TemporaryDirectory(prefix="doors-") as folder, contextlib.closing(Site()) as site:
            async with Bed(Path(folder)) as bed:
                await measures[name](bed, site.page(COUNTER), Path(folder))


if __name__ == "__main__":
    asyncio.run(main())
