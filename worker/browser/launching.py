"""Getting a browser from Playwright: starting one, or attaching to one."""

import asyncio
import os
import re
from pathlib import Path
from typing import Any, NoReturn, cast

import msgspec
import psutil
from playwright.async_api import Browser, Error, Playwright

from ...shared import system
from ...shared.errors import Code, FleetError
from ...shared.home import write_atomically
from ...shared.ignoring import ignoring
from ...shared.processes import OWNER_FLAG, OWNER_VARIABLE, UNREADABLE, is_zombie, own_descendants
from ...shared.tasks import first_of
from ...shared.text import quote
from ...shared.tools.arguments import suggestion
from ...shared.wire import LaunchSpec

STALLED_SECONDS = 4
_NO_SANDBOX = re.compile(r"sandboxing failed|No usable sandbox|Failed to move to new namespace|SUID sandbox", re.I)

# Chromium sizes its cache by the free disk, which is too much when a fleet has hundreds of profiles.
_CACHE_LIMIT = f"--disk-cache-size={100 * 2**20}"
# Each window would load the address bar's popups as two hidden pages, which cost more than the agent's own page.
_PLAIN_ADDRESS_BAR = "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"
# As under @playwright/mcp, `navigator.webdriver` is false.
_NO_AUTOMATION_MARK = "--disable-blink-features=AutomationControlled"
# Or a frame could join the process of another session's tab, and have that session's time zone and locale.
_OWN_PROCESSES = "--enable-features=DisableProcessReuse"
# Or the headless shell would write each page's console to its standard error, and so to the worker's log.
_WARNINGS_ONLY = ("--enable-logging=stderr", "--log-level=1")
# Playwright turns off partitioned storage. A build that blocks third-party cookies, as Debian's does, then denies a
# cross-site frame all storage. So a new directory allows those cookies, as Chrome and the headless shell do.
_FIRST_PREFERENCES: dict[str, Any] = {"profile": {"cookie_controls_mode": 0}}


def device_options(driver: Playwright, name: str) -> dict[str, Any]:
    devices: dict[str, dict[str, Any]] = cast(Any, driver).devices
    for known, options in devices.items():
        if known.casefold() == name.strip().casefold():
            return {key: value for key, value in options.items() if key != "default_browser_type"}
    raise FleetError(Code.INVALID_ARGUMENT, f"Playwright knows no --device {quote(name)}.{suggestion(name, devices)}")


async def attach(driver: Playwright, spec: LaunchSpec) -> tuple[Browser, bool]:
    """With no defaults, so that its downloads, focus and colour scheme stay its owner's."""
    endpoint = spec.cdp_endpoint or ""
    headers = {"Authorization": f"Bearer {spec.bridge_token}"} if spec.bridge_token else spec.cdp_headers
    return await driver.chromium.connect_over_cdp(endpoint, headers=headers, no_defaults=True, timeout=30_000), False


async def start(driver: Playwright, spec: LaunchSpec, folder: Path) -> tuple[Browser, bool]:
    """The browser, and whether its sandbox is on."""
    sandboxed = not system.is_root() if spec.sandbox is None else spec.sandbox
    try:
        return await _start(driver, spec, folder, sandboxed), sandboxed
    except Error as error:
        if not (sandboxed and spec.sandbox is None and _NO_SANDBOX.search(error.message)):
            raise
    return await _start(driver, spec, folder, False), False


def with_viewport(options: dict[str, Any], headless: bool) -> dict[str, Any]:
    """A visible page follows its window, unless a size was asked for."""
    return options if headless or "viewport" in options else {"no_viewport": True, **options}


async def _start(driver: Playwright, spec: LaunchSpec, folder: Path, sandboxed: bool) -> Browser:
    own = spec.browser_options
    # Before the user's own flags, so that those win.
    defaults = [_PLAIN_ADDRESS_BAR, _NO_AUTOMATION_MARK, "--hide-crash-restore-bubble"]
    if spec.headless:
        defaults += _WARNINGS_ONLY
    if spec.kind.shares_context:
        defaults += [_CACHE_LIMIT, _OWN_PROCESSES]
    options: dict[str, Any] = {
        "timeout": 60_000,
        **own,
        "executable_path": spec.executable,
        "headless": spec.headless,
        "chromium_sandbox": sandboxed,
        "args": [*defaults, *own.get("args", []), OWNER_FLAG + os.environ[OWNER_VARIABLE]],
        "env": {**os.environ, **spec.environment, **own.get("env", {})},
        # The worker closes the browser itself, once its state is saved.
        "handle_sigint": False,
        "handle_sigterm": False,
        "handle_sighup": False,
    }
    if not spec.kind.shares_context:
        return await driver.chromium.launch(**options)
    directory = Path(spec.user_data_dir or folder / "user-data")
    _set_preferences(directory / "Default" / "Preferences", spec)
    launch = driver.chromium.launch_persistent_context(
        directory, **options, **with_viewport(spec.context_options, spec.headless)
    )
    can_tell_a_stall = spec.headless and system.NAME == "linux"  # Only Linux says whether a process sleeps.
    context = await (first_of(launch, _fail_without_page()) if can_tell_a_stall else launch)
    assert context.browser
    return context.browser


def _set_preferences(file: Path, spec: LaunchSpec) -> None:
    with ignoring("the browser cannot write there either, or replaces a damaged file", OSError, msgspec.DecodeError):
        found = msgspec.json.decode(file.read_bytes(), type=dict[str, Any]) if file.exists() else {}
        wanted = {**(found or _FIRST_PREFERENCES)}
        if not spec.notes_visits:
            wanted["history"] = {**wanted.get("history", {}), "saving_disabled": True}
        if wanted != found:
            write_atomically(file, msgspec.json.encode(wanted))


async def _fail_without_page() -> NoReturn:
    """Playwright waits out its whole timeout for a first page whose renderer has died."""
    stalled = 0
    while stalled < STALLED_SECONDS:
        await asyncio.sleep(1)
        stalled = stalled + 1 if _is_idle_without_renderer() else 0
    raise Error("the process of its first page died")


def _is_idle_without_renderer() -> bool:
    with ignoring("a process ended while it was looked at", *UNREADABLE):
        living = [each for each in own_descendants() if not is_zombie(each)]
        commands = " ".join(part for each in living for part in each.cmdline())
        is_idle = all(each.status() == psutil.STATUS_SLEEPING for each in living)
        return is_idle and "--type=utility" in commands and "--type=renderer" not in commands
    return False
