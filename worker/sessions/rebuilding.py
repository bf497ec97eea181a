"""Giving a new tab the history and sessionStorage of one that is gone, and showing a form's answer from its copy.

Chromium cannot be handed a history. So each entry is made by a stand-in page that we answer ourselves, and which then
takes on the entry's address. Going back to it loads the real page.
"""

import asyncio
import base64
import contextlib
import json
import re
from urllib.parse import urldefrag, urlsplit

from playwright.async_api import Error

from ...shared.ignoring import ignoring
from ...shared.replies.records import phrase
from ..addresses import BLANK, origin_of
from ..browser.context import Context
from ..checkpoints.tabs import TOP, Answer, Area, Visit
from ..errors import plain_message
from ..tabs.devtools import Json
from ..tabs.tab import Tab
from ..tabs.write_guard import past_service_workers
from .tab_checkpoint import TabCheckpoint

BUILT_EACH_WAY = 3
"""Each entry costs a navigation. Those further away are built when a tool goes there."""
STAND_IN_PATH = "/.browserfleet-history"
# An open lock keeps it out of the back/forward cache, in the secure contexts that have locks.
_STAND_IN = Answer(
    200,
    [("content-type", "text/html"), ("cache-control", "no-store")],
    b"<link rel=icon href=data:,><script>navigator.locks?.request(crypto.randomUUID(), () => new Promise(() => {}));"
    b"onpageshow = (event) => event.persisted && location.reload()</script>",
)
_FILL_SESSION = """(([top, own], items) => {
  if (origin !== own || ([...location.ancestorOrigins].at(-1) ?? origin) !== top || sessionStorage.length) return;
  for (const [key, value] of items) sessionStorage.setItem(key, value);
})"""


