"""Getting data out of a page: tables, lists, scrolling and search."""

import csv
import json
import re

import pytest
from starlette.responses import Response

RECYCLER = """<div id=box style="height:200px;overflow:auto"><div id=room style="position:relative"></div></div><script>
function virtual(count, fill) {
  room.style.height = count * 20 + "px";
  const pool = Array.from({length: 12}, () => room.appendChild(document.createElement("div")));
  (box.onscroll = () => {
    const first = Math.min(Math.floor(box.scrollTop / 20), count - 12);
    for (let index = first; index < first + 12; index++) {
      const row = pool[index % 12];
      row.style.cssText = `position:absolute;height:20px;width:100%;top:${index * 20}px`;
      if (row.index !== index) fill(row, row.index = index);
    }
  })();
}</script>"""
LONG = "".join(f"<p style='height:40px;margin:0'>Line {number}.</p>" for number in range(100))


def result(reply):
    return reply.text.partition("### Result\n")[2]


async def rows(agent, **arguments):
    return list(csv.reader(result(await agent.read(format="csv", **arguments)).strip().splitlines()))


async def test_spanning_cells_keep_their_columns(agent, show):
    await show("""<table><thead><tr><th rowspan=2>Part<th colspan=2>Price<tr><th>Net<th>Gross</thead>
      <tfoot><tr><td colspan=2>Sum<td>9</tfoot><tbody><tr><td rowspan=2><a href=/me>Bolt</a><td>1<td>2<tr><td>3<td><input value=7></table>""")
    expected = [["Part", "Price / Net", "Price / Gross"], ["Bolt", "1", "2"], ["Bolt", "3", "7"], ["Sum", "", "9"]]
    assert await rows(agent) == expected


async def test_json_has_an_object_for_each_row_and_loses_no_column(agent, show):
    await show("<table><tr><th>A<th>A<th><tr><td>1<td>2<td>3</table>")
    assert json.loads(result(await agent.read(format="json"))) == [{"A": "1", "A (2)": "2", "column 3": "3"}]


async def test_csv_cells_that_a_spreadsheet_would_run_stay_text(agent, show):
    await show("<table><tr><td>=1+1<td>@SUM(A1)<td>-2+3<td>+cmd|x<td>-1,200.50<td>a=b</table>")
    assert await rows(agent) == [["'=1+1", "'@SUM(A1)", "'-2+3", "'+cmd|x", "-1,200.50", "a=b"]]


async def test_a_grid_is_read_in_the_order_of_the_screen(agent, show):
    row = '<div role=row style="position:absolute;top:{}px"><span role=gridcell>{}</span><span role=gridcell>x</span></div>'
    await show(f"<div role=grid style=height:99px>{row.format(60, 'Last')}{row.format(30, 'First')}</div>")
    assert result(await agent.read()) == "| First | x |\n| --- | --- |\n| Last | x |"


async def test_a_card_with_a_missing_field_shifts_no_other(agent, show):
    card = "<div class=card><h3>{}</h3>{}<span class=price>{}</span></div>"
    cards = card.format("A", "", 1) + card.format("B", "<em>Sale</em>", 2) + card.format("C", "", 3)
    await show(f"<nav><ul><li>Home<li>Shop<li>Help<li>About</ul></nav><div>{cards}</div>")
    assert await rows(agent) == [["A", "", "1"], ["B", "Sale", "2"], ["C", "", "3"]]


async def test_of_several_tables_the_largest_is_read_and_the_others_are_named(agent, show):
    await show("<table aria-label=Small><tr><td>s</table><table aria-label=Large><tr><td>1<tr><td>2</table>")
    reply = await agent.read(format="csv")
    assert result(reply).split() == ["1", "2"]
    assert await rows(agent, ref=re.search(r'"Small" \[ref=(\w+)', reply.text)[1]) == [["s"]]


async def test_a_table_in_a_frame_is_found(agent, site, show):
    await show(f"<iframe src={site.page('<table><tr><th>K<tr><td>v</table>', elsewhere=True)}></iframe>")
    assert await rows(agent) == [["K"], ["v"]]


async def test_csv_of_a_page_with_no_table_is_refused(agent, show):
    await show("<p>Prose")
    await agent.fails("not_found", "browser_read", format="csv")


