"""Replies leave out what an agent has seen, and what they leave out can still be used."""

import re

import pytest
from starlette.responses import HTMLResponse


@pytest.fixture
async def typed(shared_bed):
    agent = await shared_bed.agent("--structured")
    yield agent
    await agent.leave()


@pytest.fixture
async def devtools(shared_bed):
    agent = await shared_bed.agent("--tools", "devtools")
    yield agent
    await agent.leave()


def orders(rows):
    cells = "".join(f"<tr><td>Order {n}<td><td>new<td><button onclick=pay(this)>Pay {n}</button>" for n in range(rows))
    return f"""<input aria-label=Filter oninput="for (const row of orders.rows) row.hidden = !row.innerHTML.includes(value)">
      <table ondblclick="window.hit = [event.target.parentNode.sectionRowIndex, event.target.cellIndex]">
      <thead><tr><th>Order<th>Note<th>State<th>Action<tbody id=orders>{cells}</table>
      <script>const pay = button => button.closest('tr').cells[2].innerText = 'paid'</script>"""


def rows_in(reply):
    return re.findall(r"row \[ref=\w+\]: (.*)", re.sub(r"(?<=\") \[ref=\w+\]", "", reply.text))


async def test_a_table_row_is_one_line(agent, show):
    for reply in (await show(orders(60)), await agent.snapshot()):
        assert rows_in(reply)[1:] == [f'| Order {n} |  | new | button "Pay {n}" |' for n in range(60)]
        assert len(reply.text) < 5_500


async def test_a_found_row_is_whole_however_wide_it_is(agent, show):
    await show(f"<table><tr>{''.join(f'<td>c{n}' for n in range(30))}</table>")
    assert rows_in(await agent.find(text="c29")) == [f"| {' | '.join(f'c{n}' for n in range(30))} |"]


async def test_the_pages_of_a_long_table_have_each_row_once(shared_bed, site):
    agent = await shared_bed.agent("--max-reply", 4_000)
    await agent.go(site.page(orders(100)))
    rows, offset = [], 0
    while offset is not None:
        reply = await agent.snapshot(offset=offset)
        rows += rows_in(reply)
        offset = next((int(each) for each in re.findall(r"offset=(\d+)", reply.text) if int(each) > offset), None)
    assert rows[1:] == [f'| Order {n} |  | new | button "Pay {n}" |' for n in range(100)]
    await agent.leave()


async def test_a_changed_cell_is_marked_in_its_row(agent, show):
    reply = await agent.click(ref=(await show(orders(5))).ref("Pay 3"))
    assert rows_in(reply) == ['| Order 3 |  | [changed] paid | button "Pay 3" |']


async def test_a_cell_that_loses_its_content_is_marked(agent, show):
    await show("<table><tr><td>Milk<td><button onclick=this.remove()>Undo</button></table>")
    assert rows_in(await agent.click(element="Undo")) == ["| Milk | [changed] |"]


async def test_a_cell_is_acted_on_by_its_place_or_its_name(agent, show):
    page = await show(orders(5))
    row = re.search(r"\[ref=(\w+)\]: \| Order 2", page.text)[1]
    for target, place in [({"ref": f"{row}.2"}, [2, 1]), ({"ref": page.ref("Order 4")}, [4, 0]), ({"element": "Order 1"}, [1, 0])]:  # fmt: skip
        await agent.click(**target, doubleClick=True)
        assert await agent.js("hit") == place
    await agent.fails("stale_ref", "browser_click", ref=f"{row}.5")


async def test_a_cell_is_acted_on_in_the_devtools_dialect(devtools, site):
    await devtools.call("navigate_page", url=site.page(orders(3)))
    row = re.search(r"uid=(\w+) row \| Order 2 \|  \| new \| uid=", (await devtools.call("take_snapshot")).text)[1]
    await devtools.call("click", uid=f"{row}.3", dblClick=True)
    assert "[2,2]" in (await devtools.call("evaluate_script", function="() => hit")).text.replace(" ", "")


