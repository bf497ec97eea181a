"""Swagger UI in front of a FastAPI server, which keeps the requests that it got."""

import re
from collections.abc import AsyncIterator
from pathlib import Path

from harness.packages import from_npm

from ..actions import Fill, Open, Upload, click, type_into
from ..judge import Running, State, Step, app
from ..programs import PAGES, python_server, saved_state
from ..views import Target
from ..witness import Witness

SEARCH = click("button", re.compile("Search Books"))
ADD = click("button", re.compile("Add Book"))
TRY = click("button", "Try it out")
EXECUTE = click("button", "Execute")

STEPS = [
    Step("open", Open(), {}, "Search Books"),
    Step("open an operation", SEARCH, {}, "Try it out"),
    Step("try it", TRY, {}, "Execute"),
    Step(
        "fill its parameters",
        Fill((Target("textbox", "author"), "Neruda"), (Target("combobox", after="shelf"), "poetry")),
    ),
    Step("wait 1.2 s for the answer", EXECUTE, {"search": ["Neruda", "poetry"]}, "Odes to Common Things"),
    Step("close it", SEARCH),
    Step("open the keys", click("button", "Authorize"), {}, "Available authorizations"),
    Step(
        "type a key", type_into(Target("textbox", after="Available authorizations"), "k-123", submit=True), {}, "Logout"
    ),
    Step("close the keys", click("button", "Close")),
    Step("open a second operation", ADD, {}, "Request body"),
    Step("try it", TRY, {}, "Execute"),
    Step(
        "write a body",
        type_into(Target("textbox", re.compile("title")), '{\n  "title": "Ficciones",\n  "year": 1944\n}'),
    ),
    Step("send it", EXECUTE, {"added": ["Ficciones", 1944, "k-123"]}, "Shelved as number 77"),
    Step("close it", ADD),
    Step("open a third operation", click("button", re.compile("Add Cover")), {}, "multipart/form-data"),
    Step("try it", TRY, {}, "Execute"),
    Step("choose a file", Upload(Target("button", after="cover *"), "cover.txt", "A maze")),
    Step("send it", EXECUTE, {"cover": "A maze"}, "The cover is stored"),
]


@app("Swagger UI", STEPS)
async def APP(folder: Path) -> AsyncIterator[Running]:
    async def state(_: Witness) -> State:
        return saved_state(folder)

    files = from_npm("swagger-ui-dist@5.36.0") / "swagger-ui-dist"
    packages = ["fastapi==0.168.5", "python-multipart==0.0.37", "uvicorn==0.58.0"]
    async with python_server(packages, lambda port: [PAGES / "swagger_app.py", port, files], folder) as origin:
        yield Running(origin, state)
