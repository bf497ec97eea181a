"""chrome-devtools-mcp's emulation of devices, places and networks."""

import re

import msgspec
from msgspec.structs import replace

from ....shared.errors import Code
from ....shared.tools import devtools
from ....shared.wire import Emulation, Viewport
from ...errors import StepError
from ...sessions.contexts import check_alone
from ...steps.step import Step
from ..handlers import handler
from ..media import chosen_media, emulate
from ..network import checked_headers

_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_VIEWPORT = re.compile(r"([1-9]\d{0,3})x([1-9]\d{0,3})(?:x(\d(?:\.\d+)?))?((?:,(?:mobile|touch|landscape))*)")


def _place(written: str) -> tuple[float, float]:
    found = re.fullmatch(f"{_NUMBER}[,x]{_NUMBER}", written)
    if not found or abs(float(found[1])) > 90 or abs(float(found[2])) > 180:
        raise StepError(
            Code.INVALID_ARGUMENT,
            "{written:q} is no place. Write latitude,longitude, such as 48.86,2.35.",
            written=written,
        )
    return float(found[1]), float(found[2])


def _viewport(written: str) -> Viewport:
    if not (found := _VIEWPORT.fullmatch(written.lower().replace(" ", ""))):
        raise StepError(
            Code.INVALID_ARGUMENT,
            "{written:q} is no viewport. Write one such as 390x844x3,mobile,touch.",
            written=written,
        )
    return Viewport(int(found[1]), int(found[2]), float(found[3] or 1), tuple(found[4].split(",")[1:]))


def _headers(written: str) -> dict[str, str]:
    try:
        return checked_headers(msgspec.json.decode(written.strip() or "{}", type=dict[str, str]))
    except msgspec.DecodeError as error:
        raise StepError(
            Code.INVALID_ARGUMENT, "extraHttpHeaders must be a JSON object of strings: {cause}.", cause=str(error)
        ) from None


@handler
async def emulate_all(step: Step, tool: devtools.Emulate) -> None:
    tab = step.focus.tab()
    if tool.geolocation and not tab.emulator.current.geolocation:
        check_alone(step.session.contexts.of(tab), "Granting the permission for geolocation")
    media = {"color_scheme": tool.colorScheme, "forced_colors": tool.forcedColors}
    wanted = Emulation(
        media=chosen_media({**media, "contrast": tool.prefersContrast, "reduced_motion": tool.prefersReducedMotion}),
        network=tool.networkConditions,
        cpu_slowdown=tool.cpuThrottlingRate,
        geolocation=_place(tool.geolocation) if tool.geolocation else None,
        user_agent=checked_headers({"user-agent": tool.userAgent or ""})["user-agent"],
        viewport=_viewport(tool.viewport) if tool.viewport else None,
        headers=tab.emulator.current.headers if tool.extraHttpHeaders is None else _headers(tool.extraHttpHeaders),
    )
    await emulate(step, tab, wanted)


@handler
async def resize_page(step: Step, tool: devtools.ResizePage) -> None:
    tab = step.focus.tab()
    size = {"width": round(tool.width), "height": round(tool.height)}
    await step.settler.arm(tab)
    await tab.page.set_viewport_size({"width": size["width"], "height": size["height"]})
    await emulate(
        step,
        tab,
        replace(tab.emulator.current, viewport=replace(tab.emulator.current.viewport or Viewport(0, 0), **size)),
    )
