"""Becoming the one supervisor of a home."""

import asyncio
import logging
import logging.handlers
import os
from collections.abc import Callable

from ...shared import VERSION, system
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.logs import start_logging
from ...shared.settings import SupervisorSettings
from ..installation import Installation
from ..link import Address, Client
from .succession import inherited, start_successor
from .tenure import Tenure

log = logging.getLogger(__name__)
PREDECESSOR_SECONDS = 90


def supervise(
    home: Home,
    settings: SupervisorSettings,
    client: Client,
    *,
    on_demand: bool,
    announce: Callable[[str], object],
    is_next: bool = False,
) -> bool:
    """Runs until it is stopped. False if another holds the lock. With `is_next`, that one is about to leave."""
    succession = inherited()
    tenure = Tenure(home)
    if not tenure.acquire(PREDECESSOR_SECONDS if succession or is_next else 0):
        if succession:
            raise FleetError(Code.CONFLICT, "Another supervisor took the home during the restart, and serves it now.")
        return False
    handler = logging.handlers.RotatingFileHandler(
        home.supervisor_log, maxBytes=5_000_000, backupCount=1, encoding="utf-8"
    )
    start_logging(settings.log_level, handler)
    _record_start(home, is_restart=bool(succession))
    from .server import Supervisor  # After the election, so that those who lose it exit at once.

    async def run() -> None:
        supervisor = Supervisor(home, settings, client, on_demand=on_demand, tenure=tenure, succession=succession)
        if succession or is_next:
            with ignoring("the disk is full", OSError):
                Installation.ours().record(home)
        if successor := await supervisor.run(announce):
            start_successor(home, successor, on_demand=on_demand)
        # Everything is saved. A thread may still be installing a browser, and need not be waited for.
        system.exit_at_once(0)

    asyncio.run(run())
    return True


def _record_start(home: Home, *, is_restart: bool) -> None:
    # A supervisor removes its address when it is told to stop, so one that is left is from a supervisor that died.
    if not is_restart and (address := Address.of(home)):
        log.warning("The last supervisor (pid %s) died without shutting down", address.pid)
    log.info("Supervisor %s started, with pid %d", VERSION, os.getpid())
