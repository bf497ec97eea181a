"""`{{Name}}` stands for a parameter's value, `{{*}}` for any text, and `{{{{` for two braces."""

import re
from collections.abc import Callable, Iterator
from typing import Any, cast

from ...shared.wildcards import ANY

OPEN = "*"
_PLACEHOLDER = re.compile(r"\{\{\{\{|\{\{([^{}]+)\}\}")


def placeholder(name: str) -> str:
    return "{{" + name + "}}"


def escaped(text: str) -> str:
    return text.replace("{{", "{{{{").replace(ANY, placeholder(OPEN))


def pieces(template: str) -> Iterator[tuple[str, str | None]]:
    """Each run of plain text, with the name in the placeholder after it."""
    position = 0
    for found in _PLACEHOLDER.finditer(template):
        text = template[position : found.start()]
        yield (text, found[1]) if found[1] else (text + "{{", None)
        position = found.end()
    yield template[position:], None


def sole_name(template: str) -> str | None:
    found = _PLACEHOLDER.fullmatch(template)
    return found[1] if found else None


def filled(template: str, value_of: Callable[[str], str]) -> str:
    """What a value itself holds is never taken for a placeholder."""
    return "".join(text + (ANY if name == OPEN else value_of(name) if name else "") for text, name in pieces(template))


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_texts(each, change) for each in cast(list[Any], value)]
    if isinstance(value, dict):
        return {key: map_texts(each, change) for key, each in cast(dict[str, Any], value).items()}
    return value
