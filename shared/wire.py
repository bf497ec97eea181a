"""The messages between supervisor and worker. `channel.py` carries them."""

from typing import Any

from msgspec import Struct

from .kinds import Kind
from .outcomes import Facts, RecordedReply
from .policy import Policy
from .processes import ProcessId
from .settings import ClientSettings, LogLevel
from .traces import Expectation
from .viewing import Gesture

PROTOCOL = 6
"""A supervisor adopts only workers that speak its version of these messages."""

CLOSE_SECONDS = 15
"""How long a worker gives its browser to close."""
LINGER_SECONDS = 3
"""How long a worker stays after its browser has died."""

CONNECTION = "connection"
"""Stands for an attached browser, of whose processes we know nothing."""
COOKIES = ""
"""The origin under which a checkpoint lists its cookies."""
TABS = "\x1ftabs"
"""The name, among those of a session's contexts, of the checkpoint that holds its tabs' history and drafts."""

Entries = dict[str, dict[str, str]]
"""A checkpoint: origin, then key, then value. Keys and values are JSON, which carries any string a page can store."""

Changes = dict[str, dict[str, str | None]]
"""As `Entries`, with None for what was deleted."""


def cookie_identity(cookie: dict[str, Any]) -> tuple[str, ...]:
    """As JSON, this is the cookie's key in a checkpoint."""
    return cookie["name"], cookie["domain"], cookie["path"], cookie.get("partitionKey", "")


class Checkpoint(Struct, kw_only=True):
    entries: Entries = {}
    stale_origins: list[str] = []
    """Origins that the browser's own directory may be wrong about."""


class LaunchSpec(Struct, kw_only=True):
    kind: Kind
    executable: str
    headless: bool
    user_data_dir: str | None = None
    notes_visits: bool = True
    """Whether Chromium lists the visited pages in its directory. That list grows by megabytes an hour."""
    sandbox: bool | None = None
    environment: dict[str, str] = {}
    browser_options: dict[str, Any] = {}
    context_options: dict[str, Any] = {}
    policy: Policy = Policy()
    blocked_resources: tuple[str, ...] = ()
    remote: bool = False
    """The client's files are not on this machine."""
    device: str | None = None
    init_scripts: list[str] = []
    cdp_endpoint: str | None = None
    """Of someone else's browser, which is attached to, and never ended or checkpointed."""
    bridge_token: str = ""
    """What our relay to the extension asks of a worker."""
    cdp_headers: dict[str, str] = {}
    test_id_attribute: str | None = None


class Viewport(Struct, frozen=True):
    width: int
    height: int
    ratio: float = 1
    traits: tuple[str, ...] = ()
    """Of mobile, touch and landscape."""


class Emulation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one tab pretends."""

    media: dict[str, str] = {}
    network: str | None = None
    cpu_slowdown: float = 1
    geolocation: tuple[float, float] | None = None
    user_agent: str = ""
    viewport: Viewport | None = None
    headers: dict[str, str] = {}


class Route(Struct, kw_only=True):
    pattern: str
    status: int | None = None
    """None lets the request go on, with its headers changed."""
    body: str = ""
    headers: dict[str, str] = {}
    removed_headers: list[str] = []


class SavedTab(Struct, kw_only=True):
    url: str
    shown_url: str = ""
    """For people: without passwords."""
    title: str = ""
    posted: bool = False
    has_opener: bool = False
    number: int = 0
    context: str = ""
    """The name of its isolated context."""
    emulation: Emulation = Emulation()
    target_id: str = ""
    borrowed: bool = False


MOST_UNTOLD = 200
"""Beyond this many, a download is reported as any other event is."""


class UntoldDownload(Struct, frozen=True):
    """One that has started, and of whose end the session has not been told."""

    id: str
    """That of its `SaveFile`."""
    name: str


class Clock(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a session's pages are told of time, chance and place. It is fixed or shifted, or neither."""

    fixed_ms: int | None = None
    offset_ms: int | None = None
    seed: int | None = None
    timezone: str = ""
    locale: str = ""


class SeatState(Struct, kw_only=True):
    """What a session has in one instance, as far as it can be rebuilt."""

    tabs: list[SavedTab] = []
    current: int | None = None
    viewport: tuple[int, int] | None = None
    contexts: list[str] = []
    routes: list[Route] = []
    offline: bool = False
    downloads: list[UntoldDownload] = []
    clock: Clock = Clock()


class Opening(Struct, kw_only=True):
    """What a worker needs the first time it serves a session."""

    state: SeatState
    checkpoints: dict[str, Checkpoint]
    """By the name of the isolated context. The session's own has none."""


class Processes(Struct, kw_only=True):
    worker: ProcessId
    driver: ProcessId | None = None
    browser: ProcessId | None = None


class Launched(Struct, kw_only=True):
    processes: Processes
    version: str
    sandboxed: bool


class Health(Struct, kw_only=True):
    browser_answers: bool


ALSO_AT = ", served at "
"""Between the path and the URL of a file that is shown with both."""


class Saved(Struct):
    name: str
    shown: str
    """Where the client finds the file: a path, or a URL."""
    size: int = 0


class Message(Struct, tag=True):
    pass


# From the supervisor.


class Launch(Message):
    spec: LaunchSpec
    checkpoint: Checkpoint


class Adopt(Message):
    sessions: list[str]
    """The sessions that still exist."""


class Ping(Message):
    pass


