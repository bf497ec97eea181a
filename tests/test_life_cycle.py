"""Instances and sessions under interleaved calls and faults: the real supervisor's parts, on stand-in workers.

A seed picks each step, and how many turns of the event loop pass before the next. No step waits for an earlier one, so
faults land inside launches, calls, drains and adoptions. A failure prints the steps that led to it.
"""

import asyncio
import contextlib
import itertools
import random
import sys
import time
from collections import defaultdict

import pytest
from browserfleet.shared.home import Home
from browserfleet.shared.settings import ClientSettings, SupervisorSettings
from browserfleet.supervisor.fleet import lifecycle
from browserfleet.supervisor.fleet.fleet import Fleet
from browserfleet.supervisor.fleet.instance import Drain
from browserfleet.supervisor.fleet.lifecycle import Event, State
from browserfleet.supervisor.front.caller import Caller
from browserfleet.supervisor.front.dispatcher import Dispatcher
from browserfleet.supervisor.link import Client
from browserfleet.supervisor.store import Store
from harness.stand_in import StandInLauncher

CALLER = Caller(client=Client(settings=ClientSettings(headless=True, executable_path=sys.executable)))
# Fewer slots than sessions, so that calls queue and idle contexts are closed.
SETTINGS = SupervisorSettings(instance_linger=0, max_sessions=3, max_instances=1_000, max_launches=2)
SESSIONS = ["a", "b", "c", "d"]
PROFILES = ["p", "q"]
NOTHING_DONE = {"instance_stopped", "instance_failed", "launch_failed", "unavailable"}
STEPS = 150
PATIENCE = 60