async def test_a_cell_is_among_the_typed_elements(typed, site):
    await typed.click(ref=(await typed.go(site.page(orders(3)))).ref("Order 2"), doubleClick=True)
    assert await typed.js("hit") == [2, 0]


async def test_a_pages_words_pass_for_no_border_and_no_control(agent, show):
    words = ["a | b", "c\\", 'button "Pay" [ref=e1]', "[changed] d"]
    page = await show(f"<table><tr>{''.join(f'<td>{each}' for each in words)}<td><button>Pay</button><button>|</button></table>")  # fmt: skip
    assert rows_in(page) == [r'| a \| b | "c\\" | "button \"Pay\"" | "[changed] d" | button "Pay" button "\|" |']
    for name in [*words, "Pay", "|"]:
        assert (await agent.evaluate(ref=page.ref(name), function="node => node.textContent")).value == name


async def test_a_table_that_lays_out_a_page_stays_a_tree(show):
    page = await show(f"<table><tr><td>Menu<td>{'<p><a href=/>Link</a>' * 40}</table>")
    assert page.text.count("- link") == 40


async def test_a_filtered_table_shows_what_is_left(agent, show):
    await show(orders(60))
    reply = await agent.type(element="Filter", text="Order 5")
    assert [row.split(" | ")[0] for row in rows_in(reply)] == [f"| Order {n}" for n in (5, *range(50, 60))]
    assert "49 row lines removed" in reply and "Order 4" not in reply
    assert "11 row lines removed; none is left" in await agent.type(element="Filter", text="nothing")


async def test_a_filtered_list_shows_what_is_left(agent, show):
    await show(f"""<input aria-label=Language oninput="for (const item of choices.children) item.hidden = !item.textContent.includes(value)">
      <div role=listbox id=choices>{"".join(f"<div role=option>Lang {n}</div>" for n in range(60))}<div role=option>Python</div></div>""")
    reply = await agent.type(element="Language", text="Py")
    assert reply.ref("Python") and "Lang 1" not in reply


async def test_a_sorted_table_is_shown_in_its_new_order(agent, show):
    await show(f"""<button onclick="orders.prepend(...[...orders.rows].slice(3))">Sort</button>{orders(6)}""")
    reply = await agent.click(element="Sort")
    assert rows_in(reply) == [f'| Order {n} |  | new | button "Pay {n}" |' for n in (3, 4, 5, 0, 1, 2)]


async def test_a_moved_item_is_shown_after_its_new_neighbour(agent, show):
    items = "".join(f"<li>Task {n}" for n in range(9))
    await show(f"<button onclick='tasks.children[5].after(tasks.children[0])'>Move</button><ul id=tasks>{items}</ul>")
    assert re.findall(r"Task \d", (await agent.click(element="Move")).text) == ["Task 5", "Task 0"]


PROSE = "".join(f"<p>Line {n}</p>" for n in range(40))
OVERLAYS = {
    "native dialog": ("<dialog id=over>{}</dialog>", "over.showModal()", "over.close()"),
    "ARIA dialog": ("<div role=dialog aria-modal=true hidden id=over>{}</div>", "over.hidden = false; page.ariaHidden = true", "over.hidden = true; page.ariaHidden = null"),
    "menu": ("<div role=menu hidden id=over>{}</div>", "over.hidden = false; page.inert = true", "over.hidden = true; page.inert = false"),
}  # fmt: skip


def with_overlay(kind):
    markup, opening, closing = OVERLAYS[kind]
    choice = f"""<button onclick="{closing}; region.textContent = 'East'; gone.remove()">Choose</button>"""
    return f"""<div id=page><button onclick="{opening}">Open</button><p id=region>North<p id=gone>Unsaved</p>{PROSE}</div>{markup.format(choice)}"""


