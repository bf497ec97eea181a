"""Workers on a real Ray cluster, whose nodes cannot see the supervisor's disk."""

import asyncio
import contextlib
import json
import os
import re
import shlex
import signal
import statistics
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from browserfleet.supervisor.browsers import find_browser
from harness import eventually, is_alive
from harness.cluster import HEAD, NODES, Cluster, why_not
from harness.console import Console
from playwright.async_api import async_playwright

pytestmark = [pytest.mark.cluster, pytest.mark.slow, pytest.mark.timeout(900)]
ADDRESS = f"{HEAD}:6379"
KNOCK = """
import sys, msgspec, zmq
endpoint, server_key, secret, client_key = sys.argv[1:]
socket = zmq.Context().socket(zmq.DEALER)
key = client_key.encode() or zmq.curve_keypair()[1]
socket.curve_serverkey, socket.curve_secretkey, socket.curve_publickey = server_key.encode(), key, zmq.curve_public(key)
socket.linger = 0
socket.connect(endpoint)
socket.send(msgspec.msgpack.encode(["ask", 1, secret, 1.0, {"type": "Ping"}]))
print("answered" if socket.poll(4000) else "ignored")
"""


@pytest.fixture(scope="module")
def cluster():
    if reason := why_not():
        pytest.skip(reason)
    with contextlib.closing(Cluster()) as cluster:
        cluster.start()
        yield cluster


@pytest.fixture(scope="module")
def site(cluster):
    with contextlib.closing(cluster.site()) as site:
        yield site


@pytest.fixture
async def bed(cluster):
    bed = cluster.bed(ray_address=ADDRESS, worker_lease=25, sessions_per_browser=2, instance_linger=1, queue_wait=90)
    yield bed
    await bed.close()
    await eventually(lambda: not browsers(cluster, *NODES))


def browsers(cluster, *nodes, naming="--remote-debugging-pipe"):
    found = []
    for process in (process for node in nodes for process in cluster.processes(node)):
        with contextlib.suppress(psutil.Error):
            if naming in (line := " ".join(process.cmdline())) and "--type=" not in line:
                found.append(process)
    return found


@contextlib.asynccontextmanager
async def cut_off(cluster, node):
    """A fresh node takes its place afterwards."""
    cluster.set_link(node, "down")
    try:
        yield
    finally:
        cluster.kill_node(node)
        cluster.set_link(node, "up")
        await asyncio.to_thread(cluster.start_node, node)


@contextlib.asynccontextmanager
async def under_load(agents, site):
    """Each agent keeps asking who it is. A call may be lost, and a login may not."""

    async def work(user, agent):
        while running:
            failed, reply = await agent.attempt("browser_navigate", url=site / "me")
            assert (
                reply.text.startswith(("Error [outcome_unknown]", "Error [timeout]"))
                if failed
                else f"User {user}" in reply
            ), reply.text
            await asyncio.sleep(0.5)
        assert f"User {user}" in await agent.go(site / "me") and await agent.js("localStorage.user") == user

    running = True
    async with asyncio.TaskGroup() as group:
        for user, agent in agents.items():
            group.create_task(work(user, agent))
        yield
        running = False


