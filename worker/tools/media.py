"""Emulating media features."""

import msgspec

from ...shared.tools import browser
from ...shared.wire import Emulation
from ..steps.step import Step
from ..tabs.tab import Tab
from .handlers import handler


async def emulate(step: Step, tab: Tab, wanted: Emulation) -> None:
    step.report.expect_no_change()
    async with step.acting_in(tab, scrolls=True):
        await step.session.tabs.emulate(tab, wanted)
        step.report.say(
            "Emulating: {what}", what="nothing" if wanted == Emulation() else msgspec.json.encode(wanted).decode()
        )


def chosen_media(media: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in media.items() if value != "auto"}


@handler
async def emulate_media(step: Step, tool: browser.EmulateMedia) -> None:
    tab = await step.focus.tab_or_new()
    given = {"color_scheme": tool.colorScheme, "reduced_motion": tool.reducedMotion, "forced_colors": tool.forcedColors}
    given |= {"contrast": tool.contrast, "media": tool.media}
    media = {**tab.emulator.current.media, **{name: value for name, value in given.items() if value}}
    await emulate(step, tab, msgspec.structs.replace(tab.emulator.current, media=chosen_media(media)))
