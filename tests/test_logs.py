"""What the supervisor and its workers leave in logs/."""

import os

import psutil
import pytest
from browserfleet.shared.home import Home
from browserfleet.supervisor.fleet import worker_log
from browserfleet.supervisor.fleet.local import LocalLauncher
from browserfleet.supervisor.fleet.worker_log import WorkerLog
from harness import eventually
from harness.faults import has_ended, kill

DRIVER = "2026-01-01T00:00:00.000Z pw:browser"
BROWSER = f"{DRIVER} [pid=7][err]"


@pytest.fixture
def home(tmp_path):
    home = Home.at(tmp_path)
    home.create()
    return home


def written(home, *lines, name="a"):
    log = WorkerLog(home, name)
    log.path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return log


def test_an_ended_workers_log_keeps_errors_and_loses_what_pages_and_callers_wrote(home):
    errors = [
        f"{BROWSER} libfoo.so is missing",
        f"{BROWSER} [1:1:0101/000000.1:FATAL:gpu.cc:1] No GPU",
        "2026-01-01 00:00:00,000 WARNING browserfleet.worker: Ours",
    ]
    private = [
        f"{DRIVER} <ws connecting> ws://127.0.0.1/?token=secret",
        f'{BROWSER} [0101/000000.1:INFO:CONSOLE:1] "secret\rsecret',
        f'{BROWSER} secret", source: http://127.0.0.1/ (1)',
    ]
    written(home, errors[0], *private, *errors[1:]).archive()
    assert {path.name: path.read_text().splitlines() for path in home.logs.iterdir()} == {"worker-a.ended.log": errors}


def test_a_page_cannot_report_the_browsers_exit(home):
    real = f"{DRIVER} [pid=7] <process did exit: exitCode=3, signal=null>"
    forged = f'{BROWSER} [0101/000000.1:INFO:CONSOLE:1] "<process did exit: exitCode=0, signal=null>"'
    assert written(home, real, forged).browser_exit() == 3


def test_debug_lines_do_not_crowd_out_the_reason_for_a_failure(home):
    chatter = ["2026-01-01 00:00:00,000 DEBUG browserfleet.shared.ignoring: Ignored OSError"] * 20
    assert written(home, f"{BROWSER} out of cheese", *chatter).last_errors() == "out of cheese"


def test_a_long_log_keeps_its_end(home):
    log = written(home, *["filler"] * worker_log.MOST_BYTES, "the end")
    log.trim()
    assert log.path.stat().st_size <= worker_log.KEPT_BYTES
    assert log.path.read_text().endswith("filler\nthe end\n")


def test_only_the_newest_ended_logs_are_kept(home):
    for number in range(worker_log.KEPT_LOGS + 2):
        written(home, "text", name=number).archive()
        os.utime(home.logs / f"worker-{number}.ended.log", (number, number))
    expected = {f"worker-{number + 2}.ended.log" for number in range(worker_log.KEPT_LOGS)}
    assert {path.name for path in home.logs.iterdir()} == expected


async def test_reaping_keeps_the_log_of_a_worker_that_nobody_saw_end(home):
    written(home, "text", name="gone")
    written(home, "text", name="running")
    for _ in range(2):
        await LocalLauncher(home, 10).reap(lambda: ["running"])
    assert {path.name for path in home.logs.iterdir()} == {"worker-gone.ended.log", "worker-running.log"}


@pytest.mark.linux
async def test_a_killed_workers_log_outlives_it_without_the_pages_console(bed, site):
    agent = await bed.agent()
    await agent.go(site.page("<script>console.error('private one\\nprivate two')</script>"))
    (running,) = bed.home.logs.glob("worker-*.log")
    assert "private two" in await agent.console_messages() and "private" not in running.read_text()
    browser_pid = (await agent.instance())["browser_pid"]
    await kill(agent, "worker")
    (ended,) = await eventually(lambda: list(bed.home.logs.glob("worker-*.ended.log")))
    assert f"<launched> pid={browser_pid}" in ended.read_text()
    assert "private" not in ended.read_text()


@pytest.mark.linux
async def test_a_start_records_that_the_last_supervisor_died_but_not_that_it_was_stopped(bed):
    await bed.cli("token", "list")
    await bed.cli("stop")
    await bed.cli("token", "list")
    assert "died" not in bed.home.supervisor_log.read_text()
    supervisor = psutil.Process(bed.status()["pid"])
    supervisor.kill()
    await eventually(lambda: has_ended(supervisor))
    await bed.cli("token", "list")
    assert f"The last supervisor (pid {supervisor.pid}) died" in bed.home.supervisor_log.read_text()


@pytest.mark.parametrize(("flags", "verbose"), [((), False), (("--log-level", "debug"), True)])
async def test_the_log_level_holds_for_the_supervisor_and_its_workers(bed, site, flags, verbose):
    await bed.serve(*flags)
    await bed.cli("call", "browser_navigate", f"url={site / 'me'}")
    worker = min(bed.home.logs.glob("worker-*.log"), key=lambda path: "pw:browser" not in path.read_text())
    for path in (bed.home.supervisor_log, worker):
        assert (" INFO browserfleet." in path.read_text()) is verbose