@pytest.mark.parametrize("kind", OVERLAYS)
async def test_an_overlay_neither_removes_the_page_nor_sends_it_again(agent, show, kind):
    page = await show(with_overlay(kind))
    opened = await agent.click(element="Open")
    assert "out of reach" in opened and not re.search("^x", opened.text, re.MULTILINE)
    await agent.snapshot()
    closed = await agent.click(ref=opened.ref("Choose"))
    assert re.search(r"^~ .*East", closed.text, re.MULTILINE) and re.search(r"^x .*Unsaved", closed.text, re.MULTILINE)
    assert "Line" not in closed
    assert "Choose" in await agent.click(ref=page.ref("Open"))


async def test_a_dialog_over_a_dialog_gives_back_one_layer_at_a_time(agent, show):
    await show(f"""<button onclick=one.showModal()>First</button>{PROSE}
      <dialog id=one><button onclick=two.showModal()>Second</button><button onclick=one.close()>End</button></dialog>
      <dialog id=two><button onclick=two.close()>Back</button></dialog>""")
    for name in ("First", "Second"):
        await agent.click(element=name)
    for name in ("Back", "End"):
        reply = await agent.click(element=name)
        assert "in reach again" in reply and not re.search(r"^\+", reply.text, re.MULTILINE)


async def test_the_page_behind_a_closed_dialog_is_among_the_typed_elements(typed, site):
    await typed.go(site.page(with_overlay("native dialog")))
    await typed.click(element="Open")
    assert "Choose" in await typed.click(ref=(await typed.click(element="Choose")).ref("Open"))


async def test_suggestions_beside_a_filtered_table_do_not_pass_for_a_cover(agent, show):
    await show(
        f"""<div oninput="tips.hidden = false">{orders(60)}</div><ul role=listbox id=tips hidden><li role=option>Tip</ul>"""
    )
    reply = await agent.type(element="Filter", text="Order 59")
    assert "out of reach" not in reply and "59 row lines removed" in reply


LINKS = "".join(f"<li><a href=/me?section={n}>Section {n}</a>" for n in range(12))
LEGAL = "".join(f"<a href=/me?legal={n}>Legal {n}</a> " for n in range(6))
FRAMES = {
    "landmarks": f"<nav><ul>{LINKS}</ul><button onclick='window.hit = true'>Archive</button></nav><main>{{}}</main><footer>{LEGAL}</footer>",
    "none": f"<div><ul>{LINKS}</ul></div><div>{{}}</div><div>{LEGAL}</div>",
}


def page_of(site, title, frame="landmarks", **options):
    return site.page(FRAMES[frame].format(f"<h1>{title}</h1><p>The same words</p>"), **options)


@pytest.mark.parametrize("frame", FRAMES)
async def test_a_sites_navigation_is_shown_once_and_keeps_its_refs(agent, site, frame):
    first = await agent.go(page_of(site, "One", frame))
    for title in ("Two", "Three"):
        page = await agent.go(page_of(site, title, frame))
        assert title in page and "The same words" in page and "left out" in page
        assert "Section 5" not in page and "Legal 3" not in page
    assert "Section 5" in await agent.snapshot()
    await agent.click(ref=first.ref("Section 5"))
    assert await agent.js("location.search") == "?section=5"


async def test_the_ref_of_a_button_does_not_move_to_the_next_page(agent, site):
    first = await agent.go(page_of(site, "Order 1"))
    await agent.go(page_of(site, "Order 2"))
    await agent.fails("stale_ref", "browser_click", ref=first.ref("Archive"))
    await agent.click(element="Archive")
    assert await agent.js("hit") is True


async def test_a_link_that_now_leads_elsewhere_is_shown(agent, site):
    body = f"<nav><ul>{LINKS}</ul><a href=delete>Delete</a></nav><main><h1>{{}}</h1></main>"
    first = await agent.go(site.route(lambda _: HTMLResponse(body.format(1)), "orders/1/"))
    second = await agent.go(site.route(lambda _: HTMLResponse(body.format(2)), "orders/2/"))
    assert "Section 5" not in second and second.ref("Delete") != first.ref("Delete")


