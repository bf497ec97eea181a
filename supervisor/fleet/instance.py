"""One instance through all its incarnations. `lifecycle.py` has the state machine that this follows."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...shared import wire
from ...shared.channel import internal_message
from ...shared.errors import Code, FleetError
from ...shared.kinds import Kind
from ...shared.settings import SupervisorSettings
from ...shared.tasks import Signal, first_of
from .. import metrics
from ..store import Store
from ..store.checkpoints import CheckpointOwner
from . import lifecycle, storage_state, watches
from .admission import Admission
from .calls import RunningCalls
from .incarnation import Fault, Incarnation
from .launcher import Launcher, NodeLost, Placement, WorkerRecord
from .lifecycle import Event, State
from .plan import Plan, spec_with_passwords
from .seats import Seats
from .unclaimed import record_unclaimed

MOST_PLACEMENTS = 3
LOST = "Logins, tabs and form input come back, unless a reply says otherwise; page memory and earlier refs are lost."
log = logging.getLogger(__name__)


class InstanceRow(msgspec.Struct, kw_only=True):
    id: int
    profile_alias: str | None
    account_id: int | None
    state: State
    keep_alive: bool
    restarts: int
    failure: str | None
    started_at: str


class Drain(NamedTuple):
    """Why a sound worker is about to be closed, and what follows."""

    then: Event
    notice: str
    began: float


class Instance:
    """`live` does the work of each state. `wake`, `stop` and `suspend` change the state, which cancels that work."""

    def __init__(
        self,
        row: InstanceRow,
        plan: Plan,
        store: Store,
        launcher: Launcher,
        settings: SupervisorSettings,
        admission: Admission,
    ) -> None:
        self.id = row.id
        self.row = row
        self.plan = plan
        self._store = store
        self._launcher = launcher
        self._settings = settings
        self._admission = admission
        owner = CheckpointOwner(row.profile_alias) if row.profile_alias else CheckpointOwner(instance_id=row.id)
        self.seats = Seats(store, row.id, owner if self.kind.shares_context else None)
        self.incarnation: Incarnation | None = None
        self.changed = Signal()
        self.calls = RunningCalls(self.changed.notify)
        self._memory = watches.MemoryWatch(row.id, self.calls, settings.memory_budget)
        self.reopening = asyncio.Lock()
        self.last_fault = ""
        self.stop_reason = ""
        self.start_error: FleetError | None = None
        """Why the first launch failed."""
        self.warning: str | None = None
        """What went wrong while it stopped."""
        self._wake_error: FleetError | None = None
        self._stored_state = row.state
        self._drain: Drain | None = None
        self._crashes = 0

    @property
    def state(self) -> State:
        return self.row.state

    @property
    def is_ending(self) -> bool:
        return self.state in lifecycle.ENDING

    @property
    def takes_calls(self) -> bool:
        """A drain ends with its last call, so none may start after that one."""
        if not (self.incarnation and self.incarnation.is_connected):
            return False
        return self.state is State.RUNNING or (self.state is State.DRAINING and bool(self.calls))

    @property
    def kind(self) -> Kind:
        return self.plan.spec.kind

    @property
    def kind_label(self) -> str:
        """The kind as callers see it, which also says where a shared context got its logins."""
        if self.kind is Kind.SCRATCH and self.plan.copy_of:
            return "fork"
        if self.kind is not Kind.PROFILE or self.row.profile_alias:
            return self.kind.value
        return "copy" if self.plan.copy_of else "throwaway"

    @property
    def alias(self) -> str | None:
        """Of the profile that it runs, or is a copy of."""
        return self.row.profile_alias or self.plan.copy_of

    def inherit(self, record: WorkerRecord | None) -> None:
        """Takes on what an earlier supervisor left."""
        if record:
            self._admission.instances.holders.add(self)
            self.incarnation = Incarnation(self._launcher.find(record), self._serve, self._settings.worker_lease)
        if self.state is State.STOPPING:
            self.stop_reason = "it was asked to"
        elif record or self.state is not State.STARTING:
            # Not saved: if this supervisor dies too, the next needs the state that we found.
            self.row.state = State.ADOPTING

    def wake(self) -> None:
        if self.state in lifecycle.DORMANT:
            self._crashes = 0
            self.row.failure = None
            self._move(Event.WANTED)

    def restart(self, notice: str) -> None:
        """Once its calls have ended."""
        if self.state is State.RUNNING:
            self._drain = Drain(Event.RECYCLED, notice, time.monotonic())
            self._move(Event.DRAIN)
        elif self.state in lifecycle.DORMANT:
            self.wake()
        else:
            raise FleetError(Code.BUSY, f"Instance {self.id} is {self.state}. Try again in a moment.")

    def stop(self, reason: str) -> None:
        self._end(Event.STOP, reason)

    def suspend(self) -> None:
        """Ends its processes and keeps its rows, for the next supervisor."""
        self._end(Event.SUSPEND, "the supervisor was shut down")

    def keep_alive(self) -> None:
        self.row.keep_alive = True
        self._save()

    def use_account(self, account_id: int | None) -> None:
        """Whose secrets may be typed. None stands for all of its profile's."""
        self.row.account_id = account_id
        self._save()

    async def ready(self) -> Incarnation:
        """Waits out a launch or a recovery."""
        earlier = self._wake_error
        while not (self.takes_calls and self.incarnation):
            if self._wake_error and self._wake_error is not earlier:
                raise FleetError(self._wake_error.code, self._wake_error.message)
            self._check_usable()
            self.wake()
            await self.changed.next()
        return self.incarnation

    async def admit(self, seconds: float) -> tuple[Incarnation, float]:
        """Where a call with this deadline may now start, and how much of the deadline a drain has left to it."""
        incarnation = await self.ready()
        if self.state is not State.DRAINING:
            return incarnation, seconds
        began = time.monotonic()
        hold = lifecycle.hold_seconds(seconds, self.calls.seconds_left)
        drained = await self.changed.until(lambda: not self.takes_calls, hold)
        if hold and not drained and self._drain and began - self._drain.began > lifecycle.DRAIN_PATIENCE:
            problem = f"Instance {self.id} is waiting for other calls to end, so that it can be recycled."
            raise FleetError(Code.BUSY, f"{problem} Nothing was done. Retry in {self.calls.seconds_left + 1:.0f} s.")
        held = min(time.monotonic() - began, hold)
        return await self.ready(), seconds - held

    def pids(self) -> dict[str, int | None]:
        known = self.incarnation.worker.record.processes if self.incarnation else None
        return {"worker_pid": known and known.worker.pid, "browser_pid": known and known.browser and known.browser.pid}

    async def live(self, on_stopped: Callable[["Instance"], None]) -> None:
        """Runs until the instance has stopped."""
        try:
            while not self.is_ending:
                await self._pass_through(self.state)
        except Exception as error:
            log.exception("Instance %s failed", self.id)
            self.stop(internal_message(error).removesuffix("."))
        await self._shut_down()
        self._move(Event.CLOSED)
        on_stopped(self)

    async def _pass_through(self, state: State) -> None:
        """Does a state's work, until that ends in an event or something else changes the state."""
        phases = {
            State.STARTING: self._start,
            State.ADOPTING: self._adopt,
            State.RUNNING: self._run,
            State.DRAINING: self._finish_calls,
            State.RECOVERING: self._recover,
        }

        async def work() -> None:
            event = await phases[state]() if self.state is state else None
            if event and self.state is state:
                self._move(event)

        left = self.changed.until(lambda: self.state is not state)
        if state in lifecycle.DORMANT:
            await left
        else:
            await first_of(work(), left)

    def _move(self, event: Event) -> None:
        self.row.state = lifecycle.TRANSITIONS[self.state][event]
        if self.state in lifecycle.WITHOUT_PROCESSES:
            self._admission.instances.leave(self)
        self._save()
        self.changed.notify()

    def _end(self, event: Event, reason: str) -> None:
        if not self.is_ending:
            self.stop_reason = reason
            self._move(event)

    def _check_usable(self) -> None:
        if self.start_error:
            raise FleetError(self.start_error.code, self.start_error.message)
        if self.is_ending:
            problem = f"Instance {self.id} was stopped: {self.stop_reason}."
            raise FleetError(Code.INSTANCE_STOPPED, f"{problem} See launch_browser.")
        if self.state is State.FAILED:
            advice = f"Remove the cause, then retry with switch_browser_instance (instance_id {self.id}), or stop it."
            raise FleetError(Code.INSTANCE_FAILED, f"Instance {self.id} keeps crashing. {advice} {self.row.failure}")

    def _save(self) -> None:
        registry = self._store.registry
        if self.state is State.STOPPED:
            registry.record(self, lambda: registry.execute("DELETE FROM browser_instances WHERE id = ?", self.id))
            return
        record = self.incarnation.worker.record if self.incarnation else None
        columns = {
            **{name: getattr(self.row, name) for name in ("state", "keep_alive", "restarts", "failure", "account_id")},
            **self.pids(),
            "worker": record and msgspec.json.encode(record).decode(),
        }
        registry.record(self, lambda: registry.update("browser_instances", "id", self.id, columns))

    def _serve(self, message: wire.ToSupervisor) -> object:
        if isinstance(message, wire.Finished):
            return record_unclaimed(self._store, self.alias, message)
        if not isinstance(message, wire.GetSecret):
            return self.seats.serve(message)
        accounts = self._store.accounts.matching({"profile_alias": self.alias}) if self.alias else []
        chosen = [each for each in accounts if self.row.account_id in (None, each.id)]
        return self._store.credentials.reveal(chosen, message.name, message.origin)

    def _announce(self, news: str) -> None:
        losses = LOST if self.kind.owns_browser else "Its tabs are as they were, but earlier refs are lost."
        self.seats.announce(f"{news} {losses}")

    def _count_restart(self, cause: str) -> None:
        self.row.restarts += 1
        metrics.RESTARTS.labels(cause).inc()
        self._announce(f"{cause}, and instance {self.id} was restarted.")

    # The work of each state. It ends in an event, or in None if the state has changed already.

    async def _start(self) -> Event | None:
        try:
            await self._launch()
        except FleetError as error:
            if not self.is_ending:
                advice = "\n`browserfleet doctor` checks the set-up." if error.code is Code.LAUNCH_FAILED else ""
                self.start_error = FleetError(error.code, error.message + advice)
                self.stop("it did not start")
            return None
        return Event.LAUNCHED

    async def _adopt(self) -> Event | None:
        """Adopts the worker of an earlier supervisor, or else clears its remains and waits to be needed."""
        if old := self.incarnation:
            fault: Fault | None = await old.post_mortem("The supervisor and the worker both ended")
            was_serving = self._stored_state in (State.RUNNING, State.DRAINING)
            if was_serving and old.worker.is_alive() and old.worker.record.protocol == wire.PROTOCOL:
                fault = await old.adopt([seat.session.id for seat in self.seats])
            if not fault:
                return Event.ADOPTED
            self._count_restart(fault.cause)
            await self._discard()
        if not (self.row.keep_alive or self.seats or self.kind.uses_bridge):
            return self.stop("its processes were gone")
        if self._stored_state is State.FAILED:
            return Event.GAVE_UP
        return Event.WANTED if self.row.keep_alive else Event.RESTED

    async def _run(self) -> Event | None:
        incarnation = self.incarnation
        assert incarnation
        waits: list[Coroutine[Any, Any, Fault | watches.Verdict]] = [incarnation.fault()]
        if self.plan.spec.headless:
            waits.append(watches.idleness(self.id, self.calls, self._settings.sleep_after))
            waits.append(self._memory.overrun(incarnation))
        if self.kind.detaches_when_unused:
            waits.append(watches.disuse(self.seats, self.calls, self._settings.instance_linger))
        found = await first_of(*waits)
        if self.state is not State.RUNNING:
            return None
        if isinstance(found, Fault):
            return await self._handle_fault(incarnation, found)
        self._drain = Drain(found.then, found.notice, time.monotonic())
        return Event.DRAIN

    async def _finish_calls(self) -> Event | None:
        incarnation = self.incarnation
        assert incarnation and self._drain
        found = await first_of(incarnation.fault(), self.changed.until(lambda: not self.calls))
        if self.state is not State.DRAINING:
            return None
        if isinstance(found, Fault):
            return await self._handle_fault(incarnation, found)
        self._announce(self._drain.notice)
        await self._close()
        return self._drain.then

    async def _recover(self) -> Event:
        if self.incarnation:  # The next worker loads while the remains of this one are ended.
            self._launcher.prepare_spare()
        await self._discard()
        await asyncio.sleep(lifecycle.back_off(self._crashes))
        try:
            await self._launch()
        except FleetError as error:
            if error.code in (Code.BUSY, Code.BAD_KEY, Code.UNAVAILABLE):
                self._wake_error = error
                return Event.RESTED
            return await self._count_crash(error.message)
        return Event.LAUNCHED

    async def _shut_down(self) -> None:
        if self.state is State.SUSPENDING and self.incarnation:
            self._announce(f"The supervisor was shut down, and instance {self.id} was restarted.")
        await self._close()
        if self.row.profile_alias and self.plan.storage_state_path and not self.start_error:
            self.warning = storage_state.write(self._store, self.row.profile_alias, Path(self.plan.storage_state_path))

    # Why a running instance leaves that state.

    async def _handle_fault(self, incarnation: Incarnation, fault: Fault) -> Event | None:
        self.last_fault = fault.cause
        incarnation.hang_up()
        if fault.orderly and self.kind.uses_bridge:
            self.last_fault = "The extension went away"
            self._announce("The extension was away for a while.")
            await self._discard()
            return Event.RESTED
        if fault.orderly and not self.plan.spec.headless:
            return self.stop("its window was closed" if self.kind.owns_browser else "its browser went away")
        self.seats.score_crash(fault.in_browser)
        self._count_restart(fault.cause)
        if incarnation.has_answered or time.monotonic() - incarnation.started > lifecycle.STEADY_SECONDS:
            self._crashes = 0
        return await self._count_crash(await self._with_stderr_tail(f"{fault.cause}."))

    async def _count_crash(self, cause: str) -> Event:
        log.warning("Instance %s: %s", self.id, cause)
        self._crashes += 1
        if self._crashes <= lifecycle.MOST_CRASHES:
            return Event.CRASHED
        self.row.failure = cause
        await self._discard()
        return Event.GAVE_UP

    # Starting and ending a worker.

    async def _launch(self) -> None:
        spec = spec_with_passwords(self.plan.spec, self._store.vault.open)
        await self._admission.instances.enter(self, self.plan.requester)
        async with self._admission.launches:
            for placement in range(1, MOST_PLACEMENTS + 1):
                try:
                    await self._launch_now(spec)
                    break
                except FleetError as error:
                    if placement == MOST_PLACEMENTS or not isinstance(error.__cause__, NodeLost):
                        raise

    async def _launch_now(self, spec: wire.LaunchSpec) -> None:
        owner = self.seats.shared_owner
        alias = self.row.profile_alias
        checkpoints = self._store.checkpoints
        node = self._store.profiles.get(alias).node if alias else None
        worker = self._launcher.start(Placement(here=not spec.headless, node=node, exclusive=bool(alias)))
        self.incarnation = Incarnation(worker, self._serve, self._settings.worker_lease)
        self._save()
        try:
            await worker.listening()
            if alias and owner and worker.record.node != node:
                checkpoints.distrust_directory(owner)
                self._store.profiles.update(alias, {"node": worker.record.node})
            self._save()
            await self.incarnation.launch(spec, checkpoints.load(owner) if owner else wire.Checkpoint())
        except FleetError as error:
            message = await self._with_stderr_tail(error.message)
            await self._discard()
            raise FleetError(error.code, message) from error
        self.calls.touch()

    async def _with_stderr_tail(self, message: str) -> str:
        tail = await self.incarnation.worker.stderr_tail() if self.incarnation else ""
        return f"{message}\nThe browser's last output:\n{tail}" if tail else message

    async def _close(self) -> None:
        launched = self.incarnation and self.incarnation.worker.record.processes.driver
        clean = bool(launched and self.incarnation and await self.incarnation.close())
        await self._discard()
        if clean and self.row.profile_alias and self.seats.shared_owner:
            self._store.checkpoints.trust_directory(self.seats.shared_owner)

    async def _discard(self) -> None:
        if self.incarnation:
            await self.incarnation.destroy()
            self.incarnation = None
            self.seats.drop_fatal_tabs()  # Only now: the worker's exit checkpoint has just listed them again.
