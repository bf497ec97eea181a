"""Profiles, accounts and instances."""

import asyncio
import base64
import json
import socket

import psutil
import pytest
from harness import eventually, is_alive
from harness.faults import renderers, victim


async def test_a_profile_is_listed_as_updated_without_its_password(agent):
    await agent.create_browser_profile(
        alias="Shop", description="old", proxy_server="http://me:s3cr/et@proxy.test:3128"
    )
    await agent.fails("conflict", "create_browser_profile", alias="shop")
    await agent.update_browser_profile(alias="Shop", description="new")
    listing = await agent.list_browser_profiles()
    profile = next(each for each in listing.data["profiles"] if each["alias"] == "Shop")
    assert (profile["description"], profile["proxy_server"], profile["proxy_username"]) == (
        "new",
        "http://proxy.test:3128",
        "me",
    )
    assert "s3cr" not in listing and json.loads(listing.text) == listing.data
    await agent.delete_browser_profile(alias="Shop")


async def test_accounts_from_creation_to_the_deletion_of_their_profile(agent, shared_bed):
    await agent.create_browser_profile(alias="Shop")
    metadata = ' {"a": 1.50}\n\'; DROP TABLE accounts; -- é '
    ada = (await agent.add_account(profile_alias="Shop", username="ada", platform="mail", metadata=metadata)).data["id"]
    bob = (await agent.add_account(profile_alias="Shop", username="bob", identifier="007")).data["id"]
    await agent.update_account(id=ada, username="Ada L")
    (found,) = (await agent.find_account(profile_alias="Shop", platform="mail")).data["accounts"]
    assert (found["id"], found["username"], found["metadata"]) == (ada, "Ada L", metadata)
    await agent.delete_account(id=ada)
    assert [each["id"] for each in (await agent.list_accounts(profile_alias="Shop")).data["accounts"]] == [bob]
    assert str(shared_bed.home.user_data("Shop")) in await agent.delete_browser_profile(alias="Shop")
    assert (await agent.find_account(identifier="007")).data == {"accounts": []}


@pytest.mark.parametrize("alias", ["../x", "a/b", "a\\b", "", ".", "x.", "nul", "a\0b", "a\n", "x" * 65])
async def test_an_alias_that_cannot_name_a_folder_is_refused(agent, alias):
    await agent.fails("invalid_argument", "create_browser_profile", alias=alias)


async def test_bad_input_changes_nothing(agent, shared_bed):
    (shared_bed.cwd / "broken.json").write_text("{not json")
    before = (await agent.list_browser_profiles()).data
    for code, tool, arguments in [
        ("no_browser", "create_browser_profile", {"alias": "x", "executable_path": "/no/such/chrome"}),
        ("storage_error", "create_browser_profile", {"alias": "x", "storage_state_path": "broken.json"}),
        ("invalid_argument", "create_browser_profile", {"alias": "x", "proxy_server": "socks5://a:b@proxy.test:1"}),
        ("invalid_argument", "create_browser_profile", {"alias": "x", "proxy_server": "http://proxy.test:port"}),
        ("not_found", "update_browser_profile", {"alias": "x"}),
        ("not_found", "delete_browser_profile", {"alias": "x"}),
        ("not_found", "add_account", {"profile_alias": "x", "username": "u"}),
        ("not_found", "update_account", {"id": 999, "username": "u"}),
        ("not_found", "delete_account", {"id": 999}),
        ("not_found", "launch_browser", {"profile_alias": "x"}),
        ("invalid_argument", "launch_browser", {"launch_options": {"headles": True}}),
        ("invalid_argument", "launch_browser", {"launch_options": {"viewport": "big"}}),
        ("not_found", "switch_browser_instance", {"instance_id": 999}),
        ("not_found", "stop_browser_instance", {"instance_id": 999}),
        ("not_found", "browser_snapshot", {"instance_id": 999}),
    ]:
        await agent.fails(code, tool, **arguments)
    assert (await agent.list_browser_profiles()).data == before


async def test_a_long_list_is_cut_and_stays_json(bed):
    agent = await bed.agent("--max-reply", 3000)
    await agent.create_browser_profile(alias="many")
    for number in range(10):
        await agent.add_account(profile_alias="many", username=f"u{number}", metadata="x" * 600)
    listing = await agent.list_accounts()
    assert len(listing.text) <= 3000 and 0 < len(json.loads(listing.text)["accounts"]) < 10 and "cut" in listing.data
    assert "cut" in (await agent.update_account(id=1, metadata="é" * 50_000)).data


