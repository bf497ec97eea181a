"""What has happened that a session has yet to be told."""

from collections import deque

from ...shared.replies.records import EventKind, TabEvent, Value

MOST_EVENTS = 50


class Events:
    def __init__(self) -> None:
        self._untold: deque[TabEvent] = deque(maxlen=MOST_EVENTS)

    def add(self, kind: EventKind, /, **values: Value) -> None:
        self._untold.append(TabEvent(kind, values))

    def withdraw(self, kind: EventKind) -> None:
        """The step itself has dealt with it."""
        self._untold = deque((event for event in self._untold if event.kind != kind), maxlen=MOST_EVENTS)

    def take(self) -> list[TabEvent]:
        events = list(self._untold)
        self._untold.clear()
        return events
