"""`browserfleet replay`, once and for each row of a file, and the scripts that `export` writes."""

import asyncio
import csv
import json
import re
import subprocess
import sys
from collections import Counter

import pytest
from browserfleet.shared.errors import FleetError
from browserfleet.supervisor.flows.flow import flow_from
from browserfleet.supervisor.flows.rows import read_rows
from harness import eventually
from harness.faults import family_of, supervisor_of
from harness.office import Office
from harness.packages import NODE, playwright_for_node

RESULTS = "rows.flow.results.csv"


@pytest.fixture
async def office(bed, site):
    """With its flow in flow.json."""
    office = Office(site)
    agent = await bed.agent("--session", "first")
    await office.enter(agent)
    await agent.leave()
    await bed.cli("export", "first", "flow.json")
    flow = json.loads((bed.cwd / "flow.json").read_text())
    flow["steps"][3]["patience"] = 2
    (bed.cwd / "flow.json").write_text(json.dumps(flow))
    office.received.clear()
    return office


def write_rows(bed, names):
    (bed.cwd / "rows.csv").write_text(
        "\ufeffName;Town\r\n" + "".join(f"{name};Köln\r\n;\r\n" for name in names), "utf-8"
    )


def results(bed):
    with open(bed.cwd / RESULTS, encoding="utf-8-sig", newline="") as file:
        return {row["Name"]: row for row in csv.DictReader(file)}


async def test_a_stop_names_its_step_and_leaves_the_session_open(bed, office):
    assert "Receipt: 1042" in await bed.cli("replay", "flow.json", "--set", "name=Bo")
    assert "Did you mean Name" in await bed.cli("replay", "flow.json", "--set", "Nome=Bo", status=1)
    office.button = "Submit"
    said = await bed.cli("replay", "flow.json", "--set", "Name=Cy", status=1)
    assert 'step 4 of 5 (browser_click button "Send")' in said and 'button "Submit"' in said and office.names == ["Bo"]
    (session,) = (each["name"] for each in bed.status()["sessions"] if each["name"].startswith("replay"))
    assert session in said
    await bed.cli("call", "--session", session, "browser_click", "element=Submit")
    assert office.names == ["Bo", "Cy"]


async def test_rows_are_sent_once_however_often_the_job_is_run(bed, office):
    office.refuses = {"Bad"}
    write_rows(bed, ["Bo", "Bad", "=1+1", "Bo"])
    each = ("replay", "flow.json", "--each", "rows.csv", "--jobs", 2)
    said = await bed.cli(*each, status=1)
    assert "3 done, 1 stopped" in said and "line 4: The flow stopped at step 4" in said
    assert results(bed)["Bad"]["outcome"] == "stopped" and results(bed)["'=1+1"]["result"].startswith("Receipt: 10")

    office.refuses = set()
    office.button = "Submit"
    write_rows(bed, ["Dee", "Bo", "=1+1", "Bad", "Bo"])
    assert "The next run tries these again" in await bed.cli(*each, status=1)
    office.button = "Send"
    await bed.cli(*each, "--output", "other.json", status=1)
    assert Counter(office.names) == {"Bo": 2, "=1+1": 1, "Dee": 1} and office.received[0]["Town"] == "Köln"
    outcomes = [row["outcome"] for row in json.loads((bed.cwd / "other.json").read_text("utf-8"))]
    assert outcomes == ["done", "done", "done", "stopped", "done"]


async def test_a_row_that_may_have_been_sent_another_way_waits_for_a_decision(bed, office):
    each = ("replay", "flow.json", "--each", "rows.csv")
    (bed.cwd / "rows.csv").write_text("Name,Town\nBo,01.50\n")
    await bed.cli(*each)
    office.button = "Submit"
    (bed.cwd / "rows.csv").write_text("Name,Town,Size\nBo,1.5,Small\nCy,Oslo,Small\nDee,Lima,Small\n")
    said = await bed.cli(*each, status=1)
    assert "line 2: But for numbers" in said
    by_hand, looked_at = re.findall(r"--session (\S+)`", said)
    await bed.cli("click", "Submit", "--session", by_hand)
    await bed.cli("snapshot", "--session", looked_at)
    office.button = "Send"
    assert "line 3: After it stopped" in await bed.cli(*each, status=1)
    assert office.names == ["Bo", "Cy", "Dee"]
    assert "Line 4 has no row" in await bed.cli(*each, "--again", 4, status=1)
    assert "3 done" in await bed.cli(*each, "--again", 2, "--done", 3)
    assert office.names == ["Bo", "Cy", "Dee", "Bo"]


