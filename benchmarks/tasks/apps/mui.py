"""A booking form and a table of trips in MUI."""

import re

from libraries import react

from ..actions import Choose, Fill, Open, Read, click, type_into
from ..judge import Step
from ..kits import kit
from ..views import Target


def combobox(label: str) -> Target:
    return Target("combobox", re.compile(f"^{label}"))


STEPS = [
    Step("open", Open(), {"cabin": "Economy"}, "Insurance"),
    Step("type a bad address", type_into(Target("textbox", "Email"), "ada"), {"email": "ada"}, "That is no address"),
    Step(
        "fill two fields and a dropdown",
        Fill(
            (Target("textbox", "Traveller"), "Ada King"),
            (Target("textbox", "Email"), "ada@example.test"),
            Choose(combobox("Cabin"), ["Business"]),
        ),
        {"traveller": "Ada King", "email": "ada@example.test", "cabin": "Business"},
    ),
    Step(
        "choose two",
        Choose(combobox("Meals"), ["Breakfast", "Dinner"], stays_open=True),
        {"meals": ["Breakfast", "Dinner"]},
    ),
    Step(
        "choose a name that others contain", Choose(combobox("Country"), ["Guinea"], search=True), {"country": "Guinea"}
    ),
    Step(
        "choose from a server's answer",
        Choose(combobox("Agent"), ["Marta Nowak"], search=True),
        {"agent": "Marta Nowak"},
    ),
    Step("set a slider", Fill((Target("slider", "Budget"), "1200")), {"budget": 1200}),
    Step("choose a radio button", click("radio", "Window"), {"seat": "Window"}),
    Step("turn a switch on", click("switch", "Insurance"), {"insurance": True}),
    Step("open an accordion", click("button", "Extras"), {"expanded": True}, "Second bag"),
    Step("tick a box", click("checkbox", "Second bag"), {"bags": True}),
    Step("send", click("button", "Book"), {"booked": True}, "Booked for Ada King"),
    Step("go to a tab", click("tab", "Trips"), {"tab": 1}, "T-101"),
    Step("go to the next page", click("button", "Go to next page"), {"page": 1}, "T-114"),
    Step("open a row's menu", click("button", "Actions", after="T-114"), {}, "Cancel trip"),
    Step("choose in it", click("menuitem", "Cancel trip"), {"cancelling": "T-114"}, "Cancel T-114?"),
    Step("confirm", click("button", "Confirm"), {"cancelling": None, "cancelled": ["T-114"]}, "Called off"),
    Step("read the table", Read(Target("table", "Trips"), "json"), {}, [f"T-{n}" for n in range(111, 121)]),
]

PACKAGES = [*react.PACKAGES, "@mui/material@9.6.0", "@emotion/react@11.14.0", "@emotion/styled@11.14.1"]
APP = kit("MUI", "mui.jsx", PACKAGES, STEPS)
