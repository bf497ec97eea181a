"""A tool's JSON schema, in the plain subset that every client accepts: no unions, references or untyped parts."""

import functools
import inspect
from typing import Any

import msgspec
import msgspec.inspect as types

from .base import Tool

Schema = dict[str, Any]
_SCALARS = {types.StrType: "string", types.IntType: "integer", types.FloatType: "number", types.BoolType: "boolean"}


def description(tool: type[Tool]) -> str:
    return inspect.cleandoc(tool.__doc__ or "")


@functools.cache
def full_schema(tool: type[msgspec.Struct]) -> Schema:
    """With the unlisted arguments, which are marked so."""
    schema = _schema(types.type_info(tool))
    if issubclass(tool, Tool) and tool.spec.read_only:
        schema["properties"].pop("once", None)
    return schema


def published_schema(tool: type[Tool]) -> Schema:
    return _without_unlisted(full_schema(tool))


def with_nullable(schema: Schema) -> Schema:
    """Marks each optional argument as OpenAPI does. smolagents reads that, and not `required`."""
    required = schema.get("required", ())
    marked = {
        name: part if name in required else {**part, "nullable": True} for name, part in schema["properties"].items()
    }
    return {**schema, "properties": marked}


def _schema(node: types.Type) -> Schema:
    match node:
        case types.Metadata():
            return {**_schema(node.type), **(node.extra_json_schema or {})}  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
        case types.UnionType():
            return _schema(next(member for member in node.types if not isinstance(member, types.NoneType)))
        case types.LiteralType():
            return {"type": "string", "enum": list(node.values)}
        case types.ListType() | types.VarTupleType():
            return {"type": "array", "items": _schema(node.item_type)}
        case types.AnyType():  # Some clients refuse a part with no type, and any value can be written as JSON text.
            return {"type": "string"}
        case types.DictType():
            return {"type": "object", "properties": {}, "additionalProperties": True}
        case types.StructType():
            # Inherited addressing comes last: readers, and models, meet a tool's own arguments first.
            fields = sorted(node.fields, key=lambda field: field.name in ("instance_id", "session", "once"))
            required = [field.name for field in fields if field.required]
            properties = {field.name: _schema(field.type) for field in fields}
            return {"type": "object", "properties": properties} | ({"required": required} if required else {})
        case _:
            return {"type": _SCALARS[type(node)]}  # pyright: ignore[reportArgumentType]


def _without_unlisted(schema: Schema) -> Schema:
    if "items" in schema:
        return {**schema, "items": _without_unlisted(schema["items"])}
    if "properties" in schema:
        listed = {name: part for name, part in schema["properties"].items() if not part.get("unlisted")}
        return {**schema, "properties": {name: _without_unlisted(part) for name, part in listed.items()}}
    return schema
