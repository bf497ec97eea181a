"""A page's floods are bounded and named, and cost neither the page nor another session anything."""

import hashlib
import re

import pytest
from browserfleet.supervisor.fleet.watches import least_to_blame, seconds_between_recycles
from harness import eventually
from harness.faults import kill, victim
from starlette.responses import PlainTextResponse

HOG = "<h1>Hog</h1><script>held = []; setTimeout(() => { for (let n = 0; n < 90; n++) held.push(new Uint8Array(1e7).fill(1)) }, 500)</script>"
LINES = "for (let n = 1; n <= 30000; n++) n == 5000 ? console.error('first error') : console.log('line', n)"


def run(agent, script):
    return agent.evaluate(function=f"async () => {{ {script} }}")


def count(pattern, reply):
    return sum(int(found.replace(",", "")) for found in re.findall(pattern, reply.text))


async def whole_log(agent, shared_bed, tool, **arguments):
    await agent.call(tool, filename="log.txt", **arguments)
    return max(shared_bed.cwd.parent.rglob("log.txt"), key=lambda path: path.stat().st_mtime).read_text()


async def test_a_console_flood_keeps_its_first_error_and_newest_lines_and_counts_the_rest(agent, show, shared_bed):
    await show("<h1>Loud</h1>")
    reply = await run(agent, LINES)
    assert "Console error: first error" in reply
    assert count(r"flood: ([\d,]+) console lines dropped", reply) == 28_999
    log = await whole_log(agent, shared_bed, "browser_console_messages")
    assert "28,999 older entries" in log and "first error" in log
    assert [int(number) for number in re.findall(r"line (\d+)", log)] == list(range(29_001, 30_001))
    assert "flood" not in await agent.snapshot()


@pytest.mark.parametrize("source", ["frame", "worker"])
async def test_the_floods_of_frames_and_workers_are_counted_too(agent, show, site, source):
    frame = site.page(f"<script>{LINES}</script>", elsewhere=True)
    await show(
        f"<iframe src={frame}></iframe>"
        if source == "frame"
        else f"<script>new Worker('{site.script(LINES)}')</script>"
    )

    async def finished():
        log = await agent.console_messages()
        return "line 30000" in log and log

    log = await eventually(finished)
    assert count(r"Cut: ([\d,]+) older", log) + log.text.count("[LOG]") + log.text.count("[ERROR]") == 30_000
    assert "first error" in await agent.console_messages(level="error")


async def test_lines_below_the_bound_keep_their_order_and_place(agent, site, shared_bed):
    script = site.script("\n\nfor (let n = 0; n < 900; n++) console.log('line', n, {a: 1}, [2, 3])")
    assert "flood" not in await agent.go(site.page(f"<script src={script}></script>"))
    log = await whole_log(agent, shared_bed, "browser_console_messages")
    assert log.splitlines() == [f"[LOG] line {n} {{a: 1}} [2, 3] @ {script}:3" for n in range(900)]
    assert await agent.js("String(console.log)") == "function log() { [native code] }"


async def test_the_first_of_many_uncaught_errors_is_told(agent, show):
    await show("<h1>Broken</h1>")
    reply = await run(agent, "for (let n = 0; n < 3000; n++) queueMicrotask(() => { throw new Error('number ' + n) })")
    assert "Console error: Error: number 0" in reply and "console lines dropped" in reply
    assert "number 2999" in await agent.console_messages(level="error")


@pytest.mark.parametrize("script", ["console.log(text)", "reportError(text)", "console.assert(false, text)"])
async def test_a_huge_line_is_cut_and_the_next_one_is_whole(agent, show, script):
    await show("<h1>Long</h1>")
    reply = await run(agent, f"""const text = 'start ' + 'é"\\\\\\n😀'.repeat(4e5); {script}; console.log('next')""")
    assert "1 huge console line cut short" in reply
    log = await agent.console_messages()
    assert 'start é"\\' in log and "[LOG] next" in log


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_a_flood_of_requests_leaves_the_neighbours_log_whole(bed, site):
    quiet = await bed.agent("--timeout-call", 300_000)
    loud = quiet.named("loud")
    await quiet.go(site.page("<script>fetch('/slow?ms=0&text=kept+body').then(answer => answer.text())</script>"))
    await loud.go(site / "me")
    url = site.route(lambda _: PlainTextResponse("small"))
    await run(
        loud,
        f"""const get = async url => (await fetch(url)).text();
        await Promise.all([0, 1, 2, 3].map(async lane => {{ for (let n = 0; n < 750; n++) await get('{url}?' + lane + n) }}));
        await get('/login?user=ada')""",
    )
    log = await loud.network_requests()
    assert re.search(r"3002\. \[GET\] \S+login\S+ => \[303\]", log.text) and "older entries" in log
    assert sum(hits for (_, path), hits in site.hits.items() if path.startswith(f"/{url.rpartition('/')[2]}?")) == 3000
    request = await quiet.network_request(index=2)
    assert "kept body" in request and "content-type" in request and "not available" not in request
    await kill(loud, "worker")
    assert "User ada" in await loud.snapshot()


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--block-resources", "font")], ids=["plain", "intercepted"])
async def test_a_huge_post_arrives_whole_and_does_not_fill_the_driver(bed, site, flags):
    async def digest(request):
        return PlainTextResponse(hashlib.sha1(await request.body()).hexdigest())

    agent = await bed.agent("--timeout-call", 120_000, *flags)
    await agent.go(site / "me")
    driver = await victim(agent, "driver")
    before = driver.memory_info().rss
    post = f"(await fetch('{site.route(digest)}', {{method: 'POST', body: 'x'.repeat(6e7)}})).text()"
    assert await agent.js(post) == hashlib.sha1(b"x" * 60_000_000).hexdigest()
    assert driver.memory_info().rss - before < 150e6


