"""Everything that differs between Linux, macOS and Windows."""

import contextlib
import errno
import functools
import importlib
import os
import re
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NoReturn
from urllib.parse import unquote

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")
NAME: str = sys.platform
"""For the differences that a test can show on any system, by replacing this."""
PASSES_DESCRIPTORS = sys.platform != "win32"
_SOCKET_PATH_BYTES = 100
_SHARING_SECONDS = 2


def despite_readers(change: Callable[[], object]) -> None:
    """Windows neither replaces nor deletes a file that is open, as the supervisor's address often is for a moment."""
    give_up = time.monotonic() + _SHARING_SECONDS
    while NAME == "win32" and time.monotonic() < give_up:
        try:
            change()
        except PermissionError:
            time.sleep(0.005)
        else:
            return
    change()


def is_root() -> bool:
    if sys.platform == "win32":
        return False
    return os.geteuid() == 0


def has_display(environment: Mapping[str, str]) -> bool:
    return sys.platform != "linux" or bool(environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY"))


def temporary_root() -> Path:
    """A folder with a short path: Chromium puts a Unix socket two levels under its temporary folder."""
    default = tempfile.gettempdir()
    return Path(default if sys.platform == "win32" or len(default) <= 20 else "/tmp")


def spawn_detached(
    command: Sequence[str], *, env: Mapping[str, str], cwd: Path, stdin: int, stdout: int | IO[bytes], stderr: IO[bytes]
) -> "subprocess.Popen[bytes]":
    """Starts a process that outlives its parent and the parent's terminal."""

    def spawn(flags: int) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            command, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True,
            creationflags=flags,
        )  # fmt: skip

    if sys.platform != "win32":
        return spawn(0)
    detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        return spawn(detached | subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:  # The client's job object forbids breaking away.
        return spawn(detached)


def exit_at_once(code: int) -> NoReturn:
    """Whatever other threads are doing."""
    if sys.platform == "win32":
        import _winapi

        # `os._exit` kills those threads, and then unloads libraries, which can wait for ever on a lock that one held.
        _winapi.TerminateProcess(_winapi.GetCurrentProcess(), code)
    os._exit(code)


def unnamed_file(folder: Path, data: bytes) -> int:
    """A descriptor from which `data` can be read. Where the system allows, it needs no room on a disk."""
    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        descriptor = os.memfd_create("browserfleet")
    else:
        descriptor, path = tempfile.mkstemp(dir=folder)
        os.unlink(path)
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor


def leave_init_behind() -> None:
    """As PID 1, returns in a child. The parent reaps orphans, passes signals on, and exits as that child does.

    Reaping in the supervisor itself would take the exit codes of its own children from it.
    """
    if sys.platform != "linux" or os.getpid() != 1:
        return
    watched = {signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    if not (child := os.fork()):
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
        return
    while True:
        if (number := signal.sigwait(watched)) != signal.SIGCHLD:
            os.kill(child, number)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
                os._exit(code if code >= 0 else 128 - code)


def make_private_folder(folder: Path) -> None:
    """For one with a known name in a place that all users share, where another may have made it first."""
    folder.mkdir(mode=0o700, exist_ok=True)
    if sys.platform != "win32" and folder.lstat().st_uid != os.geteuid():
        raise PermissionError(errno.EACCES, "It belongs to another user", str(folder))


def listen_locally(preferred: Path, short_name: str) -> tuple[socket.socket, str | int]:
    """A listening socket and its address: a path, or on Windows a loopback port."""
    if sys.platform == "win32":
        listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        return listener, listener.getsockname()[1]
    path = preferred
    if len(os.fsencode(path)) > _SOCKET_PATH_BYTES:
        path = Path(tempfile.mkdtemp(prefix=short_name, dir=temporary_root())) / "socket"
    path.unlink(missing_ok=True)
    return socket.create_server(str(path), family=socket.AF_UNIX, backlog=512), str(path)


def connect_locally(address: str | int) -> socket.socket:
    if sys.platform == "win32":
        return socket.create_connection(("127.0.0.1", int(address)))
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(address))
    except OSError:
        connection.close()
        raise
    return connection


def worker_endpoint(folder: Path) -> str:
    return "tcp://127.0.0.1:*" if sys.platform == "win32" else f"ipc://{folder / 'worker'}"


def on_termination(callback: Callable[[], object]) -> None:
    """Calls back on the running loop when the process is asked to end."""
    import asyncio  # The shim imports this module, and must start at once.

    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        if sys.platform == "win32":
            signal.signal(number, lambda _number, _frame: loop.call_soon_threadsafe(callback))
        else:
            loop.add_signal_handler(number, callback)


@functools.cache
def selector_of(loop: Any) -> Any:
    """Something with `add_reader`. The Proactor loop, which Playwright needs on Windows, has none."""
    return importlib.import_module("tornado.platform.asyncio").SelectorThread(loop) if sys.platform == "win32" else loop


def exit_descriptor(pid: int) -> int | None:
    """A descriptor that becomes readable when the process ends, where the system has one."""
    if sys.platform == "linux" and hasattr(os, "pidfd_open"):
        with contextlib.suppress(OSError):
            return os.pidfd_open(pid)
    return None


def has_exited(descriptor: int) -> bool:
    if sys.platform != "linux":
        return False
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    return bool(poller.poll(0))


def path_in_url(path: str) -> str:
    """The file that the path of a file: URL names."""
    return unquote(path.removeprefix("/") if sys.platform == "win32" else path)


def is_plain_name(name: str) -> bool:
    """Whether it names an entry of a folder, and can lead nowhere else."""
    separators = "/\\:\0" if sys.platform == "win32" else "/\0"
    return bool(name.strip(". ")) and not any(each in name for each in separators)


def is_lock_file(path: Path) -> bool:
    """One of Chromium's that holds nothing, and that Windows lets no other process read."""
    return sys.platform == "win32" and path.name in ("LOCK", "lockfile")


def process_group(pid: int) -> int | None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            return os.getpgid(pid)
    return None


def shell_line(words: Sequence[str]) -> str:
    """A command for a person to paste. On Windows it suits both cmd and PowerShell, which share only double quotes."""
    if NAME != "win32":
        return shlex.join(words)
    # list2cmdline quotes only a word that has a space.
    quoted = (subprocess.list2cmdline([f" {word}"]).replace(" ", "", 1) for word in words)
    return " ".join(
        word if re.fullmatch(r"[\w:/\\-]+", word) else each for word, each in zip(words, quoted, strict=True)
    )


def memory_limit() -> float:
    """In bytes: that of our container, which psutil does not see."""
    with contextlib.suppress(OSError, ValueError):
        return int(Path("/sys/fs/cgroup/memory.max").read_text())
    return float("inf")


@functools.cache
def boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip() if sys.platform == "linux" else ""


def raise_file_limit() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def playwright_cache() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA", Path.home() / "AppData/Local")) / "ms-playwright"
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches/ms-playwright"
    return Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ms-playwright"


def playwright_builds() -> dict[str, str]:
    """Where each build lies under Playwright's cache, as glob patterns."""
    suffix = ".exe" if sys.platform == "win32" else ""
    full = "*.app/Contents/MacOS/*" if sys.platform == "darwin" else f"chrome{suffix}"
    return {"chromium": f"chromium-*/*/{full}", "shell": f"chromium_headless_shell-*/*/chrome-headless-shell{suffix}"}


def browser_commands() -> dict[str, list[str]]:
    """Names on PATH, or absolute paths, under which each browser is installed."""
    if sys.platform == "win32":
        drive = os.environ.get("SYSTEMDRIVE", "C:")
        # Clients start a server with only a few variables.
        roots = [
            os.environ.get("PROGRAMFILES", rf"{drive}\Program Files"),
            os.environ.get("PROGRAMFILES(X86)", rf"{drive}\Program Files (x86)"),
            os.environ.get("LOCALAPPDATA", os.path.expanduser(r"~\AppData\Local")),
        ]
        tails = {"chrome": r"Google\Chrome\Application\chrome.exe", "chromium": r"Chromium\Application\chrome.exe"}
        tails["msedge"] = r"Microsoft\Edge\Application\msedge.exe"
        return {kind: [os.path.join(root, tail) for root in roots] for kind, tail in tails.items()}
    if sys.platform == "darwin":
        apps = {"chrome": "Google Chrome", "chromium": "Chromium", "msedge": "Microsoft Edge"}
        roots = ["/Applications", os.path.expanduser("~/Applications")]
        return {kind: [f"{root}/{app}.app/Contents/MacOS/{app}" for root in roots] for kind, app in apps.items()}
    return {
        "chrome": ["google-chrome", "google-chrome-stable"],
        "chromium": ["chromium", "chromium-browser"],
        "msedge": ["microsoft-edge", "microsoft-edge-stable"],
        # Debian's command is a script that stays as the browser's parent, and hides how it ended.
        "shell": ["/usr/lib/chromium/chromium-headless-shell", "chromium-headless-shell", "chrome-headless-shell"],
    }


def program_name(name: str) -> str:
    return f"{name}.exe" if sys.platform == "win32" else name


def distribution() -> str:
    """The Linux distribution's id, if there is one."""
    import platform  # Too slow for the shim.

    try:
        return platform.freedesktop_os_release()["ID"]
    except OSError:
        return ""
