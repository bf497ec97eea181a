"""Which of a tab's frames are on their way to another document."""

import time
from collections.abc import Callable
from enum import Enum, auto

from ..addresses import origin_of

REQUEST_TO_START = 0.5
"""A navigation that a page asks for may never start, as with a mailto: link."""
MAIN = "main"
"""Stands for the top frame's id."""


class Phase(Enum):
    IDLE = auto()
    REQUESTED = auto()
    """The page has asked for it. That lapses unless the browser starts it."""
    STARTED = auto()


class Trigger(Enum):
    REQUEST = auto()
    START = auto()
    MOVE_WITHIN = auto()
    """A change of the fragment, or of the history."""
    END = auto()
    """It has brought a document or a download, or has been stopped."""


def next_phase(phase: Phase, trigger: Trigger) -> Phase:
    match trigger:
        case Trigger.REQUEST:
            return Phase.REQUESTED
        case Trigger.START:
            return Phase.STARTED
        case Trigger.MOVE_WITHIN:
            # The old page may still move while the new one is being fetched.
            return Phase.STARTED if phase is Phase.STARTED else Phase.IDLE
        case Trigger.END:
            return Phase.IDLE


class Navigation:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._frames: dict[str, tuple[Phase, float]] = {}
        """Those that are not idle, and since when."""
        self.moves = 0
        """How many have ended."""
        self.top_moves = 0
        """How many of them were the top frame's."""
        self.documents = 0
        self.is_in_history = False
        """Whether the top frame's last one went back or forward."""
        self._origin = ""
        self._page_asked = False
        self._page_announced = False
        """Whether the page has told what it stored before it leaves."""

    def phase(self, frame: str) -> Phase:
        phase, since = self._frames.get(frame, (Phase.IDLE, 0))
        return Phase.IDLE if phase is Phase.REQUESTED and self._clock() > since + REQUEST_TO_START else phase

    @property
    def is_under_way(self) -> bool:
        return self.phase(MAIN) is not Phase.IDLE

    @property
    def is_any_started(self) -> bool:
        return any(phase is Phase.STARTED for phase, _ in self._frames.values())

    def advance(self, frame: str, trigger: Trigger) -> None:
        phase = next_phase(self.phase(frame), trigger)
        if phase is Phase.IDLE:
            self._frames.pop(frame, None)
            self.moves += 1
            self.top_moves += frame == MAIN
        else:
            self._frames[frame] = (phase, self._clock())
        if frame == MAIN and trigger is Trigger.REQUEST:
            self._page_asked = True
        if frame == MAIN and trigger is Trigger.MOVE_WITHIN and phase is Phase.IDLE:
            self._page_asked = False

    def started_as(self, kind: str) -> None:
        self.is_in_history = kind.startswith(("history", "restore"))

    def leaving_announced(self, origin: str) -> None:
        self._page_announced |= origin == self._origin

    def committed(self, url: str) -> str:
        """The top frame has a new document. Gives the old one's origin, if that left for another without a word."""
        left = self._origin
        self._origin = origin_of(url)
        went_unheard = self._page_asked and not self._page_announced and left != self._origin
        self._page_asked = self._page_announced = False
        self._frames.clear()
        self.moves += 1
        self.top_moves += 1
        self.documents += 1
        return left if went_unheard else ""

    def abandon(self) -> None:
        self._frames.clear()

    def begin_action(self) -> None:
        """What inner frames were doing before is not the action's."""
        self._page_asked &= self.is_under_way
        self._page_announced &= self.is_under_way
        self._frames = {frame: state for frame, state in self._frames.items() if frame == MAIN}
