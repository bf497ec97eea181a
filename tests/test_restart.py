"""`browserfleet restart` moves to other code, and keeps what was there."""

import asyncio
import contextlib
import json
import os
import re
import subprocess
import sys
import threading

import msgspec
import psutil
import pytest
from browserfleet.shared.errors import FleetError
from browserfleet.supervisor import commands, link
from harness import Bed, eventually, is_alive
from harness.faults import kill_everything
from harness.installations import ROOT, Installation
from starlette.responses import HTMLResponse

pytestmark = pytest.mark.linux
RELEASE = "f053413"


def python_of(pid):
    return psutil.Process(pid).cmdline()[0]


@pytest.fixture
def newer(tmp_path):
    return Installation(tmp_path / "newer", version="9.0.0")


@pytest.fixture
def gate(site):
    """A page that loads once it is `set`."""
    gate = threading.Event()
    gate.is_reached = False

    async def answer(_):
        gate.is_reached = True
        await asyncio.to_thread(gate.wait, 120)
        return HTMLResponse("<h1>Through</h1>")

    gate.url = site.route(answer)
    yield gate
    gate.set()


def is_draining(bed):
    """From then on, a command gets no answer until the next supervisor runs."""
    try:
        link.connect(bed.home, link.Hello(command="token list"), timeout=1).close()
    except FleetError:
        return True
    return False


@pytest.mark.slow
async def test_everything_moves_to_the_new_code_and_no_call_is_lost(bed, site, tmp_path, newer, gate):
    upgraded = Bed(tmp_path, python=newer.python)
    private, buyer = await bed.agent("--timeout-call", 120_000), await bed.agent("--session", "buyer", mode="legacy")
    await buyer.on_profile("shop")
    await buyer.go(site / "login?user=ada")
    await private.go(site / "login?user=bob")
    await private.tabs(action="new")
    assert "shop" in await upgraded.cli("call", "list_browser_profiles")
    assert "browserfleet restart" in await upgraded.cli("status")
    old = bed.processes()

    running = asyncio.create_task(private.go(gate.url))
    await eventually(lambda: gate.is_reached)
    restart = asyncio.create_task(upgraded.cli("restart"))
    await eventually(lambda: restart.done() or asyncio.to_thread(is_draining, bed), 120)
    held = [
        asyncio.create_task(buyer.snapshot()),
        asyncio.create_task(buyer.create_browser_profile(alias="later")),
        asyncio.create_task(bed.cli("token", "create", "later")),
    ]
    gate.set()
    assert "Through" in await running
    assert "Restarted: supervisor 9.0.0" in await restart
    assert "User ada" in (await asyncio.gather(*held))[0]

    assert "User bob" in await private.tabs(action="select", index=0)
    status = bed.status()
    pids = [status["pid"], *(each["worker_pid"] for each in status["instances"])]
    assert [python_of(pid) for pid in pids] == [newer.python] * 3
    assert status["clients"] == 2 and not any(map(is_alive, old))
    assert "browserfleet restart" not in await upgraded.cli("status")

    psutil.Process(status["pid"]).kill()
    await eventually(lambda: bed.status()["pid"] not in (None, status["pid"]))
    assert bed.status()["version"] == "9.0.0" and "User ada" in await buyer.snapshot()


@pytest.mark.slow
async def test_serve_keeps_its_pid_port_and_settings(bed, site, tmp_path, newer, gate):
    upgraded = Bed(tmp_path, python=newer.python)
    url = await bed.serve("--max-sessions", 7, "--viewport-size", "700x500", "--timeout-call", 120_000)
    remote = await bed.remote_agent(url, await bed.cli("token", "create", "root", "--admin"))
    await remote.go(site / "login?user=ada")
    before = bed.status()
    running = asyncio.create_task(remote.go(gate.url))
    await eventually(lambda: gate.is_reached)
    restart = asyncio.create_task(upgraded.cli("restart"))
    await eventually(lambda: restart.done() or asyncio.to_thread(is_draining, bed), 120)
    health = asyncio.create_task(bed.http(None).get(url.replace("/mcp", "/healthz")))
    gate.set()
    assert "Through" in await running and url in await restart
    assert (await health).status_code == 200
    after = bed.status()
    assert (after["pid"], after["url"], after["limits"]["sessions"]["limit"]) == (before["pid"], url, 7)
    assert after["version"] == "9.0.0"
    assert "User ada" in await remote.go(site / "me") and await remote.js("innerWidth") == 700


@pytest.mark.slow
async def test_serve_on_a_running_supervisor_goes_on_serving(bed):
    await bed.agent()
    url = await bed.serve()
    await bed.cli("restart")
    assert (await bed.http(None).get(url.replace("/mcp", "/healthz"))).status_code == 200


@pytest.mark.slow
async def test_a_call_that_outlasts_the_wait_is_answered_and_counted(bed, site, gate):
    agent = await bed.agent("--timeout-call", 120_000)
    await agent.go(site / "login?user=ada")
    running = asyncio.create_task(agent.fails("outcome_unknown", "browser_navigate", url=gate.url))
    await eventually(lambda: gate.is_reached)
    assert "1 call had to be cut" in await bed.cli("restart", "--wait", 0.1)
    await running
    gate.set()
    assert "User ada" in await agent.go(site / "me")


