"""What is kept of each session, who may read it, and what is never kept."""

import asyncio
import contextlib
import json
import os
import sqlite3
import time

import pytest
from browserfleet.supervisor.browsers import find_browser
from harness import Bed, eventually
from harness.faults import has_ended, kill, kill_everything, supervisor_of
from harness.till import Till
from playwright.async_api import async_playwright

HOSTILE = "</pre><img src=x onerror=document.title=1><script>document.title=1</script>"


async def steps_of(bed, session):
    return json.loads(await bed.cli("history", session, "--json"))["steps"]


async def names(bed, *filters):
    return {each["name"] for each in json.loads(await bed.cli("history", "--json", *filters))["sessions"]}


def stored(bed):
    return b"".join(path.read_bytes() for path in bed.home.root.glob("history.db*"))


async def test_each_call_is_kept_with_its_target_reply_and_files_after_the_session(bed, site):
    agent = await bed.agent()
    url = site.page(f"""<title>Stock</title><a href="{site / "file"}">Report</a><input aria-label=Note>
      <ul><li>Nails <button>Order</button><li>Screws <button onclick="this.after('Ordered')">Order</button></ul>""")
    await agent.go(url)
    await agent.click(ref="li:nth-child(2) button")
    await agent.fails("not_found", "browser_click", element="Missing")
    await agent.fails("invalid_argument", "browser_click", element="Report", colour="red")
    batch = [
        ("browser_type", {"element": "Note", "text": "soon"}),
        ("browser_click", {"element": "Gone"}),
        ("browser_close", {}),
    ]
    await agent.fails("not_found", "browser_batch", steps=[{"tool": tool, "arguments": each} for tool, each in batch])
    await agent.click(element="Report")
    await agent.leave()
    await bed.cli("stop")

    (session,) = json.loads(await bed.cli("history", "--json"))["sessions"]
    assert session["ended"] and (session["steps"], session["failures"], session["last_outcome"]) == (6, 3, "ok")
    going, order, missing, refused, batch, download = await steps_of(bed, session["id"][:8])
    assert going["arguments"] == {"url": url} and going["title"] == "Stock" and going["caller"].startswith("MCP client")
    assert order["targets"][0]["words"] == 'button "Order" in "Screws"' and "Ordered" in order["reply"]
    assert order["url"] == url and order["ms"] > 0 and not order["picture"]
    assert missing["outcome"] == "not_found" and "matches no element" in missing["reply"] and missing["picture"]
    assert refused["outcome"] == "invalid_argument" and refused["arguments"]["element"] == "Report"
    assert [each["outcome"] for each in batch["steps"]] == ["ok", "not_found", "not_run"]
    assert batch["steps"][0]["arguments"]["text"] == "soon"
    assert download["files"][0].endswith("report.csv")
    assert 'browser_click button "Order" in "Screws"' in await bed.cli("history", session["name"])


@pytest.mark.linux
async def test_crashes_and_a_call_that_a_kill_cut_are_kept(bed, site):
    till = Till(site)
    agent = await bed.agent("--session", "night")
    await agent.go(till.url)
    await kill(agent, "browser")
    await agent.snapshot()
    await agent.leave()
    till.hold()
    buying = bed.start("call", "--session", "night", "browser_click", "element=Send form")
    await eventually(lambda: till.orders)
    supervisor = supervisor_of(bed)
    supervisor.suspend()
    buying.kill()
    kill_everything(bed)
    await eventually(lambda: has_ended(supervisor))
    till.answer()
    buying.wait()

    for _ in range(2):  # With no supervisor, and under the next.
        steps = await steps_of(bed, "night")
        events = [step["event"] for step in steps if "event" in step]
        assert "browser was killed" in events[0] and "supervisor died" in events[1]
        assert [(step["tool"], step["outcome"]) for step in steps if "tool" in step][-1] == (
            "browser_click",
            "outcome_unknown",
        )
        assert await names(bed, "--outcome", "failed") == {"night"}
        await bed.cli("call", "list_accounts")


async def test_a_call_that_is_sent_again_is_one_step(bed, site):
    till = Till(site)
    agent = await bed.agent("--session", "again")
    await agent.go(till.url)
    till.hold()
    buying = asyncio.create_task(agent.click(element="Send form"))
    await eventually(lambda: till.orders)
    supervisor_of(bed).kill()
    till.answer()
    await buying
    calls = [(step["tool"], step["outcome"]) for step in await steps_of(bed, "again") if "tool" in step]
    assert calls == [("browser_navigate", "ok"), ("browser_click", "ok")]


