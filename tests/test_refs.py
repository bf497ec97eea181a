"""A ref stands for what the agent saw, and for nothing else."""

import re

import pytest

LOG = "<script>window.log = []; addEventListener('click', event => log.push(event.target.innerText))</script>"


async def test_a_ref_survives_an_insertion_and_dies_with_its_page(agent, site):
    url = site.page(f"{LOG}<button>Save</button>")
    save = (await agent.go(url)).ref("Save")
    await agent.js("document.body.insertAdjacentHTML('afterbegin', '<button>Delete all</button>')")
    await agent.snapshot()
    await agent.click(ref=save)
    assert await agent.js("log") == ["Save"]
    await agent.go(url)
    assert "Save" in await agent.fails("stale_ref", "browser_click", ref=save)
    assert await agent.js("log") == []


async def test_refs_of_pages_left_long_ago_are_forgotten_and_those_of_open_pages_are_not(agent, site):
    kept = (await agent.go(site.page(f"{LOG}<button>Keep</button>"))).ref("Keep")
    await agent.js("document.querySelector('button').hidden = true")
    await agent.snapshot()
    await agent.call("browser_tabs", action="new")
    firsts = []
    for page in range(4):
        buttons = "".join(f"<button>Button {page}-{number}</button>" for number in range(800))
        firsts.append((await agent.go(site.page(buttons))).ref(f"Button {page}-0"))
        await agent.call("browser_snapshot", filename=f"refs-{page}.txt")
    assert "long gone" in await agent.fails("stale_ref", "browser_click", ref=firsts[0])
    assert "Button 2-0" in await agent.fails("stale_ref", "browser_click", ref=firsts[2])
    await agent.call("browser_tabs", action="select", index=0)
    await agent.js("document.querySelector('button').hidden = false")
    await agent.click(ref=kept)
    assert await agent.js("log") == ["Keep"]


@pytest.mark.parametrize("names", [["apples", "pears", "plums"], ["Order 1001", "Order 1002", "Order 1003"]])
@pytest.mark.parametrize("snapshot_between", [False, True])
async def test_a_recycled_row_is_refused(agent, show, names, snapshot_between):
    page = await show(f"""<ul><li><span></span><button>Open</button><li><span></span><button>Open</button></ul>
      <script>
        let opened, names = {names[1:]};
        const draw = () => document.querySelectorAll('span').forEach((span, index) => span.textContent = names[index]);
        onclick = event => opened = event.target.previousSibling.textContent;
        draw()
      </script>""")
    await agent.js(f"void setTimeout(() => (names.unshift('{names[0]}'), draw()), 1100)")
    if snapshot_between:
        await agent.wait_for(text=names[0])
    else:
        await agent.js("new Promise(done => setTimeout(done, 1200))")
    refusal = await agent.fails("stale_ref", "browser_click", ref=page.ref("Open"))
    assert names[1] in refusal and names[0] in refusal
    await agent.click(ref=re.search(r"now stands for .*?\[ref=(\w+)\]", refusal.text)[1])
    assert await agent.js("opened") == names[0]


async def test_a_lone_row_that_is_recycled_as_it_gains_a_twin_is_refused(agent, show):
    page = await show("<div id=list><div><span>apples</span><button>Open</button></div></div>")
    await agent.js("(list.append(list.firstChild.cloneNode(true)), list.querySelector('span').innerText = 'pears')")
    assert "pears" in await agent.fails("stale_ref", "browser_click", ref=page.ref("Open"))


async def test_a_ticking_value_keeps_its_ref(agent, show):
    page = await show("""<ul><li>Backup <time>0 s ago</time> <button onclick="this.innerText = `Retry (${++n})`">Retry (0)</button>
      <li>Sync <time>0 s ago</time> <button>Stop</button></ul>
      <script>let n = 0, t = 0; setInterval(() => document.querySelector('time').innerText = `${++t} s ago`, 20)</script>""")
    for _ in range(3):
        await agent.click(ref=page.ref("Retry (0)"))
    assert await agent.js("n") == 3


def ref_starting(reply, name):
    return re.search(rf'button "{name}.*?\[ref=(\w+)\]', reply.text)[1]


PANES = {
    "number": "<button id=act>Refund order <span id=it>1001</span></button>",
    "number in brackets": "<button id=act>Refund (<span id=it>1001</span>)</button>",
    "price": "<button id=act>Refund $<span id=it>1001</span></button>",
    "heading": "<section><header><h2>Order <span id=it>1001</span></h2></header><div><button id=act>Refund</button><button>Print</button></div></section>",
    "dialog": "<div role=dialog aria-labelledby=it><p id=it>1001</p><button id=act>Refund</button></div>",
    "row": "<ul><li>Alice <b>Order <span id=it>1001</span></b><p>Paid</p><button id=act>Refund</button><li>Bob <b>Order 5005</b><button>Keep</button></ul>",
    "cell": "<table><tr><td>Alice<td id=it>1001<td><button id=act>Refund</button><tr><td>Bob<td>5005<td><button>Keep</button></table>",
}


@pytest.mark.parametrize("pane", PANES)
async def test_a_ref_does_not_move_to_the_next_record_in_its_pane(agent, show, pane):
    page = await show(f"""<nav><button onclick="it.innerText = 1002">Next</button></nav>{PANES[pane]}
      <script>const refunded = []; act.onclick = () => refunded.push(it.innerText)</script>""")
    await agent.click(element="Next")
    refusal = await agent.fails("stale_ref", "browser_click", ref=ref_starting(page, "Refund"))
    assert await agent.js("refunded") == []
    await agent.click(ref=re.search(r"now stands for .*?\[ref=(\w+)\]", refusal.text)[1])
    assert await agent.js("refunded") == ["1002"]


