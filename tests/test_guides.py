"""The commands of the README and the guides print what those say. `…` stands for any text."""

import asyncio
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
GUIDES = [ROOT / "README.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
MARKS = {"nightly-job": pytest.mark.essential}
END = "end of a command, with status"


@pytest.fixture
def shop_port():
    with subprocess.Popen([sys.executable, ROOT / "examples/shop.py", "0"], stdout=subprocess.PIPE, text=True) as shop:
        yield shop.stdout.readline().strip().rpartition(":")[2]
        shop.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def exchanges(guide):
    """Each command, with what it prints."""
    blocks = re.findall(r"^```console\n(.*?)^```", guide, re.DOTALL | re.MULTILINE)
    return [each.partition("\n")[::2] for block in blocks for each in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]


def fits(expected, printed):
    pieces = re.split(r"\s*…\s*", expected.strip())
    return re.fullmatch(".*".join(map(re.escape, pieces)), printed.strip(), re.DOTALL)


@pytest.mark.linux
@pytest.mark.parametrize("path", [pytest.param(path, id=path.stem, marks=MARKS.get(path.stem, ())) for path in GUIDES])
async def test_its_commands_print_what_it_says(bed, shop_port, path):
    guide = path.read_text("utf-8").replace(":8000", f":{shop_port}").replace("8931", free_port())
    for name, content in re.findall(r"`([\w.]+)`:\n\n```(?:csv|python)\n(.*?)```", guide, re.DOTALL):
        (bed.cwd / name).write_text(content, "utf-8")
    commands, expected = zip(*exchanges(guide), strict=True)
    script = "".join(f'{command}\necho "{END} $?"\n' for command in commands)
    variables = {**bed.environment, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    transcript = bed.cwd.parent / "transcript"
    with transcript.open("w") as file:  # A pipe would stay open for as long as a server does.
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        await asyncio.to_thread(subprocess.run, ["bash", "-c", script], cwd=bed.cwd, env=variables, **streams)
    results = re.findall(rf"(.*?){END} (\d+)\n", transcript.read_text("utf-8").replace("\ufeff", ""), re.DOTALL)
    for command, wanted, (printed, status) in zip(commands, expected, results, strict=True):
        assert status == "0" and fits(wanted, printed), f"$ {command}\n{printed}"


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
