"""Choosing in selects, comboboxes and listboxes. The page's own variable `held` is the judge."""

import pytest

COMBOBOX = """<input id=box role=combobox aria-label=Language aria-controls=list aria-expanded=false value=English>
<ul id=list role=listbox hidden></ul><input aria-label=Note id=note>
<script>
  let held = 'English', suggest = async text => ['English', 'German', 'Greek', 'Latin'].filter(each => each.includes(text));
  const open = async text => {
    const found = await suggest(text);
    if (document.activeElement !== box) return;
    list.innerHTML = found.map(each => `<li role=option aria-disabled=${each === 'Latin'}>${each}`).join('');
    list.hidden = false, box.ariaExpanded = true;
  };
  let leave = () => box.value = held, choose = text => held = text;
  box.onclick = () => open('');
  box.oninput = () => open(box.value);
  box.onblur = () => { leave(); list.hidden = true, box.ariaExpanded = false };
  list.onmousedown = event => { choose(event.target.textContent); box.value = event.target.textContent; box.blur() };
</script>"""
LISTBOX = """<ul role=listbox aria-label=Days aria-multiselectable=%s><li role=option aria-selected=true>Mon
  <li role=option aria-selected=false>Tue<li role=option aria-selected=false data-value=3>Wed</ul>
<script>onclick = ({target, ctrlKey}) => {
  if (!ctrlKey) for (const each of target.parentNode.children) each.ariaSelected = false;
  target.ariaSelected = target.ariaSelected !== 'true';
}</script>"""
POPUP = """<button id=box aria-label=Places aria-haspopup=listbox aria-controls=list aria-expanded=false></button>
<ul id=list role=listbox hidden></ul>
<script>
  let held = %s, active = null, choose = name => held = held.includes(name) ? held.filter(each => each !== name) : [...held, name];
  let summary = () => held.join(', ') || '-', isMarked = name => held.includes(name), staysOpen = true;
  const draw = (open = !list.hidden) => {
    box.textContent = summary(), list.hidden = !open, box.ariaExpanded = open;
    list.innerHTML = ['Oslo', 'Lima', 'Paris', 'Paris, Texas'].map(
      (name, n) => `<li role=option id=o${n} aria-selected=${isMarked(name)}>${name}`).join('');
    box.setAttribute('aria-activedescendant', active);
  };
  box.onclick = () => draw(list.hidden);
  list.onclick = ({target}) => { choose(target.textContent); draw(staysOpen) };
  onkeydown = ({key}) => key === 'Escape' && draw(false);
  %s; draw();
</script>"""
SELECTED = "[...document.querySelectorAll('[aria-selected=true]')].map(each => each.textContent.trim())"


async def test_fill_form_chooses_in_a_combobox_whatever_type_it_is_given(agent, show):
    page = await show(COMBOBOX)
    reply = await agent.fill_form(fields=[{"ref": page.ref("Language"), "type": "textbox", "value": "German"}])
    assert await agent.js("held") == "German"
    assert 'Selected "German"' in reply and "Greek" not in reply and "Note" not in reply


@pytest.mark.parametrize("tool", ["browser_select_option", "browser_fill_form"])
async def test_a_missing_option_lists_the_others_and_changes_nothing(agent, show, tool):
    await show(COMBOBOX)
    arguments = {"element": "Language", "values": ["Dutch"]}
    if tool == "browser_fill_form":
        arguments = {"fields": [{"name": "Language", "value": "Dutch"}]}
    assert '"English", "German", "Greek"' in await agent.fails("not_found", tool, **arguments)
    assert await agent.js("[held, box.value, list.hidden]") == ["English", "English", True]


async def test_a_disabled_option_of_a_combobox_is_refused(agent, show):
    await show(COMBOBOX)
    assert "disabled" in await agent.fails(
        "not_actionable", "browser_select_option", element="Language", values=["Latin"]
    )
    assert await agent.js("[held, list.hidden]") == ["English", True]


async def test_an_option_in_a_disabled_group_is_refused(agent, show):
    await show("<select aria-label=Car><option>Fiat<optgroup label=Sold disabled><option>Saab</optgroup></select>")
    assert "disabled" in await agent.fails("not_actionable", "browser_select_option", element="Car", values=["Saab"])


