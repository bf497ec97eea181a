"""The default browser tools, under @playwright/mcp's names."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ..settings import ClientSettings, ConsoleLevel
from .base import ONCE, BrowserTool, ElementTool, Key, Spec, about, declare, unlisted

TARGET = {"target": "ref"}
Filename = Annotated[str | None, about("Save to this file instead")]
Secret = Annotated[str | None, about("In place of text: an account's secret, such as password or totp")]
Pixels = Annotated[float, Meta(ge=1, le=16_384)]
AnyJson = Annotated[Any, Meta(extra_json_schema={"type": "any"})]
"""Only for an unlisted argument, since some clients refuse a part with no type."""
Count = Annotated[int, Meta(ge=0)]
Button = Literal["left", "right", "middle"]
Modifier = Literal["Alt", "Control", "ControlOrMeta", "Meta", "Shift"]
ElementState = Literal["visible", "hidden", "enabled", "disabled", "checked", "unchecked"]


class NavigatingTool(BrowserTool, kw_only=True):
    def seconds(self, settings: ClientSettings) -> float:
        return (settings.timeout_navigation or settings.timeout_call) / 1000


@declare(Spec(name="browser_navigate", shell="open url", starts_afresh=True, paths={"url": "url"}))
class Navigate(NavigatingTool, kw_only=True):
    """Open a URL and show the page. Needs no set-up."""

    url: str


class HistoryMove(NavigatingTool, kw_only=True):
    pass


@declare(Spec(name="browser_navigate_back", shell="back"))
class NavigateBack(HistoryMove, kw_only=True):
    """Go back one page."""


@declare(Spec(name="browser_navigate_forward", shell="forward", is_listed=False))
class NavigateForward(HistoryMove, kw_only=True):
    """Go forward one page."""


@declare(Spec(name="browser_reload", is_listed=False))
class Reload(HistoryMove, kw_only=True):
    """Load the page again, unless that would send its form again."""

    ignoreCache: bool = False


@declare(
    Spec(
        name="browser_snapshot", shell="snapshot TARGET?", read_only=True, paths={"filename": "write"}, spellings=TARGET
    )
)
class Snapshot(ElementTool, kw_only=True):
    """Show the page, or one element, as a tree with refs. Actions already reply with what changed."""

    depth: Annotated[float, Meta(ge=0)] | None = None
    interactive: Annotated[bool, about("Only controls and headings")] = False
    offset: Annotated[Count | None, about("Start at this line, to page through a cut snapshot")] = None
    boxes: Annotated[bool, unlisted("Add each element's box in the viewport")] = False
    filename: Filename = None


@declare(Spec(name="browser_find", shell="find text?", read_only=True, paths={"filename": "write"}))
class Find(BrowserTool, kw_only=True):
    """Search the whole snapshot, and show matches with their context and refs."""

    text: Annotated[str | None, about("Ignores case")] = None
    regex: Annotated[str | None, about("pattern or /pattern/i")] = None
    maxResults: Annotated[float, Meta(ge=1)] = 20
    filename: Filename = None


@declare(Spec(name="browser_read", shell="read TARGET?", read_only=True, paths={"filename": "write"}, spellings=TARGET))
class Read(ElementTool, kw_only=True):
    """Read the page, one element or a PDF as Markdown. A table, grid or list comes whole, also as CSV or JSON."""

    format: Literal["markdown", "csv", "json"] = "markdown"
    file: Annotated[str | None, about("Read this download instead")] = None
    offset: Annotated[Count, about("Start at this character")] = 0
    filename: Filename = None


@declare(
    Spec(name="browser_scroll", shell="scroll direction? TARGET?", harmless=True, sends_input=True, spellings=TARGET)
)
class Scroll(ElementTool, kw_only=True):
    """Scroll the page, or one element, by a screen or to its end. Shows what came into view."""

    direction: Literal["down", "up", "left", "right", "top", "bottom"] = "down"


@declare(Spec(name="browser_click", sends_input=True, spellings=TARGET))
class Click(ElementTool, kw_only=True):
    """Click an element. Here and elsewhere, give `ref` (from a snapshot, or a selector) or `element` (its name)."""

    doubleClick: bool = False
    button: Button = "left"
    modifiers: list[Modifier] | None = None
    once: Annotated[Key, about(f"{ONCE}. Every action takes it")] = None


@declare(Spec(name="browser_hover", harmless=True, sends_input=True, spellings=TARGET))
class Hover(ElementTool, kw_only=True):
    """Move the mouse over an element."""


@declare(
    Spec(
        name="browser_drag",
        shell="drag START END",
        sends_input=True,
        spellings={"startTarget": "startRef", "endTarget": "endRef"},
    )
)
class Drag(BrowserTool, kw_only=True):
    """Drag one element onto, before or after another. Says where it landed."""

    startElement: str | None = None
    startRef: str | None = None
    endElement: str | None = None
    endRef: str | None = None
    position: Literal["on", "before", "after"] = "on"


@declare(Spec(name="browser_type", shell="type TARGET text?", sends_input=True, spellings=TARGET))
class Type(ElementTool, kw_only=True):
    """Replace the text of a field or an editor."""

    text: str | None = None
    secret: Secret = None
    submit: Annotated[bool, about("Then press Enter")] = False
    slowly: Annotated[bool, about("Key by key, after the present text")] = False


@declare(Spec(name="browser_press_key", shell="press key", sends_input=True))
class PressKey(BrowserTool, kw_only=True):
    """Press a key, such as Enter, ArrowDown or ControlOrMeta+a."""

    key: str
    repeat: Annotated[int, Meta(ge=1, le=1_000)] = 1


class FormField(Struct, kw_only=True, omit_defaults=True):
    name: Annotated[str | None, about("Finds the field, if there is no `ref`")] = None
    type: Literal["textbox", "checkbox", "radio", "combobox", "slider"] | None = None
    ref: str | None = None
    value: Annotated[str | None, about("true or false for a checkbox; an option's text, or a JSON list of several")] = (
        None
    )
    secret: Secret = None
    element: Annotated[str | None, unlisted("Finds the field, in place of `name`")] = None


@declare(Spec(name="browser_fill_form", shell="form fields...", sends_input=True, spellings=TARGET))
class FillForm(BrowserTool, kw_only=True):
    """Fill several fields, dropdowns and sliders, and check that they hold the values."""

    fields: list[FormField]


@declare(Spec(name="browser_select_option", shell="select TARGET values...", sends_input=True, spellings=TARGET))
class SelectOption(ElementTool, kw_only=True):
    """Choose options of any dropdown or listbox, by text or value."""

    values: list[str]


@declare(Spec(name="browser_file_upload", shell="upload paths...", paths={"paths": "upload"}))
class FileUpload(BrowserTool, kw_only=True):
    """Answer the open file chooser, with files or a folder. No paths cancels it."""

    paths: list[str] | None = None


@declare(Spec(name="browser_handle_dialog", shell="dialog accept promptText?", needs_page=False))
class HandleDialog(BrowserTool, kw_only=True):
    """Accept or dismiss the open dialog."""

    accept: bool
    promptText: str | None = None


@declare(Spec(name="browser_wait_for", shell="wait", read_only=True, spellings=TARGET))
class WaitFor(ElementTool, kw_only=True):
    """Wait for text to appear or go, an element's state, an address, a quiet page, or some seconds."""

    time: Annotated[Annotated[float, Meta(ge=0, le=3_600)] | None, about("Seconds; with a goal, the longest wait")] = (
        None
    )
    text: str | None = None
    textGone: str | None = None
    state: ElementState | None = None
    url: Annotated[str | None, about("Part of it, or a glob")] = None
    quiet: Annotated[bool, about("Until nothing loads or changes")] = False

    def seconds(self, settings: ClientSettings) -> float:
        return settings.timeout_call / 1000 + (self.time or 0)


