"""A command for each tool of the catalogue: its name, arguments, flags and help."""

import functools
import itertools
import re
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from ...shared.tools import CATALOGUE, DEVTOOLS, SessionTool, Tool, browser
from ...shared.tools.base import INTERNAL, ElementTool
from ...shared.tools.schema import Schema, description, full_schema
from ..cli.options import quiet_client_options

Arguments = dict[str, Any]
_TARGETS = {"TARGET": ("ref", "element"), "START": ("startRef", "startElement"), "END": ("endRef", "endElement")}
_REF_OR_SELECTOR = re.compile(r"(@|ref=|\[ref=)?(f\d+)?e\d+(\.\d+)?\]?$|[#.][^\W\d]|\[[\w-]+[*^$~]?=|//|[a-z-]+=\S")
_ABOUT_TARGETS = (
    '{} is a ref such as e5, an element\'s name such as "Sign in", or a selector such as #id or css=a.next.'
)
_ABOUT_FLAGS = "It also takes the flags of `browserfleet --help`, such as --profile ALIAS."
_WORD = re.compile(r"(\w+)(\?|\.\.\.)?")
_FLAG = re.compile(r"--[a-zA-Z][\w-]*(=|$)")
_DESCRIPTIONS = {
    "ref": "A ref or a selector.",
    "element": "An element's name.",
    "instance_id": "Default: the session's active instance.",
    "once": "A key of your choice. A later command with it gets this one's reply, and does nothing.",
}


def _kebab(name: str) -> str:
    return re.sub(r"[A-Z]", lambda letter: f"-{letter[0].lower()}", name).replace("_", "-")


def _usage_of(tool: type[Tool]) -> list[str]:
    """The command's name, then its positional arguments."""
    if tool.spec.shell:
        return tool.spec.shell.split()
    schema = full_schema(tool)
    plain = [
        name for name in schema.get("required", ()) if schema["properties"][name]["type"] not in ("array", "object")
    ]
    return [_kebab(tool.spec.name.removeprefix("browser_")), *["TARGET"] * issubclass(tool, ElementTool), *plain]


def _as_target(text: str, keys: tuple[str, str]) -> Arguments:
    return {keys[0] if _REF_OR_SELECTOR.match(text) else keys[1]: text}


def _form_fields(given: Arguments) -> Arguments:
    fields: list[Arguments] = []
    for pair in given["fields"]:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.UsageError(f"Write each field as NAME=VALUE or REF=VALUE, unlike {pair!r}.")
        fields.append({**_as_target(name, ("ref", "name")), "value": value})
    return {**given, "fields": fields}


def _dialog_answer(given: Arguments) -> Arguments:
    if given["accept"] not in ("accept", "dismiss"):
        raise click.UsageError(f"Answer with accept or dismiss, not {given['accept']!r}.")
    return {**given, "accept": given["accept"] == "accept"}


def _tab_action(given: Arguments) -> Arguments:
    arguments = {"action": "list", **given}
    if "index" in arguments and arguments["action"] == "new":
        arguments["url"] = arguments.pop("index")
    return arguments


_SHORTHANDS: dict[type[Tool], tuple[Callable[[Arguments], Arguments], Arguments]] = {
    browser.FillForm: (_form_fields, {"fields": "FIELD=VALUE..."}),
    browser.HandleDialog: (_dialog_answer, {"accept": "accept|dismiss"}),
    browser.Tabs: (_tab_action, {"index": "[INDEX|URL]"}),
}
"""Where a shell's words are not simply the arguments: how they become those, and what the help calls them."""


def _type_of(schema: Schema) -> click.ParamType[Any]:
    """The tool converts and checks its arguments itself."""
    return click.Choice(schema["enum"]) if "enum" in schema else click.STRING


def _option(name: str, schema: Schema, tool: type[Tool]) -> click.Option:
    flags = [f"--{_kebab(name)}", *([f"--{name}"] if _kebab(name) != name else [])]
    about = _DESCRIPTIONS.get(name) or schema.get("description", "")
    common: Arguments = {
        "help": about,
        "default": None,
        "hidden": name == "instance_id" and tool.spec.group != "management",
    }
    if schema["type"] == "boolean":
        return click.Option([f"own_{name}", *flags], is_flag=True, **common)
    if schema["type"] == "array" and schema["items"]["type"] == "string":
        return click.Option([f"own_{name}", *flags], multiple=True, type=_type_of(schema["items"]), **common)
    metavar = {"integer": "N", "number": "N", "array": "JSON", "object": "JSON"}.get(schema["type"])
    return click.Option([f"own_{name}", *flags], type=_type_of(schema), metavar=metavar, **common)


