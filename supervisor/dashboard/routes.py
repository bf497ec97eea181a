"""What the dashboard asks for. It pulls each frame, so none is taken unless someone is looking."""

import asyncio
import time
from pathlib import Path
from urllib.parse import quote

import msgspec
import prometheus_client
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response

from ...shared import wire
from ...shared.errors import Code, FleetError
from .. import metrics
from ..fleet.fleet import Fleet
from ..fleet.instance import Instance
from ..fleet.lifecycle import State
from ..front.status import describe_fleet
from ..sessions import Session
from ..store import Store

MEMORY_SECONDS = 5
_STATIC = {f"/dashboard/{file.name}": file for file in Path(__file__).with_name("static").iterdir()}
_POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'"
_PRIVATE = {"Cache-Control": "no-store"}


def static_file(path: str) -> Response | None:
    """These hold no data, and so need no token."""
    file = _STATIC.get("/dashboard/index.html" if path.rstrip("/") == "/dashboard" else path)
    kind = "text/javascript" if file and file.suffix == ".js" else None  # Windows may guess otherwise.
    return file and FileResponse(
        file, media_type=kind, headers={"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
    )


class Dashboard:
    def __init__(self, fleet: Fleet, store: Store) -> None:
        self._fleet, self._store = fleet, store
        self._megabytes: dict[int, float] = {}
        self._measured = float("-inf")

    async def answer(self, request: Request) -> Response:
        match request.method, request.scope["path"].strip("/").split("/"):
            case "GET", ["metrics"]:
                return await self._metrics()
            case "GET", ["api", "fleet"]:
                return JSONResponse(
                    {**describe_fleet(self._fleet, self._store), "megabytes": await self._memory()}, headers=_PRIVATE
                )
            case "GET", ["api", "sessions", str(name), "timeline"]:
                return JSONResponse(list(self._session(name).timeline), headers=_PRIVATE)
            case "GET", ["api", "sessions", str(name), "frame"]:
                return await self._frame(self._session(name), renews="live" in request.query_params)
            case "POST", ["api", "sessions", str(name), "take-over"]:
                self._session(name).handover.take()
                self._session(name).note("A person took over")
            case "POST", ["api", "sessions", str(name), "hand-back"]:
                self._session(name).handover.give_back()
                self._session(name).note("The person handed back")
            case "POST", ["api", "sessions", str(name), "input"]:
                await self._input(self._session(name), await request.body())
            case _:
                raise FleetError(Code.NOT_FOUND, "There is no such page. The dashboard is at /dashboard.")
        return Response(status_code=204)

    def _session(self, session_id: str) -> Session:
        for session in self._fleet.sessions:
            if session.id == session_id:
                return session
        raise FleetError(Code.NOT_FOUND, "That session has ended.")

    def _instance(self, session: Session) -> Instance | None:
        instance = self._fleet.find(session.last_instance_id or session.row.active_instance_id)
        return instance if instance and instance.takes_calls else None

    async def _frame(self, session: Session, *, renews: bool) -> Response:
        instance = self._instance(session)
        if renews and session.handover.held:
            session.handover.take()
            session.last_used = time.monotonic()
            if instance:
                instance.calls.touch()
        picture = await instance.incarnation.peek(session.id) if instance and instance.incarnation else wire.Picture()
        headers = {**_PRIVATE, "X-Dialog": quote(picture.dialog[:500], errors="replace")}
        return Response(picture.jpeg, 200 if picture.jpeg else 204, headers, "image/jpeg")

    async def _input(self, session: Session, body: bytes) -> None:
        if not session.handover.held:
            raise FleetError(Code.CONFLICT, "The agent is driving. Take over first.")
        if not ((instance := self._instance(session)) and instance.incarnation):
            raise FleetError(
                Code.UNAVAILABLE, "The session's browser is not running. Hand back, so that it is started."
            )
        try:
            gesture = msgspec.json.decode(body, type=wire.Gesture)
        except msgspec.DecodeError as error:
            raise FleetError(Code.INVALID_ARGUMENT, f"That is no gesture: {error}.") from None
        await instance.incarnation.drive(session.id, gesture)

    async def _memory(self) -> dict[int, float]:
        if time.monotonic() - self._measured > MEMORY_SECONDS:
            self._measured = time.monotonic()
            workers = {each.id: each.incarnation.worker for each in self._fleet if each.incarnation}
            sizes = await asyncio.gather(*(worker.megabytes() for worker in workers.values()))
            self._megabytes = dict(zip(workers, sizes, strict=True))
        return self._megabytes

    async def _metrics(self) -> Response:
        sizes = await self._memory()
        metrics.MEMORY.clear()
        for number, size in sizes.items():
            metrics.MEMORY.labels(number).set(size * 2**20)
        for state in State:
            metrics.INSTANCES.labels(state.value).set(sum(each.state is state for each in self._fleet))
        for gate in (self._fleet.admission.sessions, self._fleet.admission.instances):
            metrics.QUEUED.labels(gate.what).set(gate.waiting)
            metrics.ADMITTED.labels(gate.what).set(len(gate.holders))
        return Response(
            prometheus_client.generate_latest(metrics.REGISTRY), media_type=prometheus_client.CONTENT_TYPE_LATEST
        )
