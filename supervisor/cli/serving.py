"""Running the supervisor in the foreground."""

import contextlib
import json
import re
import time
from collections.abc import Callable

import click
import msgspec

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home, write_atomically
from ...shared.settings import SupervisorSettings
from .. import commands, link
from ..access.grants import EVERYTHING
from .stopping import wait_for_exit

PORT_TOKEN = "port-flag"


def _say(text: str) -> None:
    click.echo(text, err=True)


def run_supervisor(
    home: Home, settings: SupervisorSettings, client: link.Client, announce: Callable[[str], None] = _say
) -> None:
    from ..daemon.election import supervise

    while not supervise(home, settings, client, on_demand=False, announce=announce):
        with contextlib.suppress(link.NotRunning):  # Whoever holds the lock is starting, or on its way out.
            pid = link.send(home, commands.Status())["pid"]
            if settings.port is None or settings.ray_address:
                raise FleetError(
                    Code.CONFLICT, f"A supervisor is already running (pid {pid}). See `browserfleet stop`."
                )
            if url := link.send(home, commands.ServeHttp(**msgspec.structs.asdict(settings)), client=client):
                announce(f"Serving MCP at {url}, from the supervisor that was already running (pid {pid})")
                _wait_while_served(home, url)
                if not home.address.exists():  # It was stopped. If it was killed, we take its place.
                    return
        time.sleep(0.1)


def _wait_while_served(home: Home, url: str) -> None:
    """A restart passes the port on to another supervisor."""
    with contextlib.suppress(link.NotRunning):
        while (status := link.send(home, commands.Status()))["url"] == url:
            wait_for_exit(status["pid"])
            time.sleep(0.1)


def run_with_own_token(home: Home, settings: SupervisorSettings, client: link.Client) -> None:
    """For --port without `serve`, as @playwright/mcp takes it. That has no tokens, so one is provided."""

    def announce(text: str) -> None:
        _say(text)
        if url := re.match(r"Serving MCP at (\S+/mcp)", text):
            entry = {"url": url[1], "headers": {"Authorization": f"Bearer {token}"}}
            _say(f"Put this in your client's configuration. `browserfleet token revoke {PORT_TOKEN}` withdraws it.")
            _say(json.dumps({"mcpServers": {"browserfleet": entry}}, indent=2))

    token = _port_token(home)
    run_supervisor(home, settings, client, announce)


def _port_token(home: Home) -> str:
    """It is kept, so that the client's entry still holds at the next start."""
    if any(each.name == PORT_TOKEN for each in link.send(home, commands.ListTokens(), start=True)):
        with contextlib.suppress(OSError, ValueError):  # Without the file, the next line says what to do.
            return home.port_token.read_text("ascii")
    token = link.send(home, commands.CreateToken(PORT_TOKEN, EVERYTHING), start=True)
    try:
        write_atomically(home.port_token, token.encode())
    except OSError as error:
        raise file_error(error, f"write {home.port_token}") from error
    return token
