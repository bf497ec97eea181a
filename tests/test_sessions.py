"""Agents never collide."""

import asyncio
import random

import psutil
import pytest
from browserfleet.supervisor import link
from browserfleet.supervisor.client import Code, FleetError
from harness import eventually, is_alive


def tab_counts(bed):
    return sorted(len(session["tabs"]) for session in bed.status()["sessions"])


async def test_scratch_sessions_share_nothing(agent, site):
    other = agent.named("~other")
    await agent.go(site / "login?user=ada")
    await agent.js("(localStorage.note = 'mine', console.log('mine'))")
    await agent.resize(width=500, height=500)
    assert "User nobody" in await other.go(site / "me")
    assert await other.js("[localStorage.length, innerWidth]") == [0, 1280]
    assert "mine" not in await other.console_messages() and "login" not in await other.network_requests(all=True)
    assert (await agent.instance())["id"] == (await other.instance())["id"]


async def test_a_profile_shares_logins_and_keeps_tabs_private(bed, site):
    first = await bed.agent()
    instance = (await first.on_profile("team"))["instance_id"]
    second = await bed.agent("--profile", "team", "--viewport-size", "500x400", "--proxy-server", "127.0.0.1:9")
    await first.go(site / "login?user=ada")
    joined = await second.go(site / "me")
    assert "User ada" in joined and "without your proxy" in joined
    assert [await each.js("innerWidth") for each in (first, second)] == [1280, 500]

    target = site.page("<title>Popup</title>")
    await first.go(site.page(f"""<button onclick="window.open('{target}')">Open</button><a href="{target}">Link</a>"""))
    assert "New tab 1" in await first.click(element="Open")
    assert "New tab 2" in await first.click(element="Link", button="middle")
    await first.evaluate(function="() => alert('mine')")
    listing = await second.tabs(action="list")
    assert "Popup" not in listing and "mine" not in listing
    await second.fails("not_found", "browser_tabs", action="close", index=1)
    await second.fails("not_found", "browser_handle_dialog", accept=True)
    await second.fails("conflict", "stop_browser_instance", instance_id=instance)

    await first.leave()
    await eventually(lambda: tab_counts(bed) == [1])
    pages = "page => page.context().pages().map(each => each.url())"
    await eventually(lambda: _has_value(second.run_code(code=pages), [site / "me"]))

    await second.named("boss").stop_browser_instance(instance_id=instance, force=True)
    assert "was stopped" in await second.fails("instance_stopped", "browser_snapshot")


async def _has_value(call, expected):
    return (await call).value == expected


async def test_a_named_session_outlives_its_connections(shared_bed, site):
    first = await shared_bed.agent("--session", "lasting")
    page = await first.go(site.page("""<button onclick="this.after('Pressed')">Go</button>"""))
    await first.leave()
    assert "Pressed" in await shared_bed.cli("call", "browser_click", f"ref={page.ref('Go')}", "session=lasting")


async def test_refs_are_unique_across_instances(bed, site):
    agent, url = await bed.agent(), site.page("<button>Go</button>")
    ids = [(await agent.launch_browser()).data["instance_id"] for _ in range(2)]
    first, second = await asyncio.gather(*(agent.navigate(url=url, instance_id=each) for each in ids))
    assert first.ref("Go") != second.ref("Go")
    await agent.fails("stale_ref", "browser_click", ref=first.ref("Go"), instance_id=ids[1])


async def test_one_session_cannot_paste_what_another_copied(agent, site):
    other, url = agent.named("~paster"), site.page("<input id=field aria-label=Field>")
    for each, text in ((other, ""), (agent, "secret")):
        await each.go(url)
        await each.type(element="Field", text=text)
    for key in ("Control+a", "Control+c", "End", "Control+v"):
        await agent.press_key(key=key)
    await other.press_key(key="Control+v")
    assert [await each.js("field.value") for each in (agent, other)] == ["secretsecret", ""]


