"""The short commands, as a shell's user types them."""

import asyncio
import json
import re
import shlex

import psutil
import pytest
from browserfleet.supervisor.cli.main import main
from browserfleet.supervisor.shell.entry import OTHER_COMMANDS
from browserfleet.supervisor.shell.tool_commands import find_command, tools_by_command
from harness import eventually

FORM = """<title>Order</title><input aria-label=Name id=who><select aria-label=Size><option>S<option>L</select>
<label><input type=checkbox>Gift</label><input type=file aria-label=Photo><a href=/file>Receipt</a>
<button onclick="this.innerText = prompt('Sure?')">Send</button><table><tr><th>Item<th>Price<tr><td>Tea<td>3</table>"""


@pytest.fixture
def sh(shared_bed, request):
    async def sh(line, status=0, **variables):
        variables = {"BROWSERFLEET_SESSION": request.node.name[:90], **variables}
        return await shared_bed.cli(*shlex.split(line), env=variables, status=status)

    return sh


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("click e5", {"ref": "e5"}),
        ("click @e5.2 --double-click", {"ref": "@e5.2", "doubleClick": True}),
        ("click '#go'", {"ref": "#go"}),
        ("click 'css=a > b'", {"ref": "css=a > b"}),
        *(
            (f"click '{name}'", {"element": name})
            for name in ("e5 Street", "#1 seller", "[Edit]", "…", "a = b", "保存")
        ),
        ("type e3 -5", {"ref": "e3", "text": "-5"}),
        ("type e3 ''", {"ref": "e3", "text": ""}),
        ("type e3 '- a list'", {"ref": "e3", "text": "- a list"}),
        ("type e3 --submit -- --headless", {"ref": "e3", "text": "--headless", "submit": True}),
        ("type --element e3 hello", {"element": "e3", "text": "hello"}),
        ("wait --text --dashes", {"text": "--dashes"}),
        ("drag e1 Trash", {"startRef": "e1", "endElement": "Trash"}),
        ("form 'A b=c=d' e2=", {"fields": [{"name": "A b", "value": "c=d"}, {"ref": "e2", "value": ""}]}),
        ("tabs", {"action": "list"}),
        ("tabs new a.example", {"action": "new", "url": "a.example"}),
        ("dialog dismiss", {"accept": False}),
        ("browser_select_option e4 S L", {"ref": "e4", "values": ["S", "L"]}),
    ],
)
def test_words_become_arguments(line, arguments):
    name, *words = shlex.split(line)
    command = find_command(name)
    assert command.arguments(command.make_context(name, words)) == arguments


def test_every_tool_has_a_command_with_a_short_help():
    assert set(main.commands) == OTHER_COMMANDS and not OTHER_COMMANDS & tools_by_command().keys()
    for name in tools_by_command():
        command = find_command(name)
        text = command.get_help(command.make_context(name, [], resilient_parsing=True))
        assert command.tool.spec.name in re.sub(r"\s", "", text) and len(text.splitlines()) < 40


async def test_a_task_from_start_to_end(sh, shared_bed, site, tmp_path):
    assert 'textbox "Name"' in await sh(f"open {site.page(FORM)}")
    await sh("type '#who' 'Zoë -- ok'")
    await sh("form Size=L Gift=true")
    (photo := tmp_path / "photo.txt").write_text("abc")
    await sh("click Photo")
    await sh(f"upload {photo}")
    assert "Sure?" in await sh("click Send")
    assert 'button "yes"' in await sh("dialog accept yes")
    state = "() => [...document.querySelectorAll('input, select')].map((each) => each.files?.[0].size ?? (each.checked || each.value))"
    assert json.loads(await sh(f'eval "{state}" --json'))["result"] == ["Zoë -- ok", "L", True, 3]
    assert json.loads(await sh("read --format json --json"))["rows"] == [{"Item": "Tea", "Price": "3"}]

    [download] = json.loads(await sh("click Receipt --json"))["files"]
    assert shared_bed.cwd.joinpath("report.csv").samefile(download)
    await sh("screenshot shots/order.png")
    await sh(f"pdf {tmp_path}/order.pdf")
    assert (shared_bed.cwd / "shots/order.png").read_bytes()[:4] == b"\x89PNG"
    assert (tmp_path / "order.pdf").read_bytes()[:4] == b"%PDF"
    assert "Ended" in await sh("end")
    assert "tab_gone" in await sh("click Send", status=1)
    await sh("end")


