"""Choosing in a dropdown or listbox that a page draws itself: open it, find the option, click, close, and check."""

import asyncio
import time
from collections.abc import Callable

import msgspec

from ...shared.replies.records import Phrase, phrase
from ..page.fields import DrawnOption, DropdownState, OptionSearch
from ..page.records import Refused
from ..steps.step import Step
from ..steps.targets import Target
from .dropdown_evidence import Evidence, held_by, holds
from .filling import Check, say_unknown, settle, unless_left
from .keyboard import TYPING_GRACE, type_keys
from .mouse import try_click
from .selects import NoSuchOption, disabled_option, not_held, one_value_only

SCROLL_SECONDS = 10.0
POLL_SECONDS = 0.05
MOST_REMOVALS = 100


class Dropdown:
    def __init__(self, step: Step, target: Target) -> None:
        self._step = step
        self._hurried = step.hurried()
        self._target = target
        self._fields = target.reader.fields
        self._keyboard = target.tab.page.keyboard
        self._has_searched = False
        self._first: DropdownState
        self._evidence = Evidence()
        self._seen: set[str] = set()
        self.is_menu = False
        """Its options are commands, so it holds none of them."""

    async def begin(self) -> DropdownState:
        await self._fields.note_other_lists(self._target.id)
        self._first = await self.state()
        return self._first

    async def state(self) -> DropdownState:
        state = await self._fields.dropdown_state(self._target.id)
        if not state:
            raise await self._step.checks.explain(self._target, Refused("gone"))
        self._evidence.note_state(state)
        return state

    async def state_if_there(self) -> DropdownState | None:
        """What was named may be part of a popup, which shows nothing of the choice once it has closed."""
        state = await unless_left(self._fields.dropdown_state(self._target.id))
        if not state or (state.hidden and not self._first.hidden):
            return None
        self._evidence.note_state(state)
        return state

    async def _await(self, is_done: Callable[[DropdownState], object]) -> None:
        """Input is given only a moment. What is pending after that is awaited unless the input has had its effect."""
        give_up = time.monotonic() + min(self._step.settings.timeout_settle / 1000, self._step.deadline.seconds_left)
        while self._step.report.pending and time.monotonic() < give_up:
            state = await self.state_if_there()
            if not state or is_done(state):
                return
            await asyncio.sleep(POLL_SECONDS)
            await settle(self._hurried, self._target)

    async def _finish_pending(self) -> None:
        if self._step.report.pending:
            await settle(self._step, self._target)

    # Input. Closing by a key begins no new action, so what the choice started is still followed.

    async def _click(self, element: int, named: Phrase | None = None, *, adds: bool = False) -> None:
        """Many widgets act on the press and move what was pressed, so only the state tells whether this worked."""
        target = self._target.beside(element, named)
        if await try_click(self._hurried, target, modifiers=["ControlOrMeta"] if adds else []):
            self._step.report.retract_action()

    async def _await_change(self, before: DropdownState) -> None:
        await self._await(lambda state: held_by(state) != held_by(before))

    async def _arm(self) -> None:
        await self._step.settler.arm(self._target.tab, grace=TYPING_GRACE)

    async def _press(self, key: str) -> None:
        await self._fields.focus_dropdown(self._target.id)
        await self._keyboard.press(key)
        await settle(self._hurried, self._target)

    async def search(self, text: str) -> None:
        await self._arm()
        present = await self._fields.enter_search(self._target.id)
        if present is None or not (text or present):
            return
        self._has_searched = True
        if text[:-1]:
            await self._keyboard.insert_text(text[:-1])
        # Some search only when a key goes up.
        await (type_keys(self._target.tab, text[-1]) if text else self._keyboard.press("Delete"))
        await settle(self._step, self._target)

    async def _blur(self) -> None:
        await self._fields.blur_dropdown(self._target.id)
        await settle(self._step, self._target)

    # Opening and closing.

    async def _open(self, *, insist: bool = False) -> DropdownState:
        """One that can be searched may open only when it is typed into, unless we `insist`."""
        state = await self.state()
        if state.standing or state.open:
            return state
        opener = await self._fields.dropdown_opener(self._target.id)
        ways = ["Alt+ArrowDown", "click"] if opener.by_keys else ["click", "Alt+ArrowDown"]
        for way in ways:
            await self._step.settler.arm(self._target.tab)
            await (self._click(opener.id) if way == "click" else self._press(way))
            await self._await(lambda state: state.open and state.options)
            state = await self.state()
            if state.open or (state.searchable and not insist):
                break
        return state

    async def close(self) -> DropdownState | None:
        """A search field is left as well, since only that tells a choice from a search."""
        await self._finish_pending()
        state = await self.state_if_there()
        if state and state.searchable and (state.text or state.open):
            await self._blur()
            state = await self.state_if_there()
        # Escape may close the dialog around it too.
        for way in ("click", "Escape") if state and state.in_dialog else ("Escape", "click"):
            if not (state and state.open):
                break
            if way == "Escape":
                await self._press(way)
            elif (opener := await self._fields.dropdown_opener(self._target.id)).reachable:
                await self._click(opener.id)
            await self._await(lambda state: not state.open)
            await unless_left(self._fields.await_fade(self._target.id))
            await settle(self._hurried, self._target)
            state = await self.state_if_there()
        if state and not state.open and await unless_left(self._fields.await_fade(self._target.id)):
            await settle(self._hurried, self._target)
            state = await self.state_if_there()
        return state

    async def _undo_search(self) -> None:
        # Emptying a field that shows the choice would clear the choice.
        if self._has_searched and not self._first.text:
            await self.search("")
        state = await self.close()
        if self._has_searched and state and state.text != self._first.text:
            await self.search(self._first.text)
            await self.close()
        self._has_searched = False

    async def give_up(self) -> Phrase | str:
        """Leaves it as it was found, or says how it differs."""
        await self._undo_search()
        await self._finish_pending()
        self._step.report.expect_no_change()
        state = await self.state_if_there()
        if state and held_by(state) != held_by(self._first):
            return phrase(" It now holds {held:q200}.", held=[*held_by(state)] or [""])
        return ""

    # Options.

    async def _await_option(self, wanted: str) -> OptionSearch:
        """Options may come later than settling waits, and it then says that something is pending."""
        give_up = time.monotonic() + self._step.settings.timeout_action / 1000
        found = await self._fields.find_option(self._target.id, wanted)
        while not found.option and self._step.report.pending and time.monotonic() < give_up:
            await asyncio.sleep(POLL_SECONDS)
            found = await self._fields.find_option(self._target.id, wanted)
        return found

    async def _scroll_to(self, wanted: str) -> OptionSearch:
        """A list may load more when its end is reached."""
        give_up = time.monotonic() + min(SCROLL_SECONDS, self._step.deadline.seconds_left / 2)
        count = 0
        while True:
            await self._arm()
            found = await self._fields.find_option(self._target.id, wanted, max(give_up - time.monotonic(), 0))
            if found.option or not found.whole or len(found.labels) <= count:
                return found
            count = len(found.labels)
            await settle(self._step, self._target)

    async def find(self, wanted: str) -> DrawnOption:
        state = await self._open()
        found = await self._fields.find_option(self._target.id, wanted)
        self._seen.update(found.labels)
        close: list[str] = []
        if not found.option and state.searchable:
            await self.search(wanted)
            found = await self._await_option(wanted)
            if not found.option and not found.whole:
                found = await self._scroll_to(wanted)
            if not found.option:  # Its search may go by something else than the text of its options.
                close = found.labels
                await self._undo_search()
                await self._open(insist=True)
        elif not found.option and not state.options:
            found = await self._await_option(wanted)
        if not found.option:
            await self._finish_pending()
            found = await self._scroll_to(wanted)
        if not found.option:
            remark = await self.give_up()
            if not found.whole:
                remark = phrase(" The list is too long to be seen to its end.{remark}", remark=remark)
            labels = [label for label in close if wanted.casefold() in label.casefold()] + found.labels
            raise NoSuchOption(self._target.named, wanted, [*dict.fromkeys(labels or close)], remark)
        if found.option.disabled:
            await self.give_up()
            raise disabled_option(wanted)
        return found.option

    async def _pick(self, option: DrawnOption) -> None:
        state = await self.state()
        named = phrase("The option {label:q}", label=option.label)
        await self._click(option.id, named, adds=state.standing and state.multiple)
        await self._await_change(state)
        self._evidence.note_pick(option.label)
        self._has_searched = False

    async def _add(self, wanted: str) -> DrawnOption | None:
        """None if it is held already: a second click would take it away again."""
        if self._evidence.has(await self.state(), wanted):
            return None
        option = await self.find(wanted)
        state = await self.state()
        is_marked = option.marked and self._evidence.takes_several and state.backing is None
        if self._evidence.has(state, option.label) or (is_marked and not option.highlighted):
            return option
        await self._pick(option)
        # Some lists mark their highlight. If this mark was a choice after all, the click has taken it away.
        if is_marked and not self._evidence.has(await self.state(), option.label):
            again = await self.find(wanted)
            if not again.marked:
                await self._pick(again)
        return option

    async def _surplus(self, state: DropdownState, keep: set[str]) -> list[str]:
        if state.backing is not None or state.standing:
            held = held_by(state) if self._evidence.takes_several else []
        elif self._evidence.takes_several and not state.chips:
            state = await self._open(insist=True)
            held = state.marked or []
        else:
            # The only value of a single choice may have an icon beside it, but is not there before and after.
            held = [chip for chip in state.chips if self._evidence.takes_several or chip in self._first.chips]
            held = held if self._evidence.takes_several or len(state.chips) > 1 or not keep else []
        return [label for label in held if label.casefold() not in keep]

    async def _remove(self, label: str) -> None:
        before = await self.state()
        if remover := await self._fields.chip_remover(self._target.id, label):
            await self._click(remover)
            await self._await_change(before)
            state = await self.state_if_there()
            if not state or held_by(state) != held_by(before):
                return
        # An icon beside the only value may be the arrow that opens the list.
        state = await self._open(insist=True)
        option = (await self._scroll_to(label)).option
        if option:
            await self._pick(option)
        elif state.searchable:
            await self._press("Backspace")
            await self._await_change(before)

    def _shows_more_than(self, label: str) -> bool:
        is_drawn = self._first.backing is None and not self._first.standing and not self._first.chips
        return is_drawn and any(text.casefold() != label.casefold() for text in held_by(self._first))

    async def choose(self, values: list[str]) -> list[str]:
        """Makes it hold these and no others, and gives their labels."""
        if len(values) != 1:  # Nothing is changed unless all can be.
            state = await self._open()
            if not state.multiple and (state.backing is not None or state.standing):
                await self.give_up()
                raise one_value_only(self._target)
            for wanted in values[1:]:
                if not self._evidence.has(self._first, wanted):
                    await self.find(wanted)
                    if self._has_searched:
                        await self._undo_search()
        elif self._evidence.has(self._first, values[0]) and self._shows_more_than(values[0]):
            await self._open(insist=True)  # Only its list tells whether the rest are choices too.
        options = [await self._add(wanted) for wanted in values]
        labels = [option.label if option else wanted for option, wanted in zip(options, values, strict=True)]
        keep = {name.casefold() for name in (*labels, *values)}
        removed: list[str] = []
        while (state := await self.state_if_there()) and (surplus := await self._surplus(state, keep)):
            if removed.count(surplus[-1]) > len(values) + 1 or len(removed) > MOST_REMOVALS:
                break
            removed.append(surplus[-1])
            await self._remove(surplus[-1])
        for wanted in values if removed else []:  # Backspace takes the last one, whichever that is.
            await self._add(wanted)
        self.is_menu = any(option and option.role == "menuitem" for option in options)
        return labels

    async def verify(self, values: list[str], labels: list[str]) -> DropdownState | None:
        """Closes it, and fails unless it holds them."""
        state = await self.close()
        if not state:
            return None
        keep = {name.casefold() for name in (*labels, *values)}
        missing = [label for label, value in zip(labels, values, strict=True) if not holds(state, label, value)]
        several = state.backing or (state.marked if state.standing else state.chips) or []
        if len(several) > len(values) and any(label.casefold() not in keep for label in several):
            raise not_held(self._target, labels, held_by(state))
        if any(label.casefold() not in keep for label in self._evidence.still_held(state)):
            raise not_held(self._target, labels, held_by(state))
        if not missing:
            return state
        # It may show a choice in other words, such as "3 selected", so its list is asked.
        marks: list[bool | None] = []
        for label in [] if state.standing else missing:
            await self._open(insist=True)
            option = (await self._scroll_to(label)).option
            marks.append(option.marked if option else None)
        state = await self.close() or state
        held = held_by(state)
        is_other = any(text in self._seen and text.casefold() not in keep for text in held)
        is_new = bool(held) and held != held_by(self._first) and len(values) == 1
        if is_other or (not (marks and all(marks)) and not is_new):
            raise not_held(self._target, labels, held)
        return state


