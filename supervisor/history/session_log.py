"""One open session's place in history."""

import time

import msgspec

from ...shared.errors import FleetError
from ..store.history import History
from .masking import Confidences
from .records import EVENT, Record


class SessionLog:
    def __init__(self, history: History, session: str, label: str, owner: int, *, is_new: bool) -> None:
        self._history = history
        self._session = session
        self._label = label
        self._owner = owner
        self.confidences = Confidences()
        self._last = 0 if is_new else history.last_number(session) or 0
        self._has_row = bool(self._last)
        self._browser: tuple[str | None, str] | None = None
        self.is_on = self._has_row
        """As its latest caller wants it."""

    def turn(self, *, on: bool) -> None:
        self.is_on = on

    def next_number(self) -> int:
        self._last += 1
        return self._last

    def is_latest(self, number: int) -> bool:
        return number == self._last

    def write(self, number: int, call: int | None, started_at: float, outcome: str | None, record: bytes) -> None:
        if not self._has_row:
            self._history.begin_session(self._session, self._label, self._owner)
            self._has_row = True
        self._history.write_step(self._session, number, call, started_at, outcome, record)

    def note(self, event: str) -> None:
        if self.is_on:
            record = msgspec.json.encode(Record(reply=self.confidences.text(event)))
            self.write(self.next_number(), None, time.time(), EVENT, record)

    def note_refusal(self, tool: str, caller: str, error: FleetError) -> None:
        """Of something that is no tool's call, and counts as a failure all the same."""
        if self.is_on:
            record = Record(tool=tool, caller=caller, reply=self.confidences.text(str(error)))
            self.write(self.next_number(), None, time.time(), error.code, msgspec.json.encode(record))

    def note_browser(self, profile: str | None, executable: str) -> None:
        if self._browser != (profile, executable):
            self._browser = (profile, executable)
            self._history.note_browser(self._session, profile, executable)

    def mask_earlier_steps(self) -> None:
        """A password may have been typed into the wrong field first."""
        self._history.revise(self._session, self.confidences.scrubbed)

    def end(self) -> None:
        if self._has_row:
            self._history.end_session(self._session)
