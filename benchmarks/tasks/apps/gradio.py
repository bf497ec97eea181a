"""A Gradio app. Its answers come as server-sent events, and its code field is CodeMirror 6."""

import re
from collections.abc import AsyncIterator
from pathlib import Path

from ..actions import Choose, Fill, Open, Series, Upload, click, type_into
from ..judge import Running, State, Step, app
from ..programs import PAGES, python_server, saved_state
from ..texts import FUNCTION
from ..views import Target
from ..witness import Witness

STEPS = [
    Step("open", Open(), {}, "Get a quote"),
    Step("type", type_into(Target("textbox", "Customer"), "Noor"), {"name": "Noor"}),
    Step("choose", Choose(Target("combobox|listbox", "Size"), ["Large"]), {"size": "Large"}),
    Step(
        "choose two",
        Choose(Target("combobox|listbox|textbox", "Toppings"), ["Basil", "Olives"], stays_open=True),
        {"toppings": ["Basil", "Olives"]},
    ),
    Step("set a slider", Fill((Target("slider", re.compile("Count")), "6")), {"count": 6}),
    Step("choose a radio button", click("radio", "Deliver"), {"delivery": "Deliver"}),
    Step("tick a box", click("checkbox", "Gift wrap"), {"gift": True}),
    Step(
        "wait 1.5 s for an answer",
        click("button", "Get a quote"),
        lambda state: {"quoted": [state.get(key) for key in ("name", "size", "toppings", "count")]},
        "pizzas cost",
    ),
    Step("go to the chat", click("tab", "Chat"), {}, "Question"),
    Step(
        "get a streamed answer",
        type_into(Target("textbox", "Question"), "Hours?", submit=True),
        {"question": "Hours?"},
        "most weekdays.",
    ),
    Step("go to the files", click("tab", "Menu"), {}, "Send rule"),
    Step(
        "upload",
        Upload(Target("button", re.compile("upload", re.IGNORECASE)), "menu.txt", "Roma\nNapoli\n"),
        {"file": "Roma\nNapoli\n"},
        "The menu has 2 lines",
    ),
    Step(
        "write code and send it",
        Series(
            type_into(Target("textbox", re.compile("Code input|Pricing rule")), FUNCTION), click("button", "Send rule")
        ),
        {"code": FUNCTION},
        f"Received {len(FUNCTION)} characters",
    ),
]


@app("Gradio", STEPS)
async def APP(folder: Path) -> AsyncIterator[Running]:
    async def state(_: Witness) -> State:
        return saved_state(folder)

    quiet = {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    async with python_server(
        ["gradio==6.34.0"], lambda port: [PAGES / "gradio_app.py", port], folder, GRADIO_TEMP_DIR=str(folder), **quiet
    ) as origin:
        yield Running(origin, state)
