"""From a proxy as it was typed to Playwright's settings."""

import re
from urllib.parse import quote, unquote, urlsplit

from .errors import Code, FleetError

_SCHEMES = ("http", "https", "socks4", "socks5")
_AS_SELLERS_LIST_IT = re.compile(r"((?:[\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}):([^:]*):(.*)")
_ENDS_IN_PLACE = re.compile(r"@(?:[\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}/?$")


def proxy_settings(
    server: str, username: str | None = None, password: str | None = None, bypass: str | None = None
) -> dict[str, str]:
    """A login in the address is moved to its own fields. No error repeats the address, which may hold a password."""
    scheme, _, rest = server.strip().partition("://") if "://" in server else ("http", "", server.strip())
    scheme = scheme.lower().replace("socks5h", "socks5")
    if (listed := _AS_SELLERS_LIST_IT.fullmatch(rest)) and not _ENDS_IN_PLACE.search(rest):
        rest = f"{quote(listed[2], safe='')}:{quote(listed[3], safe='')}@{listed[1]}"
    # Not left to urlsplit: people paste passwords with / and # in them.
    login, _, place = rest.rpartition("@")
    try:
        parts = urlsplit(f"//{place}")
        usable = (
            scheme in _SCHEMES and parts.hostname and parts.port != 0 and not parts.path.strip("/") and " " not in place
        )
    except ValueError:
        parts, usable = None, False
    if not (usable and parts):
        form = "Write it as http://host:port, http://user:password@host:port or host:port:user:password"
        form += f"; the schemes are {', '.join(_SCHEMES)}."
        raise FleetError(Code.INVALID_ARGUMENT, f"The proxy's address is not valid. {form}")
    name, _, secret = login.partition(":")
    username, password = username or unquote(name), password or unquote(secret)
    if scheme.startswith("socks") and (username or password):
        advice = "Use its HTTP port, or a local relay that holds the login."
        raise FleetError(Code.INVALID_ARGUMENT, f"Chromium cannot log in to a SOCKS proxy. {advice}")
    settings = {"server": f"{scheme}://{parts.netloc}", "username": username, "password": password, "bypass": bypass}
    return {key: value for key, value in settings.items() if value}
