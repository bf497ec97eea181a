"""All that `Fleet` and `SyncFleet` do. It runs in a thread and loop of its own, and so suits any caller's."""

import asyncio
import contextlib
import json
import os
import secrets
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from typing import Any, TypeVar, cast

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.settings import ClientSettings
from ...shared.tasks import first_of
from ...shared.text import well_formed
from .reply import Reply
from .transport import Json, Transport

T = TypeVar("T")
SILENCE_SECONDS = 10
"""After a deadline, for which a supervisor has its own words."""
Settings = ClientSettings | Mapping[str, Any]
FirstCall = tuple[str, Json]
"""What puts a session into its browser."""


def _as_fleet_error(error: BaseException) -> FleetError:
    if isinstance(error, BaseExceptionGroup):
        return _as_fleet_error(cast(BaseExceptionGroup[BaseException], error).exceptions[0])
    return error if isinstance(error, FleetError) else FleetError.parse(str(error) or type(error).__name__)


class _Run:
    """From connecting to closing."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._loop = Future[asyncio.AbstractEventLoop]()
        self._wanted = asyncio.Event()
        """So that a failure to connect has a call to be told to."""
        self._connected = asyncio.Event()
        self._closing = asyncio.Event()
        self._failure = FleetError(Code.OUTCOME_UNKNOWN, "The client was closed during this call.")
        self._calls: set[Future[Any]] = set()
        self._lock = threading.Lock()
        self.is_over = False
        self.ended = Future[None]()
        self.ended.set_running_or_notify_cancel()
        threading.Thread(target=self._work, name="browserfleet client", daemon=True).start()

    def _work(self) -> None:
        try:
            asyncio.run(self._live())
        finally:
            self.ended.set_result(None)

    async def _live(self) -> None:
        self._loop.set_result(asyncio.get_running_loop())
        await self._wanted.wait()
        try:
            async with self._transport.connected():
                self._connected.set()
                await self._closing.wait()
        except Exception as error:
            self._failure = _as_fleet_error(error)
        with self._lock:
            self.is_over = True
            calls = list(self._calls)
        self._closing.set()
        await asyncio.gather(*map(asyncio.wrap_future, calls), return_exceptions=True)

    def submit(self, work: Callable[[Transport], Awaitable[T]]) -> Future[T]:
        async def once_connected() -> T:
            self._wanted.set()
            await self._connected.wait()
            try:
                return await work(self._transport)
            except FleetError:
                raise
            except Exception as error:
                raise _as_fleet_error(error) from error

        async def fail() -> T:
            await self._closing.wait()
            raise FleetError(self._failure.code, self._failure.message)

        with self._lock:
            if self.is_over:
                raise FleetError(self._failure.code, self._failure.message)
            call = asyncio.run_coroutine_threadsafe(first_of(once_connected(), fail()), self._loop.result())
            self._calls.add(call)
        call.add_done_callback(self._forget)
        return call

    def _forget(self, call: Future[Any]) -> None:
        with self._lock:
            self._calls.discard(call)

    def close(self) -> Future[None]:
        with self._lock:
            if not self.is_over:
                self._loop.result().call_soon_threadsafe(self._closing.set)
        return self.ended


def _done() -> Future[None]:
    future = Future[None]()
    future.set_result(None)
    return future


class Connection:
    """It connects when it is first used. Each method gives a future, for its caller to await or to wait for."""

    def __init__(
        self, url: str | None, token: str | None, home: str | os.PathLike[str] | None, settings: ClientSettings | None
    ) -> None:
        # Each is slow to import, and a script needs one.
        if not url:
            from .local import LocalTransport

            self._transport: Transport = LocalTransport(home, settings or ClientSettings())
        elif home or settings:
            advice = "Leave these out, and give settings to `session`."
            raise FleetError(Code.INVALID_ARGUMENT, f"With a `url`, the server's own home and settings hold. {advice}")
        else:
            from .remote import RemoteTransport

            self._transport = RemoteTransport(url, token)
        self._run: _Run | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def submit(self, work: Callable[[Transport], Awaitable[T]]) -> Future[T]:
        with self._lock:
            if self._is_closed:
                raise FleetError(Code.UNAVAILABLE, "This client is closed. Make its calls inside its block.")
            if not self._run or self._run.is_over:
                self._run = _Run(self._transport)
            return self._run.submit(work)

    def open(self) -> Future[None]:
        self._is_closed = False
        return self.submit(lambda _: asyncio.sleep(0))

    def close(self) -> Future[None]:
        with self._lock:
            self._is_closed = True
            run = self._run
            self._run = None
        return run.close() if run else _done()

    def end_session(self, name: str) -> Future[None]:
        async def end(transport: Transport) -> None:
            with contextlib.suppress(FleetError):  # It expires by itself if the server is out of reach.
                await transport.end_session(name)

        return self.submit(end)

    def read_file(self, file: str) -> Future[bytes]:
        return self.submit(lambda transport: transport.read_file(file))


def _plain(values: Mapping[str, Any]) -> Json:
    def convert(value: Any) -> object:
        return dict(value) if isinstance(value, Mapping) else os.fspath(value)  # pyright: ignore[reportUnknownArgumentType, reportUnknownVariableType]

    given = {name: value for name, value in values.items() if value is not None}
    try:
        return json.loads(well_formed(json.dumps(given, default=convert, allow_nan=False, ensure_ascii=False)))
    except (TypeError, ValueError, RecursionError) as error:
        raise FleetError(Code.INVALID_ARGUMENT, f"Arguments must be JSON values or paths: {error}.") from None


class SessionCalls:
    """With no `name`, those of the connection's default session."""

    def __init__(
        self, connection: Connection, name: str | None, first: FirstCall | None = None, settings: Settings | None = None
    ) -> None:
        self._connection = connection
        self._name = name
        self._first = first
        self._settings = _plain(
            msgspec.to_builtins(settings) if isinstance(settings, ClientSettings) else settings or {}
        )
        self._has_started = False
        self._starting = asyncio.Lock()

    def start(self) -> Future[None]:
        return self._connection.submit(self._start)

    async def _start(self, transport: Transport) -> None:
        if not self._first:
            return
        async with self._starting:
            if not self._has_started:
                tool, arguments = self._first
                await transport.call(tool, {"session": self._name, **arguments}, self._settings)
                self._has_started = True

    def call(self, tool: str, arguments: Mapping[str, Any], deadline: float | None) -> Future[Reply]:
        given = _plain({"session": self._name, **arguments})
        wishes = {**self._settings, **_plain({"deadline": deadline})}

        async def call(transport: Transport) -> Reply:
            try:
                async with asyncio.timeout(deadline + SILENCE_SECONDS if isinstance(deadline, int | float) else None):
                    await self._start(transport)
                    return await transport.call(tool, given, wishes)
            except TimeoutError:
                problem = f"No answer came within the deadline of {deadline:g} s, so the outcome is unknown."
                raise FleetError(Code.TIMEOUT, f"{problem} Check that the supervisor runs.") from None

        return self._connection.submit(call)

    def end(self) -> Future[None]:
        assert self._name
        self._has_started = False
        return self._connection.end_session(self._name)


def first_call(profile: str | None, savepoint: str | None, *, fork: bool) -> FirstCall | None:
    if (savepoint and profile) or (fork and not (profile or savepoint)):
        raise FleetError(
            Code.INVALID_ARGUMENT, "Give a session either a `savepoint`, or a `profile` to join or `fork`."
        )
    if savepoint or fork:
        return "browser_savepoint", _plain({"action": "restore", "name": savepoint, "profile": profile})
    return ("launch_browser", {"profile_alias": profile}) if profile else None


def private_name() -> str:
    return f"~{secrets.token_hex(6)}"