class ToolCommand(click.Command):
    def __init__(self, tool: type[Tool]) -> None:
        self.tool = tool
        name, *words = _usage_of(tool)
        properties = dict(full_schema(tool)["properties"])
        properties.pop("session", None)
        self._names = {f"own_{each}".lower(): each for each in (*properties, *_TARGETS)}
        params: list[click.Parameter] = [self._argument(word, properties) for word in words]
        params += [_option(each, schema, tool) for each, schema in properties.items()]
        params.append(click.Option(["as_json", "--json"], is_flag=True, help="Print the typed result as JSON."))
        if issubclass(tool, SessionTool):
            about = "Default: cli. Each session has its own tabs."
            params.append(click.Option(["--session"], envvar="BROWSERFLEET_SESSION", metavar="NAME", help=about))
        taken = {flag for each in params for flag in each.opts}
        self.flags = [each for each in quiet_client_options() if not taken & {*each.opts, *each.secondary_opts}]
        targets = " or ".join(word.rstrip("?") for word in words if word.rstrip("?") in _TARGETS)
        # A text may begin with a dash. `parse_args` refuses one that looks like a mistyped flag.
        super().__init__(
            name,
            params=[*params, *self.flags],
            help="\n\n".join(filter(None, [description(tool), targets and _ABOUT_TARGETS.format(targets)])),
            short_help=re.split(r"(?<=\.)\s", description(tool))[0],
            epilog=f"This is the tool {tool.spec.name}. {_ABOUT_FLAGS}",
            context_settings={"ignore_unknown_options": True},
        )

    def _argument(self, word: str, properties: dict[str, Schema]) -> click.Argument:
        """Takes it out of `properties`."""
        found = _WORD.fullmatch(word)
        assert found
        name, mark = found.groups()
        schema = {} if name in _TARGETS else properties.pop(name)
        shown = "|".join(schema["enum"]) if "enum" in schema else _kebab(name).strip("-").upper() if schema else name
        shown = {None: shown, "?": f"[{shown}]", "...": f"{shown}..."}[mark]
        return click.Argument(
            [f"own_{name}"],
            type=_type_of(schema),
            nargs=-1 if mark == "..." else 1,
            required=not mark and name not in _TARGETS,
            metavar=_SHORTHANDS[self.tool][1].get(name, shown) if self.tool in _SHORTHANDS else shown,
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {flag for each in self.get_params(ctx) for flag in (*each.opts, *each.secondary_opts)}
        valued = {
            flag for each in self.params if isinstance(each, click.Option) and not each.is_flag for flag in each.opts
        }
        words = args[: args.index("--")] if "--" in args else args
        pairs = itertools.pairwise(["", *words])
        flags = [word.partition("=")[0] for before, word in pairs if _FLAG.match(word) and before not in valued]
        for flag in flags:
            if flag not in known:
                raise click.NoSuchOption(flag, possibilities=[each for each in known if each[:4] == flag[:4]], ctx=ctx)
        has_target_as_flag = self.params[0].metavar == "TARGET" and {"--ref", "--element"} & {*flags}
        return super().parse_args(ctx, ["", *args] if has_target_as_flag else args)

    def arguments(self, context: click.Context) -> Arguments:
        """The tool's, from a command line that has been parsed."""
        arguments: Arguments = {}
        for key, value in context.params.items():
            name = self._names.get(key.lower())
            if name and value != () and context.get_parameter_source(key) is ParameterSource.COMMANDLINE:
                if name in _TARGETS and not value:
                    continue
                if name not in _TARGETS:
                    arguments[name] = list(value) if isinstance(value, tuple) else value  # pyright: ignore[reportUnknownArgumentType]
                elif any(context.params.get(f"own_{each}") for each in _TARGETS[name]):
                    raise click.UsageError(f"{value!r} is taken for {name}, which a flag names too. Give one.", context)
                else:
                    arguments |= _as_target(value, _TARGETS[name])
        return _SHORTHANDS[self.tool][0](arguments) if self.tool in _SHORTHANDS else arguments


@functools.cache
def tools_by_command() -> dict[str, type[Tool]]:
    return {_usage_of(tool)[0]: tool for tool in CATALOGUE.values() if tool.spec.group not in (DEVTOOLS, INTERNAL)}


@functools.cache
def _command_of(tool: type[Tool]) -> ToolCommand:
    return ToolCommand(tool)


def find_command(name: str) -> ToolCommand | None:
    """Also by the name of its tool, which is what replies call it."""
    tool = tools_by_command().get(name) or CATALOGUE.get(name)
    return _command_of(tool) if tool and tool.spec.group not in (DEVTOOLS, INTERNAL) else None
