"""A result as the journal may keep it: with no password, secret or card data, even where its caller may see them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, cast

import msgspec

from .cards import is_card_number
from .errors import Code
from .outcomes import Facts, RecordedReply, describe
from .replies.layout import render
from .replies.masking import MASK, Masker
from .replies.records import Action, Changes, Excerpt, Failure, PageSnapshot, Secrets, ShownLine, StepResult, phrase
from .replies.structured import structured
from .settings import ClientSettings

UNCERTAIN = (Code.OUTCOME_UNKNOWN, Code.TIMEOUT)
"""After these, a caller does not know how far an action got."""
_DIGIT_GROUPS = re.compile(r"\d(?:(?:[ .+-]|%20)?\d){12,}")
_GROUP = re.compile(r"\d+")
_CARD_FIELD_VALUE = re.compile(r"\d{3,4}|\d\d ?/ ?\d\d(?:\d\d)?|\d(?:[ -]?\d){11,18}")
"""A security code, a group of a number that is split over fields, an expiry date, or a whole number."""
_FIELDS = ("textbox", "spinbutton")


def _without_card(run: re.Match[str]) -> str:
    """A card number may stand beside other numbers, such as its expiry date."""
    groups = _GROUP.findall(run[0].replace("%20", " "))
    for start in range(len(groups)):
        digits = ""
        for group in groups[start : start + 19]:
            digits += group
            if len(digits) >= 13 and is_card_number(digits):
                return MASK
    return run[0]


def without_cards(text: str) -> str:
    return _DIGIT_GROUPS.sub(_without_card, text)


def has_card_number(text: str) -> bool:
    return without_cards(text) != text


def is_card_field_value(text: str) -> bool:
    return _CARD_FIELD_VALUE.fullmatch(text) is not None


def _scrubbed(value: Any, mask: Masker, *, has_own_keys: bool = True) -> Any:
    """The keys of a `result` are a script's, and all others ours."""
    match value:
        case str():
            return without_cards(mask.page_text(value))
        case int() if is_card_number(str(abs(value))):
            return MASK
        case list():
            return [_scrubbed(each, mask, has_own_keys=has_own_keys) for each in cast(list[Any], value)]
        case dict() if has_own_keys:
            items = cast(dict[str, Any], value).items()
            return {key: _scrubbed(each, mask, has_own_keys=key != "result") for key, each in items}
        case dict():
            items = cast(dict[str, Any], value).items()
            return {_scrubbed(key, mask): _scrubbed(each, mask, has_own_keys=False) for key, each in items}
        case _:
            return value


def without_cards_in(values: dict[str, Any]) -> dict[str, Any]:
    return _scrubbed(values, Masker(Secrets()), has_own_keys=False)


def scrubbed(reply: RecordedReply, secrets: Secrets) -> RecordedReply:
    mask = Masker(secrets)
    return RecordedReply(text=_scrubbed(reply.text, mask), code=reply.code, data=_scrubbed(reply.data, mask))


def masked_facts(facts: Facts, secrets: Secrets) -> Facts:
    mask = Masker(secrets)
    requests = [msgspec.structs.replace(each, url=mask.field(each.url)) for each in facts.requests]
    return msgspec.structs.replace(facts, requests=requests)


def _without_card_fields(lines: Iterable[ShownLine]) -> list[ShownLine]:
    kept: list[ShownLine] = []
    for line in lines:
        if line.role in _FIELDS and is_card_field_value(line.text):
            kept.append(msgspec.structs.replace(line, text=MASK))
        elif line.cells:
            kept.append(msgspec.structs.replace(line, cells=[_without_card_fields(cell) for cell in line.cells]))
        else:
            kept.append(line)
    return kept


def _part_to_keep(part: Any) -> Any:
    if isinstance(part, PageSnapshot | Changes | Excerpt):
        return msgspec.structs.replace(part, lines=_without_card_fields(part.lines))
    return part


def is_uncertain(result: StepResult, facts: Facts) -> bool:
    return bool(result.failure and result.failure.code in UNCERTAIN and facts.input != "not_sent")


def with_facts(result: StepResult, facts: Facts) -> StepResult:
    """A failure whose outcome is unknown says what is known."""
    if not (result.failure and is_uncertain(result, facts)):
        return result
    message = phrase("{problem} {facts}", problem=result.failure.message, facts=describe(facts))
    return msgspec.structs.replace(result, failure=Failure(result.failure.code, message))


def data_of(result: StepResult, facts: Facts, settings: ClientSettings, notices: Sequence[str]) -> dict[str, Any]:
    data = structured(result, settings.tools, settings.max_reply, notices)
    if is_uncertain(result, facts):
        data["outcome"] = msgspec.to_builtins(facts)
    return data


def recorded_reply(
    result: StepResult, facts: Facts, settings: ClientSettings, notices: Sequence[str] = ()
) -> RecordedReply:
    kept = for_the_record(with_facts(result, facts))
    text = render(kept, settings.tools, settings.max_reply, notices)
    if result.images:
        text += "\nIts pictures were not recorded."
    code = result.failure and result.failure.code
    return scrubbed(RecordedReply(text=text, code=code, data=data_of(kept, facts, settings, notices)), result.secrets)


def for_the_record(result: StepResult) -> StepResult:
    """Without what may be card data, and without keys that spell a password. Most results have neither."""
    entries = [_part_to_keep(entry) for entry in result.entries]
    if any(trace.focus_privacy in ("secret", "card") for trace in result.traces):
        pressed = Action("pressed", None, {"key": MASK})
        entries = [pressed if isinstance(each, Action) and each.kind == "pressed" else each for each in entries]
    parts = {"entries": entries, "output": _part_to_keep(result.output), "view": _part_to_keep(result.view)}
    is_whole = all(getattr(result, name) == part for name, part in parts.items())
    return result if is_whole else msgspec.structs.replace(result, **parts)
