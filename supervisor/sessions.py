"""Sessions: who they are, which refs they have been shown, and when they end."""

import asyncio
import contextlib
import secrets
import time
from collections import Counter
from collections.abc import Generator, Iterator
from typing import Any

import msgspec

from ..shared.errors import Code, FleetError
from .access.files import FileAccess
from .access.handover import Handover
from .activity import Activity
from .history.session_log import SessionLog
from .store import Store

LOCAL = 0
"""The owner of every session that no token owns."""
REF_GAP = 1_000_000
"""More refs than one reply can issue."""
_REFS_PER_WRITE = 500


class SessionRow(msgspec.Struct, kw_only=True):
    id: str
    name: str | None
    owner: int
    connection: str | None
    active_instance_id: int | None = None
    ref_ceiling: int = 1
    stop_notice: str | None = None
    """Why its active instance is gone, until it has been told."""
    stopped_browser: str | None = None
    """Which that was: its kind, or `profile ALIAS`."""
    chosen_under: str | None = ""
    """Digests of the flags of the caller that chose its active instance. None if an earlier release has chosen it."""


class Session:
    def __init__(self, row: SessionRow, store: Store, *, is_new: bool = False) -> None:
        self.row = row
        self.id = row.id
        self.files: FileAccess | None = None
        """That of its latest caller."""
        self._calls: list[asyncio.Task[Any]] = []
        self.starting_anew = asyncio.Lock()
        """Held while it is restored from a save point, which its other calls wait for."""
        self.scripts = 0
        """Its CDP connections. Each is also one of its calls."""
        self.last_used = time.monotonic()
        self._end_cause = ""
        self.last_instance_id: int | None = None
        self.instance_ids: set[int] = set()
        """Where it has a seat."""
        self.log = SessionLog(store.history, row.id, self.label, row.owner, is_new=is_new)
        self.handover = Handover(self.log.note)
        self.activity = Activity()
        self._registry = store.registry
        self._next_ref = row.ref_ceiling
        self._issuing: Counter[int] = Counter()
        self.may_have_issued: set[int] = set()
        """Instances that may have issued refs in a reply that never came."""

    @property
    def label(self) -> str:
        return self.row.name or f"private-{self.id[:6]}"

    @property
    def calls(self) -> int:
        return len(self._calls)

    @property
    def ended(self) -> bool:
        return bool(self._end_cause)

    @contextlib.contextmanager
    def busy(self) -> Generator[None]:
        """Around one call. If the session ends, the block is cancelled wherever it waits, and fails with the cause."""
        task = asyncio.current_task()
        assert task
        earlier_cancellations = task.cancelling()
        self._calls.append(task)
        try:
            yield
        except asyncio.CancelledError:
            # As in asyncio.timeout: a cancellation that is not ours goes on.
            if self.ended and task.uncancel() <= earlier_cancellations:
                problem = f"{self._end_cause} during this call, so its outcome is unknown."
                raise FleetError(Code.OUTCOME_UNKNOWN, f"{problem} Its tabs were closed.") from None
            raise
        finally:
            self._calls.remove(task)
            self.last_used = time.monotonic()

    @property
    def tool_calls(self) -> int:
        return self.calls - self.scripts

    @contextlib.contextmanager
    def with_script(self) -> Generator[None]:
        self.scripts += 1
        try:
            yield
        finally:
            self.scripts -= 1

    def end(self, cause: str) -> None:
        self._end_cause = cause
        self.save()
        self.log.end()
        for task in self._calls:
            task.cancel()

    def activate(
        self,
        instance_id: int | None,
        stop_notice: str | None = None,
        stopped_browser: str | None = None,
        chosen_under: str | None = None,
    ) -> None:
        row = self.row
        chosen_under = row.chosen_under if chosen_under is None else chosen_under
        if (instance_id, stop_notice, chosen_under) != (row.active_instance_id, row.stop_notice, row.chosen_under):
            self.row.chosen_under = chosen_under
            self.row.active_instance_id = instance_id
            self.row.stop_notice = stop_notice
            self.row.stopped_browser = stopped_browser
            self.save()

    @contextlib.contextmanager
    def issuing_refs(self, instance_id: int) -> Generator[int]:
        """The first number that an instance may use. It keeps clear of what any other may be using meanwhile."""
        if ({*+self._issuing} | self.may_have_issued) - {instance_id}:
            self._next_ref += REF_GAP
            self.may_have_issued.clear()
        self._issuing[instance_id] += 1
        try:
            yield self._next_ref
        except BaseException:
            self.may_have_issued.add(instance_id)
            raise
        else:
            self.may_have_issued.discard(instance_id)
        finally:
            self._issuing[instance_id] -= 1

    def refs_issued(self, next_ref: int) -> None:
        self._next_ref = max(self._next_ref, next_ref)
        if self._next_ref > self.row.ref_ceiling:
            self.row.ref_ceiling = self._next_ref + _REFS_PER_WRITE
            self.save()

    def save(self) -> None:
        def write() -> None:
            if self.ended:
                self._registry.execute("DELETE FROM sessions WHERE id = ?", self.id)
            else:
                self._registry.upsert("sessions", "id", msgspec.structs.asdict(self.row))

        self._registry.record(self, write)


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store = store
        rows = store.registry.rows(SessionRow, "SELECT * FROM sessions")
        self._by_key = {(row.owner, row.name, row.connection): Session(row, store) for row in rows}
        store.history.resume({row.id for row in rows})

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._by_key.values()))

    def is_open(self, session_id: str) -> bool:
        return any(session.id == session_id for session in self._by_key.values())

    def find(self, owner: int, name: str | None, connection: str | None) -> Session | None:
        return self._by_key.get(_key(owner, name, connection))

    def open(self, owner: int, name: str | None, connection: str | None) -> Session:
        key = _key(owner, name, connection)
        if not (session := self._by_key.get(key)):
            row = SessionRow(id=secrets.token_hex(8), name=name, owner=owner, connection=key[2])
            session = self._by_key[key] = Session(row, self._store, is_new=True)
            session.save()
        return session

    def remove(self, session: Session, cause: str) -> None:
        del self._by_key[session.row.owner, session.row.name, session.row.connection]
        session.end(cause)


def key_scope(row: SessionRow) -> str:
    """What its `once` keys are kept under. Those of a named session are still there after it has expired."""
    return row.name if row.name and not row.name.startswith("~") else f"~{row.id}"


def _key(owner: int, name: str | None, connection: str | None) -> tuple[int, str | None, str | None]:
    """A session with no name, or with one that starts with ~, belongs to its connection."""
    return owner, name, connection if name is None or name.startswith("~") else None
