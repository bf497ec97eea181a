"""Choosing, from all that a step did to its page, what must come of it again."""

import re
from collections.abc import Container, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from ...shared.traces import Effect, Expectation, Shown, Trace
from ...shared.wildcards import plain
from .parameters import Parameters
from .placeholders import OPEN, pieces, placeholder

MOST_REQUESTS = 3
_GOING = (
    "browser_navigate",
    "browser_navigate_back",
    "browser_navigate_forward",
    "browser_reload",
    "navigate_page",
    "browser_tabs",
)
_SCRIPTS = ("browser_evaluate", "browser_call", "browser_run_code", "evaluate_script")
_PASSING = re.compile(r"(\.\.\.|…)$|^\w+_\w+$")
_PROGRESS = re.compile(r"\d ?%|\d+\D{1,6}\d+$")
_LABEL = re.compile(r".+?[:\uff1a](?=\s*\S)")


def _place(url: str) -> str:
    """The path, and a route that an app keeps in the fragment."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        return ""
    route = parts.fragment.partition("?")[0]
    return unquote(parts.path + (f"#{route}" if route.startswith(("/", "!/")) else "")) or "/"


def _allowances(effect: Effect) -> list[Any]:
    found = {
        "complaint": effect.has_complaint,
        "error_page": (effect.status or 0) >= 400,
        "failed_request": any((request.status or 0) >= 400 for request in effect.requests),
        "other_text": effect.holds_other,
    }
    return [name for name, is_so in found.items() if is_so]


def expectation_of(
    tool: str,
    trace: Trace,
    parameters: Parameters,
    *,
    is_passive: bool,
    extracted: Sequence[str],
    routine: Container[str],
) -> Expectation:
    """What `is_passive` only enters or moves something, and its tool checks that.

    `extracted` was read right after. `routine` has the requests that the page also sends with no such cause.
    """
    effect = trace.effect
    expected = Expectation(allows=_allowances(effect), chooser=effect.chooser, download=effect.download, tab=effect.tab)
    if effect.dialog is not None:
        return replace(expected, dialog=parameters.in_effect(effect.dialog))
    place = _place(trace.url)
    if tool in _GOING:
        return replace(expected, url=parameters.in_path(place))
    if is_passive:
        return expected
    url = parameters.in_path(place) if place != _place(trace.url_before) else ""
    sends = accepted_requests(effect, parameters)
    shows = _Words(effect, parameters, extracted).telling(has_moved=bool(url) and not sends)
    gone = [] if url or shows else _gone(trace, parameters)
    expected = replace(expected, url=url, shows=shows, gone=gone, state=effect.state)
    has_sign = url or shows or gone or effect.state or effect.chooser or effect.download or effect.tab
    if url or shows:
        expected = replace(expected, allows=[each for each in expected.allows if each != "complaint"])
    if has_sign:
        return expected
    own = [request for request in sends if request not in routine][:MOST_REQUESTS]
    return replace(expected, sends=own, changes=effect.has_changed and tool not in _SCRIPTS)


def accepted_requests(effect: Effect, parameters: Parameters) -> list[str]:
    statuses = {f"{each.method} {parameters.in_path(_place(each.url))}": each.status for each in effect.requests}
    return [request for request, status in statuses.items() if status and status < 400 and "…" not in request]


def _gone(trace: Trace, parameters: Parameters) -> list[str]:
    """Only the target's own row or dialog: other words come and go with the data."""
    for target in (aim.target for aim in trace.aims):
        own = [*(text for _, text in target.record_labels[:1]), *target.within.values()]
        for text in own:
            if text in trace.effect.gone:
                return [parameters.in_label(text)]
    return []


def _letters_in(template: str) -> int:
    return sum(character.isalpha() for text, _ in pieces(template) for character in text)


def _is_passing(shown: Shown) -> bool:
    """Work that is under way, or the name of an icon."""
    return bool(_PASSING.search(shown.text) or (shown.kind == "status" and _PROGRESS.search(shown.text)))


class _Words:
    def __init__(self, effect: Effect, parameters: Parameters, extracted: Sequence[str]) -> None:
        self._effect = effect
        self._parameters = parameters
        self._extracted = [plain(text) for text in extracted]

    def telling(self, *, has_moved: bool) -> list[str]:
        """After a mere link, the rest of the new page is its content, and no answer."""
        if messages := [*self._templates("dialog")[:1], *self._templates("alert", "status")[:1]]:
            return messages
        texts = [] if has_moved else self._templates("text", must_echo=True) or self._templates("text")
        headings = self._templates("heading", must_echo=True) or self._templates("heading")
        if words := [*headings[:1], *sorted(texts, key=_letters_in, reverse=True)[:1]]:  # An answer is a sentence.
            return words
        return (
            []
            if has_moved
            else (self._templates("record", "control", must_echo=True) or self._templates("control"))[:1]
        )

    def _templates(self, *kinds: str, must_echo: bool = False) -> list[str]:
        shown = [each for each in self._effect.shown if each.kind in kinds and not _is_passing(each)]
        wanted = [each for each in shown if not must_echo or self._parameters.echo_in(each.text)]
        return list(filter(None, map(self._template, wanted)))

    def _template(self, shown: Shown) -> str:
        template = self._parameters.in_effect(shown.text)
        if any(plain(shown.text) in text for text in self._extracted):
            template = self._without_data(template)
        has_value = any(name not in (None, OPEN) for _, name in pieces(template))
        return template if has_value or _letters_in(template) >= 2 else ""

    def _without_data(self, template: str) -> str:
        """What a flow goes on to extract is wanted because it differs from run to run."""
        if label := _LABEL.match(template):
            return f"{label[0]} {placeholder(OPEN)}"
        if self._effect.requests or "{{" in template:  # The answer to something sent, or a sentence around a value.
            return template
        return ""
