"""A person's own Chrome, with the extension loaded, and that person."""

import os

from browserfleet.supervisor.browsers import find_browser
from playwright.async_api import async_playwright

from .bed import eventually


class OwnChrome:
    def __init__(self, extension, folder, others=()):
        self._extensions = [extension, *others]
        self._folder = folder

    async def start(self):
        self._driver = await async_playwright().start()
        flags = [
            f"--load-extension={','.join(map(str, self._extensions))}",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
        ]
        self.context = await self._driver.chromium.launch_persistent_context(
            self._folder,
            executable_path=find_browser(os.environ["PATH"], channel="chromium"),
            args=[*flags, "--enable-unsafe-swiftshader"],
            ignore_default_args=["--disable-extensions"],
            no_viewport=True,
        )
        self.dialogs = []
        self.context.on("dialog", lambda dialog: self.dialogs.append(dialog))
        workers = await eventually(
            lambda: [each for each in self.context.service_workers if each.url.endswith("/background.js")]
        )
        self.popup_url = workers[0].url.replace("background.js", "popup.html")
        return self

    async def visit(self, url):
        page = await self.context.new_page()
        await page.goto(url)
        return page

    async def popup_over(self, page):
        """The popup's page in a tab behind `page`, since a headless browser has no toolbar."""
        popup = await self.context.new_page()
        await page.bring_to_front()
        await popup.goto(self.popup_url)
        return popup

    async def press(self, page, button):
        popup = await self.popup_over(page)
        await popup.get_by_role("button", name=button, exact=True).click()
        await popup.get_by_role("button", name=button, exact=True).wait_for(state="detached")
        await popup.close()

    async def share(self, url, what="tab"):
        page = await self.visit(url)
        await self.press(page, f"Share this {what}")
        return page

    async def suspend_extension(self):
        session = await self.context.new_cdp_session(self.context.pages[0])
        await session.send("ServiceWorker.enable")
        await session.send("ServiceWorker.stopAllWorkers")
        await session.detach()

    async def close(self):
        await self.context.close()
        await self._driver.stop()
