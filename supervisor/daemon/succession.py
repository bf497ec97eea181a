"""Giving a supervisor's sockets to the next one, so that a restart cuts no client off."""

import os
import subprocess
import sys
from typing import NamedTuple, NoReturn

import msgspec

from ...shared import system
from ...shared.errors import file_error
from ...shared.home import Home
from ...shared.settings import SupervisorSettings
from ..front.local import PassedFront
from ..installation import Installation
from ..link import Client

VARIABLE = "BROWSERFLEET_SUCCESSION"


class PassedHttp(msgspec.Struct):
    descriptor: int
    settings: SupervisorSettings
    client: Client
    was_asked_for: bool
    """By a command, and not by the supervisor's own settings, which the next one reads anew."""


class Succession(msgspec.Struct):
    """Other versions read this, so fields may only be added, with defaults."""

    local: PassedFront
    http: PassedHttp | None = None
    cut_calls: int = 0
    """Those that had not ended when the wait for them ran out."""

    @property
    def descriptors(self) -> list[int]:
        owners = [self.local, *self.local.connections, *([self.http] if self.http else [])]
        return [each.descriptor for each in owners]


class Successor(NamedTuple):
    installation: Installation
    succession: Succession


def start_successor(home: Home, successor: Successor, *, on_demand: bool) -> NoReturn:
    """A supervisor in the foreground becomes its successor, since a service manager or a shell waits for its pid."""
    installation, succession = successor
    try:
        note = system.unnamed_file(home.run, msgspec.msgpack.encode(succession))
        environment = {**installation.environment(os.environ), VARIABLE: str(note)}
        descriptors = [note, *succession.descriptors]
        if not on_demand:
            for descriptor in descriptors:
                os.set_inheritable(descriptor, True)
            command = installation.command("browserfleet.supervisor.cli", *sys.argv[1:])
            os.execve(command[0], command, environment)
        command = installation.command("browserfleet.supervisor", str(home.root))
        subprocess.Popen(
            command, env=environment, stdout=sys.stderr, pass_fds=descriptors, start_new_session=True, cwd=home.root
        )
    except OSError as error:
        raise file_error(error, f"start {installation.python}") from error
    os._exit(0)


def inherited() -> Succession | None:
    if not (note := os.environ.pop(VARIABLE, None)):
        return None
    with open(int(note), "rb") as file:
        return msgspec.msgpack.decode(file.read(), type=Succession)
