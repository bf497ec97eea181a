"""Workers with no process and no browser, which speak the real wire protocol and die on demand."""

import asyncio
import itertools
import secrets
from collections import Counter

import zmq
from browserfleet.shared import wire
from browserfleet.shared.channel import Channel
from browserfleet.shared.errors import Code, FleetError
from browserfleet.shared.processes import ProcessId
from browserfleet.shared.replies.records import StepResult, Text
from browserfleet.shared.sockets import open_socket
from browserfleet.supervisor.fleet.launcher import Activity, WorkerRecord


class StandInWorker:
    """`browser_type` logs in as its text. Every reply says who is logged in, and issues one ref."""

    def __init__(self, launcher, number, endpoint=None):
        self._launcher, self._ended, self._users, self.spec = launcher, asyncio.Event(), {}, None
        secret, socket = secrets.token_hex(8), open_socket(zmq.ROUTER)
        socket.bind(endpoint := endpoint or f"inproc://{secret}")
        processes = wire.Processes(worker=ProcessId(number, 0), driver=ProcessId(number, 0))
        self.record = WorkerRecord(name=secret, secret=secret, folder="", processes=processes, endpoint=endpoint)
        self._channel = Channel(socket, secret, wire.ToWorker, self._answer)

    async def _answer(self, message, timeout):
        await self._launcher.pause()
        match message:
            case wire.Ping():
                return wire.Health(browser_answers=True)
            case wire.Launch() if self._launcher.broken:
                raise FleetError(Code.LAUNCH_FAILED, "Broken on purpose.")
            case wire.Launch():
                self.spec, self._users[None] = message.spec, _user_in(message.checkpoint)
                return wire.Launched(processes=self.record.processes, version="0", sandboxed=False)
            case wire.Call():
                return await self._call(message, timeout)
            case wire.EndSeat():
                self._users.pop(message.session, None)
            case wire.Close():
                return True
        return None

    async def _call(self, call, timeout):
        owner = None if self.spec.kind.shares_context else call.session
        if owner not in self._users:
            self._users[owner] = _user_in(call.opening.checkpoints[""])
        await self._maybe_die("before")
        if call.tool != "browser_snapshot":
            await self._channel.ask(wire.Begin(call.id), bool, timeout)
        if call.tool == "browser_type":
            self._launcher.performed[user := call.arguments["text"]] += 1
            await self._maybe_die("after")
            self._users[owner] = user
            self._channel.tell(wire.Stored(owner, {wire.COOKIES: {"user": user}}))
        return StepResult(entries=[Text(f"{self._users[owner]} e{call.next_ref}")], next_ref=call.next_ref + 1)

    async def _maybe_die(self, moment):
        if self._launcher.dies == moment:
            self._launcher.dies = None
            self.kill()
            await asyncio.Future()

    def kill(self):
        if self.is_alive():
            self._ended.set()
            self._channel.close()

    async def listening(self):
        await self._launcher.pause()

    async def localise(self, spec):
        return spec

    async def launched(self, processes):
        pass

    def is_alive(self):
        return not self._ended.is_set()

    async def exited(self):
        await self._ended.wait()
        return "was killed"

    async def browser_exit(self):
        return None

    async def activity(self):
        return Activity(0, True, None)

    async def megabytes(self):
        return 0

    async def stderr_tail(self):
        await self._launcher.pause()
        return ""

    async def destroy(self):
        await self._launcher.pause()
        self.kill()
        await self._launcher.pause()
        return []


def _user_in(checkpoint):
    return checkpoint.entries.get(wire.COOKIES, {}).get("user", "nobody")


async def _no_pause():
    pass


class StandInLauncher:
    """Its workers await `pause` wherever a real one would take time."""

    def __init__(self, pause=_no_pause):
        self.pause = pause
        self.broken = False
        self.dies = None
        self.performed = Counter()
        self._workers = {}
        self._numbers = itertools.count(1)

    @property
    def alive(self):
        return [worker for worker in self._workers.values() if worker.is_alive()]

    def prepare_spare(self):
        pass

    def start(self, placement):
        worker = StandInWorker(self, next(self._numbers))
        return self._workers.setdefault(worker.record.name, worker)

    def find(self, record):
        return self._workers[record.name]

    async def reap(self, wanted, thorough=True):
        return len([worker.kill() for worker in self.alive if worker.record.name not in wanted()])

    async def dismiss_spare(self):
        pass
