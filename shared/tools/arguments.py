"""Turning what a client sent into a tool's typed arguments."""

import contextlib
import difflib
import json
from collections.abc import Iterable, Mapping
from typing import Any, cast

import msgspec

from ..errors import Code, FleetError
from ..text import clip, quote, well_formed
from . import CATALOGUE
from .base import INTERNAL, SEE_TOOLS, Tool
from .schema import Schema, full_schema


def find_tool(name: str) -> type[Tool]:
    if (tool := CATALOGUE.get(name)) and tool.spec.group != INTERNAL:
        return tool
    raise FleetError(Code.UNKNOWN_TOOL, f"There is no tool {quote(name)}.{suggestion(name, CATALOGUE)} {SEE_TOOLS}")


def suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name[:100], list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def parse(tool: type[Tool], arguments: Mapping[str, Any]) -> Tool:
    schema = full_schema(tool)
    if stand_in := tool.spec.null_means:
        choices = [name for name, part in schema["properties"].items() if stand_in in part.get("enum", ())]
        arguments = {
            name: stand_in if value is None and name in choices else value for name, value in arguments.items()
        }
    try:
        return msgspec.convert(coerce(dict(arguments), schema, tool.spec.spellings), tool, strict=False)
    except msgspec.ValidationError as error:
        problem = clip(str(error).replace("`$.", "`"), 300)
        raise FleetError(Code.INVALID_ARGUMENT, f"{problem}. {tool.spec.name} takes: {signature(schema)}.") from None


def signature(schema: Schema) -> str:
    def shape(part: Schema) -> str:
        if "items" in part:
            return f"[{shape(part['items'])}]"
        return f"{{{signature(part)}}}" if part.get("properties") else "|".join(part.get("enum", [part["type"]]))

    required = schema.get("required", ())
    parts = [f"{name}{'*' * (name in required)} ({shape(part)})" for name, part in schema["properties"].items()]
    return ", ".join(parts) or "no arguments"


def coerce(value: Any, schema: Schema, spellings: Mapping[str, str]) -> Any:
    """Undoes what clients do to arguments: values sent as strings, and null for an absent one."""
    kind = schema["type"]
    if kind == "string":
        # Strings pass untouched, so that "1.50" and "null" are typed as they are.
        return well_formed(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and kind in ("array", "object"):
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(decoded := json.loads(value), list | dict):
                value = cast(Any, decoded)
    if kind == "array":
        items = cast(list[Any], value) if isinstance(value, list) else [value]
        return [coerce(item, schema["items"], spellings) for item in items]
    if isinstance(value, dict) and schema.get("properties") is not None and "additionalProperties" not in schema:
        return _coerce_fields(cast(dict[str, Any], value), schema["properties"], spellings)
    return cast(Any, value)


def _coerce_fields(given: dict[str, Any], known: dict[str, Schema], spellings: Mapping[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for written, value in given.items():
        name = written if written in known else spellings.get(written, written)
        if name not in known:
            raise msgspec.ValidationError(
                f"Unknown argument {quote(written, 60)}.{suggestion(name, known)}".rstrip(".")
            )
        if value is not None:
            value = coerce(value, known[name], spellings)
            if fields.setdefault(name, value) != value:
                raise msgspec.ValidationError(f"`{name}` is given twice, under two spellings, with different values")
    return fields