class Rebuild:
    def __init__(self, tab: Tab, checkpoint: TabCheckpoint, context: Context) -> None:
        self._tab = tab
        self._checkpoint = checkpoint
        self._state = checkpoint.state
        self._context = context
        self._is_loading = False

    async def run(self) -> None:
        """Ends once the tab has its current page, which may still be loading."""
        await self._restore_session_storage()
        if not (visit := self._checkpoint.visit):
            return
        if "file:" in visit.url:
            await self._context.guard_files()
        if visit.is_posted:
            await self._tab.write_guard.put_up(pins_page=False)
        try:
            await self._load()
        except Error as error:
            if not self._tab.is_gone:
                loss = phrase("the tab could not be brought back to its page: {cause:200}", cause=plain_message(error))
                self._checkpoint.add_losses([loss])
            raise

    async def _restore_session_storage(self) -> None:
        """An area is filled when a page first comes to it, before that page's scripts."""
        for area, saved in self._state.session_storage().items():
            items = {key: value for key, value in saved.items() if value is not None}
            for key in saved.keys() - items.keys():
                loss = phrase("sessionStorage's {key:q80} held a secret, and so was not stored", key=key)
                self._checkpoint.add_losses([loss])
                self._state.remove_session_item(area, key)
            self._tab.session_storage.begin_with(area, items)
            await self._fill_once(area, items)

    async def _fill_once(self, area: Area, items: dict[str, str]) -> None:
        page = self._tab.page
        script = await page.add_init_script(f"{_FILL_SESSION}({json.dumps(area)}, {json.dumps(list(items.items()))})")

        def has_come() -> bool:
            return origin_of(page.url) == area[0] and any(origin_of(frame.url) == area[1] for frame in page.frames)

        async def withdraw() -> None:
            """Or it would fill the area again after the page has emptied it."""
            async with script:
                while not has_come():
                    await page.wait_for_event("framenavigated", timeout=0)
                await self._tab.changed.until(lambda: not self._tab.navigating)
                await self._tab.responds(5)

        self._tab.tasks.spawn(withdraw(), Error)

    async def _load(self) -> None:
        tab = self._tab
        history = self._state.history
        current = history.visits[history.current]
        earlier = self._restorable(history.visits[: history.current])
        later = self._restorable(history.visits[history.current + 1 :]) if origin_of(current.url) else []
        built = [*earlier[-BUILT_EACH_WAY:], current, *later[:BUILT_EACH_WAY]]
        # An address that differs from the one before only in its fragment would bring no new document.
        follows_twin = bool(earlier) and urldefrag(earlier[-1].url).url == urldefrag(current.url).url
        is_plain = not (later or current.is_posted or follows_twin or self._history_state(current))
        is_direct = is_plain or not origin_of(current.url)
        stand_ins = built[:-1] if is_direct else built
        # What we answer ourselves does not wait for its origin's storage, as a request to the network does.
        await asyncio.gather(*(self._context.storage.prepare(visit.url) for visit in built))
        await self._intercept(has_stand_ins=bool(stand_ins))
        async with contextlib.AsyncExitStack() as stack:
            # A profile has service workers that are not running yet.
            if stand_ins and (tab.page.context.service_workers or self._context.kind.shares_context):
                await stack.enter_async_context(past_service_workers(tab.page))
            for visit in stand_ins:
                await self._add_entry(visit, is_first=visit is stand_ins[0])
            if not current.is_posted:
                await stack.aclose()
            await self._go_to(current, built, is_direct=is_direct)
        entries = (await tab.send_to_page("Page.getNavigationHistory"))["entries"]
        entries = entries if stand_ins else entries[-1:]
        keys = {entry["id"]: visit.key for entry, visit in zip(entries, built, strict=False)}
        self._checkpoint.rebuilt(keys, earlier[:-BUILT_EACH_WAY], later[BUILT_EACH_WAY:])

    def _restorable(self, visits: list[Visit]) -> list[Visit]:
        return [each for each in visits if not each.is_posted or self._state.has_answer(each.key)]

    def _history_state(self, visit: Visit) -> str:
        draft = self._state.page(visit.key).get(TOP)
        return draft.state if draft else ""

    async def _add_entry(self, visit: Visit, *, is_first: bool) -> None:
        tab = self._tab
        origin = origin_of(visit.url)
        await tab.send("Page.navigate", {"url": f"{origin}{STAND_IN_PATH}?{visit.key}"})
        address = origin + urlsplit(visit.url)._replace(scheme="", netloc="").geturl()
        state = f"JSON.parse({json.dumps(self._history_state(visit) or 'null')})"
        await tab.send("Runtime.evaluate", {"expression": f"history.replaceState({state}, '', {json.dumps(address)})"})
        if is_first:  # Without the blank page that a tab starts on.
            await tab.send_to_page("Page.resetNavigationHistory")

    async def _go_to(self, current: Visit, built: list[Visit], *, is_direct: bool) -> None:
        tab = self._tab
        await tab.changed.until(lambda: not tab.navigating)
        documents = tab.navigation.documents
        self._is_loading = True
        try:
            if is_direct and current.url == BLANK and len(built) == 1:
                return
            if is_direct:
                await tab.send("Page.navigate", {"url": current.url})
            elif current is built[-1]:
                await tab.send_to_page("Page.reload")
            else:
                entries = (await tab.send_to_page("Page.getNavigationHistory"))["entries"]
                await tab.send_to_page("Page.navigateToHistoryEntry", {"entryId": entries[built.index(current)]["id"]})
            await tab.changed.until(lambda: tab.navigating or tab.navigation.documents != documents, 2)
            await tab.changed.until(lambda: not tab.navigating or tab.navigation.documents != documents)
        finally:
            self._is_loading = False

    # Answering in the server's place.

    async def _intercept(self, *, has_stand_ins: bool) -> None:
        copied = {urldefrag(each.url).url for each in self._state.history.visits if self._state.has_answer(each.key)}
        patterns = [re.sub(r"[*?\\]", r"\\\g<0>", url) for url in copied]
        if has_stand_ins:
            patterns.append(f"*{STAND_IN_PATH}*")
        if patterns:
            tab = self._tab
            tab.devtools.listen("Fetch.requestPaused", self._paused)
            await tab.send(
                "Fetch.enable", {"patterns": [{"urlPattern": each, "resourceType": "Document"} for each in patterns]}
            )

    def _paused(self, request: Json) -> None:
        self._tab.tasks.spawn(self._answer(request), Error)

    async def _answer(self, paused: Json) -> None:
        tab = self._tab
        url: str = paused["request"]["url"]
        answer = _STAND_IN if urlsplit(url).path == STAND_IN_PATH else await self._copy_for(paused)
        if not answer:
            await tab.send("Fetch.continueRequest", {"requestId": paused["requestId"]})
            return
        if answer is not _STAND_IN:
            await self._context.storage.prepare(url)
            tab.requests.answered_from_copy()
        fulfilment = {
            "requestId": paused["requestId"],
            "responseCode": answer.status,
            "responseHeaders": [{"name": name, "value": value} for name, value in answer.headers],
            "body": base64.b64encode(answer.body).decode(),
        }
        await tab.send("Fetch.fulfillRequest", fulfilment)

    async def _copy_for(self, paused: Json) -> Answer | None:
        """A link to the same address, or a form that is sent to it, goes to the server."""
        tab = self._tab
        if paused["request"]["method"] != "GET" or paused["frameId"] != tab.devtools.target_id:
            return None
        visit = self._checkpoint.visit
        if self._is_loading:
            return self._state.answer(visit.key) if visit and visit.is_posted else None
        if tab.navigation.is_in_history:
            with ignoring("the tab is gone", Error):
                history = await tab.send_to_page("Page.getNavigationHistory")
                return self._state.answer(self._checkpoint.key_of(history["entries"][history["currentIndex"]]["id"]))
        return None
