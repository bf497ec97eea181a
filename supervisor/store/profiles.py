"""Profiles and their accounts."""

import contextlib
import hashlib
import math
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.text import quote, utc_time
from .registry import Registry
from .vault import Vault

_ALIAS = re.compile(r"[^\W_](?:[\w.@+ -]{0,62}[^\W])?")
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
Fields = Mapping[str, str | None]


class Profile(Struct, kw_only=True):
    alias: str
    executable_path: str | None
    storage_state_path: str | None
    description: str | None
    fingerprint_path: str | None
    proxy_server: str | None
    proxy_username: str | None
    proxy_password: str | None
    proxy_bypass: str | None
    allowed_origins: str | None
    blocked_origins: str | None
    storage_state_digest: str | None
    created_at: str
    last_used: str | None
    user_data_dir: str | None
    imported_from: str | None
    node: str | None
    launch_options: str | None
    kept_options: str | None

    def directory(self, home: Home) -> str:
        return self.user_data_dir or str(home.user_data(self.alias))


class Account(Struct, kw_only=True):
    id: int
    profile_alias: str
    username: str
    platform: str | None
    identifier: str | None
    metadata: str | None
    origins: str
    created_at: str
    last_leased: float
    rests_until: float
    needs_sign_in: bool


def is_alias(text: str) -> bool:
    return bool(_ALIAS.fullmatch(text)) and not _RESERVED_ON_WINDOWS.fullmatch(text) and len(text.encode()) <= 200


def check_alias(text: str) -> None:
    if not is_alias(text):
        rule = "Use up to 64 letters and digits, with spaces or . _ - + @ between them."
        raise FleetError(Code.INVALID_ARGUMENT, f"{quote(text, 80)} cannot be an alias: it names a folder. {rule}")


def alias_like(text: str) -> str:
    """An alias that resembles a name, and that no other name gets."""
    words = "-".join(re.findall(r"[^\W_]+", text))[-40:].lstrip("-") or "profile"
    return f"{words}-{hashlib.sha256(os.fsencode(text)).hexdigest()[:6]}"


def folded(alias: str) -> str:
    return unicodedata.normalize("NFC", alias).casefold()


class Profiles:
    def __init__(self, registry: Registry, vault: Vault) -> None:
        self._registry, self._vault = registry, vault

    def _sealed(self, fields: Fields) -> Fields:
        password = fields.get("proxy_password")
        return {**fields, "proxy_password": self._vault.seal(password)} if password else fields

    def opened(self, profile: Profile) -> Profile:
        password = profile.proxy_password
        return replace(profile, proxy_password=password and self._vault.open(password))

    def all(self) -> list[Profile]:
        return self._registry.rows(Profile, "SELECT * FROM browser_profiles ORDER BY alias")

    def get(self, alias: str) -> Profile:
        for profile in self._registry.rows(Profile, "SELECT * FROM browser_profiles WHERE alias = ?", alias):
            return profile
        advice = "See list_browser_profiles, or create it with create_browser_profile."
        raise FleetError(Code.NOT_FOUND, f"There is no profile {quote(alias, 80)}. {advice}")

    def check_free(self, alias: str) -> None:
        check_alias(alias)
        if other := self.spelling_of(alias):
            advice = "Choose another alias (case does not count), or use update_browser_profile."
            raise FleetError(Code.CONFLICT, f"The profile {quote(other)} already exists. {advice}")

    def spelling_of(self, alias: str) -> str | None:
        """The alias of the profile whose folder it would name. SQLite folds the case of ASCII letters only."""
        return self.aliases().get(folded(alias))

    def aliases(self) -> dict[str, str]:
        """By their folded form."""
        return {folded(alias): alias for (alias,) in self._registry.execute("SELECT alias FROM browser_profiles")}

    def create(self, alias: str, fields: Fields) -> Profile:
        self.check_free(alias)
        return self.insert(alias, fields)

    def insert(self, alias: str, fields: Fields) -> Profile:
        """For an alias that is known to be free."""
        self._registry.insert("browser_profiles", {"alias": alias, **self._sealed(fields)})
        return self.get(alias)

    def living_in(self, directory: str, home: Home) -> Profile:
        """Created at first use."""
        found = next((profile for profile in self.all() if profile.directory(home) == directory), None)
        return found or self.create(alias_like(directory), {"user_data_dir": directory})

    def update(self, alias: str, fields: Fields) -> Profile:
        self._registry.update("browser_profiles", "alias", alias, self._sealed(fields))
        return self.get(alias)

    def mark_used(self, alias: str) -> None:
        self.update(alias, {"last_used": utc_time()})

    def delete(self, alias: str) -> None:
        self._registry.catch_up()  # Its last instance's row must be gone.
        self._registry.execute("DELETE FROM browser_profiles WHERE alias = ?", alias)


class Accounts:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def matching(self, fields: Fields) -> list[Account]:
        given = {name: value for name, value in fields.items() if value is not None}
        condition = " AND ".join(["1", *(f"{name} = ?" for name in given)])
        return self._registry.rows(Account, f"SELECT * FROM accounts WHERE {condition} ORDER BY id", *given.values())

    def counts(self) -> dict[str, int]:
        """By profile."""
        return dict(map(tuple, self._registry.execute("SELECT profile_alias, count(*) FROM accounts GROUP BY 1")))

    def by_last_lease(self, fields: Mapping[str, object], rested_by: float | None) -> Iterator[tuple[int, str]]:
        """Their ids and profiles, the least recently leased first. They are read as they are asked for."""
        condition = " AND ".join(["rests_until <= ?", *(f"{name} = ?" for name in fields)])
        statement = f"SELECT id, profile_alias FROM accounts WHERE {condition} ORDER BY last_leased, id"
        with contextlib.closing(self._registry.execute(statement, rested_by or math.inf, *fields.values())) as rows:
            yield from map(tuple, rows)

    def get(self, account_id: int) -> Account:
        for account in self._registry.rows(Account, "SELECT * FROM accounts WHERE id = ?", account_id):
            return account
        raise FleetError(Code.NOT_FOUND, f"There is no account {account_id}. See list_accounts.")

    def add(self, fields: Fields) -> Account:
        return self.get(self._registry.insert("accounts", fields))

    def update(self, account_id: int, fields: Mapping[str, object]) -> Account:
        self._registry.update("accounts", "id", account_id, fields)
        return self.get(account_id)

    def delete(self, account_id: int) -> None:
        self._registry.execute("DELETE FROM accounts WHERE id = ?", account_id)
