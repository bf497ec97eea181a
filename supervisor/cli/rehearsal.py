"""Trying this installation on a copy of a home's registry, before a restart trusts it with the home itself."""

import contextlib
import importlib.util
import os
import sqlite3
import tempfile
from pathlib import Path

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.settings import ClientSettings, SupervisorSettings
from .. import commands, link
from ..config import read_config, settings_from
from ..store.copying import copy_registry
from .stopping import stop_supervisor


def rehearse(home: Home, *, needs_ray: bool) -> None:
    """Fails unless a supervisor starts, migrates the registry, serves MCP, and gets a page from a worker."""
    config = read_config(home)
    if (needs_ray or config.get("ray_address")) and not importlib.util.find_spec("ray"):
        raise FleetError(Code.UNAVAILABLE, "The fleet runs on Ray. Install browserfleet with its `ray` extra.")
    settings_from(ClientSettings, config, str(home.config))
    settings_from(SupervisorSettings, config, str(home.config))
    try:
        with tempfile.TemporaryDirectory(prefix="bfr-", ignore_cleanup_errors=True) as folder:
            stage = Home.at(Path(folder))
            copy_registry(home.registry, stage.registry)
            _try_out(stage, _disarm(stage.registry))
    except OSError as error:
        raise file_error(error, "copy the registry to a temporary folder") from error


def _disarm(registry: Path) -> str | None:
    """Keeps the copy from reaching anything of the home's. Returns a browser that is known to start."""
    with contextlib.closing(sqlite3.connect(registry)) as database, database:
        running = database.execute(
            "SELECT json_extract(plan, '$.spec.executable') FROM browser_instances WHERE browser_pid"
        )
        executables = [path for (path,) in running if os.path.isfile(path)]
        database.execute(
            "UPDATE browser_instances SET state = 'sleeping', keep_alive = 0, worker = NULL, "
            "plan = json_remove(plan, '$.storage_state_path')"
        )
    return next(iter(executables), None)


def _try_out(stage: Home, executable: str | None) -> None:
    settings = ClientSettings(headless=True, sandbox=False, executable_path=executable, session=os.urandom(8).hex())
    try:
        link.send(stage, commands.DashboardLink(), start=True)
        answer = link.call(stage, link.Client.here(settings), "browser_navigate", {"url": "about:blank"})
        # Browsers may be attached to, or run on other machines.
        if answer["failed"] and (error := FleetError.parse(answer["text"])).code is not Code.NO_BROWSER:
            raise error
    except FleetError as error:
        last_lines = stage.supervisor_errors.read_text("utf-8", "replace").splitlines()[-6:]
        cause = error.message.partition(f" See {stage.supervisor_errors}")[0]
        raise FleetError(error.code, "\n".join([cause, *last_lines])) from None
    finally:
        with ignoring("it did not start", link.NotRunning):
            stop_supervisor(stage)
