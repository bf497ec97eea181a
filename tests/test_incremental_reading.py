"""A large page is read only where it has changed, and that gives what a whole reading gives."""

import os
import random
import re

import pytest
from starlette.responses import Response

STYLE = """
.off .note, .card.folded .body, .gone, [data-mode=short] .long, .card:not(:hover) .tools, .pick:checked ~ .unpicked,
.card:has(.pick:checked) + .card .neighbour, .card:nth-child(3n) .third, .slot:empty + .filled, .card:target .away,
.card:not(:focus-within) .help, main:has(#master:checked) .mastered, .field:placeholder-shown + .typed { display: none }
.done { text-decoration: line-through } .dim { opacity: 0 } .unseen { visibility: hidden } .hand { cursor: pointer }
.card { --shown: inline; counter-increment: card } .card.muted { --shown: none } .varied { display: var(--shown) }
.numbered::before { content: counter(card) ". " } .tagged::after { content: " " attr(data-tag) }
.card:hover .hovered::before { content: "Hovered " } .row { display: flex } .row.back { flex-direction: row-reverse }
.late { order: 1 } .box { max-height: 40px; overflow: auto } .shut { height: 0; overflow: hidden } .raised { vertical-align: super }
.sized { container-type: inline-size } @container (max-width: 500px) { .roomy { display: none } }
@media (max-width: 900px) { .wide { display: none } }
.nest { & > .inner { display: none } &:has(> .done) > .inner { display: block } }
"""
PARTS = [
    "<h3>Title {n}</h3>",
    "<p>Text {n} <span class=note>note</span> <b class=long>long</b> <i class=varied>varied</i></p>",
    "<div class=body><a href=/item/{n}>Item {n}</a> <span class=third>third</span></div>",
    "<div class=tools><button>Edit {n}</button><button><span aria-hidden=true>x</span> Delete</button></div>",
    "<div><input type=checkbox class=pick aria-label='Pick {n}'><span class=unpicked>unpicked</span></div>",
    "<div><span class=neighbour>neighbour</span> <span class=away>away</span> <span class=mastered>mastered</span></div>",
    "<div><span class=slot></span><span class=filled>filled</span> <span class=wide>wide</span></div>",
    "<div><label for=f{n}>Field {n}</label><input id=f{n} class=field placeholder=...><span class=typed>typed</span> <span class=help>help</span></div>",
    "<p class='tagged hovered' data-tag=t{n}>Tagged</p>",
    "<div class=row><button>One</button><button>Two</button><div>Three</div></div>",
    "<ol><li>First<li>Second<li><a href=/third>Third</a></ol>",
    "<table><tr><th>Head<th>Other<tr><th>Row {n}<td>Cell</table>",
    "<div class=box><p>a</p><span>b</span></div>",
    "<details><summary>More {n}</summary><p>Inside</p></details>",
    "<div><select aria-label=Size><option>S<option>M</select> <button id=b{n}>Plain</button></div>",
    "<div><span id=n{n}>Name {n}</span><div role=button aria-labelledby=n{n}>?</div></div>",
    "<div role=listbox tabindex=0><div role=option id=o{n}>Red</div><div role=option>Blue</div></div>",
    "<div><x-toggle></x-toggle> <x-later>Light</x-later></div>",
    "<div class=nest><p>Outer</p><p class=inner>Inner</p></div>",
    "<div><button popovertarget=p{n}>Pop</button><div popover=manual id=p{n}>Popped {n}</div></div>",
    "<fieldset><legend>Group <button>In legend</button></legend><div><button>In group</button></div></fieldset>",
]
RARE_PARTS = ["<p class=numbered>Numbered</p>", "<div class=sized><p class=roomy>Roomy</p></div>"]
SCRIPT = """
customElements.define('x-toggle', class extends HTMLElement {
  constructor() { super(); this.state = Object.assign(this.attachInternals(), {role: 'switch', ariaLabel: 'Toggle', ariaChecked: 'false'}) }
});
const one = (selector, at) => { const all = document.querySelectorAll(selector); return all[Math.floor(at * all.length)] ?? document.createElement('input') };
const any = (at) => one('main *', at), sheet = document.styleSheets[0], own = new CSSStyleSheet();
document.adoptedStyleSheets = [own];
const classes = 'off folded gone done dim unseen hand muted back late shut raised box tagged'.split(' ');
const attributes = [['hidden', ''], ['inert', ''], ['aria-hidden', 'true'], ['aria-disabled', 'true'], ['data-mode', 'short'], ['data-tag', 'new'],
  ['role', 'button'], ['aria-label', 'Named'], ['title', 'Hint'], ['open', ''], ['disabled', ''], ['contenteditable', ''], ['style', 'display: contents']];
const of = (list, at) => list[Math.floor(at * list.length)];
const toggle = (element, [name, value]) => element.hasAttribute(name) ? element.removeAttribute(name) : element.setAttribute(name, value);
const changes = {
  text: (a, b) => one('main :is(p, a, button, li, td, h3, label, span[id])', a).append(` ${Math.floor(b * 99)}`),
  data: (a, b) => { const node = any(a).firstChild; if (node?.data) node.data = `Changed ${Math.floor(b * 99)}` },
  remove: (a) => any(a).remove(),
  copy: (a, b) => one('.card > *', b).before(one('.card > *', a).cloneNode(true)),
  move: (a, b) => one('.card', b).append(one('.card > *', a)),
  reorder: (a, b) => one('.card', a).before(one('.card', b)),
  editDetached(a) { const card = one('.card', a), next = card.nextSibling, list = card.parentNode; card.remove(); card.querySelector('p, a')?.append(' detached'); list.insertBefore(card, next) },
  item: (a) => one('ol', a).insertAdjacentHTML('afterbegin', '<li>New'),
  cell: (a) => one('tr', a).insertAdjacentHTML('beforeend', '<td>New'),
  fill: (a) => one('.slot', a).append('slot'),
  grow: (a) => one('.box', a).insertAdjacentHTML('beforeend', '<p>c<p>d<p>e'),
  squeeze: (a, b) => { one('.card:has(.sized)', a).style.width = b < 0.5 ? '300px' : '' },
  restyle: (a, b) => any(a).classList.toggle(of(classes, b)),
  restyleCard: (a, b) => one('.card', a).classList.toggle(of(classes, b)),
  restyleAncestor: (a, b) => one('main, body, section', a).classList.toggle(of(['off', 'hand', 'done'], b)),
  attribute: (a, b) => toggle(any(a), of(attributes, b)),
  cardAttribute: (a, b) => toggle(one('.card, fieldset, details', a), of(attributes, b)),
  check(a) { const box = one('.pick', a); box.checked = !box.checked },
  checkMaster() { master.checked = !master.checked },
  mix: (a) => { one('.pick', a).indeterminate = true },
  value: (a, b) => { one('.field', a).value = b < 0.7 ? 'typed' : '' },
  validity: (a) => one('.field', a).setCustomValidity('Wrong'),
  select: (a) => { one('select', a).selectedIndex = 1 },
  internals(a) { const { state } = one('x-toggle', a); if (state) state.ariaChecked = String(state.ariaChecked !== 'true') },
  handler: (a) => { any(a).onclick = () => {} },
  listener: (a) => one('main span', a).addEventListener('click', () => {}),
  focus: (a) => one('.field, [role=listbox]', a).focus(),
  target(a) { location.hash = one('.card', a).id },
  relabel: (a, b) => { one('label', a).htmlFor = one('button[id]', b).id },
  point: (a, b) => { one('[role=listbox]', a).ariaActiveDescendantElement = one('[role=option]', b) },
  popover(a) { const popover = one('[popover]', a); if (popover.popover) popover.togglePopover() },
  modal() { if (ask.open) ask.close(); else ask.showModal() },
  shadow(a, b) { const host = one('x-later', a); if (host.localName === 'x-later' && !host.root) host.root = host.attachShadow({mode: b < 0.5 ? 'open' : 'closed'}), host.root.innerHTML = '<p>Shadow <slot></slot></p>' },
  inShadow(a, b) { for (const { root } of document.querySelectorAll('x-later')) root?.firstChild.insertAdjacentHTML('beforeend', b < 0.5 ? ' more' : '<style>:host { display: none }</style>') },
  animate: (a) => { any(a).animate([{visibility: 'hidden'}, {visibility: 'hidden'}], {duration: 1e7}) },
  stopAnimating: () => document.getAnimations().forEach((each) => each.cancel()),
  insertRule: (a, b) => sheet.insertRule(`${of(['.third', 'li', 'summary', '.hand', 'td'], a)} { ${of(['display: none', 'cursor: pointer', 'visibility: hidden'], b)} }`, 2),
  editRule: (a, b) => { of([...sheet.cssRules].filter((rule) => rule.style), a).style.textDecoration = b < 0.5 ? 'line-through' : '' },
  adopt: (a) => own.replaceSync(`${of(['h3', '.body a', 'b'], a)} { display: none }`),
  disableSheet() { own.disabled = !own.disabled },
};
window.crossings = 0;
for (const type of ['mouseover', 'mouseout']) addEventListener(type, () => crossings++, true);
window.change = (kind, a, b) => { changes[kind](a, b) };
"""
UNDER_POINTER = "[crossings, [...document.querySelectorAll(':hover')].map((each) => each.localName + each.id)]"
KINDS = re.findall(r"^  (\w+)[:(]", SCRIPT[SCRIPT.index("const changes") :], re.MULTILINE)
SEEDS = range(int(os.environ.get("READING_SEEDS", 1)))


