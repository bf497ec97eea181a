"""Getting one call to its instance exactly once, whatever dies on the way."""

import contextlib
from collections.abc import AsyncGenerator

from ...shared import wire
from ...shared.errors import Code, FleetError
from ...shared.replies.records import StepResult
from ...shared.text import byte_size
from .incarnation import Incarnation, Interrupted
from .instance import Instance
from .seats import Seat

MOST_ATTEMPTS = 8


async def deliver(instance: Instance, seat: Seat, call: wire.Call, seconds: float) -> tuple[StepResult, list[str]]:
    """The outcome, and what the session has yet to be told. The deadline leaves out launches and recoveries."""
    for _ in range(MOST_ATTEMPTS):
        async with _turn(instance, seat, seconds) as (incarnation, seconds_left):
            notices = seat.saved.notices
            call.reserved = sum(byte_size(notice) + 10 for notice in notices)
            call.opening = None if seat.session.id in incarnation.seated else instance.seats.opening(seat)
            try:
                with seat.session.issuing_refs(instance.id) as call.next_ref:
                    outcome = await incarnation.call(call, seconds_left)
            except Interrupted as interruption:
                if interruption.begun:
                    raise _unknown_outcome(instance) from None
                continue
            seat.session.refs_issued(outcome.next_ref)
            if notices := [notice for notice in notices if notice in seat.saved.notices]:
                instance.seats.told(seat, notices)
            return outcome, notices
    raise FleetError(
        Code.UNAVAILABLE, f"{instance.last_fault}, again and again, before this call could run. Try again."
    )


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
