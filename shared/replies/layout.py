"""Puts a result's records together into one reply, within its limit."""

import sys
from collections.abc import Sequence

from ..errors import FleetError
from ..text import byte_size, well_formed
from . import wording
from .capping import cap, rows_that_fit
from .devtools import DevtoolsRenderer
from .playwright import PlaywrightRenderer
from .records import (
    LONGEST_TEXT,
    Action,
    BatchPosition,
    Changes,
    Entry,
    Excerpt,
    Listing,
    Note,
    Output,
    Page,
    PageSnapshot,
    Phrase,
    SavedFile,
    ScriptValue,
    Secrets,
    ShownLine,
    StepResult,
    TabList,
    Text,
)
from .renderer import Renderer, as_block

DIALECTS: dict[str, type[Renderer]] = {"playwright": PlaywrightRenderer, "devtools": DevtoolsRenderer}
SPARE_CHARACTERS = 2_000
"""A worker sends this much more of a long text than can be shown, so that a secret is never cut before it is masked."""
_NOTE_BYTES = 120
_BYTES_FOR_PAGE = 1_000
_LONGEST_ECHO = 100
_CLIPPED_ECHO = 40


def render(result: StepResult, dialect: str, limit: int, notices: Sequence[str] = ()) -> str:
    """The failure, what was done and the events always fit. The output, then the page, get what is left."""
    renderer = DIALECTS[dialect](result.secrets)
    failure = result.failure and FleetError(result.failure.code, renderer.phrase(result.failure.message))
    notes = [renderer.fill("Note: {notice}", {"notice": notice}) for notice in notices]
    start = cap(_joined([str(failure or ""), *notes]), limit * 3 // 4)
    left = limit - byte_size(start)
    done = cap(_joined([entry_text(renderer, each, result.page, left // 2) for each in result.entries]), left // 2)
    events = cap(_events(renderer, result), left // 4)
    address = cap(_address(renderer, result.page), left // 4)
    left -= byte_size(done + events + address) + 10
    output = ""
    if result.output:
        room = left - min(_BYTES_FOR_PAGE, left // 4) if result.view else left
        output = renderer.RESULT_HEADING + output_text(renderer, result.output, room - len(renderer.RESULT_HEADING))
    view = _view(renderer, result, left - byte_size(output))
    return cap(well_formed(_joined([start, done, output, events, address, view])), limit)


def render_error(error: FleetError, limit: int) -> str:
    """For a call that never reached a page."""
    return cap(well_formed(str(error)), limit)


def render_file(content: Output | PageSnapshot, dialect: str, secrets: Secrets, page: Page | None) -> bytes:
    """Whole, for a caller who has named a file for it."""
    renderer = DIALECTS[dialect](secrets)
    if isinstance(content, ScriptValue):
        text = renderer.mask.requested(content.json)
    elif isinstance(content, Text):
        text = masked_text(renderer, content)
    else:
        text = entry_text(renderer, content, page, sys.maxsize)
    try:
        return text.encode(errors="surrogateescape")  # A response's body need not be UTF-8.
    except UnicodeEncodeError:
        return well_formed(text).encode()


def _joined(parts: Sequence[str]) -> str:
    return "\n".join(filter(None, parts))


def entry_text(renderer: Renderer, entry: Entry, page: Page | None, limit: int) -> str:
    match entry:
        case Action():
            return renderer.action(entry)
        case Phrase():
            return renderer.phrase(entry)
        case SavedFile():
            size = "" if entry.size is None else f" ({entry.size:,} bytes)"
            return renderer.fill("{what} {path:path}", {"what": entry.what, "path": entry.path}) + size
        case TabList():
            return renderer.tab_list(entry.tabs)
        case BatchPosition():
            return f"Step {entry.number} of {entry.total}: {entry.tool}"
        case PageSnapshot():
            return _snapshot(renderer, entry, page, limit)
        case _:
            return output_text(renderer, entry, limit)


def masked_text(renderer: Renderer, output: ScriptValue | Text) -> str:
    if isinstance(output, ScriptValue):
        text = renderer.mask.requested(output.json)
    else:
        text = renderer.mask.page_text(output.text) if output.is_page else renderer.mask.field(output.text)
    return text[:-SPARE_CHARACTERS] if output.size else text


def output_text(renderer: Renderer, output: Output, limit: int) -> str:
    match output:
        case ScriptValue():
            text = masked_text(renderer, output)
            return renderer.script_value(cap(text, limit - len(renderer.script_value("")), output.size))
        case Text():
            rest = f"\n[Cut: {output.remaining:,} more characters. Go on with offset={output.next_offset}.]"
            rest = rest if output.remaining else ""
            return cap(as_block(masked_text(renderer, output)), limit - len(rest), output.size) + rest
        case Listing():
            return _listing(renderer, output, limit)
        case Excerpt():
            return cap("\n".join(renderer.outline(output.lines, LONGEST_TEXT, None)), limit)


def _listing(renderer: Renderer, listing: Listing, limit: int) -> str:
    rows = [renderer.phrase(entry) for entry in listing.entries]
    if listing.dropped is None:
        return cap("\n".join(rows), limit)
    older = len(rows) - rows_that_fit(rows[::-1], limit - _NOTE_BYTES)
    note = f"[Cut: {listing.dropped + older:,} older entries are not shown.]" if listing.dropped + older else ""
    return _joined([note, *rows[older:]])


def _events(renderer: Renderer, result: StepResult) -> str:
    rows = [renderer.event(event) for event in result.events]
    if result.pending:
        pending = "; ".join(map(renderer.phrase, result.pending))
        rows.append(f"Still pending: {pending}. {renderer.fill(wording.AFTER_PENDING)}")
    return "\n".join(["### Events", *(f"- {row}" for row in rows)]) if rows else ""


def _address(renderer: Renderer, page: Page | None) -> str:
    if not (page and page.is_news):
        return ""
    rows = [
        "### Page",
        renderer.fill("- Page URL: {url:500}\n- Page Title: {title}", {"url": page.url, "title": page.title}),
    ]
    if page.status and page.status >= 400:
        rows.append(f"- HTTP status: {page.status}")
    if page.tabs > 1:
        rows.append(f"- This is {renderer.tab_name(page.tab)} of your {page.tabs} tabs")
    return "\n".join(rows)


def _echoes(result: StepResult, lines: Sequence[ShownLine]) -> set[str]:
    """The refs of fields that hold a long text as it was typed. Any other outcome is a failure, or has a sentence."""
    actions = [entry for entry in result.entries if isinstance(entry, Action)]
    if result.failure or len(actions) < len(result.entries):
        return set()
    typed = {action.target.ref for action in actions if action.kind == "typed" and action.target}
    fields = [line for line in lines if line.role == "textbox" and line.marker == "~"]
    if typed == {""} and len(fields) == 1:  # The keys went to an editor's hidden field, which has no ref.
        typed = {fields[0].ref}
    return {line.ref for line in fields if line.ref in typed and len(line.text) > _LONGEST_ECHO}


def _view(renderer: Renderer, result: StepResult, limit: int) -> str:
    match result.view:
        case None:
            return ""
        case Changes(lines=[], unread=unread):
            if result.pending:
                return "Nothing has changed yet."
            return renderer.fill(unread.template, unread.values) if unread else "The page did not change."
        case Changes(lines=lines):
            echoes = _echoes(result, lines)
            rows = [
                f"{line.marker} {renderer.line(line, _CLIPPED_ECHO if line.ref in echoes else LONGEST_TEXT)}"
                for line in lines
            ]
            used = {line.marker for line in lines}
            legend = ", ".join(f"{marker} {word}" for marker, word in wording.MARKERS.items() if marker in used)
            return _within(renderer, [f"### Changes ({legend})" if legend else "### Changes", *rows], limit)
        case PageSnapshot() as snapshot:
            same = " (the same content as before, with new refs)" if snapshot.is_unchanged else ""
            heading = f"{renderer.SNAPSHOT_HEADING}{same}\n"
            return heading + _snapshot(renderer, snapshot, result.page, limit - len(heading))


def _snapshot(renderer: Renderer, snapshot: PageSnapshot, page: Page | None, limit: int) -> str:
    if not snapshot.lines:
        return renderer.fill(wording.EMPTY_SNAPSHOTS[snapshot.if_empty])
    return _within(renderer, renderer.outline(snapshot.lines, snapshot.longest, page), limit)


def _within(renderer: Renderer, rows: list[str], limit: int) -> str:
    """The worker has chosen lines that fit. Masks, and a dialect with longer lines, can undo that."""
    if rows_that_fit(rows, limit) < len(rows):
        note = renderer.line(ShownLine(0, "", note=Note("rest")), 0)
        rows = [*rows[: rows_that_fit(rows, limit - _NOTE_BYTES)], note]
    return "\n".join(rows)
