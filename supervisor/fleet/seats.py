"""What each session has in one instance, as the supervisor remembers it."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from ...shared import wire
from ...shared.errors import Code, FleetError
from ...shared.text import clip
from ..access.urls import checked_url
from ..sessions import Session
from ..store import Store
from ..store.checkpoints import CheckpointOwner
from . import lifecycle

MOST_RESTARTS = 3
MOST_NOTICES = 10


class SavedSeat(msgspec.Struct, kw_only=True):
    state: wire.SeatState
    restarts: list[str] = []
    """What happened to the instance since the session's last reply."""
    notices: list[str] = []
    """What concerns this session alone, such as a loss of its tabs. No run of restarts may push that out."""

    @property
    def untold(self) -> list[str]:
        return [*self.restarts, *self.notices]


@dataclass
class Seat:
    session: Session
    saved: SavedSeat
    crash_score: int = 0
    reopening: bool = False
    reopened_at: float = float("-inf")

    def begin_reopening(self) -> None:
        self.reopening = True

    def end_reopening(self, *, succeeded: bool) -> None:
        self.reopening = False
        if succeeded:
            self.reopened_at = time.monotonic()


def _with_latest(notices: list[str], latest: str, most: int) -> list[str]:
    return [*(each for each in notices if each != latest), latest][-most:]


