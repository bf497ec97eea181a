"""Getting one call to its instance exactly once, whatever dies on the way."""

import contextlib
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from ...shared import wire
from ...shared.errors import Code, FleetError
from ...shared.outcomes import Facts
from ...shared.recording import masked_facts
from ...shared.replies.records import Secrets, StepResult
from ...shared.settings import ClientSettings
from ...shared.text import byte_size
from ...shared.tools import browser, episodes
from ..sessions import Session
from ..store import Store
from ..store.journal import Entry
from ..tickets import new_call_id
from .incarnation import Follower, Incarnation, Interrupted
from .instance import Instance
from .lifecycle import State
from .seats import Seat

MOST_ATTEMPTS = 8


@dataclass
class Recorder:
    """Writes into the journal what a worker says of one call."""

    store: Store
    entry: Entry
    instance: Instance
    is_resent: bool = False

    @property
    def has_begun(self) -> bool:
        return self.entry.has_begun

    def begin(self) -> None:
        # If the journal fails now, it may have failed before, and have missed that this call was begun.
        self.store.journal.begin(self.entry, self.instance.id, must_be_written=self.is_resent)

    def note(self, facts: Facts) -> None:
        if facts.requests and self.instance.alias:
            facts = masked_facts(facts, Secrets(accounts=self.store.credentials.to_mask(self.instance.alias)))
        self.entry.instance_id = self.instance.id
        self.store.journal.note(self.entry, facts)


class Unrecorded:
    """For a call that the supervisor makes by itself, and that changes nothing."""

    has_begun = False

    def begin(self) -> None:
        pass

    def note(self, facts: Facts) -> None:
        pass


async def deliver(
    instance: Instance, seat: Seat, call: wire.Call, seconds: float, recorder: Follower
) -> tuple[StepResult, list[str]]:
    """The outcome, and what the session has yet to be told. The deadline leaves out launches and recoveries."""
    for _ in range(MOST_ATTEMPTS):
        async with _turn(instance, seat, seconds) as (incarnation, seconds_left):
            notices = [] if call.is_for_viewer else seat.saved.untold
            call.is_held = seat.session.handover.held
            call.reserved = sum(byte_size(notice) + 10 for notice in notices)
            call.opening = None if seat.session.id in incarnation.seated else instance.seats.opening(seat)
            try:
                with seat.session.issuing_refs(instance.id) as call.next_ref:
                    outcome = await incarnation.call(call, seconds_left, recorder)
            except Interrupted:
                if recorder.has_begun:
                    raise _unknown_outcome(instance) from None
                continue
            seat.session.refs_issued(outcome.next_ref)
            instance.seats.told_of_downloads(seat, outcome.told_downloads)
            if notices := [notice for notice in notices if notice in seat.saved.untold]:
                instance.seats.told(seat, notices)
            return outcome, notices
    raise FleetError(
        Code.UNAVAILABLE, f"{instance.last_fault}, again and again, before this call could run. Try again."
    )


async def reopen(instance: Instance, session: Session, max_tabs: int, *, for_script: bool = False) -> None:
    """Brings its tabs and their input back, and leaves all news for its own next call."""
    if seat := instance.seats.of(session):
        settings = session.files.client.settings if session.files else ClientSettings()
        call = wire.Call(
            id=new_call_id(),
            session=session.id,
            tool=episodes.Flush.spec.name if for_script else browser.WaitFor.spec.name,
            arguments={} if for_script else {"time": 0},
            settings=settings,
            max_tabs=max_tabs,
            trusted=False,
            is_for_viewer=True,
            is_for_script=for_script,
        )
        await deliver(instance, seat, call, settings.timeout_call / 1000, Unrecorded())


async def collect(instance: Instance, seat: Seat, seconds: float, recorder: Recorder) -> StepResult | None:
    """The result of a call that has begun before, if its worker still has it. This never starts one."""
    await instance.changed.until(lambda: instance.state is not State.ADOPTING)
    if not (instance.takes_calls and instance.incarnation):
        return None
    try:
        with instance.calls.running(seconds), seat.session.issuing_refs(instance.id):
            result = await instance.incarnation.join(recorder.entry.call, seat.session.id, seconds, recorder)
    except Interrupted:
        if recorder.entry.outcome:
            return None
        raise _unknown_outcome(instance) from None
    if result:
        seat.session.refs_issued(result.next_ref)
        instance.seats.told_of_downloads(seat, result.told_downloads)
    return result


def _unknown_outcome(instance: Instance) -> FleetError:
    if instance.is_ending:
        cause = f"Instance {instance.id} was stopped ({instance.stop_reason})"
        advice = "See launch_browser."
    else:
        cause = instance.last_fault
        advice = "The instance is restarting: look at the page before you repeat it."
    return FleetError(Code.OUTCOME_UNKNOWN, f"{cause} during this call, so its outcome is unknown. {advice}")


@contextlib.asynccontextmanager
async def _turn(instance: Instance, seat: Seat, seconds: float) -> AsyncGenerator[tuple[Incarnation, float]]:
    incarnation, seconds = await instance.admit(seconds)
    async with contextlib.AsyncExitStack() as stack:
        if seat.crash_score and seat.session.id not in incarnation.seated:
            # Suspects reopen their tabs one by one, so that the next crash points at one of them.
            await stack.enter_async_context(instance.reopening)
            incarnation = await instance.ready()
        reopens = seat.session.id not in incarnation.seated and bool(seat.saved.state.tabs)
        if reopens:
            seat.begin_reopening()
        try:
            with instance.calls.running(seconds):
                yield incarnation, seconds
        finally:
            if reopens:
                seat.end_reopening(succeeded=seat.session.id in incarnation.seated)
