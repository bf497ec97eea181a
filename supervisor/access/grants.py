"""What a caller may do. Local clients and admin tokens may do everything."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from ...shared.errors import Code, FleetError
from ...shared.text import quote

if TYPE_CHECKING:
    from ...shared.tools import Tool  # The shim imports this module, and has no use for the catalogue.

AGENT_LAUNCH_OPTIONS = frozenset({
    "color_scheme", "contrast", "device_scale_factor", "forced_colors", "geolocation", "has_touch", "headless",
    "is_mobile", "locale", "reduced_motion", "screen", "timezone_id", "user_agent", "viewport",
})  # fmt: skip


class Grants(Struct, frozen=True, kw_only=True):
    admin: bool = False
    profiles: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    """Empty stands for every tool that is open to agent tokens."""

    extension: bool = False
    private_network: bool = False
    no_scripts: bool = False

    @property
    def allows_extension(self) -> bool:
        return self.admin or self.extension

    def check_extension(self) -> None:
        if not self.allows_extension:
            raise refusal("use the paired Chrome")

    def allows_tool(self, tool: "type[Tool]") -> bool:
        closed = tool.spec.admin or (self.no_scripts and tool.spec.reveals)
        return self.admin or (not closed and (not self.tools or tool.spec.name in self.tools))

    def allows_profile(self, alias: str) -> bool:
        return self.admin or alias.casefold() in (granted.casefold() for granted in self.profiles)

    def check_tool(self, tool: "type[Tool]") -> None:
        if not self.allows_tool(tool):
            raise refusal(f"use {tool.spec.name}")

    def check_profile(self, alias: str) -> None:
        if not self.allows_profile(alias):
            raise refusal(f"use the profile {quote(alias, 80)}")

    def check_launch_options(self, names: Iterable[str]) -> None:
        if not self.admin and (closed := sorted(set(names) - AGENT_LAUNCH_OPTIONS)):
            raise refusal(f"set {', '.join(closed)} at launch, only {', '.join(sorted(AGENT_LAUNCH_OPTIONS))}")


EVERYTHING = Grants(admin=True)


def refusal(what: str) -> FleetError:
    return FleetError(Code.FORBIDDEN, f"This token may not {what}. Ask the operator for one that may.")
