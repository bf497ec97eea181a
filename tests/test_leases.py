"""Leasing accounts, and a profile's own launch options."""

import asyncio
import json

import psutil
import pytest
from browserfleet import ClientSettings, Code, Fleet, FleetError
from harness import eventually

TRAITS = "[Intl.DateTimeFormat().resolvedOptions().timeZone, navigator.language, navigator.userAgent, innerWidth]"


@pytest.fixture
async def fleet(bed):
    async with Fleet(home=bed.home.root, settings=ClientSettings(headless=True)) as fleet:
        yield fleet


async def pool(bed, *rows):
    (bed.cwd / "accounts.csv").write_text("\n".join(["profile,platform,username,password,origins", *rows]))
    await bed.cli("import", "accounts", "accounts.csv")


async def refusal(call):
    with pytest.raises(FleetError) as failure:
        await call
    return failure.value.code


async def test_a_lease_covers_its_profile_and_types_its_own_secret(bed, fleet, site):
    await pool(bed, f"one,shop,ada,ada-secret,{site.origin}", f"one,shop,bob,bob-secret,{site.origin}", "two,shop,cy,,")
    first, second, third = fleet.session(), fleet.session(), fleet.session()
    assert (await first.lease_account(platform="shop"))["username"] == "ada"
    assert (await first.lease_account(platform="shop"))["username"] == "ada"
    assert (await second.lease_account(platform="shop"))["username"] == "cy"
    assert await refusal(third.lease_account(platform="shop", wait=0)) is Code.BUSY
    assert await refusal(third.lease_account(platform="bank")) is Code.NOT_FOUND
    instance = (await first.list_browser_instances())["instances"][0]["id"]
    for call in (
        third.launch_browser(profile_alias="ONE"),
        third.launch_browser(profile_alias="one", ephemeral=True),
        third.browser_savepoint("restore", profile="one"),
        third.browser_snapshot(instance_id=instance),
        third.switch_browser_instance(instance),
        fleet.delete_account(1),
    ):
        assert await refusal(call) is Code.CONFLICT
    assert [each["leased"] for each in (await fleet.list_accounts())["accounts"]] == [True, False, True]

    waiting = asyncio.create_task(third.lease_account(platform="shop"))
    await first.browser_navigate(site / "login?user=ada")
    assert (await first.release_account(needs_sign_in=True))["needs_sign_in"]
    assert (await waiting)["username"] == "bob"
    assert (await third.browser_tabs("list")).tabs == []
    await third.browser_navigate(site.page("<input type=password aria-label=Password>"))
    await third.browser_type(element="Password", secret="password")
    assert (await third.browser_evaluate("document.querySelector('input').value.startsWith('bob')")).value
    assert await refusal(first.release_account()) is Code.NOT_FOUND

    await third.end()
    await second.release_account(rest=3600)
    assert (await first.lease_account())["username"] == "bob"
    await first.release_account(rest=1)
    assert (await second.lease_account(wait=30))["username"] == "bob"
    assert (await second.lease_account(needs_sign_in=True))["username"] == "ada"
    assert await refusal(second.release_account()) is Code.AMBIGUOUS


async def test_a_profile_in_use_is_passed_over_and_a_token_leases_what_it_is_granted(bed, fleet):
    await pool(bed, "one,shop,ada,,", "two,shop,bob,,", "three,shop,cy,,")
    url = await bed.serve()
    async with (
        fleet.session(profile="one"),
        Fleet(url, await bed.cli("token", "create", "--profile", "one", "--profile", "three")) as remote,
    ):
        assert (await remote.lease_account())["username"] == "cy"
        assert await refusal(remote.session().lease_account(wait=0)) is Code.BUSY
        assert await refusal(remote.session().lease_account(username="bob")) is Code.NOT_FOUND
        assert await refusal(remote.session().lease_account(profile_alias="two")) is Code.FORBIDDEN


