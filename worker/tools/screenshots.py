"""Pictures of a page."""

import asyncio
import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import msgspec

from ...shared.errors import Code
from ...shared.replies.records import (
    Excerpt,
    Image,
    SavedFile,
    phrase,
)
from ...shared.tools import browser
from ..errors import StepError
from ..sessions.files import stamped
from ..snapshots import outline
from ..snapshots.lines import Line
from ..snapshots.showing import shown_lines
from ..steps.step import Step
from ..steps.targets import Target
from ..tabs.tab import Tab
from . import marking
from .handlers import handler
from .marking import Rectangle
from .reading import scope_of

LONGEST_SIDE = 2_000
"""Models refuse or shrink larger images."""
MOST_MARKS = 500
LISTING_BYTES = 6_000
Size = tuple[int, int]
_LONGEST_IN_FORMAT = {"png": 2**31 - 1, "jpeg": 65_500, "webp": 16_383}
_FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}


@dataclass(frozen=True)
class _Pictures:
    taken: Size
    saved: bytes
    size: Size
    inline: bytes
    inline_size: Size


def _finish(data: bytes, kind: str, options: dict[str, int], marks: Sequence[tuple[str, Rectangle]]) -> _Pictures:
    """The boxes of `marks` are in the picture's pixels."""
    from PIL import Image as Pillow  # Only screenshots need it, and every worker would pay for the import.

    Pillow.MAX_IMAGE_PIXELS = None
    image = Pillow.open(io.BytesIO(data))

    def fitted(longest: int) -> tuple[bytes, Size]:
        scale = min(1, longest / max(image.size))
        if scale == 1 and not marks and image.format == kind.upper():
            return data, image.size
        size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
        copy = image.resize(size, reducing_gap=2) if scale < 1 else image  # pyright: ignore[reportUnknownMemberType]
        # After shrinking, so that the labels can still be read.
        copy = marking.draw(copy, marks, scale) if marks else copy.convert("RGB") if kind == "jpeg" else copy
        file = io.BytesIO()
        copy.save(file, kind, **options)
        return file.getvalue(), size

    saved = fitted(_LONGEST_IN_FORMAT[kind])
    return _Pictures(image.size, *saved, *(saved if max(image.size) <= LONGEST_SIDE else fitted(LONGEST_SIDE)))


async def _capture(step: Step, tab: Tab, tool: browser.Screenshot, target: Target | None, **options: Any) -> bytes:
    if target:
        locator = await step.checks.locator(target)
        return await locator.screenshot(**options, scale=tool.scale, timeout=step.settings.timeout_action)
    if not tool.fullPage and (tool.scale == "device" or step.browser.has_plain_pixels):
        # Half the time of Playwright's, which first prepares every frame.
        request = {"format": options.pop("type"), "optimizeForSpeed": True, **options}
        return base64.b64decode((await tab.send("Page.captureScreenshot", request))["data"])
    return await tab.page.screenshot(**options, scale=tool.scale, full_page=tool.fullPage)


async def _controls(
    step: Step, tab: Tab, tool: browser.Screenshot, target: Target | None
) -> list[tuple[Line, Rectangle]]:
    """Those in the picture, with their boxes in its pixels."""
    frame = await (await step.checks.locator(target)).bounding_box() if target else None
    await step.settler.look(tab)
    main = tab.view.documents()[0]
    marks = await marking.survey(main, whole_page=tool.fullPage or target is not None)
    x, y = (-frame["x"], -frame["y"]) if frame else marks.scroll if tool.fullPage else (0, 0)
    scale = marks.ratio if tool.scale == "device" else 1
    size = (frame["width"] * scale, frame["height"] * scale) if frame else marking.EVERYWHERE[2:]
    return await marking.controls_in(main, marks, marking.Place(x * scale, y * scale, scale, (0, 0, *size)))


def _list_marked(step: Step, lines: Sequence[Line], total: int) -> None:
    template = "Marked {marked:#control}." if lines else "No control is in the picture."
    step.report.say(
        template + (" The other {rest:,} are not." if total > len(lines) else ""),
        marked=len(lines),
        rest=total - len(lines),
    )
    flat = [msgspec.structs.replace(line, depth=0, text=line.text if not line.name else "") for line in lines]
    if listed := [line for line in outline.fit(flat, LISTING_BYTES, 0) if not line.note]:
        if len(listed) < len(lines):
            step.report.say("The first {listed} are named here.", listed=len(listed))
        step.report.give(Excerpt(shown_lines(listed, step.session.refs.issue)))


@handler
async def screenshot(
    step: Step, tool: browser.Screenshot, quality: float | None = None, *, is_inline: bool = True
) -> None:
    is_inline = is_inline and not tool.filename and step.settings.image_responses != "omit"
    tab = await step.focus.tab_or_new()
    kind = tool.type or _FORMATS.get(PurePath(tool.filename or "").suffix.lower(), "png")
    lossy = {"quality": round(quality)} if quality is not None and kind != "png" else {}
    if tool.fullPage and (tool.ref or tool.element):
        raise StepError(Code.INVALID_ARGUMENT, "Ask for `fullPage` or for an element, not both.")
    target = await scope_of(step, tool)
    # Chromium answers with nothing if the picture is larger than its format allows.
    data = b"" if tool.annotate else await _capture(step, tab, tool, target, type=kind, **lossy)
    if not (data := data or await _capture(step, tab, tool, target, type="png")):
        template = "The browser gave no picture, as it does for one that is too large. Ask for a part of the page."
        raise StepError(Code.TOO_LARGE, template)
    controls = await _controls(step, tab, tool, target) if tool.annotate else []
    marks = [(step.session.refs.issue(line), box) for line, box in controls[:MOST_MARKS]]
    pictures = await asyncio.to_thread(_finish, data, kind, lossy, marks)
    path = await step.session.files.save(
        tool.filename or stamped("screenshot", kind), pictures.saved, unique=not tool.filename
    )
    size, shown = pictures.size, pictures.inline_size
    step.report.add(SavedFile(phrase("Saved a {width}x{height} screenshot to", width=size[0], height=size[1]), path))
    if pictures.taken != size:
        template = "It was scaled down from {width}x{height}, since {kind} holds {most:,} px a side at most."
        step.report.say(template, width=pictures.taken[0], height=pictures.taken[1], kind=kind, most=max(size))
    if is_inline and shown != size:
        template = "The image below is {width}x{height}: scale {scale:.3g}."
        step.report.say(template, width=shown[0], height=shown[1], scale=max(shown) / max(pictures.taken))
    if tool.annotate:
        _list_marked(step, [line for line, _ in controls[:MOST_MARKS]], len(controls))
    if is_inline:
        step.report.attach(Image(pictures.inline, f"image/{kind}"))
