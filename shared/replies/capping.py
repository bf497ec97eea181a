"""Making a reply fit its limit, which is in bytes of UTF-8."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from ..text import byte_size

T = TypeVar("T")
PAGING_BYTES = 200


def _start_of(text: str, size: int) -> str:
    return text.encode(errors="replace")[: max(0, size)].decode(errors="ignore")


def cap(text: str, limit: int, whole_size: int = 0) -> str:
    """`whole_size` is given if `text` is only the start of what there is."""
    size = whole_size or byte_size(text)
    if size <= limit:
        return text
    note = f"\n[Cut: this is {size:,} bytes and the limit is {limit:,}. Ask for less, or save it with `filename`.]"
    return _start_of(_start_of(text, limit - len(note)) + note, limit)


def rows_that_fit(rows: Sequence[str], limit: int) -> int:
    """How many of them, from the first, with a line break each."""
    for number, row in enumerate(rows):
        limit -= byte_size(row) + 1
        if limit < 0:
            return number
    return len(rows)


@dataclass(frozen=True)
class Listed(Generic[T]):
    """A long list, of which only the items on the page that is asked for are made into JSON."""

    items: Sequence[T]
    shown: Callable[[T], Any]


def page_of_json(data: dict[str, Listed[Any]], offset: int, limit: int) -> dict[str, Any]:
    """`data` is one list under its name. A cut one says where the next page begins."""
    ((name, listed),) = data.items()
    items = listed.items
    rest: list[Any] = []
    rows: list[str] = []
    size = byte_size(json.dumps({name: []})) - 2
    for item in items[offset:]:
        rest.append(listed.shown(item))
        rows.append(json.dumps(rest[-1], ensure_ascii=False) + " ")
        size += byte_size(rows[-1]) + 1
        if size > limit:
            break
    else:
        return {name: rest}
    count = rows_that_fit(rows, limit - PAGING_BYTES)
    page = rest[:count] or [fit_json(rest[0], limit - PAGING_BYTES)]
    following = offset + len(page)
    if following == len(items):
        return {name: page}
    note = f"This list was cut to fit {limit:,} bytes. Call again with offset={following}."
    return {name: page, "total": len(items), "next_offset": following, "cut": note}


def fit_json(data: dict[str, Any], limit: int) -> dict[str, Any]:
    """Past the limit, the largest list loses its last items or text its end, so that what is left is still JSON."""

    def size(value: object) -> int:
        return byte_size(json.dumps(value, ensure_ascii=False))

    if size(data) <= limit:
        return data
    note = {"cut": f"This reply was cut to fit {limit:,} bytes. Narrow the request, or raise --max-reply."}
    kept = dict(data)
    while kept and (excess := size(kept | note) - limit) > 0:
        key = max(kept, key=lambda name: size(kept[name]))
        if isinstance(kept[key], str | list) and kept[key]:
            largest = cast(str | list[Any], kept[key])
            share = max(0, 1 - excess / size(largest))
            kept[key] = largest[: min(len(largest) - 1, int(len(largest) * share))]
        else:
            del kept[key]
    return kept | note
