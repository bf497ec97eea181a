"""`browserfleet backup` and `restore`."""

import contextlib
import json
import os
import sqlite3
import zipfile

import pytest
from browserfleet.supervisor.store.backups import MANIFEST
from harness import Bed

PASSWORD = "correct horse"


@pytest.fixture
async def other(tmp_path):
    async with Bed(tmp_path, tmp_path / "elsewhere") as other:
        yield other


@pytest.fixture(scope="module")
async def small_backup(tmp_path_factory):
    async with Bed(tmp_path_factory.mktemp("small"), max_tabs=7) as bed:
        await bed.cli("call", "create_browser_profile", "alias=saved")
        await bed.cli("backup", "small.zip")
    return bed.cwd / "small.zip"


def rewritten(source, target, **changes):
    """None leaves a member out."""
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(name, data)
    return target


@pytest.mark.slow
async def test_a_backup_of_a_running_home_comes_back_elsewhere_and_leaves_it_alone(bed, other, site):
    buyer, visitor = await bed.agent("--session", "buyer"), await bed.agent("--session", "visitor")
    await buyer.create_browser_profile(alias="shop")
    secrets = [{"name": "password", "value": PASSWORD}]
    await buyer.add_account(profile_alias="shop", username="ada", secrets=secrets, origins=[site.origin])
    await buyer.launch_browser(profile_alias="shop", keep_alive=True)
    await buyer.go(site / "login?user=ada")
    await buyer.js("(localStorage.cart = 'tea', window.mark = 1)")
    await visitor.go(site / "login?user=bob")
    token = await bed.cli("token", "create", "root", "--admin")
    (bed.home.user_data("shop") / "own file").write_text("kept")
    before = await buyer.instances()

    said = await bed.cli("backup", "home.zip")
    assert "1 profile, 1 account, 1 secret, 1 token, 2 named sessions" in said
    assert [path.name for path in bed.cwd.iterdir()] == ["home.zip"]
    assert not (bed.cwd / "home.zip").stat().st_mode & 0o077
    await other.cli("restore", "home.zip")
    assert not [
        path for path in other.home.root.rglob("*") if path.name != "config.toml" and path.stat().st_mode & 0o077
    ]

    url = await other.serve()
    assert (await other.http(token).get(url.replace("/mcp", "/metrics"))).status_code == 200
    assert "User bob" in await (await other.agent("--session", "visitor")).snapshot()
    copy = await other.agent("--session", "buyer")
    assert "User ada" in await copy.snapshot()
    assert await copy.js("[localStorage.cart, window.mark ?? null]") == ["tea", None]
    await copy.go(site.page("<input id=password type=password aria-label=Password>"))
    await copy.type(element="Password", secret="password")
    assert "".join(await copy.js("[...password.value]")) == PASSWORD
    assert (other.home.user_data("shop") / "own file").read_text() == "kept"
    await other.cli("stop")
    assert await buyer.js("mark") == 1
    assert [each["browser_pid"] for each in await buyer.instances()] == [each["browser_pid"] for each in before]


async def test_a_home_that_runs_or_has_state_is_not_overwritten_unasked(bed, small_backup):
    await bed.cli("call", "create_browser_profile", "alias=own")
    assert "browserfleet stop" in await bed.cli("restore", "--force", small_backup, status=1)
    await bed.cli("stop")
    assert "--force" in await bed.cli("restore", small_backup, status=1)
    assert bed.query("SELECT alias FROM browser_profiles") == [("own",)]
    said = await bed.cli("restore", "--force", small_backup)
    assert bed.query("SELECT alias FROM browser_profiles") == [("saved",)]
    assert bed.home.config.read_text() == "max_tabs = 7\n"
    (aside,) = bed.home.root.glob("replaced-*")
    with contextlib.closing(sqlite3.connect(aside / "registry.db")) as earlier:
        assert earlier.execute("SELECT alias FROM browser_profiles").fetchall() == [("own",)] and str(aside) in said


async def test_a_bad_archive_changes_nothing(bed, small_backup, tmp_path):
    whole = small_backup.read_bytes()
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "flipped").write_bytes(whole[:200] + bytes(100) + whole[300:])
    with zipfile.ZipFile(small_backup) as archive:
        registry = archive.read("registry.db")
    newer_registry = registry[:60] + (999).to_bytes(4) + registry[64:]
    changes = {
        "foreign": ({MANIFEST: None}, "no file of `browserfleet backup`"),
        "newer": ({MANIFEST: json.dumps({"format": 99})}, "newer browserfleet"),
        "newer registry": ({"registry.db": newer_registry}, "newer browserfleet"),
        "no registry": ({"registry.db": b"not a database" * 100}, "not a database"),
        "empty registry": ({"registry.db": b""}, "damaged"),
        "incomplete": ({"config.toml": None}, "missing"),
        "escaping": ({"user-data/a/../../../../escaped": "x"}, "no place in a home"),
        "absolute": ({str(tmp_path / "escaped"): "x"}, "no place in a home"),
    }
    cases = {tmp_path / "cut": "damaged", tmp_path / "flipped": "damaged"}
    cases |= {rewritten(small_backup, tmp_path / name, **change): cause for name, (change, cause) in changes.items()}
    for file, cause in cases.items():
        refusal = await bed.cli("restore", file, status=1)
        assert refusal.startswith("Error [") and cause in refusal
    assert {path.name for path in bed.home.root.iterdir()} == {"config.toml", "logs", "output", "run"}
    assert not (tmp_path / "escaped").exists()


@pytest.mark.linux
async def test_a_backup_replaces_only_a_backup_and_only_when_it_is_whole(bed, small_backup, tmp_path):
    assert "nothing to back up" in await bed.cli("backup", "home.zip", status=1)
    await bed.cli("restore", small_backup)
    (bed.cwd / "notes").write_text("mine")
    assert "--force" in await bed.cli("backup", "notes", status=1)
    for _ in range(2):
        await bed.cli("backup", "home.zip")
    good = (bed.cwd / "home.zip").read_bytes()
    bed.home.user_data("saved").mkdir(parents=True)
    (bed.home.user_data("saved") / "large").write_bytes(os.urandom(4_000_000))
    cramped = Bed(tmp_path, prefix=["prlimit", "--fsize=2000000"])
    assert "Error [storage_error]" in await cramped.cli("backup", "home.zip", status=1)
    assert {path.name: path.read_bytes() for path in bed.cwd.iterdir()} == {"notes": b"mine", "home.zip": good}


async def test_a_token_made_after_a_restore_gets_nothing_of_an_earlier_one(bed, small_backup, site):
    async def reach(name):
        origin = (await bed.serve()).removesuffix("/mcp")
        return origin, bed.http(await bed.cli("token", "create", name))

    origin, first = await reach("first")
    assert (await first.put(f"{origin}/files/own.txt", content="private")).is_success
    assert (await first.post(f"{origin}/api/tools/list_accounts?session=job")).is_success
    assert (await first.get(f"{origin}/api/history")).json()["sessions"][0]["caller"] == "token first"
    await bed.cli("stop")
    await bed.cli("restore", "--force", small_backup)
    origin, second = await reach("second")
    assert [(await second.get(origin + path)).status_code for path in ("/files/own.txt", "/api/history/job")] == [
        404,
        404,
    ]
    assert [path.read_text() for path in bed.home.root.glob("replaced-*/output/*/own.txt")] == ["private"]
