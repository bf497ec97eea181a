"""An instance's life as a state machine, and the policies that drive it. Plain functions of plain data."""

from enum import Enum, StrEnum, auto


class State(StrEnum):
    STARTING = "starting"
    ADOPTING = "adopting"
    """An earlier supervisor left it, and its worker may still run."""
    RUNNING = "running"
    DRAINING = "draining"
    """Its worker is closed as soon as no call runs."""
    RECOVERING = "recovering"
    SLEEPING = "sleeping"
    FAILED = "failed"
    SUSPENDING = "suspending"
    SUSPENDED = "suspended"
    """Left to the next supervisor."""
    STOPPING = "stopping"
    STOPPED = "stopped"


class Event(Enum):
    LAUNCHED = auto()
    ADOPTED = auto()
    CRASHED = auto()
    GAVE_UP = auto()
    DRAIN = auto()
    RESTED = auto()
    RECYCLED = auto()
    WANTED = auto()
    SUSPEND = auto()
    STOP = auto()
    CLOSED = auto()


_END = {Event.STOP: State.STOPPING, Event.SUSPEND: State.SUSPENDING}
_WORKER_LOST = {Event.CRASHED: State.RECOVERING, Event.GAVE_UP: State.FAILED, Event.RESTED: State.SLEEPING}

TRANSITIONS: dict[State, dict[Event, State]] = {
    State.STARTING: {Event.LAUNCHED: State.RUNNING, **_END},
    State.ADOPTING: {
        Event.ADOPTED: State.RUNNING,
        Event.WANTED: State.RECOVERING,
        Event.RESTED: State.SLEEPING,
        Event.GAVE_UP: State.FAILED,
        **_END,
    },
    State.RUNNING: {Event.DRAIN: State.DRAINING, **_WORKER_LOST, **_END},
    State.DRAINING: {Event.RECYCLED: State.RECOVERING, **_WORKER_LOST, **_END},
    State.RECOVERING: {Event.LAUNCHED: State.RUNNING, **_WORKER_LOST, **_END},
    State.SLEEPING: {Event.WANTED: State.RECOVERING, **_END},
    State.FAILED: {Event.WANTED: State.RECOVERING, **_END},
    State.SUSPENDING: {Event.CLOSED: State.SUSPENDED},
    State.STOPPING: {Event.CLOSED: State.STOPPED},
}

DORMANT = {State.SLEEPING, State.FAILED}
ENDING = {State.SUSPENDING, State.SUSPENDED, State.STOPPING, State.STOPPED}
WITHOUT_PROCESSES = {*DORMANT, State.SUSPENDED, State.STOPPED}

MOST_CRASHES = 5
"""In a row: with no call answered in between, and none of them after `STEADY_SECONDS` of running."""
STEADY_SECONDS = 30


def back_off(crashes: int) -> float:
    """Seconds before the next start: none after one crash, then 0.5, 1, 2…"""
    return 0 if crashes < 2 else 0.5 * 2 ** (crashes - 2)


MOST_HOLD_SECONDS = 5
DRAIN_PATIENCE = 300
"""After this long, a drain refuses the calls that would prolong it."""


def hold_seconds(deadline: float, drain_left: float) -> float:
    """How long a new call waits for a drain to end, before it runs on the old worker. It comes off its deadline.

    `drain_left` is the longest that the running calls may yet take. A call that must end before them delays nothing.
    """
    return 0 if deadline <= drain_left else min(deadline / 4, MOST_HOLD_SECONDS)


SUSPECT_SECONDS = 5
FATAL_CRASH_SCORE = 4


def crash_score_after(score: int, *, reopening: bool, reopened_last: bool, has_neighbours: bool) -> int:
    """The evidence that a session's pages kill the browser. At `FATAL_CRASH_SCORE` they are not opened again.

    `reopened_last` is within `SUSPECT_SECONDS`. That may be chance, so it counts less, and only if others suffer.
    """
    if reopening:
        return score + 2
    return score + 1 if reopened_last and has_neighbours else 0


def is_frozen(missed_pings: int, idle_pings: int, suspended: bool) -> bool:
    """Counted in pings, not by the clock, which jumps when a machine wakes. A busy process still uses the CPU."""
    return (suspended and missed_pings >= 2) or idle_pings >= 5 or missed_pings >= 100
