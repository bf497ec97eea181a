"""What real MCP clients send, and what they can take."""

import asyncio
import json
import subprocess

import pytest
from harness import eventually


def parts(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]:
        yield from parts(inner)


async def test_schemas_are_plain_and_the_list_is_small(connection):
    listing = await connection.client.list_tools()
    assert len(listing.tools) == 50
    assert len(listing.model_dump_json(by_alias=True, exclude_none=True)) <= 21_000
    for part in (part for tool in listing.tools for part in parts(tool.input_schema)):
        assert part.keys() <= {"type", "description", "properties", "required", "items", "enum", "additionalProperties"}
        assert {"array": "items", "object": "properties"}.get(part["type"], "type") in part


async def test_null_is_absent_and_strings_are_converted(agent, show):
    await show("<input id=box type=checkbox aria-label=Box onclick='window.shift = event.shiftKey'>")
    await agent.click(element="Box", ref=None, doubleClick="false", modifiers='["Shift"]', instance_id=None)
    await agent.resize(width="600", height=400.0)
    assert await agent.js("[box.checked, shift, innerWidth]") == [True, True, 600]
    await agent.fill_form(fields='[{"name": "Box", "type": "checkbox", "value": false}]')
    assert await agent.js("box.checked") is False


async def test_mistakes_are_named_with_what_is_valid(agent):
    refusal = await agent.fails("invalid_argument", "browser_type", element="x", txt="y")
    assert "txt" in refusal and "text (string)" in refusal and "submit" in refusal
    assert "left|middle|right" in await agent.fails("invalid_argument", "browser_click", element="x", button="top")
    assert "browser_navigate" in await agent.fails("unknown_tool", "browser_navigat")


async def test_an_oversized_request_is_refused_and_the_connection_lives(agent):
    await agent.fails("too_large", "browser_evaluate", function="x" * 17_000_000)
    await agent.list_browser_profiles()


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_both_protocol_eras_get_progress_and_can_cancel(shared_bed, site, mode):
    agent = await shared_bed.agent(mode=mode)
    await agent.go(site.page("<button disabled onclick=this.remove()>Late</button>"))
    reported = []

    async def report(*progress):
        reported.append(progress)

    waiting = asyncio.create_task(agent.client.call_tool("browser_wait_for", {"time": 600}, progress_callback=report))
    await eventually(lambda: reported)
    waiting.cancel()
    assert "Late" in await agent.snapshot()  # It would queue behind the wait, if that still ran.
    await agent.leave()


async def test_lines_that_no_sdk_would_send(shared_bed):
    shim = shared_bed.start(stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    async def exchange(line):
        print(line, file=shim.stdin, flush=True)
        return json.loads(await asyncio.to_thread(shim.stdout.readline))

    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with shim:
        assert (await exchange("not json"))["error"]["code"] == -32700
        assert "result" in await exchange(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
        )
        call = {"name": "update_browser_profile", "arguments": {"alias": "half \ud83d"}}
        answer = await exchange(json.dumps({"jsonrpc": "2.0", "id": "two", "method": "tools/call", "params": call}))
        assert "half \ufffd" in answer["result"]["content"][0]["text"]
    assert shim.returncode == 0
