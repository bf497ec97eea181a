"""Quill with its default toolbar."""

import re

from ..actions import Either, Open, Read, Series, click, press, type_into
from ..judge import Step
from ..kits import kit
from ..views import Target

LETTER = "Dear Zoë,\nthe parcel <b> & its bill left today.\nYours, Ann"
ADDRESS = "https://example.test/parcel"
EDITOR = Target("textbox", re.compile("Dear"))
SELECTOR = ".ql-editor"
"""The peer's snapshot does not tell which element takes text."""

STEPS = [
    Step("open", Open(), {"subject": ""}, "this is a draft"),
    Step("type a subject", type_into(Target("textbox", "Subject"), "Your parcel"), {"subject": "Your parcel"}),
    Step("replace the text", Either(type_into(EDITOR, LETTER), type_into(SELECTOR, LETTER)), {"text": LETTER + "\n"}),
    Step(
        "read it",
        Read(Target("textbox", re.compile("Dear"), otherwise=Target("generic"))),
        {},
        ["Dear Zoë,", "its bill left today."],
    ),
    Step("make it italic", Series(press("Control+a"), click("button", "italic")), {"formats": {"italic": True}}),
    Step("open the styles", click("button", "Normal"), {}, "Heading 2"),
    Step("choose one", click("button", "Heading 2"), {"formats": {"italic": True, "header": 2}}),
    Step("clear the formats", click("button", "clean"), {"formats": {}}),
    Step("begin a link", click("button", "link"), {}, "Enter link"),
    Step(
        "type its address",
        type_into(Target("textbox", after="Enter link"), ADDRESS, submit=True),
        {"formats": {"link": ADDRESS}},
    ),
    Step("send", click("button", "Send"), {"sent": LETTER + "\n"}, "on its way"),
]

APP = kit("Quill", "quill.html", ["quill@2.0.3"], STEPS)
