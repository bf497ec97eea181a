"""Cookies from a `cookies.txt`, or from the JSON of a cookie extension, in Playwright's form."""

import json
import math
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from ...shared.errors import Code, FleetError
from ...shared.text import quote
from ..spreadsheets import refusal, text_of

Json = dict[str, Any]
MOST_COOKIES = 10_000
LATEST_EXPIRY = 253_402_300_799
_HTTP_ONLY = "#httponly_"
_FLAG = {"true": True, "1": True, "false": False, "0": False, "": False}
_SAME_SITE = {"strict": "Strict", "none": "None", "no_restriction": "None"}
_DOMAIN = re.compile(r"\.?[\w-]+(\.[\w-]+)*\.?|\[[\da-f:.]+\]")
_OTHER_KEYS = {
    "expirationdate": "expires", "expiry": "expires", "host": "domain", "issecure": "secure", "ishttponly": "httponly",
    # Those of Cookie Quick Manager.
    "hostraw": "domain", "nameraw": "name", "contentraw": "value", "pathraw": "path", "expiresraw": "expires",
    "sendforraw": "secure", "httponlyraw": "httponly", "samesiteraw": "samesite", "thisdomainonlyraw": "hostonly",
}  # fmt: skip


@dataclass(frozen=True)
class Found:
    place: str
    """Such as `line 3`."""
    cookie: Json

    @property
    def has_expired(self) -> bool:
        return -1 < self.cookie["expires"] < time.time()


def read_cookies(path: Path) -> list[Found]:
    """Of two with one name and place, the later."""
    text, _ = text_of(path, None, is_confidential=True, keeps_forms=True)
    found: dict[str, Found] = {}
    for place, fields in _of_json(text, path) if re.match(r"\s*(\{|\[\s*[]{])", text) else _of_lines(text, path):
        try:
            cookie = _cookie(fields)
        except ValueError as error:
            raise refusal(f"The cookie at {place} of {path} {error}. Correct or delete it.") from None
        found[json.dumps([cookie.get(key) for key in ("name", "domain", "path", "partitionKey")])] = Found(
            place, cookie
        )
    if not found:
        raise refusal(f"{path} has no cookie. Export them again, while the site is open.")
    if len(found) > MOST_COOKIES:
        raise FleetError(Code.TOO_LARGE, f"{path} has more than {MOST_COOKIES:,} cookies. Export those of fewer sites.")
    return list(found.values())


def _of_json(text: str, path: Path) -> Iterator[tuple[str, Json]]:
    try:
        data: Any = json.loads(text)
    except json.JSONDecodeError as error:
        raise refusal(f"Line {error.lineno} of {path} is not JSON: {error.msg}. Export it again.") from None
    except RecursionError:
        raise refusal(f"{path} is nested too deeply to hold cookies.") from None
    if isinstance(data, dict):
        whole = cast(Json, data)
        data = whole.get("cookies", [whole] if "name" in whole else None)
    if not isinstance(data, list):
        raise refusal(f"{path} has no list of cookies. If it is encrypted, export it again without a password.")
    for number, entry in enumerate(cast(list[Any], data), 1):
        keys = (
            {re.sub(r"[\W_]", "", key).lower(): value for key, value in cast(Json, entry).items()}
            if isinstance(entry, dict)
            else {}
        )
        yield f"place {number}", keys | {_OTHER_KEYS[key]: value for key, value in keys.items() if key in _OTHER_KEYS}


def _of_lines(text: str, path: Path) -> Iterator[tuple[str, Json]]:
    """Editors turn tabs into spaces, and drop the last one of a cookie that has no value."""
    for number, written in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        line = written.strip()
        is_http_only = line.lower().startswith(_HTTP_ONLY)
        if not line or (line.startswith("#") and not is_http_only):
            continue
        line = line[len(_HTTP_ONLY) :] if is_http_only else line
        parts = line.split("\t", 6) if line.count("\t") >= 5 else line.split(None, 6)
        if len(parts) < 6:
            form = "domain, subdomains, path, secure, expiry, name and value"
            raise refusal(f"Line {number} of {path} is no cookie: it needs {form}, with tabs between them.")
        domain, subdomains, cookie_path, secure, expires, name, value = (each.strip() for each in [*parts, ""][:7])
        fields = {"domain": domain, "path": cookie_path, "secure": secure, "expires": expires, "name": name}
        yield f"line {number}", {**fields, "value": value, "httponly": is_http_only, "subdomains": subdomains}


def _flag(fields: Json, name: str) -> bool:
    written = str(fields.get(name) or "").lower()
    if written not in _FLAG:
        raise ValueError(f"has neither TRUE nor FALSE for `{name}`")
    return _FLAG[written]


def _expiry(fields: Json) -> float:
    written = fields.get("expires")
    if _flag(fields, "session") or not written or str(written).lower() == "session":
        return -1
    try:
        seconds = float(written)
    except (ValueError, TypeError):
        try:
            moment = datetime.fromisoformat(str(written))
        except ValueError:
            raise ValueError("has an expiry that is neither seconds since 1970 nor a date") from None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not math.isfinite(seconds) or seconds <= 0:
        return -1
    if 1e16 < seconds < 1e18:  # Chrome's own: microseconds since 1601.
        seconds = seconds / 1e6 - 11_644_473_600
    return min(seconds / 1000 if seconds > 1e12 else seconds, LATEST_EXPIRY)


def _domain(fields: Json) -> str:
    written = str(fields.get("domain") or fields.get("url") or "").strip().lower()
    domain = re.sub(r"^https?://|(:\d+)?(/.*)?$", "", written)
    if not _DOMAIN.fullmatch(domain):
        raise ValueError(f"has no valid domain, but {quote(written, 40)}")
    host = domain.lstrip(".").encode("idna").decode()
    if re.fullmatch(r"[\d.]+|\[.*|[^.]+", host):  # Neither an address nor `localhost` has subdomains.
        return host
    if fields.get("hostonly") is not None:
        return host if _flag(fields, "hostonly") else f".{host}"
    return f".{host}" if _flag(fields, "subdomains") or domain.startswith(".") else host


def _cookie(fields: Json) -> Json:
    for name in ("name", "value"):
        if not isinstance(fields.get(name), str | int):
            raise ValueError(f"has no `{name}`")
    name = str(fields["name"])
    is_secure = _flag(fields, "secure") or name.lower().startswith(("__secure-", "__host-"))
    same_site = _SAME_SITE.get(str(fields.get("samesite") or "").lower(), "Lax")
    domain = _domain(fields)
    cookie = {
        "name": name,
        "value": str(fields["value"]),
        "domain": domain.lstrip(".") if name.lower().startswith("__host-") else domain,
        "path": str(fields.get("path") or "/"),
        "expires": _expiry(fields),
        "httpOnly": _flag(fields, "httponly"),
        "secure": is_secure,
        # Firefox says "no_restriction" of one that says nothing, and Chromium takes that only with `secure`.
        "sameSite": "Lax" if same_site == "None" and not is_secure else same_site,
    }
    return {**cookie, "partitionKey": fields["partitionkey"]} if fields.get("partitionkey") else cookie
