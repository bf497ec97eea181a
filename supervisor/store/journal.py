"""The journal: each session's steps, and the `once` keys that they have used up."""

import hmac
import logging
import secrets
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import write_atomically
from ...shared.ignoring import ignoring
from ...shared.outcomes import Facts, RecordedReply
from .registry import Registry

OK = "ok"
MOST_STEPS = 20_000
MOST_KEYS = 500_000
"""For each token, and for all local clients together. Then new keys are refused."""
MOST_REPLY_CHARACTERS = 32 * 2**20
RESEND_SECONDS = 600
"""How long a management tool's reply is kept."""
WRITES_PER_TRIM = 256
_KEY_NAME_LENGTH = 8
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OnceKey:
    scope: str
    key: str
    digest: str


@dataclass(kw_only=True)
class Entry:
    """One call, as the journal has it or will have it."""

    call: int
    owner: int
    session_id: str
    session_name: str | None
    tool: str
    once: OnceKey | None = None
    instance_id: int | None = None
    started_at: float = field(default_factory=time.time)
    facts: Facts = field(default_factory=Facts)
    outcome: str | None = None
    reply: RecordedReply | None = None
    is_written: bool = False

    @property
    def has_begun(self) -> bool:
        return self.facts.input != "not_sent"


def _json(value: object) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()


