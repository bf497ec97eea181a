"""`import accounts` and `import cookies`, on files as people save them."""

import json
import time

import pytest
from browserfleet.shared.errors import FleetError
from browserfleet.shared.proxies import proxy_settings
from browserfleet.supervisor.importing.accounts import read_accounts
from browserfleet.supervisor.importing.cookies import read_cookies

ACCOUNTS = """Profile,Platform,Username,Password,Origins,Proxy,Time zone,secret:pin
café,shop,zoë,"pa,ss wörd",https://shop.example/login?x=1,proxy.example:3128:user:p:w@rd,Europe/Berlin,
café,bank,zoë,,bank.example,,,4711-0815
,shop,bob,,,,,
"""
SOON = int(time.time()) + 86_400


def saved(tmp_path, content):
    (path := tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def without_lines(rows):
    return [[getattr(row, name) for name in row.__struct_fields__[1:]] for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        ACCOUNTS.encode("utf-8-sig"),
        ACCOUNTS.replace("\n", "\r\n").encode("cp1252"),
        ACCOUNTS.replace(",", "\t").replace("pa\tss", "pa,ss").encode("utf-16"),
        "sep=;\n" + ACCOUNTS.replace(",", ";").replace('"pa;ss wörd"', "pa,ss wörd") + ";;;;;;;\n\n",
        ACCOUNTS.replace("é", "e\u0301").replace(",shop,", ", shop ,"),
    ],
)
def test_accounts_read_the_same_however_they_are_saved(tmp_path, content):
    clean, _ = read_accounts(saved(tmp_path, ACCOUNTS), None, ())
    assert (clean[0].secrets, clean[0].origins, clean[0].profile["proxy_password"]) == (
        {"password": "pa,ss wörd"},
        ["https://shop.example"],
        "p:w@rd",
    )
    rows, notes = read_accounts(saved(tmp_path, content), None, ())
    assert without_lines(rows) == without_lines(clean) and "pa,ss" not in str(notes)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("Password", "Pasword", "Rename it to password"),
        ("Europe/Berlin", "Berlin", "Line 2: There is no time zone"),
        ("4711-0815", "4.7E+15", "Line 3: A spreadsheet"),
        (",bank.example,,", ",bank.example,other.example:1,", "Line 3: Line 2 gives this profile another proxy_server"),
        (",shop,bob", ",shop,", "Line 4: It has no username"),
        (":3128:", ":port:", "Line 2: The proxy"),
        ('"pa,ss wörd"', "pa,ss wörd", "Line 2"),
    ],
)
def test_a_mistake_is_named_by_its_line_and_shows_no_secret(tmp_path, old, new, named):
    with pytest.raises(FleetError) as failure:
        read_accounts(saved(tmp_path, ACCOUNTS.replace(old, new)), None, ())
    assert (
        named in failure.value.message and "wörd" not in failure.value.message and "w@rd" not in failure.value.message
    )


def test_a_proxy_as_sellers_list_it():
    assert proxy_settings("10.0.0.1:8080:ada:50%41/#") == {
        "server": "http://10.0.0.1:8080",
        "username": "ada",
        "password": "50%41/#",
    }
    assert proxy_settings("ada:123:x:y@host:80") == {
        "server": "http://host:80",
        "username": "ada",
        "password": "123:x:y",
    }


async def test_an_import_is_whole_or_nothing_and_a_second_changes_nothing(bed):
    def registry():
        return [bed.query(f"SELECT * FROM {table}") for table in ("browser_profiles", "accounts", "secrets")]

    file = saved(bed.cwd, ACCOUNTS)
    assert "Accounts: 3 added" in await bed.cli("import", "accounts", file, "--check")
    assert registry() == [[], [], []]
    assert "Profiles: 2 added" in await bed.cli("import", "accounts", file)
    before = registry()
    assert "0 added, 0 changed, 3 unchanged" in await bed.cli("import", "accounts", file)
    assert registry() == before and "wörd" not in str(before) and "w@rd" not in str(before)
    moved = saved(bed.cwd, "profile,platform,username,origins\nnew,shop,cy,\nCAFÉ,shop,zoë,elsewhere.example\n")
    assert "Line 3" in await bed.cli("import", "accounts", moved, status=1)
    assert registry() == before
    assert "1 changed, 2 unchanged" in await bed.cli(
        "import", "accounts", saved(bed.cwd, ACCOUNTS.replace("0815", "0816"))
    )


