"""Workers on a Ray cluster. Ray places them and notices dead nodes; calls still go straight to them."""

import asyncio
import importlib
import importlib.util
import os
import time
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import urlsplit

import zmq

from ...shared import VERSION, wire
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.processes import ProcessId
from ...shared.settings import SupervisorSettings
from . import keeper
from .launcher import LOCAL_NODE, Activity, ExitCheckpoint, NodeLost, Placement, Worker, WorkerRecord
from .local import LocalLauncher

CONNECT_SECONDS = 20
ASK_SECONDS = 2
START_SECONDS = 60
DESTROY_SECONDS = 15
VERDICT_SECONDS = 90
"""How long Ray may go on listing, and placing work on, a node that is cut off."""
LEAVING_SECONDS = wire.CLOSE_SECONDS + wire.LINGER_SECONDS
"""From the end of a worker's lease until its browser is gone, at worst."""


class Unreachable(FleetError):
    def __init__(self, what: str) -> None:
        super().__init__(Code.UNAVAILABLE, f"{what}. Check the cluster with `ray status`, and try again.")


class NodeUnreachable(Unreachable, NodeLost):
    pass


class Cluster:
    """The connection to Ray. Its calls block, so they run in threads."""

    def __init__(self, home: Home, settings: SupervisorSettings) -> None:
        if not importlib.util.find_spec("ray"):
            raise FleetError(Code.UNAVAILABLE, "--ray-address needs Ray. Install browserfleet with its `ray` extra.")
        self.fleet = home.tag
        self.settings = settings
        self.keeper_class: Any = None
        self.avoided_until: dict[str, float] = {}
        """By the id of a node that stopped answering."""
        self._connecting: asyncio.Task[Any] | None = None

    async def ray(self) -> Any:
        failed = self._connecting and self._connecting.done() and self._connecting.exception()
        if failed or not self._connecting:
            self._connecting = asyncio.create_task(self._connect())
        try:
            return await asyncio.wait_for(asyncio.shield(self._connecting), CONNECT_SECONDS)
        except Exception as error:  # Ray raises many kinds.
            cause = str(error).partition("\n")[0][:200] or "no answer"
            raise Unreachable(f"The Ray cluster at {self.settings.ray_address} cannot be reached: {cause}") from None

    async def _connect(self) -> Any:
        def connect() -> Any:
            # Under `uv run`, Ray would upload the working directory.
            os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_UV_RUN_RUNTIME_ENV="0")
            ray = importlib.import_module("ray")
            ray.init(address, namespace=f"browserfleet-{self.fleet}", log_to_driver=False, configure_logging=False)
            self.keeper_class = ray.remote(keeper.Keeper)
            return ray

        address = self.settings.ray_address or ""
        if (place := urlsplit(address if "://" in address else f"//{address}")).port:  # Ray would retry for minutes.
            (await asyncio.wait_for(asyncio.open_connection(place.hostname, place.port), 5))[1].close()
        return await asyncio.to_thread(connect)

    async def blocking(self, work: Callable[[Any], Any], seconds: float = CONNECT_SECONDS) -> Any:
        return await asyncio.wait_for(asyncio.to_thread(work, await self.ray()), seconds)

    async def nodes(self) -> dict[str, str]:
        """The address of each live node, by its id."""
        listed = await self.blocking(lambda ray: ray.nodes())
        return {each["NodeID"]: each["NodeManagerAddress"] for each in listed if each["Alive"]}

    def off_silent_nodes(self) -> dict[str, Any]:
        """Options that keep an actor off the nodes that stopped answering, unless no other node could ever hold it."""
        if not (silent := [node for node, until in self.avoided_until.items() if until > time.monotonic()]):
            return {}
        others = {"ray.io/node-id": f"!in({','.join(silent)})"}
        return {"label_selector": others, "fallback_strategy": [{"label_selector": {}}]}


def _near(ray: Any, node_id: str, *, soft: bool) -> Any:
    return ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node_id, soft, _spill_on_unavailable=soft)


def _own_node(_keeper: object) -> tuple[str, str]:
    ray = importlib.import_module("ray")
    return ray.util.get_node_ip_address(), ray.get_runtime_context().get_node_id()


