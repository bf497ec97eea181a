"""The commands between the command line and a supervisor, which may be of different versions."""

import asyncio
import json

import msgspec
import pytest
from browserfleet.shared.errors import Code, FleetError
from browserfleet.supervisor import commands, link
from browserfleet.supervisor.access.grants import Grants
from harness import eventually


@pytest.mark.parametrize(
    ("command", "name", "arguments"),
    [
        (commands.Stop(), "stop", {}),
        (commands.Status(), "status", {}),
        (commands.OpenRelay("1-a"), "mcp", {"connection": "1-a"}),
        (commands.CallTool("browser_close", {"a": 1}), "call", {"tool": "browser_close", "arguments": {"a": 1}}),
        (commands.ServeHttp(port=0), "serve", {"port": 0}),
    ],
)
def test_a_command_is_written_as_earlier_versions_read_it(command, name, arguments):
    hello = json.loads(msgspec.json.encode(link.hello_for(command)))
    assert (hello["command"], hello["arguments"]) == (name, arguments)
    assert commands.decode(name, arguments) == command


def test_an_answer_has_its_commands_type_and_may_have_more_fields():
    assert commands.Stop().read_answer({"pid": 7, "instances": 2, "new": True}) == commands.Stopping(7, 2)
    (token,) = commands.ListTokens().read_answer([{"id": 1, "name": "a", "grants": {"admin": True}, "created_at": ""}])
    assert token.grants == Grants(admin=True)


@pytest.mark.parametrize(("name", "arguments"), [("dance", {}), ("token revoke", {}), ("extension", {"port": "x"})])
def test_an_unknown_or_malformed_command_is_an_invalid_argument(name, arguments):
    with pytest.raises(FleetError) as refusal:
        commands.decode(name, arguments)
    assert refusal.value.code is Code.INVALID_ARGUMENT


async def test_stop_ends_a_supervisor_that_is_in_mid_call(bed, site):
    agent = await bed.agent()
    call = asyncio.create_task(agent.attempt("browser_navigate", url=site / "slow?ms=20000&stopped"))
    await eventually(lambda: site.hits["GET", "/slow?ms=20000&stopped"])
    assert "1 instance(s)" in await bed.cli("stop")
    failed, _ = await call
    assert failed
