"""JupyterLab with a real kernel. The judge reads its folder, and its application object for what is not saved yet."""

import json
import re
from collections.abc import AsyncIterator
from pathlib import Path

from ..actions import Open, Upload, click, press, type_into
from ..judge import Running, State, Step, app
from ..programs import python_server
from ..texts import FUNCTION
from ..views import Target
from ..witness import Witness

CELLS = """(() => {
  const notebook = [...(window.jupyterapp?.shell.widgets("main") ?? [])].find((widget) => widget.model?.cells);
  const cells = notebook?.model.toJSON().cells ?? [];
  return {
    cells: cells.map((cell) => cell.source).filter(Boolean),
    outputs: cells.flatMap((cell) => cell.outputs ?? []).map((output) => output.text ?? output.ename),
    types: cells.filter((cell) => cell.source).map((cell) => cell.cell_type),
    theme: document.body.dataset.jpThemeName,
  };
})()"""
FIRST = FUNCTION + '\n\ngreet(["Bo" + "dil"]);'
SLOW = 'import time\ntime.sleep(2)\nprint(open("towns.csv").read().upper())'
EMPTY_CELL = Target("textbox", after="[ ]:")
RUN = press("Shift+Enter")

STEPS = [
    Step("open", Open("/lab"), {"cells": [], "outputs": [], "types": [], "theme": "JupyterLab Light"}, "Markdown File"),
    Step(
        "upload",
        Upload(Target("button", re.compile("^Upload Files")), "towns.csv", "oslo,lima"),
        {"files": ["towns.csv"]},
        "towns.csv",
    ),
    Step("go back to the launcher", click("tab", re.compile("^Launcher")), {}, "Markdown File"),
    Step(
        "make a notebook",
        click("button|generic", re.compile(r"Python 3 \(ipykernel\)")),
        {"files": ["Untitled.ipynb", "towns.csv"]},
        "| Idle",
    ),
    Step("write a cell", type_into(EMPTY_CELL, FIRST), {"cells": [FIRST], "types": ["code"]}),
    Step("run it", RUN, {"outputs": ["Hej Bodil: (Ø)\n"]}, "Hej Bodil"),
    Step("write a second cell", type_into(EMPTY_CELL, SLOW), {"cells": [FIRST, SLOW], "types": ["code", "code"]}),
    Step("run it for 2 s", RUN, {"outputs": ["Hej Bodil: (Ø)\n", "OSLO,LIMA\n"]}, "OSLO,LIMA"),
    Step("save", press("Control+s"), {}, "Rename file"),
    Step(
        "name it",
        type_into(Target("textbox", after="Rename file"), "towns.ipynb", submit=True),
        {"files": ["towns.csv", "towns.ipynb"], "saved": [FIRST, SLOW]},
        "towns.ipynb",
    ),
    Step("open a menu", click("menuitem", "Edit"), {}, "Clear Outputs of All Cells"),
    Step(
        "choose in it", click("menuitem|menuitemcheckbox", re.compile("^Clear Outputs of All Cells")), {"outputs": []}
    ),
    Step("open a file's menu", click("button", "towns.csv", button="right"), {}, "Duplicate"),
    Step(
        "choose in that",
        click("menuitem|menuitemcheckbox", re.compile("^Duplicate")),
        {"files": ["towns-Copy1.csv", "towns.csv", "towns.ipynb"]},
        "towns-Copy1.csv",
    ),
    Step("open the commands", press("Control+Shift+C"), {}),
    Step(
        "search them",
        type_into(Target("textbox|searchbox|combobox", re.compile("SEARCH|Command Palette")), "JupyterLab Dark"),
        {},
        "Dark High Contrast",
    ),
    Step("run one", click("menuitem|menuitemcheckbox", re.compile("JupyterLab Dark$")), {"theme": "JupyterLab Dark"}),
]


@app("JupyterLab", STEPS)
async def APP(folder: Path) -> AsyncIterator[Running]:
    work = folder / "work"
    work.mkdir()
    flags = [
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        "--IdentityProvider.token=",
        f"--ServerApp.root_dir={work}",
    ]
    flags += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    settings = folder / ".jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps({"fetchNews": "false", "checkForUpdates": False}))

    async def state(witness: Witness) -> State:
        cells = [
            cell for file in work.glob("*.ipynb") for cell in json.loads(file.read_text() or "{}").get("cells", [])
        ]
        saved = ["".join(cell["source"]) for cell in cells if cell["source"]]
        files = sorted(file.name for file in work.glob("[!.]*"))
        return await witness.evaluate(CELLS) | {"files": files, "saved": saved}

    async with python_server(
        ["jupyterlab==4.7.0"], lambda port: ["-m", "jupyterlab", f"--port={port}", *flags], folder
    ) as origin:
        yield Running(origin, state)
