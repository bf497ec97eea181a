"""The reader and the probe of one document. Elements go by the ids that its outline gave them."""

import functools
from collections.abc import Sequence
from typing import Any, Generic, Literal, TypeVar, cast

import msgspec
from playwright.async_api import Error

from ...shared.tasks import Tasks
from . import internals, scripts
from .content import ContentReader
from .devtools import Remote, Send, result_of, send_to_document
from .drafts import DraftReader
from .fields import FieldReader
from .person import PersonReader
from .records import (
    DocumentGone,
    DragAim,
    DroppedFile,
    DropPosition,
    Evaluated,
    Landing,
    Look,
    Need,
    Observation,
    Pending,
    Point,
    Prepared,
    Refusal,
    Refused,
    Script,
    StoredInFrame,
)
from .scripts import PROBE, READER, SECRET

T = TypeVar("T")


class _Answer(msgspec.Struct, Generic[T]):
    value: T | msgspec.UnsetType = msgspec.UNSET
    refusal: Refused | None = None


@functools.cache
def _decoder(answer_type: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(cast(Any, _Answer)[answer_type])


def _encode(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _exported(name: str) -> str:
    """A function to call on a document. A frame's first document hands its window, and so its reader, to the second."""
    check = "if (this !== document) throw 'The document was replaced';"
    return f"function (...values) {{ {check} return {READER}.{name}(...values) }}"


class Reader:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self.fields = FieldReader(self._ask)
        self.content = ContentReader(self._ask)
        self.drafts = DraftReader(self._ask)
        self.person = PersonReader(self._ask)
        self.is_gone = False
        self.has_late_probe = False
        """The document is older than the worker, or is one in which init scripts do not run."""
        self._custom_controls: list[dict[str, str]] = []

    @classmethod
    async def of_frame(cls, send: Send, frame_id: str, tasks: Tasks) -> "Reader":
        """For the frame's present document. Installs whichever of the two scripts that lacks."""
        world = await send("Page.createIsolatedWorld", {"frameId": frame_id, "worldName": scripts.WORLD})
        context = world["executionContextId"]

        async def evaluate(expression: str) -> str | None:
            answer = await send_to_document(send, "Runtime.evaluate", {"expression": expression, "contextId": context})
            return result_of(answer).get("objectId")

        if document := await evaluate(f"{READER}?.hasProbe() && document"):
            return cls(Remote(send, context, document, tasks))
        document = await evaluate(f"{scripts.reader()}, document")
        assert document
        reader = cls(Remote(send, context, document, tasks))
        if not (await reader._call("hasProbe"))["value"]:
            await reader._install_probe()
        return reader

    async def _install_probe(self) -> None:
        remote = self._remote
        install = f"function () {{ return {scripts.probe(checkpoints=False, late=True)} }}"
        with remote.group() as group:
            try:
                installed = await remote.call(await remote.in_page_world(remote.document, group), install)
                self.has_late_probe = installed["value"]
            except DocumentGone:
                raise
            except Error:  # The page has replaced what the probe needs. Replies say that nothing is followed.
                self.has_late_probe = True

    async def _call(self, name: str, *values: object, handles: Sequence[str] = (), **options: object) -> dict[str, Any]:
        try:
            return await self._remote.call(self._remote.document, _exported(name), *values, handles=handles, **options)
        except DocumentGone:
            self.is_gone = True
            raise

    async def _ask(self, method: str, argument: object, answer_type: Any) -> Any:
        text = (await self._call("call", _encode([method, argument])))["value"]
        answer: _Answer[Any] = _decoder(answer_type).decode(text)
        if answer.refusal:
            raise Refusal(answer.refusal)
        return answer.value

    async def _handle(self, element: int, group: str) -> str:
        if handle := (await self._call("elementWithId", element, objectGroup=group)).get("objectId"):
            return handle
        raise Refusal(Refused("gone"))

    # Actions, and looking.

    async def arm(self, grace: int | None) -> None:
        """Marks the start of an action. After a visible change, timers due within `grace` ms are still awaited."""
        await self._ask("arm", grace, None)

    async def settle(self, seconds: float) -> None:
        """Waits for what the action started."""
        await self._ask("settle", seconds * 1000, object)

    async def still_pending(self) -> list[Pending]:
        return await self._ask("stillPending", None, list[Pending])

    async def element_states(self, element: int) -> list[str]:
        return await self._ask("elementStates", element, list[str])

    async def observe(self, look: Look) -> Observation:
        return await self._ask("observe", look, Observation)

    async def stored(self, known: Look) -> StoredInFrame:
        return await self._ask("stored", known, StoredInFrame)

    async def painted(self, then_ms: int = 0) -> None:
        await self._ask("painted", then_ms, None)

    async def viewport(self) -> Point:
        return await self._ask("viewport", None, Point)

    async def frame_in(self, element: int) -> str | None:
        """The id of the frame that an element holds."""
        with self._remote.group() as group:
            return (await self._remote.describe(await self._handle(element, group))).get("frameId")

    async def find_closed_roots(self) -> bool:
        """Whether there are any. Those that a script attaches come from the probe, but declarative ones do not."""
        if roots := await internals.closed_shadow_roots(self._remote):
            with self._remote.group() as group:
                await self._call(
                    "addShadowRoots", handles=[await self._remote.in_own_world(root, group) for root in roots]
                )
        return bool(roots)

    async def describe_custom_controls(self) -> bool:
        """Asks Chromium for what a late probe has missed. Whether that differs from its last answer."""
        with self._remote.group() as group:
            listing = await self._call("possibleCustomControls", objectGroup=group)
            members = await self._remote.send(
                "Runtime.getProperties", {"objectId": listing["objectId"], "ownProperties": True}
            )
            elements = [each["value"]["objectId"] for each in members["result"] if each["name"].isdigit()]
            described = [await internals.aria_of(self._remote, element) for element in elements]
            await self._call("describeCustomControls", described, handles=elements)
        changed = described != self._custom_controls
        self._custom_controls = described
        return changed

    # Targets.

    async def prepare(self, element: int, needs: Sequence[Need], grace: int | None) -> Prepared:
        """Checks that the element is still what was shown and meets `needs`, then arms."""
        return await self._ask("prepare", {"id": element, "needs": needs, "grace": grace}, Prepared)

    async def activate(self, element: int) -> None:
        """Clicks it as a screen reader does, with no pointer."""
        await self._ask("activate", element, None)

    async def take_test_key(self) -> bool:
        """Whether the key of `steps/prompts.py` has arrived since this was last asked."""
        return await self._ask("takeTestKey", None, bool)

    async def begin_drag(self, source: int | None, goal: int | None, position: DropPosition) -> None:
        """With those of the two that are in this document."""
        await self._ask("beginDrag", {"source": source, "goal": goal, "position": position}, None)

    async def aim_drag(self, position: DropPosition) -> DragAim:
        return await self._ask("aimDrag", position, DragAim)

    async def end_drag(self) -> Landing:
        return await self._ask("endDrag", None, Landing)

    async def point_through(self, frame_element: int, point: Point, needs: Sequence[Need]) -> Point:
        """From a frame's viewport to this document's."""
        request = {"id": frame_element, "point": point, "mustReach": "point" in needs, "guard": "guard" in needs}
        return await self._ask("pointThrough", request, Point)

    async def take_matches(self, search: int) -> list[int]:
        """Of the Playwright selector that ended in `matches_of(search)`."""
        return await self._ask("takeMatches", str(search), list[int])

    async def selector_for(self, element: int) -> str:
        """A Playwright selector that finds the element, until this is called again."""
        return f"{scripts.ENGINE}={await self._ask('lend', element, str)}"

    async def drop(self, element: int, files: list[DroppedFile], data: dict[str, str]) -> None:
        await self._ask("drop", {"id": element, "files": files, "data": data}, None)

    async def use_storage(
        self, area: Literal["local", "session"], verb: str, key: str, value: str
    ) -> list[tuple[str, str]]:
        request = {"area": area, "verb": verb, "key": key, "value": value}
        return await self._ask("useStorage", request, list[tuple[str, str]])

    # The page's own world.

    async def evaluate(self, script: Script, elements: Sequence[int]) -> tuple[str, Observation | None]:
        """With no elements it runs in the tab's top document, which takes one round trip."""
        remote = self._remote
        if elements:
            with remote.group() as group:
                handles = [await remote.in_page_world(await self._handle(each, group), group) for each in elements]
                parameters = ", ".join(f"element{number}" for number in range(len(handles)))
                function = f"function (request, {parameters}) {{ return {PROBE}('{SECRET}', request, {parameters}) }}"
                answer = await remote.call(handles[0], function, _encode(script), handles=handles, userGesture=True)
        else:
            expression = f"{PROBE}('{SECRET}', {_encode(_encode(script))})"
            options = {"expression": expression, "awaitPromise": True, "userGesture": True}
            answer = result_of(await remote.send("Runtime.evaluate", options))
        evaluated = msgspec.json.decode(answer["value"], type=Evaluated)
        if evaluated.threw:
            raise Refusal(Refused("threw", detail=evaluated.result))
        return evaluated.result, msgspec.json.decode(evaluated.seen or "null", type=Observation | None)


def matches_of(search: int) -> str:
    """A Playwright selector that tells each frame's reader of what the selector before it has matched."""
    return f"{scripts.ENGINE}=search{search}"
