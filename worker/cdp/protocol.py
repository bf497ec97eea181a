"""What the parts of a connection share of the DevTools protocol."""

from typing import Any

Json = dict[str, Any]
ROOT = ""
"""Stands for the session of a message that names none."""
SERVER_ERROR = -32_000
NO_SUCH_SESSION = -32_001
INVALID_REQUEST = -32_600
INVALID_PARAMS = -32_602


class CommandError(Exception):
    """The answer to a command, from the browser or from us."""

    def __init__(self, message: str, code: int = SERVER_ERROR) -> None:
        super().__init__(message)
        self.as_json = {"code": code, "message": message}


def in_session(message: Json, session: str) -> Json:
    return {**message, "sessionId": session} if session else message
