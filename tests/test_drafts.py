"""What was entered into a page comes back after a crash, or its loss stops the next action."""

import pytest
from harness import eventually
from harness.faults import kill, kill_renderers
from starlette.responses import HTMLResponse

pytestmark = pytest.mark.linux

SHOW = """<button onclick="out.textContent = JSON.stringify(state)">Show</button><output id=out></output>"""
MIRROR = """<script>state = {}; addEventListener('input', ({target}) => {
  state[target.name || target.id] = target.type === 'checkbox' ? target.checked : target.value ?? target.innerText;
})</script>"""


@pytest.fixture
def orders(site):
    """The bodies that the address `orders.url` has been sent."""

    class Orders(list):
        async def take(self, request):
            self.append((await request.body()).decode())
            return HTMLResponse("<h1>Thanks</h1>")

    received = Orders()
    received.url = site.route(received.take)
    return received


def stored(bed):
    return "".join(path.read_bytes().decode("latin-1") for path in bed.home.root.glob("registry.db*"))


async def test_each_kind_of_field_comes_back_into_the_apps_own_state(bed, site, orders):
    agent = await bed.agent()
    inner = site.page("<input aria-label=Coupon>", elsewhere=True)
    await agent.go(
        site.page(f"""<form method=post action={orders.url}>
      <input aria-label=Name name=name><textarea aria-label=Notes name=notes>old</textarea>
      <input type=checkbox aria-label=Gift name=gift><input type=checkbox aria-label=News name=news checked>
      <input type=radio name=size value=s aria-label=Small checked><input type=radio name=size value=l aria-label=Large>
      <input type=date aria-label=Day name=day><input type=range aria-label=Tip name=tip>
      <select aria-label=Country name=country onchange="fetch('/slow?ms=100').then(() => city.innerHTML = '<option>Bonn<option>Ulm')">
        <option><option>Germany</select><select aria-label=City name=city id=city></select>
      <button>Order</button></form>
      <div contenteditable id=letter aria-label=Letter></div><div id=host></div><iframe src={inner}></iframe>
      <div role=switch aria-checked=false tabindex=0 onclick="this.ariaChecked = state.dark = this.ariaChecked != 'true'">Dark</div>
      <script>host.attachShadow({{mode: 'closed'}}).innerHTML = '<input aria-label=Nick>'</script>{SHOW}{MIRROR}""")
    )
    values = {
        "Name": "Zoë <b>", "Notes": "", "Gift": "true", "News": "false", "Large": "true", "Day": "2031-02-03",
        "Tip": "70", "Country": "Germany", "City": "Ulm", "Letter": "Dear Ada", "Nick": "zo", "Coupon": "C-1", "Dark": "true",
    }  # fmt: skip
    await agent.fill_form(fields=[{"name": name, "value": value} for name, value in values.items()])
    before = await agent.js("state")
    for name in ("browser", "worker"):
        await kill(agent, name)
        page = await agent.snapshot()
        assert "not as it was" not in page and "C-1" in page and '"Nick" [ref' in page and ": zo" in page
        assert {**await agent.js("state"), "host": None} == {**before, "host": None}
    await kill(agent, "browser")
    assert "Thanks" in await agent.click(element="Order")
    assert orders == ["name=Zo%C3%AB+%3Cb%3E&notes=&gift=on&size=l&day=2031-02-03&tip=70&country=Germany&city=Ulm"]


async def test_scroll_focus_session_storage_and_history_come_back(bed, site, orders):
    agent = await bed.agent()
    far = site.page("<h1>Elsewhere</h1>", elsewhere=True)
    await agent.go(far)
    await agent.js("sessionStorage.far = localStorage.far = 'kept'")
    for number in range(5):
        await agent.go(site.page(f"<h1>Page {number}</h1><input aria-label=Note>"))
        await agent.type(element="Note", text=f"note {number}")
    await agent.js("localStorage.user = 'ada'")
    await agent.go(
        site.page(f"""<script>atLoad = [sessionStorage.cart, history.state]</script>
      <div id=box style="height: 99px; overflow: auto"><p style="height: 900px">List</div><p style="height: 3000px"></p>
      <form method=post action={orders.url}><input aria-label=Last name=last></form><p style="height: 3000px"></p>""")
    )
    await agent.type(element="Last", text="z")
    await agent.js(
        "(sessionStorage.cart = 'a\\ud800', history.replaceState({n: 1}, ''), box.scrollTop = 300, scrollTo(0, 2800))"
    )
    await kill(agent, "browser")
    assert await agent.js("[atLoad[0] === 'a\\ud800', atLoad[1], box.scrollTop, scrollY]") == [
        True,
        {"n": 1},
        300,
        2800,
    ]
    await agent.press_key(key="Enter")
    assert orders == ["last=z"]
    await agent.navigate_back()
    for number in reversed(range(5)):
        page = await agent.navigate_back()
        assert f"Page {number}" in page and f"note {number}" in page
        if number == 3:
            await kill(agent, "worker")
    assert "Elsewhere" in await agent.navigate_back()
    assert await agent.js("({...sessionStorage})") == {"far": "kept"}
    await agent.evaluate(function="() => history.forward()")  # It may leave before it has a result.
    assert "note 0" in await agent.snapshot()
    assert len(orders) == 1 and not any("browserfleet" in path for _, path in site.hits)


