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
        self.numbers = itertools.count(1)
        self.page_start = 1
        """The number of the first entry of the present page."""

    @property
    def next_number(self) -> int:
        return self.entries[-1].number + 1 if self.entries else 1

    def start_page(self, number: int) -> None:
        self.page_start = number

    def since(self, number: int) -> list[Entry]:
        recent = itertools.takewhile(lambda entry: entry.number >= number, reversed(self.entries))
        return list(recent)[::-1]

    def numbered(self, number: float) -> Entry:
        for entry in self.entries:
            if entry.number == number:
                return entry
        raise StepError(Code.NOT_FOUND, "This tab's log has no entry {number:g}. List them first.", number=number)

    def dropped(self, since: int) -> int:
        return max(0, self.entries[0].number - since) if self.entries else 0


class ConsoleLog(Log[ConsoleEntry]):
    def add(self, message: ConsoleMessage) -> None:
        place = message.location
        location = f"{place['url'][:LONGEST_ENTRY]}:{place['lineNumber'] + 1}" if place["url"] else ""
        self.entries.append(
            ConsoleEntry(next(self.numbers), message.type, message.text[:LONGEST_ENTRY], location, message.args)
        )

    def add_error(self, error: Error) -> None:
        self.entries.append(
            ConsoleEntry(next(self.numbers), "error", (error.stack or error.message)[:LONGEST_ENTRY], "")
        )


class NetworkLog(Log[Exchange]):
    def __init__(self) -> None:
        super().__init__()
        self._by_request: dict[Request, Exchange] = {}

    def add(self, request: Request) -> Exchange:
        if len(self.entries) == MOST_ENTRIES:
            self._by_request.pop(self.entries[0].request, None)
        exchange = self._by_request[request] = Exchange(next(self.numbers), request)
        self.entries.append(exchange)
        return exchange

    def find(self, request: Request) -> Exchange | None:
        return self._by_request.get(request)