@pytest.mark.slow
async def test_ten_thousand_accounts_are_imported_and_paged(bed):
    rows = "".join(f"p{number},shop,user{number},secret{number},shop.example\n" for number in range(10_000))
    await bed.cli("import", "accounts", saved(bed.cwd, f"profile,platform,username,password,origins\n{rows}"))
    assert len((await bed.cli("profile", "list")).splitlines()) == 10_001
    agent = await bed.agent()
    page = (await agent.list_accounts(offset=9_000)).data
    assert (page["accounts"][0]["username"], page["total"]) == ("user9000", 10_000)
    assert (await agent.lease_account(username="user9999")).data["profile_alias"] == "p9999"


TXT = f"# Netscape HTTP Cookie File\n\n#HttpOnly_.shop.example\tTRUE\t/\tTRUE\t{SOON}\tid\ta=b\nshop.example\tFALSE\t/cart\tFALSE\t0\tempty\t\n"
EXTENSIONS = [
    {"domain": ".shop.example", "expirationDate": SOON, "hostOnly": False, "httpOnly": True, "name": "id", "path": "/", "sameSite": "unspecified", "secure": True, "session": False, "storeId": "0", "value": "a=b"},
    {"domain": "shop.example", "hostOnly": True, "httpOnly": False, "name": "empty", "path": "/cart", "sameSite": "no_restriction", "secure": False, "session": True, "storeId": None, "value": ""},
]  # fmt: skip


@pytest.mark.parametrize(
    "content",
    [
        TXT,
        TXT.replace("\n", "\r\n").encode("utf-16"),
        TXT.replace("\t\n", "\n").replace("\t", "    ").encode("utf-8-sig"),
        json.dumps(EXTENSIONS, indent=1),
        json.dumps({"url": "https://shop.example", "cookies": EXTENSIONS}).replace(str(SOON), f"{SOON}000"),
    ],
)
def test_cookies_read_the_same_in_each_format(tmp_path, content):
    assert [each.cookie for each in read_cookies(saved(tmp_path, content))] == [
        {"name": "id", "value": "a=b", "domain": ".shop.example", "path": "/", "expires": SOON, "httpOnly": True, "secure": True, "sameSite": "Lax"},
        {"name": "empty", "value": "", "domain": "shop.example", "path": "/cart", "expires": -1, "httpOnly": False, "secure": False, "sameSite": "Lax"},
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (TXT + "id=secret; b=2\n", "Line 5"),
        (TXT.replace("FALSE\t0", "FALSE\tsoon"), "line 4"),
        ('[{"name": "a"}]', "place 1"),
        ('[{\n"name"', "Line 2"),
        ("", "no cookie"),
    ],
)
def test_a_bad_cookie_is_named_by_its_place(tmp_path, content, named):
    with pytest.raises(FleetError, match=named):
        read_cookies(saved(tmp_path, content))


async def test_cookies_join_those_of_a_profile_whether_it_runs_or_not(bed, site):
    def line(name, value, expires=0):
        return f"127.0.0.1\tFALSE\t/\tFALSE\t{expires}\t{name}\t{value}\n"

    said = await bed.cli("import", "cookies", "shop", saved(bed.cwd, line("user", "ada") + line("old", "1", 5)))
    assert "1 cookie" in said and "1 had expired" in said and not bed.status()["instances"]
    agent = await bed.agent("--profile", "shop")
    assert "User ada" in await agent.go(site / "me")
    said = await bed.cli(
        "import", "cookies", "shop", saved(bed.cwd, line("more", "2") + line("huge", "x" * 5000)), status=1
    )
    assert '"huge" at line 2' in said and await agent.js("document.cookie") == "user=ada; more=2"
