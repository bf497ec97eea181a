"""Monaco with its defaults: EditContext, closing brackets, indenting and suggestions."""

import json
import re

from ..actions import Call, Either, Open, Read, Repeat, Series, click, press, type_into
from ..judge import Step
from ..kits import kit
from ..texts import FUNCTION, LONG_FILE
from ..views import Target

EDITOR = Target("textbox", re.compile("Editor content"))
SCRIPT = "const total = 1;\nMath.fl"


def write(text: str) -> Either:
    """The peer cannot fill an EditContext, and its keys would be indented, so its agent turns to Monaco's API."""
    script = (
        f"() => {{ const [editor] = monaco.editor.getEditors(); editor.setValue({json.dumps(text)}); editor.focus(); }}"
    )
    return Either(type_into(EDITOR, text), Call("browser_evaluate", function=script))


STEPS = [
    Step("open", Open(), {"language": "python"}, "first draft"),
    Step("replace the text", write(FUNCTION), {"text": FUNCTION}),
    Step("save", click("button", "Save"), {"saved": FUNCTION}, f"Saved {len(FUNCTION)} characters"),
    Step("write 800 lines", write(LONG_FILE), {"text": LONG_FILE}),
    Step("delete three characters", Series(press("Control+End"), Repeat("Backspace", 3)), {"text": LONG_FILE[:-3]}),
    Step("press a key that is not English", press("Ø"), {"text": LONG_FILE[:-3] + "Ø"}),
    Step("open the search", press("Control+f"), {}),
    Step("search", type_into(Target("textbox", "Find"), "rule_25"), {}, "of 11"),
    Step("close it", press("Escape")),
    Step(
        "choose a language",
        Call("browser_select_option", target=Target("combobox", "Language"), values=["javascript"]),
        {"language": "javascript"},
    ),
    Step("replace a long text", write(SCRIPT), {"text": SCRIPT}),
    Step("ask for suggestions", Series(press("Control+End"), press("Control+Space")), {}, "floor"),
    Step("take one", press("Enter"), {"text": SCRIPT + "oor"}),
    Step("read the text", Read(Target("code")), {}, ["const total = 1;", "Math.floor"]),
]

APP = kit("Monaco", "monaco.html", ["monaco-editor@0.58.0"], STEPS)
