"""Saving a session under a name, and starting a session anew from that, from a profile's logins, or from nothing."""

import json
import time
from collections.abc import Awaitable, Callable

import msgspec
from msgspec.structs import replace

from ...shared import wire
from ...shared.errors import Code, FleetError
from ...shared.replies.records import Failure, Phrase, ScriptValue, StepResult, phrase
from ...shared.tools import BrowserTool, browser, episodes
from ..fleet.instance import Instance
from ..fleet.plan import starting_logins, viewport_of
from ..store.savepoints import Content, Savepoint
from .choosing import activate
from .request import Request

Answer = tuple[StepResult, list[str]]
Run = Callable[[Request, BrowserTool], Awaitable[Answer]]
_NO_DATABASES = phrase("A profile's IndexedDB is not copied. If a login is kept there, sign in again in a fork.")


async def run_savepoint(request: Request, tool: episodes.Savepoint, run: Run) -> Answer:
    """`run` makes an ordinary call in the session."""
    _check_arguments(tool)
    savepoints, owner = request.store.savepoints, request.caller.owner
    match tool.action:
        case "save":
            return await _save(request, tool, run)
        case "list":
            listing = json.dumps(msgspec.to_builtins(savepoints.of(owner)), ensure_ascii=False)
            return StepResult(output=ScriptValue(listing)), []
        case "delete":
            savepoints.delete(owner, tool.name or "")
            return StepResult(entries=[phrase("Deleted the save point {name:q}.", name=tool.name or "")]), []
        case "restore" | "reset":
            source = _source(request, tool)
            await _start_from(request, source, _starting_state(request, source, tool))
            # It ends in a page, as a navigation does. With no page, nothing is opened only to be shown.
            has_tabs = request.fleet.instance_has_tabs(request.session)
            result, notices = await run(request, browser.Snapshot()) if has_tabs else (StepResult(), [])
            if failed := next((event for event in result.events if event.kind == "load_failed"), None):
                problem = "The save point's page, {url:300}, did not load: {cause}. Check that its server is up."
                return StepResult(failure=Failure(Code.NAVIGATION_FAILED, Phrase(problem, failed.values))), notices
            template = "Restored {name:q}." if tool.name else "This session starts anew."
            template = "This session is now a private fork of {profile:q}." if tool.profile else template
            result.entries.insert(0, phrase(template, name=tool.name or "", profile=tool.profile or ""))
            result.entries[1:1] = [_NO_DATABASES] if tool.profile else []
            return result, notices


def _check_arguments(tool: episodes.Savepoint) -> None:
    takes = {
        "save": ["name"],
        "delete": ["name"],
        "restore": ["name", "profile", "seed"],
        "reset": ["seed"],
        "list": [],
    }
    given = [name for name in ("name", "profile", "seed") if getattr(tool, name) is not None]
    if odd := [name for name in given if name not in takes[tool.action]]:
        raise FleetError(Code.INVALID_ARGUMENT, f"The action {tool.action} takes no `{odd[0]}`. Leave it out.")
    if "name" in takes[tool.action] and bool(tool.name) == bool(tool.profile):
        wanted = "either `name` or `profile`" if tool.action == "restore" else "`name`"
        raise FleetError(Code.INVALID_ARGUMENT, f"To {tool.action}, give {wanted}.")


async def _save(request: Request, tool: episodes.Savepoint, run: Run) -> Answer:
    result, notices = await run(request, episodes.Flush(instance_id=tool.instance_id))
    if result.failure:
        return result, notices
    instance = request.instance(request.instance_id or 0)
    seat = instance.seats.of(request.session)
    if not (seat and instance.kind.owns_browser):
        problem = "An attached browser's logins are its owner's, and are not saved."
        raise FleetError(Code.FORBIDDEN, f"{problem} Use a profile or a scratch session.")
    state = replace(seat.saved.state, downloads=[])
    content = Content(
        state=state,
        checkpoints=instance.seats.checkpoints_of(seat),
        options=instance.plan.options,
        account_id=instance.row.account_id,
    )
    name = tool.name or ""
    replaces = any(each.name == name for each in request.store.savepoints.of(request.caller.owner))
    size = request.store.savepoints.save(request.caller.owner, name, instance.alias, content)
    template = "Saved {name:q}: {tabs:#tab}, {size:,} bytes. It holds neither a server's state nor a page's memory."
    result.entries.append(phrase(template, name=name, tabs=len(state.tabs), size=size))
    if replaces:
        result.entries.append(phrase("It has replaced the earlier one of that name."))
    if instance.alias:
        result.entries.append(_NO_DATABASES)
    return result, notices


def _source(request: Request, tool: episodes.Savepoint) -> Savepoint:
    if tool.name:
        return request.store.savepoints.load(request.caller.owner, tool.name)
    client = request.caller.client
    state = wire.SeatState(viewport=viewport_of(client.settings))
    if not tool.profile:
        return Savepoint(content=Content(state=state, checkpoints={"": starting_logins(client)}))
    request.caller.grants.check_profile(tool.profile)
    profile = request.store.profiles.get(tool.profile)
    content = Content(state=state, checkpoints={"": request.fleet.logins_of(profile)})
    return Savepoint(content=content, profile_alias=profile.alias)


def _starting_state(request: Request, source: Savepoint, tool: episodes.Savepoint) -> wire.SeatState:
    """A shifted clock goes on from the moment of saving, however long ago that was."""
    state = source.content.state
    clock = state.clock
    if clock.offset_ms is not None:
        clock = replace(clock, offset_ms=clock.offset_ms - round((time.time() - source.saved_at) * 1000))
    active = request.fleet.find(request.session.row.active_instance_id)
    if tool.keep_clock and active and (seat := active.seats.of(request.session)):
        own = seat.saved.state.clock
        if own.fixed_ms is not None or own.offset_ms is not None:
            clock = replace(clock, fixed_ms=None, offset_ms=None)
        clock = replace(clock, **msgspec.to_builtins(own))
    return replace(state, clock=clock if tool.seed is None else replace(clock, seed=tool.seed))


async def _start_from(request: Request, source: Savepoint, state: wire.SeatState) -> None:
    fleet, session, caller = request.fleet, request.session, request.caller
    if source.profile_alias:
        caller.grants.check_profile(source.profile_alias)
    await session.handover.agents_turn()
    if session.tool_calls > 1:
        raise FleetError(Code.BUSY, "Another call of this session is running. Nothing was done. Retry after it.")
    async with session.starting_anew:
        await request.admitted()
        content = source.content
        instance = fleet.scratch(session, caller.client, source.profile_alias, content.options, content.account_id)
        # Before anything is given up, so that a browser which does not start costs the session nothing.
        is_new = not instance.seats.of(session)
        request.take_seat(instance)
        instance.wake()
        await instance.ready()
        active = fleet.find(session.row.active_instance_id)
        if active and active is not instance:
            await fleet.leave(active, session)
        if not is_new:
            await _drop_contexts(instance, request)
        instance.seats.start_over(session, state, content.checkpoints)
        activate(request, instance)


async def _drop_contexts(instance: Instance, request: Request) -> None:
    if instance.incarnation:
        await instance.incarnation.end_seat(request.session.id, is_replaced=True)
