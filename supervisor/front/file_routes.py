"""A token's files over HTTP."""

import asyncio
import os
from pathlib import Path
from urllib.parse import quote

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ..access.files import safe_name
from ..access.partial_files import PartialFile, own_partial_file
from ..dashboard.routes import ANY_METHOD
from .remote import files_url_of, token_of
from .request import token_folder

MOST_UPLOAD_BYTES = 512 * 2**20


def file_routes(home: Home) -> list[Route]:
    def folder_of(request: Request) -> Path:
        return home.output / token_folder(token_of(request).id)

    def list_files(request: Request) -> Response:  # Starlette gives it a thread.
        return JSONResponse({"files": _listing(folder_of(request), files_url_of(request))})

    async def one_file(request: Request) -> Response:
        name: str = request.path_params["name"]
        if name != safe_name(name):
            raise FleetError(Code.INVALID_ARGUMENT, "Give a plain file name, with no folder and no special characters.")
        path = folder_of(request) / name
        if request.method == "PUT":
            return JSONResponse(
                {"name": name, "bytes": await _receive_file(request, own_partial_file(home), path)}, 201
            )
        if request.method not in ("GET", "HEAD"):
            return Response(status_code=405, headers={"Allow": "GET, HEAD, PUT"})
        if not await asyncio.to_thread(path.is_file):
            raise FleetError(Code.NOT_FOUND, "This token has no file of that name.")
        # As an attachment: a download is some page's content, and must not run on our origin.
        return FileResponse(path, filename=name, headers={"X-Content-Type-Options": "nosniff"})

    listings = [Route(path, list_files) for path in ("/files", "/files/")]
    return [*listings, Route("/files/{name:path}", one_file, methods=ANY_METHOD)]


def _listing(folder: Path, url: str) -> list[dict[str, object]]:
    """The newest first."""
    found: list[tuple[float, str, int]] = []
    with ignoring("the token has had no file yet", FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            with ignoring("the file was deleted meanwhile", FileNotFoundError):
                if entry.name == safe_name(entry.name) and entry.is_file():
                    found.append((entry.stat().st_mtime, entry.name, entry.stat().st_size))
    return [
        {"name": name, "bytes": size, "modified": modified, "url": url + quote(name)}
        for modified, name, size in sorted(found, reverse=True)
    ]


async def _receive_file(request: Request, partial: PartialFile, path: Path) -> int:
    too_large = FleetError(Code.TOO_LARGE, "An upload may be 512 MB at most.")
    if int(request.headers.get("content-length", 0)) > MOST_UPLOAD_BYTES:
        raise too_large
    offset = 0
    try:
        async for chunk in request.stream():
            if offset + len(chunk) > MOST_UPLOAD_BYTES:
                raise too_large
            await asyncio.to_thread(partial.write, path, offset, chunk)
            offset += len(chunk)
        _, size = await asyncio.to_thread(partial.finish, path, unique=False)
    except ClientDisconnect:
        raise FleetError(Code.INVALID_ARGUMENT, "The upload was cut short.") from None
    except OSError as error:
        raise file_error(error, "store the upload") from error
    finally:
        await asyncio.to_thread(partial.discard)
    return size
