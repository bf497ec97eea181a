"""A customer form and a table of orders in Ant Design."""

import re

from libraries import react

from ..actions import Choose, Fill, Open, Read, Slide, Upload, click, type_into
from ..judge import Step
from ..kits import kit
from ..views import Target


def select(name: str, values: list[str], **options: bool) -> Choose:
    """Its options with that role are for screen readers, and have no size."""
    return Choose(Target("combobox", re.compile(name)), values, option_role="generic", **options)


def field(role: str, label: str) -> Target:
    """The kit draws a colon after a label."""
    return Target(role, re.compile(f"^{label}"))


STEPS = [
    Step("open", Open(), {"plan": "Free"}, "Accept the terms"),
    Step(
        "fill two fields and a dropdown",
        Fill(
            (field("textbox", "Name"), "Søren Ødegård"),
            (field("spinbutton", "Seats"), "12"),
            select("Plan", ["Business"]),
        ),
        {"name": "Søren Ødegård", "seats": 12, "plan": "Business"},
    ),
    Step("choose in a virtual list", select("Country", ["Norway"], search=True), {"country": "Norway"}),
    Step("choose two", select("Topics", ["Security", "Events"], stays_open=True), {"topics": ["Security", "Events"]}),
    Step("set a slider", Slide(Target("slider", "Discount"), "15", ["ArrowRight"] * 3), {"discount": 15}),
    Step("type a date", type_into(field("textbox", "Start"), "2027-03-15", submit=True), {"start": "2027-03-15"}),
    Step("choose a radio button", click("radio", "Yearly"), {"billing": "Yearly"}),
    Step("turn a switch on", click("switch", re.compile("Newsletter")), {"newsletter": True}),
    Step("tick a box", click("checkbox", "Accept the terms"), {"terms": True}),
    Step(
        "upload",
        Upload(Target("button", "Attach contract"), "contract.txt", "Signed."),
        {"files": ["contract.txt"]},
        "1 attached",
    ),
    Step("open a modal", click("button", "Save"), {"confirming": True}, "An invoice will be sent"),
    Step("confirm", click("button", "OK"), {"confirming": False, "saved": True}, "Customer saved"),
    Step("go to a tab", click("tab", "Orders"), {"tab": "orders"}, "Okafor 2"),
    Step("go to page 3", click("listitem", "3"), {"page": 3}, "Silva 23"),
    Step("ask for a refund", click("button", "Refund", after="Novak 24"), {}, "Refund order 1024?"),
    Step("confirm it", click("button", "Yes"), {"refunded": [1024]}, "Refunded 1024"),
    Step(
        "search",
        type_into(Target("searchbox", "Search customers"), "Haddad", submit=True),
        {"search": "Haddad", "page": 1},
        "Haddad 45",
    ),
    Step("sort", click("columnheader", re.compile("Total")), {"order": "ascend"}),
    Step("read the table", Read(Target("table"), "csv"), {}, [f"Haddad {n}" for n in range(5, 50, 5)]),
]

APP = kit("Ant Design", "ant_design.jsx", [*react.PACKAGES, "antd@6.6.7", "dayjs@1.11.23"], STEPS)
