"""Calls that come from a shell."""

from typing import Any

from ...shared.home import Home
from ..commands import CallResult, Shell, ShellAnswer
from ..link import Client
from ..shell.output import shown
from ..tickets import Ticket
from .caller import Caller, check_flags
from .dispatcher import Dispatcher


async def call_for_shell(
    dispatcher: Dispatcher, client: Client, tool: str, arguments: dict[str, Any], ticket: Ticket | None
) -> CallResult:
    result = await dispatcher.call(Caller(client=client, name="command line", ticket=ticket), tool, arguments)
    return CallResult(text=result.text, failed=bool(result.code), data=result.data)


async def run_short_command(home: Home, dispatcher: Dispatcher, asked: Shell) -> ShellAnswer | None:
    from ..shell.invocation import read_in_supervisor  # Many a supervisor never needs Click.

    if not (call := read_in_supervisor(home, asked)):
        return None
    check_flags(call.client)
    result = await call_for_shell(dispatcher, call.client, call.tool, call.arguments, Ticket(asked.call))
    return shown(call.tool, result, is_json=call.is_json)
