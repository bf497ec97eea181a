"""How far each run of a flow has come."""

import time
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from ...shared.errors import Code
from ...shared.recording import without_cards, without_cards_in
from .journal import RESEND_SECONDS
from .registry import Registry

Status = Literal["running", "done", "stopped", "unknown"]


class Run(msgspec.Struct, kw_only=True):
    flow_digest: str
    values_digest: str
    session_id: str
    nonce: str
    """With `step` and `tries`, it makes the `once` key of each call."""
    tries: int = 0
    step: int = 0
    """How many are done."""
    has_sent: bool = False
    """A step that may not be repeated has begun."""
    was_restored: bool = False
    """The page may have been loaded anew since a step's effect was last seen."""
    extracted: dict[str, Any] = {}
    files: list[str] = []
    url: str = ""
    status: Status = "running"
    code: Code | None = None
    problem: str = ""


@dataclass(frozen=True)
class RunKey:
    owner: int
    scope: str
    key: str
    is_chosen: bool
    """By its caller. Any other is that of a call which its client may send again."""


class FlowRuns:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def find(self, key: RunKey) -> Run | None:
        statement = "SELECT run FROM flow_runs WHERE owner = ? AND scope = ? AND key = ?"
        row = self._registry.execute(statement, key.owner, key.scope, key.key).fetchone()
        return row and msgspec.json.decode(row[0], type=Run)

    def save(self, key: RunKey, run: Run) -> None:
        expires_at = None if key.is_chosen or run.status == "running" else time.time() + RESEND_SECONDS
        run = msgspec.structs.replace(
            run, extracted=without_cards_in(run.extracted), problem=without_cards(run.problem)
        )
        names = {"owner": key.owner, "scope": key.scope, "key": key.key}
        with self._registry.transaction():
            columns = {**names, "expires_at": expires_at, "run": msgspec.json.encode(run).decode()}
            self._registry.upsert("flow_runs", ", ".join(names), columns)

    def forget(self, owner: int, scope: str) -> None:
        self._registry.execute("DELETE FROM flow_runs WHERE owner = ? AND scope = ?", owner, scope)

    def trim(self) -> None:
        of_ended_session = "scope GLOB '~*' AND substr(scope, 2) NOT IN (SELECT id FROM sessions)"
        of_revoked_token = "owner > 0 AND owner NOT IN (SELECT id FROM tokens)"
        statement = f"DELETE FROM flow_runs WHERE expires_at < ? OR ({of_ended_session}) OR ({of_revoked_token})"
        self._registry.execute(statement, time.time())
