"""Setting a slider as a person does, by keys and by dragging, since apps take the value when those are let go."""

import math
import re

from ...shared.errors import Code
from ..errors import StepError
from ..page.fields import SliderState
from ..page.records import Refused
from ..steps.step import Step
from ..steps.targets import Target
from .filling import Check, say_unknown, settle, unless_left

FEW_KEYS = 25
"""A longer way is dragged first."""
MOST_KEYS = 2_000
MOST_NAMED_STEPS = 400
MOST_TRIES = 8
PROBE_PIXELS = 12
_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-9)


def _reading(state: SliderState) -> str:
    return state.text or f"{state.now:.12g}"


def number_meant(wanted: str, state: SliderState) -> float | None:
    """None if `wanted` is one of the slider's own words for its values, which must be looked for."""
    shown = _number(state.text)
    if (number := _number(wanted)) is not None:
        return number if shown is None or _same(shown, state.now) else None
    present, given = _NUMBER.search(state.text), _NUMBER.search(wanted)
    if present and given and _NUMBER.sub("", state.text) == _NUMBER.sub("", wanted):
        is_spelt_out = state.now != 0 and _same(float(present[0].replace(",", "")), state.now)
        return float(given[0].replace(",", "")) if is_spelt_out else None
    return None


class Slider:
    def __init__(self, step: Step, target: Target, state: SliderState) -> None:
        self._step = step
        self._target = target
        self._fields = target.reader.fields
        self.state = state
        self._keys: tuple[str, str] | None = None
        """Those that lower and raise it."""
        self._stride = state.step

    async def _read(self, *, drawn: bool = False) -> float:
        """How far it has moved."""
        state = await self._fields.slider_state(self._target.id, drawn=drawn)
        if not state:
            raise await self._step.checks.explain(self._target, Refused("gone"))
        moved = state.now - self.state.now
        self.state = state
        return moved

    async def _hold(self, key: str, times: int = 1) -> float:
        """One release, since an app may send each value that it is left at."""
        keyboard = self._target.tab.page.keyboard
        try:
            for _ in range(times):
                await keyboard.down(key)
        finally:
            await keyboard.up(key)
        return await self._read() or await self._read(drawn=True)

    async def _nudge(self, upwards: bool) -> float:
        """One step. The first finds out which keys move it, and which way."""
        if self._keys:
            return await self._hold(self._keys[upwards])
        pairs = [("ArrowLeft", "ArrowRight"), ("ArrowDown", "ArrowUp")]
        for pair in pairs[::-1] if self.state.vertical or self.state.native else pairs:
            for raises in (upwards, not upwards):
                if self.state.focused and (moved := await self._hold(pair[raises])):
                    self._keys = pair if (moved > 0) == raises else (pair[1], pair[0])
                    self._stride = abs(moved)
                    return moved
        return 0

    async def move_to(self, goal: float) -> None:
        if _same(self.state.now, goal):
            return
        if self.state.native:
            await self._approach_natively(goal)
            if not self.state.step:
                return
        await self._nudge(goal > self.state.now)
        if not self._keys or self._steps_to(goal) > FEW_KEYS:
            await self._shortcut(goal)
        for _ in range(MOST_TRIES):
            steps = self._steps_to(goal)
            if not (self._keys and self.state.focused and 0 < steps <= MOST_KEYS):
                return
            if not await self._hold(self._keys[goal > self.state.now], steps):
                return

    def _steps_to(self, goal: float) -> int:
        return round(abs(goal - self.state.now) / self._stride) if self._stride else 0

    async def _approach_natively(self, goal: float) -> None:
        """It stops a step short, so that the last is made by a real key."""
        step = self.state.step
        short = goal - math.copysign(step, goal - self.state.now)
        if not _same(short, self.state.now):
            await self._fields.slide_to(self._target.id, short, final=not step)
            await self._read()
        if not step:
            await self._hold("Shift")

    async def _shortcut(self, goal: float) -> None:
        if self._keys and goal in (self.state.least, self.state.most):
            await self._hold("Home" if goal == self.state.least else "End")
        if not self.state.native and not _same(self.state.now, goal):
            await self._drag(goal)

    async def _drag(self, goal: float) -> None:
        """Each move is aimed by what the moves before it did, so nothing needs to be known of the track."""
        x, y = (await self._step.checks.prepare(self._target, "point")).point
        mouse = self._target.tab.page.mouse
        vertical = self.state.vertical

        async def value_at(offset: float) -> float:
            await mouse.move(x + (0 if vertical else offset), y - (offset if vertical else 0))
            await self._read(drawn=True)
            return self.state.now

        await mouse.move(x, y)
        await mouse.down()
        try:
            start = await value_at(0)
            offset = math.copysign(PROBE_PIXELS, goal - start)
            for _ in range(2 * MOST_TRIES):
                if not _same(await value_at(offset), start) or abs(offset) > 500:
                    break
                offset *= -1.5
            # The first pixels may only have begun the drag.
            last_offset, last = 0.0, start
            for _ in range(MOST_TRIES):
                now = self.state.now
                if _same(now, goal) or _same(now, last):
                    break
                aim = offset + (goal - now) * (offset - last_offset) / (now - last)
                last_offset, last, offset = offset, now, aim
                await value_at(offset)
        finally:
            await mouse.up()
        await self._fields.focus_slider(self._target.id)
        await self._read(drawn=True)

    async def walk_to(self, wanted: str) -> list[str]:
        """Step by step, until it names its value so. If it never does, it goes back and gives the names that it has."""
        start = self.state.now
        seen = {start: self.state.text}
        for upwards in (True, False):
            for _ in range(MOST_NAMED_STEPS):
                if _names(self.state, wanted):
                    return []
                if not await self._nudge(upwards):
                    break
                seen[self.state.now] = self.state.text
        if _names(self.state, wanted):
            return []
        await self.move_to(start)
        return [seen[value] for value in sorted(seen)]


