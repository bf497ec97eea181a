"""Running a call under the journal, so that neither a `once` key nor a call that is sent again acts twice."""

import asyncio
import contextlib
import weakref
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.outcomes import RecordedReply
from ...shared.recording import recorded_reply
from ...shared.replies.capping import cap
from ...shared.replies.records import StepResult, phrase
from ...shared.text import quote
from ...shared.tools import BrowserTool, Tool, browser, episodes, management
from ..sessions import key_scope
from ..store.journal import OK, Entry, OnceKey
from .browsing import failed_with, rejoin
from .caller import Result
from .request import Request

Perform = Callable[[Request, Tool], Awaitable[Result]]
_RESUMABLE = (
    management.LaunchBrowser,
    management.SwitchInstance,
    management.StopInstance,
    management.CleanupOrphans,
    management.UpdateProfile,
    management.UpdateAccount,
    browser.Install,
    management.LeaseAccount,
    episodes.Savepoint,
)
"""When they are sent again, they go on from where they were, or set what they have already set."""
_LOOK_FIRST = "Look at the page before you repeat it."


class Journaling:
    def __init__(self, perform: Perform) -> None:
        self._perform = perform
        self._key_locks: weakref.WeakValueDictionary[object, asyncio.Lock] = weakref.WeakValueDictionary()

    async def run(self, request: Request, tool: Tool) -> Result:
        entry = request.entry
        entry.once = _once_key(request, tool)
        lock = entry.once and self._key_locks.setdefault(
            (entry.owner, entry.once.scope, entry.once.key), asyncio.Lock()
        )
        async with lock or contextlib.nullcontext():
            try:
                return await self._run(request, tool)
            except asyncio.CancelledError:
                self._cancelled(request, tool)
                raise

    async def _run(self, request: Request, tool: Tool) -> Result:
        if tool.spec.read_only:
            return await self._perform(request, tool)
        earlier = _earlier(request)
        if earlier and isinstance(tool, _RESUMABLE) and not earlier.outcome:
            request.entry = earlier
            request.is_resumed = True
        elif earlier and (answer := await _answer_from(request, tool, earlier)):
            return answer
        entry = request.entry
        journal = request.store.journal
        if not _runs_in_worker(tool):
            journal.begin(entry)
        try:
            result = await self._perform(request, tool)
        except Exception as error:
            _end_with(request, error if isinstance(error, FleetError) else _unknown("An internal error came up"))
            raise
        if not entry.outcome:
            reply = RecordedReply(text=result.text, data=result.data or {})
            journal.end(entry, None, reply if request.caller.ticket else None)
        return result

    def _cancelled(self, request: Request, tool: Tool) -> None:
        entry = request.entry
        # A client that has lost its connection has not changed its mind, and will ask for the reply by its key.
        if entry.once and entry.has_begun and request.caller.has_left() and not request.session.ended:
            return
        for instance in map(request.fleet.find, request.session.instance_ids):
            if instance and instance.incarnation:
                instance.incarnation.abandon(entry.call)
        if not (tool.spec.read_only or entry.outcome):
            _end_with(request, _unknown("The session was ended" if request.session.ended else "The client gave up"))


def _runs_in_worker(tool: Tool) -> bool:
    return isinstance(tool, BrowserTool) and not isinstance(tool, browser.Install | episodes.Savepoint)


def _once_key(request: Request, tool: Tool) -> OnceKey | None:
    if not (isinstance(tool, BrowserTool) and tool.once):
        return None
    arguments = msgspec.to_builtins(msgspec.structs.replace(tool, once=None, session=None, instance_id=None))
    row = request.session.row
    return OnceKey(key_scope(row), tool.once, request.store.journal.digest(arguments))


def _earlier(request: Request) -> Entry | None:
    """The call that has used this one's key, or this very call if an earlier supervisor let it begin."""
    entry, journal = request.entry, request.store.journal
    if entry.once:
        earlier = journal.of_key(entry.owner, entry.once)
    else:
        earlier = journal.of_call(entry.call) if request.is_resent else None
    return earlier if earlier and earlier.has_begun else None


