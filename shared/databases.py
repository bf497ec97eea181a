"""An origin's IndexedDB as entries of a checkpoint. Schemas and records have the shape of Playwright's storage state.

| key | value |
|---|---|
| `["schema", database]` | its version, stores, indexes and key generators |
| `["record", database, store, key]` | one record |
| `["lost", database]` | why it is not saved whole: a `Cause` |
| `["untold", database]` | the same, after a recovery, until the session has been told |
| `["replace"]` | it came from a file, and takes the place of what the browser has |
| `["followed"]` | it is known, even if there is no database |
"""

import json
from collections.abc import Mapping
from typing import Any, Literal

MOST_MEGABYTES = 10
"""Of one origin's records, as JSON."""
PREFIX = "indexedDB "
"""Before an origin, names the part of a checkpoint that has its databases."""
REPLACE = '["replace"]'
FOLLOWED = '["followed"]'
Cause = Literal["too_large", "unsavable", "unread", "refused"]
Database = dict[str, Any]


def key(kind: Literal["schema", "lost", "untold"], database: str) -> str:
    return json.dumps([kind, database])


def record_prefix(*database_and_store: str) -> str:
    """A record's key goes on with its own key as JSON, and a bracket."""
    return json.dumps(["record", *database_and_store])[:-1] + ", "


def of_kind(items: Mapping[str, str], kind: Literal["schema", "lost", "untold"]) -> dict[str, Any]:
    """By the name of the database."""
    start = f'["{kind}", '
    return {json.loads(name)[1]: json.loads(value) for name, value in items.items() if name.startswith(start)}


def records(items: Mapping[str, str], database: str, store: str) -> list[str]:
    start = record_prefix(database, store)
    return [value for name, value in items.items() if name.startswith(start)]


def to_items(databases: list[Database]) -> dict[str, str]:
    items = {REPLACE: "true", FOLLOWED: "true"}
    for database in databases:
        stores: list[Any] = []
        for store in database.get("stores", []):
            stores.append({name: value for name, value in store.items() if name != "records"})
            start = record_prefix(database["name"], store["name"])
            for number, record in enumerate(store.get("records", [])):
                items[f"{start}{number}]"] = json.dumps(record)
        items[key("schema", database["name"])] = json.dumps({**database, "stores": stores})
    return items


def from_items(items: Mapping[str, str]) -> list[Database]:
    schemas = of_kind(items, "schema")
    for name, schema in schemas.items():
        for store in schema["stores"]:
            store["records"] = [json.loads(record) for record in records(items, name, store["name"])]
    return list(schemas.values())
