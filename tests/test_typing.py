"""Typing into fields and editors that do not simply keep what they are given."""

import pytest

TEXT = "\n  if a < b:\n\n\treturn  '&amp;' \n" * 3 + "end"
SINK = """<div style="position:relative; min-height:40px"><div style="height:0; overflow:hidden">
  <textarea id=sink aria-label=Query style="position:absolute"></textarea></div><pre id=view>old</pre></div>
<script>
  let held = 'old', all = false;
  sink.onkeydown = event => { all = event.ctrlKey && event.key === 'a' };
  sink.onpaste = event => {
    held = event.clipboardData.getData('text/plain') + (all ? '' : held);
    view.textContent = held.slice(0, 20);
    event.preventDefault();
  };
  sink.oncopy = event => { event.clipboardData.setData('text/plain', all ? held : ''); event.preventDefault() };
</script>"""


async def test_many_lines_reach_a_textarea_exactly_and_in_one_edit(agent, show):
    await show("<textarea id=t aria-label=Notes oninput='edits++'>old</textarea><script>let edits = 0</script>")
    await agent.type(element="Notes", text=TEXT)
    assert await agent.js("[t.value, edits]") == [TEXT, 1]


@pytest.mark.parametrize("kind", ["true", "plaintext-only"])
async def test_many_lines_reach_editable_content_in_one_edit(agent, show, kind):
    await show(f"<div id=t contenteditable={kind} oninput='edits++'>old</div><script>let edits = 0</script>")
    assert "not what was typed" not in await agent.type(ref="#t", text=TEXT)
    assert await agent.js("[t.textContent.replace(/\\s/g, ''), edits]") == ["".join(TEXT.split()), 1]


async def test_an_editor_with_a_hidden_textarea_has_its_whole_text_replaced(agent, show):
    page = await show(SINK)
    reply = await agent.type(ref=page.ref("Query"), text=TEXT)
    assert await agent.js("held") == TEXT
    assert "not what was typed" not in reply and "renders only" in page


async def test_an_editor_that_takes_no_text_is_a_failure(agent, show):
    await show(f"{SINK}<script>sink.onpaste = event => event.preventDefault()</script>")
    assert 'holds "old"' in await agent.fails("not_actionable", "browser_type", element="Query", text="new")


async def test_an_editor_that_pastes_late_is_sent_no_key_before_it_has(agent, show):
    # As Monaco does, it asks the browser something first, and gives the paste up at the next key.
    await show(f"""{SINK}<script>
      let pending;
      const hold = text => {{ view.textContent = held = text; all = false }};
      sink.onpaste = event => {{
        const pasted = event.clipboardData.getData('text/plain');
        pending = setTimeout(() => hold(pasted), 300);
        event.preventDefault();
      }};
      sink.addEventListener('keydown', event => {{
        clearTimeout(pending);
        if (event.key === 'Backspace') hold(held.slice(0, -1));
      }});
    </script>""")
    await agent.type(element="Query", text="(")
    assert await agent.js("held") == "("


async def test_reading_an_editor_back_is_no_copy(agent, show):
    await show(f"<input id=other aria-label=Other>{SINK}")
    assert "opied" not in await agent.type(element="Query", text="new")
    await agent.click(element="Other")
    await agent.press_key(key="Control+v")
    assert await agent.js("other.value") != "new"


async def test_an_editor_in_a_frame_is_typed_into_by_the_frame(agent, show):
    await show("<iframe title=Story srcdoc='<body contenteditable>old'></iframe>")
    await agent.type(element="Story", text="one\ntwo")
    assert await agent.js("frames[0].document.body.innerText") == "one\ntwo"


async def test_text_that_the_app_takes_back_later_is_a_failure(agent, show):
    await show("""<input aria-label=Name value=Ada oninput="setTimeout(() => this.value = 'Ada', 50)">""")
    reply = await agent.fails("not_actionable", "browser_type", element="Name", text="Bob")
    assert 'holds "Ada"' in reply and "Typed" not in reply


async def test_a_field_that_is_read_only_until_it_has_the_focus(agent, show):
    await show("<input id=f aria-label=Name readonly onfocus='this.readOnly = false'>")
    await agent.type(element="Name", text="Ada")
    assert await agent.js("f.value") == "Ada"


@pytest.mark.parametrize("slowly", [False, True])
@pytest.mark.parametrize(
    "box",
    [
        "<input size=1 maxlength=1 value=9 oninput='this.nextElementSibling?.focus()'>",
        """<input size=1 oninput="[...this.value].reduce((box, digit) => (box.value = digit, box.nextElementSibling?.focus(), box.nextElementSibling), this)">""",
    ],
)
async def test_a_code_is_spread_over_its_boxes_with_no_warning(agent, show, box, slowly):
    await show(f"<div id=code>{box * 6}</div>")
    assert "not what was typed" not in await agent.type(ref="#code > :first-child", text="123456", slowly=slowly)
    assert await agent.js("[...code.children].map(box => box.value)") == list("123456")


@pytest.mark.parametrize("key", ["Ø", "Shift+Ж", "🙂"])
async def test_any_character_is_a_key(agent, show, key):
    await show("<input id=f autofocus onkeydown='window.key = event.key'>")
    await agent.click(ref="#f")
    await agent.press_key(key=key)
    assert await agent.js("[f.value, key]") == [key[-1], key[-1]]


async def test_a_key_is_repeated(agent, show):
    await show("<input id=f aria-label=Name>")
    await agent.type(element="Name", text="abcdef")
    assert "Pressed Backspace 4 times." in await agent.press_key(key="Backspace", repeat=4)
    assert await agent.js("f.value") == "ab"
