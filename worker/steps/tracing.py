"""Noting what each step of a call was aimed at, and what came of it."""

import asyncio
import contextlib
import functools
import time
from collections.abc import Callable, Generator, Sequence

from msgspec.structs import replace

from ...shared.tools import Tool, browser, devtools
from ...shared.traces import Aim, Effect, FlowTarget, Privacy, Trace
from ..checkpoints.privacy import is_printed_on_cards
from ..page.records import Prepared
from ..sessions.refs import as_ref
from ..sessions.session import BrowsingSession
from ..snapshots import effects
from ..snapshots.lines import Line, searchable
from ..snapshots.surroundings import Surroundings
from ..snapshots.targeting import describe
from ..tabs.tab import Tab
from .focus import Focus
from .report import Report
from .targets import Target, surroundings_of

DESCRIBING_DELAY = 0.002
"""On a long page that takes milliseconds, so it is done while the browser is at work on the step."""
_READERS = (browser.Read, browser.Evaluate, browser.Screenshot, devtools.EvaluateScript, devtools.TakeScreenshot)
_CLICKS = (browser.Click, devtools.Click)
Given = tuple[str, str]
"""The ref and the name by which the caller has asked for an element."""


def _typed_by(tool: Tool) -> Sequence[str | None]:
    match tool:
        case browser.Type() | devtools.TypeText():
            return [tool.text]
        case browser.FillForm():
            return [field.value for field in tool.fields]
        case browser.SelectOption():
            return tool.values
        case devtools.Fill():
            return [tool.value]
        case devtools.FillForm():
            return [field.value for field in tool.elements]
        case _:
            return []


def _line_of(lines: Sequence[Line], target: Target) -> int | None:
    return searchable(lines).index_of(target.whole or target.key)


def _state_in(lines: Sequence[Line], target: Target) -> str | None:
    index = _line_of(lines, target)
    return None if index is None else effects.state_of(lines[index])


def _aim_at(page: Surroundings, target: Target, shown: Line | None, *, is_read: bool) -> Aim:
    """`shown` is the line of its ref, as the caller last saw it."""
    index = _line_of(page.lines, target)
    if index is None and shown:
        return Aim(target=FlowTarget(role=shown.role, name=shown.name, text="" if shown.name else shown.text))
    if index is None:
        return Aim(target=FlowTarget(selector=target.selector))
    aim = describe(page, index, is_read=is_read)
    return replace(aim, target=replace(aim.target, part=target.part), selector=target.selector if is_read else "")


def _completed(aim: Aim, facts: dict[str, object]) -> Aim:
    aim = replace(aim, **facts)
    is_of_card = aim.privacy == "public" and is_printed_on_cards(
        f"{aim.target.name} {aim.target.hint} {aim.target.after}"
    )
    return replace(aim, privacy="card") if is_of_card else aim


