"""Which fault comes when, and its delivery. None waits for an earlier one to heal."""

import asyncio
import contextlib
import itertools
import random
import sqlite3
import subprocess
from collections import defaultdict

import psutil
from harness import is_alive
from harness.faults import family_of, kill_everything, supervisor_of

FAULTS = {
    "kill renderer": 30,
    "kill browser": 20,
    "kill driver": 10,
    "kill worker": 14,
    "endless loop": 2,
    "freeze browser": 2,
    "freeze worker": 2,
    "kill supervisor": 4,
    "kill everything": 1,
    "restart": 1,
}
FLEET_WIDE = ("kill supervisor", "kill everything", "restart")
WITHIN_A_PAGE = ("kill renderer", "endless loop")
MOMENTS = {"stop": (0.02, 0.08), "launch": (0.1, 1.2), "submission": (0, 0.25), "download": (0.05, 0.5)}
"""Too short to be hit often by chance. Each with how many seconds into it a fault is aimed."""
AIMED_SHARE = 0.3
SAME_PLACE_SHARE = 0.5
"""Faults in a row on one instance hit its recovery, and leave the others time to work."""
VICTIM_SECONDS = 2
REPLIES_PER_FAULT = 4
"""On average over the run, from any instance."""
CATCH_UP_SECONDS = 1.5
STATE_PHASES = {"starting": "a launch", "stopping": "a stop", "recovering": "a recovery", "adopting": "an adoption"}


