"""The pure logic of outlines, replies and navigation, without a browser."""

import json
import re

from browserfleet.shared.replies.capping import cap, fit_json
from browserfleet.shared.replies.layout import DIALECTS, render
from browserfleet.shared.replies.masking import spellings
from browserfleet.shared.replies.records import (
    Action,
    Changes,
    Element,
    Failure,
    LineState,
    Listing,
    Note,
    Page,
    PageSnapshot,
    Secrets,
    ShownLine,
    StepResult,
    TabEvent,
    TabInfo,
    TabList,
    TabName,
    Text,
    phrase,
)
from browserfleet.shared.replies.structured import structured
from browserfleet.worker.sessions.passwords import Passwords
from browserfleet.worker.snapshots import changes, outline
from browserfleet.worker.snapshots.lines import Line
from browserfleet.worker.snapshots.showing import shown_lines
from browserfleet.worker.tabs.navigation import MAIN, REQUEST_TO_START, Navigation, Trigger
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
dialects = st.sampled_from(list(DIALECTS))
words = st.text('ab é"\n', max_size=6)


@st.composite
def outlines(draw, texts=words, most=8):
    lines, depth = [], -1
    for key in draw(st.lists(st.integers(1, most), unique=True, max_size=most)):
        depth = draw(st.integers(0, depth + 1))
        role = draw(st.sampled_from(["button", "alert", "main", "row"])) if most > 8 else "button"
        lines.append(Line(key, depth, role, f"n{key}", "", draw(texts), 0))
    return lines


@seeded
@given(outlines(), outlines())
def test_changes_applied_to_the_old_outline_give_the_new_one(old, new):
    """What is said of a line stands for what is inside it too, so this uses flat outlines."""
    old, new = ([Line(line.key, 0, line.role, line.name, "", line.text, 0) for line in lines] for lines in (old, new))
    found = changes.compare(old, new)
    told = {change.line.name: change for change in found}
    held = {line.name: line.text for line in old if not (line.name in told and told[line.name].marker == "x")}
    held |= {name: change.line.text for name, change in told.items() if change.marker in "+~"}
    assert held == {line.name: line.text for line in new}
    untouched = [[line.name for line in lines if line.name not in told] for lines in (old, new)]
    assert untouched[0] == untouched[1]


@seeded
@given(outlines(), outlines())
def test_no_new_or_changed_line_goes_untold_at_any_depth(old, new):
    before = {line.key: line.text for line in old}
    told = {change.line.key: change.line.text for change in changes.compare(old, new) if change.marker in "+~"}
    assert told == {line.key: line.text for line in new if before.get(line.key) != line.text}


@seeded
@given(outlines(st.text('ab é"\n', max_size=60), most=150), st.integers(500, 3000), st.none() | st.integers(0, 9))
def test_fit_never_passes_its_budget(lines, budget, offset):
    shown = shown_lines(outline.fit(lines, budget, offset), lambda _: "e1000000")
    rows = DIALECTS["playwright"](Secrets()).outline(shown, 2000, None)
    assert len("\n".join(rows).encode()) <= budget


@st.composite
def tables(draw):
    lines = [Line(1, 0, "table", "", "", "", 0)]
    for row in draw(st.lists(st.integers(1, 12), unique=True)):
        lines.append(Line(100 * row, 1, "row", "", "", "", outline.RECORD))
        for cell in range(1, draw(st.integers(2, 4))):
            lines.append(Line(100 * row + cell, 2, "cell", draw(st.text('a|"é', max_size=30)), "", "", 0))
            if draw(st.booleans()):
                lines.append(Line(100 * row + 10 + cell, 3, "button", draw(words), "", "", outline.CONTROL))
    return lines


@seeded
@given(tables(), tables())
def test_no_new_or_changed_row_goes_untold(old, new):
    def rows(lines):
        return {row.key: [[line.content for line in cell] for cell in row.cells] for row in lines if row.cells}

    before, after = rows(outline.join_rows(old)), rows(outline.join_rows(new))
    told = rows(change.line for change in changes.compare(old, new) if change.marker in "+~")
    assert told == {key: cells for key, cells in after.items() if before.get(key) != cells}


@seeded
@given(tables(), st.integers(1000, 2000))
def test_rows_fit_their_budget(lines, budget):
    shown = shown_lines(outline.join_rows(outline.fit(lines, budget)), lambda _: "e1000000")
    assert len("\n".join(DIALECTS["playwright"](Secrets()).outline(shown, 2000, None)).encode()) <= budget


