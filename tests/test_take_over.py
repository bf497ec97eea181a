"""A person drives a session's tab from the dashboard."""

import asyncio
import contextlib
import re

import pytest
from browserfleet.supervisor.access import handover as handovers
from browserfleet.supervisor.client import FleetError
from harness import eventually
from harness.console import PHONE, Console, at
from harness.faults import kill
from harness.screen import Screen
from playwright.async_api import expect
from starlette.responses import Response

FIELD = f"<form onsubmit='event.preventDefault(); sent.push(field.value)'><input id=field aria-label=Field {at(0.5, 0.5)}></form><script>sent = []</script>"


@pytest.fixture
async def agent(bed):
    return await bed.agent()


async def asks(bed, agent):
    asking = asyncio.create_task(agent.request_human(reason="Please sign in"))
    await eventually(lambda: bed.status()["sessions"][0]["needs_person"])
    return asking


async def test_text_a_list_and_a_file(console, bed, agent, site):
    await console.signs_a_form(bed, agent, site)


@pytest.mark.linux
@pytest.mark.slow
async def test_the_same_in_a_window(console, bed, site):
    with contextlib.closing(Screen()) as screen:
        await console.signs_a_form(bed, await bed.agent(env=screen.variables), site)
        await bed.cli("stop")


@pytest.mark.parametrize("opened_by", ["person", "agent"])
async def test_a_popup_is_followed_and_its_opener_comes_back(console, bed, agent, site, opened_by):
    popup = site.page(
        f"<title>Provider</title><button {at(0.5, 0.5)} onclick=\"opener.out.innerText = 'Signed in'; window.close()\">Allow</button>"
    )
    shop = site.page(
        f"<title>Shop</title><p id=out></p><button {at(0.5, 0.5)} onclick=\"window.open('{popup}', '', 'width=500,height=400')\">Sign in</button>"
    )
    await agent.go(shop)
    if opened_by == "agent":
        await agent.click(element="Sign in")
        await agent.tabs(action="select", index=1)
    asking = await asks(bed, agent)
    await console.take_over(bed)
    if opened_by == "person":
        await console.click(0.5, 0.5)
    await console.is_live(popup)
    for title, url in [("Shop", shop), ("Provider", popup)]:
        await console.page.get_by_role("tab", name=title).click()
        await console.is_live(url)
    await console.click(0.5, 0.5)
    await console.is_live(shop)
    await console.press("Hand back")
    assert "Signed in" in await asking


async def test_a_list_in_a_frame_and_a_calendar_choose_and_nothing_under_them_is_clicked(console, bed, agent, site):
    inner = site.page(
        f"<select {at(0.5, 0.2)} onchange='parent.postMessage(this.value, `*`)'><option>One<optgroup label=More><option disabled>Two<option>Three</select>",
        elsewhere=True,
    )
    await agent.go(
        site.page(f"""<body style="margin: 0" onclick="heard.push(event.target.id)"><iframe src="{inner}" style="width: 100vw; height: 50vh; border: 0"></iframe>
      <input type=date id=day value=2027-01-05 {at(0.5, 0.6)} onchange="heard.push(this.value)"><script>heard = []; onmessage = ({{data}}) => heard.push(data)</script>""")
    )
    await console.take_over(bed)
    await console.click(0.5, 0.1)
    await expect(console.page.get_by_role("option", name="Two")).to_be_disabled()
    await console.page.keyboard.press("ArrowDown")
    await console.page.keyboard.press("Enter")
    await console.click(0.573, 0.6)
    calendar = console.page.locator("#picker input")
    await expect(calendar).to_have_value("2027-01-05")
    await calendar.fill("2027-03-15")
    await console.press("Set")
    await console.press("Hand back")
    assert await agent.js("heard") == ["Three", "day", "2027-03-15"]


