"""On an otherwise idle machine: from a kill to the next reply, beside a cold launch of the same profile."""

import time
from collections import defaultdict

from figures import percentile, table
from harness.faults import victim

TARGET = 1.5
ORIGINS = 200


async def _nothing(agent, site):
    pass


async def _visit_origins(agent, site):
    page = site.page("<script>localStorage.host = location.hostname</script>")
    for number in range(ORIGINS):
        await agent.go(page.replace(site.origin, f"http://o{number}.localhost:{site.port}"))


async def _log_in(agent, site, word):
    await agent.go(site / f"login?user={word}")
    await agent.js(f"localStorage.user = '{word}'")
    return f"User {word}"


async def _begin_form(agent, site, word):
    await _log_in(agent, site, word)
    for number in range(3):
        await agent.go(site.page(f"<h1>Page {number}</h1>"))
    await agent.go(site.page("".join(f"<input aria-label=Field{number}>" for number in range(10))))
    await agent.fill_form(fields=[{"name": f"Field{number}", "value": f"{word}{number}"} for number in range(5)])
    return f"{word}4"


CASES = {
    "a login": (_nothing, _log_in),
    "a half-filled form, with history": (_nothing, _begin_form),
    f"{ORIGINS} origins in localStorage": (_visit_origins, _log_in),
}
"""What is done once to the profile, and what before each kill. The latter gives the text that must come back."""


async def _time(agent, site, alias, case, rounds):
    prepare, work = case
    seconds = defaultdict(list)
    launched = await agent.on_profile(alias)
    await prepare(agent, site)
    for _ in range(rounds):
        await agent.stop_browser_instance(instance_id=launched["instance_id"])
        started = time.perf_counter()
        launched = (await agent.launch_browser(profile_alias=alias)).data
        seconds["cold launch_browser"].append(time.perf_counter() - started)
        for name in ("browser", "driver", "worker"):
            expected = await work(agent, site, name)
            process = await victim(agent, name)
            started = time.perf_counter()
            process.kill()
            page = await agent.snapshot()
            seconds[f"kill {name}"].append(time.perf_counter() - started)
            assert expected in page and "was restarted" in page, page.text
    await agent.stop_browser_instance(instance_id=launched["instance_id"])
    return {name: percentile(each, 50) for name, each in seconds.items()}


async def against_a_cold_launch(bed, site, rounds):
    agent = await bed.agent()
    rows = []
    for number, (title, case) in enumerate(CASES.items()):
        medians = await _time(agent, site, f"timed{number}", case, rounds)
        for name, median in medians.items():
            ratio = median / medians["cold launch_browser"]
            rows.append([title, name, f"{median:.2f}", f"{ratio:.2f}" + (" (over)" if ratio > TARGET else "")])
    print(table(["idle machine", "", "median s", f"ratio, target {TARGET}"], rows))