@pytest.mark.slow
async def test_what_is_unused_ends_but_never_in_mid_call(bed):
    bed.configure(session_idle=1, instance_linger=0.5, supervisor_linger=1)
    agent = await bed.agent("--session", "brief")
    await agent.evaluate(function="() => new Promise(done => setTimeout(done, 2500, window.mark = 1))")
    assert await agent.js("mark") == 1
    supervisor = psutil.Process(bed.status()["pid"])
    await eventually(lambda: not bed.status()["sessions"] and not bed.status()["instances"])
    assert bed.query("SELECT * FROM jars") == []
    await agent.leave()
    await eventually(lambda: not is_alive(supervisor))
    assert not bed.home.address.exists()


@pytest.mark.slow
async def test_thirty_sessions_take_fifty_steps_each(bed, site):
    connections = [await bed.agent("--timeout-call", 120_000) for _ in range(3)]
    await connections[0].create_browser_profile(alias="team")
    page = """<title>Page {0}</title><h1>Owner {0}.</h1><input id=field aria-label=Note><p id=out></p>
      <button onclick="console.log(out.innerText = `Count {0}:${{++n}}`)">Add</button><script>let n = 0</script>"""

    async def work(number):
        agent, dice = connections[number % 3].named(f"agent-{number}"), random.Random(number)
        if number % 2:
            await agent.launch_browser(profile_alias="team")
        url, clicks = site.page(page.format(number)), 0
        shown = await agent.go(url)
        for step in range(49):
            match dice.choices(["click", "type", "look", "ask", "list", "reload"], [8, 4, 4, 4, 2, 1])[0]:
                case "click":
                    assert f"Count {number}:{(clicks := clicks + 1)}" in await agent.click(ref=shown.ref("Add"))
                case "type":
                    assert f"{number}/{step}" in await agent.type(ref=shown.ref("Note"), text=f"{number}/{step}")
                case "look":
                    assert f"Owner {number}." in await agent.snapshot()
                case "ask":
                    assert await agent.js("[document.title, n]") == [f"Page {number}", clicks]
                case "list":
                    assert (await agent.tabs(action="list")).text == f'### Tabs\n- 0: (current) "Page {number}" {url}'
                case "reload":
                    shown, clicks = await agent.go(url), 0

    stuck = asyncio.create_task(connections[0].named("stuck").wait_for(time=3000))
    await asyncio.gather(*map(work, range(30)))
    assert not stuck.done() and len(bed.status()["instances"]) == 2
    stuck.cancel()


@pytest.mark.slow
async def test_twenty_shims_elect_one_supervisor_and_leave_nothing(bed):
    bed.configure(instance_linger=0)
    bed.home.address.write_text('{"socket": "/no/such/socket", "pid": 1, "secret": ""}')
    (bed.home.run / "socket").touch()
    agents = await asyncio.gather(*(bed.agent() for _ in range(20)))
    assert bed.status()["clients"] == 20
    await agents[0].create_browser_profile(alias="p")
    launches = [
        asyncio.create_task(agent.launch_browser(profile_alias="p" if number > 2 else None))
        for number, agent in enumerate(agents)
    ]
    await eventually(lambda: len(bed.status()["instances"]) == 4)
    await asyncio.gather(*(agent.leave() for agent in agents))
    await asyncio.gather(*launches, return_exceptions=True)
    await eventually(lambda: not (bed.status()["instances"] or bed.status()["sessions"] or bed.processes()))
    assert bed.query("SELECT * FROM browser_instances") == []


async def test_a_client_of_another_version_is_told_and_stops_nothing(agent, shared_bed):
    await agent.js("window.mark = 1")
    with pytest.raises(FleetError, match=r"0\.0\.1.*browserfleet stop") as refusal:
        link.connect(shared_bed.home, link.Hello(command="mcp", version="0.0.1"))
    assert refusal.value.code is Code.VERSION_MISMATCH and await agent.js("mark") == 1
