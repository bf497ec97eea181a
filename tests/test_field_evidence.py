"""Fields whose parts disagree about what they hold. The page's own variable `held` is the judge."""

import pytest

STATED_SWITCH = """<label>Alarm <input type=checkbox role=switch aria-checked=%s %s></label><script>
  const input = document.querySelector('input'), first = input.checked;
  let held = first;
  input.onchange = () => { held = !held; input.ariaChecked = held; input.checked = first };
</script>"""
KEYED_SELECT = """<div style="border: 1px solid; width: 300px"><div><span id=chips></span>
  <input id=box readonly role=combobox aria-label=Tags aria-expanded=false aria-controls=list>
  <select id=keys hidden %s></select></div></div>
<ul id=list role=listbox hidden></ul><script>
  const names = ['gift', 'rush', 'fragile'];
  let held = ['gift'];
  const draw = () => {
    chips.textContent = box.value = held.join(', ');
    keys.innerHTML = held.map(each => `<option selected value=${names.indexOf(each)}>`).join('');
    list.innerHTML = names.map(each => `<li role=option aria-selected=${held.includes(each)}>${each}`).join('');
  };
  const open = is => { list.hidden = !is; box.ariaExpanded = is };
  box.onclick = () => open(list.hidden);
  onkeydown = () => open(false);
  list.onclick = ({target: {textContent: name}}) => {
    if (keys.multiple) held = held.includes(name) ? held.filter(each => each !== name) : [...held, name];
    else held = [name], open(false);
    draw();
  };
  draw();
</script>"""


@pytest.mark.parametrize("first", [False, True])
async def test_a_switch_that_keeps_up_only_aria_checked_is_set_once(agent, show, first):
    await show(STATED_SWITCH % (str(first).lower(), "checked" if first else ""))
    for _ in range(2):
        await agent.fill_form(fields=[{"name": "Alarm", "value": str(not first).lower()}])
        assert await agent.js("held") is not first
    assert ("[checked]" in await agent.snapshot()) is not first


async def test_waiting_goes_by_a_kept_up_aria_checked(agent, show):
    await show(STATED_SWITCH % ("false", ""))
    await agent.click(element="Alarm")
    assert await agent.js("held") is True
    assert "checked" in await agent.wait_for(element="Alarm", state="checked")


@pytest.mark.parametrize("first", [False, True])
async def test_an_aria_checked_that_is_not_kept_up_does_not_count(agent, show, first):
    await show(f"<input id=box type=checkbox aria-label=Alarm aria-checked={str(first).lower()} {'checked' * first}>")
    for wanted in (not first, not first, first):
        await agent.fill_form(fields=[{"name": "Alarm", "value": str(wanted).lower()}])
        assert await agent.js("box.checked") is wanted


@pytest.mark.parametrize(("multiple", "values"), [("", ["rush"]), ("multiple", ["rush", "fragile"])])
async def test_a_hidden_select_whose_options_have_no_text_is_no_evidence(agent, show, multiple, values):
    await show(KEYED_SELECT % multiple)
    reply = await agent.select_option(element="Tags", values=values)
    assert await agent.js("held") == values
    assert "It shows" not in reply


async def test_read_ticks_aria_checkboxes_as_it_does_native_ones(agent, show):
    await show("""<table><tr><th>Pick<th>Part
      <tr><td><div role=checkbox aria-checked=true style="width: 20px; height: 20px"></div><td>Bolt
      <tr><td><div role=checkbox aria-checked=false style="width: 20px; height: 20px"></div><td>Nut</table>""")
    text = await agent.read()
    assert "| [x] | Bolt |" in text and "| [ ] | Nut |" in text
