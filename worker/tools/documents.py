"""The text of PDFs and of text files."""

import asyncio
import codecs
import sys
from urllib.parse import urldefrag, urlsplit

import msgspec

from ...shared import system
from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase, phrase
from .. import pdf_text
from ..errors import StepError
from ..steps.step import Step
from ..tabs.tab import Tab
from ..tabs.view import Document

LARGEST_FILE = 50 * 2**20
_MARKED_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_CONTROL_BYTES = bytes([*range(8), *range(14, 27), *range(28, 32)])
WithNotes = tuple[str, list[Phrase]]


class _Parsed(msgspec.Struct):
    pages: list[str] = []
    total: int = 0
    failure: str = ""


def _too_large(name: str) -> StepError:
    template = "{name:200} is larger than {most} MB, the most that can be read. Open it with another program."
    return StepError(Code.TOO_LARGE, template, name=name, most=LARGEST_FILE >> 20)


def _is_pdf(data: bytes) -> bool:
    return data[:1024].lstrip(codecs.BOM_UTF8 + b" \t\r\n\0").startswith(b"%PDF-")


async def _parse(data: bytes) -> _Parsed:
    pipe = asyncio.subprocess.PIPE
    # -P keeps the worker's folders off its path, where they would hide the library's imports.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", pdf_text.__file__, stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        output, errors = await process.communicate(data)
    finally:
        if process.returncode is None:
            with ignoring("it has ended by itself", ProcessLookupError):
                process.kill()
            await process.wait()
    if process.returncode:
        return _Parsed(failure=errors.decode(errors="replace").strip().rpartition("\n")[2] or "Its parser crashed.")
    return msgspec.json.decode(output, type=_Parsed)


async def _text_of_pdf(data: bytes, name: str) -> WithNotes:
    parsed = await _parse(data)
    if parsed.failure:
        template = "The PDF {name:200} cannot be read: {cause:200} Get a copy that is whole and has no password."
        raise StepError(Code.INVALID_ARGUMENT, template, name=name, cause=parsed.failure)
    notes: list[Phrase] = []
    if len(parsed.pages) < parsed.total:
        template = "Cut: only {read:,} of the PDF's {total:,} pages were read, which is the limit."
        notes.append(phrase(template, read=len(parsed.pages), total=parsed.total))
    if blank := parsed.pages.count(""):
        template = "The PDF has no text on {blank:#page}, as with a scan. See those with {browser_take_screenshot}."
        notes.append(phrase(template, blank=blank))
    pages = [f"[Page {number} of {parsed.total}]\n{text}".strip() for number, text in enumerate(parsed.pages, 1)]
    return "\n\n".join(pages), notes


def _decoded(data: bytes) -> str | None:
    """None if it is not text."""
    if encoding := _MARKED_ENCODINGS.get(data[:2]):
        return data.decode(encoding, "replace")
    start = data[:8192]
    if b"\0" in start or 100 * (len(start) - len(start.translate(None, _CONTROL_BYTES))) > len(start):
        return None
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")  # What spreadsheets write on many a Windows.


async def text_of_file(step: Step, name: str) -> WithNotes:
    files = step.session.files
    data = await files.read(files.downloaded_as(name), LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise _too_large(name)
    if _is_pdf(data):
        return await _text_of_pdf(data, name)
    if (text := await asyncio.to_thread(_decoded, data)) is None:
        template = "{name:200} ({size:,} bytes) is neither a PDF nor text. Open it with another program."
        raise StepError(Code.INVALID_ARGUMENT, template, name=name, size=len(data))
    return text, []


async def _bytes_of(step: Step, tab: Tab, document: Document) -> bytes:
    url = urldefrag(document.url).url
    if url.startswith("file:"):
        return await step.session.files.read(system.path_in_url(urlsplit(url).path), LARGEST_FILE + 1)
    advice = " See it with {browser_take_screenshot}."
    requests = [each.request for each in tab.requests.log.entries if each.request.url == url]
    last_methods = [request.method for request in requests if request.is_navigation_request()][-1:]
    if last_methods == ["POST"] or (tab.requests.was_posted and urldefrag(tab.url).url == url):
        raise StepError(Code.NOT_ACTIONABLE, "This PDF is the answer to a form, which is not sent again." + advice)
    fetched = await document.reader.content.pdf_bytes(LARGEST_FILE)
    if fetched.is_too_large:
        raise _too_large(url)
    if not _is_pdf(fetched.data):
        template = "The browser has not kept this PDF, and its address no longer gives it: {cause:200}." + advice
        raise StepError(Code.NOT_ACTIONABLE, template, cause=fetched.failure or "the answer is no PDF")
    return fetched.data


async def text_of_shown_pdf(step: Step, tab: Tab, document: Document) -> WithNotes:
    data = await _bytes_of(step, tab, document)
    if len(data) > LARGEST_FILE:
        raise _too_large(document.url)
    return await _text_of_pdf(data, document.url)
