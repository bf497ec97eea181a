"""The client for code that is not async. It also works while a loop runs, as in a notebook."""

import os
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from ...shared.settings import ClientSettings
from .connection import Connection, FirstCall, SessionCalls, Settings, first_call, private_name
from .reply import Reply
from .sync_tools import FleetTools, SessionTools

T = TypeVar("T")


def _wait(future: Future[T]) -> T:
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, the call is not to go on.


class SyncFleet(FleetTools, SessionTools):
    """As `Fleet`."""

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

    def __enter__(self) -> Self:
        try:
            _wait(self.connection.open())
        except BaseException:
            self.connection.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        _wait(self.connection.close())

    def call(self, tool: str, /, *, deadline: float | None = None, **arguments: Any) -> Reply:
        return _wait(self._calls.call(tool, arguments, deadline))

    def session(
        self,
        name: str | None = None,
        *,
        profile: str | None = None,
        savepoint: str | None = None,
        fork: bool = False,
        settings: Settings | None = None,
    ) -> "SyncSession":
        return SyncSession(self, name, first_call(profile, savepoint, fork=fork), settings)

    def end_session(self, name: str) -> None:
        _wait(self.connection.end_session(name))

    def read_file(self, file: str) -> bytes:
        return _wait(self.connection.read_file(file))


class SyncSession(SessionTools):
    def __init__(
        self, fleet: SyncFleet, name: str | None, first: FirstCall | None = None, settings: Settings | None = None
    ) -> None:
        self.name = name or private_name()
        self._ends_with_block = not name
        self._calls = SessionCalls(fleet.connection, self.name, first, settings)

    def __enter__(self) -> Self:
        try:
            _wait(self._calls.start())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._ends_with_block:
            self.end()

    def end(self) -> None:
        _wait(self._calls.end())

    def call(self, tool: str, /, *, deadline: float | None = None, **arguments: Any) -> Reply:
        return _wait(self._calls.call(tool, arguments, deadline))

    def cdp_url(self) -> str:
        return (self.get_cdp_url())["url"]