async def test_no_secret_is_in_a_record_a_flow_or_a_script(bed, site):
    secrets = [
        "wrong-field-1",
        "too-early-2",
        "refused-3",
        "named-4",
        "account-5",
        "script-6",
        "proxy-7",
        "cookie-8",
        "4111 1111 1111 1111",
    ]
    agent = await bed.agent("--session", "s", "--secret", "TOKEN=named-4", "--caps", "storage", "--record", "pictures")
    await agent.create_browser_profile(alias="p", proxy_server="http://u:proxy-7@127.0.0.1:9", proxy_password="proxy-7")
    await agent.create_browser_profile(alias="q")
    await agent.add_account(
        profile_alias="q", username="u", secrets=[{"name": "password", "value": "account-5"}], origins=[site.origin]
    )
    await agent.launch_browser(profile_alias="q")
    await agent.go(
        site.page("""<form><input aria-label=User><input aria-label=Password type=password id=p name=p>
      <input aria-label=Pin type=password><input aria-label=Key><input aria-label=Card><input aria-label=Check autocomplete=cc-csc>
      <button>Go</button></form><p id=echo></p><script>p.oninput = () => echo.textContent = p.value</script>""")
    )
    await agent.type(element="User", text="wrong-field-1")
    await agent.type(element="Password", text="wrong-field-1")
    await agent.type(element="User", text="ada")
    await agent.fails("not_found", "browser_type", element="Passphrase", text="too-early-2")
    await agent.fails("invalid_argument", "browser_type", element="Password", txt="refused-3")
    await agent.type(element="Key", text="TOKEN")
    await agent.type(element="Password", secret="password")
    await agent.js("void (p.value = 'script-6')")
    await agent.cookie_set(name="id", value="cookie-8")
    await agent.cookie_list()
    await agent.fill_form(fields=[{"name": "Card", "value": secrets[-1]}, {"name": "Check", "value": "737"}])
    await agent.type(element="Pin", text="§¶")
    await agent.press_key(key="¤")
    await agent.click(element="Go")
    await agent.snapshot()

    kept = stored(bed).decode(errors="replace") + await bed.cli("history", "s", "--json")
    for kind in ("json", "py", "ts", "html"):
        await bed.cli("export", "s", f"s.{kind}")
        kept += (bed.cwd / f"s.{kind}").read_text("utf-8")
    assert [secret for secret in [*secrets, "§¶", "Pressed ¤", '"¤"', '"737"', ": 737"] if secret in kept] == []
    parameters = json.loads((bed.cwd / "s.json").read_text("utf-8"))["parameters"]
    assert (
        parameters["Key"] == {"secret": "TOKEN"}
        and parameters["Pin"] == {"secret": "PIN"}
        and "ada" in parameters.values()
    )
    showing = next(step for step in await steps_of(bed, "s") if step.get("arguments", {}).get("element") == "Key")
    assert not showing["picture"] and "showed a secret" in showing["picture_note"]


async def test_pictures_are_of_every_step_and_off_keeps_nothing(bed, site):
    url = site.page("<button>Go</button>")
    quiet = await bed.agent("--record", "off")
    await quiet.go(url)
    await quiet.fails("not_found", "browser_click", element="Missing")
    assert not stored(bed) and "no such session" in await bed.cli("history")
    await quiet.fails("not_found", "save_flow", filename="flow.json")

    agent = await bed.agent("--record", "pictures")
    await agent.go(url)
    await agent.click(element="Go")
    await agent.leave()
    (name,) = await names(bed)

    async def all_have_pictures():
        return [step["picture"] for step in await steps_of(bed, name)] == [True, True]

    await eventually(all_have_pictures)


async def test_sessions_are_filtered_and_deleted(bed, site):
    agent = await bed.agent()
    await agent.named("in profile").on_profile("shop")
    await agent.named("in profile").go(site.page("<h1>Unusual words</h1>"))
    await agent.named("broken").fails("tab_gone", "browser_click", element="Go")
    assert await names(bed, "--profile", "SHOP") == {"in profile"}
    assert await names(bed, "--outcome", "failed") == await names(bed, "--outcome", "tab_gone") == {"broken"}
    assert "broken" not in await names(bed, "--outcome", "ok")
    assert len(await names(bed, "--since", "1h")) == 3 and not await names(bed, "--until", "2020-01-01")
    assert "12h" in await bed.cli("history", "--since", "yesterday", status=2)

    assert "--all" in await bed.cli("history", "--delete", status=2)
    await bed.cli("history", "in profile", "--delete")
    assert b"Unusual words" not in stored(bed) and "broken" in await names(bed)
    await bed.cli("history", "--delete", "--all")
    assert not await names(bed)
    await agent.named("in profile").snapshot()
    assert "no longer kept" in await bed.cli("history", "in profile")


