"""A cold start, and the worker that a served fleet keeps in reserve."""

import asyncio
import contextlib
import json
import subprocess

import psutil
import pytest
from harness import eventually
from harness.faults import kill


def exchange(bed, *messages, flags=()):
    process = bed.start(*flags, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    answers = []
    for message in messages:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
        if "id" in message:
            answers.append(json.loads(process.stdout.readline()))
    process.communicate()
    return answers


def handshake(version, client):
    offer = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": client, "version": "1"}}
    return [{"id": 0, "method": "initialize", "params": offer}, {"method": "notifications/initialized"}]


def workers(bed):
    parents = {}
    for process in bed.processes():
        with contextlib.suppress(psutil.Error):
            if "browserfleet.worker" in process.cmdline():
                parents[process.pid] = process.ppid()
    return {pid for pid, parent in parents.items() if parent not in parents}  # A driver looks like its worker at first.


@pytest.mark.parametrize(
    ("version", "client", "flags"),
    [("2024-11-05", "mcp", []), ("2025-11-25", "other", ["--tools", "devtools"]), ("1999-01-01", "other", [])],
)
async def test_the_first_client_is_answered_as_the_sdk_answers_later_ones(bed, version, client, flags):
    messages = [*handshake(version, client), {"id": "a", "method": "tools/list"}, {"id": 2, "method": "ping"}]
    first = await asyncio.to_thread(exchange, bed, *messages, flags=flags)
    assert first == await asyncio.to_thread(exchange, bed, *messages, flags=flags)
    assert first[1]["result"]["tools"] and first[2] == {"jsonrpc": "2.0", "id": 2, "result": {}}
    assert bed.status()["instances"] == []


async def test_the_browser_that_is_started_early_is_the_one_that_is_used(bed, site):
    call = {"name": "browser_navigate", "arguments": {"url": site.page("<h1>Early</h1>")}}
    messages = [*handshake("2025-06-18", "other"), {"id": 1, "method": "tools/call", "params": call}]
    _, answer = await asyncio.to_thread(exchange, bed, *messages)
    assert 'heading "Early"' in answer["result"]["content"][0]["text"]
    assert len(bed.status()["instances"]) == 1


async def test_a_served_fleet_launches_and_recovers_with_its_reserve(bed, site):
    await bed.serve()
    (reserve,) = await eventually(lambda: workers(bed))
    agent = await bed.agent()
    await agent.go(site / "me")
    assert (await agent.instance())["worker_pid"] == reserve
    (following,) = await eventually(lambda: workers(bed) - {reserve})
    await kill(agent, "browser")
    await agent.snapshot()
    assert (await agent.instance())["worker_pid"] == following


@pytest.mark.slow
async def test_a_reserve_outlasts_its_lease_but_not_its_supervisor(bed):
    bed.configure(worker_lease=3)
    server = bed.start("serve")
    reserve = await eventually(lambda: workers(bed))
    await asyncio.sleep(6)
    assert workers(bed) == reserve
    server.kill()
    server.wait()
    await eventually(lambda: not bed.processes())
    await bed.agent()  # Its supervisor clears what the killed one has left.