async def test_exit_statuses_tell_failures_apart(sh, shared_bed, site):
    await sh(f"open {site.page('<button>A</button><button>A</button>')}")
    assert "Did you mean click?" in await sh("clik", status=2)
    assert "--submit" in await sh("type e1 --sumbit", status=2)
    await sh("resize wide 3", status=2)
    assert json.loads(await sh("click A --json", status=3))["error"] == "ambiguous"
    await sh("wait --text Never --time 0.1", status=4)
    await sh(f"screenshot {shared_bed.home.root}/a.png", status=6)
    assert "browserfleet tools" in await sh("call nothing", status=1)
    await sh("end")


@pytest.mark.linux
async def test_the_quick_way_and_the_whole_command_line_agree(sh, shared_bed, site):
    """Python lists its imports on standard error, and Click is among them only on the long way."""
    await sh("list-browser-instances")
    page = site.page("Hello")
    for number, (before, is_quick) in enumerate([("", True), ("--headless", False)]):
        own = {
            "BROWSERFLEET_SESSION": f"way {number}",
            "BROWSERFLEET_VIEWPORT_SIZE": "500x400",
            "BROWSERFLEET_BLOCK_RESOURCES": "",
        }
        await sh(f"{before} open {page}", **own)
        printed = await sh(f"{before} eval innerWidth --json", PYTHONPROFILEIMPORTTIME="1", **own)
        assert json.loads(re.search(r"^\{.*", printed, re.MULTILINE)[0])["result"] == 500
        assert bool(re.search(r"\| +click$", printed, re.MULTILINE)) is not is_quick
        await sh("end", **own)


@pytest.mark.linux
async def test_a_command_that_is_interrupted_or_loses_its_supervisor(bed, site):
    await bed.cli("open", site.page("<form method=post action='/submit?ms=1500&shell'><button>Pay</button></form>"))
    with bed.start("wait", "--time", "600") as waiting:
        await eventually(lambda: bed.status()["sessions"][0]["running"])
        waiting.kill()
    paying = asyncio.create_task(bed.cli("click", "Pay"))
    await eventually(lambda: site.hits["POST", "/submit?ms=1500&shell"])
    psutil.Process(bed.status()["pid"]).kill()
    assert "Received" in await paying and site.hits["POST", "/submit?ms=1500&shell"] == 1


async def test_help_completion_and_the_skill(sh, shared_bed):
    assert "click TARGET" in await sh("tools")
    own_help = await sh("call browser_click --help")
    assert "doubleClick" in own_help and "--proxy-server" not in own_help + await sh("call --help")
    assert "_BROWSERFLEET_COMPLETE" in await sh("completion bash")
    for words, wanted in [
        ("browserfleet scre", "screenshot"),
        ("browserfleet click --dou", "--double-click"),
        ("browserfleet tabs ne", "new"),
    ]:
        variables = {
            "_BROWSERFLEET_COMPLETE": "bash_complete",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        assert f"plain,{wanted}" in await sh("", **variables)

    skill = await sh("skill")
    await sh("skill --install")
    assert (shared_bed.cwd / ".claude/skills/browserfleet/SKILL.md").read_text("utf-8").strip() == skill
    examples = [
        each for row in re.findall(r"^\| [a-z].*", skill, re.MULTILINE) for each in re.findall(r"`(\w[^`]*)`", row)
    ]
    assert len(examples) > 25
    for name, *words in map(str.split, examples):
        if name != "browserfleet":
            flags = {flag for each in find_command(name).params for flag in each.opts}
            assert {word for word in words if word.startswith("--")} <= flags, name
