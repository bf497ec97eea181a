"""What a handler has to say, and the one place that turns it into text."""

from dataclasses import dataclass, field

from ..shared.text import byte_size, cap, clip, masked, quote, well_formed
from ..shared.wire import Image
from . import changes, outline
from .seat import Seat
from .tab import BLANK, Tab

NEW_PAGE_BYTES = 16_000
CHANGES_BYTES = 8_000
RELOAD_BYTES = 2_000


@dataclass
class Reply:
    facts: list[str] = field(default_factory=list[str])
    result: str | None = None
    snapshot: str | None = None
    images: list[Image] = field(default_factory=list[Image])
    pending: list[str] = field(default_factory=list[str])
    page: Tab | None = None
    """The tab whose changes to show."""
    announces_no_change: bool = True

    def say(self, fact: str) -> None:
        self.facts.append(fact)

    def render(self, seat: Seat, limit: int) -> str:
        """Facts and events always fit. The result, then the page, get what is left."""
        events = [*seat.events, *_dialogs(seat)]
        seat.events.clear()
        if self.page:
            events += _console_errors(self.page, seat)
        if self.pending:
            events.append(f"Still pending: {'; '.join(self.pending)}. If the result is missing, use browser_wait_for.")
        words = seat.vocabulary
        facts, events = cap(words.reword("\n".join(self.facts)), limit // 2), list(map(words.reword, events))
        notes = cap("\n".join(["### Events", *(f"- {event}" for event in events)]), limit // 4) if events else ""
        address = _address(self.page, seat, self.snapshot is not None) if self.page else ""
        left = limit - byte_size(facts + notes + address) - 100
        result = (
            ""
            if self.result is None
            else cap(words.result_heading + masked(self.result, seat.context.secrets), left - 1_000 * bool(self.page))
        )
        left -= byte_size(result)
        if self.snapshot is not None:
            page = f"{words.snapshot_heading}\n{self.snapshot}"
        else:
            page = _what_changed(self.page, seat, left, self.announces_no_change and not address) if self.page else ""
        return well_formed(masked("\n".join(filter(None, (facts, result, notes, address, page))), seat.context.secrets))


def describe_dialog(tab: Tab, seat: Seat) -> str:
    assert tab.dialog
    kind = "leave-page prompt" if tab.dialog.type == "beforeunload" else f"{tab.dialog.type} dialog"
    text = f" {quote(tab.dialog.message, 1_000)}" if tab.dialog.message else ""
    place = "" if tab is seat.current else f" in {seat.name(tab)}"
    return f"The {kind}{text} is open{place}: answer it with browser_handle_dialog."


def _dialogs(seat: Seat) -> list[str]:
    return [describe_dialog(tab, seat) for tab in seat.tabs if tab.dialog]


def _console_errors(tab: Tab, seat: Seat) -> list[str]:
    errors = [entry for entry in tab.console.since(tab.seen_console) if entry.level == "error"]
    errors = [entry for entry in errors if "favicon.ico" not in entry.location]
    tab.seen_console = tab.console.next_number
    if not errors:
        return []
    more = f" (and {len(errors) - 1} more: browser_console_messages)" if errors[1:] else ""
    first_line = errors[0].text.partition("\n")[0]
    if first_line.startswith("Failed to load resource"):
        cause = "blocked, or unreachable" if "ERR_SOCKS" in first_line else first_line.partition(": ")[2]
        first_line = f"{clip(errors[0].location.rpartition(':')[0], 100)} did not load: {cause}"
    return [f"Console error: {clip(seat.mask(first_line), 200)}{more}"]


def _address(tab: Tab, seat: Seat, always: bool) -> str:
    address = (tab.url, tab.view.title)
    if address == tab.seen_address and tab.view.main is tab.seen_document and not always:
        return ""
    tab.seen_address = address
    lines = ["### Page", f"- Page URL: {clip(seat.mask(tab.url), 500)}", f"- Page Title: {tab.view.title}"]
    if tab.document and (tab.document.status or 0) >= 400:
        lines.append(f"- HTTP status: {tab.document.status}")
    if len(seat.tabs) > 1:
        lines.append(f"- This is {seat.name(tab)} of your {len(seat.tabs)} tabs")
    return "\n".join(lines)


def _what_changed(tab: Tab, seat: Seat, budget: int, announces_no_change: bool) -> str:
    old, new = tab.seen_lines, tab.view.lines
    same_document = old is not None and tab.seen_document is tab.view.main
    tab.seen_lines, tab.seen_document = new, tab.view.main
    words = seat.vocabulary
    heading, page_budget = words.snapshot_heading, min(budget, NEW_PAGE_BYTES)
    if old is not None and same_document:
        found = [] if old is new else changes.compare(old, new)
        if not found:
            return "The page did not change." if announces_no_change else ""
        # When most of the page is new, the page itself reads better than its changes.
        if changes.size(found) < min(budget, CHANGES_BYTES) or 2 * len(found) < min(len(new), 4_000):
            shown = changes.render(found, seat.refs.issue, min(budget, CHANGES_BYTES), words.format_line)
            return f"### Changes ({changes.LEGEND})\n{shown}"
    elif old and len(old) == len(new) and all(a.content == b.content for a, b in zip(old, new, strict=True)):
        heading, page_budget = f"{heading} (the same content as before, with new refs)", min(budget, RELOAD_BYTES)
    return f"{heading}\n{page_text(tab, seat, outline.fit(outline.fold_options(new), page_budget))}"


def page_text(tab: Tab, seat: Seat, lines: list[outline.Line], longest: int = outline.LONGEST_TEXT) -> str:
    if lines:
        return seat.vocabulary.page(tab.view.title, seat.mask(tab.url), lines, seat.refs.issue, longest)
    if tab.url == BLANK:
        return seat.vocabulary.reword("The tab is blank: use browser_navigate.")
    advice = "It may still be loading: use browser_wait_for, or browser_take_screenshot."
    return seat.vocabulary.reword(f"The page shows nothing. {advice}")
