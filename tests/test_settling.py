"""A reply waits for what its action started, and for nothing else."""

import asyncio

import pytest
from starlette.responses import RedirectResponse, Response, StreamingResponse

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
    "twelve frames": "let n = 12; (function next() { n-- ? requestAnimationFrame(next) : show('Result') })()",
    "frames after a change": "show('Asked'); let n = 12; (function next() { n-- ? requestAnimationFrame(next) : show('Result') })()",
    "timer after a change": "show('Asked'); setTimeout(show, 900, 'Result')",
    "sign in another language": "show('読み込み中…'); setTimeout(show, 1500, 'Result')",
    "spinner": "out.innerHTML = '<b style=display:block;width:20px;height:20px></b>'; out.firstChild.animate({rotate: '1turn'}, {duration: 500, iterations: Infinity}); setTimeout(show, 1500, 'Result')",
    "observer": "new IntersectionObserver(() => setTimeout(show, 50, 'Result')).observe(go)",
    "picture": "const picture = new Image(); picture.onerror = () => show('Result'); picture.src = '/slow?ms=900'",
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


READ = "for (let part; !(part = await reader.read()).done; ) out.append(part.value)"
STREAMS = {
    "event source": "const source = new EventSource(url); source.onmessage = event => out.append(event.data); source.addEventListener('end', event => { out.append(event.data); source.close() })",
    "piped": f"const reader = (await fetch(url)).body.pipeThrough(new TextDecoderStream()).getReader(); {READ}",
    "iterated": "for await (const part of (await fetch(url)).body) out.append(new TextDecoder().decode(part))",
    "piped to": "(await fetch(url)).body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({write: part => out.append(part)}))",
    "cloned": f"const reader = (await fetch(url)).clone().body.tee()[0].pipeThrough(new TextDecoderStream()).getReader(); {READ}",
}


@pytest.mark.parametrize("stream", STREAMS)
async def test_a_stream_is_awaited_to_its_end(agent, site, show, stream):
    async def parts():
        for part in ("data: One", "data: Two", "event: end\ndata: Result"):
            await asyncio.sleep(0.3)
            yield f"{part}\n\n"

    url = site.route(lambda _: StreamingResponse(parts(), media_type="text/event-stream"))
    await show(
        f"{SHOW}<button id=go>Go</button><script>const url = '{url}'; go.onclick = async () => {{ {STREAMS[stream]} }}</script>"
    )
    reply = await agent.click(element="Go")
    assert "Result" in reply and "Still pending" not in reply


@pytest.mark.parametrize("delays", [[150, 150, 151], [2000]])
async def test_the_whole_answer_on_an_open_socket_is_awaited(agent, show, delays):
    await show(f"""{SHOW}<button onclick="{delays}.forEach(delay => socket.send(delay))">Go</button>
      <script>const socket = new WebSocket(`ws://${{location.host}}/ws`); socket.onmessage = event => out.append(event.data)</script>""")
    assert f"answer after {delays[-1]}" in await agent.click(element="Go")


@pytest.mark.parametrize(("status", "meanwhile"), [(200, ""), (202, "show('Queued')")])
async def test_a_request_that_is_answered_over_an_open_stream(agent, site, show, status, meanwhile):
    uploaded = asyncio.Event()

    async def news():
        yield ": open\n\n"
        await uploaded.wait()
        await asyncio.sleep(1.2)
        yield "data: Result\n\n"

    def accept(_):
        uploaded.set()
        return Response(status_code=status)

    stream = site.route(lambda _: StreamingResponse(news(), media_type="text/event-stream"))
    await show(f"""{SHOW}<button onclick="fetch('{site.route(accept)}', {{method: 'POST'}}).then(() => {{ {meanwhile} }})">Go</button>
      <script>new EventSource('{stream}').onmessage = event => show(event.data)</script>""")
    assert "Result" in await agent.click(element="Go")


