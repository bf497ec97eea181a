"""browser_wait_for."""

import pytest


async def later(agent, script):
    """By a timer that no reply waits for."""
    await agent.js(f"void setTimeout(() => {{ {script} }}, 1200)")


@pytest.mark.parametrize(
    ("state", "markup", "change"),
    [
        ("enabled", "<button id=it disabled>Pay</button>", "it.disabled = false"),
        ("disabled", "<button id=it>Pay</button>", "it.disabled = true"),
        ("visible", "<button id=it hidden>Pay</button>", "it.hidden = false"),
        ("hidden", "<button id=it>Pay</button>", "it.remove()"),
        ("checked", "<label><input id=it type=checkbox>Pay</label>", "it.checked = true"),
        ("unchecked", "<div id=it role=switch aria-checked=true>Pay</div>", "it.ariaChecked = false"),
    ],
)
async def test_the_state_of_an_element(agent, show, state, markup, change):
    await show(markup)
    assert state in await agent.fails("timeout", "browser_wait_for", element="Pay", state=state, time=0.1)
    await later(agent, f"{change}; window.changed = true")
    await agent.wait_for(element="Pay", state=state)
    assert await agent.js("window.changed")


@pytest.mark.parametrize("url", ["text=Arrived", "**/slow?ms=*"])
async def test_an_address(agent, show, url):
    await show("<p>Here")
    await agent.fails("timeout", "browser_wait_for", url=url, time=0.1)
    await later(agent, "location = '/slow?ms=50&text=Arrived'")
    assert "Arrived" in await agent.wait_for(url=url)


async def test_quiet_outlasts_a_slow_request_but_not_a_clock(shared_bed, site):
    agent = await shared_bed.agent("--timeout-settle", 100)
    await agent.go(
        site.page("""<p id=clock></p><p id=out></p><script>setInterval(() => clock.innerText = Date.now(), 50)</script>
      <button onclick="fetch('/slow?ms=2000&text=Result').then(answer => answer.text()).then(text => out.innerText = text)">Go</button>""")
    )
    assert "Still pending" in await agent.click(element="Go")
    reply = await agent.wait_for(quiet=True)
    assert "Result" in reply and "Still pending" not in reply
    await agent.leave()


async def test_a_page_that_says_it_is_working_is_not_quiet(agent, show):
    await show("<main aria-busy=true>Orders</main>")
    assert "quiet" in await agent.fails("timeout", "browser_wait_for", quiet=True, time=1)


@pytest.mark.parametrize("style", ["height: 0; overflow: hidden", "opacity: 0"])
async def test_a_progress_bar_that_cannot_be_seen_is_no_sign_of_work(agent, show, style):
    bar = f"<div role=progressbar style='{style}'><p>-</p></div>"
    await show(
        f"<button onclick='out.innerHTML = bar'>Go</button><div id=out></div><script>const bar = {bar!r}</script>"
    )
    assert "Still pending" not in await agent.click(element="Go")
    await agent.wait_for(quiet=True, time=3)


@pytest.mark.parametrize("rule", [".on { cursor: wait }", ".on::before { content: ''; cursor: progress }"])
async def test_a_waiting_cursor_is_a_sign_of_work(agent, show, rule):
    await show(
        f"<style>{rule}</style><p id=out>Nothing</p><button onclick=go()>Go</button><script>"
        "const done = () => { out.className = ''; out.textContent = 'Result' };"
        "const go = () => { out.className = 'on'; for (let n = 0; n < 99; n++) document.body.dataset.n = n; setTimeout(done, 1500) }"
        "</script>"
    )
    assert "Result" in await agent.click(element="Go")
