"""Serves a page that is built from a kit. The page's `window.app` has `state()` and `force(state)`."""

import contextlib
import functools
import json
import shutil
import threading
import time
from collections.abc import AsyncIterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness.packages import from_npm
from libraries.bundler import bundle
from libraries.markup import document

from .judge import App, Running, State, Step
from .witness import Witness

PAGES = Path(__file__).with_name("pages")


class _Handler(SimpleHTTPRequestHandler):
    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # A tab may close before its answer.
            super().handle()

    def do_POST(self) -> None:
        """A back end: `/echo/300` sends the body back after 300 ms."""
        body = self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(int(self.path.rpartition("/")[2]) / 1000)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def kit(title: str, page: str, packages: list[str], steps: list[Step]) -> App:
    """`page` is a file in `pages/`: HTML, which finds the packages under /modules, or JSX, which is bundled."""

    @contextlib.asynccontextmanager
    async def start(folder: Path) -> AsyncIterator[Running]:
        modules = from_npm(*packages)
        (folder / "modules").symlink_to(modules)
        (folder / "favicon.ico").touch()
        if page.endswith(".jsx"):
            (folder / "page.css").touch()
            bundle(
                modules,
                folder,
                {"page.jsx": (PAGES / page).read_text()},
                {"store.jsx": (PAGES / "store.jsx").read_text()},
            )
            body = '<main id="root"></main><script type="module" src="/page.js"></script>'
            (folder / "index.html").write_text(document(title, '<link rel="stylesheet" href="/page.css">', body))
        else:
            shutil.copy(PAGES / page, folder / "index.html")
        with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, directory=folder)) as server:
            threading.Thread(target=server.serve_forever).start()
            try:
                yield Running(f"http://127.0.0.1:{server.server_port}", _state, _force)
            finally:
                server.shutdown()

    return App(title, start, steps)


async def _state(witness: Witness) -> State:
    return await witness.evaluate("app.state()")


async def _force(witness: Witness, state: State) -> None:
    await witness.evaluate(f"app.force({json.dumps(state)})")
