"""What history keeps of a session. All text in it is masked."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from ...shared.traces import Trace

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
UNNAMED = "?"
OK = "ok"
EVENT = "event"
CANCELLED = "cancelled"
DEATH = "The supervisor died"
TOOK_OVER = "A person took over"
SCRIPT_CONNECTED = "A script connected over CDP"


class Part(Struct, kw_only=True, omit_defaults=True):
    """What a call did: the call itself, or one step of its batch."""

    tool: str
    arguments: dict[str, Any] = {}
    secret_names: dict[int, str] = {}
    """Of masked values, by their place among those typed. One with no name has `UNNAMED` and a random mark."""
    trace: Trace | None = None
    """None if no worker has begun it, or none has lived to tell."""
    reply: str = ""
    """Of a step of a batch."""


class Browser(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Whose logins a call had."""

    profile: str | None = None
    account: int | None = None
    is_copy: bool = False


class Record(Struct, kw_only=True, omit_defaults=True):
    """A call or, with no `tool`, an event."""

    tool: str = ""
    caller: str = ""
    seconds: float | None = None
    instance: int | None = None
    browser: Browser = Browser()
    parts: list[Part] = []
    has_acted: bool = False
    """Some input was sent, even if the call failed."""
    is_private: bool = False
    """It went to a person's own Chrome, and nothing of it is kept."""
    url: str = ""
    title: str = ""
    files: list[str] = []
    reply: str = ""
    """Or the error, or what the event was."""


class Step(Struct, kw_only=True):
    number: int
    started_at: float
    outcome: str | None
    """None while it runs."""
    record: Record
    has_picture: bool = False
    picture_note: str = ""


class SessionSummary(Struct, kw_only=True):
    id: str
    label: str
    owner: int
    started_at: float
    ended_at: float | None
    profile: str | None
    executable: str | None
    last_at: float
    steps: int
    """Also those that have been deleted."""
    first_kept: int
    failures: int
    last_outcome: str | None
    caller: str | None
    """Of its last call."""
