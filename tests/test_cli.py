"""The command line, and the settings."""

import asyncio
import json
import socket
import sqlite3
import subprocess

import pytest
from browserfleet.shared import VERSION
from harness import Bed, eventually, is_alive


async def test_version(bed):
    assert await bed.cli("--version") == f"browserfleet {VERSION}"


async def test_status_starts_no_supervisor(bed):
    assert json.loads(await bed.cli("status", "--json")) == {"pid": None, "instances": [], "sessions": []}


@pytest.mark.linux
async def test_tail_follows_calls_without_their_arguments(bed, site):
    await bed.cli("call", "browser_navigate", f"url={site.page('<input aria-label=Note>')}")
    with bed.start("tail", "-f", "-n", 1, stdout=subprocess.PIPE) as tail:
        assert json.loads(await asyncio.to_thread(tail.stdout.readline))["tool"] == "browser_navigate"
        assert "a=private" in await bed.cli("call", "browser_type", "element=Note", "text=a=private")
        line = json.loads(await asyncio.to_thread(tail.stdout.readline))
        tail.terminate()
    assert (line["session"], line["tool"], line["outcome"]) == ("cli", "browser_type", "ok") and line["duration_ms"] > 0
    assert "private" not in bed.home.call_log.read_text()


async def test_a_failed_call_prints_its_error_and_exits_with_1(bed):
    assert "Error [invalid_argument]" in await bed.cli("call", "browser_navigate", "about:blank", status=1)
    assert "Error [not_found]" in await bed.cli("call", "delete_account", "id=1", status=1)


@pytest.mark.linux
async def test_the_homes_state_is_its_owners_alone(bed):
    await bed.cli("call", "list_accounts")
    assert not [path for path in (bed.home.root, bed.home.registry, bed.home.address) if path.stat().st_mode & 0o077]


async def test_status_shows_a_tab_and_stop_ends_every_process(bed, site):
    url = site.page("<title>Form</title>")
    await bed.cli("call", "browser_navigate", f"url={url}")
    assert f'"Form"  {url}' in await bed.cli("status")
    status = json.loads(await bed.cli("status", "--json"))
    await bed.cli("stop")
    assert not is_alive(status["pid"]) and not bed.processes()


@pytest.mark.linux
async def test_doctor_passes_here_and_gives_remedies(bed):
    assert (await bed.cli("doctor")).count("ok  ") == 4
    report = await bed.cli("doctor", "--executable-path", "/bin/false", status=1)
    assert "FAIL  launch" in report and "--executable-path" in report


def test_with_no_browser_the_error_says_how_to_get_one(monkeypatch, tmp_path):
    from browserfleet.shared import system
    from browserfleet.supervisor.browsers import find_browser
    from browserfleet.supervisor.client import FleetError

    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    monkeypatch.setattr(system, "browser_commands", lambda: {"chromium": ["chromium"]})
    with pytest.raises(FleetError, match=r"browser_install, or run `.*install chromium"):
        find_browser(str(tmp_path))


@pytest.mark.slow
async def test_the_demo(bed):
    assert (await bed.cli("demo")).endswith("Signed in as carol\nEach profile kept its own login.")


async def test_a_flag_beats_a_variable_which_beats_the_file(bed):
    bed.home.config.write_bytes(b'\xef\xbb\xbf# Saved by Notepad\r\nviewport-size = "500x400"\r\n')
    variable = {"BROWSERFLEET_VIEWPORT_SIZE": "600x400"}
    agents = [
        await bed.agent("--viewport-size", "700,400", env=variable),
        await bed.agent(env=variable),
        await bed.agent(),
    ]
    assert [await agent.js("innerWidth") for agent in agents] == [700, 600, 500]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("timeout_cal = 5", "timeout_cal"), ("timeout_call = 'soon'", "timeout_call"), ("profile = work", "TOML")],
)
async def test_a_bad_config_file_is_named(bed, content, cause):
    bed.home.config.write_text(content)
    message = await bed.cli("call", "list_accounts", status=1)
    assert cause in message and "config.toml" in message


async def test_a_registry_from_a_newer_version_is_left_alone(bed):
    with sqlite3.connect(bed.home.registry) as registry:
        registry.execute("PRAGMA user_version = 999")
    before = bed.home.registry.read_bytes()
    assert "newer browserfleet" in await bed.cli("call", "list_accounts", status=1)
    assert bed.home.registry.read_bytes() == before


async def test_a_deep_home_works(tmp_path):
    async with Bed(tmp_path, home=tmp_path / ("deep é " * 20).strip()) as bed:
        assert await (await bed.agent()).js("1 + 1") == 2


@pytest.mark.linux
async def test_a_taken_port_is_named_and_stdio_goes_on(bed):
    with socket.create_server(("127.0.0.1", 0)) as owner:
        port = owner.getsockname()[1]
        with bed.start("serve", "--port", port, stderr=subprocess.PIPE) as serve:
            assert f"127.0.0.1:{port}" in await asyncio.to_thread(serve.stderr.readline)
            await (await bed.agent()).list_accounts()
            assert bed.status()["pid"] == serve.pid and "in use" in bed.status()["http_error"]
            serve.terminate()
            await eventually(lambda: serve.poll() == 0)
