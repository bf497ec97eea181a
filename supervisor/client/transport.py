"""What the two ways to a supervisor have in common."""

from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from ...shared.errors import FleetError
from .reply import Reply, UnknownOutcome

Json = dict[str, Any]


class Transport(Protocol):
    def connected(self) -> AbstractAsyncContextManager[None]: ...

    async def call(self, tool: str, arguments: Json, wishes: Json) -> Reply:
        """`wishes` are the call's `deadline` and its session's settings."""
        ...

    async def end_session(self, name: str) -> None: ...

    async def read_file(self, file: str) -> bytes: ...


def with_outcome(error: FleetError, data: Json) -> FleetError:
    return UnknownOutcome(error.code, error.message, data["outcome"]) if data.get("outcome") else error
