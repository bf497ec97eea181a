"""The two ways to word a reply: as @playwright/mcp does, and as chrome-devtools-mcp does."""

import re
from collections.abc import Sequence

from ..shared.text import RESULT_HEADING, quote
from . import outline
from .outline import LONGEST_TEXT, Line, RefFor

_FIELD_ROLES = {"textbox", "searchbox", "combobox", "spinbutton", "slider", "progressbar", "meter"}
_DEVTOOLS_WORDS = {
    ", or browser_find": "",
    "browser_find or ": "",
    "browser_tabs select": "select_page",
    "browser_tabs": "list_pages",
    "browser_console_messages": "list_console_messages",
    "browser_evaluate": "evaluate_script",
    "browser_file_upload": "upload_file",
    "browser_navigate": "navigate_page",
    "browser_select_option": "fill",
    "browser_snapshot with its ref lists them": "fill takes any of them",
    "browser_snapshot": "take_snapshot",
    "browser_type": "type_text",
    "`ref`": "`uid`",
    **{f"browser_{name}": name for name in ("click", "handle_dialog", "hover", "take_screenshot", "wait_for")},
}
_FROM_A_PAGE = r'"(?:[^"\\]|\\.)*"|(?<!\S)\S*/\S*'
"""Quoted text, addresses and paths."""
_REWORDED = re.compile(rf"{_FROM_A_PAGE}|(?:{'|'.join(map(re.escape, _DEVTOOLS_WORDS))})(?!(?<=\w)\w)|\[ref=e(\d+)\]")
_STATE = re.compile(r'\[(\w+)(?:=("(?:[^"\\]|\\.)*"|[^\]]*))?\]')


def _devtools_state(found: re.Match[str]) -> str:
    name, value = found.groups()
    if not value:
        return name
    return f"{name}={value}" if value.startswith('"') else f'{name}="{value}"'


class Vocabulary:
    result_heading = RESULT_HEADING
    snapshot_heading = "### Snapshot"

    def reword(self, text: str) -> str:
        """Our own sentences are written with @playwright/mcp's names."""
        return text

    def tab_name(self, index: int, number: int) -> str:
        return f"tab {index}"

    def format_line(self, line: Line, ref: str) -> str:
        return outline.format_line(line, ref)

    def page(self, title: str, url: str, lines: Sequence[Line], ref_for: RefFor, longest: int) -> str:
        return outline.render(lines, ref_for, longest)


class Devtools(Vocabulary):
    result_heading = ""
    snapshot_heading = "## Latest page snapshot"

    def reword(self, text: str) -> str:
        return _REWORDED.sub(
            lambda found: f"(uid=1_{found[1]})" if found[1] else _DEVTOOLS_WORDS.get(found[0], found[0]), text
        )

    def tab_name(self, index: int, number: int) -> str:
        return f"page {number}"

    def format_line(self, line: Line, ref: str, longest: int = LONGEST_TEXT) -> str:
        indent, text = "  " * line.depth, quote(line.text, longest)
        if not line.role:
            return f"{indent}… {self.reword(line.text)}"
        if line.role.startswith("/"):
            return f"{indent}{line.role[1:]}={text}"
        words = [f"uid=1_{ref[1:]}" * bool(ref), "StaticText" if line.role == "text" else line.head]
        if line.text:
            words.append(f"value={text}" if line.role in _FIELD_ROLES else f"text={text}" if line.name else text)
        states = _STATE.sub(_devtools_state, line.states)
        return indent + " ".join(filter(None, words)) + self.reword(states)

    def page(self, title: str, url: str, lines: Sequence[Line], ref_for: RefFor, longest: int) -> str:
        rows = [f"uid=1_0 RootWebArea {quote(title, 300)} url={quote(url, 500)}"]
        for line in lines:
            row = self.format_line(line, ref_for(line) if line.takes_ref else "", longest)
            rows.append(f" {row.strip()}" if line.role.startswith("/") else f"\n  {row}")
        return "".join(rows)


PLAYWRIGHT = Vocabulary()
VOCABULARIES = {"playwright": PLAYWRIGHT, "devtools": Devtools()}
