"""How quick the dashboard is with 500 sessions, beside 20. Twenty have a tab, and the others a failed call.

uv run python benchmarks/dashboard.py
"""

import asyncio
import contextlib
import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browserfleet.supervisor.browsers import find_browser
from harness import Bed, Site
from playwright.async_api import Page, async_playwright, expect

UNTIL_DRAWN = """async ([selector, values]) => {
  const field = document.querySelector(selector);
  const times = [];
  for (const value of [...values, ...values, ...values, ...values]) {
    await new Promise((resolve) => setTimeout(resolve, 200));
    const started = performance.now();
    field.value = value;
    field.dispatchEvent(new Event(field.matches("select") ? "change" : "input"));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - started);
  }
  return times;
}"""
LISTINGS = (
    "performance.getEntriesByType('resource').filter(({name}) => name.endsWith('/fleet')).map(({duration}) => duration)"
)


async def report(page: Page, count: int) -> None:
    await page.reload()
    await expect(page.locator("#sessions li")).to_have_count(count)
    search = await page.evaluate(UNTIL_DRAWN, ["#sessions-page [type=search]", ["job 1", "job 12", "job 1", ""]])
    order = await page.evaluate(UNTIL_DRAWN, ["#order", ["recent", "urgency", "name"]])
    columns = [
        f"{statistics.median(times):.0f} ({max(times):.0f})" for times in (search, order, await page.evaluate(LISTINGS))
    ]
    print(f"| {count} | {' | '.join(columns)} |")


async def measure(bed: Bed, site: Site, page: Page) -> None:
    agent = await bed.agent()
    for number in range(20):
        await agent.named(f"job {number}").go(site / "me")
    await page.goto(await bed.cli("dashboard", "--no-open"))
    await expect(page.locator("#sessions li")).to_have_count(20)
    print("| sessions | a search, until drawn | another order | fetching the list |\n|---|---|---|---|")
    await report(page, 20)
    for number in range(20, 500):
        await agent.named(f"job {number}").fails("invalid_argument", "browser_click", colour="red")
    await report(page, 500)


async def main() -> None:
    with tempfile.TemporaryDirectory(prefix="dashboard-") as folder, contextlib.closing(Site()) as site:
        async with Bed(Path(folder)) as bed, async_playwright() as driver:
            browser = await driver.chromium.launch(executable_path=find_browser(os.environ["PATH"], prefer_shell=True))
            await measure(bed, site, await browser.new_page())
            await browser.close()


if __name__ == "__main__":
    asyncio.run(main())
