"""Datasette on a table of 600 birds. It only reads, so its state is the address, and the rows come from the database."""

import contextlib
import sqlite3
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from ..actions import Call, Fill, Open, Read, Write, click
from ..judge import Running, State, Step, app
from ..programs import python_server
from ..views import Target
from ..witness import Witness

SPECIES = ["Heron", "Robin", "Swift", "Crane", "Finch", "Stork"]
BIRDS = [
    (n, f"R{7000 + n}", SPECIES[n % 6], ["Marsh", "Coast", "Wood", "Town", "Moor"][n % 5], 100 + n * 53 % 601)
    for n in range(1, 601)
]
HEAVY_SWIFTS = [bird for bird in BIRDS if bird[2] == "Swift" and bird[4] > 400]
SQL = "select\n  habitat,\n  sum(grams) as total\nfrom birds\ngroup by habitat"
MOOR_TOTAL = sum(bird[4] for bird in BIRDS if bird[3] == "Moor")
SWIFTS = {"_facet": "species", "species": "Swift"}
HEAVY = {"_sort": "id", "_facet": "species", "species__exact": "Swift", "grams__gt": "400"}

STEPS = [
    Step("open", Open(), {"path": "/", "query": {}}, "600 rows"),
    Step("open the table", click("link", "birds"), {"path": "/rings/birds"}, "R7001"),
    Step("add a facet", click("link", "species", after="Suggested facets"), {"query": {"_facet": "species"}}, "Stork"),
    Step("narrow by it", click("link", "Swift"), {"query": SWIFTS}, "100 rows where"),
    Step("read 100 rows", Read(Target("table"), "csv"), {}, [bird[1] for bird in BIRDS if bird[2] == "Swift"]),
    Step(
        "fill a filter",
        Fill(
            (Target("combobox", skip=2), "grams"), (Target("combobox", skip=3), ">"), (Target("textbox", skip=1), "400")
        ),
    ),
    Step("apply it", click("button", "Apply"), {"query": HEAVY}, f"{len(HEAVY_SWIFTS)} rows where"),
    Step(
        "open a row",
        click("link", str(HEAVY_SWIFTS[3][0])),
        {"path": f"/rings/birds/{HEAVY_SWIFTS[3][0]}", "query": {}},
        HEAVY_SWIFTS[3][1],
    ),
    Step("go to the database", click("link", "rings"), {"path": "/rings"}, "Custom SQL query"),
    Step("write a query", Write(Target("textbox", otherwise=Target("generic", "select * from birds")), SQL)),
    Step("run it", click("button", "Run SQL"), {"query": {"sql": SQL}}, str(MOOR_TOTAL)),
    Step(
        "read the result",
        Read(Target("table"), "json"),
        {},
        ["Marsh", "Coast", "Wood", "Town", "Moor", str(MOOR_TOTAL)],
    ),
    Step("go back", Call("browser_navigate_back"), {"query": {}}, "600 rows"),
]


@app("Datasette", STEPS)
async def APP(folder: Path) -> AsyncIterator[Running]:
    with contextlib.closing(sqlite3.connect(folder / "rings.db")) as database, database:
        database.execute(
            "create table birds (id integer primary key, ring text, species text, habitat text, grams integer)"
        )
        database.executemany("insert into birds values (?, ?, ?, ?, ?)", BIRDS)

    async def state(witness: Witness) -> State:
        address = urlsplit(await witness.evaluate("location.href"))
        query = {key: value.replace("\r", "") for key, value in parse_qsl(address.query)}
        return {"path": address.path, "query": query}

    async with python_server(
        ["datasette==0.65.7"], lambda port: ["-m", "datasette", "rings.db", "--port", port], folder
    ) as origin:
        yield Running(origin, state)
