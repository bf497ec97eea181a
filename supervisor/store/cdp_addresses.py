"""The tokens in CDP addresses. Only their digests are kept."""

import secrets
import time

import msgspec

from ..link import Client
from .registry import Registry
from .tokens import digest_of
from .vault import Vault

MOST_PER_OWNER = 1_000
"""Beyond that, the one that was used longest ago is withdrawn."""
_PURPOSE = "cdp address"


class CdpAddress(msgspec.Struct, kw_only=True):
    owner: int
    name: str | None
    connection: str | None
    client: Client


class CdpAddresses:
    def __init__(self, registry: Registry, vault: Vault) -> None:
        self._registry = registry
        self._vault = vault

    def create(self, address: CdpAddress, session_id: str) -> str:
        secret = f"bfc_{secrets.token_urlsafe(32)}"
        row = {
            **msgspec.structs.asdict(address),
            "client": self._vault.seal(msgspec.json.encode(address.client).decode(), _PURPOSE),
            "digest": digest_of(secret),
            "session_id": session_id if address.connection else None,
            "used_at": time.time(),
        }
        self._registry.catch_up()
        self._registry.insert("cdp_addresses", row)
        self._registry.execute(
            "DELETE FROM cdp_addresses WHERE digest IN"
            " (SELECT digest FROM cdp_addresses WHERE owner = ? ORDER BY used_at DESC LIMIT -1 OFFSET ?)",
            address.owner,
            MOST_PER_OWNER,
        )
        return secret

    def use(self, secret: str) -> CdpAddress | None:
        digest = digest_of(secret)
        row = self._registry.execute("SELECT * FROM cdp_addresses WHERE digest = ?", digest).fetchone()
        if not row:
            return None
        self._registry.record(
            digest, lambda: self._registry.update("cdp_addresses", "digest", digest, {"used_at": time.time()})
        )
        client = msgspec.json.decode(self._vault.open(row["client"], _PURPOSE), type=Client)
        return CdpAddress(owner=row["owner"], name=row["name"], connection=row["connection"], client=client)

    def has_open_session(self) -> bool:
        matching = "SELECT 1 FROM cdp_addresses a JOIN sessions s ON a.owner = s.owner AND a.name IS s.name"
        return self._registry.execute(matching).fetchone() is not None

    def withdraw(self, owner: int, name: str, connection: str | None) -> None:
        statement = "DELETE FROM cdp_addresses WHERE owner = ? AND name = ? AND (connection IS NULL OR connection = ?)"
        self._registry.record(
            (_PURPOSE, owner, name), lambda: self._registry.execute(statement, owner, name, connection)
        )

    def withdraw_all_of(self, owner: int) -> None:
        self._registry.execute("DELETE FROM cdp_addresses WHERE owner = ?", owner)
