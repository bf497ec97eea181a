"""What went missing from a profile's directory is no logout, and what a person did there counts."""

import asyncio
import contextlib
import os
import shutil
import sqlite3

import pytest
from browserfleet.supervisor.browsers import find_browser
from harness.faults import victim
from playwright.async_api import async_playwright

pytestmark = pytest.mark.linux

LOG_IN = "void (document.cookie = 'login={0}; max-age=9999', localStorage.token = '{0}')"
LOG_OUT = "void (document.cookie = 'login=; max-age=0', localStorage.clear())"


class Profile:
    def __init__(self, bed, agent, site):
        self.agent, self.page = agent, site / "me"
        self.directory = bed.home.user_data("p")

    async def launch(self):
        self.id = (await self.agent.launch_browser(profile_alias="p")).data["instance_id"]

    async def stop(self):
        await self.agent.stop_browser_instance(instance_id=self.id)

    async def logins(self):
        await self.launch()
        await self.agent.go(self.page)
        return await self.agent.js("[document.cookie, localStorage.token ?? null]")

    async def use_elsewhere(self, script):
        async with async_playwright() as driver:
            executable = find_browser(os.environ["PATH"], prefer_shell=True)
            context = await driver.chromium.launch_persistent_context(self.directory, executable_path=executable)
            await context.pages[0].goto(self.page)
            await context.pages[0].evaluate(script)
            await context.close()


@pytest.fixture
async def profile(bed, site):
    profile = Profile(bed, await bed.agent(), site)
    await profile.agent.create_browser_profile(alias="p")
    await profile.logins()
    await profile.agent.js(LOG_IN.format("ada"))
    return profile


@pytest.mark.slow
async def test_a_kill_during_a_stop_loses_neither_a_login_nor_a_logout(profile):
    for delay in (0.02, 0.05, 0.08, 0.04):
        logs_out = delay == 0.04
        await profile.agent.js(LOG_OUT if logs_out else LOG_IN.format(delay))
        browser = await victim(profile.agent, "browser")
        stopping = asyncio.create_task(profile.stop())
        await asyncio.sleep(delay)
        if browser.is_running():
            browser.kill()
        await stopping
        assert await profile.logins() == (["", None] if logs_out else [f"login={delay}", f"{delay}"])


def garble(folder):
    for path in [*folder.glob("Cookies"), *folder.glob("Local Storage/leveldb/0*")]:
        data = path.read_bytes()
        kept = min(200, len(data) // 4)
        path.write_bytes(data[:kept] + b"\xa5" * (len(data) - kept))


def delete(folder):
    (folder / "Cookies").unlink()
    shutil.rmtree(folder / "Local Storage")


@pytest.mark.parametrize("damage", [garble, pytest.param(delete, marks=pytest.mark.slow)])
async def test_damage_is_not_a_logout(profile, damage):
    await profile.stop()
    await profile.logins()  # Which finds the directory in order.
    await profile.stop()
    damage(profile.directory / "Default")
    await profile.launch()  # With no visit, so that the next launch must remember the damage.
    await profile.stop()
    assert await profile.logins() == ["login=ada", "ada"]


@pytest.mark.slow
async def test_what_another_browser_did_there_is_kept(profile):
    await profile.stop()
    await profile.use_elsewhere(LOG_IN.format("bob"))
    await profile.launch()
    await profile.stop()
    assert await profile.logins() == ["login=bob", "bob"]
    await profile.stop()
    await profile.use_elsewhere(LOG_OUT)
    assert await profile.logins() == ["", None]


async def test_locks_that_an_archive_made_files_of_are_removed(bed, site):
    agent = await bed.agent()
    await agent.create_browser_profile(alias="p", executable_path=find_browser(os.environ["PATH"], prefer_shell=False))
    directory = bed.home.user_data("p")
    (directory / "SingletonSocket" / "inner").mkdir(parents=True)
    (directory / "SingletonLock").write_text("elsewhere-123")
    (directory / "SingletonCookie").write_text("1")
    await agent.launch_browser(profile_alias="p")
    assert "User nobody" in await agent.go(site / "me")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "expected"), [("document.cookie = 'login=bob'", "login=bob"), (LOG_OUT, "")], ids=["login", "logout"]
)
async def test_cookies_that_a_stop_did_not_write_stay_overruled_after_a_kill(profile, script, expected):
    file = profile.directory / "Default/Cookies"
    await profile.stop()
    earlier = bytearray(file.read_bytes())
    await profile.logins()
    await profile.agent.js(script)
    await profile.stop()
    header = file.read_bytes()[:100]
    earlier[24:28], earlier[68:72] = header[24:28], header[68:72]  # Its count of changes, and our mark.
    file.write_bytes(earlier)
    await profile.launch()
    (await victim(profile.agent, "browser")).kill()
    assert (await profile.logins())[0] == expected


async def test_only_a_folder_of_the_users_own_gets_a_list_of_visits(bed, site):
    browser = ["--executable-path", find_browser(os.environ["PATH"])]
    await bed.cli("call", "create_browser_profile", "alias=p")
    for place in (["--profile", "p"], ["--user-data-dir", "own"]):
        await (await bed.agent(*place, *browser)).go(site / "me")
    await bed.cli("stop")
    counts = []
    for directory in (bed.home.user_data("p"), bed.cwd / "own"):
        with contextlib.closing(sqlite3.connect(directory / "Default/History")) as history:
            counts += history.execute("SELECT count(*) FROM visits").fetchone()
    assert counts == [0, 1]
