"""The one browser of this worker: starting it, watching it and ending it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, cast

import msgspec
import psutil
from playwright.async_api import Browser as PlaywrightBrowser
from playwright.async_api import Error, Playwright

from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.policy import Policy
from ...shared.processes import UNREADABLE, ProcessId, ProcessTree, Watched
from ...shared.tasks import Signal, first_of
from ...shared.text import clip
from ...shared.wire import CONNECTION, COOKIES, Changes, Checkpoint, Launch, Launched, LaunchSpec, Processes
from ..checkpoints.directory import Directory, Verdict
from ..checkpoints.gate import Gate
from ..checkpoints.storage import Beginning, origins_in
from ..page import scripts
from .context import Context
from .launching import attach, device_options, start, with_viewport
from .profile_lock import release_stale_lock

Report = Callable[[Changes], None]
# These hold the cookies and localStorage. Chromium restarts them empty, which must not be saved as a logout.
LAST_PING_SECONDS = 1
_VITAL_SERVICES = {
    "network.mojom.NetworkService": "browser's network service",
    "storage.mojom.StorageService": "browser's storage service",
}


class Refusals(Protocol):
    """The policy proxy, which is imported only if there is a policy."""

    def failure(self, url: str) -> FleetError | None: ...


class Browser:
    def __init__(
        self, spec: LaunchSpec, browser: PlaywrightBrowser, session: Any, policy_proxy: Refusals | None
    ) -> None:
        self.spec = spec
        self.playwright = browser
        self.shared: Context | None = None
        self._sessions_served = 0
        self.policy_proxy = policy_proxy
        self.devtools = session
        self._gate = Gate(session)
        self._hung_up = False
        self._knows_services = False
        """They start one by one, and all of them only with the first web page."""
        self._vital: dict[Watched, str] = {}
        """Each takes those after it down with it."""
        self._found = Signal()
        browser.on("disconnected", lambda _: self._found.notify())
        self._tracing: object | None = None
        """Whose performance trace is running: Chromium records one at a time."""
        self._endpoint: asyncio.Future[Any] | None = None

    @classmethod
    async def launch(
        cls, driver: Playwright, request: Launch, folder: Path, report: Report
    ) -> tuple["Browser", Launched]:
        spec = request.spec
        verdict = None
        if spec.user_data_dir:
            release_stale_lock(Path(spec.user_data_dir))
            verdict = _judge_directory(Path(spec.user_data_dir), request.checkpoint)
        if spec.device:
            options = {**device_options(driver, spec.device), **spec.context_options}
            spec = msgspec.structs.replace(spec, context_options=options)
        policy_proxy = await _put_behind_policy_proxy(spec) if spec.policy != Policy() else None
        try:
            await driver.selectors.register(scripts.ENGINE, scripts.selector_engine(), content_script=True)
            if spec.test_id_attribute:
                driver.selectors.set_test_id_attribute(spec.test_id_attribute)
            browser, sandboxed = await (attach(driver, spec) if spec.cdp_endpoint else start(driver, spec, folder))
            self = cls(spec, browser, await browser.new_browser_cdp_session(), policy_proxy)
            if spec.kind.shares_context:
                self.shared = Context(
                    browser.contexts[0],
                    self.devtools,
                    spec,
                    request.checkpoint,
                    report,
                    self.is_intact,
                    is_default=True,
                )
                await self.shared.start(Beginning(self._gate, verdict))
            processes = await self._find_processes()
        except (Error, TypeError, psutil.Error) as error:
            cause = clip(str(error).partition("\n")[0], 400)
            failed = (
                f"{spec.executable} did not start"
                if spec.kind.owns_browser
                else "The browser at --cdp-endpoint cannot be reached"
            )
            raise FleetError(Code.LAUNCH_FAILED, f"{failed}: {cause}") from error
        return self, Launched(processes=processes, version=browser.version, sandboxed=sandboxed)

    async def _find_processes(self) -> Processes:
        worker = ProcessId.of(psutil.Process())
        driver = Watched(_driver_process())
        self._vital = {driver: "Playwright driver"}
        if not self.spec.kind.owns_browser:
            return Processes(worker=worker, driver=driver.id)
        listed = await self.find_services()
        browser = Watched(psutil.Process(next(each["id"] for each in listed if each["type"] == "browser")))
        self._vital = {driver: "Playwright driver", browser: "browser", **self._vital}
        return Processes(worker=worker, driver=driver.id, browser=browser.id)

    async def find_services(self) -> list[dict[str, Any]]:
        if not self.spec.kind.owns_browser:
            return []
        listed: list[dict[str, Any]] = (await self.devtools.send("SystemInfo.getProcessInfo"))["processInfo"]
        for each in listed:
            if (name := _VITAL_SERVICES.get(each["type"])) and name not in self._vital.values():
                with ignoring("the service has ended again", psutil.Error):
                    self._vital[Watched(psutil.Process(each["id"]))] = name
                    self._found.notify()
        self._knows_services |= {*_VITAL_SERVICES.values()} <= {*self._vital.values()}
        return listed

    async def watch_services(self, *, all_started: bool) -> None:
        if not self._knows_services:
            await self.find_services()
            self._knows_services |= all_started

    def note_session(self) -> None:
        self._sessions_served += 1

    def shares_clipboard(self, *, is_trusted: bool) -> bool:
        """A headless browser has one for all its contexts. A visible one has the desktop's, which is not a token's."""
        return self._sessions_served > 1 if self.spec.headless else not is_trusted

    def begin_trace(self, holder: object) -> None:
        if self._tracing:
            problem = "Chromium records one trace at a time, and another session's is running."
            raise FleetError(Code.CONFLICT, f"{problem} Try again later, or use a browser of your own.")
        self._tracing = holder

    def end_trace(self, holder: object) -> None:
        if self._tracing is holder:
            self._tracing = None

    @property
    def has_plain_pixels(self) -> bool:
        """Whether a CSS pixel is known to be one device pixel."""
        return self.spec.headless and self.spec.context_options.get("device_scale_factor", 1) == 1

    def is_intact(self) -> bool:
        connected = self.playwright.is_connected() and not self._hung_up
        return connected and all(process.is_alive() for process in self._vital)

    async def unless_dying(self) -> None:
        """Never returns once the browser has died: the supervisor answers for a worker that is about to exit."""
        if not self.is_intact():
            await asyncio.Future[None]()

    async def death(self) -> str:
        """Waits for a vital process to end, and names it."""
        while not (dead := [name for process, name in self._vital.items() if not process.is_alive()]):
            if not self.spec.kind.owns_browser and not self.playwright.is_connected():
                return CONNECTION
            await first_of(self._found.next(), *(process.id.exited() for process in self._vital))
        if dead[0] in _VITAL_SERVICES.values() and not await self._answers():
            return "browser"  # Its services see its end before the system reports that.
        return dead[0]

    async def _answers(self) -> bool:
        """Or is at least too busy to."""
        try:
            await asyncio.wait_for(self.ping(), LAST_PING_SECONDS)
        except TimeoutError:
            return all(process.is_alive() for process, name in self._vital.items() if name == "browser")
        except Error:
            return False
        return True

    async def titles(self) -> dict[str, str]:
        """By target. The browser knows them even while a page loops or shows a dialog."""
        with ignoring("each tab is then asked for its own", Error):
            if self.spec.kind.has_full_access:
                return {
                    each["targetId"]: each["title"]
                    for each in (await self.devtools.send("Target.getTargets"))["targetInfos"]
                }
        return {}

    async def ping(self) -> None:
        try:
            await self.devtools.send("Browser.getVersion")
        except Error:  # A killed browser's pipe closes some time before the system reports its end.
            self._hung_up = True
            raise

    async def private_context(self, checkpoint: Checkpoint, report: Report) -> Context:
        context = await self.playwright.new_context(**with_viewport(self.spec.context_options, self.spec.headless))
        private = Context(context, self.devtools, self.spec, checkpoint, report, self.is_intact, is_default=False)
        await private.start(Beginning(self._gate))
        return private

    async def script_context(self, proxy: Any) -> Context:
        """It is not checkpointed, and emulates nothing: the script does that, and two settings would clash."""
        context = await self.playwright.new_context(
            no_viewport=True, color_scheme="null", contrast="null", forced_colors="null", reduced_motion="null",
            proxy=proxy,
        )  # fmt: skip
        own = Context(context, self.devtools, self.spec, Checkpoint(), lambda _: None, self.is_intact, is_default=False)
        await own.start(Beginning(self._gate))
        return own

    async def context_id(self, context: Context) -> str | None:
        """The browser's own name for it. The default one has none."""
        guid = cast(Any, context.playwright)._impl_obj._guid
        return (await self.devtools.send("Tunnels.contextId", {"context": guid})).get("id")

    async def endpoint(self) -> str:
        """Where another Playwright client can attach."""
        if self._endpoint is None:
            self._endpoint = asyncio.ensure_future(self.playwright.bind("browserfleet"))
        return (await asyncio.shield(self._endpoint))["endpoint"]

    async def close(self) -> bool:
        """Whether it ended in good order, as far as the worker can tell."""
        was_intact = self.is_intact()
        with ignoring("the browser is gone already", Error):
            await (self.shared.close() if self.shared and self.spec.kind.owns_browser else self.playwright.close())
        # Playwright's `close` also returns if its driver dies, and the browser may then have written nothing.
        was_intact = was_intact and next(iter(self._vital)).is_alive()
        if was_intact and self.shared and self.spec.user_data_dir:
            try:
                Directory(Path(self.spec.user_data_dir)).close(self.shared.storage.held_by_directory())
            except OSError:  # Then the disk has refused the browser's last writes too.
                return False
        return was_intact


def _driver_process() -> psutil.Process:
    """On Windows the worker has another child: the host of its console."""
    for child in ProcessTree().children(psutil.Process()):
        with ignoring("it has ended", *UNREADABLE):
            if "run-driver" in child.cmdline():
                return child
    raise Error("Playwright's driver has ended")


def _judge_directory(root: Path, checkpoint: Checkpoint) -> Verdict:
    stale = checkpoint.stale_origins
    origins = origins_in([*checkpoint.entries])
    return Directory(root).open(origins, origins_in(stale), cookies_are_stale=COOKIES in stale)


async def _put_behind_policy_proxy(spec: LaunchSpec) -> Refusals:
    from . import policy_proxy, upstream  # Most browsers have no policy.

    options = spec.browser_options
    proxy = policy_proxy.PolicyProxy(spec.policy, upstream.Upstream(spec))
    # Without that bypass rule, Chromium would reach loopback directly.
    options["proxy"] = {"server": await proxy.start(), "bypass": "<-loopback>"}
    options["args"] = [*options.get("args", []), *policy_proxy.FLAGS]
    return proxy
