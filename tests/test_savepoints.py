"""Save points, forks, and a session's clock."""

import asyncio
import io
import json

import psutil
import pytest
from browserfleet import ClientSettings, Code, Fleet, FleetError
from harness import eventually
from PIL import Image
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse

APP = """<title>App</title><input aria-label=Note><script>
const database = new Promise((resolve) => Object.assign(indexedDB.open('app'), {
  onupgradeneeded() { this.result.createObjectStore('items') }, onsuccess() { resolve(this.result) } }));
const items = async (mode) => (await database).transaction('items', mode).objectStore('items');
const done = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
async function write(text) {
  localStorage.item = sessionStorage.item = text; document.cookie = `item=${text}`;
  const store = await items('readwrite'); store.put(text, 1);
  await new Promise((resolve) => store.transaction.oncomplete = resolve);
}
const read = async () => [localStorage.item, sessionStorage.item, document.cookie.slice(5), await done((await items()).get(1)), document.querySelector('input').value].map((each) => each || '');
</script>"""
TRAITS = (
    "[new Date().toISOString(), new Date(0).getHours(), (1234.5).toLocaleString(), navigator.language, Math.random()]"
)
TOKYO = {"time": "2030-01-31T09:00:00", "fixed": True, "timezone": "Asia/Tokyo", "locale": "de-DE", "seed": 7}
IN_TOKYO = ["2030-01-31T00:00:00.000Z", 9, "1.234,5", "de-DE"]


@pytest.fixture(scope="module")
async def fleet(shared_bed):
    async with Fleet(home=shared_bed.home.root, settings=ClientSettings(headless=True)) as fleet:
        yield fleet


async def js(session, expression, *arguments):
    return (await session.browser_evaluate(expression, args=arguments or None)).value


async def write(session, text):
    await js(session, "write", text)
    await session.browser_type(text, element="Note")


async def refusal(call):
    with pytest.raises(FleetError) as failure:
        await call
    return failure.value.code


async def test_restoring_resets_a_session_and_forks_are_private(fleet, shared_bed, site):
    async with fleet.session() as first:
        await first.browser_navigate(site / "login?user=ada")
        await first.browser_tabs("new", url=site.page(APP))
        await write(first, "saved")
        await first.browser_savepoint("save", name="start")
        await write(first, "later")
        await first.browser_tabs("new", url=site / "logout")
        restored = await first.browser_savepoint("restore", name="start")
        assert restored.title == "App" and await js(first, "read()") == ["saved"] * 5
        assert [tab.title for tab in (await first.browser_tabs("list")).tabs] == ["Me", "App"]
        assert "User ada" in await first.browser_navigate(site / "me")
        await first.browser_savepoint("reset")
        assert "User nobody" in await first.browser_navigate(site / "me")

    async def fork(text):
        async with fleet.session(savepoint="start") as session:
            before = await js(session, "read()")
            await write(session, text)
            [instance] = (await session.list_browser_instances())["instances"][:1]
            return before, await js(session, "read()"), instance["id"]

    one, two = await asyncio.gather(fork("one"), fork("two"))
    assert (one[:2], two[:2]) == ((["saved"] * 5, ["one"] * 5), (["saved"] * 5, ["two"] * 5)) and one[2] == two[2]
    assert (await fork("three"))[0] == ["saved"] * 5
    assert [each["tabs"] for each in (await fleet.browser_savepoint("list")).value if each["name"] == "start"] == [2]
    await fleet.browser_savepoint("delete", name="start")
    assert await refusal(fleet.session(savepoint="start").__aenter__()) is Code.NOT_FOUND
    for arguments in ({"action": "restore"}, {"action": "save"}, {"action": "reset", "name": "a"}):
        assert await refusal(fleet.call("browser_savepoint", **arguments)) is Code.INVALID_ARGUMENT


