"""Checking that a flow's step has had the effect that was recorded."""

import asyncio
import time
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from ...shared.errors import Code
from ...shared.outcomes import WritingRequest
from ...shared.replies.records import Phrase, phrase
from ...shared.traces import Effect, Expectation
from ...shared.wildcards import matches, readable
from ..errors import StepError
from ..snapshots.effects import has_words
from ..snapshots.lines import Lines
from ..tabs.tab import Tab
from .step import Step

POLL_SECONDS = 0.05


def _is_at(pattern: str, url: str) -> bool:
    """An open part stands for one segment of the path."""
    parts = urlsplit(url)
    route = parts.fragment.partition("?")[0]
    segments = unquote(parts.path + (f"#{route}" if "#" in pattern else "")).rstrip("/").split("/")
    wanted = pattern.rstrip("/").split("/")
    return len(wanted) == len(segments) and all(map(matches, wanted, segments))


def _is_request(pattern: str, request: WritingRequest) -> bool:
    method, _, path = pattern.partition(" ")
    return method.upper() == request.method and _is_at(path, request.url)


def _listed_requests(expected: Expectation, effect: Effect) -> list[WritingRequest]:
    return [request for request in effect.requests if any(_is_request(each, request) for each in expected.sends)]


def _faults(expected: Expectation, effect: Effect) -> Iterator[Phrase]:
    """What no waiting will cure."""
    if effect.dialog is not None and not (expected.dialog is not None and matches(expected.dialog, effect.dialog)):
        yield phrase("a dialog says {message:q300}", message=effect.dialog)
    if effect.status and effect.status >= 400 and "error_page" not in expected.allows:
        yield phrase("the page has HTTP status {status}", status=effect.status)
    last_tries = {(request.method, request.url): request for request in effect.requests}
    for request in last_tries.values():
        if (request.status or 0) >= 400 and "failed_request" not in expected.allows:
            template = "{method} {url:150} was answered with status {status}"
            yield phrase(template, method=request.method, url=request.url, status=request.status or 0)
    if effect.holds_other and "other_text" not in expected.allows:
        yield phrase("a field does not hold what was typed")
    if effect.has_complaint and not (expected.url or expected.shows or "complaint" in expected.allows):
        yield phrase("the page shows an alert, or marks a field as invalid")


def _lacks(step: Step, tab: Tab | None, expected: Expectation, effect: Effect) -> Iterator[Phrase]:
    lines = tab.view.lines if tab else Lines()
    if expected.url and not (tab and not tab.navigating and _is_at(expected.url, step.session.searchable(tab.url))):
        yield phrase(
            "the address is not {url:q} but {present:150}",
            url=readable(expected.url),
            present=tab.url if tab else "none",
        )
    for text in expected.shows:
        if not has_words(lines, text):
            yield phrase("the page does not show {text:q}", text=readable(text))
    for text in expected.gone:
        if has_words(lines, text, exactly=True):
            yield phrase("the page still shows {text:q}", text=readable(text))
    state = step.tracer.clicked_state()
    if expected.state and state not in (None, expected.state):
        yield phrase("the target's state is {state}, not {wanted}", state=state or "", wanted=expected.state)
    if expected.dialog is not None and effect.dialog is None:
        yield phrase("no dialog has opened")
    if expected.chooser and not effect.chooser:
        yield phrase("no file chooser has opened")
    if expected.download and not effect.download:
        yield phrase("no file was downloaded")
    if expected.tab and not effect.tab:
        yield phrase("no tab has opened")
    if expected.changes and not effect.has_changed:
        yield phrase("the page has not changed")
    if expected.sends and not any(each.status for each in _listed_requests(expected, effect)):
        yield phrase("no answer came to {requests:150}", requests=[*map(readable, expected.sends)])


async def check_expectation(step: Step, expected: Expectation) -> None:
    """Waits for it as long as for a target."""
    give_up = time.monotonic() + min(step.settings.timeout_action / 1000, step.deadline.seconds_left)
    while True:
        tab = step.focus.current
        effect = step.tracer.effect()
        faults = list(_faults(expected, effect))
        lacks = list(_lacks(step, tab, expected, effect))
        is_over = time.monotonic() > give_up or effect.dialog is not None
        if not (faults or lacks):
            return
        if faults or is_over:
            problems: list[str | Phrase] = [*faults, *lacks]
            template = "The step was done, but not with the effect that was recorded: {problems:400}."
            raise StepError(Code.UNEXPECTED, template, problems=problems)
        await asyncio.sleep(POLL_SECONDS)
        if tab and not (tab.is_gone or tab.dialog):
            await step.settler.look(tab)
        elif tab and tab.fault:
            template = "The tab {fault} before the step's effect showed, so its outcome is unknown."
            raise StepError(Code.OUTCOME_UNKNOWN, template, fault=tab.fault)
