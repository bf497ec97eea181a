"""A page works as it does without us, and cannot disturb our reading."""

import json
import random
from pathlib import Path

import pytest
from browserfleet.worker import page as page_package
from browserfleet.worker.page.linker import link
from harness import eventually

APP = """<form onsubmit="return false" id=order><label>Day <input type=date id=day></label><label>Note <input id=note></label>
  <label>Size <select id=size><option>S<option>L</select></label><label><input type=checkbox id=gift> Gift</label>
  <button type=button id=send>Send</button></form><p id=out>Nothing yet</p>"""
SEND = """{
  const { day, note, size, gift, out, send, setTimeout, fetch, XMLHttpRequest } = window, { apply } = Reflect;
  const { then } = Promise.prototype, { text } = Response.prototype, { open, send: dispatch } = XMLHttpRequest.prototype;
  send.onclick = () => setTimeout(() => apply(then, fetch('/slow?ms=20&text=Sent'), [answer => void apply(then, apply(text, answer, []), [said => {
    const request = new XMLHttpRequest();
    request.onload = () => out.textContent = `${said} ${day.value} ${note.value} ${size.value} ${gift.checked}`;
    apply(open, request, ['GET', '/slow?ms=20']);
    apply(dispatch, request, []);
  }])]), 20);
}"""
"""It takes what it needs first, so that it works whatever is replaced afterwards."""


async def use_app(agent, url):
    page = await agent.go(url)
    assert "Console error" not in page
    await agent.type(ref=page.ref("Day"), text="2031-05-01")
    await agent.type(ref="#note", text="hello")
    await agent.select_option(element="Size", values=["L"])
    await agent.fill_form(fields=[{"name": "Gift", "type": "checkbox", "value": "true"}])
    sent = await agent.click(element="Send")
    assert "Sent 2031-05-01 hello L true" in sent and "Console error" not in sent
    assert "Sent 2031-05-01" in await agent.read()
    assert (await agent.evaluate(function="field => [{id: field.id}, 2]", ref="#note")).value == [{"id": "note"}, 2]
    assert (await agent.get(path="note.value")).value == "hello"


@pytest.mark.parametrize(
    "script",
    [
        "const URL = '/api', Request = 0, JSON = 0, Symbol = 0, Object = 0, Promise = 0, globalThis = 0, performance = 0",
        "Array.prototype.toJSON = function () { return '[]' }; Array.from = x => [].slice.call(x)",
        "Object.prototype.toJSON = () => 'x'; Object.prototype.get = Object.prototype.value = Object.prototype.label = 1",
        "var Event = {}, Element = {}, Node = {}, Map = {}, origin = 1, innerWidth = 0, innerHeight = 0",
        "window.eval = () => { throw new Error('No eval') }",
        "addEventListener('click', event => event.isTrusted || event.stopImmediatePropagation(), true); console.debug = null",
    ],
)
async def test_a_page_may_redefine_what_it_likes(agent, site, script):
    await use_app(agent, site.page(f"{APP}<script>{SEND}</script><script>{script}</script>"))


LIST_BUILT_INS = """() => {
  const isMethod = (owner, name) => typeof Object.getOwnPropertyDescriptor(owner, name).value === 'function';
  const methods = (owner, path) => Reflect.ownKeys(owner).filter(name => isMethod(owner, name) && name !== 'constructor')
    .map(name => `${path}[${typeof name === 'symbol' ? name.description : JSON.stringify(name)}]`);
  const globals = Object.getOwnPropertyNames(window).filter(name => Object.getOwnPropertyDescriptor(window, name).configurable);
  const owners = globals.filter(name => isMethod(window, name) || /^(JSON|Reflect|Math|console)$/.test(name));
  const iterators = ['[].values()', 'new Map().keys()', 'new Set().keys()', '""[Symbol.iterator]()'].map(each => `Object.getPrototypeOf(${each})["next"]`);
  const all = owners.flatMap(name => [...methods(window[name], name), ...methods(window[name].prototype ?? {}, `${name}.prototype`)]);
  return {globals, methods: [...all, ...iterators].filter(path => !path.includes('[Symbol.nodejs'))};
}"""


@pytest.fixture
async def built_ins(agent, show, shared_bed):
    await show("")
    reply = await agent.evaluate(function=LIST_BUILT_INS, filename="built-ins.json")
    return json.loads(Path(reply.text.partition("Saved to ")[2].partition(" (")[0]).read_text("utf-8"))