async def test_forks_of_a_profile_have_its_policy_and_write_nothing_back(bed, site):
    url, token = await bed.serve(), await bed.cli("token", "create", "--private-network")
    async with Fleet(home=bed.home.root, settings=ClientSettings(headless=True)) as fleet, Fleet(url, token) as remote:
        await fleet.create_browser_profile(
            "shop", blocked_origins=site.other_origin, launch_options={"timezoneId": "Asia/Tokyo"}
        )
        async with fleet.session(profile="shop") as owner:
            await owner.browser_navigate(site / "login?user=ada")
            await owner.browser_savepoint("save", name="signed in")
            for source in ({"profile": "shop", "fork": True}, {"savepoint": "signed in"}):
                async with fleet.session(**source) as fork:
                    assert "User ada" in await fork.browser_navigate(site / "me")
                    assert await js(fork, "new Date(0).getHours()") == 9
                    await fork.browser_navigate(site / "login?user=eve")
                    assert await refusal(fork.browser_navigate(site.other_origin)) is Code.FORBIDDEN
            assert "User ada" in await owner.browser_navigate(site / "me")
            await owner.browser_savepoint("restore", name="signed in")
            await owner.browser_navigate(site / "logout")
        assert sorted(each["kind"] for each in bed.status()["instances"]) == ["fork", "profile"]
        assert not bed.query("SELECT 1 FROM jars WHERE session_id IS NOT NULL")
        async with fleet.session(profile="shop") as again:
            assert "User ada" in await again.browser_navigate(site / "me")
        assert await refusal(remote.browser_savepoint("restore", name="signed in")) is Code.NOT_FOUND
        assert await refusal(remote.browser_savepoint("restore", profile="shop")) is Code.FORBIDDEN
        for number in range(100):
            await remote.browser_savepoint("save", name=f"{number}")
        assert await refusal(remote.browser_savepoint("save", name="more")) is Code.TOO_LARGE
        await remote.browser_savepoint("save", name="0")
    await bed.cli("stop")
    assert "User ada" in await bed.cli("savepoint", "restore", "signed in")


@pytest.mark.parametrize("profile", [None, "clocks"])
async def test_a_clock_reaches_all_of_its_session_and_no_other(fleet, site, profile):
    worker = site.script(f"postMessage({TRAITS})")
    frame = site.page(f"<script>top.postMessage({TRAITS}, '*')</script>", elsewhere=True)
    popup = site.page(f"<script>opener.postMessage({TRAITS}, '*')</script>", elsewhere=True)
    page = site.page(f"""<script>seen = [{TRAITS}]; onmessage = new Worker('{worker}').onmessage = (event) => seen.push(event.data)</script>
      <iframe src={frame}></iframe><button onclick="window.open('{popup}')">Open</button>""")
    language = site.route(lambda request: JSONResponse(request.headers.get("accept-language", "")))

    async def seen_by(session):
        await session.browser_navigate(page)
        await session.browser_click(element="Open")
        return await eventually(lambda: js(session, "seen.length === 4 && seen"))

    if profile:
        await fleet.create_browser_profile(profile)
    async with fleet.session(profile=profile) as own, fleet.session(profile=profile) as other:
        await own.browser_clock(**TOKYO)
        seen = await seen_by(own)
        assert seen == [[*IN_TOKYO, seen[0][4]]] * 4
        assert (await js(own, f"fetch('{language}').then((answer) => answer.json())")).startswith("de-DE")
        assert await js(
            own,
            "[Date.now() - Temporal.Now.instant().epochMilliseconds, new Intl.DateTimeFormat().format(), String(Date.now).includes('[native code]')]",
        ) == [0, "31.1.2030", True]
        for theirs in await seen_by(other):
            assert not any(map(str.__eq__, map(str, theirs), map(str, seen[0])))

        assert await refusal(own.browser_clock(timezone="Mars/Olympus", seed=8)) is Code.INVALID_ARGUMENT
        assert (await js(own, TRAITS))[:4] == IN_TOKYO
        await own.browser_clock(shift=86_400, fixed=False, seed=8)
        assert await js(
            own, "new Promise((resolve) => setTimeout(() => resolve(Date.now() > Date.UTC(2030, 1, 1)), 20))"
        )
        assert (await js(own, TRAITS))[4] != seen[0][4]
        await own.browser_clock(clear=True)
        assert (await js(own, TRAITS))[1:4] == (await js(other, TRAITS))[1:4]
        assert abs(await js(own, "Date.now()") - await js(other, "Date.now()")) < 60_000


