"""Who is calling, and what a call gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from ...shared.errors import Code
from ...shared.outcomes import Facts
from ...shared.replies.records import Image, StepResult
from ...shared.tools import Tool, check_served
from ...shared.tools.arguments import find_tool, parse
from ...shared.traces import Expectation
from ..access.grants import EVERYTHING, Grants, refusal
from ..access.named_secrets import named_secrets
from ..fleet.plan import flag_options
from ..link import Client
from ..sessions import LOCAL
from ..tickets import Ticket


def check_flags(client: Client) -> None:
    """For those that only a supervisor can judge. A mistake is then reported at once, and not at some later call."""
    for name in client.settings.tool:
        check_served(find_tool(name), client.settings)
    flag_options(client.settings)
    named_secrets(client)


@dataclass(frozen=True)
class FlowStepCall:
    """What a call that a flow makes has beside its arguments."""

    expected: Expectation | None
    secrets: dict[str, str]
    """By name. The arguments have their values already, and any other text stays as it is."""


@dataclass(frozen=True, kw_only=True)
class Caller:
    client: Client
    name: str = "local"
    """For history."""
    flow_step: FlowStepCall | None = None
    owner: int = LOCAL
    grants: Grants = EVERYTHING
    connection: str | None = None
    """The shim, if it came through one."""
    files_url: str | None = None
    ticket: Ticket | None = None
    """Of this call, if its client will send it again when the supervisor dies."""
    has_left: Callable[[], bool] = lambda: True
    """Whether a cancelled call may have lost its connection. Over HTTP, nothing tells the two apart."""

    def with_settings(self, **changes: object) -> "Caller":
        settings = msgspec.structs.replace(self.client.settings, **changes)
        return replace(self, client=msgspec.structs.replace(self.client, settings=settings))

    def admit(self, name: str, arguments: Mapping[str, Any]) -> Tool:
        """The call as a typed tool, if this caller may make it."""
        kind = find_tool(name)
        self.grants.check_tool(kind)
        check_served(kind, self.client.settings)
        if (tool := parse(kind, arguments)).reveals and self.grants.no_scripts:
            raise refusal("run scripts")
        return tool


@dataclass(kw_only=True)
class Result:
    text: str
    code: Code | None = None
    data: dict[str, Any] | None = None
    images: list[Image] = field(default_factory=list[Image])
    step: StepResult | None = None
    """What `text` was made of, with `notices`, if a worker has just answered."""
    notices: list[str] = field(default_factory=list[str])
    facts: Facts = field(default_factory=Facts)