@pytest.mark.linux
async def test_a_lease_survives_a_crash_and_is_not_kept_by_a_failed_launch(bed, fleet, site):
    await pool(bed, "one,shop,ada,,", "broken,bank,bob,,")
    await fleet.update_browser_profile("broken", executable_path="/bin/false")
    assert await refusal(fleet.lease_account(platform="bank")) is Code.LAUNCH_FAILED
    assert not bed.query("SELECT * FROM leases")
    async with fleet.session() as holder:
        await holder.lease_account(platform="shop")
        await holder.browser_navigate(site / "login?user=ada")
        status = bed.status()
        for pid in (status["instances"][0]["worker_pid"], status["pid"]):
            psutil.Process(pid).kill()
        assert await refusal(fleet.lease_account(platform="shop", wait=0.5)) is Code.BUSY
        assert "User ada" in await holder.browser_navigate(site / "me")
    assert (await fleet.lease_account(platform="shop"))["username"] == "ada"


@pytest.mark.slow
async def test_fifty_agents_never_hold_one_of_ten_accounts_twice(bed, fleet, site):
    await pool(bed, *(f"p{number},shop,user{number},," for number in range(10)))
    held, order = set(), []

    async def work(number):
        async with fleet.session() as agent:
            name = (await agent.lease_account(platform="shop", wait=170))["username"]
            assert name not in held
            held.add(name)
            order.append(name)
            await agent.browser_navigate(site / f"login?user=agent{number}")
            assert f"User agent{number}" in await agent.browser_navigate(site / "me")
            held.remove(name)
            if number % 2:
                await agent.release_account()

    await asyncio.gather(*map(work, range(50)))
    assert len(set(order)) == 10 and len(order) == 50
    await eventually(lambda: not bed.query("SELECT * FROM leases"))


async def test_a_profile_keeps_its_options_also_in_a_clone_and_an_export(bed, fleet, site):
    async def launched(alias, **options):
        async with fleet.session() as session:
            instance = await session.launch_browser(profile_alias=alias, launch_options=options)
            await session.browser_navigate(site / ("login?user=ada" if options else "me"))
            seen = (await session.browser_evaluate(f"[...{TRAITS}, document.body.innerText]")).value
            await session.stop_browser_instance(instance["instance_id"])
            return seen

    await fleet.create_browser_profile("shop", launch_options={"locale": "fr-FR"}, description="Ours")
    given = {
        "timezoneId": "Asia/Tokyo",
        "locale": "de-DE",
        "userAgent": "Robot",
        "viewport": {"width": 500, "height": 400},
    }
    assert await launched("shop", **given) == ["Asia/Tokyo", "de-DE", "Robot", 500, "User ada"]
    await bed.cli("profile", "clone", "shop", "twin")
    await bed.cli("profile", "export", "shop", "shop.zip")
    await bed.cli("profile", "import", "shop.zip", "--as", "moved")
    for alias in ("shop", "twin", "moved"):
        assert await launched(alias) == ["Asia/Tokyo", "fr-FR", "Robot", 500, "User ada"]
    assert "conflict" in await bed.cli("profile", "clone", "shop", "Twin", status=1)
    assert [each["description"] for each in json.loads(await bed.cli("profile", "list", "--json"))] == ["Ours"] * 3
    shown = await fleet.update_browser_profile(
        "shop", launch_options={"httpCredentials": {"username": "a", "password": "hunter22"}}
    )
    assert "hunter22" not in str([shown, bed.query("SELECT * FROM browser_profiles")]) and list(
        shown["launch_options"]
    ) == ["http_credentials"]


async def test_a_profile_whose_fork_runs_is_not_free_and_is_told_of_a_change(bed, fleet):
    await pool(bed, "one,shop,ada,,")
    async with fleet.session(profile="one", fork=True):
        assert await refusal(fleet.session().lease_account(wait=0)) is Code.BUSY
        assert "warning" not in await fleet.update_browser_profile("one", description="Ours")
        assert "does not hold" in (await fleet.update_browser_profile("one", blocked_origins="a.test"))["warning"]
    assert (await fleet.session().lease_account())["username"] == "ada"
