"""A session as a flow, a script or a report."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ...shared.errors import Code, FleetError
from ...shared.text import quote, well_formed
from ..flows.building import build_flow
from ..flows.languages import Python, TypeScript
from ..flows.scripts import write_script
from .reading import HistoryReader
from .records import SessionSummary
from .report import write_report

KINDS = ("json", "py", "ts", "html")


@dataclass(frozen=True)
class Export:
    content: bytes
    summary: dict[str, Any]
    """Its `steps` and, but for a report, its `parameters` and the `notes` on what it lacks."""


def kind_of(filename: str) -> str:
    kind = PurePath(filename).suffix.lower().removeprefix(".")
    if kind not in KINDS:
        kinds = ".json for a flow, .py or .ts for a Playwright script, or .html for a report"
        raise FleetError(Code.INVALID_ARGUMENT, f"{quote(filename)} has no ending that is known. Use {kinds}.")
    return kind


def export(
    history: HistoryReader,
    session: SessionSummary,
    kind: str,
    *,
    first: int = 0,
    last: int | None = None,
    last_actions: int | None = None,
) -> Export:
    steps = history.steps(session, first, last)
    if kind == "html":
        report = write_report(session, steps, lambda number: history.picture(session, number))
        return Export(well_formed(report).encode(), {"steps": len(steps)})
    flow = build_flow(steps, last_actions)
    if session.first_kept > max(first, 1) and not last_actions:
        flow.notes.insert(0, f"The session's steps before step {session.first_kept} have been deleted from history.")
    if kind == "json":
        text, notes = flow.as_text(), flow.notes
    else:
        text, notes = write_script(flow, Python() if kind == "py" else TypeScript(), session.executable or "")
    summary = {"steps": len(flow.steps), "parameters": list(flow.parameters), "notes": notes}
    return Export(well_formed(text).encode(), summary)
