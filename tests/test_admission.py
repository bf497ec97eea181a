"""Limits, and the queues in front of them."""

import asyncio
import re
import socket

import pytest
from browserfleet.shared.errors import FleetError
from browserfleet.shared.settings import SupervisorSettings
from browserfleet.supervisor.fleet.admission import Gate
from harness import eventually
from harness.bed import megabytes
from playwright.async_api import async_playwright


async def test_requesters_take_turns_in_a_bounded_queue():
    gate, order = Gate("instances", 1, SupervisorSettings(max_queue=5)), []
    await gate.enter("first", "first")

    async def visit(holder):
        await gate.enter(holder, holder[0])
        order.append(holder)
        gate.leave(holder)

    visits = {name: asyncio.create_task(visit(name)) for name in ("a1", "a2", "a3", "b1", "c1")}
    await eventually(lambda: gate.waiting == 5)
    with pytest.raises(FleetError, match=r"Retry in \d+ s"):
        await gate.enter("d1", "d")
    visits.pop("c1").cancel()
    await eventually(lambda: gate.waiting == 4)
    gate.leave("first")
    await asyncio.gather(*visits.values())
    assert order == ["a1", "b1", "a2", "a3"] and not gate.holders


async def test_a_call_that_is_cancelled_as_it_is_let_in_stays_cancelled():
    gate = Gate("sessions", 1, SupervisorSettings())
    await gate.enter("first", "first")
    waiting = asyncio.create_task(gate.enter("second", "second"))
    await eventually(lambda: gate.waiting)
    gate.leave("first")
    waiting.cancel()
    await asyncio.wait([waiting])
    assert waiting.cancelled()


async def test_limits_on_instances_and_tabs(bed, site):
    bed.configure(max_instances=1, max_tabs=2, queue_wait=3)
    first, second = await bed.agent(), await bed.agent()
    await first.go(site.page("<button onclick='window.open(); window.open()'>Open</button>"))
    assert "A popup was closed" in await first.click(element="Open")
    await first.fails("busy", "browser_tabs", action="new")
    assert "--max-instances" in await second.fails("busy", "launch_browser")
    await first.leave()
    await second.launch_browser()
    assert len(await second.instances()) == 1


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_two_hundred_sessions_arrive_at_a_limit_of_twenty(bed, site):
    bed.configure(max_sessions=20, queue_wait=20)
    connection, peak = await bed.agent("--timeout-call", 120_000), {"tabs": 0, "megabytes": 0}

    async def work(number):
        agent = connection.named(f"agent-{number}")
        failed, reply = await agent.attempt("browser_navigate", url=site / f"slow?ms=0&text=Page{number}.")
        if failed:
            assert re.match(r"Error \[busy\].*Retry in \d+ s", reply.text), reply.text
            return False
        assert f"Page{number}." in reply
        await agent.close()
        return True

    crowd = asyncio.gather(*map(work, range(200)))
    while not crowd.done():
        status = await asyncio.to_thread(bed.status)
        peak["tabs"] = max(peak["tabs"], sum(len(session["tabs"]) for session in status["sessions"]))
        peak["megabytes"] = max(peak["megabytes"], await asyncio.to_thread(megabytes, bed.processes()))
        await asyncio.wait([crowd], timeout=1)
    print(sum(await crowd), "finished;", peak)
    assert sum(await crowd) > 20 and peak["tabs"] <= 20 and peak["megabytes"] < 1500
    assert len(bed.status()["instances"]) == 1 and bed.status()["limits"]["sessions"]["used"] == 0


async def test_contexts_without_tabs_count_against_the_limit_on_sessions(bed, site):
    bed.configure(max_sessions=2)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    connection = await bed.agent(f"--chrome-arg=--remote-debugging-port={port}")
    for number in range(5):
        agent = connection.named(f"agent-{number}")
        await agent.go(site / f"login?user=user{number}")
        await agent.close()

    async with async_playwright() as playwright:
        browser = await playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
        devtools = await browser.new_browser_cdp_session()

        async def two_are_left():
            return len((await devtools.send("Target.getBrowserContexts"))["browserContextIds"]) == 2

        await eventually(two_are_left)


async def test_a_session_whose_context_made_room_keeps_its_login_and_is_told(bed, site):
    bed.configure(max_sessions=2)
    connection = await bed.agent()
    oldest, newer, newest = (connection.named(name) for name in ("oldest", "newer", "newest"))
    for agent, user in ((oldest, "ada"), (newer, "bob"), (newest, "eve")):
        await agent.go(site / f"login?user={user}")
        await agent.close()
    kept = await newer.go(site / "me")
    assert "User bob" in kept and "make room" not in kept
    restored = await oldest.go(site / "me")
    assert "User ada" in restored and "closed to make room" in restored
