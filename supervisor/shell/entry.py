"""Where the `browserfleet` program starts.

Imports would take most of a short command's time. So its words go to a running supervisor as they are, and it reads
them. For anything else, and whenever that declines, the whole command line in `cli/main.py` runs.

For the same reason this uses the C halves of `json` and `socket`, whose modules would add a quarter to a click.
"""

import _json
import _socket
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OTHER_COMMANDS = frozenset({
    "backup", "call", "completion", "config", "dashboard", "demo", "doctor", "end", "export", "extension", "history",
    "import", "login", "profile", "replay", "restart", "restore", "secret", "serve", "skill", "status", "stop", "tail",
    "token", "tools",
})  # fmt: skip
"""Some of these must work while the supervisor does not answer."""
SILENT_SECONDS = 30
_VARIABLES = ("BROWSERFLEET_", "PLAYWRIGHT_MCP_", "PATH", "DISPLAY", "WAYLAND_", "XAUTHORITY", "XDG_", "DBUS_")


class _PlainJson:
    """The settings of a `json.JSONDecoder`."""

    strict = True
    object_hook = None
    object_pairs_hook = None
    array_hook = None
    parse_float = float
    parse_int = int
    parse_constant = float


def _decoded(data: bytes) -> "dict[str, Any]":
    return _json.make_scanner(_PlainJson)(data.decode(), 0)[0]  # pyright: ignore[reportArgumentType]


def _encoded(value: "dict[str, Any] | list[str] | str | int") -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_encoded(name)}:{_encoded(each)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_encoded, value)) + "]"
    return _json.encode_basestring_ascii(value) if isinstance(value, str) else str(value)


def main() -> None:
    call = int.from_bytes(os.urandom(8)) >> 2
    line = _ask(sys.argv[1:], call)
    answer = _decoded(line).get("value") if line and line.startswith(b"{") and line.endswith(b"\n") else None
    if answer:
        _leave(answer["text"], answer["is_error"], answer["status"])
    from ..cli.main import main as command_line
    from ..link import GOODBYE, Stopped
    from ..tickets import Ticket
    from .output import EXIT_STATUS

    if line == GOODBYE:
        _leave(str(Stopped()), True, EXIT_STATUS[Stopped().code])
    # If the supervisor has died meanwhile, the next one tells from the journal what became of the call.
    command_line(obj=Ticket(call, is_resent=line is not None and not line.endswith(b"\n")))


def _leave(text: str, is_error: bool, status: int) -> None:
    stream = sys.stderr if is_error else sys.stdout
    encoding = stream.encoding if stream.isatty() else "utf-8"
    try:
        stream.buffer.write(f"{text}\n".encode(encoding, "backslashreplace"))
        stream.flush()
    except BrokenPipeError:  # Its reader, such as `head`, has had enough.
        pass
    os._exit(status)


def _ask(words: list[str], call: int) -> bytes | None:
    """The supervisor's line, or None if it was not asked."""
    if words[:1] == ["--session"] and len(words) > 2:
        words = [words[2], *words[:2], *words[3:]]
    if not words or words[0].startswith("-") or words[0] in OTHER_COMMANDS or sys.platform == "win32":
        return None
    home = os.path.expanduser(os.environ.get("BROWSERFLEET_HOME") or "~/.browserfleet")
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_VARIABLES) or name.lower().endswith("_proxy")
    }
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        with open(os.path.join(home, "run", "supervisor.json"), "rb") as file:
            address = _decoded(file.read())
        if not os.path.samefile(address["home"], home):
            return None
        arguments = {"words": words, "cwd": os.getcwd(), "variables": variables, "call": call}
        key = os.environ.get("BROWSERFLEET_KEY", "")
        hello = {"secret": address["secret"], "key": key, "command": "shell", "arguments": arguments}
        connection.settimeout(SILENT_SECONDS)
        connection.connect(address["socket"])
        return _exchange(connection, f"{_encoded(hello)}\n".encode())
    except (OSError, ValueError, KeyError, StopIteration):  # No supervisor runs, or its address is not readable.
        return None
    finally:
        connection.close()


def _exchange(connection: _socket.socket, request: bytes) -> bytes:
    pieces: list[bytes] = []
    try:
        connection.sendall(request)
        while not (pieces and pieces[-1].endswith(b"\n")):
            try:
                pieces.append(connection.recv(2**20))
            except TimeoutError:
                _check_supervisor()
                continue
            if not pieces[-1]:
                break
    except OSError:  # It has died.
        pass
    except KeyboardInterrupt:
        os._exit(130)
    return b"".join(pieces)


def _check_supervisor() -> None:
    """A call may take long, but `status` does not."""
    from ...shared.errors import Code, FleetError
    from ...shared.home import Home
    from .. import commands, link
    from .output import EXIT_STATUS

    try:
        link.send(Home.at(), commands.Status())
    except link.NotRunning:  # Then its connection ends too.
        pass
    except FleetError as error:
        _leave(str(error), True, EXIT_STATUS[Code.OUTCOME_UNKNOWN])
