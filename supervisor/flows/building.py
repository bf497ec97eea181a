"""Making a flow of a session's steps."""

import dataclasses
import itertools
import json
import math
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.replies.masking import MASK
from ...shared.text import quote
from ...shared.traces import Aim, Expectation, FlowTarget, Trace
from ..history.places import Given, aim_for, given_in, typed_places
from ..history.records import Browser, Step
from .actions import Action, actions_in
from .expectations import accepted_requests, expectation_of
from .flow import CARRYING, EXTRACTIONS, MOST_STEPS, PATIENCE, TEXT_KEYS, Flow, FlowStep, is_repeatable
from .parameters import Parameters, name_of_field
from .placeholders import OPEN, escaped, map_texts, placeholder

MOST_PATIENCE = 600
_NAMING_KEYS = {
    "target": ("ref", "element"),
    "startTarget": ("startRef", "startElement"),
    "endTarget": ("endRef", "endElement"),
}
_TYPING = ("browser_type", "browser_fill_form", "browser_select_option")
_DATA_ROLES = ("option", "cell", "gridcell", "row", "listitem", "treeitem")
_FIXED_START = re.compile(r"[^{:\uff1a]+?([:\uff1a]|(?=\{\{))")
_ID = re.compile(r"\w*\d{3}\w*")


class _NoTarget(Exception):
    pass


def build_flow(steps: Sequence[Step], last: int | None = None) -> Flow:
    notes: list[str] = []
    actions = actions_in(steps, notes)[-(last or 0) :]
    if not actions:
        reasons = " ".join(dict.fromkeys(notes))
        raise FleetError(
            Code.NOT_FOUND, f"The session has no action that worked, so there is no flow. {reasons}".strip()
        )
    if len(actions) > MOST_STEPS:
        problem = f"That is {len(actions):,} actions, and a flow has {MOST_STEPS:,} at most."
        raise FleetError(Code.TOO_LARGE, f"{problem} Export a part of the session.")
    builder = Builder(notes)
    browser = actions[0].browser
    flow_steps = builder.steps_for(_without_corrections(_from_an_address(actions)))
    if not flow_steps:
        raise FleetError(Code.NOT_FOUND, f"No step of the session can be repeated. {' '.join(notes)}")
    return Flow(
        steps=flow_steps,
        parameters=builder.parameters.all,
        notes=list(dict.fromkeys(notes)),
        profile=browser.profile,
        account=browser.account,
        ephemeral=browser.is_copy,
    )


def _from_an_address(actions: list[Action]) -> list[Action]:
    """A part of a session starts where its first action found the page."""
    first = actions[0]
    url = first.trace.url_before
    if first.arguments.get("url") or not url.startswith(("http", "file")):
        return actions
    going = Action(
        tool="browser_navigate", arguments={"url": url}, trace=Trace(url=url), number=0, browser=first.browser
    )
    return [going, *actions]


def _only_enters(action: Action) -> bool:
    plain = not (action.arguments.get("submit") or action.arguments.get("slowly"))
    return action.tool in _TYPING and plain and not action.trace.effect.requests


def _without_corrections(actions: list[Action]) -> list[Action]:
    """A value that was replaced before anything was done with it would be a second parameter of one field."""
    kept: list[Action] = []
    replaced: list[FlowTarget] = []
    for action in reversed(actions):
        given = action.arguments
        holders: list[dict[str, Any]] = given.get("fields", [given]) if action.tool in _TYPING else []
        aims = [aim_for(action.trace, given_in(holder)) for holder in holders]
        if not _only_enters(action):
            replaced = []
        elif any(aim and aim.target in replaced for aim in aims):
            holders = [each for each, aim in zip(holders, aims, strict=True) if not (aim and aim.target in replaced)]
            if not holders:
                continue
            if not action.secret_names:  # Those go by their place.
                action = dataclasses.replace(action, arguments={"fields": holders})
        if not action.arguments.get("slowly"):
            replaced += [aim.target for aim in aims if aim and not aim.kind]
        kept.append(action)
    return kept[::-1]


def _routine_requests(actions: list[Action]) -> set[str]:
    """Those that came with many unlike steps, such as one that saves the layout, or counts visits."""
    causes: dict[str, set[str]] = {}
    for action in actions:
        for request in accepted_requests(action.trace.effect, Parameters()):
            causes.setdefault(request, set()).add(f"{action.tool} {[aim.target.name for aim in action.trace.aims]}")
    return {request for request, unlike in causes.items() if len(unlike) > 2}


