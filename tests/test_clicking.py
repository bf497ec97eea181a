"""A click reaches what was named, or the reply says that it did not."""

import pytest

LOG = "<script>const log = []</script>"


@pytest.mark.parametrize(
    "inner",
    [
        "<button onclick=\"log.push('delete'); event.stopPropagation()\">Delete</button>",
        "<a href=#gone onclick=\"log.push('delete'); event.stopPropagation()\">Delete</a>",
        "<label onclick=\"log.push('tick')\"><input type=checkbox> Paid in full</label>",
    ],
)
async def test_a_click_on_a_row_avoids_the_control_at_its_centre(agent, show, inner):
    await show(
        f"""{LOG}<table width=600><tr onclick="log.push('row')"><td width=33%>Invoice 7<td align=center>{inner}<td width=33%></table>"""
    )
    await agent.click(ref="tr")
    assert await agent.js("log") == ["row"]


async def test_a_box_that_its_controls_fill_is_refused(agent, show):
    await show(f"""{LOG}<div id=bar style="display: flex" onclick="log.push(event.target.innerText)">
      <button style="flex: 1">Keep</button><button style="flex: 3">Delete</button></div>""")
    assert "controls of its own" in await agent.fails("not_actionable", "browser_click", ref="#bar")
    assert await agent.js("log") == []


async def test_an_item_that_only_holds_a_link_is_clicked_on_that(agent, show):
    await show(
        f"""{LOG}<li style="width: 300px"><a style="display: block" href=# onclick="log.push('link')">Reports</a></li>"""
    )
    await agent.click(ref="li")
    assert await agent.js("log") == ["link"]


@pytest.mark.parametrize(
    "hiding",
    [
        "position: absolute; clip: rect(0,0,0,0); pointer-events: none",
        "display: none",
        "position: absolute; left: -9999px",
    ],
)
async def test_an_input_behind_its_styled_label(agent, show, hiding):
    await show(f"""<input id=box type=checkbox style="{hiding}"><label for=box style="padding: 9px">Bold</label>""")
    await agent.click(element="Bold")
    assert await agent.js("box.checked")


async def test_a_shadow_button_with_slotted_text(agent, show):
    await show(
        f"""{LOG}<x-button onclick="log.push('host')"><template shadowrootmode=open><button><slot></slot></button></template>Send</x-button>"""
    )
    await agent.click(element="Send")
    assert await agent.js("log") == ["host"]


async def test_a_field_under_its_own_value(agent, show):
    await show(f"""{LOG}<div style="position: relative; width: 200px; height: 30px" onmousedown="log.push('open')">
      <input role=combobox aria-label=Size readonly style="position: absolute; inset: 0; opacity: 0">
      <span style="position: absolute; inset: 0">Small</span></div>""")
    assert "Small" in await agent.click(ref="input")
    assert await agent.js("log") == ["open"]


async def test_a_button_that_its_own_file_input_fills(agent, show):
    await show("""<a role=button tabindex=0 aria-label=Pick style="position: relative; padding: 9px">+
      <input type=file style="position: absolute; inset: 0; width: 100%; opacity: 0"></a>""")
    assert "file chooser is open" in await agent.click(ref="a")


async def test_a_scaled_frame_of_another_site(agent, site, show):
    inner = site.page(
        """<button style="margin: 200px 0 0 400px" onclick="this.after('Paid')">Pay</button>""", elsewhere=True
    )
    await show(
        f"""<iframe src="{inner}" width=800 height=400 style="transform: scale(.5); transform-origin: 0 0"></iframe>"""
    )
    assert "Paid" in await agent.click(element="Pay")


async def test_a_button_for_screen_readers_alone(agent, show):
    await show(f"""{LOG}<div role=button tabindex=0 aria-label="Enable accessibility" onclick="log.push('on')"
      style="position: absolute; left: -1px; top: -1px; width: 1px; height: 1px"></div>""")
    assert "screen reader" in await agent.click(element="Enable accessibility")
    assert await agent.js("log") == ["on"]


async def test_a_button_that_slips_from_under_the_press_is_not_called_clicked(agent, show):
    await show(f"""{LOG}<input aria-label=Mail onblur="hint.hidden = false"><p id=hint hidden style="height: 80px">Required</p>
      <div><button onclick="log.push('sent')">Send</button></div>""")
    await agent.click(element="Mail")
    reply = await agent.click(element="Send")
    assert await agent.js("log") == []
    assert "Clicked" not in reply and "got no click" in reply


async def test_a_picker_that_cannot_be_answered_is_explained(agent, show):
    await show("""<button onclick="showOpenFilePicker().catch(() => {})">Open</button>""")
    assert "showOpenFilePicker()" in await agent.click(element="Open")


@pytest.mark.parametrize(
    "copy",
    [
        "navigator.clipboard.writeText('abc-123')",
        "navigator.clipboard.write([new ClipboardItem({'text/plain': 'abc-123'})])",
        "code.select(); document.execCommand('copy')",
    ],
)
async def test_what_was_copied_is_told(agent, show, copy):
    await show(f"""<input id=code value=abc-123><button onclick="{copy}">Copy</button>""")
    assert 'Copied "abc-123"' in await agent.click(element="Copy")


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        ("", "The page did not change."),
        ("document.body.className = 'dark'", "may look different"),
        ("this.innerText = 'Saved'; setTimeout(() => this.innerText = 'Go', 500)", '"Saved" may have shown'),
        ("window.scrollTo(0, 900)", "The page scrolled."),
    ],
)
async def test_no_change_is_claimed_only_if_a_person_would_see_none(agent, show, effect, expected):
    await show(
        f"""<style>.dark {{ background: #000 }}</style><button onclick="{effect}">Go</button><p style="height: 3000px">Long"""
    )
    assert expected in await agent.click(element="Go")


async def test_a_canvas_may_have_changed(agent, show):
    await show(
        """<canvas id=chart></canvas><button onclick="chart.getContext('2d').fillRect(0, 0, 50, 50)">Draw</button>"""
    )
    assert "a canvas may have" in await agent.click(element="Draw")
