"""Records each task of apps.py, and replays it on a fresh copy of its app with other values. Linux only.

uv run python benchmarks/replay.py [APP]... [--same-values] [--script py|ts] [--keep FOLDER]

The judges are the app's state, and a list of the elements that got a press or a text, which the page keeps itself.
"""

import asyncio
import contextlib
import difflib
import importlib
import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any

import click

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from apps import BLANK, NAMES, stop
from browserfleet.supervisor.browsers import find_browser
from harness.bed import COMMAND
from harness.packages import NODE, playwright_for_node
from report import OURS
from servers import Browserfleet
from tasks.agents import OurAgent
from tasks.judge import App, Judge, Running
from tasks.other_values import OTHER_VALUES, SECRETS
from tasks.witness import Witness

SESSION = "task"
LONGEST_SECONDS = 120
TALLY = """for (const type of ["pointerdown", "input"]) addEventListener(type, (event) => {
  const [target] = event.composedPath();
  if (!event.isTrusted || !target.closest) return;
  const control = target.closest("a, button, input, textarea, select, label, li, td, th, [role], [contenteditable]") ?? target;
  const place = [];
  for (let node = control; node?.parentElement; node = node.parentElement) {
    place.unshift(`${node.localName}${[...node.parentElement.children].filter((each) => each.localName === node.localName).indexOf(node)}`);
  }
  const row = control.closest("tr, [role=row]");
  const words = (node) => (node?.ariaLabel || node?.textContent || "").trim().slice(0, 60);
  const isField = type === "input" || control.matches("input, textarea, select, [contenteditable], [role=combobox]");
  const entry = { type, place: place.join("/"), words: isField ? control.ariaLabel ?? "" : words(target) || words(control), row: words(row) };
  sessionStorage.tally = JSON.stringify([...JSON.parse(sessionStorage.tally ?? "[]"), entry]);
}, true);"""


async def run(*command: object, **options: Any) -> tuple[int, str]:
    process = await asyncio.create_subprocess_exec(*map(str, command), stdout=PIPE, stderr=STDOUT, **options)
    try:
        said, _ = await asyncio.wait_for(process.communicate(), LONGEST_SECONDS)
    except TimeoutError:
        process.terminate()
        said = b"It took too long."
    return await process.wait(), said.decode()


@dataclass
class Copy:
    """Of an app, with a server and a browser of its own."""

    running: Running
    server: Browserfleet
    witness: Witness
    flags: list[str]

    async def command(self, *arguments: object) -> tuple[int, str]:
        return await run(COMMAND, *arguments, cwd=self.server.folder, env=self.server.bed.environment)

    async def ending(self) -> tuple[dict[str, Any], list[dict[str, str]]]:
        await self.witness.screen_at_rest(1.5)
        tally = await self.witness.evaluate("JSON.parse(sessionStorage.tally ?? '[]')")
        return await self.running.state(self.witness), tally


@contextlib.asynccontextmanager
async def fresh_copy(app: App, browser: str) -> AsyncIterator[Copy]:
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="app-")))
        (folder / "app").mkdir()
        (folder / "tally.js").write_text(TALLY)
        running = await stack.enter_async_context(app.start(folder / "app"))
        witness = Witness(browser, folder)
        flags = ["--viewport-size=1280x720", f"--session={SESSION}", f"--init-script={folder / 'tally.js'}"]
        flags.append("--allow-unrestricted-file-access")
        server = Browserfleet(OURS, str(witness.executable), *flags)
        stack.push_async_callback(stop, await server.start())
        await server.line.call("browser_navigate", url=BLANK)
        await witness.attach(BLANK)
        stack.push_async_callback(witness.close)
        yield Copy(running, server, witness, [*flags, "--headless", f"--executable-path={witness.executable}"])


