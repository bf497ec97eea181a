"""The part of the reader that gets data out of a page."""

from .records import Ask


class ContentReader:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    async def markdown(self, element: int | None) -> str:
        return await self._ask("markdown", element, str)

    async def boxes(self, elements: list[int]) -> list[list[int]]:
        return await self._ask("boxes", elements, list[list[int]])

    async def ids_within(self, element: int) -> list[int]:
        return await self._ask("idsWithin", element, list[int])
