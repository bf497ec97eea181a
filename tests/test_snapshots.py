"""The snapshot has what a person sees, and only that."""

import re

import pytest
from starlette.responses import Response

PIXEL = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>"
CUSTOM = """<script>customElements.define('x-check', class extends HTMLElement { constructor() { super();
  const own = this.attachInternals(); own.role = 'checkbox'; own.ariaChecked = 'false'; own.ariaLabel = 'Own';
  this.addEventListener('click', () => own.ariaChecked = 'true') } })</script><x-check tabindex=0>Own</x-check>"""

SHOWN = {
    "label of a button": ("<label for=d>Dark mode</label><button id=d role=switch></button>", 'switch "Dark mode"'),
    "label of a select trigger": ("<label for=d>Currency</label><button id=d role=combobox>EUR</button>", 'combobox "Currency": EUR'),
    "label that became no name": ("<label for=d>Seen</label><input id=d aria-label=Heard>", 'text: Seen\ntextbox "Heard"'),
    "label of a clipped field": ("<label for=d>Seen</label><div style='height: 0; overflow: hidden'><input id=d></div>", "text: Seen"),
    "field in its own label": ("<label>Size <input value=9> cm</label>", 'textbox "Size cm": 9'),
    "field in what labels it": ("<p id=l>Mail <input aria-labelledby=l value=a></p>", 'paragraph:\n  text: Mail\n  textbox "Mail": a'),
    "other field in a label": ("<label><input type=checkbox> Every <input value=5 aria-label=N> days</label>", 'checkbox "Every 5 days"\ntextbox "N": 5'),
    "password in a label": ("<label><input type=checkbox> Use <input type=password value=hunter2 aria-label=Key></label>", 'checkbox "Use Key"\ntextbox "Key": ••••••••'),
    "element references": ("<b id=l>Town</b><input id=f><script>f.ariaLabelledByElements = [l]</script>", 'text: Town\ntextbox "Town"'),
    "hidden label": ("<label for=c hidden>All</label><input type=checkbox id=c>", 'checkbox [hint="All"]'),
    "empty label": ("<label for=c></label><input id=c placeholder=Town>", 'textbox [hint="Town"]'),
    "label, then itself": ("<label id=l for=b>File</label><button id=b aria-labelledby='l b'>none</button>", 'button "File none"'),
    "label inside what it names": ("<button id=b><i role=progressbar aria-labelledby=b></i>Save</button>", 'button "Save":\n  progressbar "Save"\n  text: Save'),
    "anchor that listens": ("<a id=a>More</a> <a>Less</a><script>a.addEventListener('click', () => 0)</script>", 'link "More"\ntext: Less'),
    "wrapper of a control": ("<span style='cursor: pointer'><input type=checkbox aria-label=a></span>", 'checkbox "a"'),
    "legend": ("<fieldset><legend>Post</legend><input aria-label=Zip></fieldset>", 'group "Post":\n  textbox "Zip"'),
    "svg desc": ("<button><svg><title>Save</title><desc>Made with Sketch</desc></svg></button>", 'button "Save"'),
    "role lists": ("<div role='foo button'>A</div><div role=BUTTON>B</div><div role=foo>C</div>", 'button "A"\nbutton "B"\ngeneric: C'),
    "corner cell": ("<table><tr><td><th scope=col>A<th>B<tr><th>R<td>1<td>2</table>", 'table:\n  row: |  | columnheader "A" | columnheader "B" |\n  row: | R | 1 | 2 |'),
    "generated text": ("<style>[data-m]::before { content: attr(data-m) } @media screen { p { &.x:after { content: '!' } } }</style><p class=x><i data-m=+></i> a</p>", "paragraph: + a!"),
    "generated text of a host": ("<p id=h></p><script>h.attachShadow({mode: 'open'}).innerHTML = '<style>:host::before { content: \"*\" }</style>a'</script>", "paragraph: *a"),
    "counters": ("<style>body { counter-reset: n 3 } p::before { counter-increment: n; content: counter(n, upper-roman) '. ' }</style><p>a<p>b", "paragraph: IV. a\nparagraph: V. b"),
    "list numbers": ("<ol start=3 type=a><li>x<li value=7>y</ol>", "list:\n  listitem [marker=c]: x\n  listitem [marker=g]: y"),
    "aria-hidden text": ("<p><span aria-hidden=true>£</span><input aria-label=Price>", 'paragraph:\n  text: £\n  textbox "Price"'),
    "aria-hidden dialog": ("<div role=dialog aria-modal=true aria-hidden=true><button>Close</button></div>", 'dialog:\n  button "Close"'),
    "aria-hidden icon": ("<i aria-hidden=true class=icon-filter id=i></i><svg aria-hidden=true role=img></svg><script>i.onclick = () => 0</script>", "generic [hint=filter]"),
    "aria-hidden and unseen": ("a<input aria-hidden=true style='opacity: 0'><p aria-hidden=true style='position: absolute; width: 1px; height: 1px; overflow: hidden'>b", "text: a"),
    "declarative closed root": ("<div>light<template shadowrootmode=closed><button>In</button><slot></slot></template></div>", 'generic:\n  button "In"\n  text: light'),
    "canvas fallback": ("<canvas><table><tr><td>4</table>No canvas here</canvas>", 'canvas [pixels only: see it with browser_take_screenshot]:\n  table:\n    row: | 4 |'),
    "object fallback": ("<object data=/gone><button>Instead</button></object>", 'button "Instead"'),
    "editor": ("<div contenteditable aria-label=Body>See <a href=/x>this</a></div>", 'textbox "Body": See this\n  link "this":\n    /url: /x'),
    "internals": (CUSTOM, 'checkbox "Own"'),
    "hidden checkbox": ("<input type=checkbox hidden checked id=c><label for=c>Agree</label>", 'checkbox "Agree" [checked]'),
    "optgroup": ("<select aria-label=S><optgroup label=Old disabled><option>a</optgroup><option>b</select>", 'combobox "S":\n  group "Old" [disabled]:\n    option "a" [disabled]\n  option "b" [selected]'),
    "meaningful markup": ("<p>$19<sup>99</sup> <del>was</del> <ins>is</ins> H<sub>2</sub>O <b style='text-decoration: line-through'>$5</b>", "paragraph: $19^(99) ~~was~~ ++is++ H_(2)O ~~$5~~"),
    "markup in a name": ("<button>$19<sup>99</sup></button><p><s>Done</s>", 'button "$19^(99)"\nparagraph [struck]: Done'),
    "indentation": ("<table><tr><td><code style='white-space: pre'>    a</code></table><div>&nbsp;&nbsp;b</div>", 'table:\n  row: | "    a" |\ngeneric: "  b"'),
    "lines of code": ("<pre><div><i>if</i> a:</div><div><i>  </i>b</div></pre>", 'code: "if a:\\n  b"'),
    "row index": ("<div role=grid aria-rowcount=900><p role=row aria-rowindex=3>c<p role=row aria-rowindex=2>b</div>", "grid [rowcount=900]:\n  row: b\n  row: c"),
    "placed rows": ("<div><p style='position: absolute; top: 40px'>b<p style='position: absolute; top: 0'>a</div>", "paragraph: a\nparagraph: b"),
    "reversed rows": ("<div style='display: flex; flex-direction: column-reverse'><p>c<p>a<p style='order: -1'>d</div>", "paragraph: a\nparagraph: c\nparagraph: d"),
    "inert": ("<p>a<div inert><button>b</button></div><div style='interactivity: inert'>c</div>", "paragraph: a"),
    "modal": ("<button>a</button><dialog id=one>b</dialog><dialog id=two>c</dialog><script>two.showModal(); one.showModal()</script>", "dialog: b"),
    "modal by ARIA": ("<main aria-hidden=true>a</main><div><div role=dialog aria-modal=true>b</div></div>", "dialog: b"),
    "no height": ("<div style='height: 0; overflow: hidden'>a<button>b</button><p style='position: fixed'>c</div><p style='height: 0'>d", "paragraph: c\nparagraph: d"),
    "content-visibility": ("<p>a<div style='content-visibility: hidden'>b<button>c</button></div>", "paragraph: a"),
    "transparent": ("<p>a<p style='opacity: 0'>Saved <button>Shows on hover</button><p style='opacity: 0; pointer-events: none'><button>b</button>", 'paragraph: a\nbutton "Shows on hover"'),
    "closed drawer": ("<p>a<nav style='position: fixed; inset: 0 auto 0 0; width: 200px; translate: -100%'><a href=#>b</a></nav>", "paragraph: a"),
    "collapsed": ("<button aria-expanded=false>a</button><details><summary>b</summary>c</details>", 'button "a" [collapsed]\ngroup:\n  button "b" [collapsed]'),
    "required": ("<input aria-label=a required><div role=textbox aria-label=b aria-required=true aria-readonly=true></div>", 'textbox "a" [required]\ntextbox "b" [readonly] [required]'),
    "invalid": ("<input aria-label=a aria-invalid=true aria-errormessage=m><b id=m>Too short</b><input aria-label=b id=f><script>f.setCustomValidity('Taken')</script>", 'textbox "a" [invalid="Too short"]\ntext: Too short\ntextbox "b" [invalid="Taken"]'),
    "inherited disabled": ("<fieldset disabled><button>a</button></fieldset><div aria-disabled=true><button>b</button></div>", 'group [disabled]:\n  button "a" [disabled]\nbutton "b" [disabled]'),
    "description": ("<input aria-label=a aria-describedby=d><p hidden id=d>Say \"x\"] here</p>", 'textbox "a" [description="Say \\"x\\"] here"]'),
    "sort and current": ("<p role=columnheader aria-sort=descending>a</p><a href=# aria-current=page>b</a>", 'columnheader "a" [sort=descending]\nlink "b" [current=page]'),
    "active option": ("<ul role=listbox aria-activedescendant=b><li role=option>a<li role=option id=b>b</ul>", 'listbox:\n  option "a"\n  option "b" [active]'),
    "slider": ("<input type=range aria-label=a min=1 max=5 value=2 aria-valuetext=Poor>", 'slider "a" [min=1] [max=5]: Poor'),
}  # fmt: skip


