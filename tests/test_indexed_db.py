"""A scratch session's IndexedDB comes back after a crash."""

import json

import pytest
from harness.faults import kill

pytestmark = pytest.mark.linux

HELPERS = """
const done = request => new Promise((yes, no) => { request.onsuccess = () => yes(request.result); request.onerror = () => no(request.error) });
const connect = (name, version, upgrade) => {
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => upgrade(request.result, request.transaction);
  request.onblocked = () => (globalThis.blocked = true);
  return done(request);
};
const inStore = async (name, work) => {
  const db = await connect(name, undefined, db => db.createObjectStore('s'));
  const transaction = db.transaction('s', 'readwrite'), request = work(transaction.objectStore('s'));
  await new Promise(yes => transaction.oncomplete = yes);
  db.close();
  return request?.result;
};
"""


@pytest.fixture
def app(site):
    return site.page(f"<script>{HELPERS}</script><button>Go</button>")


async def run(agent, statements):
    return (await agent.evaluate(function=f"async () => {{ {statements} }}")).value


@pytest.mark.parametrize("throwaway", [False, True], ids=["scratch", "throwaway"])
async def test_values_indexes_and_key_generators_come_back(bed, app, throwaway):
    agent = await bed.agent()
    if throwaway:
        await agent.launch_browser()
    await agent.go(app)
    await run(
        agent,
        """(await connect('app', 3, db => db.createObjectStore('s', {keyPath: 'id', autoIncrement: true})
             .createIndex('tags', 'tags', {multiEntry: true}))).close();
        const date = new Date(5), bytes = new Uint8Array([1, 2, 3, 4]);
        const key = await crypto.subtle.generateKey({name: 'AES-GCM', length: 128}, true, ['encrypt']);
        const value = {tags: ['a', 'b'], date, again: date, map: new Map([[1n, new Set([NaN])]]), part: bytes.subarray(1, 3),
          file: new File(['text'], 'a.txt', {type: 'text/plain'}), pattern: /a/gi, none: undefined, zero: -0, half: '\\ud800',
          sparse: [1, , 3], error: new RangeError('far'), key, point: new DOMPoint(1, 2)};
        value.self = value;
        await inStore('app', s => (s.add(value), s.add({}), s.add({})));
        await inStore('keys', s => (s.put(null, [new Date(1), 'x']), s.put('gone', 1)));
        await inStore('doomed', s => s.put(1, 1))""",
    )
    await run(
        agent,
        """await inStore('app', s => s.delete(3)); await inStore('keys', s => s.delete(1));
        await done(indexedDB.deleteDatabase('doomed'))""",
    )
    for victim in ("browser", "worker"):
        await kill(agent, victim)
        assert await run(
            agent,
            """const v = await inStore('app', s => s.index('tags').get('b'));
            return [(await indexedDB.databases()).map(each => each.name + each.version).sort(), +v.date, v.date === v.again,
              v.map.get(1n).has(NaN), [...v.part], v.part.buffer.byteLength, v.file.name, await v.file.text(), `${v.pattern}`,
              'none' in v, Object.is(v.zero, -0), v.half === '\\ud800', 1 in v.sparse, v.error instanceof RangeError,
              v.key.algorithm.name, v.point.y, v.self === v, await inStore('keys', s => s.count()),
              await inStore('keys', s => s.get([new Date(1), 'x'])), await inStore('app', s => s.count())]""",
        ) == [
            *(["app3", "keys1"], 5, True, True, [2, 3], 4, "a.txt", "text", "/a/gi", True, True, True, False, True),
            *("AES-GCM", 2, True, 1, None, 2),
        ]
    assert await run(agent, "return inStore('app', s => s.add({}))") == 4


async def test_writes_of_workers_frames_and_pages_that_leave_are_saved(bed, site, app):
    agent = await bed.agent()
    worker = site.script(HELPERS + "inStore('worker', s => s.put('w', 1)).then(() => postMessage(1))")
    elsewhere = app.replace(site.origin, site.other_origin)
    leaving = site.page(f"<script>{HELPERS}; inStore('left', s => s.put('l', 1)).then(() => location = '{app}')</script>", elsewhere=True)  # fmt: skip
    frame = site.page(f"<script>{HELPERS}; inStore('frame', s => s.put('f', 1)).then(() => parent.postMessage(1, '*'))</script>", elsewhere=True)  # fmt: skip
    await agent.go(leaving)
    await agent.wait_for(text="Go")
    await run(
        agent,
        f"""await new Promise(yes => new Worker('{worker}').onmessage = yes);
        await new Promise(yes => {{ onmessage = yes; document.body.innerHTML = '<iframe src={frame}></iframe>' }})""",
    )
    await kill(agent, "browser")
    assert await run(agent, "return inStore('worker', s => s.get(1))") == "w"
    await agent.go(elsewhere)
    assert await run(agent, "return [await inStore('left', s => s.get(1)), await inStore('frame', s => s.get(1))]") == [
        "l",
        "f",
    ]


async def test_a_key_generator_is_saved_without_moving_it(agent, shared_bed, app):
    await agent.go(app)
    await run(agent, "(await connect('app', 1, db => db.createObjectStore('s', {autoIncrement: true}))).close()")
    assert [await run(agent, "return inStore('app', s => s.add({}))") for _ in range(3)] == [1, 2, 3]
    for key in range(4, 9):  # No record is left to show that it has moved.
        await run(agent, f"await inStore('app', s => (s.add(1), s.delete({key})))")
        assert shared_bed.query("SELECT 1 FROM jar_entries WHERE value LIKE ?", f'%"nextKey": {key + 1}}}%')


