"""A supervisor of the first release serves only its own version, and ignores a flag that it does not know."""

import msgspec

VERSION = "0.1.0"
_HARMLESS_FLAGS = {
    "profile", "session", "tools", "caps", "isolated", "user_data_dir", "storage_state", "cdp_endpoint", "extension",
    "browser", "headless", "executable_path", "sandbox", "viewport_size", "device", "user_agent", "init_script",
    "ignore_https_errors", "block_service_workers", "grant_permissions", "chrome_arg", "proxy_server", "proxy_bypass",
    "allowed_origins", "blocked_origins", "block_resources", "output_dir", "allow_path",
    "allow_unrestricted_file_access", "timeout_call", "timeout_action", "timeout_navigation", "timeout_settle",
    "max_reply", "structured",
}  # fmt: skip
"""Those that it has, and `structured`, without which a client reads the text."""


class Flags(msgspec.Struct):
    """Those that a client of any version has set."""

    settings: dict[str, msgspec.Raw] = {}


def can_serve(client: msgspec.Raw) -> bool:
    return msgspec.json.decode(client, type=Flags).settings.keys() <= _HARMLESS_FLAGS
