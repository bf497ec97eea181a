"""The site that chaos.py's agents work on. It keeps what it was sent, which is what they are judged by."""

import asyncio
import random
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from starlette.responses import HTMLResponse, Response, StreamingResponse

PAGES = 3
PASSWORD = "swordfish"
"""How every password begins."""
FILE = random.Random(0).randbytes(9_000_001)
"""Large enough to be saved in several pieces."""
FILE_PARTS = 10
CONTROLS = {
    "Name": "<input {}>",
    "Notes": "<textarea {}></textarea>",
    "Size": "<select {}><option><option>small<option>large</select>",
    "Password": "<input type=password {}>",
}


@dataclass
class Form:
    id: str
    agent: str
    logins: set[str]
    """The values that its agent's login may have."""
    pages: list[dict[str, str]]
    """What is to be entered, by label."""
    received: dict[int, list[dict[str, str]]] = field(default_factory=lambda: defaultdict(list))

    def heading(self, page):
        return f"Form {self.id} step {page}."


def _page(html):
    return HTMLResponse(f"<!doctype html><meta charset=utf-8>{html}", headers={"Cache-Control": "no-store"})


class Shop:
    def __init__(self, site):
        self.forms = {}
        self.visits = {}
        """The cookie and the localStorage that each visit came with."""
        self.loops = {}
        """What to call when a page says that it enters its endless loop."""
        self._site = site
        self._used_links = set()
        for handler in (self.session, self.visit, self.stored, self.form, self.files, self.file, self.looping):
            site.route(handler, handler.__name__)

    def __truediv__(self, path):
        return self._site / path

    def session(self, request):
        """Sets a session cookie and localStorage. No value is a logout."""
        name, value = request.query_params["name"], request.query_params["value"]
        # Only once: a tab that is reopened on this page must not log in again, and so hide a loss.
        if request.url.query in self._used_links:
            return _page("<h1>Old link</h1>")
        self._used_links.add(request.url.query)
        write = f"localStorage.{name} = '{value}'" if value else f"delete localStorage.{name}"
        response = _page(f"<script>{write}</script><h1>Login changed</h1>")
        response.set_cookie(name, value, max_age=None if value else 0, httponly=True)
        return response

    def visit(self, request):
        address = f"'stored?{request.url.query}&value=' + (localStorage.{request.query_params['name']} ?? '')"
        return _page(f"<h1>Visit</h1><script>fetch({address})</script>")

    def stored(self, request):
        asked = request.query_params
        self.visits.setdefault(asked["id"], (request.cookies.get(asked["name"], ""), asked["value"]))
        return Response(status_code=204)

    async def form(self, request):
        """Each page but the first is the answer to a POST."""
        form = self.forms[request.query_params["id"]]
        page = 0
        if request.method == "POST":
            sent = dict(parse_qsl((await request.body()).decode(), keep_blank_values=True))
            page = int(sent["page"]) + 1
            form.received[page - 1].append({**sent, "cookie": request.cookies.get(form.agent, "")})
            await asyncio.sleep(0.1)
        if page == PAGES:
            return _page(f"<h1>{form.heading(page)}</h1>")
        controls = [
            CONTROLS[label.split()[0]].format(f'aria-label="{label}" name="{label}"') for label in form.pages[page]
        ]
        return _page(f"""<h1>{form.heading(page)}</h1>
          <form method=post onsubmit="stored.value = localStorage.{form.agent} ?? ''">{"".join(controls)}
          <input type=hidden name=page value={page}><input type=hidden name=stored><button>Next</button></form>""")

    def files(self, request):
        return _page(f'<a href="file?{request.url.query}">Get</a>')

    def file(self, request):
        async def parts():
            size = len(FILE) // FILE_PARTS + 1
            for start in range(0, len(FILE), size):
                yield FILE[start : start + size]
                await asyncio.sleep(float(request.query_params["seconds"]) / FILE_PARTS)

        disposition = f"attachment; filename={request.query_params['name']}"
        return StreamingResponse(parts(), headers={"Content-Disposition": disposition})

    def looping(self, request):
        if announce := self.loops.pop(request.query_params["id"], None):
            announce()
        return Response(status_code=204)
