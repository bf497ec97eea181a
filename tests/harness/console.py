"""An operator at the dashboard."""

from playwright.async_api import expect

expect.set_options(timeout=60_000)
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}


def at(x, y):
    """The style of an element whose middle is at these shares of the viewport."""
    return f'style="position: fixed; left: {x * 100 - 8}vw; top: {y * 100 - 4}vh; width: 16vw; height: 8vh"'


FORM = f"""<input id=note {at(0.2, 0.2)}><input type=file id=file {at(0.2, 0.8)}>
  <select id=size {at(0.2, 0.5)}><option>Small<option>Large</select>"""


class Console:
    def __init__(self, page):
        self.page = page

    async def open_first(self, bed, *, link=None, is_live=True):
        self.link = link or await bed.cli("dashboard", "--no-open")
        await self.page.goto(self.link)
        await self.page.locator("#sessions button").first.click()
        if is_live:
            await self.is_live()

    async def is_live(self, url=None):
        if url:
            await expect(self.page.locator("#live-url")).to_have_text(url)
        await expect(self.page.locator("#stage:not(.old) #screen[src^='data:image/jpeg']")).to_be_visible()

    async def press(self, name):
        await self.page.get_by_role("button", name=name, exact=True).click()

    async def take_over(self, bed, **options):
        await self.open_first(bed, **options)
        await self.press("Take over")
        await expect(self.page.locator("#live-badge")).to_have_text("a person is driving")

    async def point(self, x, y):
        await self.page.locator("#screen").evaluate("(image) => image.decode().catch(() => {})")
        box = await self.page.locator("#screen").bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    async def click(self, x, y):
        await self.page.mouse.click(*await self.point(x, y))

    async def signs_a_form(self, bed, agent, site, **options):
        """What a take-over must do in any kind of browser."""
        await agent.go(site.page(FORM))
        await self.take_over(bed, **options)
        await self.click(0.2, 0.2)
        await self.page.keyboard.type("Zoë 7")
        await self.click(0.2, 0.5)
        await self.page.get_by_role("option", name="Large").click()
        await self.click(0.15, 0.77)
        await expect(self.page.locator("#chooser")).to_be_visible()
        await self.page.get_by_label("File for the page").set_input_files(
            {"name": "id.txt", "mimeType": "text/plain", "buffer": b"Me"}
        )
        await expect(self.page.locator("#chooser")).to_be_hidden()
        await self.press("Hand back")
        assert await agent.js("[note.value, size.value, await file.files[0].text()]") == ["Zoë 7", "Large", "Me"]
