"""Showing a session's tabs to a person. None of it takes a turn, so it neither waits for calls nor holds them."""

import asyncio
import base64

from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ...shared.replies.masking import MASK, Masker
from ...shared.tasks import first_of
from ...shared.text import clip
from ...shared.viewing import Chooser, OpenDialog, Picture, TabGlance
from ..browser.browser import Browser
from ..sessions.session import BrowsingSession
from ..tabs.tab import Tab

FRAME_SECONDS = 3
KEPT_SECONDS = 6
"""A live view asks again. History has only this one try."""
LONGEST_TEXT = 2_000


def tab_numbered(session: BrowsingSession, number: int | None) -> Tab | None:
    """By default the agent's current one."""
    strip = session.tabs.strip
    return strip.current if number is None else next((tab for tab in strip if tab.number == number), None)


async def glance(browser: Browser, sessions: dict[str, BrowsingSession]) -> dict[str, list[TabGlance]]:
    """Of those whose tabs are open."""
    titles = await browser.titles()
    reopened = {name: session for name, session in sessions.items() if session.reopener.is_done}
    return {name: await _tabs_of(session, titles) for name, session in reopened.items()}


async def _tabs_of(session: BrowsingSession, titles: dict[str, str]) -> list[TabGlance]:
    mask = Masker(session.secrets)
    strip = session.tabs.strip
    return [
        TabGlance(
            number=tab.number,
            title=clip(mask.field(titles.get(tab.devtools.target_id) or await tab.current_title()), LONGEST_TEXT),
            url=clip(mask.field(tab.url), LONGEST_TEXT),
            is_current=tab is strip.current,
            opener=tab.opener.number if tab.opener else None,
            dialog=_dialog_of(tab, mask),
        )
        for tab in strip
    ]


def _dialog_of(tab: Tab, mask: Masker) -> OpenDialog | None:
    if not (dialog := tab.dialog):
        return None
    return OpenDialog(
        dialog.type, clip(mask.field(dialog.message), LONGEST_TEXT), dialog.default_value, tab.dialogs.count
    )


async def peek(session: BrowsingSession | None, number: int | None, *, is_kept: bool) -> Picture:
    """Of that tab or, if it is gone, of the one that is nearest to hand."""
    if not (session and session.reopener.is_done):
        return Picture(needs_reopening=True)
    strip = session.tabs.strip
    tab = tab_numbered(session, number) or strip.current or (None if is_kept else next(reversed([*strip]), None))
    if not tab or tab.is_gone:
        return Picture(needs_reopening=bool(tab and tab.fault))
    jpeg = None if tab.dialog else await _photograph(session, tab, is_kept=is_kept)
    chooser = tab.dialogs.chooser
    return Picture(
        jpeg=jpeg or b"",
        tab=tab.number,
        tabs=[] if is_kept else await _tabs_of(session, {}),
        dialog=_dialog_of(tab, Masker(session.secrets)),
        chooser=chooser and Chooser(chooser.is_multiple(), tab.dialogs.count),
        shows_secret=jpeg == b"",
    )


async def _photograph(session: BrowsingSession, tab: Tab, *, is_kept: bool) -> bytes | None:
    """Empty if it would be kept, and shows a secret. None if the page gives none."""

    async def take() -> bytes:
        async with session.camera, asyncio.timeout(KEPT_SECONDS if is_kept else FRAME_SECONDS):
            showed_secret = is_kept and _shows_secret(session, tab)
            shot = await tab.send_to_page(
                "Page.captureScreenshot", {"format": "jpeg", "quality": 70, "optimizeForSpeed": True}
            )
            if showed_secret or (is_kept and (_shows_secret(session, tab) or await _shows_password(tab))):
                return b""
            return base64.b64decode(shot["data"])

    async def blocked() -> None:
        await tab.changed.until(lambda: tab.dialog or tab.is_gone)

    with ignoring("the next picture may come", Error, TimeoutError):
        return await first_of(take(), blocked())
    return None


def _shows_secret(session: BrowsingSession, tab: Tab) -> bool:
    """As of the last reading."""
    texts = (text for line in tab.view.lines for text in (line.name, line.text))
    return tab.view.hides_secret or session.saver.confidences.are_in("\n".join(texts))


async def _shows_password(tab: Tab) -> bool:
    """The outline masks one even when its field no longer does."""
    documents = [each for each in tab.view.current_documents() if any(line.text == MASK for line in each.lines)]
    return any([await each.reader.fields.shows_password() for each in documents])