def replaced(value: Any, others: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [replaced(each, others) for each in value]
    if isinstance(value, dict):
        return {key: replaced(each, others) for key, each in value.items()}
    if isinstance(value, str) and others:
        texts = "|".join(re.escape(old) for old in sorted(others, key=len, reverse=True) if not _is_short_number(old))
        return others.get(value) or re.sub(texts, lambda found: others[found[0]], value)
    return int(others[str(value)]) if type(value) is int and str(value) in others else value


def _is_short_number(text: str) -> bool:
    return text.isdigit() and len(text) < 3


def strays(recorded: list[dict[str, str]], replayed: list[dict[str, str]], others: dict[str, str]) -> list[str]:
    """What got input in the replay, and not at that point of the recording. Another option is meant to be chosen."""
    chosen = {*others, *others.values()}

    def marks(entries: list[dict[str, str]], values: dict[str, str]) -> list[str]:
        entries = [each for each in entries if each["words"].strip("✓ ") not in chosen]
        found = [f"{each['type']} {replaced(each['words'], values) or each['place']} {each['row']}" for each in entries]
        return [mark for mark, before in zip(found, [None, *found], strict=False) if mark != before]

    before, after = marks(recorded, others), marks(replayed, {})
    changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [mark for kind, _, _, start, end in changes if kind in ("insert", "replace") for mark in after[start:end]]


async def record(app: App, browser: str, folder: Path) -> tuple[dict[str, Any], list[dict[str, str]], str]:
    async with fresh_copy(app, browser) as copy:
        judge = Judge(OurAgent(copy.server, copy.running.origin, False), copy.witness, copy.running)
        for step in app.steps:
            if not (outcome := await judge.run(step)).is_done:
                print(f"{app.title}: the recorded step {step.title!r} failed: {outcome.why[:300]}", file=sys.stderr)
        for kind in ("json", "py", "ts", "html"):
            status, said = await copy.command("export", SESSION, folder / f"flow.{kind}", "--from=2")
            assert not status, said
        for upload in copy.server.folder.glob("*.*"):
            shutil.copy(upload, folder)
        for file in folder.glob("flow.*"):
            file.write_text(file.read_text().replace(str(copy.server.folder), str(folder)))
        return *(await copy.ending()), copy.running.origin


def values_for(name: str, flow: dict[str, Any], others: dict[str, str]) -> dict[str, str]:
    secrets = iter(SECRETS.get(name, []))
    parameters = flow["parameters"].items()
    return {key: next(secrets) if isinstance(usual, dict) else replaced(usual, others) for key, usual in parameters}


async def run_script(file: Path, values: dict[str, str], browser: str) -> tuple[int, str]:
    (file.parent / "node_modules").symlink_to(playwright_for_node())
    command = [
        sys.executable if file.suffix == ".py" else NODE,
        file,
        *(f"{key}={each}" for key, each in values.items()),
    ]
    return await run(*command, cwd=file.parent, env={**os.environ, "CHROMIUM": browser})


async def measure(name: str, browser: str, folder: Path, same_values: bool, script: str | None) -> tuple[bool, bool]:
    """Whether it finished with the right state, and whether it kept to the right elements."""
    app = importlib.import_module(f"tasks.apps.{name}").APP
    state, tally, origin = await record(app, browser, folder)
    flow = json.loads((folder / "flow.json").read_text())
    others = {} if same_values else OTHER_VALUES[name]
    values = values_for(name, flow, others)
    changed = sum(value != flow["parameters"][key] for key, value in values.items())
    async with fresh_copy(app, browser) as copy:
        started = time.monotonic()
        if script:
            file = folder / f"flow.{script}"
            file.write_text(file.read_text().replace(origin, copy.running.origin))
            status, said = await run_script(file, values, browser)
            print(f"{app.title}: {'stopped: ' + said[-500:] if status else 'finished'}", flush=True)
            return not status, True
        sets = [f"--set={key}={value}" for key, value in values.items()]
        status, said = await copy.command(
            "replay", folder / "flow.json", f"--origin={copy.running.origin}", *sets, *copy.flags
        )
        seconds = time.monotonic() - started
        new_state, new_tally = await copy.ending()
    wanted = replaced(state, others)
    wrong = {key: (wanted[key], new_state.get(key)) for key in wanted if not _same(wanted[key], new_state.get(key))}
    stray = strays(tally, new_tally, others)
    verdict = f"STOPPED {said[:700]}" if status else f"WRONG STATE {str(wrong)[:700]}" if wrong else "finished"
    counts = f"{len(flow['steps'])} steps, {changed} of {len(values)} values changed, {len(new_tally)} inputs"
    print(f"{app.title} ({counts}, {seconds:.0f} s): {verdict}", *(f"\n  STRAY {each}" for each in stray), flush=True)
    return not (status or wrong), not stray


def _same(wanted: Any, found: Any) -> bool:
    """A list of names may be sorted by them."""
    is_list = isinstance(wanted, list) and isinstance(found, list)
    return wanted == found or (is_list and all(isinstance(each, str) for each in wanted) and found == sorted(wanted))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--same-values", is_flag=True, help="Replay with the values that were recorded.")
@click.option(
    "--script", type=click.Choice(["py", "ts"]), help="Run the exported script instead. Only its exit counts."
)
@click.option("--keep", type=click.Path(path_type=Path), help="A folder for the exports.")
def main(names: tuple[str, ...], same_values: bool, script: str | None, keep: Path | None) -> None:
    """Fails if a replay does not finish, or acts on a wrong element."""
    browser = find_browser(os.environ["PATH"])
    results = []
    with tempfile.TemporaryDirectory(prefix="flows-") as temporary:
        for name in names or NAMES:
            folder = (keep or Path(temporary)).resolve() / name
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            results.append(asyncio.run(measure(name, browser, folder, same_values, script)))
    finished, kept_right = (sum(column) for column in zip(*results, strict=True))
    print(f"{finished} of {len(results)} finished; {len(results) - kept_right} acted on a wrong element.")
    sys.exit(finished + kept_right < 2 * len(results))


if __name__ == "__main__":
    main()