class Tracer:
    def __init__(self, session: BrowsingSession, focus: Focus, report: Report, *, is_on: bool) -> None:
        self._session = session
        self._focus = focus
        self._report = report
        self.is_on = is_on
        self.traces: list[Trace] = []
        self._begin(None)

    def _begin(self, tool: Tool | None) -> None:
        tab = self._focus.current
        self._tool = tool
        self._aims: dict[Given, tuple[Callable[[], Aim], dict[str, object]]] = {}
        """What describes each element, and what has been learnt of it since."""
        self._latest = ("", "")
        self._clicked: tuple[Target, Sequence[Line]] | None = None
        """With the page as it was."""
        self._focus_privacy: Privacy = "unknown"
        self._holds_other = False
        self._lines_before = {each: each.view.lines for each in self._session.tabs.strip}
        self._url_before = tab.url if tab else ""
        self._requests_before = len(self._report.progress.facts.requests) if tool else 0

    def start_over(self) -> None:
        self.traces = []

    @contextlib.contextmanager
    def following(self, tool: Tool) -> Generator[None]:
        """Around a handler."""
        if not self.is_on:
            yield
            return
        self._begin(tool)
        started = time.monotonic()
        tab_index = self._named_tab(tool)
        is_done = False
        try:
            yield
            is_done = True
        finally:
            tab = self._focus.current
            typed = [text for text in _typed_by(tool) if text]
            before = self._lines_before.get(tab, []) if tab else []
            trace = Trace(
                seconds=time.monotonic() - started,
                is_done=is_done,
                url_before=self._url_before,
                url=tab.url if tab else "",
                tab=tab_index,
                aims=[_completed(describing(), facts) for describing, facts in self._aims.values()],
                focus_privacy=self._focus_privacy,
                namesakes=effects.namesakes(Surroundings(before, {}), typed),
                effect=self.effect(),
            )
            self.traces.append(trace)

    def _named_tab(self, tool: Tool) -> int | None:
        number = getattr(tool, "pageId", None)
        return next((index for index, tab in enumerate(self._session.tabs.strip) if tab.number == number), None)

    def effect(self) -> Effect:
        """Of the present step, so far."""
        strip = self._session.tabs.strip
        tab = self._focus.current
        effect = Effect()
        if tab and not tab.is_gone:
            effect = effects.effect_between(self._lines_before.get(tab, []), surroundings_of(tab))
        dialog = next((each.dialog for each in strip if each.dialog), None)
        return replace(
            effect,
            state=self._new_state(),
            dialog=dialog.message if dialog else None,
            chooser=self._session.events.has("chooser_open"),
            download=self._session.events.has("downloaded"),
            tab=len(strip) > len(self._lines_before) and isinstance(self._tool, _CLICKS),
            status=tab.requests.status if tab else None,
            requests=self._report.progress.facts.requests[self._requests_before :],
            holds_other=self._holds_other,
            is_pending=bool(self._report.pending),
        )

    def clicked_state(self) -> str | None:
        """None if the element has left the page."""
        return self._clicked and _state_in(self._clicked[0].tab.view.lines, self._clicked[0])

    def _new_state(self) -> str:
        state = self.clicked_state()
        before = state and self._clicked and _state_in(self._clicked[1], self._clicked[0])
        return state if state and before and state != before else ""

    def found(self, target: Target, ref: str | None, element: str | None) -> None:
        self._latest = (ref or "", element or "")
        if not self.is_on:
            return
        page = surroundings_of(target.tab)
        if not self._aims:  # The search may have read the page anew.
            self._lines_before[target.tab] = target.tab.view.lines
        shown = self._session.refs.shown_as(as_ref(ref or "") or "")
        is_read = isinstance(self._tool, _READERS)
        describing = functools.cache(lambda: _aim_at(page, target, shown, is_read=is_read))
        asyncio.get_running_loop().call_later(DESCRIBING_DELAY, describing)
        self._aims[self._latest] = (describing, {"ref": ref or "", "element": element or ""})
        if isinstance(self._tool, _CLICKS):
            self._clicked = (target, page.lines)

    def _amend(self, **changes: object) -> None:
        if self._latest in self._aims:
            self._aims[self._latest][1].update(changes)

    def field_is(self, kind: str) -> None:
        self._amend(kind="" if kind == "text" else kind)

    def prepared(self, facts: Prepared) -> None:
        """Of the element that was found last, or of a part of it."""
        if self._latest in self._aims and self._aims[self._latest][1].get("privacy", "public") == "public":
            self._amend(privacy=facts.privacy or "public")

    def field_filled(self) -> Given:
        self._amend(is_filled=True)
        return self._latest

    def field_lost(self, given: Given) -> None:
        self._latest = given
        self._amend(is_filled=False)

    def field_holds_other(self) -> None:
        self._holds_other = True

    async def note_focus(self, tab: Tab) -> None:
        """Before keys that may spell a password."""
        if self.is_on:
            frames = [document.frame for document in tab.view.current_documents()] or [tab.frames.main]
            found = [await frame.read(lambda reader: reader.fields.focus_privacy()) for frame in frames]
            self._focus_privacy = "secret" if "secret" in found else "card" if "card" in found else "public"
