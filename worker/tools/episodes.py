"""A session's clock, and whole observations."""

import base64
import time
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from msgspec.structs import replace
from playwright.async_api import Error

from ...shared.errors import Code
from ...shared.replies.records import Image, PageSnapshot, Phrase, phrase
from ...shared.tasks import all_of
from ...shared.tools import episodes
from ...shared.wire import Clock
from ..addresses import BLANK
from ..errors import StepError, plain_message
from ..snapshots import outline
from ..snapshots.showing import shown_lines
from ..steps.step import Step
from ..tabs.tab import Tab
from .handlers import handler
from .reading import HEADROOM, with_boxes


def _milliseconds(written: str, zone: tzinfo) -> int:
    try:
        moment = datetime.fromisoformat(written.strip())
    except ValueError:
        template = "{written:q60} is no time. Write it as 2030-01-31T09:00:00Z."
        raise StepError(Code.INVALID_ARGUMENT, template, written=written) from None
    return round(moment.replace(tzinfo=moment.tzinfo or zone).timestamp() * 1000)


def _zone(name: str) -> tzinfo:
    """Chromium checks only the first one that a page is given."""
    try:
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        template = "There is no time zone {name:q60}. Give one such as Asia/Tokyo."
        raise StepError(Code.INVALID_ARGUMENT, template, name=name) from None


def _changed(before: Clock, tool: episodes.Clock) -> Clock:
    clock = Clock() if tool.clear else before
    clock = replace(
        clock,
        seed=clock.seed if tool.seed is None else tool.seed,
        timezone=clock.timezone if tool.timezone is None else tool.timezone,
        locale=clock.locale if tool.locale is None else tool.locale.replace("_", "-"),
    )
    zone = _zone(clock.timezone)
    if tool.time is None and tool.shift is None and tool.fixed is None:
        return clock
    real = round(time.time() * 1000)
    shown = real + (clock.offset_ms or 0) if clock.fixed_ms is None else clock.fixed_ms
    shown = (shown if tool.time is None else _milliseconds(tool.time, zone)) + round((tool.shift or 0) * 1000)
    if not -62e12 < shown < 253e12:
        raise StepError(Code.INVALID_ARGUMENT, "That time is outside the years 5 to 9985. Give another.")
    is_fixed = clock.fixed_ms is not None if tool.fixed is None else tool.fixed
    return replace(clock, fixed_ms=shown if is_fixed else None, offset_ms=None if is_fixed else shown - real)


def _described(clock: Clock) -> list[str | Phrase]:
    facts: list[str | Phrase] = []
    if clock.fixed_ms is not None:
        facts.append(phrase("a clock that stands at {time}", time=_written(clock.fixed_ms)))
    if clock.offset_ms is not None:
        facts.append(phrase("a clock that runs on from {time}", time=_written(time.time() * 1000 + clock.offset_ms)))
    if clock.seed is not None:
        facts.append(phrase("the seed {seed}", seed=clock.seed))
    if clock.timezone:
        facts.append(phrase("the time zone {name}", name=clock.timezone))
    if clock.locale:
        facts.append(phrase("the locale {name}", name=clock.locale))
    return facts or [phrase("the browser's own clock, time zone and locale")]


def _written(milliseconds: float) -> str:
    return (datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)).isoformat(timespec="seconds") + "Z"


@handler
async def set_clock(step: Step, tool: episodes.Clock) -> None:
    if not step.browser.spec.kind.owns_browser:
        raise StepError(
            Code.FORBIDDEN, "An attached browser's clock is its owner's. Use a profile or a scratch session."
        )
    tabs = step.session.tabs
    before = tabs.clock
    wanted = _changed(before, tool)
    tab = await step.focus.tab_or_new(even_if_lost=not tabs.strip)  # Only a page can tell whether the browser takes it.
    try:
        await tabs.set_clock(wanted)
    except Error as error:
        if tab.is_gone:
            raise
        await tabs.set_clock(before)
        template = "The browser refused that: {cause:200}. Nothing was changed."
        raise StepError(Code.INVALID_ARGUMENT, template, cause=plain_message(error).rpartition("): ")[2]) from None
    step.report.say("Your pages have {facts}.", facts=_described(wanted))
    if tab.url != BLANK:
        step.report.say("An open page keeps what it has worked out before, until it is loaded again.")


async def _picture(step: Step, tab: Tab) -> bytes:
    if not step.browser.has_plain_pixels:  # So that its pixels are those of the boxes.
        return await tab.page.screenshot(scale="css")
    answer = await tab.send("Page.captureScreenshot", {"format": "png", "optimizeForSpeed": True})
    return base64.b64decode(answer["data"])


async def _tree(step: Step, tab: Tab) -> PageSnapshot:
    await step.settler.look(tab)
    lines = outline.fit(await with_boxes(tab, tab.view.lines), max(step.reply_limit - HEADROOM, 500))
    shown = shown_lines(lines, step.session.refs.issue)
    if_empty = "blank" if tab.url == BLANK else "nothing"
    return PageSnapshot(lines=shown, if_empty=if_empty, is_observation=True, target_id=tab.devtools.target_id)


@handler
async def observe(step: Step, tool: episodes.Observe) -> None:
    tab = await step.focus.tab_or_new()
    seen = step.session.tabs.seen(tab)
    if seen.lines is None:
        await step.settler.settle(tab)
    if tool.screenshot:
        picture, tree = await all_of(_picture(step, tab), _tree(step, tab))
        assert isinstance(picture, bytes) and isinstance(tree, PageSnapshot)
        step.report.attach(Image(picture, "image/png"))
    else:
        tree = await _tree(step, tab)
    step.report.show_snapshot(tab, tree)
    seen.note_page()


@handler
async def flush(step: Step, tool: episodes.Flush) -> None:
    """The checkpoint at the end of each call does the rest."""
    await step.session.read_tabs()
    for context in step.session.contexts.by_name.values():
        context.storage.cookies_changed()
