"""Running a flow once for each row, from the command line. The supervisor runs each row, in a session of its own."""

import contextlib
import queue
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.home import Home
from ...shared.tools import CATALOGUE, DEVTOOLS, management
from .. import commands, link
from ..history.reading import Filter, reading
from ..history.records import TOOK_OVER
from .flow import Flow
from .ledger import Ledger, RowState
from .likeness import EarlierRows, marks_of
from .rows import Row

MOST_LEFT_OPEN = 5
MOST_STOPS_IN_A_ROW = 5
"""Then it is the flow or the site that is at fault, and not a row."""
MOST_REPLY_BYTES = 16 * 2**20
_MAY_GO_ON = (Code.OUTCOME_UNKNOWN, Code.UNAVAILABLE)
MOST_ASKINGS = 3
_LIKE_ONE_SENT = "But for numbers or new columns, it is like a row that has been sent, and is no longer in the file."
_GONE_ON = "After it stopped, someone went on in its session, and may have sent it."


@dataclass(frozen=True)
class Replayer:
    home: Home
    client: link.Client
    flow: Flow

    def run(self, session: str, values: Mapping[str, str], once: str | None = None) -> commands.CallResult:
        """Its `data` is None if the run was refused, or was cut short and has not been taken up again."""
        groups = {CATALOGUE[step.tool].spec.group for step in self.flow.steps} - {"browser", DEVTOOLS, management.GROUP}
        settings = self.client.settings
        settings = msgspec.structs.replace(settings, caps=(*settings.caps, *groups), max_reply=MOST_REPLY_BYTES)
        arguments = {"definition": self.flow.as_json(), "values": dict(values), "session": session, "once": once}
        return link.call(self.home, msgspec.structs.replace(self.client, settings=settings), "run_flow", arguments)

    def was_used_after(self, session: str, moment: float) -> bool:
        """As far as history knows."""
        with reading(self.home.history) as history:
            later = history.sessions(Filter(text=session, since=moment))
            steps = [step for each in later if each.label == session for step in history.steps(each)]
        return any(
            step.record.has_acted or step.record.reply == TOOK_OVER for step in steps if step.started_at > moment
        )

    def end_session(self, name: str) -> None:
        with contextlib.suppress(link.NotRunning):  # It expires by itself.
            link.send(self.home, commands.EndSession(name))


