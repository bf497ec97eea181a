"""Ownership for work that runs in the background."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine, Generator
from typing import Any, TypeVar

T = TypeVar("T")
log = logging.getLogger(__name__)


class Tasks:
    """Owns tasks that are started from callbacks. Unlike in a TaskGroup, one that fails leaves the others running."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T], *ignoring: type[Exception]) -> asyncio.Task[T]:
        """Starts `work`. A failure is logged, unless it is one of `ignoring`."""

        def finished(task: asyncio.Task[T]) -> None:
            self._running.discard(task)
            error = None if task.cancelled() else task.exception()
            if isinstance(error, ignoring):
                log.debug("Ignored %s in %s", type(error).__name__, task.get_coro())
            elif error:
                log.error("Background task failed", exc_info=error)

        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(finished)
        return task

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def close(self) -> None:
        self.cancel()
        await self.finish()

    async def finish(self) -> None:
        await asyncio.gather(*self._running, return_exceptions=True)


@contextlib.contextmanager
def logged(what: str) -> Generator[None]:
    """For one turn of a loop that must go on for days, whatever that turn meets."""
    try:
        yield
    except Exception:
        log.exception("%s failed", what)


async def first_of(*waits: Coroutine[Any, Any, T]) -> T:
    """The result of whichever ends first. The others are cancelled, and have ended by the time this returns."""
    tasks = [asyncio.create_task(wait) for wait in waits]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        if running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running)
        for task in tasks:
            if not task.cancelled() and (error := task.exception()):
                log.debug("%s ended with %s", task.get_coro(), type(error).__name__)


async def all_of(*works: Coroutine[Any, Any, T]) -> list[T]:
    """As `asyncio.gather`, but a failure ends the others before it is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(work) for work in works]
    except ExceptionGroup as failures:
        first = failures.exceptions[0]
    else:
        return [task.result() for task in tasks]
    raise first  # Alone, since callers catch errors by their class.


class Signal:
    """Wakes whoever waits for some state to change."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self) -> None:
        self._event.set()
        self._event = asyncio.Event()

    async def next(self) -> None:
        await self._event.wait()

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        """Whether `condition` came to hold in time."""
        if not condition():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    while not condition():
                        await self._event.wait()
        return bool(condition())


async def sleep_aligned(seconds: float) -> None:
    """Sleeps about that long, until a whole second, so that the timers of many instances wake the process once."""
    now = asyncio.get_running_loop().time()
    await asyncio.sleep(round(now + seconds) - now)