class Faults:
    def __init__(self, chaos, places, pace, spared, lasting):
        self._chaos = chaos
        self._bed = chaos.bed
        self._ledger = chaos.ledger
        self._places = places
        self._pace = pace
        self._weights = {name: weight for name, weight in FAULTS.items() if name not in spared}
        self._lasting = lasting
        self._dice = random.Random(chaos.seed)
        self._loop_ids = itertools.count()
        self._traps = set()
        self._loops_due = set()
        self._unhealed = defaultdict(list)
        self._launch_hits = set()
        self._is_restarting = False
        self._wanted = 0
        self._good_replies = 0
        self._tasks = None

    @property
    def _are_due(self):
        return self._tasks and self._chaos.is_running and self._ledger.faults.total() < self._wanted

    async def deliver(self, count):
        self._wanted = count
        place = self._places[0]
        async with asyncio.TaskGroup() as self._tasks:
            while self._are_due:
                if self._dice.random() > SAME_PLACE_SHARE:
                    place = self._dice.choice(self._places)
                if not self._set_trap():
                    place = await self._start_somewhere(self._choose(self._weights), place)
                await asyncio.sleep(self._dice.uniform(0.2, 1.8) * self._pace)
                await self._let_work_catch_up()
            self._tasks = None

    async def _start_somewhere(self, fault, place):
        """The place that it hit. Drawing again at once would favour the worker, which is the first to be back."""
        give_up = self._ledger.now + VICTIM_SECONDS
        while self._are_due and not self._start(fault, place) and self._ledger.now < give_up:
            await asyncio.sleep(0.1)
            place = self._dice.choice(self._places)
        return place

    async def _let_work_catch_up(self):
        """A machine that is too slow for the pace would only ever restart, and prove nothing."""
        give_up = self._ledger.now + CATCH_UP_SECONDS
        while self._are_due and self._ledger.now < give_up:
            if self._good_replies >= REPLIES_PER_FAULT * self._ledger.faults.total():
                return
            await asyncio.sleep(0.1)

    def _choose(self, names):
        return self._dice.choices(list(names), [self._weights[name] for name in names])[0]

    def _set_trap(self):
        moment = self._dice.choice(list(MOMENTS))
        if self._dice.random() > AIMED_SHARE or moment in self._traps:
            return False
        self._traps.add(moment)
        return True

    def waits_for(self, *moments):
        return not self._traps.isdisjoint(moments)

    def spring(self, moment, place, seconds=None):
        """An agent is about to begin this moment, which lasts `seconds` if it knows that."""
        if moment in self._traps and self._are_due:
            self._traps.remove(moment)
            least, most = MOMENTS[moment]
            self._tasks.create_task(self._aim(moment, place, self._dice.uniform(least, seconds or most)))

    async def _aim(self, moment, place, delay):
        kills = [name for name in self._weights if name.startswith("kill")]
        if moment in ("stop", "launch"):
            kills.remove("kill renderer")
        await asyncio.sleep(delay)
        for fault in (self._choose(kills), "kill worker"):  # Early in a launch there is only a worker.
            if self._are_due and self._start(fault, place):
                return

    def _start(self, fault, place):
        """Whether it had a victim."""
        if place == self._lasting and fault not in WITHIN_A_PAGE:
            return False
        if fault == "endless loop":
            self._loops_due.add(place)
            return True
        if fault == "restart":
            if self._is_restarting or not supervisor_of(self._bed):
                return False
            self._is_restarting = True
            self._tasks.create_task(self._restart())
            return True
        try:
            victim = self._victim(fault.partition(" ")[2], place)
            if not (victim and is_alive(victim)):
                return False
            phases = self._phases(fault, place)
            if fault == "kill everything":
                kill_everything(self._bed)
            elif fault.startswith("kill"):
                victim.kill()
            elif victim.status() == psutil.STATUS_STOPPED:
                return False
            else:
                victim.suspend()
        except psutil.NoSuchProcess:
            return False
        self._record(fault, place, phases, self._ledger.now)
        return True

    async def _restart(self):
        phases = self._phases("restart", None)
        began = self._ledger.now
        command = self._bed.start("restart", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        # Another fault may kill the supervisor first, and then there has been no restart.
        if await asyncio.to_thread(command.wait) == 0:
            self._record("restart", None, phases, began)
        self._is_restarting = False

    def take_loop(self, place):
        """A script for an agent's page, if that is to hang. It counts once the page says that it is at the loop."""
        if place not in self._loops_due or not self._are_due:
            return None
        self._loops_due.remove(place)
        loop = asyncio.get_running_loop()

        def record():
            self._record("endless loop", place, self._phases("endless loop", place), self._ledger.now)

        loop_id = str(next(self._loop_ids))
        self._chaos.shop.loops[loop_id] = lambda: loop.call_soon_threadsafe(record)
        tell = f"const request = new XMLHttpRequest(); request.open('GET', '/looping?id={loop_id}', false)"
        return f"() => void setTimeout(() => {{ {tell}; request.send(); for (;;); }})"

    def _instances(self):
        """From the registry, which can be read while the supervisor is dead or busy."""
        with contextlib.closing(sqlite3.connect(f"{self._bed.home.registry.as_uri()}?mode=ro", uri=True)) as registry:
            rows = registry.execute("SELECT profile_alias, state, worker_pid FROM browser_instances").fetchall()
        return {alias or "scratch": (state, pid) for alias, state, pid in rows}

    def _victim(self, name, place):
        if name in ("supervisor", "everything"):
            return supervisor_of(self._bed)
        _, worker_pid = self._instances().get(place, (None, None))
        found = family_of(self._bed, worker_pid, name) if worker_pid else []
        return self._dice.choice(found) if found else None

    def _reach(self, fault, place):
        return self._places if fault in FLEET_WIDE else [place]

    def _phases(self, fault, place):
        places = self._reach(fault, place)
        states = {state for name, (state, _) in self._instances().items() if name in places}
        phases = {phase for state, phase in STATE_PHASES.items() if state in states}
        for agent in self._chaos.agents:
            if agent.place in places:
                phases.update(+agent.phases)
        if any(self._unhealed[each] for each in places):
            phases.add("another fault, with no good reply since")
        return sorted(phases) or ["other work"]

    def _record(self, fault, place, phases, time):
        self._ledger.add_fault(fault, "all" if fault in FLEET_WIDE else place, phases)
        for each in self._reach(fault, place):
            self._unhealed[each].append((fault, time))
            if "a launch" in phases:
                self._launch_hits.add(each)

    def has_hit_a_launch(self, place):
        """Since this was last asked. Each such fault excuses one failed launch."""
        has_hit = place in self._launch_hits
        self._launch_hits.discard(place)
        return has_hit

    def answered(self, place, began):
        """A call that began at this time has had a good reply."""
        self._good_replies += 1
        for fault, time in self._unhealed[place]:
            if time <= began:
                self._ledger.recoveries[fault].append(self._ledger.now - time)
        self._unhealed[place] = [(fault, time) for fault, time in self._unhealed[place] if time > began]
