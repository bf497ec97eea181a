"""Handles on objects in one document, by way of the DevTools protocol."""

import contextlib
import itertools
import re
from collections.abc import Awaitable, Callable, Generator, Sequence
from typing import Any

from playwright.async_api import Error

from ...shared.tasks import Tasks
from .records import DocumentGone

Json = dict[str, Any]
Send = Callable[[str, Json], Awaitable[Json]]
_GONE = re.compile(
    "Cannot find context|Could not find object|context was destroyed|target navigated or closed|has been closed"
    "|No frame for given id|does not belong to the document|Promise was collected|document was replaced"
)
_groups = itertools.count(1)


def result_of(answer: Json) -> Json:
    """The remote object that an evaluation gave."""
    if problem := answer.get("exceptionDetails"):
        thrown = problem.get("exception", {})
        message = str(thrown.get("description") or thrown.get("value") or problem["text"])
        raise DocumentGone(message) if _GONE.search(message) else Error(message)
    return answer["result"]


async def send_to_document(send: Send, method: str, params: Json) -> Json:
    try:
        return await send(method, params)
    except Error as error:
        if _GONE.search(error.message):
            raise DocumentGone(error.message) from error
        raise


class Remote:
    """One isolated world of one document. Unlike a context's id, a handle never comes to mean another document."""

    def __init__(self, send: Send, context: int, document: str, tasks: Tasks) -> None:
        self._send = send
        self._context = context
        self._tasks = tasks
        self.document = document

    async def send(self, method: str, params: Json) -> Json:
        return await send_to_document(self._send, method, params)

    async def call(
        self, this: str, function: str, *values: object, handles: Sequence[str] = (), **options: object
    ) -> Json:
        """Runs a function in the world that the handle `this` belongs to."""
        arguments = [*({"value": value} for value in values), *({"objectId": handle} for handle in handles)]
        params = {"objectId": this, "functionDeclaration": function, "arguments": arguments, "awaitPromise": True}
        return result_of(await self.send("Runtime.callFunctionOn", params | options))

    @contextlib.contextmanager
    def group(self) -> Generator[str]:
        """The name of a group of handles, which are released afterwards."""
        name = f"browserfleet-{next(_groups)}"
        try:
            yield name
        finally:
            self._tasks.spawn(self.send("Runtime.releaseObjectGroup", {"objectGroup": name}), Error)

    async def describe(self, handle: str) -> Json:
        return (await self.send("DOM.describeNode", {"objectId": handle}))["node"]

    async def in_own_world(self, node: int, group: str) -> str:
        params = {"backendNodeId": node, "executionContextId": self._context, "objectGroup": group}
        return (await self.send("DOM.resolveNode", params))["object"]["objectId"]

    async def in_page_world(self, handle: str, group: str) -> str:
        params = {"backendNodeId": (await self.describe(handle))["backendNodeId"], "objectGroup": group}
        return (await self.send("DOM.resolveNode", params))["object"]["objectId"]
