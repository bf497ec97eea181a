"""@playwright/mcp's flags, variables and configuration file, after only the command was changed."""

import asyncio
import json
import re
import subprocess
import tomllib

import pytest
from harness.programs import debuggable_browser

FORM = """<h1>Shop</h1><input aria-label=Name oninput="echo.textContent = this.value"><p id=echo></p>
<button data-qa=go onclick="console.warn('careful'); console.log('chatter'); this.textContent = 'Done'">Go</button>"""
JSON_FILE = {
    "browser": {
        "browserName": "chromium",
        "isolated": True,
        "launchOptions": {"headless": True},
        "contextOptions": {"locale": "de-DE", "viewport": {"width": 700, "height": 500}},
        "initScript": ["init.js"],
    },
    "network": {"blockedOrigins": ["localhost"]},
    "capabilities": ["core", "pdf"],
    "secrets": {"PIN": "s3cret pin"},
    "saveSession": False,
}
INI_FILE = """; the same
capabilities = core,pdf
browser.isolated = true
browser.initScript = init.js
secrets.PIN = s3cret pin
[browser.contextOptions]
locale = de-DE
viewport = 700x500
[network]
blockedOrigins = localhost
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.json", json.dumps(JSON_FILE).encode("utf-16")),
        ("config.ini", INI_FILE.replace("\n", "\r\n").encode("utf-8-sig")),
    ],
    ids=["json", "ini"],
)
async def test_a_configuration_file(bed, site, name, content):
    (folder := bed.cwd / "settings").mkdir()
    (folder / "init.js").write_text("window.prepared = true")
    (folder / name).write_bytes(content)
    agent = await bed.agent("--config", f"settings/{name}", env={"PLAYWRIGHT_MCP_USER_AGENT": "mine"})
    await agent.go(site.page(FORM))
    assert await agent.js("[navigator.language, innerWidth, prepared, navigator.userAgent]") == [
        "de-DE",
        700,
        True,
        "mine",
    ]
    assert "s3cret" not in (await agent.type(element="Name", text="PIN")).text
    assert await agent.js("echo.textContent === 's3cret pin'")
    await agent.pdf_save()
    await agent.fails("forbidden", "browser_navigate", url=site.page(FORM, elsewhere=True))


async def test_a_block_list_in_a_variable_holds_and_a_flag_wins_over_it(bed, site):
    variables = {"PLAYWRIGHT_MCP_BLOCKED_ORIGINS": "127.0.0.1"}
    await (await bed.agent(env=variables)).fails("forbidden", "browser_navigate", url=site / "me")
    await (await bed.agent("--blocked-origins", "a.test", env=variables)).go(site / "me")


async def test_what_cannot_be_honoured_is_refused_by_name(bed):
    async def refusal(*flags, status=1, **variables):
        return await bed.cli("call", *flags, "list_accounts", env=variables, status=status)

    assert "PLAYWRIGHT_MCP_INIT_PAGE" in await refusal(PLAYWRIGHT_MCP_INIT_PAGE="page.ts")
    assert "codegen" in await refusal("--codegen", "java")
    assert "browser_clik" in await refusal("--tool", "browser_clik")
    assert "none.env" in await refusal("--secrets", "none.env")
    for content, named in [
        ({"saveTrace": True}, "saveTrace"),
        ({"browser": {"browserName": "firefox"}}, "firefox"),
        ({"browser": {"contextOptions": {"recordHar": {}}}}, "recordHar"),
        ({"timeouts": {"expect": 1}}, "timeouts.expect"),
        ([], "one JSON object"),
    ]:
        (bed.cwd / "config.json").write_text(json.dumps(content))
        assert named in await refusal(PLAYWRIGHT_MCP_CONFIG="config.json")


async def test_flags_that_shape_replies(bed, site):
    (bed.cwd / ".env").write_text('# logins\r\nexport PASSWORD="hunter 22"\r\n', "utf-8-sig")
    flags = "--snapshot-mode none --image-responses omit --console-level warning --secrets .env --codegen none"
    agent = await bed.agent(
        *flags.split(), "--test-id-attribute", "data-qa", "--caps", "core,tracing,testing", "--vision"
    )
    assert "Shop" not in (await agent.go(site.page(FORM))).text
    clicked = (await agent.click(element="Go")).text
    assert "careful" in clicked and "chatter" not in clicked + (await agent.console_messages()).text
    assert not (await agent.take_screenshot()).images
    await agent.fill_form(fields=[{"name": "Name", "value": "PASSWORD"}])
    assert await agent.js("echo.textContent.length") == 9
    assert "Done" in (shown := (await agent.snapshot()).text) and "hunter" not in shown
    assert "getByTestId('go')" in (await agent.generate_locator(element="Done")).text
    assert "Done" in (await agent.run_code(code="page => page.getByTestId('go').textContent()")).text
    assert {"browser_mouse_click_xy", "browser_start_tracing"} <= {
        tool.name for tool in (await agent.client.list_tools()).tools
    }

    whole = await bed.agent("--snapshot-mode", "full", "--image-responses", "only")
    await whole.go(site.page(FORM))
    assert "Shop" in (await whole.click(element="Go")).text
    shot, saved = await whole.take_screenshot(), await whole.take_screenshot(filename="shot.png")
    assert shot.images and not shot.text and not saved.images and "shot.png" in saved.text


async def test_tool_hides_the_others(bed, site):
    agent = await bed.agent("--tool", "browser_navigate,browser_batch", "--tool", "browser_screenshot")
    listed = {tool.name for tool in (await agent.client.list_tools()).tools}
    assert listed == {"browser_navigate", "browser_batch", "browser_take_screenshot"}
    await agent.fails("unknown_tool", "browser_evaluate", function="() => 1")
    await agent.fails("unknown_tool", "browser_batch", steps=[{"tool": "browser_snapshot"}])


async def test_an_attached_browser_is_met_on_its_open_tab_with_the_header(bed, site, tmp_path):
    async with debuggable_browser(tmp_path / "browser", site.page(FORM)) as (_, endpoint):
        heads = []

        async def forward(reader, writer):
            heads.append(head := await reader.readuntil(b"\r\n\r\n"))
            answers, requests = await asyncio.open_connection(*endpoint.removeprefix("http://").split(":"))
            requests.write(head)

            async def pump(source, sink):
                while data := await source.read(2**16):
                    sink.write(data)
                sink.close()

            await asyncio.gather(pump(reader, requests), pump(answers, writer), return_exceptions=True)

        server = await asyncio.start_server(forward, "127.0.0.1", 0)
        flags = ["--cdp-endpoint", f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"]
        variables = {"BROWSERFLEET_EXECUTABLE_PATH": "/no/such/browser"}
        agent = await bed.agent(*flags, "--cdp-header", "X-Key: a=b c", "X-Other: 1", env=variables)
        await agent.wait_for(text="Shop")
        assert len(heads) == 2 and all(b"a=b c" in head for head in heads)
        assert "a=b c" not in bed.query("SELECT plan FROM browser_instances")[0][0]
        await agent.named("second").fails("tab_gone", "browser_read")
        await bed.cli("stop")
        server.close()


async def test_port_serves_http_and_prints_an_entry_that_holds_at_the_next_start(bed, site):
    entries = []
    for _ in range(2):
        server = bed.start("--port", 0, "--headless", stderr=subprocess.PIPE)
        printed = ""
        while not printed.endswith("\n}\n"):
            line = await asyncio.to_thread(server.stderr.readline)
            assert line, printed
            printed += line
        entries.append(entry := json.loads(printed[printed.index("{") :])["mcpServers"]["browserfleet"])
        assert (await bed.http(None).post(entry["url"])).status_code == 401
        agent = await bed.remote_agent(entry["url"], entries[0]["headers"]["Authorization"].split()[1])
        assert "Shop" in (await agent.go(site.page(FORM))).text
        await agent.leave()
        await bed.cli("stop")
        await asyncio.to_thread(server.communicate)


async def test_config_gives_each_client_its_timeout_and_variables_and_prints_no_secret(bed):
    variables = {"BROWSERFLEET_KEY": "hush hush", "DISPLAY": ":7", "https_proxy": "http://u:hush@proxy.test"}

    async def printed(client):
        text = await bed.cli("config", client, env=variables)
        assert "hush" not in text
        return text

    codex = tomllib.loads((await printed("codex")).partition("config.toml:")[2])["mcp_servers"]["browserfleet"]
    assert codex["tool_timeout_sec"] > 600 and {*variables} <= {*codex["env_vars"]}
    gemini = json.loads(re.search(r"^\{.*", await printed("gemini"), re.S | re.M)[0])["mcpServers"]["browserfleet"]
    assert gemini["timeout"] > 600_000 and gemini["env"]["BROWSERFLEET_KEY"] == "${BROWSERFLEET_KEY}"
    desktop = await printed("claude-desktop")
    assert '"DISPLAY": ":7"' in desktop and "Add BROWSERFLEET_KEY, https_proxy" in desktop