@pytest.mark.linux
@pytest.mark.parametrize("victim", ["replay", "supervisor", "browser", "replay and supervisor"])
async def test_a_kill_while_a_row_is_being_sent_sends_none_twice(bed, office, victim):
    write_rows(bed, ["Ann", "Bo", "Cy"])
    each = ("replay", "flow.json", "--each", "rows.csv")
    office.seconds = 1
    job = bed.start(*each, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    await eventually(lambda: "Bo" in office.names)
    office.seconds = 0
    if victim == "browser":
        family_of(bed, bed.status()["instances"][0]["worker_pid"], "browser")[0].kill()
    if "replay" in victim:
        job.kill()
    if "supervisor" in victim:
        supervisor_of(bed).kill()
    await asyncio.to_thread(job.wait)
    assert results(bed)["Bo"]["outcome"] != "not_run"
    said = await bed.cli(*each, status=int(victim == "browser"))
    assert office.names == ["Ann", "Bo", "Cy"]
    outcomes = [row["outcome"] for row in results(bed).values()]
    assert outcomes == ["done", "unknown" if victim == "browser" else "done", "done"]
    assert ("Outcome unknown" in said and "line 4" in said) == (victim == "browser")


FLOW = flow_from({"version": 1, "parameters": {"Name": "", "Home town": ""}, "steps": [{"tool": "browser_close"}]}, "")
CLEAN = [{"Name": "Zoë, Jr.", "Home town": "Köln"}, {"Name": "007", "Home town": ""}]


@pytest.mark.parametrize(
    "content",
    [
        'Name,Home town\n"Zoë, Jr.",Köln\n007,\n'.encode(),
        "Name;Home town\r\n\r\nZoë, Jr.;Köln\r\n;\r\n007;\r\n".encode("cp1252"),
        "Name\tHome town\r\nZoë, Jr.\tKöln\r\n007\t".encode("utf-16"),
        "sep=;\nCustomers, May\n\n home_town ;NAME;\nKöln;Zoë, Jr.;\n;007;\n".encode("utf-8-sig"),
        'Name, Home town, Notes\r"Zoë, Jr.", Köln, x\r007,\r'.encode(),
    ],
)
def test_rows_are_read_as_spreadsheets_save_them(tmp_path, content):
    (tmp_path / "rows.csv").write_bytes(content)
    assert [row.values for row in read_rows(tmp_path / "rows.csv", FLOW, set(), None).rows] == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Ada,Oslo\n", "needs a header"),
        ("Name,Hometwon\nAda,Oslo\n", "no parameter for"),
        ("Name,Home town\nKing, Ada,Oslo\n", "Line 2"),
        ("Name,Home town\nAda,Oslo\nTotal\n", "Line 3"),
        ('Name,Home town\n"Ada,Oslo\nBo,Lima\n', "line 2"),
        ("Name,name\nAda,Bo\n", "two columns"),
        ("Name,Home town\n", "no row"),
        ("Name,Home town\nЮлия,Шуя\n", "--encoding"),
    ],
)
def test_rows_that_are_in_doubt_are_refused(tmp_path, content, cause):
    (tmp_path / "rows.csv").write_text(content, "cp1251")
    with pytest.raises(FleetError, match=cause):
        read_rows(tmp_path / "rows.csv", FLOW, set(), None)


@pytest.mark.parametrize("kind", ["py", pytest.param("ts", marks=pytest.mark.slow)])
async def test_an_exported_script_runs_with_playwright_alone(bed, site, kind):
    office = Office(site)
    agent = await bed.agent("--session", "first")
    await office.enter(agent, 'A"d\\a `${1}` """')
    (bed.cwd / "proof.txt").write_text("proof")
    inner = site.page("<input type=password aria-label=Key oninput='parent.out.append(this.value.length)'>")
    await agent.go(
        site.page(f"""<p id=out></p><iframe title=Lock src="{inner}"></iframe><a href="{site / "file"}">Report</a>
      <input type=file aria-label=Proof onchange="out.append(this.files[0].name)"><table><tr><th>Name<th>Boss<th>
      <tr><td>Ann<td>Bob<td><button>Delete</button><tr><td>Bob<td>Ann<td><button onclick="confirm('Sure?') && out.append(' Bob ')">Delete</button></table>""")
    )
    await agent.type(element="Key", text="hunter22")
    await agent.click(ref="tr:last-child button")
    await agent.handle_dialog(accept=True)
    await agent.click(element="Proof")
    await agent.file_upload(paths=["proof.txt"])
    await agent.click(element="Report")
    await agent.evaluate(function="(element) => element.innerText", ref="#out")
    await bed.cli("export", "first", f"script.{kind}")
    await agent.leave()
    await bed.cli("stop")

    source = (bed.cwd / f"script.{kind}").read_text("utf-8")
    assert "import browserfleet" not in source and "hunter22" not in source
    if kind == "ts":
        (bed.cwd / "node_modules").symlink_to(playwright_for_node())
    office.layout = 2
    command = [sys.executable if kind == "py" else NODE, f"script.{kind}", "Town=Lima"]
    run = await asyncio.to_thread(
        subprocess.run, command, cwd=bed.cwd, env={**bed.environment, "KEY": "abc"}, capture_output=True, text=True
    )
    assert not run.returncode, run.stderr
    assert json.loads(run.stdout) == {"result": "Receipt: 1042", "result 2": "3 Bob proof.txt"}
    assert office.received[1] == {**office.received[0], "Town": "Lima"} and (bed.cwd / "report.csv").exists()


async def test_save_session_and_codegen_map_onto_the_exports(bed, site):
    agent = await bed.agent("--save-session", "--codegen", "python", "--output-dir", "out")
    await agent.go(site.page("<button>Go</button>"))
    code = 'page.get_by_role("button", name="Go", exact=True).click()'
    assert f"### Ran Playwright code\n```python\n{code}\n```" in await agent.click(element="Go")
    await agent.leave()
    await eventually(lambda: any(code in path.read_text() for path in bed.cwd.glob("out/session-*.py")))
    assert sorted(path.suffix for path in bed.cwd.glob("out/session-*")) == [".html", ".json", ".py"]


def test_a_column_for_a_box_that_the_flow_always_ticks_is_refused(tmp_path):
    step = {"tool": "browser_click", "target": {"name": "Urgent"}, "expect": {"state": "checked"}}
    flow = flow_from({"version": 1, "parameters": {"Name": ""}, "steps": [step]}, "")
    (tmp_path / "rows.csv").write_text("Name,urgent\nAda,FALSE\n")
    with pytest.raises(FleetError, match="always clicks"):
        read_rows(tmp_path / "rows.csv", flow, set(), None)
    (tmp_path / "rows.csv").write_text("Name,Remark\nAda,x\n")
    assert "only copied" in read_rows(tmp_path / "rows.csv", flow, set(), None).notes[0]
