"""One start of an instance: the line to its worker, and the watch on its health."""

import asyncio
import contextlib
import inspect
import time
from collections.abc import AsyncGenerator, Callable
from typing import Any, NamedTuple, Protocol, TypeVar

import zmq

from ...shared import wire
from ...shared.channel import Channel, PeerGone
from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.outcomes import Facts
from ...shared.processes import describe_exit
from ...shared.replies.records import StepResult
from ...shared.sockets import open_socket
from ...shared.tasks import Signal, first_of, sleep_aligned
from ...shared.tools import browser
from ...shared.viewing import MOST_HELD_SECONDS, Gesture, Picker, Picture, TabGlance
from .launcher import Worker
from .lifecycle import is_frozen
from .scripts import ScriptLine

T = TypeVar("T")
LAUNCH_SECONDS = 120
PING_SECONDS = 1.0
REST_SECONDS = 8
"""Between pings that are answered. A freeze is still found within 15 s."""
WATCH_SECONDS = 5
PICTURE_SECONDS = 9
"""It may wait for another. The dashboard gives up on a request after ten."""
GLANCE_SECONDS = 1
DRIVE_SECONDS = 15
CLOSE_SECONDS = 20
REPLY_GRACE = 15
"""After its deadline a worker still frees the page and saves the checkpoint; a freeze is found in less."""
CATCH_UP_SECONDS = 60
_RESULT: Any = StepResult | None
_PICKER: Any = Picker | None


class Fault(NamedTuple):
    cause: str
    in_browser: bool = False
    """Whether a page could have done it."""
    orderly: bool = False
    """The browser exited with code 0, as it does when a person closes its last window."""


class Interrupted(Exception):
    """The worker went away during a call."""


class Follower(Protocol):
    """Of one call."""

    @property
    def has_begun(self) -> bool: ...

    def begin(self) -> None:
        """Fails if the call may not."""

    def note(self, facts: Facts) -> None: ...