@pytest.mark.slow
async def test_code_that_cannot_start_changes_nothing(bed, tmp_path, newer):
    upgraded = Bed(tmp_path, python=newer.python)
    agent = await bed.agent()
    await agent.js("window.mark = 1")
    before = (bed.status()["pid"], bed.query("PRAGMA user_version"))
    for file, line in [
        ("supervisor/front/protocol.py", "import missing"),
        ("worker/rpc/service.py", "import missing"),
        ("supervisor/store/migrations/9999_broken.sql", "SELECT * FROM missing"),
    ]:
        newer.install()
        newer.append(file, line)
        refusal = await upgraded.cli("restart", status=1)
        assert "left as it is" in refusal and "missing" in refusal
    bed.home.config.write_text("no_such_key = 1")
    assert "no_such_key" in await bed.cli("restart", status=1)
    bed.configure()
    assert (bed.status()["pid"], bed.query("PRAGMA user_version")) == before and await agent.js("mark") == 1


ENVELOPE = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@contextlib.contextmanager
def relay(bed):
    """Gives a function that sends one request, as a shim would, and returns the answer."""
    opened = link.connect(bed.home, link.hello_for(commands.OpenRelay(f"{os.getpid()}-0")))

    def ask(method, params, number=None):
        request = {"jsonrpc": "2.0", "id": number or method, "method": method, "params": params}
        opened.connection.sendall(json.dumps(request).encode() + b"\n")
        answer = json.loads(opened.lines.readline())
        assert answer["id"] == request["id"]
        return answer

    with contextlib.closing(opened):
        yield ask


@pytest.mark.slow
async def test_a_handshake_that_was_refused_is_not_passed_on(bed):
    """A client whose first request takes too long tries the older protocol too."""
    await bed.cli("token", "list")
    with relay(bed) as ask:
        assert "result" in ask("server/discover", {"_meta": ENVELOPE})
        assert "error" in ask("initialize", HANDSHAKE)
        await bed.cli("restart", "--no-check")
        assert "result" in ask("tools/list", {"_meta": ENVELOPE})


@pytest.mark.parametrize("params", [{}, {"_meta": ENVELOPE}], ids=["needed", "refused before"])
async def test_a_handshake_that_a_shim_repeats_holds_only_if_it_is_needed(connection, shared_bed, params):
    with relay(shared_bed) as ask:
        ask("initialize", HANDSHAKE, "browserfleet-replayed-handshake")
        assert "result" in ask("tools/list", params)


async def test_with_no_supervisor_a_restart_starts_none(bed):
    assert "No supervisor is running" in await bed.cli("restart")
    assert not bed.status()["pid"]


async def test_a_flag_that_the_supervisor_does_not_know_is_refused(agent, shared_bed):
    client = msgspec.Raw(b'{"settings": {"block_more": true}}')
    with pytest.raises(FleetError, match=r"--block-more.*browserfleet restart"):
        link.connect(shared_bed.home, link.Hello(command="mcp", version="9.0.0", client=client))


@pytest.mark.slow
@pytest.mark.parametrize("in_place", [False, True], ids=["another environment", "in place"])
async def test_the_first_release_is_replaced_and_loses_nothing(bed, site, tmp_path, in_place):
    release = Installation(tmp_path / "release", commit=RELEASE)
    async with Bed(tmp_path, python=release.python) as old:
        private, buyer = await old.agent(), await old.agent("--session", "buyer", mode="legacy")
        await buyer.on_profile("shop")
        await buyer.go(site / "login?user=ada")
        await private.go(site / "login?user=bob")
        if in_place:
            release.install()
            assert "browserfleet restart" in await private.named("late").fails("launch_failed", "launch_browser")
        new = old if in_place else bed
        assert "browserfleet restart" in await new.cli("status")
        assert "User ada" in await (await new.agent("--session", "buyer")).snapshot()
        assert "earlier release" in await new.cli("call", "--record", "off", "list_accounts", status=1)
        for _ in range(2):  # The second time, the old shims' connections are passed on.
            assert "Restarted" in await new.cli("restart")
            assert "User ada" in await buyer.snapshot() and "User bob" in await private.snapshot()
        assert "browserfleet restart" not in await new.cli("status")


@pytest.mark.slow
async def test_a_killed_home_of_the_first_release_and_the_script_in_its_docs_work(bed, site, tmp_path):
    old = Bed(tmp_path, python=Installation(tmp_path / "release", commit=RELEASE).python)
    await old.cli("call", "create_browser_profile", "alias=shop")
    await old.cli("call", "--profile", "shop", "browser_navigate", f"url={site / 'login?user=ada'}")
    await old.cli("call", "--session", "guest", "browser_navigate", f"url={site / 'login?user=bob'}")
    kill_everything(old)
    for session, user in (("cli", "ada"), ("guest", "bob")):
        assert f"User {user}" in await bed.cli("snapshot", "--session", session)

    page = subprocess.check_output(["git", "show", f"{RELEASE}:docs/clients.md"], cwd=ROOT, text=True)
    command = [sys.executable, "-c", re.search("```python(.*?)```", page, re.DOTALL)[1], site / "me"]
    printed = await asyncio.to_thread(subprocess.check_output, command, env=bed.environment, text=True)
    assert printed.strip() == str([f"?n={number}" for number in range(20)])


@pytest.mark.slow
async def test_serve_of_the_first_release_gets_advice_that_loses_nothing(bed, site, tmp_path):
    old = Bed(tmp_path, python=Installation(tmp_path / "release", commit=RELEASE).python)
    with old.start("serve", "--port", 0, stderr=subprocess.PIPE) as server:
        try:
            await asyncio.to_thread(server.stderr.readline)
            agent = await bed.agent()
            await agent.go(site / "login?user=ada")
            assert f"SIGTERM (kill {server.pid})" in await bed.cli("restart", status=1)
            assert bed.status()["pid"] == server.pid
        finally:
            server.terminate()
            await asyncio.to_thread(server.wait)
    await bed.serve()
    assert "User ada" in await agent.snapshot()