def _unknown(cause: str) -> FleetError:
    return FleetError(Code.OUTCOME_UNKNOWN, f"{cause} during this call, so its outcome is unknown. {_LOOK_FIRST}")


def _reply_for(request: Request, error: FleetError) -> RecordedReply:
    if not request.has_reached_page:
        return RecordedReply(text=str(error), code=error.code)
    return recorded_reply(failed_with(error), request.entry.facts, request.caller.client.settings)


def _end_with(request: Request, error: FleetError) -> None:
    entry = request.entry
    request.store.journal.end(entry, error.code, _reply_for(request, error) if entry.has_begun else None)


async def _answer_from(request: Request, tool: Tool, earlier: Entry) -> Result | None:
    """Nothing is begun here. None if the earlier call turns out to have done nothing, and so to have left its key."""
    asked = request.entry
    is_same_call = earlier.call == asked.call
    # The worker may still be running it, or have the whole of a reply that was never passed on.
    if _runs_in_worker(tool) and (is_same_call or not earlier.outcome):
        if not _differs(request, asked, earlier):
            request.entry = earlier
        result = await rejoin(request, tool, earlier)
        if result and is_same_call:
            return result
        earlier = request.store.journal.of_call(earlier.call) or earlier
        if earlier.outcome and not earlier.has_begun:
            request.entry = asked
            return None
    request.entry = earlier
    if not earlier.outcome:
        advice = _LOOK_FIRST if _runs_in_worker(tool) else "Check what there is before you repeat it."
        problem = "The supervisor or the worker ended during this call, so its outcome is unknown."
        _end_with(request, FleetError(Code.OUTCOME_UNKNOWN, f"{problem} {advice}"))
    reply = earlier.reply or _stand_in(request, earlier)
    if is_same_call or not asked.once:
        return _as_result(request, tool, reply)
    key = quote(asked.once.key)
    if _differs(request, asked, earlier):
        problem = f"The key {key} was already used, for {earlier.tool} with other arguments, so nothing was done now."
        advice = "If this is that same action (its ref may have changed), do not repeat it. Otherwise take a new key."
        raise FleetError(Code.CONFLICT, f"{problem} {advice} That call's recorded reply:\n{reply.text}")
    note = f"Note: The key {key} was already used, so nothing was done now. This is that call's recorded reply"
    note += "; the page and its refs may have changed since."
    if reply.code:  # A failure starts with its code.
        error, _, rest = reply.text.partition("\n")
        text = "\n".join(filter(None, [error, note, rest]))
    else:
        text = f"{note}\n{reply.text}"
    return _as_result(request, tool, RecordedReply(text=text, code=reply.code, data={**reply.data, "recorded": True}))


def _differs(request: Request, asked: Entry, earlier: Entry) -> bool:
    if not (asked.once and earlier.once):
        return False
    return asked.tool != earlier.tool or request.store.journal.digests_differ(asked.once.digest, earlier.once.digest)


def _stand_in(request: Request, entry: Entry) -> RecordedReply:
    """For a call whose outcome is kept, and whose reply is not."""
    if entry.outcome != OK:
        return _reply_for(request, FleetError(Code(entry.outcome), f"That is how the call ended. {_LOOK_FIRST}"))
    done = StepResult(entries=[phrase("The call was done, but its reply is no longer kept. See {browser_snapshot}.")])
    return recorded_reply(done, entry.facts, request.caller.client.settings)


def _as_result(request: Request, tool: Tool, reply: RecordedReply) -> Result:
    settings = request.caller.client.settings
    data: dict[str, Any] | None = reply.data if settings.structured or not isinstance(tool, BrowserTool) else None
    return Result(text=cap(reply.text, settings.max_reply), code=reply.code, data=data)
