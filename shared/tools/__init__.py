"""The tool catalogue."""

from ..errors import Code, FleetError
from ..settings import ClientSettings
from . import browser, capabilities, devtools, episodes, management
from .base import CATALOGUE, DEVTOOLS, SEE_TOOLS, BrowserTool, SessionTool, Tool

__all__ = [
    "CATALOGUE",
    "DEVTOOLS",
    "BrowserTool",
    "SessionTool",
    "Tool",
    "browser",
    "capabilities",
    "devtools",
    "episodes",
    "management",
]


def _groups(settings: ClientSettings) -> list[str]:
    return [*([DEVTOOLS] if settings.tools == "devtools" else ["browser", management.GROUP]), *settings.caps]


def _is_chosen(tool: type[Tool], settings: ClientSettings) -> bool:
    return not settings.tool or any(CATALOGUE.get(name) is tool for name in settings.tool)


def served(settings: ClientSettings) -> list[type[Tool]]:
    groups = _groups(settings)
    return [
        tool for tool in dict.fromkeys(CATALOGUE.values()) if tool.spec.group in groups and _is_chosen(tool, settings)
    ]


def listed(settings: ClientSettings) -> list[type[Tool]]:
    return [tool for tool in served(settings) if tool.spec.is_listed or settings.tool]


def check_served(tool: type[Tool], settings: ClientSettings) -> None:
    """Management tools answer under either vocabulary, since some errors name them."""
    if (group := tool.spec.group) not in (management.GROUP, *_groups(settings)):
        flag = {DEVTOOLS: "--tools devtools", "browser": "--tools playwright"}.get(group, f"--caps {group}")
        raise FleetError(Code.UNKNOWN_TOOL, f"{tool.spec.name} is not served. Start browserfleet with {flag}.")
    if not _is_chosen(tool, settings):
        raise FleetError(Code.UNKNOWN_TOOL, f"{tool.spec.name} is not served: --tool does not name it. {SEE_TOOLS}")
