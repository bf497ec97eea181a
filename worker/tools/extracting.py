"""browser_read: a page as Markdown, its tables and lists whole, and files."""

import asyncio
import contextlib
import re
import weakref
from collections.abc import Generator, Sequence
from dataclasses import dataclass

from playwright.async_api import Error

from ...shared.errors import Code
from ...shared.replies.masking import Masker
from ...shared.replies.records import Phrase, Text, phrase
from ...shared.tools import browser
from ..errors import StepError, phrase_of
from ..page.content import Extent, Table
from ..snapshots import tables
from ..steps.step import Step
from ..steps.targets import Target
from ..tabs.tab import Tab
from ..tabs.view import Document
from . import documents
from .editors import undrawn_text
from .handlers import handler
from .reading import HEADROOM, name_of_part, scope_of

MOST_ROWS = 10_000
"""Of one virtual table or list."""
SPARE_SECONDS = 3.0
"""Of the call's time, for scrolling back and for the reply."""
MOST_NOTES = 5
_FRAME_PLACEHOLDER = re.compile("\ufdd3(\\d+)\ufdd3")


@dataclass(frozen=True)
class Reading:
    text: str
    notes: Sequence[Phrase] = ()
    is_costly: bool = False


@dataclass(frozen=True)
class _Kept:
    """A reading that took scrolling or parsing, for the calls that go on from an offset."""

    request: tuple[str, int | None]
    page: list[tuple[str, str]]
    reading: Reading


_kept = weakref.WeakKeyDictionary[Document, _Kept]()


@contextlib.contextmanager
def _stopping_if_cancelled(tab: Tab, document: Document) -> Generator[None]:
    try:
        yield
    except asyncio.CancelledError:
        tab.tasks.spawn(document.reader.content.stop_reading(), Error)
        raise


def _shortfall(extent: Extent) -> str:
    if extent.cut == "rows":
        return "Cut: {part} goes on after {rows:#row}, which is the limit. Filter it, or use the page's own export."
    if extent.cut == "time":
        return "Cut: the call's time (--timeout-call) ran out after {rows:#row} of {part}. Filter it, or allow more."
    if extent.lacks_rows:
        return "Incomplete: {part} renders only {rows:#row}, and scrolls in its own way. Go on with {browser_scroll}."
    if extent.has_gaps:
        return "Incomplete: some rows of {part} did not load in time, so {rows:#row} were read. Try again."
    # Pages differ on whether the header counts.
    if extent.stated > extent.rows + 1:
        return "Incomplete: {part} says it has {stated:#row}, and shows {rows:,}. The rest may be on its other pages."
    if extent.stated < 0:
        return "{part} shows {rows:#row}, and does not know how many more it has."
    return ""


class Extraction:
    def __init__(self, step: Step, tab: Tab) -> None:
        self._step = step
        self._tab = tab
        self.notes: list[Phrase] = []
        self.is_costly = False

    @property
    def _seconds(self) -> float:
        left = self._step.deadline.seconds_left
        return max(left - SPARE_SECONDS, left / 2)

    def _note(self, document: Document, extent: Extent, *, always: bool) -> None:
        self.is_costly |= extent.scrolled
        template = _shortfall(extent)
        if not template and extent.scrolled:
            template = "Read all {rows:#row} of {part} by scrolling through it and back. Its rows may have new refs."
        if not template and always:
            template = "Read {rows:#row} of {part}."
        if template:
            part = name_of_part(self._step, self._tab, document.base + extent.id)
            self.notes.append(phrase(template, part=part, rows=extent.rows, stated=extent.stated))

    async def _pdf(self, document: Document) -> str:
        try:
            text, notes = await documents.text_of_shown_pdf(self._step, self._tab, document)
        except StepError as error:
            if not document.parent:
                raise
            text, notes = "", [phrase("A PDF in the page is left out. {cause}", cause=phrase_of(error))]
        self.notes += notes
        self.is_costly = True
        return text

    async def markdown(self, document: Document, element: int | None) -> str:
        with _stopping_if_cancelled(self._tab, document):
            found = await document.reader.content.markdown(element, MOST_ROWS, self._seconds)
        if found.is_pdf:
            return await self._pdf(document)
        for extent in found.extents:
            self._note(document, extent, always=False)
        pieces = _FRAME_PLACEHOLDER.split(found.text)
        for index in range(1, len(pieces), 2):
            inner = document.inner.get(document.base + int(pieces[index]))
            pieces[index] = await self.markdown(inner, None) if isinstance(inner, Document) else ""
        return "".join(pieces)

    async def table(self, document: Document, element: int | None) -> Table | None:
        """The document's own, or else that of one of its frames."""
        inside = set(await document.reader.content.ids_within(element)) if element else None
        frames = [
            inner
            for key, inner in document.inner.items()
            if isinstance(inner, Document) and (inside is None or key - document.base in inside)
        ]
        table = None
        if not (element and document.base + element in document.inner):
            with _stopping_if_cancelled(self._tab, document):
                table = await document.reader.content.table(element, MOST_ROWS, self._seconds)
        if not (table and (table.header or table.extent.scrolled)):
            for frame in frames:
                said = len(self.notes)
                inner = await self.table(frame, None)
                if inner and (inner.header or not table):
                    return inner
                del self.notes[said:]
        if table:
            self._note(document, table.extent, always=True)
            keys = [key for key in dict.fromkeys(table.others) if key and key != table.extent.id]
            others: list[str | Phrase] = [
                name_of_part(self._step, self._tab, document.base + key) for key in keys[:MOST_NOTES]
            ]
            if others:
                self.notes.append(phrase("Name another to read that: {others}.", others=others))
        return table


