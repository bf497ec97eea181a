"""Tools over plain HTTP."""

import asyncio
import base64

import jsonschema
import pytest
from browserfleet.shared.errors import HTTP_STATUS, Code
from harness import Bed, eventually


@pytest.fixture(scope="module")
async def served(tmp_path_factory):
    async with Bed(tmp_path_factory.mktemp("served")) as bed:
        yield bed, (await bed.serve()).removesuffix("mcp")


@pytest.fixture
async def http(served):
    bed, root = served
    client = bed.http(await bed.cli("token", "create", "--private-network"))
    client.base_url = root
    return client


def test_every_code_has_a_status():
    assert HTTP_STATUS.keys() == set(Code)


async def test_answers_are_as_the_description_says(http, site):
    description = (await http.get("api/openapi.json")).json()
    assert "/api/tools/create_browser_profile" not in description["paths"]

    def check(value, name):
        jsonschema.validate(value, {"$ref": f"#/components/schemas/{name}", "components": description["components"]})

    async def call(tool, **arguments):
        check(arguments, tool)
        answer = await http.post(f"api/tools/{tool}", json=arguments)
        assert answer.status_code == 200, answer.text
        check(answer.json(), "Reply")
        return answer.json()

    for schema in description["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    page = await call("browser_navigate", url=site.page("<title>Shop</title><a href=/file>Report</a>"))
    assert (page["title"], page["status"], page["elements"][0]["name"]) == ("Shop", 200, "Report")
    assert (await call("browser_evaluate", function="(...all) => all", args=["1", 1, None, {"a": []}]))["result"] == [
        "1",
        1,
        None,
        {"a": []},
    ]
    assert base64.b64decode((await call("browser_take_screenshot"))["images"][0]["data"]).startswith(b"\x89PNG")
    [file] = (await call("browser_click", element="Report"))["files"]
    check(listing := (await http.get("files")).json(), "Files")
    assert (len(listing["files"]), listing["files"][0]["url"], listing["files"][0]["bytes"]) == (2, file, 8)
    assert (await http.get(file)).text == "a,b\n1,2\n"
    check((await http.post("api/tools/browser_click", json={"ref": "e999"})).json(), "Failure")


async def test_failures_have_statuses(served, http, site):
    async def failure(tool, query=None, **parts):
        answer = await http.post(f"api/tools/{tool}", params=query, **parts)
        return answer.status_code, answer.json()["error"]

    await http.post("api/tools/browser_navigate", json={"url": site / "me"})
    assert await failure("nothing") == (404, "unknown_tool")
    assert await failure("browser_click", json={"element": "Nothing"}) == (404, "not_found")
    assert await failure("browser_click", json={"ref": "e999"}) == (409, "stale_ref")
    assert await failure("browser_run_code", json={"code": "1"}) == (403, "forbidden")
    assert await failure("browser_evaluate", json={"function": "a.b"}) == (422, "script_error")
    assert await failure("browser_wait_for", {"deadline": 0.2}, json={"time": 600}) == (504, "timeout")
    assert await failure("browser_snapshot", {"allow_path": "/"}) == (403, "forbidden")
    assert await failure("browser_snapshot", {"profile": "other"}) == (403, "forbidden")
    assert await failure("browser_snapshot", content=b" " * 17_000_000) == (413, "too_large")
    for query in ({"deadline": "soon"}, {"max_reply": "1"}, {"url": "a.example"}):
        assert await failure("browser_snapshot", query) == (400, "invalid_argument")
    for body in (b"[]", b"{", b"\xff", b"url=a.example", b'{"nothing": 1}'):
        assert await failure("browser_navigate", content=body) == (400, "invalid_argument")
    assert (await http.get("api/tools/browser_snapshot")).status_code == 405
    bed, root = served
    assert (await bed.http(None).post(f"{root}api/tools/browser_snapshot")).status_code == 401


async def test_sessions_and_files_are_a_tokens_own(served, http, site):
    bed, root = served
    other = bed.http(await bed.cli("token", "create"))

    async def tabs():
        return (await http.post("api/tools/browser_tabs", json={"action": "list", "session": "a/b"})).json()["tabs"]

    await http.post("api/tools/browser_navigate?session=a/b&viewport_size=500x400", json={"url": site / "me"})
    assert (await http.post("api/tools/browser_evaluate?session=a/b", json={"function": "innerWidth"})).json()[
        "result"
    ] == 500
    await http.put("files/mine.txt", content=b"mine")
    assert (await other.get(f"{root}files/")).json() == {"files": []}
    await other.delete(f"{root}api/sessions/a%2Fb")
    assert len(await tabs()) == 1

    waiting = asyncio.create_task(http.post("api/tools/browser_wait_for?session=a/b", json={"time": 600}))
    await eventually(lambda: any(each["running"] for each in bed.status()["sessions"]))
    waiting.cancel()
    assert "User nobody" in (await http.post("api/tools/browser_snapshot?session=a/b")).json()["text"]
    assert (await http.delete("api/sessions/a%2Fb")).status_code == 204
    assert await tabs() == []
