"""An action with a `once` key happens once at most, and one that is cut short says what is known of it."""

import asyncio
import contextlib
import json
import sqlite3

import pytest
from browserfleet.supervisor.client import ClientSettings, Fleet, UnknownOutcome
from harness import eventually
from harness.faults import kill, kill_everything, kill_renderers, victim
from harness.till import Till

pytestmark = pytest.mark.linux
REPEATED = "was already used, so nothing was done now"


@pytest.fixture
def shop(site):
    shop = Till(site)
    yield shop
    shop.answer()


async def test_a_key_gives_the_recorded_reply_and_does_nothing(agent, shop):
    await agent.go(shop.url)
    first = await agent.click(element="Buy", once="order")
    again = await agent.click(element="Buy", once="order")
    assert "Order 1" in first and REPEATED not in first
    assert REPEATED in again and again.text.endswith(first.text)
    assert "Order 2" in await agent.click(element="Buy", once="another")
    assert shop.orders == 2


async def test_concurrent_calls_with_one_key_act_once(agent, shop):
    await agent.go(shop.url)
    replies = await asyncio.gather(*(agent.click(element="Buy", once="order") for _ in range(4)))
    assert all("Order 1" in reply for reply in replies)
    assert sum(REPEATED in reply for reply in replies) == 3
    assert shop.orders == 1


async def test_a_key_belongs_to_its_session(agent, shop):
    for each in (agent, agent.named("another buyer")):
        await each.go(shop.url)
        await each.click(element="Buy", once="order")
    await agent.named("another buyer").close()
    assert shop.orders == 2


async def test_a_key_with_other_arguments_is_refused_with_what_it_did(agent, shop):
    page = await agent.go(shop.url)
    await agent.click(element="Buy", once="order")
    assert "Order 1" in await agent.fails("conflict", "browser_click", ref=page.ref("Buy"), once="order")
    await agent.fails("conflict", "browser_hover", element="Buy", once="order")
    assert shop.orders == 1


async def test_a_call_that_did_nothing_leaves_its_key(agent, shop, site):
    await agent.fails("tab_gone", "browser_press_key", key="Enter", once="k")
    old = await agent.go(shop.url)
    await agent.go(site.page("<select aria-label=Size><option>S</select><input aria-label=Name disabled>"))
    await agent.fails("stale_ref", "browser_click", ref=old.ref("Buy"), once="k")
    await agent.fails("not_found", "browser_handle_dialog", accept=True, once="k")
    await agent.fails("not_found", "browser_select_option", element="Size", values=["XL"], once="k")
    await agent.fails("invalid_argument", "browser_press_key", key="NoSuchKey", once="k")
    await agent.fails("navigation_failed", "browser_navigate", url="http://127.0.0.1:1/", once="k")
    steps = [{"tool": "browser_snapshot"}, {"tool": "browser_click", "arguments": {"ref": old.ref("Buy")}}]
    await agent.fails("stale_ref", "browser_batch", steps=steps, once="k")
    await agent.go(shop.url)
    assert REPEATED not in await agent.click(element="Buy", once="k")
    assert shop.orders == 1


async def test_a_call_that_failed_after_it_acted_is_not_repeated(agent, shop):
    await agent.go(shop.url)
    steps = [{"tool": "browser_click", "arguments": {"element": "Buy"}}, {"tool": "browser_handle_dialog"}]
    steps[1]["arguments"] = {"accept": True}
    script = "async () => { await buy(); throw new Error('late') }"
    for expected in (False, True):
        batch = await agent.fails("not_found", "browser_batch", steps=steps, once="batch")
        thrown = await agent.fails("script_error", "browser_evaluate", function=script, once="script")
        assert (REPEATED in batch) == (REPEATED in thrown) == expected
    assert shop.orders == 2


async def test_a_key_is_refused_where_it_would_mean_nothing(agent):
    await agent.fails("invalid_argument", "browser_snapshot", once="k")
    await agent.fails("invalid_argument", "browser_close", once="")
    step = {"tool": "browser_click", "arguments": {"element": "Buy", "once": "k"}}
    assert "to the batch" in await agent.fails("invalid_argument", "browser_batch", steps=[step])


async def test_an_action_that_needed_no_browser_uses_its_key_too(agent, site):
    await agent.close(once="tidy")
    await agent.go(site / "me")
    assert REPEATED in await agent.close(once="tidy")
    assert "User nobody" in await agent.snapshot()


async def test_the_other_dialect_and_the_shell_take_keys(shared_bed, shop):
    agent = await shared_bed.agent("--tools", "devtools", "--session", "dialects")
    await agent.call("navigate_page", url=shop.url)
    for _ in range(2):
        await agent.call("evaluate_script", function="() => buy()", once="script")
    arguments = ("call", "browser_click", "element=Buy", "once=shell", "session=dialects")
    assert REPEATED not in await shared_bed.cli(*arguments)
    assert REPEATED in await shared_bed.cli(*arguments)
    assert shop.orders == 2
    await agent.leave()