async def test_recycled_rows_are_read_once_each_even_if_they_are_equal(agent, show):
    await show(
        f"{RECYCLER}<script>virtual(90, (row, n) => row.textContent = 'Item ' + (n >> 1)); box.scrollTop = 333</script>"
    )
    assert await rows(agent) == [[f"Item {number // 2}"] for number in range(90)]
    assert await agent.js("box.scrollTop") == 333


@pytest.mark.parametrize("meanwhile", ["''", "'Lädt ' + n", "row.textContent"])
async def test_rows_that_load_late_are_waited_for(agent, show, meanwhile):
    fill = f"(row, n) => {{ row.textContent = {meanwhile}; setTimeout(() => row.index === n && (row.textContent = 'Item ' + n), 150) }}"
    await show(f"{RECYCLER}<script>virtual(50, {fill})</script>")
    await agent.wait_for(text="Item 3")
    assert await rows(agent) == [[f"Item {number}"] for number in range(50)]


async def test_a_virtual_list_is_whole_within_the_pages_markdown(agent, show):
    await show(f"<h1>Top</h1>{RECYCLER}<p>End<script>virtual(16, (row, n) => row.textContent = 'Item ' + n)</script>")
    items = "\n".join(f"- Item {number}" for number in range(16))
    assert result(await agent.read()) == f"# Top\n\n{items}\n\nEnd"


async def test_a_table_with_spacer_rows_and_a_sticky_header_is_read_whole(agent, show):
    await show("""<div id=box style="height:200px;overflow:auto"><table style=border-spacing:0><thead style="position:sticky;top:0"><tr><th>N</thead><tbody id=part></table></div>
      <script>(box.onscroll = () => { const first = Math.min(Math.floor(box.scrollTop / 25), 70);
        part.innerHTML = `<tr style=height:${first * 25}px></tr>` + Array.from({length: 10}, (_, n) => `<tr style=height:25px><td>${first + n}`).join("") + `<tr style=height:${(70 - first) * 25}px></tr>` })()</script>""")
    assert await rows(agent) == [["N"], *([str(number)] for number in range(80))]


async def test_a_list_that_outlasts_the_call_is_cut_with_a_word(shared_bed, site):
    agent = await shared_bed.agent("--timeout-call", "6000")
    await agent.go(site.page(f"{RECYCLER}<script>virtual(9000, (row, n) => row.textContent = 'Item ' + n)</script>"))
    assert "ran out after" in await agent.read(format="csv")
    assert await agent.js("box.scrollTop") == 0


async def test_a_paged_grid_says_that_it_has_more(agent, show):
    await show("<table aria-rowcount=501><tr><th>N<tr><td>1<tr><td>2</table>")
    assert "says it has 500 rows" in await agent.read()


async def test_find_says_that_a_virtual_list_was_not_all_searched(agent, show):
    await show(f"{RECYCLER}<script>virtual(90, (row, n) => row.textContent = 'Item ' + n)</script>")
    assert "renders only 12 rows" in await agent.find(text="Item 77")


async def test_find_does_not_take_a_long_plain_list_for_a_virtual_one(agent, show):
    await show(
        f"<div style=display:flex><div>{LONG}</div><div style=height:9000px>Side</div></div><div style='height:99px;overflow:auto;padding:16px'>{LONG}</div>"
    )
    assert "Not all" not in await agent.find(text="Line 7.")


@pytest.mark.parametrize("wrapper", ["", "<div>x", "<ul><li>x"])
async def test_find_shows_a_match_with_its_neighbours_at_any_depth(agent, show, wrapper):
    await show(f"{wrapper * (450 // max(wrapper.count('<'), 1))}<dl><dt>Tax<dd>$1<dt>Total<dd>$12</dl>")
    reply = await agent.find(text="total")
    assert "Total" in reply and "$12" in reply and len(reply.text) < 1000


@pytest.mark.parametrize("query", [{"text": "NEEDLE  7"}, {"regex": r"needle \d"}])
async def test_find_shows_the_match_in_a_very_long_text(agent, show, query):
    await show(f"<p>{'hay ' * 9000}before needle 7 after {'hay ' * 9000}")
    assert "before needle 7 after" in await agent.find(**query)


async def test_a_json_document_of_one_long_line_is_read_as_it_was_sent(agent, site):
    body = json.dumps([{"id": number, "name": f"Zoë 😀 {number}"} for number in range(6000)], ensure_ascii=False)
    await agent.go(site.route(lambda _: Response(body, media_type="application/json; charset=utf-8")))
    assert '"id": 5999, "name": "Zoë 😀 5999"' in await agent.find(text='"id": 5999')
    assert body[:20_000] in await agent.read()
    assert await agent.js("JSON.parse(document.body.innerText).length") == 6000


