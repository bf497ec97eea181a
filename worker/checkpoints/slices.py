"""Cutting a large change into messages that are each written quickly."""

import json
from collections.abc import Iterator

from ...shared import databases
from ...shared.wire import Changes

SLICE_BYTES = 128 * 2**10
ROW_BYTES = 256
"""An entry costs the registry as much time as this much text."""
_TORN = databases.key("lost", "*")


def slices(changes: Changes) -> Iterator[Changes]:
    """Databases that are cut count as lost until their last slice, since the worker may die in between."""
    current: Changes = {}
    size = 0
    for part, items in changes.items():
        is_cut = False
        for key, value in items.items():
            weight = ROW_BYTES + len(key) + len(value or "")
            if current and size + weight > SLICE_BYTES:
                if part in current and part.startswith(databases.PREFIX):
                    current[part][_TORN] = json.dumps("unread")
                    is_cut = True
                yield current
                current = {}
                size = 0
            current.setdefault(part, {})[key] = value
            size += weight
        if is_cut:
            current[part][_TORN] = None
    if current:
        yield current
