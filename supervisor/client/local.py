"""The way to the supervisor of this machine: MCP, through a shim, which starts it and outlives it."""

import asyncio
import base64
import contextlib
import os
import sys
from collections.abc import AsyncGenerator, Generator
from pathlib import Path
from typing import TextIO, cast

import anyio
import mcp
import mcp_types as types
import msgspec
from mcp.client.stdio import stdio_client

from ...shared.errors import Code, FleetError, file_error
from ...shared.settings import END_SESSION, SCRIPT, STRUCTURED, ClientSettings
from ..link import CLI_ARGUMENTS
from .reply import Reply
from .transport import Json, with_outcome


def _flags(settings: ClientSettings) -> list[str]:
    flags: list[str] = []
    for name, value in msgspec.to_builtins(settings).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            flags += [f"--{flag}={each}" for each in ([value] if isinstance(value, str | int) else value)]
    return flags


@contextlib.contextmanager
def _translated() -> Generator[None]:
    try:
        yield
    except mcp.MCPError as error:
        raise FleetError.parse(str(error)) from error
    except (anyio.ClosedResourceError, anyio.BrokenResourceError) as error:
        raise FleetError(Code.UNAVAILABLE, "This client's helper process has ended. Make a new client.") from error


class LocalTransport:
    def __init__(self, home: str | os.PathLike[str] | None, settings: ClientSettings) -> None:
        self._flags = [*_flags(settings), *([f"--home={os.fspath(home)}"] if home else [])]

    @contextlib.asynccontextmanager
    async def connected(self) -> AsyncGenerator[None]:
        arguments = [*CLI_ARGUMENTS, *self._flags]
        shim = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        # In a notebook, `sys.stderr` is no file.
        async with mcp.Client(stdio_client(shim, errlog=cast(TextIO, sys.__stderr__))) as self._client:
            yield

    async def call(self, tool: str, arguments: Json, wishes: Json) -> Reply:
        params = {"name": tool, "arguments": arguments, "_meta": {STRUCTURED: True, SCRIPT: wishes}}
        with _translated():  # Not with `call_tool`, which looks for each tool in `tools/list`, and warns.
            request = types.CallToolRequest(params=types.CallToolRequestParams.model_validate(params))
            result = await self._client.session.send_request(request, types.CallToolResult)
        text = "\n".join(part.text for part in result.content if isinstance(part, types.TextContent))
        data: Json = result.structured_content or {}
        if result.is_error:
            raise with_outcome(FleetError.parse(text), data)
        images = [base64.b64decode(part.data) for part in result.content if isinstance(part, types.ImageContent)]
        return Reply(text, data, images)

    async def end_session(self, name: str) -> None:
        request = types.Request[Json, str](method=END_SESSION, params={"session": name})
        with _translated():
            await self._client.session.send_request(request, types.EmptyResult)

    async def read_file(self, file: str) -> bytes:
        try:
            return await asyncio.to_thread(Path(file).read_bytes)
        except OSError as error:
            raise file_error(error, f"read {file}") from error
