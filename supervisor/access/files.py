"""Which files a caller may read and write, and doing so for its worker."""

import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote as quote_url

from ...shared.errors import Code, FleetError, file_error
from ...shared.home import Home
from ...shared.ignoring import ignoring
from ...shared.text import quote
from ...shared.wire import ALSO_AT, Saved, SaveFile
from ..link import Client
from .authorship import Authorship
from .grants import refusal
from .partial_files import PartialFile

MOST_FILES_IN_FOLDER = 2_000
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]')


def safe_name(name: str) -> str:
    """A name from a page, made fit to be one file's name on any system."""
    stem, suffix = os.path.splitext(_UNSAFE.sub("_", name).strip(". "))
    return (stem.encode(errors="replace")[:150].decode(errors="ignore") or "file") + suffix[:20]


def _is_relative(written: str) -> bool:
    return not os.path.isabs(os.path.expanduser(written))


@dataclass(frozen=True)
class FileAccess:
    home: Home
    client: Client
    own_folder: Path
    """Where files go unless the client has an --output-dir."""
    confined: bool = False
    """An agent token: it knows files by name alone, in its own folder."""
    url: str | None = None
    """Where a remote client fetches what is in its own folder."""
    session: str = ""
    is_open: Callable[[str], bool] = lambda _session: False

    def _absolute(self, written: str, base: Path | str | None) -> Path:
        try:
            return Path(base or self.own_folder, os.path.expanduser(written)).resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise FleetError(Code.INVALID_ARGUMENT, f"{quote(written)} is not a usable path: {error}.") from None

    @property
    def output(self) -> Path:
        chosen = None if self.url else self.client.settings.output_dir
        return self._absolute(chosen, self.client.cwd) if chosen else self.own_folder

    def _roots(self) -> list[Path]:
        cwd = Path(self.client.cwd).resolve() if self.client.cwd else None
        # A desktop client starts its servers in one of these, which is no sign that the user meant to share it.
        project = [cwd] if cwd and cwd not in (cwd.parent, Path.home().resolve()) else []
        return [*project, self.output, *(self._absolute(each, cwd) for each in self.client.settings.allow_path)]

    def is_state(self, path: Path) -> bool:
        """By identity, not by spelling: a file system may fold case."""
        for folder in (path, *path.parents):
            with contextlib.suppress(OSError):
                if folder.samefile(self.home.output):
                    return False
                if folder.samefile(self.home.root):
                    return True
        return False

    def _own_variant(self, path: Path) -> Path:
        """Where this session's file goes if another session has that name."""
        return path.with_name(f"{path.stem[:140]}-{self.session[:6]}{path.suffix}") if path.name else path

    def _to_be_read(self, written: str) -> Path:
        """A relative name is that of a file that this session has saved, or else of one in the working directory."""
        saved = self._absolute(written, self.output)
        in_project = self._absolute(written, self.client.cwd)
        if not _is_relative(written):
            return saved
        if os.path.isfile(variant := self._own_variant(saved)):
            return variant
        is_meant = self.url or not os.path.exists(in_project) or Authorship(self.home, saved).session == self.session
        return saved if self.confined or (is_meant and os.path.isfile(saved)) else in_project

    def checked(self, written: str, *, writing: bool) -> Path:
        if self.confined and written != safe_name(written):
            raise refusal("name a path on the server, only a file of its own: send one with PUT /files/NAME")
        path = self._absolute(written, self.output) if writing else self._to_be_read(written)
        if self.is_state(path):
            raise FleetError(Code.FORBIDDEN, f"{path} is browserfleet's own state, which no tool may reach.")
        roots = self._roots()
        inside = any(path.is_relative_to(root) for root in (*roots, self.home.output))
        if not (inside or self.client.settings.allow_unrestricted_file_access):
            advice = "Use a path in one of them, or start browserfleet with --allow-path."
            raise FleetError(
                Code.FORBIDDEN, f"{path} is outside the allowed folders ({', '.join(map(str, roots))}). {advice}"
            )
        return path

    def to_read(self, written: str) -> str:
        path = self.checked(written, writing=False)
        if not os.path.isfile(path):
            raise FleetError(Code.NOT_FOUND, f"There is no file {written if self.confined else path}. Check the path.")
        return self._handle(path)

    def to_upload(self, written: str) -> str:
        """A file or a folder."""
        path = self.checked(written, writing=False)
        return self._handle(path) if os.path.isdir(path) and not self.confined else self.to_read(written)

    def list_folder(self, written: str) -> list[tuple[str, ...]] | None:
        """Each file is checked as it is read, so a link cannot lead out of the allowed folders."""
        folder = self.checked(written, writing=False)
        if self.confined or not os.path.isdir(folder):
            return None
        found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
        files = list(itertools.islice(found, MOST_FILES_IN_FOLDER + 1))
        if len(files) > MOST_FILES_IN_FOLDER:
            raise FleetError(
                Code.TOO_LARGE, f"{folder} holds more than {MOST_FILES_IN_FOLDER:,} files. Give a smaller folder."
            )
        return [file.relative_to(folder).parts for file in files]

    def to_write(self, written: str, *, may_replace: bool = True) -> str:
        """Without `may_replace`, only a file of our own making is replaced: clients run such a tool unasked."""
        path = self.checked(written, writing=True)
        if os.path.isdir(path):
            raise FleetError(Code.INVALID_ARGUMENT, f"{path} is a folder. Give the name of a file.")
        author = Authorship(self.home, path).session
        is_others = author != self.session and self.is_open(author)
        if _is_relative(written) and (is_others or os.path.isfile(self._own_variant(path))):
            path = self._own_variant(path)
        authorship = Authorship(self.home, path)
        if not may_replace and os.path.isfile(path) and not authorship.is_as_we_left_it():
            problem = f"{self._handle(path)} exists, and is not as browserfleet saved it."
            advice = "A tool that only reads replaces no such file. Give another name, or delete it."
            raise FleetError(Code.CONFLICT, f"{problem} {advice}")
        authorship.claim(self.session)
        return self._handle(path)

    def to_fill(self, written: str) -> str:
        path = self.checked(written, writing=True)
        if os.path.isfile(path):
            raise FleetError(Code.INVALID_ARGUMENT, f"{path} is a file. Give the name of a folder.")
        return str(path)

    def _handle(self, path: Path) -> str:
        return path.name if self.confined else str(path)

    def read(self, written: str, offset: int, length: int) -> bytes:
        """A bare name is that of a saved file, if there is one."""
        if written == safe_name(written) and not self.confined:
            saved = self.output / written
            written = str(next(filter(os.path.isfile, (self._own_variant(saved), saved)), written))
        try:
            with self.checked(self.to_read(written), writing=False).open("rb") as file:
                file.seek(offset)
                return file.read(length)
        except OSError as error:
            raise file_error(error, f"read {written}") from error

    def save(self, request: SaveFile) -> Saved | None:
        """None until the last piece."""
        partial = PartialFile(self.home, request.id)
        if request.is_last and (finished := partial.finished_as()):
            return self._saved(*finished)
        path = self.checked(safe_name(request.name) if request.unique else request.name, writing=True)
        if not request.unique and os.path.exists(path) and not os.path.isfile(path):
            raise FleetError(Code.INVALID_ARGUMENT, f"{self._handle(path)} is no plain file. Give another name.")
        try:
            partial.write(path, request.offset, request.data)
            return self._saved(*partial.finish(path, unique=request.unique)) if request.is_last else None
        except OSError as error:
            raise file_error(error, f"write {self._handle(path)}") from error

    def find_saved(self, file_id: str) -> Saved | None:
        """For a file whose worker has ended, or has given it up. What there is of an unfinished one is removed."""
        partial = PartialFile(self.home, file_id)
        partial.discard()
        finished = partial.finished_as()
        return finished and self._saved(*finished)

    def _saved(self, path: Path, size: int) -> Saved:
        Authorship(self.home, path).written(self.session)
        if not (self.url and path.parent == self.own_folder):
            return Saved(str(path), str(path), size)
        url = self.url + quote_url(path.name)
        return Saved(self._handle(path), url if self.confined else f"{path}{ALSO_AT}{url}", size)


def trim_folder(folder: Path, limit: int) -> None:
    """Deletes the oldest files until the rest fit in `limit` bytes."""

    def files() -> Iterator[tuple[float, int, Path]]:
        for path in folder.rglob("*"):
            with ignoring("the file was deleted meanwhile", OSError):
                if path.is_file():
                    yield path.stat().st_mtime, path.stat().st_size, path

    for rank, (_, size, path) in enumerate(sorted(files(), reverse=True)):
        limit -= size
        if limit < 0 and rank:
            with ignoring("the file is in use, or its folder is not empty", OSError):
                path.unlink()
                path.parent.rmdir()