def _is_silence(error: BaseException | None) -> bool:
    """Unlike a death that Ray reports: then the node is either sound or no longer used."""
    return isinstance(error, (TimeoutError, importlib.import_module("ray").exceptions.ActorUnavailableError))


def _blank_record(name: str, *, node: str, exclusive: bool = False) -> WorkerRecord:
    nowhere = wire.Processes(worker=ProcessId(0, 0))
    return WorkerRecord(name=name, secret="", folder="", processes=nowhere, node=node, exclusive=exclusive)


class RayWorker:
    def __init__(self, cluster: Cluster, record: WorkerRecord, placement: Placement | None = None) -> None:
        self.record, self._cluster, self._placement = record, cluster, placement
        self._actor: Any = None

    async def _keeper(self) -> Any:
        if self._actor is None:
            self._actor = await self._cluster.blocking(lambda ray: ray.get_actor(self.record.name))
        return self._actor

    async def _ask(self, method: str, *arguments: object, seconds: float | None = ASK_SECONDS) -> Any:
        try:
            async with asyncio.timeout(seconds):
                return await getattr(await self._keeper(), method).remote(*arguments)
        except Exception as error:
            if isinstance(cause := getattr(error, "cause", error), FleetError):
                raise FleetError(cause.code, cause.message) from None
            said = str(error).strip().rpartition("\n")[2][:200]
            node = f"The node {self.record.node}" if self.record.node else "The node that Ray chose"
            detail = f" ({said})" if said else ""
            raise NodeUnreachable(f"{node} does not answer{detail}") from error

    async def _ask_or(self, method: str, otherwise: Any, seconds: float = ASK_SECONDS) -> Any:
        with ignoring("the worker's node does not answer", FleetError):
            return await self._ask(method, seconds=seconds)
        return otherwise

    async def listening(self) -> None:
        cluster, record, settings = self._cluster, self.record, self._cluster.settings
        await self._place()
        public, record.client_key = (key.decode() for key in zmq.curve_keypair())
        listening = wire.Listening(record.node, public)
        started: WorkerRecord = await self._ask(
            "start",
            cluster.fleet,
            VERSION,
            settings.worker_lease,
            record.name,
            listening,
            settings.log_level,
            seconds=START_SECONDS,
        )
        for name in ("secret", "folder", "processes", "endpoint", "server_key"):
            setattr(record, name, getattr(started, name))

    async def _place(self) -> None:
        """While it waits, Ray's autoscaler sees the demand."""
        cluster, settings, preferred = self._cluster, self._cluster.settings, self._placement and self._placement.node

        def create(ray: Any) -> Any:
            node = next((node for node in nodes if nodes[node] == preferred), None)
            strategy = _near(ray, node, soft=True) if node else "SPREAD"
            options = {"name": self.record.name, "lifetime": "detached", "num_cpus": settings.ray_cpus}
            return cluster.keeper_class.options(**options, **avoiding, scheduling_strategy=strategy).remote()

        try:
            nodes, avoiding = await cluster.nodes(), cluster.off_silent_nodes()
            self._actor = await cluster.blocking(create)
        except TimeoutError:
            raise Unreachable("The Ray cluster's head does not answer") from None
        try:
            self.record.node, self.record.node_id = await self._ask(
                "__ray_call__", _own_node, seconds=max(settings.queue_wait, 10)
            )
        except FleetError as error:
            if not isinstance(error.__cause__, TimeoutError):
                raise
            problem = (
                f"The Ray cluster has no room for another browser ({settings.ray_cpus:g} CPU), or is losing a node."
            )
            raise FleetError(Code.BUSY, f"{problem} Nothing was done. Add a node, or retry in 30 s.") from None

    async def localise(self, spec: wire.LaunchSpec) -> wire.LaunchSpec:
        return await self._ask("localise", spec, seconds=START_SECONDS)

    async def launched(self, processes: wire.Processes) -> None:
        self.record.processes = processes
        await self._ask("launched", processes, seconds=START_SECONDS)

    def is_alive(self) -> bool:
        return bool(self.record.endpoint)  # As far as is known: `exited` finds out.

    async def is_running(self) -> bool:
        return await self._ask_or("is_running", True)

    async def exited(self) -> str:
        while True:
            try:
                return await self._ask("exited", seconds=None)
            except FleetError as error:
                # With no cause it is the head that is away, which says nothing about the worker.
                if error.__cause__ and not isinstance(error.__cause__, TimeoutError):
                    return "lost its node"
            await asyncio.sleep(CONNECT_SECONDS)

    async def browser_exit(self) -> int | None:
        return await self._ask_or("browser_exit", None)

    async def activity(self) -> Activity:
        return await self._ask_or("activity", Activity(0, False, None, reachable=False), 1)

    async def megabytes(self) -> float:
        return await self._ask_or("megabytes", 0, DESTROY_SECONDS)

    async def stderr_tail(self) -> str:
        return await self._ask_or("stderr_tail", "")

    async def destroy(self) -> ExitCheckpoint:
        """A node that is cut off looks like one that is dead, and its browser may run on until its lease ends."""
        hung_up = time.monotonic()
        exit_checkpoint: ExitCheckpoint | None = None
        try:
            exit_checkpoint = await self._ask("destroy", seconds=DESTROY_SECONDS) if self.record.node else []
        except FleetError as error:
            if self.record.node_id and _is_silence(error.__cause__):
                self._cluster.avoided_until[self.record.node_id] = hung_up + VERDICT_SECONDS
        if self._actor is not None:
            with ignoring("the reaper tries again", Exception):
                await self._cluster.blocking(lambda ray: ray.kill(self._actor), ASK_SECONDS)
        if exit_checkpoint is None and self.record.exclusive and self.record.endpoint:
            # A tenth more, since a busy worker counts its seconds late.
            await asyncio.sleep(
                hung_up + 1.1 * self._cluster.settings.worker_lease + LEAVING_SECONDS - time.monotonic()
            )
        return exit_checkpoint or []


