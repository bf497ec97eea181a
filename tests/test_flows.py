"""Saving what a session did, and running it again on a page that may have changed."""

import json
import re

import pytest
from browserfleet.supervisor.client import Code, Fleet, FleetError
from harness.office import Office
from starlette.responses import HTMLResponse, Response


async def saved(agent, **arguments):
    """Its steps wait only briefly, so that a stop comes soon."""
    with open(
        (await agent.call("save_flow", filename="flow.json", **arguments)).data["file"], encoding="utf-8"
    ) as file:
        flow = json.load(file)
    for step in flow["steps"]:
        step["patience"] = 0.5
    return flow


class Changing:
    """A page whose HTML is replaced between the recording and the replay."""

    def __init__(self, site, html):
        self.html = html
        self.pressed = []
        log = site.route(lambda request: self.pressed.append(request.query_params["what"]) or Response())
        script = f"""<script>addEventListener("click", ({{target}}) => {{
          const request = new XMLHttpRequest(); request.open("GET", "{log}?what=" + target.dataset.is, false); request.send() }})</script>"""
        self.url = site.route(lambda _: HTMLResponse(f"<!doctype html><meta charset=utf-8>{script}{self.html}"))


async def test_a_flow_has_what_worked_with_no_refs_and_runs_on_another_layout(agent, site):
    office = Office(site)
    await office.enter(agent)
    flow = await saved(agent)
    assert flow["version"] == 1 and flow["parameters"] == {"Name": "Ada", "Town": "Oslo", "Size": "Large"}
    assert [step["tool"][8:] for step in flow["steps"]] == ["navigate", "fill_form", "select_option", "click", "read"]
    assert flow["steps"][3]["target"] == {"role": "button", "name": "Send"} and not re.search(r'"e\d', json.dumps(flow))
    for office.layout in (1, 2, 3):
        values = {"Name": f"Zoë {{{{Town}}}} <{office.layout}>", "Size": "Small"}
        done = (await agent.call("run_flow", definition=flow, values=values)).data
        assert office.received[-1] == {**values, "Town": "Oslo"}
        assert done["extracted"] == {"result": f"Receipt: {1041 + office.layout}"}


def rows(*people):
    cells = "".join(f"<tr><td>{name}<td>{boss}<td><button data-is={name}>Delete</button>" for name, boss in people)
    return f"<table><tr><th>Name<th>Boss<th>Action{cells}</table>"


def cards(*names):
    return "".join(f"<div><h3>{name}</h3><div><button data-is={name}>Delete</button></div></div>" for name in names)


def sections(*names):
    return "".join(f"<h2>{name}</h2><p>Some words.</p><button data-is={name}>Save</button>" for name in names)


def frames(*names):
    return "".join(
        f"""<iframe title={name} srcdoc="<button data-is={name} onclick=parent.document.body.dataset.is='{name}';parent.document.body.click()>Pay</button>"></iframe>"""
        for name in names
    )


TABLE = rows(("Ann", "Bob"), ("Bob", "Cy"), ("Cy", "Ann"))
ICONS = "<button data-is={} class='fa fa-{}'>&#8203;</button>"