async def test_the_journal_holds_no_password_or_card(bed, site):
    agent = await bed.agent()
    password, card, code = "hunter-two-22", "4242 4242 4242 4242", "7319"
    await agent.go(
        site.page("""<input type=password aria-label=Password id=p><input aria-label=Card autocomplete=cc-number id=c>
          <input aria-label=Code autocomplete=cc-csc><button onclick="this.after(c.value, ' ', p.value);
          fetch(`/submit?${new URLSearchParams({p: p.value, c: c.value})}`, {method: 'POST'})">Pay</button>""")
    )
    for name, text in {"Password": password, "Card": card, "Code": code}.items():
        await agent.type(element=name, text=text, once=name)
    await agent.click(element="Pay", once="pay")
    read = await agent.evaluate(function="() => [p.value, c.value.replaceAll(' ', '')]", once="read")
    assert read.value[0] == password
    texts = bed.query("SELECT facts, reply FROM steps") + bed.query("SELECT reply FROM once_keys")
    stored = json.dumps(texts)
    assert "/submit?p=" in stored and "Typed" in stored
    assert [each for each in (password, "4242", code) if each in stored] == []


@pytest.mark.slow
async def test_a_named_sessions_key_outlives_everything_until_the_session_is_ended(bed, shop):
    bed.configure(session_idle=2)
    agent = await bed.agent("--session", "nightly")
    await agent.go(shop.url)
    await agent.click(element="Buy", once="order")
    await agent.leave()
    kill_everything(bed)
    agent = await bed.agent("--session", "nightly", "--structured")
    await eventually(lambda: not bed.query("SELECT * FROM sessions"))
    await bed.cli("stop")
    again = await agent.click(element="Buy", once="order")
    assert "Order 1" in again and again.data["recorded"] and again.data["actions"][0]["kind"] == "clicked"
    assert not bed.status()["instances"] and shop.orders == 1
    async with Fleet(home=bed.home.root) as fleet:
        await fleet.end_session("nightly")
    await agent.go(shop.url)
    assert "Order 2" in await agent.click(element="Buy", once="order")


async def _kill(agent, name):
    if name != "renderer":
        return await kill(agent, name)
    await kill_renderers(agent)
    return None


@pytest.mark.parametrize(
    "name", ["worker", *(pytest.param(each, marks=pytest.mark.slow) for each in ("browser", "driver", "renderer"))]
)
async def test_an_unknown_outcome_says_what_is_known_and_stays_unknown(bed, shop, name):
    agent = await bed.agent("--structured", "--timeout-settle", 25_000)
    await agent.go(shop.url)
    shop.hold()
    buying = asyncio.create_task(agent.fails("outcome_unknown", "browser_click", element="Log and buy", once="order"))
    await eventually(lambda: shop.orders and "/buy" in str(bed.query("SELECT facts FROM steps")))
    await _kill(agent, name)
    for reply in (
        await buying,
        await agent.fails("outcome_unknown", "browser_click", element="Log and buy", once="order"),
    ):
        assert "the page received it" in reply
        assert f"POST {shop.log_url} (status 201), POST {shop.buy_url} (" in reply
        assert reply.data["outcome"]["input"] == "received"
        requests = [(each["url"], each["status"]) for each in reply.data["outcome"]["requests"]]
        assert requests == [(shop.log_url, 201), (shop.buy_url, None)]
    assert shop.orders == 1


async def test_a_timeout_names_the_form_that_was_sent(shared_bed, shop):
    settings = ClientSettings(timeout_call=3_000, timeout_navigation=60_000, headless=True)
    async with Fleet(home=shared_bed.home.root, settings=settings) as fleet:
        await fleet.browser_navigate(shop.url)
        shop.hold()
        for _ in range(2):
            with pytest.raises(UnknownOutcome, match="timeout") as caught:
                await fleet.browser_click(element="Send form", once="form")
            assert [each["url"] for each in caught.value.outcome["requests"]] == [shop.buy_url]
    assert shop.orders == 1


@pytest.mark.parametrize("name", ["worker", pytest.param("renderer", marks=pytest.mark.slow)])
async def test_a_call_that_was_waiting_for_its_target_runs_after_the_recovery(bed, shop, name):
    agent = await bed.agent("--timeout-action", 25_000)
    await agent.go(shop.url)
    worker = await victim(agent, "worker")
    await agent.js("shut()")
    buying = asyncio.create_task(agent.click(element="Buy"))
    await asyncio.sleep(1)  # Nothing outside shows that the worker is waiting; the call runs either way.
    await _kill(agent, name)
    assert "Order 1" in await buying
    assert shop.orders == 1 and (name == "renderer") == (worker == await victim(agent, "worker"))


async def test_an_action_with_a_key_does_not_begin_unless_the_journal_is_written(bed, shop):
    agent = await bed.agent()
    await agent.go(shop.url)
    with contextlib.closing(sqlite3.connect(bed.home.registry, isolation_level=None)) as registry:
        registry.execute("ALTER TABLE steps RENAME COLUMN facts TO unwritable")
        assert "Nothing was done" in await agent.fails("storage_error", "browser_click", element="Buy", once="order")
        assert shop.orders == 0
        assert "Order 1" in await agent.click(element="Buy")
        registry.execute("ALTER TABLE steps RENAME COLUMN unwritable TO facts")
    assert "Order 2" in await agent.click(element="Buy", once="order")
