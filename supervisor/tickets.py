"""How a client names a call, so that it can send it again when its supervisor dies. Light enough for the shim."""

import secrets

from msgspec import Struct, field

META_KEY = "browserfleet/ticket"
"""Where a ticket stands in the `_meta` of an MCP request."""
TICKET_HEADER = "Browserfleet-Ticket"
"""Over plain HTTP: any text that names the call, followed by `RESENT` from the second sending on."""
RESENT = "; again"
MOST_SENDINGS = 8
"""The call itself may be what ends each supervisor."""


def new_call_id() -> int:
    return secrets.randbits(62)


class Ticket(Struct, frozen=True):
    call: int = field(default_factory=new_call_id)
    is_resent: bool = False

    def again(self) -> "Ticket":
        return Ticket(self.call, is_resent=True)
