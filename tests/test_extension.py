"""The real extension in a real Chromium, as an instance of the supervisor."""

import asyncio
import io
import json
import os
import signal
import socket

import pytest
from harness import eventually
from harness.chrome import OwnChrome
from harness.programs import free_port
from PIL import Image

pytestmark = pytest.mark.extension
FORM = """<title>Mine</title><input aria-label=Note><button onclick="this.after('Pressed')">Go</button>"""


@pytest.fixture
async def chrome(bed, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        bed.configure(bridge_port=free.getsockname()[1])
    assert str(bed.home.extension) in await bed.cli("extension")
    chrome = await OwnChrome(bed.home.extension, tmp_path / "chrome").start()
    yield chrome
    await chrome.close()


async def shown(agent, text):
    return text in await agent.tabs(action="list")


async def test_only_shared_tabs_are_seen_and_none_is_closed_or_saved(chrome, bed, site):
    await chrome.visit(site / "login?user=private")
    page = await chrome.share(site.page(FORM))
    agent, other = [await bed.agent() for _ in range(2)]
    (row,) = await eventually(agent.instances)
    assert row["kind"] == "extension"
    await agent.switch_browser_instance(instance_id=row["id"])
    assert (await agent.tabs(action="list")).text.count("\n") == 1
    snapshot = await agent.snapshot()
    assert "Shared with" not in snapshot
    await agent.type(ref=snapshot.ref("Note"), text="typed")
    assert "Pressed" in await agent.click(ref=snapshot.ref("Go"))
    assert await page.input_value("input") == "typed"
    picture = Image.open(io.BytesIO((await agent.take_screenshot()).images[0])).convert("RGB")
    assert picture.getpixel((picture.width - 14, picture.height - 19)) == (0x1A, 0x5F, 0xD0)
    assert "no open tabs" in await other.tabs(action="list", instance_id=row["id"])
    assert "Chrome/" in (await agent.client.read_resource("useragent://chrome")).contents[0].text
    assert (await agent.client.read_resource("property://page/document.title")).contents[0].text == '"Mine"'

    assert "User private" in await agent.tabs(action="new", url=site / "me")
    pages = len(chrome.context.pages)
    await agent.leave()
    await eventually(lambda: len(chrome.context.pages) == pages - 1)
    assert "typed" in await other.snapshot(instance_id=row["id"])
    await bed.cli("stop")
    assert not page.is_closed() and bed.query("SELECT * FROM jar_entries") == []


@pytest.mark.slow
async def test_a_download_stays_with_its_owner(chrome, bed, site):
    page = await chrome.share(site.page("<a href=/file>Link</a> <a href=/file download>Attribute</a>"))
    agent = await bed.agent("--extension")
    for name in ("Link", "Attribute"):
        async with page.expect_download():
            reply = await agent.click(element=name)
        text = reply.text + (await agent.snapshot()).text
        assert 'saving "report.csv" in its own folder' in text and "pending" not in text, text


@pytest.mark.slow
async def test_one_shared_tab_opens_no_other_login(chrome, bed, site):
    elsewhere = site.other_origin
    await chrome.visit(f"{elsewhere}/login?user=banker")
    await chrome.visit(site / "login?user=owner")
    await chrome.share(site.page(f"{FORM}<iframe src={elsewhere}/me></iframe><a href={elsewhere}/me>Leave</a>"))
    agent = await bed.agent("--extension", "--caps", "storage,network")
    page = await agent.snapshot()
    assert "not shared" in page and "User" not in page
    await agent.fails("forbidden", "browser_run_code", code="() => 1")
    await agent.fails("forbidden", "browser_cookie_list")
    await agent.fails("forbidden", "browser_navigate", url=f"{elsewhere}/me")
    await agent.js(
        f"fetch('{elsewhere}/me', {{mode: 'no-cors', credentials: 'include'}}).then(() => fetch('/me')).then(r => r.text())"
    )
    lines = (await agent.network_requests(filter="/me")).text.splitlines()[-2:]
    foreign, own = [await agent.network_request(index=line.partition(".")[0]) for line in lines]
    assert "User" not in foreign and "User owner" in own and "user=" not in own
    _, left = await agent.attempt("browser_click", ref=page.ref("Leave"))
    assert "banker" not in left and "banker" not in await agent.fails("tab_gone", "browser_snapshot")
    assert "no open tabs" in await agent.tabs(action="list")


@pytest.mark.slow
async def test_withdrawing_ends_the_open_call_and_tokens_need_a_grant(chrome, bed, site):
    page = await chrome.share(site.page(FORM), "site")
    url = await bed.serve()
    plain, granted = [
        await bed.remote_agent(url, await bed.cli("token", "create", *flags)) for flags in ([], ["--extension"])
    ]
    (row,) = await eventually(granted.instances)
    assert not await plain.instances()
    await plain.fails("not_found", "browser_snapshot", instance_id=row["id"])
    await granted.switch_browser_instance(instance_id=row["id"])
    assert "Go" in await granted.snapshot()
    await chrome.visit(site.page("<title>Later</title>"))
    await eventually(lambda: shown(granted, "Later"))
    waiting = asyncio.create_task(granted.fails("tab_gone", "browser_wait_for", text="Never", time=600))
    await chrome.press(page, "Withdraw this site")
    await waiting
    assert "no open tabs" in await granted.tabs(action="list")


@pytest.mark.linux
@pytest.mark.slow
async def test_it_stays_connected_with_no_click(chrome, bed, site):
    url = site.page(FORM)
    await chrome.share(url, "site")
    agent = await bed.agent("--extension")
    await agent.type(element="Note", text="kept")
    number = (await agent.instance())["id"]

    open_call = asyncio.create_task(agent.attempt("browser_evaluate", function="() => fetch('/slow?ms=20000&bridge')"))
    await eventually(lambda: site.hits["GET", "/slow?ms=20000&bridge"])
    await chrome.suspend_extension()
    assert "outcome_unknown" in (await open_call)[1]
    assert "kept" in await agent.snapshot()

    supervisor = bed.status()["pid"]
    os.kill(supervisor, signal.SIGKILL)
    await eventually(lambda: bed.status()["pid"] not in (None, supervisor))
    assert "kept" in await agent.snapshot()
    assert "User nobody" in await agent.go(site / "me")

    await chrome.close()
    await chrome.start()
    await chrome.visit(url)
    await eventually(lambda: shown(agent, "Mine"))
    assert "Go" in await agent.tabs(action="select", index=0) and (await agent.instance())["id"] == number


async def test_a_taken_port_is_named_and_left_alone(bed):
    with socket.create_server(("127.0.0.1", 0)) as owner:
        bed.configure(bridge_port=(port := owner.getsockname()[1]))
        assert f"127.0.0.1:{port}" in await bed.cli("extension", status=1)
        assert "in use" in await bed.cli("status")
        await (await bed.agent()).list_accounts()


async def test_paths_work_in_a_launched_browser_too(agent, show):
    await show(
        "<title>T</title><script>window.editor = {items: [1], async add(...given) { return this.items.push(...given) }}</script>"
    )
    for args, length in (([2, 3], 3), ({"a": 1}, 4), ("[5]", 5), ("plain", 6), (None, 6)):
        assert (await agent.call("browser_call", path="editor.add", args=args)).value == length
    assert (await agent.get(path="editor.items[3]")).value == {"a": 1}
    assert "It has: items, add" in await agent.fails("not_found", "browser_get", path="editor.itmes")
    assert '"hi"' in await agent.call("browser_call", path="alert", args={"message": "hi"})
    templates = (await agent.client.list_resource_templates()).resource_templates
    assert [each.uri_template for each in templates] == ["property://page/{path}"]


async def test_another_extensions_frame_is_named_and_the_tab_comes_back(bed, site, tmp_path):
    manager = tmp_path / "manager"
    manager.mkdir()
    manifest = {
        "manifest_version": 3,
        "name": "A password manager",
        "version": "1",
        "content_scripts": [{"matches": ["http://*/*"], "js": ["offer.js"]}],
        "web_accessible_resources": [{"matches": ["http://*/*"], "resources": ["menu.html"]}],
    }
    (manager / "manifest.json").write_text(json.dumps(manifest))
    (manager / "menu.html").write_text("Fill in?")
    offer = "Object.assign(document.createElement('iframe'), {src: chrome.runtime.getURL('menu.html')})"
    (manager / "offer.js").write_text(f"addEventListener('input', () => document.body.append({offer}))")
    bed.configure(bridge_port=free_port())
    await bed.cli("extension")
    chrome = await OwnChrome(bed.home.extension, tmp_path / "chrome", [manager]).start()
    try:
        page = await chrome.share(site.page(FORM))
        agent = await bed.agent("--extension")
        await agent.attempt("browser_type", element="Note", text="typed")
        await eventually(lambda: shown(agent, "password manager"))
        assert "still open" in await agent.fails("tab_gone", "browser_click", element="Go")
        await page.evaluate("document.querySelector('iframe').remove()")
        await eventually(lambda: shown(agent, "Mine"))
        await agent.tabs(action="select", index=0)
        assert "Pressed" in await agent.click(element="Go") and await page.input_value("input") == "typed"
    finally:
        await chrome.close()


async def test_a_tab_that_is_attached_while_such_a_frame_loads_comes_back(chrome, bed, site):
    await chrome.share(site.page(FORM))
    # Chrome allows that for some milliseconds only, so its refusals of all that follows are played.
    [extension] = chrome.context.service_workers
    await extension.evaluate("""() => {
      const refusal = new Error('Cannot access a chrome-extension:// URL of different extension');
      self.send = chrome.debugger.sendCommand;
      chrome.debugger.sendCommand = () => Promise.reject(refusal);
    }""")
    agent = await bed.agent("--extension")
    await eventually(lambda: shown(agent, "password manager"))
    await extension.evaluate("() => { chrome.debugger.sendCommand = self.send }")
    await eventually(lambda: shown(agent, "Mine"))
    await agent.tabs(action="select", index=0)
    assert "Pressed" in await agent.click(element="Go")


async def test_history_keeps_nothing_of_a_page_unless_it_is_asked_to(chrome, bed, site):
    await chrome.share(site.page(FORM))
    agent = await bed.agent("--extension", "--session", "unasked")
    await agent.type(element="Note", text="For my eyes")
    await agent.fails("not_found", "browser_click", element="Diary")
    await agent.fails("invalid_argument", "browser_click", element="Diary", colour="red")
    await agent.close()
    kept = b"".join(path.read_bytes() for path in bed.home.root.glob("history.db*"))
    assert [word for word in (b"my eyes", b"Note", b"Diary", b"Mine", b"127.0.0.1", b"JFIF") if word in kept] == []
    assert "browser_click  (not_found" in await bed.cli("history", "unasked")
    assert "--record steps" in await bed.cli("export", "unasked", "flow.json", status=1)

    asked = await bed.agent("--extension", "--session", "asked", "--record", "steps")
    await asked.click(element="Go")
    assert 'button "Go"' in await bed.cli("history", "asked")


async def test_a_shared_tab_is_taken_over_at_the_dashboard(console, chrome, bed, site):
    await chrome.share(site / "me")
    agent = await bed.agent("--extension")
    await agent.snapshot()
    await console.signs_a_form(bed, agent, site)
