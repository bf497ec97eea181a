"""Joins JavaScript modules into one expression, since DevTools runs scripts and users need not have Node.

It takes the forms that this folder uses: `import { a, b } from "./file.js";` at the start of a line, and `export`
before a constant, a function, a class or a list of names.
"""

import re
from pathlib import Path

_IMPORT = re.compile(r'^import (\{[\w\s,]*\}) from "(\.[^"]+)";$', re.MULTILINE)
_DECLARATION = re.compile(r"^export ((?:const|class|function|async function) (\w+))", re.MULTILINE)
_NAME_LIST = re.compile(r"^export \{([\w\s,]*)\};$", re.MULTILINE)
_COMMENT_LINES = re.compile(r"^[ ]*(?://[^\n]*|/\*\*(?:(?!\*/).)*\*/)\n", re.MULTILINE | re.DOTALL)
_UNLINKED = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)


def link(entry: Path) -> str:
    """An expression that runs `entry`, after all that it imports, and gives its exports."""
    names: dict[Path, str] = {}
    definitions: list[str] = []

    def add(file: Path, importers: tuple[Path, ...]) -> str:
        if file in importers:
            raise ValueError(f"These modules import each other: {', '.join(each.name for each in importers)}")
        if file in names:
            return names[file]

        def bind(statement: re.Match[str]) -> str:
            return f"const {statement[1]} = {add((file.parent / statement[2]).resolve(), (*importers, file))};"

        source = _IMPORT.sub(bind, _COMMENT_LINES.sub("", file.read_text(encoding="utf-8")))
        exports = [name for _, name in _DECLARATION.findall(source)] + _NAME_LIST.findall(source)
        source = _NAME_LIST.sub("", _DECLARATION.sub(r"\1", source))
        if unlinked := _UNLINKED.search(source):
            raise ValueError(f"{file.name} has a form that the linker does not take: {unlinked[0]}")
        names[file] = f"module{len(names)}"
        definitions.append(f"const {names[file]} = (() => {{\n{source}\nreturn {{ {', '.join(exports)} }};\n}})();\n")
        return names[file]

    result = add(entry.resolve(), ())
    return f'(() => {{\n"use strict";\n{"".join(definitions)}return {result};\n}})()'
