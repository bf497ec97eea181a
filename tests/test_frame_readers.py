"""Connecting to a frame's document while it is replaced."""

from browserfleet.shared.tasks import Tasks
from browserfleet.worker.page.frames import Frame


async def test_a_document_that_goes_while_it_is_connected_to_is_followed(page, site):
    await page.goto(site.page("<p>First</p>"))
    devtools = await page.context.new_cdp_session(page)
    worlds = []

    async def send(method, params):
        answer = await devtools.send(method, params)
        if method == "Page.createIsolatedWorld":
            worlds.append(answer["executionContextId"])
            if len(worlds) == 1:
                await page.goto(site.page("<p>Second</p>"))
        return answer

    async def is_current(reader):
        return frame.shows(reader)

    frame = Frame(send, Tasks())
    assert await frame.read(is_current)
    assert len(set(worlds)) == 2
