"""`Fleet` and `SyncFleet`, wherever a script may use them."""

import asyncio
import subprocess
import sys
import sysconfig

import psutil
import pytest
from browserfleet import ClientSettings, Code, Fleet, FleetError, SyncFleet
from harness import Bed, eventually, packages
from harness.programs import free_port

TABLE = "<title>Stock</title><button style='position: fixed; left: 10px; top: 20px; width: 50px; height: 30px' disabled>Buy</button><table><tr><th>Item<th>Note"
TABLE += "".join(f"<tr><td>Item {number}<td>{'long ' * 30}end" for number in range(500))


async def run(bed, *command):
    done = await asyncio.to_thread(
        subprocess.run, command, env=bed.environment, cwd=bed.cwd, capture_output=True, text=True, timeout=150
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module", params=["local", "http"])
async def fleet(request, tmp_path_factory):
    """It is opened and closed by different tasks."""
    async with Bed(tmp_path_factory.mktemp("client"), headless=True) as bed:
        remote = request.param == "http" and (await bed.serve(), await bed.cli("token", "create", "--private-network"))
        async with Fleet(*remote) if remote else Fleet(home=bed.home.root) as fleet:
            yield fleet


async def test_results_are_typed_and_whole(fleet, site):
    async with fleet.session() as agent:
        page = await agent.browser_navigate(url := site.page(TABLE))
        assert (page.url, page.title, page.status, page.notices) == (url, "Stock", 200, [])
        button = (await agent.browser_snapshot(element="Buy", boxes=True)).elements[0]
        assert (button.role, button.name, button.box, button.states) == (
            "button",
            "Buy",
            (10, 20, 50, 30),
            {"disabled": ""},
        )
        assert button.box.width == 50 and button.ref == page.ref("Buy")
        rows = (await agent.browser_read(format="json")).rows
        assert len(rows) == 500 and rows[-1] == {"Item": "Item 499", "Note": "long " * 30 + "end"}
        assert (await agent.browser_read(format="csv")).rows[1] == ["Item 0", "long " * 30 + "end"]
        numbers = await agent.browser_evaluate("(length) => Array.from({length}, (_, each) => each)", args=[300_000])
        assert numbers.value == list(range(300_000))
        given = await agent.browser_evaluate(
            "(button, ...rest) => [button.innerText, rest]", element="Buy", args=["1", None, {"a": 1}]
        )
        assert given.value == ["Buy", ["1", None, {"a": 1}]]
        with pytest.raises(FleetError, match="too_large"):
            _ = (await agent.browser_evaluate("'x'.repeat(20e6)")).value
        assert (await agent.browser_navigate(site / "missing")).status == 404
        [file] = (await agent.browser_navigate(site / "file")).files
        assert await fleet.read_file(file) == b"a,b\n1,2\n"


async def test_history_deadlines_and_settings_of_a_session(fleet, site):
    async with (
        fleet.session(settings=ClientSettings(viewport_size="500x400", user_agent="Robot")) as agent,
        fleet.session() as other,
    ):
        first, second = site.page("One"), site.page("Two")
        for url in (first, second):
            await agent.browser_navigate(url)
        assert (await agent.browser_navigate_back()).url == first
        assert (await agent.browser_navigate_forward()).url == second
        await agent.browser_evaluate("window.mark = 1")
        await agent.browser_reload()
        traits = "[window.mark ?? 0, innerWidth, navigator.userAgent === 'Robot']"
        assert (await agent.browser_evaluate(traits)).value == [0, 500, True]
        assert (await other.browser_evaluate(traits)).value == [0, 1280, False]
        for code, call in [
            (Code.TIMEOUT, lambda: agent.browser_evaluate("new Promise(() => {})", deadline=0.3)),
            (Code.TIMEOUT, lambda: agent.browser_wait_for(time=600, deadline=0.3)),
            (Code.INVALID_ARGUMENT, lambda: agent.browser_snapshot(deadline=-1)),
            (Code.INVALID_ARGUMENT, lambda: agent.browser_evaluate("1", args=[object()])),
            (Code.INVALID_ARGUMENT, lambda: fleet.session(settings={"viewport": "1x1"}).browser_snapshot()),
            (Code.UNKNOWN_TOOL, lambda: agent.call("nothing")),
        ]:
            with pytest.raises(FleetError) as failure:
                await call()
            assert failure.value.code is code
        waiting = asyncio.create_task(agent.browser_wait_for(time=600))
        await agent.browser_tabs("list")
        waiting.cancel()
        assert "Two" in await agent.browser_snapshot()


async def test_each_kind_of_caller(shared_bed, site):
    with (
        SyncFleet(home=shared_bed.home.root, settings=ClientSettings(headless=True)) as fleet,
        fleet.session() as agent,
    ):
        assert agent.browser_navigate(site / "me").title == "Me"  # While a loop runs.
    with pytest.raises(FleetError, match="closed"):
        agent.browser_snapshot()
    script = f"""
import asyncio
from browserfleet import Fleet, SyncFleet
fleet, loop = Fleet(), asyncio.new_event_loop()
loop.run_until_complete(fleet.__aenter__())
print(loop.run_until_complete(fleet.browser_navigate("{site / "me"}")).title)
print(asyncio.run(fleet.browser_evaluate("1 + 1")).value)
loop.run_until_complete(fleet.__aexit__(None, None, None))
loop.close()
print(SyncFleet().session().browser_navigate("{site / "me"}").status)  # It is never closed.
"""
    before = len(shared_bed.status()["sessions"])
    assert (await run(shared_bed, sys.executable, "-W", "error", "-c", script)).split() == ["Me", "2", "200"]
    await eventually(lambda: len(shared_bed.status()["sessions"]) <= before)


async def test_the_fixtures_in_another_projects_tests(shared_bed, site, tmp_path):
    (tmp_path / "test_theirs.py").write_text(f"""
import pytest

def test_signs_in(fleet_session):
    assert "User ada" in fleet_session.browser_navigate("{site / "login?user=ada"}")

@pytest.mark.asyncio
async def test_starts_clean(async_fleet_session):
    assert "User nobody" in await async_fleet_session.browser_navigate("{site / "me"}")
""")
    assert "2 passed" in await run(shared_bed, sys.executable, "-m", "pytest", tmp_path)


@pytest.mark.slow
async def test_a_notebook(bed, site):
    cells = [
        f"import site, sys; site.addsitedir({sysconfig.get_path('purelib')!r}); sys.executable = {sys.executable!r}",
        "from browserfleet import Fleet, SyncFleet; fleet = SyncFleet(); agent = fleet.session()",
        f"print(agent.browser_navigate('{site / 'me'}').title)",
        "other = await Fleet().__aenter__()",
        "print((await other.browser_evaluate('1 + 1')).value, agent.browser_evaluate('location.pathname').value)",
        "await other.close(); fleet.close()",
    ]
    theirs = packages.from_pypi("ipykernel==7.*", "nbclient==0.*")
    runner = f"""
import nbclient, nbformat
book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in {cells!r}])
nbclient.NotebookClient(book).execute()
print("".join(output.text for cell in book.cells for output in cell.outputs))
"""
    assert "Me\n2 /me\n" in await run(bed, theirs, "-c", runner)


@pytest.mark.linux
async def test_over_http_it_outlives_a_killed_supervisor_and_sends_nothing_twice(bed, site):
    port, token = free_port(), await bed.cli("token", "create", "--private-network")
    await bed.cli("stop")
    url = f"http://127.0.0.1:{port}/mcp"
    with pytest.raises(FleetError, match="unavailable"):
        await Fleet(url, token).__aenter__()
    bed.configure(port=port)
    await bed.cli("token", "list")
    async with Fleet(url, token) as fleet, fleet.session() as agent:
        await agent.browser_navigate(
            site.page("<form method=post action='/submit?ms=1500&http'><button>Pay</button></form>")
        )
        paying = asyncio.create_task(agent.browser_click(element="Pay"))
        await eventually(lambda: site.hits["POST", "/submit?ms=1500&http"])
        psutil.Process(bed.status()["pid"]).kill()
        await bed.cli("token", "list")
        assert "Received" in await paying and site.hits["POST", "/submit?ms=1500&http"] == 1

        psutil.Process(bed.status()["pid"]).kill()
        with pytest.raises(FleetError):
            await agent.browser_snapshot(deadline=0.5)
        await bed.cli("token", "list")
        assert "Received" in await agent.browser_snapshot()
    assert not bed.status()["sessions"]
