"""The tools that `--caps` adds, under @playwright/mcp's names. A tool's group is its capability."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from .base import BrowserTool, ElementTool, Paths, Spec, about, declare
from .browser import TARGET, Button, Filename, Pixels

Milliseconds = Annotated[float, Meta(ge=0, le=20_000)]
Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]
SAVES: Paths = {"filename": "write"}


@declare(Spec(name="browser_mouse_move_xy", harmless=True, sends_input=True, group="vision"))
class MouseMove(BrowserTool, kw_only=True):
    """Move the mouse to a point of the viewport."""

    x: Coordinate
    y: Coordinate


@declare(Spec(name="browser_mouse_click_xy", sends_input=True, group="vision"))
class MouseClick(BrowserTool, kw_only=True):
    """Click at a point of the viewport."""

    x: Coordinate
    y: Coordinate
    button: Button = "left"
    clickCount: Annotated[float, Meta(ge=1, le=10)] = 1
    delay: Annotated[Milliseconds, about("How long to hold the button, in ms")] = 0


@declare(Spec(name="browser_mouse_drag_xy", sends_input=True, group="vision"))
class MouseDrag(BrowserTool, kw_only=True):
    """Drag from one point to another."""

    startX: Coordinate
    startY: Coordinate
    endX: Coordinate
    endY: Coordinate


@declare(Spec(name="browser_mouse_down", sends_input=True, group="vision"))
class MouseDown(BrowserTool, kw_only=True):
    """Press a mouse button, and hold it."""

    button: Button = "left"


@declare(Spec(name="browser_mouse_up", sends_input=True, group="vision"))
class MouseUp(BrowserTool, kw_only=True):
    """Release a mouse button."""

    button: Button = "left"


@declare(Spec(name="browser_mouse_wheel", harmless=True, sends_input=True, group="vision"))
class MouseWheel(BrowserTool, kw_only=True):
    """Turn the mouse wheel, in pixels."""

    deltaX: Coordinate = 0
    deltaY: Coordinate = 0


@declare(
    Spec(name="browser_pdf_save", shell="pdf filename?", group="pdf", read_only=True, replaces_files=True, paths=SAVES)
)
class SavePdf(BrowserTool, kw_only=True):
    """Save the page as a PDF."""

    filename: str | None = None


class CookieFilter(BrowserTool, kw_only=True):
    domain: str | None = None
    path: str | None = None


@declare(Spec(name="browser_cookie_list", group="storage", read_only=True, reveals=True))
class ListCookies(CookieFilter, kw_only=True):
    """List cookies."""


@declare(Spec(name="browser_cookie_get", group="storage", read_only=True, reveals=True))
class GetCookie(BrowserTool, kw_only=True):
    """Show the cookies of one name."""

    name: str


@declare(Spec(name="browser_cookie_set", group="storage"))
class SetCookie(CookieFilter, kw_only=True):
    """Set a cookie, by default for the present page's host."""

    name: str
    value: str
    expires: Annotated[float | None, about("Unix time, in seconds")] = None
    httpOnly: bool = False
    secure: bool = False
    sameSite: Literal["Strict", "Lax", "None"] = "Lax"


@declare(Spec(name="browser_cookie_add", group="storage", is_listed=False))
class AddCookies(BrowserTool, kw_only=True):
    """Set many cookies, in Playwright's format. Gives the places in the list of those that the browser refused."""

    cookies: Annotated[list[dict[str, Any]], Meta(max_length=10_000)]


@declare(Spec(name="browser_cookie_delete", group="storage"))
class DeleteCookie(CookieFilter, kw_only=True):
    """Delete the cookies of one name."""

    name: str


@declare(Spec(name="browser_cookie_clear", group="storage"))
class ClearCookies(BrowserTool, kw_only=True):
    """Delete all cookies."""


@declare(
    Spec(name="browser_storage_state", group="storage", read_only=True, replaces_files=True, reveals=True, paths=SAVES)
)
class SaveStorageState(BrowserTool, kw_only=True):
    """Save cookies and localStorage to a file, in Playwright's format."""

    filename: str | None = None


@declare(Spec(name="browser_set_storage_state", group="storage", paths={"filename": "read"}))
class LoadStorageState(BrowserTool, kw_only=True):
    """Replace all cookies and localStorage with those of a file."""

    filename: str


class WebStorageTool(BrowserTool, kw_only=True):
    """Its name says which storage, and what to do with it."""


class ItemTool(WebStorageTool, kw_only=True):
    key: str


@declare(Spec(name="browser_localstorage_list", group="storage", read_only=True, reveals=True))
class ListLocal(WebStorageTool, kw_only=True):
    """List the page's localStorage."""


@declare(Spec(name="browser_localstorage_get", group="storage", read_only=True, reveals=True))
class GetLocal(ItemTool, kw_only=True):
    """Show one item of localStorage."""


@declare(Spec(name="browser_localstorage_set", group="storage"))
class SetLocal(ItemTool, kw_only=True):
    """Set one item of localStorage."""

    value: str


@declare(Spec(name="browser_localstorage_delete", group="storage"))
class DeleteLocal(ItemTool, kw_only=True):
    """Delete one item of localStorage."""


@declare(Spec(name="browser_localstorage_clear", group="storage"))
class ClearLocal(WebStorageTool, kw_only=True):
    """Empty the page's localStorage."""


