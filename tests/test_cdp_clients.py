"""The recipes of docs/cdp.md, with real clients, each in its own environment."""

import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import packages
from starlette.responses import HTMLResponse, JSONResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
RECIPES = dict(
    re.findall(
        r"### (.+)\n[^`]*(?:`[^`\n]+`[^`]*)*```\w+\n((?s:.*?))```",
        (Path(__file__).parents[1] / "docs/cdp.md").read_text("utf-8"),
    )
)
PUPPETEER = "puppeteer-core@26.3.0"
BROWSER_USE = "browser-use==0.13.14"
BROWSERGYM = ("browsergym-miniwob==0.14.3", "miniwob==1.1.0")


@pytest.fixture
async def run(bed, site):
    """Runs a client on a signed-in profile, beside another session of that profile, which must not notice."""
    neighbour = await bed.agent()
    await neighbour.on_profile("shop")
    await neighbour.go(site / "login?user=ada")
    await neighbour.js("window.kept = 1")
    url = await bed.cli("cdp-url", "--session", "script", "--profile", "shop")

    async def run(*command, **variables):
        environment = {**bed.environment, **packages.NO_TELEMETRY, "HOME": str(bed.cwd), "CDP_URL": url, **variables}
        done = await asyncio.to_thread(
            subprocess.run, command, env=environment, cwd=bed.cwd, capture_output=True, text=True, timeout=240
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    yield run
    assert await neighbour.js("[window.kept, innerWidth, location.pathname]") == [1, 1280, "/me"]
    assert (await neighbour.tabs(action="list")).text.count("http") == 1


@pytest.fixture
def button(site):
    def page(request):
        user = request.cookies.get("user", "nobody")
        return HTMLResponse(
            f"<button onclick=\"document.title = 'Pressed by {user}'; fetch('/pressed?by={user}')\">Go</button>"
        )

    return site.route(page)


def module(modules, name, source):
    path = modules.with_name(f"{name}.mjs")
    path.write_text(source)
    return path


async def test_playwright_for_python(run, button):
    assert await run(sys.executable, "-c", RECIPES["Playwright for Python"], button) == "Pressed by ada"


async def test_playwright_for_node(run, button):
    script = module(packages.playwright_for_node(), "recipe", RECIPES["Playwright for Node"])
    assert await run(packages.NODE, script, button) == "Pressed by ada"


async def test_puppeteer(run, button):
    script = module(packages.from_npm(PUPPETEER), "recipe", RECIPES["Puppeteer"])
    assert await run(packages.NODE, script, button) == "Pressed by ada"


async def test_puppeteer_with_popups_frames_contexts_and_files(run, bed, site):
    (bed.cwd / "note.txt").write_text("twelve bytes")
    frame = site.page("<p>Framed</p>", elsewhere=True)
    page = site.page(
        f'<a id=popup href="/me" target=_blank>Me</a><a id=file href="/file">File</a><input type=file><iframe src="{frame}"></iframe>'
    )
    source = """
      import fs from "node:fs";
      import puppeteer from "puppeteer-core";
      const [url, me, folder] = process.argv.slice(2);
      const connect = () => puppeteer.connect({ browserWSEndpoint: process.env.CDP_URL, downloadBehavior: { policy: "allow", downloadPath: folder } });
      const text = (page) => page.evaluate(() => document.body.innerText);
      let browser = await connect();
      const seen = { atFirst: (await browser.pages()).map((page) => page.url()) };
      const page = await browser.newPage();
      await page.goto(url);
      seen.frame = await text(page.frames()[1]);
      await (await page.$("input")).uploadFile("note.txt");
      seen.upload = await page.$eval("input", (input) => input.files[0].text());
      await page.click("#file");
      while (!fs.existsSync(`${folder}/report.csv`)) await new Promise((resolve) => setTimeout(resolve, 50));
      const [popup] = await Promise.all([new Promise((resolve) => page.once("popup", resolve)), page.click("#popup")]);
      await popup.waitForSelector("h1");
      seen.popup = await text(popup);
      const context = await browser.createBrowserContext();
      const own = await context.newPage();
      await own.goto(me);
      seen.own = await text(own);
      await context.close();
      await browser.disconnect();
      browser = await connect();
      seen.again = (await browser.pages()).length;
      await browser.close();
      console.log(JSON.stringify(seen));
    """
    script = module(packages.from_npm(PUPPETEER), "more", source)
    seen = json.loads(await run(packages.NODE, script, page, site / "me", bed.cwd / "got"))
    assert seen == {
        "atFirst": ["about:blank"],
        "frame": "Framed",
        "upload": "twelve bytes",
        "popup": "User ada",
        "own": "User nobody",
        "again": 3,
    }
    assert (bed.cwd / "got/report.csv").read_text() == "a,b\n1,2\n"


async def test_browser_use(run, site, button):
    asked = []

    async def model(request):
        """Presses the button that it is shown, then is done."""
        asked.append(text := (await request.body()).decode())
        shown = re.search(r"\[(\d+)\]<button", text.rpartition("<browser_state>")[2])
        action = {"navigate": {"url": button}}
        if site.hits["GET", "/pressed?by=ada"] > before:
            action = {"done": {"text": "It is pressed", "success": True}}
        elif shown:
            action = {"click": {"index": int(shown[1])}}
        answer = {"thinking": "", "evaluation_previous_goal": "", "memory": "", "next_goal": "", "action": [action]}
        if "verdict" in text:
            answer = {"verdict": True}
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": json.dumps(answer)}}
        return JSONResponse(
            {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}
        )

    before = site.hits["GET", "/pressed?by=ada"]
    site.route(model, "v1/chat/completions")
    quiet = {"ANONYMIZED_TELEMETRY": "false", "BROWSER_USE_CLOUD_SYNC": "false", "BROWSER_USE_VERSION_CHECK": "false"}
    python = packages.from_pypi(BROWSER_USE)
    printed = await run(
        python, "-c", RECIPES["browser-use"], button, OPENAI_BASE_URL=site / "v1", OPENAI_API_KEY="none", **quiet
    )
    assert printed.endswith("It is pressed") and site.hits["GET", "/pressed?by=ada"] == before + 1
    assert not any("/me" in text.rpartition("<browser_state>")[2] for text in asked)


async def test_browsergym_on_miniwob(run, site):
    python = packages.from_pypi(*BROWSERGYM)
    pages = next(python.parents[1].glob("lib/*/site-packages/miniwob/html"))
    site.app.router.routes.insert(0, Mount("/miniwob", StaticFiles(directory=pages)))
    assert await run(python, "-c", RECIPES["BrowserGym"], MINIWOB_URL=site / "miniwob/miniwob/") == "1.0"
