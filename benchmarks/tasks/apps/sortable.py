"""A board of four SortableJS lists, with native drags and then with pointer events."""

from typing import Literal

from ..actions import Drag, Open, click, type_into
from ..judge import State, Step
from ..kits import kit
from ..views import Target

COLUMNS = ("Backlog", "Doing", "Review", "Done")


def move(card: str, position: Literal["before", "after"] | None, other: str) -> Step:
    """With no position, `other` is an empty column."""

    def board(state: State) -> State:
        columns = {name: [each for each in state[name] if each != card] for name in COLUMNS}
        if position is None:
            columns[other].append(card)
        for cards in columns.values():
            if other in cards:
                cards.insert(cards.index(other) + (position == "after"), card)
        return columns

    onto = Target("listitem" if position else "list", other)
    return Step(
        f"drag {card} {position or 'into'} {other}", Drag(Target("listitem", card), onto, position), board, card
    )


STEPS = [
    Step("open", Open(), {"Done": []}, "Write spec"),
    move("Fix login", "before", "Tune cache"),
    move("Write spec", "after", "Update logo"),
    move("Add search", None, "Done"),
    move("Move database", "after", "Translate help"),
    Step(
        "add a card",
        type_into(Target("textbox", "New card"), "Plan launch", submit=True),
        lambda state: {"Backlog": [*state["Backlog"], "Plan launch"]},
        "Plan launch",
    ),
    move("Plan launch", "after", "Audit access"),
    move("Audit access", "before", "Update logo"),
    Step("switch to pointer events", click("checkbox", "Drag with pointer events"), {"pointer": True}),
    move("Update logo", "before", "Add search"),
    move("Plan launch", "before", "Translate help"),
    move("Add search", "after", "Fix login"),
]

APP = kit("SortableJS", "sortable.html", ["sortablejs@1.15.7"], STEPS)
