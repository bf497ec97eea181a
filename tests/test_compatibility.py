"""Stored data opens, and programs keep working. `compatibility/record.py` made the fixtures, with commit f053413."""

import contextlib
import json
import shutil
import sqlite3
import zipfile
from pathlib import Path

import pyotp
import pytest
from compatibility import interface, shop
from compatibility.record import placeholders

RECORDED = Path(__file__).with_name("compatibility") / "f053413"


def recorded(name):
    return json.loads((RECORDED / name).read_text("utf-8"))


@pytest.fixture(scope="module")
def proxy():
    with shop.serving() as address:
        yield address


@pytest.fixture
def old(bed, proxy):
    """The recorded home, as its supervisor left it on being shut down."""
    shutil.copytree(RECORDED / "home", bed.home.root, dirs_exist_ok=True)
    with zipfile.ZipFile(RECORDED / "shop.zip") as archive:
        archive.extractall(bed.cwd)
    shutil.move(bed.cwd / "user-data", bed.home.user_data("shop"))
    script = (RECORDED / "registry.sql").read_text("utf-8")
    for placeholder, value in placeholders(bed.home.root, proxy).items():
        script = script.replace(placeholder, value)
    with contextlib.closing(sqlite3.connect(bed.home.registry)) as registry:
        registry.executescript(script)
    return bed


@pytest.mark.parametrize("part", [interface.tools, interface.settings, interface.commands])
def test_what_was_accepted_still_is(part):
    present = part()
    before = recorded(f"{part.__name__}.json")
    assert [each for name, old in before.items() for each in interface.breaks(old, present.get(name), name)] == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"properties": {"a": {}}}, {"properties": {"b": {}}}, ["tool.a is gone"]),
        ({"items": {"type": "string"}}, {"items": {"type": "integer"}}, ["tool[] has another type"]),
        ({"enum": ["a", "b"]}, {"enum": ["a"]}, ["tool takes fewer values"]),
        ({}, {"required": ["a"]}, ["tool requires a"]),
        ({"minimum": 0}, {"minimum": 1}, ["tool has a higher minimum"]),
        ({"spellings": {"a": "b"}}, {}, ["tool does not read a as b"]),
        ({"enum": ["a"], "required": ["a"]}, {"enum": ["a", "b"], "properties": {"new": {}}}, []),
    ],
)
def test_the_comparison_tells_a_break_from_an_addition(old, new, expected):
    assert list(interface.breaks(old, new, "tool")) == expected


async def test_profiles_and_accounts_are_listed(old):
    agent = await old.agent()
    profiles = {each["alias"]: each for each in (await agent.list_browser_profiles()).data["profiles"]}
    assert profiles["shop"]["description"] == "Buys things"
    assert profiles["spare"]["allowed_origins"] == "https://example.test"
    (account,) = (await agent.list_accounts()).data["accounts"]
    expected = {"username": "ada", "metadata": "Prefers tea", "secrets": ["password", "totp"], "origins": [shop.ORIGIN]}
    assert {name: account[name] for name in expected} == expected


async def test_a_session_on_a_profile_comes_back_with_its_login_tabs_and_launch_options(old):
    buyer = await old.agent("--session", "buyer")
    assert "User ada" in await buyer.snapshot()
    assert f"{shop.ORIGIN}/orders" in await buyer.tabs(action="list")
    state = await buyer.js("[localStorage.cart, Intl.DateTimeFormat().resolvedOptions().timeZone]")
    assert state == ["tea", "Asia/Tokyo"]
    instance = await buyer.instance()
    assert (instance["id"], instance["profile_alias"], instance["account_id"]) == (2, "shop", 1)


async def test_a_scratch_session_comes_back_with_its_own_login(old, proxy):
    proxy_server = f"http://{shop.PROXY_USER}:{shop.PROXY_PASSWORD}@{proxy}"
    visitor = await old.agent("--session", "visitor", "--proxy-server", proxy_server)
    assert "User bob" in await visitor.snapshot()
    assert await visitor.js("localStorage.cart") == "coffee"
    assert (await visitor.instance())["id"] == 3


async def test_secrets_open_with_the_stored_key(old):
    buyer = await old.agent("--session", "buyer")
    await buyer.snapshot()
    await buyer.type(element="Password", secret="password")
    await buyer.type(element="Code", secret="totp")
    # Letter by letter, which masking does not recognise.
    password, code = map("".join, await buyer.js("[[...password.value], [...code.value]]"))
    assert password == shop.PASSWORD
    assert pyotp.TOTP(shop.TOTP_SEED).verify(code, valid_window=2)


async def test_tokens_keep_their_grants(old):
    url = await old.serve()
    tokens = recorded("tokens.json")
    assert (await old.http(tokens["operator"]).get(url.replace("/mcp", "/metrics"))).status_code == 200
    agent = await old.remote_agent(url, tokens["agent"])
    assert [each["alias"] for each in (await agent.list_browser_profiles()).data["profiles"]] == ["shop"]
    await agent.fails("forbidden", "browser_evaluate", function="() => 1")


async def test_the_configuration_holds(old):
    agent = await old.agent()
    assert "browser_pdf_save" in [tool.name for tool in (await agent.client.list_tools()).tools]
    assert await agent.js("[innerWidth, innerHeight]") == [900, 700]


async def test_the_extension_stays_paired(old):
    (before,) = recorded("home/extension/pairings.json")
    await old.cli("token", "list")
    (after,) = json.loads(old.home.pairings.read_text("utf-8"))
    assert after == {**before, "port": old.status()["bridge"]["port"]}


async def test_a_profile_export_is_imported_with_its_account_and_login(bed, proxy):
    await bed.cli("profile", "import", RECORDED / "shop.zip")
    agent = await bed.agent()
    assert [each["identifier"] for each in (await agent.list_accounts()).data["accounts"]] == ["ada@shop.test"]
    proxy_server = f"http://{shop.PROXY_USER}:{shop.PROXY_PASSWORD}@{proxy}"
    await agent.update_browser_profile(alias="shop", proxy_server=proxy_server)
    await agent.launch_browser(profile_alias="shop")
    assert "User ada" in await agent.go(f"{shop.ORIGIN}/me")
    assert await agent.js("localStorage.cart") == "tea"


async def test_a_session_whose_scratch_browser_was_stopped_may_navigate_in_a_new_one(old, bed, site):
    notice = "Your instance 9 (scratch) was stopped: it was asked to (by a person)."
    with contextlib.closing(sqlite3.connect(bed.home.registry)) as registry, registry:
        registry.execute("UPDATE sessions SET farewell = ?, active_instance_id = NULL WHERE name IS NOT NULL", [notice])
    ((name,), *_) = bed.query("SELECT name FROM sessions WHERE name IS NOT NULL")
    assert notice in await (await bed.agent()).named(name).go(site / "me")