async def test_options_that_a_server_gives_after_a_long_debounce(agent, show):
    await show(f"""{COMBOBOX}<script>let timer; suggest = text => new Promise(done => {{
      clearTimeout(timer);
      if (text) timer = setTimeout(() => fetch('/slow?ms=200').then(() => done([text + ' (old)', text])), 700);
    }})</script>""")
    await agent.select_option(element="Language", values=["Norse"])
    assert await agent.js("held") == "Norse"


async def test_a_choice_that_the_app_takes_back_is_a_failure(agent, show):
    await show(f"{COMBOBOX}<script>choose = () => fetch('/slow?ms=100').then(leave)</script>")
    reply = await agent.fails("not_actionable", "browser_select_option", element="Language", values=["German"])
    assert 'it holds "English"' in reply and "Selected" not in reply


async def test_a_select_that_the_app_puts_back_is_a_failure(agent, show):
    await show(
        """<select aria-label=Size onchange="setTimeout(() => this.value = 'S', 50)"><option>S<option>L</select>"""
    )
    reply = await agent.fails("not_actionable", "browser_select_option", element="Size", values=["L"])
    assert 'it holds "S"' in reply and "Selected" not in reply


async def test_fill_form_notices_that_a_later_field_reset_an_earlier_one(agent, show):
    await show(f"{COMBOBOX}<script>note.oninput = () => box.value = held = 'Greek'</script>")
    fields = [{"name": "Language", "value": "German"}, {"name": "Note", "value": "x"}]
    assert 'it holds "Greek"' in await agent.fails("not_actionable", "browser_fill_form", fields=fields)


async def test_a_combobox_that_only_suggests_keeps_other_text(agent, show):
    await show(f"{COMBOBOX}<script>leave = () => held = box.value</script>")
    assert "no option is chosen" in await agent.fill_form(fields=[{"name": "Language", "value": "Dutch"}])
    assert await agent.js("held") == "Dutch"


async def test_typing_into_a_combobox_says_that_nothing_is_chosen(agent, show):
    await show(COMBOBOX)
    reply = await agent.type(element="Language", text="G")
    assert "may not count yet" in reply and 'option "Greek"' in reply


async def test_an_option_that_is_chosen_by_the_press_and_moves_away(agent, show):
    await show(
        LISTBOX % "false"
        + "<script>onmousedown = event => { onclick(event); onclick = null; event.target.style.translate = '0 200px' }</script>"
    )
    reply = await agent.select_option(element="Days", values=["Tue"])
    assert await agent.js(SELECTED) == ["Tue"]
    assert 'Selected "Tue"' in reply and "moved" not in reply


@pytest.mark.parametrize("stays_open", ["true", "false"])
@pytest.mark.parametrize("values", [["Oslo", "Paris"], ["Paris"], ["Oslo"], []])
async def test_a_list_that_takes_several_without_saying_so_keeps_no_others(agent, show, values, stays_open):
    await show(POPUP % (["Oslo", "Lima"], f"staysOpen = {stays_open}"))
    await agent.select_option(element="Places", values=values)
    assert await agent.js("held") == values


async def test_an_arrow_beside_the_only_value_is_not_taken_for_its_cross(agent, show):
    arrow = "<span><span>${held.join() || '-'}</span><svg width=9 height=9></svg></span>"
    script = f"list.ariaMultiSelectable = true; summary = () => (queueMicrotask(() => box.innerHTML = `{arrow}`), '')"
    await show(POPUP % (["Oslo"], script))
    await agent.select_option(element="Places", values=[])
    assert await agent.js("held") == []


async def test_a_single_choice_that_cannot_be_cleared_is_not_said_to_be(agent, show):
    await show(POPUP % (["Oslo"], "choose = name => held = [name]"))
    assert "Oslo" in await agent.fails("not_actionable", "browser_select_option", element="Places", values=[])


async def test_an_option_is_not_held_for_being_part_of_the_name_of_another(agent, show):
    await show(POPUP % (["Paris, Texas"], "choose = name => held = [name], staysOpen = false"))
    await agent.select_option(element="Places", values=["Paris"])
    assert await agent.js("held") == ["Paris"]


