"""Two CodeMirror 5 editors, whose field is a hidden, empty textarea."""

import re

from ..actions import Open, Read, Repeat, Series, Write, click, press, type_into
from ..judge import Step
from ..kits import kit
from ..texts import FUNCTION, LONG_FILE
from ..views import Target

SCRIPT = Target("textbox", after="Script", otherwise=Target("generic", re.compile(r"\D"), after="Script"))
QUERY = Target("textbox", after="Query", otherwise=Target("generic", "select 1"))
SQL = "select name\n  from cust"

STEPS = [
    Step("open", Open(), {"query": "select 1"}, "first draft"),
    Step("replace the text", Write(SCRIPT, FUNCTION), {"text": FUNCTION}),
    Step("read it", Read(Target("region", "Script")), {}, FUNCTION.splitlines()),
    Step("save", click("button", "Save"), {"saved": FUNCTION}, f"Saved {len(FUNCTION)} characters"),
    Step("write in the second editor", Write(QUERY, SQL), {"query": SQL}),
    Step("ask for suggestions", press("Control+Space"), {}, "customs_forms"),
    Step("take one", click("option", "customers"), {"query": SQL + "omers"}),
    Step("write 800 lines", Write(SCRIPT, LONG_FILE), {"text": LONG_FILE}),
    Step("delete three characters", Series(press("Control+End"), Repeat("Backspace", 3)), {"text": LONG_FILE[:-3]}),
    Step("open the search", press("Control+f"), {}, "Search:"),
    Step("search", type_into(Target("textbox", re.compile("^Search")), "rule_250", submit=True), {}, "rule_250"),
    Step("delete the match", press("Delete"), {"text": LONG_FILE[:-3].replace("rule_250", "")}),
    Step("empty the editor", Write(SCRIPT, ""), {"text": ""}),
]

APP = kit("CodeMirror 5", "codemirror5.html", ["codemirror@5.65.20"], STEPS)
