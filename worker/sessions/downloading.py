"""Saving a session's downloads where its client finds them."""

from playwright.async_api import Download, Error

from ...shared.errors import FleetError
from ..tabs.tab import Tab
from .events import Events
from .files import Files


async def save_download(tab: Tab, download: Download, files: Files, events: Events) -> None:
    name = download.suggested_filename
    try:
        source = await download.path()
        path = await files.save_download(name, source)
        events.add("downloaded", name=name, path=path, size=source.stat().st_size)
        await download.delete()
    except (Error, FleetError) as error:
        # Chromium calls every download that does not complete "canceled".
        cause = "its server refused or broke off." if error.message.endswith("canceled") else error.message
        events.add("download_failed", name=name, cause=cause)
    finally:
        tab.downloads.ended(download)
        tab.changed.notify()
