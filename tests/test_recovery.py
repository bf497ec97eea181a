"""A crash costs one call."""

import asyncio
import contextlib
import os
import signal
import sqlite3

import psutil
import pytest
from browserfleet.shared.processes import ProcessId
from browserfleet.shared.system import boot_id
from browserfleet.supervisor.browsers import find_browser
from harness import eventually, is_alive
from harness.faults import has_ended, kill, kill_everything, renderers, victim
from starlette.responses import HTMLResponse

pytestmark = pytest.mark.linux


@pytest.mark.essential
@pytest.mark.parametrize("profile", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["scratch", "profile"])
async def test_logins_settings_and_tabs_survive_each_kill(bed, site, profile):
    agent = await bed.agent()
    if profile:
        await agent.on_profile("p")
    button = (await agent.go(site.page("<title>First</title><button>Go</button>"))).ref("Go")
    await agent.tabs(action="new")
    await agent.resize(width=640, height=480)
    before = await agent.instance()
    for round, name in enumerate(["browser", "driver", "worker", "network service"], 1):
        await agent.go(site / f"login?user=u{round}")
        await agent.js(f"(localStorage.clear(), localStorage.k{round} = 'v', document.cookie = 'script={round}')")
        old = bed.processes()
        await kill(agent, name)
        page = await agent.snapshot()
        assert f"User u{round}" in page and name in page and "page memory" in page
        reply = await agent.evaluate(function="() => [{...localStorage}, document.cookie, innerWidth]")
        assert reply.value == [{f"k{round}": "v"}, f"script={round}", 640] and "restarted" not in reply
        assert not any(map(is_alive, old))
    after = await agent.instance()
    assert (after["id"], after["restarts"], after["state"]) == (before["id"], 4, "running")
    await agent.go(site / "logout")
    await kill(agent, "browser")
    assert "User nobody" in await agent.snapshot()
    assert "First" in await agent.tabs(action="select", index=0)
    await agent.fails("stale_ref", "browser_click", ref=button)


@pytest.mark.slow
async def test_a_call_that_races_a_kill_loses_no_tab(bed, site):
    agent = await bed.agent()
    await agent.on_profile("p")
    await agent.go(site / "login?user=ada")
    for _ in range(8):
        (await victim(agent, "browser")).kill()
        assert "User ada" in await agent.snapshot()


def test_a_process_of_an_earlier_boot_is_not_found():
    identity = ProcessId.of(psutil.Process())
    assert identity.find() and not ProcessId(identity.pid, identity.started, "another boot").find()


@pytest.mark.slow
async def test_a_write_is_saved_when_its_page_leaves_at_once(bed, site):
    agent, elsewhere = await bed.agent(), site.page("<h1>Home</h1>", elsewhere=True)
    for number in range(25):  # Chromium's own event for the write gets through more often than not.
        visitor = agent.named(f"s{number}")
        script = f"localStorage.token = {number}; location = '{elsewhere}'"
        await visitor.go(site.page(f"<script>{script}</script>"))
        assert (f'"{number}"',) in bed.query("SELECT value FROM jar_entries")
        await visitor.close()


@pytest.mark.slow
async def test_writes_that_are_easy_to_miss_survive(bed, site):
    agent = await bed.agent()
    elsewhere = site.page("<h1>Home</h1>", elsewhere=True)
    await agent.go(site.page(f"<script>localStorage.token = 'left at once'; location = '{elsewhere}'</script>"))
    await kill(agent, "browser")
    frame = site.page("<script>onmessage = () => localStorage.inner = 'from a frame'</script>", elsewhere=True)
    await agent.go(
        site.page(f"""<iframe src="{frame}"></iframe>
      <script>setTimeout(() => (localStorage.late = 'between calls', fetch('/login?user=late')), 1500)</script>""")
    )
    assert await agent.js("localStorage.token") == "left at once"
    await eventually(lambda: len(bed.query("SELECT * FROM jar_entries WHERE origin != 'tabs'")) == 3)
    await kill(agent, "worker")
    assert "User late" in await agent.go(site / "me")
    assert await agent.js("localStorage.late") == "between calls"