@declare(
    Spec(
        name="browser_evaluate",
        shell="eval function TARGET?",
        reveals=True,
        paths={"filename": "write"},
        spellings=TARGET,
    )
)
class Evaluate(ElementTool, kw_only=True):
    """Run JavaScript in the page and return its result."""

    function: Annotated[str, about("() => …, or (element) => … with a ref")]
    args: Annotated[list[AnyJson] | None, unlisted("The function's arguments, after the element")] = None
    filename: Filename = None


@declare(
    Spec(
        name="browser_run_code",
        shell="run-code code?",
        admin=True,
        paths={"filename": "read"},
        aliases=("browser_run_code_unsafe",),
    )
)
class RunCode(BrowserTool, kw_only=True):
    """Run Playwright JavaScript on the host: async (page) => …"""

    code: str | None = None
    filename: Annotated[str | None, about("Read the code from this file")] = None


@declare(
    Spec(
        name="browser_take_screenshot",
        shell="screenshot filename?",
        read_only=True,
        paths={"filename": "write"},
        aliases=("browser_screenshot",),
        spellings=TARGET,
    )
)
class Screenshot(ElementTool, kw_only=True):
    """Take a picture of the viewport, the full page or one element."""

    type: Literal["png", "jpeg", "webp"] | None = None
    filename: str | None = None
    fullPage: bool = False
    annotate: Annotated[bool, about("Mark controls with their refs")] = False
    scale: Annotated[Literal["css", "device"], unlisted("Count in CSS or in device pixels")] = "css"


