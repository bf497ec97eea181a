"""The one way in and out for every tool call, whichever transport brought it."""

import asyncio
import contextlib
import json
import logging
import logging.handlers
import re
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import Any

from ...shared.channel import internal_message
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.replies.capping import fit_json, page_of_json
from ...shared.replies.layout import render_error
from ...shared.settings import SESSION_NAME
from ...shared.tasks import Tasks, logged
from ...shared.text import utc_time, well_formed
from ...shared.tools import CATALOGUE, BrowserTool, SessionTool, Tool, management
from .. import metrics
from ..fleet.fleet import Fleet
from ..flows.codegen import with_code
from ..store import Store
from ..store.journal import Entry
from ..tickets import new_call_id
from .browsing import browse, cut_short
from .caller import Caller, Result
from .flow_runner import FlowRunner
from .journaling import Journaling
from .management import HANDLERS
from .recording import Recording
from .request import Request
from .saved_sessions import SavedSessions

LOG_BYTES = 5_000_000
DEADLINE_GRACE = 3
"""What a worker may need to free a page that loops."""
log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, home: Home, store: Store, fleet: Fleet, http_address: Callable[[], str]) -> None:
        self._http_address = http_address
        self._home, self.store, self.fleet = home, store, fleet
        self._call_log = logging.handlers.RotatingFileHandler(
            home.call_log, maxBytes=LOG_BYTES, backupCount=2, delay=True
        )
        self._journaling = Journaling(_perform)
        self._flows = FlowRunner(self.call)
        self._saved_sessions = SavedSessions(home)
        self._pictures = Tasks()

    async def call(self, caller: Caller, name: str, arguments: Mapping[str, Any]) -> Result:
        started = time.perf_counter()
        admitted = _admitted(caller, name, arguments)
        tool = admitted if isinstance(admitted, Tool) else None
        request = self.request(caller, tool.spec.name if tool else name, _session_name(tool, arguments))
        recording = Recording(request, name, arguments, tool)

        known_name = name if name in CATALOGUE else "unknown"

        def end(result: Result | None) -> None:
            outcome = (result.code or "ok") if result else "cancelled"
            self._log(known_name, request, time.perf_counter() - started, outcome)
            with logged("Recording a call"):
                recording.end(result)
            self.fleet.release_if_idle(request.session)
            problem = FleetError.parse(result.text.partition("\n")[0]).message if result and result.code else ""
            request.session.activity.ended(known_name, outcome, request.session.log.confidences.text(problem))

        with logged("Recording a call"):
            recording.begin()
        try:
            with request.session.activity.running(known_name):
                result = await self._run(request, admitted)
        except asyncio.CancelledError:
            end(None)
            raise
        end(result)
        settings = caller.client.settings
        if settings.save_session:
            self._saved_sessions.note_call(request)
        if recording.record and not result.code:
            result.text = with_code(result.text, recording.record, settings)
        await recording.add_picture(result, self._pictures)
        return result

    async def _run(self, request: Request, tool: Tool | FleetError) -> Result:
        try:
            if isinstance(tool, FleetError):
                raise tool
            with request.session.busy():
                async with _within_deadline(request):
                    if isinstance(tool, management.RunFlow):  # Its steps are in the journal, each by itself.
                        return await self._flows.run(request, tool)
                    result = await self._journaling.run(request, tool)
        except FleetError as error:
            # One that has reached its page fails here only if its session was ended.
            result = cut_short(request, error) if request.has_reached_page else _failed(request, error)
        except Exception as error:
            log.exception("%s failed", request.entry.tool[:100])
            result = _failed(request, FleetError(Code.INTERNAL, internal_message(error)))
        result.facts = request.entry.facts
        return result

    def request(self, caller: Caller, tool: str, session_name: str | None = None) -> Request:
        name = session_name or caller.client.settings.session
        session = self.fleet.sessions.open(caller.owner, name, caller.connection)
        entry = Entry(
            call=caller.ticket.call if caller.ticket else new_call_id(),
            owner=caller.owner,
            session_id=session.id,
            session_name=session.row.name,
            tool=tool,
        )
        return Request(self._home, self.store, self.fleet, caller, session, entry, self._http_address)

    async def end_session(self, caller: Caller, name: str) -> None:
        self.store.cdp_addresses.withdraw(caller.owner, name, caller.connection)
        if not name.startswith("~"):
            self.store.journal.forget_keys(caller.owner, name)
            self.store.flow_runs.forget(caller.owner, name)
        if session := self.fleet.sessions.find(caller.owner, name, caller.connection):
            await asyncio.shield(self.fleet.end_session(session))

    async def close(self) -> None:
        await self._pictures.close()
        await self._saved_sessions.close()

    def _log(self, name: str, request: Request, seconds: float, outcome: str) -> None:
        """No argument and no message is logged: either may hold what was typed."""
        line = {
            "time": utc_time(),
            "session": request.session.label,
            "instance": request.instance_id,
            "tool": name,
            "duration_ms": round(seconds * 1000, 1),
            "outcome": outcome,
        }
        metrics.CALLS.labels(name, str(outcome)).inc()
        metrics.LATENCY.labels(name).observe(seconds)
        self._call_log.emit(logging.makeLogRecord({"msg": json.dumps(line)}))


@contextlib.asynccontextmanager
async def _within_deadline(request: Request) -> AsyncGenerator[None]:
    """A worker keeps a script's deadline by itself, and says more. This is for the waits before and beside that."""
    seconds = request.caller.deadline
    limit = asyncio.timeout(seconds and seconds + DEADLINE_GRACE)
    try:
        async with limit:
            yield
    except TimeoutError:
        if not limit.expired():
            raise
        is_open = request.entry.has_begun or request.entry.tool == management.RunFlow.spec.name
        effect = "Its outcome is unknown: look before you repeat it." if is_open else "Nothing was done."
        raise FleetError(
            Code.TIMEOUT, f"The call did not finish within its deadline of {seconds:g} s. {effect}"
        ) from None


def _admitted(caller: Caller, name: str, arguments: Mapping[str, Any]) -> Tool | FleetError:
    try:
        return caller.admit(name, arguments)
    except FleetError as error:
        return error
    except Exception as error:
        log.exception("Reading the arguments of %s failed", name[:100])
        return FleetError(Code.INTERNAL, internal_message(error))


def _session_name(tool: Tool | None, arguments: Mapping[str, Any]) -> str | None:
    """A call that is refused belongs to the history of the session that it names."""
    if tool:
        return tool.session if isinstance(tool, SessionTool) else None
    name = arguments.get("session")
    return well_formed(name) if isinstance(name, str) and re.fullmatch(SESSION_NAME, name) else None


def _failed(request: Request, error: FleetError) -> Result:
    return Result(text=render_error(error, request.caller.client.settings.max_reply), code=error.code)


async def _perform(request: Request, tool: Tool) -> Result:
    if isinstance(tool, BrowserTool):
        return await browse(request, tool)
    if tool.spec.moves_session:
        await request.session.handover.agents_turn()
    data, limit = await HANDLERS[type(tool)](request, tool), request.caller.client.settings.max_reply
    is_list = isinstance(tool, management.Listing | management.ListInstances)
    fitted = page_of_json(data, tool.offset, limit) if is_list else fit_json(data, limit)
    return Result(text=well_formed(json.dumps(fitted, ensure_ascii=False)), data=fitted)