@pytest.mark.parametrize(
    ("recorded", "replayed", "stop"),
    [
        (TABLE, rows(("Cy", "Bob"), ("Dee", "Ann"), ("Bob", "Dee")), None),
        (TABLE, cards("Cy", "Bob", "Ann"), None),
        (TABLE, rows(("Ann", "Bob"), ("Bobby", "Ann")), "not_found"),
        (TABLE, rows(("Bob", "Ann"), ("Bob", "Cy")), "ambiguous"),
        (rows(("Bob", "Ann")), rows(("Ann", "Bob")), "not_found"),
        (cards("Ann", "Bob"), rows(("Bob", "Cy"), ("Ann", "Cy")), None),
        (cards("Ann", "Bob"), cards("Bob"), None),
        (cards("Ann", "Bob"), cards("Ann"), "not_found"),
        (cards("Bob"), cards("Ann"), "not_found"),
        (sections("Ann", "Bob"), sections("Bob", "Cy", "Ann"), None),
        (sections("Ann", "Bob"), "<h2>Bob</h2>" + sections("Ann"), "not_found"),
        ("<button data-is=Bob>Save</button>", "<button>Save all</button><a href=#>Save</a>", "not_found"),
        ("<button data-is=Bob>Save</button>", "<button>Save</button><button>Save</button>", "ambiguous"),
        (ICONS.format("Ann", "pen") + ICONS.format("Bob", "trash"), ICONS.format("Bob", "trash") + ICONS.format("Ann", "pen"), None),
        ("<input type=checkbox> Ann <input type=checkbox data-is=Bob> Bob", "<input type=checkbox data-is=Bob> Bob <input type=checkbox> Ann", None),
        ("<button>+</button><button data-is=Bob>+</button>", "<button>+</button>" * 3, "ambiguous"),
        (
            "<ul><li><span role=button data-is=Bob>bob.txt</span> <p>now</p><li><p>cy.txt</p><p>now</p></ul>",
            "<p>bob.txt</p><ul><li><span role=button>ann.txt</span> <p>now</p><li><p data-is=Bob>bob.txt</p><p>9s ago</p></ul>",
            None,
        ),
        (frames("Ann", "Bob"), frames("Bob", "Ann"), None),
        (frames("Ann", "Bob"), frames("Ann") + "<button>Pay</button>", "not_found"),
    ],
    ids=lambda value: value if value in ("not_found", "ambiguous") else "",
)  # fmt: skip
async def test_a_target_is_found_again_or_nothing_is_pressed(agent, site, recorded, replayed, stop):
    page = Changing(site, recorded)
    await agent.go(page.url)
    await agent.click(ref="[data-is=Bob]:not(body)")
    flow = await saved(agent)
    page.html = replayed
    page.pressed.clear()
    if stop:
        reply = await agent.fails(stop, "run_flow", definition=flow)
        assert "stopped at step 2 of 2" in reply and "### Snapshot" in reply and page.pressed == []
    else:
        await agent.call("run_flow", definition=flow)
        assert page.pressed == ["Bob"]


def answering(script):
    return f'<input aria-label=Name><button onclick="{script}">Save</button><p id=out></p><input type=checkbox id=box>'


@pytest.mark.parametrize(
    ("recorded", "replayed", "problem"),
    [
        ("out.innerText = 'Saved'", "out.innerText = 'Not saved'", 'does not show "Saved"'),
        ("out.innerText = 'Saved'", "out.innerHTML = '<b>Sav</b>ed'", None),
        ("out.innerText = '1 row saved at 10:15'", "out.innerText = '12 rows saved at 9:00'", None),
        ("out.innerText = 'Saved'", "", 'does not show "Saved"'),
        ("out.innerText = 'Saved'", "out.innerText = 'Saved'; fetch('/none', {method: 'POST'})", "status 404"),
        ("out.innerText = 'Saved'", "alert('No room')", 'a dialog says "No room"'),
        ("location = '/me'", "location = '/slow?ms=0'", 'the address is not "/me"'),
        ("box.checked = true", "", "has not changed"),
        ("box.checked = true", "out.role = 'alert'; out.innerText = 'Sorry'", "shows an alert"),
        ("fetch('/submit', {method: 'POST'})", "", "no answer came"),
        ("location = '/file'", "", "no file was downloaded"),
    ],
)
async def test_a_step_must_have_the_effect_that_was_recorded(agent, site, recorded, replayed, problem):
    page = Changing(site, answering(recorded))
    await agent.go(page.url)
    await agent.click(element="Save")
    flow = await saved(agent)
    await agent.call("run_flow", definition=flow)
    page.html = answering(replayed)
    if problem:
        assert problem in await agent.fails("unexpected", "run_flow", definition=flow)
    else:
        await agent.call("run_flow", definition=flow)


@pytest.mark.parametrize("value", ["abcdefgh", "abcdA+", "1.5", "-15"])
async def test_a_field_that_cuts_a_value_stops_the_flow(agent, show, value):
    await show("""<input aria-label=Code maxlength=5 oninput="value = value.replace(/[.-]/g, '')">""")
    await agent.type(element="Code", text="abc")
    reply = await agent.fails("unexpected", "run_flow", definition=await saved(agent), values={"Code": value})
    assert "does not hold what was typed" in reply


