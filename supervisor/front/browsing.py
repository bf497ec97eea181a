"""Browser tools: checking their arguments, choosing their instance, and passing them on."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

import msgspec

from ...shared import wire
from ...shared.errors import Code, FleetError
from ...shared.recording import data_of, recorded_reply, with_facts
from ...shared.replies.layout import render
from ...shared.replies.records import Failure, StepResult, TabList, Text, phrase
from ...shared.text import SHORTEST_SECRET
from ...shared.tools import BrowserTool, Tool, browser, episodes
from ..access import named_secrets
from ..access.urls import checked_url
from ..browsers import ensure_browser
from ..fleet.delivery import Recorder, Unrecorded, collect, deliver
from ..fleet.instance import Instance
from ..store.journal import Entry
from ..tickets import new_call_id
from .caller import Result
from .choosing import check_not_stopped, instance_for
from .request import Request
from .savepoints import run_savepoint

_NEW_CONNECTION = (
    "This is the first page call on this connection, and a session's tabs close with its connection. If your client "
    "connects anew for each call, start browserfleet with --session NAME."
)
_installing = asyncio.Lock()


async def browse(request: Request, tool: BrowserTool) -> Result:
    try:
        if isinstance(tool, browser.Install):
            result, notices = await _install(request), []
        elif isinstance(tool, browser.RequestHuman):
            result, notices = await _request_human(request, tool)
        elif isinstance(tool, episodes.Savepoint):
            result, notices = await run_savepoint(request, tool, _run)
            result.traces = []
        else:
            result, notices = await _run(request, tool)
    except FleetError as error:
        if not request.has_reached_page:
            raise
        result, notices = failed_with(error), []
    if not tool.spec.read_only:
        _record(request, request.entry, result, notices)
    return _reply(request, request.entry, result, notices)


async def rejoin(request: Request, tool: Tool, entry: Entry) -> Result | None:
    """The reply to a call that has begun before, if its worker still has that call."""
    instance = request.fleet.find(entry.instance_id)
    if not (instance and (seat := instance.seats.of(request.session))):
        return None
    request.instance_id = instance.id
    request.session.files = request.files
    try:
        result = await collect(instance, seat, _seconds(request, tool), Recorder(request.store, entry, instance))
    except FleetError as error:
        result = None if entry.outcome else failed_with(error)
    if not result:
        return None
    _add_what_we_know(request, instance, result)
    _record(request, entry, result, [])
    return _reply(request, entry, result, [])


def cut_short(request: Request, error: FleetError) -> Result:
    return _reply(request, request.entry, failed_with(error), [])


def _seconds(request: Request, tool: Tool) -> float:
    settings = request.caller.client.settings
    if request.caller.deadline:
        return request.caller.deadline
    if not isinstance(tool, browser.Batch):
        return tool.seconds(settings)
    return sum(_step(request, tool, number, step).seconds(settings) for number, step in enumerate(tool.steps, 1))


def failed_with(error: FleetError) -> StepResult:
    return StepResult(failure=Failure(error.code, phrase("{problem}", problem=error.message)))


def _record(request: Request, entry: Entry, result: StepResult, notices: list[str]) -> None:
    """Only for a key is the reply itself kept, and with it what the page showed."""
    reply = entry.once and recorded_reply(result, entry.facts, request.caller.client.settings, notices)
    request.store.journal.end(entry, result.failure and result.failure.code, reply)


def _reply(request: Request, entry: Entry, result: StepResult, notices: list[str]) -> Result:
    settings = request.caller.client.settings
    result = with_facts(result, entry.facts)
    return Result(
        text=render(result, settings.tools, settings.max_reply, notices),
        code=result.failure and result.failure.code,
        data=data_of(result, entry.facts, settings, notices) if settings.structured else None,
        images=[] if settings.image_responses == "omit" else result.images,
        step=result,
        notices=notices,
    )


async def _run(request: Request, tool: BrowserTool) -> tuple[StepResult, list[str]]:
    """Its result, and what the session has yet to be told about its instance."""
    session, client = request.session, request.caller.client
    await session.handover.agents_turn()
    if session.starting_anew.locked():
        async with session.starting_anew:
            pass
    session.handover.agent_goes_on(acts=not (tool.spec.read_only or tool.skips_queue))
    arguments, seconds = _checked(request, tool)
    seconds = request.caller.deadline or seconds
    notices = [] if tool.instance_id else check_not_stopped(request, tool)
    has_browser = tool.instance_id or session.row.active_instance_id
    has_tabs = has_browser or client.settings.extension or client.settings.cdp_endpoint
    if not has_tabs and _needs_no_browser(tool):
        if request.entry.once:
            request.store.journal.begin(request.entry)
        return StepResult(entries=[TabList([])]), notices
    await request.admitted()
    instance = await instance_for(request, tool, notices)
    await request.fleet.await_browser(instance)
    seat = request.take_seat(instance)
    entry, no_scripts = request.entry, request.caller.grants.no_scripts
    flow_step = request.caller.flow_step
    is_whole_call = tool.spec.name == entry.tool
    call = wire.Call(
        id=entry.call if is_whole_call else new_call_id(),
        session=session.id,
        tool=tool.spec.name,
        arguments=arguments,
        settings=client.settings,
        search_path=os.pathsep.join([client.search_path, os.path.join(client.cwd or "", "node_modules", ".bin")]),
        max_tabs=request.fleet.max_tabs,
        trusted=request.caller.grants.admin or not instance.kind.has_full_access,
        may_be_resent=is_whole_call and bool(request.caller.ticket),
        has_key=bool(entry.once),
        secrets=_secrets(request, instance) if no_scripts else _callers_secrets(request),
        no_scripts=no_scripts,
        is_traced=bool(flow_step) or client.settings.record != "off" or client.settings.codegen != "none",
        expected=flow_step and flow_step.expected,
    )
    recorder = Recorder(request.store, entry, instance, request.is_resent) if is_whole_call else Unrecorded()
    result, news = await deliver(instance, seat, call, seconds, recorder)
    _add_what_we_know(request, instance, result)
    if result.failure and result.failure.code is Code.TAB_GONE and not has_browser and session.row.connection:
        notices.append(_NEW_CONNECTION)
    if instance.kind.uses_bridge and request.fleet.bridge and _lacks_a_tab(tool, result):
        notices += request.fleet.bridge.interruptions.notices()
    return result, [*notices, *session.handover.take_notices(), *news]


def _lacks_a_tab(tool: BrowserTool, result: StepResult) -> bool:
    was_withdrawn = any(event.kind == "tab_withdrawn" for event in result.events)
    return was_withdrawn or bool(result.failure) or isinstance(tool, browser.Tabs)


def _secrets(request: Request, instance: Instance) -> list[str]:
    of_accounts = request.store.credentials.to_mask(instance.alias) if instance.alias else []
    return [*of_accounts, *_callers_secrets(request)]


def _callers_secrets(request: Request) -> list[str]:
    of_flow = request.caller.flow_step.secrets.values() if request.caller.flow_step else ()
    return [*named_secrets.to_mask(request.caller.client), *(each for each in of_flow if len(each) >= SHORTEST_SECRET)]


def _add_what_we_know(request: Request, instance: Instance, result: StepResult) -> None:
    try:
        request.store.registry.catch_up()
    except FleetError as error:
        unsaved = phrase("The call ran, but its logins would not survive a crash. {cause}", cause=error.message)
        result.failure = Failure(error.code, unsaved)
    result.secrets.accounts += _secrets(request, instance)


async def _request_human(request: Request, tool: browser.RequestHuman) -> tuple[StepResult, list[str]]:
    handover = request.session.handover
    before, notices = StepResult(), list[str]()
    if not handover.has_request:
        # First, so that the person finds the tabs that a crash took reopened.
        before, notices = await _run(request, browser.Tabs(action="list", instance_id=tool.instance_id))
        if before.failure:
            return before, notices
        request.session.log.note(f"Asked for a person: {tool.reason}")
    await handover.ask(tool.reason, tool.timeout)
    after, later_notices = await _run(request, browser.Snapshot(instance_id=tool.instance_id))
    after.events = [*before.events, *after.events]
    return after, [*notices, *later_notices]


def _needs_no_browser(tool: BrowserTool) -> bool:
    return isinstance(tool, browser.Close) or (isinstance(tool, browser.Tabs) and tool.action == "list")


def _checked(request: Request, tool: BrowserTool) -> tuple[dict[str, Any], float]:
    """The arguments as the worker gets them, and the deadline."""
    arguments: dict[str, Any] = msgspec.to_builtins(tool)
    if isinstance(tool, browser.Batch):
        steps = [_step(request, tool, number, step) for number, step in enumerate(tool.steps, 1)]
        checked = [_checked(request, step) for step in steps]
        arguments["steps"] = [
            {"tool": step.spec.name, "arguments": each} for step, (each, _) in zip(steps, checked, strict=True)
        ]
        return arguments, sum(seconds for _, seconds in checked)
    if not request.caller.flow_step:
        named_secrets.put_in_secrets(request.caller.client, tool, arguments)
    files = request.files
    checks: dict[str, Callable[[str], str]] = {
        "read": files.to_read,
        "upload": files.to_upload,
        "write": lambda written: files.to_write(written, may_replace=not tool.spec.runs_unasked),
        "folder": files.to_fill,
        "url": lambda url: checked_url(url, files),
    }
    for name, use in tool.spec.paths.items():
        if value := arguments.get(name):
            arguments[name] = checks[use](value) if isinstance(value, str) else [checks[use](each) for each in value]
        elif value == "" and use == "url" and tool.spec.starts_afresh:
            checked_url("", files)
    return arguments, tool.seconds(request.caller.client.settings)


def _step(request: Request, batch: browser.Batch, number: int, step: browser.BatchStep) -> BrowserTool:
    try:
        tool = request.caller.admit(step.tool, step.arguments or {})
        if not isinstance(tool, BrowserTool) or tool.spec.stands_alone:
            raise FleetError(Code.INVALID_ARGUMENT, f"{step.tool} cannot be in a batch. Call it by itself.")
        if tool.session not in (None, batch.session) or tool.instance_id not in (None, batch.instance_id):
            raise FleetError(Code.INVALID_ARGUMENT, "Give `session` and `instance_id` to the batch, not to a step.")
        if tool.once:
            raise FleetError(Code.INVALID_ARGUMENT, "Give `once` to the batch, not to a step.")
    except FleetError as error:
        raise FleetError(error.code, f"No step was run, because of step {number}: {error.message}") from None
    return tool


async def _install(request: Request) -> StepResult:
    said: list[str] = []
    client = request.caller.client
    async with _installing:
        found = await asyncio.to_thread(ensure_browser, client.search_path, client.environment, said.append)
    if said:
        return StepResult(entries=[Text("\n".join(said))])
    return StepResult(entries=[phrase("A browser is already installed: {path}", path=found)])
