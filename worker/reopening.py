"""Bringing a session's tabs back after a crash."""

import asyncio
import contextlib
from typing import TYPE_CHECKING

from playwright.async_api import Error

from ..shared.tasks import first_of
from ..shared.text import clip
from ..shared.wire import SavedTab, SeatState
from .emulation import emulate
from .tab import BLANK, Tab

if TYPE_CHECKING:
    from .seat import Seat

LOAD_SECONDS = 15
SETTLE_SECONDS = 3


async def reopen_all(seat: "Seat", state: SeatState) -> None:
    pairs: list[tuple[Tab, SavedTab]] = []
    for index, saved in enumerate(state.tabs):
        if tab := await seat.context.find_again(saved):
            await seat.own(tab)
            await emulate(tab, saved.emulation)
        elif saved.has_opener or saved.borrowed:
            url = clip(saved.shown_url, 200)
            seat.events.append(
                f"The tab {url} is gone."
                if saved.borrowed
                else f"The popup {url} is lost: it needs the page that opened it."
            )
            seat.current_was_closed |= index == state.current
            continue
        else:
            pairs.append((tab := await seat.new_tab(saved.context), saved))
        tab.number = saved.number
        if index == state.current:
            seat.select(tab)
    await asyncio.gather(*(_load(seat, tab, saved) for tab, saved in pairs))


async def replace_broken(seat: "Seat", old: Tab) -> None:
    saved = old.saved()
    tab = await seat.new_tab(saved.context)
    seat.tabs.remove(tab)
    seat.tabs[seat.tabs.index(old)] = tab
    if old is seat.current:
        seat.select(tab)
    seat.tasks.spawn(old.context.close_tabs([old]), Error)
    tab.number, tab.replacements = old.number, old.replacements + 1
    name = seat.name(tab).capitalize()
    if tab.replacements > 2:
        seat.events.append(f"{name} {old.broken} again on {saved.shown_url}, so it was left blank.")
    else:
        seat.events.append(
            f"{name} {old.broken} and was reloaded. Form input, page memory, history and its refs are gone."
        )
        await _load(seat, tab, saved)


async def _load(seat: "Seat", tab: Tab, saved: SavedTab) -> None:
    await emulate(tab, saved.emulation)
    if saved.posted:
        seat.events.append(
            f"{seat.name(tab).capitalize()} showed the answer to a form submission, which was not sent again. "
            "It now shows the page before."
        )
    if saved.url == BLANK:
        return
    if "file:" in saved.url:
        await tab.context.guard_files()
    with contextlib.suppress(TimeoutError, Error):
        async with asyncio.timeout(LOAD_SECONDS):
            await first_of(_show(tab, saved.url), tab.changed.until(lambda: tab.is_gone or tab.dialog))


async def _show(tab: Tab, url: str) -> None:
    """Until the page has drawn itself, since the call that waits expects it as it was."""
    await tab.send("Page.navigate", {"url": url})
    await tab.changed.until(lambda: not tab.navigating)
    await tab.frames.main.read(lambda reader: reader.settle(SETTLE_SECONDS))
