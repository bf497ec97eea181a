"""What runs beside the agents of a long run: walks through real apps, forks of a save point, and scripts over CDP."""

import asyncio
import contextlib
import importlib
import random
from collections import Counter

from browserfleet import ClientSettings, Fleet, FleetError
from playwright.async_api import Error, async_playwright

APPS = ("datasette", "ag_grid", "mui")
CLICKS = 6
MOST_REST = 4
SETTINGS = ClientSettings(headless=True, record="pictures", timeout_action=500)


class Visitors:
    """Faults hit them too. A failure is counted, and the next visit follows."""

    def __init__(self, bed):
        self._bed = bed
        self._dice = random.Random(1)
        self._origins = []
        self.counts = Counter()

    @contextlib.asynccontextmanager
    async def apps(self):
        async with contextlib.AsyncExitStack() as stack:
            for name in APPS:
                (folder := self._bed.cwd / name).mkdir()
                app = importlib.import_module(f"tasks.apps.{name}").APP
                self._origins.append((await stack.enter_async_context(app.start(folder))).origin)
            yield

    async def visit_for(self, seconds):
        end = asyncio.get_running_loop().time() + seconds

        async def keep(kind, visit):
            while asyncio.get_running_loop().time() < end:
                try:
                    await visit(fleet, self._dice.choice(self._origins))
                    self.counts[kind] += 1
                except (FleetError, Error) as error:
                    self.counts[f"{kind}, cut short by {getattr(error, 'code', 'a lost connection')}"] += 1
                await asyncio.sleep(self._dice.uniform(0, 2 * MOST_REST))

        async with Fleet(home=self._bed.home.root, settings=SETTINGS) as fleet, async_playwright() as self._driver:
            await asyncio.gather(keep("walks", self._walk), keep("forks", self._fork), keep("scripts", self._script))

    async def _walk(self, fleet, origin):
        """One session for the whole run, whose tab is never closed."""
        session = fleet.session("walker")
        await session.browser_navigate(origin)
        for _ in range(CLICKS):
            elements = (await session.browser_snapshot()).elements
            # Links would lead to other sites.
            choices = [each for each in elements if each.role in ("button", "tab", "columnheader", "checkbox")]
            if choices:
                await session.browser_click(ref=self._dice.choice(choices).ref)
            await session.browser_press_key("Escape")
            await asyncio.sleep(self._dice.uniform(0, MOST_REST))

    async def _fork(self, fleet, origin):
        async with fleet.session() as session:
            await session.browser_navigate(origin)
            await session.browser_evaluate("localStorage.visitor = document.cookie = 'visitor=1'")
            await session.browser_savepoint("save", name="visitor")
        async with fleet.session(savepoint="visitor") as fork:
            await fork.browser_observe(screenshot=True)
            assert (await fork.browser_evaluate("localStorage.visitor")).value == "visitor=1"

    async def _script(self, fleet, origin):
        async with await self._driver.chromium.connect_over_cdp(await fleet.session("script").cdp_url()) as browser:
            page = await browser.contexts[0].new_page()
            await page.goto(origin)
            await page.screenshot()
            await page.close()
