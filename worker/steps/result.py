"""From a step's report to its result: adds the events, and the part of the page that fits."""

import msgspec

from ...shared.replies.layout import SPARE_CHARACTERS, render
from ...shared.replies.records import (
    Changes,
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
from ..addresses import BLANK
from ..snapshots import changes, outline
from ..snapshots.showing import shown_line, shown_lines
from ..tabs.logs import ConsoleEntry
from ..tabs.tab import Tab
from .readiness import dialog_values
from .step import Step

NEW_PAGE_BYTES = 16_000
CHANGES_BYTES = 8_000
RELOAD_BYTES = 2_000
HEADING_BYTES = 100
LEAST_PAGE_BYTES = 900


def build_result(step: Step, failure: Failure | None) -> StepResult:
    session, report = step.session, step.report
    result = StepResult(
        entries=[_trimmed(entry, step) if isinstance(entry, ScriptValue | Text) else entry for entry in report.entries],
        output=_trimmed(report.output, step) if isinstance(report.output, ScriptValue | Text) else report.output,
        events=session.events.take(),
        pending=report.pending,
        view=report.snapshot,
        images=report.images,
        failure=failure,
        secrets=session.secrets,
    )
    result.events += [TabEvent("dialog_open", dialog_values(step, tab)) for tab in session.tabs.strip if tab.dialog]
    if tab := report.page:
        seen = session.tabs.seen(tab)
        result.events += _console_errors(seen.take_console_errors())
        result.page = step.page_record(tab, is_news=seen.note_address() or report.snapshot is not None)
        if not report.snapshot:
            result.view = _what_changed(step, tab, result)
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


def _console_errors(errors: list[ConsoleEntry]) -> list[TabEvent]:
    if not errors:
        return []
    others = phrase(" (and {more} more: {browser_console_messages})" if errors[1:] else "", more=len(errors) - 1)
    first_line = errors[0].text.partition("\n")[0]
    text: str | Phrase = first_line
    if first_line.startswith("Failed to load resource"):
        cause = "blocked, or unreachable" if "ERR_SOCKS" in first_line else first_line.partition(": ")[2]
        text = phrase("{url:100} did not load: {cause}", url=errors[0].location.rpartition(":")[0], cause=cause)
    return [TabEvent("console_error", {"text": text, "others": others})]


def _what_changed(step: Step, tab: Tab, rest: StepResult) -> PageSnapshot | Changes | None:
    seen = step.session.tabs.seen(tab)
    old, new = seen.lines, tab.view.lines
    found = None
    if old is not None and seen.is_same_document:
        found = [] if old is new else changes.compare(old, new)
    seen.note_page()
    if found == []:
        return Changes([]) if step.report.says_no_change and not (rest.page and rest.page.is_news) else None
    taken = byte_size(render(rest, step.settings.tools, step.reply_limit)) + HEADING_BYTES
    budget = max(step.reply_limit - taken, min(LEAST_PAGE_BYTES, step.reply_limit // 4))
    issue = step.session.refs.issue
    # When most of the page is new, the page itself reads better than its changes.
    if found and (changes.size(found) < min(budget, CHANGES_BYTES) or 2 * len(found) < min(len(new), 4_000)):
        fitting = changes.fit(found, min(budget, CHANGES_BYTES))
        return Changes([shown_line(change.line, issue, marker=change.marker) for change in fitting])
    is_unchanged = not found and bool(old) and [line.content for line in old or ()] == [line.content for line in new]
    lines = outline.fit(outline.fold_options(new), min(budget, RELOAD_BYTES if is_unchanged else NEW_PAGE_BYTES))
    if_empty = "blank" if tab.url == BLANK else "nothing"
    return PageSnapshot(lines=shown_lines(lines, issue), is_unchanged=is_unchanged, if_empty=if_empty)
