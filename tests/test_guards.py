"""What one caller must not get of another's, and that a setting is obeyed or refused."""

import asyncio
import json
import re
import subprocess
import zipfile

import mcp
import pytest
from harness import eventually

SECRET = "Tr0ub4dor|and 3"
ECHO = """<input aria-label=Code oninput="echo.textContent = 'Got ' + this.value + ' today'"><p id=echo></p>
<input aria-label=Short maxlength=5 oninput="echo.textContent = this.value"><input aria-label=Other>"""
FIELD = "<textarea aria-label=Text style='width: 300px; height: 100px'></textarea>"
HELD = "document.querySelector('textarea').value"


async def copy_something(agent, site):
    await agent.go(site.page(FIELD))
    await agent.type(element="Text", text="only mine")
    await agent.press_key(key="ControlOrMeta+a")
    await agent.press_key(key="ControlOrMeta+c")


async def test_no_way_of_pasting_gives_what_another_session_copied(bed, site):
    first = await bed.agent()
    second = first.named("second")
    await copy_something(first, site)
    await second.go(site.page(FIELD))
    await second.click(element="Text")
    for key in ("Shift+Control+v", "ControlLeft+KeyV", "ShiftRight+Insert", "Control+V", "Control+v+x"):
        await second.press_key(key=key)
    await second.click(element="Text", button="middle")
    assert await second.js(HELD) == ""
    await first.press_key(key="End")
    await first.press_key(key="Shift+Control+v")
    assert await first.js(HELD) == "only mine" * 2


async def test_tokens_share_no_scratch_browser(bed, site):
    url = await bed.serve()
    agents = [await bed.remote_agent(url, await bed.cli("token", "create", "--private-network")) for _ in range(2)]
    for agent in agents:
        await agent.go(site.page(FIELD))
    assert len({(await agent.instance())["browser_pid"] for agent in agents}) == 2


async def with_secret(bed, site):
    owner = await bed.agent()
    await owner.create_browser_profile(alias="p")
    secrets = [{"name": "code", "value": SECRET}]
    await owner.add_account(profile_alias="p", username="u", secrets=secrets, origins=[site / ""])
    return owner


async def test_a_token_without_scripts_gets_no_piece_of_a_secret(bed, site):
    url = await bed.serve("--caps", "testing")
    await with_secret(bed, site)
    token = await bed.cli("token", "create", "--no-scripts", "--private-network", "--profile", "p")
    agent = await bed.remote_agent(url, token)
    await agent.launch_browser(profile_alias="p")
    await agent.go(site.page(ECHO))
    replies = [await agent.type(element="Code", secret="code", slowly=True)]
    replies += [await agent.read(offset=offset) for offset in range(0, 40, 3)]
    for key in ("Backspace", "ArrowLeft", "Control+a"):
        await agent.fails("forbidden", "browser_press_key", key=key)
    assert "Nothing on the page" in (await agent.find(regex="Got Tr0")).text
    await agent.fails("timeout", "browser_wait_for", text="Got Tr0", time=0.1)
    await agent.fails("not_found", "browser_verify_text_visible", text="Got Tr0")
    await agent.fails("not_found", "browser_hover", element="Got Tr0")
    for selector in ("text=Got Tr0", "p:has-text('Tr0')", "//p[contains(., 'Tr0')]", "input[value^=Tr0]"):
        await agent.fails("forbidden", "browser_hover", ref=selector)
    await agent.click(ref="#echo", doubleClick=True)
    replies.append(await agent.press_key(key="Control+c"))
    await agent.click(ref="input[aria-label=Other]")
    replies.append(await agent.press_key(key="Control+v"))
    replies += [await agent.fails("not_actionable", "browser_type", element="Short", secret="code"), await agent.read()]
    pieces = [SECRET[start : start + 4] for start in range(len(SECRET) - 5)]
    assert not [(piece, reply.text) for reply in replies for piece in pieces if piece in reply.text]
    # A page may show a secret that this worker has never typed.
    await launch_anew(agent)
    await agent.go(
        site.page(
            f"<p>Key {SECRET}</p><script>history.replaceState(0, '', '?k=' + encodeURIComponent('{SECRET}'))</script>"
        )
    )
    assert "ub4dor" not in (await agent.read(offset=7)).text
    await agent.fails("timeout", "browser_wait_for", url="k=Tr0", time=0.1)


async def launch_anew(agent):
    await agent.stop_browser_instance(instance_id=(await agent.instance())["id"])
    await agent.launch_browser(profile_alias="p")


