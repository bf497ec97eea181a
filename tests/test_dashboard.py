"""The dashboard in a real browser, and what monitoring reads."""

import asyncio
import json
import re
import subprocess

import pytest
from harness import eventually
from harness.console import PHONE
from harness.faults import kill, supervisor_of
from playwright.async_api import expect
from prometheus_client.parser import text_string_to_metric_families

HOSTILE = "<img src=x onerror=window.hacked=1>"
CHALLENGE = f"""<title>{HOSTILE}</title><body style="margin: 0"><form onsubmit="event.preventDefault(); confirm('Sure?') && this.after('Solved ' + answer.value)">
  <input id=answer aria-label=Answer style="position: fixed; left: 60vw; top: 60vh; width: 20vw; height: 20vh"></form>"""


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
    moving = asyncio.create_task(agent.switch_browser_instance(instance_id=1))
    box = await page.locator("#screen").bounding_box()
    await page.mouse.click(box["x"] + 0.7 * box["width"], box["y"] + 0.7 * box["height"])
    await page.keyboard.type("Ab 7x")
    for key in ("Backspace", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator("#page-dialog")).to_contain_text("Sure?")
    await page.get_by_role("button", name="Accept").click()
    await expect(page.locator("#page-dialog")).to_be_hidden()
    assert not asking.done() and not held.done() and not moving.done()
    await page.locator("#screen").press("Shift+Escape")
    await expect(page.locator("#tabs")).not_to_contain_text("dialog")
    await expect(page.locator("#control")).to_be_focused()
    await page.keyboard.press("Enter")
    assert "Solved Ab 7" in await asking and await held == "Ab 7" and await moving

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


def card(page, name):
    return page.locator("#sessions li").filter(has=page.locator(".name", has_text=re.compile(f"^{name}$")))


async def test_a_first_visit_says_what_to_try(page, bed):
    link = await bed.cli("dashboard", "--no-open")
    origin = link.partition("/dashboard")[0]
    await page.goto(link)
    await page.goto(origin)
    await expect(page.locator("#first-visit")).to_contain_text(f"{origin}/mcp")
    await expect(page.locator("#try-command")).to_contain_text(f"--home {bed.home.root} call browser_navigate")


async def test_cards_tell_failures_dialogs_titles_and_sleep_and_are_searched(page, bed, site):
    bed.configure(sleep_after=8)
    agent = await bed.agent()
    long = "a-very-long-name-that-many-sessions-of-one-job-have-in-common-"
    await agent.named(long + "2").go(
        site.page("<title>Before</title><script>setTimeout(() => document.title = 'After', 1500)</script>")
    )
    await agent.named(long + "10").go(site.page("<button disabled>Pay</button>"))
    await agent.named(long + "10").fails("not_actionable", "browser_click", element="Pay")
    await agent.named("asks").go(site.page("<button onclick=\"confirm('Really?')\">Go</button>"))
    await agent.named("asks").click(element="Go")
    await page.goto(await bed.cli("dashboard", "--no-open"))
    await expect(card(page, "asks").locator(".badge")).to_have_text("dialog open")
    await expect(card(page, "asks").locator(".detail")).to_have_text("Really?")
    await expect(card(page, long + "2").locator(".title")).to_have_text("After")
    await expect(card(page, long + "10").locator(".detail")).to_contain_text('button "Pay" is disabled')
    await expect(page.locator("#sessions .name")).to_have_text([long + "2", long + "10", "asks"])
    assert await page.locator("#sessions .name").evaluate_all(
        "all => all.every((each) => each.scrollWidth <= each.clientWidth)"
    )

    await page.get_by_role("button", name="Failed 1", exact=True).click()
    await expect(page.locator("#sessions .name")).to_have_text([long + "10"])
    await page.get_by_role("button", name="All 3").click()
    await page.get_by_label("Search sessions").fill("after COMMON")
    await expect(page.locator("#sessions .name")).to_have_text([long + "2"])
    await expect(card(page, long + "2").locator(".badge")).to_have_text("asleep")
    await expect(card(page, long + "2").locator(".age")).to_contain_text("Picture from")


async def test_a_session_is_looked_into_exported_and_ended_and_its_history_stays(page, bed, site):
    agent = await bed.agent("--session", "nightly")
    await agent.go(site.page("<ul><li>Nails <button disabled>Order</button><li>Bolts <button>Order</button></ul>"))
    await agent.fails("not_actionable", "browser_click", ref="li:first-child button")
    waiting = asyncio.create_task(agent.attempt("browser_wait_for", text="Never", time=100))
    await page.goto(await bed.cli("dashboard", "--no-open"))
    await card(page, "nightly").click()
    await expect(page.locator("#timeline li").first).to_contain_text("browser_wait_for: running")
    await page.get_by_role("button", name="End", exact=True).click()
    await page.get_by_role("button", name="End session").click()
    assert "An operator ended the session" in (await waiting)[1]
    await expect(page.locator("#live-badge")).to_have_text("ended")
    await expect(page.locator("#screen")).to_be_hidden()

    await page.get_by_role("button", name="Close").click()
    await page.get_by_role("link", name="History").first.click()
    await page.get_by_label("Outcome").select_option("failed")
    await page.get_by_role("button", name="nightly").click()
    failed = page.locator("#timeline > li", has_text="not_actionable")
    await failed.locator("summary").click()
    await expect(failed.locator("dl")).to_contain_text('button "Order" in "Nails"')
    await expect(failed.locator("pre")).to_contain_text("is disabled")
    await expect(failed.locator("img")).to_have_js_property("naturalWidth", 1280)
    await expect(failed.locator(".took")).to_have_text(re.compile(r"^\d+(\.\d)? s$"))
    async with page.expect_download() as saving:
        await page.get_by_label("Export").select_option("json")
    assert json.loads((await (await saving.value).path()).read_text())["steps"][0]["tool"] == "browser_navigate"