@declare(Spec(name="browser_sessionstorage_list", group="storage", read_only=True, reveals=True))
class ListSession(WebStorageTool, kw_only=True):
    """List the page's sessionStorage."""


@declare(Spec(name="browser_sessionstorage_get", group="storage", read_only=True, reveals=True))
class GetSession(ItemTool, kw_only=True):
    """Show one item of sessionStorage."""


@declare(Spec(name="browser_sessionstorage_set", group="storage"))
class SetSession(ItemTool, kw_only=True):
    """Set one item of sessionStorage."""

    value: str


@declare(Spec(name="browser_sessionstorage_delete", group="storage"))
class DeleteSession(ItemTool, kw_only=True):
    """Delete one item of sessionStorage."""


@declare(Spec(name="browser_sessionstorage_clear", group="storage"))
class ClearSession(WebStorageTool, kw_only=True):
    """Empty the page's sessionStorage."""


@declare(Spec(name="browser_route", harmless=True, group="network", reveals=True))
class AddRoute(BrowserTool, kw_only=True):
    """Answer matching requests with a `status` or `body`, or else change their headers."""

    pattern: Annotated[str, about("A glob, such as **/api/users")]
    status: Annotated[float, Meta(ge=100, le=599)] | None = None
    body: str | None = None
    contentType: str | None = None
    headers: Annotated[list[str] | None, about("Each as Name: value")] = None
    removeHeaders: Annotated[str | None, about("Comma-separated names")] = None


@declare(Spec(name="browser_route_list", group="network", read_only=True))
class ListRoutes(BrowserTool, kw_only=True):
    """List your routes."""


@declare(Spec(name="browser_unroute", group="network"))
class RemoveRoutes(BrowserTool, kw_only=True):
    """Remove the routes of one pattern, or all."""

    pattern: str | None = None


@declare(Spec(name="browser_network_state_set", group="network"))
class SetNetworkState(BrowserTool, kw_only=True):
    """Go offline, or back online."""

    state: Literal["online", "offline"]


@declare(Spec(name="browser_generate_locator", group="testing", read_only=True, spellings=TARGET))
class GenerateLocator(ElementTool, kw_only=True):
    """Give a Playwright locator for an element, to use in a test."""


@declare(Spec(name="browser_verify_element_visible", group="testing", read_only=True))
class VerifyElement(BrowserTool, kw_only=True):
    """Fail unless the page shows an element with this role and name."""

    role: str
    accessibleName: str


@declare(Spec(name="browser_verify_text_visible", group="testing", read_only=True))
class VerifyText(BrowserTool, kw_only=True):
    """Fail unless the page shows this text."""

    text: str


@declare(Spec(name="browser_verify_list_visible", group="testing", read_only=True, spellings=TARGET))
class VerifyList(ElementTool, kw_only=True):
    """Fail unless a list shows all these items."""

    items: list[str]


@declare(Spec(name="browser_verify_value", group="testing", read_only=True, reveals=True, spellings=TARGET))
class VerifyValue(ElementTool, kw_only=True):
    """Fail unless a field holds this value."""

    type: Literal["textbox", "checkbox", "radio", "combobox", "slider"]
    value: Annotated[str, about("true or false for a checkbox")]


@declare(Spec(name="browser_start_tracing", harmless=True, group="devtools", reveals=True))
class StartTracing(BrowserTool, kw_only=True):
    """Start recording for Playwright's trace viewer."""


@declare(Spec(name="browser_stop_tracing", group="devtools", reveals=True))
class StopTracing(BrowserTool, kw_only=True):
    """Stop the Playwright trace, and save it."""


class VideoSize(Struct):
    width: Pixels
    height: Pixels


@declare(Spec(name="browser_start_video", group="devtools", paths=SAVES))
class StartVideo(BrowserTool, kw_only=True):
    """Start a WebM video of the current tab. Needs ffmpeg."""

    filename: Filename = None
    size: VideoSize | None = None
    fps: Annotated[float, Meta(ge=1, le=60)] = 25
    cursor: Annotated[bool, about("Draw the mouse pointer")] = False


@declare(Spec(name="browser_stop_video", group="devtools"))
class StopVideo(BrowserTool, kw_only=True):
    """Stop the video, and save it."""


@declare(Spec(name="browser_video_chapter", harmless=True, group="devtools"))
class VideoChapter(BrowserTool, kw_only=True):
    """Show a title card over the page."""

    title: str
    description: str | None = None
    duration: Annotated[Milliseconds | None, about("In ms")] = None


class ActionStyle(Struct, omit_defaults=True):
    point: str | None = None
    highlight: str | None = None
    title: str | None = None


@declare(Spec(name="browser_video_show_actions", harmless=True, group="devtools", reveals=True))
class ShowActions(BrowserTool, kw_only=True):
    """Caption each action on the page."""

    duration: Annotated[Milliseconds | None, about("In ms")] = None
    position: Literal["top-left", "top", "top-right", "bottom-left", "bottom", "bottom-right"] | None = None
    cursor: Literal["none", "pointer"] | None = None
    style: Annotated[ActionStyle | None, about("CSS declarations for each part")] = None


@declare(Spec(name="browser_video_hide_actions", harmless=True, group="devtools"))
class HideActions(BrowserTool, kw_only=True):
    """Stop captioning actions."""
