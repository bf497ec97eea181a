"""Scrolling, and showing what that brings into view."""

from collections.abc import Sequence

from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.replies.records import Excerpt, Phrase, phrase
from ...shared.tools import browser
from ..errors import StepError
from ..page.content import Box, Scrolled, ScrollPlace
from ..page.records import DocumentGone
from ..snapshots import outline
from ..snapshots.lines import Line
from ..snapshots.outline import RECORD
from ..snapshots.showing import shown_lines
from ..steps.step import Step
from ..tabs.tab import Tab
from ..tabs.view import Document
from .handlers import handler
from .reading import scope_of

VIEW_BYTES = 16_000
SMALL_RECORD = 12
"""Lines. A record up to this size is shown whole if any of it has come into view."""
_ENDS = {"down": "bottom", "bottom": "bottom", "up": "top", "top": "top", "left": "left edge", "right": "right edge"}
_WAYS = {"top": "to the top", "bottom": "to the bottom"}


async def _keys_in_view(document: Document, opening: Box | None = None) -> set[int]:
    keys: set[int] = set()
    with ignoring("a document that has been left shows nothing", DocumentGone):
        found = await document.reader.content.in_view(opening)
        keys.update(document.base + each for each in found.ids)
        for element, box in found.frames:
            if isinstance(inner := document.inner.get(document.base + element), Document):
                keys |= await _keys_in_view(inner, box)
    return keys


async def _scroll_within(
    document: Document, element: int | None, direction: str, tried: Sequence[int] = ()
) -> tuple[Document, Scrolled] | None:
    tried = list(tried)
    while scrolled := await document.reader.content.scroll(element, direction, tried):
        if not scrolled.frame:
            return document, scrolled
        inner = document.inner.get(document.base + scrolled.frame)
        if isinstance(inner, Document) and (found := await _scroll_within(inner, None, direction)):
            return found
        tried.append(scrolled.frame)
    return None


async def _scroll_around(document: Document, element: int | None, direction: str) -> tuple[Document, Scrolled] | None:
    found = await _scroll_within(document, element, direction)
    while not found and document.parent:
        frame = document.element_in_parent
        document = document.parent
        found = await _scroll_within(document, frame, direction, [frame])
    return found


def _area(document: Document, scrolled: Scrolled) -> Phrase:
    if scrolled.is_page:
        return phrase("the frame" if document.parent else "the page")
    if not scrolled.area:
        return phrase("a pane")
    return phrase("a pane of {area}" if scrolled.area.is_around else "{area}", area=scrolled.area.as_element())


def _position(place: ScrollPlace, direction: str) -> Phrase:
    left = place.after if direction in ("down", "bottom", "right") else place.before
    if left < 1.5:
        return phrase("It is at the {end}.", end=phrase(_ENDS[direction]))
    screens = max(round(left / max(place.view, 1), 1), 0.1)
    template = "It now goes on for {screens:,g} more screens." if direction in _WAYS else "Screens left: {screens:,g}."
    return phrase(template, screens=screens)


def _with_context(lines: Sequence[Line], wanted: set[int]) -> list[Line]:
    """The lines with these keys, their properties, their ancestors, and the rest of their records."""
    chosen: set[int] = set()
    path: list[int] = []
    for index, line in enumerate(lines):
        while path and lines[path[-1]].depth >= line.depth:
            path.pop()
        path.append(index)
        if abs(line.key) not in wanted or index in chosen:
            continue
        for each in [each for each in path if each not in chosen]:
            chosen.add(each)
            if lines[each].flags & RECORD and (end := outline.end_of(lines, each)) - each <= SMALL_RECORD:
                chosen.update(range(each, end))
    return [lines[index] for index in sorted(chosen)]


async def _show_what_came(step: Step, tab: Tab, before: Sequence[Line], was_in_view: set[int]) -> None:
    lines = tab.view.lines
    in_view = await _keys_in_view(tab.view.documents()[0])
    known = {line.key: line.content for line in before}
    changed = {line.key for line in lines if line.key > 0 and known.get(line.key) != line.content}
    present = {line.key for line in lines}
    if any(line.flags & RECORD and line.key not in present for line in before):
        changed &= in_view  # A virtual list renders rows beyond its view, which the next scrolling will show.
    came = (in_view - was_in_view) | (changed & in_view)
    if not (came or changed):
        step.report.say("Nothing new came into view.")
        return
    budget = min(VIEW_BYTES, step.reply_limit * 3 // 4)
    shown = outline.fold_options(_with_context(lines, came | changed))
    if sum(map(outline.size_of, shown)) <= budget:
        step.report.say("What came into view, or changed:" if changed - in_view else "What came into view:")
    else:
        whole = outline.fold_options(_with_context(lines, came))
        shown = [line for line in outline.fit(whole, budget, 0) if not (line.note and line.note.kind == "lines")]
        step.report.say("More is new than fits here: see {browser_snapshot}. What came into view:")
    step.report.give(Excerpt(shown_lines(shown, step.session.refs.issue)))


@handler
async def scroll(step: Step, tool: browser.Scroll) -> None:
    tab = step.focus.tab()
    target = await scope_of(step, tool)
    await step.settler.look(tab)
    main, before = tab.view.documents()[0], tab.view.lines
    was_in_view = await _keys_in_view(main)
    async with step.acting_on(target, scrolls=True) if target else step.acting_in(tab, scrolls=True):
        if target:
            async with step.checks.reading(target):
                found = await _scroll_around(target.document, target.id, tool.direction)
        else:
            found = await _scroll_around(main, None, tool.direction)
        if not found:
            way = "sideways" if tool.direction in ("left", "right") else "up or down"
            template = "Nothing at or around {named} scrolls {way}" if target else "Nothing in view scrolls {way}"
            raise StepError(
                Code.NOT_ACTIONABLE,
                template + ", so nothing was done. {browser_snapshot} shows what is there.",
                named=target.named if target else "",
                way=phrase(way),
            )
        document, scrolled = found
        area = _area(document, scrolled)
        if scrolled.moved:
            step.report.act("scrolled", direction=phrase(_WAYS.get(tool.direction, tool.direction)), area=area)
    place = None
    with ignoring("scrolling has led to another page", DocumentGone):
        place = await document.reader.content.scroll_place()
    if not scrolled.moved:
        step.report.say("Did not scroll: {area} goes no further {way}.", area=area, way=_way(tool.direction))
    if place:
        step.report.add(_position(place, tool.direction))
    seen = step.session.tabs.seen(tab)
    if scrolled.moved and tab.view.main is main:
        await _show_what_came(step, tab, before, was_in_view)
        step.report.expect_no_change()
        # Changes that came before the scrolling, as in a batch, are still to be told.
        if seen.lines == before:
            seen.note_page()


def _way(direction: str) -> Phrase:
    return phrase({"top": "up", "bottom": "down"}.get(direction, direction))
