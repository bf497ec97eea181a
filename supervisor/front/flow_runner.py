"""Running a flow in a session. A run that is asked for again goes on where it was, and sends nothing twice."""

import asyncio
import contextlib
import dataclasses
import json
import secrets
import weakref
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from ...shared.errors import Code, FleetError
from ...shared.recording import UNCERTAIN
from ...shared.replies.capping import cap, fit_json
from ...shared.replies.masking import Masker
from ...shared.text import byte_size, well_formed
from ...shared.tools import CATALOGUE, DEVTOOLS, BrowserTool, management
from ...shared.traces import Expectation
from ..access.named_secrets import named_secrets
from ..flows.flow import CARRYING, MOST_BYTES, Flow, FlowStep, flow_from, read_flow
from ..flows.placeholders import map_texts
from ..flows.wording import step_in_words
from ..sessions import key_scope
from ..store.flow_runs import Run, RunKey, Status
from ..store.journal import OK, OnceKey
from .caller import Caller, FlowStepCall, Result
from .recording import gives_logins
from .request import Request

Call = Callable[[Caller, str, Mapping[str, Any]], Awaitable[Result]]
MOST_EXTRACTED_BYTES = 4 * 2**20
MOST_TRIES = 4
_AFTER_CRASHES = (Code.OUTCOME_UNKNOWN, Code.STATE_LOST, Code.TAB_GONE, Code.UNAVAILABLE, Code.BROWSER_ERROR)
_RESTORATIONS = ("tab_reloaded", "tab_left_blank", "form_not_resent", "state_lost")


class FlowRunner:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._locks: weakref.WeakValueDictionary[RunKey, asyncio.Lock] = weakref.WeakValueDictionary()

    async def run(self, request: Request, tool: management.RunFlow) -> Result:
        flow = await _load(request, tool)
        values = flow.values_for(tool.values or {}, named_secrets(request.caller.client))
        key = _key_of(request, tool)
        async with self._locks.setdefault(key, asyncio.Lock()) if key else contextlib.nullcontext():
            return await _Running(request, self._call, flow, values, key).finish()


async def _load(request: Request, tool: management.RunFlow) -> Flow:
    if bool(tool.filename) == bool(tool.definition):
        raise FleetError(Code.INVALID_ARGUMENT, "Give `filename`: a .json file from save_flow.")
    if tool.filename:
        content = await asyncio.to_thread(request.files.read, request.files.to_read(tool.filename), 0, MOST_BYTES + 1)
        flow = read_flow(content, tool.filename)
    else:
        flow = flow_from(tool.definition, "the flow")
    if tool.origin:
        flow.move_to(tool.origin)
    return flow


def _key_of(request: Request, tool: management.RunFlow) -> RunKey | None:
    ticket = request.caller.ticket
    key = f"once {tool.once}" if tool.once else ticket and f"call {ticket.call}"
    return RunKey(request.caller.owner, key_scope(request.session.row), key, bool(tool.once)) if key else None


