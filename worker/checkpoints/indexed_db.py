"""Keeping IndexedDB in the checkpoint, and putting it back."""

import itertools
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ...shared import databases
from ...shared.databases import FOLLOWED, MOST_MEGABYTES, PREFIX, REPLACE, Cause
from ...shared.replies.records import Phrase, phrase
from .documents import Document, ScriptFailed
from .saved import Saved

FEW_RECORDS = 100
"""A database that is too large with more than these is not read again until it has fewer."""
_CAUSES: dict[Cause, Phrase] = {
    "too_large": phrase("its origin has over {most} MB", most=MOST_MEGABYTES),
    "unsavable": phrase("it has values that cannot be copied, such as a non-extractable key"),
    "unread": phrase("its last changes could not be read"),
    "refused": phrase("the browser refused some of its data"),
}
Written = dict[str, Counter[str]]
"""For each database, how often a write to each store was heard of."""


class _Store(msgspec.Struct, rename="camel"):
    reading: int
    count: int
    size: int
    unsavable: bool
    next_key: float | None


@dataclass
class _Database:
    version: int = 0
    stores: dict[str, _Store] = field(default_factory=dict[str, _Store])
    too_large_at: int | None = None


class Databases:
    def __init__(self, saved: Saved) -> None:
        self._saved = saved
        self.has_directory = False
        """Then the browser keeps them itself, and only those from a storage state file are followed, for that file."""
        self.unread: dict[str, Written] = {}
        self._known: defaultdict[str, dict[str, _Database]] = defaultdict(dict)
        self._readings = itertools.count(1)
        self._news: list[Phrase] = []

    def start(self, *, has_directory: bool) -> None:
        self.has_directory = has_directory
        for part in [] if has_directory else [PREFIX + origin for origin in self.origins]:
            for name, cause in databases.of_kind(self._saved.of(part), "lost").items():
                lost = {databases.key("lost", name): None, databases.key("untold", name): json.dumps(cause)}
                self._saved.update(part, lost)

    def follows(self, origin: str) -> bool:
        return not self.has_directory or bool(self._saved.of(PREFIX + origin))

    @property
    def origins(self) -> set[str]:
        return {part.removeprefix(PREFIX) for part in self._saved.entries if part.startswith(PREFIX)}

    def are_replaced(self, origin: str) -> bool:
        return REPLACE in self._saved.of(PREFIX + origin)

    def mark(self, origin: str, database: str | None, store: str) -> None:
        written = self.unread.setdefault(origin, {})
        if database is not None:
            written.setdefault(database, Counter())[store] += 1

    def lost_in(self, origin: str) -> list[Phrase]:
        untold = databases.of_kind(self._saved.of(PREFIX + origin), "untold")
        return [
            phrase(
                "the IndexedDB database {name:q80} did not come back whole ({cause})", name=name, cause=_CAUSES[cause]
            )
            for name, cause in untold.items()
        ]

    def acknowledge_loss(self, origin: str) -> None:
        untold = databases.of_kind(self._saved.of(PREFIX + origin), "untold")
        self._saved.update(PREFIX + origin, {databases.key("untold", name): None for name in untold})

    def take_news(self) -> list[Phrase]:
        news = self._news
        self._news = []
        return news

    async def restore(self, document: Document, *, is_first: bool) -> bool:
        """Whether there was anything to put back."""
        part = PREFIX + document.origin
        items = self._saved.of(part)
        if not items:
            return False
        self._known.pop(document.origin, None)
        present: list[str] = await document.call("listDatabases")
        # With no directory, those are the empty ones of an init script, or of a page that came too early.
        if present and (REPLACE in items or (is_first and not self.has_directory)):
            await document.delete_databases()
            present = []
        missing = {name: each for name, each in databases.of_kind(items, "schema").items() if name not in present}
        for name, schema in missing.items():
            records = [databases.records(items, name, store["name"]) for store in schema["stores"]]
            try:
                is_whole = await document.call("writeDatabase", schema=schema, records=records)
            except ScriptFailed:
                is_whole = False
            if not is_whole:
                self._saved.update(part, {databases.key("untold", name): json.dumps("refused")})
        self._saved.update(part, {REPLACE: None})
        return bool(missing)

    def give_up(self, origin: str) -> None:
        """Until a reading succeeds, a recovery must not pass the old records off as the present ones."""
        names = [*self.unread.get(origin, {})] or [*self._known[origin]] or [""]
        lost = databases.of_kind(self._saved.of(PREFIX + origin), "lost")
        marks = {databases.key("lost", name): json.dumps("unread") for name in names if name not in lost}
        self._saved.update(PREFIX + origin, marks)

    async def read(self, document: Document, listeners: int) -> None:
        """Each of the `listeners` has heard of every write. A failure leaves the origin unread."""
        origin = document.origin
        written = self.unread.pop(origin, {})
        try:
            names: list[str] = await document.call("listDatabases")
            items = self._saved.of(PREFIX + origin)
            for name in {*databases.of_kind(items, "schema"), *databases.of_kind(items, "lost")} - {*names}:
                self._forget(origin, name, None)
            # Those that are too large come last, and get the room that is left.
            for name in sorted(names, key=lambda name: databases.key("lost", name) in items):
                writes = {store: heard / max(listeners, 1) for store, heard in written.get(name, Counter()).items()}
                await self._read_database(document, name, writes)
        except BaseException:
            for name, stores in written.items():
                self.unread.setdefault(origin, {}).setdefault(name, Counter()).update(stores)
            self.unread.setdefault(origin, {})
            raise

    async def _read_database(self, document: Document, name: str, writes: dict[str, float]) -> None:
        origin = document.origin
        known = self._known[origin].get(name, _Database())
        others = [each for other, each in self._known[origin].items() if other != name]
        reading = next(self._readings)
        found = await document.call(
            "readDatabase",
            name=name,
            known={"version": known.version, "stores": msgspec.to_builtins(known.stores), "changed": writes},
            room=MOST_MEGABYTES * 2**20 - sum(store.size for each in others for store in each.stores.values()),
            reading=reading,
            tooLargeAt=known.too_large_at,
        )
        if found is None:
            self._forget(origin, name, None)
        elif found.get("tooLarge"):
            self._forget(origin, name, "too_large")
            at = min(found["count"], known.too_large_at or found["count"])
            self._known[origin][name] = _Database(too_large_at=at if at > FEW_RECORDS else None)
        elif found["stores"] or found["schema"]["version"] != known.version or self._cause(origin, name) == "unread":
            self._keep(origin, name, found, known, reading)

    def _keep(self, origin: str, name: str, found: dict[str, Any], before: _Database, reading: int) -> None:
        schema = found["schema"]
        names = {store["name"] for store in schema["stores"]}
        stores = {each: store for each, store in before.stores.items() if each in names}
        items = self._saved.of(PREFIX + origin)
        old_schema = json.loads(items.get(databases.key("schema", name), '{"stores": []}'))
        emptied = {store["name"] for store in old_schema["stores"]} - names
        emptied |= {store["name"] for store in found["stores"] if store["whole"]}
        starts = tuple(databases.record_prefix(name, store) for store in emptied)
        changes: dict[str, str | None] = {key: None for key in items if key.startswith(starts)} if starts else {}
        for store in found["stores"]:
            start = databases.record_prefix(name, store["name"])
            changes |= {f"{start}{key}]": record for key, record in store["changes"]}
            stores[store["name"]] = _Store(
                reading, store["count"], store["size"], store["unsavable"], store.get("nextKey")
            )
        for store in schema["stores"]:
            if next_key := stores[store["name"]].next_key:
                store["nextKey"] = next_key
        self._known[origin][name] = _Database(schema["version"], stores)
        self._saved.update(PREFIX + origin, {**changes, databases.key("schema", name): json.dumps(schema)})
        self._note_loss(origin, name, "unsavable" if any(store.unsavable for store in stores.values()) else None)

    def _forget(self, origin: str, name: str, cause: Cause | None) -> None:
        self._known[origin].pop(name, None)
        start = databases.record_prefix(name)
        keys = [key for key in self._saved.of(PREFIX + origin) if key.startswith(start)]
        # A storage state that is written from this must show that the database has gone.
        gone = {**dict.fromkeys([*keys, databases.key("schema", name)]), FOLLOWED: "true"}
        self._saved.update(PREFIX + origin, gone)
        self._note_loss(origin, name, cause)

    def _cause(self, origin: str, name: str) -> Cause | None:
        return json.loads(self._saved.of(PREFIX + origin).get(databases.key("lost", name), "null"))

    def _note_loss(self, origin: str, name: str, cause: Cause | None) -> None:
        if cause and cause != self._cause(origin, name) and not self.has_directory:
            template = "The IndexedDB database {name:q80} of {origin} would not survive a crash: {cause}."
            template += " A profile keeps all of it."
            self._news.append(phrase(template, name=name, origin=origin, cause=_CAUSES[cause]))
        self._saved.update(PREFIX + origin, {databases.key("lost", name): cause and json.dumps(cause)})