def replacing(methods):
    """Each becomes a function that throws. All are looked up first, since the lookups use some of them."""
    owners = [path.rpartition("[") for path in methods]
    lookups = "".join(f"const o{n} = {owner}, k{n} = {key[:-1]};" for n, (owner, _, key) in enumerate(owners))
    changes = "".join(f"o{n}[k{n}] = broken;" for n in range(len(owners)))
    return f"{{ const broken = () => {{ throw 'replaced' }}; {lookups}{changes} }}"


@pytest.mark.parametrize("part", range(4))
async def test_every_global_and_built_in_method_may_be_replaced(agent, site, built_ins, part):
    """The parts cover them all between them, in a seeded order, and then all at once."""

    def share(names):
        return names if part == 3 else random.Random(2030).sample(names, len(names))[part::3]

    names, methods = share(built_ins["globals"]), share(built_ins["methods"])
    assert len(names) > 250 and len(methods) > 700
    for script in (
        f"const {', '.join(f'{name} = 0' for name in names)}",
        "".join(f"this.{name} = 0;" for name in names if not name.startswith("on")),
        replacing(methods),
    ):
        await use_app(agent, site.page(f"{APP}<script>{SEND}</script><script>{script}</script>"))


async def test_named_elements_may_hide_every_property_of_a_form_and_of_the_document(agent, site, show):
    await show("<form></form>")
    names = await agent.js(
        "[document.forms[0], document].map(node => { const all = []; for (const name in node) all.push(name); return all })"
    )
    fields = "".join(f"<input type=hidden name={name}>" for name in names[0])
    images = "".join(f"<img hidden name={name}>" for name in names[1])
    app = APP.replace("id=order>", f"id=order aria-label=Order tabindex=0 style='cursor: pointer'>{fields}")
    await use_app(agent, site.page(f"{app}{images}<form>{fields}Second</form><script>{SEND}</script>"))
    assert 'form "Order"' in await agent.hover(element="Order")
    assert "Gift" in await agent.snapshot(ref="#order", boxes=True)


async def test_a_hook_that_throws_falls_through_to_the_native_call(agent, show):
    await show("")
    hooks = link(Path(page_package.__file__).parent / "probe/hooks.js")
    outcome = await agent.js(f"""(({{hookMethod, hookConstructor}}) => {{
      const calls = [], fail = () => {{ throw new Error('hook') }};
      const owner = {{before: x => calls.push(x) && x, after: x => calls.push(x) && x, Made: class {{ x = 3 }}, own() {{ throw 'native' }}}};
      hookMethod(owner, 'before', fail);
      hookMethod(owner, 'after', () => fail);
      hookMethod(owner, 'own', fail);
      hookConstructor(owner, 'Made', fail);
      try {{ owner.own() }} catch (error) {{ return [owner.before(1), owner.after(2), new owner.Made().x, error, calls] }}
    }})({hooks})""")
    assert outcome == [1, 2, 3, "native", [1, 2]]


async def test_a_request_goes_out_when_following_it_fails(agent, site, show):
    await show("""<button onclick="fetch('/slow?ms=0&text=unfollowed') instanceof Promise && this.after('Asked')">Go</button>
      <script>Object.defineProperty(Promise, Symbol.species, {get() { throw new Error('No species') }})</script>""")
    reply = await agent.click(element="Go")
    assert "Asked" in reply and "error" not in reply and "pending" not in reply
    await eventually(lambda: site.hits["GET", "/slow?ms=0&text=unfollowed"] == 1)


async def test_a_page_sees_no_trace_that_it_would_not_see_under_playwright_mcp(agent, show):
    await show("")
    assert await agent.js("navigator.webdriver") is False
    assert await agent.js("Reflect.ownKeys(window).map(String).filter(name => /^_|fleet|playwright/i.test(name))") == []
    setter = "Object.getOwnPropertyDescriptor(Document.prototype, 'cookie').set"
    printed = await agent.js(f"[fetch, setTimeout, WebSocket, {setter}, Function.prototype.toString].map(String)")
    names = ["fetch", "setTimeout", "WebSocket", "set cookie", "toString"]
    assert printed == [f"function {name}() {{ [native code] }}" for name in names]


async def test_arguments_are_converted_no_more_often_than_without_us(agent, show):
    await show("""<button onclick="const counted = value => ({toString: () => (n++, value)});
      fetch(counted('/me'), {get method() { return n++, 'GET' }}); setTimeout(() => 0, counted(5))">Go</button><script>let n = 0</script>""")
    await agent.click(element="Go")
    assert await agent.js("n") == 3