@pytest.mark.parametrize(
    ("first", "script"),
    [([], "isMarked = name => name === 'Oslo'"), (["Oslo"], "summary = () => `${held.length} ✓`")],
    ids=["only highlighted", "chosen too"],
)
async def test_a_mark_on_the_highlighted_option(agent, show, first, script):
    await show(POPUP % (first, f"list.ariaMultiSelectable = true, active = 'o0', {script}"))
    await agent.select_option(element="Places", values=["Oslo", "Lima"])
    assert sorted(await agent.js("held")) == ["Lima", "Oslo"]


async def test_a_combobox_in_a_frame_of_another_site(agent, show, site):
    await show(f"<p>Above</p><iframe src={site.page(COMBOBOX, elsewhere=True)} height=300></iframe>")
    reply = await agent.select_option(element="Language", values=["greek"])
    assert (await agent.evaluate(ref="#box", function="() => held")).value == "Greek" and '"Greek"' in reply


async def test_a_listbox_holds_the_given_options_and_no_others(agent, show):
    await show(LISTBOX % "true")
    await agent.select_option(element="Days", values=["Tue", "3"])
    assert await agent.js(SELECTED) == ["Tue", "Wed"]
    await agent.select_option(element="Days", values=[])
    assert await agent.js(SELECTED) == []


async def test_a_listbox_for_one_option_refuses_two(agent, show):
    await show(LISTBOX % "false")
    await agent.fails("invalid_argument", "browser_select_option", element="Days", values=["Tue", "Wed"])
    assert await agent.js(SELECTED) == ["Mon"]


async def test_a_radio_group_takes_the_name_of_a_button(agent, show):
    await show("""<div role=radiogroup aria-label=Plan><label><input type=radio name=p checked> Monthly</label>
      <label><input type=radio name=p id=yearly> Yearly</label></div>""")
    await agent.fill_form(fields=[{"name": "Plan", "value": "Yearly"}])
    assert await agent.js("yearly.checked")


async def test_a_datalist_gives_the_value_of_its_option(agent, show):
    await show(
        "<input aria-label=Port list=l id=port><datalist id=l><option value=OSL>Oslo<option value=AMS></datalist>"
    )
    await agent.select_option(element="Port", values=["Oslo"])
    assert await agent.js("port.value") == "OSL"
    assert "AMS" in await agent.fails("not_found", "browser_select_option", element="Port", values=["Rome"])
    await agent.fill_form(fields=[{"name": "Port", "value": "Rome"}])
    assert await agent.js("port.value") == "Rome"


async def test_a_missing_option_leaves_the_dialog_around_the_dropdown_open(agent, show):
    await show("""<dialog id=d><button id=b aria-haspopup=listbox aria-label=Size onclick="l.hidden = !l.hidden">S</button>
      <ul id=l role=listbox hidden><li role=option>S<li role=option>L</ul></dialog><script>d.showModal()</script>""")
    await agent.fails("not_found", "browser_select_option", element="Size", values=["XL"])
    assert await agent.js("[d.open, l.hidden]") == [True, True]


async def test_a_button_that_opens_no_list_is_not_pressed(agent, show):
    await show("<button onclick='this.remove()'>Delete</button>")
    await agent.fails("not_actionable", "browser_select_option", element="Delete", values=["x"])
    assert await agent.js("document.querySelectorAll('button').length") == 1


async def test_a_list_that_closes_with_its_popup_does_not_deny_the_choice(agent, show):
    await show(POPUP % ([], "staysOpen = false"))
    await agent.click(element="Places")
    reply = await agent.select_option(ref="#list", values=["Lima"])
    assert await agent.js("held") == ["Lima"]
    assert "unknown" in reply


async def test_a_field_with_a_calendar_is_typed_into_and_gets_a_key_up(agent, show):
    await show(
        "<input role=combobox aria-haspopup=dialog aria-label=Day onkeyup='held = this.value'><script>let held</script>"
    )
    reply = await agent.fill_form(fields=[{"name": "Day", "value": "2027-03-15"}])
    assert await agent.js("held") == "2027-03-15"
    assert "option" not in reply


async def test_a_checkbox_that_a_closing_popup_moves_is_clicked_again(agent, show):
    await show(
        "<div id=popup style='height: 200px' onclick=''></div><input type=checkbox id=stock aria-label=Stock>"
        "<script>onmousedown = () => popup.hidden = true</script>"
    )
    await agent.fill_form(fields=[{"name": "Stock", "value": "true"}])
    assert await agent.js("stock.checked") is True
