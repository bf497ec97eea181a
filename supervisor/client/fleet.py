"""The connection, and sessions on it."""

import base64
import contextlib
import os
import secrets
import sys
from collections.abc import AsyncGenerator
from typing import Any, Self, cast

import httpx2
import mcp
import mcp_types as types
import msgspec
from mcp.client.streamable_http import streamable_http_client

from ...shared.errors import Code, FleetError
from ...shared.settings import END_SESSION, STRUCTURED, ClientSettings
from ..link import CLI_ARGUMENTS
from .reply import Reply
from .tools import FleetTools, SessionTools


def _flags(settings: ClientSettings) -> list[str]:
    flags: list[str] = []
    for name, value in msgspec.to_builtins(settings).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            flags += [f"--{flag}={each}" for each in ([value] if isinstance(value, str | int) else value)]
    return flags


class UnknownOutcome(FleetError):
    """An action was cut short. `outcome` has what is known of its `input` and its writing `requests`."""

    def __init__(self, code: Code, message: str, outcome: dict[str, Any]) -> None:
        super().__init__(code, message)
        self.outcome = outcome


class Fleet(FleetTools, SessionTools):
    """With no `url`, this starts the supervisor if none runs, and outlives one that is killed.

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
        if url and (home or settings):
            raise FleetError(
                Code.INVALID_ARGUMENT, "With a `url`, the server's own home and settings hold. Leave these out."
            )
        self._url, self._token = url, token
        self._flags = [*_flags(settings or ClientSettings()), *([f"--home={os.fspath(home)}"] if home else [])]
        self._stack = contextlib.AsyncExitStack()
        self._client: mcp.Client | None = None

    async def __aenter__(self) -> Self:
        try:
            async with contextlib.AsyncExitStack() as stack:
                self._client = await stack.enter_async_context(mcp.Client(await self._server(stack)))
                self._stack = stack.pop_all()
        except* (mcp.MCPError, httpx2.HTTPError) as errors:
            cause: BaseException = errors
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
            raise FleetError.parse(str(cause)) from None
        return self

    async def _server(self, stack: contextlib.AsyncExitStack) -> Any:
        if not self._url:
            arguments = [*CLI_ARGUMENTS, *self._flags]
            return mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        # No limit on reading: every call has its deadline on the server.
        http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {self._token}"},
            timeout=httpx2.Timeout(30, read=None),
            limits=httpx2.Limits(max_connections=None),
        )
        await stack.enter_async_context(http)
        if (probe := await http.head(httpx2.URL(self._url).join("files/probe"))).status_code in (401, 403, 421):
            advice = "Check the token, and the server's --allowed-hosts."
            raise FleetError(Code.FORBIDDEN, f"{self._url} refused us (HTTP {probe.status_code}). {advice}")
        return streamable_http_client(self._url, http_client=http)

    async def __aexit__(self, *_: object) -> None:
        # The caller's exception is not passed in: the SDK's task groups would wrap it in an exception group.
        await self._stack.aclose()
        self._client = None

    @property
    def _connected(self) -> mcp.Client:
        if not self._client:
            raise FleetError(Code.UNAVAILABLE, "Not connected. Use `async with Fleet() as fleet`.")
        return self._client

    async def call(self, tool: str, /, **arguments: Any) -> Reply:
        """Calls any tool by name. A failure raises `FleetError`."""
        try:
            result = await self._connected.call_tool(
                tool,
                {key: value for key, value in arguments.items() if value is not None},
                meta=cast(Any, {STRUCTURED: True}),
            )
        except mcp.MCPError as error:
            raise FleetError.parse(str(error)) from error
        text = "\n".join(part.text for part in result.content if isinstance(part, types.TextContent))
        data: dict[str, Any] = result.structured_content or {}
        if result.is_error:
            error = FleetError.parse(text)
            if outcome := data.get("outcome"):
                raise UnknownOutcome(error.code, error.message, outcome)
            raise error
        images = [base64.b64decode(part.data) for part in result.content if isinstance(part, types.ImageContent)]
        return Reply(text, data, images)

    @contextlib.asynccontextmanager
    async def session(self, name: str | None = None, *, profile: str | None = None) -> AsyncGenerator["Session"]:
        """One agent's tabs. They are closed at the end of the block, unless the session has a `name`."""
        session = Session(self, name or f"~{secrets.token_hex(6)}")
        try:
            if profile:
                await session.launch_browser(profile_alias=profile)
            yield session
        finally:
            if not name:
                await self.end_session(session.name)

    async def end_session(self, name: str) -> None:
        request = types.Request[dict[str, Any], str](method=END_SESSION, params={"session": name})
        with contextlib.suppress(mcp.MCPError):  # It expires by itself if the server is out of reach.
            await self._connected.session.send_request(request, types.EmptyResult)


class Session(SessionTools):
    def __init__(self, fleet: Fleet, name: str) -> None:
        self._fleet = fleet
        self.name = name

    async def call(self, tool: str, /, **arguments: Any) -> Reply:
        return await self._fleet.call(tool, **{"session": self.name, **arguments})
