"""Keeping passwords, secrets and payment cards out of a record.

Only the field tells whether a typed value is a password. So a value is kept only once a worker has seen its field.
"""

import copy
import os
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any, cast

import msgspec

from ...shared.recording import has_card_number, is_card_field_value, without_cards
from ...shared.replies.masking import MASK, Masker, without_logins
from ...shared.replies.records import Secrets
from ...shared.text import SHORTEST_SECRET, clip
from ...shared.tools import CATALOGUE
from ...shared.traces import Privacy, Trace
from .places import aim_for, typed_places
from .records import UNNAMED, Part

MOST_SECRETS = 100
LONGEST_ARGUMENT = 100_000
_NEVER_KEPT = {
    "proxy_password", "secrets", "totp_seed", "launch_options", "metadata", "headers", "extraHttpHeaders", "definition",
}  # fmt: skip
_VALUES_NEVER_KEPT = {"run_flow": "values", "browser_verify_value": "value"}
_SCRIPTS = {"function", "code", "args", "initScript", "body", "data"}
"""These may spell out a password, which is not known as one until the page has it."""
_KEPT_IF_REFUSED = {
    "url", "ref", "target", "element", "uid", "name", "session", "instance_id", "alias", "profile_alias", "action",
    "filename", "filePath", "paths", "tool", "index", "direction", "secret", "fields", "elements", "steps", "arguments",
}  # fmt: skip
_OUR_WORDS = {
    "tool", "role", "record_role", "kind", "privacy", "focus_privacy", "state", "method", "secret", "action", "button",
    "direction", "type", "format", "position", "profile", "secret_names", "key", "modifiers",
}  # fmt: skip
"""Their values are no page's and no user's. A password such as `secret` must leave them whole."""
_ADDRESSES = {"url", "url_before"}


def of_refused_call(value: Any, depth: int = 0) -> Any:
    """Nothing says what its arguments are, so only those are kept that cannot be a secret."""
    if isinstance(value, dict) and depth < 5:
        items = list(cast(dict[str, Any], value).items())[:50]
        kept = {key: each if key in _KEPT_IF_REFUSED or isinstance(each, bool) else MASK for key, each in items}
        return {clip(key, 100): of_refused_call(each, depth + 1) for key, each in kept.items()}
    if isinstance(value, list) and depth < 5:
        return [of_refused_call(each, depth + 1) for each in cast(list[Any], value)[:50]]
    if isinstance(value, str):  # A list that was sent as text may hold anything.
        return MASK if value.lstrip().startswith(("{", "[{")) else clip(value, 2_000)
    return value if isinstance(value, int | float) else None


class Confidences:
    """The secrets that one session is known to have used. They are in memory only."""

    def __init__(self) -> None:
        self._known = Secrets()
        self._typed: deque[str] = deque(maxlen=MOST_SECRETS)
        self._mask = Masker(self._known)
        self._marks: dict[str, str] = {}
        self._card_url: str | None = None

    def learn(self, secrets: Secrets, others: Iterable[str] = ()) -> bool:
        """Whether one is new. A password that its page showed is masked too, unless it may be an ordinary word."""
        known = self._known
        words = [word for word in secrets.words if word.isalpha() or len(word) < 2 * SHORTEST_SECRET]
        passwords = [each for each in (*secrets.passwords, *secrets.words, *others, *self._typed) if each not in words]
        merged = Secrets(
            accounts=_latest(known.accounts, secrets.accounts),
            passwords=_latest(known.passwords, passwords),
            words=_latest(known.words, words),
        )
        self._typed.clear()
        if merged == known:
            return False
        self._known = merged
        self._mask = Masker(merged)
        return True

    def part(
        self, tool: str, arguments: dict[str, Any], trace: Trace | None, named: Mapping[str, str], *, has_ended: bool
    ) -> Part:
        """`named` has the name of each named secret, by what stands for it in the arguments."""
        hidden = {*_NEVER_KEPT, _VALUES_NEVER_KEPT.get(tool), *(() if has_ended else _SCRIPTS)}
        if CATALOGUE[tool].spec.group == "storage":
            hidden.add("value")
        kept = {key: MASK if key in hidden else copy.deepcopy(value) for key, value in arguments.items()}
        places = typed_places(tool, kept)
        texts = [text for place in places for text in place.texts]
        if trace and (any(map(has_card_number, texts)) or has_card_number("".join(filter(str.isdecimal, texts)))):
            self._card_url = trace.url_before
        names: dict[int, str] = {}
        for number, place in enumerate(places):
            privacy = _privacy(trace, place.given)
            has_card = trace and trace.url_before == self._card_url and any(map(is_card_field_value, place.texts))
            name = next((named[text] for text in place.texts if text in named), None)
            if privacy == "secret" and not name and place.key != "key":
                self._typed.extend(text for text in place.texts if len(text) >= SHORTEST_SECRET)
            if any(place.texts) and (name or has_card or privacy != "public"):
                if place.key != "key" and trace:
                    names[number] = name or self._mark_of(place.texts[0])
                place.holder[place.key] = MASK
        cut = {key: clip(value, LONGEST_ARGUMENT) if isinstance(value, str) else value for key, value in kept.items()}
        return Part(tool=tool, arguments=cut, secret_names=names, trace=trace)

    def _mark_of(self, secret: str) -> str:
        """So that a flow has one parameter for a password that is typed twice, and two for two passwords."""
        if len(self._marks) >= MOST_SECRETS:
            self._marks.clear()
        return self._marks.setdefault(secret, UNNAMED + os.urandom(4).hex())

    def scrubbed(self, record: bytes) -> bytes:
        """From JSON to JSON. Most records have nothing to hide, which one search of the whole tells."""
        text = record.decode()
        if without_cards(self._mask.field(text)) == text:
            return record
        return msgspec.json.encode(self._scrubbed(msgspec.json.decode(record)))

    def text(self, text: str) -> str:
        return without_cards(without_logins(self._mask.page_text(text)))

    def _scrubbed(self, value: Any, key: str = "") -> Any:
        if key in _OUR_WORDS:
            return value
        if isinstance(value, str) and key in _ADDRESSES:
            address, mark, query = value.partition("?")
            return self.text(address + mark + self._mask.field(query))
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, int) and has_card_number(str(value)):
            return MASK
        if isinstance(value, list):
            return [self._scrubbed(each) for each in cast(list[Any], value)]
        if isinstance(value, dict):
            return {name: self._scrubbed(each, name) for name, each in cast(dict[str, Any], value).items()}
        return value


def _latest(known: list[str], new: list[str]) -> list[str]:
    return list(dict.fromkeys([*known, *new]))[-MOST_SECRETS:]


def _privacy(trace: Trace | None, given: tuple[str, str] | None) -> Privacy:
    if not trace:
        return "unknown"
    if given is None:
        return trace.focus_privacy
    aim = aim_for(trace, given)
    if aim and aim.privacy == "unknown" and (trace.is_done or aim.is_filled):
        return "public"
    return aim.privacy if aim else "unknown"