async def test_an_export_holds_no_secret_and_still_logs_in(bed, site):
    agent = await with_secret(bed, site)
    launched = await agent.launch_browser(profile_alias="p")
    keep = "localStorage.kept = this.value; document.cookie = 'c=' + encodeURIComponent(this.value) + ';max-age=999'"
    await agent.go(site.page(f'<form action=/me><input name=q aria-label=Code oninput="{keep}"></form>'))
    await agent.js("void (localStorage.login = 'ada', document.cookie = 'login=ada; max-age=999')")
    await agent.type(element="Code", secret="code", submit=True)
    await agent.stop_browser_instance(instance_id=launched.data["instance_id"])
    assert "a localStorage item of" in await bed.cli("profile", "export", "p", "p.zip")
    with zipfile.ZipFile(bed.cwd / "p.zip") as archive:
        marks = ["Tr0ub4dor".encode(encoding) for encoding in ("utf-8", "utf-16-le")]
        assert not [name for name in archive.namelist() for mark in marks if mark in archive.read(name)]
    await bed.cli("profile", "import", "p.zip", "--as", "copy")
    await agent.launch_browser(profile_alias="copy")
    await agent.go(site / "me")
    assert await agent.js("[document.cookie, {...localStorage}]") == ["login=ada", {"login": "ada"}]


@pytest.mark.parametrize(("tools", "fewest"), [("playwright", 12), ("devtools", 10)])
async def test_no_tool_that_is_marked_read_only_replaces_a_users_file(bed, site, tools, fewest):
    agent = await bed.agent("--tools", tools, "--caps", "pdf,storage", "--output-dir", bed.cwd)
    (bed.cwd / "main.py").write_text("mine")
    needed = {"browser_find": {"text": "a"}, "browser_network_request": {"index": 1}}
    tried = 0
    for tool in (await agent.client.list_tools()).tools:
        paths = [name for name in tool.input_schema["properties"] if re.search("filename|filePath", name, re.I)]
        for name in paths if tool.annotations and tool.annotations.read_only_hint else ():
            for written in ("main.py", str(bed.cwd / "main.py")):
                await agent.fails("conflict", tool.name, **{name: written}, **needed.get(tool.name, {}))
                tried += 1
    assert tried >= fewest and (bed.cwd / "main.py").read_text() == "mine"


async def test_a_file_of_our_own_is_replaced_until_the_user_edits_it(bed, site):
    agent = await bed.agent()
    file = bed.cwd / "page.md"
    for word in ("first", "second"):
        await agent.go(site.page(word))
        await agent.read(filename=str(file))
    assert "second" in file.read_text()
    file.write_text("edited")
    await agent.fails("conflict", "browser_read", filename=str(file))
    hints = {tool.name: tool.annotations for tool in (await agent.client.list_tools()).tools}
    assert hints["add_account"].destructive_hint is False and hints["delete_account"] is None


async def test_sessions_keep_their_own_file_of_one_name_and_find_it_by_that(bed, site):
    connection = await bed.agent("--output-dir", bed.cwd / "out")
    agents = {name: connection.named(name) for name in ("ada", "bob")}
    for name, agent in agents.items():
        await agent.go(site.page(f"<p>{name}</p><input type=file aria-label=File>"))
    await asyncio.gather(*(agent.read(filename="notes/page.md") for agent in agents.values()))
    for name, agent in agents.items():
        await agent.click(element="File")
        await agent.file_upload(paths=["notes/page.md"])
        assert name in await agent.js("document.querySelector('input').files[0].text()")