@pytest.mark.linux
async def test_a_clock_and_a_restored_session_survive_a_crash(bed, site):
    page = site.page(f"<script>seen = {TRAITS}</script>")
    async with Fleet(home=bed.home.root, settings=ClientSettings(headless=True)) as fleet, fleet.session() as session:
        await session.browser_clock(**TOKYO)
        await session.browser_navigate(page)
        before = await js(session, "seen")
        await session.browser_savepoint("save", name="start")
        await session.browser_clock(clear=True)
        await session.browser_navigate(site / "login?user=later")
        await session.browser_savepoint("restore", name="start")
        assert await js(session, "seen") == before
        for process in map(psutil.Process, [bed.status()["instances"][0]["worker_pid"], bed.status()["pid"]]):
            process.kill()
        await session.browser_snapshot()
        assert await js(session, "seen") == before and before[:4] == IN_TOKYO
        await session.browser_savepoint("restore", name="start", seed=1)
        assert (await js(session, "seen"))[4] != before[4]
        assert "User nobody" in await session.browser_navigate(site / "me")


async def test_an_observation_is_whole_and_writes_no_file(fleet, shared_bed, site):
    rows = "".join(f"<p>Line {number} {'word ' * 20}" for number in range(600))
    async with fleet.session(settings={"viewport_size": "400x300"}) as session:
        await session.browser_navigate(
            site.page(
                f"<button style='position: fixed; inset: 20px auto auto 10px; width: 50px; height: 30px; background: #f00; border: 0'>Go</button>{rows}"
            )
        )
        files = set(shared_bed.home.output.rglob("*"))
        seen = await session.browser_observe(screenshot=True)
        assert "Line 599" in seen.value and all(each.box for each in seen.elements) and len(seen.elements) == 601
        picture = Image.open(io.BytesIO(seen.images[0])).convert("RGB")
        assert (seen.elements[0].box, picture.size, picture.getpixel((12, 22))) == (
            (10, 20, 50, 30),
            (400, 300),
            (255, 0, 0),
        )
        assert set(shared_bed.home.output.rglob("*")) == files and not (await session.browser_observe()).images


async def test_a_restore_says_when_its_page_does_not_come_back(fleet, site):
    answers = [HTMLResponse("Start", headers={"Cache-Control": "no-store"})]
    async with fleet.session() as session:
        await session.browser_navigate(site.route(lambda _: answers[-1]))
        assert "replaced" not in await session.browser_savepoint("save", name="moving")
        assert "replaced" in await session.browser_savepoint("save", name="moving")
        assert not (await session.browser_savepoint("restore", name="moving")).data["events"]
        answers.append(RedirectResponse("/me"))
        assert f"has now led to {site / 'me'}" in await session.browser_savepoint("restore", name="moving")
        answers.append(HTMLResponse("Down", 503))
        with pytest.raises(FleetError, match="HTTP 503") as failure:
            await session.browser_savepoint("restore", name="moving")
        assert failure.value.code is Code.NAVIGATION_FAILED
        await session.browser_savepoint("delete", name="moving")


async def test_a_flow_stays_in_its_fork_and_one_recorded_there_stays_out_of_the_profile(fleet, site):
    await fleet.create_browser_profile("flown")
    async with fleet.session(profile="flown", fork=True) as session:
        await session.browser_navigate(site / "login?user=ada")
        file = (await session.save_flow("signing-in.json"))["file"]
        flow = json.loads(await fleet.read_file(file))
    assert flow["profile"] == "flown" and flow["ephemeral"]
    async with fleet.session() as elsewhere, fleet.session(profile="flown", fork=True) as fork:
        await elsewhere.call("run_flow", definition=flow)
        await fork.call("run_flow", definition=flow | {"ephemeral": False})
    async with fleet.session(profile="flown") as session:
        assert "User nobody" in await session.browser_navigate(site / "me")
