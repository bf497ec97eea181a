"""One call in progress: what its handler works with."""

import asyncio
import contextlib
import copy
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator

import msgspec

from ...shared.replies.layout import render_file
from ...shared.replies.records import Output, Page, PageSnapshot, SavedFile, phrase
from ...shared.wire import Call
from ..browser.browser import Browser
from ..page.records import Need, Refused
from ..sessions.session import BrowsingSession
from ..tabs.tab import Tab
from .checks import Checks
from .deadline import Deadline
from .finding import Finder
from .focus import Focus
from .progress import Progress
from .report import Report
from .settling import Settler
from .targets import Ready, Target
from .tracing import Tracer

HURRIED_SECONDS = 0.2

SecretFor = Callable[[str, str], Awaitable[str]]
"""An account's secret by its name, if it may be typed into that origin."""


class PressMissed(Exception):
    """The page changed under the pointer, and the press was swallowed."""

    def __init__(self, why: Refused) -> None:
        self.why = why


class Step:
    def __init__(
        self, browser: Browser, session: BrowsingSession, call: Call, deadline: Deadline, secret_for: SecretFor
    ) -> None:
        self._call = call
        self.browser = browser
        self.session = session
        self.settings = call.settings
        self.search_path = call.search_path
        self.reply_limit = call.settings.max_reply - call.reserved
        self.deadline = deadline
        self.secret_for = secret_for
        self.report = Report()
        self.focus = Focus(session, sees_unowned=call.trusted)
        self._settle_within(call.settings.timeout_settle / 1000)
        self.is_for_viewer = call.is_for_viewer
        self.is_for_script = call.is_for_script
        self.expected = call.expected
        self.tracer = Tracer(session, self.focus, self.report, is_on=call.is_traced)
        patience = call.settings.timeout_action / 1000
        self.checks = Checks(self.settler, session.refs, self.report, self.tracer, deadline, patience)
        self._finder = Finder(session, self.settler, self.checks)

    def _settle_within(self, seconds: float) -> None:
        self.settler = Settler(self.browser, self.session, self.report, self.deadline, seconds)

    def hurried(self) -> "Step":
        """The same step, for input on the way to a value, whose sender then checks a condition of its own."""
        inner = copy.copy(self)
        inner._settle_within(min(HURRIED_SECONDS, self.settings.timeout_settle / 1000))
        return inner

    @contextlib.contextmanager
    def aside(self, tab: Tab) -> Generator["Step"]:
        """A step on that tab which is no part of the call. It needs no leave, and its report is dropped."""
        untraced = msgspec.structs.replace(self._call, is_traced=False)
        inner = Step(self.browser, self.session, untraced, self.deadline, self.secret_for)
        inner.focus.fix_on(tab)
        with contextlib.closing(Progress(self.session, lambda: asyncio.sleep(0), lambda _facts: None)) as progress:
            inner.report.follow(progress)
            yield inner

    @property
    def has_own_clipboard(self) -> bool:
        """Whether a paste must give what this session has copied, and not what the browser holds."""
        return self.browser.shares_clipboard(is_trusted=self._call.trusted) or bool(self.session.concealed())

    async def find(self, ref: str | None, name: str | None, *, field: bool = False, waits: bool = True) -> Target:
        """In the current tab. `field` prefers form fields when going by name."""
        target = await self._finder.find(self.focus.tab(), ref, name, prefers_fields=field, waits=waits)
        self.tracer.found(target, ref, name)
        return target

    @contextlib.asynccontextmanager
    async def acting_on(self, target: Target, *needs: Need, scrolls: bool = False) -> AsyncGenerator[Ready]:
        """Checks the target and arms the page. After the block, waits for what it started and reads the page."""
        ready = await self.checks.prepare(target, *needs)
        yield ready
        scrolled = scrolls or ready.facts.scrolled
        seen = await self.settler.settle(target.tab, acted_in=target.document.frame, scrolled=scrolled)
        if missed := next((each.missed for each in seen if each.missed), None):
            raise PressMissed(missed)

    @contextlib.asynccontextmanager
    async def acting_in(self, tab: Tab, *, grace: int | None = None, scrolls: bool = False) -> AsyncGenerator[Tab]:
        """The same, for an action that has no element."""
        await self.settler.arm(tab, grace=grace)
        yield tab
        await self.settler.settle(tab, scrolled=scrolls)

    def page_record(self, tab: Tab, *, is_news: bool = False) -> Page:
        strip = self.session.tabs.strip
        name = strip.name_of(tab)
        return Page(
            url=tab.url, title=tab.view.title, status=tab.requests.status, tab=name, tabs=len(strip), is_news=is_news
        )

    async def give(self, output: Output, filename: str | None) -> None:
        """Puts it in the reply, or in the file that the caller named."""
        if filename:
            await self.save(output, filename)
        else:
            self.report.give(output)

    async def save(self, content: Output | PageSnapshot, filename: str) -> None:
        tab = self.focus.working_on
        data = render_file(content, self.settings.tools, self.session.secrets, tab and self.page_record(tab))
        self.report.add(SavedFile(phrase("Saved to"), await self.session.files.save(filename, data), len(data)))