async def test_a_large_body_is_fetched_when_it_is_asked_for(agent, show, shared_bed):
    await show("<h1>Upload</h1>")
    await run(agent, "await fetch('/submit', {method: 'POST', body: new Uint8Array(2e6).fill(200)})")
    await run(agent, "await fetch('/submit', {method: 'POST'})")
    await agent.network_request(index=2, part="request-body", filename="body.bin")
    assert next(shared_bed.cwd.parent.rglob("body.bin")).read_bytes() == bytes([200]) * 2_000_000
    assert "not available" not in await agent.network_request(index=3, part="request-body")


@pytest.mark.slow
async def test_the_last_state_of_storage_cookies_and_address_outlives_a_flood(bed, site):
    agent = await bed.agent("--timeout-call", 120_000)
    await agent.go(site / "me")
    await run(
        agent,
        f"""for (let n = 0; n < 3000; n++) {{ localStorage.setItem(n % 500, n); if (n == 2800) localStorage.clear() }}
        localStorage.removeItem(499);
        for (let n = 0; n < 300; n++) {{ history.pushState(0, '', '#' + n); document.cookie = 'n=' + n; await scheduler.yield() }}
        {LINES}; document.cookie = 'last=1'""",
    )
    await kill(agent, "worker")
    state = await agent.js("[{...localStorage}, document.cookie.split('; ').sort(), location.hash]")
    assert state == [{str(n % 500): str(n) for n in range(2801, 2999)}, ["last=1", "n=299"], "#299"]


@pytest.mark.slow
@pytest.mark.parametrize("profile", [False, True])
async def test_a_page_over_the_memory_budget_loses_its_tab_and_no_one_else_anything(bed, site, profile):
    bed.configure(memory_budget=800)
    quiet = await bed.agent()
    greedy = quiet.named("greedy")
    if profile:
        await quiet.on_profile("shared")
        await greedy.launch_browser(profile_alias="shared")
    await quiet.go(site.page("<script>remembered = Math.random()</script>"))
    remembered = await quiet.js("remembered")
    await greedy.go(site / "me")
    hog = site.page(HOG, elsewhere=True)
    _, opening = await greedy.attempt("browser_tabs", action="new", url=hog)  # On a slow machine it ends in this call.

    async def ended():
        reply = opening if "not reopened" in opening else await greedy.tabs(action="list")
        return "not reopened" in reply and reply

    assert re.search(rf"it held [\d,]+ MB.*memory budget.*{hog}", (await eventually(ended)).text)
    assert await quiet.js("remembered") == remembered
    assert (await quiet.instance())["restarts"] == 0
    await kill(greedy, "worker")
    tabs = await greedy.tabs(action="list")
    assert site / "me" in tabs and hog not in tabs


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_a_flood_that_cannot_be_dropped_and_goes_on_ends_its_tab(bed, site):
    quiet = await bed.agent("--timeout-call", 120_000)
    loud = quiet.named("loud")
    await quiet.go(site.page("<script>remembered = 7</script>"))
    await loud.go(site.page("<script>setTimeout(() => setInterval(() => open('/me')), 1000)</script>"))

    def is_ended():
        (log,) = bed.home.logs.glob("worker-*.log")
        return "was ended" in log.read_text("utf-8")

    await eventually(is_ended, 300)
    assert "its flood of popups kept holding up other sessions" in await loud.tabs(action="list")
    assert await quiet.js("remembered") == 7


def test_a_recycle_that_has_not_helped_is_repeated_less_often_and_blames_smaller_pages():
    assert [seconds_between_recycles(count) for count in (0, 1, 2, 50)] == [0, 60, 120, 600]
    assert [least_to_blame(4_800, count) for count in (0, 1)] == [1_200, 150]
