"""Where one installation keeps its state."""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .errors import file_error
from .system import despite_readers

KEY_VARIABLE = "BROWSERFLEET_KEY"
NO_REGISTRY = "000000"
"""The identity of a home that has none, such as that of a cluster's node."""


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def at(cls, path: str | os.PathLike[str] | None = None) -> "Home":
        return cls(Path(path or os.environ.get("BROWSERFLEET_HOME") or "~/.browserfleet").expanduser().resolve())

    def create(self) -> None:
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.root.chmod(0o700)
            for folder in (self.logs, self.output, self.run):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise file_error(error, f"use {self.root} as BROWSERFLEET_HOME") from error

    @property
    def tag(self) -> str:
        """Tells this home's processes and temporary folders from those of every other home."""
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:12]

    def identity(self) -> str:
        """Of the registry's file. It stays when the home is moved, and differs in a copy or in a new home here."""
        try:
            found = self.registry.stat()
        except (FileNotFoundError, NotADirectoryError):
            return NO_REGISTRY
        return hashlib.sha256(f"{found.st_dev}:{found.st_ino}".encode()).hexdigest()[:6]

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def registry(self) -> Path:
        return self.root / "registry.db"

    @property
    def history(self) -> Path:
        return self.root / "history.db"

    @property
    def key(self) -> Path:
        return self.root / "secrets.key"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def call_log(self) -> Path:
        return self.logs / "calls.jsonl"

    @property
    def supervisor_log(self) -> Path:
        return self.logs / "supervisor.log"

    @property
    def supervisor_errors(self) -> Path:
        """Its standard error. That is not its log, which Windows could not rotate while it is held open so."""
        return self.logs / "supervisor.stderr"

    @property
    def port_token(self) -> Path:
        return self.root / "port.token"

    @property
    def cdp_port(self) -> Path:
        """Where `get_cdp_url` has last turned HTTP on, so that its addresses outlive a supervisor."""
        return self.run / "cdp.port"

    @property
    def saved_files(self) -> Path:
        """Notes on the files that tools have written, wherever those are."""
        return self.root / "saved"

    @property
    def output(self) -> Path:
        return self.root / "output"

    @property
    def run(self) -> Path:
        return self.root / "run"

    @property
    def lock(self) -> Path:
        return self.run / "supervisor.lock"

    @property
    def address(self) -> Path:
        return self.run / "supervisor.json"

    @property
    def socket(self) -> Path:
        return self.run / "socket"

    @property
    def socket_prefix(self) -> str:
        """Of the temporary folder that has the socket, if the home's own path is too long for one."""
        return f"bfs-{self.tag}-"

    @property
    def installation(self) -> Path:
        return self.run / "installation.json"

    @property
    def extension(self) -> Path:
        return self.root / "extension"

    @property
    def pairings(self) -> Path:
        return self.extension / "pairings.json"

    def user_data(self, alias: str) -> Path:
        return self.root / "user-data" / alias


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces `path` with an owner-only file; a failure leaves the old one whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
        despite_readers(lambda: os.replace(draft, path))
    finally:
        Path(draft).unlink(missing_ok=True)
