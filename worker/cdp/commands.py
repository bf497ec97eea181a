"""The commands that would reach beyond a script's session. Each is checked and narrowed, or carried out by us."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Error

from ...shared.errors import FleetError
from ...shared.ignoring import ignoring
from ...shared.policy import Policy
from ...shared.tasks import Tasks
from ..addresses import BLANK
from ..browser.browser import Browser
from ..browser.context import Context
from ..sessions.contexts import check_alone
from ..sessions.session import BrowsingSession
from ..tabs.tab import Tab
from . import rules
from .downloads import ScriptDownloads
from .protocol import CommandError, Json
from .targets import TabTargets, Targets
from .tunnel import Tunnel

_NO_SUCH_TARGET = "No target with given id found"
_PERMISSIONS = ("Browser.grantPermissions", "Browser.resetPermissions", "Browser.setPermission")


@dataclass(frozen=True)
class Command:
    method: str
    params: Json
    session: str

    def having(self, **params: Any) -> "Command":
        changed = {name: value for name, value in {**self.params, **params}.items() if value is not None}
        return Command(self.method, changed, self.session)


Handler = Callable[[Command], Awaitable[Json | Command]]
"""Gives the result, or the command to pass on."""


@dataclass(frozen=True, kw_only=True)
class Parts:
    browser: Browser
    session: BrowsingSession
    tunnel: Tunnel
    targets: Targets
    tab_targets: TabTargets
    downloads: ScriptDownloads
    main_id: str | None
    is_trusted: bool
    release_withheld: Callable[[], Awaitable[None]]
    note_navigation: Callable[[str], None]


class Commands:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._session = parts.session
        self._targets = parts.targets
        self._tunnel = parts.tunnel
        self._own_contexts: dict[str, Context] = {}
        self._opening = Tasks()
        """Tabs and contexts. These are finished even if the script leaves, so that none is left half made."""
        self._windows: dict[int, Context] = {}
        self._with_other_permissions: set[Context] = set()
        self.handlers: dict[str, Handler] = {
            "Target.getTargets": self._list_targets,
            "Target.setDiscoverTargets": self._follow_targets,
            "Target.setAutoAttach": self._follow_targets,
            "Target.attachToBrowserTarget": self._attach_to_browser,
            "Target.attachToTarget": self._attach,
            "Target.detachFromTarget": self._detach,
            "Target.getTargetInfo": self._on_own_target,
            "Target.activateTarget": self._on_own_target,
            "Target.closeTarget": self._close_target,
            "Target.createTarget": self._create_target,
            "Target.getBrowserContexts": self._list_contexts,
            "Target.createBrowserContext": self._create_context,
            "Target.disposeBrowserContext": self._dispose_context,
            "Browser.getWindowForTarget": self._find_window,
            "Browser.getWindowBounds": self._on_own_window,
            "Browser.setWindowBounds": self._on_own_window,
            "Browser.setContentsSize": self._on_own_window,
            "Browser.setDownloadBehavior": self._set_download_behavior,
            "Page.setDownloadBehavior": self._set_download_behavior,
            "Browser.cancelDownload": self._cancel_download,
            "Storage.getCookies": self._in_own_context,
            **dict.fromkeys(rules.FOR_ALL_IN_A_CONTEXT | rules.CHANGING_COOKIES, self._in_own_context),
            "Page.navigate": self._navigate,
            "Page.reload": self._move_in_history,
            "Page.navigateToHistoryEntry": self._move_in_history,
            "Page.close": self._close_page,
            "DOM.setFileInputFiles": self._set_files,
            "Input.dispatchDragEvent": self._drag,
        }

    async def _request(self, command: Command) -> Json:
        return await self._tunnel.request(command.method, command.params, command.session)

    # Targets.

    async def _check_target(self, target: object) -> None:
        if not self._targets.is_known(target):
            info = (await self._tunnel.request("Target.getTargetInfo", {"targetId": target}))["targetInfo"]
            if not self._targets.sees(info):
                raise CommandError(_NO_SUCH_TARGET)

    async def _on_own_target(self, command: Command) -> Command:
        if "targetId" in command.params:
            await self._check_target(command.params["targetId"])
        return command

    async def _follow_targets(self, command: Command) -> Command:
        if command.params.get("autoAttach"):
            _check_flat(command)
        if "filter" in command.params and self._targets.sessions[command.session].is_browser:
            await self._parts.tab_targets.learn()
        return command

    async def _list_targets(self, command: Command) -> Json:
        listed = await self._request(await self._follow_targets(command))
        return {"targetInfos": [each for each in listed["targetInfos"] if self._targets.sees(each)]}

    async def _attach_to_browser(self, command: Command) -> Command:
        return command

    async def _attach(self, command: Command) -> Command:
        _check_flat(command)
        return await self._on_own_target(command)

    async def _detach(self, command: Command) -> Command:
        if "sessionId" in command.params and command.params["sessionId"] not in self._targets.sessions:
            raise CommandError("No session with given id")
        return await self._on_own_target(command)

    async def _close_target(self, command: Command) -> Json | Command:
        if tab := self._targets.tab(command.params["targetId"]):
            await self._session.tabs.close_for_script([tab])
            return {"success": True}
        await self._on_own_target(command)
        return command

    async def _close_page(self, command: Command) -> Command:
        """The page may object, and so closes by itself."""
        if tab := self._targets.tab_of_session(command.session):
            await self._session.contexts.of(tab).pages.outlive([tab])
        return command

    async def _create_target(self, command: Command) -> Json:
        url = command.params.get("url") or BLANK
        context = self._context_for(command)
        await self._check_address(url, context)
        tab = await asyncio.shield(self._opening.spawn(self._session.tabs.open_for_script(context), Error, FleetError))
        await self._parts.release_withheld()
        if url != BLANK:
            self._parts.note_navigation(url)
            tab.tasks.spawn(tab.send("Page.navigate", {"url": url}), Error)
        if not command.params.get("forTab"):
            return {"targetId": tab.devtools.target_id}
        await self._parts.tab_targets.learn()
        listed = (await self._tunnel.request("Target.getTargets", {"filter": [{"type": "tab"}]}))["targetInfos"]
        return {"targetId": next(each["targetId"] for each in listed if self._targets.tab(each["targetId"]) is tab)}

    # Contexts.

    def _context_for(self, command: Command) -> Context:
        """The one that it names, or that of its page, or the session's own."""
        wanted = command.params.get("browserContextId")
        if not wanted and not command.method.startswith("Target."):
            wanted = self._targets.sessions[command.session].context_id
        if not wanted:
            return self._session.contexts.main
        if context := self._targets.contexts().get(wanted):
            return context
        raise CommandError(f"Failed to find browser context with id {wanted}")

    def _id_of(self, context: Context) -> str | None:
        """None for the browser's default one."""
        if context is self._session.contexts.main:
            return self._parts.main_id
        return next(name for name, each in self._targets.contexts().items() if each is context)

    async def _list_contexts(self, _command: Command) -> Json:
        main = self._session.contexts.main
        contexts = self._targets.contexts()
        listing: Json = {"browserContextIds": [name for name, each in contexts.items() if each is not main]}
        if default := next((name for name, each in contexts.items() if name and each is main), None):
            listing["defaultBrowserContextId"] = default
        return listing

    async def _create_context(self, command: Command) -> Json:
        proxy = None
        if server := command.params.get("proxyServer"):
            if self._parts.browser.spec.policy != Policy():
                raise CommandError("A proxy of its own would take this context around the origin policy")
            proxy = {"server": server, "bypass": command.params.get("proxyBypassList", "")}
        if command.params.get("originsWithUniversalNetworkAccess"):
            raise CommandError("browserfleet does not take originsWithUniversalNetworkAccess")
        return {
            "browserContextId": await asyncio.shield(self._opening.spawn(self._open_context(proxy), Error, FleetError))
        }

    async def _open_context(self, proxy: Json | None) -> str:
        browser = self._parts.browser
        context = await self._session.contexts.add_temporary(lambda: browser.script_context(proxy), self._session.tabs)
        context_id = await browser.context_id(context)
        assert context_id
        self._own_contexts[context_id] = context
        self._targets.add_context(context_id, context)
        return context_id

    async def _dispose_context(self, command: Command) -> Json:
        context_id = command.params["browserContextId"]
        if not (context := self._own_contexts.pop(context_id, None)):
            raise CommandError(f"Failed to find context with id {context_id}")
        self._with_other_permissions.discard(context)
        self._parts.downloads.forget(context)
        await asyncio.shield(self._session.tasks.spawn(self._session.tabs.close_context(context), Error))
        self._targets.remove_context(context_id)
        return {}

    async def _in_own_context(self, command: Command) -> Json:
        context = self._context_for(command)
        on_browser = self._targets.sessions[command.session].is_browser
        takes_context = command.method in _PERMISSIONS or (on_browser and command.method.endswith("Cookies"))
        if on_browser and not (takes_context and command.method.startswith(("Browser.", "Storage."))):
            raise CommandError(f"Send {command.method} to a page")
        if command.method in rules.FOR_ALL_IN_A_CONTEXT:
            check_alone(context, command.method)
        if command.method in _PERMISSIONS:
            self._with_other_permissions.add(context)
        result = await self._request(command.having(browserContextId=self._id_of(context) if takes_context else None))
        if command.method in rules.CHANGING_COOKIES:
            context.storage.cookies_changed()
            await context.storage.save_cookies()
        return result

    # Windows.

    async def _find_window(self, command: Command) -> Json:
        window = await self._request(await self._on_own_target(command))
        tab = self._targets.tab(command.params.get("targetId", "")) or self._targets.tab_of_session(command.session)
        self._windows[window["windowId"]] = self._session.contexts.of(tab) if tab else self._context_for(command)
        return window

    async def _on_own_window(self, command: Command) -> Json | Command:
        if not (context := self._windows.get(command.params["windowId"])):
            raise CommandError("Browser window not found")
        # Others have tabs in it. Playwright would fail on a refusal, and sets the page's own size besides.
        is_shared = len(context.members) > 1 and command.method != "Browser.getWindowBounds"
        return {} if is_shared else command

    # Addresses and files.

    async def _check_address(self, url: str, context: Context) -> None:
        if url.lower().startswith("file:"):
            await self._session.files.check_url(url)
            await context.guard_files()
        elif not rules.is_harmless_address(url):
            raise CommandError("Cannot navigate to invalid URL: a script opens http, https, data, blob and file only")
        await context.storage.prepare(url)

    def _check_not_crashed(self, command: Command) -> None:
        """Playwright's driver never takes such a page up again, and would hold its requests for ever."""
        if (tab := self._targets.tab_of_session(command.session)) and tab.fault:
            raise CommandError(f"This tab has {tab.fault}. Open another, or connect again to get it back")

    async def _move_in_history(self, command: Command) -> Command:
        self._check_not_crashed(command)
        return command

    async def _navigate(self, command: Command) -> Command:
        if self._targets.sessions[command.session].is_browser:
            raise CommandError("Send Page.navigate to a page")
        self._check_not_crashed(command)
        await self._check_address(command.params["url"], self._context_for(command))
        self._parts.note_navigation(command.params["url"])
        return command

    async def _copies_of(self, paths: list[str]) -> list[str]:
        """The browser gets copies, as for an agent. A token's files have only names, which libraries make absolute."""
        files = self._session.files
        copies: list[str] = []
        for path in paths:
            name = path if self._parts.is_trusted else re.split(r"[/\\]", path)[-1]
            inside = await files.list_folder(name)
            copies.append(str(await (files.fetch(name) if inside is None else files.fetch_folder(name, inside))))
        return copies

    async def _set_files(self, command: Command) -> Command:
        if tab := self._targets.tab_of_session(command.session):
            tab.dialogs.forget_chooser()
        return command.having(files=await self._copies_of(command.params["files"]))

    async def _drag(self, command: Command) -> Command:
        data = command.params["data"]
        for item in data["items"]:  # A page that takes no drop would go there.
            if item["mimeType"] == "text/uri-list" and not rules.is_harmless_address(item["data"]):
                raise CommandError("A script drags http, https, data and blob addresses only")
        return command.having(data={**data, "files": await self._copies_of(data.get("files", []))})

    async def _set_download_behavior(self, command: Command) -> Json:
        await self._parts.downloads.set_behavior(self._context_for(command), command.params, command.session)
        return {}

    async def _cancel_download(self, command: Command) -> Json:
        await self._parts.downloads.cancel(command.params["guid"])
        return {}

    async def undo(self, resized: set[Tab]) -> None:
        """Once the script has left. The browser has then dropped its settings, and with them some of ours."""
        await self._opening.finish()
        for context in self._own_contexts.values():
            await self._session.tabs.close_context(context)
        for context in self._with_other_permissions - {*self._own_contexts.values()}:
            with ignoring("the context has closed", Error):
                await context.reset_permissions()
        for tab in resized:
            await tab.emulator.restore_size()


def _check_flat(command: Command) -> None:
    """Messages that are wrapped in others would pass unchecked."""
    if command.params.get("flatten") is not True:
        raise CommandError(f"browserfleet takes {command.method} only with flatten: true")