@pytest.mark.slow
async def test_a_reopened_page_is_drawn_before_the_call_runs(bed, site):
    agent = await bed.agent()
    await agent.go(
        site.page("<script>fetch('/slow?ms=700').then(() => document.body.innerHTML = '<h1>Drawn</h1>')</script>")
    )
    await kill(agent, "browser")
    assert await agent.js("document.querySelector('h1')?.innerText") == "Drawn"


async def test_a_checkpoint_is_written_only_on_change(bed, site):
    agent = await bed.agent()
    await agent.go(site / "login?user=still")
    await agent.go(site.page("<input aria-label=Draft>"))
    await agent.type(element="Draft", text="unsaved")
    await agent.js("localStorage.a = sessionStorage.a = 1")
    with contextlib.closing(sqlite3.connect(bed.home.registry, isolation_level=None)) as registry:
        registry.execute("CREATE TABLE writes (key)")
        for change in ("INSERT", "UPDATE"):
            registry.execute(
                f"CREATE TRIGGER on_{change} AFTER {change} ON jar_entries BEGIN INSERT INTO writes VALUES (new.key); END"
            )
    await agent.js("fetch('/me').then(() => localStorage.a = sessionStorage.a = 1)")
    assert not bed.query("SELECT * FROM writes")
    await agent.js("localStorage.a = 2")
    assert bed.query("SELECT * FROM writes") == [('"a"',)]


@pytest.mark.essential
async def test_an_interrupted_action_is_not_replayed_and_a_post_not_resent(bed, site):
    agent = await bed.agent()
    form = site.page("""<form method=post action="/submit?done"><button>Buy</button></form>
      <button onclick="fetch('/submit?ms=20000', {method: 'POST'})">Pay</button>""")
    await agent.go(form)
    paying = asyncio.create_task(agent.fails("outcome_unknown", "browser_click", element="Pay"))
    await eventually(lambda: site.hits["POST", "/submit?ms=20000"])
    await kill(agent, "browser")
    assert "SIGKILL" in await paying
    assert "Received" in await agent.click(element="Buy")
    await agent.js("void window.open('/me')")
    await kill(agent, "worker")
    page = await agent.snapshot()
    assert "not sent again" in page and "popup" in page and "lost" in page
    assert (await agent.tabs(action="list")).text.count("http") == 1
    assert site.hits["POST", "/submit?ms=20000"] == site.hits["POST", "/submit?done"] == 1


@pytest.mark.essential
async def test_a_dead_renderer_costs_only_its_tab(bed, site):
    agent = await bed.agent()
    other = agent.named("other")
    await other.go(site.page("<input aria-label=Draft>"))
    await other.type(element="Draft", text="unsaved")
    await agent.go(site / "login?user=ada")
    # Its size tells this tab's process from the others, however busy the machine is.
    await agent.js("void (window.ballast = new Uint8Array(400e6).fill(1))")
    (renderer,) = [each for each in await renderers(agent) if each.memory_info().rss > 400e6]
    renderer.kill()
    page = await agent.snapshot()
    assert "User ada" in page and "crashed and was reloaded" in page
    assert "unsaved" in await other.snapshot() and (await agent.instance())["restarts"] == 0


@pytest.mark.essential
@pytest.mark.parametrize("loop", ["for (;;);", "setInterval(() => { for (;;); })"], ids=["once", "again and again"])
async def test_an_endless_loop_costs_one_call(shared_bed, site, loop):
    agent = await shared_bed.agent("--timeout-call", 4000, "--timeout-navigation", 60_000)
    await agent.go(site.page(f"<button onclick='{loop}'>Hang</button>"))
    await agent.attempt("browser_click", element="Hang")
    assert "Hang" in await agent.snapshot()
    assert await agent.js("new Promise(done => setTimeout(done, 50, 'free'))") == "free"
    await agent.leave()


@pytest.mark.essential
async def test_a_frozen_process_is_ended_with_its_children(bed, site):
    agent = await bed.agent()
    await agent.go(site / "login?user=ada")
    for name in ("browser", "worker"):
        old = bed.processes()
        (await victim(agent, name)).suspend()
        page = await agent.snapshot()
        assert "User ada" in page and f"The {name} froze" in page
        assert not any(map(is_alive, old))


