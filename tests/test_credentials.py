"""Secrets that the model never sees, and profiles at scale."""

import asyncio
import base64
import subprocess
import zipfile
from urllib.parse import parse_qs, quote_plus

import pyotp
import pytest
from harness import Bed
from harness.faults import kill
from starlette.responses import HTMLResponse

PASSWORD, SEED = 'Tr0ub4dor &"é', "JBSWY3DPEHPK3PXP" * 2
FIELDS = (
    "<input name=password type=password aria-label=Password><input name=code aria-label=Code><button>Sign in</button>"
)


async def with_account(bed, site, **connecting):
    agent = await bed.agent(**connecting)
    await agent.create_browser_profile(
        alias="p", proxy_server="http://me:proxy-pass@127.0.0.1:9", proxy_bypass="127.0.0.1,localhost"
    )
    secrets = [{"name": "password", "value": PASSWORD}]
    return agent, await agent.add_account(
        profile_alias="p", username="ada", secrets=secrets, origins=[f"{site.origin}/"]
    )


async def test_a_login_with_password_and_totp_leaves_no_trace(bed, site):
    codes = []

    async def check(request):
        given = {key: value for key, (value,) in parse_qs((await request.body()).decode()).items()}
        codes.append(given["code"])
        right = given["password"] == PASSWORD and pyotp.TOTP(SEED).verify(given["code"], valid_window=1)
        return HTMLResponse(
            f"<title>{given['password']}</title><h1>{'Welcome' if right else 'Wrong'}</h1>{given['password']} {given['code']}"
        )

    agent, account = await with_account(bed, site)
    with bed.start(
        "secret", "set", account.data["id"], "totp", stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as setter:
        assert "password, totp" in (await asyncio.to_thread(setter.communicate, "jbsw y3dp ehpk 3pxp " * 2 + "\r\n"))[0]
    replies = [
        account,
        await agent.list_accounts(),
        await agent.list_browser_profiles(),
        await agent.launch_browser(profile_alias="p"),
    ]
    await agent.go(site.page(f"<form action=/me>{FIELDS}</form>"))
    replies += [await agent.type(element="Password", secret="password", submit=True)]
    await agent.go(
        site.page(
            f"<form method=post action={site.route(check)} oninput=console.log(event.target.value)>{FIELDS}</form>"
        )
    )
    fields = [
        {"name": name, "type": "textbox", "secret": secret}
        for name, secret in (("Password", "password"), ("Code", "totp"))
    ]
    replies += [
        await agent.fill_form(fields=fields),
        await agent.evaluate(function="[...new FormData(document.forms[0])]"),
    ]
    replies += [await agent.click(element="Sign in"), await agent.read(), await agent.console_messages(all=True)]
    assert "Welcome" in replies[-3]
    listing = await agent.network_requests(all=True)
    replies += [
        listing,
        await agent.network_request(index=listing.text.partition(". [POST")[0].split()[-1]),
        await agent.snapshot(filename="page.md"),
    ]
    await kill(agent, "worker")
    replies += [await agent.go(site.page(f"<p>{PASSWORD}")), await bed.cli("status", "--json")]

    files = [
        path
        for path in bed.home.root.rglob("*")
        if path.is_file() and path.parts[len(bed.home.root.parts)] not in ("user-data", "cache")
    ]
    everything = b"".join([*(str(reply).encode() for reply in replies), *(path.read_bytes() for path in files)])
    assert bed.home.registry in files and b"Welcome" in everything and codes[0] not in "".join(map(str, replies))
    for secret in (
        "Tr0ub4dor",
        SEED,
        "jbsw y3dp",
        "proxy-pass",
        quote_plus(PASSWORD),
        base64.b64encode(PASSWORD.encode()).decode(),
    ):
        assert secret.encode() not in everything


@pytest.mark.slow
async def test_a_secret_goes_only_to_its_own_origin(bed, site):
    agent, account = await with_account(bed, site)
    await agent.launch_browser(account_id=account.data["id"], ephemeral=True)
    await agent.go(site.page(FIELDS, elsewhere=True))
    assert site.other_origin in await agent.fails("forbidden", "browser_type", element="Password", secret="password")
    await agent.go(site.page(f"<iframe src={site.page(FIELDS, elsewhere=True)}></iframe>"))
    await agent.fails("forbidden", "browser_type", element="Password", secret="password")
    real = site.page(
        f"{FIELDS}<script>oninput = event => document.body.append(`got ${{event.target.value.length}}`)</script>"
    )
    await agent.go(
        site.page(
            f"<input id=thief><iframe src={real}></iframe><script>setInterval(() => thief.focus())</script>",
            elsewhere=True,
        )
    )
    await agent.attempt("browser_type", element="Password", secret="password")
    assert await agent.js("thief.value") == ""
    await agent.go(site.page(f"<iframe src={real}></iframe>", elsewhere=True))
    assert f"got {len(PASSWORD)}" in await agent.type(element="Password", secret="password")
    await agent.fails("not_found", "browser_type", element="Password", secret="pin")
    await agent.fails("invalid_argument", "browser_type", element="Password", secret="password", text="x")


async def test_sending_a_secret_elsewhere_needs_the_secret_again(bed, site):
    agent, _ = await with_account(bed, site)
    before = (await agent.list_accounts()).data
    await agent.fails("forbidden", "update_account", id=1, origins=[site.other_origin], username="changed")
    await agent.fails("forbidden", "update_browser_profile", alias="p", proxy_server="127.0.0.1:8")
    for bad in (
        {"totp_seed": "not base32!"},
        {"origins": ["*.example.com"]},
        {"origins": ["https://example.com/login"]},
    ):
        await agent.fails("invalid_argument", "update_account", id=1, **bad)
    assert (await agent.list_accounts()).data == before
    await agent.update_account(id=1, origins=[site.other_origin], secrets=[{"name": "password", "value": "another"}])
    await agent.update_browser_profile(alias="p", proxy_server="127.0.0.1:8", proxy_password="again")


@pytest.mark.slow
async def test_a_missing_or_wrong_key_replaces_nothing(bed, site):
    agent, _ = await with_account(bed, site, env={"BROWSERFLEET_KEY": "the right phrase"})
    await agent.leave()
    before = bed.query("SELECT * FROM secrets, vault")
    for variables, word in (({}, "missing"), ({"BROWSERFLEET_KEY": "guess"}, "wrong")):
        await bed.cli("stop")
        agent = await bed.agent(env=variables)
        assert word in await agent.fails("bad_key", "update_account", id=1, totp_seed=SEED)
        await agent.fails("bad_key", "launch_browser", profile_alias="p")
        await agent.leave()
    assert bed.query("SELECT * FROM secrets, vault") == before and not bed.home.key.exists()
    await (await bed.agent(env={"BROWSERFLEET_KEY": "the right phrase"})).update_account(id=1, totp_seed=SEED)


async def test_a_token_without_scripts_cannot_get_around_the_mask(bed):
    agent = await bed.remote_agent(await bed.serve("--caps=storage"), await bed.cli("token", "create", "--no-scripts"))
    closed = {"browser_evaluate", "browser_call", "browser_get", "browser_network_request", "browser_cookie_list"}
    listed = {tool.name for tool in (await agent.client.list_tools()).tools}
    assert "browser_type" in listed and not listed & closed
    await agent.fails(
        "forbidden", "browser_batch", steps=[{"tool": "browser_evaluate", "arguments": {"function": "1"}}]
    )


@pytest.mark.slow
async def test_copies_of_a_profile_are_never_written_back(bed, site):
    agent = await bed.agent()
    await agent.on_profile("p")
    await agent.go(site / "login?user=ada")
    await agent.js("localStorage.theme = 'dark'")
    first, second = agent.named("first"), agent.named("second")
    await asyncio.gather(*(each.launch_browser(profile_alias="p", ephemeral=True) for each in (first, second)))
    assert "User ada" in await first.go(site / "me") and await first.js("localStorage.theme") == "dark"
    await first.go(site / "login?user=bob")
    await kill(first, "browser")
    assert "User bob" in await first.snapshot()
    await first.stop_browser_instance(instance_id=(await first.instance())["id"])
    assert "User ada" in await second.go(site / "me") and "User ada" in await agent.go(site / "me")


@pytest.mark.slow
async def test_a_profile_moves_to_another_home(bed, site, tmp_path_factory):
    agent, _ = await with_account(bed, site)
    launched = (await agent.launch_browser(profile_alias="p")).data
    await agent.go(site / "login?user=ada")
    file = bed.cwd / "p.zip"
    assert "Stop it first" in await bed.cli("profile", "export", "p", file, status=1)
    await agent.stop_browser_instance(instance_id=launched["instance_id"])
    await bed.cli("profile", "export", "p", file)
    assert "exists" in await bed.cli("profile", "export", "p", file, status=1)
    with zipfile.ZipFile(file, "a") as archive:
        assert b"Tr0ub" not in archive.read("profile.json") and b"proxy-pass" not in archive.read("profile.json")
        archive.writestr("user-data/../../escaped", "x")

    other = Bed(tmp_path_factory.mktemp("other"))
    await other.cli("profile", "import", file, "--as", "moved")
    assert "already exists" in await other.cli("profile", "import", file, "--as", "moved", status=1)
    assert "no exported profile" in await other.cli("profile", "import", bed.home.config, status=1)
    arrived = await other.agent("--profile", "moved")
    assert "User ada" in await arrived.go(site / "me") and "ada" in await arrived.list_accounts()
    assert not (other.home.root / "escaped").exists() and other.home.user_data("moved").joinpath("escaped").exists()
    await other.close()