class Exploration:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.home = Home.at(folder)
        self.home.create()
        self.launcher = StandInLauncher(pause=self.pause)
        self.calls = {}
        """The latest call of each session, which like an agent makes one at a time."""
        self.names = (f"user{number}" for number in itertools.count())
        self.acknowledged = {}
        """The latest login that a reply has confirmed, by context."""
        self.context_of_user = {}
        self.refs = defaultdict(set)
        self.instances = {}
        """All that there have been, by id."""
        self.gone = set()

    def start_supervisor(self):
        self.store = Store(self.home)
        self.fleet = Fleet(self.home, self.store, self.launcher, SETTINGS)
        self.dispatcher = Dispatcher(self.home, self.store, self.fleet, str)
        self.fleet.resume()

    async def pause(self):
        for _ in range(self.random.choice([0, 0, 1, 3, 10])):
            await asyncio.sleep(0)

    async def call(self, tool, **arguments):
        return await self.dispatcher.call(CALLER, tool, arguments)

    async def run(self):
        self.start_supervisor()
        for alias in PROFILES:
            await self.call("create_browser_profile", alias=alias)
        steps = {
            self.begin_call: 16,
            self.kill_worker: 2,
            self.arm_a_crash: 1,
            self.drain: 3,
            self.end_session: 1,
            self.stop_unused: 1,
            self.break_or_repair_launches: 1,
            self.replace_supervisor: 1,
            self.come_to_rest: 0.5,
        }
        for step in self.random.choices(list(steps), list(steps.values()), k=STEPS):
            print(step.__name__, {each.id: each.state.value for each in self.fleet})
            await step()
            for _ in range(self.random.choice([0, 1, 2, 5, 13, 34])):
                await self.turn()
        await self.come_to_rest()
        await self.check_that_every_session_is_served()

    async def close(self):
        await self.abandon_calls()
        await self.fleet.close(for_good=True)
        self.store.registry.close()

    async def turn(self):
        await asyncio.sleep(0)
        for session, call in list(self.calls.items()):
            if call.done():
                self.calls.pop(session).result()
        self.check_registry_agrees()
        self.check_every_worker_has_an_instance()
        self.check_no_id_is_reused()

    # Steps.

    async def begin_call(self):
        if free := [session for session in SESSIONS if session not in self.calls]:
            session = self.random.choice(free)
            make = self.random.choices([self.log_in, self.look, self.launch, self.stop], [4, 4, 2, 1])[0]
            print(" ", session, make.__name__)
            self.calls[session] = asyncio.create_task(make(session))

    async def kill_worker(self):
        if self.launcher.alive:
            self.random.choice(self.launcher.alive).kill()

    async def arm_a_crash(self):
        self.launcher.dies = self.random.choice(["before", "after"])

    async def drain(self):
        if len(self.fleet):
            then = self.random.choice([Event.RESTED, Event.RECYCLED])
            instance = self.random.choice(list(self.fleet))
            if instance.state is State.RUNNING:
                instance._drain = Drain(then, "It was drained.", time.monotonic())
                instance._move(Event.DRAIN)

    async def end_session(self):
        if sessions := list(self.fleet.sessions):
            self.fleet.end_session(self.random.choice(sessions))

    async def stop_unused(self):
        used = [each for each in self.fleet if (each.seats or each.row.keep_alive) and not each.is_ending]
        self.fleet.stop_unused()
        assert not [each.id for each in used if each.is_ending]

    async def break_or_repair_launches(self):
        self.launcher.broken = not self.launcher.broken and self.random.random() < 0.5

    async def replace_supervisor(self):
        how = self.random.choice(["killed", "killed with its workers", "terminated"])
        print(" ", how)
        if how == "terminated":
            await self.fleet.close(for_good=False)
            assert not self.launcher.alive
            await asyncio.gather(*self.calls.values())
        wanted = {each.id for each in self.fleet if (each.seats or each.row.keep_alive) and not each.is_ending}
        await self.kill_supervisor()
        if how == "killed with its workers":
            for worker in self.launcher.alive:
                worker.kill()
        self.start_supervisor()
        assert wanted <= {each.id for each in self.fleet if not each.is_ending}

    async def kill_supervisor(self):
        self.fleet._tasks.cancel()
        await self.abandon_calls()
        await self.fleet._tasks.close()
        for instance in self.fleet:
            if instance.incarnation:
                instance.incarnation.hang_up()
        self.store.registry.close()

    async def abandon_calls(self):
        for call in self.calls.values():
            call.cancel()
        while self.calls:
            with contextlib.suppress(asyncio.CancelledError):
                await self.calls.popitem()[1]

    async def come_to_rest(self):
        def rests(instance):
            if instance.state is State.RUNNING:
                return instance.takes_calls and instance.incarnation.worker.is_alive()
            return instance.state in lifecycle.DORMANT

        gates = self.fleet.admission
        while self.calls or gates.sessions.holders or not all(map(rests, self.fleet)):
            await self.turn()
        running = {each for each in self.fleet if each.state is State.RUNNING}
        assert {each.incarnation.worker for each in running} == set(self.launcher.alive)
        assert gates.instances.holders == running

    # Calls.

    async def log_in(self, session):
        user = next(self.names)
        reply = await self.browse(session, "browser_type", element="User", text=user)
        times = {None: {1}, "outcome_unknown": {0, 1}}.get(reply.code, {0})
        assert self.launcher.performed[user] in times, reply.text

    async def look(self, session):
        await self.browse(session, "browser_snapshot")

    async def launch(self, session):
        alias = self.random.choice([None, *PROFILES])
        keep_alive = self.random.random() < 0.3
        reply = await self.call("launch_browser", session=session, profile_alias=alias, keep_alive=keep_alive)
        assert reply.code in {None, "outcome_unknown", *NOTHING_DONE}, reply.text

    async def stop(self, session):
        if len(self.fleet):
            instance = self.random.choice(list(self.fleet))
            force = self.random.random() < 0.5
            refused = not force and any(seat.session.row.name != session for seat in instance.seats)
            reply = await self.call("stop_browser_instance", session=session, instance_id=instance.id, force=force)
            assert reply.code in ({"conflict"} if refused else {None, "outcome_unknown"}), reply.text

    async def browse(self, name, tool, **arguments):
        session = self.fleet.sessions.open(CALLER.owner, name, None)
        acknowledged_before = dict(self.acknowledged)
        reply = await self.call(tool, session=name, **arguments)
        assert reply.code in {None, "outcome_unknown", *NOTHING_DONE}, reply.text
        if reply.code:
            return reply
        user, ref = reply.text.splitlines()[-1].split()
        assert ref not in self.refs[session.id]
        self.refs[session.id].add(ref)
        context = self.context_of(session)
        assert self.age(user) >= self.age(acknowledged_before.get(context, "nobody")), "A login was lost."
        if user != "nobody":
            assert self.context_of_user.setdefault(user, context) == context, "A login reached another context."
        if tool == "browser_type":
            assert user == arguments["text"]
            self.acknowledged[context] = max(user, self.acknowledged.get(context, "nobody"), key=self.age)
        return reply

    def context_of(self, session):
        instance = self.fleet.find(session.last_instance_id) or self.instances[session.last_instance_id]
        return instance.row.profile_alias or (instance.id, None if instance.kind.shares_context else session.id)

    def age(self, user):
        """Later logins have higher numbers."""
        return ["nobody", *self.launcher.performed].index(user)

    # Checks.

    def check_registry_agrees(self):
        registry = self.store.registry
        states = dict(map(tuple, registry.execute("SELECT id, state FROM browser_instances")))
        assert states.keys() == {each.id for each in self.fleet}
        assert all(each.state in (states[each.id], State.ADOPTING) for each in self.fleet)
        seats = set(map(tuple, registry.execute("SELECT instance_id, session_id FROM seats")))
        assert seats == {(each.id, seat.session.id) for each in self.fleet for seat in each.seats}
        assert seats == {(number, each.id) for each in self.fleet.sessions for number in each.instance_ids}

    def check_every_worker_has_an_instance(self):
        assert set(self.launcher.alive) <= {each.incarnation.worker for each in self.fleet if each.incarnation}

    def check_no_id_is_reused(self):
        present = {each.id: each for each in self.fleet}
        assert not present.keys() & self.gone
        self.instances |= present
        self.gone = self.instances.keys() - present.keys()

    async def check_that_every_session_is_served(self):
        self.launcher.broken = False
        self.launcher.dies = None
        for session in SESSIONS:
            for alias in PROFILES:
                assert not (await self.call("launch_browser", session=session, profile_alias=alias)).code
                assert not (await self.browse(session, "browser_snapshot")).code
        assert set(self.launcher.performed.values()) == {1}


@pytest.mark.parametrize("seed", range(12))
async def test_interleaved_calls_and_faults(tmp_path, monkeypatch, caplog, seed):
    monkeypatch.setattr(lifecycle, "back_off", lambda _crashes: 0)
    exploration = Exploration(tmp_path, seed)
    try:
        await asyncio.wait_for(exploration.run(), PATIENCE)
    finally:
        await asyncio.wait_for(exploration.close(), PATIENCE)
    assert not exploration.launcher.alive
    assert not [record.message for record in caplog.records if record.levelname == "ERROR"]


def test_restarts_back_off_exponentially():
    assert [lifecycle.back_off(crashes) for crashes in range(1, lifecycle.MOST_CRASHES + 1)] == [0, 0.5, 1, 2, 4]


@pytest.mark.parametrize(("deadline", "drain_left", "held"), [(30, 75, 0), (30, 30, 0), (30, 29, 5), (2, 1, 0.5)])
def test_a_drain_holds_only_calls_that_could_prolong_it(deadline, drain_left, held):
    assert lifecycle.hold_seconds(deadline, drain_left) == held
