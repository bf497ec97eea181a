"""Runs an app from PyPI that has a server of its own."""

import contextlib
import json
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from harness.packages import from_pypi
from harness.programs import serving

from .judge import State

PAGES = Path(__file__).with_name("pages")


@contextlib.asynccontextmanager
async def python_server(
    packages: list[str], arguments: Callable[[int], list[object]], folder: Path, **variables: str
) -> AsyncIterator[str]:
    """`arguments(port)` are those of Python. Gives its origin. What it printed is shown only if something fails."""
    python = from_pypi(*packages)
    log = folder.with_suffix(".log")
    try:
        with log.open("w") as output:
            async with serving(lambda port: [python, *arguments(port)], folder, output, **variables) as origin:
                yield origin
    except Exception as error:
        error.add_note(f"The app printed:\n{log.read_text()[-2000:]}")
        raise


def saved_state(folder: Path) -> State:
    """Of a script of ours that puts it into state.json."""
    file = folder / "state.json"
    return json.loads(file.read_text()) if file.exists() else {}
