"""Runs a step, and holds its reply against the app's state."""

import asyncio
import contextlib
import enum
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .actions import Action, Read
from .agents import Account, Agent, Refused
from .views import has_text
from .witness import PageError, Witness

State = dict[str, Any]
PATIENCE = 10
"""Seconds for a result to come."""
PENDING = "Still pending"
UNCHANGED = "The page did not change"


@dataclass
class Step:
    title: str
    action: Action
    changes: State | Callable[[State], State] = field(default_factory=dict)
    """To the app's state, or a function of the state before. All else must stay as it is."""
    shows: str | list[str] | Callable[[State], list[str]] = field(default_factory=list)
    """The text that the step brings up and the agent needs to see, or a function of the state after."""


@dataclass
class Running:
    origin: str
    state: Callable[[Witness], Awaitable[State]]
    force: Callable[[Witness, State], Awaitable[object]] | None = None
    """Makes a step's changes after it has failed, so that the task can go on."""


@dataclass
class App:
    title: str
    start: Callable[[Path], contextlib.AbstractAsyncContextManager[Running]]
    """Given an empty folder."""
    steps: list[Step]


def app(title: str, steps: list[Step]) -> Callable[[Callable[[Path], AsyncIterator[Running]]], App]:
    return lambda start: App(title, contextlib.asynccontextmanager(start), steps)


class Verdict(enum.StrEnum):
    RIGHT = "right"
    WARNED = "early, warned"
    EARLY = "early"
    FAILED = "failed"
    FALSE = "false"


@dataclass
class Outcome:
    step: Step
    verdict: Verdict
    why: str
    account: Account
    pending_was_right: bool | None
    """None if the reply had no such note."""

    @property
    def is_done(self) -> bool:
        return self.verdict not in (Verdict.FAILED, Verdict.FALSE)


class Judge:
    def __init__(self, agent: Agent, witness: Witness, running: Running) -> None:
        self._agent = agent
        self._witness = witness
        self._running = running
        self._spoiled_by = ""

    async def run(self, step: Step) -> Outcome:
        agent = self._agent
        agent.account = account = Account()
        before = await self._state()
        screen_before = await self._witness.screen()
        changes = step.changes(before) if callable(step.changes) else step.changes
        expected = before | changes
        shows = step.shows(expected) if callable(step.shows) else step.shows
        shows = [shows] if isinstance(shows, str) else shows
        is_reading = isinstance(step.action, Read)

        error = ""
        try:
            await step.action.perform(agent)
            if agent.missing(shows) and not is_reading:
                await agent.see_result()
        except Refused as refusal:
            error = str(refusal)
        reply = account.text
        screen_at_reply = await self._witness.screen()
        missing = [] if error else agent.missing(shows)
        is_late = any(not has_text(screen_at_reply, text) for text in missing)
        was_shown_later = bool(missing) and not is_reading and await self._look_for(missing, is_late)

        await self._state_once(expected, 1 if error else PATIENCE)
        is_warned = PENDING in reply
        screen_after = await self._witness.screen_at_rest(1.5 if is_warned else 0.4)
        after = await self._state()
        wrong = {key: after.get(key) for key in expected if after.get(key) != expected[key]}
        is_cut = "- … " in reply

        if error and wrong.keys() <= changes.keys():
            verdict, why = Verdict.FAILED, error
        elif wrong:
            verdict, why = (
                Verdict.FALSE,
                f"{_brief(wrong)} in place of {_brief({key: expected[key] for key in wrong})} {error}",
            )
        elif UNCHANGED in reply and not is_warned and screen_after != screen_before and (after != before or missing):
            verdict, why = Verdict.FALSE, "It says that the page did not change."
        elif missing and is_reading:
            verdict, why = Verdict.FALSE, f"It lacks {len(missing)} of {len(shows)} texts, such as {missing[0]!r}."
        elif missing and not was_shown_later:
            verdict, why = Verdict.FAILED, f"No reply shows {missing}."
        elif missing and (is_late or not is_cut):
            verdict = Verdict.WARNED if is_warned else Verdict.EARLY
            why = f"It lacks {missing}, which {'came later' if is_late else 'was on the screen just after it'}."
        else:
            verdict, why = Verdict.RIGHT, ""

        if verdict == Verdict.FALSE and self._spoiled_by:
            verdict, why = Verdict.FAILED, f"The step {self._spoiled_by!r} could not be made good. {why}"
        if (wrong or error) and not is_reading and not await self._repair(step, expected):
            self._spoiled_by = self._spoiled_by or step.title
        came_later = screen_after != screen_at_reply or verdict == Verdict.WARNED
        return Outcome(step, verdict, why, account, came_later if is_warned else None)

    async def _look_for(self, missing: list[str], is_late: bool) -> bool:
        """As the agent would, and at its cost."""
        agent = self._agent
        try:
            if is_late:
                await agent.call("browser_wait_for", text=missing[-1], time=2 * PATIENCE)
                agent.read_file()
            for text in agent.missing(missing):
                await agent.call("browser_find", text=text)
        except Refused:
            return False
        return not agent.missing(missing)

    async def _repair(self, step: Step, expected: State) -> bool:
        """Whether the task can go on. It costs the agent nothing: only steps that both servers did are compared."""
        self._agent.account = Account()
        is_tried = False
        if self._running.force:
            with contextlib.suppress(PageError):
                await self._running.force(self._witness, expected)
                is_tried = True
        elif step.action.has_two_ways and not self._agent.is_peer:
            with contextlib.suppress(Refused):
                await step.action.by_hand(self._agent)
                is_tried = True
        await self._witness.screen_at_rest(1)
        with contextlib.suppress(Refused):
            await self._agent.call("browser_snapshot")
        return is_tried and expected.items() <= (await self._state()).items()

    async def _state(self) -> State:
        try:
            return await self._running.state(self._witness)
        except PageError:
            return {}

    async def _state_once(self, expected: State, seconds: float) -> None:
        give_up = time.monotonic() + seconds
        while not expected.items() <= (await self._state()).items() and time.monotonic() < give_up:
            await asyncio.sleep(0.1)


def _brief(state: State) -> str:
    return json.dumps(state, ensure_ascii=False)[:400]
