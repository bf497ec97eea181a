"""The saved cookies and storage of profiles, throwaway instances and scratch sessions."""

import functools
from typing import NamedTuple

from ...shared.errors import FleetError
from ...shared.ignoring import ignoring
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
        self._waiting: dict[CheckpointOwner, Changes] = {}
        """What the disk has refused: the last value of each key, so never more than the browser itself holds."""

    def load(self, owner: CheckpointOwner) -> Checkpoint:
        """With what waits for the disk, so that a full one does not hold up a recovery."""
        with ignoring("what the disk refuses is taken from memory", FleetError):
            self._registry.catch_up()
        distrusted = self._registry.is_waiting((owner, "distrust"))
        rows = self._registry.execute(
            "SELECT origin FROM jar_origins WHERE jar = ? AND (stale OR ?)", owner.name, distrusted
        )
        stale = {*(row[0] for row in rows), *self._unsaved(owner)}
        return Checkpoint(entries=self._entries(owner), stale_origins=[*stale])

    def _unsaved(self, owner: CheckpointOwner) -> Changes:
        if self._waiting:
            self._waiting = {each: left for each, left in self._waiting.items() if self._registry.is_waiting(each)}
        return self._waiting.get(owner, {})

    def _entries(self, owner: CheckpointOwner) -> Entries:
        entries: Entries = {}
        rows = self._registry.execute(
            "SELECT origin, key, value FROM jar_entries WHERE jar = ? ORDER BY rowid", owner.name
        )
        for origin, key, value in rows:
            entries.setdefault(origin, {})[key] = value
        for origin, items in self._unsaved(owner).items():
            merged = {**entries.get(origin, {}), **items}
            entries[origin] = {key: value for key, value in merged.items() if value is not None}
        return entries

    def store(self, owner: CheckpointOwner, changes: Changes, *, whole: bool = False) -> None:
        if whole:
            changes = self._differences(owner, changes)
        if not changes:
            return
        waiting = self._unsaved(owner)
        for origin, items in changes.items():
            earlier = waiting.setdefault(origin, {})
            came_and_went = [key for key, value in items.items() if value is None and key in earlier]
            earlier.update(items)
            for key in came_and_went:
                if not self._has(owner, origin, key):
                    del earlier[key]
        self._registry.record(owner, functools.partial(self._write, owner, waiting))
        if self._registry.is_waiting(owner):
            self._waiting[owner] = waiting

    def _has(self, owner: CheckpointOwner, origin: str, key: str) -> bool:
        found = "SELECT 1 FROM jar_entries WHERE jar = ? AND origin = ? AND key = ?"
        return bool(self._registry.execute(found, owner.name, origin, key).fetchone())

    def replace(self, owner: CheckpointOwner, entries: Entries) -> None:
        """For logins that come from elsewhere, which the browser's directory knows nothing of."""
        self._write(
            owner, {COOKIES: {}, **self._differences(owner, {origin: {**items} for origin, items in entries.items()})}
        )

    def trust_directory(self, owner: CheckpointOwner) -> None:
        """The browser has exited in good order. From here on, its directory's ledger says what that holds."""
        with ignoring("on a full disk the browser has not written everything either", FleetError):
            self._registry.catch_up()
            self._mark(owner, stale=False)

    def distrust_directory(self, owner: CheckpointOwner) -> None:
        self._registry.record((owner, "distrust"), functools.partial(self._mark, owner, stale=True))

    def _mark(self, owner: CheckpointOwner, *, stale: bool) -> None:
        self._registry.execute("UPDATE jar_origins SET stale = ? WHERE jar = ?", stale, owner.name)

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
