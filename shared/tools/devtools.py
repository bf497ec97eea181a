"""The vocabulary of `--tools devtools`: chrome-devtools-mcp's names for the same actions."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ..settings import ClientSettings
from .base import DEVTOOLS, ONCE, BrowserTool, Key, Paths, Spec, about, declare
from .browser import Count, Pixels

Timeout = Annotated[Annotated[int, Meta(ge=0, le=3_600_000)], about("In ms")]
PageSize = Annotated[int, Meta(ge=1)] | None
FilePath = Annotated[str | None, about("Save to this file instead")]
SAVES: Paths = {"filePath": "write"}
RECORDING_SECONDS = 180
ConsoleType = Literal[
    "log", "debug", "info", "error", "warn", "dir", "dirxml", "table", "trace", "clear", "startGroup",
    "startGroupCollapsed", "endGroup", "assert", "profile", "profileEnd", "count", "timeEnd", "verbose", "issue",
]  # fmt: skip
ResourceType = Literal[
    "document", "stylesheet", "image", "media", "font", "script", "texttrack", "xhr", "fetch", "prefetch",
    "eventsource", "websocket", "manifest", "signedexchange", "ping", "cspviolationreport", "preflight", "fedcm",
    "other",
]  # fmt: skip


def _tool(name: str, **spec: Any) -> declare:
    return declare(Spec(name=name, group=DEVTOOLS, **spec))


class PageTool(BrowserTool, kw_only=True):
    pageId: Annotated[float | None, about("Default: the selected page")] = None


class ActionTool(PageTool, kw_only=True):
    includeSnapshot: Annotated[bool, about("The whole page, not only its changes")] = False


class SlowTool(PageTool, kw_only=True):
    def seconds(self, settings: ClientSettings) -> float:
        return max(RECORDING_SECONDS, settings.timeout_call / 1000)


def _navigation_seconds(timeout: int, settings: ClientSettings) -> float:
    return (timeout or settings.timeout_navigation or settings.timeout_call) / 1000


@_tool("click", sends_input=True)
class Click(ActionTool, kw_only=True):
    """Click an element."""

    uid: str
    dblClick: bool = False
    once: Annotated[Key, about(f"{ONCE}. Every action takes it")] = None


@_tool("hover", harmless=True, sends_input=True)
class Hover(ActionTool, kw_only=True):
    """Move the mouse over an element."""

    uid: str


@_tool("drag", sends_input=True)
class Drag(ActionTool, kw_only=True):
    """Drag one element onto another."""

    from_uid: str
    to_uid: str


@_tool("fill", sends_input=True)
class Fill(ActionTool, kw_only=True):
    """Set a field: its text, a select's option, or true or false for a checkbox."""

    uid: str
    value: str


class Field(Struct):
    uid: str
    value: str


@_tool("fill_form", sends_input=True)
class FillForm(ActionTool, kw_only=True):
    """Set several fields."""

    elements: list[Field]


@_tool("press_key", sends_input=True)
class PressKey(ActionTool, kw_only=True):
    """Press a key, such as Enter or ControlOrMeta+A."""

    key: str


@_tool("type_text", sends_input=True)
class TypeText(PageTool, kw_only=True):
    """Type, key by key, into whatever has the focus."""

    text: str
    submitKey: Annotated[str | None, about("Then press this key")] = None


@_tool("upload_file", paths={"filePath": "upload", "filePaths": "upload"})
class UploadFile(ActionTool, kw_only=True):
    """Upload through a file input, or through an element that opens a file chooser."""

    uid: str
    filePath: str | None = None
    filePaths: list[str] | None = None


@_tool("handle_dialog", needs_page=False)
class HandleDialog(PageTool, kw_only=True):
    """Accept or dismiss the open dialog."""

    action: Literal["accept", "dismiss"]
    promptText: str | None = None


@_tool("list_pages", read_only=True, needs_page=False, skips_queue=True)
class ListPages(BrowserTool, kw_only=True):
    """List your pages."""


@_tool("select_page", harmless=True, needs_page=False)
class SelectPage(BrowserTool, kw_only=True):
    """Make a page the default for other tools."""

    pageId: float
    bringToFront: bool = False


@_tool("close_page", needs_page=False, skips_queue=True)
class ClosePage(BrowserTool, kw_only=True):
    """Close a page, unless it is your last."""

    pageId: float


@_tool("new_page", harmless=True, needs_page=False, starts_afresh=True, paths={"url": "url"})
class NewPage(BrowserTool, kw_only=True):
    """Open a URL in a new page, and select it."""

    url: str
    background: Annotated[bool, about("Leave the present page in front")] = False
    isolatedContext: Annotated[str | None, about("Pages with this name share cookies with no others")] = None
    timeout: Timeout = 0

    def seconds(self, settings: ClientSettings) -> float:
        return _navigation_seconds(self.timeout, settings)


@_tool("navigate_page", starts_afresh=True, paths={"url": "url"})
class NavigatePage(PageTool, kw_only=True):
    """Go to a URL, back or forward, or reload."""

    type: Literal["url", "back", "forward", "reload"] = "url"
    url: str | None = None
    ignoreCache: bool = False
    handleBeforeUnload: Literal["accept", "decline", "dismiss"] = "accept"
    initScript: Annotated[str | None, about("Runs before the page's scripts, for this navigation")] = None
    timeout: Timeout = 0

    def seconds(self, settings: ClientSettings) -> float:
        return _navigation_seconds(self.timeout, settings)

    @property
    def reveals(self) -> bool:
        return bool(self.initScript)


