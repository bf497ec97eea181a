"""The way to a supervisor that serves HTTP. It keeps no state there, so a new supervisor is as good as the last."""

import asyncio
import base64
import contextlib
import secrets
import time
from collections.abc import AsyncGenerator
from typing import Any, cast
from urllib.parse import quote, unquote

import httpx2

from ...shared.errors import Code, FleetError
from ..tickets import MOST_SENDINGS, RESENT, TICKET_HEADER
from .reply import Reply
from .transport import Json, with_outcome

RECONNECT_SECONDS = 60
"""As long as a worker waits for a supervisor, by default."""
LEAVING_SECONDS = 5
PAUSE_SECONDS = 0.2
_FROM_A_PROXY = (502, 503, 504)


def _failure_in(response: httpx2.Response) -> FleetError | None:
    """None if the answer is not a failure of ours."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        if response.is_error and response.status_code != 401:
            body = response.json()
            return with_outcome(FleetError(Code(body["error"]), body["message"]), body)
    return None


def _in_path(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")


def _in_query(value: object) -> str:
    return ",".join(map(str, cast(list[Any], value))) if isinstance(value, list) else str(value)


class RemoteTransport:
    def __init__(self, url: str, token: str | None) -> None:
        try:
            parsed = httpx2.URL(url)
            if parsed.scheme not in ("http", "https"):
                raise httpx2.InvalidURL("it begins with neither http:// nor https://")
        except httpx2.InvalidURL as error:
            raise FleetError(Code.INVALID_ARGUMENT, f"{url!r} is no address of a server: {error}.") from None
        self._root = parsed.copy_with(path=parsed.path.rstrip("/").removesuffix("/mcp") + "/", query=None)
        self._default_session = {"session": name} if (name := parsed.params.get("session")) else {}
        self._token = (token or "").strip()

    @contextlib.asynccontextmanager
    async def connected(self) -> AsyncGenerator[None]:
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise FleetError(Code.FORBIDDEN, "With a `url`, give a `token`, from `browserfleet token create`.")
        # No limit on reading: every call has its deadline on the server.
        async with httpx2.AsyncClient(
            base_url=self._root,
            headers={"Authorization": f"Bearer {self._token}"},
            timeout=httpx2.Timeout(30, read=None),
            limits=httpx2.Limits(max_connections=None),
        ) as self._http:
            await self._send("GET", "api/tools", patience=0, timeout=30)
            yield

    async def _send(self, method: str, path: str, *, patience: float, **parts: Any) -> httpx2.Response:
        """Its ticket lets the next supervisor tell from the journal what became of a call."""
        ticket = secrets.token_hex(16)
        sendings = 0
        give_up = None
        while True:
            try:
                headers = {TICKET_HEADER: ticket + RESENT if sendings else ticket}
                response = await self._http.request(method, path, headers=headers, **parts)
                if failure := _failure_in(response):
                    raise failure
                if response.status_code not in _FROM_A_PROXY:
                    return self._checked(response)
                cause = f"HTTP {response.status_code}"
                sendings += response.status_code == 504 or not sendings
            except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                cause = str(error) or type(error).__name__
            except httpx2.HTTPError as error:
                cause = str(error) or type(error).__name__
                sendings += 1
                give_up = None
            give_up = give_up or time.monotonic() + patience
            if time.monotonic() >= give_up or sendings >= MOST_SENDINGS:
                break
            await asyncio.sleep(PAUSE_SECONDS)
        if sendings and method == "POST":
            problem = f"{self._root} went away during this call ({cause}), so its outcome is unknown."
            raise FleetError(Code.OUTCOME_UNKNOWN, f"{problem} Look at the page before you repeat it.")
        raise FleetError(Code.UNAVAILABLE, f"{self._root} cannot be reached ({cause}). Check that it is served.")

    def _checked(self, response: httpx2.Response) -> httpx2.Response:
        if response.status_code in (401, 403, 421):
            advice = "Check the token, and the server's --allowed-hosts."
            raise FleetError(Code.FORBIDDEN, f"{self._root} refused us (HTTP {response.status_code}). {advice}")
        if not response.is_success:
            problem = f"{self._root} answered with HTTP {response.status_code}, and not as browserfleet does."
            raise FleetError(Code.UNAVAILABLE, f"{problem} Check the address.")
        return response

    async def call(self, tool: str, arguments: Json, wishes: Json) -> Reply:
        query = {**self._default_session, **{name: _in_query(value) for name, value in wishes.items()}}
        patience = min(RECONNECT_SECONDS, wishes.get("deadline", RECONNECT_SECONDS))
        path = f"api/tools/{_in_path(tool)}"
        response = await self._send("POST", path, patience=patience, params=query, json=arguments)
        data: Json = response.json()
        if "images" not in data:
            return Reply(response.text, data)
        images = [base64.b64decode(each["data"]) for each in data.pop("images")]
        return Reply(data.pop("text"), data, images)

    async def end_session(self, name: str) -> None:
        await self._send("DELETE", f"api/sessions/{_in_path(name)}", patience=LEAVING_SECONDS)

    async def read_file(self, file: str) -> bytes:
        name = unquote(file.rpartition("/")[2]) if "://" in file else file
        return (await self._send("GET", f"files/{_in_path(name)}", patience=RECONNECT_SECONDS)).content
