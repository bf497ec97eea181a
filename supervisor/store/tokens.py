"""Bearer tokens for HTTP. Only their digests are kept."""

import hashlib
import re
import secrets

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.text import quote
from ..access.grants import Grants
from .registry import Registry


class Token(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    name: str
    grants: Grants
    created_at: str


def digest_of(secret: str) -> str:
    # A fast hash will do: a token is 256 random bits, not a password.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Tokens:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def _where(self, condition: str, *values: object) -> list[Token]:
        rows = self._registry.execute(f"SELECT id, name, grants, created_at FROM tokens WHERE {condition}", *values)
        return [msgspec.convert({**row, "grants": msgspec.json.decode(row["grants"])}, Token) for row in rows]

    def all(self) -> list[Token]:
        return self._where("1")

    def find(self, secret: str) -> Token | None:
        return next(iter(self._where("digest = ?", digest_of(secret))), None)

    def get(self, token_id: int) -> Token | None:
        return next(iter(self._where("id = ?", token_id)), None)

    def create(self, name: str, grants: Grants) -> str:
        if not re.fullmatch(r"[\w.@-]{1,64}", name):
            raise FleetError(Code.INVALID_ARGUMENT, "A token's name is up to 64 letters, digits and . _ - @.")
        if self._where("name = ?", name):
            raise FleetError(Code.CONFLICT, f"A token named {quote(name)} exists. Revoke it, or choose another name.")
        secret = f"bf_{secrets.token_urlsafe(32)}"
        self._registry.insert(
            "tokens", {"name": name, "digest": digest_of(secret), "grants": msgspec.json.encode(grants).decode()}
        )
        return secret

    def revoke(self, name: str) -> Token:
        for token in self._where("name = ?", name):
            self._registry.execute("DELETE FROM tokens WHERE id = ?", token.id)
            return token
        raise FleetError(Code.NOT_FOUND, f"There is no token {quote(name, 80)}. See `browserfleet token list`.")