async def test_a_value_is_followed_into_later_targets_but_not_into_the_pages_own_words(agent, show):
    await show("""<nav><button onclick="this.after('Help is here')">Help</button></nav>
      <form onsubmit="event.preventDefault(); list.insertAdjacentHTML('beforeend', `<li>Task ${Date.now()} <span>${task.value}</span> <button onclick='this.after(&quot;Finished&quot;)'>Finish</button>`)">
      <input id=task aria-label=Task></form><ul id=list><li>Old one <button>Finish</button></ul>""")
    await agent.type(element="Task", text="Help", submit=True)
    await agent.click(ref="li:nth-child(2) button")
    await agent.click(ref="nav button")
    flow = await saved(agent)
    assert [step["target"] for step in flow["steps"][2:]] == [
        {"role": "button", "name": "Finish", "record": "Task {{*}} {{Task}}"},
        {"role": "button", "name": "Help"},
    ]
    await agent.call("run_flow", definition=flow, values={"Task": "Water the plants"})
    assert re.search(r"Water the plants\s*Finish\s*Finished", await agent.js("list.lastChild.innerText"))


async def test_a_lookup_extracts_other_data_for_other_values(agent, show):
    await show("""<form onsubmit="event.preventDefault(); out.innerText = 'Capital: ' + {Peru: 'Lima', Chad: 'Ndjamena'}[land.value]">
      <input id=land aria-label=Land></form><p id=out></p><p>Small print</p>""")
    await agent.type(element="Land", text="Peru", submit=True)
    await agent.read(ref="#out")
    await agent.js("land.value.length * 2")
    done = await agent.call("run_flow", definition=await saved(agent), values={"Land": "Chad"})
    assert done.data["extracted"] == {"result": "Capital: Ndjamena", "result 2": 8}


async def test_dialogs_uploads_tabs_and_batches_are_replayed(agent, show, site, shared_bed):
    for name in ("one.txt", "two.txt"):
        (shared_bed.cwd / name).write_text(name)
    other = site.page("<input type=file aria-label=Proof onchange=\"this.after('Got ' + this.files[0].name)\">")
    await show(
        f"""<button onclick="this.after('Hello ' + prompt('Who?'))">Ask</button><a href="{other}" target=_blank>More</a>"""
    )
    await agent.click(element="Ask")
    await agent.handle_dialog(accept=True, promptText="Ada")
    batch = [
        ("browser_click", {"element": "More"}),
        ("browser_tabs", {"action": "select", "index": 1}),
        ("browser_click", {"element": "Proof"}),
    ]
    await agent.batch(steps=[{"tool": tool, "arguments": each} for tool, each in batch])
    await agent.file_upload(paths=["one.txt"])
    flow = await saved(agent)
    await agent.close()
    await agent.call("run_flow", definition=flow, values={"answer": "Bob", "Proof": "two.txt"})
    assert "Got two.txt" in await agent.snapshot()
    assert "Hello Bob" in await agent.tabs(action="select", index=0)


async def test_the_fields_before_the_one_at_which_a_form_failed_stay_in_the_flow(agent, show):
    await show("<input aria-label=First><input aria-label=Second>")
    await agent.fails(
        "not_found", "browser_fill_form", fields=[{"name": "First", "value": "a"}, {"name": "Other", "value": "b"}]
    )
    await agent.type(element="Second", text="b")
    assert (await saved(agent))["parameters"] == {"First": "a", "Second": "b"}


async def test_secrets_are_references_and_a_value_that_spells_a_secrets_name_stays_text(bed, site):
    agent = await bed.agent("--secret", "NEW=second-secret")
    await agent.go(site.page("<input aria-label=Note>" + "<input aria-label=Password type=password>" * 3))
    await agent.type(element="Note", text="hello")
    for number, text in enumerate(["first-secret", "NEW", "NEW"], 2):
        await agent.type(ref=f"input:nth-child({number})", text=text)
    flow = await saved(agent)
    assert flow["parameters"] == {"Note": "hello", "Password": {"secret": "PASSWORD"}, "Password 2": {"secret": "NEW"}}
    assert "--secrets" in await agent.fails("invalid_argument", "run_flow", definition=flow)
    await agent.call("run_flow", definition=flow, values={"Note": "NEW", "Password": "third-secret"})
    lengths = await agent.js("[...document.querySelectorAll('input')].map((field) => field.value.length)")
    assert lengths == [3, 12, 13, 13]
    assert b"d-secret" not in b"".join(path.read_bytes() for path in bed.home.root.glob("*.db*"))


