"""What a drawn dropdown holds, judged from its backing field, its marks, its chips and its text."""

import re

from ..page.fields import DropdownState


def held_by(state: DropdownState) -> list[str]:
    """By the best evidence that there is."""
    if state.backing is not None:
        return state.backing
    if state.standing:
        return state.marked or []
    shown = state.chips or state.shown
    is_repeated = set(_pieces(state.text)) <= set(shown) or state.text in shown
    return [*shown, state.text] if state.text and not is_repeated else shown


def _pieces(text: str) -> list[str]:
    return re.split(r"[,;、] ?", text)


def holds(state: DropdownState, *names: str) -> bool:
    """Whether it holds an option of any of these names. Several may be shown as one text."""
    held = held_by(state) if state.backing is not None or state.standing else [*state.shown, state.text]
    pieces = {piece.casefold() for text in held for piece in [text, *_pieces(text)]}
    return any(name.casefold() in pieces for name in names if name)


class Evidence:
    """What one dropdown has shown so far, which a single state does not tell."""

    def __init__(self) -> None:
        self.takes_several = False
        self._once_held: set[str] = set()
        """Options that its list has marked, or that were picked."""

    def note_state(self, state: DropdownState) -> None:
        self._once_held.update(state.marked or [])
        self.takes_several |= state.multiple or len(self.still_held(state)) > 1

    def note_pick(self, label: str) -> None:
        self._once_held.add(label)

    def still_held(self, state: DropdownState) -> list[str]:
        """A mark alone may be a highlight, and a text alone a placeholder."""
        return [label for label in self._once_held if self.has(state, label)]

    def has(self, state: DropdownState, name: str) -> bool:
        """Text in its search field does not count, since that may only have been typed."""
        if not holds(state, name) or (state.backing is None and state.text and state.searchable):
            return False
        # "Paris, Texas" may be one option.
        wholes = [label for label in self._once_held if name in _pieces(label) and holds(state, label)]
        return name in held_by(state) or all(label == name for label in wholes)