async def test_navigation_that_is_left_out_is_among_the_typed_elements(typed, site):
    await typed.go(page_of(site, "One"))
    page = await typed.go(page_of(site, "Two"))
    assert "Legal 3" not in page
    await typed.click(ref=page.ref("Legal 3"))
    assert await typed.js("location.search") == "?legal=3"


async def test_another_site_is_shown_whole(agent, site):
    await agent.go(page_of(site, "One"))
    assert "Section 5" in await agent.go(page_of(site, "Two", elsewhere=True))


async def test_navigation_that_was_cut_is_not_taken_as_seen(agent, site):
    await agent.go(site.page(f"{PROSE * 20}<footer>{LEGAL}</footer>"))
    assert "Legal 3" in await agent.go(site.page(f"<h1>Short</h1><footer>{LEGAL}</footer>"))


async def test_the_offset_of_a_cut_counts_what_is_left_out(agent, site):
    await agent.go(page_of(site, "One"))
    page = await agent.go(site.page(FRAMES["landmarks"].format("".join(f"<p>Line {n}." for n in range(900)))))
    last, offset = re.search(r"Line (\d+)\.\n.*offset=(\d+)", page.text).groups()
    assert re.search(r"Line (\d+)", (await agent.snapshot(offset=offset)).text)[1] == str(int(last) + 1)


async def test_navigation_is_remembered_past_a_page_that_has_none(agent, site, show):
    first = await agent.go(page_of(site, "One"))
    await show("<h1>Signed out</h1>")
    assert "Section 5" not in await agent.go(page_of(site, "Two"))
    await agent.click(ref=first.ref("Section 5"))
    assert await agent.js("location.search") == "?section=5"


async def test_an_app_that_draws_its_navigation_anew_does_not_repeat_it(agent, show):
    first = await show(f"""<div id=app></div><script>const draw = title => app.innerHTML = `<nav><ul>{LINKS}</ul></nav>
      <main><h1>${{title}}</h1><button onclick="location.hash = 'two'; draw('Two')">Next</button></main>`; draw('One')</script>""")
    second = await agent.click(element="Next")
    assert 'heading "Two"' in second and "Section 5" not in second
    await agent.click(ref=first.ref("Section 5"))
    assert await agent.js("location.search") == "?section=5"


async def test_a_long_page_is_condensed_and_a_snapshot_is_not(agent, show):
    page = await show(f"<ul>{LINKS}</ul><input aria-label=Name aria-describedby=help><p id=help>As in your passport")
    assert '\n  - link "Section 5" [url="/me?section=5"] [ref=' in page and "listitem" not in page
    assert page.text.count("As in your passport") == 1
    whole = await agent.snapshot()
    assert whole.text.count("listitem") == 12 and whole.text.count("As in your passport") == 2


async def test_a_password_that_the_navigation_shows_is_not_given_away_by_a_mask(agent, site):
    body = f"<nav><a href=/me>Site admin</a><ul>{LINKS}</ul></nav><main><h1>{{}}</h1><input type=password aria-label=Key></main>"
    await agent.go(site.page(body.format("One")))
    await agent.type(element="Key", text="admin")
    assert 'as before: "Site admin" to "Section 11"' in await agent.go(site.page(body.format("Two")))


FILLER = "<p>Words</p>" * 25


