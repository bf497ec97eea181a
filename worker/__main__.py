"""Started by a launcher: reads a `Boot` message from standard input, and prints where it listens."""

import asyncio
import gc
import logging
import os
import shutil
import sys

import msgspec
import psutil
from playwright.async_api import Playwright, async_playwright

from ..shared import system, wire
from ..shared.logs import start_logging
from ..shared.processes import kill_all, own_descendants
from .patches import node_options

log = logging.getLogger(__package__)


async def start_driver() -> Playwright:
    os.environ["NODE_OPTIONS"] = node_options()
    loop = asyncio.get_running_loop()
    # If the driver dies now, the caller reports it. Playwright's own tasks would each log it again.
    loop.set_exception_handler(lambda _, failure: log.info("%s: %r", failure["message"], failure.get("exception")))
    try:
        driver = await async_playwright().start()
    finally:
        del os.environ["NODE_OPTIONS"]
    loop.set_exception_handler(None)
    return driver


async def serve(boot: wire.Boot) -> None:
    driver = asyncio.create_task(start_driver())
    while not (psutil.Process().children() or driver.done()):
        await asyncio.sleep(0.001)
    code = 0
    try:
        from .rpc.service import Service  # Only now, so that it loads while the driver does.

        gc.freeze()
        service = Service(boot, driver)
        print(service.endpoint, flush=True)
        await service.run()
    except BrokenPipeError:
        log.info("The supervisor ended before it learnt where this worker listens")
    except Exception:
        log.exception("The worker failed")
        code = 1
    kill_all(own_descendants())
    shutil.rmtree(boot.folder, ignore_errors=True)
    system.exit_at_once(code)  # Playwright's tasks would wait for a driver that is gone.


def main() -> None:
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        sys.exit("The supervisor ended before it had told this worker what to do.")
    if msgspec.json.decode(line).get("protocol") != wire.PROTOCOL:
        problem = "browserfleet was upgraded while its supervisor ran, and that cannot start the new workers."
        sys.exit(f"{problem} Run `browserfleet restart`, which keeps its sessions and logins.")
    boot = msgspec.json.decode(line, type=wire.Boot)
    start_logging(boot.log_level, logging.StreamHandler())
    log.info("Worker started, with pid %d", os.getpid())
    asyncio.run(serve(boot))


if __name__ == "__main__":
    main()
