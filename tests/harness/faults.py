"""Ways to hurt the processes that a bed has started."""

import contextlib
import signal

import psutil
from browserfleet.shared.processes import kill_all
from browserfleet.supervisor.link import Address

from .bed import eventually, is_alive


def _with_argument(browser, argument):
    found = []
    for process in browser.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if argument in " ".join(process.cmdline()):
                found.append(process)
    return found


async def victim(agent, name):
    row = await agent.instance()
    worker, browser = psutil.Process(row["worker_pid"]), psutil.Process(row["browser_pid"])
    if name == "network service":
        return _with_argument(browser, "NetworkService")[0]
    return {"worker": worker, "driver": worker.children()[0], "browser": browser}[name]


async def renderers(agent):
    return _with_argument(await victim(agent, "browser"), "--type=renderer")


def family_of(bed, worker_pid, name):
    """A worker, its driver, its browser or its renderers, as far as they run. No supervisor is asked."""
    with contextlib.suppress(psutil.Error):
        worker = psutil.Process(worker_pid)
        if f"bf-{bed.home.tag}-" not in worker.cwd():  # The pid has gone to another process.
            return []
        if name == "renderer":
            return _with_argument(worker, "--type=renderer")
        found = [worker]
        for _ in range(["worker", "driver", "browser"].index(name)):
            found = [child for parent in found for child in parent.children()][:1]
        return found
    return []


def supervisor_of(bed):
    """None if there is none. It need not be answering."""
    with contextlib.suppress(psutil.Error):
        if address := Address.of(bed.home):
            process = psutil.Process(address.pid)
            if str(bed.home.root) in (*process.cmdline(), process.environ().get("BROWSERFLEET_HOME")):
                return process
    return None


def has_ended(process):
    """Linux shows a zombie once the first thread has ended, but tells waiters only after the last."""
    with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
        if process.num_threads() > 1:
            return False
    return not is_alive(process)


async def kill(agent, name):
    process = await victim(agent, name)
    process.kill()
    await eventually(lambda: has_ended(process))


async def kill_renderers(agent):
    kill_all(await renderers(agent))


def kill_everything(bed):
    processes = [*filter(None, [supervisor_of(bed)]), *bed.processes()]
    for number in (signal.SIGSTOP, signal.SIGKILL):  # Stopped first, so that none can react to another's death.
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)