class Job:
    def __init__(self, replayer: Replayer, ledger: Ledger, rows: list[Row], common: Mapping[str, str]) -> None:
        self._replayer = replayer
        self._ledger = ledger
        self._common = common
        secrets = replayer.flow.secrets
        public = [{name: value for name, value in row.values.items() if name not in secrets} for row in rows]
        self._ids = ledger.ids_of(public)
        self._rows = rows
        self._public = [replace(row, values=values) for row, values in zip(rows, public, strict=True)]
        self._marks = {
            key: marks_of([*row.values.values(), *row.others.values()], ledger.job)
            for key, row in zip(self._ids, self._public, strict=True)
        }
        self._is_over = threading.Event()
        self._lock = threading.Lock()
        self._stops_in_a_row = 0
        self.left_open: list[tuple[Row, str]] = []
        """Each with its session."""
        self.first_stop = ""
        """The whole reply, with the page."""
        self.has_given_up = False

    def states(self) -> list[tuple[Row, RowState | None]]:
        """Without secrets."""
        return [(row, self._ledger.rows.get(key)) for row, key in zip(self._public, self._ids, strict=True)]

    def _write(self, state: RowState) -> None:
        self._ledger.write(msgspec.structs.replace(state, ended_at=time.time(), marks=self._marks[state.row]))

    def hold_doubtful_rows(self) -> None:
        """Those that look unsent, and may have been sent in a way that the progress file does not show."""
        states = self._ledger.rows
        gone = [state for key, state in states.items() if key not in self._marks]
        sent = EarlierRows([state.marks for state in gone if state.is_final or state.status == "begun"])
        for key, _ in self._due():
            if not (state := states.get(key)):
                if sent.has_one_like(self._marks[key]):
                    self._write(RowState(row=key, status="unknown", problem=_LIKE_ONE_SENT))
            elif state.status == "stopped" and self._replayer.was_used_after(self._session_of(key), state.ended_at):
                self._write(RowState(row=key, status="unknown", problem=_GONE_ON))

    def settle(self, again: Collection[int], done: Collection[int]) -> None:
        """For the rows on these lines, which someone has checked on the site."""
        keys = {row.line: key for key, row in zip(self._ids, self._rows, strict=True)}
        for line in (*again, *done):
            state = self._ledger.rows.get(keys.get(line, ""))
            if not state or (line in again and (line in done or state.status in ("done", "begun"))):
                problem = f"Line {line} has no row that has stopped or is unknown, or is named twice."
                raise FleetError(Code.INVALID_ARGUMENT, f"{problem} Nothing was done. See the results for the lines.")
        for line in again:
            self._write(RowState(row=keys[line], status="stopped", problem="It is to be sent again."))
        for line in done:
            self._write(RowState(row=keys[line], status="done", problem="It was marked as done."))

    def _session_of(self, key: str) -> str:
        return f"replay-{self._ledger.job}-{key}"

    def _due(self) -> list[tuple[str, Row]]:
        """Those that were interrupted come first, and those that have stopped before last."""
        states = self._ledger.rows
        due = [
            (key, row)
            for key, row in zip(self._ids, self._rows, strict=True)
            if key not in states or not states[key].is_final
        ]
        return sorted(
            due, key=lambda each: 1 if each[0] not in states else 0 if states[each[0]].status == "begun" else 2
        )

    @property
    def due_count(self) -> int:
        return len(self._due())

    def run(self, at_once: int) -> Iterator[None]:
        """Yields as each row ends. An interrupt waits for no thread, since the next run takes up their rows."""
        due = iter(self._due())
        ended = queue.SimpleQueue[BaseException | bool]()

        def work() -> None:
            try:
                while not self._is_over.is_set():
                    with self._lock:
                        following = next(due, None)
                    if not following:
                        break
                    self._run_row(*following)
                    ended.put(True)
            except BaseException as error:
                self._is_over.set()
                ended.put(error)
            ended.put(False)

        for _ in range(at_once):
            threading.Thread(target=work, daemon=True).start()
        errors: list[BaseException] = []
        try:
            while at_once:
                news = ended.get()
                if isinstance(news, BaseException):
                    errors.append(news)
                elif news:
                    yield
                else:
                    at_once -= 1
        finally:
            self._is_over.set()
        if errors:
            raise errors[0]

    def _registry(self) -> str:
        home = self._replayer.home
        return f"{home.tag}-{home.identity()}"

    def _run_row(self, key: str, row: Row) -> None:
        earlier = self._ledger.rows.get(key)
        session = self._session_of(key)
        if earlier and earlier.status == "begun" and earlier.home != self._registry():
            problem = "It was begun under another home, which alone knows how far it came."
            self._write(RowState(row=key, status="unknown", problem=problem))
            return
        if earlier and earlier.status == "stopped":
            self._replayer.end_session(session)
        self._write(RowState(row=key, status="begun", home=self._registry()))
        answer = self._ask(session, {**self._common, **row.values}, key)
        data = cast(dict[str, Any], answer["data"] or {})
        if "status" not in data:
            error = FleetError.parse(answer["text"])
            if error.code is not Code.CONFLICT:
                raise error
            data = {"status": "unknown", "problem": "It was begun with other --set values, and may have been sent."}
        state = msgspec.convert({**data, "row": key, "session": session}, RowState)
        if "cut" in data:
            state.problem = f"What it extracted was cut to {MOST_REPLY_BYTES >> 20} MB."
        self._write(state)
        if not self._stays_open(row, state, answer["text"]):
            self._replayer.end_session(session)

    def _ask(self, session: str, values: Mapping[str, str], key: str) -> commands.CallResult:
        """Asking again is safe, since the run has a key."""
        for _ in range(MOST_ASKINGS - 1):
            try:
                answer = self._replayer.run(session, values, key)
                if answer["data"] or FleetError.parse(answer["text"]).code not in _MAY_GO_ON:
                    return answer
            except FleetError as error:
                if error.code not in _MAY_GO_ON or isinstance(error, link.Stopped):
                    raise
        return self._replayer.run(session, values, key)

    def _stays_open(self, row: Row, state: RowState, reply: str) -> bool:
        with self._lock:
            self._stops_in_a_row = 0 if state.status == "done" else self._stops_in_a_row + 1
            if self._stops_in_a_row >= MOST_STOPS_IN_A_ROW:
                self.has_given_up = True
                self._is_over.set()
            if state.status == "done" or len(self.left_open) >= MOST_LEFT_OPEN:
                return False
            self.first_stop = self.first_stop or f"Line {row.line}: {reply}"
            self.left_open.append((row, state.session))
            return True
