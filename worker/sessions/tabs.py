"""Opening, owning and closing a session's tabs. This is what a context knows of the session."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import urlsplit

from playwright.async_api import Download, Error, FileChooser, Route

from ...shared import system
from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.tasks import Signal, Tasks
from ...shared.wire import Clock, Emulation, SeatState
from ..addresses import BLANK
from ..browser.context import Context
from ..errors import StepError, is_crash
from ..page import scripts
from ..tabs.tab import Subscriber, Tab
from .contexts import Contexts
from .downloading import SessionDownloads
from .events import Events
from .files import Files
from .person import Person
from .routes import Routes
from .seen import Seen
from .tab_strip import TabStrip


@dataclass(frozen=True)
class _Owned:
    seen: Seen
    listeners: dict[str, Callable[..., None]]


class SessionTabs:
    def __init__(
        self,
        contexts: Contexts,
        files: Files,
        events: Events,
        turn: asyncio.Lock,
        tasks: Tasks,
        state: SeatState,
        on_move: Callable[[], None],
        person: Person,
    ) -> None:
        self._person = person
        self._contexts = contexts
        self._files = files
        self._events = events
        self._turn = turn
        self._tasks = tasks
        self.strip = TabStrip()
        self.downloads = SessionDownloads(files, events, state.downloads)
        self.routes = Routes(state.routes)
        self.viewport = state.viewport
        self.clock = state.clock
        self.changed = Signal()
        """A tab has come, gone or broken, or has opened or closed a dialog."""
        self._on_move = on_move
        """For when a tab has come, gone or changed its address."""
        self._owned: dict[Tab, _Owned] = {}
        self._limit = 0
        self._opening = 0
        self._lost_one = False

    @property
    def is_busy(self) -> bool:
        return self._turn.locked()

    @property
    def is_offline(self) -> bool:
        return self._contexts.is_offline

    def limit_to(self, limit: int) -> None:
        self._limit = limit

    def seen(self, tab: Tab) -> Seen:
        return self._owned[tab].seen if tab in self._owned else Seen(tab)

    def is_borrowed(self, tab: Tab) -> bool:
        return self._contexts.of(tab).pages.is_borrowed(tab)

    def take_loss(self) -> bool:
        """Whether a tab has gone since this was last asked. A dying browser closes every page before it is known to."""
        lost = self._lost_one
        self._lost_one = False
        return lost

    async def new_tab(self, context_name: str = "") -> Tab:
        async def open_and_own() -> Tab:
            context = await self._contexts.named(context_name, self)
            tab = await context.pages.new_tab()
            if not self.strip:
                tab.renumber(1)
            try:
                await self.own(tab)
            except Error:
                await self.close([tab])
                raise
            return tab

        async def open_twice() -> Tab:
            """A renderer may die as it starts."""
            try:
                return await open_and_own()
            except Error as error:
                if not is_crash(error):
                    raise
            return await open_and_own()

        # Shielded, so that a cancelled call cannot leave a page that belongs to no one.
        return await asyncio.shield(self._tasks.spawn(open_twice(), Error, FleetError))

    async def open(self, context_name: str) -> None:
        """At the agent's wish. Only the agent can make room, so there is no use in waiting."""
        self._check_room()
        self.strip.select(await self.new_tab(context_name))

    def _check_room(self) -> None:
        if len(self.strip) + self._opening >= self._limit:
            problem = "You have {limit} tabs, which is the limit (--max-tabs). Close one, then retry."
            raise StepError(Code.BUSY, problem, limit=self._limit)

    async def open_for_script(self, context: Context) -> Tab:
        """It becomes the current tab only if that shows nothing, since an agent may be at work there."""
        self._check_room()
        self._opening += 1
        try:
            tab = await self.new_tab(next(name for name, each in self._contexts.by_name.items() if each is context))
        finally:
            self._opening -= 1
        if self.strip.current and self.strip.current.url != BLANK:
            self._events.add("popup_opened", tab=self.strip.name_of(tab), url=tab.url)
        else:
            self.strip.select(tab)
        self._on_move()
        return tab

    async def close_for_script(self, tabs: list[Tab]) -> None:
        """An agent is told, as if the pages had closed by themselves, of those that it knows of."""
        for tab in tabs:
            is_untold = any(event.kind == "popup_opened" for event in self._events.about(tab.number))
            self.tab_closed(tab)
            if is_untold:
                self._events.withdraw_about(tab.number)
        if not (self.strip.current or any(tab.url != BLANK for tab in self.strip)):
            self.strip.start_over()
        await self.give_up(tabs)

    async def close_context(self, context: Context) -> None:
        await self.close_for_script([tab for tab in self.strip if self._contexts.of(tab) is context])
        await self._contexts.remove(context)
        self._on_move()

    async def own(self, tab: Tab) -> None:
        if tab in self.strip:
            return
        context = self._contexts.of(tab)
        context.pages.assign(tab, self)
        self.strip.add(tab)
        self._listen_to(tab)
        self.changed.notify()
        if self.clock != Clock() and not (tab.opener and tab.devtools.opener_id):  # That has had it from its start.
            await self._give_clock(tab)
        if self.viewport and not (tab.dialog or self.is_borrowed(tab)):
            await tab.page.set_viewport_size({"width": self.viewport[0], "height": self.viewport[1]})
        # A context's routes also catch a popup's first request, but would slow the others who share it.
        await self.routes.cover(tab.page if context.kind.shares_context else context.playwright)

    def _listen_to(self, tab: Tab) -> None:
        def chooser_opened(chooser: FileChooser) -> None:
            if self._person.has_script and not (self.is_busy or self._person.holds):  # The script's own.
                return
            tab.dialogs.chooser_opened(chooser)
            self._events.add("chooser_open")
            tab.changed.notify()

        def download_started(download: Download) -> None:
            tab.downloads.started(download)
            tab.popups.expect_none()  # A link that opens a tab only to download from it is reported on the opener.
            tab.changed.notify()
            self._tasks.spawn(self.downloads.save(tab, download))

        def browser_downloads(name: str) -> None:
            self._events.add("download_elsewhere", name=name)

        self._owned[tab] = _Owned(Seen(tab), {"filechooser": chooser_opened, "download": download_started})
        for event, listener in self._owned[tab].listeners.items():
            cast(Any, tab.page).on(event, listener)
        tab.subscribe(Subscriber(changed=self.changed.notify, moved=self._on_move, browser_downloads=browser_downloads))

    async def resize(self, width: int, height: int) -> None:
        self.viewport = (width, height)
        for tab in self.strip:
            if not tab.dialog:
                await tab.page.set_viewport_size({"width": width, "height": height})

    async def set_clock(self, clock: Clock) -> None:
        self.clock = clock
        for tab in self.strip:
            if tab.dialog:  # It answers only once that is closed.
                tab.tasks.spawn(self._give_clock(tab), Error)
            elif not tab.is_gone:
                await self._give_clock(tab)

    async def _give_clock(self, tab: Tab) -> None:
        await tab.devtools.attached()
        is_own = not self._contexts.of(tab).kind.shares_context
        clock = {"script": scripts.clock(self.clock), "timezone": self.clock.timezone, "locale": self.clock.locale}
        place = {"page": tab.devtools.target_id, "context": tab.devtools.context_id if is_own else None}
        await tab.send("Clocks.set", {**place, "clock": clock})

    async def emulate(self, tab: Tab, wanted: Emulation) -> None:
        if wanted.geolocation and wanted.geolocation != tab.emulator.current.geolocation:
            await self._contexts.grant_geolocation(self._contexts.of(tab))
        await tab.emulator.apply(wanted)

    async def close(self, tabs: list[Tab]) -> None:
        self.strip.remove(tabs)
        await self.give_up(tabs)

    async def give_up(self, tabs: list[Tab]) -> None:
        """For tabs that have left the strip. A person's tab is left as it was found."""
        for tab in tabs:
            owned = self._owned.pop(tab, None)
            if owned and self.is_borrowed(tab):
                for event, listener in owned.listeners.items():
                    tab.page.remove_listener(event, listener)
                tab.subscribe(Subscriber())
                with ignoring("the person has closed it", Error):
                    await self.routes.leave(tab.page)
                    await tab.emulator.apply(Emulation())
        for context in list(self._contexts.by_name.values()):
            await context.pages.give_up([tab for tab in tabs if self._contexts.of(tab) is context])

    # What a context tells or asks.

    async def receive_popup(self, tab: Tab) -> None:
        # Chrome closes a tab that was opened only for a download. The headless shell leaves it, with no address.
        if not tab.url and tab.opener and tab.opener.downloads.has_started and not self.is_borrowed(tab):
            await tab.close()
        elif len(self.strip) >= self._limit and not self.is_borrowed(tab):
            self._events.add("popup_refused", limit=self._limit, url=tab.url)
            await tab.close()
        elif not tab.page.is_closed():
            self._events.add("popup_opened", tab=self.strip.name_of(tab), url=tab.url)
            await self.own(tab)
            self._on_move()
            self.changed.notify()

    def tab_closed(self, tab: Tab) -> None:
        """The page or a person closed it."""
        self._owned.pop(tab, None)
        if tab in self.strip:
            kind = "tab_closed" if self._contexts.main.kind.has_full_access else "tab_withdrawn"
            if tab.ending:
                self._events.add("tab_ended", tab=self.strip.name_of(tab), url=tab.url, cause=tab.ending)
            else:
                self._events.add(kind, tab=self.strip.name_of(tab), url=tab.url)
            was_current = tab is self.strip.current
            self.strip.lose(tab)
            opener = tab.opener
            if was_current and opener in self.strip and opener and self._person.has_driven(tab):
                self.strip.select(opener)
                self._events.add("back_in_opener", tab=self.strip.name_of(opener), url=opener.url)
            self._lost_one = True
            self._on_move()

    async def may_open(self, url: str) -> bool:
        return await self._files.may_open(url)

    async def serve_file(self, route: Route) -> None:
        """From the client's disk, which is not this machine's."""
        try:
            copy = await self._files.fetch(system.path_in_url(urlsplit(route.request.url).path))
        except (FleetError, OSError):
            await route.abort("failed")
            return
        await route.fulfill(path=copy)
        self._files.discard(copy.parent)
