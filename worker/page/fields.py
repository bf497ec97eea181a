"""The part of the reader that fills fields, and tells what they hold."""

from typing import Literal

import msgspec

from .records import Ask

Kind = Literal["text", "editor", "select", "datalist", "dropdown", "slider", "toggle", "segment", "segments", "none"]
"""A `segment` is a part of a date or time, such as its month, and `segments` is the group of them."""
PasteWay = Literal["text", "markup", "edit"]
"""As plain text, as a paragraph for each line, or as an edit by the browser that the editor is not asked about."""


class Field(msgspec.Struct, rename="camel"):
    """The field that an element stands for: itself, its label's control, or the working part of its widget."""

    id: int
    kind: Kind
    takes_text: bool
    concealed: bool
    """It is a select that the page hides behind a picture of its own."""
    key_sink: bool
    """It takes the keys for an editor that draws its text elsewhere."""
    is_virtual: bool
    """It is an editor that may hold more lines than it draws."""
    is_terminal: bool
    is_part: bool
    """It is a paragraph, say, of a larger editor."""
    boxes: int
    """How many fields of one character stand in a row from here on."""


class Entered(msgspec.Struct):
    outcome: Literal["ready", "focused", "filled", "read_only"]
    """`ready` for the keyboard; `focused`, with the caret wherever its editor has it; `filled` with no keys."""
    before: str
    boxes: int = 0


class DrawnText(msgspec.Struct, rename="camel"):
    text: str
    is_virtual: bool


class Segment(msgspec.Struct):
    text: str
    """Its value as it is shown, or its placeholder."""
    now: float | None
    most: float | None


class Option(msgspec.Struct):
    label: str
    value: str
    disabled: bool
    selected: bool


class Options(msgspec.Struct):
    multiple: bool
    options: list[Option]


class DropdownState(msgspec.Struct, rename="camel"):
    name: str
    """That of the hidden select behind it, which the label is for."""
    hidden: bool
    standing: bool
    """It is a list itself, and never closes."""
    open: bool
    options: int
    multiple: bool
    """It says that it takes several. Not all that do say so."""
    searchable: bool
    in_dialog: bool
    text: str
    """What its own input holds, which may be a choice or only a search."""
    shown: list[str]
    """The pieces of text in its box."""
    chips: list[str]
    """Those of them that have a cross to remove them."""
    marked: list[str] | None
    """The options on show that are marked as selected, if any has such a state."""
    backing: list[str] | None
    """What is selected in the hidden select behind it, if there is one that names its options."""


class DrawnOption(msgspec.Struct):
    id: int
    label: str
    disabled: bool
    marked: bool | None
    highlighted: bool
    role: str


class OptionSearch(msgspec.Struct):
    option: DrawnOption | None
    labels: list[str]
    """Those that were seen in its place."""
    whole: bool
    """The list was seen to its end."""


class Opener(msgspec.Struct, rename="camel"):
    id: int
    by_keys: bool
    """The control lies under its own value, so that `id` is the box around it."""
    reachable: bool


class SliderState(msgspec.Struct, rename="camel"):
    now: float
    least: float
    most: float
    step: float
    """0 if it is not stated."""
    text: str
    native: bool
    vertical: bool
    read_only: bool
    focused: bool


