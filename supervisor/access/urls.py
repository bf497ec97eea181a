"""From an address as it was typed to one that the caller may open."""

import re
from urllib.parse import urlsplit

from ...shared import system
from ...shared.errors import Code, FleetError
from ...shared.text import quote
from .files import FileAccess
from .grants import refusal

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+([/?#]|$))", re.IGNORECASE)
_LOCAL = re.compile(r"([\w.-]*localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?([/?#]|$)", re.IGNORECASE)
_CONTROL_AND_SPACE = "".join(map(chr, range(33)))


def complete(written: str) -> str:
    """Cleans an address as the browser would, so that what is checked is what is opened."""
    url = re.sub(r"[\t\r\n]", "", written).strip(_CONTROL_AND_SPACE).strip()
    if not (scheme := _SCHEME.match(url)):
        if not re.match(r"[\w\[][^\s/]*(/|$)", url):
            advice = "Give one such as https://example.com, or file:///path for a local file."
            raise FleetError(Code.INVALID_ARGUMENT, f"{quote(written)} is not a URL. {advice}")
        return f"{'http' if _LOCAL.match(url) else 'https'}://{url}"
    name, rest = scheme[1].lower(), url[len(scheme[1]) + 1 :]
    if name == "view-source" and rest.lower().lstrip().startswith(name):
        raise FleetError(Code.INVALID_ARGUMENT, "Give view-source: only once.")
    return f"{name}:{complete(rest) if name == 'view-source' else rest}"


def checked_url(written: str, files: FileAccess) -> str:
    url = complete(written)
    if files.confined and not (url.startswith(("http:", "https:")) or url == "about:blank"):
        raise refusal("open any address but http, https and about:blank")
    if (local := url.removeprefix("view-source:")).startswith("file:"):
        try:
            parts = urlsplit(local.replace("\\", "/"))
        except ValueError:
            parts = None
        if not parts or parts.netloc not in ("", "localhost") or not parts.path.startswith("/"):
            raise FleetError(
                Code.INVALID_ARGUMENT, f"{quote(written)} names no local file. Write file:///absolute/path."
            )
        # The browser drops `..` before the system follows a link, and Python after: only one reading may exist.
        if re.search(r"/(\.|%2e){2}(/|$)", parts.path, re.IGNORECASE):
            raise FleetError(Code.FORBIDDEN, f"{quote(written)} has `..` in its path. Give the file's own path.")
        files.checked(system.path_in_url(parts.path), writing=False)
    return url
