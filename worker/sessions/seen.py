"""What a session was last shown of a tab, against which a reply tells what has changed."""

from ..snapshots.outline import Line
from ..tabs.logs import ConsoleEntry
from ..tabs.tab import Tab
from ..tabs.view import Document


class Seen:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self.lines: list[Line] | None = None
        self._document: Document | None = None
        self._address = ("", "")
        self._next_console_entry = 1

    @property
    def is_same_document(self) -> bool:
        return self.lines is not None and self._document is self._tab.view.main

    def note_page(self) -> None:
        self.lines = self._tab.view.lines
        self._document = self._tab.view.main

    def forget_page(self) -> None:
        self.lines = None

    def note_address(self) -> bool:
        """Whether it is news."""
        address = (self._tab.url, self._tab.view.title)
        is_news = address != self._address or self._document is not self._tab.view.main
        self._address = address
        return is_news

    def take_console_errors(self) -> list[ConsoleEntry]:
        console = self._tab.console
        entries = console.since(max(self._next_console_entry, console.page_start))
        self._next_console_entry = console.next_number
        return [entry for entry in entries if entry.level == "error" and "favicon.ico" not in entry.location]
