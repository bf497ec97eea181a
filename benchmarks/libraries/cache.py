"""Builds a library's pages once."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import filelock
from harness.packages import CACHE, from_npm

HERE = Path(__file__).parent

Builder = Callable[[Path, Path], list[str]]
"""Given `node_modules` and an empty folder, fills the folder and returns the paths of its pages."""


@dataclass(frozen=True)
class Pages:
    folder: Path
    """To be served as the root of an origin."""
    paths: list[str]
    """Relative to the folder, with no leading slash."""


def built_from(*packages: str) -> Callable[[Builder], Callable[[], Pages]]:
    def decorate(builder: Builder) -> Callable[[], Pages]:
        def pages() -> Pages:
            home = CACHE / "libraries" / builder.__module__.rpartition(".")[2]
            folder, index = home / "site", home / f"{_sources_digest()}.json"
            home.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(home.with_suffix(".lock")):
                if not index.exists():
                    shutil.rmtree(home, ignore_errors=True)
                    folder.mkdir(parents=True)
                    index.write_text(json.dumps(builder(from_npm(*packages), folder)))
                return Pages(folder, json.loads(index.read_text()))

        return pages

    return decorate


def _sources_digest() -> str:
    """Of the whole package, because the builders share code. The pinned versions are in there too."""
    sources = sorted(file for file in HERE.iterdir() if file.is_file())
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()[:12]