def _names(state: SliderState, wanted: str) -> bool:
    shown, number = _number(state.text), _number(wanted)
    if shown is not None and number is not None:
        return _same(shown, number)
    return state.text.casefold().split() == wanted.casefold().split()


def _check_possible(target: Target, state: SliderState, wanted: str, goal: float | None) -> None:
    values = {"named": target.named, "wanted": wanted, "least": state.least, "most": state.most}
    if state.read_only:
        raise StepError(Code.NOT_ACTIONABLE, "{named} is read-only, so nothing was done.", named=target.named)
    if (goal is None and not state.text) or (goal is not None and not state.least <= goal <= state.most):
        template = "{named} takes a number from {least:.12g} to {most:.12g}, not {wanted:q}."
        raise StepError(Code.INVALID_ARGUMENT, template, **values)
    if (
        goal is not None
        and state.step
        and not _same(round((goal - state.now) / state.step) * state.step, goal - state.now)
    ):
        below = state.now + math.floor((goal - state.now) / state.step) * state.step
        template = "{named} moves in steps of {step:.12g}, so it takes {below:.12g} but not {wanted:q}."
        raise StepError(Code.INVALID_ARGUMENT, template, step=state.step, below=below, **values)


async def try_again(step: Step, target: Target, wanted: str) -> None:
    state = await unless_left(target.reader.fields.slider_state(target.id))
    goal = state and number_meant(wanted, state)
    if state and goal is not None and not _same(state.now, goal):
        await fill(step, target, wanted)
        step.report.retract_action()


async def fill(step: Step, target: Target, wanted: str) -> Check:
    ready = await step.checks.prepare(target, "enabled")
    fields = target.reader.fields
    async with step.checks.reading(target):
        await fields.focus_slider(target.id)
        if not (state := await fields.slider_state(target.id)):
            raise await step.checks.explain(target, Refused("gone"))
        goal = number_meant(wanted, state)
        _check_possible(target, state, wanted, goal)
        slider = Slider(step, target, state)
        step.report.act("set", ready.element, value=wanted)
        if goal is not None:
            await slider.move_to(goal)
        elif names := await slider.walk_to(wanted):
            await settle(step, target)
            step.report.retract_action()
            template = "{named} has no value {wanted:q}. Its values include: {names:q40}."
            raise StepError(Code.NOT_FOUND, template, named=target.named, wanted=wanted, names=[*names[:20]])

    async def check() -> None:
        held = await unless_left(fields.slider_state(target.id))
        if not held:
            say_unknown(step, target)
        elif not (_names(held, wanted) if goal is None else _same(held.now, goal)):
            template = "{named} stands at {held:q}, not at {wanted:q}. Its steps, or another thumb, may not allow that."
            raise StepError(Code.NOT_ACTIONABLE, template, named=target.named, held=_reading(held), wanted=wanted)

    return check
