"""What the command line asks of the registry, whose only writer is the supervisor."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from ...shared import storage_state
from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.tools.arguments import find_tool
from .. import commands
from ..access.grants import AGENT_LAUNCH_OPTIONS, Grants
from ..fleet.fleet import Fleet
from ..fleet.options import normalise
from ..fleet.profile_options import kept_options, own_options
from ..store import Store
from ..store.checkpoints import CheckpointOwner
from ..store.exporting import exported
from .account_import import import_accounts

# No paths: they belong to one machine, and a file from elsewhere must not choose a program to run.
_PORTABLE_PROFILE = (
    "description",
    "proxy_server",
    "proxy_username",
    "proxy_bypass",
    "allowed_origins",
    "blocked_origins",
)
_CLONED = (
    *_PORTABLE_PROFILE,
    "proxy_password",
    "executable_path",
    "fingerprint_path",
    "launch_options",
    "kept_options",
)
_PORTABLE_ACCOUNT = ("username", "platform", "identifier", "metadata")


def _only(fields: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: fields.get(name) for name in names}


def _portable_options(options: dict[str, Any]) -> dict[str, str]:
    kept = {name: value for name, value in options.items() if name in AGENT_LAUNCH_OPTIONS}
    return {"launch_options": json.dumps(kept)} if kept else {}


def _add_profile(store: Store, alias: str, fields: Mapping[str, Any], accounts: list[dict[str, Any]]) -> None:
    store.profiles.create(alias, fields)
    for account in accounts:
        store.accounts.add({**account, "username": account.get("username") or "", "profile_alias": alias})


def _describe_profile(home: Home, store: Store, fleet: Fleet, alias: str) -> commands.ProfileDescription:
    profile = store.profiles.get(alias)
    if instance := fleet.of_profile(profile.alias):
        raise FleetError(Code.CONFLICT, f"The profile is running as instance {instance.id}. Stop it first.")
    accounts = store.accounts.matching({"profile_alias": profile.alias})
    checkpoint = store.checkpoints.load(CheckpointOwner(profile.alias))
    directory = Path(profile.directory(home))
    secrets = store.credentials.to_mask(profile.alias)
    try:
        export = exported(directory, json.loads(storage_state.dump(checkpoint.entries)), secrets)
    except OSError as error:
        raise file_error(error, f"read {error.filename}") from error
    return commands.ProfileDescription(
        alias=profile.alias,
        directory=str(directory),
        profile={
            **_only(msgspec.structs.asdict(profile), _PORTABLE_PROFILE),
            **_portable_options({**kept_options(profile), **own_options(profile)}),
        },
        accounts=[_only(msgspec.structs.asdict(each), _PORTABLE_ACCOUNT) for each in accounts],
        storage_state=export.storage_state,
        files=export.files,
        withheld=export.withheld,
    )


def _import_profile(store: Store, command: commands.ImportProfile) -> None:
    logins = storage_state.parse("The archive's storage state", json.dumps(command.storage_state).encode())
    accounts = [_only(each, _PORTABLE_ACCOUNT) for each in command.accounts]
    try:
        options = msgspec.json.decode(command.profile.get("launch_options") or "{}", type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise FleetError(Code.INVALID_ARGUMENT, f"The archive's launch options are damaged: {error}.") from None
    fields = {**_only(command.profile, _PORTABLE_PROFILE), **_portable_options(normalise(options))}
    with store.registry.transaction():
        _add_profile(store, command.alias, fields, accounts)
        store.checkpoints.replace(CheckpointOwner(command.alias), logins)


def _list_profiles(store: Store, fleet: Fleet) -> list[commands.ProfileSummary]:
    accounts = store.accounts.counts()
    running = {each.row.profile_alias: each.id for each in fleet}
    return [
        commands.ProfileSummary(
            alias=each.alias,
            description=each.description,
            accounts=accounts.get(each.alias, 0),
            instance_id=running.get(each.alias),
            is_leased=fleet.leases.holder_of(each.alias) is not None,
            proxy=each.proxy_server,
            last_used=each.last_used,
        )
        for each in store.profiles.all()
    ]


def _clone_profile(home: Home, store: Store, fleet: Fleet, command: commands.CloneProfile) -> None:
    """Not its accounts, since two sessions could then lease one."""
    source = store.profiles.opened(store.profiles.get(command.source))
    store.profiles.check_free(command.alias)
    if (folder := home.user_data(command.alias)).exists():
        raise FleetError(Code.CONFLICT, f"{folder} is in the way. Move it, or choose another alias.")
    logins = fleet.logins_of(source)
    with store.registry.transaction():
        store.profiles.create(command.alias, _only(msgspec.structs.asdict(source), _CLONED))
        store.checkpoints.replace(CheckpointOwner(command.alias), logins)


def _create_token(store: Store, name: str, grants: Grants) -> str:
    profiles = tuple(store.profiles.get(alias).alias for alias in grants.profiles)
    tools = tuple(find_tool(tool).spec.name for tool in grants.tools)
    return store.tokens.create(name, msgspec.structs.replace(grants, profiles=profiles, tools=tools))


def run_command(home: Home, store: Store, fleet: Fleet, command: commands.RegistryCommand) -> object:
    match command:
        case commands.ListProfileSources():
            return {each.alias: each.imported_from for each in store.profiles.all()}
        case commands.CheckAlias():
            store.profiles.check_free(command.alias)
        case commands.DescribeProfile():
            return _describe_profile(home, store, fleet, command.alias)
        case commands.AddProfile():
            with store.registry.transaction():
                _add_profile(store, command.alias, command.profile, command.accounts)
        case commands.ImportProfile():
            _import_profile(store, command)
        case commands.ImportAccounts():
            return import_accounts(store, command)
        case commands.ListProfiles():
            return _list_profiles(store, fleet)
        case commands.CloneProfile():
            _clone_profile(home, store, fleet, command)
        case commands.CreateToken():
            return _create_token(store, command.name, command.grants)
        case commands.ListTokens():
            return [commands.TokenDescription(each.name, each.grants, each.created_at) for each in store.tokens.all()]
        case commands.RevokeToken():
            revoked = store.tokens.revoke(command.name)
            store.cdp_addresses.withdraw_all_of(revoked.id)
            store.savepoints.delete_all_of(revoked.id)
            fleet.end_sessions_of_token(revoked.id)
    return None