class Seats:
    def __init__(self, store: Store, instance_id: int, shared_owner: CheckpointOwner | None) -> None:
        self._store = store
        self._instance_id = instance_id
        self.shared_owner = shared_owner
        """Of the checkpoint of the one context that all sessions are in, if there is one."""
        self._seats: dict[str, Seat] = {}
        self.empty_since = time.monotonic()

    def __iter__(self) -> Iterator[Seat]:
        return iter(list(self._seats.values()))

    def __len__(self) -> int:
        return len(self._seats)

    def of(self, session: Session) -> Seat | None:
        return self._seats.get(session.id)

    def has_tabs(self, session: Session) -> bool:
        seat = self.of(session)
        return bool(seat and seat.saved.state.tabs)

    def has_own_context(self, session: Session) -> bool:
        seat = self.of(session)
        return bool(seat and (not self.shared_owner or seat.saved.state.contexts))

    def _add(self, session: Session, saved: SavedSeat) -> Seat:
        seat = Seat(session, saved)
        self._seats[session.id] = seat
        session.instance_ids.add(self._instance_id)
        return seat

    def load(self, sessions: dict[str, Session]) -> None:
        rows = self._store.registry.execute(
            "SELECT session_id, seat FROM seats WHERE instance_id = ?", self._instance_id
        )
        for session_id, saved in rows:
            self._add(sessions[session_id], msgspec.json.decode(saved, type=SavedSeat))
            sessions[session_id].may_have_issued.add(self._instance_id)

    def join(self, session: Session, viewport: tuple[int, int] | None) -> Seat:
        if not (seat := self.of(session)):
            if session.ended:
                raise FleetError(Code.UNAVAILABLE, "This session has ended.")
            seat = self._add(session, SavedSeat(state=wire.SeatState(viewport=viewport)))
            self.save(seat)
        return seat

    def leave(self, session: Session) -> None:
        """Its rows are deleted with the session's."""
        del self._seats[session.id]
        session.instance_ids.remove(self._instance_id)
        self.empty_since = time.monotonic()

    def forget(self, session: Session) -> None:
        """For one that leaves, and goes on elsewhere."""
        self.leave(session)
        registry = self._store.registry

        def write() -> None:
            for table in ("seats", "jars"):
                registry.execute(
                    f"DELETE FROM {table} WHERE instance_id = ? AND session_id = ?", self._instance_id, session.id
                )

        registry.record((session.id, self._instance_id), write)

    def start_over(self, session: Session, state: wire.SeatState, checkpoints: dict[str, wire.Entries]) -> None:
        """The worker opens the session from these at its next call. It is all of them or, if the disk refuses, none."""
        seat = self._seats[session.id]
        registry = self._store.registry
        saved = SavedSeat(state=state)
        registry.catch_up()
        with registry.transaction():
            registry.execute("DELETE FROM jars WHERE instance_id = ? AND session_id = ?", self._instance_id, session.id)
            for name, entries in checkpoints.items():
                self._store.checkpoints.replace(self._owner(session.id, name), entries)
            self._write(session, saved)
        seat.saved = saved
        seat.crash_score = 0

    def checkpoints_of(self, seat: Seat) -> dict[str, wire.Entries]:
        """With the logins of a context that it shares as its own."""
        checkpoints = {name: each.entries for name, each in self.opening(seat).checkpoints.items()}
        if self.shared_owner:
            checkpoints[""] = self._store.checkpoints.load(self.shared_owner).entries
        return checkpoints

    def save(self, seat: Seat) -> None:
        self._store.registry.record((seat.session.id, self._instance_id), lambda: self._write(seat.session, seat.saved))

    def _write(self, session: Session, saved: SavedSeat) -> None:
        key = {"session_id": session.id, "instance_id": self._instance_id}
        self._store.registry.upsert("seats", ", ".join(key), {**key, "seat": msgspec.json.encode(saved).decode()})

    def _owner(self, session_id: str, context: str = "") -> CheckpointOwner:
        return CheckpointOwner(None, self._instance_id, session_id, context)

    def start_with(self, session: Session, logins: wire.Entries) -> None:
        self._store.checkpoints.store(self._owner(session.id), {origin: {**items} for origin, items in logins.items()})

    def opening(self, seat: Seat) -> wire.Opening:
        isolated = seat.saved.state.contexts
        names = [wire.TABS, *isolated] if self.shared_owner else [wire.TABS, "", *isolated]
        checkpoints = {name: self._store.checkpoints.load(self._owner(seat.session.id, name)) for name in names}
        return wire.Opening(state=seat.saved.state, checkpoints=checkpoints)

    def announce(self, notice: str) -> None:
        for seat in self:
            # A session that has had no reply from this instance has lost nothing.
            if seat.saved.state.tabs or not self.shared_owner or seat.session.calls:
                seat.saved.restarts = _with_latest(seat.saved.restarts, notice, MOST_RESTARTS)
                self._note(seat, notice)

    def tell(self, session: Session, notice: str) -> None:
        """The session reads it in its next reply from this instance."""
        seat = self._seats[session.id]
        seat.saved.notices = _with_latest(seat.saved.notices, notice, MOST_NOTICES)
        self._note(seat, notice)

    def _note(self, seat: Seat, notice: str) -> None:
        seat.session.log.note(notice.partition(". ")[0])
        self.save(seat)

    def told(self, seat: Seat, notices: list[str]) -> None:
        seat.saved.restarts = [notice for notice in seat.saved.restarts if notice not in notices]
        seat.saved.notices = [notice for notice in seat.saved.notices if notice not in notices]
        self.save(seat)

    def told_of_downloads(self, seat: Seat, ids: list[str]) -> None:
        if ids:
            untold = [each for each in seat.saved.state.downloads if each.id not in ids]
            self._set_state(seat, msgspec.structs.replace(seat.saved.state, downloads=untold))

    def _set_state(self, seat: Seat, state: wire.SeatState) -> None:
        if state != seat.saved.state:
            seat.saved.state = state
            self.save(seat)

    def score_crash(self, in_browser: bool) -> None:
        """After a crash: weighs the evidence against each session's pages."""
        latest = max((seat.reopened_at for seat in self), default=0)
        for seat in self:
            if in_browser and (seat.reopening or seat.reopened_at > float("-inf")):
                recent = seat.reopened_at == latest > time.monotonic() - lifecycle.SUSPECT_SECONDS
                seat.crash_score = lifecycle.crash_score_after(
                    seat.crash_score, reopening=seat.reopening, reopened_last=recent, has_neighbours=len(self) > 1
                )
            seat.reopened_at = float("-inf")

    def drop_fatal_tabs(self) -> None:
        for seat in self:
            if seat.crash_score >= lifecycle.FATAL_CRASH_SCORE:
                urls = ", ".join(clip(tab.shown_url, 150) for tab in seat.saved.state.tabs[:5])
                seat.crash_score = 0
                seat.saved.state = msgspec.structs.replace(seat.saved.state, tabs=[], current=None)
                self.tell(
                    seat.session, f"The browser kept crashing as your tabs were reopened, so they were closed: {urls}"
                )

    def serve(self, message: wire.ToSupervisor) -> object:
        """Does what a worker asks on a session's behalf."""
        match message:
            case wire.Stored(session=None) if self.shared_owner:
                self._store.checkpoints.store(self.shared_owner, message.changes, whole=message.whole)
            case wire.Stored(session=str(session_id)) if session_id in self._seats:
                self._store.checkpoints.store(
                    self._owner(session_id, message.context), message.changes, whole=message.whole
                )
            case wire.Seated() if seat := self._seats.get(message.session):
                # A worker forgets a download when it writes the reply, which a crash can still take.
                untold = dict.fromkeys([*seat.saved.state.downloads, *message.state.downloads])
                self._set_state(seat, msgspec.structs.replace(message.state, downloads=[*untold][-wire.MOST_UNTOLD :]))
            case wire.SaveFile() | wire.FindSaved() | wire.ReadFile() | wire.ListFolder() | wire.CheckUrl():
                return asyncio.to_thread(self._serve_file, message)
            case _:
                pass
        return None

    def _serve_file(
        self, message: wire.SaveFile | wire.FindSaved | wire.ReadFile | wire.ListFolder | wire.CheckUrl
    ) -> object:
        seat = self._seats.get(message.session)
        if not (seat and (files := seat.session.files)):
            raise FleetError(Code.UNAVAILABLE, "The session's client has not called since the supervisor restarted.")
        match message:
            case wire.SaveFile():
                return files.save(message)
            case wire.FindSaved():
                return files.find_saved(message.id)
            case wire.ReadFile():
                return files.read(message.path, message.offset, message.length)
            case wire.ListFolder():
                return files.list_folder(message.path)
            case wire.CheckUrl():
                return bool(checked_url(message.url, files))
