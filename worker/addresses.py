"""Plain functions of a page's address."""

from urllib.parse import urlsplit

BLANK = "about:blank"
_OWN_SCHEMES = {"http", "https", "file", "ftp", "blob", "data", "about", "javascript", "filesystem", "view-source"}


def origin_of(url: str) -> str:
    """Empty for anything but a web page."""
    parts = urlsplit(url) if url.startswith(("http://", "https://")) else None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts else ""


def is_for_another_program(url: str) -> bool:
    """Such as tel: or mailto:."""
    scheme = url.partition(":")[0].lower()
    return bool(scheme) and scheme not in _OWN_SCHEMES and not scheme.startswith("chrome")