async def test_files_secrets_and_the_live_view_need_no_shared_disk(bed, cluster, site):
    url, token = await bed.serve(), await bed.cli("token", "create", "--admin")
    agent = await bed.agent()
    await agent.create_browser_profile(alias="p")
    await agent.add_account(
        profile_alias="p", username="ada", secrets=[{"name": "pin", "value": "s3cret"}], origins=[site.origin]
    )
    node = (await agent.launch_browser(profile_alias="p")).data["node"]
    assert node in NODES and f"on {node}" in await bed.cli("status")
    (bed.cwd / "local.html").write_text("<h1>From the client's disk</h1>")
    assert "From the client's disk" in await agent.go((bed.cwd / "local.html").as_uri())
    await agent.go(
        site.page(
            "<input type=file onchange='this.after(this.files[0].size + ` bytes`)'><a href=/file>Get</a><input id=pin aria-label=Pin>"
        )
    )
    await agent.click(element="Choose File")
    assert "31 bytes" in await agent.file_upload(paths=["local.html"])
    download, picture = (
        Path(re.search(r" to (\S+)", reply.text)[1])
        for reply in (await agent.click(element="Get"), await agent.take_screenshot())
    )
    assert download.read_text() == "a,b\n1,2\n" and picture.read_bytes().startswith(b"\x89PNG")
    await agent.type(element="Pin", secret="pin")
    assert await agent.js("pin.value.length") == 6

    def on_head(code, *arguments):
        return asyncio.to_thread(
            subprocess.check_output, [*cluster.inside(HEAD), sys.executable, "-c", code, *arguments], text=True
        )

    frame = url.replace(
        "/mcp", f"/api/sessions/{next(each['id'] for each in bed.status()['sessions'] if each['tabs'])}/frame"
    )
    fetch = "import sys, httpx2; print(httpx2.get(sys.argv[1], headers={'Authorization': 'Bearer ' + sys.argv[2]}).content[:2].hex())"
    assert await on_head(fetch, frame, token) == "ffd8\n"
    record = json.loads(bed.query("SELECT worker FROM browser_instances")[0][0])
    known = [record[name] for name in ("endpoint", "server_key", "secret")]
    assert [await on_head(KNOCK, *known, key) for key in ("", record["client_key"])] == ["ignored\n", "answered\n"]

    command = [*cluster.inside(node), sys.executable, "-c", "import time; time.sleep(600)"]
    owner = psutil.Process(record["processes"]["worker"][0]).environ()["BROWSERFLEET_OWNER"].partition(":")[0]
    with subprocess.Popen(command, env={"BROWSERFLEET_OWNER": f"{owner}:lost", "PATH": os.environ["PATH"]}) as orphan:
        await eventually(lambda: orphan.pid in [each.pid for each in cluster.processes(node)])
        await agent.cleanup_orphaned_instances()
        assert not is_alive(orphan.pid) and await agent.js("pin.value.length") == 6
    await agent.stop_browser_instance(instance_id=(await agent.instance())["id"])
    assert (await agent.launch_browser(profile_alias="p")).data["node"] == node


async def test_no_login_is_lost_with_the_supervisor_a_node_or_a_link(bed, cluster, site):
    connection = await bed.agent()
    agents = {user: connection.named(user) for user in ("owner", "a", "b", "c")}
    await agents["owner"].on_profile("p")
    for user, agent in agents.items():
        await agent.go(site / f"login?user={user}")
        await agent.js(f"localStorage.user = '{user}'")

    def rows():
        return {each["id"]: each for each in bed.status()["instances"]}

    def all_run_off(node):
        return rows() and all(each["state"] == "running" and each["node"] != node for each in rows().values())

    before = rows()
    assert len(before) == 3 and {each["node"] for each in before.values()} == set(NODES)
    async with under_load(agents, site):
        os.kill(bed.status()["pid"], signal.SIGKILL)
        await asyncio.sleep(30)  # Longer than the lease: a worker that was not adopted would be gone.
    assert rows() == before

    async with under_load(agents, site):
        cluster.kill_node(first := before[1]["node"])
        await eventually(lambda: all_run_off(first), 300)
    await asyncio.to_thread(cluster.start_node, first)

    def recovered_and_never_twice():
        assert len(browsers(cluster, *NODES, naming="user-data/p")) <= 1
        return all_run_off(second)

    await agents["owner"].go(site / "login?user=later")
    await agents["owner"].js("localStorage.user = 'later'")
    agents["later"] = agents.pop("owner")
    async with cut_off(cluster, second := rows()[1]["node"]):
        async with under_load(agents, site):
            await eventually(recovered_and_never_twice, 300)
        assert rows().keys() == before.keys() and not browsers(cluster, second)


async def test_a_launch_moves_on_from_a_node_that_ray_still_believes_in(bed, cluster):
    agent = await bed.agent()
    await agent.create_browser_profile(alias="p")
    preferred = (await agent.launch_browser(profile_alias="p")).data["node"]
    await agent.stop_browser_instance(instance_id=(await agent.instance())["id"])
    async with cut_off(cluster, preferred):
        assert (await agent.launch_browser(profile_alias="p")).data["node"] in {*NODES} - {preferred}


