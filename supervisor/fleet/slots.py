"""What each session takes of `max_sessions`."""

import asyncio
from collections.abc import Callable

from ...shared.tasks import Tasks
from ..sessions import Session
from .admission import Gate
from .instance import Instance

CONTEXT_CLOSED = (
    "You had no tabs, and your browser context was closed to make room for other sessions. "
    "Cookies and localStorage are restored; IndexedDB and recordings are lost."
)


class SessionSlots:
    """A session holds a slot while it has a tab or a call. After that, its contexts stay only while slots are free.

    They are not closed with its last tab, because a checkpoint does not hold all that a context does.
    """

    def __init__(self, gate: Gate, tasks: Tasks, instances_of: Callable[[Session], list[Instance]]) -> None:
        self._gate = gate
        self._tasks = tasks
        self._instances_of = instances_of
        self._idle: dict[Session, None] = {}
        """Sessions with contexts and no slot, the longest idle first."""
        self._closing: dict[Session, asyncio.Task[None]] = {}

    def is_held(self, session: Session) -> bool:
        return session in self._gate.holders

    def inherit(self, session: Session) -> None:
        """Counts what a session had under an earlier supervisor."""
        if self._has_tabs(session):
            self._gate.holders.add(session)
        elif self._with_own_contexts(session):
            self._idle[session] = None

    async def acquire(self, session: Session) -> None:
        await self._gate.enter(session, session)
        self._idle.pop(session, None)
        while self._idle and len(self._idle) + len(self._gate.holders) > self._gate.capacity:
            self._evict(next(iter(self._idle)))
        if closing := self._closing.get(session):
            await asyncio.wait([closing])

    def release_if_idle(self, session: Session) -> None:
        if not self.is_held(session) or session.calls or self._has_tabs(session):
            return
        if session.ended and session in self._closing:
            return
        if self._with_own_contexts(session):
            self._idle[session] = None
        self._gate.leave(session)

    def end(self, session: Session, instances: list[Instance]) -> asyncio.Task[None]:
        """The slot is free, and the task done, once the session's tabs in these instances are closed."""
        self._idle.pop(session, None)
        closing = self._close(session, instances)
        closing.add_done_callback(lambda _: self._gate.leave(session))
        return closing

    def _has_tabs(self, session: Session) -> bool:
        return any(instance.seats.has_tabs(session) for instance in self._instances_of(session))

    def _with_own_contexts(self, session: Session) -> list[Instance]:
        running = [instance for instance in self._instances_of(session) if instance.incarnation]
        return [instance for instance in running if instance.seats.has_own_context(session)]

    def _evict(self, session: Session) -> None:
        del self._idle[session]
        # A call that was cancelled can still have opened a tab.
        instances = [each for each in self._with_own_contexts(session) if not each.seats.has_tabs(session)]
        for instance in instances:
            instance.seats.tell(session, CONTEXT_CLOSED)
        self._close(session, instances)

    def _close(self, session: Session, instances: list[Instance]) -> asyncio.Task[None]:
        async def close() -> None:
            await asyncio.gather(*(each.incarnation.end_seat(session.id) for each in instances if each.incarnation))

        def forget(task: asyncio.Task[None]) -> None:
            if self._closing.get(session) is task:
                del self._closing[session]

        closing = self._tasks.spawn(close())
        self._closing[session] = closing
        closing.add_done_callback(forget)
        return closing
