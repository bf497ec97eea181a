"""The tools for accounts."""

import json
import time
from collections.abc import Callable

import msgspec

from ....shared.errors import Code, FleetError
from ....shared.replies.capping import Listed
from ....shared.text import utc_time
from ....shared.tools import Tool
from ....shared.tools import management as tools
from ...store.credentials import TOTP
from ...store.profiles import Account, Fields
from ..request import Request
from .handlers import Json, given_fields, handler


def _account_fields(request: Request, tool: Tool) -> Fields:
    fields = given_fields(tool, "id", "offset", *tools.SecretFields.__struct_fields__)
    if "profile_alias" in fields:
        request.caller.grants.check_profile(fields["profile_alias"])
        fields["profile_alias"] = request.store.profiles.get(fields["profile_alias"]).alias
    if not fields.get("username", "any").strip():
        raise FleetError(Code.INVALID_ARGUMENT, "`username` is empty. Give the name that the account signs in with.")
    return fields


def shown_account(request: Request, account: Account) -> Json:
    secrets = request.store.credentials.names(account)
    return {
        **msgspec.structs.asdict(account),
        "origins": json.loads(account.origins),
        "secrets": secrets,
        "leased": request.fleet.leases.is_leased(account),
        "last_leased": _written(account.last_leased),
        "rests_until": _written(account.rests_until) if account.rests_until > time.time() else None,
    }


def _written(seconds: float) -> str | None:
    return utc_time(seconds) if seconds else None


def _save_account(request: Request, tool: tools.SecretFields, write: Callable[[], Account]) -> Json:
    store, values = request.store, {each.name: each.value for each in tool.secrets or []}
    if tool.totp_seed is not None:
        values[TOTP] = tool.totp_seed
    with store.registry.transaction():
        store.credentials.set(account := write(), values, tool.origins)
    return shown_account(request, store.accounts.get(account.id))


def _accounts(request: Request, tool: Tool) -> Json:
    found = request.store.accounts.matching(_account_fields(request, tool))
    granted = [each for each in found if request.caller.grants.allows_profile(each.profile_alias)]
    return {"accounts": Listed(granted, lambda each: shown_account(request, each))}


@handler
async def add_account(request: Request, tool: tools.AddAccount) -> Json:
    return _save_account(request, tool, lambda: request.store.accounts.add(_account_fields(request, tool)))


@handler
async def list_accounts(request: Request, tool: tools.ListAccounts) -> Json:
    return _accounts(request, tool)


@handler
async def find_account(request: Request, tool: tools.FindAccount) -> Json:
    return _accounts(request, tool)


@handler
async def update_account(request: Request, tool: tools.UpdateAccount) -> Json:
    return _save_account(request, tool, lambda: request.store.accounts.update(tool.id, _account_fields(request, tool)))


@handler
async def delete_account(request: Request, tool: tools.DeleteAccount) -> Json:
    account = request.store.accounts.get(tool.id)
    if request.fleet.leases.is_leased(account):
        raise FleetError(Code.CONFLICT, f"Account {account.id} is leased. Delete it once it has been released.")
    request.store.accounts.delete(account.id)
    for instance in request.fleet:
        if instance.row.account_id == tool.id:
            instance.row.account_id = None
    return {"deleted": tool.id}
