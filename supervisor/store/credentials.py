"""An account's secrets, and the origins that they may be typed into."""

import json
from collections import deque
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from ...shared.errors import Code, FleetError
from ...shared.policy import as_origin
from ...shared.text import SHORTEST_SECRET, quote
from .profiles import Account
from .registry import Registry
from .vault import Vault

TOTP = "totp"
_CODE_PARAMETERS = ("secret", "algorithm", "digits", "period", "counter", "encoder")


def _generator(seed: str) -> Any:
    """From a seed as sites show it: in groups, in either case, or as the address behind a QR code."""
    from pyotp import parse_uri, totp  # Few supervisors need it.

    try:
        if "://" in seed:
            # Without the label and issuer, which sites spell differently and no code depends on.
            parts = urlsplit(seed.strip())
            query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] in _CODE_PARAMETERS])
            generator = parse_uri(f"{parts.scheme}://{parts.netloc}/account?{query}")
        else:
            generator = totp.TOTP("".join(seed.replace("-", " ").split()))
        if isinstance(generator, totp.TOTP) and generator.byte_secret() and generator.now():
            return generator
    except ValueError:
        pass
    raise FleetError(
        Code.INVALID_ARGUMENT, "That is no TOTP seed. Give the site's base32 key, or its otpauth://totp/ address."
    )


class Credentials:
    def __init__(self, registry: Registry, vault: Vault) -> None:
        self._registry, self._vault = registry, vault
        self._recent_codes: deque[tuple[str, str]] = deque(maxlen=200)

    def _sealed(self, account: Account) -> dict[str, str]:
        return dict(
            map(tuple, self._registry.execute("SELECT name, sealed FROM secrets WHERE account_id = ?", account.id))
        )

    def names(self, account: Account) -> list[str]:
        return sorted(self._sealed(account))

    def has(self, account: Account, values: Mapping[str, str], origins: list[str]) -> bool:
        """Whether `set` would change nothing. Equal values seal alike."""
        sealed = self._sealed(account)
        is_same_place = account.origins == json.dumps(origins)
        return is_same_place and all(
            sealed.get(name) == self._vault.seal(value, account.origins) for name, value in values.items()
        )

    def set(self, account: Account, values: Mapping[str, str], written_origins: list[str] | None) -> None:
        """An empty value deletes a secret. To be called in a transaction."""
        origins = account.origins if written_origins is None else json.dumps(sorted({*map(as_origin, written_origins)}))
        if origins != account.origins and (missing := sorted(self._sealed(account).keys() - values.keys())):
            problem = (
                f"Changing where secrets may be typed needs each of them again, and {', '.join(missing)} was not given."
            )
            raise FleetError(Code.FORBIDDEN, f"{problem} Give it too, or delete it with an empty value.")
        for name, value in values.items():
            self._registry.execute("DELETE FROM secrets WHERE account_id = ? AND name = ?", account.id, name)
            if value:
                check_secret(name, value, origins)
                self._registry.insert(
                    "secrets", {"account_id": account.id, "name": name, "sealed": self._vault.seal(value, origins)}
                )
        self._registry.update("accounts", "id", account.id, {"origins": origins})

    def reveal(self, accounts: list[Account], name: str, origin: str) -> str:
        """From the one of `accounts` that has such a secret for this origin."""
        holders = [each for each in accounts if name in self._sealed(each)]
        fitting = [each for each in holders if origin in json.loads(each.origins)]
        if not holders:
            advice = "Launch a profile or an account that has it; list_accounts shows their secrets' names."
            raise FleetError(Code.NOT_FOUND, f"This browser has no account with the secret {quote(name, 60)}. {advice}")
        if not fitting:
            places = ", ".join(place for each in holders for place in json.loads(each.origins))
            problem = f"The field is on {origin or 'a page with no origin'}, but that secret is only for {places}."
            raise FleetError(Code.FORBIDDEN, f"{problem} Nothing was typed. Check that this is the real site.")
        if fitting[1:]:
            raise FleetError(
                Code.AMBIGUOUS, "Several accounts have that secret for this site. Launch with an account_id."
            )
        value = self._vault.open(self._sealed(fitting[0])[name], fitting[0].origins)
        if name == TOTP:
            self._recent_codes.append((fitting[0].profile_alias, value := _generator(value).now()))
        return value

    def to_mask(self, alias: str) -> list[str]:
        joined = "secrets JOIN accounts ON id = account_id"
        rows = self._registry.execute(f"SELECT sealed, origins FROM {joined} WHERE profile_alias = ?", alias).fetchall()
        codes = [code for owner, code in self._recent_codes if owner == alias]
        try:
            return [*codes, *(self._vault.open(*row) for row in rows)]
        except FleetError:  # Without the key, none can be typed either.
            return codes


def check_secret(name: str, value: str, origins: str) -> None:
    if origins == "[]":
        raise FleetError(
            Code.INVALID_ARGUMENT, "A secret needs `origins` to be typed into, such as https://example.com."
        )
    if not name.strip() or not SHORTEST_SECRET <= len(value) <= 10_000:
        raise FleetError(Code.INVALID_ARGUMENT, f"A secret needs a name, and {SHORTEST_SECRET} to 10,000 characters.")
    if name == TOTP:
        _generator(value)
