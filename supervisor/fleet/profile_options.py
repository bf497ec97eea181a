"""The launch options that a profile has of its own, so that a site meets the same browser each time."""

import json
from typing import Any

from ..link import Client
from ..store.profiles import Profile
from .plan import flag_options

KEPT = (
    "timezone_id", "locale", "user_agent", "viewport", "screen", "device_scale_factor", "is_mobile", "has_touch",
)  # fmt: skip
"""These stay with a profile once it has been launched with them."""


def own_options(profile: Profile) -> dict[str, Any]:
    """Those that it was given, with sealed passwords."""
    return json.loads(profile.launch_options or "{}")


def kept_options(profile: Profile) -> dict[str, Any]:
    return json.loads(profile.kept_options or "{}")


def options_of(profile: Profile, client: Client) -> dict[str, Any]:
    """What it was given wins over a client's flags, and those over what it has merely kept."""
    flags = flag_options(client.settings)
    kept = {name: value for name, value in kept_options(profile).items() if name not in flags}
    if client.settings.device:
        kept = {name: value for name, value in kept.items() if name in ("timezone_id", "locale")}
    return {**kept, **own_options(profile)}


def after_launch(profile: Profile, options: dict[str, Any]) -> str | None:
    """Its `kept_options`."""
    kept = {**kept_options(profile), **{name: value for name, value in options.items() if name in KEPT}}
    return json.dumps(kept) if kept else None
