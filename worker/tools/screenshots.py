"""Pictures of a page."""

import asyncio
import base64
import io
from pathlib import PurePath
from typing import Any

from ...shared.errors import Code, FleetError
from ...shared.tools import browser
from ...shared.wire import Image
from .. import targets
from ..files import stamped
from ..step import Step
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
async def screenshot(step: Step, tool: browser.Screenshot, quality: float | None = None) -> None:
    tab = await step.tab_or_new()
    kind = tool.type or _FORMATS.get(PurePath(tool.filename or "").suffix.lower(), "png")
    lossy = {"quality": round(quality)} if quality is not None and kind != "png" else {}
    options: dict[str, Any] = {"type": kind, "scale": tool.scale, **lossy}
    if tool.ref or tool.element:
        if tool.fullPage:
            raise FleetError(Code.INVALID_ARGUMENT, "Ask for `fullPage` or for an element, not both.")
        target = await targets.find(step, tool.ref, tool.element)
        await target.prepare()
        locator = await target.locator()
        data = await locator.screenshot(**options, timeout=step.settings.timeout_action)
    elif not tool.fullPage and (tool.scale == "device" or step.browser.has_plain_pixels):
        # Half the time of Playwright's, which first prepares every frame.
        data = base64.b64decode(
            (await tab.send("Page.captureScreenshot", {"format": kind, "optimizeForSpeed": True, **lossy}))["data"]
        )
    else:
        data = await tab.page.screenshot(**options, full_page=tool.fullPage)
    name = tool.filename or stamped("screenshot", kind)
    saving = step.seat.files.save(name, data, unique=not tool.filename)
    path, (inline, size, shown) = await asyncio.gather(saving, asyncio.to_thread(_shrink, data, kind))
    step.reply.say(f"Saved a {size[0]}x{size[1]} screenshot to {path}")
    if shown != size:
        step.reply.say(f"The image below is {shown[0]}x{shown[1]}: scale {max(shown) / max(size):.3g}.")
    step.reply.images.append(Image(inline, f"image/{kind}"))
