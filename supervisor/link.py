"""Reaching the supervisor over its local socket, and starting it if none runs. Light enough for the shim."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec
from msgspec import Struct

from ..shared import VERSION, system
from ..shared.errors import Code, FleetError, file_error
from ..shared.home import KEY_VARIABLE, Home
from ..shared.settings import ClientSettings
from . import first_release
from .commands import CallResult, CallTool, Command, ListProfileSources, Status
from .installation import Installation
from .tickets import MOST_SENDINGS, Ticket

T = TypeVar("T")
START_SECONDS = 90
MOST_COMMAND_BYTES = 30 * 2**20
MOST_ERROR_BYTES = 1_000_000
CLI_ARGUMENTS = ("-P", "-m", "browserfleet.supervisor.cli")
"""With these, this Python is the `browserfleet` command, whatever PATH holds."""
SHELL_SESSION = "cli"
GOODBYE = b"goodbye\n"
"""The supervisor's last line when it was asked to stop, so that a shim does not start another unasked."""
LOST = FleetError(
    Code.OUTCOME_UNKNOWN,
    "The supervisor ended during this call, so its outcome is unknown. Look at the page before you repeat it.",
)
RESTART_ADVICE = "Run `browserfleet restart`, which keeps its sessions and logins."
OTHER_CODE = f"The supervisor runs other code than this command, and may lack its features. {RESTART_ADVICE}"
_PROXY_VARIABLES = tuple(
    case(f"{name}_proxy") for name in ("http", "https", "all", "no") for case in (str.lower, str.upper)
)
SETTING_PREFIXES = ("BROWSERFLEET_", "PLAYWRIGHT_MCP_")
CLIENT_VARIABLES = (*system.DISPLAY_VARIABLES, *_PROXY_VARIABLES)
"""These reach a browser from the client that launches it, never from the one that started the supervisor."""


class Address(Struct):
    """The content of `Home.address`."""

    socket: str | int
    pid: int
    secret: str
    home: str = ""
    """The first release leaves it out."""
    started: float = 0
    """With `pid`, the supervisor's process. The first release leaves it out too."""

    @property
    def is_stale(self) -> bool:
        """Any program may get the port of a supervisor that was killed, and must be sent neither key nor flags."""
        if not isinstance(self.socket, int):
            return False
        import psutil  # These are too slow for a shim that has no need of them.

        from ..shared.processes import UNREADABLE, ProcessId

        if self.started:
            return not ProcessId(self.pid, self.started, system.boot_id()).find()
        with contextlib.suppress(*UNREADABLE):
            return "browserfleet" not in " ".join(psutil.Process(self.pid).cmdline())
        return True

    @classmethod
    def of(cls, home: Home) -> "Address | None":
        """A copy of a home has the original's file, which is no address of its own."""
        try:
            address = msgspec.json.decode(home.address.read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return None
        if address.home:
            return address if _is_same_folder(address.home, home.root) else None
        place = address.socket
        is_own = isinstance(place, int) or place == str(home.socket) or home.socket_prefix in place
        return address if is_own else None


def _is_same_folder(written: str, folder: Path) -> bool:
    with contextlib.suppress(OSError):
        return folder.samefile(written)
    return False


class Client(Struct, frozen=True, kw_only=True):
    """Where a client runs, and with which flags."""

    settings: ClientSettings = ClientSettings()
    cwd: str | None = None
    search_path: str = os.defpath
    environment: dict[str, str] = {}
    public_only: bool = False
    """Its pages may not reach loopback or private addresses."""
    fleet_settings: dict[str, Any] = {}
    """What its variables ask of the whole fleet. It is served only by a supervisor that has these."""

    def absolute(self, written: str) -> Path:
        return Path(self.cwd or "", os.path.expanduser(written)).resolve()

    @classmethod
    def here(cls, settings: ClientSettings) -> "Client":
        environment = {name: os.environ[name] for name in CLIENT_VARIABLES if name in os.environ}
        return cls(
            settings=settings, cwd=os.getcwd(), search_path=os.environ.get("PATH", os.defpath), environment=environment
        )


class Hello(Struct, kw_only=True):
    """A connection's first line. These fields stay the same in every version, so that any can stop any other."""

    secret: str = ""
    version: str = VERSION
    command: str
    """The tag of one of `commands.py`. `mcp` opens a relay. Any other is answered once, and the connection ends."""
    arguments: dict[str, Any] = {}
    key: str = ""
    client: msgspec.Raw = msgspec.Raw(b"{}")


class Answer(Struct, kw_only=True):
    value: Any = None
    error: tuple[Code, str] | None = None


class NotRunning(FleetError):
    def __init__(self) -> None:
        super().__init__(Code.UNAVAILABLE, "No supervisor is running.")


class Stopped(FleetError):
    """By someone's wish, so the call is not sent again."""

    def __init__(self) -> None:
        problem = "The supervisor was stopped during this call, so its outcome is unknown."
        super().__init__(Code.OUTCOME_UNKNOWN, f"{problem} `browserfleet history` shows how far it had come.")


class Link:
    def __init__(self, connection: socket.socket, lines: BinaryIO, answer: Any) -> None:
        self.connection = connection
        self.lines = lines
        self.answer = answer

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)
        self.connection.close()


