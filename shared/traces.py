"""What a step was aimed at and what came of it, in terms that outlive its page. History keeps them; flows use them."""

from typing import Literal

import msgspec
from msgspec import Struct

from .outcomes import WritingRequest
from .text import quote

TARGET_PREFIX = "flow-target="
"""In place of a ref, this is followed by a `FlowTarget` as JSON."""


class FlowTarget(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """An element as a person would point it out. docs/flows.md explains each field."""

    role: str = ""
    name: str = ""
    text: str = ""
    hint: str = ""
    part: str = ""
    record: str | list[str] | dict[str, str] = ""
    column: str = ""
    within: dict[str, str] = {}
    heading: str = ""
    after: str = ""
    before: str = ""
    frame: str = ""
    nth: int = 0
    of: int = 0
    selector: str = ""

    @property
    def record_labels(self) -> list[tuple[str, str]]:
        """Each with the header of its column, if it has one."""
        if isinstance(self.record, dict):
            return list(self.record.items())
        texts = [self.record] if isinstance(self.record, str) else self.record
        return [("", text) for text in texts if text]

    def with_record(self, labels: list[tuple[str, str]]) -> "FlowTarget":
        columns = {column for column, _ in labels}
        if labels and "" not in columns and len(columns) == len(labels):
            return msgspec.structs.replace(self, record=dict(labels))
        texts = [text for _, text in labels]
        return msgspec.structs.replace(self, record=texts if len(texts) > 1 else "".join(texts))

    def as_ref(self) -> str:
        return TARGET_PREFIX + msgspec.json.encode(self).decode()


def in_words(target: FlowTarget) -> str:
    places = {
        "with the hint": target.hint,
        "at the words": target.part,
        "in": " | ".join(text for _, text in target.record_labels),
        "in the column": target.column,
        "under": target.heading,
        "after": target.after,
        "before": target.before,
        "in the frame": target.frame,
    }
    own = target.name or target.text or target.selector
    words = [target.role, own and quote(own)]
    words += [f"{place} {quote(text)}" for place, text in places.items() if text]
    words += [f"in the {role} {quote(name)}" if name else f"in a {role}" for role, name in target.within.items()]
    words.append(f"(number {target.nth} of {target.of})" if target.nth else "")
    return " ".join(filter(None, words)).replace("\\u0000", "…")


Privacy = Literal["unknown", "public", "secret", "card"]


class Aim(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An element that a step has found."""

    ref: str = ""
    element: str = ""
    """With `ref`, as the caller gave them."""
    target: FlowTarget
    other_labels: list[tuple[str, str]] = []
    """Each of these alone would name its record too."""
    record_role: str = ""
    headers: list[str] = []
    """Of its table, if it takes a column to tell the element or its row from another."""
    words: str = ""
    """Those of an element that is read, and that `target` names without them."""
    selector: str = ""
    """By which it was read. That says more than a place among its like."""
    frames: list[tuple[str, str]] = []
    """The name and address of each frame around it, from the outside in."""
    kind: str = ""
    """Of a field that is no plain text box."""
    privacy: Privacy = "unknown"
    is_filled: bool = False
    """As one field of a form. The step may have failed at a later one."""


class Shown(Struct, frozen=True):
    kind: Literal["dialog", "alert", "status", "heading", "text", "control", "record"]
    text: str


class Effect(Struct, frozen=True, kw_only=True, omit_defaults=True):
    has_changed: bool = False
    shown: list[Shown] = []
    """Words that the page did not have before."""
    gone: list[str] = []
    has_complaint: bool = False
    """An alert has come up, or a field has turned invalid."""
    state: str = ""
    """Of the target, if that is another than before."""
    dialog: str | None = None
    chooser: bool = False
    download: bool = False
    tab: bool = False
    status: int | None = None
    requests: list[WritingRequest] = []
    holds_other: bool = False
    """A field has made something else of what was typed."""
    is_pending: bool = False


class Trace(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Of one call, or of one step of a batch."""

    seconds: float = 0
    is_done: bool = False
    url_before: str = ""
    url: str = ""
    tab: int | None = None
    """The index of the tab that the call names, if it names one."""
    aims: list[Aim] = []
    focus_privacy: Privacy = "unknown"
    """Of the field that got its keys."""
    namesakes: list[str] = []
    """The page's own controls and headings that had the words which were then typed."""
    effect: Effect = Effect()


class Expectation(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What must come of a flow's step. docs/flows.md explains each field."""

    url: str = ""
    shows: list[str] = []
    gone: list[str] = []
    state: str = ""
    dialog: str | None = None
    chooser: bool = False
    download: bool = False
    tab: bool = False
    sends: list[str] = []
    changes: bool = False
    allows: list[Literal["complaint", "error_page", "failed_request", "other_text"]] = []
