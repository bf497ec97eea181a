"""The dashboard in a real browser, and what monitoring reads."""

import asyncio
import os

import pytest
from browserfleet.supervisor.browsers import find_browser
from harness import eventually
from harness.faults import kill
from playwright.async_api import async_playwright, expect
from prometheus_client.parser import text_string_to_metric_families

expect.set_options(timeout=60_000)
HOSTILE = "<img src=x onerror=window.hacked=1>"
CHALLENGE = f"""<title>{HOSTILE}</title><body style="margin: 0"><form onsubmit="event.preventDefault(); confirm('Sure?') && this.after('Solved ' + answer.value)">
  <input id=answer aria-label=Answer style="position: fixed; left: 60vw; top: 60vh; width: 20vw; height: 20vh"></form>"""


@pytest.fixture
async def page():
    async with async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=find_browser(os.environ["PATH"], prefer_shell=True))
        yield await browser.new_page()
        await browser.close()


async def test_a_person_takes_over_by_keyboard_and_hands_back(page, bed, site):
    agent = await bed.agent("--session", HOSTILE)
    await agent.go(site.page(CHALLENGE))
    await page.goto(await bed.cli("dashboard", "--no-open"))
    card = page.locator("#sessions button")
    await expect(card.locator(".title")).to_have_text(HOSTILE)
    await expect(card.locator("img")).to_have_js_property("naturalWidth", 1280)
    assert "token" not in page.url
    await agent.fails("timeout", "browser_request_human", reason="Anyone?", timeout=0.1)
    await expect(card.locator(".title")).to_have_text("Anyone?")

    asking = asyncio.create_task(agent.request_human(reason="Please solve it"))
    await expect(card).to_contain_text("Please solve it")
    await expect(card).to_contain_text("needs a person")
    for key in ("Tab", "Enter", "Enter"):
        await page.keyboard.press(key)
    await eventually(lambda: bed.status()["sessions"][0]["held"])
    held = asyncio.create_task(agent.js("answer.value"))
    box = await page.locator("#screen").bounding_box()
    await page.mouse.click(box["x"] + 0.7 * box["width"], box["y"] + 0.7 * box["height"])
    await page.keyboard.type("Ab 7x")
    for key in ("Backspace", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator("#page-dialog")).to_contain_text("Sure?")
    await page.get_by_role("button", name="Accept").click()
    await expect(page.locator("#page-dialog")).to_be_hidden()
    assert not asking.done() and not held.done()
    await page.locator("#screen").press("Shift+Escape")
    await page.keyboard.press("Enter")
    assert "Solved Ab 7" in await asking and await held == "Ab 7"

    await kill(agent, "browser")
    await expect(page.locator("#timeline")).to_contain_text("The browser was killed")
    await expect(page.locator("#timeline")).to_contain_text("browser_request_human: timeout")
    await page.keyboard.press("Escape")
    await expect(page.locator("#instances td").nth(5)).to_have_text("1")
    await expect(page.locator("#instances td").nth(4)).to_contain_text("MB")
    assert not await page.evaluate("window.hacked")


async def test_a_request_for_a_person_outlives_its_call(bed, site):
    origin = (await bed.serve()).removesuffix("/mcp")
    person = bed.http(await bed.cli("token", "create", "--admin"))
    agent = await bed.agent()
    await agent.go(site / "me")
    asking = asyncio.create_task(agent.request_human(reason="Please"))
    await eventually(lambda: bed.status()["sessions"][0]["needs_person"])
    asking.cancel()
    await agent.snapshot()
    (session,) = bed.status()["sessions"]
    assert session["needs_person"] == "Please"
    for step in ("take-over", "hand-back"):
        assert (await person.post(f"{origin}/api/sessions/{session['id']}/{step}")).is_success
    assert "handed it back" in await agent.request_human(reason="Please", timeout=0.1)
    await agent.fails("timeout", "browser_request_human", reason="Once more", timeout=0.1)
    await agent.go(site / "me")
    assert bed.status()["sessions"][0]["needs_person"] is None


async def test_health_is_open_and_the_rest_needs_an_admin_token(page, bed, site):
    origin = (await bed.serve()).removesuffix("/mcp")
    admin, limited = [await bed.cli("token", "create", *flags) for flags in (["--admin"], [])]
    agent = await bed.agent()
    await agent.go(site / "me")
    await kill(agent, "worker")
    await agent.fails("not_found", "browser_click", element="Nothing")
    assert (await bed.http(None).get(f"{origin}/healthz")).json() == {"status": "ok"}
    for path in ("metrics", "api/fleet"):
        assert [(await bed.http(token).get(f"{origin}/{path}")).status_code for token in (None, limited)] == [401, 403]
    session = bed.status()["sessions"][0]["id"]
    assert (
        "Take over first"
        in (await bed.http(admin).post(f"{origin}/api/sessions/{session}/input", json={"kind": "down"})).text
    )

    families = text_string_to_metric_families((await bed.http(admin).get(f"{origin}/metrics")).text)
    values = {
        (each.name.removeprefix("browserfleet_"), *sorted(each.labels.values())): each.value
        for family in families
        for each in family.samples
    }
    assert values["calls_total", "browser_click", "not_found"] == values["call_seconds_count", "browser_navigate"] == 1
    assert values["restarts_total", "The worker was killed by SIGKILL"] == values["instances", "running"] == 1
    assert values["memory_bytes", "1", "1"] > 5e7 and values["queued", "sessions"] == 0

    await page.goto(f"{origin}/dashboard")
    await page.get_by_label("Admin token").fill(limited)
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("no admin token")
    await page.get_by_label("Admin token").fill(admin)
    await page.keyboard.press("Enter")
    await expect(page.locator("#sessions")).to_contain_text("/me")
