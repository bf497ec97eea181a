"""Uploads, downloads, screenshots, and the folders that they are kept to."""

import asyncio
import io
import re
from pathlib import Path

import pytest
from PIL import Image
from starlette.responses import Response

SHOW_FILE = (
    "async event => document.body.append(event.target.files[0].name + ' says ' + await event.target.files[0].text())"
)


@pytest.mark.parametrize(
    "body",
    [
        f"<input id=input type=file hidden><button onclick=input.click()>Attach</button><script>input.onchange = {SHOW_FILE}</script>",
        f"""<button onclick="Object.assign(document.createElement('input'), {{type: 'file', onchange: {SHOW_FILE}}}).click()">Attach</button>""",
    ],
    ids=["styled", "never attached"],
)
async def test_upload(agent, shared_bed, show, body):
    (shared_bed.cwd / "note é.txt").write_text("hello")
    await show(body)
    assert "browser_file_upload" in await agent.click(element="Attach")
    assert "Attach" in await agent.snapshot()
    await agent.fails("not_found", "browser_file_upload", paths=["missing.txt"])
    assert "note é.txt says hello" in await agent.file_upload(paths=["note é.txt"])
    await agent.fails("not_found", "browser_file_upload", paths=["note é.txt"])


async def test_a_download_by_click_and_by_address_gives_two_files(agent, site, show):
    await show("<a href=/file>Report</a>")
    replies = [await agent.click(element="Report"), await agent.go(site / "file")]
    paths = [Path(re.search(r"to (\S+) \(8 bytes\)", reply.text)[1]) for reply in replies]
    assert [path.name for path in paths] == ["report.csv", "report-2.csv"]
    assert all(path.is_absolute() and path.read_text() == "a,b\n1,2\n" for path in paths)


@pytest.mark.parametrize(
    "markup",
    [
        "<a href={url}>Get</a>",
        "<a href={url} download>Get</a>",
        "<a href=data:,1234 download>Get</a>",
        "<form method=post action={url}><button>Get</button></form>",
        "<iframe name=hidden hidden></iframe><a href={url} target=hidden>Get</a>",
    ],
    ids=["link", "attribute", "data", "form", "frame"],
)
async def test_a_download_is_in_the_reply_to_its_own_click(agent, site, show, markup):
    delays = [0.3, *[0] * 9]

    async def file(_):
        await asyncio.sleep(delays.pop())
        return Response("1234", media_type="application/zip")

    await show(markup.format(url=site.route(file)))
    for _ in range(10):  # Chromium's events race with the reply.
        assert (await agent.click(element="Get")).text.count("(4 bytes)") == 1


async def test_a_download_that_does_not_come_is_not_promised(agent, site, show):
    await show(f"<a href={site.route(lambda _: Response(status_code=404))} download>Get</a>")
    assert "its server refused" in await agent.click(element="Get")
    for router in ("event.preventDefault()", "event.intercept()"):
        await show(f"<script>navigation.onnavigate = event => {router}</script><a href=/file download>Get</a>")
        assert "ownload" not in await agent.click(element="Get")


async def test_a_download_cannot_choose_its_folder(agent, shared_bed, show):
    await show("<a target=_blank href='/file?name=../../evil.csv'>Report</a>")
    path = Path(re.search(r" to (\S+) \(", (await agent.click(element="Report")).text)[1])
    assert path.parent.parent == shared_bed.home.output


async def test_a_tall_screenshot_is_shrunk_inline_and_whole_on_disk(agent, show):
    await show("<body style='margin: 0'><div style='height: 20000px; background: linear-gradient(red, blue)'>")
    reply = await agent.take_screenshot(fullPage=True)
    assert Image.open(io.BytesIO(reply.images[0])).size == (128, 2000) and "scale 0.1" in reply
    assert Image.open(re.search(r"to (\S+)", reply.text)[1]).size == (1280, 20000)