async def test_age_and_size_are_bounded(bed, site):
    bed.configure(history_limit=1)
    agent = await bed.agent("--session", "long")
    await agent.go(site.page("<h1>Long</h1>"))
    for _ in range(80):
        await agent.js("'word '.repeat(7000)")
    await eventually(lambda: bed.home.history.stat().st_size and used_bytes(bed) < 2**20)
    steps = await steps_of(bed, "long")
    assert steps[0]["number"] > 1 and steps[-1]["number"] == 81
    assert "have been deleted" in await bed.cli("export", "long", "flow.json")

    await agent.leave()
    await bed.cli("stop")
    with contextlib.closing(sqlite3.connect(bed.home.history)) as history, history:
        history.execute("UPDATE steps SET started_at = ? WHERE number < 81", [time.time() - 8 * 86_400])
    await bed.cli("call", "list_accounts")

    async def only_the_last_is_left():
        return (await steps_of(bed, "long"))[0]["number"] == 81

    await eventually(only_the_last_is_left)


def used_bytes(bed):
    with contextlib.closing(sqlite3.connect(bed.home.history)) as history:
        return history.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]


async def test_a_damaged_history_stops_no_call_and_is_reported(bed, site):
    bed.home.history.write_text("This is no database. " * 100)
    await (await bed.agent()).go(site / "me")
    assert "No history is kept" in await bed.cli("status")
    assert "delete it" in await bed.cli("history", status=1)


async def test_a_token_reads_only_its_own(tmp_path, site):
    async with Bed(tmp_path) as bed:
        url = await bed.serve()
        api = url.replace("/mcp", "/api/history")
        tokens = {
            name: await bed.cli("token", "create", name, flag)
            for name, flag in [("a", "--private-network"), ("b", "--private-network"), ("root", "--admin")]
        }
        agent = await bed.remote_agent(url, tokens["a"])
        await agent.go(site / "me")
        await agent.fails("not_found", "browser_click", element="Missing")
        await agent.fails("forbidden", "browser_run_code", code="async () => 1")
        (session,) = (await bed.http(tokens["a"]).get(api)).json()["sessions"]
        paths = [f"{api}/{session['id']}{rest}" for rest in ("", "/pictures/2", "/export.json")] + [f"{api}/default"]
        for name, status in [("a", 200), ("root", 200), ("b", 404)]:
            assert [(await bed.http(tokens[name]).get(path)).status_code for path in paths] == [status] * 4
        assert (await bed.http(None).get(api)).status_code == 401
        assert (await bed.http(tokens["b"]).get(api)).json() == {"sessions": []}
        steps = (await bed.http(tokens["a"]).get(paths[0])).json()["steps"]
        assert (steps[2]["caller"], steps[2]["outcome"]) == ("token a", "forbidden")
        await (await bed.remote_agent(url, tokens["b"])).fails("not_found", "save_flow", filename="flow.json")
        assert (await agent.call("save_flow", filename="flow.json")).data["file"].endswith("/files/flow.json")
        assert (await agent.call("run_flow", filename="flow.json")).data["status"] == "done"


async def test_the_report_stands_alone_and_a_pages_text_stays_text(bed, site):
    agent = await bed.agent("--session", HOSTILE)
    await agent.go(site.page(f"<title>{HOSTILE.replace('<', '&lt;')}</title><h1>{HOSTILE.replace('<', '&lt;')}</h1>"))
    await agent.fails("not_found", "browser_click", element=HOSTILE + "x")
    await bed.cli("export", HOSTILE, "report.html")
    async with async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=find_browser(os.environ["PATH"], prefer_shell=True))
        page = await (await browser.new_context(bypass_csp=True)).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        await page.goto((bed.cwd / "report.html").as_uri())
        assert await page.title() == f"{HOSTILE}: browserfleet" and await page.inner_text("h1") == HOSTILE
        assert await page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [1280]
        assert not await page.locator("script").count() and len(requested) == 1
        await browser.close()
