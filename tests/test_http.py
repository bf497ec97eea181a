"""Streamable HTTP, tokens and remote files."""

import asyncio
import re

import pytest
from browserfleet.supervisor.client import Code, Fleet, FleetError
from harness import Bed, eventually


@pytest.fixture(scope="module")
async def server(tmp_path_factory):
    bed = Bed(tmp_path_factory.mktemp("http"))
    bed.url = await bed.serve()
    for alias in ("granted", "closed"):
        await bed.cli("call", "create_browser_profile", f"alias={alias}")
        await bed.cli("call", "add_account", f"profile_alias={alias}", f"username={alias}-user")
    bed.admin = await bed.cli("token", "create", "root", "--admin")
    bed.limited = await bed.cli("token", "create", "bot", "--profile", "granted", "--private-network")
    yield bed
    await bed.close()


async def test_token_host_and_origin_are_checked(server):
    async def status(token, **headers):
        return (await server.http(token).post(server.url, json={}, headers=headers)).status_code

    assert server.url.startswith("http://127.0.0.1:")
    assert [await status(None), await status("bf_wrong")] == [401, 401]
    assert await status(server.admin, Host="evil.test") == 421
    assert (
        await status(server.admin, Origin="http://evil.test")
        == await status(server.admin, Origin="http://localhost:1")
        == 403
    )


async def test_a_request_that_is_too_large_is_refused(server):
    assert (await server.http(server.admin).post(server.url, json={"x": "x" * 17_000_000})).status_code == 413


async def test_a_token_is_neither_stored_nor_listed(server):
    stored = b"".join(path.read_bytes() for path in server.home.root.glob("registry.db*"))
    assert server.admin.encode() not in stored and server.admin not in await server.cli("token", "list")


@pytest.mark.parametrize(
    ("method", "path", "statuses"),
    [
        ("GET", "/healthz", [200, 200, 200]),
        ("GET", "/dashboard/", [200, 200, 200]),
        ("GET", "/dashboard/api.js", [200, 200, 200]),
        ("GET", "/dashboard/other.js", [401, 404, 404]),
        ("GET", "/elsewhere", [401, 404, 404]),
        ("GET", "/metrics/", [401, 403, 200]),
        ("GET", "/api/fleet", [401, 403, 200]),
        ("POST", "/api/fleet", [401, 403, 404]),
        ("GET", "/api/other", [401, 403, 404]),
        ("POST", "/api/sessions/ended/take-over", [401, 403, 404]),
        ("POST", "/mcp/", [401, 400, 400]),
        ("GET", "/files/absent", [401, 404, 404]),
        ("GET", "/files/a/b", [401, 400, 400]),
        ("DELETE", "/files/absent", [401, 405, 405]),
    ],
)
async def test_what_a_route_answers_to_nobody_an_agent_and_an_admin(server, method, path, statuses):
    url = server.url.removesuffix("/mcp") + path
    answers = [await server.http(token).request(method, url) for token in (None, server.limited, server.admin)]
    assert [answer.status_code for answer in answers] == statuses


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_a_session_is_per_token_and_outlives_connections(server, site, mode):
    url = f"{server.url}?session={mode}"
    first = await server.remote_agent(url, server.admin, mode=mode)
    page = await first.go(site.page("""<button onclick="this.after('Pressed')">Go</button>"""))
    await first.leave()
    again = await server.remote_agent(url, server.admin, mode=mode)
    assert "Pressed" in await again.click(ref=page.ref("Go"))
    assert "no open tabs" in await (await server.remote_agent(url, server.limited, mode=mode)).tabs(action="list")

    reported = []

    async def report(*progress):
        reported.append(progress)

    waiting = asyncio.create_task(again.client.call_tool("browser_wait_for", {"time": 600}, progress_callback=report))
    await eventually(lambda: reported)
    waiting.cancel()
    assert "Pressed" in await again.snapshot()


