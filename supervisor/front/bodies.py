"""Reading the body of an HTTP request, up to a limit."""

from starlette.requests import Request

from ...shared.errors import Code, FleetError


async def read_body(request: Request, most_bytes: int, refusal: str) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise FleetError(Code.TOO_LARGE, refusal)
    return body