class Builder:
    def __init__(self, notes: list[str]) -> None:
        self.parameters = Parameters()
        self._notes = notes
        self._last_target = FlowTarget()
        self._made_ids: set[str] = set()
        self._names: set[str] = set()
        self._routine: set[str] = set()

    def steps_for(self, actions: list[Action]) -> list[FlowStep]:
        steps: list[FlowStep] = []
        self._routine = _routine_requests(actions)
        browser = actions[0].browser if actions else Browser()
        for index, action in enumerate(actions):
            if action.browser != browser:
                browser = action.browser
                launch = {"profile_alias": browser.profile, "account_id": browser.account, "ephemeral": browser.is_copy}
                steps.append(FlowStep(tool="launch_browser", arguments={k: v for k, v in launch.items() if v}))
            later = itertools.takewhile(
                lambda each: each.tool in (*EXTRACTIONS, "browser_wait_for"), actions[index + 1 :]
            )
            try:
                steps.append(self._step(action, [each.reply for each in later if each.tool in EXTRACTIONS]))
            except _NoTarget:
                self._notes.append(f"Step {action.number} of the session is left out: nothing names its element.")
                continue
            self._note_doubts(action, steps[-1], len(steps))
        return steps

    def _step(self, action: Action, extracted: list[str]) -> FlowStep:
        trace = action.trace
        aims: list[Aim] = []
        arguments = self._with_targets(action, action.arguments, aims)
        if "fields" in arguments:
            arguments["fields"] = [self._with_targets(action, each, aims) for each in action.arguments["fields"]]
        self.parameters.note_namesakes(trace.namesakes)
        self._put_in_parameters(action, arguments)
        if aims:
            self._last_target = aims[-1].target
        is_extraction = action.tool in EXTRACTIONS
        is_passive = is_repeatable(action.tool, arguments)
        if trace.effect.is_pending:  # What it showed by then was no result yet.
            trace = msgspec.structs.replace(trace, effect=msgspec.structs.replace(trace.effect, shown=[]))
        expect = expectation_of(
            action.tool, trace, self.parameters, is_passive=is_passive, extracted=extracted, routine=self._routine
        )
        only_read = is_extraction and not (trace.effect.has_changed or expect != Expectation(allows=expect.allows))
        repeatable = (is_passive or only_read) and not (trace.effect.requests and action.tool in CARRYING)
        patience = max(action.waited, trace.seconds if action.tool != "browser_wait_for" else 0) * 2
        return FlowStep(
            tool=action.tool,
            arguments=arguments,
            expect=expect,
            name=self._name_of_extraction(action, aims) if is_extraction else "",
            repeatable=None if repeatable == is_passive else repeatable,
            patience=min(MOST_PATIENCE, 10 * math.ceil(patience / 10)) if patience > PATIENCE else PATIENCE,
            aims=aims,
        )

    def _with_targets(self, action: Action, holder: dict[str, Any], aims: list[Aim]) -> dict[str, Any]:
        """A copy in which each element is named as a flow names it."""
        targets: dict[str, Any] = {}
        rest = {key: value for key, value in holder.items() if key != "type" or holder is action.arguments}
        for key, (ref_key, name_key) in _NAMING_KEYS.items():
            given: Given = (holder.get(ref_key, ""), holder.get(name_key, ""))
            if key == "target" and holder is not action.arguments:
                given = given_in(holder)
                rest.pop("name", None)
            aim = aim_for(action.trace, given) if any(given) else None
            if aim and aim.target != FlowTarget():
                aims.append(aim)
                targets[key] = self._target(aim)
                rest.pop(ref_key, None)
                rest.pop(name_key, None)
            elif given[0]:
                raise _NoTarget
        if holder.get("args") and action.tool == "evaluate_script":
            raise _NoTarget
        if uid := rest.get("uid"):
            aim = aim_for(action.trace, (uid, ""))
            rest["uid"] = self._target(aim) if aim else {}
        return {**targets, **rest}

    def _target(self, aim: Aim) -> dict[str, Any]:
        target = aim.target
        parameters = self.parameters
        start = _fixed_start(parameters.in_effect(aim.words))
        if target.nth and aim.selector and not start:
            return {"selector": escaped(aim.selector)}
        labels = target.record_labels
        if not any(parameters.echo_in(text) for _, text in labels):  # A row that the flow made has what it typed.
            labels = [label for label in aim.other_labels if parameters.echo_in(label[1])][:1] or labels
        written: dict[str, Any] = msgspec.to_builtins(target.with_record(labels))
        for key, value in written.items():
            is_data = key == "record" or (key in ("name", "text") and target.role in _DATA_ROLES)
            if key in ("role", "selector", "column"):
                written[key] = escaped(value)
            else:
                written[key] = map_texts(value, parameters.in_label if is_data else parameters.in_target)
        if start:
            return {key: value for key, value in written.items() if key not in ("nth", "of")} | {"text": start}
        return written

    def _put_in_parameters(self, action: Action, arguments: dict[str, Any]) -> None:
        parameters = self.parameters
        originals = typed_places(action.tool, action.arguments)
        places = typed_places(action.tool, arguments)
        for number, (original, place) in enumerate(zip(originals, places, strict=True)):
            if place.key != "key":
                aim = original.given and aim_for(action.trace, original.given)
                field = name_of_field(aim.target if aim else self._last_target)
                value = place.texts[0] if len(place.texts) == 1 else json.dumps(place.texts, ensure_ascii=False)
                place.holder[place.key] = parameters.add(field, value, action.secret_names.get(number))
        if paths := arguments.get("paths"):
            value = paths[0] if len(paths) == 1 else json.dumps(paths, ensure_ascii=False)
            arguments["paths"] = parameters.add(name_of_field(self._last_target), value)
            parameters.note_files(paths)
        if text := arguments.get("promptText"):
            arguments["promptText"] = parameters.add("answer", text)
        if (url := arguments.get("url")) and action.tool == "browser_wait_for":
            arguments["url"] = "/".join("*" if _ID.search(each) else escaped(each) for each in url.split("/"))
        elif url:
            arguments["url"] = parameters.in_url(url)
        for key in () if places else set(TEXT_KEYS) - {"promptText"}:
            if (text := arguments.get(key)) and key == "value" and text == MASK:
                arguments[key] = parameters.add(str(arguments.get("name") or arguments.get("key")), text)
            elif text:
                arguments[key] = map_texts(text, parameters.in_target)

    def _name_of_extraction(self, action: Action, aims: list[Aim]) -> str:
        target = aims[0].target if aims else FlowTarget()
        usual = "page" if action.tool == "browser_read" and not aims else "result"
        is_named = aims and (target.name or target.column or target.role not in ("", "generic", "paragraph"))
        stem = (
            name_of_field(FlowTarget(name=target.name, column=target.column, role=target.role)) if is_named else usual
        )
        names = (f"{stem} {number}" if number > 1 else stem for number in itertools.count(1))
        name = next(each for each in names if each not in self._names and each not in self.parameters.all)
        self._names.add(name)
        return name

    def _note_doubts(self, action: Action, step: FlowStep, number: int) -> None:
        written = json.dumps(step.arguments, ensure_ascii=False)
        if MASK in written:
            self._notes.append(f"Step {number} had a secret where {MASK} stands. Edit it before you run the flow.")
        if made := self._made_ids.intersection(_ID.findall(written)):
            problem = f"Step {number} names {quote(min(made))}, which the site gave in answer to an earlier step."
            self._notes.append(f"{problem} If another run gets another, edit the step.")
        effect = action.trace.effect
        if effect.requests and not step.may_be_repeated:
            answer = " ".join([_path_of(action.trace.url), *(each.text for each in effect.shown)])
            typed = json.dumps(self.parameters.all, default=str)
            self._made_ids |= {*_ID.findall(answer)} - {*_ID.findall(f"{typed} {written} {action.trace.url_before}")}


def _fixed_start(template: str) -> str:
    """What is extracted differs from run to run, but for a label, or the words before its first value."""
    found = _FIXED_START.match(template)
    return f"{found[0].strip()} {placeholder(OPEN)}" if found and any(map(str.isalpha, found[0])) else ""


def _path_of(url: str) -> str:
    return "/".join(url.split("/")[3:])
