"""A supervisor's death fails no call that its worker goes on to finish, and repeats none."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess

import psutil
import pytest
from browserfleet.supervisor import commands, link, tickets
from browserfleet.supervisor.client import Fleet
from harness import eventually
from harness.faults import has_ended, kill_everything
from harness.till import Till

pytestmark = pytest.mark.linux
PATIENT = ("--timeout-settle", 50_000, "--timeout-call", 60_000)


@pytest.fixture
def till(site):
    till = Till(site)
    yield till
    till.answer()


async def kill_supervisor(bed):
    supervisor = psutil.Process(bed.status()["pid"])
    supervisor.kill()
    await eventually(lambda: has_ended(supervisor))


def shim_of(bed):
    return next(
        each for each in psutil.Process().children() if each.environ().get("BROWSERFLEET_HOME") == str(bed.home.root)
    )


async def held_order(till, call):
    """A running call, whose order the server has and does not answer."""
    till.hold()
    before = till.orders
    task = asyncio.ensure_future(call)
    await eventually(lambda: till.orders > before)
    return task


@pytest.mark.parametrize("mode", ["2026-07-28", pytest.param("legacy", marks=pytest.mark.slow)])
async def test_running_and_queued_calls_go_on_under_the_next_supervisor(bed, till, mode):
    agent = await bed.agent(*PATIENT, mode=mode)
    await agent.go(till.url)
    running = await held_order(till, agent.click(element="Buy"))
    queued = asyncio.create_task(agent.click(element="Buy", once="second"))
    reading = asyncio.create_task(agent.snapshot(filename="page.txt"))
    await agent.instances()
    await kill_supervisor(bed)
    await eventually(lambda: bed.status()["pid"])
    till.answer()
    assert "Order 1" in await running
    second = await queued
    assert "Order 2" in second and "already used" not in second
    assert "Saved to" in await reading
    assert till.orders == 2 and (await agent.instance())["restarts"] == 0


async def test_a_call_that_ends_or_needs_a_file_while_no_supervisor_runs_gives_its_reply(bed, till):
    agent = await bed.agent(*PATIENT)
    other = agent.named("other")
    await asyncio.gather(agent.go(till.url), other.go(till.url))
    clicking = await held_order(till, agent.click(element="Buy"))
    script = "async () => { const text = await buy(); await fetch('" + till.log_url + "'); return text }"
    saving = await held_order(till, other.evaluate(function=script, filename=str(bed.cwd / "order.txt")))
    shim = shim_of(bed)
    shim.suspend()
    await kill_supervisor(bed)
    till.answer()
    await eventually(lambda: till.site.hits["GET", "/" + till.log_url.rpartition("/")[2]])
    shim.resume()
    assert "Order 1" in await clicking
    await saving
    assert "Order 2" in (bed.cwd / "order.txt").read_text() and till.orders == 2


@pytest.mark.slow
async def test_an_action_whose_worker_died_too_is_not_run_again(bed, till):
    agent = await bed.agent(*PATIENT)
    await agent.go(till.url)
    buying = await held_order(till, agent.fails("outcome_unknown", "browser_click", element="Buy"))
    await eventually(lambda: "/buy" in str(bed.query("SELECT facts FROM steps")))
    kill_everything(bed)
    assert f"POST {till.buy_url} (no answer seen)" in await buying
    assert "Buy" in await agent.snapshot() and till.orders == 1


async def test_a_cancellation_reaches_a_call_before_and_after_its_supervisor_is_replaced(bed, till):
    agent = await bed.agent(*PATIENT)
    await agent.go(till.url)
    steps = [{"tool": "browser_click", "arguments": {"element": "Buy"}}] * 2
    for key in ("same supervisor", "next supervisor"):
        buying = await held_order(till, agent.batch(steps=steps, once=key))
        if key == "next supervisor":
            await kill_supervisor(bed)
        buying.cancel()
        assert "Buy" in await agent.snapshot()
        till.answer()
        assert "already used" in await agent.fails("outcome_unknown", "browser_batch", steps=steps, once=key)
    assert till.orders == 2


@pytest.mark.slow
async def test_the_shell_and_the_python_client_outlive_a_supervisor(bed, till):
    bed.configure(timeout_settle=50_000, timeout_call=60_000, headless=True)
    await bed.cli("call", "browser_navigate", f"url={till.url}")
    async with Fleet(home=bed.home.root) as fleet, fleet.session() as session:
        await session.browser_navigate(till.url)
        shell = await held_order(till, bed.cli("call", "browser_click", "element=Buy"))
        script = await held_order(till, session.browser_click(element="Buy"))
        await kill_supervisor(bed)
        till.answer()
        assert "Order 1" in await shell and "Order 2" in await script
    assert till.orders == 2


@pytest.mark.slow
async def test_a_key_gets_the_reply_of_a_call_whose_shim_was_killed(bed, till):
    agent = await bed.agent("--session", "job", *PATIENT)
    await agent.go(till.url)
    buying = await held_order(till, agent.click(element="Buy", once="order"))
    shim_of(bed).kill()
    await asyncio.gather(buying, return_exceptions=True)
    await eventually(lambda: not bed.status()["clients"])
    till.answer()
    agent = await bed.agent("--session", "job")
    assert "Order 1" in await agent.click(element="Buy", once="order") and till.orders == 1


@pytest.mark.slow
@pytest.mark.parametrize("worker", ["is still running it", "has finished it, and then died"])
async def test_over_http_a_key_gets_the_reply_that_the_connection_lost(bed, till, worker):
    bed.configure(timeout_settle=50_000, timeout_call=60_000)
    server = bed.start("serve", "--port", 0, stderr=subprocess.PIPE)
    url = (await asyncio.to_thread(server.stderr.readline)).split()[-1]
    token = (await bed.cli("token", "create", "job", "--private-network")).split()[0]
    agent = await bed.remote_agent(url, token)
    await agent.go(till.url)
    buying = await held_order(till, agent.click(element="Buy", once="order"))
    server.kill()
    await asyncio.to_thread(server.communicate)
    buying.cancel()
    agent = await bed.remote_agent(await bed.serve(), token)
    if worker != "is still running it":
        till.answer()
        await eventually(lambda: bed.query("SELECT outcome FROM once_keys") == [("ok",)])
        os.kill(bed.status()["instances"][0]["worker_pid"], signal.SIGKILL)
    retry = asyncio.create_task(agent.click(element="Buy", once="order"))
    await agent.instances()
    till.answer()
    assert "Order 1" in await retry and till.orders == 1


@pytest.mark.slow
async def test_a_worker_that_waited_in_vain_leaves_a_keys_reply_for_a_later_supervisor(bed, till):
    bed.configure(worker_lease=5)
    agent = await bed.agent("--session", "job", *PATIENT)
    await agent.go(till.url)
    buying = await held_order(till, agent.click(element="Buy", once="order"))
    shim = shim_of(bed)
    shim.suspend()
    await kill_supervisor(bed)
    shim.kill()
    till.answer()
    await asyncio.gather(buying, return_exceptions=True)
    await eventually(lambda: not bed.processes())
    agent = await bed.agent("--session", "job")
    assert "Order 1" in await agent.click(element="Buy", once="order") and till.orders == 1


@pytest.mark.slow
async def test_a_launch_or_a_stop_is_done_once_and_reported_as_done(bed):
    agent = await bed.agent()
    launching = asyncio.create_task(agent.launch_browser())
    await eventually(lambda: bed.query("SELECT * FROM steps WHERE instance_id"))
    await kill_supervisor(bed)
    launched = (await launching).data
    assert launched["state"] == "running" and not launched["joined"]
    assert [each["id"] for each in await agent.instances()] == [launched["id"]]
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(launched["worker_pid"]).suspend()
    stopping = asyncio.create_task(agent.stop_browser_instance(instance_id=launched["id"]))
    await eventually(lambda: bed.query("SELECT state FROM browser_instances") == [("stopping",)])
    await kill_supervisor(bed)
    assert (await stopping).data["state"] == "stopped" and not await agent.instances()


async def test_a_management_call_whose_reply_was_lost_gets_it_and_is_not_done_again(bed):
    await bed.cli("call", "create_browser_profile", "alias=p")
    ticket = tickets.Ticket()
    replies = []
    for each in (ticket, ticket.again()):
        command = commands.CallTool("add_account", {"profile_alias": "p", "username": "ada"}, each)
        replies.append(link.send(bed.home, command, client=link.Client()))
    assert replies[0] == replies[1] and not replies[0]["failed"]
    assert len(json.loads(await bed.cli("call", "list_accounts"))["accounts"]) == 1


async def test_a_refused_handshake_is_not_replayed_to_the_next_supervisor(bed):
    shim = bed.start(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    listing = {"name": "list_accounts", "_meta": meta}

    async def ask(method, params):
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=shim.stdin, flush=True)
        return json.loads(await asyncio.to_thread(shim.stdout.readline))

    try:
        assert "result" in await ask("tools/call", listing)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        assert "error" in await ask("initialize", hello)
        await kill_supervisor(bed)
        assert not (await ask("tools/call", listing))["result"].get("isError")
    finally:
        await asyncio.to_thread(shim.communicate)
