"""History as plain data, for programs and for the other ways of showing it."""

import datetime
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ...shared.traces import TARGET_PREFIX, in_words
from .records import EVENT, OK, Part, SessionSummary, Step

Json = dict[str, Any]
NOT_RUN = "not_run"


def _time(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="milliseconds")


def session_json(session: SessionSummary) -> Json:
    return {
        "id": session.id,
        "name": session.label,
        "profile": session.profile,
        "caller": session.caller,
        "started": _time(session.started_at),
        "last_step": _time(session.last_at),
        "ended": _time(session.ended_at),
        "steps": session.steps,
        "deleted_steps": session.first_kept - 1,
        "failures": session.failures,
        "last_outcome": session.last_outcome or "running",
    }


def _without_flow_targets(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(TARGET_PREFIX):
        return value.removeprefix(TARGET_PREFIX)
    return value


def _of_part(part: Part) -> Json:
    targets = [aim.target for aim in part.trace.aims] if part.trace else []
    return {
        "tool": part.tool,
        "arguments": {key: _without_flow_targets(value) for key, value in part.arguments.items()},
        "targets": [{**msgspec.to_builtins(target), "words": in_words(target)} for target in targets],
    }


def _of_batch(step: Step) -> Iterator[Json]:
    has_worker_told = any(part.trace for part in step.record.parts)
    unseen = step.outcome if step.record.has_acted and not has_worker_told else NOT_RUN
    for number, part in enumerate(step.record.parts, 1):
        trace = part.trace
        yield {
            "number": f"{step.number}.{number}",
            **_of_part(part),
            "outcome": (OK if trace.is_done else step.outcome) if trace else unseen,
            "ms": trace and round(trace.seconds * 1000, 1),
            "url": trace and trace.url,
            "reply": part.reply,
        }


def step_json(step: Step) -> Json:
    record = step.record
    found: Json = {"number": step.number, "time": _time(step.started_at), "outcome": step.outcome or "running"}
    if step.outcome == EVENT:
        return {**found, "event": record.reply}
    own = [part for part in record.parts if part.tool == record.tool]
    found |= _of_part(own[0] if own else Part(tool=record.tool))
    found |= {
        "caller": record.caller,
        "instance": record.instance,
        "profile": record.browser.profile,
        "ms": None if record.seconds is None else round(record.seconds * 1000, 1),
        "url": record.url,
        "title": record.title,
        "reply": record.reply,
        "files": record.files,
        "picture": step.has_picture,
    }
    notes = {"picture_note": step.picture_note, "private": record.is_private, "steps": not own and [*_of_batch(step)]}
    return found | {key: value for key, value in notes.items() if value}


def history_json(session: SessionSummary, steps: Sequence[Step]) -> Json:
    return {"session": session_json(session), "steps": [step_json(step) for step in steps]}


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return ""
    if milliseconds < 1_000:
        return f"{milliseconds:.0f} ms"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{milliseconds / 1000:.1f} s"


def subject_of(step: Json) -> str:
    """What a call was about, in a few words."""
    given = step["arguments"]
    if step["targets"]:
        return ", ".join(target["words"] for target in step["targets"])
    return str(next((given[key] for key in ("url", "element", "ref", "uid", "key", "filename") if key in given), ""))
