"""A settings page in Radix Themes."""

import re

from libraries import react

from ..actions import Choose, Either, Fill, Open, Slide, click, type_into
from ..judge import Step
from ..kits import kit
from ..views import Target

FIRST_BOX = Target("textbox", "Character 1 of 6")

STEPS = [
    Step("open", Open(), {"role": "Viewer"}, "Join the beta"),
    Step(
        "fill a field and a dropdown",
        Fill((Target("textbox", "Name"), "Grace"), Choose(Target("combobox", "Role"), ["Editor"])),
        {"name": "Grace", "role": "Editor"},
    ),
    Step("choose far down a list", Choose(Target("combobox", "Country"), ["Uruguay"]), {"country": "Uruguay"}),
    Step("set a slider", Slide(Target("slider"), "75", ["PageUp", "ArrowRight"]), {"volume": 75}),
    Step("choose a radio button", click("radio", "Weekly"), {"digest": "Weekly"}),
    Step("turn a switch on", click("switch", "Alerts"), {"alerts": True}),
    Step("tick a box", click("checkbox", "Join the beta"), {"beta": True}),
    Step("open a dialog", click("button", "Verify phone"), {"verifying": True}, "It has six digits"),
    Step(
        "type into six code boxes",
        Either(type_into(FIRST_BOX, "481516"), type_into(FIRST_BOX, "481516", slowly=True)),
        {"code": "481516"},
    ),
    Step("send the code", click("button", "Check"), {"verifying": False, "verified": True}, "Phone verified"),
    Step("go to a tab", click("tab", re.compile("Files")), {"tab": "files"}, "plan.pdf"),
    Step("open a context menu", click(None, "plan.pdf", button="right"), {}, "Pin to top"),
    Step("choose in it", click("menuitem", "Pin to top"), {"pinned": "plan.pdf"}, "pinned plan.pdf"),
    Step("open a menu", click("button", "More"), {}, "Export"),
    Step("open its submenu", click("menuitem", "Export"), {}, "As TAR"),
    Step("choose in that", click("menuitem", "As TAR"), {"exported": "As TAR"}, "export ready"),
    Step("open an alert", click("button", "Delete all"), {"deleting": True}, "This cannot be undone"),
    Step("confirm", click("button", "Delete"), {"deleting": False, "files": []}, "0 files"),
]

APP = kit("Radix", "radix.jsx", [*react.PACKAGES, "@radix-ui/themes@3.3.0", "radix-ui@1.9.1"], STEPS)
