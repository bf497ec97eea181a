"""A flow as a plain Playwright script."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ...shared.text import well_formed
from ...shared.traces import Aim, FlowTarget
from .flow import Flow, FlowStep
from .languages import Code, Language
from .locators import Locators

_SECTION = re.compile(r"^@@(\w+) ?(\w*)\n", re.MULTILINE)
_TOGGLES = ("checkbox", "radio", "switch")
_HEIGHTS = {"on": 0.5, "before": 0.15, "after": 0.85}
_SCROLL = """(element) => {
  const scrolls = (each) =>
    each.scrollHeight > each.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(each).overflowY);
  const box = [element, ...element.querySelectorAll("*")].find(scrolls);
  (box ?? document.scrollingElement).scrollBy(%s);
}"""
_DISTANCES = {
    "down": "0, element.clientHeight", "up": "0, -element.clientHeight", "right": "element.clientWidth, 0",
    "left": "-element.clientWidth, 0", "top": "0, -1e9", "bottom": "0, 1e9",
}  # fmt: skip
PAGE = Code("page")


def _with_arguments(given: dict[str, Any]) -> str:
    """Playwright passes only one argument to a function."""
    if not given.get("args"):
        return given["function"]
    element = "element, " if "target" in given else ""
    function = given["function"].rstrip().removesuffix(";")
    return f"({element.rstrip(', ')}) => ({function}\n)({element}...{json.dumps(given['args'])})"


class NoEquivalent(Exception):
    pass


class StepWriter:
    def __init__(self, language: Language, flow: Flow, *, inlines_values: bool = False) -> None:
        self._language = language
        self._locators = Locators(language, flow, inlines_values=inlines_values)
        self._aims: Iterator[Aim] = iter(())
        self._kind = ""

    def _locator(self, holder: dict[str, Any], key: str = "target") -> Code:
        if key not in holder:
            raise NoEquivalent
        aim = next(self._aims)
        self._kind = aim.kind
        return self._locators.locator(msgspec.convert(holder[key], FlowTarget), aim)

    def calls(self, step: FlowStep) -> list[Code]:
        """Each is to be awaited. The last one gives what the step extracts."""
        self._aims = iter(step.aims)
        call = self._language.call
        text = self._locators.text
        given = step.arguments
        match step.tool.removeprefix("browser_"):
            case "navigate":
                return [call(PAGE, "goto", text(given["url"], is_url=True))]
            case "navigate_back":
                return [call(PAGE, "go_back")]
            case "navigate_forward":
                return [call(PAGE, "go_forward")]
            case "reload":
                return [call(PAGE, "reload")]
            case "navigate_page":
                return [call(PAGE, "reload" if given["type"] == "reload" else "go_forward")]
            case "click" if given.keys() == {"target"} and given["target"].get("role") in _TOGGLES:
                return [self._language.helper("tick", self._locator(given))]
            case "click":
                options = {"button": given.get("button"), "modifiers": given.get("modifiers")}
                return [call(self._locator(given), "dblclick" if given.get("doubleClick") else "click", **options)]
            case "hover":
                return [call(self._locator(given), "hover")]
            case "drag":
                ends = [self._locator(given, key) for key in ("startTarget", "endTarget")]
                return [self._language.helper("drag", PAGE, *ends, _HEIGHTS[given.get("position", "on")])]
            case "type":
                calls = [self._entering(given, "text")]
                return [*calls, call("page.keyboard", "press", "Enter")] if given.get("submit") else calls
            case "fill_form":
                return [self._entering(field, "value") for field in given["fields"]]
            case "select_option":
                return [self._entering(given, "values")]
            case "press_key":
                return [self._pressing(given["key"])] * given.get("repeat", 1)
            case "type_text":
                return [
                    call("page.keyboard", "type", text(given["text"])),
                    *map(self._pressing, filter(None, [given.get("submitKey")])),
                ]
            case "file_upload":
                return [call("chooser", "set_files", self._several(given.get("paths", "")) if "paths" in given else [])]
            case "wait_for" if step.tool == "browser_wait_for":
                return list(self._waiting(given))
            case "verify_text_visible":
                return [self._shows(given["text"])]
            case _:
                return self._other_calls(step)

    def _other_calls(self, step: FlowStep) -> list[Code]:
        language = self._language
        call = language.call
        given = step.arguments
        match step.tool.removeprefix("browser_"):
            case "read" if "file" not in given:
                return [
                    call(self._locator(given) if "target" in given else call(PAGE, "locator", "body"), "inner_text")
                ]
            case "evaluate":
                script = language.function(_with_arguments(given), takes_element="target" in given)
                return [call(self._locator(given) if "target" in given else PAGE, "evaluate", script)]
            case "scroll":
                area = self._locator(given) if "target" in given else call(PAGE, "locator", "html")
                script = " ".join((_SCROLL % _DISTANCES[given.get("direction", "down")]).split())
                return [call(area, "evaluate", language.function(script, takes_element=True))]
            case "take_screenshot" if "target" not in given and "uid" not in given:
                return [call(PAGE, "screenshot", path="screenshot.png", full_page=given.get("fullPage"))]
            case "pdf_save":
                return [call(PAGE, "pdf", path="page.pdf")]
            case "resize":
                return [call(PAGE, "set_viewport_size", {key: int(given[key]) for key in ("width", "height")})]
            case "mouse_click_xy" if given.keys() == {"x", "y"}:
                return [call("page.mouse", "click", given["x"], given["y"])]
            case "mouse_move_xy":
                return [call("page.mouse", "move", given["x"], given["y"])]
            case "close":
                return [call(PAGE, "goto", "about:blank")]
            case _:
                raise NoEquivalent

    def _pressing(self, key: str) -> Code:
        return self._language.call("page.keyboard", "press" if key.isascii() else "insert_text", key)

    def _several(self, template: str) -> Code:
        return self._language.helper("several", self._locators.text(template))

    def _entering(self, holder: dict[str, Any], key: str) -> Code:
        language = self._language
        field = self._locator(holder)
        if "secret" in holder:
            return language.call(field, "fill", language.helper("secret", holder["secret"].upper()))
        value = self._locators.text(holder[key])
        match self._kind:
            case "select":
                return language.call(field, "select_option", self._several(holder[key]))
            case "dropdown" if key != "text":
                return language.helper("choose", PAGE, field, self._several(holder[key]))
            case "toggle":
                return language.call(field, "set_checked", Code(f'{value} == "true"'), force=True)
            case "slider":
                return language.helper("slide", field, value)
            case "editor" if not holder.get("slowly"):
                return language.helper("write", PAGE, field, value)
            case _:
                by_keys = holder.get("slowly") or self._kind in ("segment", "segments")
                return language.call(field, "press_sequentially" if by_keys else "fill", value)

    def _shows(self, template: str, *, is_shown: bool = True) -> Code:
        return self._language.helper("shows", PAGE, self._locators.pattern(template), *([] if is_shown else [False]))

    def _waiting(self, given: dict[str, Any]) -> Iterator[Code]:
        call = self._language.call
        if "text" in given:
            yield self._shows(given["text"])
        if "textGone" in given:
            yield self._shows(given["textGone"], is_shown=False)
        if "url" in given:
            yield call(PAGE, "wait_for_url", self._locators.pattern(given["url"].replace("*", "{{*}}")))
        if "target" in given:
            yield call(self._locator(given), "wait_for", state="hidden" if given.get("state") == "hidden" else None)
        if given.get("quiet"):
            yield call(PAGE, "wait_for_load_state", "networkidle")
        if given.keys() == {"time"}:
            yield call(PAGE, "wait_for_timeout", round(given["time"] * 1000))

    def statements(self, step: FlowStep, following: FlowStep | None) -> Iterator[str]:
        """With the checks of its effect. Playwright must know how to answer a dialog before that opens."""
        language = self._language
        if step.tool == "browser_tabs":
            yield from self._changing_tabs(step.arguments)
        elif step.tool != "browser_handle_dialog":
            if following and following.tool == "browser_handle_dialog":
                text = following.arguments.get("promptText")
                answer = [following.arguments["accept"], *([self._locators.text(text)] if text else [])]
                yield language.awaited(language.helper("answer", PAGE, *answer))
            *first, last = self.calls(step) or [language.call(PAGE, "wait_for_load_state")]
            yield from map(language.awaited, first)
            yield self._with_outcome(step, last)
        if step.expect.url and "url" not in step.arguments:
            yield language.awaited(language.call(PAGE, "wait_for_url", self._locators.pattern(step.expect.url)))
        yield from (language.awaited(self._shows(text)) for text in step.expect.shows)

    def _with_outcome(self, step: FlowStep, call: Code) -> str:
        language = self._language

        def during(source: str, event: str) -> Code:
            return language.awaited(language.helper("during", Code(source), event, language.later(call)))

        if step.expect.chooser:
            return f"{language.DECLARATION}chooser = {during(PAGE, 'filechooser')}"
        if step.expect.download:
            return language.awaited(language.helper("keep", during(PAGE, "download")))
        if step.expect.tab:
            return during("context", "page")
        return (f"extracted[{language.literal(step.name)}] = " if step.name else "") + language.awaited(call)

    def _changing_tabs(self, given: dict[str, Any]) -> Iterator[str]:
        language = self._language
        pages = language.member("context", "pages")
        chosen = f"{pages}[{int(given['index'])}]" if "index" in given else PAGE
        if given["action"] == "new":
            yield f"page = {language.awaited(language.call('context', 'new_page'))}"
            if url := given.get("url"):
                yield language.awaited(language.call(PAGE, "goto", self._locators.text(url, is_url=True)))
        elif given["action"] == "select":
            yield f"page = {chosen}"
        else:
            yield language.awaited(language.call(chosen, "close"))
            yield f"page = {language.OPEN_PAGE}"


def write_script(flow: Flow, language: Language, executable: str) -> tuple[str, list[str]]:
    """The script, and what it lacks. At a step that it cannot do, it ends with an error."""
    writer = StepWriter(language, flow)
    notes = list(flow.notes)
    if flow.profile:
        notes.append(f"It was recorded in the profile {flow.profile}. Give its logins in STORAGE_STATE.")
    rows: list[str] = []
    for number, (step, following) in enumerate(zip(flow.steps, [*flow.steps[1:], None], strict=True), 1):
        try:
            rows += map(language.statement, list(writer.statements(step, following)))
        except NoEquivalent:
            notes.append(problem := f"Step {number} ({step.tool}) has to be written by hand.")
            failure = language.FAILURE.format(language.literal(problem))
            rows += [language.comment(json.dumps(step.as_json())), language.statement(failure)]
    values = {name: value for name, value in flow.parameters.items() if isinstance(value, str)}
    insertions = {
        "head": "\n".join([*map(language.comment, notes), language.head(executable, values)]) + "\n",
        "steps": "".join(f"{language.INDENT}{row}\n" for row in rows),
    }
    script, *sections = _SECTION.split(
        Path(__file__).with_name(f"script.{language.SUFFIX}.template").read_text("utf-8")
    )
    for kind, name, text in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        if kind != "helper" or name in language.helpers:
            script += insertions.get(kind, "") + text
    return well_formed(script), notes