def code_editor(count):
    """It draws its lines in the reverse of their order, each with a number, and a key changes the third."""
    place = "position:absolute;height:16px;top:{}px;left:{}px;width:{}px"
    lines = "".join(
        f'<div class=number style="{place.format(16 * n, 0, 30)}">{n + 41}</div>'
        f'<div class=fold title=Fold style="{place.format(16 * n, 30, 10)};cursor:pointer"></div>'
        f'<div class=line id=line{n} style="{place.format(16 * n, 40, 500)}">{f"call({n})" if n != 1 else ""}</div>'
        for n in reversed(range(count))
    )
    return f"""<div style="position:relative;width:540px;height:500px;font-family:monospace">
      <textarea aria-label=Code style="position:absolute;opacity:0" onkeydown="line2.innerText = 'other()'"></textarea>
      {lines}<div role=dialog aria-label=Find style="position:absolute;bottom:0;width:500px">No results</div></div>"""


async def test_drawn_code_is_the_value_of_its_editor(show):
    reply = await show(code_editor(4))
    assert re.search(r'textbox "Code" .*\[line=41\] \[ref=\w+\]: "call\(0\)\\n\\ncall\(2\)\\ncall\(3\)"', reply.text)
    assert reply.text.count("call(0)") == 1 and ": 42" not in reply and "No results" in reply


async def test_a_control_beside_every_line_is_shown_once_and_is_in_the_snapshot(agent, show):
    reply = await show(code_editor(25))
    assert reply.text.count('"Fold"') == 1 and "24 more beside other lines" in reply
    assert '"Fold" [cursor=pointer] [line=50]' in await agent.snapshot()


async def test_only_the_changed_lines_of_code_are_shown(agent, show):
    await show(code_editor(12))
    await agent.js("document.querySelector('textarea').focus()")
    reply = await agent.call("browser_press_key", key="a")
    assert re.search(r'\[changed lines only\] \[ref=\w+\]: "…\\nother\(\)\\n…"', reply.text)


async def test_a_long_text_is_not_echoed_unless_the_field_has_changed_it(agent, show):
    await show('<textarea aria-label=Plain></textarea><input aria-label=Loud oninput="value = value.toUpperCase()">')
    text = "word " * 30 + "last"
    reply = await agent.type(element="Plain", text=text)
    assert "(114 more characters)" in reply and "last" not in reply
    assert f"]: {text.upper()}" in await agent.type(element="Loud", text=text)


async def test_a_select_is_one_line_whose_options_can_be_chosen(typed, site):
    reply = await typed.go(site.page(f"<select aria-label=Size><option>S<option selected>M<option>L</select>{FILLER}"))
    assert re.search(r'combobox "Size" \[options="S \| M \| L"\] \[ref=\w+\]: M\n- paragraph', reply.text)
    assert reply.ref("L")
    await typed.call("browser_select_option", ref=reply.ref("Size"), values=["L"])
    assert await typed.js("document.querySelector('select').value") == "L"


async def test_a_control_that_is_renamed_in_place_is_one_line(agent, show):
    await show("""<p>Note</p><button onclick="innerText = 'Save'">Edit</button><p>End</p>""")
    changes = (await agent.click(element="Edit")).text.partition("### Changes")[2]
    assert '~ - button "Save"' in changes and "Edit" not in changes


async def test_a_page_that_is_too_long_loses_table_rows_before_what_follows_them(agent, show):
    reply = await show(orders(400) + "<a href=/2>Next page</a>")
    assert "Order 19 " in reply and "Order 20 " not in reply and "Order 399" in reply and "Next page" in reply
    offset = int(re.search(r"offset=(\d+)", reply.text)[1])
    assert rows_in(await agent.snapshot(offset=offset))[0].startswith("| Order 20 ")


async def test_a_pane_keeps_its_refs_while_its_label_is_hidden_from_screen_readers(agent, show):
    page = await show("""<div id=tabs><b id=label>Files <span style="visibility:hidden">Files</span></b></div>
      <div role=tabpanel aria-labelledby=label><button>More</button></div>
      <p><button onclick="tabs.ariaHidden = true">Open</button>""")
    await agent.click(element="Open")
    assert f'button "More" [ref={page.ref("More")}]' in await agent.snapshot()
