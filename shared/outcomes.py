"""What is known of an action while it runs, and what is kept of its reply."""

from typing import Any, Literal

from msgspec import Struct

from .errors import Code

MOST_REQUESTS = 20


class WritingRequest(Struct):
    method: str
    url: str
    """Masked and clipped."""
    status: int | None = None
    failed: bool = False


class Facts(Struct, kw_only=True):
    """Only `not_sent` is the whole truth. After that, the last events may have died with a process."""

    input: Literal["not_sent", "sent", "received"] = "not_sent"
    """`sent` holds from the moment that the worker has leave to send it."""
    step: int | None = None
    """Of a batch: the step that `input` is about."""
    requests: list[WritingRequest] = []
    more_requests: int = 0
    """At least so many more had left."""


class RecordedReply(Struct, kw_only=True):
    """Masked for the disk, which is stricter than for the caller."""

    text: str
    code: Code | None = None
    data: dict[str, Any] = {}


def describe(facts: Facts) -> str:
    if facts.input == "not_sent":
        return "The input was not sent."
    subject = f"input of step {facts.step}" if facts.step else "input"
    if facts.input == "received":
        delivery = f"The {subject} was delivered: the page received it."
    else:
        delivery = f"The {subject} was being sent, and the page had not confirmed it."
    if not facts.requests:
        return f"{delivery} No writing request was seen, though one may have left unseen."
    listed = [f"{request.method} {request.url} ({_answer(request)})" for request in facts.requests]
    if facts.more_requests:
        listed.append(f"at least {facts.more_requests:,} more")
    return f"{delivery} Writing requests that had left: {', '.join(listed)}. Others may have left unseen."


def _answer(request: WritingRequest) -> str:
    if request.status:
        return f"status {request.status}"
    return "broke off with no answer" if request.failed else "no answer seen"
