"""A second crash, while the first is being healed, costs no more than the first."""

import asyncio
import threading

import pytest
from browserfleet.worker.checkpoints.documents import OfflinePages
from harness.faults import kill, kill_renderers
from playwright.async_api import Error
from starlette.responses import HTMLResponse, Response

pytestmark = [pytest.mark.linux, pytest.mark.extended]


async def test_a_tab_that_crashes_as_its_fields_are_put_back_is_reloaded(bed, site):
    agent, loop, kills_due = await bed.agent(), asyncio.get_running_loop(), []

    def edited(_):
        if kills_due:
            kills_due.pop()
            asyncio.run_coroutine_threadsafe(kill_renderers(agent), loop).result()
        return Response()

    tell = f"const request = new XMLHttpRequest(); request.open('GET', '{site.route(edited)}', false); request.send()"
    await agent.go(site.page(f'<input aria-label=Draft oninput="{tell}">'))
    await agent.type(element="Draft", text="unsaved")
    kills_due.append(True)
    await kill(agent, "browser")
    assert "unsaved" in await agent.snapshot()
    assert not kills_due


async def test_a_crash_ends_the_work_on_an_origins_storage(browser):
    context = await browser.new_context()
    async with OfflinePages(context, context.new_page).one() as page:
        await page.visit("http://127.0.0.1:1234")
        with pytest.raises(Error):
            await asyncio.wait_for(page.session.send("Page.crash"), 20)
    await context.close()


async def test_a_tab_that_is_not_back_yet_is_not_passed_off_as_blank(bed, site):
    agent, may_answer = await bed.agent("--timeout-call", 5000, "--timeout-settle", 300), threading.Event()

    async def page(_):
        await asyncio.to_thread(may_answer.wait, 60)
        return HTMLResponse("<h1>Slow</h1>")

    may_answer.set()
    await agent.go(url := site.route(page))
    may_answer.clear()
    await kill_renderers(agent)
    await agent.attempt("browser_snapshot")
    reply = await agent.tabs(action="list")
    may_answer.set()
    assert f"still being brought back to {url}" in reply
    await agent.wait_for(text="Slow")
    assert "brought back" not in await agent.snapshot()


async def test_a_run_of_restarts_does_not_push_a_sessions_own_notice_out(bed, site):
    bed.configure(max_sessions=1)
    agent = await bed.agent()
    evicted = agent.named("evicted")
    await evicted.go(site / "login?user=ada")
    await evicted.close()
    await agent.go(site / "me")
    for name in ("browser", "driver", "worker"):
        await kill(agent, name)
        await agent.snapshot()
    await agent.close()
    reply = await evicted.go(site / "me")
    assert reply.text.count("was restarted") == 3
    assert "closed to make room" in reply
