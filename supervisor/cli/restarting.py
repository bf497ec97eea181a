"""Replacing the running supervisor with one of this installation."""

import time
from typing import Any

import psutil

from ...shared import system
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.text import count
from .. import commands, link
from ..config import read_config
from ..installation import Installation, code_digest
from .rehearsal import rehearse
from .stopping import wait_for_end, wait_for_exit

ON_DEMAND_MODULE = "browserfleet.supervisor"


def restart_supervisor(home: Home, wait: float, *, check: bool) -> str:
    try:
        before = link.send(home, commands.Status())
    except link.NotRunning:
        if not link.Address.of(home):
            return "No supervisor is running. The next client starts one with its own code."
        before = link.send(home, commands.Status(), start=True)  # It was killed, and its workers may be waiting.
    passes_sockets = "code" in before and system.PASSES_DESCRIPTORS
    if not passes_sockets:
        _check_replaceable(home, before)
    try:
        if check:
            rehearse(home, needs_ray=bool(before.get("ray_address")))
    except FleetError as error:
        problem = f"This installation does not start, so the supervisor (pid {before['pid']}) was left as it is."
        raise FleetError(error.code, f"{problem} {error.message}") from None
    if "code" not in before:
        _await_calm(home, wait)
    if not passes_sockets:
        link.start_supervisor(home, Installation.ours(), "--next")
    if "code" in before:
        wait_for_end(link.connect(home, link.hello_for(commands.Restart(Installation.ours(), wait)), timeout=None))
    else:
        with ignoring("it has ended by itself", psutil.NoSuchProcess):
            psutil.Process(before["pid"]).terminate()
        wait_for_exit(before["pid"])
    return _describe(_successor(home, start=not passes_sockets))


def _check_replaceable(home: Home, status: dict[str, Any]) -> None:
    """A supervisor that cannot pass on its sockets is replaced only if `config.toml` has all its settings."""
    with ignoring("it is in another container, or another user's", psutil.Error):
        is_on_demand = psutil.Process(status["pid"]).cmdline()[1:5] == ["-P", "-m", ON_DEMAND_MODULE, str(home.root)]
        if is_on_demand and (not status["url"] or "port" in read_config(home)):
            return
    raise FleetError(
        Code.CONFLICT,
        f"The supervisor (pid {status['pid']}) cannot pass the settings of `browserfleet serve`, or its port, to the "
        f"next. Nothing was changed. Restart its service, or send it SIGTERM (kill {status['pid']}) and start it again "
        "as before: that keeps its sessions and logins, whereas `browserfleet stop` ends its instances for good.",
    )


def _await_calm(home: Home, seconds: float) -> None:
    """The first release cuts its calls when it is told to end, and shows a session that has one as not idle."""
    give_up = time.monotonic() + seconds
    while any(not each["idle_seconds"] for each in link.send(home, commands.Status())["sessions"]):
        if time.monotonic() > give_up:
            problem = (
                f"The supervisor is of an earlier release, which cannot hold calls, and was busy for {seconds:g} s."
            )
            advice = "Try again, or send it SIGTERM: that cuts running calls, and keeps sessions and logins."
            raise FleetError(Code.BUSY, f"{problem} Nothing was changed. {advice}")
        time.sleep(0.1)


def _successor(home: Home, *, start: bool) -> dict[str, Any]:
    try:
        status = link.send(home, commands.Status(), start=start)
    except link.NotRunning:
        problem = "The supervisor has left, and the next was stopped or did not start."
        advice = f"What was saved comes back with the next client. See {home.supervisor_errors}."
        raise FleetError(Code.UNAVAILABLE, f"{problem} {advice}") from None
    if status.get("code") != code_digest():
        problem = f"A supervisor with other code (pid {status['pid']}) has started in its place."
        raise FleetError(Code.CONFLICT, f"{problem} Run `browserfleet restart` again.")
    return status


def _describe(status: dict[str, Any]) -> str:
    kept = f"{count(len(status['instances']), 'instance')} and {count(len(status['sessions']), 'session')}"
    lines = [f"Restarted: supervisor {status['version']}, pid {status['pid']}, with {kept}."]
    if cut := status["calls_cut_by_restart"]:
        lines.append(f"The wait ran out, and {count(cut, 'call')} had to be cut.")
    if http := status["url"] or status["http_error"]:
        lines.append(f"HTTP: {http}")
    return "\n".join(lines)