async def test_an_agent_token_keeps_to_its_grants(server, site):
    admin, agent = [
        await server.remote_agent(f"{server.url}?session=grants", token) for token in (server.admin, server.limited)
    ]
    foreign = (await admin.launch_browser(profile_alias="closed")).data["instance_id"]
    listed = {tool.name for tool in (await agent.client.list_tools()).tools}
    assert "browser_click" in listed and not listed & {"browser_run_code", "create_browser_profile", "browser_install"}
    for reply in (await agent.list_browser_profiles(), await agent.list_accounts(), await agent.find_account()):
        assert "granted" in reply and "closed" not in reply and str(server.home.root) not in reply
    assert foreign not in [each["id"] for each in await agent.instances()]
    for tool in ("browser_snapshot", "switch_browser_instance", "stop_browser_instance"):
        await agent.fails("not_found", tool, instance_id=foreign)
    for tool, arguments in [
        ("launch_browser", {"profile_alias": "closed"}),
        ("launch_browser", {"account_id": 2}),
        ("launch_browser", {"launch_options": {"args": ["--headless"]}}),
        ("launch_browser", {"launch_options": {"executablePath": "/bin/true"}}),
        ("add_account", {"profile_alias": "granted", "username": "x"}),
        ("browser_run_code_unsafe", {"code": "() => 1"}),
        ("browser_batch", {"steps": [{"tool": "browser_run_code", "arguments": {"code": "() => 1"}}]}),
        ("browser_navigate", {"url": server.cwd.as_uri()}),
        ("browser_tabs", {"action": "new", "url": "chrome://version"}),
        ("browser_snapshot", {"filename": str(server.cwd / "x")}),
        ("browser_file_upload", {"paths": ["../../registry.db"]}),
    ]:
        await agent.fails("forbidden", tool, **arguments)
    await admin.stop_browser_instance(instance_id=foreign)
    await agent.launch_browser(profile_alias="granted")
    assert "User nobody" in await agent.go(site / "me")


async def test_remote_clients_send_and_fetch_their_own_files(server, site):
    agent, http = await server.remote_agent(f"{server.url}?session=files", server.limited), server.http(server.limited)
    await agent.go(
        site.page(
            "<input type=file onchange='this.files[0].text().then(text => this.after(text))'><a href=/file>Get</a>"
        )
    )
    assert (await http.put(server.url.replace("/mcp", "/files/up.txt"), content=b"from afar")).status_code == 201
    await agent.click(element="Choose File")
    assert "from afar" in await agent.file_upload(paths=["up.txt"])
    replies = [await agent.click(element="Get"), await agent.take_screenshot()]
    download, picture = (re.search(r"http://\S+/files/\S+", reply.text)[0] for reply in replies)
    assert (await http.get(download)).text == "a,b\n1,2\n" and (await http.get(picture)).content[1:4] == b"PNG"
    assert not [reply for reply in replies if str(server.home.root) in reply]
    assert (await server.http(server.admin).get(download)).status_code == 404
    assert (await http.get(server.url.replace("/mcp", "/files/..%2F..%2Fregistry.db"))).status_code == 400


async def test_a_token_with_a_tool_list_until_it_is_revoked(server, site):
    token = await server.cli("token", "create", "reader", "--tool", "browser_navigate", "--private-network")
    async with Fleet(server.url, token) as fleet:
        assert "User nobody" in await fleet.browser_navigate(site / "me")
        with pytest.raises(FleetError) as refusal:
            await fleet.browser_evaluate("1")
        assert refusal.value.code is Code.FORBIDDEN
    await server.cli("token", "revoke", "reader")
    assert "reader" not in await server.cli("status")
    with pytest.raises(FleetError, match="401"):
        await Fleet(server.url, token).__aenter__()


@pytest.mark.slow
async def test_serve_adds_http_to_a_running_supervisor(bed):
    await bed.agent()
    await (await bed.remote_agent(await bed.serve(), await bed.cli("token", "create"))).list_accounts()
