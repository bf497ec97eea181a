"""What a short command prints, and its exit status."""

import json

from ...shared.errors import Code, FleetError
from ...shared.text import printable
from ..commands import CallResult, ShellAnswer

EXIT_STATUS = {
    **dict.fromkeys((Code.INVALID_ARGUMENT, Code.UNKNOWN_TOOL), 2),
    **dict.fromkeys((Code.NOT_FOUND, Code.STALE_REF, Code.AMBIGUOUS, Code.NOT_ACTIONABLE), 3),
    Code.TIMEOUT: 4,
    Code.OUTCOME_UNKNOWN: 5,
    Code.FORBIDDEN: 6,
    **dict.fromkeys((Code.BUSY, Code.UNAVAILABLE), 7),
}
"""Any other failure has 1."""


def shown(tool: str, result: CallResult, *, is_json: bool) -> ShellAnswer:
    text, data = result["text"], result["data"]
    status = EXIT_STATUS.get(FleetError.parse(text).code, 1) if result["failed"] else 0
    if is_json:
        from ..answers import as_json  # The shim imports this module, and has no use for the catalogue.

        return ShellAnswer(json.dumps(as_json(tool, text, data, has_failed=bool(status))), False, status)
    if tool == "get_cdp_url" and not status:
        text = data["url"]
    return ShellAnswer(printable(text), bool(status), status)