async def test_two_profiles_run_side_by_side(bed, site):
    agent = await bed.agent()
    first = await agent.on_profile("a")
    await agent.go(site / "login?user=ada")
    await agent.on_profile("b")
    await agent.go(site / "login?user=bob")
    assert [(each["profile_alias"], each["is_active"]) for each in await agent.instances()] == [
        ("a", False),
        ("b", True),
    ]

    waiting = asyncio.create_task(agent.wait_for(time=60))
    assert "User ada" in await agent.snapshot(instance_id=first["instance_id"])
    assert not waiting.done()
    waiting.cancel()
    await agent.switch_browser_instance(instance_id=first["instance_id"])
    assert "User ada" in await agent.snapshot()


async def test_a_launch_takes_options_and_an_account_of_its_own_profile(bed):
    agent = await bed.agent()
    for alias in ("a", "b"):
        await agent.create_browser_profile(alias=alias)
    account = (await agent.add_account(profile_alias="b", username="bob")).data["id"]
    await agent.fails("invalid_argument", "launch_browser", profile_alias="a", account_id=account)
    options = {"userAgent": "Robot", "timezone_id": "Asia/Tokyo", "viewport": {"width": 640, "height": 480}}
    await agent.launch_browser(profile_alias="b", account_id=account, launch_options=options)
    assert await agent.js("[navigator.userAgent, new Date().getTimezoneOffset(), innerWidth]") == ["Robot", -540, 640]
    assert (await agent.instance())["account_id"] == account


async def test_a_running_profile_can_be_joined_but_not_changed_or_deleted(bed):
    agent = await bed.agent()
    running = (await agent.on_profile("p"))["instance_id"]
    assert (await agent.launch_browser(profile_alias="p")).data["instance_id"] == running
    refusal = await agent.fails("conflict", "launch_browser", profile_alias="p", launch_options={"locale": "de"})
    assert f"instance {running}" in refusal
    await agent.fails("conflict", "delete_browser_profile", alias="p")


async def test_a_stopped_profile_leaves_no_process_and_keeps_its_login(bed, site):
    agent = await bed.agent()
    first = await agent.on_profile("p")
    await agent.go(site / "login?user=bob")
    await agent.stop_browser_instance(instance_id=first["instance_id"])
    assert not is_alive(first["worker_pid"]) and not is_alive(first["browser_pid"])
    second = (await agent.launch_browser(profile_alias="p")).data
    assert second["instance_id"] > first["instance_id"]
    assert "User bob" in await agent.go(site / "me")


@pytest.mark.linux
@pytest.mark.slow
async def test_storage_state_is_loaded_when_someone_else_changed_it(bed, site):
    path = bed.cwd / "state.json"

    def write(user, encoding):
        cookie = {"name": "user", "value": user, "domain": "127.0.0.1", "path": "/", "expires": -1}
        origin = {"origin": site.origin, "localStorage": [{"name": "theme", "value": f"{user}'s é"}]}
        path.write_text(json.dumps({"cookies": [cookie], "origins": [origin]}, ensure_ascii=False), encoding)

    async def visit():
        launched = (await agent.launch_browser(profile_alias="p")).data["instance_id"]
        return launched, await agent.go(site / "me"), await agent.js("localStorage.theme")

    write("ada", "utf-8-sig")
    agent = await bed.agent()
    await agent.create_browser_profile(alias="p", storage_state_path="state.json")
    launched, page, theme = await visit()
    assert "User ada" in page and theme == "ada's é"
    await agent.go(site / "login?user=bob")
    await agent.stop_browser_instance(instance_id=launched)
    assert [cookie["value"] for cookie in json.loads(path.read_text())["cookies"]] == ["bob"]
    assert path.stat().st_mode & 0o077 == 0

    write("eve", "utf-16")
    launched, page, theme = await visit()
    assert "User eve" in page and theme == "eve's é"
    path.write_text("{half")
    assert "not overwritten" in await agent.stop_browser_instance(instance_id=launched)
    await agent.fails("storage_error", "launch_browser", profile_alias="p")
    assert path.read_text() == "{half"


