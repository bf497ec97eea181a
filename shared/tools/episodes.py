"""The tools of `--caps episodes`. Programs always have them."""

from typing import Annotated, Literal

from msgspec import Meta

from ..settings import SESSION_NAME
from .base import INTERNAL, BrowserTool, Spec, about, declare
from .browser import NavigatingTool

GROUP = "episodes"
Seed = Annotated[int, Meta(ge=0, le=2**53)] | None


@declare(Spec(name="browser_savepoint", stands_alone=True, group=GROUP, shell="savepoint action name?"))
class Savepoint(NavigatingTool, kw_only=True):
    """Save your cookies, storage, tabs and fields under a name, or start anew from them, in a private copy.

    It rewinds neither a site's server nor a page's memory. `reset` starts anew from nothing.
    """

    action: Literal["save", "restore", "reset", "list", "delete"]
    name: Annotated[str, Meta(pattern=SESSION_NAME)] | None = None
    profile: Annotated[str | None, about("Restore this profile's logins, in place of a save point")] = None
    seed: Annotated[Seed, about("For Math.random in the restored pages")] = None
    keep_clock: Annotated[bool, about("What browser_clock has set holds in the restored pages")] = False


@declare(Spec(name="browser_clock", group=GROUP, harmless=True))
class Clock(BrowserTool, kw_only=True):
    """Set the time, time zone, locale or random seed of your pages. What you leave out stays as it is."""

    time: Annotated[str | None, about("Such as 2030-01-31T09:00:00Z. Without an offset: in `timezone`, or UTC")] = None
    fixed: Annotated[bool | None, about("Whether the date stands still; timers run either way")] = None
    shift: Annotated[Annotated[float, Meta(ge=-1e11, le=1e11)] | None, about("Move it by so many seconds")] = None
    seed: Annotated[Seed, about("Math.random starts from it in each document")] = None
    timezone: Annotated[str | None, about("Such as Asia/Tokyo")] = None
    locale: Annotated[
        Annotated[str, Meta(pattern=r"^[a-zA-Z]{2,3}([-_][a-zA-Z\d]{1,8})*$")] | None, about("Such as de-DE")
    ] = None
    clear: Annotated[bool, about("First go back to the browser's own")] = False


@declare(Spec(name="browser_observe", group=GROUP, read_only=True))
class Observe(BrowserTool, kw_only=True):
    """Show the whole page with each element's box, and if asked, a picture that is not saved."""

    screenshot: bool = False


@declare(Spec(name="browser_flush", group=INTERNAL, read_only=True, needs_page=False))
class Flush(BrowserTool, kw_only=True):
    """Brings the session's checkpoint up to date, also with what no event has told of."""
