"""A call's result as the JSON that plain HTTP and `--json` give."""

from typing import Any

from ..shared.errors import FleetError
from ..shared.tools import CATALOGUE, BrowserTool


def as_json(tool: str, text: str, data: dict[str, Any] | None, *, has_failed: bool) -> dict[str, Any]:
    data = data or {}
    if has_failed:
        error = FleetError.parse(text)
        outcome = {"outcome": data["outcome"]} if "outcome" in data else {}
        return {"error": error.code, "message": error.message, **outcome}
    return {**data, "text": text} if issubclass(CATALOGUE[tool], BrowserTool) else data