class FieldReader:
    """What tells a state gives None once the field has left the page."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    async def inspect(self, element: int) -> Field:
        return await self._ask("inspectField", element, Field)

    # Text.

    async def enter_field(self, element: int, text: str, *, slowly: bool) -> Entered:
        return await self._ask("enterField", {"id": element, "text": text, "slowly": slowly}, Entered)

    async def enter_code_box(self, first: int, index: int) -> None:
        await self._ask("enterCodeBox", {"id": first, "index": index}, None)

    async def enter_secret(self, element: int, text: str) -> bool:
        """Whether the field holds all of it. No other document can get it, since this call is bound to ours."""
        return await self._ask("enterSecret", {"id": element, "text": text}, bool)

    async def focus_is_secret(self) -> bool:
        return await self._ask("focusIsSecret", None, bool)

    async def shows_password(self) -> bool:
        return await self._ask("showsPassword", None, bool)

    async def focus_privacy(self) -> str:
        return await self._ask("focusPrivacy", None, str)

    async def field_value(self, element: int) -> str | None:
        return await self._ask("fieldValue", element, str | None)

    async def code_value(self, first: int) -> str | None:
        """What a row of boxes holds together. None if it is no such row."""
        return await self._ask("codeValue", first, str | None)

    async def held_values(self, element: int) -> list[str]:
        return await self._ask("heldValues", element, list[str])

    async def editor_text(self, editor: int) -> DrawnText | None:
        return await self._ask("drawnText", editor, DrawnText | None)

    async def focus_editor(self, editor: int) -> None:
        """And selects what is drawn of its text."""
        await self._ask("focusEditor", editor, None)

    async def paste(self, editor: int, text: str, way: PasteWay) -> bool:
        """Over the selection. False if the editor has not taken it."""
        return await self._ask("paste", {"id": editor, "text": text, "way": way}, bool)

    async def copy(self, editor: int) -> str | None:
        """The selection, if the editor tells it."""
        return await self._ask("copy", editor, str | None)

    async def segments(self, element: int) -> list[Segment]:
        """All of a group's, or this one and those after it."""
        return await self._ask("listSegments", element, list[Segment])

    async def enter_segment(self, element: int, index: int, *, afresh: bool) -> None:
        await self._ask("enterSegment", {"id": element, "index": index, "afresh": afresh}, None)

    # Choices.

    async def is_checked(self, element: int) -> bool | None:
        return await self._ask("isChecked", element, bool | None)

    async def options(self, element: int) -> Options | None:
        return await self._ask("listOptions", element, Options | None)

    async def select(self, element: int, indexes: list[int]) -> None:
        await self._ask("selectOptions", {"id": element, "indexes": indexes}, None)

    async def note_other_lists(self, dropdown: int) -> None:
        """A list that appears from now on is taken for its own, if it names none."""
        await self._ask("noteOtherLists", dropdown, None)

    async def dropdown_state(self, dropdown: int) -> DropdownState | None:
        return await self._ask("dropdownState", dropdown, DropdownState | None)

    async def dropdown_opener(self, dropdown: int) -> Opener:
        return await self._ask("dropdownOpener", dropdown, Opener)

    async def await_fade(self, dropdown: int) -> bool:
        """Whether its list was still on the screen after it had closed."""
        return await self._ask("awaitFade", dropdown, bool)

    async def focus_dropdown(self, dropdown: int) -> None:
        await self._ask("focusDropdown", dropdown, None)

    async def blur_dropdown(self, dropdown: int) -> None:
        await self._ask("blurDropdown", dropdown, None)

    async def enter_search(self, dropdown: int) -> str | None:
        """Selects the text of its search field, and gives that. None if it has no such field."""
        return await self._ask("enterSearch", dropdown, str | None)

    async def find_option(self, dropdown: int, wanted: str, seconds: float = 0) -> OptionSearch:
        """Scrolls through the list for up to `seconds`."""
        return await self._ask("findOption", {"id": dropdown, "wanted": wanted, "limit": seconds * 1000}, OptionSearch)

    async def chip_remover(self, dropdown: int, label: str) -> int | None:
        return await self._ask("chipRemover", {"id": dropdown, "label": label}, int | None)

    # Sliders.

    async def slider_state(self, slider: int, *, drawn: bool = False) -> SliderState | None:
        """`drawn` waits for the next frame first."""
        return await self._ask("sliderState", {"id": slider, "drawn": drawn}, SliderState | None)

    async def focus_slider(self, slider: int) -> None:
        await self._ask("focusSlider", slider, None)

    async def slide_to(self, slider: int, value: float, *, final: bool) -> None:
        await self._ask("slideTo", {"id": slider, "value": value, "final": final}, None)