async def test_screenshots_of_an_element_and_of_a_resized_viewport(agent, shared_bed, show):
    await show("<button style='width: 100px; height: 40px'>Shot</button>")
    assert Image.open(io.BytesIO((await agent.screenshot(element="Shot")).images[0])).size == (100, 40)
    await agent.resize(width=500, height=400)
    await agent.take_screenshot(filename=str(shared_bed.cwd / "view.jpg"))
    saved = Image.open(shared_bed.cwd / "view.jpg")
    assert (saved.format, saved.size) == ("JPEG", (500, 400))


@pytest.mark.linux
async def test_paths_outside_the_allowed_folders_are_refused(agent, shared_bed, show, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("top secret")
    (shared_bed.cwd / "link.txt").symlink_to(secret)
    await show("<input type=file>")
    await agent.click(element="Choose File")
    for path in (secret, "link.txt", "../home/registry.db"):
        await agent.fails("forbidden", "browser_file_upload", paths=[str(path)])
    await agent.fails("forbidden", "browser_snapshot", filename=str(secret))
    await agent.fails("forbidden", "browser_take_screenshot", filename="../../registry.db")
    await agent.fails(
        "forbidden", "browser_batch", steps=[{"tool": "browser_snapshot", "arguments": {"filename": str(secret)}}]
    )
    for url in (
        f"file://{secret}",
        f"view-source:file://{secret}",
        f" FI\tLE:{secret}",
        f"{shared_bed.cwd.as_uri()}/%2e%2e/home/registry.db",
    ):
        await agent.fails("forbidden", "browser_navigate", url=url)
    assert secret.read_text() == "top secret"


async def test_a_local_page_cannot_reach_other_local_files(agent, shared_bed, tmp_path):
    (tmp_path / "secret.txt").write_text("top secret")
    secret = (tmp_path / "secret.txt").as_uri()
    (shared_bed.cwd / "page.html").write_text(
        f"<h1>Local</h1><iframe src='{secret}'></iframe><a href='{secret}'>Go</a><a target=_blank href='{secret}'>Pop</a>"
    )
    page = await agent.go((shared_bed.cwd / "page.html").as_uri())
    assert "Local" in page and "top secret" not in page
    await agent.click(element="Pop")
    assert "top secret" not in await agent.click(element="Go")
    assert "top secret" not in (await agent.attempt("browser_tabs", action="select", index=1))[1]


async def test_flags_widen_the_folders_but_never_to_the_registry(shared_bed, tmp_path):
    (tmp_path / "page.html").write_text("<h1>Granted</h1>")
    url = (tmp_path / "page.html").as_uri()
    from_root = await shared_bed.agent(cwd="/")
    await from_root.fails("forbidden", "browser_navigate", url=url)
    allowed = await shared_bed.agent("--allow-path", tmp_path, "--output-dir", "out")
    assert "Granted" in await allowed.go(url)
    await allowed.snapshot(filename="page.md")
    assert "Granted" in (shared_bed.cwd / "out/page.md").read_text()
    free = await shared_bed.agent("--allow-unrestricted-file-access")
    assert "Granted" in await free.go(url)
    for path in (shared_bed.home.registry, shared_bed.home.address):
        await free.fails("forbidden", "browser_navigate", url=path.as_uri())
    for each in (from_root, allowed, free):
        await each.leave()


async def test_a_chooser_of_folders_takes_a_folder(agent, shared_bed, show):
    folder = shared_bed.cwd / "album"
    (folder / "june").mkdir(parents=True)
    (folder / "cover.txt").write_text("cover")
    (folder / "june/beach.txt").write_text("beach")
    await show("<input id=chooser type=file webkitdirectory aria-label=Album>")
    await agent.click(element="Album")
    assert "one folder" in await agent.fails("invalid_argument", "browser_file_upload", paths=["album/cover.txt"])
    await agent.file_upload(paths=["album"])
    chosen = await agent.js(
        "Promise.all([...chooser.files].map(async file => [file.webkitRelativePath, await file.text()]))"
    )
    assert sorted(chosen) == [["album/cover.txt", "cover"], ["album/june/beach.txt", "beach"]]
