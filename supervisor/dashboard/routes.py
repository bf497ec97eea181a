"""The dashboard's pages, and what it lists and does."""

import asyncio
import functools
from http import HTTPMethod
from pathlib import Path

import prometheus_client
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Route, Router

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.tasks import Tasks
from .. import metrics
from ..fleet.fleet import Fleet
from ..fleet.lifecycle import State
from ..history.reading import reading
from ..history.records import EVENT
from ..sessions import Session
from ..store import Store
from .overview import Overview
from .viewing import Viewing, json_response, session_of

TIMELINE_STEPS = 100
ANY_METHOD = list(HTTPMethod)
_STATIC = Path(__file__).with_name("static")
_POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'"


def static_routes() -> list[Route]:
    """These hold no data, and so need no token."""
    files = {f"/dashboard/{file.name}": file for file in _STATIC.iterdir()}
    files["/dashboard"] = files["/dashboard/"] = _STATIC / "index.html"
    pages = [Route(path, functools.partial(_static_file, file), methods=ANY_METHOD) for path, file in files.items()]
    return [*pages, Route("/", RedirectResponse("/dashboard"), methods=["GET", "HEAD"])]


async def _static_file(file: Path, _request: Request) -> Response:
    kind = {".js": "text/javascript", ".svg": "image/svg+xml"}.get(file.suffix)  # Windows may guess otherwise.
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
    return FileResponse(file, media_type=kind, headers=headers)


async def _no_such_page(_request: Request) -> Response:
    raise FleetError(Code.NOT_FOUND, "There is no such page. The dashboard is at /dashboard.")


class Dashboard:
    def __init__(self, home: Home, fleet: Fleet, store: Store, tasks: Tasks) -> None:
        self._home = home
        self._fleet = fleet
        self._overview = Overview(fleet, store)
        self.router = Router(
            [
                Route("/metrics", self._metrics),
                Route("/api/fleet", self._list_fleet),
                Route("/api/profiles", self._list_profiles),
                Route("/api/sessions/{session}/timeline", self._timeline),
                Route("/api/sessions/{session}/end", self._end_session, methods=["POST"]),
                Route("/api/instances/{instance:int}/{action}", self._act_on_instance, methods=["POST"]),
                *Viewing(fleet, tasks).routes,
                Route("/{rest:path}", _no_such_page, methods=ANY_METHOD),
            ]
        )
        """It checks no token: the HTTP front passes on only the requests of an admin."""

    async def _list_fleet(self, _request: Request) -> Response:
        is_usual = self._home == Home.at("~/.browserfleet")
        return json_response({**await self._overview.fleet(), "home": None if is_usual else str(self._home.root)})

    async def _list_profiles(self, request: Request) -> Response:
        return json_response(self._overview.profiles(request.query_params.get("text", "")))

    async def _timeline(self, request: Request) -> Response:
        return json_response(await asyncio.to_thread(self._latest_steps, session_of(self._fleet, request)))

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

    async def _end_session(self, request: Request) -> Response:
        """Its `once` keys stay, as when it expires: whoever ends it here has not said that its job is over."""
        session = session_of(self._fleet, request)
        session.log.note("An operator ended the session")
        await asyncio.shield(self._fleet.end_session(session, "An operator ended the session"))
        return Response(status_code=204)

    async def _act_on_instance(self, request: Request) -> Response:
        if not (instance := self._fleet.find(request.path_params["instance"])):
            raise FleetError(Code.NOT_FOUND, "That instance has stopped.")
        action = request.path_params["action"]
        if action == "stop":
            instance.stop("an operator stopped it at the dashboard")
            await self._fleet.stopped(instance)
            return json_response({"warning": instance.warning})
        if action not in ("restart", "wake"):
            return await _no_such_page(request)
        await self._fleet.await_browser(instance)
        if action == "restart":
            instance.restart(f"An operator restarted instance {instance.id}.")
        else:
            instance.wake()
        if instance.state is not State.DRAINING:  # So that a launch which fails is told of.
            await instance.ready()
        return json_response({"warning": None})

    async def _metrics(self, _request: Request) -> Response:
        sizes = await self._overview.memory()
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
