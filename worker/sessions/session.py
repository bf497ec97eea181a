"""One session's place in this browser."""

import asyncio
from collections.abc import Callable

from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ...shared.replies.masking import Masker
from ...shared.replies.records import Secrets
from ...shared.tasks import Tasks
from ...shared.wire import Call, SeatState
from ..browser.context import Context
from ..checkpoints.tabs import SavedTabStates
from ..tabs.tab import Tab
from .contexts import Contexts, OpenContext
from .events import Events
from .files import Files
from .passwords import Passwords
from .person import Person
from .recordings import Recordings
from .refs import Refs
from .reopening import Reopener
from .saving import Saver
from .script_host import ScriptHost
from .tabs import SessionTabs

SAVE_DELAY = 0.5
"""A dying browser closes every page first. The delay keeps that from being saved."""


class BrowsingSession:
    def __init__(
        self,
        context: Context,
        files: Files,
        state: SeatState,
        report: Callable[[SeatState], None],
        open_context: OpenContext,
        tab_states: SavedTabStates,
    ) -> None:
        self.files = files
        self.turn = asyncio.Lock()
        self.camera = asyncio.Lock()
        """Held while a picture is taken, which its last step may still be waiting for when the session ends."""
        self.tasks = Tasks()
        self.refs = Refs()
        self.events = Events()
        self.passwords = Passwords()
        self.person = Person()
        self.recordings = Recordings()
        self.contexts = Contexts(context, open_context)
        self.tabs = SessionTabs(
            self.contexts, files, self.events, self.turn, self.tasks, state, self._save_soon, self.person
        )
        self.saver = Saver(self.tabs, self.contexts, self.passwords, state, report, tab_states)
        self.reopener = Reopener(self.tabs, self.contexts, self.events, self.saver, self.tasks)
        self.clipboard = ""
        self._no_scripts = False
        self._is_save_due = False
        self._script_host: ScriptHost | None = None
        if any(other.is_offline for other in context.members):
            self.events.add("offline")
        context.join(self.tabs)

    @property
    def secrets(self) -> Secrets:
        return self.passwords.with_accounts(self.contexts.main.account_secrets)

    def note_call(self, call: Call) -> None:
        self._no_scripts = call.no_scripts
        for secret in call.secrets:
            self.contexts.main.remember_secret(secret)

    def concealed(self) -> tuple[str, ...]:
        """The secrets that its caller must not be able to search for or cut up."""
        return tuple(self.contexts.main.account_secrets) if self._no_scripts else ()

    def searchable(self, text: str) -> str:
        """For text that its caller's pattern is matched against."""
        secrets = self.concealed()
        return Masker(Secrets(accounts=list(secrets))).page_text(text) if secrets else text

    def remember_password(self, text: str, tab: Tab) -> None:
        shown = (each for line in tab.view.lines for each in (line.name, line.text))
        self.passwords.remember(text, tab.url, shown)

    def copied(self, text: str) -> None:
        self.clipboard = text

    async def script_host(self) -> ScriptHost:
        if not (self._script_host and self._script_host.alive):
            self._script_host = await ScriptHost.start()
        return self._script_host

    async def capture(self) -> None:
        """Reads from the browser what `save` needs."""
        if self.reopener.is_done:
            await self.saver.capture()

    def save(self) -> None:
        if self.reopener.is_done:
            self.saver.save()

    async def save_what_a_person_entered(self) -> None:
        """In a window, or through the live view. No event tells of it."""
        if self.turn.locked() or not (self.person.take_unsaved_input() or not self.contexts.main.spec.headless):
            return
        await self.read_tabs()
        self._save_soon()

    async def read_tabs(self) -> None:
        readable = [tab for tab in self.tabs.strip if tab.is_saved and not (tab.dialog or tab.is_gone)]
        await asyncio.gather(*(tab.view.read_storage() for tab in readable))

    async def save_now(self) -> None:
        """All that has been done beside its calls."""
        async with self.turn:
            await self.read_tabs()
            await self.capture()
            self.save()
            for context in list(self.contexts.by_name.values()):
                context.storage.cookies_changed()
                await context.storage.flush()

    def _save_soon(self) -> None:
        """A call saves at its own end."""

        async def later() -> None:
            await asyncio.sleep(SAVE_DELAY)
            self._is_save_due = False
            if not self.turn.locked():
                with ignoring("the tab's address is saved all the same", Error):
                    await self.capture()
            if not self.turn.locked():
                self.save()

        if not (self.turn.locked() or self._is_save_due):
            self._is_save_due = True
            self.tasks.spawn(later())

    async def close(self) -> None:
        context = self.contexts.main
        context.leave(self.tabs)
        async with self.turn, self.camera:
            await self.tasks.close()
            if self._script_host:
                await self._script_host.close()
            await self.recordings.discard_all()
            if context.kind.shares_context:
                await self.contexts.undo_shared_changes()
                await asyncio.gather(*(tab.view.read_storage() for tab in self.tabs.strip if not tab.dialog))
                await self.tabs.close(list(self.tabs.strip))
            await self.contexts.close_own()
            self.files.close()
