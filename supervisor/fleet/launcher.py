"""The one seam that starts, finds and ends workers."""

from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

from msgspec import Struct

from ...shared import wire
from ...shared.errors import FleetError

LOCAL_NODE = "local"
ExitCheckpoint = list[wire.Stored | wire.Seated | wire.Finished]


class NodeLost(FleetError):
    """Another node may do."""


class Placement(NamedTuple):
    here: bool = True
    """It needs the supervisor's own machine."""
    node: str | None = None
    """Where its user-data directory is."""
    exclusive: bool = False


class WorkerRecord(Struct, kw_only=True):
    """What the registry keeps, so that another supervisor can adopt the worker or clean up after it."""

    name: str
    secret: str
    folder: str
    processes: wire.Processes
    endpoint: str = ""
    node: str = LOCAL_NODE
    node_id: str = ""
    """Ray's. A node that is started again keeps its address, and gets a new id."""
    server_key: str = ""
    client_key: str = ""
    """The secret CURVE key with which the supervisor reaches it."""
    exclusive: bool = False
    """It runs a profile, which must never be live twice."""
    protocol: int = wire.PROTOCOL


class Activity(NamedTuple):
    cpu_seconds: float
    wants_to_run: bool
    suspended: str | None
    """Which process a signal has stopped."""
    reachable: bool = True


class Worker(Protocol):
    """One worker with everything that it has started."""

    record: WorkerRecord

    async def listening(self) -> None:
        """Fills in the record's endpoint."""
        ...

    async def localise(self, spec: wire.LaunchSpec) -> wire.LaunchSpec:
        """With the paths of the worker's own machine."""
        ...

    async def launched(self, processes: wire.Processes) -> None: ...

    def is_alive(self) -> bool: ...

    async def exited(self) -> str:
        """Waits for the worker to end, and says how it did."""
        ...

    async def browser_exit(self) -> int | None:
        """The browser's exit code, negative for a signal, once it is known."""
        ...

    async def activity(self) -> Activity: ...

    async def megabytes(self) -> float: ...

    async def stderr_tail(self) -> str:
        """The tail of the browser's standard error."""
        ...

    async def destroy(self) -> ExitCheckpoint:
        """Ends every process and removes every temporary file. Returns the worker's exit checkpoint, if it left one."""
        ...


class Launcher(Protocol):
    def start(self, placement: Placement) -> Worker: ...

    def find(self, record: WorkerRecord) -> Worker: ...

    async def reap(self, wanted: Callable[[], Collection[str]], *, thorough: bool = True) -> int:
        """Ends this home's processes that belong to no wanted worker, and counts them."""
        ...

    def prepare_spare(self) -> None: ...

    async def dismiss_spare(self) -> None: ...