async def choose(step: Step, target: Target, values: list[str]) -> Check:
    ready = await step.checks.prepare(target, "enabled")
    dropdown = Dropdown(step, target)
    async with step.checks.reading(target):
        first = await dropdown.begin()
        labels = await dropdown.choose(values)
        if dropdown.is_menu:
            await dropdown.close()
            state = None
        else:
            state = await dropdown.verify(values, labels)
    element = msgspec.structs.replace(ready.element, name=first.name or ready.element.name)
    if dropdown.is_menu:
        step.report.say("Clicked {labels:q} in the menu of {named}.", labels=[*labels], named=element)
    else:
        step.report.act("selected", element, options=[*labels])
    if state and held_by(state) and not all(holds(state, *names) for names in zip(labels, values, strict=True)):
        step.report.say("It shows {shown:q200}.", shown=[*held_by(state)])

    async def check() -> None:
        now = await dropdown.state_if_there()
        if not now and not dropdown.is_menu:
            say_unknown(step, target)
        elif now and state and held_by(now) != held_by(state):
            raise not_held(target, labels, held_by(now))

    return check


async def type_freely(step: Step, target: Target, text: str, missing: NoSuchOption) -> Check:
    """For a combobox whose options are only suggestions, which shows in that it keeps other text when it is left."""
    ready = await step.checks.prepare(target, "enabled")
    dropdown = Dropdown(step, target)
    async with step.checks.reading(target):
        first = await dropdown.begin()
        await dropdown.search(text)
        state = await dropdown.close()
        if not state or state.text != text or state.shown != first.shown or state.backing is not None:
            await dropdown.give_up()
            raise missing
    step.report.act("typed", ready.element)
    if text:
        step.report.say("It keeps the text, but no option is chosen, since none has that name.")

    async def check() -> None:
        now = await unless_left(target.reader.fields.dropdown_state(target.id))
        if now and now.text != text:
            raise not_held(target, [text], held_by(now))

    return check
