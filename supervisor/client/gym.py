"""A Gymnasium environment: one session, started anew for each episode. It needs the `gym` extra."""

import io
import math
import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from PIL import Image

from ...shared.errors import Code, FleetError
from .gym_text import AnyText
from .reply import Element, Reply
from .sync_fleet import SyncFleet

Observation = dict[str, Any]
Action = dict[str, Any]
KINDS = ("wait", "click", "hover", "type", "select", "press", "scroll")
"""What an action's `kind` counts."""
LONGEST_TREE = 2**18
LONGEST_TEXT = 2**12
_REF = re.compile(r"\[ref=([\w.]+)\]")
_PART_OF_AN_EPISODE = (
    Code.INVALID_ARGUMENT, Code.NOT_FOUND, Code.STALE_REF, Code.AMBIGUOUS, Code.NOT_ACTIONABLE, Code.NAVIGATION_FAILED,
    Code.STATE_LOST, Code.OUTCOME_UNKNOWN,
)  # fmt: skip


def action(kind: str, element: int = 0, text: str = "") -> Action:
    if kind not in KINDS:
        raise FleetError(Code.INVALID_ARGUMENT, f"There is no action {kind!r}. Give one of {', '.join(KINDS)}.")
    try:
        number = operator.index(element)
    except TypeError:
        problem = f"An action's element is its number in the tree, not {element!r}."
        raise FleetError(Code.INVALID_ARGUMENT, f"{problem} `env.elements` has their names.") from None
    return {"kind": np.int64(KINDS.index(kind)), "element": np.int64(number), "text": text}


def _verdict(value: Any) -> tuple[float, bool]:
    match value:
        case [int() | float() as reward, int(terminated)] if terminated in (0, 1) and math.isfinite(reward):
            return float(reward), bool(terminated)
        case _:
            problem = f"`judge` gave {value!r:.200}."
            raise FleetError(Code.INVALID_ARGUMENT, f"{problem} It must give a number and a boolean, as in [1, true].")


