"""A person at the dashboard: seeing a session's current tab, and driving it."""

import asyncio
import base64

from playwright.async_api import Error

from ...shared import wire
from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.replies.masking import MASK, Masker
from ..errors import plain_message
from ..sessions.session import BrowsingSession
from ..tabs.tab import Tab

FRAME_SECONDS = 3


async def peek(session: BrowsingSession | None, *, is_kept: bool) -> wire.Picture:
    """It takes no turn, so it neither waits for the session's calls nor holds them."""
    tab = session and session.tabs.strip.current
    if not (session and tab) or tab.is_gone:
        return wire.Picture()
    if tab.dialog:
        return wire.Picture(dialog=Masker(session.secrets).field(tab.dialog.message) or tab.dialog.type)
    with ignoring("the next picture may come", Error, TimeoutError):
        async with asyncio.timeout(FRAME_SECONDS), session.camera:
            showed_secret = is_kept and _shows_secret(session, tab)
            shot = await tab.send("Page.captureScreenshot", {"format": "jpeg", "quality": 70, "optimizeForSpeed": True})
            if showed_secret or (is_kept and (_shows_secret(session, tab) or await _shows_password(tab))):
                return wire.Picture(shows_secret=True)
            return wire.Picture(jpeg=base64.b64decode(shot["data"]))
    return wire.Picture()


def _shows_secret(session: BrowsingSession, tab: Tab) -> bool:
    """As of the last reading."""
    texts = (text for line in tab.view.lines for text in (line.name, line.text))
    return tab.view.hides_secret or session.saver.confidences.are_in("\n".join(texts))


async def _shows_password(tab: Tab) -> bool:
    """The outline masks one even when its field no longer does."""
    documents = [each for each in tab.view.current_documents() if any(line.text == MASK for line in each.lines)]
    return any([await each.reader.fields.shows_password() for each in documents])


async def drive(session: BrowsingSession | None, gesture: wire.Gesture) -> None:
    tab = session and session.tabs.strip.current
    if not (session and tab):
        raise FleetError(Code.TAB_GONE, "The session has no open tab. Hand back, so that it can open one.")
    mouse = tab.page.mouse
    keyboard = tab.page.keyboard

    async def perform() -> None:
        await tab.write_guard.lift()
        if gesture.kind in ("move", "down", "up", "wheel"):
            width, height = await tab.frames.main.read(lambda reader: reader.viewport())
            await mouse.move(gesture.x * width, gesture.y * height)
        match gesture.kind:
            case "down" | "up":
                await getattr(mouse, gesture.kind)(button=gesture.button, click_count=gesture.count)
            case "wheel":
                await mouse.wheel(*gesture.delta)
            case "key":
                await keyboard.press(gesture.text)
            case "text":
                await keyboard.type(gesture.text)
            case "accept" | "dismiss" if tab.dialog:
                await (tab.dialog.accept(gesture.text) if gesture.kind == "accept" else tab.dialog.dismiss())
            case _:
                pass

    session.note_person()
    had_dialog = tab.dialog
    work = tab.tasks.spawn(perform(), Error)
    work.add_done_callback(lambda _: tab.changed.notify())
    # Input that opens a dialog does not end until that is answered.
    await tab.changed.until(lambda: work.done() or (tab.dialog and not had_dialog), FRAME_SECONDS)
    if work.done() and not work.cancelled() and isinstance(error := work.exception(), Error):
        raise FleetError(Code.BROWSER_ERROR, f"{plain_message(error)}.")
