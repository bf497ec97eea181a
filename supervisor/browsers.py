"""Finding an installed browser, and installing one."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ..shared import system
from ..shared.errors import Code, FleetError

CHANNELS = ("chrome", "chromium", "msedge")
_DEFERRED = "installed:"
_DOWNLOAD = (sys.executable, "-m", "playwright", "install", "chromium")
_PACKAGES = ("chromium", "chromium-headless-shell", "fonts-liberation")


def _is_snap(program: str) -> bool:
    """A snap has a /tmp of its own and sees no hidden folder. Ubuntu's `chromium-browser` is a script that runs one."""
    if Path(program).resolve().name == "snap" or program.startswith("/snap/"):
        return True
    with contextlib.suppress(OSError), open(program, "rb") as file:
        return file.read(2) == b"#!" and b"/snap/bin/" in file.read(20_000)
    return False


def _installed(kind: str, search_path: str) -> Iterator[str]:
    for command in system.browser_commands().get(kind, ()):
        if (found := shutil.which(command, path=search_path)) and not _is_snap(found):
            yield found
    if pattern := system.playwright_builds().get(kind):
        cache = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or system.playwright_cache())
        newest_first = sorted(
            cache.glob(pattern), key=lambda path: list(map(int, re.findall(r"\d+", str(path)))), reverse=True
        )
        yield from map(str, newest_first)


def _passed_over(search_path: str) -> str:
    programs = (shutil.which(command, path=search_path) for command in system.browser_commands()["chromium"])
    snap = next(filter(_is_snap, filter(None, programs)), None)
    return f"{snap} is a snap, which cannot read browserfleet's folders. " if snap else ""


def find_browser(search_path: str, *, channel: str | None = None, prefer_shell: bool = False) -> str:
    """The headless shell starts sooner and takes less memory, but has no window and no extensions."""
    kinds = [channel] if channel else [*["shell"] * prefer_shell, *CHANNELS]
    for kind in kinds:
        for found in _installed(kind, search_path):
            return found
    if channel:
        raise FleetError(
            Code.NO_BROWSER,
            f"The browser {channel} is not installed. {_passed_over(search_path)}Install it, or leave `channel` out.",
        )
    raise FleetError(
        Code.NO_BROWSER,
        f"No Chrome, Chromium or Edge was found. {_passed_over(search_path)}"
        f"Call browser_install, or run `{manual_command()}`, or name a browser with --executable-path.",
    )


def deferred(channel: str | None, prefer_shell: bool) -> str:
    """Stands for a browser that is to be found on the worker's own machine."""
    return f"{_DEFERRED}{channel or 'shell' * prefer_shell}"


def resolve(executable: str, search_path: str) -> str:
    if not executable.startswith(_DEFERRED):
        return executable
    kind = executable.removeprefix(_DEFERRED)
    return find_browser(search_path, channel=kind if kind in CHANNELS else None, prefer_shell=kind == "shell")


def check_executable(path: str, search_path: str, cwd: str | None) -> str:
    """The absolute path of a program that was named by its path or its command."""
    expanded = os.path.expanduser(path)
    for candidate in (
        expanded if os.path.isabs(expanded) or not os.path.dirname(expanded) else "",
        os.path.join(cwd or "", expanded),
    ):
        if candidate and "\0" not in candidate and (found := shutil.which(candidate, path=search_path)):
            return os.path.abspath(found)
    problem = "is not an executable file" if os.path.exists(expanded) else "does not exist"
    advice = "Give the path of a browser's program, or leave it out to use an installed one."
    raise FleetError(Code.NO_BROWSER, f"The executable {path} {problem}. {advice}")


def _has_packages(search_path: str) -> bool:
    # Ubuntu's `chromium` is a snap, which cannot read our folders.
    return bool(shutil.which("apt-get", path=search_path)) and system.distribution() == "debian"


def manual_command() -> str:
    if _has_packages(os.defpath):
        return f"sudo apt-get install {' '.join(_PACKAGES)}"
    return system.shell_line(_DOWNLOAD)


def ensure_browser(search_path: str, environment: Mapping[str, str], say: Callable[[str], object]) -> str:
    """Playwright's download first; where that is out of reach, the system's packages."""

    def run(*command: str) -> bool:
        variables = {**os.environ, **environment, "DEBIAN_FRONTEND": "noninteractive"}
        variables.setdefault("PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT", "10000")
        done = subprocess.run(
            command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            lines = (done.stderr + done.stdout).strip().splitlines() or [""]
            say(f"That failed: {next((line for line in lines if re.match('E(rror)?: ', line)), lines[-1])[:200]}")
        return not done.returncode

    try:
        return find_browser(search_path)
    except FleetError:
        say("No browser was found. Downloading Playwright's Chromium…")
    may_install_packages = system.is_root() and _has_packages(search_path)
    if run(*_DOWNLOAD):
        if may_install_packages:
            run(sys.executable, "-m", "playwright", "install-deps", "chromium")
    elif may_install_packages:
        say("Installing the system's chromium package instead…")
        if run("apt-get", "update"):
            run("apt-get", "install", "--yes", "--no-install-recommends", *_PACKAGES)
    try:
        found = find_browser(search_path)
    except FleetError:
        raise FleetError(Code.NO_BROWSER, f"Could not install a browser. Run: {manual_command()}") from None
    say(f"Installed {found}.")
    return found
