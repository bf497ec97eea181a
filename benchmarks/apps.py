"""Tasks in real apps and widget kits, judged by each app's own state, beside @playwright/mcp. Linux only.

uv run python benchmarks/apps.py [APP]... [--no-peer] [--verbose]
"""

import asyncio
import contextlib
import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

import click

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browserfleet.supervisor.browsers import find_browser
from report import OURS, PLAYWRIGHT
from servers import Browserfleet, PlaywrightMcp
from tasks import apps
from tasks.agents import OurAgent, PeerAgent
from tasks.judge import App, Judge, Outcome, Verdict
from tasks.scores import Score, report, report_readings
from tasks.witness import Witness

NAMES = [module.name for module in pkgutil.iter_modules(apps.__path__)]
BLANK = "data:text/html,blank"
READINGS: list[tuple[int, int, str]] = []


async def stop(server: PlaywrightMcp) -> None:
    """A traceback in its log is told, and the other apps still run."""
    try:
        await server.stop()
    except AssertionError as error:
        print(f"{server.label} did not end cleanly: {error}", file=sys.stderr)


async def run_task(app: App, label: str, browser: str, verbose: bool) -> list[Outcome]:
    """On a new server, browser and app, whose starts are not counted."""
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="app-")))
        (folder / "app").mkdir()
        running = await stack.enter_async_context(app.start(folder / "app"))
        witness = Witness(browser, folder)
        if label == OURS:
            server = Browserfleet(label, str(witness.executable), "--viewport-size", "1280x720")
            stack.push_async_callback(stop, await server.start(log_level="debug"))
            stack.callback(lambda: READINGS.extend(server.bed.readings()))
        else:
            server = PlaywrightMcp(label, str(witness.executable))
            stack.push_async_callback(stop, await server.start())
        await server.line.call("browser_navigate", url=BLANK)
        await witness.attach(BLANK)
        stack.push_async_callback(witness.close)

        agent = (OurAgent if label == OURS else PeerAgent)(server, running.origin, verbose)
        judge = Judge(agent, witness, running)
        outcomes = []
        for number, step in enumerate(app.steps, 1):
            name = f"{app.title}, {label}, step {number} ({step.title})"
            if verbose:
                print(f"\n=== {name}", flush=True)
            outcomes.append(outcome := await judge.run(step))
            if verbose or outcome.verdict != Verdict.RIGHT:
                print(f"{name}: {outcome.verdict.upper()} {' '.join(outcome.why.split())[:600]}", file=sys.stderr)
            if verbose and outcome.pending_was_right is False:
                print(f'{name}: nothing came after "Still pending".', file=sys.stderr)
        return outcomes


async def measure(names: list[str], with_peer: bool, browser: str, verbose: bool) -> list[Score]:
    scores = []
    for name in names:
        app = importlib.import_module(f"tasks.apps.{name}").APP
        scores.append(score := Score(app.title, await run_task(app, OURS, browser, verbose)))
        if with_peer:
            score.peer = await run_task(app, PLAYWRIGHT, browser, verbose)
    return scores


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--no-peer", is_flag=True, help="Leave @playwright/mcp out.")
@click.option("--verbose", is_flag=True, help="Print every call and reply.")
@click.option("--browser", help="The build that both use. Default: the installed Chromium.")
def main(names: tuple[str, ...], no_peer: bool, verbose: bool, browser: str | None) -> None:
    """Fails if a step of browserfleet's is not right."""
    browser = browser or find_browser(os.environ["PATH"])
    scores = asyncio.run(measure(list(names or NAMES), not no_peer, browser, verbose))
    print(report(scores))
    print(report_readings(READINGS))
    sys.exit(any(score.count(Verdict.RIGHT) < len(score.ours) for score in scores))


if __name__ == "__main__":
    main()
