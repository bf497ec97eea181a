"""Rows of text as CSV or JSON."""

import csv
import io
import json
import re
from collections.abc import Sequence

_FORMULA_START = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-][$€£¥]?[\d., ]*[%$€£¥]?|[+-][\d.]+[eE][+-]?\d+")


def _as_text(cell: str) -> str:
    """A spreadsheet takes what follows an apostrophe as text."""
    return f"'{cell}" if _FORMULA_START.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def as_csv(header: Sequence[str] | None, rows: Sequence[Sequence[str]]) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(_as_text, row) for row in ([header, *rows] if header else rows))
    return file.getvalue()


def _keys(header: Sequence[str]) -> list[str]:
    keys: list[str] = []
    for number, name in enumerate(header, 1):
        key = name or f"column {number}"
        while key in keys:
            key = f"{key} ({number})"
        keys.append(key)
    return keys


def as_json(header: Sequence[str] | None, rows: Sequence[Sequence[str]]) -> str:
    """An object for each row, or with no header a list. Each is on a line of its own."""
    keys = _keys(header or ())
    lines = [json.dumps(dict(zip(keys, row, strict=True)) if keys else row, ensure_ascii=False) for row in rows]
    return "[\n" + ",\n".join(lines) + "\n]\n" if lines else "[]\n"
