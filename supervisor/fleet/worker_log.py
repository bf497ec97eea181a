"""A worker's standard error, which also has that of its driver and its browser."""

import logging
import os
import re
import signal

from ...shared.home import Home, write_atomically
from ...shared.ignoring import ignoring

MOST_BYTES = 1_000_000
KEPT_BYTES = 200_000
"""What stays of a log that has grown too long, or whose worker has ended."""
KEPT_LOGS = 50
_ENDED = ".ended.log"
_BROWSER_EXIT = re.compile(r"<process did exit: exitCode=(\w+), signal=(\w+)>")
_BROWSER_OUTPUT = re.compile(r"\S* ?pw:browser \[pid=\d+\]\[(?:err|out)\] ?(.*)")
_CONSOLE = re.compile(r"\[[^\]]*:CONSOLE\b")
_CHROMIUMS_OWN = re.compile(r"\[[\d:/.]+:[A-Z]+\d?:|Received signal \d|#\d+ 0x")
_DRIVER_DEBUG = re.compile(r"\S* ?pw:browser")
_PROCESS_EVENT = re.compile(r"\S* ?pw:browser (<launched>|\[pid=\d+\] )")
_BELOW_WARNING = re.compile(r"\S+ \S+ (DEBUG|INFO) ")
log = logging.getLogger(__name__)


def without_private_lines(text: str) -> str:
    """Chromium echoes each page's console, and the driver its arguments and addresses. Each may hold a secret."""
    kept: list[str] = []
    console_seen = False
    for line in text.split("\n"):
        if output := _BROWSER_OUTPUT.match(line):
            if _CONSOLE.match(output[1]):
                console_seen = True
                continue
            # Nothing marks the later lines of a console message, so from the first on, only known lines are safe.
            if console_seen and not _CHROMIUMS_OWN.match(output[1]):
                continue
        elif _DRIVER_DEBUG.match(line) and not _PROCESS_EVENT.match(line):
            continue
        kept.append(line)
    return "\n".join(kept)


def _last_bytes(text: str) -> bytes:
    data = text.encode()
    if len(data) <= KEPT_BYTES:
        return data
    return data[-KEPT_BYTES:].partition(b"\n")[2]


class WorkerLog:
    def __init__(self, home: Home, name: str) -> None:
        self.name = name
        self.path = home.logs / f"worker-{name}.log"
        self._home = home

    @classmethod
    def unarchived(cls, home: Home) -> list["WorkerLog"]:
        paths = [path for path in home.logs.glob("worker-*.log") if not path.name.endswith(_ENDED)]
        return [cls(home, path.stem.removeprefix("worker-")) for path in paths]

    def _text(self) -> str:
        with ignoring("the worker has no log", OSError):
            # Not as text, where a carriage return in a console message would start a line of its own.
            return without_private_lines(self.path.read_bytes().decode(errors="replace"))
        return ""

    def browser_exit(self) -> int | None:
        exits = _BROWSER_EXIT.findall(self._text())
        if not exits:
            return None
        code, signal_name = exits[-1]
        return int(code) if code.isdigit() else -signal.Signals[signal_name]

    def last_errors(self) -> str:
        """The lines that may explain a failure."""
        lines: list[str] = []
        for line in self._text().splitlines():
            if output := _BROWSER_OUTPUT.match(line):
                line = output[1]
            elif _DRIVER_DEBUG.match(line) or _BELOW_WARNING.match(line):
                continue
            if line.strip() and "dbus" not in line:  # Without a desktop, every start complains of D-Bus.
                lines.append(line[:300])
        return "\n".join(lines[-10:])

    def trim(self) -> None:
        """In place, since the worker holds the file open."""
        with ignoring("the log is gone, or the disk is full", OSError):
            if self.path.stat().st_size > MOST_BYTES:
                kept = _last_bytes(self._text())
                os.truncate(self.path, 0)
                with self.path.open("ab") as file:
                    file.write(kept)

    def archive(self) -> None:
        """Keeps the log of a worker that has ended, in place of the oldest such."""
        text = self._text()
        if "Traceback" in text:
            log.warning("Worker %s logged:\n%s", self.name, text[text.index("Traceback") :][:10_000])
        if text.strip():
            with ignoring("the disk is full, or another archiving got there first", OSError):
                write_atomically(self.path.with_suffix(_ENDED), _last_bytes(text))
                self._delete_oldest()
        with ignoring("the log is gone", OSError):
            self.path.unlink()

    def _delete_oldest(self) -> None:
        archived = sorted(self._home.logs.glob(f"worker-*{_ENDED}"), key=lambda path: path.stat().st_mtime_ns)
        for path in archived[:-KEPT_LOGS]:
            path.unlink(missing_ok=True)
