"""The browser's own prompts are declined or named, and never swallow input in silence."""

import pytest
from starlette.responses import RedirectResponse, Response

COUNTER = """<script>const log = []</script><button onclick="log.push('count')">Count</button>"""


@pytest.fixture(scope="module")
async def connection(shared_bed):
    """The headless shell has no prompts."""
    agent = await shared_bed.agent("--browser", "chromium")
    yield agent
    await agent.leave()


@pytest.mark.parametrize(
    "link", ["href=tel:0", "href=myapp://open target=_blank", "href=# onclick=\"location = 'myapp://open'\""]
)
async def test_a_link_to_another_program_does_not_block_the_page(agent, show, link):
    await show(f"<a {link}>Call</a>{COUNTER}")
    assert "another program" in await agent.click(element="Call")
    await agent.click(element="Count")
    assert await agent.js("log") == ["count"]


@pytest.mark.parametrize("way", ["redirect", "frame", "screen"])
async def test_a_prompt_that_blocks_the_page_is_named_and_navigation_closes_it(agent, site, way):
    script = {
        "redirect": f"location = '{site.route(lambda _: RedirectResponse('myapp://open'))}'",
        "frame": "document.body.append(Object.assign(document.createElement('iframe'), {src: 'myapp://open'}))",
        "screen": "navigator.mediaDevices.getDisplayMedia().catch(() => {})",
    }[way]
    url = site.page(f"""<button onclick="{script}">Launch</button>{COUNTER}""")
    await agent.go(url)
    await agent.click(element="Launch")
    # The prompt takes its time to open, and until it has, input arrives.
    clicks = 0
    while not (await agent.attempt("browser_click", element="Count"))[0]:
        clicks += 1
        assert len(await agent.js("log")) == clicks < 200
    assert "its own prompt" in await agent.fails("dialog_open", "browser_press_key", key="Enter")
    await agent.go(url)
    await agent.click(element="Count")
    assert await agent.js("log") == ["count"]


async def test_a_request_for_a_password_does_not_block_the_page(agent, site, show):
    guarded = site.route(lambda _: Response(status_code=401, headers={"WWW-Authenticate": "Basic realm=shop"}))
    await show(f"""<button onclick="fetch('{guarded}').catch(() => {{}})">Load</button>{COUNTER}""")
    await agent.click(element="Load")
    await agent.click(element="Count")
    assert await agent.js("log") == ["count"]


async def test_a_request_for_a_passkey_does_not_block_the_page(agent, site):
    ask = "navigator.credentials.get({publicKey: {challenge: new Uint8Array(16)}})"
    await agent.go(site.page(f"""<button onclick="{ask}">Sign in</button>{COUNTER}""", elsewhere=True))
    assert "passkey" in await agent.click(element="Sign in")
    await agent.click(element="Count")
    assert await agent.js("log") == ["count"]
