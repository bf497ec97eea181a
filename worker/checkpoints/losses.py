"""Comparing a page with its draft, after that has been put back. Plain functions of plain data."""

import json
from collections.abc import Collection

from ...shared.replies.records import Phrase, phrase
from ..page.drafts import Draft, Entry, FieldState

_TEXTS = ("text", "rich", "code")
_NOT_FOUND = FieldState(is_found=False)


def holds(entry: Entry, state: FieldState) -> bool:
    if entry.value is None or state.held is None or not state.has_shape:
        return False
    # Editors differ from their own markup in empty lines at the end.
    return state.held.rstrip() == entry.value.rstrip() if entry.kind == "rich" else state.held == entry.value


def _named(entry: Entry) -> Phrase:
    place = entry.place
    name = place.label or place.name or place.id
    named = phrase("{name:q80}", name=name) if name else phrase("a field with no name")
    return (
        phrase("{named} in {record:q80}", named=named, record=place.record)
        if place.twins > 1 and place.record
        else named
    )


def _shown_value(entry: Entry) -> str:
    is_list = entry.value and entry.kind in ("select", "dropdown")
    return ", ".join(json.loads(entry.value or "")) if is_list else entry.value or ""


def _loss_of_value(entry: Entry, state: FieldState) -> str:
    if entry.privacy:
        return "{field} is not stored, since it may hold a password, a secret or a card's details"
    if entry.kind == "file":
        return "{field} has lost its files"
    if entry.value is None:
        return "{field} did not tell its whole text"
    if not state.is_found:
        return "{field} is not on the page, and held {value:q80}"
    if not state.has_shape and holds(entry, FieldState(is_found=True, held=state.held)):
        return "{field} has lost some of its formatting"
    return "{field} did not take {value:q80} back"


def _loss_of(entry: Entry, first: FieldState, state: FieldState) -> str:
    """A template, or nothing if the field is as it was or no longer matters."""
    was_shown = entry.presence == "shown"
    if not (was_shown or state.is_shown):
        is_done_with = entry.is_sent or state.is_remembered or entry.source == "page"
        is_passing = entry.presence == "removed" and (entry.kind not in _TEXTS or entry.value == "")
        return "" if is_done_with or is_passing or holds(entry, state) else _loss_of_value(entry, state)
    if not holds(entry, state):
        is_pages_own = entry.source == "page" and state.is_found and state.held != entry.initial
        return "" if is_pages_own and not entry.privacy else _loss_of_value(entry, state)
    if not was_shown:
        return "the page is back at {field}, which it had put away" + (" and may have sent" if entry.is_sent else "")
    if not state.is_shown:
        return "{field} has its value, but is no longer on show"
    # A beginning of the text is what an autosave has left.
    is_expected = first.held == entry.initial or bool(first.held and (entry.value or "").startswith(first.held))
    if entry.kind == "text" and entry.source == "agent" and not is_expected and not holds(entry, first):
        return "{field} has its value, but the page came back with another in it, and may be about something else"
    return ""


def losses_of(
    draft: Draft, first: dict[int, FieldState], states: list[FieldState], refilled: Collection[int]
) -> list[Phrase]:
    """`first` is how each field was when it was first found, by its entry's number, and `states` how they are now."""
    losses: list[Phrase] = []
    filled_by_page: list[str | Phrase] = []
    for entry, state in zip(draft.entries, states, strict=True):
        before = first.get(entry.number, _NOT_FOUND)
        if template := _loss_of(entry, before, state):
            losses.append(phrase(template, field=_named(entry), value=_shown_value(entry)))
        elif entry.source == "page" and state.is_shown and entry.number in refilled:
            filled_by_page.append(_named(entry))
    # One such field is a counter or a picker's. Several are a record that the page had loaded.
    if len(filled_by_page) > 1:
        template = "{fields} have their values, but the page had filled them in, and may have forgotten from what"
        losses.append(phrase(template, fields=filled_by_page[:5]))
    if draft.is_overfull:
        losses.append(phrase("more fields were changed than are saved"))
    return losses


def all_lost(draft: Draft) -> list[Phrase]:
    """For a document that has not come back."""
    return losses_of(draft, {}, [_NOT_FOUND] * len(draft.entries), ())
