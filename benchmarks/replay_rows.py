"""Replays a form for many rows while processes are killed, and counts what its server gets. Linux only.

uv run python benchmarks/replay_rows.py [--rows 500] [--kills 20] [--jobs 4]
"""

import asyncio
import contextlib
import csv
import itertools
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click
import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from harness import Bed, Site
from harness.faults import family_of, kill_everything, supervisor_of
from harness.office import Office

VICTIMS = ("replay", "supervisor", "worker", "browser", "renderer", "everything", "driver")


def strike(bed: Bed, job: subprocess.Popen[str], victim: str) -> bool:
    """Whether there was such a process."""
    if victim in ("replay", "everything"):
        job.kill()
        if victim == "everything":
            kill_everything(bed)
        return True
    workers = [pid for (pid,) in bed.query("SELECT worker_pid FROM browser_instances WHERE worker_pid")]
    found = (
        [supervisor_of(bed)]
        if victim == "supervisor"
        else [each for pid in workers for each in family_of(bed, pid, victim)]
    )
    for process in filter(None, found):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    return any(found)


async def measure(bed: Bed, office: Office, count: int, kills: int, jobs: int, seed: int) -> bool:
    agent = await bed.agent("--session", "first")
    await office.enter(agent)
    await agent.leave()
    await bed.cli("export", "first", "flow.json")
    office.received.clear()
    rows = {f"Customer {number}": f"Town {number * 7}" for number in range(count)}
    (bed.cwd / "rows.csv").write_text("Name,Town\n" + "".join(f"{name},{town}\n" for name, town in rows.items()))

    chance = random.Random(seed)
    due = sorted(chance.sample(range(1, count - 2 * jobs), kills))
    victims = itertools.cycle(VICTIMS)
    struck = Counter()
    runs = 0
    started = time.monotonic()
    with open(bed.cwd / "log", "w") as log:
        while runs < kills + 5:
            runs += 1
            job = bed.start("replay", "flow.json", "--each", "rows.csv", "--jobs", jobs, stdout=log, stderr=log)
            while job.poll() is None:
                await asyncio.sleep(chance.uniform(0, 0.3))
                if due and len(office.received) >= due[0] and strike(bed, job, victim := next(victims)):
                    struck[victim] += 1
                    due.pop(0)
                    before = len(office.received)
                    while len(office.received) <= before + jobs and job.poll() is None:
                        await asyncio.sleep(0.05)
            with open(bed.cwd / "rows.flow.results.csv", encoding="utf-8-sig") as file:
                results = list(csv.DictReader(file))
            if job.returncode >= 0 and all(each["outcome"] in ("done", "unknown", "stopped") for each in results):
                break

    sent = Counter(office.names)
    outcomes = Counter((each["outcome"], sent[each["Name"]]) for each in results)
    receipts = {name: f"Receipt: {1042 + number}" for number, name in enumerate(office.names)}
    faults = {
        "sent twice": sum(times > 1 for times in sent.values()),
        "sent with wrong values": sum(
            rows.get(each["Name"]) != each["Town"] or each["Size"] != "Large" for each in office.received
        ),
        "called done and not sent": outcomes["done", 0],
        "with another row's receipt": sum(
            each["outcome"] == "done" and each["result"] != receipts.get(each["Name"]) for each in results
        ),
        "left over": sum(number for (outcome, _), number in outcomes.items() if outcome in ("not_run", "interrupted")),
    }
    print(
        f"{count} rows, {jobs} at a time, in {runs} runs and {time.monotonic() - started:.0f} s. Killed: {dict(struck)}"
    )
    print(
        *(
            f"{number} {outcome}, which the server got {times} times"
            for (outcome, times), number in outcomes.most_common()
        ),
        sep="\n",
    )
    print(
        *(f"line {each['line']}: {each['problem'][:300]}" for each in results if each["outcome"] == "stopped"), sep="\n"
    )
    print(", ".join(f"{number} {fault}" for fault, number in faults.items()))
    return not any(faults.values())


@click.command()
@click.option("--rows", default=500)
@click.option("--kills", default=20)
@click.option("--jobs", default=4)
@click.option("--seed", default=0)
def main(rows: int, kills: int, jobs: int, seed: int) -> None:
    """Fails if a row is sent twice or wrongly, or is called done and was not sent."""

    async def run() -> bool:
        with tempfile.TemporaryDirectory(prefix="rows-") as folder, contextlib.closing(Site()) as site:
            async with Bed(Path(folder)) as bed:
                return await measure(bed, Office(site, seconds=0.05), rows, kills, jobs, seed)

    sys.exit(not asyncio.run(run()))


if __name__ == "__main__":
    main()
