"""Whether an action has started a download that its reply should wait for."""

import time

from playwright.async_api import Download, Request, Response

ANSWER_TO_DOWNLOAD = 1.0
"""Chromium ends a navigation whose answer is a file some time before it announces the download."""


class Downloads:
    """Those of one tab's present action. Each goes from a sign of it, to Chromium's word, to a file being saved."""

    def __init__(self, *, saved_by_us: bool) -> None:
        self._saved_by_us = saved_by_us
        self.due = 0.0
        """Until when to believe a sign."""
        self._announced = False
        self._ended: dict[Download, bool] = {}
        self._file_request: Request | None = None

    @property
    def coming(self) -> bool:
        return self.due > time.monotonic() and not (self._announced or self._ended)

    @property
    def running(self) -> bool:
        return not all(self._ended.values()) if self._ended else self._announced and self._saved_by_us

    @property
    def has_started(self) -> bool:
        return bool(self._ended)

    def asked_for(self) -> None:
        # Someone else's browser may refuse it without a word.
        self.due = float("inf") if self._saved_by_us else time.monotonic() + ANSWER_TO_DOWNLOAD

    def saw_response(self, response: Response) -> None:
        if response.request.is_navigation_request() and _may_be_file(response):
            self._file_request = response.request

    def request_ended(self, request: Request) -> None:
        if request is self._file_request and request.failure == "net::ERR_ABORTED":
            self.due = time.monotonic() + ANSWER_TO_DOWNLOAD

    def page_replaced(self) -> None:
        self.due = 0

    def announced(self) -> None:
        self._announced = True

    def started(self, download: Download) -> None:
        self._ended[download] = False

    def ended(self, download: Download) -> None:
        self._ended[download] = True

    def begin_action(self) -> None:
        self.due = 0
        self._announced = False
        self._ended = {}


def _may_be_file(response: Response) -> bool:
    headers = response.headers
    is_page = "html" in headers.get("content-type", "") and "content-disposition" not in headers
    return response.status not in (204, 205) and not is_page