class BrowserEnv(gymnasium.Env[Observation, Action]):
    """An episode starts from a `savepoint`, from a `url`, or at that address in that save point.

    `setup` and `judge` are JavaScript. The first runs at each reset, and gives the goal. The second runs after each
    step, and gives `[reward, terminated]`. `clock` has arguments of `browser_clock`, and `client` those of `SyncFleet`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        url: str | None = None,
        *,
        savepoint: str | None = None,
        setup: str | None = None,
        judge: str | None = None,
        clock: Mapping[str, Any] | None = None,
        screenshot: bool = False,
        viewport: tuple[int, int] = (1280, 720),
        most_elements: int = 1_000,
        client: Mapping[str, Any] | SyncFleet | None = None,
        render_mode: str | None = None,
    ) -> None:
        if not (url or savepoint):
            raise FleetError(Code.INVALID_ARGUMENT, "Give a `url` or a `savepoint` for each episode to start from.")
        if isinstance(cast(object, viewport), str) or len(viewport) != 2:
            raise FleetError(Code.INVALID_ARGUMENT, "Give `viewport` as a pair of numbers, such as (1280, 720).")
        self.render_mode = render_mode
        self._url = url
        self._savepoint = savepoint
        self._setup = setup
        self._judge = judge
        self._clock = dict(clock or {})
        self._has_screenshot = screenshot
        self._viewport = viewport
        self._most_elements = most_elements
        self._owns_fleet = not isinstance(client, SyncFleet)
        self._fleet = client if isinstance(client, SyncFleet) else SyncFleet(**client or {})
        # An action's own reply would only be read again by the observation.
        self.session = self._fleet.session(
            settings={"viewport_size": "{}x{}".format(*viewport), "snapshot_mode": "none"}
        )
        self.elements: Sequence[Element] = []
        """Those of the last observation, by their numbers."""
        self._goal = ""
        self._is_used = False
        self._episode = 0
        self._target_id = ""
        """Of the tab, at the last observation."""
        self._notices: list[str] = []
        seen: dict[str, spaces.Space[Any]] = {
            **{name: AnyText(LONGEST_TEXT) for name in ("goal", "url", "title")},
            "tree": AnyText(LONGEST_TREE),
            "boxes": spaces.Box(-(2**31), 2**31 - 1, (most_elements, 4), np.int32),
        }
        if screenshot:
            seen["screenshot"] = spaces.Box(0, 255, (viewport[1], viewport[0], 3), np.uint8)
        self.observation_space = spaces.Dict(seen)
        self.action_space = spaces.Dict(
            kind=spaces.Discrete(len(KINDS)), element=spaces.Discrete(most_elements), text=AnyText(LONGEST_TEXT)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options` may have another `url`."""
        if unknown := (options or {}).keys() - {"url"}:
            raise FleetError(Code.INVALID_ARGUMENT, f"`options` takes only `url`, not {min(unknown)!r}.")
        super().reset(seed=seed)
        self._is_used = True
        self._episode += 1
        session = self.session
        url = (options or {}).get("url", self._url)
        page_seed = int(self.np_random.integers(2**53))
        sets_clock_first = bool(self._clock) and not url  # The save point's own page loads as it is restored.
        if sets_clock_first:
            session.call("browser_clock", **self._clock | {"clear": True})
        self._notices = []
        start = "restore" if self._savepoint else "reset"
        self._note(session.browser_savepoint(start, name=self._savepoint, seed=page_seed, keep_clock=sets_clock_first))
        if self._clock and url:
            session.browser_clock(**self._clock)
        if url:
            self._note(session.browser_navigate(url))
        self._goal = str(self._run_script("setup", self._setup) or "") if self._setup else ""
        return self._observe(), {**self._info(), "episode": self._episode}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """An action that the page cannot take is no exception: `info["error"]` has its code.

        A crash truncates the episode with no reward, since it takes what `setup` and `judge` keep in the page.
        """
        if not self._is_used:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        self._notices = []
        code = ""
        try:
            self._accept_dialogs(self._act(KINDS[int(action["kind"])], int(action["element"]), action["text"]))
        except FleetError as error:
            if error.code not in _PART_OF_AN_EPISODE:
                raise
            code = error.code.value
            self._notices.append(error.message)
        target_before = self._target_id
        try:
            verdict = self._run_script("judge", self._judge) if self._judge else [0, False]
        except FleetError:
            self._observe()
            if self._target_id == target_before:
                raise
            verdict = None
        seen = self._observe()
        if self._target_id != target_before:
            return seen, 0.0, False, True, {**self._info(), "error": Code.STATE_LOST.value}
        return seen, *_verdict(verdict), False, {**self._info(), "error": code}

    def _info(self) -> dict[str, Any]:
        return {"session": self.session.name, "notices": "\n".join(self._notices)}

    def _note(self, reply: Reply) -> Reply:
        events = [event["text"] for event in reply.data["events"] if not event["kind"].startswith("console_")]
        self._notices += [*reply.notices, *events, *(f"Still pending: {each}" for each in reply.data["pending"])]
        return reply

    def _run_script(self, name: str, script: str) -> Any:
        try:
            return self._note(self.session.browser_evaluate(script)).value
        except FleetError as error:
            raise FleetError(error.code, f"In `{name}`: {error.message}") from error

    def _act(self, kind: str, number: int, text: str) -> Reply:
        session = self.session
        if kind == "wait":
            return session.browser_wait_for(quiet=True)
        if kind == "press":
            return session.browser_press_key(text)
        if kind == "scroll":
            return session.call("browser_scroll", direction=text or "down")
        if not 0 <= number < len(self.elements):
            raise FleetError(Code.NOT_FOUND, f"The observation has no element {number}.")
        ref = self.elements[number].ref
        if kind == "type":
            return session.browser_type(text, ref=ref)
        if kind == "select":
            return session.browser_select_option(text.split("\n"), ref=ref)
        return session.call(f"browser_{kind}", ref=ref)

    def _accept_dialogs(self, reply: Reply) -> None:
        while any(event["kind"] == "dialog_open" for event in self._note(reply).data["events"]):
            reply = self.session.browser_handle_dialog(accept=True)

    def _observe(self) -> Observation:
        """Refs never repeat, so each element goes by its place in the tree."""
        reply = self._note(self.session.browser_observe(screenshot=self._has_screenshot))
        self._target_id = reply.data["target_id"]
        self.elements = reply.elements[: self._most_elements]
        numbers = {element.ref: f"[{number}]" for number, element in enumerate(self.elements)}
        boxes = np.zeros((self._most_elements, 4), np.int32)
        for number, element in enumerate(self.elements):
            boxes[number] = element.box or 0
        texts = {"goal": self._goal, "url": reply.url or "", "title": reply.title or ""}
        seen: Observation = {name: text[:LONGEST_TEXT] for name, text in texts.items()}
        seen["tree"] = _REF.sub(lambda found: numbers.get(found[1], ""), reply.value)[:LONGEST_TREE]
        seen["boxes"] = boxes
        if self._has_screenshot:
            seen["screenshot"] = self._pixels(reply)
        return seen

    def _pixels(self, reply: Reply) -> Any:
        picture = Image.open(io.BytesIO(reply.images[0])).convert("RGB")
        if picture.size != self._viewport:
            problem = "The page is {}x{}, and `viewport` is {}x{}.".format(*picture.size, *self._viewport)
            raise FleetError(Code.CONFLICT, f"{problem} Give the size that the save point or the profile has.")
        return np.array(picture)

    def render(self) -> Any:
        return self._pixels(self.session.browser_observe(screenshot=True)) if self.render_mode else None

    def close(self) -> None:
        if self._is_used:
            self._is_used = False
            self.session.end()
        if self._owns_fleet:
            self._fleet.close()


gymnasium.register("browserfleet/Browser-v0", f"{__name__}:BrowserEnv")  # pyright: ignore[reportUnknownMemberType]
