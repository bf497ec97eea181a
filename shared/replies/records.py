"""What a worker answers with. A string in a record is data, often a page's, and is never read back by our code."""

from typing import Literal

from msgspec import Struct, field

from ..errors import Code
from ..traces import Trace


class Record(Struct, tag=True, omit_defaults=True):
    pass


class Element(Record, kw_only=True):
    role: str
    name: str = ""
    hint: str = ""
    """What its author called it, if it has no name."""
    ref: str = ""
    record: str = ""
    """The words by which the row or item around it is known."""
    frame: str = ""
    """The address of its frame, unless that is the top one."""


class TabName(Record):
    """Each dialect has its own way to number tabs."""

    index: int
    number: int


class Phrase(Record):
    """A sentence of ours, with a place for each value. `wording.py` says how a place may be written."""

    template: str
    values: "Values" = {}


Value = str | int | float | Element | TabName | Phrase | list[str | Phrase]
Values = dict[str, Value]


def phrase(template: str, /, **values: Value) -> Phrase:
    return Phrase(template, values)


ActionKind = Literal[
    "navigated", "clicked", "double_clicked", "hovered", "dragged", "dropped", "typed", "typed_secret", "typed_keys",
    "pressed", "selected", "chose_files", "cancelled_chooser", "accepted_dialog", "dismissed_dialog", "moved_mouse",
    "clicked_point", "dragged_mouse", "held_button", "released_button", "turned_wheel", "set", "scrolled",
    "dragged_before", "dragged_after",
]  # fmt: skip


class Action(Record):
    kind: ActionKind
    target: Element | None = None
    values: Values = {}


EventKind = Literal[
    "dialog_open", "chooser_open", "console_error", "console_message", "popup_opened", "popup_refused", "popup_lost",
    "tab_closed", "back_in_opener",
    "tab_withdrawn", "tab_lost", "tab_reloaded", "tab_left_blank", "form_not_resent", "script_ended", "downloaded",
    "download_failed", "download_elsewhere", "offline", "prompt_dismissed", "prompt_open",
    "flooded", "tab_ended", "state_lost", "writes_held", "dialog_dismissed", "load_failed", "led_elsewhere",
    "still_reopening",
]  # fmt: skip


class TabEvent(Record):
    """Something that happened beside the step, or since the last one."""

    kind: EventKind
    values: Values = {}


class SavedFile(Record):
    what: Phrase
    path: str
    size: int | None = None


class TabInfo(Record, kw_only=True):
    name: TabName
    title: str
    url: str
    is_current: bool
    is_owned: bool
    context: str


class TabList(Record):
    tabs: list[TabInfo]


class BatchPosition(Record):
    """What follows belongs to this step of a batch."""

    number: int
    total: int
    tool: str


class LineState(Struct, array_like=True, frozen=True):
    name: str
    value: str = ""
    is_text: bool = False
    """Whether the value is the page's own words."""


class Note(Struct, frozen=True):
    """Stands in an outline for what is not shown."""

    kind: Literal[
        "lines", "options", "alike", "removed", "changes", "rest", "frame_silent", "frame_private", "frames", "thinned",
        "emptied", "thinned_long", "covered", "uncovered", "repeated", "repeats", "beside",
    ]  # fmt: skip
    count: int = 0
    offset: int = 0
    role: str = ""
    first: str = ""
    """With `last`, the page's words at the two ends of what it stands for."""
    last: str = ""


PLAIN_CELLS = {"cell", "gridcell", "rowheader"}
WRAPPERS = {"text", "generic", "paragraph", "code", "list", "listitem", "group"}


class ShownLine(Struct, array_like=True, gc=False):
    depth: int
    role: str
    name: str = ""
    states: list[LineState] = []
    text: str = ""
    beyond: int = 0
    """How many more characters its text has."""
    ref: str = ""
    marker: str = ""
    """In a list of changes: `+`, `~`, `>`, `x`, or a space for context."""
    note: Note | None = None
    is_control: bool = False
    cells: "list[list[ShownLine]]" = []
    """Of a table row that is one line: each cell, followed by what is in it."""

    @property
    def is_plain(self) -> bool:
        """Whether its words are all that a row has to say of it."""
        if self.is_control or self.states or self.note:
            return False
        return not (self.name and self.text) if self.role in PLAIN_CELLS else not self.name and self.role in WRAPPERS


LONGEST_NAME = 500
LONGEST_TEXT = 2_000


class PageSnapshot(Record, kw_only=True):
    lines: list[ShownLine]
    longest: int = LONGEST_TEXT
    is_unchanged: bool = False
    """A new document with the content of the last."""
    if_empty: Literal["blank", "nothing", "no_match"] = "nothing"
    is_observation: bool = False
    """Programs get its text as the result."""
    target_id: str = ""
    """Of an observation's tab. One that was brought back after a crash has another."""


class Changes(Record):
    lines: list[ShownLine]
    unread: Phrase | None = None
    """With no lines: what a person may yet have seen change."""


class ScriptValue(Record):
    json: str
    """Or `undefined`."""
    size: int = 0
    """In bytes, if `json` is only its start."""


class Text(Record):
    text: str
    size: int = 0
    """In bytes, if `text` is only its start."""
    is_page: bool = False
    """It is what the page shows, not what it sent or stored."""
    remaining: int = 0
    next_offset: int = 0
    format: str = ""


class Listing(Record):
    entries: list[Phrase]
    dropped: int | None = None
    """For a log, of which the newest entries are shown: how many older ones are no longer kept."""


class Excerpt(Record):
    lines: list[ShownLine]


Output = ScriptValue | Text | Listing | Excerpt
Entry = Action | Phrase | SavedFile | TabList | BatchPosition | PageSnapshot | ScriptValue | Text | Listing | Excerpt


class Page(Record, kw_only=True):
    url: str
    title: str
    status: int | None = None
    tab: TabName
    tabs: int
    is_news: bool = False
    """Whether the session has yet to be told of this address."""


class Image(Struct):
    data: bytes
    mime_type: str


class Failure(Struct):
    code: Code
    message: Phrase


class Secrets(Struct, kw_only=True, omit_defaults=True):
    accounts: list[str] = []
    passwords: list[str] = []
    """What was typed into password fields."""
    words: list[str] = []
    """Passwords that their page already showed, such as `admin`. Hiding each mention would give them away."""


class StepResult(Struct, kw_only=True, omit_defaults=True):
    entries: list[Entry] = []
    """What was done, in order."""
    output: Output | None = None
    events: list[TabEvent] = []
    pending: list[Phrase] = []
    page: Page | None = None
    view: PageSnapshot | Changes | None = None
    whole_view: list[ShownLine] = []
    """The page with what `view` does not repeat, for programs that look up an element in a reply."""
    images: list[Image] = []
    failure: Failure | None = None
    secrets: Secrets = field(default_factory=Secrets)
    next_ref: int = 0
    told_downloads: list[str] = []
    """The ids of those that `events` report."""
    traces: list[Trace] = []
    """If the call asked for them: its own, or one for each step of its batch that was begun."""
    field_secrets: list[str] = []
    """What password fields have held, whoever put it there. Only a record hides these."""
