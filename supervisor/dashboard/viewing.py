"""One session's live view, and taking it over. Each picture is pulled, so none is taken unless someone is looking."""

import asyncio
import hashlib
import time
from typing import Annotated, Any
from urllib.parse import quote

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ...shared.errors import Code, FleetError
from ...shared.tasks import Tasks
from ...shared.viewing import Gesture, Picture
from ..fleet.delivery import reopen
from ..fleet.fleet import Fleet
from ..fleet.instance import Instance
from ..fleet.lifecycle import State
from ..front.bodies import read_body
from ..sessions import Session

MOST_INPUT_BYTES = 35 * 2**20
"""25 MB of files, in Base64."""
REOPENING_SECONDS = 3
"""Between tries, since a page may crash each time that it is loaded."""
PRIVATE = {"Cache-Control": "no-store"}
_Gestures = Gesture | Annotated[list[Gesture], msgspec.Meta(max_length=1_000)]


def session_of(fleet: Fleet, request: Request) -> Session:
    for session in fleet.sessions:
        if session.id == request.path_params["session"]:
            return session
    raise FleetError(Code.NOT_FOUND, "That session has ended.")


def json_response(value: object) -> Response:
    return Response(msgspec.json.encode(value), headers=PRIVATE, media_type="application/json")


def _viewer(request: Request) -> str:
    return request.headers.get("x-viewer", "")[:100]


class Viewing:
    def __init__(self, fleet: Fleet, tasks: Tasks) -> None:
        self._fleet = fleet
        self._tasks = tasks
        self._reopening: set[str] = set()

    @property
    def routes(self) -> list[Route]:
        reads = {"frame": self._frame, "view": self._view}
        writes = {
            "take-over": self._take_over,
            "hand-back": self._hand_back,
            "leave": self._leave,
            "input": self._input,
        }
        return [
            *(Route(f"/api/sessions/{{session}}/{name}", answer) for name, answer in reads.items()),
            *(Route(f"/api/sessions/{{session}}/{name}", answer, methods=["POST"]) for name, answer in writes.items()),
        ]

    async def _picture(self, session: Session, tab: int | None = None) -> Picture:
        instance = self._fleet.shown_to(session)
        if not (instance and instance.takes_calls and instance.incarnation):
            return Picture()
        return await instance.incarnation.peek(session.id, tab, is_held=session.handover.held)

    def _note_presence(self, request: Request, session: Session) -> None:
        if session.handover.holder == _viewer(request):
            session.handover.renew()
            session.last_used = time.monotonic()
            if instance := self._fleet.shown_to(session):
                instance.calls.touch()

    async def _frame(self, request: Request) -> Response:
        session = session_of(self._fleet, request)
        if "live" in request.query_params:
            self._note_presence(request, session)
        picture = await self._picture(session)
        question = (picture.dialog.message or picture.dialog.kind) if picture.dialog else ""
        headers = {**PRIVATE, "X-Dialog": quote(question[:500], errors="replace")}
        return Response(picture.jpeg, 200 if picture.jpeg else 204, headers, "image/jpeg")

    async def _view(self, request: Request) -> Response:
        """The picture with all that belongs to it, so that no part is of another moment."""
        session = session_of(self._fleet, request)
        self._note_presence(request, session)
        wanted = request.query_params.get("tab", "")
        picture = await self._picture(session, int(wanted) if wanted.isdecimal() and len(wanted) < 10 else None)
        instance = self._fleet.shown_to(session)
        has_tabs = bool(instance and instance.seats.has_tabs(session))
        is_wanted = session.handover.held or session.handover.reason is not None
        if instance and has_tabs and (picture.needs_reopening or (is_wanted and instance.state is State.SLEEPING)):
            self._reopen(instance, session)
        digest = hashlib.sha256(picture.jpeg).hexdigest()[:16] if picture.jpeg else None
        holder = session.handover.holder
        view: dict[str, Any] = {
            **msgspec.structs.asdict(picture),
            "digest": digest,
            "state": _state(instance, picture, has_tabs=has_tabs),
            "instance_id": instance and instance.id,
            "driver": "agent" if holder is None else "you" if holder == _viewer(request) else "other",
        }
        if digest == request.query_params.get("known"):
            view["jpeg"] = b""
        return json_response(view)

    def _reopen(self, instance: Instance, session: Session) -> None:
        """Tabs come back at a session's next call, and an agent that waits for a person makes none."""

        async def work() -> None:
            try:
                await reopen(instance, session, self._fleet.max_tabs)
            finally:
                await asyncio.sleep(REOPENING_SECONDS)
                self._reopening.discard(session.id)

        if session.id not in self._reopening and not (instance.kind.uses_bridge and not instance.takes_calls):
            self._reopening.add(session.id)
            self._tasks.spawn(work(), FleetError)

    async def _tell_workers(self, session: Session) -> None:
        """So that a batch which is running stops before its next step."""
        for instance in map(self._fleet.find, list(session.instance_ids)):
            if instance and instance.takes_calls and instance.incarnation:
                await instance.incarnation.hold(session.id, is_held=session.handover.held)

    async def _take_over(self, request: Request) -> Response:
        session = session_of(self._fleet, request)
        session.handover.take(_viewer(request), by_force="force" in request.query_params)
        await self._tell_workers(session)
        return Response(status_code=204)

    async def _hand_back(self, request: Request) -> Response:
        session = session_of(self._fleet, request)
        if session.handover.held:
            self._check_holder(request, session)
            session.handover.give_back()
            await self._tell_workers(session)
        elif _viewer(request):
            raise FleetError(Code.CONFLICT, "Your take-over had lapsed, so nothing was handed back. Take over again.")
        return Response(status_code=204)

    async def _leave(self, request: Request) -> Response:
        session = session_of(self._fleet, request)
        if session.handover.holder == _viewer(request):
            session.handover.leave()
            await self._tell_workers(session)
        return Response(status_code=204)

    def _check_holder(self, request: Request, session: Session) -> None:
        if not session.handover.held:
            raise FleetError(Code.CONFLICT, "The agent is driving. Take over first.")
        if session.handover.holder != _viewer(request):
            raise FleetError(Code.CONFLICT, "Someone else is driving this session.")

    async def _input(self, request: Request) -> Response:
        session = session_of(self._fleet, request)
        given = await _gestures_in(request)
        picker = None
        for gesture in given if isinstance(given, list) else [given]:
            self._check_holder(request, session)
            instance = self._fleet.shown_to(session)
            if not (instance and instance.takes_calls and instance.incarnation):
                raise FleetError(Code.UNAVAILABLE, "The session's browser is not running, so this input went nowhere.")
            picker = await instance.incarnation.drive(session.id, gesture) or picker
        return json_response({"picker": picker}) if isinstance(given, list) else Response(status_code=204)


async def _gestures_in(request: Request) -> Gesture | list[Gesture]:
    body = await read_body(request, MOST_INPUT_BYTES, "Files may be 25 MB in all.")
    try:
        return msgspec.json.decode(body, type=_Gestures)
    except msgspec.DecodeError as error:
        raise FleetError(Code.INVALID_ARGUMENT, f"That is no gesture: {error}.") from None


def _state(instance: Instance | None, picture: Picture, *, has_tabs: bool) -> str:
    if picture.jpeg:
        return "live"
    if picture.dialog:
        return "dialog"
    if not (instance and has_tabs):
        return "no_tab"
    if not instance.takes_calls:
        return instance.state.value if instance.state in (State.SLEEPING, State.FAILED) else "recovering"
    return "recovering" if picture.needs_reopening else "silent"
