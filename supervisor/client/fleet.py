"""The async client. `sync_fleet.py` is its twin, and `connection.py` does the work of both."""

import os
from asyncio import wrap_future
from typing import Any, Self

from ...shared.settings import ClientSettings
from .connection import Connection, FirstCall, SessionCalls, Settings, first_call, private_name
from .reply import Reply, UnknownOutcome
from .tools import FleetTools, SessionTools

__all__ = ["Fleet", "Session", "UnknownOutcome"]


class Fleet(FleetTools, SessionTools):
    """With no `url`, this starts the supervisor if none runs. Either way, it outlives one that is killed.

    Its own browser tools work in the connection's default session.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        settings: ClientSettings | None = None,
    ) -> None:
        self.connection = Connection(url, token, home, settings)
        self._calls = SessionCalls(self.connection, None)

    async def __aenter__(self) -> Self:
        try:
            await wrap_future(self.connection.open())
        except BaseException:
            self.connection.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await wrap_future(self.connection.close())

    async def call(self, tool: str, /, *, deadline: float | None = None, **arguments: Any) -> Reply:
        """Calls any tool by name, within `deadline` seconds. A failure raises `FleetError`."""
        return await wrap_future(self._calls.call(tool, arguments, deadline))

    def session(
        self,
        name: str | None = None,
        *,
        profile: str | None = None,
        savepoint: str | None = None,
        fork: bool = False,
        settings: Settings | None = None,
    ) -> "Session":
        """One agent's tabs. They are closed at the end of the block, unless the session has a `name`.

        It starts from a `savepoint`, or in a `profile`; with `fork`, in a private copy of that profile's logins.
        """
        return Session(self, name, first_call(profile, savepoint, fork=fork), settings)

    async def end_session(self, name: str) -> None:
        await wrap_future(self.connection.end_session(name))

    async def read_file(self, file: str) -> bytes:
        """One of a reply's `files`, wherever the server is."""
        return await wrap_future(self.connection.read_file(file))


class Session(SessionTools):
    def __init__(
        self, fleet: Fleet, name: str | None, first: FirstCall | None = None, settings: Settings | None = None
    ) -> None:
        self.name = name or private_name()
        self._ends_with_block = not name
        self._calls = SessionCalls(fleet.connection, self.name, first, settings)

    async def __aenter__(self) -> Self:
        try:
            await wrap_future(self._calls.start())
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._ends_with_block:
            await self.end()

    async def end(self) -> None:
        await wrap_future(self._calls.end())

    async def call(self, tool: str, /, *, deadline: float | None = None, **arguments: Any) -> Reply:
        return await wrap_future(self._calls.call(tool, arguments, deadline))

    async def cdp_url(self) -> str:
        """For `connect_over_cdp`. It holds a token for this session alone."""
        return (await self.get_cdp_url())["url"]
