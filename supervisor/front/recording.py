"""Putting each call into its session's history: when it begins, when it ends, and with a picture."""

import asyncio
import json
import time
from collections.abc import Mapping
from typing import Any

import msgspec

from ...shared.errors import FleetError
from ...shared.ignoring import ignoring
from ...shared.recording import for_the_record
from ...shared.replies.capping import cap
from ...shared.replies.layout import render
from ...shared.replies.records import BatchPosition, Entry, Secrets, StepResult
from ...shared.replies.structured import files_of
from ...shared.settings import ClientSettings
from ...shared.tasks import Tasks
from ...shared.text import clip, well_formed
from ...shared.tools import CATALOGUE, BrowserTool, Tool, browser
from ...shared.tools.arguments import find_tool, parse
from ..access.named_secrets import named_secrets, to_mask
from ..fleet.instance import Instance
from ..history.masking import of_refused_call
from ..history.records import CANCELLED, OK, Browser, Part, Record
from .caller import Result
from .request import Request

LONGEST_REPLY = 40_000
FAILURE_PICTURE_SECONDS = 1
"""A failed call's reply waits this long for its picture, since the caller's next move is often to leave."""
_NOT_KEPT = "This reply is not recorded, since it may hold logins."
_LATE = "The next step had begun when this was taken."
_Call = tuple[str, dict[str, Any]]


def _calls_in(tool: Tool) -> list[_Call] | None:
    """None for a batch that is going to be refused."""
    tools = [tool]
    if isinstance(tool, browser.Batch):
        try:
            tools = [parse(find_tool(step.tool), step.arguments or {}) for step in tool.steps]
        except FleetError:
            return None
        if any(isinstance(each, browser.Batch) for each in tools):
            return None
    return [(each.spec.name, _own_arguments(each)) for each in tools]


def _own_arguments(tool: Tool) -> dict[str, Any]:
    arguments: dict[str, Any] = msgspec.to_builtins(tool)
    arguments.pop("session", None)
    return arguments


def gives_logins(tool: str) -> bool:
    spec = CATALOGUE[tool].spec
    return (
        spec.group == "storage" or tool.endswith("network_request") or (spec.group == "management" and spec.read_only)
    )


