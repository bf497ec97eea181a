"""Reading and scrolling virtual grids and lists that we did not write."""

import csv
import os
import subprocess
from pathlib import Path

import pytest
from harness import packages

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
LIBRARIES = [
    "esbuild@0.28.2", "react@19.2.0", "react-dom@19.2.0", "ag-grid-community@34.2.0", "@mui/x-data-grid@8.14.0",
    "@mui/material@7.3.4", "@emotion/react@11.14.0", "@emotion/styled@11.14.1", "antd@5.27.4",
    "@tanstack/react-virtual@3.13.12", "react-window@2.2.1",
]  # fmt: skip
POSITIONS = "[...document.querySelectorAll('*')].filter(e => e.scrollTop > 5).map(e => Math.round(e.scrollTop))"


@pytest.fixture(scope="module")
def grids(site, tmp_path_factory):
    modules = packages.from_npm(*LIBRARIES)
    folder = tmp_path_factory.mktemp("grids")
    command = [packages.NODE, modules / "esbuild/bin/esbuild", Path(__file__).with_name("apps") / "grids.jsx"]
    flags = ["--bundle", "--minify", "--jsx=automatic", "--log-level=error", f"--outdir={folder}"]
    subprocess.run([*command, *flags], env={**os.environ, "NODE_PATH": str(modules)}, check=True)
    style, script = (folder / "grids.css").read_text(), site.script((folder / "grids.js").read_bytes())
    return site.page(
        f"<style>{style}</style><h1>Parts</h1><div id=app></div><p>Below</p><script src={script}></script>"
    )


async def opened(agent, grids, name, rows, columns):
    await agent.go(f"{grids}?{name},{rows},{columns}")
    await agent.wait_for(text="r1c1")


@pytest.mark.parametrize(
    ("name", "rows", "columns", "has_header"),
    [
        ("ag", 1000, 4, True),
        ("ag", 120, 20, True),
        ("ag-infinite", 350, 4, True),
        ("mui", 100, 20, True),
        ("ant", 300, 10, True),
        ("ant-plain", 60, 10, True),
        ("tanstack", 300, 3, False),
        ("tanstack-window", 300, 3, False),
        ("window-list", 500, 3, False),
        ("window-grid", 120, 20, False),
    ],
)
async def test_every_cell_is_read_and_the_position_is_put_back(agent, grids, name, rows, columns, has_header):
    await opened(agent, grids, name, rows, columns)
    scrolled = await agent.scroll()
    positions = await agent.js(POSITIONS)
    assert positions and "Scrolled down" in scrolled
    reply = await agent.read(format="csv")
    expected = [[f"r{row}c{column}" for column in range(columns)] for row in range(rows)]
    header = [[f"c{column}" for column in range(columns)]] if has_header else []
    assert list(csv.reader(reply.text.partition("### Result\n")[2].strip().splitlines())) == header + expected
    assert "Incomplete" not in reply and "Cut" not in reply
    assert await agent.js(POSITIONS) == positions


@pytest.mark.parametrize("name", ["ag", "mui", "ant"])
async def test_a_cell_stands_for_its_whole_grid_with_its_header(agent, grids, name):
    await opened(agent, grids, name, 40, 3)
    assert "Not all was searched" in await agent.find(text="r39c1")
    assert '{"c0": "r39c0", "c1": "r39c1", "c2": "r39c2"}' in await agent.read(element="r2c1", format="json")
