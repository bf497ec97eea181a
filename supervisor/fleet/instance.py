"""One instance through all its incarnations. `lifecycle.py` has the state machine that this follows."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from ...shared import wire
from ...shared.channel import internal_message
from ...shared.errors import Code, FleetError
from ...shared.kinds import Kind
from ...shared.settings import SupervisorSettings
from ...shared.tasks import Signal, first_of, sleep_aligned
from .. import metrics
from ..store import Store
from ..store.checkpoints import CheckpointOwner
from . import lifecycle, storage_state
from .admission import Admission
from .incarnation import Fault, Incarnation
from .launcher import Launcher, NodeLost, Placement, WorkerRecord
from .lifecycle import Event, State
from .plan import Plan, spec_with_passwords
from .seats import Seats

MEMORY_CHECK_SECONDS = 5
MOST_PLACEMENTS = 3
RECYCLE_PATIENCE = 10
"""How long a recycle waits for a moment with no call, before it holds new calls back."""
LOST = "Logins and tabs are restored; form input, page memory, history and earlier refs are lost."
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


class Instance:
    def __init__(
        self,
        row: InstanceRow,
        plan: Plan,
        store: Store,
        launcher: Launcher,
        settings: SupervisorSettings,
        admission: Admission,
    ) -> None:
        self._admission = admission
        self._refusal: FleetError | None = None
        """Why it could not be woken."""
        self.id, self.row, self.plan = row.id, row, plan
        self._store, self._launcher, self._settings = store, launcher, settings
        owner = CheckpointOwner(row.profile_alias) if row.profile_alias else CheckpointOwner(instance_id=row.id)
        self.seats = Seats(store, row.id, owner if self.kind.shares_context else None)
        self.incarnation: Incarnation | None = None
        self.changed = Signal()
        self.takes_calls = False
        self.calls = 0
        self.last_used = time.monotonic()
        self.answered = False
        """Whether the present incarnation has answered a call."""
        self.last_fault = ""
        self.error: FleetError | None = None
        """Why the first launch failed."""
        self.stop_reason = ""
        self.warning: str | None = None
        """What went wrong while it stopped."""
        self.reopening = asyncio.Lock()
        self._wanted = False
        self._suspending = False
        self._crashes = 0

    @property
    def state(self) -> State:
        return self.row.state

    @property
    def kind(self) -> Kind:
        return self.plan.spec.kind

    @property
    def kind_label(self) -> str:
        """The kind as callers see it, which also says where a shared context got its logins."""
        if self.kind is not Kind.PROFILE or self.row.profile_alias:
            return self.kind.value
        return "copy" if self.plan.copy_of else "throwaway"

    @property
    def alias(self) -> str | None:
        """Of the profile that it runs, or is a copy of."""
        return self.row.profile_alias or self.plan.copy_of

    def _serve(self, message: wire.ToSupervisor) -> object:
        if not isinstance(message, wire.GetSecret):
            return self.seats.serve(message)
        accounts = self._store.accounts.matching({"profile_alias": self.alias}) if self.alias else []
        chosen = [each for each in accounts if self.row.account_id in (None, each.id)]
        return self._store.credentials.reveal(chosen, message.name, message.origin)

    def _count_restart(self, cause: str) -> None:
        self.row.restarts += 1
        metrics.RESTARTS.labels(cause).inc()
        self.seats.announce(f"{cause}, and instance {self.id} was restarted. {self._losses}")

    @property
    def _losses(self) -> str:
        return LOST if self.kind.owns_browser else "Its tabs are as they were, but earlier refs are lost."

    def wake(self) -> None:
        if self.state in (State.SLEEPING, State.FAILED):
            self._wanted = True
            self.changed.notify()

    def stop(self, reason: str) -> None:
        self.stop_reason = self.stop_reason or reason
        self.takes_calls = False
        self.changed.notify()

    def suspend(self) -> None:
        """Ends its processes and keeps its rows, for the next supervisor."""
        self._suspending = True
        self.stop("the supervisor was shut down")

    async def ready(self) -> Incarnation:
        """Waits out a launch or a recovery."""
        earlier = self._refusal
        while not (self.takes_calls and self.incarnation):
            if error := self.error or (self._refusal is not earlier and self._refusal):
                raise FleetError(error.code, error.message)
            if self.stop_reason:
                raise FleetError(
                    Code.INSTANCE_STOPPED, f"Instance {self.id} was stopped: {self.stop_reason}. See launch_browser."
                )
            if self.state is State.FAILED and not self._wanted:
                advice = (
                    f"Remove the cause, then retry with switch_browser_instance (instance_id {self.id}), or stop it."
                )
                raise FleetError(
                    Code.INSTANCE_FAILED, f"Instance {self.id} keeps crashing. {advice} {self.row.failure}"
                )
            self.wake()
            await self.changed.next()
        return self.incarnation

    def save(self) -> None:
        registry, row = self._store.registry, self.row
        record = self.incarnation.worker.record if self.incarnation else None
        columns = {
            **{name: getattr(row, name) for name in ("state", "keep_alive", "restarts", "failure", "account_id")},
            **self.pids(),
            "worker": record and msgspec.json.encode(record).decode(),
        }
        if row.state is State.STOPPED:
            registry.record(self, lambda: registry.execute("DELETE FROM browser_instances WHERE id = ?", self.id))
        else:
            registry.record(self, lambda: registry.update("browser_instances", "id", self.id, columns))

    def pids(self) -> dict[str, int | None]:
        known = self.incarnation.worker.record.processes if self.incarnation else None
        return {"worker_pid": known and known.worker.pid, "browser_pid": known and known.browser and known.browser.pid}

    def inherit(self, record: WorkerRecord) -> None:
        """Takes on the worker that an earlier supervisor left."""
        self._admission.instances.holders.add(self)
        self.incarnation = Incarnation(self._launcher.find(record), self._serve, self._settings.worker_lease)

    async def live(self, on_stopped: Callable[["Instance"], None]) -> None:
        """Runs until the instance has stopped."""
        phases = {State.STARTING: self._start, State.RUNNING: self._run, State.RECOVERING: self._recover}
        try:
            if self.incarnation or self.state is not State.STARTING:
                await first_of(self._take_over(), self._stop_requested())
            while self.state is not State.STOPPING:
                phase = phases.get(self.state, self._wait_until_wanted)
                self._move(Event.STOP if self.stop_reason else await first_of(self._stop_requested(), phase()))
        except Exception as error:
            log.exception("Instance %s failed", self.id)
            self.stop(internal_message(error))
            self.row.state = State.STOPPING
        await self._shut_down()
        if self._suspending and not self.error:
            self.row.state = State.SLEEPING
            self.save()
        else:
            self._move(Event.CLOSED)
        self._admission.instances.leave(self)
        on_stopped(self)
        self.changed.notify()

    def _move(self, event: Event) -> None:
        self.row.state = lifecycle.TRANSITIONS[self.state][event]
        self.takes_calls = self.state is State.RUNNING and not self.stop_reason
        if not self._suspending or self.state is State.STOPPED:
            self.save()
        self.changed.notify()

    async def _stop_requested(self) -> Event:
        await self.changed.until(lambda: self.stop_reason)
        return Event.STOP

    async def _wait_until_wanted(self) -> Event:
        self._admission.instances.leave(self)
        await self.changed.until(lambda: self._wanted)
        self._wanted, self._crashes, self.row.failure = False, 0, None
        return Event.WANTED

    async def _take_over(self) -> None:
        """Adopts the worker of an earlier supervisor, or else clears its remains and waits to be needed."""
        if self.state is State.STOPPING:
            self.stop("it was asked to")
        if old := self.incarnation:
            fault: Fault | None = await old.post_mortem("The supervisor and the worker both ended")
            if self.state is State.RUNNING and old.worker.is_alive() and old.worker.record.protocol == wire.PROTOCOL:
                fault = await old.adopt([seat.session.id for seat in self.seats])
            if not fault:
                self.takes_calls = self.answered = True
                return self.changed.notify()
            self._count_restart(fault.cause)
            await self._discard()
        if not (self.row.keep_alive or self.seats or self.kind.uses_bridge):
            self.stop("its processes were gone")
        elif self.state not in (State.FAILED, State.STOPPING):
            self.row.state = State.RECOVERING if self.row.keep_alive else State.SLEEPING
            self.save()
        return self.changed.notify()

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
        owner, alias, checkpoints = self.seats.shared_owner, self.row.profile_alias, self._store.checkpoints
        node = self._store.profiles.get(alias).node if alias else None
        worker = self._launcher.start(Placement(here=not spec.headless, node=node, exclusive=bool(alias)))
        self.incarnation, self.answered = Incarnation(worker, self._serve, self._settings.worker_lease), False
        self.save()
        try:
            await worker.listening()
            if alias and owner and worker.record.node != node:
                checkpoints.distrust_directory(owner)
                self._store.profiles.update(alias, {"node": worker.record.node})
            self.save()
            await self.incarnation.launch(spec, checkpoints.load(owner) if owner else wire.Checkpoint())
        except FleetError as error:
            message = await self._with_stderr_tail(error.message)
            await self._discard()
            raise FleetError(error.code, message) from error
        self.last_used = time.monotonic()

    async def _with_stderr_tail(self, message: str) -> str:
        words = await self.incarnation.worker.stderr_tail() if self.incarnation else ""
        return f"{message}\nThe browser's last output:\n{words}" if words else message

    async def _start(self) -> Event:
        try:
            await self._launch()
        except FleetError as error:
            advice = "\n`browserfleet doctor` checks the set-up." * (error.code is Code.LAUNCH_FAILED)
            self.error = FleetError(error.code, error.message + advice)
            self.stop_reason = "it did not start"
            return Event.STOP
        return Event.LAUNCHED

    async def _recover(self) -> Event:
        await self._discard()
        await asyncio.sleep(lifecycle.back_off(self._crashes))
        try:
            await self._launch()
        except FleetError as error:
            if error.code in (Code.BUSY, Code.BAD_KEY, Code.UNAVAILABLE):
                self._refusal = error
                return Event.RESTED
            return await self._count_crash(error.message)
        return Event.LAUNCHED

    async def _count_crash(self, cause: str) -> Event:
        log.warning("Instance %s: %s", self.id, cause)
        self._crashes += 1
        if self._crashes <= lifecycle.MOST_CRASHES:
            return Event.CRASHED
        self.row.failure = cause
        await self._discard()
        return Event.GAVE_UP

    async def _run(self) -> Event:
        incarnation = self.incarnation
        assert incarnation
        watches = [] if not self.plan.spec.headless else [self._idleness(), self._bloat(incarnation)]
        found = await first_of(
            incarnation.fault(), *watches, *([self._disuse()] if self.kind.detaches_when_unused else [])
        )
        self.takes_calls = False
        if not isinstance(found, Fault):
            event, notice = found
            self.seats.announce(f"{notice} {self._losses}")
            await self._close()
            return event
        self.last_fault = found.cause
        if found.orderly and self.kind.uses_bridge:  # It connects again by itself.
            self.last_fault = "The extension went away"
            self.seats.announce(f"The extension was away for a while. {self._losses}")
            await self._discard()
            return Event.RESTED
        if found.orderly and not self.plan.spec.headless:
            self.stop_reason = "its window was closed" if self.kind.owns_browser else "its browser went away"
            incarnation.hang_up()
            return Event.STOP
        self.seats.blame(found.in_browser)
        self._count_restart(found.cause)
        incarnation.hang_up()
        if self.answered or time.monotonic() - incarnation.started > lifecycle.STEADY_SECONDS:
            self._crashes = 0
        return await self._count_crash(await self._with_stderr_tail(f"{found.cause}."))

    async def _idleness(self) -> tuple[Event, str]:
        limit = self._settings.sleep_after or float("inf")
        while (left := limit - (0 if self.calls else time.monotonic() - self.last_used)) > 0:
            await asyncio.sleep(min(left, 3_600))
        self.takes_calls = False
        return Event.RESTED, f"Instance {self.id} slept after {limit:g} idle seconds, and has been woken."

    async def _disuse(self) -> tuple[Event, str]:
        """Chrome shows a bar for as long as its tabs are debugged."""
        while self.seats or self.calls or time.monotonic() - self.seats.empty_since < self._settings.instance_linger:
            await asyncio.sleep(1)
        self.takes_calls = False
        return Event.RESTED, "The extension's tabs were let go."

    async def _bloat(self, incarnation: Incarnation) -> tuple[Event, str]:
        budget, used, checked = self._settings.memory_budget or float("inf"), 0.0, 0.0
        while used <= budget:
            await sleep_aligned(MEMORY_CHECK_SECONDS)
            # Measuring is slow, so an idle instance is measured seldom. A fresh one is as small as it gets.
            due = self.calls or self.last_used > checked or time.monotonic() - checked > 60
            if due and self.answered and self._settings.memory_budget:
                checked, used = time.monotonic(), await incarnation.worker.megabytes()
        await self.changed.until(lambda: not self.calls, RECYCLE_PATIENCE)
        self.takes_calls = False
        await self.changed.until(lambda: not self.calls)
        metrics.RESTARTS.labels("Over its memory budget").inc()
        return Event.RECYCLED, f"Instance {self.id} used {used:.0f} MB, over its memory budget, and was recycled."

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
            self.seats.drop_fatal_tabs()  # Only now: the worker's will has just listed them again.

    async def _shut_down(self) -> None:
        if self._suspending and self.incarnation:
            self.seats.announce(f"The supervisor was shut down, and instance {self.id} was restarted. {self._losses}")
        await self._close()
        if self.row.profile_alias and self.plan.storage_state_path and not self.error:
            self.warning = storage_state.write(self._store, self.row.profile_alias, Path(self.plan.storage_state_path))