@_tool("wait_for", read_only=True)
class WaitFor(PageTool, kw_only=True):
    """Wait until the page shows any of these texts."""

    text: Annotated[list[str], Meta(min_length=1)]
    timeout: Timeout = 0
    visible: Annotated[bool, about("No effect: only text that is shown counts")] = False

    def seconds(self, settings: ClientSettings) -> float:
        return (settings.timeout_call + self.timeout) / 1000


@_tool("resize_page", harmless=True)
class ResizePage(PageTool, kw_only=True):
    """Set the viewport of one page."""

    width: Pixels
    height: Pixels


@_tool("emulate", harmless=True)
class Emulate(PageTool, kw_only=True):
    """Set what a page emulates. What is left out is reset, except extraHttpHeaders."""

    networkConditions: Literal["Offline", "Slow 3G", "Fast 3G", "Slow 4G", "Fast 4G"] | None = None
    cpuThrottlingRate: Annotated[float, Meta(ge=1, le=20)] = 1
    geolocation: Annotated[str | None, about("latitude,longitude")] = None
    userAgent: str | None = None
    colorScheme: Literal["dark", "light", "auto"] = "auto"
    forcedColors: Literal["active", "none", "auto"] = "auto"
    prefersContrast: Literal["more", "less", "custom", "no-preference", "auto"] = "auto"
    prefersReducedMotion: Literal["reduce", "no-preference", "auto"] = "auto"
    viewport: Annotated[str | None, about("WIDTHxHEIGHT[xRATIO][,mobile][,touch][,landscape]")] = None
    extraHttpHeaders: Annotated[str | None, about("A JSON object; empty clears them")] = None


@_tool("take_snapshot", read_only=True, paths=SAVES)
class TakeSnapshot(PageTool, kw_only=True):
    """Show the page as a tree with uids. Actions already reply with what changed."""

    verbose: Annotated[bool, about("Add each element's box")] = False
    offset: Annotated[Count | None, about("Start at this line, to page through a cut snapshot")] = None
    filePath: FilePath = None


@_tool("take_screenshot", read_only=True, paths=SAVES)
class TakeScreenshot(PageTool, kw_only=True):
    """Take a picture of the viewport, the full page or one element."""

    format: Literal["png", "jpeg", "webp"] | None = None
    quality: Annotated[float, Meta(ge=0, le=100)] | None = None
    uid: str | None = None
    fullPage: bool = False
    filePath: FilePath = None


@_tool("evaluate_script", reveals=True, paths={"sourcePath": "read", **SAVES})
class EvaluateScript(PageTool, kw_only=True):
    """Run a JavaScript function in the page and return its result as JSON."""

    function: str | None = None
    sourcePath: Annotated[str | None, about("Read the code from this file")] = None
    format: Literal["function", "script"] = "function"
    args: Annotated[list[str] | None, about("uids of the elements to pass")] = None
    filePath: FilePath = None
    dialogAction: Annotated[str, about("accept, dismiss, or the answer to a prompt")] = "accept"
    waitForStableDom: bool = True


class PagedTool(PageTool, kw_only=True):
    pageSize: PageSize = None
    pageIdx: Count = 0


@_tool("list_console_messages", read_only=True)
class ListConsoleMessages(PagedTool, kw_only=True):
    """List the page's console messages."""

    types: list[ConsoleType] | None = None
    includePreservedMessages: Annotated[bool, about("Earlier pages too")] = False
    includeStackTraces: bool = False
    serviceWorkerId: Annotated[str | None, about("Not supported")] = None


@_tool("get_console_message", read_only=True)
class GetConsoleMessage(PageTool, kw_only=True):
    """Show one console message, with its arguments."""

    msgid: float


@_tool("list_network_requests", read_only=True)
class ListNetworkRequests(PagedTool, kw_only=True):
    """List the page's requests."""

    resourceTypes: list[ResourceType] | None = None
    includePreservedRequests: Annotated[bool, about("Earlier pages too")] = False


@_tool(
    "get_network_request", read_only=True, reveals=True, paths={"requestFilePath": "write", "responseFilePath": "write"}
)
class GetNetworkRequest(PageTool, kw_only=True):
    """Show one request's headers and bodies."""

    reqid: Annotated[float | None, about("Default: the latest")] = None
    requestFilePath: FilePath = None
    responseFilePath: FilePath = None


@_tool("performance_start_trace", paths=SAVES)
class StartTrace(SlowTool, kw_only=True):
    """Record a performance trace. By default it reloads the page, stops, and gives the summary."""

    reload: bool = True
    autoStop: bool = True
    ignoreCache: bool = False
    filePath: Annotated[str | None, about("For Chrome DevTools: .json or .json.gz")] = None


@_tool("performance_stop_trace", paths=SAVES)
class StopTrace(SlowTool, kw_only=True):
    """Stop the trace, and give its summary."""

    filePath: Annotated[str | None, about("For Chrome DevTools: .json or .json.gz")] = None


@_tool("performance_analyze_insight", read_only=True)
class AnalyzeInsight(PageTool, kw_only=True):
    """Give the details of one insight of the last trace."""

    insightSetId: str
    insightName: str


@_tool("take_memory_snapshot", read_only=True, reveals=True, paths=SAVES, aliases=("take_heapsnapshot",))
class TakeMemorySnapshot(SlowTool, kw_only=True):
    """Save the page's heap as a .heapsnapshot file."""

    filePath: str


@_tool("lighthouse_audit", admin=True, paths={"outputDirPath": "folder"})
class LighthouseAudit(SlowTool, kw_only=True):
    """Run Lighthouse for accessibility, SEO and best practices."""

    mode: Annotated[Literal["navigation", "snapshot"], about("navigation reloads the page")] = "navigation"
    device: Literal["desktop", "mobile"] = "desktop"
    outputDirPath: str | None = None