class Recording:
    """Of one call."""

    def __init__(self, request: Request, name: str, arguments: Mapping[str, Any], tool: Tool | None) -> None:
        """With no `tool`, the call was refused."""
        self._request = request
        self._settings = request.caller.client.settings
        self._name = tool.spec.name if tool else clip(name, 100)
        self._arguments = arguments
        self._tool = tool
        self._calls = tool and _calls_in(tool)
        self._log = request.session.log
        self._started_at = time.time()
        self._call = request.entry.call
        self._is_on = self._settings.record != "off"
        self._log.turn(on=self._is_on)
        self._number = 0
        self._opening: asyncio.Handle | None = None
        self.record: Record | None = None
        """Once the call has ended."""

    def begin(self) -> None:
        if not self._is_on:
            return
        request = self._request
        earlier = request.store.history.number_of(request.session.id, self._call) if request.is_resent else None
        self._number = earlier or self._log.next_number()
        if not earlier:  # Once the call is on its way, so that this costs it no time. It is before any input.
            self._opening = asyncio.get_running_loop().call_soon(self._write_opening)

    def _write_opening(self) -> None:
        self._log.write(self._number, self._call, self._started_at, None, self._encoded(None))

    def end(self, result: Result | None) -> None:
        """With no `result`, it was cancelled."""
        if self._opening:
            self._opening.cancel()
        if not (self._is_on or self._settings.codegen != "none"):
            return
        encoded = self._encoded(result or Result(text="The client gave up on this call, or the supervisor ended."))
        if self._is_on:
            outcome = (result.code or OK) if result else CANCELLED
            self._log.write(self._number, self._call, self._started_at, outcome, encoded)
            if (instance := self._instance()) and instance.kind.owns_browser:
                self._log.note_browser(instance.alias, instance.plan.spec.executable)
        if self._settings.codegen != "none":
            self.record = msgspec.json.decode(encoded, type=Record)

    def _instance(self) -> Instance | None:
        return self._request.fleet.find(self._request.instance_id)

    def _is_private(self) -> bool:
        """Whether it goes to a person's own Chrome, or would have, and nobody has asked for a record of that."""
        if self._settings.record:
            return False
        request = self._request
        named = self._tool.instance_id if isinstance(self._tool, BrowserTool) else None
        instance = request.fleet.find(request.instance_id or named or request.session.row.active_instance_id)
        is_own_chrome = bool(instance and instance.kind.uses_bridge)
        return is_own_chrome or (self._settings.extension and not request.instance_id)

    def _encoded(self, result: Result | None) -> bytes:
        request = self._request
        record = Record(tool=self._name, caller=request.caller.name, instance=request.instance_id)
        if result:
            record.seconds = round(time.time() - self._started_at, 4)
            record.has_acted = request.has_reached_page
        if self._is_private():
            record.is_private = True
            return msgspec.json.encode(record)
        step = result and result.step
        record.parts = self._parts(step, has_ended=bool(result))
        confidences = self._log.confidences
        secrets = step.secrets if step else Secrets(accounts=self._named_secrets_to_mask())
        if confidences.learn(secrets, step.field_secrets if step else ()):
            self._log.mask_earlier_steps()
        if result:
            self._add_ending(record, result)
        return confidences.scrubbed(_as_json(record))

    def _named_secrets_to_mask(self) -> list[str]:
        with ignoring("the call itself fails for that file", FleetError):
            return to_mask(self._request.caller.client)
        return []

    def _secret_names(self) -> dict[str, str]:
        if flow_step := self._request.caller.flow_step:
            return {value: name for name, value in flow_step.secrets.items()}
        with ignoring("the call itself fails for that file", FleetError):
            return {name: name for name in named_secrets(self._request.caller.client)}
        return {}

    def _parts(self, step: StepResult | None, *, has_ended: bool) -> list[Part]:
        if not self._calls:
            return [Part(tool=self._name, arguments=of_refused_call(dict(self._arguments)))]
        traces = step.traces if step and not isinstance(self._tool, browser.RequestHuman) else []
        names = self._secret_names()
        return [
            self._log.confidences.part(
                tool, arguments, traces[index] if index < len(traces) else None, names, has_ended=has_ended
            )
            for index, (tool, arguments) in enumerate(self._calls)
        ]

    def _add_ending(self, record: Record, result: Result) -> None:
        if (instance := self._instance()) and instance.alias:
            is_copy = bool(instance.plan.copy_of)
            record.browser = Browser(profile=instance.alias, account=instance.row.account_id, is_copy=is_copy)
        hides_reply = result.may_hold_logins or any(gives_logins(tool) for tool, _ in self._calls or ())
        step = result.step
        text = result.text
        if step and (kept := for_the_record(step)) is not step:
            step = kept
            text = render(step, self._settings.tools, LONGEST_REPLY, result.notices)
        if hides_reply:
            text = text.partition("\n")[0] if result.code else _NOT_KEPT
        record.reply = cap(text, LONGEST_REPLY)
        if not step:
            return
        record.files = files_of(step)
        if step.page:
            record.url = step.page.url
            record.title = step.page.title
        if isinstance(self._tool, browser.Batch):
            for part, entries in zip(record.parts, _by_batch_step(step.entries), strict=False):
                part.reply = _NOT_KEPT if gives_logins(part.tool) else _rendered(entries, step, self._settings)

    async def add_picture(self, result: Result, tasks: Tasks) -> None:
        request = self._request
        is_wanted = self._is_on and (result.code or self._settings.record == "pictures")
        is_of_page = not self._tool or isinstance(self._tool, BrowserTool)
        if not (is_wanted and is_of_page) or self._is_private():
            return
        instance = request.fleet.find(request.instance_id or request.session.last_instance_id)
        if instance and (self._settings.record or not instance.kind.uses_bridge):
            taking = tasks.spawn(self._take_picture(instance), FleetError)
            # Its request goes out before the reply does, and so before that of the next call.
            await (asyncio.wait([taking], timeout=FAILURE_PICTURE_SECONDS) if result.code else asyncio.sleep(0))

    async def _take_picture(self, instance: Instance) -> None:
        session = self._request.session
        if not (instance.takes_calls and instance.incarnation and instance.seats.has_tabs(session)):
            return
        picture = await instance.incarnation.peek(session.id, is_kept=True)
        if picture.jpeg:
            note = "" if self._log.is_latest(self._number) else _LATE
        elif picture.shows_secret:
            note = "There is no picture, since the page showed a secret."
        else:
            note = "There is no picture: " + ("a dialog was open." if picture.dialog else "the page gave none.")
        self._request.store.history.write_picture(session.id, self._number, picture.jpeg, note)


def _as_json(record: Record) -> bytes:
    try:
        return msgspec.json.encode(record)
    except UnicodeEncodeError:  # A client may send half a surrogate pair.
        return well_formed(json.dumps(msgspec.to_builtins(record), ensure_ascii=False)).encode()


def _by_batch_step(entries: list[Entry]) -> list[list[Entry]]:
    groups: list[list[Entry]] = []
    for entry in entries:
        if isinstance(entry, BatchPosition):
            groups.append([])
        elif groups:
            groups[-1].append(entry)
    return groups


def _rendered(entries: list[Entry], whole: StepResult, settings: ClientSettings) -> str:
    return render(StepResult(entries=entries, secrets=whole.secrets), settings.tools, LONGEST_REPLY)
