"""Reading a CSV file as a spreadsheet saves it, or a person types it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import chardet

from ..shared.errors import Code, FleetError, file_error
from ..shared.text import count, quote

MOST_BYTES = 50 * 2**20
LINES_BEFORE_HEADER = 20
_SEPARATORS = ",;\t|"
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
"""A few names are too little to tell other code pages apart, so those must be named."""
_OTHER_SCRIPT = re.compile(r"[^\x00-\x7f]{4,}")
NameOf = Callable[[str], str | None]
"""What a column's title stands for, if anything."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    names: list[str | None]
    rows: list[tuple[int, list[str]]]
    """Each with its line. It has a cell for every column that has a name."""
    notes: list[str]


def read_sheet(
    path: Path, encoding: str | None, name_of: NameOf, if_no_header: str, *, is_confidential: bool = False
) -> Sheet:
    text, notes = text_of(path, encoding, is_confidential=is_confidential)
    csv.field_size_limit(MOST_BYTES)
    separator, header_line = _find_header(text, name_of, path)
    if not separator:
        raise refusal(if_no_header)
    records = [(line, cells) for line, cells in _records(text, separator, path) if line >= header_line]
    header = [cell.strip() for cell in records[0][1]]
    names = [name_of(cell) if cell else None for cell in header]
    # Files that were joined, or a header on each page.
    rows = [(line, cells) for line, cells in records[1:] if [cell.strip().lstrip("\ufeff") for cell in cells] != header]
    for line, cells in rows:
        if any(names[len(cells) :]) or any(cell.strip() for cell in cells[len(header) :]):
            problem = f"Line {line} of {path} has {count(len(cells), 'cell')}, and the header has {len(header)}."
            raise refusal(f"{problem} Correct or delete it; a value with {quote(separator)} in it needs quotes.")
    return Sheet(header, names, rows, notes)


def refusal(problem: str) -> FleetError:
    return FleetError(Code.INVALID_ARGUMENT, f"{problem} Nothing was done.")


def text_of(
    path: Path, encoding: str | None, *, is_confidential: bool = False, keeps_forms: bool = False
) -> tuple[str, list[str]]:
    """With notes for the user. Unless it `keeps_forms`, letters and their accents are joined."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise file_error(error, f"read {path}") from error
    if len(content) > MOST_BYTES:
        raise FleetError(Code.TOO_LARGE, f"{path} is over {MOST_BYTES >> 20} MB. Split it.")
    found = encoding or chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=MOST_BYTES)["encoding"]
    try:
        text = content.decode(found or "utf-8").lstrip("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise refusal(f"{path} cannot be read as text ({error}). Save it as plain text or CSV, in UTF-8.") from None
    text = text if keeps_forms else unicodedata.normalize("NFC", text)
    if encoding or text.isascii() or (found or "").lower().startswith("utf"):
        return text, []
    if odd := _OTHER_SCRIPT.search(text):
        raise refusal(f"{path} is not Unicode, and as {found} it has {quote(odd[0], 40)}. Give its --encoding.")
    sample = next(line for line in text.splitlines() if not line.isascii())
    if is_confidential:
        sample = "".join(dict.fromkeys(letter for letter in text if not letter.isascii()))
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
        raise refusal(f"The row at line {line} of {path} is not CSV: {error}. Check its quotation marks.") from None
    return records


def _find_header(text: str, name_of: NameOf, path: Path) -> tuple[str, int]:
    """The separator and the line that have the most names. A title may stand above."""
    best = (0, 0, 0, "")
    for separator in _SEPARATORS:
        for line, cells in _records(text, separator, path, LINES_BEFORE_HEADER):
            names = {name_of(cell.strip()) for cell in cells if cell.strip()} - {None}
            if (len(names), -line, len(cells)) > best[:3] and names:
                best = (len(names), -line, len(cells), separator)
    return best[3], -best[1]