async def test_replacements_keep_off_a_silent_node(bed, cluster, site):
    bed.configure(ray_address=ADDRESS, worker_lease=25, sessions_per_browser=1, queue_wait=10)
    connection = await bed.agent()
    agents = {user: connection.named(user) for user in "abc"}
    for user, agent in agents.items():
        await agent.go(site / f"login?user={user}")
        await agent.js(f"localStorage.user = '{user}'")

    def nodes():
        return [each["node"] for each in bed.status()["instances"] if each["state"] == "running"]

    silent = statistics.mode(nodes())
    # The queue is shorter than Ray takes to give the node up, so a replacement sent there gets `busy`.
    async with cut_off(cluster, silent), under_load(agents, site):
        await eventually(lambda: len(nodes()) == 3 and silent not in nodes(), 300)


async def test_a_node_is_not_shunned_for_the_death_of_an_actor(bed, cluster, site):
    # One browser fills a node, so the replacement fits only where the first one ran.
    bed.configure(ray_address=ADDRESS, worker_lease=25, sessions_per_browser=1, ray_cpus=3)
    connection = await bed.agent()
    agents = {user: connection.named(user) for user in "ab"}
    for user, agent in agents.items():
        await agent.go(site / f"login?user={user}")
        await agent.js(f"localStorage.user = '{user}'")
    worker = bed.query("SELECT worker_pid FROM browser_instances WHERE id = 1")[0][0]
    actor = psutil.Process(worker).parent()
    assert actor.cmdline()[0].startswith("ray::Keeper")
    async with under_load(agents, site):
        actor.kill()
        await eventually(lambda: bed.query("SELECT 1 FROM browser_instances WHERE restarts AND state = 'running'"))
    assert {each["node"] for each in bed.status()["instances"]} == set(NODES)


async def test_scratch_browsers_go_when_the_load_falls(bed, cluster):
    agent = await bed.agent()
    await asyncio.gather(*(agent.named(f"~{number}").js("1") for number in range(4)))
    assert len(browsers(cluster, *NODES)) == 2
    await agent.leave()
    await eventually(lambda: not bed.status()["instances"] and not browsers(cluster, *NODES))


@pytest.mark.parametrize(
    ("config", "code", "words"),
    [
        ({"ray_address": f"{HEAD}:9"}, "unavailable", "cannot be reached"),
        ({"ray_address": ADDRESS, "ray_cpus": 99}, "busy", "no room"),
    ],
)
async def test_a_cluster_that_is_away_or_full_says_so(cluster, config, code, words):
    async with cluster.bed(**config, queue_wait=1) as bed:
        assert words in await (await bed.agent()).fails(code, "browser_snapshot")


async def test_a_script_drives_a_node_over_cdp_with_its_files(cluster, bed, site):
    page = site.page("<input type=file><a href=/file>Report</a>")
    (bed.cwd / "note.txt").write_text("from the head")
    script = """
import sys
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    context = playwright.chromium.connect_over_cdp(sys.argv[1]).contexts[0]
    [page] = context.pages
    page.goto(sys.argv[2])
    session = context.new_cdp_session(page)
    field = session.send("Runtime.evaluate", {"expression": "document.querySelector('input')"})["result"]["objectId"]
    session.send("DOM.setFileInputFiles", {"objectId": field, "files": [sys.argv[3]]})
    with page.expect_download() as download:
        page.click("a")
    print(page.evaluate("document.querySelector('input').files[0].text()"), download.value.path().read_text())
"""
    command = [
        *cluster.inside(HEAD),
        sys.executable,
        "-c",
        script,
        await bed.cli("cdp-url"),
        page,
        bed.cwd / "note.txt",
    ]
    assert await asyncio.to_thread(subprocess.check_output, command, text=True) == "from the head a,b\n1,2\n\n"
    assert browsers(cluster, *NODES)


async def test_a_tab_on_a_node_is_taken_over_at_the_dashboard(cluster, bed, site, tmp_path):
    at_head = tmp_path / "browser"
    command = [*cluster.inside(HEAD), find_browser(os.environ["PATH"], prefer_shell=True)]
    at_head.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    at_head.chmod(0o755)
    async with async_playwright() as driver, await driver.chromium.launch(executable_path=at_head) as browser:
        await Console(await browser.new_page()).signs_a_form(bed, await bed.agent(), site)
