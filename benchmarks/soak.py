"""Ten agents, real apps, forks and CDP scripts under random faults for a long time, with a plot of what must level off.

uv run python benchmarks/soak.py [--minutes 60]
"""

import asyncio
import contextlib
import json
import math
import shutil
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from chaos import Chaos
from chaos_faults import FLEET_WIDE
from figures import percentile, table
from harness import Bed, Site
from harness.bed import megabytes
from harness.faults import family_of
from soak_visitors import Visitors

SAMPLE_SECONDS = 20
SPANS = 6
FAULT_SECONDS = 20
HISTORY_MEGABYTES = 20
"""So that the run reaches the limit."""
LASTING = "scratch"
"""The instance of the visitors and of five agents. Like the supervisor it is spared: a new one would hide a leak."""
LASTING_PARTS = ("worker", "driver", "browser")


def fixed_work():
    """Milliseconds of CPU for work that never changes, which tell a slower machine from a slower fleet."""
    started = time.thread_time()
    json.loads(json.dumps([{"number": number} for number in range(20_000)]))
    return 1000 * (time.thread_time() - started)


class Gauges:
    def __init__(self, bed):
        self.bed = bed
        self.samples = {}
        """By the minute of the run."""
        self.lasting_pids = set()
        self._calls_seen = 0

    def _lasting(self):
        [(worker_pid,)] = self.bed.query("SELECT worker_pid FROM browser_instances WHERE profile_alias IS NULL")
        return {part: family_of(self.bed, worker_pid, part)[0] for part in LASTING_PARTS}

    def read(self):
        supervisor = psutil.Process(self.bed.status()["pid"] or -1)
        processes = [supervisor, *self.bed.processes()]
        lasting = self._lasting()
        self.lasting_pids.update(each.pid for each in lasting.values())
        files = [path for folder in (self.bed.home.root, *self.bed.temporary_folders()) for path in folder.rglob("*")]
        sizes = [("user-data" in path.parts, path.lstat().st_size / 2**20) for path in files]
        calls = [json.loads(line) for line in self.bed.home.call_log.read_text().splitlines()]
        latest = calls[self._calls_seen :] or calls  # The log may have been rotated.
        self._calls_seen = len(calls)
        return {
            "memory, all processes (MB)": megabytes(processes),
            "memory, supervisor (MB)": megabytes([supervisor]),
            **{f"memory, lasting {part} (MB)": megabytes([process]) for part, process in lasting.items()},
            "file descriptors, lasting three": sum(each.num_fds() for each in lasting.values()),
            "file descriptors, all": sum(each.num_fds() for each in processes),
            "file descriptors, supervisor": supervisor.num_fds(),
            "disk, Chromium's profile folders (MB)": sum(size for theirs, size in sizes if theirs),
            "disk, all else (MB)": sum(size for theirs, size in sizes if not theirs),
            "median call (ms)": percentile([each["duration_ms"] for each in latest], 50),
            "fixed work, for reference (CPU ms)": percentile([fixed_work() for _ in range(5)], 50),
        }

    async def keep_reading(self, record):
        """Keeps `record` up to date, so that a run can be watched, and one that is cut short leaves its samples."""
        began = time.monotonic()
        while True:
            await asyncio.sleep(SAMPLE_SECONDS)
            minute = round((time.monotonic() - began) / 60, 2)
            with contextlib.suppress(psutil.Error, OSError, ValueError, IndexError):  # A fault got in the way.
                self.samples[minute] = await asyncio.to_thread(self.read)
            lines = [json.dumps({"minute": minute, **sample}) for minute, sample in self.samples.items()]
            record.write_text("".join(f"{line}\n" for line in lines))

    @property
    def _names(self):
        return list(next(iter(self.samples.values())))

    def medians(self, minutes):
        span = minutes / SPANS
        starts = [index * span for index in range(SPANS)]
        parts = [[each for minute, each in self.samples.items() if start <= minute < start + span] for start in starts]
        rows = [
            [name, *(f"{percentile([each[name] for each in part], 50):,.0f}" if part else "" for part in parts)]
            for name in self._names
        ]
        return table(["median, in the minutes up to", *(f"{start + span:g}" for start in starts)], rows)

    def plot(self, minutes):
        parts = []
        for index, name in enumerate(self._names):
            values = [each[name] for each in self.samples.values()]
            left = 20 + index % 2 * 350
            top = 25 + index // 2 * 125
            points = [
                f"{left + 310 * minute / max(self.samples):.0f},{top + 90 - 80 * value / max(values):.0f}"
                for minute, value in zip(self.samples, values, strict=True)
            ]
            parts += [
                f'<text x="{left}" y="{top}">{name}: 0 to {max(values):,.0f}, over {minutes:g} min</text>',
                f'<rect x="{left}" y="{top + 6}" width="310" height="84" fill="#f2f4f8"/>',
                f'<polyline points="{" ".join(points)}" fill="none" stroke="#1a6fdf" stroke-width="1.5"/>',
            ]
        size = f'width="700" height="{10 + 125 * math.ceil(len(self._names) / 2)}"'
        frame = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
        return "\n".join([frame, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])


async def measure(minutes, out):
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        bed = Bed(Path(folder), history_limit=HISTORY_MEGABYTES)
        chaos = Chaos(
            bed, Site(), seed=1, agents=10, pace=FAULT_SECONDS, most_rest=4, spared=FLEET_WIDE, lasting=LASTING
        )
        gauges = Gauges(bed)
        visitors = Visitors(bed)
        try:
            async with bed, visitors.apps(), asyncio.TaskGroup() as group:
                group.create_task(chaos.run(math.inf))
                reading = group.create_task(gauges.keep_reading(out.with_suffix(".jsonl")))
                await visitors.visit_for(60 * minutes)
                reading.cancel()
                chaos.stop()
        finally:
            shutil.rmtree(logs := out.with_suffix(".logs"), ignore_errors=True)
            shutil.copytree(bed.home.logs, logs)
    out.write_text(gauges.plot(minutes))
    print(gauges.medians(minutes))
    print(f"Lasting processes that were replaced all the same: {len(gauges.lasting_pids) - len(LASTING_PARTS)}")
    print(f"The logs are in {logs}.")
    print(table(["beside the agents", "times"], sorted(visitors.counts.items())))
    return chaos.ledger.report()


@click.command()
@click.option("--minutes", default=60.0)
@click.option("--out", default=".cache/results/soak.svg", type=click.Path(path_type=Path))
def main(minutes, out):
    sys.exit(not asyncio.run(measure(minutes, out)))


if __name__ == "__main__":
    main()
