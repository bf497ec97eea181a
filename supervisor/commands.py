"""What the shim and the command line can ask of a supervisor, and what each answer is. Light enough for the shim.

A command's tag and fields are the `command` and `arguments` of a `link.Hello`, which other versions read too.
"""

from typing import Any, ClassVar, Generic, TypedDict, TypeVar, get_args

import msgspec
from msgspec import Struct

from ..shared.errors import Code, FleetError
from ..shared.settings import SupervisorSettings
from .access.grants import Grants
from .installation import Installation
from .tickets import Ticket

T = TypeVar("T")


class Command(Struct, Generic[T], frozen=True, tag_field="command"):
    """`T` is the type of its answer."""

    __orig_bases__: ClassVar[tuple[Any, ...]]

    def encode(self) -> tuple[str, dict[str, Any]]:
        arguments = msgspec.to_builtins(self)
        return arguments.pop("command"), arguments

    def read_answer(self, value: object) -> T:
        (answer_type,) = get_args(self.__orig_bases__[-1])
        return msgspec.convert(value, answer_type)


class CallResult(TypedDict):
    text: str
    failed: bool
    data: Any


class Stopping(Struct):
    pid: int
    instances: int


class ProfileDescription(Struct):
    alias: str
    directory: str
    profile: dict[str, str | None]
    accounts: list[dict[str, str | None]]
    storage_state: dict[str, Any]
    files: list[str] | None = None
    """Those of the directory that may be exported. A supervisor of the first release does not say."""
    withheld: list[str] = []


class TokenDescription(Struct):
    name: str
    grants: Grants
    created_at: str


class OpenRelay(Command[bool | None], frozen=True, tag="mcp"):
    """After the answer, the connection carries MCP. The answer is true if calls may be sent again under a ticket."""

    connection: str


class CallTool(Command[CallResult], frozen=True, omit_defaults=True, tag="call"):
    tool: str
    arguments: dict[str, Any]
    ticket: Ticket | None = None
    ends_with_client: bool = False
    """It is cancelled if its client leaves."""


class ShellAnswer(Struct):
    text: str
    is_error: bool
    status: int


class Shell(Command[ShellAnswer | None], frozen=True, tag="shell"):
    """A short command, as `shell/entry.py` sends it. The answer None leaves it to that process."""

    words: list[str]
    cwd: str
    variables: dict[str, str]
    call: int


class EndSession(Command[None], frozen=True, tag="end session"):
    """Closes its tabs, and forgets its `once` keys."""

    name: str


class DeleteHistory(Command[None], frozen=True, tag="delete history"):
    session_id: str | None
    """None stands for all."""


class Status(Command[dict[str, Any]], frozen=True, tag="status"):
    """Its answer is left open, since a supervisor of any version gives one."""


class Stop(Command[Stopping], frozen=True, tag="stop"):
    """A supervisor of any version obeys."""


class Restart(Command[None], frozen=True, tag="restart"):
    """The connection stays open until this supervisor has left. The next one runs from `installation`."""

    installation: Installation
    wait: float
    """Seconds that running calls are given."""


class ServeHttp(SupervisorSettings, Command[str], frozen=True, tag_field="command", tag="serve"):
    """Answers with the address, or with nothing if this supervisor leaves, for one that has those settings."""


class PairExtension(Command[int], frozen=True, tag="extension"):
    """Answers with the port that the bridge listens on."""

    port: int


class DashboardLink(Command[str], frozen=True, tag="dashboard"):
    """Answers with a link whose token replaces that of the one before."""


class ListProfileSources(Command[dict[str, str | None]], frozen=True, tag="profiles"):
    """Answers with each alias, and where that profile was imported from."""


class CheckAlias(Command[None], frozen=True, tag="check alias"):
    """Fails unless a new profile could have it."""

    alias: str


class DescribeProfile(Command[ProfileDescription], frozen=True, tag="describe profile"):
    alias: str


class AddProfile(Command[None], frozen=True, tag="add profile"):
    alias: str
    profile: dict[str, Any]
    accounts: list[dict[str, Any]]


class ImportProfile(Command[None], frozen=True, tag="import profile"):
    """From an export, of which only the portable fields are taken."""

    alias: str
    profile: dict[str, str | None]
    accounts: list[dict[str, str | None]]
    storage_state: dict[str, Any]


class AccountRow(Struct, array_like=True):
    line: int
    alias: str
    profile: dict[str, str]
    options: dict[str, Any]
    account: dict[str, str]
    """Empty for a row that has only a profile."""
    secrets: dict[str, str]
    origins: list[str]


class ImportAccounts(Command[dict[str, int]], frozen=True, tag="import accounts"):
    """Answers with counts, such as that of `account added`."""

    rows: list[AccountRow]
    only_checks: bool


class ProfileSummary(Struct):
    alias: str
    description: str | None
    accounts: int
    instance_id: int | None
    is_leased: bool
    proxy: str | None
    last_used: str | None


class ListProfiles(Command[list[ProfileSummary]], frozen=True, tag="profile list"):
    pass


class CloneProfile(Command[None], frozen=True, tag="profile clone"):
    source: str
    alias: str


class CreateToken(Command[str], frozen=True, tag="token create"):
    name: str
    grants: Grants


class ListTokens(Command[list[TokenDescription]], frozen=True, tag="token list"):
    pass


class RevokeToken(Command[None], frozen=True, tag="token revoke"):
    name: str


ProfileCommand = ListProfileSources | CheckAlias | DescribeProfile | AddProfile | ImportProfile
PoolCommand = ImportAccounts | ListProfiles | CloneProfile
RegistryCommand = ProfileCommand | PoolCommand | CreateToken | ListTokens | RevokeToken
SessionCommand = OpenRelay | CallTool | Shell | EndSession | DeleteHistory
AnyCommand = SessionCommand | Status | Stop | Restart | ServeHttp | PairExtension | DashboardLink | RegistryCommand


def decode(name: str, arguments: dict[str, Any]) -> AnyCommand:
    try:
        return msgspec.convert({**arguments, "command": name}, AnyCommand)
    except msgspec.ValidationError as error:
        raise FleetError(Code.INVALID_ARGUMENT, f"The supervisor has no command {name} like that: {error}.") from None
