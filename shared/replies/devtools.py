"""Replies in the words and forms of chrome-devtools-mcp."""

from collections.abc import Sequence

from . import wording
from .records import LineState, Page, ShownLine, TabInfo, TabName
from .renderer import Renderer, quoted

_FIELD_ROLES = {"textbox", "searchbox", "combobox", "spinbutton", "slider", "progressbar", "meter"}
_SAME_NAMES = ("click", "handle_dialog", "hover", "press_key", "take_screenshot", "wait_for")


def _uid(ref: str) -> str:
    return f"uid=1_{ref.removeprefix('e')}"


class DevtoolsRenderer(Renderer):
    WORDS = {f"browser_{name}": name for name in _SAME_NAMES} | {
        "browser_console_messages": "list_console_messages",
        "browser_evaluate": "evaluate_script",
        "browser_file_upload": "upload_file",
        "browser_navigate": "navigate_page",
        "browser_read": "evaluate_script",
        "browser_scroll": "evaluate_script",
        "browser_select_option": "fill",
        "browser_snapshot": "take_snapshot",
        "browser_tabs": "list_pages",
        "browser_tabs_select": "select_page",
        "browser_type": "type_text",
        "find_or": "",
        "or_find": "",
        "listing_options": "fill takes any of them",
        "refs": "uids",
        "finding_others": "for the rest, use take_snapshot",
        "ref_argument": "`uid`",
    }
    RESULT_HEADING = ""
    SNAPSHOT_HEADING = "## Latest page snapshot"

    def ref(self, ref: str) -> str:
        return f"({_uid(ref)})"

    def tab_name(self, tab: TabName) -> str:
        return f"page {tab.number}"

    def tab_list(self, tabs: Sequence[TabInfo]) -> str:
        rows = ["## Pages"]
        for tab in tabs:
            mark = " [selected]" if tab.is_current else "" if tab.is_owned else " [unowned: select it to claim it]"
            template = "{url:200}" if tab.title in tab.url else "{title:100} ({url:200})"
            place = self.fill(template, {"title": " ".join(tab.title.split()), "url": tab.url})
            context = self.fill(" isolatedContext={name}", {"name": tab.context}) if tab.context else ""
            rows.append(f"{tab.name.number}: {place}{mark}{context}")
        return "\n".join(rows)

    def script_value(self, text: str) -> str:
        return f"The script returned:\n```json\n{text}\n```"

    def _state(self, state: LineState) -> str:
        if state.name in wording.STATES:
            return self.fill(wording.STATES[state.name])
        if not state.value:
            return state.name
        return f"{state.name}={self.state_value(LineState(state.name, state.value, is_text=True))}"

    def line(self, line: ShownLine, longest: int, has_children: bool = False) -> str:
        start = "  " * line.depth + self.inline(line, longest)
        return f"{start} {self.cells(line, longest)}" if line.cells else start

    def inline(self, line: ShownLine, longest: int) -> str:
        if line.note:
            return f"… {self.note(line.note)}"
        text = quoted(self.text_of(line, longest))
        if line.role.startswith("/"):
            return f"{line.role[1:]}={text}"
        words = [_uid(line.ref)] if line.ref else []
        words.append("StaticText" if line.role == "text" else self.head(line))
        if line.text and line.role in _FIELD_ROLES:
            words.append(f"value={text}")
        elif line.text:
            words.append(f"text={text}" if line.name else text)
        return " ".join([*words, *map(self._state, line.states)])

    def outline(self, lines: Sequence[ShownLine], longest: int, page: Page | None) -> list[str]:
        root = "uid=1_0 RootWebArea {title:q300} url={url:q500}"
        rows = [self.fill(root, {"title": page.title, "url": page.url})] if page else []
        for line in lines:
            if line.role.startswith("/") and rows:  # A property stands on its owner's line.
                rows[-1] += f" {self.line(line, longest).strip()}"
            else:
                rows.append(f"  {self.line(line, longest)}")
        return rows + [f"  … {advice}" for advice in self.cell_advice(lines)]
