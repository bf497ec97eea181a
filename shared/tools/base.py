"""How a tool is declared. Its schema, validation, reference page and client method all derive from that."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from msgspec import Meta, Struct

from ..settings import SESSION_NAME, ClientSettings

ToolType = TypeVar("ToolType", bound="type[Tool]")


def about(description: str) -> Meta:
    return Meta(description=description)


def unlisted(description: str) -> Meta:
    """For an argument that is accepted and documented, but left out of `tools/list` to keep that small."""
    return Meta(description=description, extra_json_schema={"unlisted": True})


DEVTOOLS = "chrome-devtools"
INTERNAL = "internal"
"""The group of what only the supervisor asks of a worker. No client sees it."""
SEE_TOOLS = "See your list of tools, or in a shell `browserfleet tools`."
Paths = dict[str, Literal["read", "upload", "write", "folder", "url"]]
Id = Annotated[int, Meta(ge=1, le=2**53)]
SessionName = Annotated[str, Meta(pattern=SESSION_NAME)] | None
ONCE = "A key of your choice. A later call with it gets this one's reply and does nothing, even after a crash"
Key = Annotated[str, Meta(min_length=1, max_length=200)] | None


@dataclass(frozen=True, kw_only=True)
class Spec:
    name: str
    group: str = "browser"
    """The tool set that lists it."""
    is_listed: bool = True
    """False for what only scripts need. It answers with its group, and takes no room in `tools/list`."""
    read_only: bool = False
    """Changes nothing, so it is sent again if a crash interrupts it."""
    replaces_files: bool = False
    """It leaves the browser as it is, but exists to write a file. Clients are not told that it only reads."""
    harmless: bool = False
    """What it changes, it only adds or can undo."""
    admin: bool = False
    """Closed to agent tokens."""
    reveals: bool = False
    """Runs the caller's script, or shows raw data, and so can get around the masking of a secret."""
    needs_page: bool = True
    """False if it works while the current tab hangs or shows a dialog."""
    sends_input: bool = False
    """Uses the mouse or the keyboard, which a prompt of the browser's keeps from the page."""
    skips_queue: bool = False
    """Runs at once, even while another call of its session does."""
    starts_afresh: bool = False
    """Assumes nothing of the page before, so it may go on in a new browser."""
    stands_alone: bool = False
    """It cannot be a step of a batch or of a flow."""
    moves_session: bool = False
    """A management tool that closes its session's tabs or leaves them, and so waits while a person drives."""
    null_means: str | None = None
    """What an explicit null stands for, where that is not an absent argument."""
    paths: Paths = field(default_factory=dict[str, Any])
    shell: str = ""
    """Its short command and that one's positional arguments, where the tool's name and required arguments will not do.
    `name?` is optional, `name...` takes several, and TARGET stands for `ref` or `element`.
    """
    aliases: tuple[str, ...] = ()
    spellings: dict[str, str] = field(default_factory=dict[str, str])
    """Other accepted names of arguments."""

    @property
    def runs_unasked(self) -> bool:
        """Clients are told that it only reads, and so call it without asking their user."""
        return self.read_only and not self.replaces_files


class Tool(Struct, kw_only=True, omit_defaults=True):
    """A tool's arguments. The subclass's docstring is the tool's description."""

    spec: ClassVar[Spec]

    def seconds(self, settings: ClientSettings) -> float:
        return settings.timeout_call / 1000

    @property
    def reveals(self) -> bool:
        return self.spec.reveals

    @property
    def skips_queue(self) -> bool:
        return self.spec.skips_queue


class SessionTool(Tool, kw_only=True):
    session: SessionName = None


class BrowserTool(SessionTool, kw_only=True):
    """A tool that a worker runs."""

    instance_id: Id | None = None
    once: Annotated[Key, unlisted(ONCE)] = None
    """A tool that only reads does not take it."""


class ElementTool(BrowserTool, kw_only=True):
    element: str | None = None
    ref: str | None = None


CATALOGUE: dict[str, type[Tool]] = {}


class declare:
    """Enters a class into the catalogue."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec

    def __call__(self, tool: ToolType) -> ToolType:
        tool.spec = self._spec
        CATALOGUE.update(dict.fromkeys((self._spec.name, *self._spec.aliases), tool))
        return tool
