"""Mouse, keyboard and forms."""

import pytest


async def test_click_variants(agent, show):
    await show("""<button>Hit</button><script>
      const log = [];
      for (const type of ['click', 'dblclick', 'contextmenu']) addEventListener(type, e => log.push(type + (e.shiftKey ? '+Shift' : '')));
    </script>""")
    await agent.click(element="Hit", modifiers=["Shift"])
    await agent.click(element="Hit", button="right")
    await agent.click(element="Hit", doubleClick=True)
    assert await agent.js("log") == ["click+Shift", "contextmenu", "click", "click", "dblclick"]


async def test_hover_shows_what_it_reveals(agent, show):
    await show(
        "<style>a { display: none } div:hover a { display: inline }</style><p>.</p><div><button>Menu</button><a href=/x>Settings</a></div>"
    )
    assert 'link "Settings"' in await agent.hover(element="Menu")


@pytest.mark.parametrize(
    "body",
    [
        """<p draggable=true>Card</p><p ondragover="event.preventDefault()" ondrop="this.innerText = 'Dropped'">Bin</p>""",
        """<p onmousedown="held = true">Card</p><p onmouseup="held && (this.innerText = 'Dropped')">Bin</p>""",
    ],
)
async def test_drag(agent, show, body):
    await show(body)
    assert "Dropped" in await agent.drag(startElement="Card", endElement="Bin")


@pytest.mark.parametrize("text", ["1.50", "null", '{"a":1}', "'\"`${x}</script>\\", "héllo 🙂"])
async def test_text_arrives_character_for_character(agent, show, text):
    await show("<input aria-label=Field id=field>")
    await agent.type(element="Field", text=text)
    assert await agent.js("field.value") == text


async def test_typing_slowly_sends_keys_and_submit_presses_enter(agent, show):
    await show("""<form onsubmit="event.preventDefault(); this.after(`sent ${q.value} in ${keys} keys`)">
      <input id=q aria-label=Query value=a onkeydown="keys++"></form><script>let keys = 0</script>""")
    assert "sent abc in 3 keys" in await agent.type(element="Query", text="bc", slowly=True, submit=True)


async def test_the_reply_says_what_a_field_really_holds(agent, show):
    await show("""<input aria-label=Short maxlength=20>
      <textarea aria-label=Code oninput="this.value = this.value.replace(/:\\n(?! )/g, ':\\n    ')"></textarea><pre>a\n  b</pre>""")
    assert f'holds "{"x" * 20}"' in await agent.type(element="Short", text="x" * 40)
    assert r'holds "if a:\n    b"' in await agent.type(element="Code", text="if a:\nb")
    snapshot = await agent.snapshot()
    assert r'"if a:\n    b"' in snapshot and r'"a\n  b"' in snapshot


async def test_blocked_validation_is_reported(agent, show):
    await show("<form><label>Email <input type=email value=nope></label><button>Send</button></form>")
    reply = await agent.click(element="Send")
    assert "validation" in reply and "Email" in reply and "'@'" in reply


async def test_fill_form_sets_every_kind_of_field(agent, show):
    page = await show("""<form><label>Name <input name=n></label><label><input type=checkbox name=c> Agree</label>
      <label><input type=radio name=r value=x> Express</label><label>Level <input type=range name=l></label>
      <label>Size <select name=s><option>S<option value=big>Large</select></label></form>""")
    values = [("Name", "textbox", "Ada"), ("Agree", "checkbox", "true"), ("Express", "radio", "true")]
    values += [("Level", "slider", "70"), ("Size", "combobox", "Large")]
    await agent.fill_form(
        fields=[{"name": name, "type": kind, "ref": page.ref(name), "value": value} for name, kind, value in values]
    )
    assert await agent.js("[...new FormData(document.forms[0]).values()]") == ["Ada", "on", "x", "70", "big"]


async def test_text_goes_only_where_it_fits(agent, show):
    await show("""<input id=day type=date aria-label=Day><input type=number aria-label=Age><p contenteditable id=note>old</p>
      <input aria-label=Trap onfocus="other.focus()"><input id=other aria-label=Other>""")
    assert "2030-12-31" in await agent.fails("not_actionable", "browser_type", element="Day", text="1 May")
    await agent.fails("not_actionable", "browser_type", element="Age", text="ten")
    assert "Other" in await agent.fails("not_actionable", "browser_type", element="Trap", text="x")
    await agent.type(element="Day", text="2031-05-01")
    await agent.type(ref="#note", text="new")
    assert await agent.js("[day.value, note.innerText, other.value]") == ["2031-05-01", "new", ""]
    await agent.type(ref="#note", text="")
    assert await agent.js("note.textContent") == ""


async def test_select_option(agent, show):
    await show("<select id=s aria-label=Fruit multiple><option>Apple<option value=p>Pear<option disabled>Plum</select>")
    await agent.select_option(element="Fruit", values=["Apple", "p"])
    assert "Apple" in await agent.fails("not_found", "browser_select_option", element="Fruit", values=["Kiwi"])
    await agent.fails("not_actionable", "browser_select_option", element="Fruit", values=["Plum"])
    assert await agent.js("[...s.selectedOptions].map(each => each.text)") == ["Apple", "Pear"]


async def test_press_key_follows_the_focus(agent, show):
    await show("<input aria-label=First>")
    assert 'The focus is on textbox "First"' in await agent.press_key(key="Tab")
    await agent.fails("invalid_argument", "browser_press_key", key="Shift+Nonsense")
    await agent.press_key(key="a")
    assert await agent.js("document.activeElement.value") == "a"


async def test_a_password_is_masked_everywhere(agent, shared_bed, show):
    await show("""<form action=/me><input name=p type=password aria-label=Password oninput="console.log(this.value)">
      <button type=button onclick="p.type = 'text'">Show</button><button>Go</button></form>""")
    replies = [await agent.type(element="Password", text="hunter two"), await agent.click(element="Show")]
    replies += [
        await agent.snapshot(),
        await agent.read(),
        await agent.find(text="Password"),
        await agent.console_messages(),
    ]
    replies += [await agent.click(element="Go"), await agent.network_requests(), await agent.tabs(action="list")]
    assert "••••" in replies[2]
    everything = [*map(str, replies), shared_bed.home.call_log.read_text(), await shared_bed.cli("status")]
    assert not [text for text in everything if "hunter" in text]


async def test_typographic_marks_match_a_keyboards_and_a_form_says_how_far_it_came(agent, show):
    await show("<input aria-label=Name><button onclick=this.remove()>Yes, I\u2019m sure\u2026</button>")
    assert "1 match" in await agent.find(text="I'm sure")
    await agent.click(element="Yes, I'm sure...")
    fields = [{"name": "Name", "value": "Ada"}, {"name": "Nothing", "value": "x"}]
    assert "Field 2 failed, after those before it were filled" in await agent.fails(
        "not_found", "browser_fill_form", fields=fields
    )