class _Running:
    def __init__(self, request: Request, call: Call, flow: Flow, values: dict[str, str], key: RunKey | None) -> None:
        self._request = request
        self._call = call
        self._flow = flow
        self._values = values
        self._secrets = {name: values[parameter] for parameter, name in flow.secrets.items()}
        self._key = key
        digest = request.store.journal.digest
        self._run = Run(
            flow_digest=digest(flow.as_json()),
            values_digest=digest({name: value for name, value in values.items() if name not in flow.secrets}),
            session_id=request.session.id,
            nonce=secrets.token_hex(6),
        )

    async def finish(self) -> Result:
        self._check_allowed()
        if earlier := self._key and self._request.store.flow_runs.find(self._key):
            self._take_up(earlier)
        run = self._run
        was_over = run.status != "running"
        if not was_over:
            self._save()
            await self._open_profile()
        while run.status == "running":
            if run.step == len(self._flow.steps):
                run.status = "done"
            else:
                await self._next_step()
            self._save()
        self._request.store.journal.forget_keys(self._request.caller.owner, self._scope, f"flow {run.nonce}")
        result = await self._reply(was_over=was_over)
        result.may_hold_logins = any(step.name and gives_logins(step.tool) for step in self._flow.steps)
        return result

    @property
    def _scope(self) -> str:
        return key_scope(self._request.session.row)

    def _check_allowed(self) -> None:
        """Before the first step, so that a flow is not left half done for a tool that this caller lacks."""
        for number, step in enumerate(self._flow.steps, 1):
            try:
                self._caller_for(step, None).admit(step.tool, step.with_values(self._values)[0])
            except FleetError as error:
                raise FleetError(error.code, f"No step was run, because of step {number}: {error.message}") from None

    def _save(self) -> None:
        if self._key:
            self._request.store.flow_runs.save(self._key, self._run)

    def _take_up(self, earlier: Run) -> None:
        """One that has sent nothing, and cannot go on as it was, is simply begun anew."""
        new = self._run
        differ = self._request.store.journal.digests_differ
        has_changed = differ(earlier.flow_digest, new.flow_digest)
        is_elsewhere = earlier.session_id != new.session_id
        self._run = earlier
        begun = self._request.store.journal.of_key(self._request.caller.owner, OnceKey(self._scope, self._once, ""))
        step = None if has_changed or earlier.step == len(self._flow.steps) else self._flow.steps[earlier.step]
        is_sending = earlier.status == "running" and begun and not (step and step.may_be_repeated)
        is_binding = earlier.status == "done" or earlier.has_sent or is_sending
        has_other_values = differ(earlier.values_digest, new.values_digest)
        if is_binding and has_other_values:
            problem = "That key was already used, for a run with other values, so nothing was done now."
            raise FleetError(Code.CONFLICT, f"{problem} Take a new key.")
        if earlier.status == "running" and not (has_changed or is_elsewhere or has_other_values):
            earlier.was_restored = True
        elif not is_binding:
            self._run = new
        elif earlier.status == "running":
            earlier.has_sent = True
            self._end_interrupted(begun and begun.outcome, is_sending=bool(is_sending), has_changed=has_changed)

    def _end_interrupted(self, outcome: str | None, *, is_sending: bool, has_changed: bool) -> None:
        run = self._run
        steps = self._flow.steps
        if outcome == OK and not has_changed and not steps[run.step].name:
            run.step += 1
        cause = "The flow was edited" if has_changed else "The session ended"
        if run.step == len(steps) and not has_changed:
            run.status = "done"
        elif is_sending and outcome != OK:
            self._end("unknown", Code.OUTCOME_UNKNOWN, f"{cause} while the outcome of this step was unknown.")
        else:
            self._end("stopped", Code.STATE_LOST, f"{cause} before this step had run.")

    async def _open_profile(self) -> None:
        """Unless the caller has chosen where to browse."""
        flow = self._flow
        request = self._request
        settings = request.caller.client.settings
        active = request.fleet.find(request.session.row.active_instance_id)
        has_chosen = settings.names_a_place
        if not flow.profile or has_chosen or (active and (active.kind.shares_context or active.alias)):
            return
        arguments = {"profile_alias": flow.profile, "account_id": flow.account, "ephemeral": flow.ephemeral}
        result = await self._perform(FlowStep(tool="launch_browser", arguments={}), arguments, None)
        if result.code:
            self._end("stopped", result.code, FleetError.parse(result.text).message)
            self._save()

    @property
    def _once(self) -> str:
        return f"flow {self._run.nonce} {self._run.tries}.{self._run.step}"

    def _caller_for(self, step: FlowStep, expected: Expectation | None) -> Caller:
        caller = self._request.caller
        settings = caller.client.settings
        patience = round(step.patience * 1000) or 1
        in_step = caller.with_settings(
            session=self._request.session.row.name,
            tools="devtools" if CATALOGUE[step.tool].spec.group == DEVTOOLS else "playwright",
            timeout_action=patience,
            timeout_call=settings.timeout_call + 2 * patience,
            max_reply=MOST_EXTRACTED_BYTES if step.name else min(settings.max_reply, 40_000),
            snapshot_mode="none",
            structured=True,
            codegen="none",
        )
        flow_step = FlowStepCall(expected, self._secrets)
        return dataclasses.replace(
            in_step, name=f"{caller.name}, by a flow", ticket=None, deadline=None, flow_step=flow_step
        )

    async def _perform(self, step: FlowStep, arguments: dict[str, Any], expected: Expectation | None) -> Result:
        return await self._call(self._caller_for(step, expected), step.tool, arguments)

    async def _next_step(self) -> None:
        run = self._run
        step = self._flow.steps[run.step]
        arguments, expected = step.with_values(self._values)
        kind = CATALOGUE[step.tool]
        only_reads = kind.spec.read_only or (step.name and step.may_be_repeated)
        if self._key and issubclass(kind, BrowserTool) and not only_reads:
            arguments["once"] = self._once
        result = await self._perform(step, arguments, expected)
        data = result.data or {}
        has_begun = result.facts.input != "not_sent"
        run.has_sent |= has_begun and (
            not step.may_be_repeated or bool(result.facts.requests and step.tool in CARRYING)
        )
        run.was_restored |= bool(result.notices) or any(
            each["kind"] in _RESTORATIONS for each in data.get("events", [])
        )
        run.url = data.get("url") or run.url
        if result.code:
            problem = FleetError.parse(result.text).message.partition("\n### Page")[0]  # The page is shown once.
            self._after_failure(step, result.code, problem, has_begun=has_begun)
        elif step.name and only_reads and run.was_restored and not await self._page_is_as_it_was():
            problem = "The page was loaded anew, and may no longer show what was to be extracted."
            self._after_failure(step, Code.STATE_LOST, problem, has_begun=False)
        elif step.name and data.get("result_is_cut"):
            self._end("stopped", Code.TOO_LARGE, f"It gives over {MOST_EXTRACTED_BYTES >> 20} MB. Extract less.")
        else:
            self._take(step, result)

    def _take(self, step: FlowStep, result: Result) -> None:
        run = self._run
        data = result.data or {}
        if step.name:
            value = data.get("result")
            if step.arguments.get("format") == "json" and isinstance(value, str):
                with contextlib.suppress(ValueError):
                    value = json.loads(value)
            run.extracted[step.name] = map_texts(value, Masker(result.step.secrets).page_text) if result.step else value
        run.files += data.get("files", [])
        if result.step and (step.expect.shows or CATALOGUE[step.tool].spec.starts_afresh):
            run.was_restored = False
        run.step += 1

    async def _page_is_as_it_was(self) -> bool:
        """By the last step that did something to it."""
        last = next((step for step in reversed(self._flow.steps[: self._run.step]) if not step.name), None)
        if not last:
            return True
        expected = last.with_values(self._values)[1]
        if not (expected.shows or expected.url):
            return False
        again = Expectation(url=expected.url, shows=expected.shows, allows=expected.allows)
        result = await self._perform(FlowStep(tool="browser_wait_for", arguments={}), {"time": 0}, again)
        self._run.was_restored = bool(result.code)
        return not result.code

    def _after_failure(self, step: FlowStep, code: Code, message: str, *, has_begun: bool) -> None:
        run = self._run
        may_retry = (code in _AFTER_CRASHES or run.was_restored) and run.tries < MOST_TRIES
        if has_begun and not step.may_be_repeated and (code in UNCERTAIN or code in _AFTER_CRASHES):
            self._end("unknown", Code.OUTCOME_UNKNOWN, message)
        elif may_retry and not run.has_sent and self._flow.starts_afresh:
            run.tries += 1
            run.step = 0
            run.was_restored = False
            run.extracted.clear()
            run.files.clear()
        elif may_retry and code is Code.OUTCOME_UNKNOWN and not step.arguments.get("slowly"):
            run.tries += 1
            run.was_restored = True
        else:
            self._end("stopped", code, message)

    def _end(self, status: Status, code: Code, problem: str) -> None:
        run = self._run
        steps = self._flow.steps
        what = f" ({step_in_words(steps[run.step])})" if run.step < len(steps) else ""
        run.status = status
        run.code = code
        run.problem = f"The flow stopped at step {run.step + 1} of {len(steps)}{what}: {problem}"

    async def _reply(self, *, was_over: bool) -> Result:
        run = self._run
        caller = self._request.caller
        limit = caller.client.settings.max_reply
        data: dict[str, Any] = {"status": run.status, "steps": run.step, "url": run.url}
        data |= {"extracted": run.extracted, "files": run.files, **({"recorded": True} if was_over else {})}
        if not run.code:
            fitted = fit_json(data, limit)
            return Result(text=well_formed(json.dumps(fitted, ensure_ascii=False)), data=fitted)
        data |= {"has_sent": run.has_sent, "problem": run.problem}
        rows = [str(FleetError(run.code, run.problem))]
        sent = "Something may have been sent, so do not run it again from its start." if run.has_sent else ""
        done = f"The {run.step} steps before it were done." if run.step > 1 else "Step 1 was done." if run.step else ""
        rows.append(" ".join(filter(None, [done, sent])))
        if run.extracted:
            rows.append(f"Extracted so far: {json.dumps(run.extracted, ensure_ascii=False)}")
        text = cap(well_formed("\n".join(filter(None, rows))), limit // 2)
        if not was_over and self._request.session.instance_ids:
            text += "\n" + await self._page(limit - byte_size(text) - 1)
        return Result(text=cap(text, limit), code=run.code, data=data)

    async def _page(self, room: int) -> str:
        caller = self._request.caller
        tool = "take_snapshot" if caller.client.settings.tools == "devtools" else "browser_snapshot"
        looking = caller.with_settings(session=self._request.session.row.name, max_reply=min(max(room, 2_000), 40_000))
        return (await self._call(dataclasses.replace(looking, ticket=None), tool, {})).text