async def test_what_the_probe_tells_the_worker_stays_out_of_the_console(agent, show):
    await show("<script>document.cookie = 'a=b'</script>")
    assert "No messages" in await agent.console_messages(level="debug", all=True)


async def test_a_login_is_saved_from_a_page_with_old_libraries(agent, shared_bed, site):
    script = f"Array.prototype.toJSON = () => ''; JSON.stringify = null; localStorage.old = 'library'; location = '{site.other_origin}/me'"
    await agent.go(site.page(f"<script>{script}</script>"))
    assert ('"library"',) in shared_bed.query("SELECT value FROM jar_entries")
    assert not [log for log in shared_bed.home.supervisor_log.parent.glob("*.log") if "library" in log.read_text()]


async def test_a_document_that_may_not_run_scripts_works(agent, site):
    body = (
        "<title>Quiet</title><input aria-label=Name><details><summary>More</summary>Inside</details><a href=/me>Me</a>"
    )
    replies = [await agent.go(site.page(body, headers={"Content-Security-Policy": "sandbox"}))]
    replies += [await agent.type(element="Name", text="Ada"), await agent.click(element="More")]
    assert "Ada" in replies[1] and "Inside" in replies[2]
    assert not [reply.text for reply in replies if "### Events" in reply]
    assert await agent.js("document.title") == "Quiet"
    assert "User nobody" in await agent.click(element="Me")


async def test_a_sandboxed_frame_holds_no_reply(shared_bed, site):
    agent = await shared_bed.agent("--timeout-call", 2900)  # A frame that does not answer is given longer than this.
    await agent.go(site / "me")
    await agent.go(
        site.page("""<button onclick="this.after('Done')">Go</button>
      <iframe sandbox srcdoc="<details><summary>More</summary>Inside</details>"></iframe>""")
    )
    assert "Done" in await agent.click(element="Go")
    opened = await agent.click(element="More")
    assert "Inside" in opened and "### Events" not in opened
    await agent.leave()


@pytest.mark.parametrize("level", ["<div>", "<span>", "<div role=group>x", "<div onclick=0>"])
async def test_a_branch_may_be_very_deep(agent, show, level):
    await show(f"""<div id=root></div><template id=level>{level}</template><script>let inner = root;
      for (let n = 0; n < 2000; n++) inner = inner.appendChild(level.content.firstChild.cloneNode(true));
      inner.innerHTML = `<button onclick="this.after('Reached')">Deep</button>`</script>""")
    await agent.click(ref=(await agent.find(text="Deep")).ref("Deep"))
    assert "Reached" in await agent.read()


async def test_hidden_frames_do_not_crowd_out_a_visible_one(agent, site, show):
    hidden = f"<iframe hidden src={site.page('Advert')}></iframe>" * 41
    page = await show(f"""{hidden}<iframe srcdoc="<button onclick=this.after('Done')>Pay</button>"></iframe>""")
    assert "Advert" not in page
    assert "Done" in await agent.click(ref=page.ref("Pay"))


async def test_keys_stay_apart_after_any_number_of_documents(bed, site):
    """The worker starts with its count of documents where years of work would have put it."""
    advance = "import itertools, sys\nif 'browserfleet.worker' in sys.orig_argv:\n    itertools.count = lambda start=0, step=1, count=itertools.count: count(start + 10**9 * ('view' in sys._getframe(1).f_code.co_filename), step)\n"
    (bed.cwd / "sitecustomize.py").write_text(advance + f"    open({str(bed.cwd / 'advanced')!r}, 'w').close()\n")
    bed.environment["PYTHONPATH"] = str(bed.cwd)
    await bed.serve()
    agent = await bed.agent()
    names = ["Pay", "Print", "Save", "Quit"]
    page = await agent.go(
        site.page("".join(f"<button onclick='document.title = innerText'>{name}</button>" for name in names))
    )
    assert (bed.cwd / "advanced").exists()
    for name in names:
        await agent.click(ref=page.ref(name))
        assert await agent.js("document.title") == name


def test_the_linker_refuses_what_it_cannot_link(tmp_path):
    (tmp_path / "a.js").write_text('import { b } from "./b.js";\nexport const a = 1;\n')
    (tmp_path / "b.js").write_text('import { a } from "./a.js";\nexport const b = 1;\n')
    (tmp_path / "c.js").write_text("export let c = 1;\n")
    with pytest.raises(ValueError, match="import each other"):
        link(tmp_path / "a.js")
    with pytest.raises(ValueError, match="export let c"):
        link(tmp_path / "c.js")
