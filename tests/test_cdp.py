"""A session's CDP address, with Playwright and with bare messages."""

import asyncio
import contextlib
import itertools
import json

import psutil
import pytest
from browserfleet.supervisor.client import Fleet
from harness import eventually
from playwright.async_api import Error, async_playwright
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus


@pytest.fixture(scope="module")
async def chromium():
    async with async_playwright() as driver:
        yield driver.chromium


class Bare:
    def __init__(self, socket):
        self.socket, self.events, self._ids = socket, [], itertools.count(1)

    async def attempt(self, method, session=None, **params):
        number = next(self._ids)
        await self.socket.send(json.dumps({"id": number, "method": method, "params": params, "sessionId": session}))
        while (message := json.loads(await self.socket.recv())).get("id") != number:
            self.events.append(message)
        return message

    async def send(self, method, session=None, **params):
        answer = await self.attempt(method, session, **params)
        assert "result" in answer, answer
        return answer["result"]

    async def refused(self, method, session=None, **params):
        answer = await self.attempt(method, session, **params)
        assert "error" in answer, (method, answer)
        return answer["error"]["message"]

    async def page(self):
        """The target of its first tab, and a session with it."""
        target = (await self.send("Target.getTargets"))["targetInfos"][0]
        return target, (await self.send("Target.attachToTarget", targetId=target["targetId"], flatten=True))[
            "sessionId"
        ]

    async def js(self, session, expression):
        answer = await self.send(
            "Runtime.evaluate", session, expression=expression, awaitPromise=True, returnByValue=True
        )
        return answer["result"].get("value")


@contextlib.asynccontextmanager
async def bare(url):
    async with connect(url, max_size=None, proxy=None, open_timeout=60) as socket:
        yield Bare(socket)


async def refusal(url):
    with pytest.raises(InvalidStatus) as failure:
        await connect(url, proxy=None)
    return failure.value.response.status_code, json.loads(failure.value.response.body)["message"]


async def url_of(agent):
    return (await agent.call("get_cdp_url")).data["url"]


def session_in(bed, name):
    return next((each for each in bed.status()["sessions"] if each["name"] == name), None)


async def test_an_agent_and_a_script_take_turns_on_one_tab(shared_bed, agent, show, chromium):
    await show(
        "<input aria-label=Note><a href=/file>Report</a><button onclick='this.innerText = confirm(1)'>Ask</button>"
    )
    await agent.type(element="Note", text="by the agent")
    async with await chromium.connect_over_cdp(await url_of(agent)) as browser:
        [page] = browser.contexts[0].pages
        assert await page.input_value("input") == "by the agent"
        await page.fill("input", "by the script")
        assert "by the script" in await agent.snapshot()
        page.once("dialog", lambda dialog: dialog.accept())
        await page.click("button")
        assert 'button "true"' in await agent.snapshot()

        async with page.expect_download() as download:
            await page.click("a")
        assert (await (await download.value).path()).read_text() == "a,b\n1,2\n"
        assert "report.csv" in await agent.snapshot()
        assert "report-2.csv" in await agent.click(element="Report")

        await page.set_viewport_size({"width": 300, "height": 200})
        assert await agent.js("innerWidth") == 300
        async with browser.contexts[0].expect_page() as opened:
            await agent.tabs(action="new")
        assert await (await opened.value).evaluate("1 + 1") == 2
        await agent.tabs(action="close")
    assert "report-3.csv" in await agent.click(element="Report")
    await eventually(lambda: agent.js("innerWidth === 1280 && innerHeight === 720"))
    assert "A script connected over CDP" in await shared_bed.cli(
        "history", "test_an_agent_and_a_script_take_turns_on_one_tab"
    )


async def test_its_own_contexts_start_empty_and_end_with_the_connection(agent, site, chromium):
    await agent.go(site / "login?user=ada")
    async with await chromium.connect_over_cdp(await url_of(agent)) as browser:
        context = await browser.new_context(
            timezone_id="Asia/Tokyo", color_scheme="dark", viewport={"width": 500, "height": 400}
        )
        page = await context.new_page()
        await page.goto(site / "me")
        assert await page.inner_text("h1") == "User nobody"
        await page.goto(site.other_origin + "/login?user=bob")
        traits = "[new Date(0).getHours(), matchMedia('(prefers-color-scheme: dark)').matches, innerWidth]"
        assert await page.evaluate(traits) == [9, True, 500]
        assert [each["value"] for each in await context.cookies()] == ["bob"]
        assert [each["value"] for each in await browser.contexts[0].cookies()] == ["ada"]
        async with page.expect_popup() as popup:
            await page.evaluate("void open('/me')")
        assert await (await popup.value).inner_text("h1") == "User bob"
        for _ in range(22):
            await (await browser.new_context()).close()
    async with bare(await url_of(agent)) as script:
        await script.send("Target.createTarget", url="about:blank", **await script.send("Target.createBrowserContext"))

    async def is_alone():
        return "isolatedContext" not in await agent.tabs(action="list")

    await eventually(is_alone)
    assert "User ada" in await agent.snapshot()


