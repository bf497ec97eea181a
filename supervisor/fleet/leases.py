"""Which session has which account. A lease covers the account's profile, since its accounts share cookies."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ...shared.errors import Code, FleetError
from ...shared.settings import SupervisorSettings
from ..access.grants import Grants
from ..sessions import Session
from ..store import Store
from ..store.profiles import Account

POLL_SECONDS = 0.25
"""For what no release tells of: the end of a rest, a new account, a session that has left a profile."""


@dataclass(frozen=True)
class Wish:
    fields: tuple[tuple[str, str | int], ...]
    grants: Grants


@dataclass(eq=False)
class _Waiter:
    session: Session
    wish: Wish
    granted: asyncio.Future[Account] = field(default_factory=lambda: asyncio.get_running_loop().create_future())


class Leases:
    def __init__(self, store: Store, settings: SupervisorSettings, users_of: Callable[[str], set[str]]) -> None:
        """`users_of` gives the ids of the sessions that are in a profile, or in a copy of it."""
        self._store = store
        self._settings = settings
        self._users_of = users_of
        self._holders: dict[str, str] = {}
        """Sessions' ids, by alias."""
        self._accounts: dict[str, dict[int, str]] = {}
        """By session's id: its accounts, each with its alias."""
        self._waiters: list[_Waiter] = []
        self._last_round = 0.0
        rows = store.registry.execute(
            "SELECT session_id, id, profile_alias FROM leases JOIN accounts ON id = account_id"
        )
        for session_id, account_id, alias in rows:
            self._note(session_id, account_id, alias)

    def _note(self, session_id: str, account_id: int, alias: str) -> None:
        self._holders[alias] = session_id
        self._accounts.setdefault(session_id, {})[account_id] = alias

    def holder_of(self, alias: str) -> str | None:
        return self._holders.get(alias)

    def is_leased(self, account: Account) -> bool:
        return account.id in self._accounts.get(self._holders.get(account.profile_alias, ""), ())

    def accounts_of(self, session: Session) -> list[int]:
        return list(self._accounts.get(session.id, ()))

    def is_waiting(self, session: Session) -> bool:
        return any(waiter.session is session for waiter in self._waiters)

    def check_open_to(self, session: Session | None, alias: str) -> None:
        if self._holders.get(alias) not in (None, session and session.id):
            advice = "Use lease_account, which waits for a free one." if session else "Try again once it is released."
            raise FleetError(Code.CONFLICT, f"A session has leased an account of the profile {alias}. {advice}")

    async def take(self, session: Session, wish: Wish, seconds: float | None) -> Account:
        """The one that it has already, if that matches. So a call may be repeated."""
        for account_id in self.accounts_of(session):
            account = self._store.accounts.get(account_id)
            if all(getattr(account, name) == value for name, value in wish.fields):
                return account
        if not next(self._matching(wish, free_at=None), None):
            advice = "See list_accounts. One that needs a sign-in matches only with needs_sign_in=true."
            raise FleetError(Code.NOT_FOUND, f"No account that you may use matches. {advice}")
        if len(self._waiters) >= max(1, self._settings.max_queue):
            raise self._busy()
        waiter = _Waiter(session, wish)
        self._waiters.append(waiter)
        give_up = time.monotonic() + (self._settings.queue_wait if seconds is None else seconds)
        try:
            self._serve_waiters()
            while not waiter.granted.done() and (left := give_up - time.monotonic()) > 0:
                await asyncio.wait([waiter.granted], timeout=min(left, POLL_SECONDS))
                if time.monotonic() - self._last_round >= POLL_SECONDS:
                    self._serve_waiters()
        except asyncio.CancelledError:
            if waiter.granted.done() and not waiter.granted.exception():  # Its caller will never know.
                self.release(session, waiter.granted.result().id)
            raise
        finally:
            self._waiters.remove(waiter)
        if not waiter.granted.done():
            raise self._busy()
        return waiter.granted.result()

    def _matching(self, wish: Wish, *, free_at: float | None) -> Iterator[tuple[int, str]]:
        """The least recently used first."""
        found = self._store.accounts.by_last_lease(dict(wish.fields), rested_by=free_at)
        return (each for each in found if wish.grants.allows_profile(each[1]))

    def _serve_waiters(self) -> None:
        """In the order of their coming."""
        self._last_round = time.monotonic()
        taken: dict[Wish, set[str]] = {}
        """For each wish that none is free for: the sessions that are in the way, and may have those themselves."""
        for waiter in self._waiters:
            own = waiter.session.id
            if waiter.granted.done() or waiter.session.ended or own not in taken.get(waiter.wish, (own,)):
                continue
            in_the_way: set[str] = set()
            try:
                if free := self._first_free(waiter, in_the_way):
                    waiter.granted.set_result(self._grant(waiter.session, *free))
                else:
                    taken[waiter.wish] = in_the_way
            except FleetError as error:
                waiter.granted.set_exception(error)

    def _first_free(self, waiter: _Waiter, in_the_way: set[str]) -> tuple[int, str] | None:
        own = waiter.session.id
        for account_id, alias in self._matching(waiter.wish, free_at=time.time()):
            users = {*self._users_of(alias), self._holders.get(alias, own)} - {own}
            if not users:
                return account_id, alias
            in_the_way |= users
        return None

    def _grant(self, session: Session, account_id: int, alias: str) -> Account:
        registry = self._store.registry
        registry.catch_up()
        with registry.transaction():
            registry.upsert("leases", "account_id", {"account_id": account_id, "session_id": session.id})
            account = self._store.accounts.update(account_id, {"last_leased": time.time()})
        self._note(session.id, account_id, alias)
        return account

    def release(self, session: Session, account_id: int) -> None:
        own = self._accounts.get(session.id, {})
        if not (alias := own.pop(account_id, None)):
            return
        if alias not in own.values():
            del self._holders[alias]
        if not own:
            del self._accounts[session.id]
        registry = self._store.registry
        now = time.time()

        def write() -> None:
            registry.execute("DELETE FROM leases WHERE account_id = ?", account_id)
            registry.update("accounts", "id", account_id, {"last_leased": now})

        registry.record(("lease", account_id), write)
        self._serve_waiters()

    def _busy(self) -> FleetError:
        problem = f"Every account that matches is leased, in use or resting, and {len(self._waiters)} more are waiting."
        return FleetError(Code.BUSY, f"{problem} Nothing was done. Retry in 10 s, or give a longer `wait`.")
