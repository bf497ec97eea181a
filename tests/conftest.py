import os
import re

import mcp_types as types
import pytest
from browserfleet.supervisor.browsers import ensure_browser, find_browser
from harness import Bed, Site
from harness.console import Console
from playwright.async_api import async_playwright

EXTENDED_TOPICS = {
    "bridge", "devtools", "documents", "dragging", "fewer_bytes", "files", "flows", "gym", "history", "homes",
    "http_tools", "indexed_db", "life_cycle", "long_runs", "navigation", "neighbours", "page_scripts", "prompts",
    "python_client", "recovery", "savepoints", "sliders", "systems", "waiting",
}  # fmt: skip


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps a plain `pytest` under five minutes on two cores. A home of its own costs a test two seconds."""
    for item in items:
        is_costly = "bed" in item.fixturenames or item.path.stem.removeprefix("test_") in EXTENDED_TOPICS
        if is_costly and not item.get_closest_marker("essential"):
            item.add_marker("extended")


def pytest_configure(config):
    if not hasattr(config, "workerinput") and "ATTACHED_BROWSER" not in os.environ:
        ensure_browser(os.environ["PATH"], {}, print)


@pytest.fixture(scope="session")
def site():
    site = Site()
    yield site
    site.close()


@pytest.fixture
async def bed(tmp_path):
    """A home for this test alone. Its end checks that no process, folder or traceback is left."""
    bed = Bed(tmp_path)
    yield bed
    await bed.close()


@pytest.fixture(scope="session")
async def shared_bed(tmp_path_factory):
    bed = Bed(tmp_path_factory.mktemp("shared"))
    yield bed
    await bed.close()


@pytest.fixture(scope="session")
async def connection(shared_bed):
    return await shared_bed.agent()


@pytest.fixture
async def agent(connection, request):
    """A fresh session, on a connection and a supervisor that many tests share."""
    name = re.sub(r"\W", "_", request.node.name)[-100:]
    yield (agent := connection.named(name))
    for session in agent.sessions():  # A busy page that is left open slows every later test.
        ending = types.Request[dict, str](method="browserfleet/endSession", params={"session": session})
        await connection.client.session.send_request(ending, types.EmptyResult)


@pytest.fixture(scope="module")
async def browser():
    """An operator's own."""
    async with async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=find_browser(os.environ["PATH"], prefer_shell=True))
        yield browser
        await browser.close()


@pytest.fixture
async def page(browser):
    """Its end checks that no script of the page has thrown."""
    async with await browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        errors = []
        context.on("weberror", lambda thrown: errors.append(thrown.error))
        yield await context.new_page()
    assert errors == []


@pytest.fixture
def console(page):
    return Console(page)


@pytest.fixture
def show(agent, site):
    """Opens some HTML."""
    return lambda body: agent.go(site.page(body))