async def test_a_form_of_several_pages_goes_on_where_it_was(bed, site):
    sent = []

    async def wizard(request):
        if request.method == "POST":
            sent.append((await request.body()).decode())
        page = len(sent) + 1 if request.method == "POST" else 1
        return HTMLResponse(
            f"""<h1>Étape {page}</h1><form method=post><input type=hidden name=token value=t{page}>
            <input aria-label=Answer name=answer><button>Next</button></form>
            <script>if ({page} > 1) fetch('/submit?seen={page}', {{method: 'POST'}})</script>""".encode("latin-1"),
            headers={"Content-Type": "text/html; charset=iso-8859-1", "Cache-Control": "no-store"},
        )

    agent = await bed.agent()
    await agent.go(site.route(wizard))
    for page, name in enumerate(["browser", "worker", "driver"], 1):
        await agent.type(element="Answer", text=f"a{page}")
        await kill(agent, name)
        assert f"Étape {page + 1}" in await agent.click(element="Next")
    assert sent == [f"token=t{page}&answer=a{page}" for page in (1, 2, 3)]
    assert [site.hits["POST", f"/submit?seen={page}"] for page in (2, 3)] == [1, 1]
    await kill(agent, "browser")
    assert "saved copy" in await agent.snapshot()
    page = await agent.navigate_back()
    assert "Étape 3" in page and "a3" in page and len(sent) == 3


AUTOSAVES = {
    "at once": "fetch(url, {method: 'POST', body: '-'})",
    "beacon": "navigator.sendBeacon(url, '-')",
    "debounced": "clearTimeout(window.timer); timer = setTimeout(() => fetch(url, {method: 'POST', body: '-'}), 1500)",
    "interval": "window.timer ??= setInterval(() => fetch(url, {method: 'POST', body: note.value}), 300)",
    "submit": "auto.submit()",
}


@pytest.mark.parametrize("way", AUTOSAVES)
async def test_putting_a_value_back_sends_nothing(bed, site, way):
    agent, writes = await bed.agent(), []
    url = site.route(lambda request: writes.append(request.method) or HTMLResponse("", 204))
    await agent.go(
        site.page(f"""<input id=note aria-label=Note oninput="{AUTOSAVES[way]}"><script>url = '{url}'</script>
      <form id=auto method=post action={url}></form><button onclick="fetch(url, {{method: 'POST'}})">Save</button>""")
    )
    await agent.type(element="Note", text="my draft")
    await eventually(lambda: writes)
    await kill(agent, "browser")
    writes.clear()
    replies = [await agent.snapshot()]
    assert "my draft" in replies[0]

    async def has_tried():
        replies.append(await agent.snapshot())
        return any("tried to write" in reply for reply in replies)

    await eventually(has_tried)
    assert not writes
    await agent.click(element="Save")
    assert writes


async def test_a_value_is_kept_from_a_socket_and_that_is_said(bed, site):
    agent = await bed.agent()
    await agent.go(
        site.page(f"""<input aria-label=Delay oninput="socket.send(value)"><button>Go</button><output id=out></output>
      <script>socket = new WebSocket('ws://127.0.0.1:{site.port}/ws'); socket.onmessage = ({{data}}) => out.append(data)</script>""")
    )
    assert "answer after 1" in await agent.type(element="Delay", text="1")
    await kill(agent, "browser")
    refusal = await agent.fails("state_lost", "browser_click", element="Go")
    assert "WebSocket" in refusal and "answer after" not in refusal
    assert "answer after 2" in await agent.type(element="Delay", text="2")


async def test_passwords_and_cards_are_never_stored_and_their_loss_stops_an_action(bed, site, orders):
    agent = await bed.agent()
    await agent.go(
        site.page(f"""<form method=post action={orders.url}><input aria-label=User name=user>
      <input type=password aria-label=Kennwort name=a oninput="sessionStorage.login = 'is ' + value">
      <input aria-label=Inhaber autocomplete=cc-name><input aria-label=Karte><input aria-label=Ziffern>
      <input aria-label=Hinweis><button>Pay</button></form>""")
    )
    private = {"Kennwort": "hunter-two", "Inhaber": "A Lovelace", "Karte": "4111 1111 1111 1111", "Ziffern": "9731", "Hinweis": "it is hunter-two"}  # fmt: skip
    await agent.fill_form(
        fields=[{"name": name, "value": value} for name, value in {"User": "ada-l", **private}.items()]
    )
    assert "ada-l" in stored(bed) and not any(f'"{value}' in stored(bed) for value in private.values())
    assert "hunter-two" not in stored(bed)
    await kill(agent, "browser")
    assert "not as it was" in await agent.snapshot()
    assert await agent.js("document.forms[0].a.value") == ""
    assert "was stopped" in await agent.fails(
        "state_lost", "browser_evaluate", function="() => document.forms[0].submit()"
    )
    await kill(agent, "worker")  # The loss outlasts another crash.
    refusal = await agent.fails("state_lost", "browser_click", element="Pay")
    assert all(f'"{name}" is not stored' in refusal for name in private) and '"login"' in refusal and not orders
    await agent.type(element="Kennwort", text="hunter-two", submit=True)
    assert orders == ["user=ada-l&a=hunter-two"]