async def test_saving_never_blocks_an_upgrade(agent, app):
    await agent.go(app)
    assert not await run(
        agent,
        """(await connect('app', 1, db => db.createObjectStore('s', {autoIncrement: true}))).close();
        await inStore('app', s => { for (let i = 0; i < 2000; i++) s.put('x'.repeat(500), i) });
        for (let version = 2; version < 40; version++) {
          (await connect('app', version, (_, transaction) => transaction.objectStore('s').put(version, 0))).close();
          await new Promise(yes => setTimeout(yes, 40));
        }
        return !!globalThis.blocked""",
    )


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("new Blob([new Uint8Array(11e6)])", "over 10 MB"),
        ("await crypto.subtle.generateKey({name: 'AES-GCM', length: 128}, false, ['encrypt'])", "cannot be copied"),
    ],
    ids=["too large", "unsavable"],
)
async def test_what_cannot_be_saved_is_told_and_refuses_the_first_action(bed, app, value, cause):
    agent = await bed.agent()
    await agent.go(app)
    await run(agent, "await inStore('small', s => s.put('kept', 1))")
    reply = await agent.evaluate(
        function=f"async () => {{ const v = {value}; await inStore('big', s => s.put(v, 1)) }}"
    )
    assert "would not survive a crash" in reply and cause in reply
    assert "would not survive" not in await agent.snapshot()
    await kill(agent, "browser")
    await agent.snapshot()
    await kill(agent, "browser")
    refusal = await agent.fails("state_lost", "browser_click", element="Go")
    assert '"big"' in refusal and cause in refusal and "small" not in refusal
    await agent.click(element="Go")
    assert await run(agent, "return inStore('small', s => s.get(1))") == "kept"


@pytest.mark.slow
async def test_a_checkpoint_that_times_out_is_told_and_made_up_for(bed, app):
    agent = await bed.agent()
    await agent.go(app)
    reply = await agent.evaluate(
        function="""async () => { await inStore('app', s => s.put('first', 1));
        const s = (await connect('app')).transaction('s', 'readwrite').objectStore('s');
        const hold = () => { if (!window.released) s.get(1).onsuccess = hold };
        hold() }"""
    )
    assert "could not be saved" in reply
    await run(agent, "window.released = true")
    assert "could not be saved" not in await agent.wait_for(time=1)
    await kill(agent, "browser")
    assert await run(agent, "return inStore('app', s => s.get(1))") == "first"


def state_with_everything(site):
    cookie = {"name": "chip", "value": "1", "domain": "localhost", "path": "/", "expires": 2e9, "httpOnly": False}
    cookie |= {"secure": True, "sameSite": "None", "partitionKey": "http://localhost", "priority": "High"}
    records = [
        {"key": 1, "value": {"token": "t"}},
        {"key": 2, "valueEncoded": {"o": [{"k": "at", "v": {"d": "2020-01-01T00:00:00.000Z"}}], "id": 1}},
    ]
    database = {"name": "auth", "version": 2, "stores": [{"name": "s", "autoIncrement": False, "records": records, "indexes": []}]}  # fmt: skip
    return {
        "comment": "mine",
        "cookies": [
            {**cookie, "_crHasCrossSiteAncestor": False},
            {**cookie, "value": "2", "_crHasCrossSiteAncestor": True},
        ],
        "origins": [
            {"origin": site.other_origin, "localStorage": [], "indexedDB": [database], "opfs": []},
            {"origin": "http://unvisited.localhost", "localStorage": [], "indexedDB": [database]},
            {"origin": "chrome-extension://abc", "localStorage": [{"name": "a", "value": "b"}]},
        ],
    }


@pytest.mark.parametrize("way", ["profile", "flag", "tool"])
async def test_a_storage_state_file_is_loaded_whole_and_loses_nothing(bed, site, app, way):
    state = state_with_everything(site)
    (path := bed.cwd / "state.json").write_text(json.dumps(state))
    agent = await bed.agent("--caps", "storage", *(["--storage-state", path] if way == "flag" else []))
    if way == "profile":
        launched = await agent.on_profile("p", storage_state_path=str(path))
    await agent.go(app.replace(site.origin, site.other_origin))
    if way == "tool":
        await run(agent, "window.held = await connect('auth', 1, db => db.createObjectStore('old'))")
        await agent.set_storage_state(filename=str(path))
    found = await run(
        agent, "const all = await inStore('auth', s => s.getAll()); return [all[0], +all[1].at, document.cookie]"
    )
    assert found == [{"token": "t"}, 1577836800000, "chip=1"]
    await run(agent, "await inStore('auth', s => s.put({token: 'renewed'}, 1))")
    if way == "profile":
        await agent.stop_browser_instance(instance_id=launched["instance_id"])
    else:
        await agent.storage_state(filename=str(path))
    written = json.loads(path.read_text())
    assert written["comment"] == "mine" and written["origins"][1:] == state["origins"][1:]
    cookies = {(each["value"], each["_crHasCrossSiteAncestor"], each["priority"]) for each in written["cookies"]}
    assert cookies == {("1", False, "High"), ("2", True, "High")}
    records = written["origins"][0]["indexedDB"][0]["stores"][0]["records"]
    assert written["origins"][0]["opfs"] == [] and len(records) == 2
    assert {"key": 1, "value": {"token": "renewed"}} in records