@pytest.mark.slow
async def test_a_machine_that_sleeps_restarts_nothing(bed):
    bed.configure(worker_lease=5)
    agent = await bed.agent()
    await agent.js("window.mark = 1")
    processes = [psutil.Process(bed.status()["pid"]), *bed.processes()]
    for process in processes:
        process.suspend()
    await asyncio.sleep(8)  # The fault itself: longer than the lease, and than a freeze takes to be found.
    for process in processes:
        process.resume()
    await agent.wait_for(time=2)
    assert await agent.js("mark") == 1


@pytest.mark.essential
@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_a_new_supervisor_adopts_the_workers(bed, site, mode):
    agent = await bed.agent(mode=mode)
    page = await agent.go(
        site.page(f"<input aria-label=Draft><button onclick=\"fetch('/slow?ms=3000&{mode}')\">Send</button>")
    )
    await agent.type(ref=page.ref("Draft"), text="unsaved")
    before, supervisor = await agent.instance(), bed.status()["pid"]
    open_call = asyncio.create_task(agent.click(element="Send"))
    await eventually(lambda: site.hits["GET", f"/slow?ms=3000&{mode}"])
    os.kill(supervisor, signal.SIGKILL)
    assert "Clicked" in await open_call and site.hits["GET", f"/slow?ms=3000&{mode}"] == 1
    assert (await agent.evaluate(function="field => field.value", ref=page.ref("Draft"))).value == "unsaved"
    assert await agent.instance() == before and bed.status()["pid"] != supervisor


@pytest.mark.slow
async def test_workers_save_and_exit_when_nobody_comes_back(bed, site):
    bed.configure(worker_lease=4)
    await bed.cli("call", "browser_navigate", f"url={site / 'me'}")
    await bed.cli("call", "browser_evaluate", "function=() => void setTimeout(fetch, 1500, '/login?user=alone')")
    os.kill(bed.status()["pid"], signal.SIGKILL)
    await eventually(lambda: not bed.processes() and not bed.temporary_folders())
    assert "User alone" in await bed.cli("call", "browser_snapshot")


@pytest.mark.essential
async def test_after_everything_is_killed_what_should_last_comes_back(bed, site):
    agent = await bed.agent()
    await agent.create_browser_profile(alias="p")
    kept = (await agent.launch_browser(profile_alias="p", keep_alive=True)).data["instance_id"]
    await agent.go(site / "login?user=ada")
    await agent.named("named").go(site / "login?user=bob")
    await agent.launch_browser()
    shim = next(
        each for each in psutil.Process().children() if each.environ().get("BROWSERFLEET_HOME") == str(bed.home.root)
    )
    shim.suspend()
    kill_everything(bed)
    shim.kill()

    agent = await bed.agent()
    assert "User bob" in await agent.named("named").snapshot()
    assert (await agent.launch_browser(profile_alias="p")).data["instance_id"] == kept
    assert "User ada" in await agent.go(site / "me")
    assert len(await agent.instances()) == len(bed.temporary_folders()) == 2
    assert bed.query("PRAGMA integrity_check") == [("ok",)]


async def test_sigterm_saves_and_leaves_nothing(bed, site):
    agent = await bed.agent("--session", "named")
    await agent.go(site / "login?user=ada")
    supervisor = psutil.Process(bed.status()["pid"])
    supervisor.terminate()
    await eventually(lambda: has_ended(supervisor))
    assert not bed.processes() and not bed.temporary_folders() and not bed.status()["pid"]
    page = await agent.snapshot()
    assert "User ada" in page and "shut down" in page


@pytest.mark.slow
async def test_a_browser_that_keeps_crashing_fails_and_keeps_its_checkpoint(bed, site):
    script, broken = bed.cwd / "browser", bed.cwd / "broken"
    real = find_browser(os.environ["PATH"], prefer_shell=True)
    script.write_text(f'#!/bin/sh\n[ -e {broken} ] && echo "FATAL: out of cheese" >&2 && exit 3\nexec {real} "$@"\n')
    script.chmod(0o755)
    agent = await bed.agent()
    launched = await agent.on_profile("p", executable_path=str(script))
    await agent.go(site / "login?user=ada")
    broken.touch()
    await kill(agent, "browser")
    assert "out of cheese" in await agent.fails("instance_failed", "browser_snapshot")
    assert (await agent.instance())["state"] == "failed" and not bed.processes()
    broken.unlink()
    await agent.switch_browser_instance(instance_id=launched["instance_id"])
    assert "User ada" in await agent.snapshot()


