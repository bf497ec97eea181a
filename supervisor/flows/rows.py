"""Reading the rows that a flow is run for, from a CSV file as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import chardet

from ...shared.errors import Code, FleetError, file_error
from ...shared.text import count, quote
from .flow import Flow

MOST_BYTES = 50 * 2**20
LINES_BEFORE_HEADER = 20
_SEPARATORS = ",;\t|"
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
"""A few names are too little to tell other code pages apart, so those must be named."""
_OTHER_SCRIPT = re.compile(r"[^\x00-\x7f]{4,}")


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
    text, notes = _text_of(path, encoding)
    csv.field_size_limit(MOST_BYTES)
    separator, header_line = _find_header(text, flow, path)
    records = [(line, cells) for line, cells in _records(text, separator, path) if line >= header_line]
    header = [cell.strip() for cell in records[0][1]]
    parameters = [flow.parameter_named(cell) if cell else None for cell in header]
    notes += _check_header(path, header, parameters, flow, set_apart)
    rows: list[Row] = []
    for line, cells in records[1:]:
        if [cell.strip() for cell in cells] == header:  # Files that were joined, or a header on each page.
            continue
        is_short = any(parameters[len(cells) :])
        if is_short or any(cell.strip() for cell in cells[len(header) :]):
            problem = f"Line {line} of {path} has {count(len(cells), 'cell')}, and the header has {len(header)}."
            raise _refusal(f"{problem} Correct or delete it; a value with {quote(separator)} in it needs quotes.")
        named = list(zip(header, parameters, cells, strict=False))
        values = {name: cell.strip().replace("\r\n", "\n") for _, name, cell in named if name}
        rows.append(Row(line, values, {title: cell for title, name, cell in named if title and not name}))
    rows = [row for row in rows if any(row.values.values())]
    if not rows:
        raise _refusal(f"{path} has a header, and no row.")
    return Rows(rows, notes)


def _refusal(problem: str) -> FleetError:
    return FleetError(Code.INVALID_ARGUMENT, f"{problem} Nothing was done.")


def _text_of(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise file_error(error, f"read {path}") from error
    if len(content) > MOST_BYTES:
        raise FleetError(Code.TOO_LARGE, f"{path} is over {MOST_BYTES >> 20} MB. Split it.")
    found = encoding or chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=MOST_BYTES)["encoding"]
    try:
        text = unicodedata.normalize("NFC", content.decode(found or "utf-8").lstrip("\ufeff"))
    except (UnicodeError, LookupError) as error:
        raise _refusal(
            f"{path} cannot be read as text ({error}). Save it as CSV in UTF-8, or give --encoding."
        ) from None
    if encoding or text.isascii() or (found or "").lower().startswith("utf"):
        return text, []
    if odd := _OTHER_SCRIPT.search(text):
        raise _refusal(f"{path} is not Unicode, and as {found} it has {quote(odd[0], 40)}. Give its --encoding.")
    sample = next(line for line in text.splitlines() if not line.isascii())
    return text, [f"{path} is read as {found}, which gives {quote(sample, 80)}. If that is wrong, give --encoding."]


def _records(text: str, separator: str, path: Path, most_lines: int | None = None) -> list[tuple[int, list[str]]]:
    """Those that are not empty, each with the line on which it starts."""
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=not most_lines
    )
    records: list[tuple[int, list[str]]] = []
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                records.append((line, cells))
            line = reader.line_num + 1
            if most_lines and len(records) >= most_lines:
                break
    except csv.Error as error:
        raise _refusal(f"The row at line {line} of {path} is not CSV: {error}. Check its quotation marks.") from None
    return records


def _find_header(text: str, flow: Flow, path: Path) -> tuple[str, int]:
    """The separator and the line that name the most parameters. A title may stand above."""
    best = (0, 0, 0, "")
    for separator in _SEPARATORS:
        for line, cells in _records(text, separator, path, LINES_BEFORE_HEADER):
            names = {flow.parameter_named(cell.strip()) for cell in cells if cell.strip()} - {None}
            if (len(names), -line, len(cells)) > best[:3] and names:
                best = (len(names), -line, len(cells), separator)
    if not best[0]:
        known = ", ".join(map(quote, flow.parameters)) or "it has none"
        raise _refusal(f"{path} needs a header line that names the flow's parameters: {known}.")
    return best[3], -best[1]


def _check_header(
    path: Path, header: list[str], parameters: list[str | None], flow: Flow, set_apart: set[str]
) -> list[str]:
    for name in filter(None, parameters):
        if parameters.count(name) > 1:
            raise _refusal(f"{path} has two columns for {quote(name)}. Keep one.")
        if name in set_apart:
            raise _refusal(f"{quote(name)} is a column of {path}, and is given with --set too. Keep one.")
    unknown = ", ".join(quote(title) for title, name in zip(header, parameters, strict=True) if title and not name)
    lacking = ", ".join(map(quote, flow.parameters.keys() - {*parameters, *set_apart, *flow.secrets}))
    if unknown and lacking:
        problem = f"{path} has no column for {lacking}, and the flow has no parameter for {unknown}."
        raise _refusal(f"{problem} Rename a column that is meant, or give the value for all rows with --set.")
    return [f"{path} has no column for {lacking}, so each row gets the value in the flow."] if lacking else []