def outline_in(reply):
    return re.sub(r"\n- … To act on a cell.*| \[ref=\w+\]|(?<![^\n ])- ", "", reply.text.partition("### Snapshot\n")[2])


@pytest.mark.parametrize("case", SHOWN)
async def test_a_snapshot_shows(show, case):
    body, expected = SHOWN[case]
    assert outline_in(await show(body)) == expected


async def test_a_style_sheet_from_another_site_generates_text(site, show):
    sheet = site.route(lambda _: Response(".new::before { content: '+' }", media_type="text/css"))
    page = await show(f"<link rel=stylesheet href={sheet.replace(site.origin, site.other_origin)}><p class=new>a")
    assert outline_in(page) == "paragraph: +a"


async def test_a_rule_that_is_added_later_generates_text(agent, show):
    await show(
        """<style id=s></style><p>a</p><button onclick="s.sheet.insertRule('p::after { content: `!` }'.replaceAll('`', '\\''))">Go</button>"""
    )
    assert "a!" in await agent.click(element="Go")


@pytest.mark.parametrize(
    ("body", "name", "judge"),
    [
        ("<input type=checkbox hidden id=c><label for=c>Agree</label>", "Agree", "c.checked"),
        ("<input type=checkbox id=c style='position: absolute; clip: rect(0,0,0,0); pointer-events: none'><label for=c>Agree</label>", "Agree", "c.checked"),
        (f"""<img usemap=#m width=99 height=99 src="{PIXEL}"><map name=m><area shape=circle coords=80,80,9 href=#n alt=North></map>""", "North", "location.hash == '#n'"),
        ("<p><template shadowrootmode=closed><button onclick='window.hit = true'><slot></slot></button></template>Slotted", "Slotted", "hit"),
        ("<div contenteditable>a <button contenteditable=false onclick='window.hit = true'>Chip</button></div>", "Chip", "hit"),
    ],
)  # fmt: skip
async def test_what_is_shown_can_be_clicked(agent, show, body, name, judge):
    await agent.click(ref=(await show(body)).ref(name))
    assert await agent.js(judge) is True


