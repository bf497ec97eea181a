"""A form whose server keeps what it was sent, in any of several layouts."""

import asyncio
import html
import itertools
import random
from urllib.parse import parse_qsl

from starlette.responses import HTMLResponse, RedirectResponse

FIELDS = {
    "Name": "<input {}>",
    "Town": "<input {}>",
    "Size": "<select {}><option>Small<option>Medium<option>Large</select>",
}


class Office:
    def __init__(self, site, seconds=0):
        self.received = []
        self.layout = 0
        """Each number gives other ids, wrappers and another order."""
        self.button = "Send"
        self.refuses = set()
        self.seconds = seconds
        self._numbers = itertools.count(1041)
        self._receipts = {}
        self.url = site.route(self._answer)

    def _form(self):
        chance = random.Random(self.layout)
        parts = []
        for label, control in FIELDS.items():
            name = f"f{chance.randrange(10**6)}"
            field = f"<label for={name}>{label}</label>" + control.format(f"id={name} name={label}")
            parts.append(chance.choice(["<p>{}</p>", "<div><div>{}</div></div>", "<ul><li>{}</ul>"]).format(field))
        parts += [f"<button>{self.button}</button>", "<button type=button>Clear</button>"]
        if self.layout:
            chance.shuffle(parts)
        return f"<h1>New customer</h1><form method=post>{''.join(parts)}</form>"

    async def _answer(self, request):
        if request.method == "POST":
            values = dict(parse_qsl((await request.body()).decode(), keep_blank_values=True))
            if values["Name"] in self.refuses:
                return _page(f"<p>Sorry, we cannot take that.</p>{self._form()}")
            self.received.append(values)
            number = str(next(self._numbers))
            self._receipts[number] = values["Name"]
            await asyncio.sleep(self.seconds)
            return RedirectResponse(f"{self.url}?receipt={number}", 303)
        if number := request.query_params.get("receipt"):
            name = html.escape(self._receipts[number])
            return _page(f"<h1>Saved</h1><p>Thank you, {name}.</p><p id=number>Receipt: {number}</p>")
        return _page(self._form())

    @property
    def names(self):
        return [each["Name"] for each in self.received]

    async def enter(self, agent, name="Ada"):
        """As an agent would, with a mistake and a look on the way."""
        page = await agent.go(self.url)
        await agent.fails("not_found", "browser_click", element="Submit")
        await agent.type(ref=page.ref("Name"), text="Misspelt")
        await agent.snapshot()
        await agent.fill_form(fields=[{"name": "Name", "value": name}, {"name": "Town", "value": "Oslo"}])
        await agent.select_option(element="Size", values=["Large"])
        await agent.click(ref=page.ref("Send"))
        await agent.read(ref="#number")


def _page(body):
    return HTMLResponse(f"<!doctype html><meta charset=utf-8>{body}", headers={"Cache-Control": "no-store"})
