"""browserfleet beside @playwright/mcp, chrome-devtools-mcp and agent-browser, on one browser build. Linux only.

uv run python benchmarks/compare.py [steps] [starts] [crowds]
"""

import asyncio
import contextlib
import json
import os
import sys
from pathlib import Path

import click

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browserfleet.supervisor.browsers import find_browser
from fleets import Fleets
from harness import Site
from report import OURS, OURS_DEFAULT, PLAYWRIGHT, Results
from servers import AgentBrowser, Browserfleet, ChromeDevtoolsMcp, PlaywrightMcp
from steps import DOCS, Steps

PARTS = ("steps", "starts", "crowds")


async def measure(parts, rounds, browser):
    ours = [Browserfleet(OURS, browser), Browserfleet(OURS_DEFAULT, None)]
    others = [ChromeDevtoolsMcp("chrome-devtools-mcp", browser), AgentBrowser("agent-browser", browser)]
    site, results = Site(), Results()
    if "steps" in parts:
        servers = [
            *ours,
            PlaywrightMcp(PLAYWRIGHT, browser),
            PlaywrightMcp(f"{PLAYWRIGHT}, fastest", browser, fastest=True),
            *others,
        ]
        async with contextlib.AsyncExitStack() as stack:
            for server in servers:
                stack.push_async_callback((await server.start()).stop)
            print(
                f"tools/list: {len(json.dumps(await ours[0].line.request('tools/list'), separators=(',', ':'))):,} bytes"
            )
            await Steps(servers, site, results, rounds).run()
    fleets = Fleets([*ours, PlaywrightMcp(PLAYWRIGHT, browser, fastest=True), *others], site, results, rounds)
    if "starts" in parts:
        await fleets.starts()
    if "crowds" in parts:
        await fleets.over_http()
        await fleets.crowds()
    return results


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--rounds", default=15, help="Samples of a quick step. Slow ones take fewer.")
@click.option("--browser", help="The build that all use. Default: the installed Chromium.")
@click.option(
    "--out", default=".cache/results", type=click.Path(path_type=Path), help="Folder for results.md and steps.svg."
)
def main(parts, rounds, browser, out):
    if not DOCS.exists():
        raise click.ClickException("The real pages are missing. Run: sudo apt-get install python3.11-doc")
    results = asyncio.run(measure(parts or PARTS, rounds, browser or find_browser(os.environ["PATH"])))
    out.mkdir(parents=True, exist_ok=True)
    (out / "results.md").write_text(text := f"{results.figures()}\n{results.ratios()}")
    if "steps" in (parts or PARTS):
        (out / "steps.svg").write_text(results.chart())
    print(text)
    sys.exit(not results.all_right())


if __name__ == "__main__":
    main()
