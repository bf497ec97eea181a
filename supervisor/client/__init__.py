"""A typed client for scripts: `with SyncFleet() as fleet, fleet.session() as agent: …`, or async with `Fleet`."""

from ...shared.errors import Code, FleetError
from ...shared.settings import ClientSettings
from .fleet import Fleet, Session
from .reply import Box, Element, Reply, Tab, UnknownOutcome
from .sync_fleet import SyncFleet, SyncSession

__all__ = [
    "Box",
    "ClientSettings",
    "Code",
    "Element",
    "Fleet",
    "FleetError",
    "Reply",
    "Session",
    "SyncFleet",
    "SyncSession",
    "Tab",
    "UnknownOutcome",
]
