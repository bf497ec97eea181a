"""Writing the rows of `import accounts`: all of them, or none."""

import json
from collections import Counter

from ...shared.errors import Code, FleetError
from ..commands import AccountRow, ImportAccounts
from ..fleet.profile_options import own_options
from ..store import Store
from ..store.profiles import Account, folded

_PROXY = ("proxy_server", "proxy_username", "proxy_password")


class _OnlyChecked(Exception):
    pass


def import_accounts(store: Store, command: ImportAccounts) -> dict[str, int]:
    """How many profiles and accounts were added, changed, or already so."""
    outcomes: dict[tuple[str, object], str] = {}
    aliases = store.profiles.aliases()
    store.registry.catch_up()
    try:
        with store.registry.transaction():
            for row in command.rows:
                try:
                    for key, outcome in _write(store, aliases, row).items():
                        if outcomes.get(key, "unchanged") == "unchanged":
                            outcomes[key] = outcome
                except FleetError as error:
                    raise FleetError(error.code, f"Nothing was imported. Line {row.line}: {error.message}") from None
            if command.only_checks:
                raise _OnlyChecked
    except _OnlyChecked:
        pass
    return Counter(f"{kind} {outcome}" for (kind, _), outcome in outcomes.items())


def _write(store: Store, aliases: dict[str, str], row: AccountRow) -> dict[tuple[str, object], str]:
    if alias := aliases.get(folded(row.alias)):
        outcomes: dict[tuple[str, object], str] = {("profile", alias): _update_profile(store, alias, row)}
    else:
        alias = aliases[folded(row.alias)] = row.alias
        store.profiles.insert(
            alias, {**row.profile, "launch_options": json.dumps(row.options) if row.options else None}
        )
        outcomes = {("profile", alias): "added"}
    if row.account:
        account, outcome = _write_account(store, alias, row)
        outcomes["account", account.id] = outcome
    return outcomes


def _update_profile(store: Store, alias: str, row: AccountRow) -> str:
    """An empty cell leaves a value as it is. A proxy comes with its own login, or with none."""
    if not (row.profile or row.options):
        return "unchanged"
    profile = store.profiles.opened(store.profiles.get(alias))
    wanted: dict[str, str | None] = {**row.profile}
    if wanted.get("proxy_server") not in (None, profile.proxy_server):
        wanted = {**dict.fromkeys(_PROXY), **wanted}
    changes = {name: value for name, value in wanted.items() if getattr(profile, name) != value}
    if (options := {**own_options(profile), **row.options}) != own_options(profile):
        changes["launch_options"] = json.dumps(options)
    store.profiles.update(alias, changes)
    return "changed" if changes else "unchanged"


def _write_account(store: Store, alias: str, row: AccountRow) -> tuple[Account, str]:
    """It is known by its profile, username and platform. A row with no platform means the only one of that name."""
    known = store.accounts.matching({"profile_alias": alias, "username": row.account["username"]})
    platform = row.account.get("platform")
    same = [each for each in known if (each.platform or None) == platform] or ([] if platform else known)
    if len({each.platform for each in same}) > 1:
        raise FleetError(Code.AMBIGUOUS, "That username is on several platforms of this profile. Name one.")
    account = same[0] if same else store.accounts.add({**row.account, "profile_alias": alias})
    changes = {name: value for name, value in row.account.items() if getattr(account, name) != value}
    origins = row.origins or json.loads(account.origins)
    has_secrets = store.credentials.has(account, row.secrets, origins)
    if changes:
        store.accounts.update(account.id, changes)
    if not has_secrets:
        store.credentials.set(account, row.secrets, origins)
    return account, "added" if not same else "changed" if changes or not has_secrets else "unchanged"
