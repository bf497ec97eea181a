"""A Streamlit report. Every answer comes over a socket that is already open."""

import re
from collections.abc import AsyncIterator
from pathlib import Path

from ..actions import Choose, Either, Fill, Open, Read, Series, Upload, click, type_into
from ..judge import Running, State, Step, app
from ..programs import PAGES, python_server, saved_state
from ..views import Target
from ..witness import Witness


def combobox(label: str) -> Target:
    return Target("combobox", label)


def tick(role: str, label: str) -> Either:
    """The peer refuses to click the input, which lies behind its label."""
    return Either(click(role, label), click("paragraph", label))


STEPS = [
    Step("open", Open(), {"region": "North"}, "Run query"),
    Step("choose", Choose(combobox("Region"), ["West"]), {"region": "West"}, "region is West"),
    Step(
        "choose in a virtual list",
        Choose(combobox("Town"), ["Kobe 3"], search=True),
        {"town": "Kobe 3"},
        "town is Kobe 3",
    ),
    Step(
        "choose two",
        Choose(combobox("Products"), ["Tea", "Cocoa"], stays_open=True),
        {"products": ["Tea", "Cocoa"]},
        "products is Tea, Cocoa",
    ),
    Step(
        "set a slider",
        Fill((Target("slider", re.compile("Margin")), "25")),
        {"margin": 25},
        "margin is 25",
    ),
    Step("choose a radio button", tick("radio", "Year"), {"period": "Year"}, "period is Year"),
    Step(
        "type",
        type_into(Target("textbox", "Report title"), "Spring", submit=True),
        {"title": "Spring"},
        "title is Spring",
    ),
    Step("type a number", type_into(Target("spinbutton", "Copies"), "7", submit=True), {"copies": 7}, "copies is 7"),
    Step("tick a box", tick("checkbox", "Include tax"), {"tax": True}, "tax is True"),
    Step("run a query of 2 s", click("button", "Run query"), {"queried": True}, "The query found 12 months"),
    Step("read its table", Read(Target("table"), "csv"), {}, [f"2026-{n:02}" for n in range(1, 13)]),
    Step("go to a tab", click("tab", "Files"), {}, "Price list"),
    Step(
        "upload",
        Upload(Target("button", re.compile("Upload|Browse")), "prices.csv", "tea,3\nmate,4\n"),
        {"file": "tea,3\nmate,4\n"},
        "The list has 2 lines",
    ),
    Step("open an expander", click(None, re.compile("Add a note")), {}, "Keep note"),
    Step(
        "send a form",
        Series(type_into(Target("textbox", "Note"), "Check\nMay"), click("button", "Keep note")),
        {"note": "Check\nMay"},
        "Kept 9 characters",
    ),
    Step("go to the chat", click("tab", "Assistant"), {}),
    Step(
        "get a streamed answer",
        type_into(Target("textbox", "Ask about sales"), "Trend?", submit=True),
        {"question": "Trend?"},
        "but February.",
    ),
]


@app("Streamlit", STEPS)
async def APP(folder: Path) -> AsyncIterator[Running]:
    flags = ["--server.address=127.0.0.1", "--server.headless=true", "--server.fileWatcherType=none"]
    flags += ["--browser.gatherUsageStats=false", "--browser.serverAddress=127.0.0.1"]

    def arguments(port: int) -> list[object]:
        return ["-m", "streamlit", "run", PAGES / "streamlit_app.py", f"--server.port={port}", *flags]

    async def state(_: Witness) -> State:
        return saved_state(folder)

    async with python_server(["streamlit==1.69.0"], arguments, folder) as origin:
        yield Running(origin, state)
