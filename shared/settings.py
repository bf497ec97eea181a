"""Every setting, declared once. Each is a flag, a BROWSERFLEET_* variable and a key in config.toml."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

MAX_REQUEST_BYTES = 16 * 1024 * 1024
BRIDGE_PORT = 54_319
RECONNECT_SECONDS = 10
"""How long a call waits for an extension that is away. A suspended one wakes every 6 s."""
SESSION_NAME = r"^[^\x00-\x1f]{1,100}$"
STRUCTURED = "browserfleet/structured"
"""In a request's `_meta`, this asks for what `--structured` gives."""
SCRIPT = "browserfleet/script"
"""In a request's `_meta`, this says that a program calls, and holds its `deadline` and its own settings."""
SCRIPT_REPLY_BYTES = 16 * 2**20
END_SESSION = "browserfleet/endSession"
"""Our one MCP method of our own."""
Capability = Literal["vision", "pdf", "storage", "network", "testing", "devtools", "episodes"]
ConsoleLevel = Literal["error", "warning", "info", "debug"]
LogLevel = Literal["debug", "info", "warning", "error"]


class ClientSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one client asks for. Only on a profile do they reach others: whoever launches it shapes its browser."""

    profile: Annotated[str | None, Meta(description="Browse in this profile, not in the scratch browser.")] = None
    session: Annotated[
        Annotated[str, Meta(pattern=SESSION_NAME)] | None,
        Meta(description="Use this named session, which outlives the connection."),
    ] = None
    tools: Annotated[Literal["playwright", "devtools"], Meta(description="Whose tool names to serve.")] = "playwright"
    caps: Annotated[tuple[Capability, ...], Meta(description="More tools, comma-separated.")] = ()
    tool: Annotated[tuple[str, ...], Meta(description="Serve only these tools, comma-separated. Repeatable.")] = ()
    structured: Annotated[bool, Meta(description="Add typed data to the replies of browser tools.")] = False
    isolated: Annotated[bool, Meta(description="Keep no logins, as is the default with no profile.")] = False
    user_data_dir: Annotated[str | None, Meta(description="Browse in a profile that lives in this folder.")] = None
    storage_state: Annotated[
        str | None, Meta(description="Playwright storage state file that each scratch session starts from.")
    ] = None
    cdp_endpoint: Annotated[
        str | None, Meta(description="Attach to the running browser at this http:// or ws:// address.")
    ] = None
    cdp_header: Annotated[
        tuple[Annotated[str, Meta(pattern=r"^[\w-]+\s*:[^\r\n]*$")], ...],
        Meta(description="A header to send to that address, as 'Name: value'. Repeatable."),
    ] = ()
    extension: Annotated[bool, Meta(description="Browse in the shared tabs of your own Chrome.")] = False
    browser: Annotated[Literal["chrome", "chromium", "msedge"] | None, Meta(description="Which installed browser.")] = (
        None
    )
    headless: Annotated[bool | None, Meta(description="Hide the window. Default: headless if there is no display.")] = (
        None
    )
    executable_path: Annotated[str | None, Meta(description="Browser to run. Default: an installed one.")] = None
    sandbox: Annotated[bool | None, Meta(description="Chromium's sandbox. Default: on wherever it can start.")] = None
    viewport_size: Annotated[
        Annotated[str, Meta(pattern=r"^\s*[1-9]\d{0,3}\s*[xX,]\s*[1-9]\d{0,3}\s*$")] | None,
        Meta(description="Size of new tabs, such as 1280x720."),
    ] = None
    device: Annotated[str | None, Meta(description="A Playwright device to emulate, such as 'Pixel 7'.")] = None
    user_agent: Annotated[str | None, Meta(description="The browser's user agent.")] = None
    init_script: Annotated[
        tuple[str, ...], Meta(description="A script file to run first in each page. Repeatable.")
    ] = ()
    ignore_https_errors: Annotated[bool, Meta(description="Accept invalid certificates.")] = False
    block_service_workers: Annotated[bool, Meta(description="Keep pages from registering service workers.")] = False
    grant_permissions: Annotated[
        tuple[str, ...], Meta(description="Permissions for all pages, comma-separated, such as geolocation.")
    ] = ()
    chrome_arg: Annotated[tuple[str, ...], Meta(description="Another argument for the browser. Repeatable.")] = ()
    launch_options: Annotated[
        str | None, Meta(description="Playwright launch and context options, as JSON. A flag wins over one.")
    ] = None
    proxy_server: Annotated[str | None, Meta(description="Proxy, such as http://user:password@host:3128.")] = None
    proxy_bypass: Annotated[str | None, Meta(description="Comma-separated hosts that skip the proxy.")] = None
    allowed_origins: Annotated[
        str | None, Meta(description="The only origins that pages may reach, separated by ;.")
    ] = None
    blocked_origins: Annotated[str | None, Meta(description="Origins that pages may not reach, separated by ;.")] = None
    block_resources: Annotated[
        tuple[Literal["image", "font", "media"], ...], Meta(description="Do not load these, comma-separated.")
    ] = ()
    output_dir: Annotated[
        str | None, Meta(description="Folder for screenshots and downloads. Default: under the home's output/.")
    ] = None
    allow_path: Annotated[
        tuple[str, ...], Meta(description="Another folder for uploads, saved files and file:// pages. Repeatable.")
    ] = ()
    allow_unrestricted_file_access: Annotated[
        bool, Meta(description="Allow every path but browserfleet's own state.")
    ] = False
    secrets: Annotated[
        str | None, Meta(description="A dotenv file. Typing a name in it types its value, which replies mask.")
    ] = None
    secret: Annotated[
        tuple[Annotated[str, Meta(pattern=r"^[^=]+=")], ...], Meta(description="One more, as NAME=VALUE. Repeatable.")
    ] = ()
    test_id_attribute: Annotated[
        Annotated[str, Meta(pattern=r"^[\w:.-]+$")] | None,
        Meta(description="The attribute of test ids, for locators. Default: data-testid."),
    ] = None
    timeout_call: Annotated[int, Meta(gt=0, description="Deadline of a call, in ms.")] = 30_000
    timeout_action: Annotated[int, Meta(gt=0, description="Wait for an element to become usable, in ms.")] = 3_000
    timeout_navigation: Annotated[
        Annotated[int, Meta(gt=0)] | None, Meta(description="Deadline of a navigation, in ms. Default: a call's.")
    ] = None
    timeout_settle: Annotated[int, Meta(ge=0, description="Longest wait for what an action started, in ms.")] = 5_000
    max_reply: Annotated[int, Meta(ge=2_000, description="Most bytes of text in a reply.")] = 40_000
    snapshot_mode: Annotated[
        Literal["incremental", "full", "none"], Meta(description="What an action's reply shows of the page.")
    ] = "incremental"
    image_responses: Annotated[
        Literal["allow", "omit", "only"], Meta(description="Whether replies have images, or those alone.")
    ] = "allow"
    console_level: Annotated[
        ConsoleLevel | None,
        Meta(description="Console messages from this level up are reported. Default: errors, and info when asked."),
    ] = None
    record: Annotated[
        Literal["off", "steps", "pictures"] | None,
        Meta(description="What history keeps. Default: steps, and of your own Chrome only the tools' names."),
    ] = None
    save_session: Annotated[
        bool, Meta(description="Keep the session as a report, a flow and a script, in the output folder.")
    ] = False
    codegen: Annotated[
        Literal["none", "typescript", "python"],
        Meta(description="Add each action's Playwright code to its reply. --save-session writes this language."),
    ] = "none"

    @property
    def names_a_place(self) -> bool:
        """Whether a flag says where to browse."""
        return any(getattr(self, name) for place in PLACES for name in place)

    def for_program(self) -> "ClientSettings":
        """It gets typed results and save points. Unless a limit is set, it is not held to what a model can read."""
        limit = SCRIPT_REPLY_BYTES if self.max_reply == ClientSettings().max_reply else self.max_reply
        return structs.replace(self, structured=True, max_reply=limit, caps=(*self.caps, "episodes"))

    def __post_init__(self) -> None:
        if self.allowed_origins is not None and not self.allowed_origins.strip(";, "):
            raise ValueError("--allowed-origins is empty, which could mean all or none: leave it out, or list some")
        if self.save_session and self.record == "off":
            raise ValueError("--save-session cannot be combined with --record off")
        if self.cdp_header and not self.cdp_endpoint:
            raise ValueError("--cdp-header needs --cdp-endpoint")
        given = [name for names in PLACES for name in [name for name in names if getattr(self, name)][:1]]
        if self.cdp_endpoint or self.extension:
            given += [name for name in LAUNCH_ONLY if getattr(self, name)]
        if len(given) > 1:
            raise ValueError(" cannot be combined with ".join(as_flags([name]) for name in given[:2]))


def as_flags(names: Iterable[str]) -> str:
    return ", ".join(f"--{name.replace('_', '-')}" for name in sorted(names))


PLACES = (["profile"], ["user_data_dir"], ["cdp_endpoint"], ["extension"], ["isolated", "storage_state"])
"""Each of these says where to browse."""
LAUNCH_ONLY = (
    "browser", "executable_path", "device", "user_agent", "ignore_https_errors", "block_service_workers",
    "grant_permissions", "chrome_arg", "proxy_server", "allowed_origins", "blocked_origins", "block_resources",
    "launch_options",
)  # fmt: skip


OWN_SETTINGS = (
    "profile", "isolated", "viewport_size", "device", "user_agent", "block_resources", "test_id_attribute",
    "timeout_call", "timeout_action", "timeout_navigation", "timeout_settle", "max_reply", "snapshot_mode",
    "image_responses", "console_level",
)  # fmt: skip
"""Those that a token may choose for its calls. All others are the server's."""
HTTP_SETTINGS = ("port", "host", "allowed_hosts")


class SupervisorSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What holds for the whole fleet. A supervisor that a client starts reads these from config.toml alone."""

    port: Annotated[
        Annotated[int, Meta(ge=0, le=65_535)] | None, Meta(description="Serve MCP over HTTP here; 0 picks a port.")
    ] = None
    host: Annotated[str, Meta(description="Address that HTTP listens on.")] = "127.0.0.1"
    allowed_hosts: Annotated[
        tuple[str, ...], Meta(description="Another name that HTTP clients may use for this server, or *. Repeatable.")
    ] = ()
    bridge_port: Annotated[int, Meta(ge=0, le=65_535, description="Where the extension connects, once paired.")] = (
        BRIDGE_PORT
    )
    ray_address: Annotated[
        str | None, Meta(description="Run workers on the Ray cluster whose head is at HOST:PORT.")
    ] = None
    ray_cpus: Annotated[float, Meta(gt=0, description="CPUs that each browser reserves on that cluster.")] = 1
    sessions_per_browser: Annotated[int, Meta(gt=0, description="Sessions that share one scratch browser.")] = 24
    max_instances: Annotated[
        int, Meta(ge=0, description="Instances with processes. Default: one per 600 MB of memory.")
    ] = 0
    max_sessions: Annotated[int, Meta(ge=0, description="Sessions with tabs. Default: one per 80 MB of memory.")] = 0
    max_tabs: Annotated[int, Meta(gt=0, description="Tabs of one session in one instance.")] = 50
    max_launches: Annotated[
        int, Meta(ge=0, description="Browsers that start at once. Default: one per core, and at least 2.")
    ] = 0
    max_queue: Annotated[int, Meta(ge=0, description="How many may wait at a limit.")] = 1_000
    queue_wait: Annotated[float, Meta(ge=0, description="Seconds that a call waits at a limit.")] = 30
    session_idle: Annotated[float, Meta(gt=0, description="Seconds until an idle named session ends.")] = 1_800
    instance_linger: Annotated[
        float, Meta(ge=0, description="Seconds that an instance runs on after its last session.")
    ] = 60
    supervisor_linger: Annotated[
        float, Meta(gt=0, description="Seconds that a client-started supervisor runs on with nothing to do.")
    ] = 60
    worker_lease: Annotated[float, Meta(ge=3, description="Seconds that a worker waits for a supervisor.")] = 60
    sleep_after: Annotated[
        float, Meta(ge=0, description="Idle seconds until a headless instance sleeps; 0 is never.")
    ] = 900
    memory_budget: Annotated[
        int, Meta(ge=0, description="MB above which a headless instance loses a tab or is recycled; 0 is never.")
    ] = 4_096
    output_limit: Annotated[int, Meta(gt=0, description="MB kept under the home's output/; oldest go first.")] = 2_048
    history_days: Annotated[float, Meta(gt=0, description="Days for which history keeps a step.")] = 7
    history_limit: Annotated[int, Meta(gt=0, description="MB of history; oldest steps go first.")] = 1_024
    log_level: Annotated[LogLevel, Meta(description="How much the supervisor and its workers log.")] = "warning"