async def test_an_answer_that_starts_a_stopwatch_is_not_the_last(agent, show):
    await show(f"""{SHOW}<button onclick="socket.send(0); socket.send(1200)">Go</button><script>let watch;
      const socket = new WebSocket(`ws://${{location.host}}/ws`);
      socket.onmessage = event => {{
        show(event.data);
        if (watch) clearInterval(watch); else watch = setInterval(() => show(Date.now()), 50);
      }}</script>""")
    assert "answer after 1200" in await agent.click(element="Go")


async def test_rows_that_load_after_scrolling_are_awaited(agent, show):
    await show(f"""<div style="height: 9000px">Rows</div>{SHOW}<hr id=end>
      <script>new IntersectionObserver(([seen]) => seen.isIntersecting && get('/slow?ms=200&text=Result').then(show)).observe(end)</script>""")
    assert "Result" in await agent.press_key(key="End")


@pytest.mark.parametrize(("sign", "delay"), [("", 60), ("out.ariaBusy = true;", 1000)])
async def test_what_a_loop_of_the_page_draws_is_awaited(agent, show, sign, delay):
    await show(f"""{SHOW}<button onclick="{sign} due = Date.now() + {delay}">Go</button><script>
      let due = Infinity;
      out.innerText = 'Orders';
      setInterval(() => {{ if (Date.now() > due) {{ show('Result'); out.ariaBusy = null }} }}, 20)</script>""")
    assert "Result" in await agent.click(element="Go")


async def test_a_sign_of_work_that_stays_is_named(agent, show):
    await show(f"""{SHOW}<button onclick="show('Wird gespeichert…')">Go</button>""")
    assert 'Still pending: the page shows "Wird gespeichert…"' in await agent.click(element="Go")


async def test_a_late_timer_is_named_until_it_has_been_seen_to_change_nothing(agent, show):
    await show("""<button onclick="setTimeout(() => window.tidied = true, 2400)">Go</button>""")
    assert "Still pending: a timer" in await agent.click(element="Go")
    await agent.wait_for(quiet=True)
    assert "Still pending" not in await agent.click(element="Go")


async def test_a_debounce_is_awaited_though_something_else_starts_it_over(agent, show):
    await show("""<input aria-label=Note id=note><button onclick="window.saved = window.held">Save</button><script>
      function handOver() { clearTimeout(window.timer); window.timer = setTimeout(() => window.held = note.value, 400) }
      note.oninput = () => { handOver(); window.isEdited = true }
      setInterval(() => { if (window.isEdited) handOver(); window.isEdited = false }, 30)</script>""")
    await agent.type(element="Note", text="Hello")
    await agent.click(element="Save")
    assert await agent.js("window.saved") == "Hello"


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
      show('Result'); fetch('/analytics/event'); navigator.sendBeacon('/slow?ms=20000'); setTimeout(show, 4000, 'Too late') }}</script>""")
    reply = await agent.click(element="Go")
    assert "Result" in reply and "Too late" not in reply
    assert "Still pending" not in reply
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


async def test_a_receipt_that_shows_nothing_is_not_taken_for_the_answer(agent, show):
    await show("""<button onclick="socket.send(0)">Go</button>
      <script>const socket = new WebSocket(`ws://${location.host}/ws`); socket.onmessage = () => {}</script>""")
    assert "Still pending: an answer" in await agent.click(element="Go")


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


async def test_an_app_that_fills_its_main_part_late_is_shown(site, show):
    app = site.script("setTimeout(() => document.querySelector('main').innerHTML = '<h1>The app</h1>', 1500)")
    assert "The app" in await show(f"<nav><a href=/>Home</a></nav><main></main><script src='{app}'></script>")


@pytest.mark.parametrize(("content", "is_empty"), [("", True), ("<canvas></canvas>", False), ("Text", False)])
async def test_a_main_part_that_stays_empty_is_named(site, show, content, is_empty):
    reply = await show(f"<nav><a href=/>Home</a></nav><main>{content}</main><script src='{site.script('')}'></script>")
    assert ("no content yet" in reply) == is_empty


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
