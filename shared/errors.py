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
