"""Waiting for what an action started, across navigations and frames, and reading the page."""

import time
from collections.abc import Sequence

from playwright.async_api import Error

from ...shared.errors import FleetError
from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase, phrase
from ..browser.browser import Browser
from ..errors import phrase_of
from ..page.frames import Frame
from ..page.records import DocumentGone, Observation, Pending
from ..sessions.session import BrowsingSession
from ..tabs.tab import Tab
from .deadline import Deadline
from .prompts import report_prompts
from .report import Report

POPUP_SECONDS = 3.0
CODE_SECONDS = 3.0
CHOOSER_SECONDS = 2.0
MOST_DOCUMENTS = 20
"""A page may go on redirecting for ever."""
_PENDING = {
    "document": "the document",
    "app": "the page's scripts have drawn no content yet",
    "resources": "images, frames or scripts",
    "request": "{label} {url:150}",
    "job": "{label}",
    "answer": "an answer from {label} may be outstanding",
    "socket": "an answer from {label} {url:100} may be outstanding",
    "timer": "a timer, due in {ms} ms",
    "frames": "animation frames",
    "sign": "the page shows a sign that it is working",
    "words": "the page shows {label:q}",
    "unfollowed": "perhaps {label}, which cannot be followed on this page",
}


class Settler:
    def __init__(
        self, browser: Browser, session: BrowsingSession, report: Report, deadline: Deadline, limit: float
    ) -> None:
        self._browser = browser
        self._session = session
        self._report = report
        self._deadline = deadline
        self._limit = limit

    async def arm(self, tab: Tab, *, but: Frame | None = None, grace: int | None = None) -> None:
        """Marks the start of an action in each of the tab's frames."""
        tab.begin_action()
        await tab.view.arm(but=but, grace=grace)

    async def look(self, tab: Tab) -> None:
        """Reads the page as it is now."""
        await self._refresh(tab, None)

    async def settle(
        self,
        tab: Tab,
        *,
        acted_in: Frame | None = None,
        scrolled: bool = False,
        lazy: bool = False,
        seen: Sequence[Observation] = (),
    ) -> Sequence[Observation]:
        """Waits for what the action started, then reads the page and puts it in the report.

        `seen` is a reading that came with the action itself.
        """
        started = time.monotonic()
        self._report.input_arrived()

        def left(seconds: float = self._limit) -> float:
            remaining = started + min(seconds, self._limit) - time.monotonic()
            return max(0.0, min(remaining, self._deadline.seconds_left))

        def awaits_code() -> bool:
            return tab.requests.loading_code > 0 or tab.navigation.is_any_started

        earlier: list[Observation] = []
        for attempt in range(MOST_DOCUMENTS):
            earlier += seen if attempt else ()
            if tab.navigating:
                seen = ()
                await _await_navigation(tab)
                started = time.monotonic()
            if attempt or not seen:
                seen = await self._refresh(tab, left(), acted_in, scrolled, lazy)
            if any(each.download for each in seen):
                tab.downloads.asked_for()
            await tab.changed.until(
                lambda: tab.navigating or not tab.downloads.coming, left(tab.downloads.due - started)
            )
            if tab.navigating:
                continue
            # A page that shows nothing yet is worth the whole limit.
            patience = left(CODE_SECONDS) if len(tab.view.lines) > 3 else left()
            if patience and _awaits_unfollowed(tab, seen):
                await tab.changed.until(lambda: tab.navigating or not tab.requests.unanswered, patience)
                continue
            if not (patience and awaits_code()):
                break
            await tab.changed.until(lambda: tab.navigating or not awaits_code(), patience)
        else:
            seen = await self._refresh(tab, 0)
        await tab.changed.until(lambda: not tab.popups.are_expected, min(left(), POPUP_SECONDS))
        await tab.changed.until(lambda: not tab.downloads.running, left())
        if any(each.chooser for each in seen):
            await tab.changed.until(lambda: tab.dialogs.chooser, min(left(), CHOOSER_SECONDS))
        every = [*earlier, *seen]
        self._record(tab, seen, every)
        await report_prompts(tab, [asked for each in every for asked in each.asked], self._report, self._session.events)
        return every

    async def still_pending(self, tab: Tab) -> list[Phrase]:
        """What the last action has started and not ended, and any sign of work on the page."""
        pending: list[Pending] = []
        for document in tab.view.documents():
            with ignoring("a document that has been left has nothing to come", DocumentGone):
                pending += await document.reader.still_pending()
        return _in_words(tab, pending)

    async def _refresh(
        self, tab: Tab, settle: float | None, acted_in: Frame | None = None, scrolled: bool = False, lazy: bool = False
    ) -> list[Observation]:
        attempts = 0
        while True:
            try:
                return await tab.view.refresh(settle, acted_in=acted_in, scrolled=scrolled, lazy=lazy)
            except Error:  # The document was replaced under us.
                attempts += 1
                if tab.is_gone or attempts > MOST_DOCUMENTS:
                    raise
                await _await_navigation(tab)

    def policy_refusal(self, tab: Tab) -> FleetError | None:
        """Why the policy proxy kept the tab's page from loading, if it did."""
        proxy = self._browser.policy_proxy
        return proxy.failure(tab.url) if proxy and tab.page.url.startswith("chrome-error:") else None

    def _record(self, tab: Tab, last: Sequence[Observation], seen: Sequence[Observation]) -> None:
        self._report.show_changes(tab, _pending(tab, last))
        if refusal := self.policy_refusal(tab):
            self._report.add(phrase_of(refusal))
        for each in seen:
            self._report.note_unread(each)
            for invalid in each.invalid:
                template = "The browser's validation blocked the form. {field}: {message}"
                self._report.say(template, field=invalid.field.as_element(), message=invalid.message)
            if (
                each.copied
                and self._session.concealed()
                and any(tab.view.hides_secret for tab in self._session.tabs.strip)
            ):
                self._session.copied("")
                self._report.say("What was copied is not kept for this token, since a page shows a secret.")
            elif each.copied is not None:
                self._session.copied(each.copied)
                template = (
                    "Copied {text:q200} to the clipboard." if each.copied else "Copied something that is no text."
                )
                self._report.say(template, text=each.copied)


async def _await_navigation(tab: Tab) -> None:
    while tab.navigating:  # A request that is never started lapses with no event.
        await tab.changed.until(lambda: not tab.navigating, 0.25)


def _awaits_unfollowed(tab: Tab, seen: Sequence[Observation]) -> bool:
    """The network shows what the probe cannot follow, such as a picture's load or a service worker's request."""
    is_unexplained = any(each.is_unexplained for each in seen) and not any(each.pending for each in seen)
    return is_unexplained and bool(tab.requests.unanswered)


def _pending(tab: Tab, seen: Sequence[Observation]) -> list[Phrase]:
    in_page = [work for each in seen for work in each.pending]
    if _awaits_unfollowed(tab, seen):
        in_page = [Pending("request", request.method, request.url) for request in tab.requests.unanswered[:3]]
    return _in_words(tab, in_page)


def _in_words(tab: Tab, in_page: list[Pending]) -> list[Phrase]:
    notes = [phrase(_PENDING[work.kind], label=work.label, url=work.url, ms=work.ms) for work in dict.fromkeys(in_page)]
    if tab.requests.loading_code:
        notes.append(phrase("{files:#script or style} still loading", files=tab.requests.loading_code))
    if tab.popups.are_expected:
        notes.append(phrase("a new tab"))
    if tab.downloads.running or tab.downloads.coming:
        notes.append(phrase("a download, which a later reply will report"))
    return notes
