"""Where the `browserfleet` program starts.

Imports would take most of a short command's time. So its words go to a running supervisor as they are, and it reads
them. For anything else, and whenever that declines, the whole command line in `cli/main.py` runs.
"""

import json
import os
import socket
import sys

OTHER_COMMANDS = frozenset({
    "backup", "call", "completion", "config", "dashboard", "demo", "doctor", "end", "export", "extension", "history",
    "import", "login", "profile", "replay", "restart", "restore", "secret", "serve", "skill", "status", "stop", "tail",
    "token", "tools",
})  # fmt: skip
"""Some of these must work while the supervisor does not answer."""
SILENT_SECONDS = 30
_VARIABLES = ("BROWSERFLEET_", "PLAYWRIGHT_MCP_", "PATH", "DISPLAY", "WAYLAND_", "XAUTHORITY", "XDG_", "DBUS_")


def main() -> None:
    call = int.from_bytes(os.urandom(8)) >> 2
    line = _ask(sys.argv[1:], call)
    answer = json.loads(line).get("value") if line and line.startswith(b"{") and line.endswith(b"\n") else None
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
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            with open(os.path.join(home, "run", "supervisor.json"), "rb") as file:
                address = json.load(file)
            if not os.path.samefile(address["home"], home):
                return None
            variables = {
                name: value
                for name, value in os.environ.items()
                if name.startswith(_VARIABLES) or name.lower().endswith("_proxy")
            }
            arguments = {"words": words, "cwd": os.getcwd(), "variables": variables, "call": call}
            hello = {"secret": address["secret"], "command": "shell", "arguments": arguments}
            hello["key"] = os.environ.get("BROWSERFLEET_KEY", "")
            request = json.dumps(hello, ensure_ascii=False).encode() + b"\n"
            connection.settimeout(SILENT_SECONDS)
            connection.connect(address["socket"])
        except (OSError, ValueError, KeyError):
            return None
        return _exchange(connection, request)


def _exchange(connection: socket.socket, request: bytes) -> bytes:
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
