"""Becoming the one supervisor of a home."""

import asyncio
import logging
import logging.handlers
import os
from collections.abc import Callable

import filelock

from ...shared.errors import file_error
from ...shared.home import Home
from ...shared.settings import SupervisorSettings
from ..link import Client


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
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(name)s: %(message)s")
    logging.raiseExceptions = False  # A full disk must not turn a log line into a failure.
    from .server import Supervisor  # After the election, so that those who lose it exit at once.

    async def run() -> None:
        await Supervisor(home, settings, client, on_demand=on_demand).run(announce)
        os._exit(0)  # Everything is saved. A thread may still be installing a browser, and need not be waited for.

    asyncio.run(run())
    return True
