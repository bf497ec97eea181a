"""What the dashboard asks for. It pulls each frame, so none is taken unless someone is looking."""

import asyncio
import functools
import time
from http import HTTPMethod
from pathlib import Path
from urllib.parse import quote

import msgspec
import prometheus_client
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route, Router

from ...shared import wire
from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.tasks import all_of
from .. import metrics
from ..fleet.fleet import Fleet
from ..fleet.instance import Instance
from ..fleet.lifecycle import State
from ..front.status import describe_fleet
from ..history.reading import reading
from ..history.records import EVENT, TOOK_OVER
from ..sessions import Session
from ..store import Store

MEMORY_SECONDS = 5
TIMELINE_STEPS = 100
ANY_METHOD = list(HTTPMethod)
_STATIC = Path(__file__).with_name("static")
_POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'"
_PRIVATE = {"Cache-Control": "no-store"}


def static_routes() -> list[Route]:
    """These hold no data, and so need no token."""
    files = {f"/dashboard/{file.name}": file for file in _STATIC.iterdir()}
    files["/dashboard"] = files["/dashboard/"] = _STATIC / "index.html"
    return [Route(path, functools.partial(_static_file, file), methods=ANY_METHOD) for path, file in files.items()]


async def _static_file(file: Path, _request: Request) -> Response:
    kind = "text/javascript" if file.suffix == ".js" else None  # Windows may guess otherwise.
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
    return FileResponse(file, media_type=kind, headers=headers)


async def _no_such_page(_request: Request) -> Response:
    raise FleetError(Code.NOT_FOUND, "There is no such page. The dashboard is at /dashboard.")


class Dashboard:
    def __init__(self, home: Home, fleet: Fleet, store: Store) -> None:
        self._home = home
        self._fleet = fleet
        self._store = store
        self._megabytes: dict[int, float] = {}
        self._measured = float("-inf")
        self.router = Router(
            [
                Route("/metrics", self._metrics),
                Route("/api/fleet", self._overview),
                Route("/api/sessions/{session}/timeline", self._timeline),
                Route("/api/sessions/{session}/frame", self._frame),
                Route("/api/sessions/{session}/take-over", self._take_over, methods=["POST"]),
                Route("/api/sessions/{session}/hand-back", self._hand_back, methods=["POST"]),
                Route("/api/sessions/{session}/input", self._input, methods=["POST"]),
                Route("/{rest:path}", _no_such_page, methods=ANY_METHOD),
            ]
        )
        """It checks no token: the HTTP front passes on only the requests of an admin."""

    async def _overview(self, _request: Request) -> Response:
        overview = describe_fleet(self._fleet, self._store)
        return JSONResponse({**overview, "megabytes": await self._memory()}, headers=_PRIVATE)

    async def _timeline(self, request: Request) -> Response:
        return JSONResponse(await asyncio.to_thread(self._latest_steps, self._session(request)), headers=_PRIVATE)

    def _latest_steps(self, session: Session) -> list[dict[str, object]]:
        with reading(self._home.history) as history:
            steps = history.latest_steps(session.id, TIMELINE_STEPS)
        entries: list[dict[str, object]] = []
        for step in steps:
            entry = {"time": step.started_at, "text": step.record.tool or step.record.reply}
            if step.outcome == EVENT:
                entries.append({**entry})
            elif step.outcome:
                entries.append({**entry, "outcome": step.outcome, "ms": round((step.record.seconds or 0) * 1000)})
        return entries

    async def _take_over(self, request: Request) -> Response:
        session = self._session(request)
        session.handover.take()
        session.log.note(TOOK_OVER)
        return Response(status_code=204)

    async def _hand_back(self, request: Request) -> Response:
        session = self._session(request)
        session.handover.give_back()
        session.log.note("The person handed back")
        return Response(status_code=204)

    def _session(self, request: Request) -> Session:
        for session in self._fleet.sessions:
            if session.id == request.path_params["session"]:
                return session
        raise FleetError(Code.NOT_FOUND, "That session has ended.")

    def _instance(self, session: Session) -> Instance | None:
        instance = self._fleet.find(session.last_instance_id or session.row.active_instance_id)
        return instance if instance and instance.takes_calls else None

    async def _frame(self, request: Request) -> Response:
        session = self._session(request)
        instance = self._instance(session)
        if "live" in request.query_params and session.handover.held:
            session.handover.take()
            session.last_used = time.monotonic()
            if instance:
                instance.calls.touch()
        picture = await instance.incarnation.peek(session.id) if instance and instance.incarnation else wire.Picture()
        headers = {**_PRIVATE, "X-Dialog": quote(picture.dialog[:500], errors="replace")}
        return Response(picture.jpeg, 200 if picture.jpeg else 204, headers, "image/jpeg")

    async def _input(self, request: Request) -> Response:
        session = self._session(request)
        body = await request.body()
        if not session.handover.held:
            raise FleetError(Code.CONFLICT, "The agent is driving. Take over first.")
        instance = self._instance(session)
        if not (instance and instance.incarnation):
            raise FleetError(
                Code.UNAVAILABLE, "The session's browser is not running. Hand back, so that it is started."
            )
        try:
            gesture = msgspec.json.decode(body, type=wire.Gesture)
        except msgspec.DecodeError as error:
            raise FleetError(Code.INVALID_ARGUMENT, f"That is no gesture: {error}.") from None
        await instance.incarnation.drive(session.id, gesture)
        return Response(status_code=204)

    async def _memory(self) -> dict[int, float]:
        if time.monotonic() - self._measured > MEMORY_SECONDS:
            self._measured = time.monotonic()
            workers = {each.id: each.incarnation.worker for each in self._fleet if each.incarnation}
            sizes = await all_of(*(worker.megabytes() for worker in workers.values()))
            self._megabytes = dict(zip(workers, sizes, strict=True))
        return self._megabytes

    async def _metrics(self, _request: Request) -> Response:
        sizes = await self._memory()
        metrics.MEMORY.clear()
        for number, size in sizes.items():
            metrics.MEMORY.labels(number, number).set(size * 2**20)
        for state in State:
            metrics.INSTANCES.labels(state.value).set(sum(each.state is state for each in self._fleet))
        for gate in (self._fleet.admission.sessions, self._fleet.admission.instances):
            metrics.QUEUED.labels(gate.what).set(gate.waiting)
            metrics.ADMITTED.labels(gate.what).set(len(gate.holders))
        return Response(
            prometheus_client.generate_latest(metrics.REGISTRY), media_type=prometheus_client.CONTENT_TYPE_LATEST
        )
