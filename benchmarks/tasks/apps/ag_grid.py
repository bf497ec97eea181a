"""AG Grid with 1,000 rows, of which it renders few, and a second grid that fetches its rows."""

import re

from ..actions import Choose, Open, Read, Scroll, Series, click, press, type_into
from ..judge import State, Step
from ..kits import kit
from ..views import Target

STOCK = Target("grid|treegrid")
COUNTS = {f"P-{1000 + n}": 2000 + n * 377 % 1000 for n in range(1000)}
IN_PUNE = list(COUNTS)[2::10]
BY_COUNT = sorted(IN_PUNE, key=COUNTS.__getitem__)
FIRST, SECOND, THIRD = BY_COUNT[:3]


def edited(cell: str, value: object, state: State) -> State:
    return {"edits": state["edits"] | {cell: value}, "editing": False}


STEPS = [
    Step("open", Open(), {"sort": ""}, ["P-1003", "S-5001"]),
    Step("scroll a screen", Scroll(STOCK, "down"), {}, "P-1014"),
    Step("scroll to the end", Scroll(STOCK, "bottom"), {"seesLastPart": True}, "P-1999"),
    Step("scroll back", Scroll(STOCK, "top"), {"seesLastPart": False}, "P-1000"),
    Step(
        "filter a column",
        type_into(Target("textbox", "Town Filter Input"), "Pune"),
        {"listed": IN_PUNE},
        "100 parts listed",
    ),
    Step(
        "sort", click("columnheader|generic", re.compile("^Count")), {"sort": "count asc", "listed": BY_COUNT}, SECOND
    ),
    Step("read 100 rows", Read(STOCK, "csv", is_virtual=True), {}, BY_COUNT),
    Step("begin to edit a cell", click("cell|gridcell", str(COUNTS[SECOND]), doubleClick=True), {"editing": True}),
    Step(
        "type into it",
        type_into(Target("spinbutton"), str(COUNTS[SECOND] + 1), submit=True),
        lambda state: edited(f"{SECOND} count", COUNTS[SECOND] + 1, state),
    ),
    Step(
        "edit a cell with a dropdown",
        Series(click("cell|gridcell", "Open", after=THIRD, doubleClick=True), Choose(Target("combobox"), ["Held"])),
        lambda state: edited(f"{THIRD} status", "Held", state),
    ),
    Step("select a row", Series(click("cell|gridcell", FIRST), press("Space")), {"selected": [FIRST]}),
    Step("delete it", click("button", "Delete selected"), {"selected": [], "listed": BY_COUNT[1:]}, "99 parts listed"),
    Step(
        "search",
        type_into(Target("textbox", "Search"), "P-1772"),
        {"listed": ["P-1772"], "seesLastPart": True},
        "P-1772",
    ),
    Step(
        "go to rows that must load",
        Series(click("cell|gridcell", "S-5001"), press("End")),
        {"seesLastShipment": True},
        "S-5499",
    ),
]

APP = kit("AG Grid", "ag_grid.html", ["ag-grid-community@36.3.0"], STEPS)
