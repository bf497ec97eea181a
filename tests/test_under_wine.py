"""The Windows branches, run by `scripts/windows.py`. The browser is attached, since Wine runs no Chromium."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading

import msgspec
import psutil
import pytest
from browserfleet.shared.home import write_atomically
from browserfleet.shared.processes import OWNER_VARIABLE
from browserfleet.supervisor import link
from browserfleet.supervisor.browsers import find_browser
from harness import Bed, eventually, is_alive

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="run scripts/windows.py")
ATTACH = ("--cdp-endpoint", os.environ.get("ATTACHED_BROWSER", ""))
FORM = "<title>→ 日本</title><input aria-label=Name><button onclick='this.textContent = \"Done\"'>Go</button>"


@pytest.fixture(scope="module")
async def bed(tmp_path_factory):
    """One for all tests, since Wine takes ten times as long to start a process."""
    async with Bed(tmp_path_factory.mktemp("wine"), log_level="info") as bed:
        bed.home.supervisor_log.write_bytes(b"earlier\n" * 700_000)
        yield bed


@pytest.fixture(scope="module")
async def agents(bed):
    return await asyncio.gather(bed.agent(*ATTACH), bed.agent(), bed.agent())


@pytest.fixture
def agent(agents):
    return agents[0]


async def test_clients_that_start_at_once_share_one_supervisor_and_its_registry(bed, agents):
    first, second, third = agents
    await first.create_browser_profile(alias="Zoë")
    await second.add_account(
        profile_alias="Zoë", username="z", secrets=[{"name": "pin", "value": "4711"}], origins=["https://a.example"]
    )
    assert (await third.list_accounts()).data["accounts"][0]["secrets"] == ["pin"]
    assert bed.status()["clients"] == 3


async def test_a_step_and_a_saved_file(bed, agent, site):
    await agent.go(site.page(FORM))
    assert "Done" in (await agent.click(element="Go")).text
    await agent.take_screenshot(filename=str(bed.cwd / "shot.png"))
    assert (bed.cwd / "shot.png").read_bytes().startswith(b"\x89PNG")


async def test_call_takes_and_prints_any_text(bed, site):
    assert "→ 日本" in await bed.cli("call", *ATTACH, "browser_navigate", f"url={site.page(FORM)}")
    text = "$$5 %PATH% $PATH ~ *"
    await bed.cli("call", *ATTACH, "browser_type", "element=Name", f"text={text}")
    reply = await bed.cli("call", *ATTACH, "browser_evaluate", "function=() => document.querySelector('input').value")
    assert json.dumps(text) in reply


async def test_config_prints_a_line_that_windows_can_read(bed):
    line = (await bed.cli("config", "claude-code", "--blocked-origins", "a.example;b.example")).splitlines()[-1]
    assert "'" not in line and '"a.example;b.example"' in line


async def test_a_killed_worker_is_replaced_and_its_driver_ended(agent, site):
    await agent.go(site.page(FORM))
    worker = psutil.Process((await agent.instance())["worker_pid"])
    family = worker.children(recursive=True)
    assert any("node" in each.name() for each in family)
    worker.kill()
    await eventually(lambda: not any(map(is_alive, family)))
    assert "Go" in (await agent.go(site.page(FORM))).text
    assert (await agent.instance())["restarts"] == 1


async def test_the_next_supervisor_adopts_the_worker(bed, agent, site):
    await agent.go(site.page(FORM))
    await agent.js("window.kept = 7")
    before, supervisor = await agent.instance(), bed.status()["pid"]
    psutil.Process(supervisor).kill()
    await eventually(lambda: bed.status()["pid"] not in (None, supervisor))
    assert await agent.js("window.kept") == 7
    assert (await agent.instance())["worker_pid"] == before["worker_pid"]


async def test_the_reaper_ends_only_what_is_ours(bed, agent):
    def sleeper(**variables):
        return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"], env={**os.environ, **variables})

    orphan, bystander = sleeper(**{OWNER_VARIABLE: f"{bed.home.tag}:lost"}), sleeper()
    try:
        await agent.call("cleanup_orphaned_instances")
        await eventually(lambda: orphan.poll() is not None)
        assert bystander.poll() is None
    finally:
        orphan.kill()
        bystander.kill()


async def test_http(bed, site):
    url = await bed.serve(*ATTACH)
    agent = await bed.remote_agent(url, await bed.cli("token", "create", "--admin"))
    assert "Go" in (await agent.go(site.page(FORM))).text


async def test_the_log_is_rotated(bed, agents):
    assert bed.home.supervisor_log.with_suffix(".log.1").stat().st_size > 5_000_000
    assert "started" in bed.home.supervisor_log.read_text()


async def test_a_stale_port_is_sent_nothing(bed, agents, tmp_path):
    other = Bed(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        stranger.setblocking(False)
        place = {"socket": stranger.getsockname()[1], "home": str(other.home.root)}
        stale = msgspec.structs.replace(link.Address.of(bed.home), pid=os.getpid(), **place)
        other.home.address.write_bytes(msgspec.json.encode(stale))
        assert "No supervisor" in await other.cli("status", env={"BROWSERFLEET_KEY": "a passphrase"})
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_a_file_is_replaced_though_a_client_is_reading_it(tmp_path):
    address = tmp_path / "supervisor.json"
    address.write_bytes(b"old")
    with address.open() as reader:
        with pytest.raises(PermissionError):
            address.unlink()
        threading.Timer(0.2, reader.close).start()
        write_atomically(address, b"new")
    assert address.read_bytes() == b"new"


def test_edge_is_found_with_the_variables_that_clients_leave(tmp_path, monkeypatch):
    edge = tmp_path / "Program Files (x86)/Microsoft/Edge/Application/msedge.exe"
    edge.parent.mkdir(parents=True)
    edge.touch()
    monkeypatch.delenv("PROGRAMFILES(X86)", raising=False)
    monkeypatch.setenv("SYSTEMDRIVE", str(tmp_path))
    assert os.path.samefile(find_browser("", channel="msedge"), edge)
