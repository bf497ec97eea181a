"""What a person at the dashboard sees of a session's tabs, and what they do there."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

LEASE_SECONDS = 120
"""A person whose dashboard has been silent for this long is taken to have left."""
MOST_HELD_SECONDS = 900
"""How long a call waits for a person to hand back."""


class OpenDialog(Struct, frozen=True):
    kind: str
    message: str
    default: str
    serial: int
    """Tells it from the next with the same words."""


class TabGlance(Struct, kw_only=True):
    number: int
    title: str
    url: str
    is_current: bool
    opener: int | None = None
    dialog: OpenDialog | None = None


class Chooser(Struct):
    takes_several: bool
    serial: int


class Picture(Struct, kw_only=True):
    jpeg: bytes = b""
    tab: int | None = None
    tabs: list[TabGlance] = []
    dialog: OpenDialog | None = None
    chooser: Chooser | None = None
    shows_secret: bool = False
    needs_reopening: bool = False
    """A crash has taken its tabs, and no call has brought them back yet."""


class Option(Struct):
    label: str
    group: str
    disabled: bool


class Picker(Struct):
    """The list of a `<select>`, or the calendar of an input. The browser draws these where no input reaches."""

    kind: str
    """`select`, or the input's type."""
    label: str
    value: str
    """Of a select, the index of its option."""
    options: list[Option]
    least: str
    most: str
    step: str


class GivenFile(Struct):
    name: Annotated[str, Meta(pattern=r"^[^/\\\x00]{1,255}$")]
    type: str
    data: bytes


class Gesture(Struct, kw_only=True):
    """A place is a share of the picture's width and height."""

    kind: Literal["move", "down", "up", "wheel", "swipe", "key", "text", "paste", "accept", "dismiss", "pick", "files"]
    tab: int | None = None
    """The one that the person saw. Default: the agent's current one."""
    x: float = 0
    y: float = 0
    button: Literal["left", "middle", "right"] = "left"
    count: int = 1
    modifiers: list[Literal["Alt", "ControlOrMeta", "Shift"]] = []
    delta: tuple[float, float] = (0, 0)
    """In pixels; of a swipe, as shares."""
    text: str = ""
    files: list[GivenFile] = []
