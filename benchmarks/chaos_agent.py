"""An agent that works on through faults, believes what it is told, and checks it against the server and the disk."""

import asyncio
import contextlib
import itertools
import random
import re
import textwrap
from collections import Counter, deque

from chaos_shop import FILE, PAGES, PASSWORD, Form

UNANSWERED_SECONDS = 120
MOST_TRIES = 25
REPORT_POLLS = 100
"""Good replies, 0.3 s apart, within which a promised download must be reported."""
UNKNOWN = ("outcome_unknown", "timeout")
CRASH_CODES = {*UNKNOWN, "state_lost", "instance_failed"}
LOST_TAB = re.compile(r"so they were closed|so it was left blank|The tab \S+ is gone|is not reopened")
LOST_PAGE = re.compile(r"shows the page before|could not be brought back|is not on the page|the page is back at")
LOST_FIELD = re.compile(r'"(\w+ \d)" (?:is not|did not|has )')
DOWNLOAD_END = re.compile(r'Downloaded "(\S+)" to |The download of "(\S+)" failed')
PENDING = "If the result is missing"


class ChaosAgent:
    def __init__(self, name, client, place, chaos):
        self.name = name
        self.place = place
        self.phases = Counter()
        """What it is in the middle of."""
        self._client = client
        self._chaos = chaos
        self._ledger = chaos.ledger
        self._shop = chaos.shop
        self._dice = random.Random(f"{chaos.seed}{name}")
        self._ids = (f"{name}x{number}" for number in itertools.count(1))
        self._output = chaos.bed.cwd / name
        self._calls = deque(maxlen=12)
        self._logins = {""}
        self._is_warned = False
        """Whether a reply has said that the present page may be gone."""
        self._lost_fields = set()
        self._download_ends = {}

    def _violate(self, kind, evidence):
        self._ledger.violate(kind, f"{self.name} on {self.place}: {evidence}", self._calls)

    @contextlib.contextmanager
    def _during(self, phase):
        self.phases[phase] += 1
        try:
            yield
        finally:
            self.phases[phase] -= 1

    async def call(self, tool, **arguments):
        """The error's code, or None, and the reply's text."""
        self._ledger.counts["calls"] += 1
        began = self._ledger.now
        try:
            failed, reply = await asyncio.wait_for(self._client.attempt(tool, **arguments), UNANSWERED_SECONDS)
        except TimeoutError:
            self._violate("unanswered calls", f"{tool} {arguments}, sent at {began:.2f} s")
            return "timeout", ""
        text = reply.text
        shown = textwrap.indent(text[:900], " " * 10)
        self._calls.append(f"{began:8.2f} to {self._ledger.now:.2f} {tool} {arguments}\n{shown}")
        self._take_news(text)
        if not failed:
            if tool.startswith("browser_"):
                self._chaos.faults.answered(self.place, began)
            return None, text
        code = text.partition("[")[2].partition("]")[0]
        self._ledger.errors[code] += 1
        if code == "state_lost":
            losses = re.findall(r"^- (.*)", text.partition("Enter what is missing")[0], re.MULTILINE)
            self._ledger.losses.update(re.sub(r'".*?"', "…", each)[:150] for each in losses or text.splitlines()[:1])
        if not self._is_expected(code, text):
            self._violate("unexpected errors", f"{tool}: {text[:300]}")
        if code == "instance_failed" and tool != "switch_browser_instance":
            instance_id = int(re.search(r"instance_id (\d+)", text)[1])
            if not (await self.call("switch_browser_instance", instance_id=instance_id))[0]:
                self._ledger.counts["failed instances revived"] += 1
        return code, text

    def _is_expected(self, code, text):
        if code in ("not_found", "tab_gone"):
            return self._is_warned
        if code == "launch_failed":
            return self._chaos.faults.has_hit_a_launch(self.place)
        return code in CRASH_CODES or (code == "unavailable" and "again and again" in text)

    def _take_news(self, text):
        self._is_warned |= bool(LOST_TAB.search(text) or LOST_PAGE.search(text))
        self._lost_fields.update(LOST_FIELD.findall(text))
        for saved, failed in DOWNLOAD_END.findall(text):
            self._download_ends.setdefault(saved or failed, bool(saved))

    async def _insist(self, tool, **arguments):
        """For a call that is safe to repeat. Its reply's text."""
        for _ in range(MOST_TRIES):
            code, text = await self.call(tool, **arguments)
            if not code:
                return text
            await asyncio.sleep(0.2)
        raise RuntimeError(f"{self.name}: {tool} failed {MOST_TRIES} times in a row: {text}")

    async def open(self, path):
        text = await self._insist("browser_navigate", url=self._shop / path)
        self._is_warned = False
        self._lost_fields.clear()
        return text

    async def work(self):
        faults = self._chaos.faults
        await self._change_login()
        while self._chaos.is_running:
            roll = self._dice.random()
            if self.place == self._chaos.cycled_place and (faults.waits_for("stop", "launch") or roll > 0.95):
                await self._change_login()
                await self._stop_and_launch()
                await self._check_login()
            elif faults.waits_for("download") or roll < 0.05:
                await self._download()
            elif roll < 0.25:
                await self._change_login()
            else:
                await self._fill_form()
            await asyncio.sleep(self._dice.uniform(0, self._chaos.most_rest))
        await self._fill_form()
        await self._check_login()

    async def _change_login(self):
        link = next(self._ids)
        value = link if self._dice.random() < 0.8 else ""
        with self._during("a login or logout"):
            code, text = await self.call(
                "browser_navigate", url=self._shop / f"session?name={self.name}&value={value}&{link}"
            )
        self._logins = {value} if not code and "Login changed" in text else self._logins | {value}

    async def _check_login(self):
        for _ in range(MOST_TRIES):
            visit = next(self._ids)
            await self.open(f"visit?name={self.name}&id={visit}")
            if seen := self._shop.visits.pop(visit, None):
                return self._judge_login(seen, self._logins)
        raise RuntimeError(f"{self.name}: no visit has reached the server")

    def _judge_login(self, seen, possible):
        self._ledger.counts["logins checked"] += 1
        if not set(seen) <= possible:
            self._violate("lost logins", f"the cookie and localStorage are {seen}, not among {possible}")

    async def _stop_and_launch(self):
        faults = self._chaos.faults
        launched = await self._insist("launch_browser", profile_alias=self.place)
        instance_id = int(re.search(r'"instance_id": ?(\d+)', launched)[1])
        faults.spring("stop", self.place)
        await self.call("stop_browser_instance", instance_id=instance_id)
        faults.spring("launch", self.place)
        await self._insist("launch_browser", profile_alias=self.place)
        self._ledger.counts["stops and launches"] += 1

    def _new_form(self):
        form = Form(next(self._ids), self.name, self._logins, [])
        for page in range(PAGES):
            values = {f"Name {page}": f"Zoë {form.id}p{page}"}
            kind, value = self._dice.choice(
                [("Notes", f"a & <b> {form.id}"), ("Size", "large"), ("Password", f"{PASSWORD}{page}{form.id[::-1]}")]
            )
            form.pages.append({**values, f"{kind} {page}": value})
        self._shop.forms[form.id] = form
        return form

    async def _fill_form(self):
        form = self._new_form()
        await self.open(f"form?id={form.id}")
        outcome = "forms completed"
        for page in range(PAGES):
            if not await self._send_page(form, page):
                outcome = "forms given up after a warning"
                break
        self._ledger.counts[outcome] += 1
        self.judge(form)

    async def _send_page(self, form, page):
        """Whether the form goes on. A value is entered again only if a reply has named it as lost."""
        values = form.pages[page]
        missing = self._dice.sample(list(values), len(values))
        for _ in range(MOST_TRIES):
            lost = [label for label in values if label in self._lost_fields and label not in missing]
            self._ledger.counts["fields entered again after state_lost"] += len(lost)
            self._lost_fields.clear()
            missing += lost
            with self._during("a half-filled form" if len(missing) < len(values) else "an empty form"):
                if script := self._chaos.faults.take_loop(self.place):
                    code, _ = await self.call("browser_evaluate", function=script)
                elif missing:
                    code = await self._enter(missing[0], values[missing[0]])
                    missing = missing if code else missing[1:]
                    await asyncio.sleep(self._dice.uniform(0, 0.15))
                else:
                    code, text = await self._submit(form, page)
                    if not code or code in UNKNOWN:
                        return await self._has_gone_on(form, page, text, is_unknown=bool(code) or PENDING in text)
            if code and form.heading(page) not in await self._insist("browser_snapshot"):
                if not self._is_warned:
                    self._violate("pages lost in silence", f"the tab has left {form.heading(page)}")
                return False
        raise RuntimeError(f"{self.name}: {form.heading(page)} was not sent in {MOST_TRIES} calls")

    async def _enter(self, label, value):
        if label.startswith("Size"):
            return (await self.call("browser_select_option", element=label, values=[value]))[0]
        code, _ = await self.call("browser_type", element=label, text=value)
        if label.startswith("Password"):
            self._chaos.look_for_passwords(self._calls)
        return code

    async def _submit(self, form, page):
        """Every page has the same button, so a key that acts twice sends a page twice, or the next one empty."""
        click = {"element": "Next", "once": f"{form.id}p{page}"}
        self._chaos.faults.spring("submission", self.place)
        with self._during("a submission"):
            code, text = await self.call("browser_click", **click)
        if code in UNKNOWN or (not code and self._dice.random() < 0.2):
            self._ledger.counts["keys used again"] += 1
            first_code = code
            code, text = await self.call("browser_click", **click)
            # A timeout may have come before the input, and then has left its key unused.
            if first_code != "timeout" and (code != first_code or "already used" not in text):
                self._violate("keys that changed their answer", f"{first_code or 'success'}, then {code or 'success'}")
        return code, text

    async def _has_gone_on(self, form, page, text, *, is_unknown):
        if is_unknown or form.heading(page + 1) not in text:
            text = await self._insist("browser_snapshot")
        has_gone_on = form.heading(page + 1) in text
        if not form.received[page] and (has_gone_on or not (is_unknown or self._is_warned)):
            self._violate("typed values lost in silence", f"the server has never had {form.heading(page)}")
        elif not (has_gone_on or is_unknown or self._is_warned):
            self._violate("pages lost in silence", f"the tab does not show {form.heading(page + 1)}")
        return has_gone_on

    def judge(self, form):
        """What the server has had since the last time. A submission may come late, so this is repeated at the end."""
        for page, posts in list(form.received.items()):
            for number, sent in enumerate(posts):
                if sent.get("is judged"):
                    continue
                evidence = f"{form.heading(page)} was to be {form.pages[page]}, and the server has {posts}"
                self._ledger.counts["submissions"] += 1
                self._judge_login((sent["cookie"], sent["stored"]), form.logins)
                if number:
                    self._violate("double submissions", evidence)
                if not any(sent[label] for label in form.pages[page]):
                    self._violate("empty submissions", evidence)
                elif any(sent[label] != value for label, value in form.pages[page].items()):
                    self._violate("typed values lost in silence", evidence)
                sent["is judged"] = "yes"

    async def _download(self):
        name = f"{next(self._ids)}.bin"
        seconds = self._dice.choice([0.2, 0.5, 3])
        await self.open(f"files?name={name}&seconds={seconds}")
        self._chaos.faults.spring("download", self.place, seconds + 0.4)
        with self._during("a download"):
            code, text = await self.call("browser_click", element="Get", once=name)
            if not code and name not in self._download_ends and "a later reply will report" in text:
                await self._await_report(name)
        if name in self._download_ends:
            is_saved = self._download_ends[name]
            self._ledger.counts["downloads saved" if is_saved else "downloads reported as failed"] += 1
            if is_saved and not (self._output / name).exists():
                self._violate("stumps or missing files", f"{name} was reported as saved, and is not there")
        self.check_files()

    async def _await_report(self, name):
        for _ in range(REPORT_POLLS):
            await asyncio.sleep(0.3)
            await self._insist("browser_snapshot")
            if name in self._download_ends:
                self._ledger.counts["downloads reported by a later reply"] += 1
                return
            if len(self._calls) > 1 and self._calls[-1].count("\n") < 5 and "browser_snapshot" in self._calls[-2]:
                self._calls.pop()  # Polls with no news would push the evidence out.
        self._violate("downloads never reported", name)

    def check_files(self):
        """And deletes them, so that a long run needs little room."""
        for path in self._output.glob("[!.]*.bin"):
            if path.read_bytes() != FILE:
                self._violate("stumps or missing files", f"{path} has {path.stat().st_size:,} of {len(FILE):,} bytes")
            path.unlink()
