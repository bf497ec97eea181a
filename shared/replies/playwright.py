"""Replies in the words and forms of @playwright/mcp."""

from collections.abc import Sequence

from . import wording
from .records import LineState, Page, ShownLine, TabInfo, TabName
from .renderer import Renderer, quoted

_TOOLS = (
    "click", "console_messages", "evaluate", "file_upload", "handle_dialog", "hover", "navigate", "press_key", "read",
    "scroll", "select_option", "snapshot", "tabs", "take_screenshot", "type", "wait_for",
)  # fmt: skip


class PlaywrightRenderer(Renderer):
    WORDS = {f"browser_{name}": f"browser_{name}" for name in _TOOLS} | {
        "browser_tabs_select": "browser_tabs select",
        "find_or": "browser_find or ",
        "or_find": ", or browser_find",
        "listing_options": "browser_snapshot with its ref lists them",
        "refs": "refs",
        "finding_others": "for the rest, use `element` or browser_snapshot",
        "ref_argument": "`ref`",
    }
    RESULT_HEADING = "### Result\n"
    SNAPSHOT_HEADING = "### Snapshot"

    def ref(self, ref: str) -> str:
        return f"[ref={ref}]"

    def tab_name(self, tab: TabName) -> str:
        return f"tab {tab.index}"

    def tab_list(self, tabs: Sequence[TabInfo]) -> str:
        if not tabs:
            return self.fill("You have no open tabs. Open a page with {browser_navigate}.")
        rows = ["### Tabs"]
        for tab in tabs:
            mark = " (current)" if tab.is_current else "" if tab.is_owned else " (unowned: select it to claim it)"
            place = self.fill("{title:q100} {url:200}", {"title": tab.title, "url": tab.url})
            context = self.fill(" isolatedContext={name}", {"name": tab.context}) if tab.context else ""
            rows.append(f"- {tab.name.index}:{mark} {place}{context}")
        return "\n".join(rows)

    def _state(self, state: LineState) -> str:
        if state.name in wording.STATES:
            return self.fill(wording.STATES[state.name])
        return f"[{state.name}={self.state_value(state)}]" if state.value else f"[{state.name}]"

    def _start(self, line: ShownLine) -> str:
        return " ".join([self.head(line), *map(self._state, line.states), *([self.ref(line.ref)] if line.ref else [])])

    def inline(self, line: ShownLine, longest: int) -> str:
        if line.note:
            return f"… {self.note(line.note)}"
        return f"{self._start(line)}: {quoted(self.text_of(line, longest))}" if line.text else self._start(line)

    def line(self, line: ShownLine, longest: int, has_children: bool = False) -> str:
        indent = "  " * line.depth
        if line.note:
            return f"{indent}- … {self.note(line.note)}"
        start = f"{indent}- {self._start(line)}"
        if line.cells:
            return f"{start}: {self.cells(line, longest)}"
        if not line.text:
            return f"{start}:" if has_children else start
        text = self.text_of(line, longest)
        # Quoting keeps the white space of code, and keeps a page from starting a line or a row's cells of its own.
        is_bare = text == " ".join(text.split()) and not (line.role == "row" and "|" in text)
        return f"{start}: {text if is_bare else quoted(text)}"

    def outline(self, lines: Sequence[ShownLine], longest: int, page: Page | None) -> list[str]:
        next_depths = [*(line.depth for line in lines[1:]), 0]
        rows = [self.line(line, longest, depth > line.depth) for line, depth in zip(lines, next_depths, strict=False)]
        return rows + [f"- … {advice}" for advice in self.cell_advice(lines)]
