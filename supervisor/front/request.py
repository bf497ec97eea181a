"""One call on its way through the supervisor."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.tools import CATALOGUE, BrowserTool
from ..access.files import FileAccess
from ..fleet.fleet import Fleet
from ..fleet.instance import Instance
from ..fleet.seats import Seat
from ..sessions import Session
from ..store import Store
from ..store.journal import Entry
from .caller import Caller


@dataclass
class Request:
    home: Home
    store: Store
    fleet: Fleet
    caller: Caller
    session: Session
    entry: Entry
    http_address: Callable[[], str]
    """Turns HTTP on, if it is off."""
    instance_id: int | None = None
    """The instance that it went to, for the log."""
    is_resumed: bool = False
    """A management call that an earlier supervisor had begun."""

    @property
    def is_resent(self) -> bool:
        return bool(self.caller.ticket and self.caller.ticket.is_resent)

    @property
    def has_reached_page(self) -> bool:
        """Whether a worker has had leave to send its input."""
        entry = self.entry
        return entry.has_begun and bool(entry.instance_id) and issubclass(CATALOGUE[entry.tool], BrowserTool)

    @functools.cached_property
    def files(self) -> FileAccess:
        caller = self.caller
        folder = token_folder(caller.owner) if caller.owner else self.session.id
        return FileAccess(
            self.home,
            caller.client,
            self.home.output / folder,
            not caller.grants.admin,
            caller.files_url,
            self.session.id,
            self.fleet.sessions.is_open,
        )

    async def admitted(self) -> None:
        await self.fleet.slots.acquire(self.session)

    def take_seat(self, instance: Instance) -> Seat:
        seat = self.fleet.seat(instance, self.session, self.caller.client)
        self.session.files = self.files
        self.session.last_instance_id = instance.id
        return seat

    def may_reach(self, instance: Instance) -> bool:
        grants = self.caller.grants
        if grants.admin or instance.row.profile_alias:
            return grants.allows_profile(instance.row.profile_alias or "")
        if instance.kind.uses_bridge:
            return grants.allows_extension
        if not instance.kind.owns_browser:
            return instance.plan.spec.cdp_endpoint == self.caller.client.settings.cdp_endpoint
        if instance.kind.shares_context:
            return instance.plan.owner == self.caller.owner
        return any(seat.session.row.owner == self.caller.owner for seat in instance.seats)

    def instance(self, instance_id: int) -> Instance:
        """One that the caller may not reach looks the same as one that does not exist."""
        if not (instance := self.fleet.find(instance_id)) or not self.may_reach(instance):
            raise FleetError(Code.NOT_FOUND, f"There is no instance {instance_id}. See list_browser_instances.")
        self.instance_id = instance_id
        return instance


def token_folder(token_id: int) -> str:
    return f"token-{token_id}"
