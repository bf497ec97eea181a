"""Homes that are deleted, copied, moved or cleaned while they run, and `serve` as PID 1."""

import asyncio
import shutil
import subprocess

import psutil
import pytest
from browserfleet.shared.home import Home
from browserfleet.supervisor import link
from browserfleet.supervisor.fleet.local import LocalLauncher
from harness import Bed, eventually, is_alive
from harness.faults import kill

pytestmark = pytest.mark.linux


@pytest.mark.slow
async def test_the_supervisors_of_a_deleted_home_and_of_its_replacement_leave_each_other_alone(bed):
    first = await bed.agent()
    await first.js("window.mark = 1")
    displaced = psutil.Process(bed.status()["pid"])
    earlier_reaper = LocalLauncher(bed.home, 60)
    (own,) = bed.query("SELECT json_extract(worker, '$.name') FROM browser_instances")
    shutil.rmtree(bed.home.root)
    second = await bed.agent()
    await second.js("window.mark = 2")
    assert await earlier_reaper.reap(lambda: own) == 0  # As the first supervisor does twice a minute.
    assert [await first.js("mark"), await second.js("mark")] == [1, 2]
    await first.leave()
    await eventually(lambda: not is_alive(displaced))
    assert await second.js("mark") == 2 and bed.status()["clients"] == 1


@pytest.mark.slow
async def test_stop_also_ends_the_supervisor_of_a_deleted_home(bed):
    await (await bed.agent()).js("1")
    displaced = psutil.Process(bed.status()["pid"])
    shutil.rmtree(bed.home.root)
    await bed.agent()
    await eventually(lambda: list(bed.home.run.glob("displaced-*")))
    await bed.cli("stop")
    assert not is_alive(displaced) and not bed.processes()


@pytest.mark.slow
async def test_nothing_done_in_a_copy_reaches_the_original(bed, site, tmp_path):
    agent = await bed.agent("--session", "buyer")
    logins = bed.cwd / "logins.json"
    await agent.on_profile("shop", storage_state_path=str(logins))
    await agent.go(site / "login?user=ada")
    await agent.js("window.mark = 1")
    before = (bed.status()["pid"], (await agent.instance())["browser_pid"])
    lock = bed.home.user_data("shop") / "SingletonLock"
    holder = lock.readlink()
    subprocess.run(["cp", "-a", bed.home.root, tmp_path / "copy"], check=False)  # A browser's file may vanish.
    async with Bed(tmp_path, tmp_path / "copy") as copy:
        assert "No supervisor is running" in await copy.cli("stop")
        twin = await copy.agent("--session", "buyer")
        assert "User ada" in await twin.snapshot()
        await twin.go(site / "login?user=eve")
        browser = psutil.Process((await twin.instance())["browser_pid"])
        assert str(copy.home.user_data("shop")) in " ".join(browser.cmdline())
    assert (bed.status()["pid"], (await agent.instance())["browser_pid"]) == before
    assert lock.readlink() == holder and not logins.exists()
    assert await agent.js("mark") == 1 and "User ada" in await agent.go(site / "me")


@pytest.mark.slow
@pytest.mark.parametrize("supervisor", ["running", "killed"])
async def test_a_moved_home_goes_on_at_its_new_path(bed, site, tmp_path, supervisor):
    agent = await bed.agent("--session", "buyer")
    await agent.on_profile("shop")
    await agent.go(site / "login?user=ada")
    await agent.leave()
    old = [psutil.Process(bed.status()["pid"]), *bed.processes()]
    if supervisor == "killed":
        old[0].kill()
    bed.home.root.rename(tmp_path / "moved")
    async with Bed(tmp_path, tmp_path / "moved") as moved:
        agent = await moved.agent("--session", "buyer")
        assert "User ada" in await agent.snapshot()
        browser = psutil.Process((await agent.instance())["browser_pid"])
        assert str(moved.home.user_data("shop")) in " ".join(browser.cmdline())
        await eventually(lambda: not any(map(is_alive, old)))


async def test_a_supervisor_puts_back_its_socket_and_its_lock(tmp_path):
    async with Bed(tmp_path, tmp_path / ("long" * 30)) as bed:
        agent = await bed.agent()
        pid = bed.status()["pid"]
        for folder in (*bed.temporary_folders(), bed.home.run):
            shutil.rmtree(folder, ignore_errors=True)
            assert await eventually(lambda: bed.status()["pid"]) == pid
        assert bed.home.lock.exists() and await agent.js("1") == 1


def test_the_address_in_a_copy_of_the_first_release_is_not_the_copys(tmp_path):
    original, copy = Home.at(tmp_path / "original"), Home.at(tmp_path / "copy")
    for home in (original, copy):
        home.create()
        home.address.write_text(f'{{"socket": "{original.socket}", "pid": 1, "secret": ""}}')
    assert link.Address.of(original) and not link.Address.of(copy)


@pytest.mark.slow
@pytest.mark.parametrize("profile", [False, True], ids=["scratch", "profile"])
async def test_a_worker_works_on_after_its_temporary_folder_is_removed(bed, site, profile):
    def clean():
        for folder in bed.temporary_folders():
            shutil.rmtree(folder, ignore_errors=True)

    (bed.cwd / "note.txt").write_text("hello")
    agent = await bed.agent("--caps", "devtools")
    if profile:
        await agent.on_profile("p")
    page = site.page("<input id=chosen type=file aria-label=Attach><a href=/file>Report</a>")
    await agent.go(page)
    await agent.click(element="Attach")
    clean()
    await agent.file_upload(paths=["note.txt"])
    assert await agent.js("chosen.files[0].text()") == "hello"
    clean()
    assert "(8 bytes)" in await agent.click(element="Report")
    clean()
    assert (await agent.take_screenshot()).images
    clean()
    await agent.start_tracing()
    await agent.tabs(action="new", url=page)
    await agent.stop_tracing()
    await agent.js("window.mark = 1")
    supervisor = psutil.Process(bed.status()["pid"])
    clean()
    supervisor.kill()
    await eventually(lambda: bed.status()["pid"] not in (None, supervisor.pid))
    assert await agent.js("mark") == 1
    clean()
    await kill(agent, "browser")
    assert "Report" in await agent.snapshot()


@pytest.mark.slow
async def test_as_pid_1_serve_reaps_restarts_and_ends_on_sigterm(bed, site, tmp_path):
    namespace = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("This system allows no PID namespace")

    def named(text):
        return [each for each in init.children(recursive=True) if is_alive(each) and text in " ".join(each.cmdline())]

    with Bed(tmp_path, prefix=namespace).start("serve", "--port", 0, stderr=subprocess.PIPE) as container:
        try:
            url = (await asyncio.to_thread(container.stderr.readline)).split()[-1]
            (init,) = psutil.Process(container.pid).children()
            token = await bed.cli("token", "create", "root", "--admin")
            agent = await bed.remote_agent(url, token)
            await agent.go(site / "login?user=ada")
            (worker,) = [each for each in named("-m browserfleet.worker") if each.children(recursive=True)[1:]]
            family = [worker, *worker.children(recursive=True)]
            worker.kill()
            page = await agent.snapshot()
            assert "User ada" in page and "killed by SIGKILL" in page
            await eventually(lambda: not any(each.is_running() for each in family))  # A zombie counts as running.
            await bed.cli("restart")
            assert "User ada" in await agent.snapshot()
            init.terminate()
            assert await asyncio.to_thread(container.wait, 60) == 0
        finally:
            container.kill()
    assert "User ada" in await (await bed.remote_agent(await bed.serve(), token)).snapshot()
