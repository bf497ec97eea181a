"""An origin's storage comes back when it is first visited."""

import json

import pytest
from harness import eventually
from harness.faults import kill
from starlette.responses import RedirectResponse

pytestmark = pytest.mark.linux

FIRST_SCRIPT = (
    "<script>fetch('/seen?' + location.hostname + '=' + JSON.stringify(Object.values(localStorage)))</script>"
)


def origin(site, number):
    return f"http://o{number}.localhost:{site.port}"


def at(site, number, url):
    return url.replace(site.origin, origin(site, number))


def write_state(bed, site, count):
    origins = [{"origin": origin(site, n), "localStorage": [{"name": "k", "value": f"v{n}"}]} for n in range(count)]
    (path := bed.cwd / "state.json").write_text(json.dumps({"cookies": [], "origins": origins}))
    return path


async def first_script_saw_its_own(site, number):
    start = f"/seen?o{number}.localhost="
    seen = await eventually(lambda: [path for _, path in site.hits if path.startswith(start)])
    assert seen == [f"{start}[%22v{number}%22]"]


@pytest.mark.parametrize("profile", [False, True], ids=["scratch", "profile"])
async def test_an_origin_is_restored_before_its_first_script_however_it_is_reached(bed, site, profile):
    path = write_state(bed, site, 1300)
    agent = await bed.agent("--caps", "storage", *([] if profile else ["--storage-state", path]))
    if profile:
        await agent.on_profile("p", storage_state_path=str(path))
    await agent.go(site / "me")
    await kill(agent, "browser")
    page = site.page(FIRST_SCRIPT)
    first = 10 * profile
    await agent.go(at(site, first, page))
    await first_script_saw_its_own(site, first)
    await agent.go(site.route(lambda _: RedirectResponse(at(site, first + 1, page))))
    await first_script_saw_its_own(site, first + 1)
    await agent.go(site.page(f"<iframe src={at(site, first + 2, page)}></iframe>"))
    await first_script_saw_its_own(site, first + 2)
    await agent.go(site.page(f"<button onclick=\"window.open('{at(site, first + 3, page)}')\">Open</button>"))
    await agent.click(element="Open")
    await first_script_saw_its_own(site, first + 3)
    await agent.go(site.page(f"<form method=post action={at(site, first + 4, page)}><button>Send</button></form>"))
    await agent.click(element="Send")
    await first_script_saw_its_own(site, first + 4)
    assert (await agent.tabs(action="list")).text.count("http") == 2

    await agent.js("localStorage.clear()")
    await kill(agent, "worker")
    assert await agent.js("localStorage.length") == 0
    await agent.storage_state(filename=str(bed.cwd / "out.json"))
    saved = {each["origin"] for each in json.loads((bed.cwd / "out.json").read_text())["origins"]}
    assert saved == {origin(site, number) for number in range(1300)} - {origin(site, first + 4)}


async def test_waiting_origins_leave_the_cache_on_and_sessions_apart(bed, site):
    agent = await bed.agent("--storage-state", write_state(bed, site, 30))
    stranger = await bed.agent()
    cached = site.page("kept", headers={"Cache-Control": "max-age=600"})
    await agent.go(site / "me")
    await agent.js(f"[await (await fetch('{cached}')).text(), await (await fetch('{cached}')).text()]")
    assert site.hits["GET", cached.removeprefix(site.origin)] == 1
    await stranger.go(at(site, 20, site / "me"))
    assert await stranger.js("localStorage.length") == 0
    await agent.go(site.page(f"<a href={at(site, 20, site.page(FIRST_SCRIPT))}>Go</a>"))
    await agent.click(element="Go")
    await first_script_saw_its_own(site, 20)


async def test_a_document_that_no_request_brought_does_not_empty_its_origin(bed, site):
    agent = await bed.agent("--storage-state", write_state(bed, site, 2))
    await agent.go(site / "me")
    await agent.run_code(
        code=f"""async page => {{
          await page.route('**/mock', route => route.fulfill({{contentType: 'text/html', body: '<script>localStorage.own = 1</script>'}}));
          await page.goto('{origin(site, 1)}/mock') }}"""
    )
    await agent.go(at(site, 1, site / "me"))
    await kill(agent, "browser")
    assert await agent.js("({...localStorage})") == {"k": "v1", "own": "1"}


async def test_an_init_script_finds_the_restored_storage(bed, site):
    (script := bed.cwd / "init.js").write_text("if (origin.startsWith('http')) localStorage.k ??= 'default'")
    agent = await bed.agent("--storage-state", write_state(bed, site, 1), "--init-script", script)
    await agent.go(at(site, 0, site / "me"))
    assert await agent.js("localStorage.k") == "v0"


@pytest.mark.slow
async def test_a_page_from_a_service_worker_finds_its_storage(bed, site):
    worker = site.script("""onfetch = event => !event.request.url.endsWith('/served') || event.respondWith(
      new Response('<script>document.write("Token " + localStorage.token)</script>', {headers: {'content-type': 'text/html'}}))""")
    agent = await bed.agent()
    launched = await agent.on_profile("p")
    await agent.go(site / "me")
    await agent.js(
        f"navigator.serviceWorker.register('{worker}').then(() => navigator.serviceWorker.ready).then(() => 1)"
    )
    await agent.stop_browser_instance(instance_id=launched["instance_id"])
    await agent.launch_browser(profile_alias="p")
    await agent.go(site / "me")
    await agent.js("localStorage.token = 'new'")
    await agent.go(site.page(f"<a href={site / 'served'}>Go</a>", elsewhere=True))
    await kill(agent, "browser")
    await agent.wait_for(time=3)
    assert "Token new" in await agent.click(element="Go")