async def test_instances_are_restarted_stopped_and_woken_and_profiles_and_queues_show(page, bed, site):
    bed.configure(max_sessions=1, queue_wait=120)
    agent = await bed.agent("--session", "first")
    first = await agent.on_profile("shop", proxy_bypass="x")
    await agent.add_account(
        profile_alias="shop", username="ada", secrets=[{"name": "password", "value": "hunter22"}], origins=[site.origin]
    )
    await agent.go(site / "login?user=ada")
    queued = asyncio.create_task(agent.named("second").go(site / "me"))
    await page.goto(await bed.cli("dashboard", "--no-open"))
    await expect(page.locator("#queue")).to_contain_text(re.compile(r"second \(.*--max-sessions"))
    await page.get_by_role("link", name="Profiles").click()
    await expect(page.locator("#profiles .accounts")).to_have_text("ada (password)")

    await page.get_by_role("link", name="Instances").click()
    await page.get_by_role("button", name="Restart instance 1").click()
    await page.locator("#confirm-yes").click()
    await eventually(lambda: bed.status()["instances"][0]["browser_pid"] not in (None, first["browser_pid"]))
    reply = await agent.snapshot()
    assert "An operator restarted instance 1" in reply and "User ada" in reply
    await page.get_by_role("button", name="Stop instance 1").click()
    await page.locator("#confirm-yes").click()
    await queued
    assert "operator stopped it" in await agent.fails("instance_stopped", "browser_snapshot")


async def test_a_sleeping_session_is_woken_from_its_view(console, bed, site):
    bed.configure(sleep_after=2)
    agent = await bed.agent()
    await agent.go(site / "me")
    await eventually(lambda: bed.status()["instances"][0]["state"] == "sleeping")
    await console.open_first(bed, is_live=False)
    await expect(console.page.locator("#cover")).to_contain_text("asleep")
    await console.page.get_by_role("button", name="Wake it").click()
    await console.is_live()
    assert "has been woken" in await agent.snapshot()


async def test_a_request_is_noticed_anywhere_and_a_phone_fits(browser, bed, site):
    agent = await bed.agent()
    for number in range(4):
        await agent.named(f"{'long' * 20}{number}").go(site.page(f"<title>{'Title' * 40}</title>") + "?" + "x" * 300)
    await agent.create_browser_profile(alias="p" * 60, description="d" * 200)
    async with await browser.new_context(**PHONE) as context:
        page = await context.new_page()
        await page.goto(await bed.cli("dashboard", "--no-open"))
        await page.locator("#sessions li").nth(3).scroll_into_view_if_needed()
        await agent.named("long" * 20 + "0").fails(
            "timeout", "browser_request_human", reason="Solve " * 30, timeout=0.1
        )
        await expect(page.locator("#requests li")).to_be_in_viewport()
        await expect(page).to_have_title(re.compile(r"^\(1\) Needs a person"))
        for name, row in [
            ("History", "#past-sessions tr"),
            ("Instances", "#instances tr"),
            ("Profiles", "#profiles tr"),
            ("Sessions", ".card"),
        ]:
            await page.get_by_role("link", name=name).first.tap()
            await expect(page.locator(row).first).to_be_visible()
            assert await page.evaluate("[document.documentElement.scrollWidth, innerWidth]") == [390, 390], name
        await page.get_by_role("button", name="Open", exact=True).tap()
        for name in ("Close", "Take over"):
            await expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)


async def test_the_page_says_why_it_is_cut_off(browser, console, bed, site):
    page = console.page
    await (await bed.agent()).go(site / "me")
    await console.open_first(bed)
    alert = page.get_by_role("alert")
    link = await bed.cli("dashboard", "--no-open")
    await expect(alert).to_contain_text("has been replaced by a newer link")
    await expect(page.locator("#stage")).to_have_class("old")
    for token, problem in [("bf_abc…", "a character that no token has"), ("bf_abc", "mistyped")]:
        await page.get_by_label("Admin token").fill(token)
        await page.keyboard.press("Enter")
        await expect(alert).to_contain_text(problem)
    await (await page.context.new_page()).goto(link)
    await console.is_live()

    await bed.cli("stop")
    await expect(alert).to_contain_text("The supervisor does not answer")
    await expect(page.locator("#cover")).to_contain_text("Not connected")


@pytest.mark.parametrize("ending", ["stop", "terminate"])
async def test_a_call_that_waits_for_a_person_ends_with_an_error_when_the_server_stops(bed, site, ending):
    await bed.cli("call", "browser_navigate", f"url={site / 'me'}")
    waiting = bed.start(
        "call", "browser_request_human", "reason=Help", stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    await eventually(lambda: bed.status()["sessions"][0]["needs_person"])
    await (bed.cli("stop") if ending == "stop" else asyncio.to_thread(supervisor_of(bed).terminate))
    said, _ = await asyncio.to_thread(waiting.communicate, timeout=60)
    assert waiting.returncode == 1 and said.startswith("Error [") and "supervisor was stopped" in said