async def test_a_field_with_no_name_goes_by_its_hint(agent, show):
    page = await show("<label for=c hidden>Town</label><input id=c>")
    await agent.type(ref=page.ref("Town"), text="Ly")
    await agent.type(element="Town", text="on", slowly=True)
    assert await agent.js("c.value") == "Lyon"


async def test_the_state_of_element_internals_is_followed(agent, show):
    await show(CUSTOM)
    assert 'checkbox "Own" [checked]' in await agent.click(element="Own")


async def test_a_closed_root_that_is_parsed_later_is_found(agent, show):
    await show(
        """<p id=p></p><button onclick="p.setHTMLUnsafe('<span><template shadowrootmode=closed>Late</template></span>')">Go</button>"""
    )
    assert "Late" in await agent.click(element="Go")


@pytest.mark.parametrize("holder", ["<object data={}></object>", "<embed type=text/html src={}>", "<iframe src={} style='scale: 0.5; margin-top: 2000px; padding: 30px'></iframe>"])  # fmt: skip
@pytest.mark.parametrize("elsewhere", [False, True])
async def test_embedded_pages_are_read_and_driven(agent, site, show, holder, elsewhere):
    inner = site.page("<p>Text</p><button onclick=\"this.after('Done')\">Go</button>", elsewhere=elsewhere)
    assert "Done" in await agent.click(ref=(await show(holder.format(inner))).ref("Go"))
    assert "Text" in await agent.read()