async def test_a_policy_sends_traffic_through_the_proxy_of_the_environment(bed, site):
    asked = []

    async def proxy(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\nConnection: close\r\n\r\nvia proxy")
        writer.close()

    async with await asyncio.start_server(proxy, "127.0.0.1", 0) as server:
        variables = {"http_proxy": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"}
        agent = await bed.agent("--allowed-origins", "shop.test;127.0.0.1", env=variables)
        assert "via proxy" in (await agent.go("http://shop.test/")).text
        await agent.fails("forbidden", "browser_navigate", url="http://other.test/")
        await agent.go(site / "me")
    assert set(asked) == {"shop.test:80"}
    around = await bed.agent("--blocked-origins", "a.test", "--chrome-arg=--no-proxy-server")
    await around.fails("invalid_argument", "browser_navigate", url=site / "me")


async def test_http_clients_of_one_token(bed, site):
    url, token = await bed.serve(), await bed.cli("token", "create", "--admin")
    first, second = [await bed.remote_agent(url, token, mode="legacy") for _ in range(2)]
    await first.go(site.page("<title>A</title>"))
    await second.go(site.page("<title>B</title>"))
    assert [await each.js("document.title") for each in (first, second)] == ["A", "B"]
    await second.leave()
    await first.leave()
    await eventually(lambda: [each["label"] for each in bed.status()["sessions"]] == ["default"])
    for _ in range(3):
        returning = await bed.remote_agent(url, token, mode="legacy")
        assert await returning.js("document.title") == "A"
        await returning.leave()


async def test_each_call_acts_where_its_flags_say(bed, site):
    async def cookie(*flags, status=0):
        await bed.cli("call", *flags, "browser_navigate", f"url={site / 'me'}", status=status)
        return await bed.cli("call", *flags, "browser_evaluate", "function=() => document.cookie", status=status)

    for alias in ("a", "b"):
        await bed.cli("call", "create_browser_profile", f"alias={alias}")
        assert '""' in await cookie("--profile", alias)
        await bed.cli("call", "browser_evaluate", f"function=() => document.cookie = 'is={alias}'")
    assert "is=a" in await cookie("--profile", "a")
    assert "user_agent" in await cookie("--profile", "a", "--user-agent", "other", status=1)
    await bed.cli("call", "launch_browser", "profile_alias=b")
    assert "is=b" in await cookie()
    assert "is=a" in await cookie("--profile", "a")
    assert "is=" not in await cookie("--isolated")


async def test_a_limit_of_serve_is_obeyed_after_token_create_or_else_refused(bed):
    token = await bed.cli("token", "create", "--admin")
    agent = await bed.remote_agent(await bed.serve("--max-instances", 1, "--queue-wait", 0), token)
    await agent.launch_browser()
    await agent.named("second").fails("busy", "launch_browser")
    assert "--max-tabs" in await bed.cli("serve", "--port", 0, "--max-tabs", 3, status=1)
    refused = await bed.cli("call", "list_accounts", env={"BROWSERFLEET_MAX_INSTANCES": "2"}, status=1)
    assert "BROWSERFLEET_MAX_INSTANCES" in refused
    await bed.cli("call", "list_accounts", env={"BROWSERFLEET_MAX_INSTANCES": "1"})


async def test_a_page_cannot_drive_the_terminal(bed, site):
    page = site.page("<p id=p></p><script>document.title = p.textContent = 'a\\x1b]0;x\\x07\\x9b2Jb'</script>")
    printed = await bed.cli("call", "browser_navigate", f"url={page}") + await bed.cli("call", "browser_read")
    assert "2Jb" in printed and not re.search("[\x1b\x07\x9b]", printed)


async def test_a_file_address_that_cannot_be_parsed(agent):
    await agent.fails("invalid_argument", "browser_navigate", url="file://[x/y")


async def test_a_batch_of_requests_is_answered(bed):
    shim = bed.start(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    batch = [{"jsonrpc": "2.0", "id": number, "method": "ping"} for number in (1, 2)]
    output, _ = await asyncio.to_thread(shim.communicate, f"{json.dumps(batch)}\n[]\n")
    answers, to_empty = map(json.loads, output.splitlines())
    assert [(each["id"], each["error"]["code"]) for each in (*answers, to_empty)] == [
        (1, -32600),
        (2, -32600),
        (None, -32600),
    ]


async def test_a_long_list_can_be_paged(bed):
    agent = await bed.agent("--max-reply", 5_000)
    aliases = [f"p{number:03}" for number in range(40)]
    for alias in aliases:
        await agent.create_browser_profile(alias=alias)
    listed, offset = [], 0
    while offset is not None:
        page = await agent.list_browser_profiles(offset=offset)
        assert len(page.text) <= 5_000
        listed += [each["alias"] for each in page.data["profiles"]]
        offset = page.data.get("next_offset")
    assert listed == aliases


@pytest.mark.parametrize(("mode", "missing"), [("legacy", -32002), ("auto", -32602)])
async def test_the_protocols_error_codes(bed, mode, missing):
    client = (await bed.agent(mode=mode)).client
    with pytest.raises(mcp.MCPError, match="browser_click") as raised:
        await client.call_tool("browser_clik", {})
    assert raised.value.code == -32602
    with pytest.raises(mcp.MCPError) as raised:
        await client.read_resource("nothing://here")
    assert raised.value.code == missing


async def test_an_otpauth_address_whose_label_and_issuer_differ(bed):
    agent = await bed.agent()
    await agent.create_browser_profile(alias="p")
    seed = "otpauth://totp/Acme%20Corp:ada@example.com?secret=JBSWY3DPEHPK3PXP&issuer=Acme&image=x"
    added = await agent.add_account(profile_alias="p", username="ada", totp_seed=seed, origins=["https://a.example"])
    assert added.data["secrets"] == ["totp"]