async def test_a_password_that_a_person_types_is_masked(console, bed, agent, site):
    login = site.route(lambda _: Response(status_code=204))
    await agent.go(
        site.page(f"""<form onsubmit="event.preventDefault(); fetch('{login}?p=' + p.value, {{method: 'POST', body: new URLSearchParams({{p: p.value}})}}); p.value = ''">
      <input type=password id=p {at(0.5, 0.5)}></form><p>A correct answer</p>""")
    )
    await console.take_over(bed)
    await console.click(0.5, 0.5)
    for password in ("correct-horse", "battery-staple"):
        await console.page.keyboard.type(password + "x")
        for key in ("Backspace", "Enter"):
            await console.page.keyboard.press(key)
    await console.press("Hand back")
    listed = await agent.network_requests()
    numbers = re.findall(r"^(\d+)\. \[POST\]", listed.text, re.MULTILINE)
    shown = "".join([listed.text, *[(await agent.network_request(index=number)).text for number in numbers]])
    assert len(numbers) == 2 and "horse" not in shown and "staple" not in shown
    assert "A correct answer" in await agent.snapshot()


async def test_pastes_composed_text_and_keys_arrive_whole_and_in_order(console, bed, agent, site):
    page = console.page
    await agent.go(
        site.page(FIELD.replace("<input", "<input oninput='for (const end = Date.now() + 20; Date.now() < end;);'"))
    )
    await console.take_over(bed)
    await console.click(0.5, 0.5)
    code = "0123456789abcdef" * 4
    await page.evaluate("(text) => navigator.clipboard.writeText(text)", code + "\n")
    for key in ("Control+v", "Enter", "Control+a", "Shift+Insert"):
        await page.keyboard.press(key)
    devtools = await page.context.new_cdp_session(page)
    for key, steps, text in [("Dead", ["´"], "é"), ("Process", ["n", "に", "にほ"], "日本")]:  # noqa: RUF001
        await devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229})
        for step in steps:
            await devtools.send(
                "Input.imeSetComposition", {"text": step, "selectionStart": len(step), "selectionEnd": len(step)}
            )
        await devtools.send("Input.insertText", {"text": text})
    await page.keyboard.press("Enter")
    await console.press("Hand back")
    assert await agent.js("sent") == [code, code + "é日本"]


async def test_one_viewer_drives_and_the_others_watch(console, bed, agent, site):
    await agent.go(site.page(FIELD))
    await console.take_over(bed)
    second = Console(await console.page.context.new_page())
    await second.open_first(bed, link=console.link)
    await expect(second.page.locator("#live-note")).to_contain_text("Someone else is driving")
    await second.press("Close")
    await console.click(0.5, 0.5)
    await console.page.keyboard.type("first")

    await second.page.locator("#sessions button").click()
    await expect(second.page.locator("#live-note")).to_contain_text("Someone else is driving")
    await second.press("Take over")
    await second.press("Take over from them")
    await expect(console.page.get_by_role("alert")).to_contain_text("Someone else has taken over")
    await second.press("Hand back")
    assert await agent.js("field.value") == "first"
    await expect(console.page.get_by_role("alert")).to_contain_text("Someone else has taken over")
    await console.press("Dismiss")
    await expect(console.page.locator("#errors li")).to_have_count(0)


async def test_answers_from_before_the_take_over_cost_no_letter(console, bed, agent, site):
    await agent.go(site.page(FIELD))
    await agent.click(element="Field")
    await console.open_first(bed)
    held_back = []
    release = asyncio.Event()

    async def delay(route):
        response = await route.fetch()
        held_back.append(route)
        await release.wait()
        await route.fulfill(response=response)

    await console.page.route(re.compile(r"/api/fleet|/view"), delay)
    await eventually(lambda: len(held_back) == 2)
    await console.press("Take over")
    await console.page.keyboard.type("ab")
    await eventually(lambda: bed.status()["sessions"][0]["held"])
    release.set()
    await console.page.keyboard.type("cdefghijklmnop", delay=30)
    await console.press("Hand back")
    assert await agent.js("field.value") == "abcdefghijklmnop"
    await console.page.unroute_all(behavior="ignoreErrors")


@pytest.mark.parametrize("victim", ["browser", "worker"])
async def test_the_page_is_restored_for_a_person_while_the_agent_waits(console, bed, agent, site, victim):
    await agent.go(site.page(FIELD))
    await agent.type(element="Field", text="Before")
    asking = await asks(bed, agent)
    await kill(agent, victim)
    await console.take_over(bed)
    await console.click(0.56, 0.5)
    await console.page.keyboard.type(" and after")
    await console.press("Hand back")
    reply = await asking
    assert "Before and after" in reply and f"The {victim} was killed" in reply


