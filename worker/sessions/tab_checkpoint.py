"""Following one tab's history, drafts, sessionStorage and answers to forms, for its checkpoint."""

import itertools
from collections import Counter
from collections.abc import Iterable
from urllib.parse import urldefrag

import msgspec
from playwright.async_api import Error, Request

from ...shared.ignoring import ignoring
from ...shared.replies.records import Phrase
from ..addresses import BLANK, origin_of
from ..checkpoints import privacy
from ..checkpoints.tabs import TOP, Answer, History, Page, SavedTabState, Visit
from ..page.drafts import Draft, Entry
from ..tabs.tab import Tab
from ..tabs.view import Document
from .passwords import Confidences

MOST_VISITS = 50
"""As many as Chromium keeps."""
LONGEST_URL = 10_000
LARGEST_ANSWER = 2 * 2**20
MOST_ANSWERS = 10
MOST_LOSSES = 10
_EMPTY = Draft()
# These describe the transfer, or would do again what has been done.
_DROPPED_HEADERS = {"set-cookie", "clear-site-data", "content-length", "content-encoding", "transfer-encoding"}


def named_documents(documents: Iterable[Document]) -> dict[str, Document]:
    """A frame goes by its address, and by how many before it have the same."""
    seen: Counter[str] = Counter()
    named: dict[str, Document] = {}
    for document in documents:
        address = document.url.partition("#")[0].partition("?")[0][:LONGEST_URL]
        if document.parent:
            seen[address] += 1
        named[f"{seen[address]} {address}" if document.parent else TOP] = document
    return named


