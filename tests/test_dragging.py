"""A dragged item lands where it was meant to, and the reply says where it is."""

import pytest
from harness.packages import from_npm

STYLE = "<style>ul { float: left; width: 160px; min-height: 150px; margin: 9px; padding: 9px; background: #eee } li { height: 30px; list-style: none }</style>"
BOARD = f"""{STYLE}<ul aria-label=Todo><li>Ant<li>Bee<li>Cat<li>Dog</ul><ul aria-label=Doing><li>Elk</ul><ul aria-label=Done><li>Fox<li>Gnu</ul>
  <ul aria-label=Empty></ul>"""
LISTS = "[...document.querySelectorAll('ul')].map(list => [...list.children].map(item => item.innerText[0]).join('')).join('|')"
MOVES = [
    ("Ant", "after", "Cat", "BCAD|E|FG|"),
    ("Ant", "before", "Cat", "BACD|E|FG|"),
    ("Dog", "before", "Ant", "DABC|E|FG|"),
    ("Dog", "after", "Ant", "ADBC|E|FG|"),
    ("Bee", "before", "Fox", "ACD|E|BFG|"),
    ("Bee", "after", "Fox", "ACD|E|FBG|"),
    ("Gnu", "after", "Dog", "ABCDG|E|F|"),
    ("Ant", "on", "Empty", "BCD|E|FG|A"),
]


async def test_a_list_that_is_only_crossed_does_not_take_the_item(agent, show):
    await show(f"""{STYLE}<ul aria-label=Todo><li id=card draggable=true>Card</ul><ul aria-label=Doing></ul><ul aria-label=Done></ul><script>
      let deafUntil = 0;
      for (const list of document.querySelectorAll('ul')) list.ondragover = event => {{
        event.preventDefault();
        if (card.parentNode !== list && Date.now() > deafUntil) {{ list.append(card); deafUntil = Date.now() + 150 }}
      }}</script>""")
    assert 'It is now in "Done"' in await agent.drag(startElement="Card", endElement="Done")
    assert await agent.js("card.parentNode.ariaLabel") == "Done"


@pytest.mark.parametrize(("item", "position", "goal", "expected"), [move for move in MOVES if move[1] != "on"])
async def test_a_list_that_moves_its_item_on_the_drop(agent, show, item, position, goal, expected):
    await show(f"""{BOARD}<script>let held;
      for (const item of document.querySelectorAll('li')) {{
        item.draggable = true;
        item.ondragstart = () => held = item;
        item.ondragover = event => event.preventDefault();
        item.ondrop = event => item[event.offsetY < 15 ? 'before' : 'after'](held);
      }}</script>""")
    await agent.drag(startElement=item, endElement=goal, position=position)
    assert await agent.js(LISTS) == expected


async def test_an_item_that_does_not_move_is_not_said_to_have_landed(agent, show):
    await show(BOARD)
    assert "where it was" in await agent.drag(startElement="Ant", endElement="Done")
    refusal = await agent.fails(
        "not_actionable", "browser_drag", startElement="Ant", endElement="Cat", position="after"
    )
    assert "did not land after" in refusal


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "forceFallback: true, delay: 200"])
async def test_sortablejs(agent, site, show, options):
    library = site.script((from_npm("sortablejs@1.15.6") / "sortablejs/Sortable.min.js").read_text())
    for item, position, goal, expected in MOVES:
        await show(f"""{BOARD}<script src="{library}"></script>
          <script>for (const list of document.querySelectorAll('ul')) new Sortable(list, {{group: 'all', animation: 150, {options}}})</script>""")
        reply = await agent.drag(startElement=item, endElement=goal, position=position)
        assert await agent.js(LISTS) == expected, reply
        assert "It is now" in reply