def connect(home: Home, hello: Hello, timeout: float | None = START_SECONDS) -> Link:
    if not (address := Address.of(home)) or address.is_stale:
        raise NotRunning
    try:
        connection = system.connect_locally(address.socket)
    except OSError:
        raise NotRunning from None
    hello = msgspec.structs.replace(hello, secret=address.secret, key=os.environ.get(KEY_VARIABLE, ""))
    if not address.home and first_release.can_serve(hello.client):
        hello = msgspec.structs.replace(hello, version=first_release.VERSION)
    lines = connection.makefile("rb")
    line = b""
    try:
        connection.settimeout(timeout)
        connection.sendall(msgspec.json.encode(hello) + b"\n")
        line = lines.readline()
        connection.settimeout(None)
    except TimeoutError:
        advice = "End it (browsers survive that), and try again."
        raise FleetError(Code.UNAVAILABLE, f"The supervisor (pid {address.pid}) does not answer. {advice}") from None
    except OSError:
        pass
    if line == GOODBYE and hello.command == "call":
        raise Stopped
    if line == GOODBYE or not line.endswith(b"\n"):
        raise NotRunning
    answer = msgspec.json.decode(line, type=Answer)
    if answer.error:
        code, message = answer.error
        if code is Code.VERSION_MISMATCH and not address.home:  # Its own advice is `stop`, which ends its instances.
            message = f"The running supervisor (pid {address.pid}) is of an earlier release. {RESTART_ADVICE}"
        raise FleetError(code, message)
    if hello.command == "mcp" and not address.home:
        print(f"browserfleet: {OTHER_CODE}", file=sys.stderr)
    return Link(connection, lines, answer.value)


def connect_or_start(home: Home, hello: Hello) -> Link:
    """Many may start a supervisor at once: one takes the lock, and the others exit."""
    started = time.monotonic()
    next_try = 0.0
    pause = 0.5
    candidate: subprocess.Popen[bytes] | None = None
    while time.monotonic() - started < START_SECONDS:
        with contextlib.suppress(NotRunning):
            return connect(home, hello)
        if candidate is None and time.monotonic() > next_try:
            candidate = start_supervisor(home, Installation.to_start(home))
        elif candidate and candidate.poll() is not None:
            if report := candidate.communicate()[0]:
                raise FleetError(*msgspec.json.decode(report, type=tuple[Code, str]))
            if candidate.returncode > 0:
                break
            # Whoever holds the lock is starting, or else on its way out.
            candidate = None
            next_try = time.monotonic() + pause
            pause *= 1.5
        time.sleep(0.01)
    raise FleetError(
        Code.UNAVAILABLE, f"The supervisor did not start. See {home.supervisor_errors}, or run `browserfleet doctor`."
    )


def ask(home: Home, command: str, arguments: dict[str, Any] | None = None, *, start: bool = False) -> Any:
    """As `send`, for a command by name. The answer is plain data."""
    link = (connect_or_start if start else connect)(home, Hello(command=command, arguments=arguments or {}))
    link.close()
    return link.answer


def hello_from(client: Client, command: str, arguments: dict[str, Any]) -> Hello:
    return Hello(command=command, arguments=arguments, client=msgspec.Raw(msgspec.json.encode(client)))


def hello_for(command: Command[Any], client: Client | None = None) -> Hello:
    name, arguments = command.encode()
    return hello_from(client, name, arguments) if client else Hello(command=name, arguments=arguments)


def send(home: Home, command: Command[T], *, client: Client | None = None, start: bool = False) -> T:
    """With `start`, a supervisor is started if none runs."""
    hello = hello_for(command, client)
    link = connect_or_start(home, hello) if start else connect(home, hello)
    link.close()
    return command.read_answer(link.answer)


def call(
    home: Home,
    client: Client,
    tool: str,
    arguments: Mapping[str, object],
    ticket: Ticket | None = None,
    *,
    ends_with_client: bool = False,
) -> CallResult:
    """One tool call. If the supervisor dies, the next one is asked for it, unless either keeps no journal."""
    ticket = ticket or Ticket()
    for _ in range(MOST_SENDINGS):
        takes_tickets = send(home, Status(), start=True).get("takes_tickets")
        if ticket.is_resent and not takes_tickets:
            break
        command = CallTool(tool, dict(arguments), ticket, ends_with_client)
        with contextlib.suppress(NotRunning):
            link = connect(home, hello_for(command, client), timeout=None)
            link.close()
            return command.read_answer(link.answer)
        if not takes_tickets:
            break
        ticket = ticket.again()
    raise LOST


def data_of(home: Home, client: Client, tool: str, /, **arguments: object) -> Any:
    """As `call`, for a client that asks for typed results. A failure is raised."""
    answer = call(home, client, tool, arguments)
    if answer["failed"]:
        raise FleetError.parse(answer["text"])
    return answer["data"]


def ensure_profile(home: Home, client: Client, alias: str) -> bool:
    """Whether it had to be created."""
    if alias.casefold() in map(str.casefold, send(home, ListProfileSources(), start=True)):
        return False
    data_of(home, client, "create_browser_profile", alias=alias)
    return True


def neutral_environment() -> dict[str, str]:
    """Ours, without what one client has set for itself."""
    return {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(SETTING_PREFIXES) or name in CLIENT_VARIABLES)
    }


def start_supervisor(home: Home, installation: Installation, *flags: str) -> "subprocess.Popen[bytes]":
    home.create()
    command = installation.command("browserfleet.supervisor", str(home.root), *flags)
    try:
        with home.supervisor_errors.open("ab") as log:
            if log.tell() > MOST_ERROR_BYTES:
                log.truncate(0)
            return system.spawn_detached(
                command,
                env={**installation.environment(neutral_environment()), KEY_VARIABLE: os.environ.get(KEY_VARIABLE, "")},
                cwd=home.root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
    except OSError as error:
        raise file_error(error, "start the supervisor") from error
