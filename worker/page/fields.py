"""The part of the reader that fills fields, and tells what they hold."""

import msgspec

from .records import Ask


class Option(msgspec.Struct):
    label: str
    value: str
    disabled: bool


class Options(msgspec.Struct):
    multiple: bool
    options: list[Option]


class FieldReader:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    async def enter_field(self, element: int, text: str, *, slowly: bool) -> bool:
        """Makes a field ready for the keyboard. False if it takes no keys, and has been given the text as its value."""
        return await self._ask("enterField", {"id": element, "text": text, "slowly": slowly}, bool)

    async def enter_secret(self, element: int, text: str) -> bool:
        """Whether the field holds all of it. No other document can get it, since this call is bound to ours."""
        return await self._ask("enterSecret", {"id": element, "text": text}, bool)

    async def focus_is_secret(self) -> bool:
        return await self._ask("focusIsSecret", None, bool)

    async def field_value(self, element: int) -> str | None:
        return await self._ask("fieldValue", element, str | None)

    async def held_values(self, element: int) -> list[str]:
        return await self._ask("heldValues", element, list[str])

    async def is_checked(self, element: int) -> bool | None:
        return await self._ask("isChecked", element, bool | None)

    async def options(self, element: int) -> Options:
        return await self._ask("listOptions", element, Options)

    async def select(self, element: int, indexes: list[int]) -> None:
        await self._ask("selectOptions", {"id": element, "indexes": indexes}, None)
