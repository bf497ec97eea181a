"""Plain functions of a page's address."""

from urllib.parse import urlsplit

BLANK = "about:blank"


def origin_of(url: str) -> str:
    """Empty for anything but a web page."""
    parts = urlsplit(url) if url.startswith(("http://", "https://")) else None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts else ""
