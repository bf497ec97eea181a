"""Real browsers for AI agents and scripts: `from browserfleet import Fleet, SyncFleet`.

Every process imports this, so it loads the client only when asked.
"""

import os

# In a clone, `shared`, `supervisor` and `worker` are two folders up. A wheel has them here.
if not os.path.isdir(os.path.join(__path__[0], "shared")):
    __path__.append(os.path.dirname(os.path.dirname(__path__[0])))

TYPE_CHECKING = False  # Even importing `typing` would show in the time of a shell command.
if TYPE_CHECKING:
    from browserfleet.supervisor.client import (
        ClientSettings,
        Code,
        Element,
        Fleet,
        FleetError,
        Reply,
        Session,
        SyncFleet,
        SyncSession,
        UnknownOutcome,
    )

__all__ = [
    "ClientSettings",
    "Code",
    "Element",
    "Fleet",
    "FleetError",
    "Reply",
    "Session",
    "SyncFleet",
    "SyncSession",
    "UnknownOutcome",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from browserfleet.supervisor import client

    return getattr(client, name)