@pytest.mark.parametrize("flags", [(), ("--profile", "shared")])
async def test_a_script_cannot_see_close_or_stall_another_session(bed, site, flags):
    await bed.cli("create-browser-profile", "shared")
    other, own = await bed.agent(*flags), await bed.agent(*flags)
    await other.go(site.page(f"<title>Hidden</title><iframe src={site.page('Hidden', elsewhere=True)}></iframe>"))
    await other.js("document.cookie = 'kept=1', window.kept = 1")
    async with bare(await url_of(other)) as theirs, bare(await url_of(own)) as script:
        assert len(bed.status()["instances"]) == 1
        target, their_session = await theirs.page()
        _, page = await script.page()
        await script.send("Target.setDiscoverTargets", discover=True, filter=[{}])
        await script.send("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True)
        await script.send("Target.setDiscoverTargets", page, discover=True)
        # The script resumes nothing.
        await other.tabs(action="new", url=site.page("<title>Hidden</title><a href=/me target=_blank>Open</a>"))
        assert "/me" in await other.click(element="Open")
        await other.tabs(action="select", index=2)
        assert "User nobody" in await other.snapshot()

        second = (await script.send("Target.attachToBrowserTarget"))["sessionId"]
        for session in (None, page, second):
            listed = await script.send("Target.getTargets", session, filter=[{}])
            assert sorted(each["type"] for each in listed["targetInfos"]) in (["page"], ["page", "tab"])
            for method in (
                "attachToTarget",
                "closeTarget",
                "activateTarget",
                "getTargetInfo",
                "exposeDevToolsProtocol",
                "autoAttachRelated",
            ):
                await script.refused(f"Target.{method}", session, targetId=target["targetId"], flatten=True)
            await script.refused("Browser.getWindowForTarget", session, targetId=target["targetId"])
            await script.refused("Target.detachFromTarget", session, sessionId=their_session)
            await script.refused("Target.disposeBrowserContext", session, browserContextId=target["browserContextId"])
            await script.refused("Target.setAutoAttach", session, autoAttach=True, waitForDebuggerOnStart=True)
            for method in (
                "Browser.crash",
                "Tracing.start",
                "SystemInfo.getProcessInfo",
                "Target.sendMessageToTarget",
                "Tunnels.open",
            ):
                await script.refused(method, session)
            await script.refused("Target.createTarget", session, url="chrome://quit")
        for address in (
            "chrome://quit",
            " chrome://quit",
            "view-source:chrome://version",
            "about:quit",
            "file:///etc/passwd",
        ):
            await script.refused("Page.navigate", page, url=address)
        await script.refused("Runtime.evaluate", their_session, expression="1")
        await script.refused("Fetch.enable")
        if flags:
            assert "1 other session" in await script.refused("Storage.clearCookies")
            await script.refused("Network.clearBrowserCookies", page)
        else:
            await script.refused("Storage.getCookies", browserContextId=target["browserContextId"])
            assert await script.send("Storage.getCookies") == {"cookies": []}
            await script.send("Storage.clearCookies")
        for text in ("[]", "{", '{"id": "1", "method": "Browser.crash"}', '{"id": 1e999, "method": "Browser.crash"}'):
            await script.socket.send(text)
        await script.send("Browser.close")
        heard = json.dumps(script.events)
        assert target["targetId"] not in heard and "Hidden" not in heard and "/me" not in heard
    await other.tabs(action="select", index=0)
    assert await other.js("[window.kept, document.cookie]") == [1, "kept=1"]
    assert not [
        each for process in bed.processes() for each in process.net_connections("tcp") if each.status == "LISTEN"
    ]


@pytest.mark.linux
async def test_a_login_is_checkpointed_and_the_address_outlives_each_kill(bed, site, chromium):
    await bed.cli("create-browser-profile", "shop")
    url = await bed.cli("cdp-url", "--session", "job", "--profile", "shop")
    assert url.startswith("ws://127.0.0.1:")
    for victim in ("browser_pid", "worker_pid", "supervisor"):
        browser = await chromium.connect_over_cdp(url)
        [page] = browser.contexts[0].pages
        await page.goto(site / f"login?user={victim}")
        status = bed.status()
        psutil.Process(status["instances"][0].get(victim, status["pid"])).kill()
        await eventually(lambda browser=browser: not browser.is_connected())
        if victim == "supervisor":
            await bed.cli("list-browser-instances")
        async with await chromium.connect_over_cdp(url) as browser:
            [page] = browser.contexts[0].pages
            await page.goto(site / "me")
            assert await page.inner_text("h1") == f"User {victim}"

    form = site.page("<form method=post action=/submit?scripted><input name=note><button>Send</button></form>")
    async with await chromium.connect_over_cdp(url) as browser:
        for page in (browser.contexts[0].pages[0], await browser.contexts[0].new_page()):
            await page.goto(form)
            await page.fill("input", "half done")
        await (await browser.new_page()).goto(site / "me")
        await eventually(lambda: bed.query("SELECT count(*) FROM jar_entries WHERE value LIKE '%half done%'") == [(2,)])
        psutil.Process(bed.status()["instances"][0]["browser_pid"]).kill()
    async with await chromium.connect_over_cdp(url) as browser:
        pages = browser.contexts[0].pages
        assert [await page.input_value("input") for page in pages] == ["half done"] * 2
        await pages[1].click("button")
        assert await pages[1].inner_text("h1") == "Received"
    await bed.cli("end", "job")
    assert (await refusal(url))[0] == 401


@pytest.mark.slow
async def test_a_connection_counts_as_use(bed, site):
    bed.configure(session_idle=2, sleep_after=2)
    await bed.cli("create-browser-profile", "shop")
    await bed.cli("open", site / "login?user=ada", "--profile", "shop")
    url = await bed.cli("cdp-url")
    async with bare(url) as script:
        _, page = await script.page()
        await script.js(page, "window.kept = 1")
        await asyncio.sleep(5)
        assert await script.js(page, "kept") == 1
        assert "1 CDP connection" in await bed.cli("status")
    await eventually(lambda: not session_in(bed, "cli"))
    async with bare(url) as script:
        assert [each["value"] for each in (await script.send("Storage.getCookies"))["cookies"]] == ["ada"]
        await bed.cli("end")
        await script.socket.wait_closed()
        assert script.socket.close_reason == "The session was ended"


async def test_a_token_is_held_to_its_grants(bed, site, chromium, tmp_path):
    served = await bed.serve("--blocked-origins", site.other_origin)
    root = served.replace("http", "ws").replace("/mcp", "/cdp")
    await bed.cli("create-browser-profile", "shop")
    token = await bed.cli("token", "create", "bot", "--private-network")
    for query in ("", "?token=wrong"):
        assert (await refusal(root + query))[0] == 401
    for grant in (["--no-scripts"], ["--tool", "browser_navigate"]):
        assert (await refusal(f"{root}?token={await bed.cli('token', 'create', *grant)}"))[0] == 403
    assert "profile" in (await refusal(f"{root}?token={token}&profile=shop"))[1]
    assert (await refusal(f"{root}?token={token}&blocked_origins="))[0] == 403
    async with Fleet(served, token) as fleet, fleet.session() as session:
        own = await session.cdp_url()
        assert (await refusal(f"{own}&session=another"))[0] == 403
        assert (await bed.http(own.partition("=")[2]).get(served.replace("mcp", "files"))).status_code == 401

    secret = bed.cwd / "secret.txt"
    secret.write_text("not for tokens")
    url = f"{root}?token={token}&session=job"
    async with await chromium.connect_over_cdp(url) as browser:
        for context in (browser.contexts[0], await browser.new_context()):
            page = await context.new_page()
            with pytest.raises(Error, match="ERR_SOCKS"):
                await page.goto(site.other_origin + "/me")
        with pytest.raises(Error, match="origin policy"):
            await browser.new_context(proxy={"server": site.origin})
        page = await browser.new_page()
        with pytest.raises(Error, match="may not"):
            await page.goto(secret.as_uri())
        await page.route("**/away", lambda route: route.fulfill(status=302, headers={"Location": secret.as_uri()}))
        with pytest.raises(Error, match="UNSAFE_REDIRECT"):
            await page.goto(site / "away")
        page = await browser.new_page()
        await page.goto(site.page("<a href=/file>Report</a>"))
        async with page.expect_download() as download:
            await page.click("a")
        await (await download.value).save_as(tmp_path / "saved.csv")
    assert (tmp_path / "saved.csv").read_text() == "a,b\n1,2\n"

    await bed.http(token).put(served.replace("mcp", "files/own.txt"), content=b"its own")
    async with bare(url) as script:
        _, page = await script.page()
        await script.send("Page.navigate", page, url=site.page("<input type=file>"))
        await eventually(lambda: script.js(page, "!!document.querySelector('input')"))
        field = (await script.send("Runtime.evaluate", page, expression="document.querySelector('input')"))["result"][
            "objectId"
        ]
        await script.refused("DOM.setFileInputFiles", page, objectId=field, files=[str(secret)])
        await script.refused(
            "Input.dispatchDragEvent",
            page,
            type="drop",
            x=1,
            y=1,
            data={"items": [], "files": [str(secret)], "dragOperationsMask": 1},
        )
        await script.refused("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
        await script.refused(
            "Network.loadNetworkResource",
            page,
            url=secret.as_uri(),
            options={"disableCache": True, "includeCredentials": True},
        )
        await script.send("DOM.setFileInputFiles", page, objectId=field, files=["/anywhere/own.txt"])
        assert await script.js(page, "document.querySelector('input').files[0].text()") == "its own"
        await bed.cli("token", "revoke", "bot")
        await script.socket.wait_closed()

    async with await chromium.connect_over_cdp(f"{root}?token={await bed.cli('token', 'create')}") as browser:
        with pytest.raises(Error, match="ERR_SOCKS"):
            await browser.contexts[0].pages[0].goto(site / "me")


async def test_the_limit_on_tabs_holds_and_many_commands_come_through(bed):
    bed.configure(max_tabs=3)
    async with bare(await bed.cli("cdp-url")) as script:
        _, page = await script.page()
        for number in range(1000, 1010):
            await script.socket.send(json.dumps({"id": number, "method": "Target.createTarget", "params": {"url": ""}}))
        answers = [json.loads(await script.socket.recv()) for _ in range(10)]
        assert sum("result" in each for each in answers) == 2 and "--max-tabs" in str(answers)

        async def flood():
            for number in range(3000):
                await script.socket.send(
                    json.dumps(
                        {
                            "id": number,
                            "method": "Runtime.evaluate",
                            "params": {"expression": str(number)},
                            "sessionId": page,
                        }
                    )
                )

        async def read():
            return [json.loads(await script.socket.recv())["result"]["result"]["value"] for _ in range(3000)]

        assert (await asyncio.gather(flood(), read()))[1] == list(range(3000))
        assert await script.js(page, "'\ud83d' + 'x'.repeat(20e6)") == "\ud83d" + "x" * 20_000_000


async def test_what_a_script_leaves_behind_misleads_no_agent_and_blocks_no_script(agent, show, chromium, tmp_path):
    await show("<input type=file><button onclick=alert('Left')>Ask</button>")
    url = await url_of(agent)
    async with await chromium.connect_over_cdp(url) as browser:
        [page] = browser.contexts[0].pages
        async with page.expect_file_chooser() as chooser:
            await page.click("input")
        await (await chooser.value).set_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"a"})
        await (await browser.contexts[0].new_page()).close()
    reply = await agent.click(element="Ask")
    assert "Left" in reply and "chooser" not in reply and "New tab" not in reply
    async with await chromium.connect_over_cdp(url), bare(url) as script:
        assert "was dismissed" in await agent.snapshot()
        _, page = await script.page()
        await script.send("Inspector.enable", page)
        await script.socket.send(json.dumps({"id": 0, "method": "Page.crash", "sessionId": page}))

        async def is_refused():
            return "This tab has crashed" in str(await script.attempt("Page.reload", page))

        while json.loads(await script.socket.recv()).get("method") != "Inspector.targetCrashed":
            pass
        await eventually(is_refused)


async def test_a_server_that_names_its_tools_gives_no_cdp_and_history_has_the_refusal(bed):
    served = await bed.serve("--tool", "browser_snapshot")
    token = await bed.cli("token", "create", "bot")
    assert "not served" in (await refusal(served.replace("http", "ws").replace("/mcp", f"/cdp?token={token}")))[1]
    assert "token bot" in await bed.cli("history", "--outcome", "failed")
