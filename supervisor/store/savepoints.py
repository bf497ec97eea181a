"""Named copies of a session's checkpoints. Each belongs to the local user, or to one token."""

import time
from typing import Any

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.text import quote
from ...shared.wire import Entries, SeatState
from .registry import Registry

MOST_PER_OWNER = 100
MOST_BYTES = 32 * 2**20
MOST_BYTES_PER_OWNER = 512 * 2**20


class Content(msgspec.Struct, kw_only=True):
    state: SeatState
    checkpoints: dict[str, Entries] = {}
    """As in `wire.Opening`."""
    options: dict[str, Any] = {}
    """What its browser was launched with, sealed as in a plan."""
    account_id: int | None = None


class Savepoint(msgspec.Struct, kw_only=True):
    content: Content
    profile_alias: str | None = None
    saved_at: float = 0


class Summary(msgspec.Struct):
    name: str
    profile: str | None
    saved_at: str
    tabs: int
    bytes: int


class Savepoints:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def of(self, owner: int) -> list[Summary]:
        return self._registry.rows(
            Summary,
            "SELECT name, profile_alias AS profile, strftime('%Y-%m-%dT%H:%M:%SZ', saved_at, 'unixepoch') AS saved_at,"
            " tabs, length(content) AS bytes FROM savepoints WHERE owner = ? ORDER BY name",
            owner,
        )

    def save(self, owner: int, name: str, profile_alias: str | None, content: Content) -> int:
        """In place of one with that name. Gives its size."""
        data = msgspec.json.encode(content)
        others = [each for each in self.of(owner) if each.name != name]
        if len(data) > MOST_BYTES:
            problem = f"This session's state has {len(data) >> 20} MB, and a save point may have {MOST_BYTES >> 20}."
            raise FleetError(Code.TOO_LARGE, f"{problem} Close tabs, or clear what its sites have stored.")
        if len(others) >= MOST_PER_OWNER or len(data) + sum(each.bytes for each in others) > MOST_BYTES_PER_OWNER:
            problem = f"You may keep {MOST_PER_OWNER} save points, of {MOST_BYTES_PER_OWNER >> 20} MB in all."
            raise FleetError(Code.TOO_LARGE, f"{problem} Delete one, or use its name again.")
        row = {"owner": owner, "name": name, "profile_alias": profile_alias, "saved_at": time.time()}
        self._registry.upsert("savepoints", "owner, name", {**row, "tabs": len(content.state.tabs), "content": data})
        return len(data)

    def load(self, owner: int, name: str) -> Savepoint:
        row = self._registry.execute("SELECT * FROM savepoints WHERE owner = ? AND name = ?", owner, name).fetchone()
        if not row:
            raise self._missing(owner, name)
        content = msgspec.json.decode(row["content"], type=Content)
        return Savepoint(content=content, profile_alias=row["profile_alias"], saved_at=row["saved_at"])

    def delete(self, owner: int, name: str) -> None:
        if not self._registry.execute("DELETE FROM savepoints WHERE owner = ? AND name = ?", owner, name).rowcount:
            raise self._missing(owner, name)

    def delete_all_of(self, owner: int) -> None:
        self._registry.execute("DELETE FROM savepoints WHERE owner = ?", owner)

    def _missing(self, owner: int, name: str) -> FleetError:
        names = ", ".join(quote(each.name, 40) for each in self.of(owner)[:10]) or "none"
        return FleetError(Code.NOT_FOUND, f"You have no save point {quote(name, 100)}. Yours: {names}.")
