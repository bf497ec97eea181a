"""The one way in and out for every tool call, whichever transport brought it."""

import asyncio
import json
import logging
import logging.handlers
import time
from collections.abc import Mapping
from typing import Any

from ...shared.channel import internal_message
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.replies.capping import fit_json, page_of_json
from ...shared.replies.layout import render_error
from ...shared.text import well_formed
from ...shared.tools import CATALOGUE, BrowserTool, SessionTool, Tool, management
from .. import metrics
from ..fleet.fleet import Fleet
from ..store import Store
from ..store.journal import Entry
from ..tickets import new_call_id
from .browsing import browse, cut_short
from .caller import Caller, Result
from .journaling import Journaling
from .management import HANDLERS
from .request import Request

LOG_BYTES = 5_000_000
log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, home: Home, store: Store, fleet: Fleet) -> None:
        self._home, self.store, self.fleet = home, store, fleet
        self._call_log = logging.handlers.RotatingFileHandler(
            home.call_log, maxBytes=LOG_BYTES, backupCount=2, delay=True
        )
        self._journaling = Journaling(_perform)

    async def call(self, caller: Caller, name: str, arguments: Mapping[str, Any]) -> Result:
        started, request, outcome = time.perf_counter(), None, "cancelled"
        limit = caller.client.settings.max_reply
        try:
            try:
                tool = caller.admit(name, arguments)
                request = self._request(caller, tool)
                with request.session.busy():
                    result = await self._journaling.run(request, tool)
            except FleetError as error:
                if request and request.has_reached_page:  # Its session was ended.
                    result = cut_short(request, error)
                else:
                    result = Result(text=render_error(error, limit), code=error.code)
            except Exception as error:
                log.exception("%s failed", name[:100])
                result = Result(
                    text=render_error(FleetError(Code.INTERNAL, internal_message(error)), limit), code=Code.INTERNAL
                )
            outcome = result.code or "ok"
            return result
        finally:
            self._log(name if name in CATALOGUE else "unknown", request, time.perf_counter() - started, outcome)
            if request:
                self.fleet.release_if_idle(request.session)

    def _request(self, caller: Caller, tool: Tool) -> Request:
        name = (tool.session if isinstance(tool, SessionTool) else None) or caller.client.settings.session
        session = self.fleet.sessions.open(caller.owner, name, caller.connection)
        entry = Entry(
            call=caller.ticket.call if caller.ticket else new_call_id(),
            owner=caller.owner,
            session_id=session.id,
            session_name=session.row.name,
            tool=tool.spec.name,
        )
        return Request(self._home, self.store, self.fleet, caller, session, entry)

    async def end_session(self, caller: Caller, name: str) -> None:
        if not name.startswith("~"):
            self.store.journal.forget_keys(caller.owner, name)
        if session := self.fleet.sessions.find(caller.owner, name, caller.connection):
            await asyncio.shield(self.fleet.end_session(session))

    def _log(self, name: str, request: Request | None, seconds: float, outcome: str) -> None:
        """No argument and no message is logged: either may hold what was typed."""
        line = {
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "session": request and request.session.label,
            "instance": request and request.instance_id,
            "tool": name,
            "duration_ms": round(seconds * 1000, 1),
            "outcome": outcome,
        }
        metrics.CALLS.labels(name, str(outcome)).inc()
        metrics.LATENCY.labels(name).observe(seconds)
        if request:
            request.session.note(name, outcome=outcome, ms=round(seconds * 1000))
        self._call_log.emit(logging.makeLogRecord({"msg": json.dumps(line)}))


async def _perform(request: Request, tool: Tool) -> Result:
    if isinstance(tool, BrowserTool):
        return await browse(request, tool)
    data, limit = await HANDLERS[type(tool)](request, tool), request.caller.client.settings.max_reply
    is_list = isinstance(tool, management.Listing | management.ListInstances)
    fitted = page_of_json(data, tool.offset, limit) if is_list else fit_json(data, limit)
    return Result(text=well_formed(json.dumps(fitted, ensure_ascii=False)), data=fitted)
