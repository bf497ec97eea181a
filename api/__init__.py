"""Real browsers for AI agents and scripts: `from browserfleet import Fleet, SyncFleet`.

This folder is installed as the top of the package. Every process imports it, so it loads the client only when asked.
"""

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
