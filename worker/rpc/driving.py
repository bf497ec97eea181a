"""Passing a person's mouse, keyboard and files on to a tab."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from playwright.async_api import Error, FilePayload

from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.viewing import Gesture, Picker
from ..errors import plain_message
from ..page.frames import FRAME_SECONDS
from ..page.person import PersonReader
from ..sessions.session import BrowsingSession
from ..tabs.tab import Tab
from ..tools.keyboard import press_as_it_is, type_keys
from .live_view import tab_numbered

T = TypeVar("T")
ANSWER_SECONDS = 10
MOST_FRAMES = 30
_EDITING_KEY = re.compile(r"(.*\+)?(Backspace|Delete|Arrow\w+|Home|End)")
_LINE_BREAKS = re.compile(r"\r\n|[\r\n]")


async def drive(session: BrowsingSession | None, gesture: Gesture) -> Picker | None:
    """Gives the picker that it has opened, if it has."""
    tab = session and tab_numbered(session, gesture.tab)
    if not (session and tab) or tab.is_gone:
        raise FleetError(Code.TAB_GONE, "That tab has closed, so this input went nowhere.")
    session.person.drives(tab)
    if gesture.kind in ("accept", "dismiss"):
        await _answer_dialog(tab, gesture)
        return None
    if tab.dialog:
        if gesture.kind in ("move", "up"):
            return None
        raise FleetError(Code.DIALOG_OPEN, "The page has opened a dialog, so this input went nowhere. Answer it first.")
    work = tab.tasks.spawn(_in_order(session, tab, gesture), Error, FleetError)
    work.add_done_callback(lambda _: tab.changed.notify())
    # Input that opens a dialog does not end until that is answered.
    await tab.changed.until(lambda: work.done() or tab.dialog, ANSWER_SECONDS)
    if tab.dialog or tab.is_gone:
        return None
    if not work.done():
        raise FleetError(Code.TIMEOUT, "The page is slow to take input. What you entered is still on its way.")
    try:
        return work.result()
    except Error as error:
        raise FleetError(Code.BROWSER_ERROR, f"{plain_message(error)}.") from None


async def _answer_dialog(tab: Tab, gesture: Gesture) -> None:
    if dialog := tab.dialogs.take():
        with ignoring("the page has closed it meanwhile", Error):
            await (dialog.accept(gesture.text) if gesture.kind == "accept" else dialog.dismiss())


async def _in_order(session: BrowsingSession, tab: Tab, gesture: Gesture) -> Picker | None:
    async with tab.input_turn:
        await tab.write_guard.lift()
        is_edit = gesture.kind in ("text", "paste") or (gesture.kind == "key" and _EDITING_KEY.fullmatch(gesture.text))
        if is_edit:
            await _edit(session, tab, gesture)
        else:
            if gesture.kind in ("key", "down"):  # It may send what has been typed so far.
                session.passwords.finish_draft()
            await _perform(session, tab, gesture)
        may_open_picker = gesture.kind in ("up", "key") or gesture.text == " "
        return await _take_picker(tab) if may_open_picker else None


async def _perform(session: BrowsingSession, tab: Tab, gesture: Gesture) -> None:
    match gesture.kind:
        case "text":
            await type_keys(tab, gesture.text)
        case "paste":
            await _paste(tab, gesture.text)
        case "key":
            await press_as_it_is(tab, gesture.text)
        case "pick":
            if not any([found async for found in _in_frames(tab, lambda reader: reader.pick(gesture.text))]):
                raise FleetError(Code.NOT_FOUND, "That field has left the page, so nothing was chosen.")
        case "files":
            await _give_files(session, tab, gesture)
        case _:
            await _use_mouse(tab, gesture)


async def _use_mouse(tab: Tab, gesture: Gesture) -> None:
    mouse = tab.page.mouse
    width, height = await tab.frames.main.read(lambda reader: reader.viewport())
    await mouse.move(gesture.x * width, gesture.y * height)
    for key in gesture.modifiers:
        await tab.page.keyboard.down(key)
    try:
        if gesture.kind == "down":
            await mouse.down(button=gesture.button, click_count=gesture.count)
        elif gesture.kind == "up":
            await mouse.up(button=gesture.button, click_count=gesture.count)
        elif gesture.kind == "wheel":
            await mouse.wheel(*gesture.delta)
        elif gesture.kind == "swipe":
            await mouse.wheel(gesture.delta[0] * width, gesture.delta[1] * height)
    finally:
        for key in gesture.modifiers:
            await tab.page.keyboard.up(key)


async def _in_frames(tab: Tab, ask: Callable[[PersonReader], Awaitable[T]]) -> AsyncIterator[T]:
    """The answers of those that give one. No call may have read the page since it loaded."""
    children = (await tab.frames.children()).values() if tab.frames.may_have_children else ()
    for frame in [tab.frames.main, *(each for each in children if tab.view.may_read(each.url))][:MOST_FRAMES]:
        answers: list[T] = []
        with ignoring("the frame is gone, or does not answer", Error, TimeoutError):
            async with asyncio.timeout(FRAME_SECONDS):
                answers.append(await frame.read(lambda reader: ask(reader.person)))
        for answer in answers:
            yield answer


async def _focused_secret(tab: Tab) -> str | None:
    values = [value async for value in _in_frames(tab, PersonReader.focused_secret)]
    return next((value for value in values if value is not None), None)


async def _edit(session: BrowsingSession, tab: Tab, gesture: Gesture) -> None:
    """A page may send a password, and leave, as its last letter comes. So that is foreseen, and then read."""
    before = await _focused_secret(tab)
    if before is not None and gesture.kind != "key":
        session.passwords.note_draft(before + gesture.text.strip("\r\n"))
    await _perform(session, tab, gesture)
    if before is not None and (after := await _focused_secret(tab)):
        session.passwords.note_draft(after)
    elif before is not None and gesture.kind != "key":
        session.passwords.finish_draft()


async def _paste(tab: Tab, text: str) -> None:
    outcomes = _in_frames(tab, lambda reader: reader.offer_paste(text))
    outcome = await anext((each async for each in outcomes if each != "absent"), "line")
    if outcome != "taken":  # In a field of one line, a line break would send the form.
        line = _LINE_BREAKS.sub(" ", text.rstrip("\r\n"))
        await tab.page.keyboard.insert_text(text if outcome == "lines" else line)


async def _take_picker(tab: Tab) -> Picker | None:
    """The browser's own is closed, since the person chooses in the dashboard's."""
    if tab.navigating:
        return None
    async for picker in _in_frames(tab, PersonReader.open_picker):
        if picker:
            await tab.page.keyboard.press("Escape")
            return picker
    return None


async def _give_files(session: BrowsingSession, tab: Tab, gesture: Gesture) -> None:
    if not (chooser := tab.dialogs.chooser):
        raise FleetError(Code.NOT_FOUND, "The page no longer asks for a file.")
    files = [
        FilePayload(name=each.name, mimeType=each.type or "application/octet-stream", buffer=each.data)
        for each in gesture.files
    ]
    tab.dialogs.forget_chooser()
    session.events.withdraw("chooser_open")
    await (chooser.set_files(files) if files else chooser.element.dispatch_event("cancel"))
