"""`/cdp`: a script's WebSocket, joined to its session's browser."""

import asyncio
import contextlib
import time

from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.tasks import first_of
from ...shared.text import count
from ...shared.tools import management
from ..fleet.delivery import reopen
from ..fleet.incarnation import Incarnation, Interrupted
from ..fleet.instance import Instance
from ..fleet.scripts import ScriptLine
from ..history.records import SCRIPT_CONNECTED
from .choosing import instance_for_script
from .request import Request

MOST_MESSAGE_BYTES = 100 * 2**20
"""Playwright sends an upload of up to 50 MB in one."""
MOST_CONNECTIONS = 20
"""Of one session."""
MOST_ATTEMPTS = 3
WINDOW_COMMANDS = 100
WINDOW_BYTES = 4 * 2**20
"""After so much, a script waits for the browser, so that it cannot bury the calls of other sessions."""
GOING_AWAY = 1001
LONGEST_REASON = 120


async def serve_script(request: Request, socket: WebSocket) -> None:
    """Fails before it accepts the socket, or not at all."""
    session = request.session
    session.log.turn(on=request.caller.client.settings.record != "off")
    try:
        request.caller.admit(management.GetCdpUrl.spec.name, {})
        if session.scripts >= MOST_CONNECTIONS:
            raise FleetError(Code.BUSY, f"This session has {MOST_CONNECTIONS} CDP connections. Close one, then retry.")
        with session.busy(), session.with_script():
            await _connect(request, socket)
    except FleetError as error:
        if socket.application_state is WebSocketState.CONNECTING:
            session.log.note_refusal(management.GetCdpUrl.spec.name, request.caller.name, error)
            raise
        await _close(socket, "The session was ended" if session.ended else error.message)
    finally:
        request.fleet.release_if_idle(session)


async def _connect(request: Request, socket: WebSocket) -> None:
    for _ in range(MOST_ATTEMPTS):
        instance = await instance_for_script(request)
        with instance.calls.kept_awake(), contextlib.suppress(Interrupted):
            await reopen(instance, request.session, request.fleet.max_tabs, for_script=True)
            incarnation = await instance.ready()
            if request.session.id not in incarnation.seated:
                continue
            line = ScriptLine(request.session, request.files)
            async with incarnation.script(line, request.session.id, trusted=request.caller.grants.admin):
                await _carry(request, socket, instance, incarnation, line)
            return
    raise FleetError(Code.UNAVAILABLE, "The browser kept crashing as the script connected. Try again.")


async def _carry(
    request: Request, socket: WebSocket, instance: Instance, worker: Incarnation, line: ScriptLine
) -> None:
    commands = 0

    async def to_browser() -> None:
        nonlocal commands
        sent_bytes = 0
        while (frame := await socket.receive())["type"] == "websocket.receive":
            text: bytes = frame.get("bytes") or (frame.get("text") or "").encode()
            worker.pass_on(line, text)
            commands += 1
            sent_bytes += len(text)
            if sent_bytes > WINDOW_BYTES or not commands % WINDOW_COMMANDS:
                sent_bytes = 0
                await worker.catch_up(line)

    async def to_script() -> None:
        with ignoring("the script has left", WebSocketDisconnect, RuntimeError):
            async for text in line.messages():
                await socket.send_text(text.decode())

    log = request.session.log
    began = time.monotonic()
    await socket.accept()
    log.note(SCRIPT_CONNECTED)
    if log.is_on:
        log.note_browser(instance.alias, instance.plan.spec.executable)
    try:
        await first_of(to_browser(), to_script())
    finally:
        facts = f"{count(commands, 'command')} in {time.monotonic() - began:.0f} s"
        log.note(f"The script's connection ended, after {facts}" + (f". {line.ending}" if line.ending else ""))
    await _close(socket, line.ending or "")


async def _close(socket: WebSocket, reason: str) -> None:
    with ignoring("the script has left, or does not read", WebSocketDisconnect, RuntimeError, TimeoutError):
        async with asyncio.timeout(5):
            await socket.close(GOING_AWAY, reason.encode()[:LONGEST_REASON].decode(errors="ignore"))
