"""The OpenAPI description of the routes for tools, sessions and files, made from the catalogue."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ...shared import VERSION
from ...shared.errors import HTTP_STATUS, Code
from ...shared.replies.structured import StepData
from ...shared.settings import OWN_SETTINGS, ClientSettings
from ...shared.tools import BrowserTool, Tool
from ...shared.tools.schema import description, full_schema

Json = dict[str, Any]
_SCHEMAS = "#/components/schemas/"
_PARAMETERS = "#/components/parameters/"
_TEXT: Json = {"type": "string"}
_BINARY: Json = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class Picture(msgspec.Struct):
    mime_type: str
    data: bytes


class Reply(StepData):
    """What a browser tool answers."""

    text: str
    images: list[Picture]


class Failure(msgspec.Struct):
    error: Code
    message: str
    outcome: dict[str, Any] | msgspec.UnsetType = msgspec.UNSET


class File(msgspec.Struct):
    name: str
    bytes: int
    modified: float
    url: str


class Files(msgspec.Struct):
    files: list[File]


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}


def _operation(name: str, summary: str, responses: Json, **more: object) -> Json:
    failed = {"$ref": "#/components/responses/Failure"}
    return {"operationId": name, "summary": summary, **more, "responses": {**responses, "4XX": failed, "5XX": failed}}


def _tool_path(tool: type[Tool], parameters: Sequence[str]) -> Json:
    is_of_browser = issubclass(tool, BrowserTool)
    answer = {"$ref": f"{_SCHEMAS}Reply"} if is_of_browser else {"type": "object"}
    operation = _operation(
        tool.spec.name,
        description(tool),
        {"200": {"description": "It was done.", "content": _json(answer)}},
        tags=[tool.spec.group],
        parameters=[{"$ref": _PARAMETERS + name} for name in parameters],
        requestBody={
            "required": "required" in full_schema(tool),
            "content": _json({"$ref": _SCHEMAS + tool.spec.name}),
        },
    )
    return {"post": operation}


def _standard(schema: Any) -> Any:
    """Without our own marks."""
    if isinstance(schema, list):
        return [_standard(each) for each in schema]  # pyright: ignore[reportUnknownVariableType]
    if not isinstance(schema, dict):
        return schema
    items: Json = schema  # pyright: ignore[reportUnknownVariableType]
    return {key: _standard(part) for key, part in items.items() if key != "unlisted" and (key, part) != ("type", "any")}


def _query_parameters() -> Json:
    settings = msgspec.json.schema(ClientSettings)["$defs"]["ClientSettings"]["properties"]
    schemas: Json = {
        "session": {**_TEXT, "description": "The session, unless the body names one. Default: `default`."},
        "deadline": {"type": "number", "exclusiveMinimum": 0, "description": "Seconds that this call may take."},
        **{name: settings[name] for name in OWN_SETTINGS},
    }
    parameters: Json = {}
    for name, schema in schemas.items():
        plain = {key: part for key, part in schema.get("anyOf", [schema])[0].items() if key != "default"}
        about = schema["description"]
        parameters[name] = {"name": name, "in": "query", "description": about, "schema": plain, "explode": False}
    return parameters


def _other_paths() -> Json:
    name = [{"name": "name", "in": "path", "required": True, "schema": _TEXT}]
    listing = {"200": {"description": "The newest first.", "content": _json({"$ref": f"{_SCHEMAS}Files"})}}
    stored = {"201": {"description": "It is stored.", "content": _json({"type": "object"})}}
    ended = {"204": {"description": "It has ended, or there was none."}}
    return {
        "/api/sessions/{name}": {"delete": _operation("end_session", "End a session.", ended, parameters=name)},
        "/files": {"get": _operation("list_files", "List this token's files.", listing)},
        "/files/{name}": {
            "parameters": name,
            "get": _operation("get_file", "Fetch a file.", {"200": {"description": "The file.", "content": _BINARY}}),
            "put": _operation("put_file", "Store a file for an upload.", stored, requestBody={"content": _BINARY}),
        },
    }


def describe_api(tools: Sequence[type[Tool]], server: str) -> Json:
    _, schemas = msgspec.json.schema_components([Reply, Failure, Files], ref_template=_SCHEMAS + "{name}")
    schemas |= {tool.spec.name: {**_standard(full_schema(tool)), "additionalProperties": False} for tool in tools}
    parameters = _query_parameters()
    statuses = ", ".join(f"`{code}` {status}" for code, status in HTTP_STATUS.items())
    failure = {"description": f"By `error`: {statuses}. Without a valid token: 401."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "browserfleet", "version": VERSION},
        "servers": [{"url": server}],
        "security": [{"token": []}],
        "paths": {
            **{f"/api/tools/{tool.spec.name}": _tool_path(tool, [*parameters]) for tool in tools},
            **_other_paths(),
        },
        "components": {
            "schemas": schemas,
            "parameters": parameters,
            "responses": {"Failure": {**failure, "content": _json({"$ref": f"{_SCHEMAS}Failure"})}},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