async def test_an_answer_that_holds_a_password_is_not_kept(bed, site):
    async def echo(request):
        return HTMLResponse(f"<h1>Confirm</h1><input type=hidden value='{(await request.body()).decode()}'>")

    agent, url = await bed.agent(), site.route(echo)
    await agent.go(site.page(f"<form method=post action={url}><input type=password aria-label=Pin name=p><button>Send"))
    await agent.type(element="Pin", text="hunter two", submit=True)
    assert "hunter" not in stored(bed)
    await kill(agent, "browser")
    assert "page before" in await agent.fails("state_lost", "browser_click", element="Send")
    assert site.hits["POST", url.removeprefix(site.origin)] == 1


LOSSES = {
    "a dialog that is closed again": (
        "<button onclick=\"this.outerHTML = '<input aria-label=Note><button>Next</button>'\">Open</button>",
        ["Open"], [], 'is not on the page, and held "typed"',
    ),
    "a wizard that is back at its start": (
        "<div id=one><input aria-label=Note><button onclick=\"one.innerHTML = '<button>Next</button>'\">On</button></div>",
        [], ["On"], "is back at",
    ),
    "an earlier view that only memory had": (
        "<div id=one></div><script>one.innerHTML = location.pathname.endsWith('me') ? '' : `<input aria-label=Note>"
        "<button onclick=\"history.pushState(0, '', '/me'); one.innerHTML = ''\">On</button>`</script>",
        [], ["On"], "is not on the page",
    ),
    "a field that refuses": (
        "<input aria-label=Note oninput=\"event.isTrusted || (value = '')\">", [], [], "did not take",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", LOSSES)
async def test_what_cannot_be_put_back_stops_the_first_action(bed, site, case):
    html, before, after, said = LOSSES[case]
    agent = await bed.agent()
    await agent.go(site.page(html))
    for name in before:
        await agent.click(element=name)
    await agent.type(element="Note", text="typed")
    for name in after:
        await agent.click(element=name)
    await kill(agent, "browser")
    assert said in await agent.fails("state_lost", "browser_press_key", key="Enter")
    await agent.press_key(key="Escape")


async def test_a_value_goes_back_into_its_own_row(bed, site):
    names = ["Apples", "Pears", "Plums"]

    def rows(_):
        names.append(names.pop(0))
        return HTMLResponse("<table>" + "".join(f"<tr><td>{name}<td><input aria-label=Amount>" for name in names))

    agent = await bed.agent()
    await agent.go(site.route(rows))
    await agent.type(ref="tr:has-text('Plums') input", text="3")
    await kill(agent, "browser")
    amounts = "Object.fromEntries([...document.querySelectorAll('tr')].map(row => [row.innerText.trim(), row.querySelector('input').value]))"
    assert await agent.js(amounts) == {"Apples": "", "Pears": "", "Plums": "3"}


async def test_a_page_with_nothing_to_lose_refuses_nothing(bed, site):
    agent = await bed.agent()
    await agent.go(
        site.page("""<input id=clock aria-label=Clock readonly><input type=hidden id=token><ul id=list></ul>
      <form onsubmit="list.append(todo.value); todo.value = ''; token.value = Math.random(); return false"><input id=todo aria-label=Todo></form>
      <script>token.value = Math.random(); setInterval(() => clock.value = Date.now(), 5)</script>""")
    )
    await agent.type(element="Todo", text="milk", submit=True)
    await kill(agent, "browser")
    assert "not as it was" not in await agent.type(element="Todo", text="eggs")


async def test_a_draft_survives_its_renderer_and_waits_in_a_tab_behind(bed, site):
    agent = await bed.agent()
    await agent.go(site.page("<input aria-label=First>"))
    await agent.type(element="First", text="behind")
    await agent.tabs(action="new", url=site.page("<input aria-label=Second>"))
    await agent.batch(steps=[{"tool": "browser_type", "arguments": {"element": "Second", "text": "in front"}}])
    await kill_renderers(agent)
    await eventually(lambda: _shows(agent, "reloaded"))
    assert "in front" in await agent.snapshot()
    await kill(agent, "browser")
    assert "behind" in await agent.tabs(action="select", index=0)


async def _shows(agent, text):
    return text in (await agent.attempt("browser_snapshot"))[1]
