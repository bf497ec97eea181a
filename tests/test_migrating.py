"""What people bring with them: flags, running browsers, other stores and their clients' configuration."""

import contextlib
import json
import shlex
import sqlite3
import subprocess
import tomllib

import mcp
import psutil
import pytest
from harness import connect, eventually, is_alive
from harness.faults import kill
from harness.programs import debuggable_browser


async def test_flags_in_either_spelling(bed, site):
    (bed.cwd / "a.js").write_text("window.first = 1", "utf-8-sig")
    (bed.cwd / "b.js").write_text("window.second = first + 1")
    cookie = {"name": "user", "value": "ada", "domain": "127.0.0.1"}
    (bed.cwd / "state.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    flags = "--isolated=true --headless true --storageState state.json --device=pixel\\ 7 --userAgent Robot --no-usage-statistics"
    flags += " --init-script a.js b.js --grant-permissions geolocation notifications --acceptInsecureCerts --performanceCrux=false"
    agent = await bed.agent(*shlex.split(flags))
    assert "User ada" in await agent.go(site / "me")
    facts = (
        "[second, navigator.userAgent, screen.width, (await navigator.permissions.query({name: 'geolocation'})).state]"
    )
    assert await agent.js(facts) == [2, "Robot", 412, "granted"]
    await agent.go(site / "logout")
    await kill(agent, "browser")
    assert "User nobody" in await agent.snapshot() and "User ada" in await agent.named("next").go(site / "me")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--browser firefox", "firefox"),
        ("--save-trace", "--save-trace"),
        ("--usageStatistics", "--usage-statistics"),
        ("--allowed-origins=", "is empty"),
        ("--caps vision,magic", "magic"),
        ("--isolated --user-data-dir x", "cannot be combined"),
        ("--browserUrl=http://127.0.0.1:9 --device x", "--device"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(bed, flags, cause):
    process = bed.start(*flags.split(), stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert cause in process.communicate()[1] and process.returncode


@pytest.mark.slow
async def test_a_user_data_directory_is_a_profile(bed, site):
    first, second = [
        await bed.agent(*flags) for flags in (["--user-data-dir", "my data"], [f"--userDataDir={bed.cwd}/my data/"])
    ]
    await first.go(site / "login?user=ada")
    assert "User ada" in await second.go(site / "me") and (bed.cwd / "my data/Default").is_dir()
    assert "Pixel 7" in await bed.cli("call", "--device", "Pixle 7", "browser_snapshot", status=1)


@pytest.mark.linux
async def test_an_attached_browser_keeps_its_life_its_tabs_and_its_cookies(bed, site, tmp_path):
    async with debuggable_browser(tmp_path / "own", site / "login?user=owner", prefer_shell=True) as (browser, url):
        http = bed.http(None)
        await eventually(lambda: site.hits["GET", "/login?user=owner"])
        agent = await bed.agent("--browser-url", url)
        await agent.tabs(action="new", url=site.page("<input aria-label=Draft>"))
        await agent.type(element="Draft", text="unsaved")
        assert "User owner" in await agent.tabs(action="select", index=1)
        psutil.Process((await agent.instance())["worker_pid"]).kill()
        assert "unsaved" in await agent.tabs(action="select", index=0)
        assert bed.query("SELECT * FROM jar_entries") == []
        await bed.cli("stop")
        pages = [each["url"] for each in (await http.get(f"{url}/json")).json() if each["type"] == "page"]
        assert is_alive(browser.pid) and pages == [site / "me"]


@pytest.mark.slow
async def test_importing_botbrowser_twice(bed, site, tmp_path):
    source = tmp_path / "botbrowser"
    (source / "user-data/shop/Default").mkdir(parents=True)
    (source / "user-data/shop/Default/note").write_text("kept")
    (source / "state.json").write_text('{"cookies": [{"name": "user", "value": "ada", "domain": "127.0.0.1"}]}')
    with contextlib.closing(sqlite3.connect(source / "botbrowser.db")) as old, old:
        old.execute(
            "CREATE TABLE browser_profiles (alias, executable_path, storage_state_path, proxy_server, proxy_password)"
        )
        old.execute("CREATE TABLE accounts (id, profile_alias, username, metadata)")
        rows = [
            ("shop", None, str(source / "state.json"), None, None),
            ("a/b: c", "/gone/chrome", None, "me:pw@proxy.test:1", None),
        ]
        old.executemany("INSERT INTO browser_profiles VALUES (?, ?, ?, ?, ?)", rows)
        old.execute("INSERT INTO accounts VALUES (7, 'shop', 'ada', 'any ''text''')")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in source.rglob("*")}

    before, report = contents(), await bed.cli("import", "botbrowser", source)
    assert (
        '"shop": imported with 1 account' in report and 'as "a-b-c-' in report and "/gone/chrome, is missing" in report
    )
    assert (await bed.cli("import", "botbrowser", source)).count("imported before") == 2
    agent = await bed.agent("--profile", "shop")
    assert [(each["username"], each["metadata"]) for each in (await agent.list_accounts()).data["accounts"]] == [
        ("ada", "any 'text'")
    ]
    assert (
        "User ada" in await agent.go(site / "me")
        and (bed.home.user_data("shop") / "Default/note").read_text() == "kept"
    )
    await bed.cli("stop")
    assert contents() == before and "botbrowser.db" in await bed.cli("import", "botbrowser", tmp_path, status=1)


async def test_each_clients_configuration_starts_the_server(shared_bed):
    async def printed(client):
        return (await shared_bed.cli("config", client, "--tools", "devtools", "--output-dir", 'C:\\a "b"')).partition(
            "\n"
        )[2]

    entries = [
        json.loads(await printed(client))["mcpServers"]["browserfleet"]
        for client in ("claude-desktop", "cursor", "gemini")
    ]
    entries += [
        json.loads(await printed("vscode"))["servers"]["browserfleet"],
        tomllib.loads(await printed("codex"))["mcp_servers"]["browserfleet"],
    ]
    command, *arguments = shlex.split(await printed("claude-code"))[5:]
    assert all((each["command"], each["args"]) == (command, arguments) for each in entries)
    agent = await connect(mcp.StdioServerParameters(command=command, args=arguments, env=shared_bed.environment))
    assert len((await agent.client.list_tools()).tools) == 29
    await agent.leave()
    await shared_bed.cli("config", "cursor", "--nonsense", status=2)
