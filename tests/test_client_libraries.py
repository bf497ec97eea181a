"""Our Python client, and the official TypeScript SDK's."""

import asyncio
import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from browserfleet.supervisor.client import ClientSettings, Code, Fleet, FleetError
from harness import packages
from harness.bed import COMMAND

DOCS = Path(__file__).parent.parent / "docs"


async def output_of(bed, *command):
    return await asyncio.to_thread(subprocess.check_output, command, env=bed.environment, cwd=bed.cwd, text=True)


@pytest.mark.slow
async def test_the_example_in_the_docs_runs_twenty_sessions(bed, site):
    first, example, _ = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.DOTALL)
    assert await output_of(bed, sys.executable, "-c", first, site / "me") == "200 Me ['User nobody']\n"
    printed = await output_of(bed, sys.executable, "-c", example, site / "me")
    assert printed.strip() == str([f"?n={number}" for number in range(20)])
    assert not bed.status()["sessions"]


async def test_sessions_failures_and_results_in_python(shared_bed, site):
    settings = ClientSettings(headless=True, viewport_size="500x400", allow_path=("a", "b"))
    async with Fleet(home=shared_bed.home.root, settings=settings) as fleet:
        async with fleet.session("kept") as agent:
            page = await agent.browser_navigate(site.page("<button onclick=this.remove()>Once</button>"))
            await agent.browser_click(ref=page.ref("Once"))
        with pytest.raises(FleetError) as failure:
            async with fleet.session("kept") as agent:
                assert (await agent.browser_evaluate("innerWidth")).value == 500
                assert (await agent.browser_take_screenshot()).images[0].startswith(b"\x89PNG")
                await agent.browser_click(ref=page.ref("Once"))
        assert failure.value.code is Code.STALE_REF
        await fleet.end_session("kept")


@pytest.mark.slow
@pytest.mark.parametrize("sdk", ["sdk@1.32.3", "client@2.6.0"])
async def test_the_typescript_sdk_over_stdio_and_http(bed, site, sdk):
    modules = packages.from_npm(f"@modelcontextprotocol/{sdk}")
    script = modules.with_name("client.mjs")
    script.write_text(Path(__file__).with_name("typescript_client.mjs").read_text())
    url, token = await bed.serve(), await bed.cli("token", "create", "--private-network")
    page = site.page("""<button onclick="this.after('Pressed')">Go</button>""")
    results = json.loads(await output_of(bed, packages.NODE, script, sdk, COMMAND, url, token, page))
    assert len(results) == 2
    for result in results:
        assert "browser_click" in result["tools"] and "Pressed" in result["click"]["content"][0]["text"]
        assert result["instances"]["structuredContent"]["instances"][0]["state"] == "running"
        assert result["failure"]["isError"] and result["picture"] == "image/png" and result["progress"] > 0


@pytest.mark.slow
async def test_the_inspectors_command_line(bed, site):
    inspector = packages.from_npm("@modelcontextprotocol/inspector@2.12.0") / ".bin/mcp-inspector"
    bed.environment |= {**packages.NO_TELEMETRY, "HOME": str(bed.cwd)}
    command = [packages.NODE, inspector, "--cli", COMMAND, "-e", f"BROWSERFLEET_HOME={bed.home.root}", "--method"]
    assert len(json.loads(await output_of(bed, *command, "tools/list"))["tools"]) > 40
    reply = await output_of(
        bed, *command, "tools/call", "--tool-name", "browser_navigate", "--tool-arg", f"url={site / 'me'}"
    )
    assert "User nobody" in json.loads(reply)["content"][0]["text"]


@pytest.mark.slow
async def test_the_conformance_scenarios_that_need_no_special_tools(bed):
    async def pump(source, sink, change):
        with contextlib.closing(sink), contextlib.suppress(OSError):
            while data := await source.read(2**16):
                sink.write(change(data))

    async def add_token(reader, writer):
        """The suite cannot send one itself."""
        answers, requests = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        header = f" HTTP/1.1\r\nAuthorization: Bearer {token}\r\n".encode()
        await asyncio.gather(
            pump(reader, requests, lambda data: data.replace(b" HTTP/1.1\r\n", header)), pump(answers, writer, bytes)
        )

    suite = packages.from_npm("@modelcontextprotocol/conformance@0.1.16") / ".bin/conformance"
    relay = await asyncio.start_server(add_token, "127.0.0.1", 0)
    place = f"127.0.0.1:{relay.sockets[0].getsockname()[1]}"
    url, token = await bed.serve("--allowed-hosts", place), await bed.cli("token", "create")
    for scenario in (
        "server-initialize",
        "ping",
        "tools-list",
        "resources-list",
        "server-sse-multiple-streams",
        "dns-rebinding-protection",
    ):
        report = await output_of(
            bed, packages.NODE, suite, "server", "--url", f"http://{place}/mcp", "--scenario", scenario
        )
        assert re.search(r"Passed: [1-9]\d*/\d+, 0 failed", report), report
    relay.close()
