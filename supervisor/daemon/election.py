"""Becoming the one supervisor of a home."""

import asyncio
import logging
import logging.handlers
import os
from collections.abc import Callable

import filelock
import msgspec

from ...shared import VERSION
from ...shared.errors import file_error
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.logs import start_logging
from ...shared.settings import SupervisorSettings
from ..link import Address, Client

log = logging.getLogger(__name__)


def supervise(
    home: Home, settings: SupervisorSettings, client: Client, *, on_demand: bool, announce: Callable[[str], object]
) -> bool:
    """Runs until it is stopped. False if another holds the lock, which the system frees when its holder dies."""
    home.create()
    lock = filelock.FileLock(home.lock, mode=0o600)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return False
    except OSError as error:
        raise file_error(error, f"lock {home.lock}") from error
    handler = logging.handlers.RotatingFileHandler(
        home.supervisor_log, maxBytes=5_000_000, backupCount=1, encoding="utf-8"
    )
    start_logging(settings.log_level, handler)
    _record_start(home)
    from .server import Supervisor  # After the election, so that those who lose it exit at once.

    async def run() -> None:
        await Supervisor(home, settings, client, on_demand=on_demand).run(announce)
        os._exit(0)  # Everything is saved. A thread may still be installing a browser, and need not be waited for.

    asyncio.run(run())
    return True


def _record_start(home: Home) -> None:
    # A supervisor removes its address when it is told to stop, so one that is left is from a supervisor that died.
    if home.address.exists():
        pid = "unknown"
        with ignoring("the address is damaged", OSError, msgspec.DecodeError):
            pid = msgspec.json.decode(home.address.read_bytes(), type=Address).pid
        log.warning("The last supervisor (pid %s) died without shutting down", pid)
    log.info("Supervisor %s started, with pid %d", VERSION, os.getpid())
