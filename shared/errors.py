"""Failures as callers see them: a stable code, the cause and the next step."""

import errno
import re
from enum import StrEnum


class Code(StrEnum):
    INVALID_ARGUMENT = "invalid_argument"
    UNKNOWN_TOOL = "unknown_tool"
    NOT_FOUND = "not_found"
    CONFLICT = "conflict"
    FORBIDDEN = "forbidden"
    BUSY = "busy"
    BAD_KEY = "bad_key"
    TOO_LARGE = "too_large"
    NO_BROWSER = "no_browser"
    LAUNCH_FAILED = "launch_failed"
    INSTANCE_STOPPED = "instance_stopped"
    INSTANCE_FAILED = "instance_failed"
    OUTCOME_UNKNOWN = "outcome_unknown"
    STATE_LOST = "state_lost"
    TIMEOUT = "timeout"
    STALE_REF = "stale_ref"
    AMBIGUOUS = "ambiguous"
    NOT_ACTIONABLE = "not_actionable"
    UNEXPECTED = "unexpected"
    DIALOG_OPEN = "dialog_open"
    TAB_GONE = "tab_gone"
    NAVIGATION_FAILED = "navigation_failed"
    PROXY_FAILED = "proxy_failed"
    SCRIPT_ERROR = "script_error"
    BROWSER_ERROR = "browser_error"
    DISK_FULL = "disk_full"
    STORAGE_ERROR = "storage_error"
    VERSION_MISMATCH = "version_mismatch"
    UNAVAILABLE = "unavailable"
    INTERNAL = "internal"


_CODES_BY_STATUS = {
    400: (Code.INVALID_ARGUMENT,),
    403: (Code.FORBIDDEN,),
    404: (Code.NOT_FOUND, Code.UNKNOWN_TOOL),
    409: (
        Code.CONFLICT, Code.STALE_REF, Code.AMBIGUOUS, Code.NOT_ACTIONABLE, Code.UNEXPECTED, Code.DIALOG_OPEN,
        Code.TAB_GONE, Code.STATE_LOST, Code.INSTANCE_STOPPED, Code.VERSION_MISMATCH,
    ),
    413: (Code.TOO_LARGE,),
    422: (Code.SCRIPT_ERROR,),
    429: (Code.BUSY,),
    500: (Code.INTERNAL, Code.STORAGE_ERROR, Code.BAD_KEY, Code.BROWSER_ERROR, Code.OUTCOME_UNKNOWN),
    502: (Code.NAVIGATION_FAILED, Code.PROXY_FAILED),
    503: (Code.UNAVAILABLE, Code.NO_BROWSER, Code.LAUNCH_FAILED, Code.INSTANCE_FAILED),
    504: (Code.TIMEOUT,),
    507: (Code.DISK_FULL,),
}  # fmt: skip
HTTP_STATUS = {code: status for status, codes in _CODES_BY_STATUS.items() for code in codes}


class FleetError(Exception):
    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"Error [{self.code}]: {self.message}"

    @staticmethod
    def parse(text: str) -> "FleetError":
        """From a failed call's text."""
        found = re.match(r"Error \[(\w+)\]: (.*)", text, re.DOTALL)
        return FleetError(Code(found[1]), found[2]) if found else FleetError(Code.UNAVAILABLE, text)


def file_error(error: OSError, doing: str) -> FleetError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return FleetError(Code.DISK_FULL, f"The disk is full: cannot {doing}. Free some space and try again.")
    return FleetError(Code.STORAGE_ERROR, f"Cannot {doing}: {error.strerror}. Check the path and its permissions.")
