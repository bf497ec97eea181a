"""Writing calls of Playwright's API in Python and in TypeScript. A string that is no `Code` becomes a literal."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, cast

from ...shared.text import printable


class Code(str):
    pass


def _camel(name: str) -> str:
    return re.sub(r"_(.)", lambda letter: letter[1].upper(), name.rstrip("_"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


class Language(ABC):
    SUFFIX: ClassVar[str]
    FENCE: ClassVar[str]
    INDENT: ClassVar[str]
    COMMENT: ClassVar[str]
    URL_QUOTING: ClassVar[str]
    FAILURE: ClassVar[str]
    DECLARATION: ClassVar[str]
    OPEN_PAGE: ClassVar[str]

    def __init__(self) -> None:
        self.helpers: set[str] = set()
        """Those of the script's template that have been called."""

    def literal(self, value: Any) -> Code:
        if isinstance(value, Code):
            return value
        if isinstance(value, list | tuple):
            return Code(f"[{', '.join(map(self.literal, cast(list[Any], value)))}]")
        if isinstance(value, dict):
            items = cast(dict[str, Any], value).items()
            return Code("{" + ", ".join(f"{self.literal(key)}: {self.literal(each)}" for key, each in items) + "}")
        if isinstance(value, str):
            return Code(printable(json.dumps(value, ensure_ascii=False)))
        return self._constant(value)

    def call(self, receiver: str, method: str, /, *arguments: Any, **options: Any) -> Code:
        """`method` and `options` have Python's spelling. An option that is None is left out."""
        given = {name: self.literal(value) for name, value in options.items() if value is not None}
        written = ", ".join([*map(self.literal, arguments), *self._options(given)])
        return Code(f"{receiver}.{self._name(method)}({written})")

    def helper(self, name: str, /, *arguments: Any) -> Code:
        self.helpers.add(name)
        return Code(f"{name}({', '.join(map(self.literal, arguments))})")

    def comment(self, text: str) -> str:
        return f"{self.COMMENT} {one_line(text)}"

    @abstractmethod
    def _constant(self, value: object) -> Code: ...

    @abstractmethod
    def _name(self, name: str) -> str: ...

    @abstractmethod
    def _options(self, options: Mapping[str, Code]) -> list[str]: ...

    @abstractmethod
    def member(self, receiver: str, name: str) -> Code:
        """A property in Python, and a method in TypeScript."""

    @abstractmethod
    def awaited(self, call: Code) -> Code: ...

    @abstractmethod
    def later(self, call: Code) -> Code: ...

    @abstractmethod
    def function(self, source: str, *, takes_element: bool) -> Code:
        """A script for the page, as `evaluate` takes it."""

    @abstractmethod
    def statement(self, code: str) -> str: ...

    @abstractmethod
    def head(self, executable: str, values: Mapping[str, str]) -> str: ...


class Python(Language):
    SUFFIX = "py"
    FENCE = "python"
    INDENT = "    "
    COMMENT = "#"
    URL_QUOTING = 'quote({}, safe="")'
    FAILURE = "sys.exit({})"
    DECLARATION = ""
    OPEN_PAGE = "context.pages[-1] if page.is_closed() and context.pages else page"

    def _constant(self, value: object) -> Code:
        return Code(repr(value))

    def _name(self, name: str) -> str:
        return name

    def _options(self, options: Mapping[str, Code]) -> list[str]:
        return [f"{name}={value}" for name, value in options.items()]

    def member(self, receiver: str, name: str) -> Code:
        return Code(f"{receiver}.{name}")

    def awaited(self, call: Code) -> Code:
        return call

    def later(self, call: Code) -> Code:
        return Code(f"lambda: {call}")

    def function(self, source: str, *, takes_element: bool) -> Code:
        return self.literal(source)

    def statement(self, code: str) -> str:
        return code

    def head(self, executable: str, values: Mapping[str, str]) -> str:
        rows = "".join(f"    {self.literal(name)}: {self.literal(value)},\n" for name, value in values.items())
        return f"RECORDED_IN = {self.literal(executable)}\nvalues = {{\n{rows}}}"


class TypeScript(Language):
    SUFFIX = "ts"
    FENCE = "js"
    INDENT = "  "
    COMMENT = "//"
    URL_QUOTING = "encodeURIComponent({})"
    FAILURE = "throw new Error({})"
    DECLARATION = "var "
    OPEN_PAGE = "page.isClosed() ? (context.pages().at(-1) ?? page) : page"

    def _constant(self, value: object) -> Code:
        return Code(json.dumps(value))

    def _name(self, name: str) -> str:
        return _camel(name).replace("Url", "URL")

    def _options(self, options: Mapping[str, Code]) -> list[str]:
        written = ", ".join(f"{_camel(name)}: {value}" for name, value in options.items())
        return [f"{{ {written} }}"] if options else []

    def member(self, receiver: str, name: str) -> Code:
        return Code(f"{receiver}.{name}()")

    def awaited(self, call: Code) -> Code:
        return Code(f"await {call}")

    def later(self, call: Code) -> Code:
        return Code(f"() => {call}")

    def function(self, source: str, *, takes_element: bool) -> Code:
        """It stays a string, so that it can never run outside the page."""
        element = "element" if takes_element else ""
        result = f'typeof value === "function" ? value({element}) : value'
        parameters = "element, source" if takes_element else "source"
        return Code(
            f"({parameters}) => {{ const value = (0, eval)(source); return {result}; }}, {self.literal(source)}"
        )

    def statement(self, code: str) -> str:
        return f"{code};"

    def head(self, executable: str, values: Mapping[str, str]) -> str:
        rows = "".join(f"  {self.literal(name)}: {self.literal(value)},\n" for name, value in values.items())
        return f"const RECORDED_IN = {self.literal(executable)};\nconst values: Record<string, string> = {{\n{rows}}};"


LANGUAGES: dict[str, type[Language]] = {"python": Python, "typescript": TypeScript}
