"""Where a script may have copies of its downloads put."""

import tempfile
from pathlib import Path

from ...shared import system
from ...shared.errors import Code, FleetError, file_error
from ...shared.wire import DownloadFolder, PlaceDownload
from .files import FileAccess, safe_name
from .grants import refusal
from .partial_files import own_partial_file

CHUNK = 4 * 2**20
_PLAYWRIGHTS = "playwright-artifacts-"


def _allowed_folder(files: FileAccess, wish: DownloadFolder) -> Path:
    """Libraries collect downloads in temporary folders of their own, which no --allow-path could name beforehand."""
    if not Path(wish.path).is_absolute():
        raise FleetError(Code.INVALID_ARGUMENT, "Give downloadPath as an absolute path.")
    folder = Path(wish.path).resolve()
    temporary = {Path(tempfile.gettempdir()).resolve(), system.temporary_root().resolve()}
    if files.confined:
        # Only a script on this machine knows such a folder's name, and it chooses no file's name.
        is_own = folder.parent in temporary and folder.name.startswith(_PLAYWRIGHTS) and folder.is_dir()
        if not (is_own and wish.has_own_names):
            raise refusal("name a folder on the server. Its downloads are listed at GET /files")
    elif files.is_state(folder) or not temporary & {*folder.parents}:
        files.checked(str(folder / "download"), writing=True)
    return folder


def place_download(files: FileAccess, request: PlaceDownload) -> str | None:
    """No file is replaced."""
    try:
        folder = _allowed_folder(files, request.folder)
        if not request.saved:
            return None
        source = files.checked(request.saved, writing=False)
        if source.parent == folder and not request.folder.has_own_names:
            return str(source)
        wanted = folder / safe_name(request.name)
        partial = own_partial_file(files.home)
        with source.open("rb") as file:
            for offset in range(0, source.stat().st_size or 1, CHUNK):
                partial.write(wanted, offset, file.read(CHUNK))
        copy, _ = partial.finish(wanted, unique=True)
    except OSError as error:
        raise file_error(error, f"copy the download to {request.folder.path}") from error
    except ValueError as error:
        raise FleetError(Code.INVALID_ARGUMENT, f"downloadPath is not a usable path: {error}.") from None
    return str(copy)
