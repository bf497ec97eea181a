"""Reading `history.db`. It needs no supervisor, and never writes."""

import contextlib
import sqlite3
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.processes import ProcessId
from ...shared.text import quote
from .records import DEATH, EVENT, MIGRATIONS, Record, SessionSummary, Step

FAILED = "failed"
_FAILURES = "FROM steps WHERE session_id = sessions.id AND outcome NOT IN ('ok', 'event')"
_LATEST = "FROM steps WHERE session_id = sessions.id {} ORDER BY number DESC LIMIT 1"
_LAST_CALL = _LATEST.format("AND outcome IS NOT 'event'")
_SUMMARIES = f"""SELECT sessions.*,
    (SELECT started_at {_LATEST.format("")}) AS last_at,
    (SELECT number {_LATEST.format("")}) AS steps,
    (SELECT min(number) FROM steps WHERE session_id = sessions.id) AS first_kept,
    nullif(coalesce((SELECT coalesce(outcome, '') {_LAST_CALL}), 'ok'), '') AS last_outcome,
    (SELECT json_extract(record, '$.caller') {_LAST_CALL}) AS caller,
    (SELECT count(*) {_FAILURES}) AS failures
    FROM sessions WHERE last_at IS NOT NULL"""


@dataclass(frozen=True, kw_only=True)
class Filter:
    text: str | None = None
    """A part of its name, its profile or its id."""
    profile: str | None = None
    outcome: str | None = None
    """`ok` if no call failed, `failed` if some did, or the code that one of them failed with."""
    since: float | None = None
    until: float | None = None
    most: int = 50


class HistoryReader:
    def __init__(self, database: sqlite3.Connection | None, owner: int | None) -> None:
        self._database = database
        self._owner = owner
        writers = self._rows("SELECT pid, started, boot FROM writer")
        self._has_writer = any(ProcessId(*row).find() for row in writers)
        self._writer_died = bool(writers) and not self._has_writer

    def _rows(self, statement: str, *values: object) -> list[sqlite3.Row]:
        return self._database.execute(statement, values).fetchall() if self._database else []

    def _summaries(self, conditions: dict[str, Any], most: int) -> list[SessionSummary]:
        given = {text: value for text, value in {"owner = ?": self._owner, **conditions}.items() if value is not None}
        statement = f"{' AND '.join([_SUMMARIES, *given])} ORDER BY last_at DESC LIMIT ?"
        found = [msgspec.convert(dict(row), SessionSummary) for row in self._rows(statement, *given.values(), most)]
        for session in found:
            session.failures += self._writer_died and session.last_outcome is None
            session.last_outcome = self._outcome(session.last_outcome)
        return found

    def _outcome(self, stored: str | None) -> str | None:
        return stored or (None if self._has_writer else Code.OUTCOME_UNKNOWN.value)

    def sessions(self, wanted: Filter) -> list[SessionSummary]:
        """The latest first."""
        conditions: dict[str, Any] = {
            "profile = ? COLLATE NOCASE": wanted.profile,
            "instr(lower(label || ' ' || coalesce(profile, '') || ' ' || id), lower(?))": wanted.text,
            "last_at >= ?": wanted.since,
            "started_at <= ?": wanted.until,
        }
        was_cut = f"(last_outcome IS NULL AND {int(not self._has_writer)})"
        if wanted.outcome in ("ok", FAILED):
            conditions[f"(failures > 0 OR {was_cut}) = ?"] = wanted.outcome == FAILED
        else:
            was_cut = was_cut if wanted.outcome == Code.OUTCOME_UNKNOWN else "0"
            conditions[f"(EXISTS (SELECT 1 {_FAILURES} AND outcome = ?) OR {was_cut})"] = wanted.outcome
        return self._summaries(conditions, wanted.most)

    def session(self, name: str) -> SessionSummary:
        """The latest one with that name, or the one whose id begins so."""
        if found := self._summaries({"label = ?": name}, 1):
            return found[0]
        is_id = len(name) >= 4 and name.isascii() and name.isalnum()
        found = self._summaries({"id GLOB ?": f"{name}*"}, 2) if is_id else []
        if len(found) > 1:
            raise FleetError(Code.AMBIGUOUS, f"The ids of several sessions begin with {name}. Give more of it.")
        if not found:
            advice = "See `browserfleet history`. It may be too old, or have run with --record off."
            raise FleetError(Code.NOT_FOUND, f"There is no history of a session {quote(name)}. {advice}")
        return found[0]

    def steps(self, session: SessionSummary, first: int = 0, last: int | None = None) -> list[Step]:
        statement = """SELECT number, started_at, outcome, record, length(jpeg), note
            FROM steps LEFT JOIN pictures ON step = id
            WHERE session_id = ? AND number BETWEEN ? AND ? ORDER BY number"""
        steps = [
            Step(
                number=number,
                started_at=started_at,
                outcome=self._outcome(outcome),
                record=msgspec.json.decode(record, type=Record),
                has_picture=bool(size),
                picture_note=note or "",
            )
            for number, started_at, outcome, record, size, note in self._rows(
                statement, session.id, first, session.steps if last is None else last
            )
        ]
        if self._writer_died and not session.ended_at and last is None:
            death = Record(reply=f"{DEATH} at some time after this, and none has run since.")
            steps.append(Step(number=session.steps + 1, started_at=session.last_at, outcome=EVENT, record=death))
        return steps

    def latest_steps(self, session_id: str, count: int) -> list[Step]:
        found = self._summaries({"id = ?": session_id}, 1)
        return self.steps(found[0], found[0].steps - count + 1) if found else []

    def picture(self, session: SessionSummary, number: int) -> bytes | None:
        statement = "SELECT jpeg FROM steps JOIN pictures ON step = id WHERE session_id = ? AND number = ?"
        return next((row[0] for row in self._rows(statement, session.id, number)), None)


@contextlib.contextmanager
def reading(path: Path, owner: int | None = None) -> Generator[HistoryReader]:
    """With an `owner`, the sessions of all others do not exist."""
    if not path.exists():
        yield HistoryReader(None, owner)
        return
    try:
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                raise FleetError(Code.VERSION_MISMATCH, f"{path} is from a newer browserfleet. Upgrade to read it.")
            yield HistoryReader(database if version else None, owner)
    except sqlite3.DatabaseError as error:
        advice = "Run `browserfleet stop` and delete it, to start afresh."
        raise FleetError(Code.STORAGE_ERROR, f"Cannot read {path}: {error}. {advice}") from error
