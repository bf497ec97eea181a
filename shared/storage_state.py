"""Playwright's storage state format, to and from a checkpoint's entries."""

import json
from typing import Any, Literal

import msgspec
from msgspec import Struct

from . import databases
from .errors import Code, FleetError
from .wire import COOKIES, Entries, cookie_identity

MOST_BYTES = 256 * 2**20
Json = dict[str, Any]
_CROSS_SITE = "_crHasCrossSiteAncestor"


class _Partition(Struct):
    """As DevTools and Puppeteer write it."""

    topLevelSite: str = ""
    sourceOrigin: str = ""
    hasCrossSiteAncestor: bool = True


class _Cookie(Struct, kw_only=True):
    name: str
    value: str
    domain: str
    path: str = "/"
    expires: float = -1
    httpOnly: bool = False
    secure: bool = False
    sameSite: Literal["Strict", "Lax", "None"] = "Lax"
    partitionKey: str | _Partition | None = None
    cross_site: bool = msgspec.field(default=True, name=_CROSS_SITE)


class _Item(Struct):
    name: str
    value: str


class _Index(Struct):
    name: str


class _Store(Struct):
    name: str
    records: list[Json] = []
    indexes: list[_Index] = []


class _Database(Struct):
    name: str
    version: int
    stores: list[_Store] = []


class _Origin(Struct):
    origin: str
    localStorage: list[_Item] = []
    indexedDB: list[_Database] | None = None


class _State(Struct):
    cookies: list[_Cookie] | None = None
    origins: list[_Origin] | None = None


def cookie_key(cookie: Json) -> str:
    """A site's own partition and that of its frames within other sites hold different cookies."""
    own_partition = ["same-site"] if cookie.get(_CROSS_SITE) is False else []
    return json.dumps([*cookie_identity(cookie), *own_partition])


def _plain(cookie: _Cookie) -> Json:
    plain: Json = msgspec.to_builtins(cookie)
    if isinstance(partition := cookie.partitionKey, _Partition):
        plain["partitionKey"] = partition.topLevelSite or partition.sourceOrigin
        plain[_CROSS_SITE] = partition.hasCrossSiteAncestor
    if not plain["partitionKey"]:
        del plain["partitionKey"], plain[_CROSS_SITE]
    return plain


def _web_origin(written: str) -> str:
    """As the browser spells it. Empty for any other kind of origin."""
    scheme, _, rest = written.lower().partition("://")
    default_port = {"http": ":80", "https": ":443"}.get(scheme)
    return f"{scheme}://{rest.partition('/')[0].removesuffix(default_port)}" if default_port else ""


def _read(path: str, data: bytes) -> tuple[Json, _State]:
    try:
        written = json.loads(data)
        state = msgspec.convert(written, _State, strict=False)
        if written and state.cookies is None and state.origins is None:
            raise ValueError("it has neither `cookies` nor `origins`")
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        problem = f"{path} is not a Playwright storage state: {error}. It was left untouched."
        raise FleetError(Code.STORAGE_ERROR, f"{problem} Repair it, or name another file.") from None
    return written, state


def parse(path: str, data: bytes) -> Entries:
    written, state = _read(path, data)
    entries = {COOKIES: {cookie_key(cookie): json.dumps(cookie) for cookie in map(_plain, state.cookies or [])}}
    for each, as_written in zip(state.origins or [], written.get("origins") or [], strict=True):
        if origin := _web_origin(each.origin):
            items = entries.setdefault(origin, {})
            items.update({json.dumps(item.name): json.dumps(item.value) for item in each.localStorage})
            if each.indexedDB is not None:
                entries[databases.PREFIX + origin] = databases.to_items(as_written["indexedDB"])
    return entries


def dump(entries: Entries, replacing: bytes = b"") -> bytes:
    """What the file that it is `replacing` has, and a checkpoint cannot hold, is carried over."""
    try:
        written, state = _read("", replacing or b"{}")
    except FleetError:  # It is some other file, which the caller has chosen to overwrite.
        written, state = {}, _State()
    cookies = _cookies(entries, list(zip(state.cookies or [], written.get("cookies") or [], strict=True)))
    origins = _origins(entries, written.get("origins") or [])
    return json.dumps({**written, "cookies": cookies, "origins": origins}, indent=2).encode()


def _cookies(entries: Entries, before: list[tuple[_Cookie, Json]]) -> list[Json]:
    old = {cookie_key(_plain(cookie)): as_written for cookie, as_written in before}
    cookies = [json.loads(cookie) for cookie in entries.get(COOKIES, {}).values()]
    return [{**old.get(cookie_key(cookie), {}), **cookie} for cookie in cookies]


def _origins(entries: Entries, before: list[Json]) -> list[Json]:
    old = {_web_origin(each["origin"]): each for each in before}
    names = dict.fromkeys([*old, *(name.removeprefix(databases.PREFIX) for name in entries)])
    origins = [_origin(entries, origin, old.get(origin, {})) for origin in names if origin]
    not_empty = [each for each in origins if each["localStorage"] or len(each) > 2]
    return [*not_empty, *(each for each in before if not _web_origin(each["origin"]))]


def _origin(entries: Entries, origin: str, before: Json) -> Json:
    old_items = {item["name"]: item for item in before.get("localStorage", [])}
    pairs = [(json.loads(key), json.loads(value)) for key, value in entries.get(origin, {}).items()]
    local = [{**old_items.get(name, {}), "name": name, "value": value} for name, value in pairs]
    now = {**before, "origin": origin, "localStorage": local}
    if items := entries.get(databases.PREFIX + origin):
        listed: list[Json] = before.get("indexedDB") or []
        old = {each["name"]: each for each in listed}
        saved = {each["name"]: {**old.get(each["name"], {}), **each} for each in databases.from_items(items)}
        incomplete = databases.of_kind(items, "lost").keys() & old.keys()
        now["indexedDB"] = list({**saved, **{name: old[name] for name in incomplete}}.values())
    return now