@pytest.fixture
async def proxy():
    """Answers every request itself, once it has the right login."""

    async def answer(reader, writer):
        try:
            request = await reader.readuntil(b"\r\n\r\n")
        except (asyncio.IncompleteReadError, OSError):
            return writer.close()
        granted = base64.b64encode(b"me:p@ss") in request
        head = b"200 OK" if granted else b'407 Login\r\nProxy-Authenticate: Basic realm="proxy"'
        writer.write(b"HTTP/1.1 " + head + b"\r\nContent-Length: 9\r\nConnection: close\r\n\r\nVia proxy")
        return writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def test_a_proxy_is_used_or_the_call_fails(bed, site, proxy):
    url = site.page("Direct")
    right, wrong = await bed.agent("--proxy-server", f"http://me:p%40ss@{proxy}"), await bed.agent()
    assert "Via proxy" in await right.go(url)
    await wrong.on_profile("wrong", proxy_server=proxy, proxy_username="me", proxy_password="guess")
    refusal = await wrong.fails("proxy_failed", "browser_navigate", url=url)
    assert "login" in refusal and "guess" not in refusal
    assert not site.hits["GET", url.removeprefix(site.origin)]
    assert "p@ss" not in await bed.cli("status", "--json")


@pytest.mark.linux
async def test_a_stale_profile_lock_is_cleared_and_a_live_one_named(bed):
    agent = await bed.agent()
    await agent.create_browser_profile(alias="p")
    lock = bed.home.user_data("p") / "SingletonLock"
    lock.parent.mkdir(parents=True)
    lock.symlink_to(f"{socket.gethostname()}-{psutil.Process().pid}")
    assert str(psutil.Process().pid) in await agent.fails("conflict", "launch_browser", profile_alias="p")
    assert lock.is_symlink()
    lock.unlink()
    lock.symlink_to("another-host-4242")
    await agent.launch_browser(profile_alias="p")


@pytest.mark.linux
async def test_a_browser_that_does_not_start_says_why_and_leaves_nothing(bed):
    script = bed.cwd / "browser"
    script.write_text(
        '#!/bin/sh\necho "libfoo.so is missing: $*" | tr " " "\\n" | grep -e libfoo -e bot-profile >&2\nexit 127\n'
    )
    script.chmod(0o755)
    (bed.cwd / "print.enc").touch()
    agent = await bed.agent()
    await agent.create_browser_profile(alias="p", executable_path="./browser", fingerprint_path="print.enc")
    failure = await agent.fails("launch_failed", "launch_browser", profile_alias="p")
    assert "libfoo.so" in failure and f"--bot-profile={bed.cwd / 'print.enc'}" in failure
    await eventually(lambda: not bed.status()["instances"] and not bed.processes())


async def test_feature_flags_add_to_the_defaults_and_the_last_one_wins(bed):
    flags = ["--disable-features=First,Turned", "--disable-features=Second", "--enable-features=Turned:a/b,MediaRouter"]
    agent = await bed.agent()
    await agent.create_browser_profile(alias="p")
    await agent.launch_browser(profile_alias="p", launch_options={"args": flags})
    words = " ".join((await victim(agent, "browser")).cmdline()).split()
    (enabled,), (disabled,) = (
        [set(word.partition("=")[2].split(",")) for word in words if word.startswith(f"--{verb}-features=")]
        for verb in ("enable", "disable")
    )
    assert {"Turned:a/b", "MediaRouter", "CDPScreenshotNewSurface"} <= enabled
    assert {"First", "Second", "PaintHolding"} <= disabled and not {"Turned", "MediaRouter"} & disabled


async def test_the_full_browser_loads_no_hidden_pages(bed, site):
    agent = await bed.agent("--browser", "chromium")
    await agent.go(site / "me")
    lines = [" ".join(each.cmdline()) for each in await renderers(agent)]
    assert lines and not [line for line in lines if "--top-chrome-webui" in line]


def test_every_playwright_option_is_known():
    import inspect

    from browserfleet.supervisor.fleet.options import BROWSER_OPTIONS, CONTEXT_OPTIONS
    from playwright.async_api import BrowserType

    theirs = set(inspect.signature(BrowserType.launch_persistent_context).parameters)
    assert theirs - {"self", "user_data_dir", "firefox_user_prefs"} == {*BROWSER_OPTIONS, *CONTEXT_OPTIONS}
