"""Waiting for a supervisor to leave. Light enough for the shim."""

import contextlib
import time

from ...shared.home import Home
from .. import commands, link


def wait_for_exit(pid: int) -> None:
    import psutil

    from ...shared.processes import UNREADABLE, is_zombie

    with contextlib.suppress(*UNREADABLE):
        process = psutil.Process(pid)
        # The pid of a supervisor in a container is that of some other process out here.
        is_supervisor = process.pid != psutil.Process().pid and "browserfleet" in " ".join(process.cmdline())
        while is_supervisor and process.is_running() and not is_zombie(process):
            time.sleep(0.02)


def wait_for_end(connection: link.Link) -> None:
    """Of the supervisor that has answered a stop or a restart on it."""
    with contextlib.suppress(OSError):
        connection.lines.read()
    connection.close()


def stop_supervisor(home: Home, *, start: bool = False) -> commands.Stopping:
    command = commands.Stop()
    connection = (link.connect_or_start if start else link.connect)(home, link.hello_for(command))
    stopping = command.read_answer(connection.answer)
    wait_for_end(connection)
    wait_for_exit(stopping.pid)
    return stopping
