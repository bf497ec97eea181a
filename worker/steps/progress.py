"""How far an action has got. The supervisor is told as it happens, since this process may not live to reply."""

import time
from collections.abc import Awaitable, Callable

import msgspec
from playwright.async_api import Error, Request, Response

from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.outcomes import MOST_REQUESTS, Facts, WritingRequest
from ...shared.recording import without_cards
from ...shared.replies.layout import SPARE_CHARACTERS
from ...shared.replies.masking import Masker
from ...shared.text import clip
from ...shared.tools import Tool, browser, devtools
from ..browser.context import Context
from ..sessions.session import BrowsingSession
from ..tabs.write_guard import SAFE_METHODS

LONGEST_URL = 200
STALE_SECONDS = 0.25
"""If leave took longer than this to come, what was checked before it may no longer hold."""
_AIMED = (
    browser.Click, browser.Hover, browser.Drag, browser.Drop, browser.Type, browser.FillForm, browser.SelectOption,
    devtools.Click, devtools.Hover, devtools.Drag, devtools.Fill, devtools.FillForm, devtools.UploadFile,
)  # fmt: skip
"""These send no input before `Checks.prepare` has passed, so they need no leave while they wait for their target."""
_GOING = (browser.Navigate, browser.HistoryMove, devtools.NavigatePage)
_REFUSALS = (Code.NOT_FOUND, Code.STALE_REF, Code.AMBIGUOUS, Code.INVALID_ARGUMENT)
_UNREACHED = (
    "net::ERR_CONNECTION_REFUSED", "net::ERR_NAME_NOT_RESOLVED", "net::ERR_ADDRESS_UNREACHABLE",
    "net::ERR_INTERNET_DISCONNECTED", "net::ERR_PROXY_CONNECTION_FAILED", "net::ERR_UNSAFE_PORT",
)  # fmt: skip


class Progress:
    def __init__(
        self, session: BrowsingSession, ask_leave: Callable[[], Awaitable[object]], tell: Callable[[Facts], None]
    ) -> None:
        self._session = session
        self._ask_leave = ask_leave
        self._tell = tell
        self.facts = Facts()
        self._tool: type[Tool] = Tool
        self._step: int | None = None
        self._earlier_step_acted = False
        self._inputs = 0
        """That reached the page, whether or not the reply names them."""
        self._contexts: list[Context] = []
        self._listed: dict[Request, WritingRequest] = {}
        self._unlisted = 0
        self._first_navigation: Request | None = None

    @property
    def has_begun(self) -> bool:
        return self.facts.input != "not_sent"

    @property
    def awaits_target(self) -> bool:
        return issubclass(self._tool, _AIMED) and not self.has_begun

    def expect(self, tool: type[Tool], step: int | None = None) -> None:
        """This tool runs next: the call's own, or a step of its batch."""
        self._earlier_step_acted = self.has_begun
        self.input_arrived()
        self._tool = tool
        self._step = step

    async def before_handler(self) -> None:
        if not issubclass(self._tool, _AIMED):
            await self.before_input()

    async def before_input(self) -> bool:
        """Gets leave to act. False if that took so long that the target has to be checked again."""
        if self._tool.spec.read_only:
            return True
        if self.has_begun:
            self._update(input="sent", step=self._step)
            return True
        asked_at = time.monotonic()
        await self._ask_leave()
        self.facts = Facts(input="sent")  # As the supervisor has it.
        self._update(step=self._step)
        self._listen()
        return time.monotonic() - asked_at < STALE_SECONDS

    def input_follows(self) -> None:
        self._inputs += 1
        self._update(input="sent", step=self._step)

    def input_swallowed(self) -> None:
        self._inputs -= 1

    def input_arrived(self) -> None:
        if self.has_begun:
            self._update(input="received")

    def failed(self, code: Code, *, has_result: bool, has_tab: bool) -> None:
        """A refusal that changed nothing takes the leave back, so that the call may be made again under its key."""
        if not self.has_begun:
            self._tell(self.facts)  # Leave may have been granted just too late.
            return
        if has_result or self._earlier_step_acted or self.facts.requests:
            return
        if code in (Code.NAVIGATION_FAILED, Code.PROXY_FAILED):
            first = self._first_navigation
            is_unreached = (
                first.failure in _UNREACHED if first else self._tool in (browser.NavigateBack, browser.NavigateForward)
            )
            did_nothing = issubclass(self._tool, _GOING) and is_unreached
        elif code is Code.NOT_ACTIONABLE:
            did_nothing = not self._inputs
        else:
            did_nothing = code in _REFUSALS or (code is Code.TAB_GONE and not has_tab)
        if did_nothing:
            self.close()
            self._update(input="not_sent", step=None)

    def _update(self, **changes: object) -> None:
        facts = msgspec.structs.replace(self.facts, **changes)
        if facts != self.facts:
            self.facts = facts
            self._tell(facts)

    # The requests that leave from the session's tabs.

    def _listen(self) -> None:
        self._contexts = list(dict.fromkeys([self._session.contexts.main, *self._session.contexts.by_name.values()]))
        for context in self._contexts:
            context.playwright.on("request", self._requested)
            context.playwright.on("response", self._answered)
            context.playwright.on("requestfailed", self._broke_off)

    def close(self) -> None:
        for context in self._contexts:
            context.playwright.remove_listener("request", self._requested)
            context.playwright.remove_listener("response", self._answered)
            context.playwright.remove_listener("requestfailed", self._broke_off)
        self._contexts = []

    def _is_ours(self, request: Request) -> bool:
        with ignoring("a service worker's request, or a popup's first, has no frame", Error):
            page = request.frame.page
            return any(tab.page is page for tab in self._session.tabs.strip) or self._is_alone()
        return self._is_alone()

    def _is_alone(self) -> bool:
        """Whether a request whose tab is unknown cannot be another session's, or a person's."""
        return all(context.kind.owns_browser and len(context.members) <= 1 for context in self._contexts)

    def _requested(self, request: Request) -> None:
        if not self._first_navigation and request.is_navigation_request() and self._is_ours(request):
            self._first_navigation = request
        if request.method in SAFE_METHODS or not self._is_ours(request):
            return
        if len(self._listed) < MOST_REQUESTS:
            url = Masker(self._session.secrets).field(request.url[: LONGEST_URL + SPARE_CHARACTERS])
            self._list(request, WritingRequest(clip(request.method, 20), clip(without_cards(url), LONGEST_URL)))
            return
        self._unlisted += 1
        if self._unlisted >= 2 * self.facts.more_requests:  # A flood costs a message only each time it doubles.
            self._update(more_requests=self._unlisted)

    def _answered(self, response: Response) -> None:
        if listed := self._listed.get(response.request):
            self._list(response.request, msgspec.structs.replace(listed, status=response.status))

    def _broke_off(self, request: Request) -> None:
        if (listed := self._listed.get(request)) and not listed.status:
            self._list(request, msgspec.structs.replace(listed, failed=True))

    def _list(self, request: Request, record: WritingRequest) -> None:
        self._listed[request] = record
        self._update(requests=list(self._listed.values()))
