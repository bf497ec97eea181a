"""Which copy of browserfleet runs, since several may share a home. Light enough for the shim."""

import contextlib
import hashlib
import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from .. import shared
from ..shared.home import Home, write_atomically

_LOADED_AT = time.time()
_SOURCES = (".py", ".js", ".sql", ".html", ".css")


class Installation(msgspec.Struct, frozen=True):
    python: str
    python_path: str = ""

    @classmethod
    def ours(cls) -> "Installation":
        folders = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        return cls(sys.executable, os.pathsep.join(map(os.path.abspath, folders)))

    @classmethod
    def to_start(cls, home: Home) -> "Installation":
        """Ours, unless a restart has moved the home to another while we ran: we must not move it back."""
        with contextlib.suppress(OSError, msgspec.DecodeError):
            if home.installation.stat().st_mtime > _LOADED_AT:
                newer = msgspec.json.decode(home.installation.read_bytes(), type=cls)
                if os.path.exists(newer.python):
                    return newer
        return cls.ours()

    def record(self, home: Home) -> None:
        write_atomically(home.installation, msgspec.json.encode(self))

    def command(self, module: str, *arguments: str) -> list[str]:
        return [self.python, "-P", "-m", module, *arguments]

    def environment(self, variables: Mapping[str, str]) -> dict[str, str]:
        others = {name: value for name, value in variables.items() if name != "PYTHONPATH"}
        return {**others, "PYTHONPATH": self.python_path} if self.python_path else others


def code_digest() -> str:
    """Of the code as it is installed now. Two builds may have one version."""
    root = Path(shared.__file__).parent.parent
    digest = hashlib.sha256()
    for folder in ("shared", "supervisor", "worker"):
        for path in sorted(path for path in (root / folder).rglob("*") if path.suffix in _SOURCES):
            with contextlib.suppress(OSError):  # An upgrade is under way.
                digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
