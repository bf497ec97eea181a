"""A program that takes a PDF on its input, and writes the text of its pages as JSON.

It runs apart from the worker, so that a large or broken file can neither block nor crash that.
"""

import importlib
import json
import sys
from typing import Any

MOST_PAGES = 2_000
MOST_CHARACTERS = 10_000_000


def _read(data: bytes) -> dict[str, object]:
    pdfium: Any = importlib.import_module("pypdfium2")  # It has no type annotations.
    pages: list[str] = []
    characters = 0
    try:
        document = pdfium.PdfDocument(data)
        while len(pages) < min(len(document), MOST_PAGES) and characters < MOST_CHARACTERS:
            page = document[len(pages)]
            text: str = page.get_textpage().get_text_range()
            page.close()
            # PDFium writes a hyphen at the end of a line as a noncharacter.
            pages.append(text.replace("\r\n", "\n").replace("\ufffe", "-").replace("\x02", "-").strip())
            characters += len(text)
    except pdfium.PdfiumError as error:
        return {"failure": str(error)}
    return {"pages": pages, "total": len(document)}


if __name__ == "__main__":
    json.dump(_read(sys.stdin.buffer.read()), sys.stdout)
