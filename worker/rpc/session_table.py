"""The sessions that this worker serves, and telling the supervisor what they store."""

import asyncio
import functools
from pathlib import Path
from typing import Any
from weakref import WeakSet

from playwright.async_api import Error

from ...shared import wire
from ...shared.channel import Channel
from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.tasks import Tasks
from ..browser.browser import Browser
from ..browser.context import Context
from ..checkpoints.slices import slices
from ..checkpoints.tabs import SavedTabStates
from ..errors import plain_message
from ..sessions.contexts import TEMPORARY
from ..sessions.files import Files
from ..sessions.session import BrowsingSession


def report_stored(channel: Channel[Any], session: str | None, context: str, changes: wire.Changes) -> None:
    """In slices, between which the supervisor serves other sessions. It commits them all before a reply."""
    for part in slices(changes):
        channel.tell(wire.Stored(session, part, context=context))


class SessionTable:
    def __init__(self, browser: Browser, channel: Channel[Any], folder: Path, tasks: Tasks) -> None:
        self._browser = browser
        self._channel = channel
        self._folder = folder
        self._tasks = tasks
        self._opening: dict[str, asyncio.Task[BrowsingSession]] = {}
        self._replaced = WeakSet[asyncio.Task[Any]]()
        self._closing: asyncio.Task[None] | None = None
        self._is_frozen = False

    @property
    def names(self) -> set[str]:
        return set(self._opening)

    @property
    def open(self) -> dict[str, BrowsingSession]:
        return {name: task.result() for name, task in self._opening.items() if task.done() and not task.exception()}

    async def for_call(self, call: wire.Call) -> BrowsingSession:
        if call.session not in self._opening:
            assert call.opening
            self._opening[call.session] = self._tasks.spawn(self._open(call.session, call.opening), Error)
        try:
            session = await asyncio.shield(self._opening[call.session])
        except Error as error:
            self._opening.pop(call.session, None)
            await self._browser.unless_dying()
            raise FleetError(Code.LAUNCH_FAILED, f"Could not open a context: {plain_message(error)}.") from error
        session.refs.continue_from(call.next_ref)
        session.tabs.limit_to(call.max_tabs)
        return session

    async def _open(self, name: str, opening: wire.Opening) -> BrowsingSession:
        own_task = asyncio.current_task()

        def report_own(context: str, changes: wire.Changes) -> None:
            if own_task not in self._replaced:
                report_stored(self._channel, name, context, changes)

        async def open_context(context: str) -> Context:
            report = functools.partial(report_own, context)
            return await self._browser.private_context(opening.checkpoints.pop(context, wire.Checkpoint()), report)

        def is_intact() -> bool:
            return self._browser.is_intact() and not self._is_frozen

        def report_tabs(state: wire.SeatState) -> None:
            if is_intact() and own_task not in self._replaced:
                self._channel.tell(wire.Seated(name, state))

        self._browser.note_session()
        context = self._browser.shared or await open_context("")
        files = Files(self._channel, name, self._folder)
        saved = opening.checkpoints.pop(wire.TABS, wire.Checkpoint()).entries
        states = SavedTabStates(saved, functools.partial(report_own, wire.TABS), is_intact)
        return BrowsingSession(context, files, opening.state, report_tabs, open_context, states)

    async def end(self, name: str, *, is_replaced: bool = False) -> None:
        if not (opening := self._opening.pop(name, None)):
            return
        if not is_replaced:
            await self._close(opening)
            return
        self._replaced.add(opening)
        if self._closing:  # So that resets cannot outrun the closing.
            await asyncio.wait([self._closing])
        self._closing = self._tasks.spawn(self._close(opening))

    async def _close(self, opening: asyncio.Task[BrowsingSession]) -> None:
        with ignoring("its browser is gone", Error):
            await (await opening).close()

    def freeze(self) -> None:
        """The tabs that close from now on close with the browser, and are to be opened again."""
        self._is_frozen = True

    def _contexts(self) -> list[tuple[str | None, str, Context]]:
        """Each with the session and the name that its checkpoint is kept under."""
        shared = self._browser.shared
        contexts: list[tuple[str | None, str, Context]] = []
        if shared and shared.kind.owns_browser:
            contexts.append((None, "", shared))
        for owner, session in self.open.items():
            contexts += [
                (owner, name, each)
                for name, each in session.contexts.by_name.items()
                if each is not shared and not name.startswith(TEMPORARY)
            ]
        return contexts

    def everything(self) -> list[wire.Stored | wire.Seated]:
        """All that a supervisor may have missed."""
        notices: list[wire.Stored | wire.Seated] = [
            wire.Seated(name, each.saver.saved) for name, each in self.open.items()
        ]
        for name, each in self.open.items():
            notices.append(wire.Stored(name, each.saver.states.everything(), whole=True, context=wire.TABS))
        for session, name, context in self._contexts():
            entries: wire.Changes = {origin: {**items} for origin, items in context.storage.everything().items()}
            notices.append(wire.Stored(session, entries, whole=True, context=name))
        return notices

    async def save_storage(self) -> None:
        await asyncio.gather(*(session.save_what_a_person_entered() for session in self.open.values()))
        for _, _, context in self._contexts():
            with ignoring("what is unread stays marked for the next sweep", Error, TimeoutError):
                # Chromium reports the main frame's storage; other frames may live in other processes.
                framed = [tab for tab in context.pages.all if len(tab.page.frames) > 1 and not tab.dialog]
                idle = [tab for tab in framed if not ((owner := context.pages.owner_of(tab)) and owner.is_busy)]
                await asyncio.gather(*(tab.view.read_storage() for tab in idle))
                context.storage.cookies_changed()
                await context.storage.flush()
