"""What the command line asks of the registry, whose only writer is the supervisor."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from ...shared import storage_state
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.tools.arguments import find_tool
from ..access.grants import Grants
from ..fleet.fleet import Fleet
from ..store import Store
from ..store.checkpoints import CheckpointOwner

# No paths: they belong to one machine, and a file from elsewhere must not choose a program to run.
_PORTABLE_PROFILE = (
    "description",
    "proxy_server",
    "proxy_username",
    "proxy_bypass",
    "allowed_origins",
    "blocked_origins",
)
_PORTABLE_ACCOUNT = ("username", "platform", "identifier", "metadata")


def _only(fields: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: fields.get(name) for name in names}


def _add_profile(store: Store, alias: str, fields: Mapping[str, Any], accounts: list[dict[str, Any]]) -> None:
    store.profiles.create(alias, fields)
    for account in accounts:
        store.accounts.add({**account, "username": account.get("username") or "", "profile_alias": alias})


def _describe_profile(home: Home, store: Store, fleet: Fleet, alias: str) -> dict[str, Any]:
    profile = store.profiles.get(alias)
    if instance := fleet.of_profile(profile.alias):
        raise FleetError(Code.CONFLICT, f"The profile is running as instance {instance.id}. Stop it first.")
    accounts = store.accounts.matching({"profile_alias": profile.alias})
    return {
        "alias": profile.alias,
        "directory": profile.directory(home),
        "profile": _only(msgspec.structs.asdict(profile), _PORTABLE_PROFILE),
        "accounts": [_only(msgspec.structs.asdict(each), _PORTABLE_ACCOUNT) for each in accounts],
        "storage_state": json.loads(storage_state.dump(store.checkpoints.load(CheckpointOwner(profile.alias)).entries)),
    }


def run_command(home: Home, store: Store, fleet: Fleet, command: str, arguments: dict[str, Any]) -> object:
    match command:
        case "profiles":
            return {each.alias: each.imported_from for each in store.profiles.all()}
        case "check alias":
            store.profiles.check_free(arguments["alias"])
        case "describe profile":
            return _describe_profile(home, store, fleet, arguments["alias"])
        case "add profile":
            with store.registry.transaction():
                _add_profile(store, arguments["alias"], arguments["profile"], arguments["accounts"])
        case "import profile":
            logins = storage_state.parse("The archive's storage state", json.dumps(arguments["storage_state"]).encode())
            accounts = [_only(each, _PORTABLE_ACCOUNT) for each in arguments["accounts"]]
            with store.registry.transaction():
                _add_profile(store, arguments["alias"], _only(arguments["profile"], _PORTABLE_PROFILE), accounts)
                store.checkpoints.replace(CheckpointOwner(arguments["alias"]), logins)
        case "token create":
            grants = msgspec.convert(arguments["grants"], Grants)
            profiles = tuple(store.profiles.get(alias).alias for alias in grants.profiles)
            tools = tuple(find_tool(name).spec.name for name in grants.tools)
            return store.tokens.create(
                arguments["name"], msgspec.structs.replace(grants, profiles=profiles, tools=tools)
            )
        case "token list":
            return store.tokens.all()
        case "token revoke":
            revoked = store.tokens.revoke(arguments["name"])
            fleet.end_sessions_of_token(revoked.id)
        case _:
            raise FleetError(Code.INVALID_ARGUMENT, f"The supervisor has no command {command}.")
    return None
