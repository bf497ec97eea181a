"""The part of the reader that gets data out of a page."""

from typing import Literal

import msgspec

from .records import Ask, Described

Box = dict[str, float]


class Extent(msgspec.Struct, rename="camel"):
    """How much of a table or list was seen."""

    id: int
    """Of the nearest element that has a line."""
    rows: int
    stated: int
    """How many rows the page says it has: 0 if it does not say, -1 if it does not know."""
    scrolled: bool = False
    cut: Literal["", "rows", "time"] = ""
    has_gaps: bool = False
    lacks_rows: bool = False
    lacks_columns: bool = False


class Markdown(msgspec.Struct, rename="camel"):
    text: str
    extents: list[Extent]
    is_pdf: bool = False


class Fetched(msgspec.Struct, rename="camel"):
    data: bytes = b""
    failure: str = ""
    is_too_large: bool = False


class Table(msgspec.Struct):
    header: list[str] | None
    rows: list[list[str]]
    extent: Extent
    others: list[int]
    """Other tables or lists that may have been meant."""


class Area(Described, rename="camel"):
    is_around: bool


class Scrolled(msgspec.Struct, rename="camel"):
    frame: int = 0
    """If set, nothing was done, and what is meant is in this element's frame."""
    moved: bool = False
    is_page: bool = False
    area: Area | None = None


class ScrollPlace(msgspec.Struct):
    """In pixels."""

    before: float
    after: float
    view: float


class InView(msgspec.Struct):
    ids: list[int]
    frames: list[tuple[int, Box]]


class Mark(msgspec.Struct):
    id: int
    box: Box
    place: tuple[float, float, float] = (0, 0, 1)
    """For a frame: where its viewport starts, and its scale."""


class Marks(msgspec.Struct):
    controls: list[Mark]
    frames: list[Mark]
    scroll: tuple[float, float]
    ratio: float
    """Device pixels for each of CSS."""


class Part(msgspec.Struct):
    """An element within a line of text."""

    id: int
    text: str
    other: str
    """The words of something else that lies at its centre, where a click would land."""


class ContentReader:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    async def markdown(self, element: int | None, most_rows: int, seconds: float) -> Markdown:
        return await self._ask("markdown", {"id": element, "rows": most_rows, "seconds": seconds}, Markdown)

    async def table(self, element: int | None, most_rows: int, seconds: float) -> Table | None:
        """The table or list at, in or around the element; or the document's largest."""
        return await self._ask("table", {"id": element, "rows": most_rows, "seconds": seconds}, Table | None)

    async def stop_reading(self) -> None:
        await self._ask("stopReading", None, None)

    async def partly_rendered(self) -> list[Extent]:
        return await self._ask("partlyRendered", None, list[Extent])

    async def scroll(self, element: int | None, direction: str, tried_frames: list[int]) -> Scrolled | None:
        """None if nothing scrolls that way."""
        request = {"id": element, "direction": direction, "tried": tried_frames}
        return await self._ask("scroll", request, Scrolled | None)

    async def scroll_place(self) -> ScrollPlace | None:
        """Of what was last scrolled, if that can be told."""
        return await self._ask("scrollPlace", None, ScrollPlace | None)

    async def in_view(self, opening: Box | None) -> InView:
        return await self._ask("inView", opening, InView)

    async def marks(self, controls: list[int], frames: list[int], *, whole_page: bool) -> Marks:
        return await self._ask("marks", {"controls": controls, "frames": frames, "wholePage": whole_page}, Marks)

    async def parts_named(self, element: int, text: str) -> list[Part]:
        return await self._ask("partsNamed", {"id": element, "text": text}, list[Part])

    async def pdf_bytes(self, most: int) -> Fetched:
        return await self._ask("pdfBytes", most, Fetched)

    async def boxes(self, elements: list[int]) -> list[list[int]]:
        return await self._ask("boxes", elements, list[list[int]])

    async def ids_within(self, element: int) -> list[int]:
        return await self._ask("idsWithin", element, list[int])
