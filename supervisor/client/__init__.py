"""An async, typed client for scripts: `async with Fleet() as fleet, fleet.session() as agent: …`"""

from ...shared.errors import Code, FleetError
from ...shared.settings import ClientSettings
from .fleet import Fleet, Session, UnknownOutcome
from .reply import Reply

__all__ = ["ClientSettings", "Code", "Fleet", "FleetError", "Reply", "Session", "UnknownOutcome"]
