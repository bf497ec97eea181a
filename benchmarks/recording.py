"""What recording adds to a step, with 100,000 steps stored. The modes take turns, in sessions of one browser.

uv run python benchmarks/recording.py
"""

import asyncio
import contextlib
import sqlite3
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from harness import Bed, Site
from harness.bed import COMMAND
from servers import Line

STORED = 100_000
MODES = ("off", "steps", "pictures")
COUNTER = '<button onclick="out.textContent = `Pressed ${++window.presses}`">Go</button><p id=out></p><input aria-label=Note><script>presses = 0</script>'
ROW = '<tr><td>Item {0}<td>{0}<td><button onclick="out.textContent = `Pressed ${{++presses}}`">Edit</button>'
TABLE = f"{COUNTER}<table><tr><th>Name<th>Count<th>Action{''.join(map(ROW.format, range(500)))}</table>"
PAUSE_SECONDS = 0.1
"""As an agent's, but far shorter. With none, a step shares the cores with the picture of the one before."""


def fill_history(bed: Bed) -> None:
    """With copies of the steps that it has, in sessions of 100."""
    with contextlib.closing(sqlite3.connect(bed.home.history)) as history, history:
        records = [record for (record,) in history.execute("SELECT record FROM steps WHERE outcome = 'ok'")]
        now = time.time()
        sessions = [(f"{number:016x}", f"old {number}", now, now) for number in range(STORED // 100)]
        history.executemany(
            "INSERT INTO sessions (id, label, owner, started_at, ended_at) VALUES (?, ?, 0, ?, ?)", sessions
        )
        steps = ((f"{each // 100:016x}", each % 100 + 1, now, records[each % len(records)]) for each in range(STORED))
        history.executemany(
            "INSERT INTO steps (session_id, number, started_at, outcome, record) VALUES (?, ?, ?, 'ok', ?)", steps
        )


async def ref_of(line: Line, name: str) -> str:
    found = await line.call("browser_find", text=name)
    return found[found.index(name) :].partition("[ref=")[2].partition("]")[0]


async def measure(bed: Bed, site: Site) -> None:
    pages = {"small": site.page(COUNTER), "table": site.page(TABLE)}
    agent = await bed.agent()
    await agent.go(pages["small"])
    for _ in range(10):
        await agent.click(element="Go")
    await agent.leave()
    await bed.cli("stop")
    fill_history(bed)

    lines = {mode: await Line().open([COMMAND, "--record", mode], bed.cwd, bed.environment) for mode in MODES}
    cases = [
        ("click", "small", "Go", "browser_click", lambda ref, _: {"ref": ref}),
        ("type", "small", "Note", "browser_type", lambda ref, turn: {"ref": ref, "text": f"word {turn}"}),
        ("evaluate", "small", "Go", "browser_evaluate", lambda *_: {"function": "() => 1 + 1"}),
        ("click in one of 500 rows", "table", "Item 250", "browser_click", lambda ref, _: {"ref": ref}),
    ]
    cases += [(f"{title}, with no pause", *rest) for title, *rest in (cases[0], cases[2])]
    print("| step | off, ms | steps | pictures |\n|---|---|---|---|")
    for title, page, name, tool, arguments in cases:
        refs = {}
        for mode, line in lines.items():
            await line.call("browser_navigate", url=pages[page])
            refs[mode] = await ref_of(line, name)
        times = {mode: [] for mode in MODES}
        for turn in range(15):
            for mode, line in lines.items():
                await asyncio.sleep(0.5)  # For the last pictures.
                for number in range(10):
                    started = time.perf_counter()
                    await line.call(tool, **arguments(refs[mode], f"{turn} {number}"))
                    times[mode].append(time.perf_counter() - started)
                    await asyncio.sleep(0 if "no pause" in title else PAUSE_SECONDS)
        off, *others = (statistics.median(times[mode][20:]) for mode in MODES)
        print(f"| {title} | {off * 1000:.1f} | {' | '.join(f'{each / off:.2f}' for each in others)} |", flush=True)
    for line in lines.values():
        line.process.stdin.close()
        await line.process.wait()
    for arguments in (["history"], ["history", "--outcome", "failed"], ["history", "old 500"], ["--version"]):
        started = time.perf_counter()
        await bed.cli(*arguments)
        print(f"browserfleet {' '.join(arguments)}: {time.perf_counter() - started:.2f} s")


async def main() -> None:
    with tempfile.TemporaryDirectory(prefix="recording-") as folder, contextlib.closing(Site()) as site:
        async with Bed(Path(folder)) as bed:
            await measure(bed, site)


if __name__ == "__main__":
    asyncio.run(main())
