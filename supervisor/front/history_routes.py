"""History over HTTP. An admin token reads all of it, and any other token only its own sessions."""

from collections.abc import Callable
from typing import Annotated

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ..history.exporting import export, kind_of
from ..history.listing import history_json, session_json
from ..history.reading import Filter, HistoryReader, reading
from ..store.tokens import Token

MOST_STEPS = 1_000
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
Answer = Callable[[HistoryReader, Request], Response]


class _Range(msgspec.Struct, forbid_unknown_fields=True):
    first: int | None = None
    last: int | None = None
    most: Annotated[int, msgspec.Meta(ge=1, le=MOST_STEPS)] = MOST_STEPS


def history_routes(home: Home) -> list[Route]:
    def route(path: str, answer: Answer) -> Route:
        def endpoint(request: Request) -> Response:  # Starlette gives it a thread.
            token: Token = request.scope["token"]
            with reading(home.history, None if token.grants.admin else token.id) as history:
                try:
                    response = answer(history, request)
                except (msgspec.ValidationError, OverflowError) as error:
                    raise FleetError(Code.INVALID_ARGUMENT, f"The query is not right: {error}.") from None
            response.headers.update(_HEADERS)
            return response

        return Route(f"/api/history{path}", endpoint)

    return [
        route("", _sessions),
        route("/{session}", _steps),
        route("/{session}/pictures/{number:int}", _picture),
        route("/{session}/export.{kind}", _export),
    ]


def _sessions(history: HistoryReader, request: Request) -> Response:
    wanted = msgspec.convert(dict(request.query_params), Filter, strict=False)
    return JSONResponse({"sessions": [session_json(each) for each in history.sessions(wanted)]})


def _steps(history: HistoryReader, request: Request) -> Response:
    """The latest, unless the query says which."""
    session = history.session(request.path_params["session"])
    wanted = msgspec.convert(dict(request.query_params), _Range, strict=False)
    first = (wanted.last or session.steps) - wanted.most + 1 if wanted.first is None else wanted.first
    last = min(wanted.last or session.steps, first + wanted.most - 1)
    return JSONResponse(history_json(session, history.steps(session, first, last)))


def _picture(history: HistoryReader, request: Request) -> Response:
    if jpeg := history.picture(history.session(request.path_params["session"]), request.path_params["number"]):
        return Response(jpeg, media_type="image/jpeg")
    raise FleetError(Code.NOT_FOUND, "That step has no picture.")


def _export(history: HistoryReader, request: Request) -> Response:
    session = history.session(request.path_params["session"])
    kind = kind_of(f"export.{request.path_params['kind']}")
    wanted = msgspec.convert(dict(request.query_params), _Range, strict=False)
    made = export(history, session, kind, first=wanted.first or 0, last=wanted.last)
    disposition = {"Content-Disposition": f'attachment; filename="session-{session.id[:8]}.{kind}"'}
    return Response(made.content, headers=disposition, media_type="application/octet-stream")
