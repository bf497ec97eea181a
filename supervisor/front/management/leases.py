"""The tools for leasing accounts."""

import time

from ....shared.errors import Code, FleetError
from ....shared.tools import management as tools
from ...fleet.leases import Wish
from ..request import Request
from .accounts import shown_account
from .handlers import Json, given_fields, handler
from .instances import make_active


@handler
async def lease_account(request: Request, tool: tools.LeaseAccount) -> Json:
    fleet, session, grants = request.fleet, request.session, request.caller.grants
    fields = given_fields(tool, "session", "wait")
    if tool.profile_alias:
        grants.check_profile(tool.profile_alias)
        fields["profile_alias"] = request.store.profiles.get(tool.profile_alias).alias
    held = fleet.leases.accounts_of(session)
    account = await fleet.leases.take(session, Wish(tuple(fields.items()), grants), tool.wait)
    try:
        await request.admitted()
        instance = await fleet.for_profile(session, account.profile_alias, request.caller.client, {}, None)
        await make_active(request, instance)
    except BaseException:
        # When the supervisor leaves, the call comes again, and then gets this same account.
        if account.id not in held and not fleet.is_closing:
            fleet.leases.release(session, account.id)
            if instance := fleet.of_profile(account.profile_alias):
                fleet.leave_soon(instance, session)
        raise
    instance.use_account(account.id)
    session.log.note(f"Leased account {account.id} of the profile {account.profile_alias}")
    return {**shown_account(request, account), "instance_id": instance.id}


@handler
async def release_account(request: Request, tool: tools.ReleaseAccount) -> Json:
    fleet, session, accounts = request.fleet, request.session, request.store.accounts
    held = fleet.leases.accounts_of(session)
    if not held or tool.id not in (None, *held):
        listing = ", ".join(map(str, held)) or "none"
        raise FleetError(Code.NOT_FOUND, f"This session has no such lease. Its accounts: {listing}.")
    if tool.id is None and held[1:]:
        raise FleetError(Code.AMBIGUOUS, f"This session has the accounts {', '.join(map(str, held))}. Give an `id`.")
    marks: dict[str, float | bool] = {"rests_until": time.time() + tool.rest if tool.rest else 0}
    if tool.needs_sign_in is not None:
        marks["needs_sign_in"] = tool.needs_sign_in
    account = accounts.update(tool.id or held[0], marks)
    others = [each for each in map(accounts.get, held) if each.id != account.id]
    staying = next((each.id for each in others if each.profile_alias == account.profile_alias), None)
    try:
        if instance := fleet.of_profile(account.profile_alias):
            instance.use_account(staying)
            if not staying:  # Its tabs are closed before the next session gets the profile.
                await fleet.leave(instance, session)
    finally:
        fleet.leases.release(session, account.id)
    session.log.note(f"Released account {account.id}")
    return shown_account(request, accounts.get(account.id))
