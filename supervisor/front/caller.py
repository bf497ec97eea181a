"""Who is calling, and what a call gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec

from ...shared.errors import Code, FleetError
from ...shared.outcomes import Facts
from ...shared.replies.records import Image, StepResult
from ...shared.settings import OWN_SETTINGS, SCRIPT_REPLY_BYTES, ClientSettings
from ...shared.text import quote
from ...shared.tools import Tool, check_served
from ...shared.tools.arguments import find_tool, parse, suggestion
from ...shared.traces import Expectation
from ..access.grants import EVERYTHING, Grants, refusal
from ..access.named_secrets import named_secrets
from ..config import settings_from
from ..fleet.plan import flag_options
from ..link import Client
from ..sessions import LOCAL
from ..tickets import Ticket

MOST_SECONDS = 86_400


class _Wishes(msgspec.Struct):
    deadline: Annotated[float, msgspec.Meta(gt=0, le=MOST_SECONDS)] | None = None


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
    deadline: float | None = None
    """Seconds for this call, in place of its settings' timeouts."""
    has_left: Callable[[], bool] = lambda: True
    """Whether a cancelled call may have lost its connection. Over HTTP, nothing tells the two apart."""

    def with_settings(self, **changes: object) -> "Caller":
        settings = msgspec.structs.replace(self.client.settings, **changes)
        return replace(self, client=msgspec.structs.replace(self.client, settings=settings))

    def with_own_settings(self, asked: Mapping[str, Any]) -> "Caller":
        """For those of one session or call, on top of its client's."""
        asked = {name: value for name, value in asked.items() if value is not None}
        allowed = ClientSettings.__struct_fields__ if self.owner == LOCAL else OWN_SETTINGS
        for name in asked.keys() - allowed:
            if name in ClientSettings.__struct_fields__:
                problem = f"Over HTTP, {name} is the server's to set."
                raise FleetError(Code.FORBIDDEN, f"{problem} A call may set {', '.join(OWN_SETTINGS)}.")
            raise FleetError(
                Code.INVALID_ARGUMENT, f"There is no setting {quote(name, 60)}.{suggestion(name, allowed)}"
            )
        if not asked:
            return self
        before = self.client.settings
        settings = settings_from(ClientSettings, {**msgspec.to_builtins(before), **asked}, "this call")
        timeouts = [getattr(settings, name) for name in asked if name.startswith("timeout_")]
        if settings.max_reply > max(before.max_reply, SCRIPT_REPLY_BYTES) or max([0, *timeouts]) > MOST_SECONDS * 1000:
            raise FleetError(
                Code.TOO_LARGE, "A call may ask for a max_reply of 16 MB, and a timeout of a day, at most."
            )
        client = msgspec.structs.replace(self.client, settings=settings)
        check_flags(client)
        return replace(self, client=client)

    def as_script(self, wishes: Mapping[str, Any]) -> "Caller":
        """`wishes` are its own settings, and its `deadline`."""
        try:
            deadline = msgspec.convert(wishes, _Wishes, strict=False).deadline
        except msgspec.ValidationError as error:
            raise FleetError(Code.INVALID_ARGUMENT, f"A deadline is a number of seconds: {error}.") from None
        client = msgspec.structs.replace(self.client, settings=self.client.settings.for_program())
        return replace(self, client=client, deadline=deadline).with_own_settings({**wishes, "deadline": None})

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
    may_hold_logins: bool = False
    """Because of a call that this one has made."""
    facts: Facts = field(default_factory=Facts)
