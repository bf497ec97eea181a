"""A session as one HTML page. It has no script and loads nothing, and all that it quotes is escaped."""

import base64
import json
from collections.abc import Callable, Iterator, Sequence
from html import escape
from pathlib import Path

from ...shared.text import count, printable
from .listing import NOT_RUN, Json, duration, session_json, step_json, subject_of
from .records import EVENT, OK, SessionSummary, Step

MOST_LINKS = 30
_PRIVATE = "This went to a person's own Chrome, so nothing of it was kept."


def _text(value: object) -> str:
    return escape(printable(str(value)))


def _has_failed(step: Json) -> bool:
    return step["outcome"] not in (OK, EVENT, NOT_RUN, "running")


def _facts(facts: dict[str, object]) -> str:
    rows = "".join(f"<dt>{name}</dt><dd>{_text(value)}</dd>" for name, value in facts.items() if value)
    return f"<dl>{rows}</dl>"


def _call(step: Json, jpeg: bytes | None) -> Iterator[str]:
    number = step["number"]
    marks = ' class="failed" open' if _has_failed(step) else ""
    yield f'<details id="step-{number}"{marks}><summary>'
    yield f'<span class="number">{number}</span><time>{step.get("time", "")[11:19]}</time>'
    yield f'<span class="what"><b>{_text(step["tool"])}</b> {_text(subject_of(step)[:300])}</span>'
    yield f'<span class="outcome">{_text(step["outcome"])}</span>'
    yield f'<span class="took">{duration(step["ms"])}</span></summary>'
    arguments = step["arguments"] and json.dumps(step["arguments"], ensure_ascii=False)
    yield _facts(
        {
            "Arguments": arguments,
            "Address": step["url"],
            "Title": step.get("title"),
            "Caller": step.get("caller"),
            "Files": ", ".join(step.get("files", [])),
            "Note": _PRIVATE if step.get("private") else step.get("picture_note"),
        }
    )
    if step["reply"]:
        yield f"<pre>{_text(step['reply'])}</pre>"
    if jpeg:
        yield f'<img alt="The page after step {number}" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
    for inner in step.get("steps", []):
        yield from _call(inner, None)
    yield "</details>\n"


def write_report(session: SessionSummary, steps: Sequence[Step], picture: Callable[[int], bytes | None]) -> str:
    summary = session_json(session)
    shown = [step_json(step) for step in steps]
    failures = [step["number"] for step in shown if _has_failed(step)]
    body = [f"<h1>{_text(session.label)}</h1>"]
    facts: dict[str, object] = {
        "Started": summary["started"],
        "Ended": summary["ended"] or "not yet",
        "Profile": session.profile,
        "Steps": f"{len(shown):,}, of which {len(failures):,} failed",
        "Deleted": summary["deleted_steps"] and f"the first {count(summary['deleted_steps'], 'step')}",
    }
    body.append(_facts(facts))
    if failures:
        links = " ".join(f'<a href="#step-{number}">{number}</a>' for number in failures[-MOST_LINKS:])
        body.append(f"<p>Failed: {links}</p>")
    for step in shown:
        if step["outcome"] == EVENT:
            start = f'<span class="number">{step["number"]}</span><time>{step["time"][11:19]}</time>'
            body.append(f'<p class="event">{start}<span class="what">{_text(step["event"])}</span></p>\n')
        else:
            body += _call(step, picture(step["number"]) if step["picture"] else None)
    head = Path(__file__).with_name("report.html").read_text("utf-8")
    return f"{head}<title>{_text(session.label)}: browserfleet</title>\n<main>{''.join(body)}</main>\n"
