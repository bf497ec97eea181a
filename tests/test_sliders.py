"""Setting sliders. `held` is what the page takes when a key or the pointer is let go."""

import pytest


def slider(attributes="", keys="{ArrowRight: 1, ArrowLeft: -1}", text="null"):
    return f"""<div id=s role=slider tabindex=0 aria-label=Level aria-valuenow=2 {attributes}
      style="position:absolute; left:100px; width:14px; height:14px; background:blue"></div><script>
      let held = 2, now = 2, from = null;
      const set = value => {{ s.ariaValueNow = now = Math.max(0, Math.min(value, s.ariaValueMax ?? 100)); s.ariaValueText = {text} }};
      s.onkeydown = event => set(now + ({keys}[event.key] ?? 0));
      s.onpointerdown = event => from = event.x - 4 * now;
      onpointermove = event => from === null || set(Math.round((event.x - from) / 4));
      onkeyup = onpointerup = () => {{ held = now, from = null }};
      set(2)</script>"""


@pytest.mark.parametrize("attributes", ["", "dir=rtl", "style='writing-mode: vertical-lr'", "max=1000000 step=.5"])
async def test_a_native_slider_is_let_go_at_the_value(agent, show, attributes):
    await show(f"<input type=range aria-label=Level value=0 {attributes} onkeyup='held = this.value'>")
    assert 'Set slider "Level" to "70".' in await agent.type(element="Level", text="70")
    assert await agent.js("held") == "70"


@pytest.mark.parametrize(
    "keys", ["{ArrowRight: 1, ArrowLeft: -1}", "{ArrowRight: -1, ArrowLeft: 1}", "{ArrowUp: 1, ArrowDown: -1}", "{}"]
)
async def test_an_aria_slider_is_moved_by_whatever_moves_it(agent, show, keys):
    await show(slider(keys=keys))
    for value in (9, 83, 0):
        await agent.fill_form(fields=[{"name": "Level", "value": str(value)}])
        assert await agent.js("held") == value


async def test_a_slider_takes_its_own_words_for_a_value(agent, show):
    await show(slider("aria-valuemax=3", text="['XS', 'S', 'M', 'L'][now]"))
    await agent.type(element="Level", text="S")
    assert '"XS", "S", "M", "L"' in await agent.fails("not_found", "browser_type", element="Level", text="XXL")
    assert await agent.js("held") == 1


async def test_a_value_that_a_slider_cannot_have_is_refused(agent, show):
    await show("<input id=s type=range aria-label=Level value=20 step=10>")
    assert "0 to 100" in await agent.fails("invalid_argument", "browser_type", element="Level", text="101")
    assert "steps of 10" in await agent.fails("invalid_argument", "browser_type", element="Level", text="55")
    assert await agent.js("s.value") == "20"


async def test_a_slider_that_the_app_holds_back_says_where_it_stands(agent, show):
    await show("<input type=range aria-label=Level value=0 oninput='this.value = Math.min(this.value, 40)'>")
    reply = await agent.fails("not_actionable", "browser_type", element="Level", text="70")
    assert 'stands at "40"' in reply and "Set slider" not in reply
