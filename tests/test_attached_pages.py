"""Pages in a browser that is not ours: they may be older than the worker, and may come from the back/forward cache."""

import pytest
from harness import eventually
from harness.programs import debuggable_browser

pytestmark = pytest.mark.linux


def button(name):
    return f"""<button onclick="this.after('{name} done')">{name}</button>"""


async def test_frames_come_back_from_the_back_forward_cache(bed, site, tmp_path):
    inner = site.page(button("Inner"), elsewhere=True)
    frames = [site.page(button("Near")), site.page(f"{button('Far')}<iframe src={inner}></iframe>", elsewhere=True)]
    body = "".join(f"<iframe height=250 src={frame}></iframe>" for frame in frames)
    async with debuggable_browser(tmp_path / "own", "about:blank") as (_, address):
        agent = await bed.agent("--cdp-endpoint", address)
        await agent.go(site.page(f"{body}<script>onpageshow = event => document.title = event.persisted</script>"))
        for away in (site / "me", f"{site.other_origin}/me"):
            await agent.go(away)
            page = await agent.navigate_back()
            assert "Page Title: true" in page
            for name in ("Near", "Far", "Inner"):
                assert f"{name} done" in await agent.click(ref=page.ref(name))
                assert f"{name} done" in await agent.click(ref=f"button:text('{name}')")
        await bed.cli("stop")


async def test_a_page_that_is_older_than_the_worker_is_read_whole(bed, site, tmp_path):
    url = site.page("""<p id=host></p><x-check tabindex=0>Own</x-check><span id=plain>Plain</span><script>
      host.attachShadow({mode: 'closed'}).innerHTML = '<button>Closed</button>';
      plain.onclick = () => setTimeout(() => plain.after('Later'), 200);
      customElements.define('x-check', class extends HTMLElement { constructor() { super();
        const own = this.attachInternals(); own.role = 'checkbox'; this.onclick = () => own.ariaChecked = 'true' } });
      fetch('/slow?ms=0'); var URL = '/api'; Array.prototype.toJSON = () => 'x'</script>""")
    async with debuggable_browser(tmp_path / "own", url) as (_, address):
        await eventually(lambda: site.hits["GET", "/slow?ms=0"])
        agent = await bed.agent("--cdp-endpoint", address)
        page = await agent.tabs(action="select", index=0)
        assert 'button "Closed"' in page and 'checkbox "Own"' in page
        assert 'checkbox "Own" [checked]' in await agent.click(element="Own")
        assert "Later" in await agent.click(element="Plain")
        assert "requests, which cannot be followed" in await agent.click(element="Closed")
        assert await agent.js("[1]") == [1]
        await bed.cli("stop")
