"""One browser context: its pages, its storage, and the sessions that are in it."""

from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

import msgspec
from playwright.async_api import BrowserContext, ConsoleMessage, Dialog, Error, Page, Request, Response, Route, WebError

from ...shared.ignoring import ignoring
from ...shared.kinds import Kind
from ...shared.replies.records import Phrase
from ...shared.tasks import Tasks
from ...shared.wire import Changes, Checkpoint, LaunchSpec
from ..checkpoints.storage import Beginning, StorageMirror
from ..page import scripts
from ..page.records import Announcement
from ..tabs.tab import Tab, TabSettings
from .pages import Pages, TabOwner

MOST_SECRETS = 1_000


class Member(TabOwner, Protocol):
    """A session that is in the context."""

    @property
    def is_offline(self) -> bool: ...

    async def may_open(self, url: str) -> bool: ...

    async def serve_file(self, route: Route) -> None: ...


class Context:
    def __init__(
        self,
        context: BrowserContext,
        browser_session: Any,
        spec: LaunchSpec,
        checkpoint: Checkpoint,
        report: Callable[[Changes], None],
        is_intact: Callable[[], bool],
        *,
        is_default: bool,
    ) -> None:
        self.playwright = context
        self._browser_session = browser_session
        self.spec = spec
        self.kind = spec.kind if is_default else Kind.SCRATCH
        """A context that we have made is like a scratch session's, whoever's the browser is."""
        is_ours = self.kind.owns_browser
        self.storage = StorageMirror(context, checkpoint, report, self._background_page, is_intact, follows=is_ours)
        settings = TabSettings(
            storage=self.storage,
            is_ours=is_ours,
            is_unwatched=is_ours and spec.headless,
            own_origin_only=not spec.kind.has_full_access,
            pixel_ratio=spec.context_options.get("device_scale_factor", 1),
        )
        self.pages = Pages(context, self.kind, settings)
        self.members: list[Member] = []
        self.account_secrets: deque[str] = deque(maxlen=MOST_SECRETS)
        """Those that have been typed here."""
        self._guards_files = False
        self._tasks = Tasks()

    async def start(self, beginning: Beginning) -> None:
        context = self.playwright
        await self.storage.restore(beginning)  # Before anything listens: a restore is not a change.
        is_ours = self.kind.owns_browser
        probe = scripts.probe(checkpoints=is_ours, late=False, bounds_floods=is_ours and self.spec.headless)
        if self.spec.kind.owns_browser and self.spec.headless:
            with ignoring("the patch does not fit, and has said so", Error):
                await self._browser_session.send("Floods.prepareWorkers", {"script": scripts.worker_probe()})
        for script in (probe, *self.spec.init_scripts):
            await context.add_init_script(script)
        if self.spec.blocked_resources:
            await context.route("**/*", self._skip_blocked_resource)
        context.set_default_timeout(0)  # The call's deadline is the only one.
        context.on("dialog", self._dialog_opened)
        context.on("console", self._logged)
        context.on("weberror", self._threw)
        context.on("request", self._requested)
        context.on("response", self._answered)
        context.on("requestfinished", self._request_ended)
        context.on("requestfailed", self._request_ended)
        self.pages.start()

    def join(self, member: Member) -> None:
        self.members.append(member)
        if not self.kind.shares_context:
            self.pages.reserve_for(member)

    def leave(self, member: Member) -> None:
        self.members.remove(member)

    def end_tab(self, tab: Tab, cause: Phrase) -> None:
        """For the sake of other sessions. Its own is told why, and it is not reopened."""
        if owner := self.pages.owner_of(tab):
            tab.end(cause)
            owner.tab_closed(tab)
            self._tasks.spawn(self.pages.give_up([tab]), Error)

    def remember_secret(self, secret: str) -> None:
        if secret in self.account_secrets:
            self.account_secrets.remove(secret)
        self.account_secrets.append(secret)

    async def reset_permissions(self) -> None:
        await self.playwright.clear_permissions()
        if granted := self.spec.context_options.get("permissions"):
            await self.playwright.grant_permissions(granted)

    async def _background_page(self) -> Page:
        has_window = self.kind.owns_browser and not self.spec.headless
        return await self.pages.background_page(self._browser_session, has_window=has_window)

    def _dialog_opened(self, dialog: Dialog) -> None:
        if dialog.page and not dialog.page.is_closed():
            self.pages.tab_of(dialog.page).dialog_opened(dialog)
        else:  # A popup that has no page yet would wait for ever.
            self._tasks.spawn(dialog.dismiss(), Error)

    def _announced(self, tab: Tab | None, news: Announcement) -> None:
        if news.cookies:
            self.storage.cookies_changed()
        if news.digest is not None:
            self.storage.page_left(news.leaving, news.digest)
        if tab and news.leaving:
            tab.navigation.leaving_announced(news.leaving)

    def _logged(self, message: ConsoleMessage) -> None:
        tab = self.pages.find(message.page)
        if message.text.startswith(scripts.ANNOUNCEMENT):
            news = message.text.removeprefix(scripts.ANNOUNCEMENT)
            self._announced(tab, msgspec.json.decode(news, type=Announcement))
            for argument in message.args:  # Or the driver would keep thousands, as it does a page's own.
                self._tasks.spawn(argument.dispose(), Error)
        elif tab:
            tab.console.add(message)

    def _threw(self, error: WebError) -> None:
        if tab := self.pages.find(error.page):
            tab.console.add_error(error.error)

    def _sender(self, request: Request) -> Tab | None:
        with ignoring("a service worker's request, or a popup's first, has no frame", Error):
            return self.pages.find(request.frame.page)
        return None

    def _requested(self, request: Request) -> None:
        if tab := self._sender(request):
            tab.saw_request(request)

    def _answered(self, response: Response) -> None:
        self.storage.saw_response(response)
        if tab := self._sender(response.request):
            tab.saw_response(response)

    def _request_ended(self, request: Request) -> None:
        if tab := self._sender(request):
            tab.request_ended(request)

    async def _skip_blocked_resource(self, route: Route) -> None:
        is_blocked = route.request.resource_type in self.spec.blocked_resources
        with ignoring("the page has left", Error):
            await (route.abort("aborted") if is_blocked else route.fallback())

    async def guard_files(self) -> None:
        """A local page may link to or embed any other local file, so from now on each one is checked."""
        if not self._guards_files:
            self._guards_files = True
            await self.playwright.route(lambda url: url.startswith("file:"), self._check_file)

    async def _check_file(self, route: Route) -> None:
        owner = self.pages.owner_of(self._sender(route.request))
        askers = [member for member in self.members if (member is owner if owner else member.is_busy)]
        allowed = [await member.may_open(route.request.url) for member in askers]
        with ignoring("the page has left", Error):
            if not (allowed and all(allowed)):
                await route.abort("accessdenied")
            elif self.spec.remote:
                await askers[0].serve_file(route)
            else:
                await route.fallback()

    async def close(self) -> None:
        await self.storage.close()
        await self.pages.close()
        await self._tasks.close()
        with ignoring("its browser is gone", Error):
            await self.playwright.close()
