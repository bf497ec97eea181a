"""What the probe and the reader are asked, and what they answer."""

import json
from collections.abc import Awaitable, Callable
from typing import Any, Literal

import msgspec
from playwright.async_api import Error

from ...shared.replies.records import Element
from .drafts import DraftChanges

Point = tuple[float, float]
Ask = Callable[[str, object, Any], Awaitable[Any]]
"""Calls a method of the reader with one argument, and decodes its answer as the given type."""
Need = Literal["enabled", "editable", "point", "scroll", "guard"]
DropPosition = Literal["on", "before", "after"]


class DocumentGone(Error):
    """The document was left, or its frame removed."""


class Described(msgspec.Struct):
    role: str
    """Or its tag, in angle brackets."""
    name: str
    hint: str
    record: str

    def as_element(self, ref: str = "", frame: str = "") -> Element:
        return Element(role=self.role, name=self.name, hint=self.hint, record=self.record, ref=ref, frame=frame)


class Refused(msgspec.Struct):
    reason: str
    """`gone`, `changed`, `threw`, or one that `steps/checks.py` has words for."""
    other: Described | None = None
    """What is in the way, or what the element now stands for."""
    detail: str = ""
    id: int = 0


class Pending(msgspec.Struct, frozen=True):
    kind: Literal[
        "document",
        "app",
        "resources",
        "request",
        "job",
        "answer",
        "socket",
        "timer",
        "frames",
        "sign",
        "words",
        "unfollowed",
    ]
    label: str = ""
    url: str = ""
    ms: int = 0


class Asked(msgspec.Struct, frozen=True):
    """What a page has asked of the browser."""

    kind: Literal["program", "window", "picker", "passkey", "screen", "payment", "print"]
    detail: str


class Invalid(msgspec.Struct):
    field: Described
    message: str


class Refusal(Exception):
    """The page-side script would not do what was asked."""

    def __init__(self, why: Refused) -> None:
        self.why = why


class FrameStorage(msgspec.Struct):
    origin: str
    whole: bool
    changes: list[tuple[str, str | None]]
    version: int

    def items(self) -> dict[str, str | None]:
        def canonical(text: str) -> str:
            return json.dumps(json.loads(text))

        return {canonical(key): value and canonical(value) for key, value in self.changes}


class Announcement(msgspec.Struct):
    """What the probe says unasked."""

    cookies: bool = False
    leaving: str = ""
    """The origin of a page that is being left."""
    digest: int | None = None
    """Of its localStorage, if that has changed since it was read."""


class StoredInFrame(msgspec.Struct):
    storage: FrameStorage | None
    cookies: bool
    draft: DraftChanges | None


class Look(msgspec.Struct, rename="camel"):
    """A request for an observation."""

    outline: int
    """The version that the worker has."""
    storage: int
    draft: int | None
    """None if no draft is kept."""
    limit: float | None = None
    """How long to wait for the open action, in ms."""
    scrolled: bool = False
    lazy: bool = False
    """Whether the outline may be left out if the DOM has not changed."""
    late: bool = False
    afresh: bool = False
    """Whether nothing of an earlier reading may be reused."""


class Outline(msgspec.Struct):
    version: int
    parts: list[list[Any]]
    """Each is a line, or the start and length of a run of lines of the version before."""
    frames: list[int]
    entered: int
    """How many elements were read, as opposed to reused."""
    obstacle: str
    """Why nothing could be reused."""


class Observation(StoredInFrame, rename="camel"):
    outline: Outline | None
    url: str
    title: str
    focus: int
    invalid: list[Invalid]
    copied: str | None
    chooser: bool
    download: bool
    asked: list[Asked]
    pending: list[Pending]
    missed: Refused | None
    markup: int
    """Grows when HTML has been parsed that may hold closed shadow roots."""
    custom_controls: int
    """How many elements may have an `ElementInternals` that the probe came too late for."""
    restyled: bool = False
    scrolled: bool = False
    first_words: str = ""
    is_unexplained: bool = False
    """It got input, has shown nothing for it, and has made no request in the background."""


class Prepared(msgspec.Struct):
    element: Described
    tag: str
    secret: bool
    privacy: Literal["", "secret", "card"]
    point: Point | None = None
    """None if it was not asked for, or if the element is there for screen readers alone."""
    scrolled: bool = False
    cover: Described | None = None
    """The part of its own widget that lies over it, and takes the press."""


class DragAim(msgspec.Struct, rename="camel"):
    point: Point
    is_placed: bool
    """The page already shows the item where it is wanted."""
    gap: Point | None = None
    """Where the goal's list has made room for it."""


class Landing(msgspec.Struct):
    outcome: Literal["moved", "copied", "unmoved", "gone"]
    list: str = ""
    position: int = 0
    total: int = 0
    previous: str = ""
    next: str = ""
    side: Literal["before", "after", ""] = ""
    """Of the goal, if it is that one's neighbour."""


class DroppedFile(msgspec.Struct):
    name: str
    type: str
    base64: bytes


class Script(msgspec.Struct):
    """The caller's own code, or else a path from `window` to read or to call. `given` are further arguments."""

    source: str = ""
    path: str | None = None
    given: list[Any] | None = None
    observe: Look | None = None
    room: int = 200_000
    """How many values its result may have."""


class Evaluated(msgspec.Struct):
    result: str
    threw: bool
    seen: str | None
    """An observation, as JSON."""
