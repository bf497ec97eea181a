"""What a handler has to tell, while it runs."""

import itertools

from ...shared.replies.records import (
    Action,
    ActionKind,
    BatchPosition,
    Element,
    Entry,
    Image,
    Output,
    PageSnapshot,
    Phrase,
    Value,
)
from ...shared.tools import CATALOGUE
from ..page.records import Observation
from ..tabs.tab import Tab
from .progress import Progress


class Report:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.output: Output | None = None
        self.snapshot: PageSnapshot | None = None
        self.images: list[Image] = []
        self.pending: list[Phrase] = []
        self.page: Tab | None = None
        """The tab whose changes to show."""
        self.says_no_change = True
        self.restyled = False
        self.scrolled = False
        self.first_words = ""
        self.has_acted = False
        self.position: BatchPosition | None = None
        self.progress: Progress

    def follow(self, progress: Progress) -> None:
        """Before the call runs, and again if it starts over."""
        self.progress = progress
        self.entries = []
        self.position = None

    @property
    def has_result(self) -> bool:
        """Whether the present step has done or given something."""
        step = itertools.takewhile(lambda entry: not isinstance(entry, BatchPosition), reversed(self.entries))
        return self.output is not None or any(True for _ in step)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)

    def say(self, template: str, /, **values: Value) -> None:
        self.add(Phrase(template, values))

    def act(self, kind: ActionKind, target: Element | None = None, /, **values: Value) -> None:
        """To be recorded before the input is sent, since a dialog or a closing tab may end the call during it."""
        self.add(Action(kind, target, values))
        self.has_acted = True
        self.progress.input_follows()

    def input_arrived(self) -> None:
        """The browser has confirmed what was sent so far."""
        self.progress.input_arrived()

    def retract_action(self, *, swallowed: bool = False) -> None:
        """The last one did not happen after all. If its input was `swallowed`, the page never saw it."""
        if swallowed:
            self.progress.input_swallowed()
        del self.entries[max(index for index, entry in enumerate(self.entries) if isinstance(entry, Action))]

    def give(self, output: Output) -> None:
        self.output = output

    def attach(self, image: Image) -> None:
        self.images.append(image)

    def show_changes(self, tab: Tab, pending: list[Phrase] | None = None) -> None:
        self.page = tab
        if pending is not None:
            self.pending = pending

    def note_unread(self, seen: Observation) -> None:
        """Changes that a person may see, and no outline shows."""
        self.restyled |= seen.restyled
        self.scrolled |= seen.scrolled
        self.first_words = seen.first_words or self.first_words

    def show_snapshot(self, tab: Tab, snapshot: PageSnapshot) -> None:
        self.page = tab
        self.snapshot = snapshot

    def show_no_page(self) -> None:
        self.page = None

    def expect_no_change(self) -> None:
        """For a step that is not meant to change the page, and so does not say that it has not."""
        self.says_no_change = False

    def begin_batch_step(self, position: BatchPosition) -> None:
        """What the step before has given stays in its place."""
        self.keep_output()
        if self.snapshot:
            self.add(self.snapshot)
            self.snapshot = None
        self.add(position)
        self.position = position
        self.has_acted = False
        self.progress.expect(CATALOGUE[position.tool], position.number)

    def keep_output(self) -> None:
        if self.output:
            self.add(self.output)
            self.output = None
