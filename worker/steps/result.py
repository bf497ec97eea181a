"""From a step's report to its result: adds the events, and the part of the page that fits."""

import dataclasses

import msgspec

from ...shared.replies.layout import SPARE_CHARACTERS, render
from ...shared.replies.records import (
    LONGEST_TEXT,
    Changes,
    Excerpt,
    Failure,
    PageSnapshot,
    Phrase,
    ScriptValue,
    StepResult,
    TabEvent,
    Text,
    phrase,
)
from ...shared.text import byte_size
from ..snapshots.lines import Line
from ..snapshots.matching import shows
from ..snapshots.showing import with_joined_rows
from ..tabs.logs import ConsoleEntry
from ..tabs.tab import Tab
from .page_view import PageView
from .readiness import dialog_values
from .report import Report
from .step import Step

HEADING_BYTES = 100
MOST_MESSAGES = 10
LEAST_PAGE_BYTES = 900


def build_result(step: Step, failure: Failure | None) -> StepResult:
    session, report = step.session, step.report
    result = StepResult(
        entries=[_trimmed(entry, step) if isinstance(entry, ScriptValue | Text) else entry for entry in report.entries],
        output=_trimmed(report.output, step) if isinstance(report.output, ScriptValue | Text) else report.output,
        events=session.events.take(),
        told_downloads=session.tabs.downloads.take_told(),
        pending=report.pending,
        view=report.snapshot,
        images=report.images,
        failure=failure,
        secrets=session.secrets,
        traces=step.tracer.traces,
        field_secrets=session.saver.confidences.seen if step.tracer.is_on else [],
    )
    if tab := report.page or step.focus.current:
        _join_rows(step, tab, result)
        if report.progress.has_begun:
            tab.floods.forget_load()
    result.events += [TabEvent("dialog_open", dialog_values(step, tab)) for tab in session.tabs.strip if tab.dialog]
    result.events += [
        TabEvent("flooded", {"tab": session.tabs.strip.name_of(tab), "loss": loss})
        for tab in session.tabs.strip
        for loss in tab.floods.take_losses()
    ]
    if tab := report.page:
        seen = session.tabs.seen(tab)
        result.events += _console_events(seen.take_console_messages(step.settings.console_level or "error"))
        result.page = step.page_record(tab, is_news=seen.note_address() or report.snapshot is not None)
        if not report.snapshot and step.settings.snapshot_mode != "none":
            _add_page(step, tab, result)
    elif step.focus.current:
        result.page = step.page_record(step.focus.current)
    result.next_ref = session.refs.next
    return result


def _trimmed(output: ScriptValue | Text, step: Step) -> ScriptValue | Text:
    """What no reply has room for is not sent, so that no page can keep the supervisor busy."""
    text = output.json if isinstance(output, ScriptValue) else output.text
    most = 2 * step.settings.max_reply + SPARE_CHARACTERS
    if len(text) <= most:
        return output
    if isinstance(output, ScriptValue):
        return ScriptValue(text[:most], byte_size(text))
    return msgspec.structs.replace(output, text=text[:most], size=byte_size(text))


def _console_events(entries: list[ConsoleEntry]) -> list[TabEvent]:
    events = _console_errors([entry for entry in entries if entry.level == "error"])
    others = [entry for entry in entries if entry.level != "error"]
    for number, entry in enumerate(others[:MOST_MESSAGES], 1):
        more = len(others) - number if number == MOST_MESSAGES else 0
        rest = phrase(" (and {more} more: {browser_console_messages})" if more else "", more=more)
        events.append(
            TabEvent("console_message", {"level": entry.level, "text": entry.text.partition("\n")[0], "others": rest})
        )
    return events


def _console_errors(errors: list[ConsoleEntry]) -> list[TabEvent]:
    if not errors:
        return []
    others = phrase(" (and {more} more: {browser_console_messages})" if errors[1:] else "", more=len(errors) - 1)
    first_line = errors[0].text.partition("\n")[0]
    text: str | Phrase = first_line
    if first_line.startswith("Failed to load resource"):
        cause = "blocked, or unreachable" if "ERR_SOCKS" in first_line else first_line.partition(": ")[2]
        text = phrase("A request for {url:100} failed: {cause}", url=errors[0].location.rpartition(":")[0], cause=cause)
    return [TabEvent("console_error", {"text": text, "others": others})]


def _join_rows(step: Step, tab: Tab, result: StepResult) -> None:
    refs = step.session.refs
    for part in (*result.entries, result.output, result.view):
        if isinstance(part, PageSnapshot | Excerpt):
            longest = part.longest if isinstance(part, PageSnapshot) else LONGEST_TEXT
            # What an earlier step of a batch gave may be of the page as it was then.
            completes = part is result.output and not step.report.position
            part.lines[:] = with_joined_rows(
                part.lines, tab.view.lines, refs.issue, refs.shown_as, longest, completes=completes
            )


def _unread(report: Report, lines: list[Line]) -> Phrase | None:
    """What a person may have seen change, though the outline is the same."""
    if report.first_words and not shows(lines, report.first_words):
        return phrase(
            "No text or control has changed, though {words:q} may have shown for a moment.", words=report.first_words
        )
    if report.has_acted and any("[pixels]" in line.states for line in lines):
        return phrase("No text or control changed, but a canvas may have: see it with {browser_take_screenshot}.")
    if report.scrolled:
        return phrase("The page scrolled. No text or control changed.")
    return phrase("No text or control changed, though the page may look different.") if report.restyled else None


def _add_page(step: Step, tab: Tab, result: StepResult) -> None:
    before = step.session.tabs.seen(tab).note_page()
    if step.settings.snapshot_mode == "full":
        before = dataclasses.replace(before, lines=None, visits=())
    view = PageView(tab, before, step.session.refs)
    if view.is_unchanged:
        if step.report.says_no_change and not (result.page and result.page.is_news):
            result.view = Changes([], _unread(step.report, tab.view.lines))
        return
    taken = byte_size(render(result, step.settings.tools, step.reply_limit)) + HEADING_BYTES
    result.view = view.within(max(step.reply_limit - taken, min(LEAST_PAGE_BYTES, step.reply_limit // 4)))
    if step.settings.structured:
        result.whole_view = view.whole()
