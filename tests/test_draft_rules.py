"""What a draft may hold, and what counts as its loss."""

import pytest
from browserfleet.worker.checkpoints.losses import all_lost, losses_of
from browserfleet.worker.checkpoints.privacy import has_card_number, storable
from browserfleet.worker.checkpoints.tabs import History, SavedTabState, SavedTabStates, Visit
from browserfleet.worker.page.drafts import Draft, Entry, FieldState, Place


def entry(value, *, name="field", **changes):
    usual = {"number": 1, "kind": "text", "markup": "", "initial": "", "source": "agent", "presence": "shown"}
    usual |= {"privacy": "", "is_focused": False, "form": 0, "address": "", "value": value}
    return Entry(place=Place("input", name, "", "", "", 0, 1), **usual | changes)


@pytest.mark.parametrize(
    ("text", "is_card"),
    [
        ("4111111111111111", True),
        ("3782 822463 10005", True),
        ("4222222222222", True),
        ("Pay with 5555-5555-5555-4444, please", True),
        ("card=4111+1111+1111+1111&a=1", True),
        ("4111111111111112", False),
        ("1700000000000004", False),
        ("0.4111111111111111", False),
        ("id 4111111111111111003", False),
    ],
)
def test_a_card_number_is_told_from_other_numbers(text, is_card):
    assert has_card_number(text) is is_card


@pytest.mark.parametrize(
    ("entries", "kept"),
    [
        ([entry("8001"), entry("12/30")], ["8001", "12/30"]),
        ([entry("123", name="card[cvc]")], [None]),
        (
            [entry("4111111111111111"), entry("12/30"), entry("123"), entry("Ada"), entry("8001", form=1)],
            [None, None, None, "Ada", "8001"],
        ),
        ([entry("4111"), entry("1111"), entry("1111"), entry("1111")], [None] * 4),
        ([entry("bold", kind="rich", markup="<a href='?p=hunter2'>bold</a>")], [None]),
    ],
)
def test_only_what_is_no_secret_and_no_card_is_stored(entries, kept):
    assert [each.value for each in storable(entries, {"hunter2"})] == kept


@pytest.mark.parametrize(
    ("saved", "is_lost"),
    [
        (entry("typed"), True),
        (entry("typed", presence="removed"), True),
        (entry("typed", presence="removed", is_sent=True), False),
        (entry(None, privacy="secret", presence="hidden", is_sent=True), False),
        (entry(None, privacy="secret", is_sent=True), True),
        (entry("true", kind="checkbox", presence="removed"), False),
    ],
)
def test_a_field_that_is_gone_is_a_loss_unless_the_page_was_done_with_it(saved, is_lost):
    assert bool(all_lost(Draft(entries=[saved]))) is is_lost


@pytest.mark.parametrize(
    ("came_with", "is_doubted"), [("Bob", False), ("Ad", False), ("Ada", False), ("Eve", True), ("", True)]
)
def test_a_page_that_came_back_about_something_else_is_doubted(came_with, is_doubted):
    first, last = (FieldState(is_found=True, is_shown=True, held=held) for held in (came_with, "Ada"))
    assert bool(losses_of(Draft(entries=[entry("Ada", initial="Bob")]), {1: first}, [last], {1})) is is_doubted


def test_a_closed_tab_leaves_nothing_and_a_dying_browser_changes_nothing():
    reports, is_intact = [], True
    states, state = SavedTabStates({}, reports.append, lambda: is_intact), SavedTabState({})
    state.set_history(History([Visit(1, "http://a.test/")], 0))
    state.set_page(1, {"": Draft(entries=[entry("typed")])})
    states.save({1: state})
    saved = states.everything()
    assert reports == [saved] and SavedTabStates(saved, print, bool).of(1).page(1) == state.page(1)
    is_intact = False
    state.set_page(1, {})
    states.save({})
    assert states.everything() == saved
    is_intact = True
    states.save({})
    assert reports[1:] == [{"tabs": dict.fromkeys(saved["tabs"])}] and states.everything() == {"tabs": {}}
