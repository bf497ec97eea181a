"""Reading the rows that a flow is run for."""

from dataclasses import dataclass
from pathlib import Path

from ...shared.text import quote
from ...shared.wildcards import plain
from ..spreadsheets import read_sheet, refusal
from .flow import Flow


@dataclass(frozen=True)
class Row:
    line: int
    values: dict[str, str]
    """By parameter."""
    others: dict[str, str]
    """By the header of each column that is no parameter."""


@dataclass(frozen=True)
class Rows:
    rows: list[Row]
    notes: list[str]


def read_rows(path: Path, flow: Flow, set_apart: set[str], encoding: str | None) -> Rows:
    """`set_apart` has the parameters whose values are given in another way."""
    known = ", ".join(map(quote, flow.parameters)) or "it has none"
    lacking = f"{path} needs a header line that names the flow's parameters: {known}."
    sheet = read_sheet(path, encoding, flow.parameter_named, lacking)
    notes = sheet.notes + _check_header(path, sheet.header, sheet.names, flow, set_apart)
    rows: list[Row] = []
    for line, cells in sheet.rows:
        named = list(zip(sheet.header, sheet.names, cells, strict=False))
        values = {name: cell.strip().replace("\r\n", "\n") for _, name, cell in named if name}
        rows.append(Row(line, values, {title: cell for title, name, cell in named if title and not name}))
    rows = [row for row in rows if any(row.values.values())]
    if not rows:
        raise refusal(f"{path} has a header, and no row.")
    return Rows(rows, notes)


def _check_header(
    path: Path, header: list[str], parameters: list[str | None], flow: Flow, set_apart: set[str]
) -> list[str]:
    for name in filter(None, parameters):
        if parameters.count(name) > 1:
            raise refusal(f"{path} has two columns for {quote(name)}. Keep one.")
        if name in set_apart:
            raise refusal(f"{quote(name)} is a column of {path}, and is given with --set too. Keep one.")
    unknown = ", ".join(quote(title) for title, name in zip(header, parameters, strict=True) if title and not name)
    lacking = ", ".join(map(quote, flow.parameters.keys() - {*parameters, *set_apart, *flow.secrets}))
    if unknown and lacking:
        problem = f"{path} has no column for {lacking}, and the flow has no parameter for {unknown}."
        raise refusal(f"{problem} Rename a column that is meant, or give the value for all rows with --set.")
    others = {plain(title): title for title, name in zip(header, parameters, strict=True) if title and not name}
    for number, step in enumerate(flow.steps, 1):
        if step.expect.state and (title := others.get(plain(step.arguments.get("target", {}).get("name", "")))):
            problem = f"Step {number} always clicks {quote(title)}, whatever that column of {path} says."
            raise refusal(
                f"{problem} To make it a parameter, record it with browser_fill_form. Else rename the column."
            )
    if unknown:
        return [f"The flow has no parameter for {unknown}, which is only copied to the results."]
    return [f"{path} has no column for {lacking}, so each row gets the value in the flow."] if lacking else []
