"""Visible windows, and the person in front of them."""

import asyncio
import shutil
import subprocess

import pytest
from harness import eventually
from harness.faults import kill
from harness.screen import Screen

pytestmark = [
    pytest.mark.linux,
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("xdotool"), reason="needs xvfb and xdotool"),
]


@pytest.fixture
def screen():
    screen = Screen()
    yield screen
    screen.close()


async def test_a_tab_that_a_person_opens_can_be_claimed_by_one_session(screen, bed, site):
    agent = await bed.agent(env=screen.variables)
    other = agent.named("other")
    await agent.create_browser_profile(alias="desk")
    # The address bar would ask a search engine about what is typed.
    options = {"args": ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]}
    assert not (await agent.launch_browser(profile_alias="desk", launch_options=options)).data["headless"]
    await other.launch_browser(profile_alias="desk")
    await agent.go(site.page("<title>Desk</title>"))
    await screen.press("Desk", "ctrl+t")

    async def listed(text):
        return text in await agent.tabs(action="list")

    await eventually(lambda: listed("unowned"))
    await screen.enter_address("New Tab", site / "login?user=person")
    await eventually(lambda: listed('(unowned: select it to claim it) "Me"'))
    await eventually(lambda: bed.query("SELECT * FROM jar_entries WHERE value LIKE '%person%'"))
    await agent.fails("forbidden", "browser_tabs", action="close", index=1)
    assert "User person" in await agent.tabs(action="select", index=1)
    assert "no open tabs" in await other.tabs(action="list")


@pytest.mark.parametrize("flags", [[], ["--profile", "desk"]], ids=["scratch", "profile"])
async def test_saving_storage_does_not_interrupt_a_person_who_types(screen, bed, site, flags):
    await bed.cli("call", "create_browser_profile", "alias=desk")
    agent = await bed.agent(*flags, env=screen.variables)
    # Storage that is not as a page has left it is read again, in a page of the worker's own.
    leave = f"localStorage.token = 1; location = '{site.other_origin}/me'"
    script = f"new BroadcastChannel('typing').onmessage = event => {{ event.target.close(); {leave} }}"
    await agent.go(site.page(f"<script>{script}</script>"))
    form = "<title>Form</title><input autofocus onkeydown=\"new BroadcastChannel('typing').postMessage(localStorage.typed = performance.now())\">"
    await agent.tabs(action="new", url=site.page(form))
    await screen.press("Form", "a")
    await screen.type(text := "0123456789" * 30)
    await eventually(lambda: bed.query("SELECT * FROM jar_entries WHERE key LIKE '%token%'"))
    await screen.press("Form", "z")
    typed = await eventually(lambda: agent.js("document.querySelector('input').value.match(/.*z/)?.[0]"))
    assert typed == f"a{text}z"


async def test_closing_the_window_is_a_stop_and_a_kill_is_not(screen, bed, site):
    bed.configure(sleep_after=0.5, memory_budget=1)
    agent = await bed.agent(env=screen.variables)
    launched = await agent.on_profile("desk")
    await agent.go(site / "login?user=ada")
    await agent.wait_for(time=6)  # Long enough for a headless one to sleep, and to be recycled.
    assert (await agent.instance())["browser_pid"] == launched["browser_pid"]
    await kill(agent, "browser")
    assert "restarted" in await agent.snapshot()

    await screen.press("Me", "ctrl+shift+w")
    await eventually(lambda: not bed.status()["instances"] and not bed.processes())
    assert "window was closed" in await agent.fails("instance_stopped", "browser_snapshot")
    assert not bed.processes()
    await agent.launch_browser(profile_alias="desk")
    assert "User ada" in await agent.go(site / "me")


async def test_a_scratch_window_that_is_closed_stays_closed(screen, bed, site):
    agent = await bed.agent(env=screen.variables)
    await agent.go(site / "me")
    await screen.press("Me", "ctrl+shift+w")
    await eventually(lambda: not any(session["tabs"] for session in bed.status()["sessions"]))
    assert (await agent.attempt("browser_click", element="User"))[0]
    assert "User nobody" in await agent.go(site / "me")
    assert (await agent.instance())["restarts"] == 0


@pytest.mark.parametrize("flags", [[], ["--chrome-arg=--keep-alive-for-test"]], ids=["linux", "as on macos"])
async def test_login_opens_a_window_and_keeps_what_was_done_in_it(screen, bed, site, flags):
    with bed.start(
        *flags, "login", "new", site / "login?user=person", env=screen.variables, stderr=subprocess.PIPE
    ) as login:
        assert "Sign in" in await asyncio.to_thread(login.stderr.readline)
        await screen.press("Me", "ctrl+shift+w")
        assert await asyncio.to_thread(login.wait) == 0
    assert "User person" in await (await bed.agent("--profile", "new")).go(site / "me")
