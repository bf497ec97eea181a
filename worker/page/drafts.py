"""The part of the reader that tells a document's draft, and puts one back."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

import msgspec

Kind = Literal["text", "select", "checkbox", "radio", "rich", "file", "toggle", "choice", "dropdown", "slider", "code"]
"""`rich` and `code` are editors, the second of which draws only some lines. `toggle` and `choice` are ARIA's."""
PUT_BY_READER = ("text", "select", "checkbox", "radio", "rich")


class Place(msgspec.Struct, frozen=True):
    """As `reader/places.js` knows a field."""

    type: str
    name: str
    id: str
    label: str
    record: str
    index: int
    twins: int


class Entry(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """A field that holds something else than its page gave it."""

    number: int
    """In the order of their first edits."""
    place: Place
    kind: Kind
    value: str | None
    """None if it is not known, or must not be stored."""
    markup: str
    initial: str
    source: Literal["agent", "page"]
    """The page changes a field in answer to input elsewhere."""
    presence: Literal["shown", "hidden", "removed"]
    privacy: Literal["", "secret", "card"]
    is_focused: bool
    form: int
    address: str
    """Origin and path of the page when the field was last in it."""
    is_sent: bool = False
    """A request that writes has left since its last edit."""


class Scroll(msgspec.Struct, frozen=True):
    path: list[str] | None
    """To a box, or None for the page."""
    x: int
    y: int


class Draft(msgspec.Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """What a reload would take from a document."""

    entries: list[Entry] = []
    is_overfull: bool = False
    scrolls: list[Scroll] = []
    state: str = ""
    """`history.state`, as JSON."""


class DraftChanges(msgspec.Struct):
    version: int
    draft: Draft | None
    session: str | None
    """The pairs of its sessionStorage, as JSON."""
    origin: str


class FieldState(msgspec.Struct, rename="camel"):
    is_found: bool
    held: str | None = None
    has_shape: bool = True
    """An editor has the formatting that it had."""
    is_shown: bool = False
    is_remembered: bool = False
    """The field is not there, but its text is in the page, its address or its storage."""


class Comparison(msgspec.Struct, rename="camel"):
    fields: list[FieldState]
    timers_in: float
    """Milliseconds until the last timer that refilling has started."""


class DraftReader:
    def __init__(self, ask: Callable[[str, object, Any], Awaitable[Any]]) -> None:
        self._ask = ask

    async def begin(self, values: list[str]) -> None:
        """From here on, what an action sends over a socket is held back, and so is a message with one of `values`."""
        await self._ask("beginRefill", values, None)

    async def hold_messages(self, values: list[str] | None) -> int:
        """From here on only those with one of `values`, or none at all. How many have been held so far."""
        return await self._ask("holdMessages", None if values is None else {"values": values, "isStrict": False}, int)

    async def compare(self, entries: list[Entry]) -> Comparison:
        return await self._ask("compareDraft", entries, Comparison)

    async def refill(self, entries: list[Entry]) -> list[int]:
        """The numbers of those that could be given their value."""
        return await self._ask("refill", entries, list[int])

    async def element_of(self, entry: Entry) -> int | None:
        return await self._ask("idOfEntry", entry, int | None)

    async def focus(self, entry: Entry) -> None:
        await self._ask("focusEntry", entry, None)

    async def scroll_back(self, scrolls: list[Scroll]) -> float:
        """By how many windows the page falls short."""
        return await self._ask("scrollBack", scrolls, float)