def cards(chance, count=70):
    def card(number):
        parts = chance.sample(PARTS, 5) + [part for part in RARE_PARTS if chance.random() < 0.05]
        return f"<div class=card id=c{number}>{''.join(parts).replace('{n}', str(number))}</div>"

    sections = "".join(f"<section>{''.join(map(card, range(start, count, 2)))}</section>" for start in (0, 1))
    return f"""<!doctype html><style>{STYLE}</style><main><input type=checkbox id=master>{sections}</main>
      <dialog id=ask><p>Sure?</p></dialog><script>{SCRIPT}</script>"""


@pytest.fixture
async def reader(bed):
    bed.configure(log_level="debug")
    return await bed.agent("--caps", "episodes,vision", "--max-reply", "1000000", "--snapshot-mode", "none")


async def change(agent, chance, kind):
    if kind == "hover":
        await agent.mouse_move_xy(x=chance.randrange(20, 600), y=chance.randrange(20, 500))
    elif kind == "resize":
        await agent.resize(width=chance.choice([450, 800, 1280]), height=600)
    else:
        await agent.js(f"change('{kind}', {chance.random()}, {chance.random()})")


@pytest.mark.parametrize("seed", SEEDS)
async def test_random_changes_are_read_as_a_whole_reading_has_them(bed, reader, site, seed):
    chance = random.Random(seed)
    await reader.go(site.page(cards(chance)))
    kinds = [*KINDS, "hover", "hover", "resize"]
    chance.shuffle(kinds)
    held_still = []
    while kinds:
        made = [kinds.pop() for _ in range(min(len(kinds), chance.randint(1, 3)))]
        for kind in made:
            await change(reader, chance, kind)
            if kind == "modal":
                await reader.observe()
                await change(reader, chance, kind)
        before = await reader.js(UNDER_POINTER)
        incremental = (await reader.observe()).text
        await reader.snapshot(depth=0)
        whole = (await reader.observe()).text
        # Some time after a scroll or a new layout, the browser itself finds another element under the pointer.
        held_still.append(before == await reader.js(UNDER_POINTER))
        if held_still[-1]:
            assert incremental.splitlines() == whole.splitlines(), made
    assert held_still.count(True) > 0.7 * len(held_still)
    counts = [count for count, _, obstacle in bed.readings() if obstacle == "none"]
    assert sum(count < max(counts) * 0.8 for count in counts) > len(counts) / 2


async def test_a_click_in_a_long_table_reads_its_row(bed, reader, site):
    rows = "".join(f"<tr><td>{n}<td><button onclick=\"this.after('Paid')\">Pay {n}</button>" for n in range(400))
    await reader.go(site.page(f"<style>tr:hover td {{ text-decoration: underline }}</style><table>{rows}</table>"))
    await reader.click(element="Pay 200")
    count, _, obstacle = bed.readings()[-1]
    assert count < 20 and obstacle == "none"
    assert "Paid" in (await reader.observe()).text


async def test_a_page_whose_styles_cannot_be_read_is_read_whole(bed, reader, site):
    sheet = site.route(lambda _: Response("#box:checked ~ p { display: none }", media_type="text/css"))
    link = f"<link rel=stylesheet href={sheet.replace('127.0.0.1', 'localhost')}>"
    await reader.go(site.page(f"{link}<input type=checkbox id=box>{'<p>Line</p>' * 900}"))
    assert "Line" in (await reader.observe()).text
    await reader.js("box.checked = true")
    assert "Line" not in (await reader.observe()).text
    assert bed.readings()[-1][2] == "another origin's style sheet"
