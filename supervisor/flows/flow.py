"""A flow, and its file. docs/flows.md describes the format."""

import contextlib
import json
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, cast
from urllib.parse import quote as quote_url
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from ...shared.errors import Code, FleetError
from ...shared.text import clip, quote
from ...shared.tools import BrowserTool, Tool, management
from ...shared.tools.arguments import find_tool, parse, suggestion
from ...shared.traces import Aim, Expectation, FlowTarget
from ...shared.wildcards import ANY
from .placeholders import filled, map_texts, sole_name

VERSION = 1
MOST_BYTES = 8 * 2**20
MOST_STEPS = 5_000
PATIENCE = 10
TARGET_KEYS = ("target", "startTarget", "endTarget", "uid")
TEXT_KEYS = ("text", "textGone", "value", "promptText", "element", "name")
LIST_KEYS = ("values", "paths")
"""With these and `url`, the only arguments that have placeholders. A script never has."""
EXTRACTIONS = ("browser_read", "browser_get", "browser_evaluate", "browser_call", "browser_run_code", "evaluate_script")
CARRYING = ("browser_type", "browser_fill_form", "browser_select_option", "type_text", *EXTRACTIONS)
"""If a page writes during one of these, it may be saving a value. One that writes as it loads has none yet."""
_REPEATABLE = (
    "browser_type", "browser_fill_form", "browser_select_option", "browser_navigate", "browser_navigate_back",
    "browser_navigate_forward", "browser_reload", "browser_tabs", "browser_close", "type_text",
)  # fmt: skip
_AIMED = ("browser_click", "browser_hover", "browser_type", "browser_select_option", "browser_drop")
_HEAD = ("notes", "profile", "account", "ephemeral")
_WIDTH = 120


class Secret(Struct, frozen=True, forbid_unknown_fields=True):
    secret: str
    """Its name in --secrets or --secret."""


class _Directions(Struct, kw_only=True):
    """The keys of a step that are no arguments of its tool."""

    tool: str
    expect: Expectation = Expectation()
    name: str = msgspec.field(default="", name="as")
    repeatable: bool | None = None
    patience: Annotated[float, Meta(ge=0, le=3_600)] = PATIENCE


class _File(Struct, kw_only=True, forbid_unknown_fields=True):
    version: int
    notes: list[str] = []
    profile: str | None = None
    account: int | None = None
    ephemeral: bool = False
    parameters: dict[str, Any] = {}
    steps: Annotated[list[dict[str, Any]], Meta(min_length=1, max_length=MOST_STEPS)]


@dataclass(kw_only=True)
class FlowStep:
    tool: str
    arguments: dict[str, Any]
    expect: Expectation = field(default_factory=Expectation)
    name: str = ""
    """Of what it extracts."""
    repeatable: bool | None = None
    patience: float = PATIENCE
    aims: list[Aim] = field(default_factory=list[Aim])
    """What a script needs to know of its targets, in their order. No file has these."""

    @property
    def may_be_repeated(self) -> bool:
        """Whether it sends nothing that must arrive only once."""
        return is_repeatable(self.tool, self.arguments) if self.repeatable is None else self.repeatable

    def with_values(self, values: Mapping[str, str]) -> tuple[dict[str, Any], Expectation]:
        expected = map_texts(msgspec.to_builtins(self.expect), lambda text: filled(text, values.__getitem__))
        return _filled_arguments(self.arguments, values.__getitem__), msgspec.convert(expected, Expectation)

    def as_json(self) -> dict[str, Any]:
        directions = {
            "as": self.name or None,
            "expect": msgspec.to_builtins(self.expect) or None,
            "repeatable": self.repeatable,
            "patience": None if self.patience == PATIENCE else self.patience,
        }
        return {
            "tool": self.tool,
            **self.arguments,
            **{key: each for key, each in directions.items() if each is not None},
        }


def is_repeatable(tool: str, arguments: Mapping[str, Any]) -> bool:
    """An address that is made of a row's values may well be a form's."""
    if arguments.get("submit") or arguments.get("submitKey") or "{{" in arguments.get("url", ""):
        return find_tool(tool).spec.read_only
    spec = find_tool(tool).spec
    return spec.read_only or spec.harmless or spec.name in _REPEATABLE