class TabCheckpoint:
    def __init__(self, tab: Tab, state: SavedTabState, confidences: Confidences) -> None:
        self._tab = tab
        self.state = state
        self._confidences = confidences
        self._new_keys = itertools.count(max((visit.key for visit in state.history.visits), default=0) + 1)
        self._keys: dict[int, int] = {}
        """By the id of each entry of the browser's history."""
        self._earlier: list[Visit] = []
        """With `_later`, those that are not in the browser's history, since only the nearest are rebuilt."""
        self._later: list[Visit] = []
        self._waiting = {visit.key for visit in state.history.visits if state.has_page(visit.key)}
        """Their drafts are to be put back when the tab comes to them."""
        self.is_due = bool(state.history.visits)
        """The page has yet to be put back. Until then the saved state is the truth."""
        self._has_refused = False
        self._moves = -1
        """The tab's, when its history was last read."""
        self._guessed_moves = -1
        self._guessed_key = 0
        self._documents = 0
        self._writes = 0
        self._edits: dict[tuple[int, int], tuple[str | None, int]] = {}
        """By document and entry: its value, and how many writes had left before it got that."""
        self._noted: tuple[object, ...] = ()
        self._copied: Request | None = None

    @property
    def visit(self) -> Visit | None:
        history = self.state.history
        return history.visits[history.current] if history.visits else None

    @property
    def has_waiting_pages(self) -> bool:
        return bool(self._waiting)

    def has_unbuilt(self, distance: int) -> bool:
        """Whether the saved history goes on in that direction, beyond the browser's."""
        return bool(self._earlier if distance < 0 else self._later)

    def key_of(self, entry_id: int) -> int:
        return self._keys.get(entry_id, 0)

    def rebuilt(self, keys: dict[int, int], earlier: list[Visit], later: list[Visit]) -> None:
        self._keys = keys
        self._earlier = earlier
        self._later = later

    def put_back(self, *, is_loaded: bool) -> None:
        """A page that could not be loaded keeps its draft for when it is."""
        self.is_due = False
        self._guessed_moves = self._tab.navigation.top_moves
        if is_loaded and self.visit:
            self._waiting.discard(self.visit.key)

    # What could not be put back.

    def add_losses(self, losses: list[Phrase]) -> None:
        if losses:
            known = self.state.losses
            self.state.set_losses([*known, *(loss for loss in losses if loss not in known)][:MOST_LOSSES])
            self._has_refused = False

    @property
    def has_untold_losses(self) -> bool:
        """No action has been refused for them yet."""
        return not self._has_refused and bool(self.state.losses)

    def losses_to_refuse_for(self) -> list[Phrase]:
        """Once. They stay saved until the action after that, since a crash may take the refusal with it."""
        if self._has_refused:
            self.forget_losses()
        losses = self.state.losses
        self._has_refused = bool(losses)
        return losses

    def forget_losses(self) -> None:
        self.state.set_losses([])

    # Following the tab.

    async def capture(self) -> None:
        tab = self._tab
        if tab.is_saved and not (self.is_due or tab.is_gone or tab.navigating):
            with ignoring("the tab has begun to leave, and `note` saves where it is", Error):
                await self._read_history()
            await self._copy_answer()
        self.note()

    def note(self) -> None:
        """What is known without asking the browser."""
        for (area, key), value in self._tab.session_storage.take_changes().items():
            if value is None:
                self.state.remove_session_item(area, key)
            else:
                self.state.set_session_item(area, key, None if self._confidences.are_in(value) else value)
        if self.is_due or not self._tab.is_saved:
            return
        if self._tab.navigation.top_moves not in (self._moves, self._guessed_moves):
            self._guess_history()
        if (visit := self.visit) and visit.key not in self._waiting:
            self._note_drafts(visit)

    def _guess_history(self) -> None:
        """Until the browser can be asked, the page counts as a new one."""
        self._guessed_moves = self._tab.navigation.top_moves
        visits = [each for each in self.state.history.visits if each.key != self._guessed_key]
        position = visits.index(self.visit) + 1 if self.visit in visits else self.state.history.current
        visit = self._present_visit(next(self._new_keys), {})
        self._guessed_key = visit.key
        if visits or visit.url != BLANK:
            self.state.set_history(History([*visits[:position], visit, *visits[position:]], position))

    async def _read_history(self) -> None:
        tab = self._tab
        moves = tab.navigation.top_moves
        if moves == self._moves:
            return
        answer = await tab.send("Page.getNavigationHistory")
        if tab.navigating or tab.navigation.top_moves != moves or self.is_due:
            return
        self._moves = moves
        entries = answer["entries"]
        if entries[-1]["id"] not in self._keys:  # A new page takes the place of all that came after.
            self._later = []
        self._keys = {each["id"]: self._keys.get(each["id"]) or next(self._new_keys) for each in entries}
        known = {visit.key: visit for visit in self.state.history.visits}
        current = self._present_visit(self._keys[entries[answer["currentIndex"]]["id"]], known)
        visits = [self._past_visit(self._keys[each["id"]], each["url"], known) for each in entries]
        visits[answer["currentIndex"]] = current
        self._earlier = self._earlier[max(0, len(self._earlier) + len(visits) - MOST_VISITS) :]
        kept = [each for each in (*self._earlier, *visits, *self._later) if each is current or origin_of(each.url)]
        self.state.set_history(History() if kept == [current] and current.url == BLANK else _at(kept, current))
        self._waiting &= {visit.key for visit in kept}
        self.is_due = current.key in self._waiting and not tab.has_failed_to_load

    def _past_visit(self, key: int, url: str, known: dict[int, Visit]) -> Visit:
        if key in known:
            return known[key] if len(known[key].url) <= LONGEST_URL else Visit(key, BLANK)
        # It was left before it could be seen, and may have been the answer to a form.
        is_posted = urldefrag(url).url in self._tab.requests.posted_urls
        return Visit(key, self._confidences.address_to_save(url) if len(url) <= LONGEST_URL else BLANK, is_posted)

    def _present_visit(self, key: int, known: dict[int, Visit]) -> Visit:
        tab = self._tab
        document = tab.requests.document
        if document:  # A page that has given itself another address is loaded from there.
            is_posted = tab.requests.was_posted and urldefrag(document.request.url).url == urldefrag(tab.url).url
        else:  # It came from the back/forward cache.
            is_posted = key in known and known[key].is_posted
        return Visit(key, self._confidences.address_to_save(tab.url), is_posted)

    async def _copy_answer(self) -> None:
        document = self._tab.requests.document
        visit = self.visit
        if (
            not (visit and visit.is_posted and document and document.ended)
            or self._moves != self._tab.navigation.top_moves
        ):
            return
        if document.request is self._copied or document.request.method == "GET":
            return
        answer = None
        with ignoring("a recovery says that the answer was not kept", Error):
            answer = await _answer_to(document.request)
        self._copied = document.request
        if answer and self._confidences.are_in(answer.body.decode(errors="replace")):
            answer = None
        self.state.set_answer(visit.key, answer)
        copied = [each.key for each in self.state.history.visits if self.state.has_answer(each.key)]
        for key in [key for key in copied if key != visit.key][: -(MOST_ANSWERS - 1)]:
            self.state.set_answer(key, None)

    def _note_drafts(self, visit: Visit) -> None:
        tab = self._tab
        documents = named_documents(tab.view.current_documents())
        # A page that dies has not been emptied.
        if tab.is_gone or (not documents and tab.navigation.documents == self._documents):
            return
        self._documents = tab.navigation.documents
        drafts = {name: self._with_sent(each) for name, each in documents.items() if each.draft != _EMPTY}
        self._edits = {
            key: edit for key, edit in self._edits.items() if any(each.base == key[0] for each in documents.values())
        }
        self._writes = self._tab.requests.writes
        for draft in drafts.values():
            self._confidences.note_typed(entry.value or "" for entry in draft.entries if entry.privacy == "secret")
        secrets = self._confidences.spellings
        if (visit.key, drafts, secrets) == self._noted:
            return
        self._noted = (visit.key, drafts, secrets)
        page: Page = {}
        for name, draft in drafts.items():
            state = "" if privacy.is_confidential(draft.state, secrets) else draft.state
            page[name] = msgspec.structs.replace(draft, entries=privacy.storable(draft.entries, secrets), state=state)
        self.state.set_page(visit.key, page)

    def _with_sent(self, document: Document) -> Draft:
        entries: list[Entry] = []
        for entry in document.draft.entries:
            key = (document.base, entry.number)
            if key not in self._edits or self._edits[key][0] != entry.value:
                self._edits[key] = (entry.value, self._writes)
            entries.append(msgspec.structs.replace(entry, is_sent=self._tab.requests.writes > self._edits[key][1]))
        return msgspec.structs.replace(document.draft, entries=entries)


def _at(visits: list[Visit], current: Visit) -> History:
    return History(visits, visits.index(current))


async def _answer_to(request: Request) -> Answer | None:
    response = await request.response()
    if not response or (await request.sizes())["responseBodySize"] > LARGEST_ANSWER:
        return None
    body = await response.body()
    kind = response.headers.get("content-type", "text/html").partition(";")[0]
    if len(body) > LARGEST_ANSWER or not (kind.startswith("text/") or kind.endswith(("json", "xml"))):
        return None
    # The browser hands a text over in UTF-8, whatever it came in.
    headers = {name: value for name, value in response.headers.items() if name not in _DROPPED_HEADERS}
    headers["content-type"] = f"{kind}; charset=utf-8"
    return Answer(
        response.status, [(name, line) for name, value in headers.items() for line in value.split("\n")], body
    )
