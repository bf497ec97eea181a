"""The tools for instances."""

import msgspec

from ....shared.errors import Code, FleetError
from ....shared.replies.capping import Listed
from ....shared.text import count
from ....shared.tools import management as tools
from ...access.grants import refusal
from ...fleet import options
from ...fleet.instance import Instance
from ...fleet.lifecycle import State
from ...fleet.profile_options import after_launch
from ..choosing import activate
from ..request import Request
from .handlers import Json, handler


def describe_instance(instance: Instance) -> Json:
    spec = instance.plan.spec
    row = msgspec.to_builtins(instance.row)
    return {
        **row,
        **instance.pids(),
        "kind": instance.kind_label,
        "copy_of": instance.plan.copy_of,
        "node": instance.incarnation and instance.incarnation.worker.record.node,
        "headless": spec.headless,
        "sessions": len(instance.seats),
    }


def _shown_instance(request: Request, instance: Instance) -> Json:
    return {**describe_instance(instance), "is_active": instance.id == request.session.row.active_instance_id}


async def make_active(request: Request, instance: Instance) -> Json:
    request.instance_id = instance.id
    await request.fleet.await_browser(instance)
    request.take_seat(instance)
    instance.wake()
    await instance.ready()
    activate(request, instance)
    return {"instance_id": instance.id, **_shown_instance(request, instance)}


@handler
async def launch_browser(request: Request, tool: tools.LaunchBrowser) -> Json:
    caller = request.caller
    alias = tool.profile_alias or None
    asked = options.normalise(tool.launch_options or {})
    checked = list(asked)
    if tool.keep_alive and (tool.ephemeral or not alias):
        checked.append("keep_alive")
    caller.grants.check_launch_options(checked)
    if tool.account_id:
        account = request.store.accounts.get(tool.account_id)
        caller.grants.check_profile(account.profile_alias)
        if alias and request.store.profiles.get(alias).alias != account.profile_alias:
            problem = f"Account {account.id} belongs to the profile {account.profile_alias}, not to {alias}."
            raise FleetError(Code.INVALID_ARGUMENT, f"{problem} See list_accounts.")
        alias = account.profile_alias
    if alias:
        caller.grants.check_profile(alias)
    await request.admitted()
    launched = request.fleet.find(request.entry.instance_id)
    if launched and not launched.is_ending:  # By this very call, under an earlier supervisor.
        return {**await make_active(request, launched), "joined": False}
    if alias and not tool.ephemeral:
        instance = await request.fleet.for_profile(request.session, alias, caller.client, asked, tool.account_id)
    else:
        instance = request.fleet.throwaway(request.session, caller.client, asked, alias, tool.account_id)
    joined = instance.state is not State.STARTING or bool(instance.seats)
    if tool.keep_alive:
        instance.keep_alive()
    if not joined:
        request.store.journal.note_instance(request.entry, instance.id)
    shown = await make_active(request, instance)
    if instance.row.profile_alias and asked and caller.grants.admin and not joined:
        profile = request.store.profiles.get(instance.row.profile_alias)
        request.store.profiles.update(profile.alias, {"kept_options": after_launch(profile, asked)})
    return {**shown, "joined": joined}


@handler
async def list_instances(request: Request, tool: tools.ListInstances) -> Json:
    return {
        "instances": Listed(list(filter(request.may_reach, request.fleet)), lambda each: _shown_instance(request, each))
    }


@handler
async def switch_instance(request: Request, tool: tools.SwitchInstance) -> Json:
    return await make_active(request, request.instance(tool.instance_id))


@handler
async def stop_instance(request: Request, tool: tools.StopInstance) -> Json:
    reply: Json = {"instance_id": tool.instance_id, "state": "stopped"}
    if request.is_resumed and not request.fleet.find(tool.instance_id):
        return reply
    instance = request.instance(tool.instance_id)
    session = request.session
    others = [seat.session for seat in instance.seats if seat.session is not session]
    if others and not tool.force:
        problem = f"Instance {instance.id} is used by {count(len(others), 'other session')}."
        raise FleetError(Code.CONFLICT, f"{problem} Close your own tabs with browser_close, or pass force=true.")
    if not request.caller.grants.admin and any(other.row.owner != session.row.owner for other in others):
        raise refusal("stop an instance that others use")
    if session.row.active_instance_id == instance.id:
        session.activate(None)
    instance.stop("stop_browser_instance was called")
    await request.fleet.stopped(instance)
    if instance.warning:
        reply["warning"] = instance.warning
    return reply


@handler
async def cleanup_orphans(request: Request, tool: tools.CleanupOrphans) -> Json:
    # Every other instance whose processes die is restarted, so only these have a row and none.
    failed = [instance for instance in request.fleet if instance.state is State.FAILED]
    for instance in failed:
        instance.stop("it had failed, and was cleaned up")
        await request.fleet.stopped(instance)
    return {"removed_instances": [instance.id for instance in failed], "killed_processes": await request.fleet.reap()}
