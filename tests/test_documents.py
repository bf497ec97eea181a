"""PDFs, downloads, response bodies and pictures."""

import io
import re
from pathlib import Path

import pytest
from PIL import Image
from starlette.responses import Response

PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 40>>stream
BT /F 18 Tf 20 100 Td (Invoice 77) Tj ET
endstream endobj
trailer<</Root 1 0 R>>"""


@pytest.fixture(scope="module")
async def viewer(shared_bed):
    """The headless shell has no PDF viewer, and downloads them."""
    agent = await shared_bed.agent("--browser", "chromium")
    yield agent
    await agent.leave()


def pdf_at(site):
    return site.route(lambda _: Response(PDF, media_type="application/pdf"))


async def download(agent, site, show, name, data):
    url = site.route(lambda _: Response(data, headers={"Content-Disposition": f"attachment; filename={name}"}))
    await show(f"<a href={url}>Get</a>")
    assert "Downloaded" in await agent.click(element="Get")


async def test_a_pdf_in_a_tab_points_to_read_which_gives_its_text(viewer, site):
    assert "browser_read" in await viewer.go(pdf_at(site))
    assert "[Page 1 of 1]\nInvoice 77" in await viewer.read()


async def test_a_pdf_in_a_frame_is_part_of_the_pages_text(viewer, site):
    await viewer.go(site.page(f"<h1>Bill</h1><iframe src={pdf_at(site)}></iframe>"))
    await viewer.wait_for(text="PDF", time=10)
    assert "Invoice 77" in await viewer.read()


async def test_a_form_is_not_sent_again_to_read_its_pdf(viewer, site):
    url = pdf_at(site)
    await viewer.go(site.page(f"<form method=post action={url}><button>Print</button></form>"))
    await viewer.click(element="Print")
    assert "answer to a form" in await viewer.fails("not_actionable", "browser_read")
    assert [site.hits[method, url.removeprefix(site.origin)] for method in ("POST", "GET")] == [1, 0]


async def test_a_downloaded_pdf_is_read_by_its_name(agent, site, show):
    await download(agent, site, show, "bill.pdf", PDF)
    assert "Invoice 77" in await agent.read(file="bill.pdf")


async def test_a_name_stands_for_its_latest_download(agent, site, show):
    await download(agent, site, show, "list.csv", b"old")
    await download(agent, site, show, "list.csv", "né".encode("utf-16"))
    assert (await agent.read(file="list.csv")).text == "### Result\nné"


async def test_a_broken_pdf_and_a_file_that_is_no_text_are_refused_with_the_cause(agent, site, show):
    await download(agent, site, show, "broken.pdf", PDF[:30])
    assert "cannot be read" in await agent.fails("invalid_argument", "browser_read", file="broken.pdf")
    await download(agent, site, show, "pack.zip", b"PK\3\4\0\0")
    assert "neither a PDF nor text" in await agent.fails("invalid_argument", "browser_read", file="pack.zip")


async def test_only_files_that_the_caller_may_read_are_read(agent, shared_bed, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    await agent.fails("forbidden", "browser_read", file=str(tmp_path / "private.txt"))
    await agent.fails("forbidden", "browser_read", file=str(shared_bed.home.root / "registry.db"))
    await agent.fails("not_found", "browser_read", file="missing.pdf")


async def test_a_binary_response_body_is_saved_and_not_printed(agent, site, show):
    body = bytes(range(128, 256)) * 3
    await show(
        f"<script>fetch('{site.route(lambda _: Response(body))}').then(r => r.arrayBuffer()).then(() => document.body.append('Got'))</script><body>"
    )
    await agent.wait_for(text="Got")
    number = re.findall(r"(\d+)\. \[GET\] \S+/p\d+", (await agent.network_requests()).text)[-1]
    reply = await agent.network_request(index=int(number))
    assert "\ufffd" not in reply
    assert Path(re.search(r"response body to (\S+)", reply.text)[1]).read_bytes() == body


async def test_a_page_too_long_for_webp_is_scaled_down(agent, show):
    await show("<body style='margin:0;height:17000px'>Long")
    await agent.resize(width=200, height=400)
    reply = await agent.take_screenshot(type="webp", fullPage=True)
    saved = Image.open(re.search(r"screenshot to (\S+)", reply.text)[1])
    assert (saved.format, saved.height) == ("WEBP", 16_383) and "scaled down from 200x17000" in reply


async def test_marks_are_drawn_at_the_controls_in_view_and_their_refs_work(agent, site, show):
    button = "<button style='position:absolute;left:50px;top:50px;width:80px;height:40px;border:0;background:white' onclick=\"this.append('!')\">{}</button>"
    await show(f"""{button.format("Outer")}<iframe style='position:absolute;left:300px;top:100px;border:0' src={site.page(button.format("Inner"), elsewhere=True)}></iframe>
      <button style='position:absolute;top:3000px'>Far</button><button style='position:absolute;top:400px'>Under</button><div style='position:absolute;top:390px;width:200px;height:50px'></div>
      <script>changes = 0; new MutationObserver(() => changes++).observe(document, {{subtree: true, childList: true, attributes: true}})</script>""")
    await agent.js("changes = 0")
    reply = await agent.take_screenshot(annotate=True)
    picture = Image.open(io.BytesIO(reply.images[0]))
    white = (255, 255, 255)
    assert (
        white not in (picture.getpixel((50, 80)), picture.getpixel((350, 180))) and picture.getpixel((200, 80)) == white
    )
    assert "Marked 2 controls" in reply and await agent.js("changes") == 0
    assert "Inner!" in await agent.click(ref=reply.ref("Inner"))
