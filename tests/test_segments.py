"""Date fields made of segments that take only key presses. The page's own variable `held` is the judge."""

import pytest

DATE = """<div role=group aria-label=Born>
  <span id=day data-most=31>dd</span>.<span id=month data-most=12>mm</span>.<span id=year data-most=9999>yyyy</span>
</div><script>
  let held = {day: 7}, accepts = () => true;
  for (const span of document.querySelectorAll('span')) {
    const {id, textContent: placeholder, dataset: {most}} = span;
    let keys = '';
    const draw = () => { span.textContent = held[id] ?? placeholder; span.ariaValueNow = held[id] ?? null };
    Object.assign(span, {role: 'spinbutton', contentEditable: true, ariaLabel: id, ariaValueMax: most});
    span.onfocus = () => keys = '';
    span.onkeydown = event => {
      event.preventDefault();
      if (event.key === 'Backspace') delete held[id];
      if (/^\\d$/.test(event.key) && accepts()) held[id] = Number(keys += event.key);
      draw();
      if (keys * 10 > most) span.nextElementSibling?.focus();
    };
    draw();
  }
</script>"""


async def test_a_segment_is_replaced_each_time(agent, show):
    await show(DATE)
    for day in (1, 2, 31):
        await agent.fill_form(fields=[{"name": "day", "value": str(day)}])
        assert await agent.js("held") == {"day": day}


async def test_a_segment_is_emptied(agent, show):
    await show(DATE)
    await agent.type(element="day", text="")
    assert await agent.js("held") == {}


async def test_a_placeholder_is_not_taken_for_text(agent, show):
    await show(DATE)
    reply = await agent.type(element="month", text="3", slowly=True)
    assert await agent.js("held.month") == 3
    assert "Typed" in reply and "not what" not in reply and "from there on" not in reply


@pytest.mark.parametrize("date", ["1990-03-01", "1.3.1990"])
async def test_a_group_takes_a_whole_date(agent, show, date):
    page = await show(DATE)
    await agent.fill_form(fields=[{"ref": page.ref("Born"), "value": date}])
    assert await agent.js("held") == {"day": 1, "month": 3, "year": 1990}


@pytest.mark.parametrize(("date", "cause"), [("3/31/1990", "at most 12"), ("tomorrow", '"7", "mm", "yyyy"')])
async def test_a_date_that_does_not_fit_changes_nothing(agent, show, date, cause):
    page = await show(DATE)
    assert cause in await agent.fails("invalid_argument", "browser_type", ref=page.ref("Born"), text=date)
    assert await agent.js("held") == {"day": 7}


async def test_a_segment_that_takes_no_keys_is_a_failure(agent, show):
    await show(f"{DATE}<script>accepts = () => false</script>")
    assert 'shows "7"' in await agent.fails("not_actionable", "browser_type", element="day", text="9")
