"""Writes pages that ask nothing of any other host."""

import re
from pathlib import Path
from urllib.parse import quote

POLICY = """<meta http-equiv="Content-Security-Policy" content="default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'">"""
PICTURE = "/picture.svg"
REMOTE_PICTURE = re.compile(
    r"""((?:\b(?:src|img|image|avatar|url|thumbUrl)[=:]\s*\{?|url\()["'`]?)"""
    r"""(?:https?://|/static/images/)(?:\$\{[^}]*\}|[^"'`)\s])*"""
)
REMOTE_RESOURCE = re.compile(
    r"""<link\b[^>]*\bhref=["']?(?:https?:)?//[^>]*>"""
    r"""|<(script|iframe)\b[^>]*\bsrc=["']?(?:https?:)?//[^>]*>\s*</\1>"""
    r"""|@import url\(["']?(?:https?:)?//[^)]*\);?"""
)


def with_local_pictures(source: str) -> str:
    """HTML, CSS or JSX. A stand-in keeps the layout, and components show something else when a picture fails to load."""
    return REMOTE_PICTURE.sub(rf"\1{PICTURE}", source)


def write_page(folder: Path, path: str, html: str) -> str:
    """The policy stops what the patterns miss. Returns the page's URL path."""
    html = with_local_pictures(REMOTE_RESOURCE.sub("", html))
    html, heads = re.subn(r"<head\b[^>]*>", rf"\g<0>{POLICY}", html, count=1)
    if not heads:
        raise ValueError(f"{path} has no <head> to hold the policy")
    (folder / path).write_text(html, "utf-8")
    (folder / PICTURE[1:]).write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="160" height="120"><path d="M0 0h160v120H0z" fill="#9ab"/></svg>'
    )
    return quote(path)


def document(title: str, head: str, body: str, html_class: str = "", body_class: str = "") -> str:
    return f"""<!doctype html>
<html lang="en" class="{html_class}">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>{head}</head>
<body class="{body_class}">{body}</body>
</html>"""


def sections(examples: list[str]) -> str:
    return "\n".join(f'<div style="margin: 24px">{example}</div>' for example in examples)