async def test_a_frame_under_a_cover_is_not_clicked(shared_bed, site):
    agent = await shared_bed.agent("--timeout-action", 100)
    inner = site.page("<button>Pay</button>", elsewhere=True)
    await agent.go(site.page(f"<iframe src={inner}></iframe><p style='position: fixed; inset: 0'>Cookie banner"))
    assert "Cookie banner" in await agent.fails("not_actionable", "browser_click", element="Pay")
    await agent.leave()


async def test_markdown_shows_what_the_snapshot_shows(agent, show):
    await show("""<style>.a::before { content: '+' }</style><p class=a>$19<sup>99</sup> <span aria-hidden=true>£</span></p>
      <p inert>Inert</p><p style="height: 0; overflow: hidden">Folded</p><div style="white-space: pre"><div>if a:</div><div>  b</div></div>""")
    assert (await agent.read()).text == "### Result\n+$19^(99) £\n\nif a:\n  b"


async def test_marked_text_is_found_as_it_would_be_typed(agent, show):
    await show("<button onclick=\"this.after('Done')\">H<sub>2</sub>O</button>")
    await agent.wait_for(text="H2O", time=1)
    assert "1 match" in await agent.find(text="H2O")
    assert "Done" in await agent.click(element="H2O")


async def test_striking_a_task_through_keeps_its_refs(agent, show):
    item = "<li><label><input type=checkbox><span>{}</span></label>"
    page = await show(
        f"<style>:checked + * {{ text-decoration: line-through }}</style><ul>{item.format('Milk')}{item.format('Tea')}</ul>"
    )
    for _ in range(2):
        await agent.click(ref=page.ref("Milk"))
    assert await agent.js("document.querySelector('input').checked") is False


async def test_a_folded_list_keeps_the_group_of_its_choice(show):
    groups = "".join(f"<optgroup label=G{n}><option>a{n}<option {'selected' * (n == 19)}>b{n}" for n in range(20))
    assert 'group "G19":\n    option "b19" [selected]' in outline_in(await show(f"<select>{groups}</select>"))
