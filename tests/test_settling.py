"""A reply waits for what its action started, and for nothing else."""

import pytest
from starlette.responses import RedirectResponse

SHOW = "<script>const show = text => out.innerText = text; const get = url => fetch(url).then(answer => answer.text())</script><p id=out></p>"
CAUSES = {
    "fetch": "get('/slow?ms=300&text=Result').then(show)",
    "timer": "setTimeout(() => show('Result'), 250)",
    "long timer": "setTimeout(() => show('Result'), 900)",
    "chain": "setTimeout(async () => show(await get('/slow?ms=90&text=' + await get('/slow?ms=100&text=Result'))), 100)",
    "xhr": "const r = new XMLHttpRequest(); r.open('GET', '/slow?ms=200&text=Result'); r.onload = () => show(r.response); r.send()",
    "frames": "requestAnimationFrame(() => requestAnimationFrame(() => show('Result')))",
    "message": "onmessage = () => setTimeout(show, 100, 'Result'); postMessage(0)",
    "port": "const c = new MessageChannel(); c.port1.onmessage = () => setTimeout(show, 50, 'Result'); c.port2.postMessage(0)",
    "loading sign": "show('Loading…'); setTimeout(show, 600, 'Result')",
    "early change": "show('Asked'); get('/slow?ms=600&text=Result').then(show)",
    "transition": "out.style.transition = 'margin 200ms'; out.ontransitionend = () => show('Result'); out.style.margin = '50px'",
    "worker": "const w = new Worker(URL.createObjectURL(new Blob([`onmessage = () => setTimeout(postMessage, 200, 'Result')`]))); w.onmessage = e => show(e.data); w.postMessage(0)",
    "navigation": "setTimeout(() => location = '/slow?ms=200&text=Result', 100)",
    "file": "new Blob(['Result', new Uint8Array(2e7)]).text().then(text => show(text.slice(0, 6)))",
    "file reader": "const r = new FileReader(); r.onload = () => show('Result'); r.readAsArrayBuffer(new Blob([new Uint8Array(2e7)]))",
    "crypto": "crypto.subtle.digest('SHA-512', new Uint8Array(3e7)).then(() => show('Result'))",
}
NOISE = """<style>@keyframes spin { to { rotate: 1turn } }</style><div style="animation: spin 1s infinite">*</div><script>
  setInterval(() => fetch('/slow?ms=20000&poll'), 900);
  (function again() { setTimeout(again, 50) })();
  (function draw() { requestAnimationFrame(draw) })();
  new WebSocket(`ws://${location.host}/ws`);
</script>"""


@pytest.mark.parametrize("cause", CAUSES)
async def test_the_result_is_in_the_reply(agent, show, cause):
    await show(f"{SHOW}<button id=go>Go</button><script>go.onclick = () => {{ {CAUSES[cause]} }}</script>")
    assert "Result" in await agent.click(element="Go")


async def test_a_script_that_the_click_loads_is_awaited(agent, site, show):
    source = site.script("setTimeout(show, 50, 'Result')", delay=0.2)
    await show(f"""{SHOW}<button onclick="import('{source}')">Go</button>""")
    assert "Result" in await agent.click(element="Go")


async def test_a_result_in_another_frame_is_awaited(agent, site, show):
    inner = site.page(f"{SHOW}<script>onmessage = () => setTimeout(show, 200, 'Result')</script>", elsewhere=True)
    await show(f"""<iframe src="{inner}"></iframe><button onclick="frames[0].postMessage(0, '*')">Go</button>""")
    assert "Result" in await agent.click(element="Go")


async def test_background_work_does_not_hold_a_reply(agent, site, show):
    site.route(lambda _: RedirectResponse("/slow?ms=20000"), "analytics/event")
    await show(f"""{SHOW}<button id=go>Go</button>{NOISE}<script>go.onclick = () => {{
      show('Result'); fetch('/analytics/event'); navigator.sendBeacon('/slow?ms=20000'); setTimeout(show, 950, 'Too late') }}</script>""")
    reply = await agent.click(element="Go")
    assert "Result" in reply and "Too late" not in reply
    assert "a timer, due in" in reply
    assert [name for name in ("poll", "analytics", "/slow") if name in reply] == []


async def test_a_debounce_is_awaited_though_the_field_has_changed(agent, show):
    await show(f"""{SHOW}<input aria-label=Search
      oninput="show('typed'); clearTimeout(window.t); t = setTimeout(() => get('/slow?ms=50&text=Result').then(show), 300)">""")
    assert "Result" in await agent.type(element="Search", text="abc", slowly=True)


@pytest.mark.parametrize(("delay", "expected"), [(300, "answer after 300"), (1500, "may be outstanding")])
async def test_an_answer_on_a_socket_is_seen_or_named(agent, show, delay, expected):
    await show(f"""{SHOW}<button onclick="socket.send({delay})">Go</button>
      <script>const socket = new WebSocket(`ws://${{location.host}}/ws`); socket.onmessage = event => show(event.data)</script>""")
    reply = await agent.click(element="Go")
    assert expected in reply or f"answer after {delay}" in reply


async def test_a_request_that_outlasts_the_wait_is_named(shared_bed, site):
    agent = await shared_bed.agent("--timeout-settle", 200)
    await agent.go(site.page("""<button onclick="fetch('/slow?ms=20000')">Go</button>"""))
    assert f"Still pending: GET {site / 'slow?ms=20000'}" in await agent.click(element="Go")
    await agent.leave()


async def test_an_app_that_draws_itself_late_is_shown(site, show):
    app = site.script("document.body.innerHTML = '<h1>The app</h1>'", delay=1)
    inject = f"document.head.append(Object.assign(document.createElement('script'), {{src: '{app}'}}))"
    assert "The app" in await show(
        f"<body><img alt='' src='/slow?ms=1000'><script>onload = () => setTimeout(() => {inject}, 1000)</script>"
    )


async def test_an_empty_page_is_never_shown_without_comment(show):
    assert "may still be loading" in await show("<body>")


async def test_pages_behave_as_they_do_without_us(agent, show):
    await show("<script>const rejected = []; onunhandledrejection = event => rejected.push(event.reason.name)</script>")
    assert (
        await agent.js("[setTimeout, fetch, WebSocket].every(each => /native code/.test(each)) && fetch.name")
        == "fetch"
    )
    assert await agent.js("new Promise(done => setTimeout((a, b) => done(a + b), 0, 1, 2))") == 3
    assert (
        await agent.js(
            "new Promise(done => { clearTimeout(setTimeout(done, 0, 'ran')); setTimeout(done, 20, 'cleared') })"
        )
        == "cleared"
    )
    assert await agent.js(
        "(s => s instanceof WebSocket && s.constructor === WebSocket)(new WebSocket(`ws://${location.host}/ws`))"
    )
    await agent.js("void fetch('/me', {signal: AbortSignal.abort()})")
    assert await agent.js("rejected") == ["AbortError"]
