"""browser_find."""

import re
from collections.abc import Callable, Sequence

import msgspec

from ...shared.errors import Code
from ...shared.ignoring import ignoring
from ...shared.replies.masking import Masker
from ...shared.replies.records import LONGEST_NAME, LONGEST_TEXT, Excerpt
from ...shared.tools import browser
from ..errors import StepError
from ..page.records import DocumentGone
from ..snapshots import excerpts, outline
from ..snapshots.lines import Line
from ..snapshots.matching import folded
from ..snapshots.showing import shown_lines
from ..steps.patterns import SECONDS, compile_pattern
from ..steps.step import Step
from ..tabs.tab import Tab
from .handlers import handler
from .reading import HEADROOM, name_of_part

MOST_NOTES = 5


def _locator(tool: browser.Find) -> excerpts.Locate:
    """For a pattern that `compile_pattern` has taken."""
    import regex  # Few calls need it, and every worker would pay for the import.

    written = tool.regex or "/" + r"\s+".join(map(re.escape, (tool.text or "").split())) + "/i"
    literal = re.fullmatch(r"/(.+)/([gimsu]*)", written, re.DOTALL)
    flags = "".join(flag for flag in (literal[2] if literal else "") if flag in "ims")
    pattern = regex.compile((f"(?{flags})" if flags else "") + (literal[1] if literal else written), regex.FULLCASE)

    def locate(text: str, position: int) -> tuple[int, int] | None:
        with ignoring("the text is shown from its start", TimeoutError):
            found = pattern.search(text, position, timeout=SECONDS / 20)  # pyright: ignore[reportUnknownMemberType]
            return found.span() if found else None
        return None

    return locate


def _matching(lines: Sequence[Line], tool: browser.Find) -> list[int]:
    wanted = " ".join(folded(tool.text or "").split())
    matches: Callable[[str], bool] = compile_pattern(tool.regex) if tool.regex else lambda text: wanted in folded(text)

    def is_match(line: Line) -> bool:
        forms = [f'{line.role} "{line.name}"{line.states}: {line.text}']
        for part in filter(None, (line.name, line.text)):
            if tool.regex:  # It may be anchored to the part's start or end.
                forms.append(part)
            if (plain := outline.without_marks(part)) != part:
                forms.append(plain)
        return any(map(matches, forms))

    return [index for index, line in enumerate(lines) if is_match(line)]


async def _say_what_was_not_searched(step: Step, tab: Tab) -> None:
    notes = 0
    for document in tab.view.documents():
        with ignoring("its frame has gone since it was searched", DocumentGone):
            for extent in (await document.reader.content.partly_rendered())[: MOST_NOTES - notes]:
                notes += 1
                rows = "{rows:,} of its {stated:#row}" if extent.stated > extent.rows else "{rows:#row}"
                template = "Not all was searched: {part} renders only "
                template += "some of its columns" if extent.lacks_columns and not extent.lacks_rows else rows
                if extent.lacks_rows or extent.lacks_columns:
                    template += ". Get the rest with {browser_read} or {browser_scroll}."
                else:
                    template += ". The rest may be on its other pages."
                part = name_of_part(step, tab, document.base + extent.id)
                step.report.say(template, part=part, rows=extent.rows, stated=extent.stated)
    if any("[pdf]" in line.states for line in tab.view.lines):
        step.report.say("The text of a PDF is not searched: get it with {browser_read}.")


@handler
async def find(step: Step, tool: browser.Find) -> None:
    if bool(tool.text) == bool(tool.regex):
        raise StepError(Code.INVALID_ARGUMENT, "Give either `text` or `regex`.")
    tab = step.focus.tab()
    await step.settler.look(tab)
    lines = list(tab.view.lines)
    found = _matching(lines, tool)
    if not found:
        step.report.say("Nothing on the page matches {wanted:q}.", wanted=tool.text or tool.regex or "")
        await _say_what_was_not_searched(step, tab)
        return
    mask = Masker(step.session.secrets).page_text

    def around_matches(text: str, longest: int) -> str:
        if len(text) <= longest:
            return text
        # Masked first, so that no cut leaves a part of a secret.
        text, locate = mask(text), _locator(tool)
        return excerpts.passages(text if locate(text, 0) else outline.without_marks(text), locate, longest)

    room = float("inf") if tool.filename else step.reply_limit - HEADROOM
    chosen: set[int] = set()
    matching = set(found)
    shown = 0
    for index in found[: int(tool.maxResults)]:
        new = set(excerpts.context_of(lines, index)) - chosen
        for each in new:
            line = lines[each]
            if each in matching:
                name, text = around_matches(line.name, LONGEST_NAME), around_matches(line.text, LONGEST_TEXT)
                lines[each] = msgspec.structs.replace(line, name=name, text=text)
            elif len(line.text) > excerpts.NEIGHBOUR_CHARACTERS:
                lines[each] = msgspec.structs.replace(line, text=f"{mask(line.text)[: excerpts.NEIGHBOUR_CHARACTERS]}…")
        room -= sum(map(outline.size_of, excerpts.compacted(lines, new))) + 2 * excerpts.MOST_ANCESTORS * len(new)
        if room < 0 and shown:
            break
        chosen |= new
        shown += 1
    template = "1 match" if len(found) == 1 else "{found:,} matches"
    template += "; showing the first {shown}." if shown < len(found) else "."
    step.report.say(template, found=len(found), shown=shown)
    await _say_what_was_not_searched(step, tab)
    await step.give(Excerpt(shown_lines(excerpts.compacted(lines, chosen), step.session.refs.issue)), tool.filename)