async def test_depth_counts_the_levels_below_the_top(agent, show):
    await show("<nav aria-label=Top><ul aria-label=One><li>Two</ul></nav>")
    reply = await agent.snapshot(depth=1)
    assert "One" in reply and "Two" not in reply


async def test_scrolling_shows_what_came_into_view(agent, show):
    await show(LONG)
    reply = await agent.scroll()
    assert await agent.js("scrollY") > 500
    assert "Line 25." in reply and "Line 3." not in reply and "Line 60." not in reply


async def test_scrolling_says_when_it_is_at_the_end_and_when_it_did_not_move(agent, show):
    await show(LONG)
    assert "It is at the bottom." in await agent.scroll(direction="bottom")
    again = await agent.scroll()
    assert "Did not scroll" in again and "Scrolled" not in again


async def test_scrolling_waits_for_what_it_loads(agent, show):
    await show(f"""{LONG}<p id=more>.</p><script>new IntersectionObserver(async ([seen], observer) => {{ if (!seen.isIntersecting) return; observer.disconnect();
      more.outerHTML = `<p style=height:900px>${{await (await fetch('/slow?ms=300&text=Fresh')).text()}}` }}).observe(more)</script>""")
    reply = await agent.scroll(direction="bottom")
    assert "Fresh" in reply and "at the bottom" not in reply


async def test_an_apps_main_pane_scrolls_in_place_of_its_document(agent, show):
    await show(
        f"<div style='display:flex;height:100vh'><nav id=side style=overflow:auto>{LONG}</nav><main id=pane style='flex:1;overflow:auto'>{LONG}</main></div>"
    )
    await agent.scroll()
    assert await agent.js("[scrollY, side.scrollTop, pane.scrollTop > 0]") == [0, 0, True]


@pytest.mark.parametrize("ref", ["section", "#pane", "#pane p:first-child"])
async def test_the_scroller_at_in_or_around_an_element_is_moved(agent, show, ref):
    await show(
        f"<section><div id=pane style='height:200px;overflow:auto'>{LONG}</div></section><div style=height:3000px></div>"
    )
    await agent.scroll(ref=ref)
    await agent.scroll(ref=ref)
    assert await agent.js("[scrollY, pane.scrollTop]") == [0, 360]


async def test_a_frame_that_fills_the_page_is_scrolled(agent, site, show):
    await show(f"<iframe style='width:90vw;height:90vh' src={site.page(LONG, elsewhere=True)}></iframe>")
    reply = await agent.scroll(direction="bottom")
    assert "in the frame" in reply and "Line 99." in reply


async def test_a_page_that_does_not_scroll_says_so(agent, show):
    await show("<p>Short")
    await agent.fails("not_actionable", "browser_scroll")


SPANS = """<p style=display:inline-block>Do <span>Save</span> <span>Delete the record</span> <span>Copy</span></p><script>ran = [];
  for (const span of document.querySelectorAll('span')) span.addEventListener('click', () => ran.push(span.textContent))</script>"""


async def test_a_name_within_a_line_clicks_its_own_words(agent, show):
    await show(SPANS)
    await agent.click(element="Save")
    assert await agent.js("ran") == ["Save"]


async def test_bare_words_of_a_line_never_click_its_other_parts(agent, show):
    await show(SPANS)
    await agent.attempt("browser_click", element="Do")
    assert await agent.js("ran") == []


async def test_a_list_that_only_its_own_script_can_move_is_said_to_be_incomplete(agent, show):
    await show(f"""{RECYCLER}<script>virtual(90, (row, n) => row.textContent = 'Item ' + n);
      box.style.overflow = 'hidden'; box.onscroll = () => box.scrollTop = 0</script>""")
    reply = await agent.read()
    assert "Incomplete" in reply and "Item 3" in reply


async def test_virtual_lines_of_code_keep_their_indentation(agent, show):
    await show(f"""{RECYCLER}<script>room.style.cssText += 'white-space:pre;font-family:monospace';
      virtual(40, (row, n) => row.innerHTML = n % 5 == 2 ? '<br>' : '    x' + n)</script>""")
    code = "\n".join("" if number % 5 == 2 else f"    x{number}" for number in range(40))
    assert result(await agent.read()) == f"```\n{code}\n```"