class Call(Message, kw_only=True):
    id: int = 0
    session: str
    tool: str
    arguments: dict[str, Any]
    settings: ClientSettings
    next_ref: int = 0
    opening: Opening | None = None
    reserved: int = 0
    """Bytes of the reply that the supervisor needs for its own notes."""
    search_path: str = ""
    """Where the client's programs are."""
    max_tabs: int = 50
    trusted: bool = True
    """False for an agent token, which reaches only web pages and its own tabs."""
    may_be_resent: bool = False
    """Its client sends it again, under the same `id`, if the supervisor dies."""
    has_key: bool = False
    """It has a `once` key, so its reply is wanted even if nobody waits for it."""
    secrets: list[str] = []
    """To be masked, though the worker may not have typed them."""
    no_scripts: bool = False
    """Its caller is not to learn a secret, even piece by piece."""
    is_traced: bool = False
    expected: Expectation | None = None
    """If it is a step of a flow."""
    is_held: bool = False
    """A person has taken over while it was on its way."""
    is_for_viewer: bool = False
    """It only brings the tabs back for a person. What there is to tell waits for the session's own next call."""
    is_for_script: bool = False
    """Besides that, it makes every tab ready for a script that connects."""


class Join(Message):
    """Answered as that call is, or with None if the worker does not have it."""

    call: int


class Abandon(Message):
    """Cancels a call. One that is merely no longer waited for may go on."""

    call: int


class EndSeat(Message):
    session: str
    is_replaced: bool = False
    """The session starts anew in this browser. Its own contexts then close after the answer, and report nothing."""


class Peek(Message):
    session: str
    tab: int | None = None
    is_held: bool = False
    """As in `Hold`, which lapses unless it is said again."""
    is_kept: bool = False
    """There is no such picture of a page that shows a secret."""


class Glance(Message):
    """Answered with each session's tabs."""


class Hold(Message):
    """Whether a person has the session, so that a batch waits before its next step."""

    session: str
    is_held: bool


class Drive(Message):
    session: str
    gesture: Gesture


class Shed(Message):
    """Ends the tabs of the largest renderer, if it holds this much. Answered with whether it did."""

    least_megabytes: float


class Close(Message):
    pass


# About a script's DevTools connection, which the supervisor numbers.


class OpenCdp(Message):
    connection: int
    session: str
    trusted: bool


class CdpMessages(Message):
    """In either direction. Each is JSON."""

    connection: int
    texts: list[bytes]


class CdpClosed(Message):
    """In either direction."""

    connection: int


class CatchUp(Message):
    """Answered once few enough of the script's commands are left with the browser."""

    connection: int


class CdpNavigation(Message):
    """For history."""

    connection: int
    shown_url: str


class DownloadFolder(Struct, frozen=True):
    path: str
    has_own_names: bool
    """Files are named by us, and not by the page."""


class PlaceDownload(Message):
    """Copies a saved file to a script's folder, and is answered with its path. With no file, checks the folder."""

    connection: int
    folder: DownloadFolder
    saved: str | None
    name: str


CdpToWorker = OpenCdp | CdpMessages | CdpClosed | CatchUp
CdpToSupervisor = CdpMessages | CdpClosed | CdpNavigation | PlaceDownload
ToWorker = (
    Launch | Adopt | Ping | Call | EndSeat | Peek | Glance | Hold | Drive | Shed | Close | Join | Abandon | CdpToWorker
)


# From the worker.


class Begin(Message):
    """Asks leave to act. Until it is granted nothing has happened, so the call is safe to send again."""

    call: int


class Progress(Message):
    call: int
    facts: Facts


class Finished(Message):
    """An action with a key has ended while nobody waited for it."""

    call: int
    facts: Facts
    reply: RecordedReply


class Stored(Message):
    """Cookies and localStorage changed. `session` is None for the shared context."""

    session: str | None
    changes: Changes
    whole: bool = False
    """`changes` lists everything there is."""
    context: str = ""


class Seated(Message):
    session: str
    state: SeatState


class Ending(Message):
    """The worker is about to exit, because of what happened to this process."""

    process: str
    how: str = "died"
    visible: bool = False
    """The browser had a window, which a person may have closed."""


class SaveFile(Message, kw_only=True):
    """One piece of a file, which gets its name with the last. `unique` picks a free name. Safe to send again."""

    session: str
    name: str
    data: bytes
    unique: bool = False
    id: str
    """The same for all pieces: the worker's name, a hyphen, and a random number."""
    offset: int = 0
    is_last: bool = True


class FindSaved(Message):
    """Answered with what became of the `SaveFile` of that id, or with None if it was not completed."""

    session: str
    id: str


class ReadFile(Message):
    session: str
    path: str
    offset: int
    length: int


class ListFolder(Message):
    """Answered with the files under it, each by the parts of its path, or with None if it is no folder."""

    session: str
    path: str


class CheckUrl(Message):
    """Fails unless the session may open this local file."""

    session: str
    url: str


class GetSecret(Message):
    """Fails unless that secret may be typed into this origin."""

    name: str
    origin: str


ToSupervisor = (
    Begin
    | Progress
    | Finished
    | Stored
    | Seated
    | Ending
    | SaveFile
    | ReadFile
    | ListFolder
    | CheckUrl
    | GetSecret
    | FindSaved
    | CdpToSupervisor
)


class Listening(Struct):
    """For a worker on another machine: TCP, encrypted with CURVE."""

    host: str
    client_key: str
    """The one public key that is let in."""


class Boot(Struct, kw_only=True):
    """A worker's standard input."""

    secret: str
    folder: str
    lease: float
    exit_checkpoint: str
    """Where the worker leaves its last checkpoint if no supervisor comes back."""
    listening: Listening | None = None
    log_level: LogLevel = "warning"
    protocol: int = 1
    """The supervisor's. It differs from the worker's if an upgrade has replaced the code under a running supervisor."""
    starter: ProcessId | None = None
    """Of a worker in reserve. Its lease does not run while that process lives and has no work for it."""
