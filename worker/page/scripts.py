"""The scripts that are sent to the browser."""

import functools
import json
import secrets
from pathlib import Path

from ...shared.wire import Clock
from .linker import link

SECRET = secrets.token_hex(12)
"""Keeps a page from speaking as the probe or the reader."""
_SELECTOR_KEY = secrets.token_hex(12)
_ENTRY = f"_{secrets.token_hex(4)}"
"""A page in an attached browser may still have the probe of an earlier worker."""

ANNOUNCEMENT = f"browserfleet {secrets.token_hex(8)} "
PROBE = f"location.{_ENTRY}"
READER = "globalThis[Symbol.for('reader')]"
WORLD = "browserfleet"
ENGINE = "browserfleet"


@functools.cache
def _linked(module: str) -> str:
    return link(Path(__file__).parent / module)


def _with_settings(module: str, **settings: object) -> str:
    return f"((SETTINGS) => {_linked(module)})({json.dumps(settings)})"


def probe(*, checkpoints: bool, late: bool, bounds_floods: bool = False) -> str:
    """An expression, which says whether the probe is new. A frame's first document hands its window to the second."""
    settings = {"checkpoints": checkpoints, "late": late, "boundsFloods": bounds_floods}
    install = _with_settings("probe/main.js", secret=SECRET, entry=_ENTRY, announcement=ANNOUNCEMENT, **settings)
    return f"({PROBE} ? ({PROBE}('{SECRET}'), false) : ({install}, true))"


def worker_probe() -> str:
    """A worker's timers are set up only with its script, after this has run."""
    install = _with_settings("probe/worker.js", announcement=ANNOUNCEMENT)
    scope = "new Proxy(globalThis, {get: (all, name) => all[name] ?? ((...values) => all[name](...values))})"
    return f"void ((window) => {install})({scope})"


def clock(wanted: Clock) -> str:
    times = {"fixed": wanted.fixed_ms, "offset": wanted.offset_ms}
    return f"void {_with_settings('clock.js', entry=f'{_ENTRY}c', seed=wanted.seed, **times)}"


def reader() -> str:
    install = _with_settings("reader/main.js", secret=SECRET, selectorKey=_SELECTOR_KEY)
    return f"({READER} ??= {install}).beginLoad()"


def selector_engine() -> str:
    """Playwright also evaluates it in the page's world, where it is not used, and must not fail."""
    install = _with_settings("selectors.js", selectorKey=_SELECTOR_KEY)
    return f"({{ queryAll(root, body) {{ return (this.engine ??= {install}).queryAll(root, body) }} }})"