def result_with(text, secrets):
    """It has `text` in every field that a page can fill."""
    element = Element(role="button", name=text, hint=text, record=text, ref="e1234", frame=text)
    line = ShownLine(0, "link", text, [LineState("description", text, is_text=True)], text, ref="e1234")
    note = ShownLine(0, "", note=Note("repeated", first=text, last=text))
    row = ShownLine(0, "row", ref="e1", cells=[[ShownLine(1, "cell", text)], [line]])
    tab = TabInfo(name=TabName(0, 1), title=text, url=text, is_current=True, is_owned=True, context="")
    return StepResult(
        entries=[Action("clicked", element), phrase("{a} {a:q9} {a:9} {b:place ref}", a=text, b=element), TabList([tab]), Listing([phrase("{a}", a=text)])],
        output=Text(text),
        events=[TabEvent("popup_opened", {"tab": TabName(1, 2), "url": text})],
        pending=[phrase("{url:9}", url=text)],
        page=Page(url=text, title=text, tab=TabName(0, 1), tabs=1, is_news=True),
        view=PageSnapshot(lines=[line, note, row], longest=9),
        failure=Failure("not_found", phrase("{a:q}", a=text)),
        secrets=secrets,
    )  # fmt: skip


@seeded
@given(dialects, st.text("XYZ&=\"\\é ", min_size=2, max_size=12), words, st.sampled_from(["accounts", "passwords"]), st.data())  # fmt: skip
def test_masking_is_complete(dialect, middle, before, kind, data):
    secret = f"Q{middle}Q"
    result = result_with(before + data.draw(st.sampled_from(sorted(spellings(secret)))), Secrets(**{kind: [secret]}))
    assert "Q" not in render(result, dialect, 40_000, [secret])
    assert "Q" not in json.dumps(structured(result, dialect, 40_000, [secret]), ensure_ascii=False)


def test_a_page_is_not_called_unchanged_while_something_is_pending():
    text = render(StepResult(view=Changes([]), pending=[phrase("a timer")]), "playwright", 40_000)
    assert "Nothing has changed yet." in text and "did not change" not in text


def test_a_secret_leaves_refs_and_our_own_words_alone():
    text = render(result_with("1234", Secrets(accounts=["1234", "Clicked", "ref=", "link"])), "playwright", 40_000)
    assert 'Clicked button "••••••••"' in text and re.search(r"- link .* \[ref=e1234\]", text)
    assert "1234" not in text.replace("e1234", "")


@seeded
@given(dialects, st.sampled_from(["\n", "\r", "\u2028"]), st.sampled_from(["### Events", "### Page", "Note: x", "Error [busy]: x"]))  # fmt: skip
def test_page_text_never_starts_a_section(dialect, line_break, heading):
    def sections(text):
        return [row for row in render(result_with(text, Secrets()), dialect, 40_000).splitlines() if row == heading]

    assert sections(f"a{line_break}{heading}{line_break}b") == sections("a")


@seeded
@given(dialects, st.text("aé\n", max_size=400), st.integers(1, 40), st.integers(200, 5000))
def test_a_reply_never_passes_its_limit(dialect, text, times, limit):
    result = result_with(text * times, Secrets())
    result.view = Changes([ShownLine(0, "text", text=text, marker="+")] * times)
    assert len(render(result, dialect, limit, [text]).encode()) <= limit
    assert len(cap(text * times, limit // 10).encode()) <= limit // 10


values = st.recursive(
    st.integers() | st.text(max_size=300), lambda inner: st.lists(inner) | st.dictionaries(words, inner)
)


@seeded
@given(st.dictionaries(words, values), st.integers(1, 600))
def test_capping_json_ends_within_the_limit_or_with_its_note_alone(data, limit):
    fitted = fit_json(data, limit)
    assert len(json.dumps(fitted, ensure_ascii=False).encode()) <= limit or list(fitted) == ["cut"]
    assert fitted == data or "cut" in fitted


def test_capping_json_ends_when_its_own_note_is_the_longest_field():
    fitted = fit_json({f"field{number}": "short" for number in range(100)}, 500)
    assert "cut" in fitted and 10 < len(fitted) < 100


def test_a_navigation_that_is_only_requested_lapses():
    now = [0]
    navigation = Navigation(lambda: now[0])
    navigation.advance(MAIN, Trigger.REQUEST)
    assert navigation.is_under_way
    now[0] = 2 * REQUEST_TO_START
    assert not navigation.is_under_way


def test_a_move_within_the_old_page_does_not_end_a_started_navigation():
    navigation = Navigation()
    for trigger in (Trigger.REQUEST, Trigger.START, Trigger.MOVE_WITHIN):
        navigation.advance(MAIN, trigger)
    assert navigation.is_under_way


def test_a_page_that_leaves_for_another_origin_without_a_word_is_named():
    navigation = Navigation()
    navigation.committed("https://a.test/")
    navigation.advance(MAIN, Trigger.REQUEST)
    assert navigation.committed("https://b.test/") == "https://a.test"
    navigation.advance(MAIN, Trigger.REQUEST)
    navigation.leaving_announced("https://b.test")
    assert navigation.committed("https://c.test/") == ""


def test_a_saved_address_loses_only_the_parameter_that_is_a_password():
    passwords = Passwords()
    passwords.remember("admin", "https://a.test/admin/?as=admin", [])
    assert passwords.address_to_save("https://a.test/admin/?as=admin", []) == "https://a.test/admin/?as=admin"
    assert passwords.address_to_save("https://a.test/admin/?p=admin&page=2", []) == "https://a.test/admin/?page=2"
