"""The contexts that a session is in: its own or a profile's, and the isolated ones that it has named."""

import contextlib
import itertools
from collections import deque
from collections.abc import Awaitable, Callable

from ...shared.errors import Code
from ..browser.context import Context, Member
from ..errors import StepError
from ..tabs.tab import Tab

MOST_CONTEXTS = 20
TEMPORARY = "~script-"
"""Begins the name of a context that a script has made, and that ends with its connection."""
OpenContext = Callable[[str], Awaitable[Context]]


class Contexts:
    def __init__(self, main: Context, open_context: OpenContext) -> None:
        self.main = main
        self._open_context = open_context
        self.by_name = {"": main}
        self.is_offline = False
        self._removed: deque[tuple[str, Context]] = deque(maxlen=MOST_CONTEXTS)
        """A call may still have a tab of one in hand."""
        self._numbers = itertools.count(1)
        self._opening = 0
        self._undo = contextlib.AsyncExitStack()
        """For what the session has changed in a context that it shares."""

    def name_of(self, tab: Tab) -> str:
        return self._entry_of(tab)[0]

    def of(self, tab: Tab) -> Context:
        return self._entry_of(tab)[1]

    def _entry_of(self, tab: Tab) -> tuple[str, Context]:
        return next(each for each in (*self.by_name.items(), *self._removed) if each[1].playwright is tab.page.context)

    async def named(self, name: str, member: Member) -> Context:
        if name not in self.by_name:
            await self._add(name, lambda: self._open_context(name), member)
        return self.by_name[name]

    async def add_temporary(self, open_context: Callable[[], Awaitable[Context]], member: Member) -> Context:
        return await self._add(f"{TEMPORARY}{next(self._numbers)}", open_context, member)

    async def _add(self, name: str, open_context: Callable[[], Awaitable[Context]], member: Member) -> Context:
        if len(self.by_name) + self._opening > MOST_CONTEXTS:
            template = "A session may have {most} isolated contexts. Use one of those again."
            raise StepError(Code.TOO_LARGE, template, most=MOST_CONTEXTS)
        self._opening += 1
        try:
            context = self.by_name[name] = await open_context()
        finally:
            self._opening -= 1
        context.join(member)
        if self.is_offline:
            await context.playwright.set_offline(True)
        return context

    async def remove(self, context: Context) -> None:
        self._removed += [(name, each) for name, each in self.by_name.items() if each is context]
        self.by_name = {name: each for name, each in self.by_name.items() if each is not context}
        await context.close()

    async def set_offline(self, offline: bool) -> None:
        if offline != self.is_offline:
            self.is_offline = offline
            for context in self.by_name.values():
                await context.playwright.set_offline(offline)

    async def grant_geolocation(self, context: Context) -> None:
        await context.playwright.grant_permissions(["geolocation"])
        if context.kind.shares_context:
            self._undo.push_async_callback(context.reset_permissions)

    async def undo_shared_changes(self) -> None:
        await self.set_offline(False)
        await self._undo.aclose()

    async def close_own(self) -> None:
        for context in list(self.by_name.values()):
            if not context.kind.shares_context:
                await context.close()


def check_alone(context: Context, doing: str) -> None:
    if others := len(context.members) - 1:
        problem = "{doing} would also hit the {others:#other session} on this profile, so it was refused."
        advice = " Use a scratch session, or a profile of your own."
        raise StepError(Code.CONFLICT, problem + advice, doing=doing, others=others)
