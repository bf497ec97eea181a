"""Pictures of a page."""

import asyncio
import base64
import io
from pathlib import PurePath
from typing import Any

from ...shared.errors import Code
from ...shared.replies.records import (
    Image,
    SavedFile,
    phrase,
)
from ...shared.tools import browser
from ..errors import StepError
from ..sessions.files import stamped
from ..steps.step import Step
from .handlers import handler

LONGEST_SIDE = 2_000
"""Models refuse or shrink larger images."""
_FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}


def _shrink(data: bytes, kind: str) -> tuple[bytes, tuple[int, int], tuple[int, int]]:
    from PIL import Image as Pillow  # Only screenshots need it, and every worker would pay for the import.

    Pillow.MAX_IMAGE_PIXELS = None
    image = Pillow.open(io.BytesIO(data))
    size = image.size
    if max(size) <= LONGEST_SIDE:
        return data, size, size
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    smaller = io.BytesIO()
    image.save(smaller, kind)
    return smaller.getvalue(), size, image.size


@handler
async def screenshot(
    step: Step, tool: browser.Screenshot, quality: float | None = None, *, is_inline: bool = True
) -> None:
    tab = await step.focus.tab_or_new()
    kind = tool.type or _FORMATS.get(PurePath(tool.filename or "").suffix.lower(), "png")
    lossy = {"quality": round(quality)} if quality is not None and kind != "png" else {}
    options: dict[str, Any] = {"type": kind, "scale": tool.scale, **lossy}
    if tool.ref or tool.element:
        if tool.fullPage:
            raise StepError(Code.INVALID_ARGUMENT, "Ask for `fullPage` or for an element, not both.")
        target = await step.find(tool.ref, tool.element)
        await step.checks.prepare(target)
        locator = await step.checks.locator(target)
        data = await locator.screenshot(**options, timeout=step.settings.timeout_action)
    elif not tool.fullPage and (tool.scale == "device" or step.browser.has_plain_pixels):
        # Half the time of Playwright's, which first prepares every frame.
        data = base64.b64decode(
            (await tab.send("Page.captureScreenshot", {"format": kind, "optimizeForSpeed": True, **lossy}))["data"]
        )
    else:
        data = await tab.page.screenshot(**options, full_page=tool.fullPage)
    name = tool.filename or stamped("screenshot", kind)
    saving = step.session.files.save(name, data, unique=not tool.filename)
    path, (inline, size, shown) = await asyncio.gather(saving, asyncio.to_thread(_shrink, data, kind))
    step.report.add(SavedFile(phrase("Saved a {width}x{height} screenshot to", width=size[0], height=size[1]), path))
    if is_inline and shown != size:
        template = "The image below is {width}x{height}: scale {scale:.3g}."
        step.report.say(template, width=shown[0], height=shown[1], scale=max(shown) / max(size))
    if is_inline:
        step.report.attach(Image(inline, f"image/{kind}"))
