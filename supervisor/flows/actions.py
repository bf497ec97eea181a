"""From a session's steps to what it did that worked, in the default tools' terms wherever they have one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from ...shared.replies.masking import MASK
from ...shared.tools import CATALOGUE, BrowserTool
from ...shared.traces import Effect, Trace
from ..history.places import aim_for, given_in
from ..history.records import EVENT, OK, SCRIPT_CONNECTED, TOOK_OVER, Browser, Part, Step

_READS_THAT_STAY = (
    "browser_read", "browser_get", "browser_wait_for", "wait_for", "browser_pdf_save", "browser_verify_element_visible",
    "browser_verify_text_visible", "browser_verify_list_visible",
)  # fmt: skip
_PICTURES = ("browser_take_screenshot", "take_screenshot")
_FILE_KEYS = ("filename", "filePath")
_LEFT_OUT_KEYS = ("instance_id", "once", "includeSnapshot", "pageId", "timeout", "offset")
_FOR_THE_AGENT = ("browser_install", "browser_request_human", "performance_", "lighthouse_", "browser_video_")


@dataclass(kw_only=True)
class Action:
    tool: str
    arguments: dict[str, Any]
    trace: Trace
    number: int
    """Of its step in history."""
    browser: Browser
    secret_names: dict[int, str] = field(default_factory=dict[int, str])
    reply: str = ""
    waited: float = 0
    """The seconds since the action before, if the agent kept looking at the page meanwhile."""


def actions_in(steps: Sequence[Step], notes: list[str]) -> list[Action]:
    """`notes` gets what a flow of these will lack."""
    actions: list[Action] = []
    last_ended = 0.0
    has_looked = False
    for step in steps:
        notes += _gaps_in(step)
        for part in step.record.parts:
            action = _action(step, part)
            if action and _is_merely_reading(action):
                has_looked = True
                if actions and actions[-1].trace.effect.is_pending:
                    _add_late_effect(actions[-1], action.trace)
            elif action:
                if actions and action.tool in ("browser_wait_for", "wait_for"):
                    _drop_passing_words(actions[-1], action.trace)
                if actions and (has_looked or actions[-1].trace.effect.is_pending):
                    action.waited = step.started_at - last_ended
                actions += _in_default_terms(action)
                last_ended = step.started_at + (step.record.seconds or 0)
                has_looked = False
    return _joined(actions)


def _gaps_in(step: Step) -> Iterator[str]:
    record = step.record
    if step.outcome == EVENT and record.reply == TOOK_OVER:
        yield f"A person drove at step {step.number} of the session. What they did is not in this flow."
    if step.outcome == EVENT and record.reply == SCRIPT_CONNECTED:
        yield f"A script connected at step {step.number} of the session. What it did is not in this flow."
    if step.outcome == EVENT or not issubclass(CATALOGUE.get(record.tool, object), BrowserTool):
        return
    is_read_only = CATALOGUE[record.tool].spec.read_only
    if step.outcome in ("outcome_unknown", "timeout", "cancelled") and not is_read_only:
        yield f"Step {step.number} of the session ({record.tool}) may have had an effect, and is left out."
    if record.tool == "browser_savepoint" and any(
        part.arguments.get("action") in ("restore", "reset") for part in record.parts
    ):
        yield f"Step {step.number} of the session started it anew. A flow does not, so export from the step after."
    if record.is_private and not is_read_only:
        yield "Steps in a person's own Chrome were not recorded. Start browserfleet with --record steps for those."


def _action(step: Step, part: Part) -> Action | None:
    trace = part.trace
    if not trace or part.tool.startswith(_FOR_THE_AGENT):
        return None
    arguments = {key: value for key, value in part.arguments.items() if key not in _LEFT_OUT_KEYS}
    if not trace.is_done:
        key = "fields" if "fields" in arguments else "elements"
        aims = [(each, aim_for(trace, given_in(each))) for each in arguments.get(key, [])]
        arguments[key] = [each for each, aim in aims if aim and aim.is_filled]
        if not arguments[key]:  # The agent goes on from the field at which a form failed.
            return None
    if part.arguments.get("offset"):  # The first part stands for the whole.
        return None
    return Action(
        tool=part.tool,
        arguments=arguments,
        trace=trace,
        number=step.number,
        browser=step.record.browser,
        secret_names=part.secret_names,
        reply=part.reply or (step.record.reply if step.outcome == OK else ""),
    )


def _is_merely_reading(action: Action) -> bool:
    if action.tool == "browser_tabs":
        return action.arguments["action"] == "list"
    if action.tool in _PICTURES:
        return not any(key in action.arguments for key in _FILE_KEYS)
    return CATALOGUE[action.tool].spec.read_only and action.tool not in _READS_THAT_STAY


def _add_late_effect(action: Action, later: Trace) -> None:
    """What showed while the page was still at work was no result yet."""
    if later.effect.has_changed:
        effect = msgspec.structs.replace(action.trace.effect, shown=later.effect.shown, is_pending=False)
        action.trace = msgspec.structs.replace(action.trace, effect=effect, url=later.url)


def _drop_passing_words(action: Action, waiting: Trace) -> None:
    effect = action.trace.effect
    lasting = [shown for shown in effect.shown if shown.text not in waiting.effect.gone]
    action.trace = msgspec.structs.replace(action.trace, effect=msgspec.structs.replace(effect, shown=lasting))


def _in_default_terms(action: Action) -> list[Action]:
    """A file that it saved gets a free name in each run, and what it read into one is extracted."""
    given = action.arguments
    if "filename" in given and CATALOGUE[action.tool].spec.paths.get("filename") == "write":
        del given["filename"]
    if action.tool in ("take_screenshot", "evaluate_script"):
        given.pop("filePath", None)

    def turned(tool: str, **arguments: Any) -> Action:
        return replace(action, tool=tool, arguments={key: each for key, each in arguments.items() if each is not None})

    def beforehand(tool: str, effect: Effect | None = None, **arguments: Any) -> Action:
        trace = msgspec.structs.replace(action.trace, url="", effect=effect or Effect())
        return replace(turned(tool, **arguments), trace=trace)

    tab = action.trace.tab
    match action.tool:
        case "select_page" | "close_page":
            return [turned("browser_tabs", action=action.tool.removesuffix("_page"), index=tab)]
        case "new_page":
            return [
                turned("browser_tabs", action="new", url=given["url"], isolatedContext=given.get("isolatedContext"))
            ]
        case "navigate_page" if given.get("type", "url") == "url":
            found = [turned("browser_navigate", url=given.get("url"))]
        case "navigate_page" if given["type"] == "back":
            found = [turned("browser_navigate_back")]
        case "click" | "hover":
            found = [turned(f"browser_{action.tool}", ref=given["uid"], doubleClick=given.get("dblClick"))]
        case "drag":
            found = [turned("browser_drag", startRef=given["from_uid"], endRef=given["to_uid"])]
        case "fill" | "fill_form":
            fields = [{"ref": each["uid"], "value": each["value"]} for each in given.get("elements", [given])]
            found = [turned("browser_fill_form", fields=fields)]
        case "press_key":
            found = [turned("browser_press_key", key=given["key"])]
        case "handle_dialog":
            accept = given["action"] == "accept"
            found = [turned("browser_handle_dialog", accept=accept, promptText=given.get("promptText"))]
        case "upload_file":
            paths = [*filter(None, [given.get("filePath")]), *given.get("filePaths", [])]
            click = beforehand("browser_click", Effect(chooser=True), ref=given["uid"])
            found = [click, turned("browser_file_upload", paths=paths)]
        case "resize_page":
            found = [turned("browser_resize", **given)]
        case "wait_for" if len(given["text"]) == 1:
            found = [turned("browser_wait_for", text=given["text"][0])]
        case "evaluate_script" if "function" in given and "format" not in given and len(given.get("args", [])) < 2:
            found = [
                turned("browser_evaluate", function=given["function"], ref=next(iter(given.get("args", [])), None))
            ]
        case _:
            found = [action]
    return found if tab is None else [beforehand("browser_tabs", action="select", index=tab), *found]


def _joined(actions: list[Action]) -> list[Action]:
    """Without needless changes of tab, and with a password that was pressed key by key as one step."""
    kept: list[Action] = []
    tab: float | None = 0
    for action in actions:
        if action.tool == "browser_tabs":
            index = action.arguments.get("index") if action.arguments["action"] == "select" else None
            if index is not None and index == tab:
                continue
            tab = index
        elif action.trace.effect.tab or action.tool == "browser_close":
            tab = None
        if action.tool == "browser_press_key" and action.arguments["key"] == MASK:
            action = replace(action, tool="type_text", arguments={"text": MASK})
            if kept and (kept[-1].tool, kept[-1].arguments) == (action.tool, action.arguments):
                continue
        kept.append(action)
    while kept and kept[-1].tool == "browser_close":
        kept.pop()
    return kept
