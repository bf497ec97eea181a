"""The file that says what became of each row."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import write_atomically
from ...shared.text import well_formed
from .flow import as_text
from .ledger import RowState
from .rows import Row

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d\s.,()%-]*$)")


def check_name(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".json"):
        raise FleetError(Code.INVALID_ARGUMENT, f"The name of the results, {path}, must end in .csv or .json.")


def outcome_of(state: RowState | None, *, is_running: bool = False) -> str:
    """What is written while a job runs is left behind by a kill, and must not say that a row was not sent."""
    if is_running and not (state and state.is_final):
        return "pending"
    return "not_run" if not state else "interrupted" if state.status == "begun" else state.status


def write_results(path: Path, rows: Sequence[tuple[Row, RowState | None]], *, is_running: bool) -> None:
    results = [
        {
            "line": row.line,
            "outcome": outcome_of(state, is_running=is_running),
            "values": {**row.values, **row.others},
            "extracted": state.extracted if state else {},
            "files": state.files if state else [],
            "problem": state.problem if state else "",
        }
        for row, state in rows
    ]
    text = _as_csv(results) if path.suffix.lower() == ".csv" else json.dumps(results, indent=2, ensure_ascii=False)
    try:
        write_atomically(path, well_formed(text).encode())
    except OSError as error:
        raise file_error(error, f"write {path}") from error


def _as_csv(results: list[dict[str, Any]]) -> str:
    """With the byte-order mark by which Excel knows UTF-8."""
    given = list(dict.fromkeys(name for each in results for name in each["values"]))
    extracted = list(dict.fromkeys(name for each in results for name in each["extracted"]))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["line", "outcome", *given, *extracted, "files", "problem"])
    for each in results:
        cells = [*map(each["values"].get, given), *map(each["extracted"].get, extracted), "\n".join(each["files"])]
        writer.writerow([each["line"], each["outcome"], *map(_inert, [*cells, each["problem"]])])
    return "\ufeff" + text.getvalue()


def _inert(value: object) -> str:
    """A spreadsheet must not run a page's text as a formula."""
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) else text