async def test_a_batch_is_held_between_its_steps_past_its_deadline(console, bed, site):
    agent = await bed.agent("--timeout-call", 1500)
    await agent.go(site.page(FIELD))
    await console.open_first(bed)
    steps = [("browser_wait_for", {"time": 2}), ("browser_type", {"element": "Field", "text": "agent", "submit": True})]
    batch = asyncio.create_task(agent.batch(steps=[{"tool": tool, "arguments": each} for tool, each in steps]))
    await eventually(lambda: bed.status()["sessions"][0]["running"])
    await console.press("Take over")
    await eventually(lambda: bed.status()["sessions"][0]["running"][0]["seconds"] > 6)
    await console.click(0.5, 0.5)
    await console.page.keyboard.type("person\n")
    await console.press("Hand back")
    assert "A person drove" in await batch
    assert await agent.js("sent") == ["person", "agent"]


async def test_a_prompt_has_its_default_and_only_hand_back_answers_a_request(console, bed, agent, site):
    page = console.page
    await agent.go(
        site.page(
            f"<button {at(0.5, 0.5)} onclick=\"answers.push(prompt('Name?', 'Ada'))\">Ask</button><script>answers = []</script>"
        )
    )
    asking = await asks(bed, agent)
    await console.take_over(bed)
    for typed, key in [("Bo", "Enter"), ("", "Enter"), ("Cy", "Escape")]:
        await console.is_live()
        await console.click(0.5, 0.5)
        await expect(page.get_by_label("Answer")).to_be_focused()
        await expect(page.get_by_label("Answer")).to_have_value("Ada")
        await page.keyboard.type(typed)
        await page.keyboard.press(key)
        await expect(page.locator("#page-dialog")).to_be_hidden()
    await console.is_live()
    for _ in range(3):
        await page.keyboard.press("Escape")
    await console.press("Close")
    await eventually(lambda: not bed.status()["sessions"][0]["held"])
    assert bed.status()["sessions"][0]["needs_person"] and not asking.done()
    await console.press("Open")
    await console.press("Take over")
    await console.press("Hand back")
    assert "has handed it back" in await asking and await agent.js("answers") == ["Bo", "Ada", None]


async def test_a_person_who_stays_away_has_not_handed_back(monkeypatch):
    monkeypatch.setattr(handovers, "LEASE_SECONDS", -1)
    handover = handovers.Handover(lambda _: None)
    asking = asyncio.create_task(handover.ask("Help", 0.05))
    await eventually(lambda: handover.reason)
    handover.take("viewer")
    handover.expire()
    with pytest.raises(FleetError, match="left without handing back"):
        await asking
    assert handover.reason == "Help" and not handover.held


async def test_a_finger_taps_swipes_and_brings_up_the_keyboard(browser, bed, agent, site):
    await agent.go(site.page(FIELD + "<div style='height: 5000px'></div>"))
    async with await browser.new_context(**PHONE) as context:
        console = Console(page := await context.new_page())
        await console.take_over(bed)
        await page.touchscreen.tap(*await console.point(0.5, 0.5))
        await page.get_by_role("button", name="Keyboard").tap()
        await expect(page.locator("#keys")).to_be_focused()
        devtools = await context.new_cdp_session(page)
        await devtools.send("Input.insertText", {"text": "phonee"})
        await page.evaluate("document.execCommand('delete')")  # As a phone's Backspace does, with no key event.
        await page.get_by_role("button", name="Enter").tap()
        for kind, height in [("touchStart", 0.9), ("touchMove", 0.6), ("touchMove", 0.4), ("touchEnd", None)]:
            points = [dict(zip("xy", await console.point(0.2, height), strict=True))] if height else []
            await devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        await console.press("Hand back")
        assert await agent.js("sent") == ["phone"]

        async def has_scrolled_half_a_screen():
            return 340 < await agent.js("scrollY") < 380

        await eventually(has_scrolled_half_a_screen, 10)
