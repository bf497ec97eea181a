"""Checks of a set-up. Each gives a finding, and a remedy if it fails."""

import asyncio
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from ...shared import system, wire
from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.kinds import Kind
from ...shared.settings import SupervisorSettings
from .. import commands, link
from ..config import read_config, settings_from
from ..fleet.incarnation import Incarnation
from ..fleet.launcher import Placement
from ..fleet.local import LocalLauncher
from ..fleet.plan import launch_spec
from ..installation import code_digest


def _home(home: Home, _client: link.Client) -> str:
    home.create()
    try:
        with tempfile.TemporaryFile(dir=home.root, buffering=0) as probe:
            probe.write(bytes(65_536))
    except OSError as error:
        raise file_error(error, f"write in {home.root}") from error
    settings_from(SupervisorSettings, read_config(home), str(home.config))
    return f"{home.root} is writable"


def _browser(home: Home, client: link.Client) -> str:
    return launch_spec(home, client, None, {}, kind=Kind.SCRATCH).executable


def _launch(_home: Home, client: link.Client) -> str:
    async def launch(home: Home) -> wire.Launched:
        incarnation = Incarnation(LocalLauncher(home, 10).start(Placement()), lambda _: None)
        try:
            await incarnation.worker.listening()
            return await incarnation.launch(launch_spec(home, client, None, {}, kind=Kind.SCRATCH), wire.Checkpoint())
        except FleetError as error:
            if error.code is not Code.LAUNCH_FAILED:
                raise
            advice = "Install the libraries that it names, or choose another browser with --executable-path."
            raise FleetError(
                error.code, f"{error.message}\n{await incarnation.worker.stderr_tail()}\n{advice}"
            ) from error
        finally:
            await incarnation.destroy()

    # In a home of its own, so that a running supervisor does not take it for an orphan.
    with tempfile.TemporaryDirectory() as folder:
        home = Home.at(Path(folder))
        home.create()
        launched = asyncio.run(launch(home))
    why = "running as root" if system.is_root() else "the system forbids it, or --no-sandbox was given"
    return f"Chromium {launched.version} started; its sandbox is {'on' if launched.sandboxed else f'off ({why})'}"


def _supervisor(home: Home, _client: link.Client) -> str:
    try:
        status = link.send(home, commands.Status())
    except link.NotRunning:
        pid = link.send(home, commands.Status(), start=True)["pid"]
        return f"started one (pid {pid}), which exits when it is not needed"
    if status.get("code") != code_digest():
        raise FleetError(Code.VERSION_MISMATCH, link.OTHER_CODE)
    if problem := status["http_error"] or status["bridge_error"]:
        raise FleetError(Code.CONFLICT, problem)
    return f"pid {status['pid']} answers"


CHECKS: dict[str, Callable[[Home, link.Client], str]] = {
    "home": _home,
    "browser": _browser,
    "launch": _launch,
    "supervisor": _supervisor,
}


def run_checks(home: Home, client: link.Client) -> bool:
    passed = True
    for name, check in CHECKS.items():
        try:
            click.echo(f"ok    {name}: {check(home, client)}")
        except FleetError as error:
            click.echo(f"FAIL  {name}: {error.message}")
            passed = False
    return passed