async def test_a_flow_from_the_other_tool_set_runs_in_its_profile(bed, site):
    office = Office(site)
    agent = await bed.agent("--tools", "devtools", "--structured")
    await agent.on_profile("desk")
    await agent.call("navigate_page", url=site / "login?user=ada")
    page = await agent.call("navigate_page", url=office.url)
    await agent.call("fill", uid=page.ref("Name"), value="Ada")
    await agent.call("type_text", text=" King")
    await agent.call("click", uid=page.ref("Send"))
    flow = await saved(agent, last=3)
    assert flow["profile"] == "desk" and flow["steps"][0]["url"] == office.url
    other = await bed.agent()
    await other.call("run_flow", definition=flow, values={"Name": "Bo"})
    assert office.names == ["Ada King", "Bo King"] and "User ada" in await other.go(site / "me")


async def test_a_script_saves_and_runs_a_flow_and_a_key_makes_it_run_once(bed, site):
    office = Office(site)
    async with Fleet(home=bed.home.root) as fleet, fleet.session() as session:
        await session.browser_navigate(office.url)
        await session.browser_type("Ada", element="Name", submit=True)
        file = (await session.save_flow("customer.json"))["file"]
        for _ in range(2):
            assert (await session.run_flow(filename=file, values={"Name": "Bo"}, once="bo"))["status"] == "done"
        with pytest.raises(FleetError) as caught:
            await session.run_flow(filename=file, values={"Name": "Cy"}, once="bo")
        assert caught.value.code is Code.CONFLICT and office.names == ["Ada", "Bo"]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"tool": "browser_clik"}, "Did you mean browser_click"),
        ({"tool": "browser_click", "ref": "e5"}, "`ref` has no meaning"),
        ({"tool": "browser_click", "target": "e5"}, "Expected `object`"),
        ({"tool": "browser_click", "target": {"nmae": "Go"}}, "nmae"),
        ({"tool": "browser_click", "target": {}}, "names nothing"),
        ({"tool": "browser_click"}, "needs a `target`"),
        ({"tool": "browser_press_key", "key": "a", "expect": {"show": ["x"]}}, "show"),
        ({"tool": "browser_type", "target": {"name": "Go"}, "text": "{{Nmae}}"}, "Did you mean Name"),
        ({"tool": "delete_account", "id": 1}, "cannot be a step"),
        ({"tool": "browser_cookie_clear"}, "--caps storage"),
    ],
)
async def test_a_mistake_in_a_late_step_is_named_before_the_first_runs(agent, site, step, cause):
    url = site.page("")
    flow = {"version": 1, "parameters": {"Name": "x"}, "steps": [{"tool": "browser_navigate", "url": url}, step]}
    failed, reply = await agent.attempt("run_flow", definition=flow)
    assert failed and cause in reply and "tep 2" in reply and not site.hits["GET", url.removeprefix(site.origin)]


async def test_what_a_flow_extracts_is_stored_without_cards_and_logins(bed, site):
    agent = await bed.agent("--caps", "storage", "--session", "job")
    await agent.go(site / "login?user=adas-cookie")
    steps = [
        {"tool": "browser_evaluate", "function": "'4111'.padEnd(16, 1)", "as": "card"},
        {"tool": "browser_cookie_list", "as": "cookies"},
    ]
    reply = await agent.call("run_flow", definition={"version": 1, "steps": steps}, once="key")
    assert "4111111111111111" in reply and "adas-cookie" in reply
    assert "4111111111111111" not in str([tuple(row) for row in bed.query("SELECT run FROM flow_runs")])
    assert "adas-cookie" not in await bed.cli("history", "job", "-v", "--from", 2)
