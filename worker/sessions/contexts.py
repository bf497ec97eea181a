"""The contexts that a session is in: its own or a profile's, and the isolated ones that it has named."""

import contextlib
from collections.abc import Awaitable, Callable

from playwright.async_api import BrowserContext

from ...shared.errors import Code
from ..browser.context import Context, Member
from ..errors import StepError
from ..tabs.tab import Tab

MOST_CONTEXTS = 20
OpenContext = Callable[[str], Awaitable[Context]]


class Contexts:
    def __init__(self, main: Context, open_context: OpenContext) -> None:
        self.main = main
        self._open_context = open_context
        self.by_name = {"": main}
        self.is_offline = False
        self._undo = contextlib.AsyncExitStack()
        """For what the session has changed in a context that it shares."""

    def name_of(self, tab: Tab) -> str:
        return next(name for name, context in self.by_name.items() if context.playwright is tab.page.context)

    def of(self, tab: Tab) -> Context:
        return self.by_name[self.name_of(tab)]

    async def named(self, name: str, member: Member) -> Context:
        if name not in self.by_name:
            if len(self.by_name) > MOST_CONTEXTS:
                raise StepError(
                    Code.TOO_LARGE, "A session may have {most} isolated contexts. Reuse a name.", most=MOST_CONTEXTS
                )
            context = self.by_name[name] = await self._open_context(name)
            context.join(member)
            if self.is_offline:
                await context.playwright.set_offline(True)
        return self.by_name[name]

    async def set_offline(self, offline: bool) -> None:
        if offline != self.is_offline:
            self.is_offline = offline
            for context in self.by_name.values():
                await context.playwright.set_offline(offline)

    async def grant_geolocation(self, context: Context) -> None:
        await context.playwright.grant_permissions(["geolocation"])
        if context.kind.shares_context:
            granted = context.spec.context_options.get("permissions", [])
            self._undo.push_async_callback(_reset_permissions, context.playwright, granted)

    async def undo_shared_changes(self) -> None:
        await self.set_offline(False)
        await self._undo.aclose()

    async def close_own(self) -> None:
        for context in self.by_name.values():
            if not context.kind.shares_context:
                await context.close()


async def _reset_permissions(context: BrowserContext, granted: list[str]) -> None:
    await context.clear_permissions()
    if granted:
        await context.grant_permissions(granted)


def check_alone(context: Context, doing: str) -> None:
    if others := len(context.members) - 1:
        problem = "{doing} would also hit the {others:#other session} on this profile, so it was refused."
        advice = " Use a scratch session, or a profile of your own."
        raise StepError(Code.CONFLICT, problem + advice, doing=doing, others=others)
