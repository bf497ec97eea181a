"""Questions, answers and notices over one ZeroMQ socket. Both ends use it, since either may ask."""

import asyncio
import hmac
import itertools
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

import msgspec
import zmq

from .errors import Code, FleetError
from .sockets import Pump
from .tasks import Tasks
from .text import well_formed
from .wire import Message

T = TypeVar("T")
Incoming = TypeVar("Incoming")
Kind = Literal["ask", "answer", "fail", "tell", "cancel"]
log = logging.getLogger(__name__)


def _well_formed(value: object) -> object:
    match value:
        case str():
            return well_formed(value)
        case dict():
            return {_well_formed(key): _well_formed(each) for key, each in cast(dict[object, object], value).items()}
        case list() | tuple():
            return [_well_formed(each) for each in cast(list[object], value)]
        case _:
            return value


class _Refusal(msgspec.Struct):
    code: Code
    message: str


class PeerGone(Exception):
    """The other end will never answer."""


class Envelope(msgspec.Struct, array_like=True):
    kind: Kind
    id: int
    incarnation: str
    """The secret of one start of one worker. A message for any other is dropped."""
    timeout: float
    """Seconds left, not a time of day: the two ends need not share a clock."""
    body: msgspec.Raw


class _Question(NamedTuple):
    message: Message
    due: float
    answer: asyncio.Future[Envelope]


_encode = msgspec.msgpack.Encoder().encode


def _encode_body(body: object) -> bytes:
    try:
        return _encode(body)
    except UnicodeEncodeError:  # A page's text may have half a surrogate pair, which MessagePack cannot carry.
        return _encode(_well_formed(msgspec.to_builtins(body, builtin_types=(bytes,))))


_envelope = msgspec.msgpack.Decoder(Envelope).decode


class Channel(Generic[Incoming]):
    """`answer` gets each question with its timeout. `hear` gets each notice, in order with the answers.

    A ROUTER calls `greet` for each new connection, and then asks it the questions that are still open. ZeroMQ
    reconnects by itself, and drops what was on its way.
    """

    def __init__(
        self,
        socket: "zmq.Socket[bytes]",
        incarnation: str,
        incoming: Any,
        answer: Callable[[Incoming, float], Awaitable[object]],
        hear: Callable[[Incoming], None] = lambda _: None,
        greet: Callable[[], None] = lambda: None,
    ) -> None:
        self._socket = socket
        self._routed = socket.type == zmq.ROUTER
        self._route: list[bytes] = []
        self._incarnation = incarnation
        self._decode: Callable[[msgspec.Raw], Incoming] = msgspec.msgpack.Decoder(incoming).decode
        self._answer, self._hear, self._greet = answer, hear, greet
        # A random start keeps answers meant for an earlier supervisor from matching our questions.
        self._ids = itertools.count(secrets.randbits(48))
        self._waiting: dict[int, _Question] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        self._pump = Pump(socket, self._receive)

    async def ask(self, question: Message, answer_type: type[T], timeout: float, grace: float = 0) -> T:
        """The other end is given `timeout`; this end waits `grace` longer, then raises TimeoutError."""
        if self._socket.closed:
            raise PeerGone
        number = next(self._ids)
        future: asyncio.Future[Envelope] = asyncio.get_running_loop().create_future()
        self._waiting[number] = _Question(question, time.monotonic() + timeout, future)
        try:
            self._send("ask", number, question, timeout)
            async with asyncio.timeout(timeout + grace):
                reply = await future
        finally:
            del self._waiting[number]
            if future.cancelled():
                self._send("cancel", number, None)
        if reply.kind == "fail":
            failure = msgspec.msgpack.decode(reply.body, type=_Refusal)
            raise FleetError(failure.code, failure.message)
        return msgspec.msgpack.decode(reply.body, type=answer_type)

    def tell(self, notice: Message) -> None:
        self._send("tell", 0, notice)

    def close(self) -> None:
        for question in self._waiting.values():
            if not question.answer.done():
                question.answer.set_exception(PeerGone())
        self._tasks.cancel()
        self._pump.close()

    def _meet(self, route: list[bytes]) -> None:
        for task in self._answering.values():
            task.cancel()
        self._route = route
        open_questions = dict(self._waiting)
        self._greet()
        for number, question in open_questions.items():
            if not question.answer.done():
                self._send("ask", number, question.message, question.due - time.monotonic())

    def _send(self, kind: Kind, number: int, body: object, timeout: float = 0) -> None:
        if not self._socket.closed and (self._route or not self._routed):
            data = _encode(Envelope(kind, number, self._incarnation, timeout, msgspec.Raw(_encode_body(body))))
            self._pump.send([*self._route, data])

    def _receive(self, frames: list[bytes]) -> None:
        try:
            self._deliver(frames[:-1], _envelope(frames[-1]))
        except Exception:
            log.exception("Dropped a message")

    def _deliver(self, route: list[bytes], envelope: Envelope) -> None:
        if not hmac.compare_digest(envelope.incarnation, self._incarnation):
            return
        if route != self._route:
            self._meet(route)
        match envelope.kind:
            case "ask":
                self._answering[envelope.id] = task = self._tasks.spawn(self._respond(envelope))
                task.add_done_callback(lambda _: self._answering.pop(envelope.id))
            case "tell":
                self._hear(self._decode(envelope.body))
            case "cancel":
                if task := self._answering.get(envelope.id):
                    task.cancel()
            case "answer" | "fail":
                if (question := self._waiting.get(envelope.id)) and not question.answer.done():
                    question.answer.set_result(envelope)

    async def _respond(self, question: Envelope) -> None:
        try:
            self._send("answer", question.id, await self._answer(self._decode(question.body), question.timeout))
        except FleetError as error:
            self._send("fail", question.id, _Refusal(error.code, error.message))
        except Exception as error:
            log.exception("Failed to answer")
            self._send("fail", question.id, _Refusal(Code.INTERNAL, internal_message(error)))


def internal_message(error: Exception) -> str:
    return f"browserfleet met an unexpected {type(error).__name__}. Try again; the home's logs/ folder has the details."
