"""The saved cookies and localStorage of profiles, throwaway instances and scratch sessions."""

from typing import NamedTuple

from ...shared.wire import COOKIES, Changes, Checkpoint, Entries
from .registry import Registry


class CheckpointOwner(NamedTuple):
    """Whose checkpoint it is. It is deleted with any of these."""

    profile_alias: str | None = None
    instance_id: int | None = None
    session_id: str | None = None
    context: str = ""

    @property
    def name(self) -> str:
        return "/".join(str(part or "") for part in self)


class Checkpoints:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def load(self, owner: CheckpointOwner) -> Checkpoint:
        self._registry.catch_up()
        stale = self._registry.execute("SELECT origin FROM jar_origins WHERE jar = ? AND stale", owner.name)
        return Checkpoint(entries=self._entries(owner), stale_origins=[row[0] for row in stale])

    def _entries(self, owner: CheckpointOwner) -> Entries:
        entries: Entries = {}
        rows = self._registry.execute(
            "SELECT origin, key, value FROM jar_entries WHERE jar = ? ORDER BY rowid", owner.name
        )
        for origin, key, value in rows:
            entries.setdefault(origin, {})[key] = value
        return entries

    def store(self, owner: CheckpointOwner, changes: Changes, *, whole: bool = False) -> None:
        self._registry.record(
            object(), lambda: self._write(owner, self._differences(owner, changes) if whole else changes)
        )

    def replace(self, owner: CheckpointOwner, entries: Entries) -> None:
        """For logins that come from elsewhere, which the browser's directory knows nothing of."""
        self._write(
            owner, {COOKIES: {}, **self._differences(owner, {origin: {**items} for origin, items in entries.items()})}
        )

    def trust_directory(self, owner: CheckpointOwner) -> None:
        """The browser has exited in good order, and so has written everything to its own directory."""
        self._mark(owner, stale=False)

    def distrust_directory(self, owner: CheckpointOwner) -> None:
        self._mark(owner, stale=True)

    def _mark(self, owner: CheckpointOwner, *, stale: bool) -> None:
        self._registry.record(
            object(),
            lambda: self._registry.execute("UPDATE jar_origins SET stale = ? WHERE jar = ?", stale, owner.name),
        )

    def _differences(self, owner: CheckpointOwner, everything: Changes) -> Changes:
        saved = self._entries(owner)
        changes: Changes = {}
        for origin in saved.keys() | everything.keys():
            old = saved.get(origin, {})
            new = {**dict.fromkeys(old), **everything.get(origin, {})}
            if differing := {key: value for key, value in new.items() if old.get(key) != value}:
                changes[origin] = differing
        return changes

    def _write(self, owner: CheckpointOwner, changes: Changes) -> None:
        if not changes:
            return
        registry = self._registry
        name = owner.name
        registry.execute("INSERT OR IGNORE INTO jars VALUES (?, ?, ?, ?)", name, *owner[:3])
        rows = [(name, origin, key, value) for origin, items in changes.items() for key, value in items.items()]
        registry.execute_many(
            "INSERT INTO jar_entries VALUES (?, ?, ?, ?) "
            "ON CONFLICT (jar, origin, key) DO UPDATE SET value = excluded.value",
            [row for row in rows if row[3] is not None],
        )
        registry.execute_many(
            "DELETE FROM jar_entries WHERE jar = ? AND origin = ? AND key = ?",
            [row[:3] for row in rows if row[3] is None],
        )
        registry.execute_many(
            "INSERT INTO jar_origins VALUES (?, ?, 1) "
            "ON CONFLICT (jar, origin) DO UPDATE SET stale = 1 WHERE NOT stale",
            [(name, origin) for origin in changes],
        )