@dataclass(kw_only=True)
class Flow:
    steps: list[FlowStep]
    parameters: dict[str, str | Secret | None] = field(default_factory=dict[str, Any])
    """Each with its value if none is given."""
    notes: list[str] = field(default_factory=list[str])
    profile: str | None = None
    account: int | None = None
    ephemeral: bool = False

    @property
    def secrets(self) -> dict[str, str]:
        """The name of each secret, by its parameter."""
        return {name: value.secret for name, value in self.parameters.items() if isinstance(value, Secret)}

    @property
    def starts_afresh(self) -> bool:
        first = self.steps[0]
        return find_tool(first.tool).spec.starts_afresh or bool(first.arguments.get("url"))

    def parameter_named(self, written: str) -> str | None:
        if written in self.parameters:
            return written
        alike = [name for name in self.parameters if _loosely(name) == _loosely(written)]
        return alike[0] if len(alike) == 1 else None

    def by_parameter(self, given: Mapping[str, object]) -> dict[str, str]:
        values: dict[str, str] = {}
        for written, value in given.items():
            if not (name := self.parameter_named(written)):
                known = ", ".join(map(quote, self.parameters)) or "none"
                problem = f"The flow has no parameter {quote(written)}.{suggestion(written, self.parameters)}"
                raise FleetError(Code.INVALID_ARGUMENT, f"{problem} It has: {known}. Nothing was done.")
            values[name] = as_text(value)
        return values

    def values_for(self, given: Mapping[str, object], secrets: Mapping[str, str]) -> dict[str, str]:
        values = self.by_parameter(given)
        for name, usual in self.parameters.items():
            value = values.get(name, secrets.get(usual.secret) if isinstance(usual, Secret) else usual)
            if value is None:
                way = f", or the secret {usual.secret} with --secrets FILE" if isinstance(usual, Secret) else ""
                problem = f"The parameter {quote(name)} has no value, so nothing was done."
                raise FleetError(Code.INVALID_ARGUMENT, f"{problem} Give it one{way}.")
            values[name] = value.replace(ANY, "")
        return values

    def move_to(self, origin: str) -> None:
        """From the origin of its first address."""
        wanted = urlsplit(origin)
        if not (wanted.scheme and wanted.netloc) or wanted.path.strip("/"):
            raise FleetError(Code.INVALID_ARGUMENT, f"{quote(origin)} is no origin, such as https://example.com:8443.")
        with_urls = [step for step in self.steps if "://" in step.arguments.get("url", "")]
        old = with_urls and urlsplit(str(with_urls[0].arguments["url"]))[:2]
        for step in with_urls:
            if (parts := urlsplit(str(step.arguments["url"])))[:2] == old:
                step.arguments["url"] = parts._replace(scheme=wanted.scheme, netloc=wanted.netloc).geturl()

    def as_json(self) -> dict[str, Any]:
        head = {name: getattr(self, name) for name in _HEAD}
        return {
            "version": VERSION,
            **{key: value for key, value in head.items() if value},
            "parameters": msgspec.to_builtins(self.parameters),
            "steps": [step.as_json() for step in self.steps],
        }

    def as_text(self) -> str:
        return _laid_out(self.as_json(), 0, 0) + "\n"


def _loosely(name: str) -> str:
    return "".join(character for character in name.casefold() if character.isalnum())


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _laid_out(value: Any, depth: int, lead: int) -> str:
    """What fits on a line stays on one."""
    line = json.dumps(value, ensure_ascii=False)
    if not (isinstance(value, dict | list) and value) or (depth > 1 and lead + len(line) < _WIDTH):
        return line
    indent = "  " * (depth + 1)
    if isinstance(value, list):
        members = [(indent, each) for each in cast(list[Any], value)]
    else:
        items = cast(dict[str, Any], value).items()
        members = [(f"{indent}{json.dumps(key, ensure_ascii=False)}: ", each) for key, each in items]
    rows = ",\n".join(start + _laid_out(each, depth + 1, len(start)) for start, each in members)
    return f"{line[0]}\n{rows}\n{'  ' * depth}{line[-1]}"


