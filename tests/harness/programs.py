"""Running another project's web server on loopback."""

import contextlib
import os
import socket
import subprocess

import psutil
from browserfleet.supervisor.browsers import find_browser

from .bed import eventually
from .packages import NO_TELEMETRY


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.asynccontextmanager
async def serving(command, folder, output=None, **variables):
    """`command(port)` starts it, with `folder` as its home, writing to the file `output`. Gives its origin."""
    port = free_port()

    def listens():
        assert server.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    environment = {**os.environ, **NO_TELEMETRY, "HOME": str(folder), **variables}
    with subprocess.Popen(
        list(map(str, command(port))), cwd=folder, env=environment, stdout=output, stderr=output
    ) as server:
        try:
            await eventually(listens, 120)
            yield f"http://127.0.0.1:{port}"
        finally:
            for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()


@contextlib.asynccontextmanager
async def debuggable_browser(folder, url, *, prefer_shell=False):
    """A browser that is not ours, with Chromium's own defaults and one tab. Gives its process and its address."""
    command = [find_browser(os.environ["PATH"], prefer_shell=prefer_shell), "--headless", "--no-sandbox"]
    command += ["--remote-debugging-port=0", "--disable-background-networking", f"--user-data-dir={folder}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
    with subprocess.Popen([*command, url], stderr=subprocess.DEVNULL) as browser:
        try:
            port_file = folder / "DevToolsActivePort"
            port = (await eventually(lambda: port_file.exists() and port_file.read_text())).split()[0]
            yield browser, f"http://127.0.0.1:{port}"
        finally:
            browser.terminate()
