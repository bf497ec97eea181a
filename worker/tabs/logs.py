"""A tab's bounded console and network logs."""

import itertools
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from playwright.async_api import ConsoleMessage, Error, JSHandle, Request

from ...shared.errors import Code
from ...shared.replies.layout import SPARE_CHARACTERS
from ..errors import StepError

MOST_ENTRIES = 1_000
FIRST_ERRORS = 20
"""A page's first errors are often the cause of the rest, so no flood pushes them out."""
LONGEST_ENTRY = 2_000 + SPARE_CHARACTERS
LEVELS = ("error", "warning", "info", "debug")
_LEVEL_OF = {"error": "error", "assert": "error", "warning": "warning", "debug": "debug", "trace": "debug"}
_STATIC = {"image", "font", "stylesheet", "script", "media", "manifest"}


@dataclass(slots=True)
class ConsoleEntry:
    number: int
    kind: str
    text: str
    location: str
    arguments: Sequence[JSHandle] = ()

    @property
    def level(self) -> str:
        return _LEVEL_OF.get(self.kind, "info")


@dataclass(slots=True)
class Exchange:
    number: int
    request: Request
    status: int | None = None
    failure: str | None = None
    ended: bool = False

    @property
    def is_routine(self) -> bool:
        return self.request.resource_type in _STATIC and not self.failure and (self.status or 0) < 400

    def answered(self, status: int) -> None:
        self.status = status

    def end(self, failure: str | None) -> None:
        self.failure = failure
        self.ended = True


Entry = TypeVar("Entry", ConsoleEntry, Exchange)


class Log(Generic[Entry]):
    def __init__(self) -> None:
        self.entries: deque[Entry] = deque(maxlen=MOST_ENTRIES)
        self.next_number = 1
        self.page_start = 1
        """The number of the first entry of the present page."""
        self._told_up_to = 1
        self._told_dropped = 0

    def _take_number(self) -> int:
        self.next_number += 1
        return self.next_number - 1

    def skip(self, count: int) -> None:
        """So many entries were dropped before they came here."""
        self.next_number += count

    def start_page(self, number: int) -> None:
        self.page_start = number

    def since(self, number: int) -> list[Entry]:
        recent = itertools.takewhile(lambda entry: entry.number >= number, reversed(self.entries))
        return list(recent)[::-1]

    def numbered(self, number: float) -> Entry:
        for entry in self.since(1):
            if entry.number == number:
                return entry
        raise StepError(Code.NOT_FOUND, "This tab's log has no entry {number:g}. List them first.", number=number)

    def dropped(self, since: int) -> int:
        return self.next_number - since - len(self.since(since))

    def take_overflow(self) -> int:
        """How many entries have been dropped since this was last asked, if more came in that time than are kept."""
        if self._told_up_to == self.next_number:
            return 0
        dropped = self.dropped(1)
        overflow = dropped - self._told_dropped if self.dropped(self._told_up_to) else 0
        self._told_up_to = self.next_number
        self._told_dropped = dropped
        return overflow


class ConsoleLog(Log[ConsoleEntry]):
    def __init__(self) -> None:
        super().__init__()
        self._first_errors: list[ConsoleEntry] = []

    def start_page(self, number: int) -> None:
        super().start_page(number)
        self._first_errors = []

    def since(self, number: int) -> list[ConsoleEntry]:
        pushed_out = [entry for entry in self._first_errors if number <= entry.number < self.entries[0].number]
        return pushed_out + super().since(number)

    def add(self, message: ConsoleMessage) -> None:
        place = message.location
        self.add_line(message.type, message.text, place["url"], place["lineNumber"], message.args)

    def add_error(self, error: Error) -> None:
        self.add_line("error", error.stack or error.message, "", 0)

    def add_line(self, kind: str, text: str, url: str, line_number: int, arguments: Sequence[JSHandle] = ()) -> None:
        location = f"{url[:LONGEST_ENTRY]}:{line_number + 1}" if url else ""
        entry = ConsoleEntry(self._take_number(), kind, text[:LONGEST_ENTRY], location, arguments)
        self.entries.append(entry)
        if entry.level == "error" and len(self._first_errors) < FIRST_ERRORS:
            self._first_errors.append(entry)


class NetworkLog(Log[Exchange]):
    def __init__(self) -> None:
        super().__init__()
        self._by_request: dict[Request, Exchange] = {}

    def add(self, request: Request) -> Exchange:
        if len(self.entries) == MOST_ENTRIES:
            self._by_request.pop(self.entries[0].request, None)
        exchange = self._by_request[request] = Exchange(self._take_number(), request)
        self.entries.append(exchange)
        return exchange

    def find(self, request: Request) -> Exchange | None:
        return self._by_request.get(request)
