"""What a tab's checkpoint must not hold: passwords, secrets and payment cards. Plain functions of plain data."""

import re
from collections import Counter
from collections.abc import Collection

import msgspec

from ...shared.cards import is_card_number
from ..page.drafts import Entry

_WHOLE_NUMBER = re.compile(r"\s*[2-6](?:[ .-]?\d){12,18}\s*")
# Inside a text only the usual lengths count, since many an id has 18 or 19 digits.
_NUMBER_IN_TEXT = re.compile(r"(?<![\w.])(?:[2-6]\d{3}(?:[ +-]?\d{4}){3}|3\d{3}[ +-]?\d{6}[ +-]?\d{5})(?!\w)")
_PRINTED_ON_CARDS = re.compile(r"(?<![a-z])(cv[cv]|csc)2?(?![a-z])", re.IGNORECASE)
_CODE_OR_EXPIRY = re.compile(r"\d{3,4}|\d\d? ?[/.-] ?\d\d(\d\d)?|\d{4}-\d\d")
_GROUP = re.compile(r"\d{4}")


def has_card_number(text: str) -> bool:
    """Narrower than the rule for records, since a number that is wrongly taken for a card is typed work lost."""
    numbers = [text] if _WHOLE_NUMBER.fullmatch(text) else _NUMBER_IN_TEXT.findall(text)
    return any(is_card_number("".join(filter(str.isdecimal, number))) for number in numbers)


def is_printed_on_cards(label: str) -> bool:
    return _PRINTED_ON_CARDS.search(label) is not None


def is_confidential(text: str, secrets: Collection[str]) -> bool:
    return any(secret in text for secret in secrets) or has_card_number(text)


def _forms_with_cards(entries: list[Entry]) -> set[int]:
    """Also by a number that is being spread over several fields."""
    texts = [entry for entry in entries if entry.kind == "text"]
    groups = Counter(entry.form for entry in texts if _GROUP.fullmatch(entry.value or ""))
    forms = {entry.form for entry in texts if entry.privacy == "card" or has_card_number(entry.value or "")}
    return forms | {form for form, count in groups.items() if count >= 4}


def _is_private(entry: Entry, secrets: Collection[str], card_forms: set[int]) -> bool:
    value = entry.value or ""
    if entry.privacy or any(is_confidential(text, secrets) for text in (value, entry.initial, entry.markup)):
        return True
    marks = f"{entry.place.name} {entry.place.id} {entry.place.label}"
    is_of_card = entry.form in card_forms or is_printed_on_cards(marks)
    return entry.kind == "text" and is_of_card and _CODE_OR_EXPIRY.fullmatch(value) is not None


def storable(entries: list[Entry], secrets: Collection[str]) -> list[Entry]:
    """A private field stays in the list with no value, so that its loss can be told."""
    card_forms = _forms_with_cards(entries)
    return [
        msgspec.structs.replace(entry, value=None, markup="", initial="", privacy=entry.privacy or "secret")
        if _is_private(entry, secrets, card_forms)
        else entry
        for entry in entries
    ]
