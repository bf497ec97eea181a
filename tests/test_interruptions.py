"""What a call gets when its session ends, its token is revoked or its instance is recycled under it."""

import asyncio

from browserfleet.shared.settings import END_SESSION
from harness import eventually
from mcp_types import EmptyResult, Request
from starlette.responses import Response

# A deadline that outlasts the test's own time limit, so that only an interruption ends a call.
ENDLESS = "--timeout-call", 3_000_000


async def end_session(agent, name):
    ending = Request[dict, str](method=END_SESSION, params={"session": name})
    await agent.client.session.send_request(ending, EmptyResult)


async def begin_long_call(agent, site):
    """The call, once it runs in the page, and a function that lets it end."""
    released = False

    async def hold(_):
        await eventually(lambda: released, 600)
        return Response("released")

    def release():
        nonlocal released
        released = True

    url = site.route(hold)
    await agent.go(site / "me")
    script = f"async () => (await fetch('{url}')).text()"
    call = asyncio.create_task(agent.attempt("browser_evaluate", function=script))
    await eventually(lambda: site.hits["GET", url.removeprefix(site.origin)])
    return call, release


async def test_a_call_is_answered_when_its_session_is_ended(bed, site):
    agent = (await bed.agent(*ENDLESS)).named("doomed")
    call, release = await begin_long_call(agent, site)
    await end_session(agent, "doomed")
    failed, reply = await call
    release()
    assert failed and reply.text.startswith("Error [outcome_unknown]: The session was ended during this call")
    assert bed.status()["limits"]["sessions"]["used"] == 0


async def test_a_call_is_answered_when_its_token_is_revoked(bed, site):
    url = await bed.serve(*ENDLESS)
    agent = await bed.remote_agent(url, await bed.cli("token", "create", "bot", "--private-network"))
    call, release = await begin_long_call(agent, site)
    await bed.cli("token", "revoke", "bot")
    failed, reply = await call
    release()
    assert failed and reply.text.startswith("Error [outcome_unknown]: The session's token was revoked")


async def test_a_call_that_waits_at_a_limit_is_answered_when_its_session_is_ended(bed, site):
    bed.configure(max_sessions=1, queue_wait=3_000)
    connection = await bed.agent()
    await connection.named("first").go(site / "me")
    call = asyncio.create_task(connection.named("second").fails("outcome_unknown", "browser_navigate", url=site / "me"))
    await eventually(lambda: bed.status()["limits"]["sessions"]["waiting"])
    await end_session(connection, "second")
    assert "The session was ended" in await call
    assert bed.status()["limits"]["sessions"] == {"used": 1, "limit": 1, "waiting": 0}


async def test_other_sessions_are_served_while_a_recycle_waits_for_a_long_call(bed, site):
    bed.configure(memory_budget=10)
    patient = await bed.agent("--timeout-call", 600_000)
    hasty = await bed.agent()
    more_patient = await bed.agent(*ENDLESS)
    call, release = await begin_long_call(patient, site)
    await eventually(lambda: bed.status()["instances"][0]["state"] == "draining")
    worker = bed.status()["instances"][0]["worker_pid"]

    assert "User ada" in await hasty.go(site / "login?user=ada")
    assert "User bob" in await more_patient.go(site / "login?user=bob")
    assert [each["worker_pid"] for each in bed.status()["instances"]] == [worker] and not call.done()

    release()
    failed, reply = await call
    assert not failed and "released" in reply
    await eventually(lambda: bed.status()["instances"][0]["worker_pid"] != worker)
    page = await hasty.snapshot()
    assert "recycled" in page and "User ada" in page
