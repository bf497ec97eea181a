"""What has happened that a session has yet to be told."""

from collections import deque
from collections.abc import Callable

from ...shared.replies.records import EventKind, TabEvent, TabName, Value

MOST_EVENTS = 50


class Events:
    def __init__(self) -> None:
        self._untold: deque[TabEvent] = deque(maxlen=MOST_EVENTS)
        self._promised: list[tuple[TabEvent, Callable[[], None]]] = []

    def add(self, kind: EventKind, /, **values: Value) -> None:
        self._untold.append(TabEvent(kind, values))

    def add_promised(self, event: TabEvent, on_taken: Callable[[], None]) -> None:
        """One that no later events push out. Its owner bounds how many there are."""
        self._promised.append((event, on_taken))

    def withdraw(self, kind: EventKind) -> None:
        """The step itself has dealt with it."""
        self._untold = deque((event for event in self._untold if event.kind != kind), maxlen=MOST_EVENTS)

    def about(self, tab_number: int) -> list[TabEvent]:
        named = ((event, event.values.get("tab")) for event in self._untold)
        return [event for event, tab in named if isinstance(tab, TabName) and tab.number == tab_number]

    def withdraw_about(self, tab_number: int) -> None:
        for event in self.about(tab_number):
            self._untold.remove(event)

    def has(self, kind: EventKind) -> bool:
        return any(event.kind == kind for event in (*self._untold, *(event for event, _ in self._promised)))

    def take(self) -> list[TabEvent]:
        promised = self._promised[:MOST_EVENTS]
        events = [*self._untold, *(event for event, _ in promised)]
        self._untold.clear()
        del self._promised[:MOST_EVENTS]
        for _, on_taken in promised:
            on_taken()
        return events