class Journal:
    def __init__(self, registry: Registry, key_file: Path) -> None:
        self._registry = registry
        self._key_file = key_file
        self._digest_key = b""
        self._key_counts: Counter[int] | None = None
        self._writes = 0
        self._unsaved: dict[int, Entry] = {}
        """Calls with a key whose end the disk has refused. They are few, since no other can begin meanwhile."""

    # Arguments.

    def digest(self, arguments: object) -> str:
        """It starts with the name of its key, which a copy of the registry alone does not have."""
        key = self._load_digest_key()
        name = hmac.digest(key, b"", "sha256").hex()[:_KEY_NAME_LENGTH]
        return name + hmac.digest(key, msgspec.json.encode(arguments, order="sorted"), "sha256").hex()[:16]

    @staticmethod
    def digests_differ(first: str, second: str) -> bool:
        """Those made under different keys cannot be compared."""
        return first != second and first[:_KEY_NAME_LENGTH] == second[:_KEY_NAME_LENGTH]

    def _load_digest_key(self) -> bytes:
        if not self._digest_key:
            try:
                if not self._key_file.exists():
                    write_atomically(self._key_file, secrets.token_hex(32).encode())
                self._digest_key = self._key_file.read_bytes()
            except OSError as error:
                raise file_error(error, f"use {self._key_file}, so nothing was done") from error
        return self._digest_key

    # Reading.

    def of_key(self, owner: int, once: OnceKey) -> Entry | None:
        statement = "SELECT call FROM once_keys WHERE owner = ? AND scope = ? AND key = ?"
        row = self._registry.execute(statement, owner, once.scope, once.key).fetchone()
        return row and self.of_call(row["call"])

    def of_call(self, call: int) -> Entry | None:
        if unsaved := self._unsaved.get(call):
            return unsaved
        step = self._registry.execute("SELECT * FROM steps WHERE call = ?", call).fetchone()
        key = self._registry.execute("SELECT * FROM once_keys WHERE call = ?", call).fetchone()
        if not (row := key or step):
            return None
        entry = Entry(
            call=call,
            owner=row["owner"],
            session_id="",
            session_name=None,
            tool=row["tool"],
            once=key and OnceKey(key["scope"], key["key"], key["digest"]),
            facts=Facts(input="sent"),
            outcome=row["outcome"],
            reply=row["reply"] and msgspec.json.decode(row["reply"], type=RecordedReply),
            is_written=True,
        )
        if step:  # A key outlives its step.
            entry.session_id = step["session_id"]
            entry.session_name = step["session_name"]
            entry.instance_id = step["instance_id"]
            entry.started_at = step["started_at"]
            entry.facts = msgspec.json.decode(step["facts"], type=Facts)
        return entry

    # Writing.

    def begin(self, entry: Entry, instance_id: int | None = None, *, must_be_written: bool = False) -> None:
        """Before the call changes anything. One with a key fails here unless it is on the disk."""
        if entry.has_begun:
            return
        entry.instance_id = instance_id
        entry.facts = Facts(input="sent")
        try:
            self._write(entry)
        except FleetError as error:
            if not (entry.once or must_be_written):
                log.debug("A step goes unrecorded: %s", error)
                return
            entry.facts = Facts()
            if entry.once:
                raise FleetError(
                    error.code, f"Nothing was done, since its key cannot be recorded. {error.message}"
                ) from None
            problem = "The supervisor ended during this call, and the journal cannot tell whether it had begun."
            raise FleetError(Code.OUTCOME_UNKNOWN, f"{problem} {error.message}") from None

    def note(self, entry: Entry, facts: Facts) -> None:
        """Only requests are worth a write of their own. What was written before stays true."""
        has_news = facts.requests != entry.facts.requests
        entry.facts = facts
        if has_news:
            self._try_to_write(entry)

    def note_instance(self, entry: Entry, instance_id: int) -> None:
        entry.instance_id = instance_id
        self._try_to_write(entry)

    def end(self, entry: Entry, code: Code | None, reply: RecordedReply | None) -> None:
        """A call that failed with nothing done gives its key back."""
        entry.outcome = code or OK
        entry.reply = reply
        if not self._try_to_write(entry) and entry.once and entry.is_written:
            self._unsaved[entry.call] = entry

    def forget_keys(self, owner: int, scope: str, prefix: str = "") -> None:
        statement = "DELETE FROM once_keys WHERE owner = ? AND scope = ? AND key >= ? AND substr(key, 1, ?) = ?"
        deleted = self._registry.execute(statement, owner, scope, prefix, len(prefix), prefix).rowcount
        if self._key_counts is not None:
            self._key_counts[owner] -= deleted

    def _try_to_write(self, entry: Entry) -> bool:
        with ignoring("the journal keeps what it had of this step", FleetError):
            self._write(entry)
            return True
        return False

    def _write(self, entry: Entry) -> None:
        if not self._writes % WRITES_PER_TRIM:
            with ignoring("the next trim makes up for it", FleetError), self._registry.transaction():
                self._trim()
        self._writes += 1
        with self._registry.transaction():
            for unsaved in self._unsaved.values():
                self._write_rows(unsaved)
            self._write_rows(entry)
        self._unsaved.clear()
        entry.is_written = True

    def _write_rows(self, entry: Entry) -> None:
        step = {
            "call": entry.call,
            "owner": entry.owner,
            "session_id": entry.session_id,
            "session_name": entry.session_name,
            "instance_id": entry.instance_id,
            "tool": entry.tool,
            "started_at": entry.started_at,
            "ended_at": entry.outcome and time.time(),
            "outcome": entry.outcome,
            "facts": _json(entry.facts),
            "reply": None if entry.once else _json(entry.reply),
        }
        self._registry.upsert("steps", "call", step)
        if entry.once:
            self._write_key(entry, entry.once)

    def _write_key(self, entry: Entry, once: OnceKey) -> None:
        ending = {"outcome": entry.outcome, "reply": _json(entry.reply)}
        if entry.outcome and entry.outcome != OK and not entry.has_begun:
            if self._registry.execute("DELETE FROM once_keys WHERE call = ?", entry.call).rowcount:
                self._counts()[entry.owner] -= 1
        elif entry.is_written:
            self._registry.update("once_keys", "call", entry.call, ending)
        elif self._counts()[entry.owner] < MOST_KEYS:
            key = {"owner": entry.owner, "scope": once.scope, "key": once.key, "digest": once.digest}
            self._registry.insert("once_keys", {**key, "call": entry.call, "tool": entry.tool, **ending})
            self._counts()[entry.owner] += 1
        else:
            advice = "End the sessions whose keys are no longer needed, with the Python client's end_session."
            raise FleetError(Code.TOO_LARGE, f"Your sessions hold {MOST_KEYS:,} keys, which is the most. {advice}")

    def _counts(self) -> Counter[int]:
        if self._key_counts is None:
            rows = self._registry.execute("SELECT owner, count(*) FROM once_keys GROUP BY owner")
            self._key_counts = Counter({row[0]: row[1] for row in rows})
        return self._key_counts

    def _trim(self) -> None:
        execute = self._registry.execute
        execute("DELETE FROM steps WHERE id <= (SELECT max(id) FROM steps) - ?", MOST_STEPS)
        execute("UPDATE steps SET reply = NULL WHERE reply IS NOT NULL AND ended_at < ?", time.time() - RESEND_SECONDS)
        ended = "DELETE FROM once_keys WHERE scope GLOB '~*' AND substr(scope, 2) NOT IN (SELECT id FROM sessions)"
        revoked = "DELETE FROM once_keys WHERE owner > 0 AND owner = ?"
        tokens = {row[0] for row in execute("SELECT id FROM tokens")}
        deleted = sum(execute(revoked, owner).rowcount for owner in self._counts() if owner not in tokens)
        if deleted + execute(ended).rowcount:
            self._key_counts = None
        room = MOST_REPLY_CHARACTERS
        sizes = execute("SELECT id, length(reply) FROM once_keys WHERE reply IS NOT NULL ORDER BY id DESC").fetchall()
        for number, size in sizes:
            room -= max(size, 4_096)  # So that they are few enough to go through.
            if room < 0:
                execute("UPDATE once_keys SET reply = NULL WHERE reply IS NOT NULL AND id <= ?", number)
                break