@pytest.mark.slow
async def test_a_page_that_kills_the_browser_cannot_loop_the_others(bed, site):
    agent, fatal = await bed.agent(), False

    def page(_):
        if fatal:
            os.kill(bed.status()["instances"][0]["browser_pid"], signal.SIGKILL)
        return HTMLResponse("<h1>Poison</h1>")

    bystander = agent.named("bystander")
    await bystander.go(site / "login?user=ada")
    await agent.go(site.route(page))
    fatal = True
    await kill(agent, "browser")
    reply, seen = await asyncio.gather(agent.tabs(action="list"), bystander.snapshot())
    assert "kept crashing" in reply and "User ada" in seen
    assert "User ada" in await bystander.snapshot()
    assert (await agent.instance())["restarts"] == 3


async def test_orphans_are_reaped_and_strangers_spared(bed, shared_bed, agent):
    await agent.js("window.mark = 1")
    ours = await bed.agent()
    await ours.js("1")
    orphans = bed.processes()
    await ours.leave()
    supervisor = psutil.Process(bed.status()["pid"])
    supervisor.kill()
    await eventually(lambda: has_ended(supervisor))
    with contextlib.closing(sqlite3.connect(bed.home.registry, isolation_level=None)) as registry:
        # A row whose pids now belong to this very process, which started at another time.
        stranger = f"json_set(worker, '$.name', 'other', '$.processes', json('{{\"worker\": [{os.getpid()}, 1.0, \"{boot_id()}\"]}}'))"
        registry.execute(f"UPDATE browser_instances SET worker_pid = {os.getpid()}, worker = {stranger}")
    ours = await bed.agent()
    await ours.cleanup_orphaned_instances()
    await eventually(lambda: not any(map(is_alive, orphans)) and not bed.query("SELECT * FROM browser_instances"))
    assert await agent.js("mark") == 1


@pytest.mark.parametrize(("setting", "news"), [({"sleep_after": 2}, "slept"), ({"memory_budget": 10}, "recycled")])
@pytest.mark.slow
async def test_sleep_and_recycling_keep_the_state_and_say_so(bed, site, setting, news):
    bed.configure(**setting)
    agent = await bed.agent()
    await agent.go(site / "login?user=ada")
    before = bed.status()["instances"][0]
    await eventually(lambda: not is_alive(before["worker_pid"]))
    if news == "slept":
        await eventually(lambda: bed.status()["instances"][0]["state"] == "sleeping" and not bed.processes())
    page = await agent.snapshot()
    assert "User ada" in page and news in page and (await agent.instance())["id"] == before["id"]


@pytest.mark.slow
async def test_indexeddb_of_a_profile_survives_in_its_directory(bed, site):
    use = """mode => new Promise(done => {
      const request = indexedDB.open('auth');
      request.onupgradeneeded = () => request.result.createObjectStore('s');
      request.onsuccess = () => {
        const work = request.result.transaction('s', 'readwrite'), store = work.objectStore('s');
        const step = mode === 'put' ? store.put('token', 'k') : store.get('k');
        work.oncomplete = () => done(step.result);
      } })"""
    agent = await bed.agent()
    await agent.on_profile("p")
    await agent.go(site / "me")
    await agent.js(f"({use})('put')")
    await kill(agent, "worker")
    assert await agent.js(f"({use})('get')") == "token"


@pytest.mark.linux
async def test_a_killed_browser_is_named_even_if_its_service_is_seen_to_end_first(bed, site):
    agent = await bed.agent()
    await agent.go(site / "me")
    service, browser = await victim(agent, "network service"), await victim(agent, "browser")
    browser.suspend()  # As one that is dying, and that the system does not yet report as ended.
    service.kill()
    await eventually(lambda: has_ended(service))
    await asyncio.sleep(0.2)
    browser.kill()
    assert "The browser was killed by SIGKILL" in await agent.snapshot()