async def test_a_link_does_not_keep_its_ref_for_another_address(agent, show):
    page = await show("<a id=act href=#refund-1001>Refund</a>")
    await agent.js("act.href = '#refund-1002'")
    await agent.fails("stale_ref", "browser_click", ref=page.ref("Refund"))


@pytest.mark.parametrize(
    "body",
    [
        """<h1>Count: <span id=it>0</span></h1><button onclick="it.innerText = ++n">Add</button>""",
        """<button onclick="it.innerText = ++n">Add, now <span id=it>0</span></button>""",
        """<html lang=de><button onclick="++n">Add, noch <span id=it>60</span> Sekunden</button>
          <script>setInterval(() => it.innerText = 100 + performance.now() % 800 | 0, 20)</script>""",
    ],
)
async def test_a_control_outlasts_what_it_counts_or_what_ticks(agent, show, body):
    page = await show(f"{body}<script>let n = 0</script>")
    for _ in range(3):
        await agent.click(ref=ref_starting(page, "Add"))
    assert await agent.js("n") == 3


async def test_a_ref_from_another_tab_names_that_tab(agent, site, show):
    first = await show("<title>Invoices</title><button>Save</button>")
    second = await agent.tabs(action="new", url=site.page(f"{LOG}<button>Delete all</button>"))
    assert first.ref("Save") != second.ref("Delete all")
    refusal = await agent.fails("stale_ref", "browser_click", ref=first.ref("Save"))
    assert "tab 0" in refusal and "Invoices" in refusal
    assert await agent.js("log") == []


async def test_a_name_finds_one_element_or_lists_the_candidates(agent, show):
    await show(
        f"{LOG}<span aria-label=Save onclick=0><button>Save</button></span><button>Save all</button><ul><li>a <button>Edit</button><li>b <button>Edit</button></ul>"
    )
    await agent.click(element="Save")
    choices = await agent.fails("ambiguous", "browser_click", element="Edit")
    assert choices.text.count("[ref=") == 2
    await agent.fails("not_found", "browser_click", element="Print")
    await agent.fails("invalid_argument", "browser_click")
    assert await agent.js("log") == ["Save"]


async def test_target_takes_a_ref_or_a_selector(agent, show):
    page = await show(f"{LOG}<button id=a>One</button><button>Two</button>")
    await agent.click(target="#a")
    await agent.click(target=page.ref("Two"))
    await agent.fails("ambiguous", "browser_click", target="button")
    await agent.fails("invalid_argument", "browser_click", target="a[[")
    assert await agent.js("log") == ["One", "Two"]


async def test_refs_waits_and_search_reach_frames_and_shadow_roots(agent, site, show):
    def button(name):
        return f"""<button onclick="this.after('{name} done')">{name}</button>"""

    page = await show(f"""<iframe src="{site.page(button("Remote"), elsewhere=True)}"></iframe><div id=a></div><div id=b></div>
      <div style="height: 20000px"></div><iframe title=Lazy loading=lazy src="{site.page(button("Late"))}"></iframe>
      <script>
        a.attachShadow({{mode: 'open'}}).innerHTML = `{button("Open")}`;
        b.attachShadow({{mode: 'closed'}}).innerHTML = `{button("Closed")}`;
      </script>""")
    for name in ("Remote", "Open", "Closed"):
        assert f"{name} done" in await agent.click(ref=page.ref(name))
        await agent.wait_for(text=f"{name} done", time=5)
        assert page.ref(name) in await agent.find(text=name)
    await agent.hover(ref=page.ref("Lazy"))
    await agent.wait_for(text="Late")
    assert "Late done" in await agent.click(element="Late")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<button disabled>Pay</button>", "is disabled"),
        ("<button aria-disabled=true>Pay</button>", "is disabled"),
        ("<button>Pay</button><div style='position: fixed; inset: 0'>Cookie banner</div>", "Cookie banner"),
    ],
)
async def test_a_click_that_cannot_land_is_an_error(shared_bed, site, body, cause):
    agent = await shared_bed.agent("--timeout-action", 100)
    page = await agent.go(site.page(LOG + body))
    assert cause in await agent.fails("not_actionable", "browser_click", ref=page.ref("Pay"))
    assert await agent.js("log") == []
    await agent.leave()


async def test_a_cover_that_appears_under_the_mouse_is_not_clicked(agent, show):
    page = await show(f"""{LOG}<button onmouseover="cover.hidden = false">Pay</button>
      <div id=cover hidden style='position: fixed; inset: 0'>Subscribe</div>""")
    assert "Subscribe" in await agent.fails("not_actionable", "browser_click", ref=page.ref("Pay"))
    assert await agent.js("log") == []


async def test_a_record_outlasts_the_buttons_that_show_under_the_pointer(agent, show):
    page = await show(
        """<ul><li><button id=tool>Convert</button><input aria-label=Code><li><input aria-label=Code></ul>"""
    )
    await agent.js("tool.hidden = true")
    await agent.type(ref=page.ref("Code"), text="1")
    assert await agent.js("document.querySelector('input').value") == "1"