class Incarnation:
    """`serve` answers the worker's questions about files, and hears of its checkpoint's changes."""

    def __init__(self, worker: Worker, serve: Callable[[wire.ToSupervisor], object], lease: float = 60) -> None:
        self.worker = worker
        self._rest = min(REST_SECONDS, lease / 3)
        self.started = time.monotonic()
        self.seated: set[str] = set()
        """Sessions that the worker is known to have opened."""
        self.has_answered = False
        """Whether it has answered a call, here or under an earlier supervisor."""
        self._serve = serve
        self._channel: Channel[wire.ToSupervisor] | None = None
        self._followers: dict[int, Follower] = {}
        self._scripts: dict[int, ScriptLine] = {}
        self._callers: set[str] = set()
        """Sessions that have called under this supervisor, which therefore knows where their files go."""
        self._called = Signal()
        self._ending: wire.Ending | None = None
        self._heard = Signal()

    @property
    def is_connected(self) -> bool:
        return self._channel is not None

    def _connect(self) -> None:
        socket = open_socket(zmq.DEALER)
        if (record := self.worker.record).server_key:
            socket.curve_serverkey, socket.curve_secretkey = record.server_key.encode(), record.client_key.encode()
            socket.curve_publickey = zmq.curve_public(record.client_key.encode())
        socket.connect(record.endpoint)
        self._channel = Channel(socket, self.worker.record.secret, wire.ToSupervisor, self._answer, self._hear)

    async def _ask(self, question: wire.Message, answer_type: type[T], timeout: float, grace: float = 0) -> T:
        if not self._channel:
            raise PeerGone
        return await self._channel.ask(question, answer_type, timeout, grace)

    async def _answer(self, question: wire.ToSupervisor, timeout: float) -> object:
        """An adopted worker may ask on behalf of a call that its client has yet to send again."""
        if isinstance(question, wire.Begin):
            if not await self._called.until(lambda: question.call in self._followers, timeout):
                raise FleetError(Code.TIMEOUT, "The call was given up before it began.")
            self._followers[question.call].begin()
            return True
        if isinstance(question, wire.PlaceDownload):
            if line := self._scripts.get(question.connection):
                return await line.place(question)
            raise FleetError(Code.UNAVAILABLE, "The script has left.")
        if isinstance(question, wire.SaveFile | wire.ReadFile | wire.ListFolder | wire.CheckUrl):
            await self._called.until(lambda: question.session in self._callers, timeout)
        answer = self._serve(question)
        return await answer if inspect.isawaitable(answer) else answer

    def _hear(self, notice: wire.ToSupervisor) -> None:
        if isinstance(notice, wire.CdpToSupervisor):
            if line := self._scripts.get(notice.connection):
                line.hear(notice)
        elif isinstance(notice, wire.Ending):
            self._ending = notice
            self._heard.notify()
        elif isinstance(notice, wire.Progress):
            if follower := self._followers.get(notice.call):
                follower.note(notice.facts)
        else:
            self._serve(notice)

    async def launch(self, spec: wire.LaunchSpec, checkpoint: wire.Checkpoint) -> wire.Launched:
        async def start() -> wire.Launched:
            launch = wire.Launch(await self.worker.localise(spec), checkpoint)
            self._connect()
            return await first_of(self._ask(launch, wire.Launched, LAUNCH_SECONDS), fail())

        async def fail() -> wire.Launched:
            raise FleetError(Code.LAUNCH_FAILED, f"{(await self.fault()).cause} during the launch.")

        try:
            async with asyncio.timeout(LAUNCH_SECONDS):
                launched = await start()
        except TimeoutError:
            raise FleetError(Code.LAUNCH_FAILED, f"{spec.executable} did not start in {LAUNCH_SECONDS} s.") from None
        await self.worker.launched(launched.processes)
        self.started = time.monotonic()
        return launched

    async def adopt(self, sessions: list[str]) -> Fault | None:
        self._connect()
        fault = await first_of(self._ask(wire.Adopt(sessions), type(None), LAUNCH_SECONDS), self.fault())
        self.has_answered = not fault
        return fault

    async def call(self, call: wire.Call, timeout: float, follower: Follower) -> StepResult:
        result = await self._follow(call, call.id, call.session, timeout, follower)
        assert result
        return result

    async def join(self, call: int, session: str, timeout: float, follower: Follower) -> StepResult | None:
        """The result of a call that was sent before, if the worker still has that call."""
        return await self._follow(wire.Join(call), call, session, timeout, follower)

    async def _follow(
        self, question: wire.Message, call: int, session: str, timeout: float, follower: Follower
    ) -> StepResult | None:
        self._followers[call] = follower
        self._callers.add(session)
        self._called.notify()
        may_be_held = isinstance(question, wire.Call) and question.tool == browser.Batch.spec.name
        grace = REPLY_GRACE + (MOST_HELD_SECONDS if may_be_held else 0)
        try:
            result: StepResult | None = await self._ask(question, _RESULT, timeout, grace)
        except PeerGone:
            raise Interrupted from None
        except TimeoutError:
            self.abandon(call)
            effect = "Its outcome is unknown: look at the page first." if follower.has_begun else "Nothing was done."
            raise FleetError(Code.TIMEOUT, f"The browser did not answer within the deadline. {effect}") from None
        finally:
            if self._followers.get(call) is follower:
                del self._followers[call]
        if result:
            self.seated.add(session)
            self.has_answered = True
        return result

    def _tell(self, notice: wire.Message) -> None:
        if self._channel:
            self._channel.tell(notice)

    def abandon(self, call: int) -> None:
        self._tell(wire.Abandon(call))

    @contextlib.asynccontextmanager
    async def script(self, line: ScriptLine, session: str, *, trusted: bool) -> AsyncGenerator[None]:
        self._scripts[line.number] = line
        try:
            try:
                await self._ask(wire.OpenCdp(line.number, session, trusted), type(None), CLOSE_SECONDS)
            except (PeerGone, TimeoutError):
                raise Interrupted from None
            yield
        finally:
            del self._scripts[line.number]
            self._tell(wire.CdpClosed(line.number))

    def pass_on(self, line: ScriptLine, text: bytes) -> None:
        self._tell(wire.CdpMessages(line.number, [text]))

    async def catch_up(self, line: ScriptLine) -> None:
        with ignoring("the line is ended with its worker", PeerGone):
            try:
                await self._ask(wire.CatchUp(line.number), type(None), CATCH_UP_SECONDS)
            except TimeoutError:
                line.end("The script has too many commands that the browser has not answered")

    async def peek(
        self, session: str, tab: int | None = None, *, is_held: bool = False, is_kept: bool = False
    ) -> Picture:
        with ignoring("the live view goes without this picture", PeerGone, TimeoutError):
            return await self._ask(wire.Peek(session, tab, is_held, is_kept), Picture, PICTURE_SECONDS)
        return Picture()

    async def glance(self) -> dict[str, list[TabGlance]]:
        with ignoring("the tabs are listed as they were saved", PeerGone, TimeoutError):
            return await self._ask(wire.Glance(), dict[str, list[TabGlance]], GLANCE_SECONDS)
        return {}

    async def hold(self, session: str, *, is_held: bool) -> None:
        with ignoring("a worker that does not answer takes no step either", PeerGone, TimeoutError):
            await self._ask(wire.Hold(session, is_held), type(None), WATCH_SECONDS)

    async def drive(self, session: str, gesture: Gesture) -> Picker | None:
        try:
            return await self._ask(wire.Drive(session, gesture), _PICKER, DRIVE_SECONDS)
        except (PeerGone, TimeoutError):
            problem = "The browser did not answer, so it may not have got this input."
            raise FleetError(Code.UNAVAILABLE, f"{problem} Look at the page before you repeat it.") from None

    async def shed(self, least_megabytes: float) -> bool:
        """Whether the worker found a renderer of that size, and ended it with its tabs."""
        with ignoring("a worker that cannot is recycled", PeerGone, TimeoutError, FleetError):
            return await self._ask(wire.Shed(least_megabytes), bool, CLOSE_SECONDS)
        return False

    async def end_seat(self, session: str, *, is_replaced: bool = False) -> None:
        self.seated.discard(session)
        self._callers.discard(session)
        with ignoring("a seat ends with its worker", PeerGone, TimeoutError):
            await self._ask(wire.EndSeat(session, is_replaced), type(None), CLOSE_SECONDS)

    async def fault(self) -> Fault:
        """Waits until something is wrong with the worker, its driver or its browser."""
        return await first_of(self._freeze(), self._death())

    async def _death(self) -> Fault:
        how = await first_of(self._heard.until(lambda: self._ending), self.worker.exited())
        if not (ending := self._ending):
            return await self.post_mortem(f"The worker {how}")
        if ending.process == wire.CONNECTION:
            return Fault("The attached browser went away", orderly=True)
        if not ending.process.startswith("browser"):
            return Fault(f"The {ending.process} {ending.how}")
        # A browser that is shutting down ends its services first.
        give_up = time.monotonic() + (wire.LINGER_SECONDS if ending.process == "browser" or ending.visible else 0.05)
        while await self.worker.browser_exit() is None and time.monotonic() < give_up:
            await asyncio.sleep(0.01)
        code = await self.worker.browser_exit()
        cause = f"The {ending.process} died" if code is None else f"The browser {describe_exit(code)}"
        return Fault(cause, in_browser=True, orderly=code == 0)

    async def post_mortem(self, otherwise: str) -> Fault:
        """For a worker that is gone without having said why."""
        code = await self.worker.browser_exit()
        return Fault(f"The browser {describe_exit(code)}", in_browser=True) if code else Fault(otherwise)

    async def _freeze(self) -> Fault:
        missed = idle = 0
        cpu_seconds = 0.0
        while True:
            try:
                silent = "" if (await self._ask(wire.Ping(), wire.Health, PING_SECONDS)).browser_answers else "browser"
            except TimeoutError:
                silent = "worker"
            if silent:
                activity = await self.worker.activity()
                working = activity.wants_to_run or (missed and activity.cpu_seconds > cpu_seconds + 0.02)
                missed, idle, cpu_seconds = missed + 1, 0 if working else idle + 1, activity.cpu_seconds
                if is_frozen(missed, idle, bool(activity.suspended)):
                    if not activity.reachable:
                        return Fault("The worker's node stopped answering")
                    return Fault(f"The {activity.suspended or silent} froze", in_browser=silent == "browser")
            else:
                missed = idle = 0
            await (asyncio.sleep(PING_SECONDS / 4) if silent else sleep_aligned(self._rest))

    async def close(self) -> bool:
        """Whether the browser exited in good order."""

        async def fail() -> bool:
            await first_of(self.worker.exited(), self._freeze())
            return False

        with ignoring("a worker that does not close is killed", PeerGone, TimeoutError, FleetError):
            closed = await first_of(self._ask(wire.Close(), bool, CLOSE_SECONDS), fail())
            return closed and not await self.worker.browser_exit()  # It may have been killed while it closed.
        return False

    def hang_up(self) -> None:
        """Interrupts every open call. None can begin afterwards."""
        for line in self._scripts.values():
            line.end("The browser was lost or restarted. Connect to the same address again")
        if self._channel:
            self._channel.close()
            self._channel = None

    async def destroy(self) -> None:
        self.hang_up()
        for notice in await self.worker.destroy():
            self._serve(notice)
