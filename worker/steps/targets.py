"""An element that a call has named."""

import asyncio
from dataclasses import dataclass

from playwright.async_api import Error, Frame, Locator

from ...shared.ignoring import ignoring
from ...shared.replies.records import Element, Phrase
from ..page.frames import FRAME_SECONDS
from ..page.reader import Reader
from ..page.records import Point, Prepared
from ..snapshots.surroundings import Surroundings
from ..tabs.tab import Tab
from ..tabs.view import Document


@dataclass(frozen=True)
class Target:
    tab: Tab
    document: Document
    key: int
    named: Phrase
    """How the caller knows it."""
    selector: str = ""
    whole: int = 0
    """If it has no line of its own: the key of the line of which it holds a `part`."""
    part: str = ""

    @property
    def id(self) -> int:
        return self.key - self.document.base

    @property
    def reader(self) -> Reader:
        return self.document.reader

    @property
    def in_main_frame(self) -> bool:
        return self.document.parent is None

    def beside(self, element: int, named: Phrase | None = None) -> "Target":
        """Another element of the same document, by the id that its reader gave."""
        return Target(self.tab, self.document, self.document.base + element, named or self.named)


@dataclass(frozen=True)
class Ready:
    """A target that has passed its checks."""

    element: Element
    facts: Prepared
    point: Point
    """In the tab's viewport, whichever frame the element is in, if one was asked for."""


def surroundings_of(tab: Tab) -> Surroundings:
    documents = tab.view.documents()
    frame_urls = {each.parent.base + each.element_in_parent: each.url for each in documents if each.parent}
    return Surroundings(tab.view.lines, frame_urls)


def child_frames(tab: Tab) -> list[Frame]:
    return [frame for frame in tab.page.frames[1:] if frame.url and tab.view.may_read(frame.url)]


async def count_matches(locator: Locator) -> int:
    with ignoring("its frame is gone, or does not answer", Error, TimeoutError):
        async with asyncio.timeout(FRAME_SECONDS):
            return await locator.count()
    return 0
