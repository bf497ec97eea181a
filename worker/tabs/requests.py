"""A tab's requests: their log, the one that brought its page, and those for code that is still loading."""

from collections import deque

from playwright.async_api import Request, Response

from ..addresses import BLANK
from .logs import Exchange, NetworkLog
from .write_guard import SAFE_METHODS

MOST_POSTED_URLS = 50


class Requests:
    def __init__(self) -> None:
        self.log = NetworkLog()
        self.document: Exchange | None = None
        """The request that brought the present page."""
        self.repeatable_url = BLANK
        """The last address that was not the answer to a form."""
        self.posted_urls: deque[str] = deque(maxlen=MOST_POSTED_URLS)
        self.writes = 0
        """How many of the page's requests may have sent what was entered."""
        self._next_document: Exchange | None = None
        self._next_is_copy = False
        self._is_copy = False
        self._code: set[Request] = set()
        self._action_start = 1

    @property
    def was_posted(self) -> bool:
        """Also if it is the saved copy of such an answer."""
        return self._is_copy or (self.document is not None and self.document.request.method != "GET")

    @property
    def status(self) -> int | None:
        return self.document.status if self.document else None

    @property
    def loading_code(self) -> int:
        """Scripts and styles, which the probe cannot see."""
        return len(self._code)

    @property
    def unanswered(self) -> list[Request]:
        """Those for data or pictures that have begun since the action did."""
        open_requests = (each.request for each in self.log.since(self._action_start) if not each.ended)
        return [request for request in open_requests if request.resource_type in ("fetch", "xhr", "image")]

    def started(self, request: Request) -> None:
        self.log.add(request)
        if request.method not in SAFE_METHODS and request.resource_type != "ping":
            self.writes += 1
        if request.resource_type in ("script", "stylesheet"):
            self._code.add(request)

    def document_requested(self, request: Request, from_url: str) -> None:
        self._next_document = self.log.add(request)
        if not self.was_posted:
            self.repeatable_url = from_url

    def answered(self, response: Response) -> None:
        if exchange := self.log.find(response.request):
            exchange.answered(response.status)

    def ended(self, request: Request) -> None:
        if exchange := self.log.find(request):
            exchange.end(request.failure)
        self._code.discard(request)

    def page_replaced(self) -> None:
        self.document = self._next_document
        self._is_copy = self._next_is_copy
        self._next_is_copy = False
        if self.document and self.document.request.method != "GET":
            self.posted_urls.append(self.document.request.url)
        self._next_document = None
        self._code.clear()
        self.log.start_page(self.document.number if self.document else self.log.next_number)

    def answered_from_copy(self) -> None:
        self._next_is_copy = True

    def became_download(self) -> None:
        self._next_document = None

    def begin_action(self) -> None:
        self._action_start = self.log.next_number
        self._code.clear()
