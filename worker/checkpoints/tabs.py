"""What a session's tabs would lose in a crash, in the form in which the supervisor keeps it."""

import json
from collections.abc import Callable
from typing import TypeVar

import msgspec

from ...shared.replies.records import Phrase
from ...shared.wire import Changes, Entries
from ..page.drafts import Draft

T = TypeVar("T")
TOP = ""
"""The name of a page's own document among its frames."""
Page = dict[str, Draft]
"""The drafts of a page, by frame."""
Area = tuple[str, str]
"""Of sessionStorage: the origin of the tab, and that of the frame."""


class Visit(msgspec.Struct, frozen=True, omit_defaults=True):
    """An entry of a tab's history."""

    key: int
    url: str
    is_posted: bool = False


class History(msgspec.Struct, frozen=True):
    visits: list[Visit] = []
    current: int = 0


class Answer(msgspec.Struct):
    """To a form, which cannot be asked for again."""

    status: int
    headers: list[tuple[str, str]]
    body: bytes


class SavedTabState:
    """One tab's items of the checkpoint. Each part is an item of its own, so that a step writes only what changed."""

    def __init__(self, items: dict[str, str]) -> None:
        self.items = items
        self._changes: dict[str, str | None] = {}
        self.history = self._get("history", History) or History()

    def _get(self, name: str, kind: type[T]) -> T | None:
        return msgspec.json.decode(self.items[name], type=kind) if name in self.items else None

    def _put(self, name: str, text: str | None) -> None:
        if text == self.items.get(name):
            return
        self._changes[name] = text
        if text is None:
            del self.items[name]
        else:
            self.items[name] = text

    def _set(self, name: str, value: object) -> None:
        self._put(name, msgspec.json.encode(value).decode() if value else None)

    def take_changes(self) -> dict[str, str | None]:
        changes = self._changes
        self._changes = {}
        return changes

    def set_history(self, history: History) -> None:
        for key in {visit.key for visit in self.history.visits} - {visit.key for visit in history.visits}:
            self.set_page(key, {})
            self.set_answer(key, None)
        self.history = history
        self._set("history", history if history.visits else None)

    def page(self, key: int) -> Page:
        return self._get(f"page {key}", Page) or {}

    def set_page(self, key: int, page: Page) -> None:
        self._set(f"page {key}", page)

    def has_page(self, key: int) -> bool:
        return f"page {key}" in self.items

    def answer(self, key: int) -> Answer | None:
        return self._get(f"answer {key}", Answer)

    def set_answer(self, key: int, answer: Answer | None) -> None:
        self._set(f"answer {key}", answer)

    def has_answer(self, key: int) -> bool:
        return f"answer {key}" in self.items

    @property
    def losses(self) -> list[Phrase]:
        """What a recovery could not put back, until the session has acted knowing it."""
        return self._get("losses", list[Phrase]) or []

    def set_losses(self, losses: list[Phrase]) -> None:
        self._set("losses", losses)

    def session_storage(self) -> dict[Area, dict[str, str | None]]:
        """With None for a value that must not be stored."""
        areas: dict[Area, dict[str, str | None]] = {}
        for name, text in self.items.items():
            if name.startswith("session "):
                top, origin, key = json.loads(name.removeprefix("session "))
                areas.setdefault((top, origin), {})[key] = json.loads(text)
        return areas

    def set_session_item(self, area: Area, key: str, value: str | None) -> None:
        self._put(_session_item(area, key), json.dumps(value))

    def remove_session_item(self, area: Area, key: str) -> None:
        self._put(_session_item(area, key), None)


def _session_item(area: Area, key: str) -> str:
    return f"session {json.dumps([*area, key])}"


class SavedTabStates:
    """Those of one session, by the numbers of its tabs. They are the items of one origin of a checkpoint."""

    ORIGIN = "tabs"

    def __init__(self, entries: Entries, report: Callable[[Changes], None], is_intact: Callable[[], bool]) -> None:
        self._report = report
        self._is_intact = is_intact
        self._reported: dict[str, str | None] = {**entries.get(self.ORIGIN, {})}
        by_tab: dict[int, dict[str, str]] = {}
        for key, value in entries.get(self.ORIGIN, {}).items():
            number, _, name = key.partition(" ")
            by_tab.setdefault(int(number), {})[name] = value
        self._states = {number: SavedTabState(items) for number, items in by_tab.items()}

    def of(self, number: int) -> SavedTabState:
        return self._states.get(number) or SavedTabState({})

    def save(self, states: dict[int, SavedTabState]) -> None:
        """Those of all tabs that are open. A new tab may have the number of a closed one."""
        if not self._is_intact():  # A dying browser takes its pages apart, which is no change to keep.
            return
        changes: dict[str, str | None] = {}
        for number, old in self._states.items():
            if states.get(number) is not old:
                changes |= {f"{number} {name}": None for name in (*old.items, *old.take_changes())}
        for number, state in states.items():
            changes |= {f"{number} {name}": value for name, value in state.take_changes().items()}
        self._states = states
        for key, value in changes.items():
            if value is None:
                self._reported.pop(key, None)
            else:
                self._reported[key] = value
        if changes:
            self._report({self.ORIGIN: changes})

    def everything(self) -> Changes:
        return {self.ORIGIN: {**self._reported}}