@declare(Spec(name="browser_tabs", shell="tabs action? index?", needs_page=False, paths={"url": "url"}))
class Tabs(NavigatingTool, kw_only=True):
    """List, open, close or select your tabs."""

    action: Literal["list", "new", "close", "select"]
    index: Annotated[float | None, about("Default: the current tab")] = None
    url: Annotated[str | None, about("For a new tab")] = None
    isolatedContext: Annotated[str | None, about("New tabs with this name share cookies with no others")] = None

    @property
    def skips_queue(self) -> bool:
        return self.action in ("list", "close")


@declare(Spec(name="browser_resize", harmless=True))
class Resize(BrowserTool, kw_only=True):
    """Set the viewport of your tabs."""

    width: Pixels
    height: Pixels


@declare(Spec(name="browser_console_messages", shell="console", read_only=True, paths={"filename": "write"}))
class ConsoleMessages(BrowserTool, kw_only=True):
    """Show the page's console, from this level up."""

    level: Annotated[ConsoleLevel | None, about("Default: info")] = None
    all: Annotated[bool, about("Earlier pages too")] = False
    filename: Filename = None


@declare(
    Spec(
        name="browser_network_requests",
        shell="requests",
        read_only=True,
        paths={"filename": "write"},
        spellings={"static": "includeStatic"},
    )
)
class NetworkRequests(BrowserTool, kw_only=True):
    """List the page's requests."""

    includeStatic: Annotated[bool, about("Images, fonts, styles and scripts too")] = False
    filter: Annotated[str | None, about("Regular expression for the URL")] = None
    all: Annotated[bool, about("Earlier pages too")] = False
    filename: Filename = None


@declare(
    Spec(
        name="browser_network_request", shell="request index", read_only=True, reveals=True, paths={"filename": "write"}
    )
)
class NetworkRequest(BrowserTool, kw_only=True):
    """Show one request of browser_network_requests in full, or one part of it."""

    index: int
    part: Literal["request-headers", "request-body", "response-headers", "response-body"] | None = None
    filename: Filename = None


@declare(Spec(name="browser_drop", paths={"paths": "read"}, spellings=TARGET))
class Drop(ElementTool, kw_only=True):
    """Drop files or data on an element, as if from outside the page."""

    paths: list[str] | None = None
    data: Annotated[dict[str, str] | None, about("Text by MIME type")] = None


@declare(Spec(name="browser_emulate_media", harmless=True, null_means="auto"))
class EmulateMedia(BrowserTool, kw_only=True):
    """Set CSS media features of the current tab. auto clears one."""

    colorScheme: Literal["light", "dark", "auto"] | None = None
    reducedMotion: Literal["reduce", "no-preference", "auto"] | None = None
    forcedColors: Literal["active", "none", "auto"] | None = None
    contrast: Literal["more", "no-preference", "auto"] | None = None
    media: Literal["screen", "print", "auto"] | None = None


@declare(Spec(name="browser_get", read_only=True, reveals=True))
class Get(BrowserTool, kw_only=True):
    """Read a property of the page by its path, such as editor.selection."""

    path: str


@declare(Spec(name="browser_call", shell="call-path path args?", reveals=True))
class CallPath(BrowserTool, kw_only=True):
    """Call a function of the page by its path, such as editor.addObject."""

    path: str
    args: Annotated[Any, about("JSON: a list of arguments, or an object as the one argument")] = None


@declare(Spec(name="browser_request_human", stands_alone=True, read_only=True))
class RequestHuman(BrowserTool, kw_only=True):
    """Ask a person at the dashboard to take over your tab, as for a CAPTCHA. Returns when they hand back.

    If the call is cut short, the request stays open: call again.
    """

    reason: Annotated[str, Meta(min_length=1, max_length=500)]
    timeout: Annotated[Annotated[float, Meta(gt=0, le=86_400)], about("Seconds to wait for someone")] = 600


class BatchStep(Struct, kw_only=True, omit_defaults=True):
    tool: Annotated[str, about("Such as browser_click")]
    arguments: dict[str, Any] | None = None


@declare(
    Spec(name="browser_batch", stands_alone=True, shell="batch steps", spellings={"name": "tool", "args": "arguments"})
)
class Batch(BrowserTool, kw_only=True):
    """Run several browser tools in order, stopping at the first failure. Shows the page's changes once."""

    steps: Annotated[list[BatchStep], Meta(min_length=1, max_length=50)]


@declare(Spec(name="browser_close", needs_page=False, skips_queue=True))
class Close(BrowserTool, kw_only=True):
    """Close your tabs."""


@declare(Spec(name="browser_install", stands_alone=True, harmless=True, admin=True))
class Install(BrowserTool, kw_only=True):
    """Install Chromium, if no browser is found."""

    def seconds(self, settings: ClientSettings) -> float:
        return 900