class RayLauncher:
    """What needs the supervisor's own machine, such as a window, still runs there."""

    def __init__(self, home: Home, settings: SupervisorSettings) -> None:
        self._cluster, self._local = (
            Cluster(home, settings),
            LocalLauncher(home, settings.worker_lease, settings.log_level),
        )

    def start(self, placement: Placement) -> Worker:
        if placement.here:
            return self._local.start(placement)
        record = _blank_record(self._local.new_name(), node="", exclusive=placement.exclusive)
        return RayWorker(self._cluster, record, placement)

    def find(self, record: WorkerRecord) -> Worker:
        return self._local.find(record) if record.node == LOCAL_NODE else RayWorker(self._cluster, record)

    async def reap(self, wanted: Callable[[], Collection[str]], *, thorough: bool = True) -> int:
        """A search of every node is left to `thorough`, since it keeps idle nodes from being scaled down."""
        ended = await self._local.reap(wanted)
        with ignoring("the cluster does not answer, and the next round tries again", FleetError, TimeoutError):
            for name in {*await self._cluster.blocking(lambda ray: ray.util.list_named_actors())} - {*wanted()}:
                worker = RayWorker(self._cluster, _blank_record(name, node="unknown"))
                if not (self._local.is_foreign(name) and await worker.is_running()):
                    await worker.destroy()
            if thorough:
                counts = await asyncio.gather(
                    *(self._reap_node(node, wanted) for node in await self._cluster.nodes()), return_exceptions=True
                )
                ended += sum(each for each in counts if isinstance(each, int))
        return ended

    async def _reap_node(self, node_id: str, wanted: Callable[[], Collection[str]]) -> int:
        async def run(function: Callable[..., object], *arguments: object) -> Any:
            def submit(ray: Any) -> Any:
                task = ray.remote(function).options(
                    num_cpus=0, max_retries=0, scheduling_strategy=_near(ray, node_id, soft=False)
                )
                return task.remote(self._cluster.fleet, *arguments)

            return await asyncio.wait_for(await self._cluster.blocking(submit), CONNECT_SECONDS)

        orphans = {name for name in await run(keeper.survey) - {*wanted()} if not self._local.is_foreign(name)}
        return await run(keeper.reap, orphans) if orphans else 0

    def prepare_spare(self) -> None:
        pass

    async def dismiss_spare(self) -> None:
        pass