def _formatted(step: Step, table: Table, format: str) -> str:
    # Here already, since CSV spells a password with a quotation mark in a way of its own.
    mask = Masker(step.session.secrets).page_text
    rows = [[mask(cell) for cell in row] for row in table.rows]
    return (tables.as_csv if format == "csv" else tables.as_json)(table.header, rows)


async def _extract(step: Step, tab: Tab, target: Target | None, format: str) -> Reading:
    if target and format == "markdown" and (code := await undrawn_text(step, target)) is not None:
        return Reading(code, is_costly=True)
    extraction = Extraction(step, tab)
    document, element = (target.document, target.id) if target else (tab.view.documents()[0], None)
    async with step.checks.reading(target) if target else contextlib.nullcontext():
        if format == "markdown":
            text = await extraction.markdown(document, element)
        elif table := await extraction.table(document, element):
            text = _formatted(step, table, format)
        else:
            template = "There is no table, grid or repeated list {place}. Leave `format` out to get the text."
            place = phrase("at {named}", named=target.named) if target else phrase("on the page")
            raise StepError(Code.NOT_FOUND, template, place=place)
    notes = [*extraction.notes]
    if not target and any(line.role == "textbox" and "[virtual]" in line.states for line in tab.view.lines):
        notes.append(phrase("An editor may hold more lines than it shows: give its {ref_argument} to get them all."))
    return Reading(text, notes, extraction.is_costly)


async def _read_page(step: Step, tool: browser.Read) -> Reading:
    def words() -> list[tuple[str, str]]:
        return [(line.name, line.text) for line in tab.view.lines]

    tab = step.focus.tab()
    target = await scope_of(step, tool)
    await step.settler.look(tab)
    main = tab.view.documents()[0]
    request = (tool.format, target and target.key)
    kept = _kept.pop(main, None)
    if not (tool.offset and kept and kept.request == request and kept.page == words()):
        reading = await _extract(step, tab, target, tool.format)
        if not reading.is_costly:
            return reading
        await step.settler.look(tab)
        kept = _Kept(request, words(), reading)
    _kept[main] = kept
    return kept.reading


def _page_of(text: str, offset: int, limit: int) -> str:
    """What fits, up to the end of a line if one is near."""
    page = text[offset : offset + limit].encode(errors="replace")[:limit].decode(errors="ignore")
    line_end = page.rfind("\n") + 1
    return page[:line_end] if offset + len(page) < len(text) and line_end > len(page) // 2 else page


async def _read_file(step: Step, tool: browser.Read, name: str) -> Reading:
    if tool.ref or tool.element or tool.format != "markdown":
        template = "A file is given as the text that it is. Leave out {ref_argument}, `element` and `format`."
        raise StepError(Code.INVALID_ARGUMENT, template)
    return Reading(*await documents.text_of_file(step, name))


@handler
async def read(step: Step, tool: browser.Read) -> None:
    reading = await (_read_file(step, tool, tool.file) if tool.file else _read_page(step, tool))
    for note in reading.notes:
        step.report.add(note)
    text = Masker(step.session.secrets).page_text(reading.text)  # First, so that no offset falls inside a secret.
    if not (text or tool.file) and step.session.files.has_downloads:
        step.report.say("To read a download, give its name as `file`.")
    room = max(step.reply_limit - HEADROOM - 200 * len(reading.notes), 500)
    page = text[tool.offset :] if tool.filename else _page_of(text, tool.offset, room)
    end = min(tool.offset + len(page), len(text))
    output = Text(
        page or "There is no text here.", is_page=True, remaining=len(text) - end, next_offset=end, format=tool.format
    )
    await step.give(output, tool.filename)
