"""The part of the reader that serves a person at the dashboard."""

from typing import Literal

from ...shared.viewing import Picker
from .records import Ask

Pasted = Literal["absent", "taken", "line", "lines"]
"""The focus is in another document; the page has dealt with the paste itself; or what the field takes."""


class PersonReader:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    async def open_picker(self) -> Picker | None:
        return await self._ask("openPicker", None, Picker | None)

    async def pick(self, value: str) -> bool:
        return await self._ask("pick", value, bool)

    async def focused_secret(self) -> str | None:
        """What the field with the focus holds, if that is one for a password."""
        return await self._ask("focusedSecret", None, str | None)

    async def offer_paste(self, text: str) -> Pasted:
        return await self._ask("offerPaste", text, Pasted)
