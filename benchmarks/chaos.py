"""Agents log in, fill forms and download files, while processes are killed, frozen and hung about once a second.

uv run python benchmarks/chaos.py [--faults 200] [--seed 1] [--rounds 7]

The seed fixes the dice, but not the timing, so no two runs are the same. After a violation the home is kept.
"""

import asyncio
import itertools
import re
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import click

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from chaos_agent import ChaosAgent
from chaos_faults import Faults
from chaos_ledger import Ledger
from chaos_shop import PASSWORD, Shop
from chaos_timing import against_a_cold_launch
from harness import Bed, Site, is_alive

PROFILES = ["shared", "cycled"]
TIMEOUTS = ["--timeout-call", 10_000, "--timeout-settle", 2_000]
"""A slow download outlasts the second, so that a later reply has to report it."""


class Chaos:
    cycled_place = "cycled"
    """The profile that its only agent stops and launches."""

    def __init__(self, bed, site, seed, *, agents=5, pace=1.0, most_rest=0.3, spared=(), lasting=None):
        """`pace` is the mean of the seconds between faults, and `most_rest` an agent's longest pause between jobs.

        The faults in `spared` never come. In the place `lasting`, only pages are hit.
        """
        self.bed = bed
        self.seed = seed
        self.most_rest = most_rest
        self.shop = Shop(site)
        self.ledger = Ledger()
        self.faults = Faults(self, ["scratch", *PROFILES], pace, spared, lasting)
        self.agents = []
        self.is_running = True
        self._places = [self.cycled_place, *itertools.islice(itertools.cycle(["scratch", "shared"]), agents - 1)]

    def stop(self):
        """No more faults come, and each agent ends with one more form and a check of its login."""
        self.is_running = False

    async def run(self, faults):
        for alias in PROFILES:
            await self.bed.cli("call", "create_browser_profile", f"alias={alias}")
        clients = await asyncio.gather(*(self._join(f"agent{n}", place) for n, place in enumerate(self._places)))
        async with asyncio.TaskGroup() as group:
            for agent in self.agents:
                group.create_task(agent.work())
            await self.faults.deliver(faults)
            self.stop()
        self.look_for_passwords()
        await asyncio.gather(*(client.leave() for client in clients))
        await self.bed.cli("stop")
        self._judge_remains()

    async def _join(self, name, place):
        profile = ["--profile", place] if place in PROFILES else []
        client = await self.bed.agent(*profile, *TIMEOUTS, "--output-dir", self.bed.cwd / name)
        agent = ChaosAgent(name, client, place, self)
        self.agents.append(agent)
        await agent.open("me")
        return client

    def look_for_passwords(self, calls=()):
        if self.ledger.counts["passwords stored"]:
            return  # It would be found again and again.
        for path in (self.bed.home.registry, Path(f"{self.bed.home.registry}-wal")):
            try:
                stored = path.read_bytes()
            except FileNotFoundError:  # The write-ahead log goes with the last connection.
                continue
            if (at := stored.find(PASSWORD.encode())) >= 0:
                self.ledger.violate("passwords stored", f"{path.name}: {stored[max(0, at - 300) : at + 100]}", calls)

    def _judge_remains(self):
        for agent in self.agents:
            agent.check_files()
            for form in self.shop.forms.values():
                if form.agent == agent.name:
                    agent.judge(form)
        for process in filter(is_alive, self.bed.processes()):
            self.ledger.violate("leftover processes", process)


def _describe(error):
    """The bed's complaint holds the supervisor's whole log, of which only the tracebacks matter."""
    text = "".join(traceback.format_exception(error))
    logged = re.findall(r"^Traceback .*\n(?: .*\n)+.*", str(error), re.MULTILINE)
    return "\n".join(["The supervisor has logged:", *dict.fromkeys(logged)]) if logged else text


async def under_faults(faults, seed):
    """Whether all the faults were delivered, and every promise held."""
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    bed = Bed(folder)
    chaos = Chaos(bed, Site(), seed)
    running = asyncio.create_task(chaos.run(faults))

    interrupts = []

    def interrupt():
        interrupts.append(chaos.ledger.now)
        if len(interrupts) == 1:
            print("The agents are finishing. Interrupt again to report without the last checks.", flush=True)
            chaos.stop()
        elif interrupts[-1] > interrupts[0] + 1:  # `timeout` and `uv run` deliver one interrupt twice.
            running.cancel()

    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, interrupt)
    ends = await asyncio.gather(running, return_exceptions=True)
    ends += await asyncio.gather(bed.close(), return_exceptions=True)
    asyncio.get_running_loop().remove_signal_handler(signal.SIGINT)
    for error in ends:
        if isinstance(error, Exception):
            chaos.ledger.violate("unexpected errors", _describe(error))
    has_held = chaos.ledger.report()
    if chaos.ledger.violations:
        print(f"The home and its logs are kept in {folder}")
    else:
        shutil.rmtree(folder)
    return has_held and not interrupts


async def measure(faults, seed, rounds):
    has_held = not faults or await under_faults(faults, seed)
    if rounds and has_held:
        with tempfile.TemporaryDirectory() as folder:
            async with Bed(Path(folder)) as bed:
                await against_a_cold_launch(bed, Site(), rounds)
    return has_held


@click.command()
@click.option("--faults", default=200, type=click.IntRange(0), help="0 runs only the comparison with a cold launch.")
@click.option("--seed", default=1)
@click.option("--rounds", default=7, type=click.IntRange(0), help="Of the comparison with a cold launch.")
def main(faults, seed, rounds):
    sys.exit(not asyncio.run(measure(faults, seed, rounds)))


if __name__ == "__main__":
    main()