def _filled_arguments(arguments: Mapping[str, Any], value_of: Callable[[str], str]) -> dict[str, Any]:
    def fill(text: str) -> str:
        return filled(text, value_of)

    result: dict[str, Any] = {}
    for key, value in arguments.items():
        if key in TARGET_KEYS:
            target = msgspec.convert(map_texts(value, fill), FlowTarget)
            if not (target.role or target.name or target.text or target.selector):
                raise FleetError(Code.INVALID_ARGUMENT, f"`{key}` names nothing. Give it a `role`, `name` or `text`.")
            result[key] = target.as_ref()
        elif key == "fields":
            fields = msgspec.convert(value, list[dict[str, Any]])
            result[key] = [_filled_arguments(each, value_of) for each in fields]
        elif key in LIST_KEYS and isinstance(value, str):
            result[key] = _as_list(fill(value))
        elif key == "url" and isinstance(value, str) and not sole_name(value):
            result[key] = filled(value, lambda name: quote_url(value_of(name), safe=""))
        else:
            result[key] = map_texts(value, fill) if key in (*TEXT_KEYS, *LIST_KEYS, "url") else value
    return result


def _as_list(text: str) -> list[str]:
    """Several values of one parameter are written as a JSON list."""
    with contextlib.suppress(msgspec.DecodeError):
        return msgspec.json.decode(text, type=list[str])
    return [text]


def read_flow(content: bytes, source: str) -> Flow:
    if len(content) > MOST_BYTES:
        raise FleetError(Code.TOO_LARGE, f"{source} is over {MOST_BYTES >> 20} MB, which no flow is. Split it.")
    try:
        data = json.loads(content, object_pairs_hook=_without_repeats)
    except UnicodeError:
        raise FleetError(Code.INVALID_ARGUMENT, f"{source} is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        advice = "JSON has straight quotes, no comments, and no comma before a closing bracket."
        raise FleetError(Code.INVALID_ARGUMENT, f"{source} is not valid JSON: {error}. {advice}") from None
    return flow_from(data, source)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{quote(key)} is given twice")
        found[key] = value
    return found


def flow_from(data: object, source: str) -> Flow:
    """Checks all of it, so that a mistake in the last step is found before the first has run."""
    version = cast(dict[str, Any], data).get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        problem = f"{source} is a flow of version {version}, and this browserfleet reads {VERSION}."
        raise FleetError(Code.VERSION_MISMATCH, f"{problem} Upgrade browserfleet.")
    with _blaming(source):
        file = msgspec.convert(data, _File)
        parameters = {name: _usual_value(value) for name, value in file.parameters.items()}
    steps: list[FlowStep] = []
    for number, written in enumerate(file.steps, 1):
        with _blaming(f"Step {number} of {source}"):
            steps.append(_step_from(written, parameters))
    return Flow(steps=steps, parameters=parameters, **{name: getattr(file, name) for name in _HEAD})


def _usual_value(value: Any) -> str | Secret | None:
    if isinstance(value, dict):
        return msgspec.convert(value, Secret)
    return None if value is None else as_text(value)


@contextlib.contextmanager
def _blaming(what: str) -> Generator[None]:
    try:
        yield
    except (msgspec.ValidationError, FleetError) as error:
        cause = error.message if isinstance(error, FleetError) else f"{clip(str(error), 300)}."
        advice = "Correct it; docs/flows.md has the format. Nothing was done."
        raise FleetError(Code.INVALID_ARGUMENT, f"{what} is not right: {cause} {advice}") from None


def _step_from(written: dict[str, Any], parameters: Mapping[str, object]) -> FlowStep:
    directions = msgspec.convert(written, _Directions)
    kind: type[Tool] = find_tool(directions.tool)
    if not issubclass(kind, BrowserTool | management.LaunchBrowser) or kind.spec.stands_alone:
        raise FleetError(Code.INVALID_ARGUMENT, f"{kind.spec.name} cannot be a step of a flow.")
    arguments = {key: each for key, each in written.items() if key not in _Directions.__struct_encode_fields__}
    if odd := arguments.keys() & {"ref", "startRef", "endRef", "session", "instance_id", "once"}:
        raise FleetError(Code.INVALID_ARGUMENT, f"`{min(odd)}` has no meaning in a flow.")
    if kind.spec.name in _AIMED and "target" not in arguments:
        raise FleetError(Code.INVALID_ARGUMENT, f"{kind.spec.name} needs a `target`.")
    step = FlowStep(
        tool=kind.spec.name,
        arguments=arguments,
        expect=directions.expect,
        name=directions.name,
        repeatable=directions.repeatable,
        patience=directions.patience,
    )
    try:
        parse(kind, step.with_values(dict.fromkeys(parameters, "x"))[0])
    except KeyError as error:
        name = str(error.args[0])
        problem = f"There is no parameter {quote(name)}.{suggestion(name, parameters)}"
        raise FleetError(Code.INVALID_ARGUMENT, problem) from None
    return step
