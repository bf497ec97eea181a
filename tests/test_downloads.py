"""A saved file is whole or absent, and the end of each download is reported, whatever is killed."""

import asyncio
import os
import signal
import threading

import psutil
import pytest
from browserfleet.shared.home import Home
from browserfleet.shared.wire import SaveFile
from browserfleet.supervisor.access.files import FileAccess
from browserfleet.supervisor.access.partial_files import sweep_partial_files
from browserfleet.supervisor.link import Client
from harness import eventually
from harness.faults import kill, victim
from starlette.responses import Response, StreamingResponse

pytestmark = pytest.mark.linux
ATTACHMENT = {"Content-Disposition": "attachment; filename=large.bin"}


async def report(agent, *replies):
    """The line about the download, from these replies or from later ones."""

    async def look():
        text = "\n".join(map(str, [*replies, (await agent.tabs(action="list")).text]))
        return [line for line in text.splitlines() if "large.bin" in line and "ownload" in line]

    return (await eventually(look))[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["browser", "worker", "supervisor"])
async def test_a_kill_while_a_download_is_saved_leaves_it_whole_or_absent(bed, site, name):
    content = os.urandom(1_000_003) * 150
    output = bed.cwd / "output"
    agent = await bed.agent("--output-dir", output, "--timeout-settle", 300)
    await agent.go(site.page(f"<a href={site.route(lambda _: Response(content, headers=ATTACHMENT))}>Get</a>"))
    worker = await victim(agent, "worker")
    target = psutil.Process(bed.status()["pid"]) if name == "supervisor" else await victim(agent, name)
    click = asyncio.create_task(agent.attempt("browser_click", element="Get"))
    await eventually(lambda: list(output.glob(".*")))
    worker.send_signal(signal.SIGSTOP)  # So that the kill finds the file unfinished.
    assert not list(output.glob("large*"))
    target.kill()
    if name != "worker":
        worker.send_signal(signal.SIGCONT)
    told = await report(agent, (await click)[1].text)
    if "failed" in told:
        assert name != "supervisor" and not list(output.iterdir())
    else:
        assert [path.name for path in output.iterdir()] == ["large.bin"] and f"{len(content):,} bytes" in told
        assert (output / "large.bin").read_bytes() == content
    assert "large.bin" not in await agent.tabs(action="list")


@pytest.mark.slow
async def test_a_download_that_was_running_or_untold_is_reported_after_a_kill(bed, site):
    gate = threading.Event()

    async def slowly():
        yield bytes(100_000)
        await asyncio.to_thread(gate.wait, 120)
        yield b"end"

    output = bed.cwd / "output"
    agent = await bed.agent("--output-dir", output, "--timeout-settle", 1_000)
    await agent.go(
        site.page(f"<a href={site.route(lambda _: StreamingResponse(slowly(), headers=ATTACHMENT))}>Get</a>")
    )

    async def start():
        assert "a later reply will report" in await agent.click(element="Get")
        await eventually(lambda: "large.bin" in str(bed.query("SELECT seat FROM seats")))

    try:
        for name in ("browser", "worker"):
            await start()
            await kill(agent, name)
            assert 'The download of "large.bin" failed' in await agent.snapshot()
        await start()
    finally:
        gate.set()
    await eventually(lambda: (output / "large.bin").exists())
    await kill(agent, "worker")
    assert f"{output / 'large.bin'} (100,003 bytes)" in await agent.snapshot()


@pytest.mark.slow
async def test_a_report_is_made_again_if_its_reply_never_came(bed, site):
    output = bed.cwd / "output"
    gate = threading.Event()

    async def slowly():
        yield bytes(100_000)
        await asyncio.to_thread(gate.wait, 120)

    agent = await bed.agent("--output-dir", output, "--timeout-settle", 300, "--session", "one")
    await agent.go(
        site.page(f"<a href={site.route(lambda _: StreamingResponse(slowly(), headers=ATTACHMENT))}>Get</a>")
    )
    try:
        assert "a later reply will report" in await agent.click(element="Get")
    finally:
        gate.set()
    await eventually(lambda: (output / "large.bin").exists())
    worker, supervisor = await victim(agent, "worker"), psutil.Process(bed.status()["pid"])
    script = "async () => { await fetch('/began'); await new Promise(done => setTimeout(done, 1000)); "
    script += "setTimeout(() => fetch('/ended'), 1500) }"
    caller = bed.start("call", "--session", "one", "browser_evaluate", f"function={script}")
    await eventually(lambda: site.hits["GET", "/began"])
    caller.kill()
    caller.wait()
    supervisor.kill()
    await eventually(lambda: site.hits["GET", "/ended"])
    await agent.instance()  # The next supervisor takes over the worker, and its state.
    await eventually(lambda: bed.status()["instances"][0]["state"] == "running")
    worker.kill()
    assert "large.bin" in await agent.snapshot()


@pytest.fixture
def files(tmp_path):
    home = Home.at(tmp_path / "home")
    home.create()
    return FileAccess(home, Client(), home.output)


def piece(data, offset=0, **fields):
    return SaveFile(session="s", id="worker-1", name="a.txt", data=data, offset=offset, **fields)


def test_a_piece_that_comes_twice_is_saved_once(files):
    for each in (piece(b"12", unique=True, is_last=False), piece(b"34", 2, unique=True)):
        answers = [files.save(each), files.save(each)]
        assert answers[0] == answers[1]
    assert {path.name: path.read_bytes() for path in files.output.iterdir()} == {"a.txt": b"1234"}


def test_an_unfinished_file_leaves_the_earlier_one_and_goes_with_its_worker(files):
    (files.output / "a.txt").write_text("earlier")
    files.save(piece(b"12", is_last=False))
    for workers, left in ((["worker"], 2), ([], 1)):
        sweep_partial_files(files.home, workers, lambda _: False, float("inf"))
        assert len(list(files.output.iterdir())) == left
    assert (files.output / "a.txt").read_text() == "earlier" and not files.find_saved("worker-1")


async def test_a_tab_that_is_opened_only_for_a_download_does_not_stay(agent, show):
    await show("<a href=/file target=_blank>Report</a>")
    reply = await agent.click(element="Report")
    assert "Downloaded" in reply and "New tab" not in reply
    assert "- 1:" not in await agent.tabs(action="list")
